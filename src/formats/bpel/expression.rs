//! The little of XPath that matters: which variables an expression names, and join conditions.

use super::model::Join;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    /// Without its `$`, but with any `.part`.
    Variable(&'a str),
    Word(&'a str),
    Text(&'a str),
    Sign(char),
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let rest = &text[first.len_utf8()..];
        text = match first {
            '(' if rest.starts_with(':') => after_comment(&rest[1..]),
            '\'' | '"' => {
                let (inside, after) = rest.split_once(first).unwrap_or(("", rest));
                tokens.push(Token::Text(inside));
                after
            }
            '$' => {
                let (name, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
                tokens.push(if name.is_empty() { Token::Sign('$') } else { Token::Variable(name) });
                after
            }
            _ if in_name(first) => {
                let (word, after) = text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()));
                tokens.push(Token::Word(word));
                after
            }
            _ => {
                tokens.extend((!first.is_whitespace()).then_some(Token::Sign(first)));
                rest
            }
        };
    }
    tokens
}

/// What follows the comment that `text` is within. XPath 2's comments nest.
fn after_comment(mut text: &str) -> &str {
    let mut depth = 1;
    while depth > 0 {
        let Some(end) = text.find(":)") else { return "" };
        depth += text[..end].matches("(:").count();
        (text, depth) = (&text[end + 2..], depth - 1);
    }
    text
}

fn before_part(name: &str) -> &str {
    name.split_once('.').map_or(name, |(variable, _)| variable)
}

/// The process variables that `text` names, in order. Those that XPath 2 binds itself are left out.
pub(super) fn variables(text: &str) -> Vec<&str> {
    let tokens = tokens(text);
    let (mut named, mut bound) = (Vec::new(), Vec::new());
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Token::Variable(name), Token::Word("in"), ..]
            | [Token::Variable(name), Token::Sign(':'), Token::Sign('='), ..] => bound.push(name),
            // A process's variables have no prefix, so this is one of the engine's, such as `$ode:pid`.
            [Token::Variable(_), Token::Sign(':'), Token::Word(_), ..] => {}
            [Token::Variable(name), ..] if !bound.contains(&name) => named.push(before_part(name)),
            [Token::Word("getVariableProperty" | "getVariableData"), Token::Sign('('), Token::Text(name), ..] => {
                named.push(name);
            }
            _ => {}
        }
    }
    named
}

/// Everything in an XPath `text` that could be a variable's name, in strings and comments too. This
/// does not rely on [`tokens`]: only a step of a path, a part and a function's name are left out.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(move |word| {
        let at = word.as_ptr() as usize - text.as_ptr() as usize;
        let is_step = text[..at].ends_with(['/', '@', '.', ':']) && !text[..at].ends_with("(:");
        !is_step && (text[..at].ends_with('$') || !text[at + word.len()..].starts_with('('))
    })
}

/// Whether `text` calls a function that could read a variable which it does not name: one of an
/// engine's or a user's own, or one that is given a computed name.
pub(super) fn reaches_further(text: &str) -> bool {
    const STANDARD: [&str; 8] = ["bpel", "bpws", "fn", "xs", "xsd", "math", "map", "array"];
    let tokens = tokens(text);
    (0..tokens.len()).any(|at| match tokens[at..] {
        [Token::Word("getVariableProperty" | "getVariableData"), Token::Sign('('), ref arguments @ ..] => {
            !matches!(arguments, [Token::Text(_), Token::Sign(',' | ')'), ..])
        }
        [Token::Word(prefix), Token::Sign(':'), Token::Word(name), Token::Sign('('), ..] => {
            !STANDARD.contains(&prefix) && !["getVariableProperty", "getVariableData", "doXslTransform"].contains(&name)
        }
        _ => false,
    })
}

/// Everything in `text` that could be a variable's name in a language that we do not know.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let split = |kept: &'static str| text.split(move |c: char| !c.is_alphanumeric() && !kept.contains(c));
    split("_").chain(split("_-")).filter(|word| !word.is_empty())
}

/// Reads a join condition over `links`. The error is a name that is none of them.
pub(super) fn join<'a>(text: &'a str, links: &[&str]) -> Result<Join, &'a str> {
    let tokens = tokens(text);
    let stranger = |token: &Token<'a>| match *token {
        Token::Variable(name) if !links.contains(&name) => Some(name),
        _ => None,
    };
    if let Some(name) = tokens.iter().find_map(stranger) {
        return Err(name);
    }
    let mut parser = JoinParser { rest: &tokens, links };
    Ok(parser.any(0).filter(|_| parser.rest.is_empty()).unwrap_or(Join::Free))
}

/// Each method gives `None` for what is not plain Boolean logic.
struct JoinParser<'a> {
    rest: &'a [Token<'a>],
    links: &'a [&'a str],
}

impl<'a> JoinParser<'a> {
    fn eat(&mut self, tokens: &[Token<'a>]) -> bool {
        self.rest.strip_prefix(tokens).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<Join> {
        let mut parts = vec![self.all(depth)?];
        while self.eat(&[Token::Word("or")]) {
            parts.push(self.all(depth)?);
        }
        Some(Join::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Option<Join> {
        let mut parts = vec![self.comparison(depth)?];
        while self.eat(&[Token::Word("and")]) {
            parts.push(self.comparison(depth)?);
        }
        Some(Join::All(parts))
    }

    fn comparison(&mut self, depth: usize) -> Option<Join> {
        let left = self.operand(depth)?;
        let differs = self.eat(&[Token::Sign('!'), Token::Sign('=')]);
        if !differs && !self.eat(&[Token::Sign('=')]) {
            return Some(left);
        }
        let same = Join::Same(Box::new(left), Box::new(self.operand(depth)?));
        Some(if differs { Join::Not(Box::new(same)) } else { same })
    }

    fn operand(&mut self, depth: usize) -> Option<Join> {
        let (open, close) = (Token::Sign('('), Token::Sign(')'));
        if let [Token::Variable(name), rest @ ..] = self.rest {
            self.rest = rest;
            return self.links.iter().position(|link| link == name).map(Join::Link);
        }
        for (word, value) in [("true", true), ("false", false)] {
            if self.eat(&[Token::Word(word), open, close]) {
                return Some(Join::Constant(value));
            }
        }
        let negated = self.eat(&[Token::Word("not")]);
        if depth >= limits::FORMULA_DEPTH || !self.eat(&[open]) {
            return None;
        }
        let inner = self.any(depth + 1).filter(|_| self.eat(&[close]))?;
        Some(if negated { Join::Not(Box::new(inner)) } else { inner })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_found_outside_strings_and_without_their_parts() {
        let text = "concat($a.part/x[$i], '$5') > bpel:getVariableProperty( \"b\", 'p:q')";
        assert_eq!(variables(text), ["a", "i", "b"]);
        assert_eq!(variables("some $x in $list/item satisfies $x > $limit"), ["list", "limit"]);
        assert_eq!(variables("concat($ode:pid, $a)"), ["a"]);
    }

    #[test]
    fn a_comment_starts_no_string_and_hides_no_name() {
        let text = "(: it's (: not :) $b :) concat($a.part/step, ' c')";
        assert_eq!(variables(text), ["a"]);
        assert!(["a", "b", "c"].iter().all(|name| mentions(text).any(|word| word == *name)));
        assert!(mentions(text).all(|word| !["part", "step", "concat"].contains(&word)));
    }

    #[test]
    fn only_foreign_functions_and_computed_names_reach_further() {
        assert!(!reaches_further("fn:concat(bpel:getVariableProperty('a', 'p:q'), $b/t:c/text())"));
        assert!(reaches_further("ext:lookup(1)") && reaches_further("bpel:getVariableProperty($name, 'p:q')"));
    }

    #[test]
    fn a_join_condition_names_only_its_links() {
        assert_eq!(join("$a and not($c)", &["a", "b"]).err(), Some("c"));
        assert!(matches!(join("number($a) + number($b) > 1", &["a", "b"]), Ok(Join::Free)));
        assert!(matches!(join("$a != true() or ($b)", &["a", "b"]), Ok(Join::Any(parts)) if parts.len() == 2));
    }
}
