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
pub(super) const LONGEST_NAME: usize = 8;

/// A name without case, spaces or punctuation, so that `creditScore` finds "Credit score".
pub(in super::super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'t> {
    Word(&'t str),
    Text(&'t str),
    Mark(&'t str),
}

/// Each token with the offset at which it starts.
pub(super) fn scan(text: &str) -> Vec<(usize, Token<'_>)> {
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

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split_whitespace().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// The names in `text`, as it spells them. `known` tells which folded names are data already:
/// those are found even across keywords and hyphens, and behind a dot.
pub(in super::super) fn variables(text: &str, known: impl Fn(&str) -> bool) -> Vec<String> {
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
                let fetched = fetched && token(next) == Some(Token::Mark(")"));
                if fetched || (matches!(before(1), Some(Token::Mark("(" | "["))) && known(&fold(name))) {
                    names.push(crate::names::collapse(name.split('.').next().unwrap_or(name)));
                }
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

/// The expressions in a value that is otherwise plain text: all of it after `=`, else its [`templates`].
pub(in super::super) fn embedded(value: &str) -> Vec<&str> {
    value.trim_start().strip_prefix('=').map_or_else(|| templates(value), |expression| vec![expression])
}

/// What stands in each `${…}` and `#{…}`. One that never closes takes the rest of the text.
pub(in super::super) fn templates(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some((at, _)) = text.match_indices('{').find(|&(at, _)| text[..at].ends_with(['$', '#'])) {
        let inner = &text[at + 1..];
        let (mut depth, mut quote, mut is_escaped) = (1, None, false);
        let end = inner.find(|c| {
            match (quote, c) {
                _ if is_escaped => is_escaped = false,
                (Some(_), '\\') => is_escaped = true,
                (Some(open), _) if open == c => quote = None,
                (None, '"' | '\'') => quote = Some(c),
                (None, '{') => depth += 1,
                (None, '}') => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        let (expression, rest) = inner.split_at(end.unwrap_or(inner.len()));
        found.push(expression);
        text = rest;
    }
    found
}

/// The text of a value that is plain, or is a FEEL string and nothing more.
pub(in super::super) fn constant(value: &str) -> Option<&str> {
    match value.trim().strip_prefix('=') {
        Some(feel) => feel.trim().strip_prefix('"')?.strip_suffix('"').filter(|text| !text.contains('"')),
        None => templates(value).is_empty().then_some(value),
    }
}

/// The keys of the outermost contexts in a FEEL expression: `a` and `c` in `{a: {b: 1}, "c": 2}`.
pub(in super::super) fn keys(expression: &str) -> Vec<&str> {
    let (mut depth, mut keys) = (0, Vec::new());
    let tokens = scan(expression);
    for (at, &(_, token)) in tokens.iter().enumerate() {
        match (token, tokens.get(at + 1)) {
            (Token::Mark("{"), _) => depth += 1,
            (Token::Mark("}"), _) => depth -= 1,
            (Token::Word(key) | Token::Text(key), Some((_, Token::Mark(":")))) if depth == 1 => keys.push(key),
            _ => {}
        }
    }
    keys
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
    fn finds_expressions_in_text() {
        assert_eq!(embedded("Dear ${name}, it's #{sum}"), ["name", "sum"]);
        assert_eq!(embedded("${f('}', {a: b})} ${open"), ["f('}', {a: b})", "open"]);
        assert!(embedded("demo@example.org").is_empty());
        assert_eq!(["paid", "= \"paid\"", "=\"a\" + \"b\""].map(constant), [Some("paid"), Some("paid"), None]);
        assert_eq!(keys("={a: {b: 1}, \"c\": 2}"), ["a", "c"]);
    }
}
