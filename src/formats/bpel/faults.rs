//! Which activity can end in which fault, and which handler takes it.
//!
//! A partner that is not given can always fault. The engine's own faults depend on values, which
//! the net does not have; they are raised wherever they can arise and would run a handler
//! that the author wrote.

use super::assumptions::may_precede;
use super::causes::{self, Cause, Risks};
use super::model::{Activity, Catch, DataType, DatumId, DatumKind, Fault, FaultId, Kind, Model, Node, QName};
use super::partners::{Operation, Partners};
use super::read::EXECUTABLE;
use crate::net::NoteKind;
use rustc_hash::FxHashMap;

/// The faults that the translation itself raises. [`add_failures`] enters them in this order.
pub(super) const RAISED: [&str; 5] =
    ["joinFailure", "missingReply", "completionConditionFailure", "invalidBranchCondition", ""];

impl Fault {
    /// A standard fault, or for "" one without a name.
    fn standard(local: &str) -> Self {
        Self { name: QName { namespace: Some(EXECUTABLE.to_owned()), local: local.to_owned() }, ..Self::default() }
    }

    /// `exitOnStandardFault` applies to it.
    pub(super) fn is_fatal(&self) -> bool {
        causes::of_fault(&self.name).is_some() && self.name.local != "joinFailure"
    }
}

impl Model {
    /// One of [`RAISED`].
    pub(super) fn raised(&self, local: &str) -> FaultId {
        let fault = Fault::standard(local);
        self.faults.iter().position(|known| *known == fault).expect("the translation's faults were entered")
    }

    /// The handlers that can take `fault`, in the standard's order, and whether it can pass them all.
    /// Types are not checked, so a message may or may not fit a handler for an element.
    pub(super) fn handlers<'a>(&self, catches: &'a [Catch], fault: FaultId) -> (Vec<&'a Catch>, bool) {
        let Fault { name, data, .. } = &self.faults[fault];
        let rank = |catch: &'a Catch| {
            let named = catch.name.as_ref().map(|wanted| {
                wanted.local == name.local && (name.namespace.is_none() || wanted.namespace == name.namespace)
            });
            let wanted = catch.variable.map(|variable| &self.data[variable].data_type);
            let (fit, surely) = match (wanted, data) {
                (None, _) => (2, true),
                (Some(wanted), Some(data)) if wanted == data => (0, true),
                (Some(DataType::Element(_)), Some(DataType::Message(_)))
                | (Some(DataType::Other), Some(_))
                | (Some(_), Some(DataType::Other)) => (1, false),
                _ => return None,
            };
            (named != Some(false)).then_some(((named.is_none(), fit), surely, catch))
        };
        let mut fitting: Vec<_> = catches.iter().filter_map(rank).collect();
        fitting.sort_by_key(|&(rank, ..)| rank);
        let sure = fitting.iter().position(|&(_, surely, _)| surely);
        fitting.truncate(sure.map_or(usize::MAX, |at| at + 1));
        (fitting.into_iter().map(|(.., catch)| catch).collect(), sure.is_none())
    }
}

/// Fills in [`Activity::failures`]. Gives, for each fault with data, the datum that carries them.
pub(super) fn add_failures(model: &mut Model, partners: &Partners) -> Vec<Option<DatumId>> {
    for local in RAISED {
        model.fault(Fault::standard(local));
    }
    let has_undoing = |&node: &Node| {
        model.activities[node].scope().is_some_and(|scope| scope.compensation.or(scope.termination).is_some())
    };
    let undoable = (0..model.activities.len()).filter(has_undoing).collect();
    let mut finder = Finder { model, partners, undoable, awaited: FxHashMap::default() };
    let found: Vec<Vec<Fault>> = (0..model.activities.len()).map(|node| finder.failures(node)).collect();
    let of_links: Vec<Vec<Fault>> = (0..model.links.len()).map(|link| finder.link_failures(link)).collect();
    for (node, faults) in found.into_iter().enumerate() {
        model.activities[node].failures = entered(model, faults);
    }
    for (link, faults) in of_links.into_iter().enumerate() {
        model.links[link].failures = entered(model, faults);
    }
    let origin = model.activities[0].element.origin.clone();
    if model.activities.iter().any(|activity| !activity.steps.is_empty()) {
        let text = "expressions and copies are taken to fail only where a handler waits for that";
        model.note(NoteKind::Assumption, "standard-faults", origin.clone(), text);
    }
    let faults = model.faults.clone();
    let carrier = |fault: Fault| {
        let name = format!("{}.data", if fault.name.local.is_empty() { "fault" } else { &fault.name.local });
        fault.data.map(|_| model.add_datum(&name, origin.clone(), DatumKind::Implicit, None))
    };
    faults.into_iter().map(carrier).collect()
}

fn entered(model: &mut Model, faults: Vec<Fault>) -> Vec<FaultId> {
    let mut ids: Vec<FaultId> = faults.into_iter().map(|fault| model.fault(fault)).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

struct Finder<'a> {
    model: &'a Model,
    partners: &'a Partners,
    /// The scopes with a compensation or a termination handler.
    undoable: Vec<Node>,
    /// For each handler, whether the file shows no source of a fault for it.
    awaited: FxHashMap<Node, bool>,
}

impl Finder<'_> {
    fn called(&self, node: Node) -> impl Iterator<Item = &Operation> {
        let invokes = matches!(self.model.activities[node].kind, Kind::Invoke(_));
        let indices = self.partners.of.get(&node).filter(|_| invokes).into_iter().flatten();
        indices.map(|&index| &self.partners.operations[index])
    }

    /// Whether `node` waits for the answer of a partner that is not given.
    fn asks_outside(&self, node: Node) -> bool {
        self.called(node).any(|operation| operation.party.is_some() && operation.answer.is_some())
    }

    fn has_no_source(&mut self, scope: Node, catch: &Catch) -> bool {
        if let Some(&known) = self.awaited.get(&catch.body) {
            return known;
        }
        let (model, activity) = (self.model, &self.model.activities[scope]);
        let catches = activity.scope().map_or(&[][..], |scope| &scope.catches);
        let takes = |&fault: &FaultId| model.handlers(catches, fault).0.iter().any(|taker| taker.body == catch.body);
        let is_source = |node: Node| match &model.activities[node].kind {
            Kind::Throw(fault) => takes(fault),
            Kind::Invoke(port) if self.called(node).any(|operation| operation.answer.is_some()) => {
                let undeclared = catch.name.is_none() && catch.variable.is_none();
                undeclared || port.declared_faults.as_ref().is_none_or(|faults| faults.iter().any(takes))
            }
            _ => false,
        };
        let guarded = model.within(scope).take_while(|&node| node < catches[0].body);
        let none = !guarded.into_iter().any(is_source);
        self.awaited.insert(catch.body, none);
        none
    }

    fn failures(&mut self, node: Node) -> Vec<Fault> {
        let (model, activity) = (self.model, &self.model.activities[node]);
        let mut faults = Vec::from_iter(too_few_branches(activity).then(|| Fault::standard("invalidBranchCondition")));
        let declared = activity.port().and_then(|port| port.declared_faults.as_ref());
        let asks = self.asks_outside(node);
        if asks {
            faults.push(Fault { assumed: true, ..Fault::default() });
            faults.extend(declared.into_iter().flatten().map(|&fault| model.faults[fault].clone()));
        }
        let calls = activity.tag == "extensionActivity" || self.called(node).any(|operation| operation.party.is_some());
        let risks = causes::of_activity(model, self.partners, node);
        faults.extend(self.awaited_faults(node, &risks, calls && !asks, |finder, scope, catch| {
            (asks && declared.is_none()) || (calls && finder.has_no_source(scope, catch))
        }));
        faults
    }

    fn link_failures(&mut self, link: usize) -> Vec<Fault> {
        let link = &self.model.links[link];
        let Some(condition) = &link.condition else { return Vec::new() };
        let varies = !condition.guard.is_empty() || !condition.guesses.is_empty();
        self.awaited_faults(link.sources[0], &Risks { causes: vec![Cause::Evaluates], varies }, false, |_, _, _| false)
    }

    /// The faults at `node` for which a handler waits. `tells` says that it calls a party outside
    /// without asking, and `by_partner` whether a partner's fault for a handler can come from there.
    fn awaited_faults(
        &mut self,
        node: Node,
        risks: &Risks,
        tells: bool,
        by_partner: impl Fn(&mut Self, Node, &Catch) -> bool,
    ) -> Vec<Fault> {
        let model = self.model;
        let mut faults = Vec::new();
        for (parent, child) in model.ancestors(node) {
            let guarding = model.activities[parent].scope().filter(|scope| !scope.has_handler(child));
            for catch in guarding.iter().flat_map(|scope| &scope.catches) {
                let possible = match catch.name.as_ref().map(causes::of_fault) {
                    Some(Some(causes)) => causes.iter().any(|cause| risks.causes.contains(cause)),
                    None if catch.variable.is_none() => {
                        let evaluates = tells || risks.causes.contains(&Cause::Evaluates);
                        risks.varies || (evaluates && self.has_no_source(parent, catch))
                    }
                    _ => by_partner(self, parent, catch),
                };
                if possible {
                    let data = catch.variable.map(|variable| model.data[variable].data_type.clone());
                    faults.push(Fault { name: catch.name.clone().unwrap_or_default(), data, assumed: true });
                }
            }
        }
        // A fault that nothing catches still compensates what came before, and terminates what runs beside.
        let undoes = |&scope: &Node| {
            let is_caught_around = |(parent, child): (Node, Node)| {
                let guards = model.activities[parent].scope().is_some_and(|around| !around.has_handler(child));
                guards && parent != scope && model.within(parent).contains(&scope)
            };
            model.ancestors(node).any(is_caught_around)
                && (!model.within(scope).contains(&node) || model.activities[scope].repeated)
                && may_precede(model, scope, node)
        };
        if risks.varies && self.undoable.iter().any(undoes) {
            faults.push(Fault { assumed: true, ..Fault::default() });
        }
        faults
    }
}

/// Whether a `forEach` can have fewer branches than its completion condition asks for.
fn too_few_branches(activity: &Activity) -> bool {
    let Kind::ForEach(each) = &activity.kind else { return false };
    each.completion.as_ref().is_some_and(|wanted| wanted.branches.zip(each.count).is_none_or(|(b, count)| b > count))
}
