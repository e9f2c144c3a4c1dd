//! Improving an order on a miniature of the net.
//!
//! Where places hold many tokens, orders that look alike differ by a power of that number. With
//! few tokens the fixpoint is so cheap that its real work can steer a local search.

use super::entrants::Order;
use crate::budget::{Budget, Stop};
use crate::symbolic::encoding::Encoding;
use crate::symbolic::kernel::{Kernel, Set};
use crate::symbolic::rule::Rule;

/// The fullest place of the miniature.
const TOKENS: u32 = 6;

pub(super) struct Rehearsal<'a> {
    miniature: Encoding<'a>,
    rules: &'a [Rule],
    budget: &'a Budget,
    random: fastrand::Rng,
    /// The best order so far, and its work.
    best: Option<(Order, u64)>,
}

impl<'a> Rehearsal<'a> {
    /// `None` if the net is about as small as its miniature.
    pub(super) fn new(encoding: &Encoding<'a>, rules: &'a [Rule], budget: &'a Budget) -> Option<Self> {
        let fullest = encoding.rest.iter().copied().max().filter(|&fullest| fullest >= 3 * TOKENS)?;
        let mut miniature = encoding.clone();
        for tokens in miniature.rest.iter_mut().filter(|tokens| **tokens > 2) {
            *tokens = (u64::from(*tokens) * u64::from(TOKENS)).div_ceil(fullest.into()).max(2) as u32;
        }
        Some(Self { miniature, rules, budget, random: fastrand::Rng::with_seed(1), best: None })
    }

    /// Spends about `work` on `leader` and on moving single levels. Gives the best order if it is new.
    pub(super) fn improve(&mut self, leader: &Order, work: u64) -> Result<Option<Order>, Stop> {
        let (mut spent, mut improved) = (0, false);
        let mut order = leader.clone();
        while spent < work && order.len() > 2 {
            let least = self.best.as_ref().map_or(work / 4, |best| best.1);
            let mut kernel = Kernel::new(self.miniature.layout(&order), self.budget);
            let relation = kernel.relation(self.rules.to_vec());
            if kernel.reach_for(least, Set::REST, relation)?.1 && kernel.work() <= least {
                improved |= kernel.work() < least;
                self.best = Some((order, kernel.work()));
            }
            spent += kernel.work() + 20 * self.rules.len() as u64;
            let Some((best, _)) = &self.best else { break };
            order = best.clone();
            let (a, b) = (self.random.usize(..order.len()), self.random.usize(..order.len()));
            let stretch = &mut order[a.min(b)..=a.max(b)];
            match self.random.u8(..4) {
                0 => stretch.reverse(),
                1 => stretch.rotate_left(self.random.usize(..stretch.len())),
                2 => stretch.rotate_left(1),
                _ => stretch.rotate_right(1),
            }
        }
        Ok(self.best.as_ref().filter(|_| improved).map(|best| best.0.clone()))
    }
}
