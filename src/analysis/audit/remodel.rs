//! Changes to the model that remove a cause: a larger pool of resources, or a copy of a resource or a
//! store for one party alone. Each is made on the net and checked.

use super::cases::key;
use super::trials::Trials;
use super::{Audited, trail};
use crate::analysis::certify::{Certified, Shown};

use crate::error::Result;
use crate::net::{CellId, ColourId, Element, ModeId, Net, SubjectId, bag, tokens_in};
use crate::policy::baseline::Key;
use crate::policy::{Labelled, Part, Rule};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// A pool is tried up to this size, and of each kind of change so many are tried in one labelling.
const LARGEST: u32 = 256;
const TRIED: usize = 12;

pub(crate) struct Remodel {
    /// The place or the store.
    pub(crate) element: Element,
    pub(crate) cure: Cure,
    /// The violations that are gone with it. It brings no new one.
    pub(crate) removes: Vec<Key>,
}

pub(crate) enum Cure {
    /// The fewest tokens with which the place stops leaking.
    Size { now: u32, needed: u32 },
    /// This subject gets its own.
    Copy(Element),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shared {
    Resource(CellId),
    Store(ColourId),
}

pub(super) fn find(audited: &Audited, trials: &Trials, found: &mut Vec<Remodel>) -> Result<()> {
    trials.budget.phase("trying changes to the model");
    for decided in &audited.certified.parts {
        let all: Vec<Shown> = decided.violations().filter(|shown| shown.part.monitor.is_none()).collect();
        let Some(part) = all.first().map(|shown| shown.part) else { continue };
        let trial = Trial {
            part,
            trials,
            had_dead: has_dead_observer(&audited.certified),
            before: all.iter().copied().map(key).collect(),
        };
        let shared: BTreeSet<_> =
            all.iter().filter(|shown| shown.waiver.is_none()).flat_map(|&shown| shared_in(shown)).collect();
        let pools: BTreeSet<_> = shared
            .iter()
            .filter_map(|&(it, _)| if let Shared::Resource(cell) = it { Some(cell) } else { None })
            .collect();
        for cell in pools.into_iter().take(TRIED) {
            add(found, trial.enlarged(cell)?);
        }
        for (what, subject) in shared.into_iter().take(TRIED) {
            add(found, trial.copied(what, subject)?);
        }
    }
    found.sort_by_key(|remodel| std::cmp::Reverse(remodel.removes.len()));
    Ok(())
}

/// Several labellings may call for the same change.
fn add(found: &mut Vec<Remodel>, remodel: Option<Remodel>) {
    let Some(new) = remodel else { return };
    let is_same = |old: &&mut Remodel| match (&old.cure, &new.cure) {
        (Cure::Size { needed: a, .. }, Cure::Size { needed: b, .. }) => old.element == new.element && a == b,
        (Cure::Copy(a), Cure::Copy(b)) => old.element == new.element && a == b,
        _ => false,
    };
    match found.iter_mut().find(is_same) {
        Some(old) => old.removes = Vec::from_iter(old.removes.drain(..).chain(new.removes).collect::<BTreeSet<_>>()),
        None => found.push(new),
    }
}

/// What passes the secret from one subject to another in the witness, each with the later subject.
fn shared_in(shown: Shown) -> Vec<(Shared, SubjectId)> {
    let (net, steps) = (&shown.part.net, trail::of(shown).steps);
    let mut shared = Vec::new();
    for (earlier, later) in steps.iter().zip(steps.iter().skip(1)).map(|(&a, &b)| (a, b)) {
        let Some(subject) = net.transition_of(later).subject.filter(|&s| net.transition_of(earlier).subject != Some(s))
        else {
            continue;
        };
        // A process's marked places are the translation's own.
        let is_resource = |&cell: &CellId| {
            !net.process && tokens_in(&net.initial[0], cell) > 0 && net.modes[earlier].delta(cell) != 0
        };
        let needed = net.modes[later].takes.iter().map(|&(cell, _)| cell);
        shared.extend(needed.filter(is_resource).map(|cell| (Shared::Resource(cell), subject)));
        let is_store = |&colour: &ColourId| {
            // A message to or from a collapsed pool is kept as a store is.
            (net.colours[colour].persistent || !net.process)
                && net.colours[colour].label_from.is_none()
                && net.received(later).is_none()
                && net.colours[colour].label.is_none_or(|label| label == crate::net::Level::Low)
                && net
                    .cells
                    .entries()
                    .filter(|(_, cell)| cell.colour == colour)
                    .all(|(id, _)| tokens_in(&net.initial[0], id) > 0)
        };
        let used = net.modes[later].reads.iter().chain(&net.transition_of(later).guard).copied();
        let written = used.filter(|colour| net.modes[earlier].writes.contains(colour));
        shared.extend(written.filter(is_store).map(|colour| (Shared::Store(colour), subject)));
    }
    shared
}

struct Trial<'a> {
    part: &'a Part,
    trials: &'a Trials<'a>,
    before: FxHashSet<Key>,
    had_dead: bool,
}

fn has_dead_observer(certified: &Certified) -> bool {
    certified.notes.iter().any(|note| note.code == "dead-observer")
}

impl Trial<'_> {
    /// The violations that are gone after `change`: none if it brings a new one, or only silences an observer.
    fn removed_by(&self, change: impl FnOnce(&mut Net)) -> Result<Vec<Key>> {
        let mut variant = self.part.clone();
        change(&mut variant.net);
        let request = self.trials.request(&self.trials.asked.question.criteria);
        self.trials.run(&Labelled::alone(variant), &request, |found| {
            let after: FxHashSet<Key> = found.violations().map(key).collect();
            // A weak violation is only a remark on its strong one.
            let is_strong =
                |key: &&Key| matches!(key.criterion, Rule::Flow(criterion) if criterion == criterion.strong());
            let is_worse = after.difference(&self.before).any(|key| is_strong(&key))
                || (has_dead_observer(found) && !self.had_dead);
            Vec::from_iter(self.before.difference(&after).filter(|_| !is_worse).cloned().collect::<BTreeSet<_>>())
        })
    }

    fn enlarged(&self, cell: CellId) -> Result<Option<Remodel>> {
        let (element, now) = (&self.part.net.place_of(cell).element, tokens_in(&self.part.net.initial[0], cell));
        let cured_at = |size: u32| -> Result<Option<Vec<Key>>> {
            let grow = |net: &mut Net| {
                net.initial.iter_mut().for_each(|marking| *marking = bag(marking.drain(..).chain([(cell, size - now)])))
            };
            let removed = self.removed_by(grow)?;
            let mut at_the_place = self.before.iter().filter(|key| key.via.as_ref() == Some(&element.id));
            Ok((!removed.is_empty() && at_the_place.all(|key| removed.contains(key))).then_some(removed))
        };
        // Each of the net's other tokens can hold few of the pool's, unless some step takes without end.
        let others: u32 = self.part.net.initial[0].iter().fold(0, |sum, &(_, tokens)| tokens.saturating_add(sum));
        let (mut leaking, mut step, largest) = (now, 1, now.saturating_add(others.saturating_mul(2).min(LARGEST)));
        let (mut needed, mut removes) = loop {
            let size = leaking.saturating_add(step).min(largest);
            match cured_at(size)? {
                Some(removed) => break (size, removed),
                None if size == largest => return Ok(None),
                None => (leaking, step) = (size, 2 * step),
            }
        };
        while needed - leaking > 1 {
            let size = leaking.midpoint(needed);
            match cured_at(size)? {
                Some(removed) => (needed, removes) = (size, removed),
                None => leaking = size,
            }
        }
        Ok(Some(Remodel { element: element.clone(), cure: Cure::Size { now, needed }, removes }))
    }

    fn copied(&self, what: Shared, subject: SubjectId) -> Result<Option<Remodel>> {
        let net = &self.part.net;
        let removes = self.removed_by(|net| copy_for(net, what, subject))?;
        let element = match what {
            Shared::Resource(cell) => &net.place_of(cell).element,
            Shared::Store(colour) => &net.colours[colour].element,
        };
        let cure = Cure::Copy(net.subjects[subject].element.clone());
        Ok((!removes.is_empty()).then(|| Remodel { element: element.clone(), cure, removes }))
    }
}

/// The copy starts as the original does, and goes by the same id.
fn copy_for(net: &mut Net, what: Shared, subject: SubjectId) {
    let own: Vec<ModeId> = net.modes.ids().filter(|&mode| net.transition_of(mode).subject == Some(subject)).collect();
    let datum = if let Shared::Store(colour) = what {
        Some((colour, net.colours.push(net.colours[colour].clone())))
    } else {
        None
    };
    let colour = |id: ColourId| datum.filter(|&(original, _)| original == id).map_or(id, |(_, copy)| copy);
    let mut cells = net.cells.ids().collect::<crate::net::Table<CellId, _>>();
    for id in cells
        .ids()
        .filter(|&id| what == Shared::Resource(id) || what == Shared::Store(net.cells[id].colour))
        .collect::<Vec<_>>()
    {
        let place = net.places.push(net.place_of(id).clone());
        cells[id] = net.cell(place, colour(net.cells[id].colour));
        net.initial
            .iter_mut()
            .for_each(|marking| *marking = bag(marking.iter().copied().chain([(cells[id], tokens_in(marking, id))])));
    }
    for id in own {
        let mut mode = net.modes[id].clone();
        mode.takes.iter_mut().chain(&mut mode.gives).chain(&mut mode.inhibitors).for_each(|arc| arc.0 = cells[arc.0]);
        mode.resets.iter_mut().for_each(|cell| *cell = cells[*cell]);
        let guard = &mut net.transitions[mode.transition].guard;
        mode.reads.iter_mut().chain(&mut mode.writes).chain(guard.iter_mut()).for_each(|datum| *datum = colour(*datum));
        guard.sort_unstable();
        net.modes[id] = net.normalised(mode);
    }
}
