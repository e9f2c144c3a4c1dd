//! How a name that a user typed selects elements, and what is suggested when it selects none.

use crate::error::{Error, Origin};
use std::borrow::Cow;
use wildmatch::WildMatchPattern;

/// Runs of white space become one space; the ends are trimmed.
pub(crate) fn collapse(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.to_owned();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// "1 step", "2 steps".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The word by which JSON and the command line name a choice, such as `k-step`.
pub(crate) fn word(choice: impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

/// Control characters drive a terminal, the bidirectional ones reorder what is shown, and XML
/// forbids most of the former and the last two.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with what `spell` makes of each active character.
pub(crate) fn spelt(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { spell(c) } else { c.into() }).collect()
}

/// An active character in XML that a program reads back: a reference or, where XML has none, `\u{1b}`.
pub(crate) fn in_xml(c: char) -> String {
    match c {
        '\t' | '\n' | '\r' | '\u{7f}'..='\u{fffd}' => format!("&#{};", u32::from(c)),
        _ => c.escape_unicode().collect(),
    }
}

/// An id or a display name, in which `*` is a wildcard.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    pub(crate) origin: Origin,
    // `?` ends many a gateway's name, so it must stay a plain character.
    glob: Option<WildMatchPattern<'*', '\0'>>,
}

impl Pattern {
    pub(crate) fn new(text: &str, origin: Origin) -> Self {
        let text = collapse(text);
        let glob = text.contains('*').then(|| WildMatchPattern::new(&text));
        Self { text, origin, glob }
    }

    /// `name` has its white space collapsed already, as every name in a net has.
    pub(crate) fn matches(&self, id: &str, name: &str) -> bool {
        let fits = |word: &str| self.glob.as_ref().map_or_else(|| word == self.text, |glob| glob.matches(word));
        fits(id) || (!name.is_empty() && fits(name))
    }

    /// The error for a pattern that selected no `kind` among `known`.
    pub(crate) fn unmatched<'a>(&self, kind: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        self.origin.error(unknown(kind, &self.text, known))
    }
}

/// "no `kind` is called 'x'; the nearest is 'y'".
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // A distance takes the product of the lengths, so only the names' beginnings are compared.
    fn start(text: &str) -> &str {
        &text[..text.floor_char_boundary(200)]
    }
    let name = start(name);
    let wanted = name.to_lowercase();
    let distance = |other: &&str| strsim::osa_distance(&wanted, &start(other).to_lowercase());
    match known.into_iter().filter(|k| !k.is_empty()).take(100_000).min_by_key(distance).map(start) {
        Some(nearest) => format!("no {kind} is called '{name}'; the nearest is '{nearest}'"),
        None => format!("no {kind} is called '{name}'; there is none at all"),
    }
}
