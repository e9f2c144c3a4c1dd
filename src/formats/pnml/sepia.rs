//! The coloured nets and IFnets of SEPIA, the library that followed the thesis. Who does what, and
//! all levels, stand in two more files: an analysis context and a labelling.

use super::NetReader;
use super::annotation::{known_children, text, value};
use crate::error::Result;
use crate::formats::draft::{Capacity, Draft, count};
use crate::formats::xml::Xml;
use crate::names;
use crate::net::{BLACK, Label, Level, NoteKind, PlaceId, TransitionId};
use rustc_hash::FxHashMap;

pub(super) fn capacities(draft: &mut Draft, place: PlaceId, xml: &Xml) -> Result<()> {
    let mut stated = Vec::from_iter(xml.child("capacity").map(|most| (None, most)));
    for entry in xml.all("capacities").flat_map(|list| list.all("colorcapacity")) {
        stated.push((Some(draft.colour(needed(entry, "color")?.text(), &entry.origin())), needed(entry, "capacity")?));
    }
    for (colour, most) in stated {
        match count(value(most), "a capacity", &most.origin())? {
            0 => return Err(most.error("a capacity of SEPIA must be at least 1")),
            most => draft.capacities.push(Capacity { place, colour, most, strict: true }),
        }
    }
    Ok(())
}

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    if let Some(second) = reader.pages.sheets.get(2) {
        return Err(second.error("this is a second <page>, but a net of SEPIA has one"));
    }
    let draft = &mut reader.draft;
    for &(id, xml) in &reader.transitions {
        match text(xml, "transitiontype").map(str::to_lowercase).as_deref() {
            None | Some("regular") => {}
            Some("declassification") => draft.net.transitions[id].label = Some(Label::Downgrade),
            Some(other) => {
                let cause = format!("the transition type '{other}' is unknown; it may be regular or declassification");
                return Err(needed(xml, "transitiontype")?.error(cause));
            }
        }
        for function in xml.all("accessfunctions").flat_map(|list| list.all("accessfunction")) {
            access(draft, id, function)?;
        }
    }
    Ok(())
}

fn access(draft: &mut Draft, id: TransitionId, function: &Xml) -> Result<()> {
    let Some(name) = text(function, "color") else {
        let text = "this access function names no colour, so it accesses nothing";
        draft.net.note(NoteKind::Warning, "access-without-colour", &function.origin(), text);
        return Ok(());
    };
    let colour = draft.colour(name, &function.origin());
    let mode = &mut draft.arcs[id].plain;
    for list in function.all("accessmodes") {
        known_children(list, &["read", "write", "create", "delete"])?;
        for access in &list.children {
            match (access.text().to_lowercase().as_str(), &*access.name) {
                ("false" | "0", _) => {}
                ("true" | "1", "read") => mode.reads.push(colour),
                ("true" | "1", "delete") => mode.deletes.push(colour),
                ("true" | "1", _) => mode.writes.push(colour),
                (other, name) => return Err(access.error(format!("<{name}> must be true or false, but is '{other}'"))),
            }
        }
    }
    Ok(())
}

/// Applies the analysis context and the labelling among `roots`, if there are any.
pub(super) fn label(draft: &mut Draft, roots: &[Xml]) -> Result<()> {
    let only = |name: &'static str| {
        let mut found = roots.iter().filter(|root| &*root.name == name);
        match (found.next(), found.next()) {
            (first, None) => Ok(first),
            (_, Some(second)) => Err(second.error(format!("this is a second <{name}>; give one at a time"))),
        }
    };
    let (context, labelling) = (only("analysiscontext")?, only("labeling")?);
    if context.or(labelling).is_none() {
        return Ok(());
    }
    let activities = Activities::of(draft);
    if let Some(context) = context {
        assign_subjects(draft, &activities, context)?;
    }
    if let Some(labelling) = labelling {
        assign_levels(draft, &activities, labelling)?;
        if context.is_none() {
            return Err(labelling.error("only its analysis context says who does what; give that file too"));
        }
    }
    Ok(())
}

/// Transitions by their names, which SEPIA calls activities, and by their ids.
struct Activities(FxHashMap<String, Vec<TransitionId>>);

impl Activities {
    fn of(draft: &Draft) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (id, transition) in draft.net.transitions.entries() {
            by_name.entry(draft.net.activities[transition.activity].element.display().to_owned()).or_default().push(id);
        }
        for (id, transition) in draft.net.transitions.entries() {
            by_name.entry(draft.net.activities[transition.activity].element.id.clone()).or_insert_with(|| vec![id]);
        }
        Self(by_name)
    }

    fn named_in(&self, entry: &Xml) -> Result<&[TransitionId]> {
        let xml = needed(entry, "activity")?;
        let name = names::collapse(xml.text());
        let unknown = || xml.error(names::unknown("activity of the net", &name, self.0.keys().map(String::as_str)));
        self.0.get(&name).map(Vec::as_slice).ok_or_else(unknown)
    }
}

fn assign_subjects(draft: &mut Draft, activities: &Activities, context: &Xml) -> Result<()> {
    known_children(context, &["acmodel", "subjectdescriptors"])?;
    needed(context, "acmodel")?;
    for entry in entries(context, "subjectdescriptor")?.into_iter().filter(|entry| !entry.children.is_empty()) {
        let subject = draft.subject(needed(entry, "subject")?.text(), &entry.origin());
        for &id in activities.named_in(entry)? {
            if draft.net.transitions[id].subject.replace(subject).is_some_and(|first| first != subject) {
                return Err(entry.error("this activity is given two different subjects"));
            }
        }
    }
    Ok(())
}

fn assign_levels(draft: &mut Draft, activities: &Activities, labelling: &Xml) -> Result<()> {
    known_children(labelling, &["defaultlevel", "analysiscontext", "classifications", "tokenlabels", "clearances"])?;
    needed(labelling, "analysiscontext")?;
    let default = level(needed(labelling, "defaultlevel")?)?;
    let (mut transitions, mut colours, mut subjects) =
        (draft.net.transitions.map(|_| None), draft.net.colours.map(|_| None), draft.net.subjects.map(|_| None));
    for (kind, key) in [("classification", "activity"), ("tokenlabel", "color"), ("clearance", "subject")] {
        for entry in entries(labelling, kind)? {
            let (name, given) = (needed(entry, key)?.text(), level(needed(entry, "securitydomain")?)?);
            let set = |slot: &mut Option<Level>| match slot.replace(given) {
                Some(first) if first != given => Err(entry.error(format!("'{name}' is given two different levels"))),
                _ => Ok(()),
            };
            match (key, draft.find_colour(name), draft.find_subject(name)) {
                ("activity", ..) => activities.named_in(entry)?.iter().try_for_each(|&id| set(&mut transitions[id]))?,
                ("color", Some(colour), _) => set(&mut colours[colour])?,
                ("subject", _, Some(subject)) => set(&mut subjects[subject])?,
                // A labelling covers all of an access model, of which one net may use a part.
                _ => {
                    let text = format!("the labelling names the {key} '{name}', which this net does not use");
                    draft.net.note(NoteKind::Warning, "label-unused", &entry.origin(), text);
                }
            }
        }
    }
    let net = &mut draft.net;
    for (transition, level) in net.transitions.iter_mut().zip(transitions.iter()) {
        let label = if level.unwrap_or(default) == Level::High { Label::High } else { Label::Low };
        transition.label = transition.label.or(Some(label));
    }
    for id in net.colours.ids().filter(|&id| id != BLACK) {
        net.colours[id].label = colours[id].or(Some(default));
    }
    for id in net.subjects.ids() {
        net.subjects[id].clearance = subjects[id].or(Some(default));
    }
    Ok(())
}

/// The elements called `name` in the lists called by its plural.
fn entries<'a>(root: &'a Xml, name: &'a str) -> Result<Vec<&'a Xml>> {
    let lists = root.children.iter().filter(|list| list.name.strip_suffix('s') == Some(name));
    lists.clone().try_for_each(|list| known_children(list, &[name]))?;
    Ok(lists.flat_map(|list| list.all(name)).collect())
}

fn needed<'a>(xml: &'a Xml, name: &str) -> Result<&'a Xml> {
    xml.child(name).ok_or_else(|| xml.error(format!("<{}> lacks its <{name}>", xml.name)))
}

fn level(xml: &Xml) -> Result<Level> {
    super::ifnet::level(xml.text(), xml)
        .ok()
        .flatten()
        .ok_or_else(|| xml.error(format!("the level '{}' is unknown; it may be high or low", xml.text())))
}
