//! XES (IEEE 1849): a `<trace>` is a case, and an `<event>`'s `concept:name` is its activity.

use super::stream::Text;
use super::{Entry, Lifecycle, Listener, Options};
use crate::error::Result;
use crate::limits;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

const NAME: &str = "concept:name";

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Log,
    Trace,
    Event,
    Other,
}

/// What is known of the trace and the event that are open.
struct Position<'a> {
    case_key: &'a str,
    activity_key: &'a str,
    traces: u64,
    case: String,
    /// A name that comes after the trace's first event is too late to be the case's.
    case_fixed: bool,
    activity: String,
    lifecycle: Lifecycle,
    line: u32,
}

pub(super) fn read(text: Text, options: &Options, listener: &mut impl Listener) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    let mut at = Position {
        case_key: options.case_column.as_deref().unwrap_or(NAME),
        activity_key: options.activity_column.as_deref().unwrap_or(NAME),
        traces: 0,
        case: String::new(),
        case_fixed: false,
        activity: String::new(),
        lifecycle: Lifecycle::Complete,
        line: 0,
    };
    let (mut open, mut buffer, mut seen_log) = (Vec::new(), Vec::new(), false);
    loop {
        buffer.clear();
        reader.get_mut().item_ended();
        let event = reader.read_event_into(&mut buffer);
        let text = reader.get_ref();
        match event.map_err(|e| text.error(&format!("malformed XML: {e}")))? {
            Event::Start(_) if open.len() >= limits::NESTING => {
                return Err(text.error(&format!("elements are nested deeper than the limit of {}", limits::NESTING)));
            }
            Event::Start(tag) => {
                open.push(at.enter(open.last().copied(), &tag, text.line()).map_err(|cause| text.error(&cause))?);
                seen_log = true;
            }
            Event::End(_) => match open.pop() {
                Some(Open::Trace) => listener.close(&at.case),
                Some(Open::Event) if at.activity.is_empty() => {
                    let cause = format!("the event has no '{}'; --activity-column names another key", at.activity_key);
                    return Err(text.at(at.line).error(cause));
                }
                Some(Open::Event) => {
                    let entry =
                        Entry { case: &at.case, activity: &at.activity, lifecycle: at.lifecycle, line: at.line };
                    if listener.event(&entry).is_break() {
                        return Ok(());
                    }
                }
                _ => {}
            },
            Event::Eof if open.is_empty() && seen_log => return Ok(()),
            Event::Eof => return Err(text.error(&"malformed XML: the file ends before </log>")),
            _ => {}
        }
    }
}

impl Position<'_> {
    fn enter(&mut self, parent: Option<Open>, tag: &BytesStart, line: u32) -> Result<Open, String> {
        match (parent, tag.local_name().into_inner()) {
            (None, "log") => return Ok(Open::Log),
            (None, other) => return Err(format!("this is no XES log: its root is <{other}>, not <log>")),
            (Some(Open::Log), "trace") => {
                self.traces += 1;
                (self.case, self.case_fixed) = (format!("trace {}", self.traces), false);
                return Ok(Open::Trace);
            }
            (Some(Open::Trace), "event") => {
                self.activity.clear();
                (self.case_fixed, self.lifecycle, self.line) = (true, Lifecycle::Complete, line);
                return Ok(Open::Event);
            }
            (_, name @ ("trace" | "event")) => return Err(format!("<{name}> is out of place: it belongs to no case")),
            (Some(Open::Trace | Open::Event), _) => self.attribute(parent == Some(Open::Event), tag)?,
            _ => {}
        }
        Ok(Open::Other)
    }

    fn attribute(&mut self, of_event: bool, tag: &BytesStart) -> Result<(), String> {
        let get = |name: &str| match tag.try_get_attribute(name).map_err(|e| format!("malformed XML: {e}"))? {
            Some(found) => found.normalized_value(XmlVersion::Implicit1_0).map_err(|e| format!("malformed XML: {e}")),
            None => Ok("".into()),
        };
        let key = get("key")?;
        if of_event && key == self.activity_key {
            get("value")?.trim().clone_into(&mut self.activity);
        } else if of_event && key == "lifecycle:transition" {
            self.lifecycle = Lifecycle::of(get("value")?.trim());
        } else if !of_event && !self.case_fixed && key == self.case_key {
            get("value")?.trim().clone_into(&mut self.case);
        }
        Ok(())
    }
}
