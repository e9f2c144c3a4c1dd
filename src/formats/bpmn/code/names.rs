//! The known names that occur in a text. It knows no language, so no string or comment can hide one.

use super::expression::{LONGEST_NAME, fold};

pub(in super::super) struct Occurrence<'t> {
    /// The key under which the name is known.
    pub(in super::super) key: String,
    /// The part of the text that has it.
    pub(in super::super) spelling: &'t str,
    /// The fields that follow it: `address` and `city` in `applicant.address.city`.
    pub(in super::super) path: Vec<&'t str>,
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Each word with the offset at which it starts.
pub(in super::super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c| !is_letter(c)).filter(|word| !word.is_empty());
    words.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The second key of a name with more than spaces and hyphens between its words. Those words are
/// found only with the same marks between them, or `order.id` would name `orderId`.
pub(in super::super) fn marked_key(name: &str) -> Option<String> {
    let core = name.trim_matches(|c| !is_letter(c));
    core.contains(|c: char| !is_letter(c) && !c.is_whitespace() && c != '-').then(|| core.to_lowercase())
}

/// A method may use all of its object, so the path ends before one.
fn path(mut rest: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    while let Some(after) = rest.strip_prefix('.') {
        let (field, behind) = after.split_at(after.find(|c| !is_letter(c)).unwrap_or(after.len()));
        if field.is_empty() || behind.trim_start().starts_with(['(', '{']) || fields.len() == LONGEST_NAME {
            break;
        }
        fields.push(field);
        rest = behind;
    }
    fields
}

/// `known` tells which keys are names: folded ones, and those of [`marked_key`].
pub(in super::super) fn occurrences(text: &str, known: impl Fn(&str) -> bool) -> Vec<Occurrence<'_>> {
    let words: Vec<(usize, &str)> = words(text).collect();
    let mut found = Vec::new();
    for (first, &(offset, _)) in words.iter().enumerate() {
        for &(last, word) in words[first..].iter().take(LONGEST_NAME) {
            let (name, rest) = text[offset..].split_at(last + word.len() - offset);
            let key = marked_key(name).unwrap_or_else(|| fold(name));
            if known(&key) {
                found.push(Occurrence { key, spelling: name, path: path(rest) });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_known_names_wherever_they_stand() {
        let known = |key: &str| ["pay", "creditscore", "orderid", "sum (net"].contains(&key);
        for (text, expected) in [
            ("// it's 'the pay", "pay"),
            ("\"Dear $pay.net.sum\"", "pay.net.sum"),
            ("pay.items.size() + pay[0].net", "pay.items pay"),
            ("credit - score, Credit_Score", "creditscore creditscore"),
            ("Sum (net) > 1", "sum (net"),
            ("order.id + payment + repay", ""),
        ] {
            let spelt = |found: Occurrence| [vec![found.key.as_str()], found.path].concat().join(".");
            assert_eq!(occurrences(text, known).into_iter().map(spelt).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
