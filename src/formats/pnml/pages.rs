//! Pages and reference nodes, which only spread one net over several sheets; and WoPeD's
//! subprocesses, which are pages that stand in for a transition.

use super::Dialect;
use super::annotation::{id_of, known_children};
use crate::error::Result;
use crate::formats::draft::{Draft, Node};
use crate::formats::xml::Xml;
use rustc_hash::{FxHashMap, FxHashSet};

/// After the nodes come ProM's lists, and the notes and settings of PIPE and SEPIA.
const CHILDREN: [&str; 16] = [
    "arc",
    "place",
    "transition",
    "referencePlace",
    "referenceTransition",
    "page",
    "net",
    "finalmarkings",
    "variables",
    "token",
    "tokenclass",
    "labels",
    "definition",
    "stategroup",
    "tokencolors",
    "classificationpositions",
];

const SYMMETRIC_CHILDREN: [&str; 7] =
    ["arc", "place", "transition", "referencePlace", "referenceTransition", "page", "declaration"];

/// A transition on the sheet `outer` whose work is the sheet `inner`.
pub(super) struct Subprocess<'a> {
    pub(super) transition: &'a Xml,
    pub(super) outer: u32,
    pub(super) inner: u32,
}

/// A net's elements from all its pages, each with the number of its sheet.
#[derive(Default)]
pub(super) struct Pages<'a> {
    /// What a page may hold.
    known: &'a [&'a str],
    /// The net itself, and each page.
    pub(super) sheets: Vec<&'a Xml>,
    pub(super) places: Vec<(&'a Xml, u32)>,
    pub(super) transitions: Vec<(&'a Xml, u32)>,
    pub(super) references: Vec<(&'a Xml, u32)>,
    pub(super) arcs: Vec<(&'a Xml, u32)>,
    pub(super) subprocesses: Vec<Subprocess<'a>>,
    /// Only drawn: a subprocess's transition and arcs, and its page's copies of the places around it.
    pub(super) stand_ins: Vec<(&'a Xml, u32)>,
}

impl<'a> Pages<'a> {
    pub(super) fn of(net: &'a Xml, dialect: Dialect) -> Result<Self> {
        let known = if dialect == Dialect::Symmetric { &SYMMETRIC_CHILDREN[..] } else { &CHILDREN };
        let mut pages = Self { known, ..Self::default() };
        pages.add(net, FxHashSet::default())?;
        Ok(pages)
    }

    /// `border` holds the places that a subprocess shares with the net around it.
    fn add(&mut self, page: &'a Xml, mut border: FxHashSet<&'a str>) -> Result<()> {
        known_children(page, self.known)?;
        let sheet = self.sheets.len() as u32;
        self.sheets.push(page);
        let mut refined = refinements(page)?;
        let mut called = Vec::new();
        for child in &page.children {
            let list = match &*child.name {
                "arc" if borders_on(child, &mut refined)? => &mut self.stand_ins,
                "arc" => &mut self.arcs,
                "place" if !border.is_empty() && border.remove(id_of(child, "id")?) => &mut self.stand_ins,
                "place" => &mut self.places,
                "transition" if !refined.is_empty() && refined.contains_key(id_of(child, "id")?) => {
                    called.push(child);
                    &mut self.stand_ins
                }
                "transition" => &mut self.transitions,
                "referencePlace" | "referenceTransition" => &mut self.references,
                "page" if child.child("net").is_none() => {
                    self.add(child, FxHashSet::default())?;
                    continue;
                }
                "net" => return Err(child.error("a <net> within a net must stand alone in a <page>")),
                _ => continue,
            };
            list.push((child, sheet));
        }
        if let Some(place) = border.iter().min() {
            return Err(page.error(format!("this subprocess lacks the place '{place}', to which an arc joins it")));
        }
        for transition in called {
            let id = id_of(transition, "id")?;
            let (net, border) =
                refined.remove(id).ok_or_else(|| transition.error(format!("the id '{id}' is repeated")))?;
            self.subprocesses.push(Subprocess { transition, outer: sheet, inner: self.sheets.len() as u32 });
            self.add(net, border)?;
        }
        match refined.into_values().map(|(net, _)| net).min_by_key(|net| net.origin().line) {
            Some(net) => Err(net.error("this subprocess belongs to no transition: none has its page's id")),
            None => Ok(()),
        }
    }

    /// The children called `name` of the net and of its pages.
    pub(super) fn all(&self, name: &'a str) -> Vec<&'a Xml> {
        self.sheets.iter().flat_map(|sheet| sheet.all(name)).collect()
    }

    /// What `tool` says of the net as a whole.
    pub(super) fn sections(&self, tool: &'a str) -> Vec<&'a Xml> {
        self.sheets.iter().flat_map(|sheet| super::annotation::sections(sheet, tool)).collect()
    }
}

/// For each refined transition's id, its net and the places around it.
type Refinements<'a> = FxHashMap<&'a str, (&'a Xml, FxHashSet<&'a str>)>;

/// A subprocess in which nothing is drawn yet stays a plain transition.
fn refinements(page: &Xml) -> Result<Refinements<'_>> {
    let mut refined = Refinements::default();
    for inner in page.all("page") {
        let Some(net) = super::annotation::single(inner, "net")? else { continue };
        known_children(inner, &["net"])?;
        let id = id_of(inner, "id")?;
        if net.child("transition").is_some() && refined.insert(id, (net, FxHashSet::default())).is_some() {
            return Err(inner.error(format!("the id '{id}' is repeated")));
        }
    }
    Ok(refined)
}

/// Whether `arc` touches a refined transition, whose border its other end then joins.
fn borders_on<'a>(arc: &'a Xml, refined: &mut Refinements<'a>) -> Result<bool> {
    if refined.is_empty() {
        return Ok(false);
    }
    let (source, target) = (id_of(arc, "source")?, id_of(arc, "target")?);
    let joins = |(end, other)| refined.get_mut(end).map(|(_, border)| border.insert(other));
    Ok([(source, target), (target, source)].into_iter().find_map(joins).is_some())
}

/// Lets each reference's id stand for the node at the end of its chain.
pub(super) fn resolve_references(pages: &Pages, draft: &mut Draft) -> Result<()> {
    let mut open = FxHashMap::default();
    for &(xml, _) in &pages.references {
        known_children(xml, &[])?;
        let id = id_of(xml, "id")?;
        if open.insert(id, xml).is_some() {
            return Err(xml.error(format!("the id '{id}' is repeated")));
        }
    }
    for &(start, _) in &pages.references {
        let mut chain = Vec::from_iter(open.remove(id_of(start, "id")?));
        let Some(mut last) = chain.last().copied() else { continue };
        while let Some(next) = open.remove(id_of(last, "ref")?) {
            chain.push(next);
            last = next;
        }
        let target = id_of(last, "ref")?;
        let node = draft.find(target).ok_or_else(|| {
            if chain.iter().any(|link| id_of(link, "id") == Ok(target)) {
                return last.error(format!("the references to '{target}' run in a circle"));
            }
            last.error(format!("the reference dangles: {}", draft.unknown("place or transition", target)))
        })?;
        for link in chain {
            if matches!(node, Node::Place(_)) != (&*link.name == "referencePlace") {
                return Err(link.error(format!("<{}> refers to '{target}', a node of the other kind", link.name)));
            }
            draft.name_node(id_of(link, "id")?, node, &link.origin())?;
        }
    }
    Ok(())
}
