//! The drawn data of a constellation, and all the uses of data that its files state.
//!
//! Objects, stores, inputs, outputs and properties are drawn data. Variables come on top of them.

use super::access::Engine;
use super::engines::extensions::names_variable;
use super::engines::library::Library;
use super::engines::{Mappings, declared};
use super::files::{Files, Key, children, filled, key, refuse};
use super::model::{Data, Event, Model, NodeId, ScopeId};
use super::variables::Variables;
use super::{associations, declarations, throws, travel, uses};
use crate::error::Result;
use crate::formats::Corrections;
use crate::formats::xml::Xml;
use crate::net::{ColourId, NoteKind};
use rustc_hash::FxHashMap;

struct DataReader<'f, 'a> {
    files: &'f Files<'a>,
    model: &'f mut Model<'a>,
    /// The datum of each object, store, reference, input, output and property.
    drawn: FxHashMap<Key, ColourId>,
    /// By the process that holds them, which for stores is none, and by name.
    namesakes: FxHashMap<(Option<Key>, String), ColourId>,
    variables: Variables,
}

pub(super) fn read<'a>(
    files: &Files<'a>,
    library: &'a Library,
    model: &mut Model<'a>,
    policy: &Corrections,
) -> Result<()> {
    let (drawn, namesakes, variables) = (FxHashMap::default(), FxHashMap::default(), Variables::new(model));
    let mut reader = DataReader { files, model, drawn, namesakes, variables };
    reader.declare_drawn();
    reader.declare_shared_parameters();
    let nodes = 0..reader.model.nodes.len();
    let mut mappings: Vec<_> = nodes.map(|node| Mappings::of(files, library, reader.model, node)).collect();
    travel::deliver(reader.model, &mut mappings);
    declarations::declare(reader.model, &mut reader.variables, &mappings, policy);
    for (node, own) in mappings.iter().enumerate() {
        reader.read_associations(node)?;
        let Mappings { has_input_mapping: has_mapping, filters, passes_all, gets_all, unseen_condition, .. } = *own;
        let access = &mut reader.model.nodes[node].access;
        let engine = std::mem::take(&mut access.engine);
        access.engine = Engine { has_mapping, filters, passes_all, gets_all, unseen_condition, ..engine };
        access.engine.roams = own.roams;
        access.unseen = own.unseen;
        if own.throws {
            throws::guess_catchers(reader.model, node, Event::Error);
        }
    }
    associations::read(files, reader.model, &reader.drawn, &reader.variables);
    travel::deliver_all(reader.model, &reader.variables);
    uses::resolve(reader.model, &reader.variables, &mappings);
    Ok(())
}

/// "Order [paid]" is the order.
fn without_state(name: &str) -> &str {
    name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).map_or(name, |(name, _)| name).trim_end()
}

fn interface<'a>(xml: &'a Xml, name: &'a str) -> impl Iterator<Item = &'a Xml> {
    xml.all("ioSpecification").flat_map(move |specification| specification.all(name))
}

impl<'a> DataReader<'_, 'a> {
    fn declare_drawn(&mut self) {
        let files = self.files;
        // Tools keep some data in a process that has no nodes, or in a pool's neighbour.
        let mut open: Vec<(&Xml, &Xml)> = files.all("process").map(|process| (process, process)).collect();
        let mut held: Vec<(&Xml, &Xml)> = Vec::new();
        open.reverse();
        while let Some((process, container)) = open.pop() {
            let is_datum = |xml: &&Xml| {
                xml.name.starts_with("dataObject") || xml.name.starts_with("dataStore") || &*xml.name == "property"
            };
            let own = children(container)
                .filter(is_datum)
                .filter(|xml| filled(xml, "name") != Some("__targetRef_placeholder"));
            held.extend(own.map(|xml| (process, xml)));
            if key(process) == key(container) {
                held.extend(
                    interface(process, "dataInput").chain(interface(process, "dataOutput")).map(|xml| (process, xml)),
                );
            }
            let is_container = |xml: &&Xml| xml.name.ends_with("ubProcess") || &*xml.name == "transaction";
            open.extend(children(container).filter(is_container).map(|inner| (process, inner)));
        }
        // References go first, since some tools put the name on them alone.
        held.sort_by_key(|(_, xml)| !xml.name.ends_with("Reference"));
        let mut by_process: FxHashMap<Key, Vec<(ColourId, &Xml)>> = FxHashMap::default();
        for (process, xml) in held.into_iter().chain(files.all("dataStore").map(|store| (store, store))) {
            let colour = self.declare(process, xml);
            if xml.name.starts_with("dataStore") {
                self.show(None, colour, xml);
            }
            by_process.entry(key(process)).or_default().push((colour, xml));
        }
        for scope in 0..self.model.scopes.len() {
            let (root, process) = (self.model.scopes[scope].root, key(self.model.scopes[scope].xml));
            for &(colour, xml) in by_process.get(&process).into_iter().flatten() {
                if !self.model.stores.contains(&colour) {
                    self.show(Some(root), colour, xml);
                }
                self.model.in_scope.entry(root).or_default().insert(colour);
            }
        }
    }

    /// An input, output or property of an element is a datum too if another element's association uses it.
    fn declare_shared_parameters(&mut self) {
        for id in 0..self.model.nodes.len() {
            let xml = self.model.nodes[id].xml;
            let ends = [("dataInputAssociation", "sourceRef"), ("dataOutputAssociation", "targetRef")];
            let references = ends.into_iter().flat_map(|(kind, end)| xml.all(kind).flat_map(move |a| a.all(end)));
            for used in references.filter_map(|reference| self.files.find(reference, reference.text())) {
                let is_own =
                    children(xml).chain(xml.all("ioSpecification").flat_map(children)).any(|own| key(own) == key(used));
                if is_own || self.drawn.contains_key(&key(used)) {
                    continue;
                }
                if used.name.starts_with("data") || &*used.name == "property" {
                    self.declare(used, used);
                } else {
                    let clause = format!("has a data association with a <{}>, which is no datum", used.name);
                    self.model.note(id, NoteKind::Warning, "no-datum", clause);
                }
            }
        }
    }

    /// Data of one name in one process are one datum: tools make a new object for each one drawn.
    fn declare(&mut self, process: &Xml, xml: &Xml) -> ColourId {
        let behind = ["dataObjectRef", "dataStoreRef"].into_iter().find_map(|name| self.files.follow(xml, name));
        let datum = behind.unwrap_or(xml);
        let (own, mut element) = (self.files.element(xml), self.files.element(datum));
        if element.name.is_empty() {
            element.name = without_state(&own.name).to_owned();
        }
        let is_store = datum.name.starts_with("dataStore");
        let name = ((!is_store).then(|| key(process)), without_state(&element.name).to_owned());
        let namesake = self.namesakes.get(&name).copied().filter(|_| !name.1.is_empty());
        let colour = match (self.drawn.get(&key(datum)), namesake) {
            (Some(&known), _) => known,
            (None, Some(namesake)) => {
                let text = format!("the data called '{}' are assumed to be one datum", name.1);
                let origin = self.model.net.colours[namesake].element.origin.clone();
                self.model.net.note(NoteKind::Assumption, "same-datum", &origin, text);
                namesake
            }
            (None, None) => {
                let colour = self.model.add_colour(element.clone());
                self.model.net.colours[colour].starts_unset = true;
                colour
            }
        };
        let flags = &mut self.model.net.colours[colour];
        flags.starts_unset &= !is_store && &*datum.name != "dataInput";
        flags.persistent |= is_store || &*datum.name == "dataOutput";
        declared::describe(self.files, process, datum, flags);
        for word in [&element.id, &element.name, &own.id, &own.name, without_state(&own.name)] {
            self.model.alias(colour, word);
        }
        self.model.stores.extend(is_store.then_some(colour));
        self.namesakes.entry(name).or_insert(colour);
        self.drawn.extend([(key(xml), colour), (key(datum), colour)]);
        colour
    }

    /// Lets the expressions of `root` name a drawn datum.
    fn show(&mut self, root: Option<ScopeId>, colour: ColourId, xml: &Xml) {
        let name = crate::names::collapse(filled(xml, "name").unwrap_or_default());
        for word in [filled(xml, "id").unwrap_or_default(), without_state(&name)] {
            self.variables.show(root, colour, word);
        }
    }

    /// The data at one end of an association. An element's own inputs and outputs are none.
    fn ends(&self, association: &Xml, end: &str) -> Result<Data> {
        let mut data = Data::new();
        let written = association.all(end).map(Xml::text).chain(filled(association, end));
        for reference in written.filter(|end| !end.is_empty() && !names_variable(self.files, association, end)) {
            let missing = || refuse(association, format!("has the {end} '{reference}', but nothing has that id"));
            let datum = self.drawn.get(&key(self.files.find(association, reference).ok_or_else(missing)?));
            data.extend(datum.into_iter().flat_map(|&datum| self.variables.whole(datum)));
        }
        Ok(data)
    }

    fn read_associations(&mut self, id: NodeId) -> Result<()> {
        let mut access = std::mem::take(&mut self.model.nodes[id].access);
        let node = &self.model.nodes[id];
        for association in node.xml.all("dataInputAssociation") {
            access.reads.extend(self.ends(association, "sourceRef")?);
            access.passes.extend(self.ends(association, "targetRef").unwrap_or_default().difference(&access.reads));
        }
        for association in node.xml.all("dataOutputAssociation") {
            access.writes.extend(self.ends(association, "targetRef")?);
            access.collects.extend(self.ends(association, "sourceRef").unwrap_or_default().difference(&access.writes));
        }
        if let Some(repeat) = node.repeat {
            let collection = self.ends(repeat.xml, "loopDataInputRef").unwrap_or_default();
            access.reads.extend(collection);
            access.writes.extend(self.ends(repeat.xml, "loopDataOutputRef").unwrap_or_default());
        }
        let declared = |xml, name| {
            let data = interface(xml, name).chain(xml.all(name)).filter_map(|xml| self.drawn.get(&key(xml)));
            data.flat_map(|&datum| self.variables.whole(datum))
        };
        if let Some(called) = node.body.map(|body| self.model.scopes[body].xml) {
            access.passes.extend(declared(called, "dataInput"));
            access.collects.extend(declared(called, "dataOutput"));
        }
        if node.body.is_none() || &*node.xml.name == "callActivity" {
            access.reads.extend(declared(node.xml, "dataInput"));
            access.writes.extend(declared(node.xml, "dataOutput"));
        }
        access.has_drawn_input = !access.reads.is_empty();
        self.model.nodes[id].access = access;
        Ok(())
    }
}
