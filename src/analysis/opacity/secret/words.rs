//! The names and signs of a regular expression. A formula's words would not do: they may hold `.` and `*`.

use crate::error::{Error, Origin, Result};
use crate::limits;
use crate::names::Pattern;

pub(super) struct Words<'a> {
    text: &'a str,
    rest: &'a str,
    origin: &'a Origin,
    depth: usize,
}

impl<'a> Words<'a> {
    pub(super) fn new(text: &'a str, origin: &'a Origin) -> Self {
        Self { text, rest: text.trim_start(), origin, depth: 0 }
    }

    /// Takes the first of `signs` that comes next. One made of letters must be a whole word.
    pub(super) fn take(&mut self, signs: &[&str]) -> bool {
        let next = |sign: &&&str| match sign.starts_with(char::is_alphabetic) {
            true => self.bare().eq_ignore_ascii_case(sign),
            false => self.rest.starts_with(**sign),
        };
        signs.iter().find(next).map(|sign| self.skip(sign.len())).is_some()
    }

    pub(super) fn require(&mut self, sign: &str) -> Result<()> {
        if self.take(&[sign]) { Ok(()) } else { Err(self.expected(&format!("'{sign}'"))) }
    }

    /// Whether the text has ended, or one of `signs` comes next.
    pub(super) fn stops_at(&self, signs: &[char]) -> bool {
        self.rest.is_empty() || self.rest.starts_with(signs)
    }

    pub(super) fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end")) }
    }

    /// A bare word, or anything in quotes, where `*` is a wildcard.
    pub(super) fn name(&mut self) -> Result<Pattern> {
        let (name, length) = match self.rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let (name, _) = self.rest[1..].split_once(quote).ok_or_else(|| self.expected("a quote that closes"))?;
                (name, name.len() + 2)
            }
            _ => (self.bare(), self.bare().len()),
        };
        if name.is_empty() {
            return Err(self.expected("a name"));
        }
        self.skip(length);
        Ok(Pattern::new(name, self.origin.clone()))
    }

    /// Runs `parse` one level deeper.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::FORMULA_DEPTH {
            return Err(self.origin.error(format!("the secret is nested deeper than the limit of {}", self.depth)));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A dot or a hyphen belongs to a word only between two of its letters.
    fn bare(&self) -> &'a str {
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let joins = |at: usize, c| at > 0 && matches!(c, '.' | '-') && self.rest[at + 1..].starts_with(is_letter);
        let end = self.rest.char_indices().find(|&(at, c)| !is_letter(c) && !joins(at, c));
        &self.rest[..end.map_or(self.rest.len(), |(at, _)| at)]
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn expected(&self, what: &str) -> Error {
        let column = self.text.chars().count() - self.rest.chars().count() + 1;
        self.origin.error(format!("expected {what} at character {column} of the secret '{}'", self.text))
    }
}
