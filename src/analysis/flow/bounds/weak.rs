//! Whether a strong violation is a weak one too. It is not if a run *excuses* it, by giving the observer another
//! explanation: it acts without the secret, or somebody else robs it.

use super::Bounds;
use super::attempt::Attempt;
use super::chains::{Chain, Hop, Reach};
use crate::analysis::flow::channel::Part;
use crate::analysis::flow::graph::Link;
use crate::analysis::flow::ledger::Ledger;
use crate::budget::Stop;
use crate::criteria::replay::replay_robbing;
use crate::criteria::{Criterion, Leak, Node, Witness};
use crate::net::{ActivityId, ModeId, PlaceId};
use crate::tuning;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// For each carrier that has a chain to some target, the next mode on it and the way there.
type Onward = FxHashMap<ModeId, Option<(ModeId, usize)>>;

impl Bounds<'_> {
    pub(super) fn weigh(&mut self, ledger: &mut Ledger) -> Result<(), Stop> {
        let (usage, others): (Vec<_>, Vec<_>) = (ledger.wanting(|wants| wants.weak && !wants.witness).into_iter())
            .partition(|leak| leak.criterion == Criterion::StrongUsage);
        self.find_steady(others.iter().filter(|leak| ledger.entries[leak].by_robbing));
        for leak in others {
            let (Some(source), Node::Activity(target), true) = (leak.origin(), leak.target, self.has_fuel()?) else {
                break;
            };
            let weak = match self.fires_without(source, target) {
                Some(true) if ledger.entries[&leak].by_robbing && !self.is_never_stranded(&leak) => continue,
                Some(fires) => !fires,
                None => continue,
            };
            self.reward();
            ledger.weigh(leak, weak)?;
        }
        self.weigh_usage(ledger, usage)
    }

    /// Whether `target` can fire in the net without `source`, if that was found out.
    fn fires_without(&mut self, source: ActivityId, target: ActivityId) -> Option<bool> {
        let net = self.graph.net;
        let allowed = |mode| net.activity_of(mode) != source;
        let mut modes = net.activities[target].modes.clone();
        for round in 0..tuning::TRIES {
            self.planner.noisy = round > 0;
            let mut at = 0;
            while let Some(&mode) = modes.get(at) {
                self.planner.restart();
                let mut ready = round == 0 && self.planner.prepare_quickly(mode, &allowed);
                if !ready && !self.planner.replan(&allowed, Some(mode)) {
                    modes.remove(at);
                    continue;
                }
                ready = ready || self.planner.prepare_quickly(mode, &allowed);
                if ready {
                    let run = || [&self.planner.run[..], &[mode]].concat();
                    self.proofs.iter_mut().for_each(|proofs| proofs.without_source.push((source, run())));
                    return Some(true);
                }
                at += 1;
            }
        }
        modes.is_empty().then_some(false)
    }

    fn weigh_usage(&mut self, ledger: &mut Ledger, leaks: Vec<Leak>) -> Result<(), Stop> {
        let mut by_source: BTreeMap<_, Vec<Leak>> = BTreeMap::new();
        leaks.into_iter().for_each(|leak| by_source.entry(self.origin(&leak)).or_default().push(leak));
        for (origin, mut leaks) in by_source {
            let Some((channel, source)) = origin else { continue };
            let channel = &self.channels[channel];
            let reach = Reach::new(self.graph, channel, &channel.sources[source]);
            let victims = reach.victims();
            self.planner.work += tuning::STEP_WORK * reach.size() as u64;
            // Each victim takes a run of its own, and too many of those cost more than a fixpoint.
            let place = |leak: &Leak| if let Some(Node::Place(place)) = leak.via { victims.get(&place) } else { None };
            if leaks.iter().filter_map(place).map(BTreeSet::len).sum::<usize>() > tuning::MOST_RIVALS
                && self.proofs.is_none()
            {
                continue;
            }
            leaks.sort_by_key(|leak| leak.target);
            for leaks in leaks.chunk_by(|a, b| a.target == b.target) {
                let Node::Activity(target) = leaks[0].target else { continue };
                let ends = self.graph.net.activities[target].modes.iter().copied();
                let ends = ends.filter(|&mode| channel.parts[mode] == Part::Target);
                let before = self.graph.spread(channel, ends.clone(), false).into_iter();
                let before = before.filter(|found| channel.parts[found.0] == Part::Carrier);
                let onward: Onward = before
                    .map(|(mode, next, way)| (mode, Some((next, way))))
                    .chain(ends.map(|end| (end, None)))
                    .collect();
                self.planner.work += tuning::STEP_WORK * onward.len() as u64;
                for &leak in leaks {
                    let victims = place(&leak).into_iter().flatten().copied().filter(|b| onward.contains_key(b));
                    if let Some(weak) = self.is_unrivalled(ledger, leak, victims, &onward)? {
                        ledger.weigh(leak, weak)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether some mode that is robbed in `leak` has no other robber, if that was found out.
    /// `victims` are all that the graph leaves room for.
    fn is_unrivalled(
        &mut self,
        ledger: &Ledger,
        leak: Leak,
        victims: impl Iterator<Item = ModeId>,
        onward: &Onward,
    ) -> Result<Option<bool>, Stop> {
        let (arcs, net) = (self.planner.arcs, self.graph.net);
        let (Some(source), Node::Activity(target), Some(Node::Place(place))) = (leak.origin(), leak.target, leak.via)
        else {
            return Ok(None);
        };
        let rivals = |victim: ModeId| -> Vec<_> {
            let cells = arcs.needs[victim].iter().map(|need| need.0).filter(|&cell| net.cells[cell].place == place);
            let all = cells.flat_map(|cell| arcs.drainers[cell].iter().map(move |&mode| (mode, cell)));
            all.filter(|&(mode, _)| mode != victim && ![source, target].contains(&net.activity_of(mode))).collect()
        };
        let known = ledger.entries[&leak].witness.as_ref().and_then(Witness::victim);
        if known.is_some_and(|victim| rivals(victim).is_empty()) {
            return Ok(Some(true));
        }
        for victim in victims {
            let rivals = rivals(victim);
            let hops = std::iter::successors(Some(victim), |mode| onward[mode].map(|next| next.0));
            let link = |mode| onward[&mode].map(|next| self.graph.ways[next.1].link);
            let tail: Chain = hops.map(|mode| (Hop { mode, robbed: true }, link(mode))).collect();
            let mut tries = 0..if rivals.is_empty() { 0 } else { 2 * tuning::TRIES };
            let witness = loop {
                let (Some(round), true) = (tries.next(), self.has_fuel()? || self.proofs.is_some()) else {
                    return Ok(None);
                };
                self.planner.noisy = round >= tuning::TRIES;
                // A rival that the chain needs anyway leaves one party more to drain a pool.
                let own = rivals.iter().find(|rival| round == 0 && tail.iter().any(|hop| hop.0.mode == rival.0));
                let (mode, cell) = own.copied().unwrap_or_else(|| rivals[self.planner.random.usize(..rivals.len())]);
                let chain = [&[(Hop { mode, robbed: false }, Some(Link::Cell(cell)))], &tail[..]].concat();
                if let Some(witness) = self.rival_run(source, place, &chain) {
                    break witness;
                }
            };
            self.reward();
            self.proofs.iter_mut().for_each(|proofs| proofs.other_robbers.push((source, place, witness.clone())));
        }
        Ok(Some(false))
    }

    /// A run in which the first mode of `chain` robs the second before `source` has fired.
    fn rival_run(&mut self, source: ActivityId, place: PlaceId, chain: &Chain) -> Option<Witness> {
        let net = self.graph.net;
        let prelude = |mode| net.activity_of(mode) != source;
        let witness = Attempt { chain, writers: &[], opening: &[], ahead: &|_, _| {}, prelude: &prelude }
            .run(&mut self.planner)
            .ok()?
            .witness();
        self.planner.work += net.cells.len() as u64 / 16 + 2 * tuning::STEP_WORK * witness.run.len() as u64;
        let is_clean = witness.run.iter().all(|&mode| prelude(mode));
        (is_clean && replay_robbing(net, self.classification, place, &witness).is_ok()).then_some(witness)
    }
}
