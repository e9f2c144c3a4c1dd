//! XES (IEEE 1849): a `<trace>` is a case, and an `<event>` one of its steps. [`identity`] says what
//! each is called.

mod identity;

use super::stream::Text;
use super::{Entry, Listener, Options};
use crate::error::Result;
use crate::formats::xml;
use crate::limits;
use identity::{Classifier, Header, Identities, Values};
use quick_xml::XmlVersion;
use quick_xml::errors::{Error as XmlError, IllFormedError};
use quick_xml::events::{BytesStart, Event};
use std::borrow::Cow;

/// The most classifiers of one log, and the most bytes of one's keys.
const CLASSIFIERS: usize = 1_000;
const KEYS_BYTES: usize = 1_000;

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Log,
    /// The declaration of the global keys of events.
    Global,
    Trace,
    Event,
    Other,
}

/// What is known of the trace and the event that are open.
struct Position<'a> {
    options: &'a Options,
    header: Header,
    /// Made of the header, at the first trace or event.
    identities: Option<Identities>,
    traces: u64,
    trace: Values,
    event: Values,
    /// Fixed at the trace's first event, so a name that comes later is too late to be the case's.
    case: String,
    activity: String,
}

pub(super) fn read(text: Text, options: &Options, listener: &mut impl Listener) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    let (header, trace, event, case, activity) = Default::default();
    let mut at = Position { options, header, identities: None, traces: 0, trace, event, case, activity };
    let (mut open, mut buffer, mut seen_log) = (Vec::<(Open, u32)>::new(), Vec::new(), false);
    loop {
        buffer.clear();
        reader.get_mut().item_ended();
        let event = reader.read_event_into(&mut buffer);
        let text = reader.get_ref();
        let malformed = |error| match (error, open.last()) {
            (XmlError::IllFormed(IllFormedError::MismatchedEndTag { expected, found }), Some(&(_, line))) => {
                let cause = format!("<{expected}> is not closed before the </{found}> of line {}", text.line());
                text.at(line).error(format!("malformed XML: {cause}"))
            }
            (error, _) => text.error(&format!("malformed XML: {}", xml::cause(&error))),
        };
        match event.map_err(malformed)? {
            Event::Start(_) if open.len() >= limits::NESTING => {
                return Err(text.error(&format!("elements are nested deeper than the limit of {}", limits::NESTING)));
            }
            Event::Start(tag) => {
                let entered = at.enter(open.last().copied(), &tag).map_err(|cause| text.error(&cause))?;
                open.push((entered, text.line()));
                seen_log = true;
            }
            Event::End(_) => match open.pop() {
                Some((Open::Trace, _)) if !at.case.is_empty() => listener.close(&at.case),
                Some((Open::Event, line)) => {
                    let in_trace = matches!(open.last(), Some((Open::Trace, _)));
                    let entry = at.entry(in_trace, line, listener).map_err(|cause| text.at(line).error(cause))?;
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

fn get<'a>(tag: &'a BytesStart, name: &str) -> Result<Cow<'a, str>, String> {
    match tag.try_get_attribute(name).map_err(|e| format!("malformed XML: {e}"))? {
        Some(found) => {
            found.normalized_value(XmlVersion::Implicit1_0).map_err(|e| format!("malformed XML: {}", xml::cause(&e)))
        }
        None => Ok("".into()),
    }
}

impl Position<'_> {
    fn enter(&mut self, parent: Option<(Open, u32)>, tag: &BytesStart) -> Result<Open, String> {
        match (parent.map(|(parent, _)| parent), tag.local_name().into_inner()) {
            (None, "log") => return Ok(Open::Log),
            (None, other) => return Err(format!("this is no XES log: its root is <{other}>, not <log>")),
            (Some(Open::Log), "global") if get(tag, "scope")? != "trace" => return Ok(Open::Global),
            (Some(Open::Log), "classifier") => self.classifier(tag)?,
            (Some(Open::Log), "trace") => {
                self.end_header();
                self.traces += 1;
                self.trace.clear();
                self.case.clear();
                return Ok(Open::Trace);
            }
            (Some(Open::Log | Open::Trace), "event") => {
                self.end_header();
                self.event.clear();
                return Ok(Open::Event);
            }
            (_, name @ ("trace" | "event")) => {
                let line = parent.map_or(0, |(_, line)| line);
                return Err(format!("<{name}> is out of place; is the element of line {line} never closed?"));
            }
            (Some(Open::Global), _) => {
                self.header.globals.insert(get(tag, "key")?.into(), get(tag, "value")?.trim().into());
            }
            (Some(owner @ (Open::Trace | Open::Event)), _) => {
                let values = if owner == Open::Trace { &mut self.trace } else { &mut self.event };
                if let Some(value) = values.slot(&get(tag, "key")?) {
                    get(tag, "value")?.trim().clone_into(value);
                }
            }
            _ => {}
        }
        Ok(Open::Other)
    }

    fn classifier(&mut self, tag: &BytesStart) -> Result<(), String> {
        let (name, keys) = (get(tag, "name")?.into(), String::from(get(tag, "keys")?));
        if self.header.classifiers.len() >= CLASSIFIERS || keys.len() > KEYS_BYTES {
            return Err(format!("the limit is {CLASSIFIERS} classifiers, with {KEYS_BYTES} bytes of keys each"));
        }
        self.header.classifiers.push(Classifier { name, keys, of_traces: get(tag, "scope")? == "trace" });
        Ok(())
    }

    fn end_header(&mut self) {
        if self.identities.is_none() {
            let identities = std::mem::take(&mut self.header).identities(self.options);
            (self.trace, self.event) = (identities.blank.clone(), identities.blank.clone());
            self.identities = Some(identities);
        }
    }

    /// The event that has just ended.
    fn entry(&mut self, in_trace: bool, line: u32, listener: &impl Listener) -> Result<Entry<'_>, String> {
        let identities = self.identities.as_mut().expect("the event's start has ended the header");
        if !in_trace && !identities.case(&self.event, false, &mut self.case) {
            return Err("<event> is in no <trace>, and no classifier of traces or --case-column gives its case".into());
        }
        if self.case.is_empty() && !identities.case(&self.trace, true, &mut self.case) {
            self.case = format!("trace {}", self.traces);
        }
        let lifecycle = identities.activity(&self.event, |name| listener.knows(name), &mut self.activity)?;
        Ok(Entry { case: &self.case, activity: &self.activity, lifecycle, line })
    }
}
