//! Bounds on the list of violations, which need no set of states.
//!
//! The net's graph gives the candidates, an upper bound ([`chains`]). Runs confirm them, a lower
//! bound ([`search`], [`walks`]). Small abstractions cut chains out of the graph ([`cuts`]). In most
//! models of many loosely coupled processes the two bounds meet.
//!
//! All of it runs on *fuel*, which is counted in steps and not in time, so that a result repeats.
//! Each success earns more, so the search goes on for as long as it pays.

mod attempt;
mod chains;
mod cuts;
mod grades;
mod search;
mod walks;
mod weak;

use super::channel::Channel;
use super::graph::Graph;
use super::ledger::Ledger;
use super::{Optimisation, Options, firings};
use crate::analysis::abstraction::Abstractions;
use crate::analysis::planner::Planner;
use crate::budget::{Budget, Stop};
use crate::criteria::lemmas::Times;
use crate::criteria::replay::replay;
use crate::criteria::{Leak, Node, Outcome, Proofs, Statistics, Witness};
use crate::net::{Arcs, Classification, ColourId, Level, ModeId, Table};
use crate::tuning;
use chains::Reach;
use cuts::Cuts;
use rustc_hash::FxHashMap;

pub(super) struct Bounds<'a> {
    graph: &'a Graph<'a>,
    channels: &'a [Channel],
    classification: Classification,
    options: &'a Options,
    budget: &'a Budget,
    planner: Planner<'a>,
    abstractions: Abstractions<'a>,
    cuts: Cuts,
    /// By colour, the modes that can label it.
    writers: Table<ColourId, Vec<ModeId>>,
    /// For each event that was looked at, how often it happens if it is steady.
    steady: FxHashMap<Vec<ModeId>, Option<Times>>,
    /// The modes that may lie on a loop.
    loops: Option<Vec<ModeId>>,
    /// The planner's work at which the fuel is gone, and the most fuel that it can hold.
    deadline: u64,
    patience: u64,
    /// If evidence is to be made.
    proofs: Option<Proofs>,
    statistics: Statistics,
}

/// Enters all candidates, unless they are too many to hold.
pub(super) fn enter(graph: &Graph, channels: &[Channel], ledger: &mut Ledger, budget: &Budget) -> Result<(), Stop> {
    for suspect in firings::suspects(graph, ledger.question, channels) {
        ledger.entry(suspect.leak).firings.push(suspect);
    }
    for (channel, source) in channels.iter().flat_map(|channel| channel.sources.iter().map(move |s| (channel, s))) {
        budget.check()?;
        Reach::new(graph, channel, source).enter(ledger, budget)?;
        if ledger.entries.len() > tuning::MOST_CANDIDATES {
            ledger.entries.clear();
            return Ok(());
        }
    }
    ledger.bounded = true;
    Ok(())
}

/// The labels that the source of a covert leak needs.
fn labels_of(leak: &Leak) -> Vec<(ColourId, Level)> {
    if let Node::Colour(colour) = leak.source { vec![(colour, Level::High)] } else { Vec::new() }
}

impl<'a> Bounds<'a> {
    pub(super) fn new(
        (arcs, graph, channels): (&'a Arcs<'a>, &'a Graph<'a>, &'a [Channel]),
        classification: Classification,
        options: &'a Options,
        budget: &'a Budget,
    ) -> Self {
        let net = graph.net;
        let mut writers = net.colours.map(|_| Vec::new());
        for mode in net.modes.ids().filter(|&mode| graph.alive[mode]) {
            net.written_and_given(mode).for_each(|colour| writers[colour].push(mode));
        }
        Self {
            graph,
            channels,
            classification,
            options,
            budget,
            planner: Planner::new(arcs),
            abstractions: Abstractions::new(arcs),
            cuts: Cuts::default(),
            writers,
            steady: FxHashMap::default(),
            loops: None,
            deadline: 0,
            patience: 0,
            proofs: options.proofs.then(Proofs::default),
            statistics: Statistics::default(),
        }
    }

    /// Confirms, refutes and weighs what it can. Each technique may spend `patience` without success.
    pub(super) fn list(&mut self, ledger: &mut Ledger, patience: u64) -> Result<(), Stop> {
        let open = |ledger: &Ledger| ledger.wanting(|wants| wants.witness).len();
        let mut before = open(ledger);
        while before > 0 {
            if self.options.uses(Optimisation::Search) || self.options.uses(Optimisation::Abstractions) {
                self.budget.phase("searching for runs");
                self.refuel(patience);
                // Among processes, more plans pay better than anything else. In a plain net, walks soon do.
                let passes = if self.graph.net.process { tuning::PROCESS_PASSES } else { tuning::PASSES };
                for _ in 0..passes {
                    if open(ledger) > 0 && self.has_fuel()? {
                        self.search(ledger)?;
                    }
                }
            }
            if self.options.uses(Optimisation::Walks) {
                self.refuel(patience);
                self.walk(ledger)?;
            }
            // Another round is worth its fuel only if this one closed a fair share.
            let after = open(ledger);
            before = if 8 * after <= 7 * before { after } else { 0 };
        }
        if self.options.uses(Optimisation::Search) {
            self.budget.phase("checking the weak criteria");
            self.refuel(patience);
            self.weigh(ledger)?;
        }
        Ok(())
    }

    pub(super) fn arcs(&self) -> &Arcs<'a> {
        self.planner.arcs
    }

    pub(super) fn finish(self, outcome: &mut Outcome) {
        outcome.statistics += Statistics { work: self.planner.work, ..self.statistics };
        if let Some(proofs) = self.proofs {
            outcome.proofs = Some(Proofs { separations: self.cuts.into_separations(), ..proofs });
        }
    }

    fn refuel(&mut self, patience: u64) {
        (self.deadline, self.patience) = (self.planner.work + patience, patience);
    }

    fn has_fuel(&self) -> Result<bool, Stop> {
        self.budget.check().map(|()| self.planner.work < self.deadline)
    }

    fn reward(&mut self) {
        self.deadline = (self.deadline + self.patience / tuning::REWARD_SHARE).min(self.planner.work + self.patience);
    }

    /// The numbers of the channel and the source of a covert leak.
    fn origin(&self, leak: &Leak) -> Option<(usize, usize)> {
        let channel = self.channels.iter().position(|channel| channel.carries(leak))?;
        let key = (leak.origin()?, labels_of(leak).first().map(|label| label.0));
        let sources = &self.channels[channel].sources;
        Some((channel, sources.binary_search_by_key(&key, |source| (source.activity, source.colour)).ok()?))
    }

    fn shows(&mut self, leak: &Leak, witness: &Witness) -> bool {
        let (net, steps) = (self.graph.net, witness.alternative.as_ref().unwrap_or(&witness.run).len());
        self.planner.work += net.cells.len() as u64 / 16 + 2 * tuning::STEP_WORK * steps as u64;
        replay(net, self.classification, leak, witness).is_ok()
    }
}
