//! Settling pairs one by one: take a way, and plan a run along it.
//!
//! A run confirms the flow. A failed plan often shows that one step can never follow another. No label enables or disables
//! a step, so that fact serves all other pairs too, and a pair with no way left is refuted.

use super::ways::{Bar, Bars, Order, Outlook, Stage, Trace, Ways, distances};
use super::{Blank, Column, runs};
use crate::analysis::abstraction::Abstractions;
use crate::analysis::planner::Planner;
use crate::budget::{Budget, Stop};
use crate::net::reach::Reach;
use crate::net::{Arcs, ColourId, ModeId, Net};
use crate::tuning::{FLOW_ROUNDS, TRIES};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub(super) struct Search<'a> {
    blank: &'a Blank,
    reach: &'a Reach<'a>,
    planner: Planner<'a>,
    abstractions: Abstractions<'a>,
    order: Order,
    /// Each round looks at larger abstractions.
    round: u32,
}

fn is_read_by(way: &[Stage], net: &Net, colour: ColourId) -> bool {
    way.iter().any(|stage| net.modes[stage.mode].reads.contains(&colour))
}

impl<'a> Search<'a> {
    pub(super) fn new(blank: &'a Blank, arcs: &'a Arcs<'a>, reach: &'a Reach<'a>) -> Self {
        let order = Order { dead: arcs.needs.map(|_| false), never_after: arcs.needs.map(|_| Bars::new()) };
        let (planner, abstractions) = (Planner::new(arcs), Abstractions::new(arcs));
        Self { blank, reach, planner, abstractions, order, round: 0 }
    }

    /// Goes over the open pairs for some more rounds.
    pub(super) fn narrow(&mut self, columns: &mut [Column], budget: &Budget) -> Result<(), Stop> {
        for _ in 0..FLOW_ROUNDS {
            for column in columns.iter_mut().filter(|column| !column.is_settled()) {
                let outlook = self.outlook(column);
                for question in (0..self.blank.data.len()).flat_map(|datum| [(datum, true), (datum, false)]) {
                    self.settle(column, &outlook, question, budget)?;
                }
            }
            self.round += 1;
        }
        Ok(())
    }

    fn outlook(&mut self, column: &Column) -> Outlook {
        let net = &self.blank.part.net;
        let (own, others): (Vec<_>, Vec<_>) =
            net.modes.ids().partition(|&mode| column.has(net.transition_of(mode).subject));
        let shared: FxHashSet<_> = others.iter().flat_map(|&mode| &net.modes[mode].writes).collect();
        let written = own.iter().flat_map(|&mode| net.written_and_given(mode).map(move |colour| (mode, colour)));
        let lowerings = Vec::from_iter(written.filter(|(_, colour)| shared.contains(colour)));
        let mut labelled = net.modes.map(|_| Bars::new());
        self.planner.restart();
        for colour in BTreeSet::from_iter(lowerings.iter().map(|lowering| lowering.1)) {
            self.planner.replan(&|mode| !lowerings.contains(&(mode, colour)), None);
            for &mode in others.iter().filter(|&&mode| !self.planner.hopes_for(mode)) {
                labelled[mode].insert(Bar::Colour(colour));
            }
        }
        Outlook { labelled, lowerings, distances: distances(self.planner.arcs, self.reach, column) }
    }

    fn settle(
        &mut self,
        column: &mut Column,
        outlook: &Outlook,
        (datum, reads_only): (usize, bool),
        budget: &Budget,
    ) -> Result<(), Stop> {
        let is_open = |column: &Column| match reads_only {
            true => column.may_read[datum] && !column.reads[datum],
            false => column.may_learn[datum] && !column.learns[datum],
        };
        let (mut failures, mut penalties, mut watched) = (0, FxHashMap::<ModeId, u32>::default(), FxHashSet::default());
        let mut hardest = None;
        while is_open(column) && failures < TRIES << self.round {
            budget.check()?;
            self.planner.noisy = self.round > 0 || failures > 0;
            let Self { planner: Planner { arcs, random, noisy, .. }, reach, order, .. } = self;
            let colours = &self.blank.data[datum];
            let ways = Ways { arcs, reach, order, column, outlook, datum: colours, watched: &watched, reads_only };
            let price = |mode| 1 + penalties.get(&mode).unwrap_or(&0) + if *noisy { random.u32(..3) } else { 0 };
            let Some(way) = ways.find(price) else {
                column.may_read.set(datum, false);
                column.may_learn.set(datum, reads_only && column.may_learn[datum]);
                break;
            };
            let missed = self.plan(&way, &outlook.lowerings, hardest);
            hardest = missed.map(|at| way[at].mode).or(hardest);
            match missed {
                None => {
                    runs::follow(self.blank, column, (0, &self.planner.run));
                    let (net, known) = (&self.blank.part.net, watched.len());
                    let written =
                        way.iter().filter(|_| !reads_only).flat_map(|stage| net.written_and_given(stage.mode));
                    watched.extend(written.filter(|&colour| is_read_by(&way, net, colour)));
                    if watched.len() > known {
                        continue;
                    }
                }
                Some(at) if (at..way.len()).any(|at| self.separate(&way[..at], way[at].mode)) => continue,
                Some(_) => {}
            }
            let blamed = self.planner.random.usize(..=missed.unwrap_or(way.len() - 1));
            missed.into_iter().chain([blamed]).for_each(|at| *penalties.entry(way[at].mode).or_default() += 8);
            failures += 1;
        }
        Ok(())
    }

    /// Makes the planner's run one along `way`, or gives the position of the stage that it could not get to.
    /// `hardest` is the mode that an earlier try has missed.
    fn plan(&mut self, way: &[Stage], lowerings: &[(ModeId, ColourId)], hardest: Option<ModeId>) -> Option<usize> {
        let Self { planner, abstractions, .. } = self;
        let (arcs, outside) = (planner.arcs, |mode| way.iter().all(|stage| stage.mode != mode));
        planner.restart();
        for _ in 0..if planner.noisy { planner.random.u8(..4) } else { 0 } {
            let any = way[planner.random.usize(..way.len())].mode;
            let later = hardest.filter(|_| planner.random.u8(..4) > 0).unwrap_or(any);
            abstractions.call_ahead(later, planner, &outside);
        }
        for (at, stage) in way.iter().enumerate() {
            let spoils = |mode, later: &Stage| {
                later.mode == mode || matches!(later.trace, Trace::Copy(it, _) if lowerings.contains(&(mode, it)))
            };
            let pending = at.checked_sub(1).map(|before| way[before].trace);
            let keeps_tie = |mode| !matches!(pending, Some(Trace::Tokens(cell, _)) if arcs.change(mode, cell) != 0);
            let careful = |mode| keeps_tie(mode) && !way[at..].iter().any(|later| spoils(mode, later));
            if planner.noisy && !planner.enabled(stage.mode) {
                planner.replan(&careful, Some(stage.mode));
            }
            if !planner.prepare(stage.mode, &careful) && !planner.prepare(stage.mode, &|_| true) {
                return Some(at);
            }
            if stage.fires {
                planner.fire(stage.mode);
            }
        }
        None
    }

    /// Whether it was newly shown that `last` is never enabled, or never after one of the stages `before` it.
    fn separate(&mut self, before: &[Stage], last: ModeId) -> bool {
        let fired = before.iter().rev().filter(|stage| stage.fires).map(|stage| Some(stage.mode));
        let mut examine = |first| self.abstractions.examine(((first, last), false), &[], self.round, &mut self.planner);
        let Some(separation) = [None].into_iter().chain(fired).find_map(&mut examine) else { return false };
        match separation.first {
            Some(first) => _ = self.order.never_after[first].insert(Bar::Mode(last)),
            None => self.order.dead[last] = true,
        }
        true
    }
}
