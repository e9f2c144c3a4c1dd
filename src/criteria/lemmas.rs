//! Two kinds of fact about all runs of a net, each shown on a small [`Skeleton`]. `check` looks for
//! those that settle a candidate, and `verify` shows again those that the evidence names.

use crate::net::skeleton::{Skeleton, Watch, Work};
use crate::net::{ActivityId, Arcs, CellId, Id, ModeId, Net, Role};
use crate::tuning;

/// `last` is never enabled after `first` has fired, unless a downgrader fired in between. So no
/// chain holds both in this order. Without `first`, `last` is never enabled at all.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Separation {
    pub(crate) first: Option<ModeId>,
    pub(crate) last: ModeId,
    /// The cells that suffice to show it, sorted.
    pub(crate) cells: Vec<CellId>,
}

impl Separation {
    /// Whether it was shown within `work`.
    pub(crate) fn holds(&self, arcs: &Arcs, work: &mut Work) -> bool {
        let (mut skeleton, modes) = Skeleton::of(arcs, &self.cells, self.first.into_iter().chain([self.last]));
        let number = |mode| modes.partition_point(|&other| other < mode);
        let goal = skeleton.add_cell(0, Watch::Count);
        let mut probe = skeleton.moves[number(self.last)].probe(goal);
        if let Some(first) = self.first {
            // A copy of `first` moves a token from `before` to `since`, and so switches the downgraders off.
            let (before, since) = (skeleton.add_cell(1, Watch::Nothing), skeleton.add_cell(0, Watch::Nothing));
            let copy = skeleton.moves[number(first)].clone().needing(before, 1).changing(before, -1).changing(since, 1);
            for (number, _) in modes.iter().enumerate().filter(|&(_, &mode)| arcs.net.role(mode) == Role::Downgrader) {
                skeleton.edit(number, |step| step.needing(before, 1));
            }
            skeleton.moves.push(copy);
            probe = probe.needing(since, 1);
        }
        skeleton.moves.push(probe);
        skeleton.never_marks(goal, work)
    }
}

/// How often a *steady* event happens: one that nothing but its own firing can put out of reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Times {
    /// No run holds it more often, and every run can go on until it does so often.
    Exactly(i64),
    /// It can always happen again.
    Endless,
}

/// Whether no firing of `observer` can be a robbing by a chain. If it is steady too, then no
/// robbing leaves it unable to fire.
pub(crate) fn never_robs(net: &Net, observer: ActivityId) -> bool {
    net.activities[observer].modes.iter().all(|&mode| matches!(net.role(mode), Role::Observer | Role::Downgrader))
}

/// For each event, which is a set of modes, how often it happens if it was shown to be steady.
pub(crate) fn steady(arcs: &Arcs, events: &[&[ModeId]]) -> Vec<Option<Times>> {
    let mut skeleton = Skeleton::whole(arcs);
    let tallies: Vec<_> = events.iter().map(|_| skeleton.add_cell(0, Watch::Count)).collect();
    for (event, &tally) in events.iter().zip(&tallies) {
        event.iter().for_each(|mode| skeleton.edit(mode.index(), |step| step.changing(tally, 1)));
    }
    skeleton.reduce();
    let changers = skeleton.changers();
    // Each event brings its own share, so those that fail cannot starve the later ones.
    let mut work = Work(tuning::STEADY_WORK + tuning::REDUCTION_WORK * arcs.needs.len() as u64);
    let times = |&tally: &usize| {
        work.0 += tuning::STEADY_WORK / 100;
        let cone = skeleton.cone(&[tally], &changers);
        work.spend(tuning::REDUCTION_WORK * cone.moves.len() as u64).then_some(())?;
        let cone = cone.reduced_to(0);
        let states = cone.states(&mut work)?;
        if states.gains_for_ever() {
            return Some(Times::Endless);
        }
        Some(Times::Exactly(cone.tally() + states.sure_gain()?))
    };
    tallies.iter().map(times).collect()
}
