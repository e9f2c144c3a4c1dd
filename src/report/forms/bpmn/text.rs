//! An XML document that is changed by splicing its text, so that all else stays as it was, byte for byte.

use quick_xml::events::{BytesStart, Event};
use std::io::{Error, Result};
use std::ops::Range;

/// An element, with where it stands in the text.
#[derive(Default)]
pub(super) struct Tag {
    /// As written, with its prefix.
    name: String,
    /// As written.
    pub(super) attributes: Vec<(String, String)>,
    pub(super) children: Vec<Self>,
    /// Its start tag.
    head: Range<usize>,
    /// Where it ends, with its end tag.
    end: usize,
}

impl Tag {
    pub(super) fn root(text: &str) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_str(text);
        let mut open = vec![Self::default()];
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(Error::other)?;
            let end = reader.buffer_position() as usize;
            let closed = match event {
                Event::Start(tag) => {
                    open.push(Self::new(&tag, start..end));
                    continue;
                }
                Event::Empty(tag) => Some(Self::new(&tag, start..end)),
                Event::End(_) => open.pop(),
                Event::Eof => {
                    return open
                        .pop()
                        .and_then(|mut all| all.children.pop())
                        .ok_or_else(|| Error::other("it is no XML"));
                }
                _ => continue,
            };
            if let Some((closed, parent)) = closed.zip(open.last_mut()) {
                parent.children.push(Self { end, ..closed });
            }
        }
    }

    fn new(tag: &BytesStart, head: Range<usize>) -> Self {
        let attributes =
            tag.attributes().flatten().map(|own| (own.key.into_inner().to_owned(), own.value.into_owned()));
        Self { name: tag.name().into_inner().to_owned(), attributes: attributes.collect(), head, ..Self::default() }
    }

    pub(super) fn local_name(&self) -> &str {
        &self.name[self.prefix().len()..]
    }

    /// With its colon, or empty.
    pub(super) fn prefix(&self) -> &str {
        &self.name[..self.name.find(':').map_or(0, |colon| colon + 1)]
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.trim())
    }

    /// Itself and all within it.
    pub(super) fn all(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&tag) = all.get(next) {
            all.extend(&tag.children);
            next += 1;
        }
        all
    }
}

/// Changes to one text, none of which may overlap.
pub(super) struct Splices<'a> {
    text: &'a str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, changes: Vec::new() }
    }

    /// Takes out the attributes called `old`, and adds `new` to the others.
    pub(super) fn set_attributes(&mut self, tag: &Tag, old: &[&str], new: &str) {
        let head = &self.text[tag.head.clone()];
        let mut rest = 1 + tag.name.len();
        for (name, value) in &tag.attributes {
            let Some(quote) = head[rest..].find(['"', '\'']) else { break };
            let end = rest + quote + value.len() + 2;
            if old.contains(&name.as_str()) {
                self.changes.push((tag.head.start + rest..tag.head.start + end, String::new()));
            }
            rest = end;
        }
        self.changes.push((tag.head.start + rest..tag.head.start + rest, new.to_owned()));
    }

    /// Puts each of `elements` on a line of its own after `tag`, indented as that is.
    pub(super) fn insert_after(&mut self, tag: &Tag, elements: &[String]) {
        let lead = self.lead(tag);
        let lead = &lead[lead.rfind("\r\n").or(lead.rfind('\n')).unwrap_or(0)..];
        self.changes.push((tag.end..tag.end, elements.iter().flat_map(|element| [lead, element]).collect()));
    }

    pub(super) fn remove(&mut self, tag: &Tag) {
        self.changes.push((tag.head.start - self.lead(tag).len()..tag.end, String::new()));
    }

    /// The white space before `tag`.
    fn lead(&self, tag: &Tag) -> &'a str {
        let before = &self.text[..tag.head.start];
        &before[before.trim_end().len()..]
    }

    pub(super) fn applied(mut self) -> String {
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut done) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in &self.changes {
            result += &self.text[done..range.start.max(done)];
            result += new;
            done = range.end.max(done);
        }
        result + &self.text[done..]
    }
}
