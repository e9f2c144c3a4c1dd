//! The data of a constellation, and the reads, writes and conditions that its files state.
//!
//! Objects, stores, inputs, outputs and properties are drawn data. A variable of an expression is
//! the drawn datum of that name if there is one, and else a datum of its own. A process shares its
//! variables with all that it calls.

use super::associations;
use super::engines::Mappings;
use super::expression::{fold, variables};
use super::files::{Files, Key, children, filled, key, refuse};
use super::model::{Data, Event, Kind, Model, NodeId, ScopeId};
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::net::{ColourId, Element, NoteKind};
use rustc_hash::{FxHashMap, FxHashSet};

struct Reader<'f, 'a> {
    files: &'f Files<'a>,
    model: &'f mut Model<'a>,
    /// The datum of each object, store, reference, input, output and property.
    drawn: FxHashMap<Key, ColourId>,
    /// By the process that holds them, which for stores is none, and by name.
    namesakes: FxHashMap<(Option<Key>, String), ColourId>,
    /// What a folded name means in a root scope. Stores have it in all.
    visible: FxHashMap<(Option<ScopeId>, String), Data>,
    /// The exact spellings that mean drawn data.
    spellings: FxHashSet<(ColourId, String)>,
    /// The messages and signals that a variable of a folded name would hold in a root scope.
    received: FxHashMap<(ScopeId, String), Data>,
}

pub(super) fn read<'a>(files: &Files<'a>, model: &mut Model<'a>) -> Result<()> {
    let (drawn, namesakes, visible, spellings) = Default::default();
    let mut received: FxHashMap<_, Data> = FxHashMap::default();
    for (node, colour) in (0..model.nodes.len()).flat_map(|node| model.received(node).map(move |colour| (node, colour)))
    {
        received
            .entry((model.root_of(node), fold(&model.net.colours[colour].element.name)))
            .or_default()
            .insert(colour);
    }
    let mut reader = Reader { files, model, drawn, namesakes, visible, spellings, received };
    reader.declare_drawn();
    reader.declare_shared_parameters();
    let nodes = 0..reader.model.nodes.len();
    let mappings: Vec<Mappings> = nodes.clone().map(|node| mappings(reader.model, node)).collect();
    // Writes go first: they tell where a name of several words ends.
    for (node, mappings) in mappings.iter().enumerate() {
        reader.read_associations(node)?;
        reader.read_writes(node, mappings);
    }
    associations::read(files, reader.model, &reader.drawn);
    nodes.clone().for_each(|node| reader.read_expressions(node, &mappings[node]));
    nodes.for_each(|node| reader.read_mentions(node, &mappings[node]));
    Ok(())
}

/// A flow's listeners count for the node that it leads to, and a process's for its first and last nodes.
fn mappings<'a>(model: &Model<'a>, node: NodeId) -> Mappings<'a> {
    let node = &model.nodes[node];
    let mut mappings = Mappings::of(node.xml);
    let flows = node.incoming.iter().map(|&flow| model.flows[flow].xml).filter(|xml| xml.name.ends_with("Flow"));
    let is_outermost = node.kind != Kind::Boundary && node.incoming.is_empty() || node.outgoing.is_empty();
    let process = Some(model.scopes[node.scope].xml).filter(|xml| is_outermost && &*xml.name == "process");
    flows.chain(process).for_each(|xml| mappings.listen(xml));
    mappings
}

/// "Order [paid]" is the order.
fn without_state(name: &str) -> &str {
    name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).map_or(name, |(name, _)| name).trim_end()
}

fn interface<'a>(xml: &'a Xml, name: &'a str) -> impl Iterator<Item = &'a Xml> {
    xml.all("ioSpecification").flat_map(move |specification| specification.all(name))
}

impl<'a> Reader<'_, 'a> {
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
            } else {
                by_process.entry(key(process)).or_default().push((colour, xml));
            }
        }
        for scope in 0..self.model.scopes.len() {
            let (root, process) = (self.model.scopes[scope].root, key(self.model.scopes[scope].xml));
            for &(colour, xml) in by_process.get(&process).into_iter().flatten() {
                self.show(Some(root), colour, xml);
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
        let element = self.files.element(xml);
        for word in [filled(xml, "id").unwrap_or_default(), without_state(&element.name)] {
            if !fold(word).is_empty() {
                self.visible.entry((root, fold(word))).or_default().insert(colour);
                self.spellings.insert((colour, word.to_owned()));
            }
        }
    }

    fn lookup(&self, root: ScopeId, folded: &str) -> Data {
        [None, Some(root)]
            .iter()
            .filter_map(|&at| self.visible.get(&(at, folded.to_owned())))
            .flatten()
            .copied()
            .collect()
    }

    /// The data that `name` means at `node`, of which there is a new one if there was none.
    fn variable(&mut self, node: NodeId, name: &str) -> Data {
        let root = self.model.root_of(node);
        let mut data = self.lookup(root, &fold(name));
        if data.is_empty() {
            let colour = self.model.add_colour(Element::new(name, name, self.model.nodes[node].xml.origin()));
            // An engine's workers and forms use variables that no file shows.
            self.model.net.colours[colour].persistent = true;
            self.model.variables.insert(colour);
            data.insert(colour);
            self.visible.insert((Some(root), fold(name)), data.clone());
        }
        data.iter().for_each(|&colour| self.model.alias(colour, name));
        data
    }

    fn names(&self, node: NodeId, expression: &str) -> Vec<String> {
        variables(expression, |folded| !self.lookup(self.model.root_of(node), folded).is_empty())
    }

    /// The data at one end of an association. An element's own inputs and outputs are none.
    fn ends(&self, association: &Xml, end: &str) -> Result<Data> {
        let mut data = Data::new();
        let written = association.all(end).map(Xml::text).chain(filled(association, end));
        for reference in written.filter(|reference| !reference.is_empty()) {
            let missing = || refuse(association, format!("has the {end} '{reference}', but nothing has that id"));
            data.extend(self.drawn.get(&key(self.files.find(association, reference).ok_or_else(missing)?)));
        }
        Ok(data)
    }

    fn read_associations(&mut self, id: NodeId) -> Result<()> {
        let node = &self.model.nodes[id];
        let mut access = node.access.clone();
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
        let declared =
            |xml, name| interface(xml, name).chain(xml.all(name)).filter_map(|xml| self.drawn.get(&key(xml)));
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

    fn read_writes(&mut self, node: NodeId, mappings: &Mappings) {
        for name in mappings.writes.iter().filter(|name| !fold(name).is_empty()) {
            let data = self.variable(node, name);
            self.model.nodes[node].access.writes.extend(data);
        }
        if self.model.nodes[node].body.is_some() {
            for name in mappings.locals.iter().filter(|name| !fold(name).is_empty()) {
                let data = self.variable(node, name);
                self.model.nodes[node].access.passes.extend(data);
            }
        }
    }

    fn read_expressions(&mut self, id: NodeId, mappings: &Mappings) {
        for name in mappings.reads.iter().flat_map(|expression| self.names(id, expression)).collect::<Vec<_>>() {
            let is_local = mappings.locals.contains(&name.as_str())
                && self.lookup(self.model.root_of(id), &fold(&name)).is_empty();
            if !is_local {
                let data = self.variable(id, &name);
                self.model.nodes[id].access.reads.extend(data);
            }
        }
        let node = &self.model.nodes[id];
        let on_flows = node.outgoing.iter().filter_map(|&flow| self.model.flows[flow].condition);
        let on_event = node
            .events
            .iter()
            .filter(|(event, _)| *event == Event::Conditional)
            .flat_map(|(_, xml)| xml.all("condition"));
        let conditions =
            on_flows.filter(|_| self.model.branches(id)).chain(on_event).chain(node.xml.all("activationCondition"));
        let conditions = conditions.map(Xml::text).chain(mappings.counts.iter().copied());
        let names: Vec<String> = conditions.flat_map(|condition| self.names(id, condition)).collect();
        let mut all_drawn = !names.is_empty();
        for name in names {
            let data = self.variable(id, &name);
            all_drawn &= data.iter().any(|&colour| self.spellings.contains(&(colour, name.clone())));
            let messages = self.received.get(&(self.model.root_of(id), fold(&name))).into_iter().flatten().copied();
            self.model.nodes[id].access.guard.extend(data.into_iter().chain(messages));
        }
        self.model.nodes[id].access.has_drawn_conditions = all_drawn;
    }

    fn read_mentions(&mut self, id: NodeId, mappings: &Mappings) {
        let root = self.model.root_of(id);
        let [mut data, changed] = [&mappings.mentions, &mappings.changes].map(|texts| -> Data {
            let names = texts.iter().flat_map(|text| self.names(id, text));
            names.flat_map(|name| self.lookup(root, &fold(&name))).collect()
        });
        let node = &mut self.model.nodes[id];
        node.access.writes.extend(changed);
        let listens = node.kind.is_gateway() && node.works();
        // The text of a condition is a mention too, but a guard is no read.
        data.retain(|colour| !node.access.reads.contains(colour) && (listens || !node.access.guard.contains(colour)));
        node.access.assumed.extend(&data);
        node.access.reads.extend(data);
        if !node.works() && node.kind != Kind::EventBased {
            let reads = std::mem::take(&mut node.access.reads);
            node.access.guard.extend(reads);
        }
    }
}
