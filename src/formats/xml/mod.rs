//! An XML file as a tree whose elements know their lines. Names lose their prefixes. No entity
//! but the five predefined ones is expanded, and nothing is loaded.

mod unclosed;

use super::source::Source;
use crate::error::{Error, Origin, Result};
use crate::{budget, limits};
use quick_xml::errors::{Error as XmlError, IllFormedError};
use quick_xml::escape::EscapeError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::ResolveResult;
use quick_xml::{NsReader, XmlVersion};
use rustc_hash::FxHashSet;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Xml {
    /// The local name.
    pub(crate) name: Rc<str>,
    /// The namespace's URI, or empty.
    pub(crate) namespace: Rc<str>,
    /// By name as written, prefix and `xmlns` declarations included.
    pub(crate) attributes: Vec<(Rc<str>, String)>,
    pub(crate) children: Vec<Xml>,
    text: String,
    file: Arc<str>,
    line: u32,
}

impl Xml {
    /// The root element.
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let text = source.decode(declared_encoding(source)?)?;
        // Counted before any is built, since an element takes far more memory than its tag.
        let tags = text.as_bytes().windows(2).filter(|pair| pair[0] == b'<' && pair[1] != b'/');
        if text.len() > limits::XML_ELEMENTS && tags.count() > limits::XML_ELEMENTS {
            let limit = limits::XML_ELEMENTS;
            return Err(source.origin(0).error(format!("the file has more XML elements than the limit of {limit}")));
        }
        Parser { source, text: &text, counted: (0, 1), names: FxHashSet::default(), attributes: Vec::new() }.tree()
    }

    /// The attribute with this local name; one without a prefix goes first.
    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        let prefixed = |key: &str| key.split_once(':').is_some_and(|(p, local)| local == name && p != "xmlns");
        let exact = self.attributes.iter().find(|(key, _)| &**key == name);
        let found = exact.or_else(|| self.attributes.iter().find(|(key, _)| prefixed(key)));
        found.map(|(_, value)| value.as_str())
    }

    pub(crate) fn required(&self, attribute: &str) -> Result<&str> {
        self.attribute(attribute)
            .ok_or_else(|| self.error(format!("<{}> lacks the attribute '{attribute}'", self.name)))
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| &*child.name == name)
    }

    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        self.children.iter().filter(move |child| &*child.name == name)
    }

    /// Its own text, trimmed.
    pub(crate) fn text(&self) -> &str {
        self.text.trim()
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin { file: self.file.clone(), line: self.line }
    }

    pub(crate) fn error(&self, cause: impl Into<String>) -> Error {
        self.origin().error(cause)
    }
}

pub(crate) fn declared_encoding(source: &Source) -> Result<&'static encoding_rs::Encoding> {
    // Without a byte-order mark, a declaration in UTF-16 shows its own order of bytes.
    match source.bytes[..] {
        [b'<', 0, b'?', 0, ..] => return Ok(encoding_rs::UTF_16LE),
        [0, b'<', 0, b'?', ..] => return Ok(encoding_rs::UTF_16BE),
        _ => {}
    }
    let head = String::from_utf8_lossy(&source.bytes[..source.bytes.len().min(256)]);
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(head.trim_start()).read_event() else {
        return Ok(encoding_rs::UTF_8);
    };
    let Some(Ok(label)) = declaration.encoding() else {
        return Ok(encoding_rs::UTF_8);
    };
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    encoding_rs::Encoding::for_label(label.as_bytes())
        .map(encoding_rs::Encoding::output_encoding)
        .ok_or_else(|| source.origin(1).error(format!("the encoding '{label}' is unknown")))
}

/// What is wrong. The parser's own words name only the kind of its error.
pub(crate) fn cause(error: &XmlError) -> String {
    match error {
        XmlError::Escape(EscapeError::UnrecognizedEntity(_, name)) => format!("the entity &{name}; is never expanded"),
        XmlError::Escape(EscapeError::UnterminatedEntity(_))
        | XmlError::IllFormed(IllFormedError::UnclosedReference) => "an & by itself must be written &amp;".into(),
        _ => std::error::Error::source(error).unwrap_or(error).to_string(),
    }
}

struct Parser<'a> {
    source: &'a Source,
    text: &'a str,
    /// An offset and its line, so that counting lines stays linear.
    counted: (usize, u32),
    names: FxHashSet<Rc<str>>,
    /// Gathered here first, so that each element's list is no larger than it must be.
    attributes: Vec<(Rc<str>, String)>,
}

impl Parser<'_> {
    fn tree(&mut self) -> Result<Xml> {
        let mut reader = NsReader::from_str(self.text);
        let mut open: Vec<Xml> = Vec::new();
        let mut root = None;
        loop {
            budget::pace()?;
            let at = reader.buffer_position() as usize;
            let (namespace, event) = match reader.read_resolved_event() {
                Ok(read) => read,
                Err(XmlError::IllFormed(e @ IllFormedError::MismatchedEndTag { .. })) => {
                    return Err(self.unclosed(at, e));
                }
                Err(e) => return Err(self.malformed(at, cause(&e))),
            };
            let closes = matches!(event, Event::Empty(_) | Event::End(_));
            match event {
                Event::Start(tag) | Event::Empty(tag) => {
                    if root.is_some() {
                        return Err(self.malformed(at, "a second root element"));
                    }
                    let element = self.element(&tag, &namespace, at)?;
                    if open.len() >= limits::NESTING {
                        let limit = limits::NESTING;
                        return Err(element.error(format!("elements are nested deeper than the limit of {limit}")));
                    }
                    open.push(element);
                }
                Event::Text(text) => self.append(&mut open, &text.xml10_content(), at)?,
                Event::CData(text) => self.append(&mut open, &text.xml10_content(), at)?,
                Event::GeneralRef(entity) => {
                    let written = format!("&{};", entity.xml10_content());
                    let text = quick_xml::escape::unescape(&written)
                        .map_err(|_| self.malformed(at, format!("the entity {written} is never expanded")))?;
                    self.append(&mut open, &text, at)?;
                }
                Event::Eof => {
                    return match (open.last(), root) {
                        (Some(_), _) => Err(self.unclosed(at, "the file ends within an element")),
                        (None, Some(root)) => Ok(root),
                        (None, None) => Err(self.malformed(at, "there is no element")),
                    };
                }
                _ => {}
            }
            if closes && let Some(mut element) = open.pop() {
                element.children.shrink_to_fit();
                match open.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => root = Some(element),
                }
            }
        }
    }

    fn element(&mut self, tag: &BytesStart, namespace: &ResolveResult, at: usize) -> Result<Xml> {
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|e| self.malformed(at, e))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let value = value.map_err(|e| self.malformed(at, cause(&e)))?.into_owned();
            let name = self.intern(attribute.key.into_inner());
            self.attributes.push((name, value));
        }
        Ok(Xml {
            name: self.intern(tag.local_name().into_inner()),
            namespace: self.intern(match namespace {
                ResolveResult::Bound(uri) => uri.into_inner(),
                _ => "",
            }),
            attributes: self.attributes.drain(..).collect(),
            children: Vec::new(),
            text: String::new(),
            file: self.source.name.clone(),
            line: self.line(at),
        })
    }

    fn append(&mut self, open: &mut [Xml], text: &str, at: usize) -> Result<()> {
        match open.last_mut() {
            Some(element) if element.text.is_empty() => element.text.push_str(text.trim_start()),
            Some(element) => element.text.push_str(text),
            None if text.trim().is_empty() => {}
            None => {
                return Err(self.malformed(at + text.len() - text.trim_start().len(), "text outside the root element"));
            }
        }
        Ok(())
    }

    fn intern(&mut self, name: &str) -> Rc<str> {
        if let Some(known) = self.names.get(name) {
            return known.clone();
        }
        let name: Rc<str> = name.into();
        self.names.insert(name.clone());
        name
    }

    fn line(&mut self, at: usize) -> u32 {
        let (from, line) = self.counted;
        let passed = self.text.as_bytes().get(from..at).unwrap_or_default();
        self.counted = (at.max(from), line + passed.iter().filter(|&&b| b == b'\n').count() as u32);
        self.counted.1
    }

    fn unclosed(&mut self, at: usize, otherwise: impl std::fmt::Display) -> Error {
        let (line, cause) = unclosed::fault(self.text).unwrap_or_else(|| (self.line(at), otherwise.to_string()));
        self.source.origin(line).error(format!("malformed XML: {cause}"))
    }

    fn malformed(&mut self, at: usize, cause: impl std::fmt::Display) -> Error {
        self.source.origin(self.line(at)).error(format!("malformed XML: {cause}"))
    }
}
