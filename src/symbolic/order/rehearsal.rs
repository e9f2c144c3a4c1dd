//! Improving an order on a miniature of the net.
//!
//! Where places hold many tokens, orders that look alike differ by a power of that number. With
//! few tokens the fixpoint is so cheap that its real work can steer a local search. A power shows
//! only once there are enough tokens, so the miniature grows whenever the search gets stuck.

use super::entrants::Entrant;
use crate::budget::{Budget, Stop};
use crate::symbolic::encoding::Encoding;
use crate::symbolic::kernel::{Kernel, Set};
use crate::symbolic::rule::Rule;
use crate::tuning::{CLEAR_GAIN, FIRST_TOKENS, TRIES_PER_LEVEL};

pub(super) struct Rehearsal<'a> {
    encoding: &'a Encoding<'a>,
    rules: &'a [Rule],
    budget: &'a Budget,
    random: fastrand::Rng,
    /// The tokens on the fullest place: of the net, and of the miniature.
    fullest: u32,
    tokens: u32,
    /// The best order so far, and its work on the miniature.
    best: Option<(Entrant, u64)>,
    /// The tries since it last got better.
    failures: usize,
    /// Its work, as a share of that of the order that was last given out.
    share: f64,
    /// The work that it has been given and has not spent.
    credit: i64,
}

impl<'a> Rehearsal<'a> {
    /// `None` if the net is about as small as its miniature.
    pub(super) fn new(encoding: &'a Encoding<'a>, rules: &'a [Rule], budget: &'a Budget) -> Option<Self> {
        let fullest = encoding.rest.iter().copied().max().filter(|&fullest| fullest >= 3 * FIRST_TOKENS)?;
        let (random, tokens) = (fastrand::Rng::with_seed(1), FIRST_TOKENS);
        Some(Self { encoding, rules, budget, random, fullest, tokens, best: None, failures: 0, share: 0.0, credit: 0 })
    }

    /// Spends about `work` on `rivals` and on moving levels. Gives the best order if it is clearly better than the last.
    pub(super) fn improve<'o>(
        &mut self,
        rivals: impl Iterator<Item = &'o Entrant>,
        work: u64,
    ) -> Result<Option<Entrant>, Stop> {
        self.credit = self.credit.min(0) + work as i64;
        for rival in rivals {
            self.offer(rival.clone(), work / 8)?;
        }
        while let Some((best, least)) = self.best.clone().filter(|best| self.credit > 0 && best.0.order.len() > 1) {
            let levels = best.order.len();
            if self.failures < TRIES_PER_LEVEL * levels {
                let order = self.changed(best);
                self.offer(order, least)?;
                continue;
            }
            let tokens = self.tokens + self.tokens.div_ceil(2);
            if 2 * tokens > self.fullest || least * (TRIES_PER_LEVEL * levels) as u64 > work {
                break;
            }
            let Some(needed) = self.work(&best, tokens, work / 4)? else { break };
            (self.tokens, self.best, self.failures) = (tokens, Some((best, needed)), 0);
        }
        let better = self
            .best
            .as_ref()
            .filter(|_| self.share < CLEAR_GAIN)
            .map(|best| Entrant { round: None, ..best.0.clone() });
        self.share = if better.is_some() { 1.0 } else { self.share };
        Ok(better)
    }

    /// Keeps `order` if it is no worse than the best. The first may take `allowed` work.
    fn offer(&mut self, order: Entrant, allowed: u64) -> Result<(), Stop> {
        let least = self.best.as_ref().map_or(allowed, |best| best.1);
        self.failures += 1;
        if let Some(work) = self.work(&order, self.tokens, least)? {
            self.failures = if work < least - least / 50 { 0 } else { self.failures };
            self.share *= work as f64 / least as f64;
            self.best = Some((order, work));
        }
        Ok(())
    }

    /// The work of finding the states with so many `tokens`, unless it is more than `allowed`.
    fn work(
        &mut self,
        Entrant { order, latest_first, .. }: &Entrant,
        tokens: u32,
        allowed: u64,
    ) -> Result<Option<u64>, Stop> {
        let scaled = |rest: u32| (u64::from(rest) * u64::from(tokens)).div_ceil(self.fullest.into()) as u32;
        let layout = self.encoding.layout(order).resting(|rest| scaled(rest).max(rest.min(2)));
        let mut kernel = Kernel::new(layout, self.budget);
        kernel.latest_first = *latest_first;
        let relation = kernel.relation(self.rules.to_vec());
        let is_done = kernel.reach_for(allowed + 1, Set::REST, relation)?.1;
        self.credit -= (kernel.work() + 40 * (self.rules.len() + order.len()) as u64) as i64;
        Ok(Some(kernel.work()).filter(|&work| is_done && work <= allowed))
    }

    /// `entrant` with a stretch turned round, some levels moved, a level split, or the other way of closing.
    fn changed(&mut self, mut entrant: Entrant) -> Entrant {
        let order = &mut entrant.order;
        let reach = (4 << self.random.u32(..=order.len().ilog2())).min(order.len());
        let length = self.random.usize(2..=reach);
        let from = self.random.usize(..=order.len() - length);
        let (stretch, split) = (&mut order[from..from + length], self.random.usize(..length));
        match self.random.u8(..16) {
            0 => entrant.latest_first ^= true,
            1..4 if stretch[split].len() > 1 => {
                let at = self.random.usize(..stretch[split].len());
                let single = vec![stretch[split].remove(at)];
                order.insert(from + self.random.usize(..=length), single);
            }
            1..6 => stretch.reverse(),
            6..8 => stretch.rotate_left(split.max(1)),
            8..12 => stretch.rotate_left(1),
            _ => stretch.rotate_right(1),
        }
        entrant
    }
}
