//! The dialect of Wonnemann's thesis (appendices B and C): modes, subjects, labels and guards, all
//! in `<toolspecific tool="ifnet">`.

use super::NetReader;
use super::annotation::{ArcKind, id_of, known_children, not_as_attributes, sections, single, value};
use super::pages::Pages;
use crate::error::Result;
use crate::formats::draft::{Draft, count};
use crate::formats::xml::Xml;
use crate::names;
use crate::net::{BLACK, Bag, ColourId, Label, Level, Mode, Net, NoteKind, PlaceId, TransitionId, bag, tokens_in};
use rustc_hash::{FxHashMap, FxHashSet};

/// The second is how the thesis's appendices spell it.
const LEVEL: [&str; 2] = ["seclevel", "secllevel"];

pub(super) fn has_modes(transition: &Xml) -> bool {
    sections(transition, "ifnet").any(|section| section.child("inputoutputoption").is_some())
}

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    let mut arcs = FxHashSet::default();
    if reader.transitions.iter().any(|(_, xml)| has_modes(xml)) {
        for &(arc, _) in &reader.pages.arcs {
            if ArcKind::of(arc)? == ArcKind::Normal {
                arcs.insert(reader.ends(arc)?);
            }
        }
    }
    let mut ifnet = Ifnet { draft: &mut reader.draft, arcs, labels: FxHashMap::default() };
    let mut marked = Bag::new();
    for section in reader.pages.sections("ifnet") {
        ifnet.net_section(section, &mut marked)?;
    }
    mark(&mut ifnet.draft.net, &bag(marked))?;
    for &(transition, xml) in &reader.transitions {
        not_as_attributes(xml, &["subject", LEVEL[0], LEVEL[1]])?;
        for section in sections(xml, "ifnet") {
            ifnet.transition_section(transition, section)?;
        }
    }
    ifnet.extend_net(reader.pages.sheets[0])?;
    // The dialect has nothing to say of these, so a label on one would be lost.
    let Pages { places, arcs, references, stand_ins, .. } = &reader.pages;
    let others = [places, arcs, references, stand_ins].into_iter().flatten();
    others.flat_map(|(xml, _)| sections(xml, "ifnet")).try_for_each(|section| only_children(section, &[]))
}

/// Adds the dialect's marking to the one that stands on the places. Where both speak, they must agree.
fn mark(net: &mut Net, marked: &Bag) -> Result<()> {
    for (cell, count) in std::mem::replace(&mut net.initial[0], marked.clone()) {
        match tokens_in(marked, cell) {
            0 => net.initial[0].push((cell, count)),
            same if same == count => {}
            _ => {
                let place = &net.place_of(cell).element;
                return Err(place
                    .origin
                    .error(format!("the place '{}' is given two different initial markings", place.id)));
            }
        }
    }
    Ok(())
}

pub(super) struct Ifnet<'a> {
    pub(super) draft: &'a mut Draft,
    /// Each ordinary arc: its place, its transition, and whether it leaves the place.
    arcs: FxHashSet<(PlaceId, TransitionId, bool)>,
    /// The label that the file gave each colour first, and the line.
    labels: FxHashMap<ColourId, (Option<Level>, u32)>,
}

impl Ifnet<'_> {
    fn net_section(&mut self, section: &Xml, marked: &mut Bag) -> Result<()> {
        only_children(section, &["initialMarking", "tokenLabels", "subjectIds"])?;
        for list in section.all("tokenLabels") {
            only_children(list, &["token"])?;
            list.all("token").try_for_each(|token| self.colour(token).map(drop))?;
        }
        for marking in section.all("initialMarking") {
            marked.extend(self.tokens_by_place(marking, "placemarking", |_, _| Ok(()))?);
        }
        for list in section.all("subjectIds") {
            only_children(list, &["subject"])?;
            list.all("subject").try_for_each(|subject| self.declare(subject))?;
        }
        Ok(())
    }

    fn declare(&mut self, xml: &Xml) -> Result<()> {
        known_attributes(xml, &["id", "clearance"])?;
        only_children(xml, &[])?;
        let id = id_of(xml, "id")?;
        let clearance = level(xml.attribute("clearance").unwrap_or_default(), xml)?;
        if self.draft.find_subject(id).is_some_and(|known| self.draft.net.subjects[known].clearance != clearance) {
            return Err(xml.error(format!("the subject '{id}' is given two different clearances")));
        }
        let subject = self.draft.subject(id, &xml.origin());
        self.draft.net.subjects[subject].clearance = clearance;
        Ok(())
    }

    fn transition_section(&mut self, id: TransitionId, section: &Xml) -> Result<()> {
        not_as_attributes(section, &["subject", LEVEL[0], LEVEL[1]])?;
        only_children(section, &["subject", LEVEL[0], LEVEL[1], "guard", "inputoutputoption"])?;
        for xml in &section.children {
            if &*xml.name == "subject" || LEVEL.contains(&&*xml.name) {
                known_attributes(xml, &["value"])?;
                known_children(xml, &["text", "value"])?;
                single(xml, "text")?;
            }
            match (&*xml.name, value(xml)) {
                ("subject", name) if !name.is_empty() => {
                    let subject = self.draft.find_subject(name).ok_or_else(|| {
                        let declared = self.draft.net.subjects.iter().map(|s| s.element.id.as_str());
                        xml.error(format!("the subject is not declared: {}", names::unknown("subject", name, declared)))
                    })?;
                    set_once(&mut self.draft.net.transitions[id].subject, Some(subject), xml)?;
                }
                (name, text) if LEVEL.contains(&name) => {
                    set_once(&mut self.draft.net.transitions[id].label, label(text, xml)?, xml)?;
                }
                ("guard", _) => {
                    known_attributes(xml, &["id"])?;
                    only_children(xml, &["token"])?;
                    for token in xml.all("token") {
                        let colour = self.colour(token)?;
                        self.draft.net.transitions[id].guard.push(colour);
                    }
                }
                ("inputoutputoption", _) => {
                    let mode = self.mode(id, xml)?;
                    self.draft.arcs[id].options.get_or_insert_default().push(mode);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn mode(&mut self, transition: TransitionId, option: &Xml) -> Result<Mode> {
        only_children(option, &["input", "output"])?;
        let mut mode = Mode::default();
        for (side, entry, taken) in [("input", "sourceplace", true), ("output", "targetplace", false)] {
            for list in option.all(side) {
                for xml in list.all(entry) {
                    let id = id_of(xml, "id")?;
                    if !self.arcs.contains(&(self.draft.place(id, &xml.origin())?, transition, taken)) {
                        let (verb, way) = if taken { ("takes from", "from") } else { ("gives to", "to") };
                        return Err(
                            xml.error(format!("the mode {verb} '{id}', but its transition has no arc {way} it"))
                        );
                    }
                }
                let tokens = self.tokens_by_place(list, entry, |token, colour| access(token, colour, &mut mode))?;
                if taken { &mut mode.takes } else { &mut mode.gives }.extend(tokens);
            }
        }
        self.extend_mode(&mut mode, option)?;
        Ok(mode)
    }

    /// The tokens in the `entry` elements of `list`. `each` sees every one of them.
    pub(super) fn tokens_by_place(
        &mut self,
        list: &Xml,
        entry: &str,
        mut each: impl FnMut(&Xml, ColourId) -> Result<()>,
    ) -> Result<Bag> {
        only_children(list, &[entry])?;
        let mut tokens = Vec::new();
        for xml in list.all(entry) {
            known_attributes(xml, &["id"])?;
            only_children(xml, &["token"])?;
            let place = self.draft.place(id_of(xml, "id")?, &xml.origin())?;
            for token in xml.all("token") {
                let colour = self.colour(token)?;
                each(token, colour)?;
                let times = token.attribute("count").map_or(Ok(1), |text| count(text, "a count", &token.origin()))?;
                tokens.push((self.draft.net.cell(place, colour), times));
            }
        }
        Ok(tokens)
    }

    /// A token's colour, which takes the label that the token bears.
    pub(super) fn colour(&mut self, token: &Xml) -> Result<ColourId> {
        known_attributes(token, &["tokenid", "accessmode", "count", LEVEL[0], LEVEL[1]])?;
        only_children(token, &[])?;
        let name = id_of(token, "tokenid")?;
        let colour = self.draft.colour(name, &token.origin());
        for text in LEVEL.iter().filter_map(|attribute| token.attribute(attribute)) {
            let label = level(text, token)?;
            if colour == BLACK {
                if label == Some(Level::High) {
                    return Err(token.error("BLACK is the control colour, and cannot be High"));
                }
                continue;
            }
            let &mut (first, line) = self.labels.entry(colour).or_insert((label, token.origin().line));
            if first != label {
                return Err(token.error(format!("the colour '{name}' has a different label in line {line}")));
            }
            self.draft.net.colours[colour].label = label;
        }
        Ok(colour)
    }
}

pub(super) fn access(token: &Xml, colour: ColourId, mode: &mut Mode) -> Result<()> {
    let words = token.attribute("accessmode").unwrap_or_default().split([',', ' ']).filter(|word| !word.is_empty());
    for word in words {
        match word.to_lowercase().as_str() {
            "read" => mode.reads.push(colour),
            "write" => mode.writes.push(colour),
            _ => return Err(token.error(format!("the access mode '{word}' is unknown; it may be read or write"))),
        }
    }
    Ok(())
}

/// The dialect says everything in elements and attributes. Bare text, as in `<guard>x</guard>`, would be lost.
fn only_children(xml: &Xml, known: &[&str]) -> Result<()> {
    if !xml.text().is_empty() {
        return Err(xml.error(format!("the text in <{}> is not understood, and may change the net", xml.name)));
    }
    known_children(xml, known)
}

/// A misspelt attribute would silently drop a label.
fn known_attributes(xml: &Xml, known: &[&str]) -> Result<()> {
    let mut names = xml.attributes.iter().map(|(name, _)| &**name).filter(|name| !name.starts_with("xmlns"));
    match names.find(|name| !known.contains(&name.rsplit(':').next().unwrap_or(name))) {
        Some(name) => {
            Err(xml.error(names::unknown(&format!("attribute of <{}>", xml.name), name, known.iter().copied())))
        }
        None => Ok(()),
    }
}

fn set_once<T: PartialEq>(slot: &mut Option<T>, new: Option<T>, xml: &Xml) -> Result<()> {
    if slot.is_some() && *slot != new {
        return Err(xml.error(format!("this <{}> contradicts the transition's first one", xml.name)));
    }
    *slot = new;
    Ok(())
}

fn label(text: &str, xml: &Xml) -> Result<Option<Label>> {
    match text.trim().to_lowercase().as_str() {
        "high" => Ok(Some(Label::High)),
        "low" => Ok(Some(Label::Low)),
        "downgrade" => Ok(Some(Label::Downgrade)),
        "" | "unlabeled" | "unlabelled" | "neutral" => Ok(None),
        _ => Err(xml.error(format!("the label '{text}' is unknown; it may be High, Low, Downgrade or unlabeled"))),
    }
}

pub(super) fn level(text: &str, xml: &Xml) -> Result<Option<Level>> {
    match label(text, xml) {
        Ok(Some(Label::High)) => Ok(Some(Level::High)),
        Ok(Some(Label::Low)) => Ok(Some(Level::Low)),
        Ok(None) => Ok(None),
        _ => Err(xml.error(format!("the level '{text}' is unknown; it may be High, Low, neutral or unlabeled"))),
    }
}

/// A guard's colour that occurs nowhere else is most likely misspelt, and then guards nothing.
pub(super) fn warn_of_stray_guards(net: &mut Net) {
    let mut met = net.colours.map(|colour| colour.label.is_some());
    let accessed = net.modes.iter().flat_map(|mode| mode.reads.iter().chain(&mode.writes)).copied();
    for colour in net.cells.iter().map(|cell| cell.colour).chain(accessed) {
        met[colour] = true;
    }
    for colour in net.transitions.iter().flat_map(|transition| transition.guard.clone()).collect::<Vec<_>>() {
        if !std::mem::replace(&mut met[colour], true) {
            let element = net.colours[colour].element.clone();
            let text = format!("the colour '{}' stands in a guard, but occurs nowhere else", element.id);
            net.note(NoteKind::Warning, "guard-colour-unused", &element.origin, text);
        }
    }
}
