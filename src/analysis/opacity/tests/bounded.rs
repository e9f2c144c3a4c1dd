//! The definitions of opacity, read literally over all runs with a few events.

use super::plain::{Plain, States};
use crate::analysis::opacity::View;
use crate::analysis::opacity::search::Question;
use crate::policy::secrets::{Notion, Strength};
use std::collections::BTreeMap;

pub(super) const EVENTS: usize = 4;

/// A run's states, cut at each event that is seen.
type Steps = Vec<Vec<usize>>;

pub(super) struct Runs {
    by_observation: BTreeMap<Vec<usize>, Vec<Steps>>,
    secret: States,
    inevitable: States,
}

impl Runs {
    /// `plain` has no silent loop.
    pub(super) fn of(plain: &Plain, view: &View) -> Self {
        let mut by_observation: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut pending: Vec<(Vec<usize>, Steps)> =
            plain.initial.iter().map(|&s| (Vec::new(), vec![vec![s]])).collect();
        while let Some((observation, steps)) = pending.pop() {
            for &(mode, to) in &plain.edges[*steps.iter().flatten().last().unwrap()] {
                let (mut observation, mut steps) = (observation.clone(), steps.clone());
                observation.extend(view.event_of[mode]);
                steps.resize(observation.len() + 1, Vec::new());
                steps[observation.len()].push(to);
                pending.extend((observation.len() <= EVENTS).then_some((observation, steps)));
            }
            by_observation.entry(observation).or_default().push(steps);
        }
        Self { by_observation, secret: plain.secret.clone(), inevitable: plain.inevitable() }
    }

    pub(super) fn revealing(&self, question: Question) -> Vec<&Vec<usize>> {
        let all = self.by_observation.iter();
        all.filter(|(events, runs)| self.reveal(runs, events.len(), question)).map(|(events, _)| events).collect()
    }

    fn reveal(&self, runs: &[Steps], now: usize, Question { notion, k, strength }: Question) -> bool {
        let secret = |state: &usize| self.secret.contains(state);
        let at_last_event = || runs.iter().map(|run| &run[now][0]);
        let recent = || if notion == Notion::KStep { now.saturating_sub(k) } else { 0 }..=now;
        let (always, ever) = (|step: &[usize]| step.iter().all(secret), |step: &[usize]| step.iter().any(secret));
        match (notion, strength) {
            (Notion::Trace, _) => at_last_event().all(secret),
            (Notion::Inevitable, _) => at_last_event().all(|state| self.inevitable.contains(state)),
            (Notion::TwoSided, _) => at_last_event().all(secret) || !at_last_event().any(secret),
            (Notion::CurrentState, _) => runs.iter().all(|run| run[now].last().is_some_and(secret)),
            (Notion::InitialState, _) => runs.iter().all(|run| secret(&run[0][0])),
            (_, Strength::Weak) => recent().any(|step| runs.iter().all(|run| always(&run[step]))),
            (_, Strength::SeparateOne) => recent().any(|step| runs.iter().all(|run| ever(&run[step]))),
            (_, Strength::Strong) => runs.iter().all(|run| recent().any(|step| ever(&run[step]))),
            (_, Strength::JointTwo) => runs.iter().all(|run| recent().any(|step| always(&run[step]))),
        }
    }
}
