//! Symmetric nets (ISO/IEC 15909-2), by unfolding.
//!
//! A place becomes one place for each value that it holds, and all of these keep its id and name. A
//! transition stays one, with a mode for each binding of its variables. The tokens are all black:
//! a value says which case or party a token is, and is no datum that a policy could label.

mod bindings;
mod parse;
mod sorts;
mod terms;
#[cfg(test)]
mod tests;

use super::NetReader;
use super::annotation::{self, ArcKind, known_children, single};
use crate::error::{Error, Origin, Result};
use crate::formats::draft::Draft;
use crate::formats::xml::Xml;
use crate::limits::{NODES, UNFOLDED_ARCS};
use crate::net::{BLACK, Bag, CellId, Element, Id, Mode, Net, PlaceId, PlaceKind, Table};
use bindings::{Binder, Possible, Scheme};
use parse::Parser;
use rustc_hash::FxHashMap;
use sorts::{Declarations, Sort};
use terms::{Multiset, Tokens, Value};

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    refuse_additions(reader)?;
    let mut parser = Parser::new(Declarations::read(&reader.pages.all("declaration"))?);
    let (mut sorts, mut initial) = (Table::<PlaceId, Sort>::default(), Table::<PlaceId, Tokens>::default());
    for &(xml, _) in &reader.pages.places {
        known_children(xml, reader.dialect.children_of_place())?;
        reader.draft.add_place(annotation::element(xml)?)?;
        let sort = single(xml, "type")?.ok_or_else(|| xml.error("this place has no <type>"))?;
        let sort = parser.declarations.sort(structure(sort)?, 0)?;
        initial.push(single(xml, "hlinitialMarking")?.map_or(Ok(Tokens::new()), |m| marking(&mut parser, m, &sort))?);
        sorts.push(sort);
    }
    reader.transitions()?;
    super::pages::resolve_references(&reader.pages, &mut reader.draft)?;
    let schemes = schemes(reader, &mut parser, &sorts)?;

    let mut possible: Possible = initial.map(|tokens| Some(tokens.iter().map(|token| token.0).collect()));
    let mut binder = Binder::new(&parser.declarations.variables);
    binder.close(&schemes, &mut possible)?;
    let mut unfolding = Unfolding { cells: sorts.map(|_| FxHashMap::default()), sorts, arcs: 0, modes: 0 };
    let Draft { net, arcs, .. } = &mut reader.draft;
    for (place, tokens) in initial.entries() {
        let tokens = unfolding.bag(net, place, tokens)?;
        net.initial[0].extend(tokens);
    }
    for (scheme, arcs) in schemes.iter().zip(arcs.iter_mut()) {
        let modes = arcs.options.insert(Vec::new());
        binder.each(scheme, &possible, &mut |binding| {
            modes.push(unfolding.mode(net, scheme, binding)?);
            Ok(0)
        })?;
    }
    unfolding.keep_unused_arcs(&mut reader.draft, &schemes);
    Ok(())
}

/// What other tools add to plain nets speaks of single places and of data, which would be misread here.
fn refuse_additions(reader: &NetReader) -> Result<()> {
    let pages = &reader.pages;
    if let Some(subprocess) = pages.subprocesses.first() {
        return Err(subprocess.transition.error("a symmetric net has no subprocesses"));
    }
    let nodes = pages.places.iter().chain(&pages.transitions).chain(&pages.arcs).map(|(xml, _)| xml);
    for xml in pages.sheets.iter().chain(nodes) {
        for tool in ["ifnet", "ifcert", "WoPeD", "ProM"] {
            if let Some(section) = annotation::sections(xml, tool).next() {
                let cause =
                    format!("a section of the tool '{tool}' is not read in a symmetric net; a policy gives its labels");
                return Err(section.error(cause));
            }
        }
    }
    Ok(())
}

fn marking<'a>(parser: &mut Parser<'a>, annotation: &'a Xml, sort: &Sort) -> Result<Tokens> {
    let (term, mut variables) = (parser.multiset(structure(annotation)?, sort)?, Default::default());
    term.variables(&mut variables);
    let tokens = if variables.is_empty() { term.at(&[]) } else { Err("has a variable") };
    tokens.map_err(|fault| annotation.error(format!("this initial marking {fault}")))
}

/// The transitions' guards and arcs, in their order.
fn schemes<'a>(reader: &NetReader<'a>, parser: &mut Parser<'a>, sorts: &Table<PlaceId, Sort>) -> Result<Vec<Scheme>> {
    let mut schemes = Vec::new();
    for &(_, xml) in &reader.transitions {
        let guard = single(xml, "condition")?.map_or(Ok(Value::Constant(1)), |c| parser.condition(structure(c)?))?;
        schemes.push(Scheme { origin: xml.origin(), guard, takes: Vec::new(), gives: Vec::new() });
    }
    for &(xml, _) in &reader.pages.arcs {
        known_children(xml, &["hlinscription", "type", "arctype"])?;
        if ArcKind::of(xml)? != ArcKind::Normal {
            return Err(xml.error("a symmetric net has only normal arcs"));
        }
        let (place, transition, taken) = reader.ends(xml)?;
        let term = match single(xml, "hlinscription")? {
            Some(inscription) => parser.multiset(structure(inscription)?, &sorts[place])?,
            None if sorts[place] == Sort::Dot => Multiset::One(Value::Constant(0)),
            None => return Err(xml.error("this arc has no <hlinscription>")),
        };
        let scheme = &mut schemes[transition.index()];
        if taken { &mut scheme.takes } else { &mut scheme.gives }.push((place, term));
    }
    Ok(schemes)
}

struct Unfolding {
    /// By place of the file: its sort, and the cell of each value that has been met.
    sorts: Table<PlaceId, Sort>,
    cells: Table<PlaceId, FxHashMap<i64, CellId>>,
    arcs: usize,
    modes: usize,
}

impl Unfolding {
    fn mode(&mut self, net: &mut Net, scheme: &Scheme, binding: &[i64]) -> Result<Mode> {
        scheme.confirm(binding)?;
        self.modes += 1;
        let mut mode = Mode::default();
        for (arcs, bag) in [(&scheme.takes, &mut mode.takes), (&scheme.gives, &mut mode.gives)] {
            for (place, term) in arcs {
                bag.extend(self.bag(net, *place, &scheme.tokens(term, binding)?)?);
            }
        }
        if self.modes > NODES { Err(too_large(&scheme.origin)) } else { Ok(mode) }
    }

    fn bag(&mut self, net: &mut Net, place: PlaceId, tokens: &Tokens) -> Result<Bag> {
        self.arcs += tokens.len();
        let mut bag = Bag::new();
        for &(value, count) in tokens {
            crate::budget::pace()?;
            if self.arcs > UNFOLDED_ARCS || net.places.len() + self.modes > NODES {
                return Err(too_large(&net.places[place].element.origin));
            }
            // The draft refuses a count that is past the limit on tokens.
            bag.push((self.cell(net, place, value), u32::try_from(count).unwrap_or(u32::MAX)));
        }
        Ok(bag)
    }

    /// The first value that is met takes the file's place itself.
    fn cell(&mut self, net: &mut Net, place: PlaceId, value: i64) -> CellId {
        let (sort, is_first) = (&self.sorts[place], self.cells[place].is_empty());
        *self.cells[place].entry(value).or_insert_with(|| {
            let element = &net.places[place].element;
            let description =
                (*sort != Sort::Dot).then(|| format!("{}({})", element.display(), sort.name(value)).into());
            let element = Element { description, ..element.clone() };
            let own = if is_first { place } else { net.add_place(Element::default(), PlaceKind::Control) };
            net.places[own].element = element;
            net.cell(own, BLACK)
        })
    }

    /// A transition without a binding must count as dead, and a value that no binding takes from a place
    /// must not make that a sink. So such a transition gets one more mode, which can never fire.
    fn keep_unused_arcs(mut self, draft: &mut Draft, schemes: &[Scheme]) {
        let net = &mut draft.net;
        for place in self.sorts.ids() {
            if self.cells[place].is_empty() {
                self.cell(net, place, self.sorts[place].first());
            }
        }
        let mut is_taken = net.cells.map(|_| false);
        let modes = draft.arcs.iter().flat_map(|arcs| arcs.options.iter().flatten());
        modes.flat_map(|mode| &mode.takes).for_each(|&(cell, _)| is_taken[cell] = true);
        let mut never = None;
        for (scheme, arcs) in schemes.iter().zip(draft.arcs.iter_mut()) {
            let cells = scheme.takes.iter().flat_map(|&(place, _)| self.cells[place].values().copied());
            let mut takes: Bag =
                cells.filter(|&cell| !std::mem::replace(&mut is_taken[cell], true)).map(|c| (c, 1)).collect();
            let modes = arcs.options.get_or_insert_default();
            if modes.is_empty() || !takes.is_empty() {
                let empty = *never.get_or_insert_with(|| {
                    let place = net.add_place(Element::new("(never)", "", scheme.origin.clone()), PlaceKind::Auxiliary);
                    net.cell(place, BLACK)
                });
                takes.push((empty, 1));
                modes.push(Mode { takes, ..Mode::default() });
            }
        }
    }
}

fn too_large(at: &Origin) -> Error {
    at.error(format!("the net unfolds to more than the limit of {NODES} places and modes, or of {UNFOLDED_ARCS} arcs"))
}

/// What an annotation means. Its `<text>` is only for people, in a language of the tool's own.
fn structure(annotation: &Xml) -> Result<&Xml> {
    known_children(annotation, &["text", "structure"])?;
    let lacking =
        || annotation.error(format!("<{}> has no <structure>, and its text alone is not read", annotation.name));
    only_child(single(annotation, "structure")?.ok_or_else(lacking)?)
}

fn only_child(xml: &Xml) -> Result<&Xml> {
    match &xml.children[..] {
        [only] => Ok(only),
        children => Err(xml.error(format!("<{}> must hold one element, but holds {}", xml.name, children.len()))),
    }
}
