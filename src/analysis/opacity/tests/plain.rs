//! The oracle: listed states, plain subset constructions, no pruning and no twin product.

use crate::analysis::opacity::diagnosis::Silence;
use crate::analysis::opacity::observer::Knowledge;
use crate::analysis::opacity::search::Question;
use crate::analysis::opacity::secret::{Condition, Kind};
use crate::analysis::opacity::{Run, Secret, View};
use crate::net::{Classification, ModeId, Net, State};
use crate::policy::secrets::{Notion, Strength};
use std::collections::{BTreeSet, HashMap};

pub(super) type States = BTreeSet<usize>;

/// The initial states come first, in the net's order.
pub(super) struct Plain {
    pub(super) initial: States,
    pub(super) edges: Vec<Vec<(ModeId, usize)>>,
    pub(super) secret: States,
}

pub(super) fn holds(condition: &Condition, state: &State) -> bool {
    match condition {
        Condition::AtLeast(terms, bound) => {
            terms.iter().map(|&(cell, weight)| weight * i64::from(state.tokens[cell])).sum::<i64>() >= *bound
        }
        Condition::Same(both) => holds(&both[0], state) == holds(&both[1], state),
        Condition::Not(inner) => !holds(inner, state),
        Condition::All(parts) => parts.iter().all(|part| holds(part, state)),
    }
}

/// A finite history cannot stand for every step of the past separately.
pub(super) fn decides(question: Question) -> bool {
    question.notion != Notion::InfiniteStep || matches!(question.strength, Strength::Strong | Strength::JointTwo)
}

fn closed<T: Ord + Clone>(mut found: BTreeSet<T>, next: impl Fn(&T) -> Vec<T>) -> BTreeSet<T> {
    let mut pending: Vec<T> = found.iter().cloned().collect();
    while let Some(item) = pending.pop() {
        pending.extend(next(&item).into_iter().filter(|next| found.insert(next.clone())));
    }
    found
}

impl Plain {
    /// Also gives what each state stands for.
    fn unfold<S: Clone + Eq + std::hash::Hash>(
        mut states: Vec<S>,
        next: impl Fn(&S) -> Vec<(ModeId, S)>,
        is_secret: impl Fn(&S) -> bool,
    ) -> (Self, Vec<S>) {
        let mut numbers: HashMap<S, usize> = states.iter().cloned().zip(0..).collect();
        let (initial, mut edges) = ((0..states.len()).collect(), Vec::new());
        while let Some(successors) = states.get(edges.len()).map(&next) {
            let edge = |(mode, state): (ModeId, S)| {
                let number = *numbers.entry(state.clone()).or_insert(states.len());
                states.extend((number == states.len()).then_some(state));
                (mode, number)
            };
            edges.push(successors.into_iter().map(edge).collect());
        }
        (Self { initial, edges, secret: (0..states.len()).filter(|&s| is_secret(&states[s])).collect() }, states)
    }

    pub(super) fn states_of(net: &Net) -> usize {
        let never = Kind::Marking(Condition::AtLeast(Vec::new(), 1));
        Self::product(net, &Secret { claim: String::new(), kind: never }).edges.len()
    }

    pub(super) fn product(net: &Net, secret: &Secret) -> Self {
        let fire = |(state, phase): &(State, u32), mode| {
            let mut state = state.clone();
            net.fire(&mut state, mode, Classification::Static);
            let Kind::Language(language) = &secret.kind else { return (state, 0) };
            (state, language.letter_of[mode].map_or(*phase, |letter| language.machine.row(*phase)[letter]))
        };
        let next = |at: &(State, u32)| {
            net.modes.ids().filter(|&mode| net.enabled(&at.0, mode)).map(|mode| (mode, fire(at, mode))).collect()
        };
        let is_secret = |(state, phase): &(State, u32)| match &secret.kind {
            Kind::TooLarge(stop) => panic!("{stop}"),
            Kind::Marking(condition) => holds(condition, state),
            Kind::Language(language) => language.machine.outputs[*phase as usize],
        };
        Self::unfold((0..net.initial.len()).map(|index| (net.initial_state(index), 0)).collect(), next, is_secret).0
    }

    pub(super) fn steps(&self, state: usize, event: Option<usize>, view: &View) -> Vec<usize> {
        self.edges[state].iter().filter(|&&(mode, _)| view.event_of[mode] == event).map(|&(_, to)| to).collect()
    }

    fn closure(&self, states: &States, view: &View) -> States {
        closed(states.clone(), |&state| self.steps(state, None, view))
    }

    pub(super) fn after(&self, estimate: &States, event: usize, view: &View) -> States {
        self.closure(estimate, view).into_iter().flat_map(|state| self.steps(state, Some(event), view)).collect()
    }

    /// The least set that holds `start` and each state whose edges `joins` accepts.
    fn least(&self, start: &States, joins: impl Fn(&[(ModeId, usize)], &States) -> bool) -> States {
        let mut set = start.clone();
        while let Some(state) = (0..self.edges.len()).find(|s| !set.contains(s) && joins(&self.edges[*s], &set)) {
            set.insert(state);
        }
        set
    }

    pub(super) fn inevitable(&self) -> States {
        self.least(&self.secret, |edges, set| !edges.is_empty() && edges.iter().all(|(_, to)| set.contains(to)))
    }

    /// Equation 1.
    pub(super) fn judge(&self) -> impl Fn(&States) -> Knowledge {
        let inevitable = self.inevitable();
        let possible = self.least(&self.secret, |edges, set| edges.iter().any(|(_, to)| set.contains(to)));
        move |estimate| match estimate {
            _ if estimate.is_subset(&self.secret) => Knowledge::Yes,
            _ if estimate.is_subset(&inevitable) && estimate.is_disjoint(&self.secret) => Knowledge::Inev,
            _ if estimate.is_subset(&inevitable) => Knowledge::InevYes,
            _ if estimate.is_disjoint(&possible) => Knowledge::Never,
            _ if estimate.is_subset(&possible) && estimate.is_disjoint(&inevitable) => Knowledge::No,
            _ => Knowledge::Unsure,
        }
    }

    /// Each element of an estimate carries its history: bit `j` says that it was guilty `j` events ago.
    pub(super) fn shortest_disclosure(&self, view: &View, Question { notion, k, strength }: Question) -> Option<usize> {
        let guilty = if notion == Notion::Inevitable { self.inevitable() } else { self.secret.clone() };
        let bit = |state: usize| u32::from(guilty.contains(&state));
        let stepwise = matches!(notion, Notion::KStep | Notion::InfiniteStep);
        let any_time = stepwise && matches!(strength, Strength::Strong | Strength::SeparateOne);
        let joint = stepwise && matches!(strength, Strength::Strong | Strength::JointTwo);
        let silently = |history: u32, to| match (notion, any_time) {
            (Notion::CurrentState | Notion::KStep | Notion::InfiniteStep, false) => history & (!1 | bit(to)),
            (_, true) => history | bit(to),
            _ => history,
        };
        let visibly = |history: u32, to| match notion {
            Notion::InitialState => history,
            Notion::InfiniteStep => u32::from(history != 0) << 1 | bit(to),
            _ => (history << 1 | bit(to)) & ((2 << k) - 1),
        };
        let close = |entries| {
            closed(entries, |&(state, history)| {
                self.steps(state, None, view).into_iter().map(|to| (to, silently(history, to))).collect()
            })
        };
        let reveals = |estimate: &BTreeSet<(usize, u32)>| {
            let histories = || estimate.iter().map(|&(_, history)| history);
            let sure = if joint { histories().all(|h| h != 0) } else { histories().fold(!0, |all, h| all & h) != 0 };
            sure || (notion == Notion::TwoSided && histories().all(|h| h == 0))
        };
        let mut layer = vec![close(self.initial.iter().map(|&state| (state, bit(state))).collect())];
        let mut seen = BTreeSet::new();
        for length in 0.. {
            layer.retain(|estimate| !estimate.is_empty() && seen.insert(estimate.clone()));
            if layer.is_empty() || layer.iter().any(reveals) {
                return (!layer.is_empty()).then_some(length);
            }
            let after = |estimate: &BTreeSet<(usize, u32)>, event| {
                let moved = |&(state, history)| {
                    self.steps(state, Some(event), view).into_iter().map(move |to| (to, visibly(history, to)))
                };
                close(estimate.iter().flat_map(moved).collect())
            };
            layer = layer.iter().flat_map(|estimate| (0..view.events.len()).map(|e| after(estimate, e))).collect();
        }
        None
    }

    /// The system with an observer's estimate beside each state, and whether `sure` has ever held of it.
    fn observed(&self, view: &View, sure: impl Fn(&States) -> bool) -> (Self, Vec<(usize, States, bool)>) {
        let next = |(state, estimate, was_sure): &(usize, States, bool)| {
            let step = |&(mode, to): &(ModeId, usize)| {
                let estimate = view.event_of[mode].map_or(estimate.clone(), |event| self.after(estimate, event, view));
                let is_sure = *was_sure || sure(&estimate);
                (mode, (to, estimate, is_sure))
            };
            self.edges[*state].iter().map(step).collect()
        };
        let start = |&state: &usize| (state, self.initial.clone(), sure(&self.initial));
        Self::unfold(self.initial.iter().map(start).collect(), next, |state| state.2)
    }

    /// S × Ω.
    pub(super) fn leak(&self, attacker: &View, notion: Notion) -> Self {
        let guilty = if notion == Notion::Inevitable { self.inevitable() } else { self.secret.clone() };
        let sure = |estimate: &States| match notion {
            Notion::CurrentState => self.closure(estimate, attacker).is_subset(&guilty),
            _ => estimate.is_subset(&guilty),
        };
        self.observed(attacker, sure).0
    }

    /// The secret states at which the events can end in a way that counts.
    fn quiet(&self, view: &View, ignored: &[Silence]) -> States {
        let ending =
            self.least(&States::new(), |edges, set| edges.iter().all(|(m, to)| view.sees(*m) || set.contains(to)));
        let quiet = |state: &usize| {
            (self.edges[*state].is_empty() && !ignored.contains(&Silence::Deadlocks))
                || (!ending.contains(state) && !ignored.contains(&Silence::SilentLoops))
        };
        self.secret.iter().copied().filter(quiet).collect()
    }

    /// The least `n` of Definition 7.
    pub(super) fn delay(&self, view: &View, ignored: &[Silence]) -> Option<usize> {
        let (diagnoser, meaning) = self.observed(view, |_| false);
        let unnoticed =
            |&node: &usize| self.secret.contains(&meaning[node].0) && !meaning[node].1.is_subset(&self.secret);
        let mut lasting: States = (0..meaning.len()).filter(unnoticed).collect();
        let quiet = self.quiet(view, ignored);
        if lasting.iter().any(|&node| quiet.contains(&meaning[node].0)) {
            return None;
        }
        let mut seen = BTreeSet::new();
        while !lasting.is_empty() {
            let next = (0..view.events.len()).flat_map(|event| diagnoser.after(&lasting, event, view));
            let next = next.filter(unnoticed).collect();
            if !seen.insert(std::mem::replace(&mut lasting, next)) {
                return None;
            }
        }
        Some(seen.len())
    }

    /// Whenever the property can come before or with the next event, it is known to be inevitable.
    pub(super) fn predictable(&self, view: &View, ignored: &[Silence]) -> bool {
        let (inevitable, quiet) = (self.inevitable(), self.quiet(view, ignored));
        let after =
            |estimate: &States| (0..view.events.len()).map(|e| self.after(estimate, e, view)).collect::<Vec<_>>();
        let on_the_brink = |&state: &usize| {
            let here = States::from([state]);
            !self.closure(&here, view).is_disjoint(&quiet) || after(&here).iter().any(|s| !s.is_disjoint(&self.secret))
        };
        let warned =
            |estimate: &States| estimate.is_subset(&inevitable) || !estimate.difference(&self.secret).any(on_the_brink);
        self.initial.is_disjoint(&self.secret)
            && closed(BTreeSet::from([self.initial.clone()]), after).iter().all(warned)
    }

    pub(super) fn ends_in_secret(&self, run: &Run) -> bool {
        let step = |state: usize, mode: &ModeId| self.edges[state].iter().find(|edge| edge.0 == *mode).unwrap().1;
        self.secret.contains(&run.steps.iter().fold(run.initial, step))
    }
}
