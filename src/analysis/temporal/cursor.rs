//! Moving through a formula's text, and errors with a mark under their place.

use crate::error::{Error, Result};
use std::ops::Range;
use textwrap::core::display_width;

/// An error shows so many bytes on either side of its place.
const CONTEXT: usize = 60;
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// A name as the user typed it.
pub(super) struct Name {
    pub(super) text: String,
    pub(super) span: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Where the next token starts.
    pub(super) at: usize,
    /// Where the last token ended.
    pub(super) end: usize,
    /// The text is a condition on one marking, so every name is a place's and no letter is an operator.
    pub(super) of_marking: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0, of_marking: false };
        cursor.advance(0);
        cursor
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.end = self.at + bytes;
        self.at = self.text.len() - self.text[self.end..].trim_start().len();
    }

    /// The word that comes next, which may be empty. A hyphen belongs to it only before a letter or digit.
    pub(super) fn word(&self) -> &'a str {
        let rest = self.rest();
        let ends = |&(at, c): &(usize, char)| match c {
            '-' => at == 0 || !rest[at + 1..].starts_with(char::is_alphanumeric),
            c => !c.is_alphanumeric() && !"_.@#:$*".contains(c),
        };
        &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)]
    }

    /// Passes one of `spellings` if it comes next. A word of more than one letter may be in any case.
    pub(super) fn eat(&mut self, spellings: &[&str]) -> bool {
        let is_next = |spelling: &&&str| match spelling.len() {
            _ if !spelling.starts_with(char::is_alphabetic) => self.rest().starts_with(**spelling),
            1 => self.word() == **spelling,
            _ => self.word().eq_ignore_ascii_case(spelling),
        };
        let found = spellings.iter().find(is_next);
        found.inspect(|spelling| self.advance(spelling.len())).is_some()
    }

    /// The meaning of the first row of `table` whose spelling comes next.
    pub(super) fn eat_among<T: Copy>(&mut self, table: &[(&[&str], T)]) -> Option<T> {
        table.iter().find(|(spellings, _)| self.eat(spellings)).map(|&(_, meaning)| meaning)
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(&[symbol]) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    pub(super) fn at_name(&self) -> bool {
        !self.word().is_empty() || QUOTES.iter().any(|&(open, _)| self.rest().starts_with(open))
    }

    /// A word, or any text in quotes, where in a formula a backslash keeps the next character.
    pub(super) fn name(&mut self) -> Result<Name> {
        let start = self.at;
        let Some(&(_, close)) = QUOTES.iter().find(|&&(open, _)| self.rest().starts_with(open)) else {
            return self.take_name(self.word().len());
        };
        let mut text = String::new();
        let mut characters = self.rest().char_indices().skip(1);
        while let Some((at, c)) = characters.next() {
            if c == close {
                self.advance(at + c.len_utf8());
                return Ok(Name { text, span: start..self.end });
            }
            text.extend(if c == '\\' && !self.of_marking { characters.next().map(|(_, kept)| kept) } else { Some(c) });
        }
        Err(self.error(start..start + 1, "this quote is never closed"))
    }

    /// A name in brackets. It needs no quotes there, even with spaces or brackets of its own.
    pub(super) fn argument(&mut self) -> Result<Name> {
        self.expect("(")?;
        let mut depth = 0;
        let closes = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0
        };
        let quoted = self.at_name() && self.word().is_empty();
        let name = match self.rest().find(closes) {
            Some(length) if !quoted => self.take_name(self.rest()[..length].trim_end().len())?,
            _ => self.name()?,
        };
        self.expect(")")?;
        Ok(name)
    }

    fn take_name(&mut self, bytes: usize) -> Result<Name> {
        if bytes == 0 {
            return Err(self.expected("a name"));
        }
        let span = self.at..self.at + bytes;
        self.advance(bytes);
        Ok(Name { text: self.text[span.clone()].to_owned(), span })
    }

    fn noun(&self) -> &'static str {
        if self.of_marking { "condition" } else { "formula" }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = if self.rest().is_empty() { format!(", but the {} ends", self.noun()) } else { String::new() };
        self.error(self.at..self.at + self.word().len(), &format!("expected {what}{found}"))
    }

    pub(super) fn error(&self, span: Range<usize>, cause: &str) -> Error {
        let text = self.text;
        let end = text.ceil_char_boundary(span.end.min(span.start + CONTEXT));
        let (from, to) =
            (text.floor_char_boundary(span.start.saturating_sub(CONTEXT)), text.ceil_char_boundary(end + CONTEXT));
        let flat = |range: Range<usize>| text[range].replace(char::is_control, " ");
        let (before, after) = (if from > 0 { "..." } else { "" }, if to < text.len() { "..." } else { "" });
        let indent = " ".repeat(before.len() + display_width(&flat(from..span.start)));
        let mark = "^".repeat(display_width(&flat(span.start..end)).max(1));
        Error::usage(format!("in the {}: {cause}\n  {before}{}{after}\n  {indent}{mark}", self.noun(), flat(from..to)))
    }
}
