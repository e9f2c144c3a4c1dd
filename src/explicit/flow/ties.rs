//! The three ties, as what a firing leaves pending and what a later firing makes of that.
//!
//! A firing splits the future into the states X and Y. The search walks on from X alone: a run
//! that both can take keeps their difference, which is the splitting mode's own effect.

use crate::explicit::{Firing, Graph};
use crate::net::{CellId, ColourId, Level, ModeId, Net, Role, tokens_in};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// `other` is Y's count of `cell`.
    Threshold {
        cell: CellId,
        other: u32,
    },
    /// Y is X plus `sign` times the effect of `mode`.
    Counting {
        cell: CellId,
        mode: ModeId,
        sign: i64,
    },
    Writing(ColourId),
}

/// A tie that waits for its second firing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tie {
    kind: Kind,
    /// No mode robs itself.
    robber: Option<ModeId>,
}

pub(super) struct Ties<'a> {
    pub(super) net: &'a Net,
    pub(super) graph: &'a Graph,
}

impl Ties<'_> {
    /// What `firing` leaves pending in the state after it.
    pub(super) fn enabling(&self, firing: Firing) -> impl Iterator<Item = Tie> {
        let filled = self.net.modes[firing.mode].deltas().filter(|&(_, change)| change > 0);
        let written = self.net.written_and_given(firing.mode);
        let written = written.filter(move |&colour| self.graph.label(firing.to(), colour) != Some(Level::High));
        let by_tokens = filled.flat_map(move |(cell, _)| self.at_cell(cell, firing.mode, firing.from(), -1));
        by_tokens.chain(written.map(Kind::Writing)).map(|kind| Tie { kind, robber: None })
    }

    /// What `firing` leaves pending, at the cells that `at` picks, in the state where it does not happen.
    pub(super) fn robbing(&self, firing: Firing, at: impl Fn(CellId) -> bool) -> impl Iterator<Item = Tie> {
        let drained = self.net.modes[firing.mode].deltas().filter(move |&(cell, change)| change < 0 && at(cell));
        let kinds = drained.flat_map(move |(cell, _)| self.at_cell(cell, firing.mode, firing.to(), 1));
        kinds.map(move |kind| Tie { kind, robber: Some(firing.mode) })
    }

    fn at_cell(&self, cell: CellId, mode: ModeId, y: usize, sign: i64) -> impl Iterator<Item = Kind> {
        let threshold = Kind::Threshold { cell, other: self.graph.tokens(y, cell) };
        // With one token at most, Y's count stays zero on a run that both take: a threshold tie.
        let counting = self.graph.ever_holds_two(cell).then_some(Kind::Counting { cell, mode, sign });
        [threshold].into_iter().chain(counting)
    }

    /// Whether `tie` is still pending after `step`.
    pub(super) fn survives(&self, tie: Tie, step: Firing) -> bool {
        let mode = &self.net.modes[step.mode];
        self.net.role(step.mode) != Role::Downgrader
            && match tie.kind {
                Kind::Threshold { cell, .. } => mode.delta(cell) <= 0,
                Kind::Counting { mode: split, sign, .. } => {
                    mode.takes.iter().all(|&(cell, _)| !self.short_in_y(step, cell, split, sign))
                }
                Kind::Writing(_) => true,
            }
    }

    /// Whether `firing` is the second end of `tie`.
    pub(super) fn binds(&self, tie: Tie, firing: Firing) -> bool {
        let mode = &self.net.modes[firing.mode];
        tie.robber != Some(firing.mode)
            && match tie.kind {
                Kind::Threshold { cell, other } => other < tokens_in(&mode.takes, cell),
                Kind::Counting { cell, mode: split, sign } => self.short_in_y(firing, cell, split, sign),
                Kind::Writing(colour) => {
                    mode.reads.contains(&colour) || self.net.transition_of(firing.mode).guard.contains(&colour)
                }
            }
    }

    /// Whether Y's side has too few tokens in `cell` for `firing`.
    fn short_in_y(&self, firing: Firing, cell: CellId, split: ModeId, sign: i64) -> bool {
        let tokens = i64::from(self.graph.tokens(firing.from(), cell)) + sign * self.net.modes[split].delta(cell);
        tokens < i64::from(tokens_in(&self.net.modes[firing.mode].takes, cell))
    }
}
