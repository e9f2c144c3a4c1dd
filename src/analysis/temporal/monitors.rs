//! Variables that remember what a marking does not: how far an activity is, what became of a link
//! or a datum. Hegedüs keeps one for every element; here only those that a formula names exist.
//! They never hold a step back.

use super::data;
use super::formula::{ActivityState, Atom, LinkState, VariableState};
use crate::net::{ActivityId, CellId, ColourId, ModeId, Net, Phase, PlaceKind};
use crate::symbolic::{Encoding, Layout, Rule, Track, Var};
use std::collections::BTreeMap;

const TRACK: Track = Track(1);

/// How an activity's latest round came to an end. With whether it had started, that is its state.
const OPEN: u32 = 0;
const DONE: u32 = 1;
const CUT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Memory {
    Started(ActivityId),
    Ending(ActivityId),
    Fired(Vec<ActivityId>),
    Written(ColourId),
    Read(ColourId),
    Misread(Vec<ColourId>),
    Link(usize),
}

enum Effect {
    Set(u32),
    /// Sets it only if it is 0.
    Fill(u32),
}

pub(super) struct Monitors<'a> {
    net: &'a Net,
    vars: BTreeMap<Memory, Var>,
}

impl<'a> Monitors<'a> {
    /// Adds to `layout` what `atoms` need, each beside the first rule that concerns it.
    pub(super) fn new<'f>(encoding: &Encoding<'a>, layout: &mut Layout, atoms: impl Iterator<Item = &'f Atom>) -> Self {
        let net = encoding.net;
        let mut vars = BTreeMap::new();
        for memory in atoms.flat_map(needs) {
            vars.entry(memory).or_insert_with_key(|memory| {
                let sets = |mode: &ModeId| matches!(effect(net, memory, *mode), Some(Effect::Set(1..)));
                let position = match memory {
                    Memory::Fired(_) | Memory::Misread(_) => Layout::BOTTOM,
                    _ => layout.top_of(net.modes.ids().find(sets).into_iter().flat_map(|mode| encoding.rules_of(mode))),
                };
                let rest = matches!(*memory, Memory::Written(variable) if data::starts_written(net, variable));
                layout.add(position, TRACK, rest.into())
            });
        }
        Self { net, vars }
    }

    /// `rule`, which is one of `mode`'s, with the monitors following along: one rule for each case.
    pub(super) fn watching(&self, mode: ModeId, rule: &Rule) -> Vec<Rule> {
        let follow = |rule: Rule, (memory, &var)| match effect(self.net, memory, mode) {
            Some(Effect::Set(value)) => rule.set(var, value),
            Some(Effect::Fill(value)) => rule.fill(var, value),
            None => rule,
        };
        let mut cases = vec![self.vars.iter().fold(rule.clone(), follow)];
        for (memory, &flag) in &self.vars {
            let Memory::Misread(variables) = memory else { continue };
            let mut raised = Vec::new();
            for &variable in variables.iter().filter(|&&variable| data::reads(self.net, mode, variable)) {
                let written = self.vars[&Memory::Written(variable)];
                raised.extend(cases.iter().map(|rule| rule.clone().equal(written, 0).set(flag, 1)));
                cases = cases.into_iter().map(|rule| rule.equal(written, 1)).collect();
            }
            cases.append(&mut raised);
            cases.retain(Rule::possible);
        }
        cases
    }

    /// What happens once a run has ended: nothing, so nothing has just fired.
    pub(super) fn idle(&self) -> Rule {
        let fired = self.vars.iter().filter(|(memory, _)| matches!(memory, Memory::Fired(_)));
        fired.fold(Rule::default(), |rule, (_, &var)| rule.set(var, 0))
    }

    /// Tests of which one passes where one of `activities` has not started.
    pub(super) fn unstarted(&self, activities: &[ActivityId]) -> Vec<Rule> {
        activities.iter().map(|&id| Rule::default().equal(self.vars[&Memory::Started(id)], 0)).collect()
    }

    /// Tests of which one passes where `atom` holds. Empty unless monitors decide it.
    pub(super) fn tests(&self, atom: &Atom) -> Vec<Rule> {
        let is = |memory: Memory, value| Rule::default().equal(self.vars[&memory], value);
        match atom {
            Atom::Activity(ActivityState::Fired, activities) => vec![is(Memory::Fired(activities.clone()), 1)],
            Atom::Activity(state, activities) => {
                let (started, ending) = match state {
                    ActivityState::Started => (1, OPEN..=CUT),
                    ActivityState::Running => (1, OPEN..=OPEN),
                    ActivityState::Finished => (1, DONE..=DONE),
                    ActivityState::Aborted => (1, CUT..=CUT),
                    ActivityState::Skipped => (0, CUT..=CUT),
                    ActivityState::Startable | ActivityState::Fired => return Vec::new(),
                };
                let (least, most) = ending.into_inner();
                let test = |&id| is(Memory::Started(id), started).between(self.vars[&Memory::Ending(id)], least, most);
                activities.iter().map(test).collect()
            }
            Atom::Variable(VariableState::Misread, variables) => vec![is(Memory::Misread(variables.clone()), 1)],
            Atom::Variable(..) => needs(atom).into_iter().map(|memory| is(memory, 1)).collect(),
            Atom::Link(state, links) => links.iter().map(|&link| is(Memory::Link(link), *state as u32)).collect(),
            Atom::AtLeast(..) | Atom::Deadlock | Atom::Final => Vec::new(),
        }
    }
}

fn needs(atom: &Atom) -> Vec<Memory> {
    match atom {
        Atom::Activity(ActivityState::Startable, _) | Atom::AtLeast(..) | Atom::Deadlock | Atom::Final => Vec::new(),
        Atom::Activity(ActivityState::Fired, activities) => vec![Memory::Fired(activities.clone())],
        Atom::Activity(_, activities) => {
            activities.iter().flat_map(|&id| [Memory::Started(id), Memory::Ending(id)]).collect()
        }
        Atom::Variable(VariableState::Written, variables) => variables.iter().map(|&id| Memory::Written(id)).collect(),
        Atom::Variable(VariableState::Read, variables) => variables.iter().map(|&id| Memory::Read(id)).collect(),
        Atom::Variable(VariableState::Misread, variables) => {
            variables.iter().map(|&id| Memory::Written(id)).chain([Memory::Misread(variables.clone())]).collect()
        }
        Atom::Link(_, links) => links.iter().map(|&link| Memory::Link(link)).collect(),
    }
}

/// Whether `mode` takes the token that shows `activity`, or one around it, to be at work: one that
/// its start gives and its finish takes. So a boundary event ends a task, which has no step for that.
pub(super) fn interrupts(net: &Net, mode: ModeId, activity: ActivityId) -> bool {
    let is_at_work = |id: ActivityId, cell: CellId| {
        let moves = |phase, sign| {
            let own = net.activities[id].modes.iter().filter(|&&own| net.transition_of(own).phase == phase);
            own.into_iter().any(|&own| net.modes[own].delta(cell).signum() == sign)
        };
        id != net.activity_of(mode) && moves(Phase::Start, 1) && moves(Phase::Finish, -1)
    };
    let around = || std::iter::successors(Some(activity), |&id| net.activities[id].parent);
    let mut taken =
        net.modes[mode].deltas().filter(|&(cell, delta)| delta < 0 && net.place_of(cell).kind == PlaceKind::Control);
    taken.any(|(cell, _)| around().any(|id| is_at_work(id, cell)))
}

fn effect(net: &Net, memory: &Memory, mode: ModeId) -> Option<Effect> {
    let (actor, phase) = (net.activity_of(mode), net.transition_of(mode).phase);
    let ends = matches!(phase, Phase::Finish | Phase::Abort | Phase::Skip);
    let surrounds = |inner: ActivityId| {
        let parent = |&activity: &ActivityId| net.activities[activity].parent;
        std::iter::successors(parent(&inner), parent).any(|outer| outer == actor)
    };
    let value = match *memory {
        Memory::Started(id) if id == actor => match phase {
            Phase::Whole | Phase::Start | Phase::Finish => 1,
            Phase::Skip => 0,
            Phase::Abort | Phase::Internal => return None,
        },
        Memory::Ending(id) if id == actor => match phase {
            Phase::Start => OPEN,
            Phase::Whole | Phase::Finish => DONE,
            Phase::Skip => CUT,
            Phase::Abort => return Some(Effect::Fill(CUT)),
            Phase::Internal => return None,
        },
        Memory::Started(id) | Memory::Ending(id) if matches!(phase, Phase::Start | Phase::Skip) && surrounds(id) => {
            if phase == Phase::Skip && *memory == Memory::Ending(id) {
                CUT
            } else {
                0
            }
        }
        Memory::Ending(id) if (ends && surrounds(id)) || interrupts(net, mode, id) => return Some(Effect::Fill(CUT)),
        Memory::Started(_) | Memory::Ending(_) | Memory::Misread(_) => return None,
        Memory::Fired(ref activities) => {
            (matches!(phase, Phase::Whole | Phase::Finish) && activities.binary_search(&actor).is_ok()).into()
        }
        Memory::Written(variable) => data::leaves_written(net, mode, variable)?.into(),
        Memory::Read(variable) if data::reads(net, mode, variable) => 1,
        Memory::Read(variable) => data::leaves_written(net, mode, variable).map(|_| 0)?,
        Memory::Link(link) => {
            let link = &net.links[link];
            let marks = |cells: &[CellId]| cells.iter().any(|&cell| net.modes[mode].delta(cell) > 0);
            let state = match phase {
                _ if actor == link.flow && ends => LinkState::Disabled,
                _ if marks(&link.holds) => LinkState::True,
                _ if marks(&link.fails) => LinkState::False,
                Phase::Start if actor == link.flow => LinkState::Unset,
                _ => return None,
            };
            state as u32
        }
    };
    Some(Effect::Set(value))
}
