//! The variables that an expression names.
//!
//! Conditions come in JUEL, FEEL, XPath, scripts and plain prose, often without a word on which.
//! Only their names matter here, so one scanner serves all. It errs towards finding too many.

use regex::Regex;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

const KEYWORDS: &str = "true false null nil undefined and or not eq ne lt gt le ge div mod empty instanceof instance of \
    if then else some every for in satisfies return between function var let const def new is execution";

/// The most words in one name.
const LONGEST_NAME: usize = 8;

/// A name without case, spaces or punctuation, so that `creditScore` finds "Credit score".
pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'t> {
    Word(&'t str),
    Text(&'t str),
    Mark(&'t str),
}

/// Each token with the offset at which it starts.
fn scan(text: &str) -> Vec<(usize, Token<'_>)> {
    // An apostrophe in or after a word opens no string, and a stray quote hides no further line.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|[0-9A-Z_a-z[^\x00-\x7F\s]]+(?:'[a-z]*)?|\S"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let token = |found| match found {
        _ if str::len(found) > 1 && found.starts_with(['"', '\'']) => Token::Text(&found[1..found.len() - 1]),
        _ if found.len() > 1 && found.starts_with('`') => Token::Word(&found[1..found.len() - 1]),
        _ if found.starts_with(|c: char| c.is_alphanumeric() || c == '_') => Token::Word(found),
        _ => Token::Mark(found),
    };
    TOKEN.find_iter(text).map(|found| (found.start(), token(found.as_str()))).collect()
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split_whitespace().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// The names in `text`, as it spells them. `known` tells which folded names are data already:
/// those are found even across keywords and hyphens, and behind a dot.
pub(super) fn variables(text: &str, known: impl Fn(&str) -> bool) -> Vec<String> {
    let tokens = scan(text);
    let token = |at: usize| tokens.get(at).map(|&(_, token)| token);
    let spelling = |from: usize, to: usize| {
        let end = tokens.get(to).map_or(text.len(), |&(offset, _)| offset);
        crate::names::collapse(text[tokens[from].0..end].trim().trim_matches('`'))
    };
    // Where the longest known name that starts at `from` ends.
    let known_name = |from: usize| {
        let joins = |at: &usize| matches!(token(*at), Some(Token::Word(_) | Token::Mark("-")));
        let ends = (from..from + LONGEST_NAME).take_while(joins).filter(|&at| token(at) != Some(Token::Mark("-")));
        ends.map(|last| last + 1).filter(|&end| known(&fold(&spelling(from, end)))).last()
    };
    let is_plain = |at: usize| matches!(token(at), Some(Token::Word(word)) if !is_keyword(word));
    let mut bound = FxHashSet::default();
    let mut names = Vec::new();
    let mut at = 0;
    while let Some(current) = token(at) {
        let before = |steps: usize| at.checked_sub(steps).and_then(token);
        let mut next = at + 1;
        match current {
            Token::Text(name) => {
                let fetched = matches!((before(2), before(1)), (Some(Token::Word(function)), Some(Token::Mark("(")))
                    if ["getData", "getVariable", "hasVariable"].iter().any(|start| function.starts_with(start)));
                if fetched || (matches!(before(1), Some(Token::Mark("(" | "["))) && known(&fold(name))) {
                    names.push(crate::names::collapse(name));
                }
                names.extend(embedded(name).iter().flat_map(|inner| scan(inner)).filter_map(
                    |(_, token)| match token {
                        Token::Word(word) if known(&fold(word)) => Some(word.to_owned()),
                        _ => None,
                    },
                ));
            }
            Token::Word(word)
                if matches!(before(1), Some(Token::Word("some" | "every" | "for")))
                    && token(next) == Some(Token::Word("in")) =>
            {
                bound.insert(word);
            }
            Token::Word(word) if !bound.contains(word) => {
                if let Some(end) = known_name(at) {
                    names.push(spelling(at, end));
                    next = end;
                } else if is_plain(at) && !word.starts_with(|c: char| c.is_ascii_digit()) {
                    while is_plain(next) && known_name(next).is_none() {
                        next += 1;
                    }
                    let is_member = before(1) == Some(Token::Mark(".")) && before(2) != Some(Token::Mark("."));
                    let is_key = token(next) == Some(Token::Mark(":")) && before(1) != Some(Token::Mark("?"));
                    if !is_member && !is_key && token(next) != Some(Token::Mark("(")) {
                        names.push(spelling(at, next));
                    }
                }
            }
            Token::Word(_) | Token::Mark(_) => {}
        }
        at = next;
    }
    names.retain(|name| !fold(name).is_empty());
    names
}

/// The expressions in a value that is otherwise plain text: all of it after `=`, else each `${…}` and `#{…}`.
pub(super) fn embedded(value: &str) -> Vec<&str> {
    if let Some(expression) = value.trim_start().strip_prefix('=') {
        return vec![expression];
    }
    let opened = value.match_indices('{').filter(|&(at, _)| value[..at].ends_with(['$', '#']));
    opened.filter_map(|(at, _)| value[at + 1..].split('}').next()).collect()
}

/// The variables that a script's statements assign to, but for those that they declare as their own.
pub(super) fn assigned(script: &str) -> impl Iterator<Item = String> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"[A-Z_a-z[^\x00-\x7F\s]][0-9A-Z_a-z[^\x00-\x7F\s]]*";
        let pattern = format!(r"(?m)(?:^|[;{{}})]|\selse\s)\s*({name})(?:\.{name}|\[[^\]]*\])*\s*[-+*/]?=[^=>]");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    // Most elements have no script, and compiling the pattern would cost more than reading their file.
    let found = script.contains('=').then(|| ASSIGNMENT.captures_iter(script));
    found.into_iter().flatten().map(|found| found[1].to_owned())
}

/// The names on which a script or an expression calls a method that sounds like a change.
pub(super) fn mutated(script: &str) -> Vec<&str> {
    const VERBS: &str = "put add set push append insert extend merge update write save store remove delete clear";
    let (mut object, mut found) = ("", Vec::new());
    for call in scan(&script[..script.rfind('(').map_or(0, |last| last + 1)]).windows(3) {
        match (call[0].1, call[1].1, call[2].1) {
            (Token::Mark("."), Token::Word(method), Token::Mark("("))
                if VERBS.split(' ').any(|verb| method.starts_with(verb)) =>
            {
                found.push(object);
            }
            // In `a.b.put(…)` it is `a` that changes.
            (Token::Mark("."), ..) => {}
            (Token::Word(word), Token::Mark("." | "["), _) if !script[..call[0].0].trim_end().ends_with('.') => {
                object = word
            }
            _ => {}
        }
    }
    found
}

/// The variables that a script or an expression sets through its engine.
pub(super) fn set_by_call(script: &str) -> Vec<String> {
    let name = |call: &[(usize, Token)]| match (call[0].1, call[1].1, call[2].1) {
        (Token::Word(function), Token::Mark("("), Token::Text(name)) if function.starts_with("setVariable") => {
            Some(name.to_owned())
        }
        _ => None,
    };
    scan(script).windows(3).filter_map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_variables_of_each_language() {
        let known = |name: &str| ["termsandconditions", "creditscore"].contains(&name);
        for (text, expected) in [
            ("${!approved && order.total gt 5}", vec!["approved", "order"]),
            ("${clarified == 'yes'}", vec!["clarified"]),
            ("= some risk in riskLevels satisfies risk = \"red\"", vec!["riskLevels"]),
            ("= string join(risks, \", \")", vec!["risks"]),
            ("= {name: applicant.name}", vec!["applicant"]),
            ("${a ? b : c}", vec!["a", "b", "c"]),
            ("not(bpmn:getDataObject('approved'))", vec!["approved"]),
            ("Service Level == 'Premium'", vec!["Service Level"]),
            ("Terms and Conditions = true", vec!["Terms and Conditions"]),
            ("${vars.creditScore > 1e3}", vec!["vars", "creditScore"]),
            ("the customer's credit-score isn't good", vec!["the customer's", "credit-score", "isn't good"]),
            ("Größe > 3", vec!["Größe"]),
        ] {
            assert_eq!(variables(text, known), expected, "{text}");
        }
    }

    #[test]
    fn finds_expressions_in_text_and_assignments_in_scripts() {
        assert_eq!(embedded("Dear ${name}, #{sum}"), ["name", "sum"]);
        assert!(embedded("demo@example.org").is_empty());
        assert_eq!(set_by_call("execution.setVariable(\"risk\", score * 2)"), ["risk"]);
        assert_eq!(set_by_call("// the buyers' copy, 'as is\nexecution.setVariable('copy', x)"), ["copy"]);
        assert_eq!(mutated("order.items.add(x); rates.get(y); log[0].append(z)"), ["order", "log"]);
        let script = "var own = 1; total += own\nif (a == b) order.sum = 2; else list[0] = 3\nf(x => x)";
        assert_eq!(assigned(script).collect::<Vec<_>>(), ["total", "order", "list"]);
    }
}
