//! Which element lacks its end tag. A parser notices only when an outer element ends, often in the
//! file's last line, so the text is read once more to find the place that needs mending.

use crate::formats::source::line_at;
use quick_xml::events::{BytesStart, Event};

struct Opened<'a> {
    tag: BytesStart<'a>,
    at: usize,
}

impl Opened<'_> {
    fn name(&self) -> &str {
        self.tag.name().into_inner()
    }

    fn described(&self) -> String {
        let named = |key| Some(format!(" {key}=\"{}\"", self.tag.try_get_attribute(key).ok()??.value));
        format!("<{}{}>", self.name(), named("id").or_else(|| named("name")).unwrap_or_default())
    }
}

/// How far the tag at `at` is indented, if it is the first thing in its line.
fn indent(text: &str, at: usize) -> Option<usize> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then_some(at - before.len())
}

/// The line and the cause of the first end tag that does not fit, or of those missing at the end.
pub(super) fn fault(text: &str) -> Option<(u32, String)> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().check_end_names = false;
    let mut open: Vec<Opened> = Vec::new();
    // Elements that were closed by a tag which is indented less, and so probably is an outer one's.
    let mut doubtful: Vec<Opened> = Vec::new();
    let (at, closer) = loop {
        let at = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Start(tag) => open.push(Opened { tag, at }),
            Event::End(tag) if tag.name().into_inner() != open.last()?.name() => {
                break (at, Some(tag.name().into_inner().to_owned()));
            }
            Event::End(_) => {
                let closed = open.pop()?;
                let is_outer = indent(text, at).zip(indent(text, closed.at)).is_some_and(|(end, start)| end < start);
                doubtful.extend(is_outer.then_some(closed));
            }
            Event::Eof => break (text.trim_end().len(), None),
            _ => {}
        }
    };
    let inner = open.last()?;
    let culprit = doubtful.iter().find(|other| other.at > inner.at && other.name() == inner.name()).unwrap_or(inner);
    let (here, there, what) = (line_at(text, at), line_at(text, culprit.at), culprit.described());
    Some(match closer {
        // The file was most likely cut off, which is mended at its end.
        None => (here, format!("the file ends, but {what} of line {there} is never closed")),
        Some(name) if open.iter().any(|outer| outer.name() == name) => {
            (there, format!("{what} is not closed before the </{name}> of line {here}"))
        }
        Some(name) => (
            here,
            format!("</{name}> closes nothing; {} of line {} is open", inner.described(), line_at(text, inner.at)),
        ),
    })
}
