//! What a name means in each process. A process shares its variables with all that it calls.
//!
//! A variable is the drawn datum of that name if there is one, and else a datum of its own. A field
//! that the policy names, such as `applicant.salary`, is a datum too. `applicant` then holds the rest.

use super::code::expression::fold;
use super::code::names::{marked_key, words};
use super::model::{Data, Model, NodeId, ScopeId};
use crate::net::{ColourId, Element, Keeper};
use rustc_hash::{FxHashMap, FxHashSet};

struct Field {
    /// Each part as it is spelt.
    path: Vec<String>,
    colour: ColourId,
}

#[derive(Default)]
pub(super) struct Variables {
    /// By root scope and key. Stores are in no scope, and known in all.
    visible: FxHashMap<Option<ScopeId>, FxHashMap<String, Data>>,
    /// The same by key alone.
    namesakes: FxHashMap<String, Data>,
    /// The messages and signals that each root scope takes in, by the key of their name.
    received: FxHashMap<ScopeId, FxHashMap<String, Data>>,
    /// The exact spellings that mean drawn data.
    spellings: FxHashSet<(ColourId, String)>,
    fields: FxHashMap<ColourId, Vec<Field>>,
}

/// The keys under which a name is looked up.
pub(super) fn keys(name: &str) -> impl Iterator<Item = String> {
    [Some(fold(name)), marked_key(name)].into_iter().flatten().filter(|key| !key.is_empty())
}

impl Variables {
    pub(super) fn new(model: &Model) -> Self {
        let mut variables = Self::default();
        for (node, colour) in (0..model.nodes.len()).flat_map(|node| model.received(node).map(move |c| (node, c))) {
            let received = variables.received.entry(model.root_of(node)).or_default();
            for key in keys(&model.net.colours[colour].element.name) {
                received.entry(key).or_default().insert(colour);
            }
        }
        variables
    }

    /// Lets the expressions of `root` name a drawn datum.
    pub(super) fn show(&mut self, root: Option<ScopeId>, colour: ColourId, name: &str) {
        self.bind(root, colour, name);
        self.spellings.insert((colour, name.to_owned()));
    }

    fn bind(&mut self, root: Option<ScopeId>, colour: ColourId, name: &str) {
        let visible = self.visible.entry(root).or_default();
        for key in keys(name) {
            self.namesakes.entry(key.clone()).or_default().insert(colour);
            visible.entry(key).or_default().insert(colour);
        }
    }

    pub(super) fn is_drawn_as(&self, colour: ColourId, name: &str) -> bool {
        self.spellings.contains(&(colour, name.to_owned()))
    }

    pub(super) fn lookup(&self, root: ScopeId, key: &str) -> impl Iterator<Item = ColourId> {
        [None, Some(root)].into_iter().filter_map(move |at| self.visible.get(&at)?.get(key)).flatten().copied()
    }

    pub(super) fn knows(&self, root: ScopeId, key: &str) -> bool {
        self.lookup(root, key).next().is_some()
    }

    pub(super) fn messages(&self, root: ScopeId, key: &str) -> impl Iterator<Item = ColourId> {
        self.received.get(&root).and_then(|received| received.get(key)).into_iter().flatten().copied()
    }

    /// The data of that name in any process.
    pub(super) fn anywhere(&self, name: &str) -> Data {
        self.namesakes.get(&fold(name)).cloned().unwrap_or_default()
    }

    /// The data of `to` that have a namesake in `from`.
    pub(super) fn shared(&self, from: ScopeId, to: ScopeId) -> Data {
        let own = self.visible.get(&Some(to)).into_iter().flatten().filter(|(key, _)| self.knows(from, key));
        own.flat_map(|(_, data)| data).flat_map(|&colour| self.whole(colour)).collect()
    }

    /// Makes `name` a variable of the process of `node`, unless it means something there.
    pub(super) fn declare(&mut self, model: &mut Model, node: NodeId, name: &str) {
        let (root, key) = (model.root_of(node), fold(name));
        if !key.is_empty() && !self.knows(root, &key) {
            let colour = model.add_colour(Element::new(name, name, model.nodes[node].xml.origin()));
            // An engine's workers and forms use variables that no file shows.
            model.net.colours[colour].persistent = true;
            model.net.colours[colour].keeper = Keeper::Engine;
            model.variables.insert(colour);
            model.in_scope.entry(root).or_default().insert(colour);
            self.bind(Some(root), colour, name);
        }
        self.lookup(root, &key).for_each(|colour| model.alias(colour, name));
    }

    /// Splits the field `path` off `base`. A line of the policy for the whole covers it too.
    pub(super) fn add_field(&mut self, model: &mut Model, base: ColourId, name: &str, path: &str) {
        let parts: Vec<String> = path.split('.').map(str::to_owned).collect();
        let fields = self.fields.entry(base).or_default();
        if let Some(known) = fields.iter().find(|field| field.path == parts) {
            return model.alias(known.colour, name);
        }
        let whole = model.net.colours[base].clone();
        let colour = model.add_colour(Element::new(name, name, whole.element.origin.clone()));
        let outer = name.match_indices('.').map(|(at, _)| &name[..at]);
        let words = [&whole.element.id, &whole.element.name].into_iter().chain(&whole.aliases);
        words.map(String::as_str).chain(outer).for_each(|word| model.alias(colour, word));
        let own = &mut model.net.colours[colour];
        (own.starts_unset, own.persistent, own.keeper) = (whole.starts_unset, whole.persistent, whole.keeper);
        let sets = [&mut model.variables, &mut model.stores].into_iter().chain(model.in_scope.values_mut());
        sets.filter(|set| set.contains(&base)).for_each(|set| _ = set.insert(colour));
        fields.push(Field { path: parts, colour });
    }

    /// A datum with all its fields.
    pub(super) fn whole(&self, base: ColourId) -> impl Iterator<Item = ColourId> {
        self.fields.get(&base).into_iter().flatten().map(|field| field.colour).chain([base])
    }

    /// What a use of the field `path` of `base` touches: the fields inside it, and the nearest one around it.
    pub(super) fn touched(&self, base: ColourId, path: &[&str]) -> Vec<ColourId> {
        let fields = self.fields.get(&base).map_or(&[][..], Vec::as_slice);
        let same = |part: &str, used: &str| fold(part) == fold(used);
        // A path in a text ends at a space, which a field's name may have.
        let may_be =
            |part: &str, used: &str| same(part, used) || words(part).next().is_some_and(|(_, w)| same(w, used));
        let along = |field: &Field, fits: &dyn Fn(&str, &str) -> bool| {
            field.path.iter().zip(path).all(|(part, used)| fits(part, used))
        };
        let around = fields.iter().filter(|field| field.path.len() <= path.len() && along(field, &same));
        let nearest = around.max_by_key(|field| field.path.len());
        let is_inside = |field: &&Field| field.path.len() >= path.len() && along(field, &may_be);
        let inside = fields.iter().filter(is_inside).map(|field| field.colour);
        inside.chain([nearest.map_or(base, |field| field.colour)]).collect()
    }
}
