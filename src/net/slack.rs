//! Where the net of a process allows more than the process does.
//!
//! A translation adds runs so that no leak is hidden. But more runs can hide a deadlock, or show a
//! fault that is none. So it lists what it added, and the analyses of faults take that out again.
//! Modes keep their ids, and a run of the tighter net is a run of the compiled one.

use super::{ActivityId, BLACK, CellId, Element, ModeId, Net, PlaceKind, bag, tokens_in};
use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub(crate) struct Slack {
    /// Steps that the files neither show nor rule out, such as a loop that runs zero times.
    pub(crate) precautions: Vec<ModeId>,
    pub(crate) catchers: Vec<Catcher>,
    pub(crate) ends: Vec<RepeatedEnd>,
    /// The activities that may wait for ever where the net goes on, each with a clause that says why.
    pub(crate) hidden_waits: Vec<(ActivityId, &'static str)>,
}

/// An event that catches a signal. In the net the signal waits for it; in truth it is lost.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catcher {
    pub(crate) throws: Vec<ModeId>,
    pub(crate) catches: Vec<ModeId>,
    /// The modes after which it listens.
    pub(crate) arrivals: Vec<ModeId>,
}

/// An end behind events that do not interrupt. Each firing of such an event may end there once.
#[derive(Clone, Debug)]
pub(crate) struct RepeatedEnd {
    pub(crate) cell: CellId,
    /// How often it may be reached if all those events fire as often as they can. `None` has no limit.
    pub(crate) most: Option<u32>,
    /// The cells that hold a token for each firing that is yet to come.
    pub(crate) unfired: Vec<CellId>,
}

impl Net {
    /// The net in which no precaution can fire.
    pub(crate) fn without_precautions(&self) -> Cow<'_, Self> {
        let mut net = Cow::Borrowed(self);
        if !self.slack.precautions.is_empty() {
            let net = net.to_mut();
            let never = net.helper_cell();
            for &mode in &self.slack.precautions {
                net.modes[mode].takes.push((never, 1));
            }
        }
        net
    }

    /// The net without precautions, which also loses signals and counts ends exactly.
    pub(crate) fn tightened(&self) -> Cow<'_, Self> {
        let mut net = self.without_precautions();
        for catcher in &self.slack.catchers {
            net.to_mut().lose_early_signals(catcher);
        }
        for end in self.slack.ends.iter().filter(|end| !end.unfired.is_empty()) {
            net.to_mut().count_with_unfired(end);
        }
        net
    }

    /// A new cell has the highest id, so a bag stays sorted when it is pushed.
    fn helper_cell(&mut self) -> CellId {
        let place = self.add_place(Element::default(), PlaceKind::Auxiliary);
        self.cell(place, BLACK)
    }

    /// A throw marks a cell that the catch needs, and beginning to listen clears it.
    fn lose_early_signals(&mut self, catcher: &Catcher) {
        let heard = self.helper_cell();
        for &mode in catcher.throws.iter().chain(&catcher.arrivals) {
            self.modes[mode].resets.push(heard);
            self.modes[mode].resets.dedup();
        }
        for &mode in catcher.throws.iter().filter(|mode| !catcher.arrivals.contains(mode)) {
            self.modes[mode].gives.push((heard, 1));
        }
        for &mode in &catcher.catches {
            self.modes[mode].takes.push((heard, 1));
        }
    }

    /// Adds a cell that holds the sum of the end's tokens and the firings to come. It exceeds the
    /// end's limit exactly when the end has been reached more often than the events have fired.
    fn count_with_unfired(&mut self, end: &RepeatedEnd) {
        let sum = self.cells.push(self.cells[end.cell]);
        let parts = || end.unfired.iter().copied().chain([end.cell]);
        for mode in self.modes.iter_mut() {
            let change: i64 = parts().map(|part| mode.delta(part)).sum();
            let side = if change > 0 { &mut mode.gives } else { &mut mode.takes };
            side.extend((change != 0).then_some((sum, change.unsigned_abs() as u32)));
        }
        for marking in &mut self.initial {
            let tokens = parts().map(|part| tokens_in(marking, part)).sum();
            *marking = bag(marking.drain(..).chain([(sum, tokens)]));
        }
        self.slack.ends.push(RepeatedEnd { cell: sum, most: end.most, unfired: Vec::new() });
    }
}
