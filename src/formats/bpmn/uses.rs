//! From the texts of each element to the data that it reads, writes and decides on.

use super::access::Gap;
use super::assumptions::{assume, listed};
use super::code::expression::{fold, variables as named};
use super::code::names::occurrences;
use super::code::script::{Calls, Effect, free_names, receivers};
use super::declarations::base;
use super::engines::{Mappings, Role};
use super::model::{Data, Kind, Model, NodeId, ScopeId};
use super::variables::Variables;
use crate::net::NoteKind;
use crate::net::premises::Use;

const IN_CODE: Gap = Gap::new("assumed-writes", "its code names that datum, and may change it");
const FOREIGN: Gap = Gap::new("unknown-extension", "an extension that is not understood names that datum");

/// The names of one process.
#[derive(Clone, Copy)]
struct Names<'v> {
    variables: &'v Variables,
    root: ScopeId,
}

impl Names<'_> {
    /// What `order` or `order.total` means.
    fn path(self, path: &str) -> Data {
        let (key, fields) = (fold(base(path)), path.split('.').skip(1).collect::<Vec<_>>());
        self.variables.lookup(self.root, &key).flat_map(|colour| self.variables.touched(colour, &fields)).collect()
    }

    fn paths<S: AsRef<str>>(self, paths: impl IntoIterator<Item = S>) -> Data {
        paths.into_iter().flat_map(|path| self.path(path.as_ref())).collect()
    }

    /// The names that `text` has as variables.
    fn plain(self, text: &str) -> Vec<String> {
        named(text, |key| self.variables.knows(self.root, key))
    }

    /// The data whose names occur anywhere in `text`, but for the parts of it that are `hidden`.
    fn data(self, text: &str, hidden: impl Fn(&str) -> bool) -> Data {
        let Self { variables, root } = self;
        let found = occurrences(text, |key| variables.knows(root, key));
        let touched = found.iter().filter(|found| !hidden(found.spelling)).flat_map(|found| {
            variables.lookup(root, &found.key).flat_map(|colour| variables.touched(colour, &found.path))
        });
        touched.collect()
    }

    /// The same, with the received messages of those names, and with names too long to be searched for.
    fn read(self, text: &str, hidden: impl Fn(&str) -> bool) -> Data {
        let Self { variables, root } = self;
        let messages = occurrences(text, |key| variables.messages(root, key).next().is_some());
        let mut data = self.data(text, hidden);
        data.extend(messages.iter().flat_map(|found| variables.messages(root, &found.key)));
        let is_odd = |name: &String| name.contains(|c: char| !c.is_alphanumeric() && c != '_');
        let odd = self.plain(text).into_iter().filter(is_odd).map(|name| fold(&name));
        let unfound = odd.filter(|key| occurrences(text, |other| other == key).is_empty());
        data.extend(unfound.flat_map(|key| self.path(&key)));
        data
    }

    /// The data of any process whose names occur in `text`.
    fn anywhere(self, text: &str) -> Data {
        let found = occurrences(text, |key| !self.variables.anywhere(key).is_empty());
        let named = found.into_iter().flat_map(|found| self.variables.anywhere(&found.key));
        named.flat_map(|colour| self.variables.whole(colour)).collect()
    }

    fn all<'t>(self, texts: impl Iterator<Item = &'t str>) -> Data {
        texts.flat_map(|text| self.read(text, |_| false)).collect()
    }
}

pub(super) fn resolve(model: &mut Model, variables: &Variables, mappings: &[Mappings]) {
    let names = |model: &Model, node| Names { variables, root: model.root_of(node) };
    let mut mapped = Data::new();
    for (node, own) in mappings.iter().enumerate().filter(|(_, own)| own.names_data()) {
        mapped.extend(state_writes(model, names(model, node), node, own));
    }
    for (node, own) in mappings.iter().enumerate() {
        let names = names(model, node);
        if own.names_data() {
            state_reads(model, names, node, own);
            state_guards(model, names, node, own, &mapped);
            assume_uses(model, names, node, own);
        }
        let node = &mut model.nodes[node];
        let has_code = !node.access.writes.is_empty() || node.access.unseen.is_some();
        node.access.has_listener = node.kind.is_gateway() && has_code;
        if !node.works() && node.kind != Kind::EventBased {
            let reads = std::mem::take(&mut node.access.reads);
            node.access.state(Use::Guard, reads);
        }
    }
}

/// Gives what a mapping, a form or a table writes.
fn state_writes(model: &mut Model, names: Names, id: NodeId, own: &Mappings) -> Data {
    let node = &mut model.nodes[id];
    let (access, mut mapped) = (&mut node.access, names.paths(own.writes.iter().chain(&own.results)));
    let (sure, set) = (access.writes.clone(), names.paths(&own.sets));
    let changed = own.with_role(|role| role == Role::Target).flat_map(|text| names.data(text, |_| false));
    access.state(Use::Write, mapped.iter().chain(&set).copied().chain(changed));
    // A performer may leave a field as it is, and nothing need use all that a message brings.
    let optional = names.paths(own.fields.iter().chain(&own.results).chain(&own.writes[own.own_writes..]));
    access.unsure_writes.extend(optional.intersection(&mapped).filter(|colour| !sure.contains(colour)));
    if node.body.is_some() {
        access.passes.extend(names.paths(&own.locals));
        // Each instance of a loop has an element of its own.
        access.unsure_writes.extend(names.paths(own.locals.iter().filter(|name| !own.inputs.contains(name))));
        mapped.extend(names.paths(&own.inputs));
    }
    mapped
}

fn state_reads(model: &mut Model, names: Names, id: NodeId, own: &Mappings) {
    let (mut reads, mut sure) = (Data::new(), Data::new());
    for &(role, text) in &own.texts {
        match role {
            Role::Condition | Role::Key | Role::Target | Role::Foreign => continue,
            Role::Script => sure.extend(names.paths(free_names(text).into_iter().chain(Calls::of(text).gets))),
            Role::Mention | Role::Wait => {}
            _ => sure.extend(names.paths(names.plain(text))),
        }
        reads
            .extend(names.read(text, |part| role == Role::Shown && own.inputs.contains(&part) || own.is_comment(part)));
    }
    for path in own.fields.iter().filter(|path| !own.inputs.contains(&base(path))) {
        reads.extend(names.path(path).into_iter().chain(names.data(path, |_| false)));
    }
    let shown = names.paths(&own.fields);
    let (sure, access) = (&sure - &names.paths(&own.sets), &mut model.nodes[id].access);
    access.unsure.extend(reads.difference(&access.reads).filter(|colour| !sure.contains(colour)));
    access.engine.inputs = &(&sure | &shown) & &reads;
    access.state(Use::Read, reads);
    access.engine.keys = names.all(own.with_role(|role| role == Role::Key));
    access.engine.names = own.with_role(|role| role == Role::Name).next().map(|_| Data::new());
    access.engine.names.iter_mut().for_each(|data| *data = names.all(own.with_role(|role| role == Role::Name)));
}

fn state_guards(model: &mut Model, names: Names, id: NodeId, own: &Mappings, mapped: &Data) {
    let conditions = || own.with_role(|role| role == Role::Condition);
    let used: Vec<String> = conditions().flat_map(|text| names.plain(text)).collect();
    let is_drawn = |name: &String| {
        let data = names.path(&fold(name));
        data.iter().any(|&colour| mapped.contains(&colour) || names.variables.is_drawn_as(colour, name))
    };
    let (guard, access) = (names.all(conditions()), &mut model.nodes[id].access);
    access.has_drawn_conditions = !used.is_empty() && used.iter().all(is_drawn);
    access.unsure.extend(guard.difference(&names.paths(&used)).filter(|colour| !access.reads.contains(colour)));
    access.state(Use::Guard, guard);
    // A timer settles a race: against other events, or against the work that it watches.
    let timers = names.all(own.with_role(|role| matches!(role, Role::Timer | Role::Wait)));
    if !timers.is_empty() {
        let node = &model.nodes[id];
        let handler = model.scopes[node.scope].owner.filter(|_| node.kind == Kind::Start);
        for decider in [node.attached_to, model.race(id), handler].into_iter().flatten() {
            model.nodes[decider].access.state(Use::Guard, timers.iter().copied());
        }
    }
}

/// A script may change whatever it names, unless a parser shows otherwise, and so may an expression that reaches
/// into its engine. Any other expression may change an object whose method it calls.
fn assume_uses(model: &mut Model, names: Names, id: NodeId, own: &Mappings) {
    let (mut changed, mut foreign) = (Data::new(), Data::new());
    for &(role, text) in &own.texts {
        match role {
            Role::Condition | Role::Key | Role::Target => {}
            Role::Foreign => foreign.extend(names.data(text, |_| false)),
            _ if own.roams && Calls::of(text).roams() => changed.extend(names.anywhere(text)),
            Role::Script => {}
            _ if Calls::of(text).computes => changed.extend(names.data(text, |_| false)),
            _ => {
                let calls = receivers(text).into_iter().filter(|call| call.1 != Effect::Looks);
                changed.extend(names.paths(calls.map(|call| call.0)));
            }
        }
    }
    changed.extend(own.changeable.iter().flat_map(|text| names.data(text, |part| own.is_comment(part))));
    // A call of a process that is chosen as it runs may hand its inputs to any.
    changed.extend(own.inputs.iter().filter(|_| own.roams).flat_map(|name| names.anywhere(name)));
    let access = &model.nodes[id].access;
    let (changed, odd) = (&changed - &access.writes, &foreign - &(&access.reads & &access.writes));
    if !changed.is_empty() {
        let clause = format!("has code that names {}: it is assumed to write them too", listed(model, &changed));
        model.note(id, NoteKind::Assumption, IN_CODE.code, clause);
        assume(model, id, IN_CODE, Use::Write, &changed);
    }
    if !odd.is_empty() {
        let clause =
            format!("has an extension that names {}: it is assumed to read and write them", listed(model, &odd));
        model.note(id, NoteKind::Assumption, FOREIGN.code, clause);
        [Use::Read, Use::Write].into_iter().for_each(|how| assume(model, id, FOREIGN, how, &odd));
    }
}
