//! libFAUDES's token files as a tree. They look like XML but are not: `%` starts a comment, and
//! the text between tags is a list of words.

use crate::budget::pace;
use crate::error::{Error, Origin, Result};
use crate::limits;
use quick_xml::events::Event;

#[derive(Debug)]
pub(super) enum Token {
    /// A name, quoted or not.
    Name(String),
    Number(u64),
    /// Letters between plus signs, such as `+Co+`.
    Letters(String),
    /// Attribute bits, such as `0x3`.
    Bits(u64),
    Section(Section),
}

#[derive(Debug, Default)]
pub(super) struct Section {
    pub(super) name: String,
    attributes: Vec<(String, String)>,
    /// Each with its line.
    pub(super) tokens: Vec<(u32, Token)>,
    pub(super) line: u32,
}

impl Section {
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// What follows white space, comments and an XML prolog.
pub(super) fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let ends = [("%", "\n"), ("<!--", "-->"), ("<?", ">"), ("<!", ">")];
        let Some((_, end)) = ends.iter().find(|(start, _)| text.starts_with(start)) else {
            return text;
        };
        let line_end = || text.split_once('\r').filter(|_| *end == "\n");
        text = text.split_once(end).or_else(line_end).map_or("", |(_, rest)| rest);
    }
}

/// The one section that a file consists of.
pub(super) fn parse(text: &str, file: &Origin) -> Result<Section> {
    let error = |line, cause: String| Origin { file: file.file.clone(), line }.error(cause);
    let mut open: Vec<Section> = Vec::new();
    let mut root = None;
    let (mut rest, mut line, mut counted) = (skip_blanks(text), 1, 0);
    while !rest.is_empty() {
        pace()?;
        let at = text.len() - rest.len();
        line += text[counted..at].matches('\n').count() as u32;
        counted = at;
        let (lexeme, after) = lexeme(rest).map_err(|cause| error(line, cause))?;
        rest = skip_blanks(after);
        let token = match lexeme {
            Lexeme::Word(token) => token,
            Lexeme::Empty(section) => Token::Section(Section { line, ..section }),
            Lexeme::Open(_) if open.len() >= limits::NESTING => {
                return Err(error(line, format!("sections are nested deeper than the limit of {}", limits::NESTING)));
            }
            Lexeme::Open(section) => {
                open.push(Section { line, ..section });
                continue;
            }
            Lexeme::Close(name) => match open.pop() {
                Some(section) if section.name == name => Token::Section(section),
                Some(section) => {
                    let cause = format!("<{}> is not closed before the </{name}> of line {line}", section.name);
                    return Err(error(section.line, cause));
                }
                None => return Err(error(line, format!("</{name}> closes nothing"))),
            },
        };
        match (open.last_mut(), token) {
            (Some(parent), token) => parent.tokens.push((line, token)),
            (None, Token::Section(section)) if root.is_none() => root = Some(section),
            _ => return Err(error(line, "this stands outside the file's one section".into())),
        }
    }
    let unclosed = |section: &Section| -> Error { error(section.line, format!("<{}> is never closed", section.name)) };
    open.last().map_or(Ok(()), |section| Err(unclosed(section)))?;
    root.ok_or_else(|| file.error("the file is empty"))
}

enum Lexeme {
    Open(Section),
    Empty(Section),
    Close(String),
    Word(Token),
}

fn lexeme(text: &str) -> Result<(Lexeme, &str), String> {
    if text.starts_with('<') {
        return tag(text);
    }
    if let Some(quoted) = text.strip_prefix('"') {
        let closed = quoted.split_once('"').filter(|(name, _)| !name.contains('\n'));
        let (name, rest) = closed.ok_or("a quote is never closed")?;
        return Ok((Lexeme::Word(Token::Name(unescaped(name))), rest));
    }
    let (word, rest) = text.split_at(text.find(|c: char| c.is_whitespace() || c == '<').unwrap_or(text.len()));
    let token = if let Some(letters) = word.strip_prefix('+').and_then(|word| word.strip_suffix('+')) {
        Token::Letters(letters.to_owned())
    } else if let Some(Ok(bits)) = word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        Token::Bits(bits)
    } else {
        word.parse().map_or_else(|_| Token::Name(unescaped(word)), Token::Number)
    };
    Ok((Lexeme::Word(token), rest))
}

/// Older files have a bare `&` in names, which stands for itself.
fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), Into::into)
}

/// A tag alone is XML.
fn tag(text: &str) -> Result<(Lexeme, &str), String> {
    let malformed = |cause: &dyn std::fmt::Display| format!("malformed tag: {cause}");
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().allow_unmatched_ends = true;
    let section = |tag: &quick_xml::events::BytesStart| -> Result<Section, String> {
        let mut section = Section { name: tag.name().into_inner().to_owned(), ..Section::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|e| malformed(&e))?;
            section.attributes.push((attribute.key.into_inner().to_owned(), unescaped(&attribute.value)));
        }
        Ok(section)
    };
    let lexeme = match reader.read_event().map_err(|e| malformed(&crate::formats::xml::cause(&e)))? {
        Event::Start(tag) => Lexeme::Open(section(&tag)?),
        Event::Empty(tag) => Lexeme::Empty(section(&tag)?),
        Event::End(tag) => Lexeme::Close(tag.name().into_inner().to_owned()),
        _ => return Err(malformed(&"it has no name")),
    };
    Ok((lexeme, &text[reader.buffer_position() as usize..]))
}
