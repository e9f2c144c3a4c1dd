//! Our own sections, `<toolspecific tool="ifcert" version="1">`: what a compiled process has and
//! the thesis's dialect lacks. `docs/formats.md` lists their parts.

use super::annotation::{id_of, known_children, sections};
use super::ifnet::{Ifnet, access};
use crate::error::Result;
use crate::formats::draft::{Draft, Node};
use crate::formats::xml::Xml;
use crate::names;
use crate::net::{Element, Mode, NoteKind, Phase, PlaceId, PlaceKind, TransitionId};

/// In each table, the value that goes without saying has no word.
pub(super) const PLACE_KINDS: [(&str, PlaceKind); 5] = [
    ("", PlaceKind::Control),
    ("message", PlaceKind::Message),
    ("data", PlaceKind::Data),
    ("auxiliary", PlaceKind::Auxiliary),
    ("end", PlaceKind::End),
];

pub(super) const PHASES: [(&str, Phase); 6] = [
    ("", Phase::Whole),
    ("start", Phase::Start),
    ("finish", Phase::Finish),
    ("skip", Phase::Skip),
    ("abort", Phase::Abort),
    ("internal", Phase::Internal),
];

pub(super) const NOTE_KINDS: [(&str, NoteKind); 5] = [
    ("", NoteKind::Note),
    ("warning", NoteKind::Warning),
    ("assumption", NoteKind::Assumption),
    ("abstraction", NoteKind::Abstraction),
    ("bound", NoteKind::Bound),
];

pub(super) fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).map_or("", |(word, _)| word)
}

fn value_of<T: Copy>(table: &[(&str, T)], xml: &Xml, attribute: &str) -> Result<T> {
    let word = xml.attribute(attribute).unwrap_or_default();
    let found = table.iter().find(|(known, _)| *known == word).map(|&(_, value)| value);
    found.ok_or_else(|| xml.error(names::unknown(attribute, word, table.iter().map(|&(known, _)| known))))
}

fn section(xml: &Xml) -> Result<Option<&Xml>> {
    match sections(xml, "ifcert").next() {
        Some(section) if section.attribute("version") != Some("1") => {
            Err(section.error("this section is of another version of ifcert; this one reads version 1"))
        }
        section => Ok(section),
    }
}

/// Kinds and codes are the program's own constants everywhere else. These are a few bytes.
fn constant(word: &str) -> &'static str {
    word.chars().take(64).collect::<String>().leak()
}

fn rename(element: &mut Element, xml: &Xml) {
    if let Some(id) = xml.attribute("element") {
        id.clone_into(&mut element.id);
    }
    if let Some(name) = xml.attribute("name") {
        element.name = names::collapse(name);
    }
}

pub(super) fn place(draft: &mut Draft, id: PlaceId, xml: &Xml) -> Result<()> {
    if let Some(section) = section(xml)? {
        rename(&mut draft.net.places[id].element, section);
        draft.net.places[id].kind = value_of(&PLACE_KINDS, section, "kind")?;
        draft.net.failures.extend((section.attribute("failure") == Some("true")).then_some(id));
    }
    Ok(())
}

/// Adds a transition, to the activity of an earlier one if it says so.
pub(super) fn add_transition(draft: &mut Draft, element: Element, xml: &Xml) -> Result<TransitionId> {
    let Some(section) = section(xml)? else { return draft.add_transition(element) };
    let id = match section.attribute("activity").map(|first| (first, draft.find(first))) {
        None => draft.add_transition(element)?,
        Some((_, Some(Node::Transition(first)))) => {
            draft.add_transition_to(draft.net.transitions[first].activity, &element.id, &element.origin)?
        }
        Some((first, _)) => return Err(section.error(draft.unknown("transition", first))),
    };
    let transition = &mut draft.net.transitions[id];
    transition.phase = value_of(&PHASES, section, "phase")?;
    transition.event = section.attribute("event").map(str::to_owned);
    transition.silent = section.attribute("silent") == Some("true");
    let activity = &mut draft.net.activities[transition.activity];
    rename(&mut activity.element, section);
    activity.kind = section.attribute("kind").map_or(activity.kind, constant);
    Ok(id)
}

impl Ifnet<'_> {
    pub(super) fn extend_mode(&mut self, mode: &mut Mode, option: &Xml) -> Result<()> {
        let Some(section) = section(option)? else { return Ok(()) };
        known_children(section, &["access", "inhibitors", "resets"])?;
        for token in section.all("access") {
            access(token, self.colour(token)?, mode)?;
        }
        for list in section.all("inhibitors") {
            let mut tokens = self.tokens_by_place(list, "sourceplace", |_, _| Ok(()))?;
            // Unlike in a bag, a count of zero means something here: never.
            mode.inhibitors.extend(tokens.extract_if(.., |&mut (_, count)| count == 0));
            mode.inhibitors.extend(crate::net::bag(tokens));
        }
        for list in section.all("resets") {
            mode.resets.extend(self.tokens_by_place(list, "sourceplace", |_, _| Ok(()))?.iter().map(|t| t.0));
        }
        Ok(())
    }

    pub(super) fn extend_net(&mut self, net: &Xml) -> Result<()> {
        let Some(section) = section(net)? else { return Ok(()) };
        known_children(section, &["colour", "subject", "initialMarking", "finalMarking", "note"])?;
        self.draft.net.process = section.attribute("process") == Some("true");
        for xml in &section.children {
            match &*xml.name {
                "colour" => {
                    let colour = self.draft.colour(id_of(xml, "id")?, &xml.origin());
                    rename(&mut self.draft.net.colours[colour].element, xml);
                }
                "subject" => {
                    let subject = self.draft.subject(id_of(xml, "id")?, &xml.origin());
                    rename(&mut self.draft.net.subjects[subject].element, xml);
                }
                name @ ("initialMarking" | "finalMarking") => {
                    let marking = self.tokens_by_place(xml, "placemarking", |_, _| Ok(()))?;
                    let net = &mut self.draft.net;
                    if name == "initialMarking" { &mut net.initial } else { &mut net.finals }.push(marking);
                }
                "note" => {
                    let (kind, code) = (value_of(&NOTE_KINDS, xml, "kind")?, constant(xml.required("code")?));
                    self.draft.net.note(kind, code, &xml.origin(), xml.text());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
