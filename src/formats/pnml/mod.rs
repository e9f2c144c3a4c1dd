//! PNML: standard place/transition and symmetric nets, the IFnets of Wonnemann's thesis, and what other tools
//! add to either.
//!
//! This file joins the nodes of all pages by their arcs; each tool's additions have a file of their
//! own. An element that could change what the net does, and that none of them reads, is refused by
//! its name.

mod annotation;
mod drawing;
mod extension;
mod ifnet;
mod mining;
mod pages;
mod pipe;
mod sepia;
mod symmetric;
mod units;
mod woped;
mod write;

pub(crate) use write::write;

use super::draft::{Capacity, Draft, Node, count, store_accessed_data};
use super::xml::Xml;
use crate::error::Result;
use crate::limits::ADDED_MODES;
use crate::net::{BLACK, Bag, Mode, Net, NoteKind, PlaceId, TransitionId};
use annotation::{ArcKind, id_of, known_children, text, value};
use pages::Pages;

/// Whose conventions a net follows, as its `type` says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Plain,
    Thesis,
    Pipe,
    Sepia,
    Symmetric,
}

impl Dialect {
    fn of(net: &Xml) -> Result<Self> {
        if net.attribute("type").is_none() && pipe::declares_tokens(net) {
            return Ok(Self::Pipe);
        }
        let kind = net.required("type")?.trim();
        let lower = kind.to_lowercase();
        let last = lower.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        match last.trim_end_matches(".pntd").trim_end_matches(".rng") {
            "de.unifreiburg.iig.ifnet" => Ok(Self::Thesis),
            _ if lower == "p/t net" => Ok(Self::Pipe),
            "ptnet" | "cpnet" | "cwnet" | "ifnet" if lower.contains("process-security.de") => Ok(Self::Sepia),
            "ptnet"
            | "ptnetb"
            | "pnmlcoremodel"
            | "basicpnml"
            | "petrinet"
            | "petri net"
            | "epnml-1.1"
            | "tpn"
            | "inhibitorptnet"
            | "resetptnet"
            | "resetinhibitorptnet"
            | "resetnet"
            | "inhibitornet"
            | "resetinhibitornet" => Ok(Self::Plain),
            "symmetricnet" | "snnet" | "highlevelnet" | "pt-hlpng" => Ok(Self::Symmetric),
            _ => Err(net.error(format!("the net type '{kind}' is unknown"))),
        }
    }

    fn children_of_place(self) -> &'static [&'static str] {
        match self {
            Self::Plain | Self::Thesis => &["initialMarking", "finalMarking", "capacity", "label", "type"],
            Self::Pipe => &["initialMarking", "capacity", "tagged"],
            Self::Sepia => &["initialMarking", "capacity", "capacities"],
            Self::Symmetric => &["type", "hlinitialMarking"],
        }
    }

    fn children_of_transition(self) -> &'static [&'static str] {
        match self {
            Self::Plain | Self::Thesis => &["readVariable", "writeVariable", "label", "type", "delay", "silent"],
            Self::Pipe => &["orientation", "rate", "timed", "infiniteServer", "priority"],
            Self::Sepia => &["transitiontype", "accessfunctions", "subjectgraphics", "silent"],
            Self::Symmetric => &["condition"],
        }
    }
}

/// A net on its way from elements to a draft.
struct NetReader<'a> {
    draft: Draft,
    dialect: Dialect,
    pages: Pages<'a>,
    /// The element of each transition, in the order of `pages` and of the ids.
    transitions: Vec<(TransitionId, &'a Xml)>,
}

/// Reads the one net among `roots`; the others are SEPIA's files about it.
pub(crate) fn compile(roots: &[Xml]) -> Result<Net> {
    let net = only_net(roots)?;
    let name = text(net, "name").or(net.attribute("id")).unwrap_or("net");
    let dialect = Dialect::of(net)?;
    let mut reader =
        NetReader { draft: Draft::new(name), dialect, pages: Pages::of(net, dialect)?, transitions: Vec::new() };
    if dialect == Dialect::Symmetric {
        symmetric::read(&mut reader)?;
    } else {
        reader.nodes_and_arcs()?;
        reader.draft.net.units = units::read(&reader);
    }
    let accesses_by_name = dialect == Dialect::Sepia || !reader.pages.all("variables").is_empty();
    sepia::label(&mut reader.draft, roots)?;
    reader.note_unread_sections();
    reader.draft.net.drawing = drawing::read(&reader).unwrap_or_default().into();
    let mut net = reader.draft.finish()?;
    if accesses_by_name {
        let modes = net.modes.ids();
        store_accessed_data(&mut net, modes);
    }
    ifnet::warn_of_stray_guards(&mut net);
    Ok(net)
}

fn only_net(roots: &[Xml]) -> Result<&Xml> {
    let is_part = |xml: &&Xml| ["place", "transition", "arc", "page", "module"].contains(&&*xml.name);
    if let Some(stray) = roots.iter().flat_map(|root| &root.children).find(is_part) {
        return Err(stray.error(format!("<{}> outside a <net> is not understood", stray.name)));
    }
    let mut nets = roots.iter().flat_map(|root| root.all("net"));
    match (nets.next(), nets.next()) {
        (Some(net), None) => Ok(net),
        (None, _) => Err(roots[0].error("<pnml> holds no <net>")),
        (_, Some(second)) => Err(second.error("this is a second <net>; give one net at a time")),
    }
}

impl NetReader<'_> {
    fn nodes_and_arcs(&mut self) -> Result<()> {
        self.places()?;
        self.transitions()?;
        pages::resolve_references(&self.pages, &mut self.draft)?;
        self.arcs()?;
        self.timed_and_exclusive_transitions()?;
        woped::read(self)?;
        mining::read(self)?;
        match self.dialect {
            Dialect::Pipe => pipe::read(self)?,
            Dialect::Sepia => sepia::read(self)?,
            Dialect::Plain | Dialect::Thesis | Dialect::Symmetric => {}
        }
        ifnet::read(self)
    }

    fn places(&mut self) -> Result<()> {
        for &(xml, _) in &self.pages.places {
            known_children(xml, self.dialect.children_of_place())?;
            annotation::not_as_attributes(xml, &["initialMarking", "marking", "tokens", "capacity"])?;
            if let Some(kind) = text(xml, "type").filter(|kind| !kind.eq_ignore_ascii_case("channel")) {
                return Err(xml.error(format!("the place type '{kind}' is not understood")));
            }
            let draft = &mut self.draft;
            let place = draft.add_place(annotation::element(xml)?)?;
            extension::place(draft, place, xml)?;
            if self.dialect == Dialect::Plain {
                // The file's order of places is often a good order of variables.
                draft.net.cell(place, BLACK);
            }
            if let Some(marking) = annotation::single(xml, "initialMarking")? {
                let tokens = tokens(draft, self.dialect, place, marking, 0)?;
                draft.net.initial[0].extend(tokens);
            }
            if self.dialect == Dialect::Sepia {
                sepia::capacities(draft, place, xml)?;
            } else if let Some(most) = text(xml, "capacity") {
                let most = count(most, "a capacity", &xml.origin())?;
                draft.capacities.extend((most > 0).then_some(Capacity { place, colour: None, most, strict: false }));
            }
        }
        Ok(())
    }

    fn transitions(&mut self) -> Result<()> {
        for &(xml, _) in &self.pages.transitions {
            known_children(xml, self.dialect.children_of_transition())?;
            annotation::not_as_attributes(xml, &["priority"])?;
            self.transitions.push((extension::add_transition(&mut self.draft, annotation::element(xml)?, xml)?, xml));
        }
        Ok(())
    }

    fn end(&self, arc: &Xml, end: &str) -> Result<Node> {
        let id = id_of(arc, end)?;
        let dangles = || format!("the arc's {end} dangles: {}", self.draft.unknown("place or transition", id));
        self.draft.find(id).ok_or_else(|| arc.error(dangles()))
    }

    /// An arc's place and transition, and whether it leaves the place.
    fn ends(&self, arc: &Xml) -> Result<(PlaceId, TransitionId, bool)> {
        match (self.end(arc, "source")?, self.end(arc, "target")?) {
            (Node::Place(place), Node::Transition(transition)) => Ok((place, transition, true)),
            (Node::Transition(transition), Node::Place(place)) => Ok((place, transition, false)),
            (Node::Place(_), _) => Err(arc.error("this arc joins two places")),
            (Node::Transition(_), _) => Err(arc.error("this arc joins two transitions")),
        }
    }

    fn arcs(&mut self) -> Result<()> {
        let has_modes: Vec<_> = self.transitions.iter().map(|(_, xml)| ifnet::has_modes(xml)).collect();
        for &(xml, _) in &self.pages.arcs {
            known_children(xml, &["inscription", "type", "arctype", "arcpath", "tagged"])?;
            annotation::not_as_attributes(xml, &["inscription", "weight"])?;
            let ((place, transition, taken), kind) = (self.ends(xml)?, ArcKind::of(xml)?);
            if kind == ArcKind::Normal && has_modes[transition.0 as usize] {
                continue;
            }
            let tokens = match annotation::single(xml, "inscription")? {
                Some(inscription) => tokens(&mut self.draft, self.dialect, place, inscription, 1)?,
                None => vec![(self.draft.net.cell(place, BLACK), 1)],
            };
            let arcs = &mut self.draft.arcs[transition];
            match kind {
                ArcKind::Normal if taken => arcs.plain.takes.extend(tokens),
                ArcKind::Normal => arcs.plain.gives.extend(tokens),
                ArcKind::Test => arcs.tests.extend(tokens),
                ArcKind::Inhibitor => arcs.inhibitors.push((place, tokens.iter().map(|t| t.1).max().unwrap_or(1))),
                ArcKind::Reset => arcs.resets.push(place),
            }
        }
        Ok(())
    }

    /// TINA's intervals, and Yasper's XOR, which uses one of its input arcs and one of its output arcs.
    fn timed_and_exclusive_transitions(&mut self) -> Result<()> {
        let mut added = 0;
        if let Some(delay) = self.transitions.iter().find_map(|(_, xml)| xml.child("delay")) {
            self.draft.ignore_time("the transitions' intervals", &delay.origin());
        }
        for &(id, xml) in &self.transitions {
            let arcs = &mut self.draft.arcs[id];
            let choices =
                |side: &Bag| if side.is_empty() { vec![Vec::new()] } else { side.chunks(1).map(Vec::from).collect() };
            match text(xml, "type").map(str::to_uppercase).as_deref() {
                None | Some("AND") => {}
                Some("XOR") => {
                    added += arcs.plain.takes.len() * arcs.plain.gives.len();
                    if added > ADDED_MODES {
                        return Err(xml.error(format!("the XORs have more choices than the limit of {ADDED_MODES}")));
                    }
                    let (inputs, outputs) = (choices(&arcs.plain.takes), choices(&arcs.plain.gives));
                    let pairs =
                        inputs.iter().flat_map(|takes| outputs.iter().map(move |gives| (takes.clone(), gives.clone())));
                    arcs.options = Some(pairs.map(|(takes, gives)| Mode { takes, gives, ..Mode::default() }).collect());
                }
                Some(other) => return Err(xml.error(format!("the transition type '{other}' is not understood"))),
            }
        }
        Ok(())
    }

    /// The standard lets a reader skip another tool's sections. We do, but say so.
    fn note_unread_sections(&mut self) {
        const READ: [&str; 7] = ["ifnet", "ifcert", "nupn", "WoPeD", "ProM", "StochasticPetriNet", "org.pnml.tool"];
        let Pages { sheets, places, transitions, arcs, .. } = &self.pages;
        let owners = sheets.iter().chain(places.iter().chain(transitions).chain(arcs).map(|(xml, _)| xml));
        let mut noted = rustc_hash::FxHashSet::default();
        for section in owners.flat_map(|owner| owner.all("toolspecific")) {
            let tool = section.attribute("tool").unwrap_or_default().trim();
            if tool == "StochasticPetriNet" && noted.insert(tool) {
                self.draft.ignore_time("delays, weights and the priorities among them", &section.origin());
            } else if !READ.iter().any(|known| known.eq_ignore_ascii_case(tool)) && noted.insert(tool) {
                let text = format!("the <toolspecific> sections of the tool '{tool}' are not read");
                self.draft.net.note(NoteKind::Warning, "section-not-read", &section.origin(), text);
            }
        }
    }
}

/// The tokens of a marking or an inscription; `default` black ones if it is empty.
fn tokens(draft: &mut Draft, dialect: Dialect, place: PlaceId, xml: &Xml, default: u32) -> Result<Bag> {
    known_children(xml, &["text", "value", "colors"])?;
    let mut counts = Vec::new();
    match value(xml) {
        list if dialect == Dialect::Pipe && list.contains(',') => {
            return pipe::coloured_tokens(draft, place, list, xml);
        }
        "" if xml.child("colors").is_some() => {}
        "" => counts.push((BLACK, default)),
        number => counts.push((BLACK, count(number, &format!("<{}>", xml.name), &xml.origin())?)),
    }
    let colours = xml.all("colors").flat_map(|list| list.all("color"));
    counts.extend(colours.map(|colour| (draft.colour(colour.text(), &colour.origin()), 1)));
    Ok(counts.into_iter().filter(|&(_, n)| n > 0).map(|(colour, n)| (draft.net.cell(place, colour), n)).collect())
}
