//! What an element does with data, and on which basis: stated, assumed or unknown.

use super::model::{BlackBox, Data};
use crate::net::premises::{Basis, Claim, Premise, Use};
use crate::net::{ActivityId, ColourId, SubjectId};
use std::sync::Arc;

/// A use of data that the files do not state.
#[derive(Clone)]
pub(super) struct Ground {
    pub(super) premise: Premise,
    pub(super) how: Use,
    pub(super) data: Arc<[ColourId]>,
}

/// A rule that fills a gap in the files, by its stable code and the gap as a clause.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gap {
    pub(super) code: &'static str,
    pub(super) why: &'static str,
}

impl Gap {
    pub(super) const fn new(code: &'static str, why: &'static str) -> Self {
        Self { code, why }
    }

    pub(super) fn premise(self, basis: Basis, element: ActivityId, how: Use) -> Premise {
        let claim = match how {
            Use::Read => Claim::Reads,
            Use::Write => Claim::Writes,
            Use::Guard => Claim::Decides,
        };
        Premise { basis, code: self.code, element, claim, why: self.why }
    }
}

impl BlackBox {
    /// That it writes its own `messages` anew from each one that it gets.
    pub(super) fn answering(self, messages: impl Iterator<Item = ColourId>) -> Ground {
        let gap = Gap::new("pool-answers", "it is collapsed, so its answers may hold all that it is sent");
        let premise = gap.premise(Basis::Assumed, self.activity, Use::Write);
        let premise = Premise { claim: Claim::Other("puts what it is sent into"), ..premise };
        Ground { premise, how: Use::Write, data: messages.collect() }
    }
}

/// What an engine's extensions say of an element, beyond its reads and writes.
#[derive(Clone, Default)]
pub(super) struct Engine {
    pub(super) has_mapping: bool,
    /// The variables that its mappings and expressions read.
    pub(super) inputs: Data,
    /// Of what it catches, only what its output mapping names becomes a variable.
    pub(super) filters: bool,
    /// It hands all variables to what it calls or throws.
    pub(super) passes_all: bool,
    /// Its code asks for all variables.
    pub(super) gets_all: bool,
    /// Its unseen code may be at work in any process.
    pub(super) roams: bool,
    /// What a call hands to this start. It reads that, but no assumption builds on it.
    pub(super) handed: Data,
    /// The messages that it would be assumed to read, had it no input mapping.
    pub(super) spared: Data,
    /// The data by which it accepts a message.
    pub(super) keys: Data,
    /// If it computes the name of its message, signal or process, or its error's code: from which data.
    pub(super) names: Option<Data>,
    /// A condition of its own runs code that no file shows.
    pub(super) unseen_condition: Option<Gap>,
    /// Who may perform it, beside its subject.
    pub(super) other_performers: Vec<SubjectId>,
}

/// The sets hold the stated and the assumed uses together. The stated ones are put in first.
#[derive(Clone, Default)]
pub(super) struct Access {
    pub(super) reads: Data,
    pub(super) writes: Data,
    /// What it hands to its body, and so writes when it starts.
    pub(super) passes: Data,
    /// What it reads only when it ends: the results of its body.
    pub(super) collects: Data,
    pub(super) guard: Data,
    /// The part of its reads and its guard that the data-flow analysis must not count on.
    pub(super) unsure: Data,
    /// Likewise of its writes.
    pub(super) unsure_writes: Data,
    /// The assumed and unknown uses of the steps in which it works.
    pub(super) grounds: Vec<Ground>,
    /// Those of the steps that it decides on.
    pub(super) guard_grounds: Vec<Ground>,
    /// For each kind of use, the data that only an assumption gives it.
    supposed: [Data; 3],
    pub(super) has_drawn_input: bool,
    /// It has conditions, and all their variables are drawn data.
    pub(super) has_drawn_conditions: bool,
    /// It runs code that no file shows.
    pub(super) unseen: Option<Gap>,
    /// It is a gateway with code that writes, or that no file shows.
    pub(super) has_listener: bool,
    /// It takes its message before it sends one.
    pub(super) receives_first: bool,
    pub(super) engine: Engine,
}

impl Access {
    fn set(&mut self, how: Use) -> &mut Data {
        match how {
            Use::Read => &mut self.reads,
            Use::Write => &mut self.writes,
            Use::Guard => &mut self.guard,
        }
    }

    pub(super) fn is_stated(&self, how: Use, colour: ColourId) -> bool {
        let is_used = match how {
            Use::Read => self.reads.contains(&colour) || self.collects.contains(&colour),
            Use::Write => self.writes.contains(&colour),
            Use::Guard => self.guard.contains(&colour),
        };
        is_used && !self.supposed[how as usize].contains(&colour)
    }

    /// Adds uses that the files state, whatever was assumed of them before.
    pub(super) fn state(&mut self, how: Use, data: impl IntoIterator<Item = ColourId>) {
        for colour in data {
            self.set(how).insert(colour);
            self.supposed[how as usize].remove(&colour);
        }
    }

    /// Lists those of `data` that are not stated as resting on `premise`, and gives them.
    pub(super) fn suppose(&mut self, premise: Premise, how: Use, data: &Data) -> Arc<[ColourId]> {
        let data: Arc<[ColourId]> = data.iter().copied().filter(|&colour| !self.is_stated(how, colour)).collect();
        self.supposed[how as usize].extend(data.iter());
        let grounds = if how == Use::Guard { &mut self.guard_grounds } else { &mut self.grounds };
        grounds.extend((!data.is_empty()).then(|| Ground { premise, how, data: data.clone() }));
        data
    }

    /// Adds uses that rest on `premise`.
    pub(super) fn assume(&mut self, premise: Premise, how: Use, data: &Data) {
        let data = self.suppose(premise, how, data);
        self.set(how).extend(data.iter());
        match how {
            Use::Read => self.unsure.extend(data.iter()),
            Use::Write => self.unsure_writes.extend(data.iter()),
            Use::Guard => self.unsure.extend(data.iter().filter(|colour| !self.reads.contains(colour))),
        }
    }

    /// Puts the policy's word in the place of its reads or its writes. What the files state, and the
    /// policy leaves out, stays as an unknown: the policy may be older than the files.
    pub(super) fn correct(&mut self, element: ActivityId, how: Use, data: &Data) {
        let old = self.set(how).clone();
        let removed: Arc<[ColourId]> = old.difference(data).copied().filter(|&c| self.is_stated(how, c)).collect();
        self.grounds.retain(|ground| ground.how != how);
        self.supposed[how as usize].clear();
        self.set(how).clone_from(data);
        let gap = if how == Use::Read {
            self.unsure.clear();
            Gap::new(Premise::CORRECTED, "the files state that read, and the policy removes it")
        } else {
            self.unsure_writes.clear();
            Gap::new("corrected-write", "the files state that write, and the policy removes it")
        };
        let premise = gap.premise(Basis::Unknown, element, how);
        self.grounds.extend((!removed.is_empty()).then_some(Ground { premise, how, data: removed }));
    }
}
