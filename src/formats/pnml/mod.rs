//! PNML: standard place/transition nets, the IFnets of Wonnemann's thesis, and what other tools
//! add to either.
//!
//! This file finds the nodes on all pages and joins them by the arcs. An element that could change
//! what the net does, and that no file here reads, is refused by its name.

mod annotation;
mod drawing;
mod extension;
mod ifnet;
mod pages;
mod units;
mod write;

pub(crate) use write::write;

use super::draft::{Draft, Node};
use super::xml::Xml;
use crate::error::Result;
use crate::net::{BLACK, Net, PlaceId, TransitionId};
use annotation::{ArcKind, id_of};
use pages::Pages;

/// Whose conventions a net follows, as its `type` says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Plain,
    Thesis,
}

/// A net on its way from elements to a draft.
struct Reader<'a> {
    draft: Draft,
    dialect: Dialect,
    pages: Pages<'a>,
    /// The element of each transition.
    transitions: Vec<(TransitionId, &'a Xml)>,
}

/// Reads the one net among `roots`.
pub(crate) fn compile(roots: &[Xml]) -> Result<Net> {
    let net = only_net(roots)?;
    let name = annotation::text(net, "name").or(net.attribute("id")).unwrap_or("net");
    let mut reader =
        Reader { draft: Draft::new(name), dialect: dialect(net)?, pages: Pages::of(net)?, transitions: Vec::new() };
    reader.nodes()?;
    reader.arcs()?;
    ifnet::read(&mut reader)?;
    reader.draft.net.units = units::read(&reader);
    reader.draft.net.drawing = drawing::read(&reader).unwrap_or_default();
    let mut net = reader.draft.finish()?;
    ifnet::warn_of_stray_guards(&mut net);
    Ok(net)
}

fn only_net(roots: &[Xml]) -> Result<&Xml> {
    let mut nets = roots.iter().flat_map(|root| root.all("net"));
    match (nets.next(), nets.next()) {
        (Some(net), None) => Ok(net),
        (None, _) => Err(roots[0].error("<pnml> holds no <net>")),
        (_, Some(second)) => Err(second.error("this is a second <net>; give one net at a time")),
    }
}

fn dialect(net: &Xml) -> Result<Dialect> {
    let kind = net.required("type")?.trim();
    let last = kind.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
    match last.trim_end_matches(".pntd").trim_end_matches(".rng") {
        "de.unifreiburg.iig.ifnet" => Ok(Dialect::Thesis),
        "ptnet" | "ptnetb" | "pnmlcoremodel" | "basicpnml" | "petrinet" | "epnml-1.1" => Ok(Dialect::Plain),
        "symmetricnet" | "highlevelnet" | "pt-hlpng" => {
            Err(net.error(format!("the net type '{kind}' is a high-level one; unfold it to a place/transition net")))
        }
        _ => Err(net.error(format!("the net type '{kind}' is unknown"))),
    }
}

impl Reader<'_> {
    fn nodes(&mut self) -> Result<()> {
        for &(xml, _) in &self.pages.places {
            annotation::known_children(xml, &["initialMarking"])?;
            let place = self.draft.add_place(annotation::element(xml)?)?;
            extension::place(&mut self.draft, place, xml)?;
            if self.dialect == Dialect::Plain {
                // The file's order of places is often a good order of variables.
                self.draft.net.cell(place, BLACK);
            }
            if let Some(marking) = xml.child("initialMarking") {
                let tokens = annotation::tokens(&mut self.draft, place, marking, 0)?;
                self.draft.net.initial[0].extend(tokens);
            }
        }
        for &(xml, _) in &self.pages.transitions {
            annotation::known_children(xml, &[])?;
            self.transitions.push((extension::add_transition(&mut self.draft, annotation::element(xml)?, xml)?, xml));
        }
        pages::resolve_references(&self.pages, &mut self.draft)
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
        for &(xml, _) in &self.pages.arcs {
            annotation::known_children(xml, &["inscription", "type", "arctype"])?;
            let (place, transition, taken) = self.ends(xml)?;
            let tokens = match xml.child("inscription") {
                Some(inscription) => annotation::tokens(&mut self.draft, place, inscription, 1)?,
                None if self.dialect == Dialect::Thesis
                    && ifnet::has_modes(self.transitions[transition.0 as usize].1)
                    && ArcKind::of(xml)? == ArcKind::Normal =>
                {
                    Vec::new()
                }
                None => vec![(self.draft.net.cell(place, BLACK), 1)],
            };
            let arcs = &mut self.draft.arcs[transition];
            match ArcKind::of(xml)? {
                ArcKind::Normal if taken => arcs.plain.takes.extend(tokens),
                ArcKind::Normal => arcs.plain.gives.extend(tokens),
                ArcKind::Test => arcs.tests.extend(tokens),
                ArcKind::Inhibitor => arcs.inhibitors.push((place, tokens.iter().map(|t| t.1).max().unwrap_or(1))),
                ArcKind::Reset => arcs.resets.push(place),
            }
        }
        Ok(())
    }
}
