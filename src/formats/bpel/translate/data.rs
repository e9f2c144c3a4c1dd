//! Data in the net: a colour for each copy of each datum, and what a step does to them.

use super::Translator;
use super::draft::ModePlan;
use crate::formats::bpel::guess::{Guess, Reason};
use crate::formats::bpel::model::{Access, DatumId, DatumKind, Decision, Model, Node};
use crate::net::premises::{Basis, Use};
use crate::net::{ColourId, Id, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};

/// The variables in which a write of one part can leave something of an earlier write.
pub(super) fn pieced(model: &Model) -> FxHashSet<DatumId> {
    let mut first_part: FxHashMap<DatumId, &str> = FxHashMap::default();
    let steps = model.activities.iter().flat_map(|activity| &activity.steps);
    let writes = steps.flat_map(|step| step.writes.iter().map(|&datum| (datum, step.part.as_str())));
    let differing =
        writes.filter(|&(datum, part)| *first_part.entry(datum).or_insert(part) != part || part.contains('$'));
    differing.map(|(datum, _)| datum).collect()
}

impl Translator<'_> {
    pub(super) fn colour(&mut self, id: DatumId) -> ColourId {
        let datum = &self.model.data[id];
        let around = self.context.copies.iter().filter(|(nodes, _)| datum.owner.is_some_and(|o| nodes.contains(&o)));
        *self.colours.entry((id, around.map(|&(_, copy)| copy).collect())).or_insert_with(|| {
            let colour = self.net.add_colour(datum.element.clone());
            self.net.colours[colour].starts_unset = datum.kind == DatumKind::Variable;
            colour
        })
    }

    pub(super) fn colours(&mut self, data: impl IntoIterator<Item = DatumId>) -> Vec<ColourId> {
        data.into_iter().map(|datum| self.colour(datum)).collect()
    }

    /// A policy may name data that nothing uses, and an unread variable is worth a report.
    pub(super) fn declare_remaining_data(&mut self, subjects: &[SubjectId]) {
        let used: FxHashSet<DatumId> = self.colours.keys().map(|&(datum, _)| datum).collect();
        let named = |&datum: &DatumId| self.model.data[datum].kind != DatumKind::Implicit && !used.contains(&datum);
        self.colours((0..self.model.data.len()).filter(named).collect::<Vec<_>>());
        for (index, party) in self.partners.parties.iter().enumerate() {
            for colour in self.colours(party.says.iter().copied()) {
                self.net.colours[colour].label_from = Some(subjects[self.party_activity(index)]);
            }
        }
    }

    /// Has `step` read and write these as the engine does, unseen by the data-flow analysis.
    pub(super) fn passing(
        &mut self,
        mut step: ModePlan,
        reads: impl IntoIterator<Item = DatumId>,
        writes: impl IntoIterator<Item = DatumId>,
    ) -> ModePlan {
        let (reads, writes) = (self.colours(reads), self.colours(writes));
        assume(&mut step, reads.iter().chain(&writes));
        step.mode.reads.extend(reads);
        step.mode.writes.extend(writes);
        step
    }

    /// Has `step` use the data of `guesses`, which are about the activity or link `owner`, in the way `how`.
    pub(super) fn guessing<'g>(
        &mut self,
        mut step: ModePlan,
        owner: usize,
        guesses: impl IntoIterator<Item = &'g Guess>,
        how: Use,
    ) -> ModePlan {
        for guess in guesses {
            let (premise, data) = (guess.premise(owner), self.colours(guess.data.iter().copied()));
            if premise.basis == Basis::Assumed {
                assume(&mut step, &data);
            }
            step.guesses.push((premise, how, data));
        }
        step
    }

    /// Those of `access` that are of the kind `how`, which `step` makes itself.
    fn own_guesses(&mut self, step: ModePlan, access: &Access, how: Use) -> ModePlan {
        let owner = step.transition.activity.index();
        self.guessing(step, owner, access.guesses.iter().filter(|guess| guess.how == how), how)
    }

    /// A later step of an activity still knows what that has read.
    pub(super) fn remembering(&mut self, step: ModePlan, access: &Access) -> ModePlan {
        let step = self.passing(step, access.stated_reads(), []);
        self.own_guesses(step, access, Use::Read)
    }

    pub(super) fn reading(&mut self, mut step: ModePlan, access: &Access) -> ModePlan {
        let reads = self.colours(access.reads.iter().copied());
        step.transition.assumed.retain(|colour| !reads.contains(colour));
        step.mode.reads.extend(reads);
        let step = self.passing(step, access.implicit_reads.iter().copied(), []);
        self.own_guesses(step, access, Use::Read)
    }

    pub(super) fn writing(&mut self, mut step: ModePlan, access: &Access) -> ModePlan {
        for &datum in &access.writes {
            let colour = self.colour(datum);
            step.mode.writes.push(colour);
            step.mode.amends.extend((!access.part.is_empty() && self.pieced.contains(&datum)).then_some(colour));
        }
        let step = self.passing(step, [], access.implicit_writes.iter().copied());
        self.own_guesses(step, access, Use::Write)
    }

    pub(super) fn accessing(&mut self, step: ModePlan, access: &Access) -> ModePlan {
        let step = self.writing(step.releasing(true), access);
        self.reading(step, access)
    }

    fn guarded(&mut self, mut step: ModePlan, data: impl IntoIterator<Item = DatumId>) -> ModePlan {
        let guard = self.colours(data);
        assume(&mut step, &guard);
        step.transition.guard.extend(guard);
        step
    }

    /// Guards `step` by the decision of `owner`, which it does not evaluate itself.
    pub(super) fn following(&mut self, step: ModePlan, owner: usize, decision: Option<&Decision>) -> ModePlan {
        let Some(decision) = decision else { return step };
        let step = self.guarded(step, decision.stated());
        self.guessing(step, owner, &decision.guesses, Use::Guard)
    }

    /// Guards `step` by the decision of its own activity or link.
    pub(super) fn deciding(&mut self, mut step: ModePlan, decision: Option<&Decision>) -> ModePlan {
        let guard = self.colours(decision.into_iter().flat_map(|decision| decision.guard.iter().copied()));
        step.transition.assumed.retain(|colour| !guard.contains(colour));
        step.transition.guard.extend(guard);
        let owner = step.transition.activity.index();
        self.following(step, owner, decision)
    }

    /// Guards `step` by what an extension, a correlation or a partner may make the start of `node` depend on.
    pub(super) fn admitting(&mut self, step: ModePlan, node: Node) -> ModePlan {
        self.guessing(step, node, &self.model.activities[node].guesses, Use::Guard)
    }

    /// Guards `step` by the decision of `node` and by all that this reads, which is stated for an alarm.
    pub(super) fn guarded_by_reads(&mut self, step: ModePlan, node: Node, received: Option<DatumId>) -> ModePlan {
        let activity = &self.model.activities[node];
        let mut step = self.following(step, node, activity.decision.as_ref());
        let read = activity.steps.iter().flat_map(Access::stated_reads).chain(received);
        step = match activity.tag {
            "onAlarm" => self.guarded(step, read),
            _ => self.guessing(step, node, &Guess::new(Reason::Failure, Use::Guard, read), Use::Guard),
        };
        let guesses = activity.steps.iter().flat_map(|access| &access.guesses).filter(|guess| guess.how == Use::Read);
        self.guessing(step, node, guesses, Use::Guard)
    }
}

/// Marks `colours` as assumed, unless `step` uses them already.
fn assume<'a>(step: &mut ModePlan, colours: impl IntoIterator<Item = &'a ColourId>) {
    let used = [&step.mode.reads, &step.mode.writes, &step.transition.guard];
    step.transition.assumed.extend(colours.into_iter().filter(|colour| !used.iter().any(|list| list.contains(colour))));
}
