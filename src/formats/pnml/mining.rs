//! What ProM and pm4py add: silent transitions, event names, final markings, and the variables
//! and guards of data nets.

use super::NetReader;
use super::annotation::{id_of, known_children, sections, text, value};
use crate::error::Result;
use crate::formats::draft::{Draft, count};
use crate::formats::xml::Xml;
use crate::names;
use crate::net::{BLACK, Bag, ColourId, NoteKind, TransitionId};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    final_markings(reader)?;
    for variable in reader.pages.all("variables").iter().flat_map(|list| list.all("variable")) {
        let name = text(variable, "name").ok_or_else(|| variable.error("this <variable> has no <name>"))?;
        if reader.draft.colour(name, &variable.origin()) == BLACK {
            return Err(variable.error("a variable cannot be called as the control colour is"));
        }
    }
    // ProM 5 marks no transition as silent; it leaves out the event.
    let has_events = reader.transitions.iter().any(|(_, xml)| log_event(xml).is_some());
    let variables = Variables::of(&reader.draft);
    let mut guarded = None;
    for &(id, xml) in &reader.transitions {
        visibility(&mut reader.draft, id, xml, has_events);
        data(&mut reader.draft, &variables, id, xml)?;
        guarded = guarded.or(guard(xml).map(|_| xml));
    }
    if let Some(first) = guarded {
        let text = "guards are read for the variables that they depend on, and never disable a transition";
        reader.draft.net.note(NoteKind::Abstraction, "guards-not-evaluated", &first.origin(), text);
    }
    Ok(())
}

fn final_markings(reader: &mut NetReader) -> Result<()> {
    let mut markings = Vec::new();
    for marking in reader.pages.all("finalmarkings").iter().flat_map(|list| list.all("marking")) {
        known_children(marking, &["place"])?;
        let entries = marking.all("place").map(|place| Ok((id_of(place, "idref")?, place)));
        markings.push(entries.collect::<Result<Vec<_>>>()?);
    }
    if markings.is_empty() {
        let stated = reader.pages.places.iter().filter_map(|(xml, _)| Some((*xml, xml.child("finalMarking")?)));
        markings.push(stated.map(|(place, marking)| Ok((id_of(place, "id")?, marking))).collect::<Result<_>>()?);
    }
    for entries in markings {
        let mut tokens = Bag::new();
        for (id, xml) in entries {
            let place = reader.draft.place(id, &xml.origin())?;
            tokens.push((reader.draft.net.cell(place, BLACK), count(value(xml), "a final marking", &xml.origin())?));
        }
        // ProM writes a marking of zeros when it knows none.
        if tokens.iter().any(|&(_, count)| count > 0) {
            reader.draft.net.finals.push(tokens);
        }
    }
    Ok(())
}

fn log_event(transition: &Xml) -> Option<&Xml> {
    sections(transition, "ProM").find_map(|section| section.child("logevent"))
}

fn visibility(draft: &mut Draft, id: TransitionId, xml: &Xml, has_events: bool) {
    let is_true = |text: &str| text.trim().eq_ignore_ascii_case("true");
    let activity = sections(xml, "ProM").find_map(|section| section.attribute("activity"));
    let mut properties = sections(xml, "StochasticPetriNet").flat_map(|section| section.all("property"));
    let event = log_event(xml);
    let transition = &mut draft.net.transitions[id];
    transition.silent |= activity.is_some_and(|name| name.contains("$invisible$"))
        || xml.attribute("invisible").or_else(|| text(xml, "silent")).is_some_and(is_true)
        || properties.any(|property| property.attribute("key") == Some("invisible") && is_true(property.text()))
        || (has_events && event.is_none_or(|event| text(event, "type") == Some("$invisible$")));
    if let Some(event) = event
        && let Some(name) = text(event, "name").map(names::collapse)
    {
        let stage = text(event, "type").filter(|&stage| stage != "complete");
        transition.event = Some(stage.map_or(name.clone(), |stage| format!("{name}+{stage}")));
        // ProM 5 breaks a name's lines with these two characters.
        let element = &mut draft.net.activities[transition.activity].element;
        element.name = names::collapse(&element.name.replace("\\n", " "));
    }
}

fn guard(transition: &Xml) -> Option<&str> {
    transition
        .attribute("guard")
        .map(str::trim)
        .filter(|guard| !guard.is_empty() && !guard.eq_ignore_ascii_case("true"))
}

fn data(draft: &mut Draft, variables: &Variables, id: TransitionId, xml: &Xml) -> Result<()> {
    for child in xml.children.iter().filter(|child| matches!(&*child.name, "readVariable" | "writeVariable")) {
        let Some(variable) = draft.find_colour(child.text()) else {
            let declared = draft.net.colours.iter().skip(1).map(|colour| colour.element.id.as_str());
            return Err(child.error(names::unknown("variable", child.text(), declared)));
        };
        let mode = &mut draft.arcs[id].plain;
        if &*child.name == "readVariable" { &mut mode.reads } else { &mut mode.writes }.push(variable);
    }
    if let Some(expression) = guard(xml) {
        let named = variables.named_in(expression);
        if named.is_empty() {
            let text = format!("the guard '{expression}' names no declared variable");
            draft.net.note(NoteKind::Warning, "guard-without-variable", &xml.origin(), text);
        }
        // A primed name is the value that the transition writes.
        let primed = |&&colour: &&ColourId| expression.contains(&format!("{}'", draft.net.colours[colour].element.id));
        let written: Vec<_> = named.iter().filter(primed).collect();
        draft.arcs[id].plain.writes.extend(written);
        draft.net.transitions[id].guard.extend(named);
    }
    Ok(())
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c| !is_letter(c)).filter(|word| !word.is_empty())
}

/// Each spelling of a variable's name, filed under its last word, or under "" if it has none.
struct Variables(FxHashMap<String, Vec<(String, ColourId)>>);

impl Variables {
    fn of(draft: &Draft) -> Self {
        let mut filed = FxHashMap::<_, Vec<_>>::default();
        for (id, colour) in draft.net.colours.entries().skip(1) {
            // ProM writes an underscore in a guard for each character that its own grammar lacks.
            for name in [colour.element.id.clone(), colour.element.id.replace(|c| !is_letter(c), "_")] {
                let last = words(&name).next_back().unwrap_or_default().to_owned();
                filed.entry(last).or_default().push((name, id));
            }
        }
        Self(filed)
    }

    /// Those whose names stand in `expression` as whole words. A name may hold any character, so
    /// this does not parse; at worst it finds one within a string, and errs towards alarm.
    fn named_in(&self, expression: &str) -> BTreeSet<ColourId> {
        let stands = |name: &str| {
            let mut places =
                expression.match_indices(name).map(|(at, _)| (&expression[..at], &expression[at + name.len()..]));
            places.any(|(before, after)| !before.ends_with(is_letter) && !after.starts_with(is_letter))
        };
        let keys: BTreeSet<_> = words(expression).chain([""]).collect();
        let candidates = keys.into_iter().filter_map(|word| self.0.get(word)).flatten();
        candidates.filter(|(name, _)| stands(name)).map(|&(_, id)| id).collect()
    }
}
