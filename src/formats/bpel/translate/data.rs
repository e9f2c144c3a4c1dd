//! Data in the net: a colour for each copy of each datum, and what a step does to them.

use super::Translator;
use super::draft::Step;
use crate::formats::bpel::model::{Access, DatumId, DatumKind, Decision, Model, Node};
use crate::net::{ColourId, SubjectId};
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

    /// Has `step` read and write these, though the file does not say that it does.
    pub(super) fn passing(
        &mut self,
        mut step: Step,
        reads: impl IntoIterator<Item = DatumId>,
        writes: impl IntoIterator<Item = DatumId>,
    ) -> Step {
        let (reads, writes) = (self.colours(reads), self.colours(writes));
        assume(&mut step, reads.iter().chain(&writes));
        step.mode.reads.extend(reads);
        step.mode.writes.extend(writes);
        step
    }

    pub(super) fn reading(&mut self, mut step: Step, access: &Access) -> Step {
        let reads = self.colours(access.reads.iter().copied());
        step.transition.assumed.retain(|colour| !reads.contains(colour));
        step.mode.reads.extend(reads);
        self.passing(step, access.assumed_reads.iter().copied(), [])
    }

    pub(super) fn writing(&mut self, mut step: Step, access: &Access) -> Step {
        for &datum in &access.writes {
            let colour = self.colour(datum);
            step.mode.writes.push(colour);
            step.mode.amends.extend((!access.part.is_empty() && self.pieced.contains(&datum)).then_some(colour));
        }
        self.passing(step, [], access.assumed_writes.iter().copied())
    }

    pub(super) fn accessing(&mut self, step: Step, access: &Access) -> Step {
        let step = self.writing(step, access);
        self.reading(step, access)
    }

    /// Guards `step` by a decision that it does not evaluate itself.
    pub(super) fn guarded(&mut self, mut step: Step, data: impl IntoIterator<Item = DatumId>) -> Step {
        let guard = self.colours(data);
        assume(&mut step, &guard);
        step.transition.guard.extend(guard);
        step
    }

    pub(super) fn guarded_by_reads(&mut self, step: Step, node: Node) -> Step {
        let activity = &self.model.activities[node];
        self.guarded(step, activity.reads().chain(activity.guard()))
    }

    pub(super) fn deciding(&mut self, mut step: Step, decision: Option<&Decision>) -> Step {
        let Some(decision) = decision else { return step };
        let guard = self.colours(decision.guard.iter().copied());
        step.transition.assumed.retain(|colour| !guard.contains(colour));
        step.transition.guard.extend(guard);
        self.guarded(step, decision.assumed.iter().copied())
    }
}

/// Marks `colours` as assumed, unless `step` uses them already.
fn assume<'a>(step: &mut Step, colours: impl IntoIterator<Item = &'a ColourId>) {
    let used = [&step.mode.reads, &step.mode.writes, &step.transition.guard];
    step.transition.assumed.extend(colours.into_iter().filter(|colour| !used.iter().any(|list| list.contains(colour))));
}
