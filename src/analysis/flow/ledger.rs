//! What is known so far of each candidate.
//!
//! A *candidate* is a data or strong violation that the net's graph leaves room for. It is open
//! until a witness confirms it or it is refuted and struck out. A confirmed one may still have two
//! questions: whether its weak criterion is violated too, and its grade.

use super::channel::Channel;
use super::firings::Suspect;
use crate::budget::Stop;
use crate::criteria::{Criterion, Grade, Leak, Question, Violation, Witness};
use std::collections::BTreeMap;

/// Told of each violation as it is found. An error ends the search.
pub(crate) type Listener<'a> = &'a (dyn Fn(&Leak) -> Result<(), Stop> + Sync);

#[derive(Default)]
pub(super) struct Entry {
    /// The single firings that may still show it.
    pub(super) firings: Vec<Suspect>,
    /// Whether a chain may still show it.
    pub(super) chained: bool,
    /// Whether such a chain may pass a robbing.
    pub(super) by_robbing: bool,
    pub(super) witness: Option<Witness>,
    pub(super) weak: Option<bool>,
    pub(super) grade: Option<Grade>,
    /// How often the directed search has failed on it.
    pub(super) failures: u32,
}

/// What is still to be found out about a candidate.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Wants {
    pub(super) witness: bool,
    pub(super) weak: bool,
    pub(super) grade: bool,
}

pub(super) struct Ledger<'a> {
    pub(super) question: &'a Question,
    pub(super) grades: bool,
    pub(super) entries: BTreeMap<Leak, Entry>,
    /// False while there may be violations that have no entry.
    pub(super) bounded: bool,
    listener: Listener<'a>,
}

impl Wants {
    pub(super) fn any(self) -> bool {
        self != Self::default()
    }
}

impl<'a> Ledger<'a> {
    pub(super) fn new(question: &'a Question, grades: bool, listener: Listener<'a>) -> Self {
        Self { question, grades, entries: BTreeMap::new(), bounded: false, listener }
    }

    /// The weak criterion of `leak`, if it is asked for.
    pub(super) fn weak_criterion(&self, leak: &Leak) -> Option<Criterion> {
        self.question.criteria.iter().copied().find(|&weak| weak != leak.criterion && weak.strong() == leak.criterion)
    }

    pub(super) fn wants(&self, leak: &Leak) -> Wants {
        match self.entries.get(leak) {
            Some(entry) => self.wants_of(leak, entry),
            None if self.bounded => Wants::default(),
            None => self.wants_of(leak, &Entry::default()),
        }
    }

    fn wants_of(&self, leak: &Leak, entry: &Entry) -> Wants {
        let is_shown = self.question.asks(leak.criterion) || entry.weak != Some(false);
        Wants {
            witness: entry.witness.is_none(),
            weak: entry.weak.is_none() && self.weak_criterion(leak).is_some(),
            grade: entry.grade.is_none() && self.grades && is_shown,
        }
    }

    /// The candidates whose wants pass `test`.
    pub(super) fn wanting(&self, test: impl Fn(Wants) -> bool) -> Vec<Leak> {
        self.entries.iter().filter(|(leak, entry)| test(self.wants_of(leak, entry))).map(|(&leak, _)| leak).collect()
    }

    /// Whether the list of violations is whole, if perhaps not graded.
    pub(super) fn is_listed(&self) -> bool {
        self.bounded && self.wanting(|wants| wants.witness || wants.weak).is_empty()
    }

    pub(super) fn is_done(&self) -> bool {
        self.bounded && self.wanting(Wants::any).is_empty()
    }

    pub(super) fn entry(&mut self, leak: Leak) -> &mut Entry {
        self.entries.entry(leak).or_default()
    }

    /// Takes `violations` for the whole list, so that only their grades are wanted.
    pub(super) fn restrict_to(&mut self, violations: &[Violation]) {
        for Violation { leak, witness, .. } in violations {
            let entry = self.entry(leak.strong());
            (entry.witness, entry.weak) = (Some(witness.clone()), Some(true));
            entry.grade = Channel::is_own_target(&leak.strong()).then_some(Grade::Inevitable);
        }
        self.entries.retain(|_, entry| entry.witness.is_some());
        self.bounded = true;
    }

    pub(super) fn is_open(&self, leak: &Leak) -> bool {
        self.entries.get(leak).is_some_and(|entry| entry.witness.is_none())
    }

    pub(super) fn confirm(&mut self, leak: Leak, witness: Witness) -> Result<(), Stop> {
        self.entry(leak).witness = Some(witness);
        if self.question.asks(leak.criterion) {
            (self.listener)(&leak)?;
        }
        // An observer that is its own source cannot fire without it, and has then fired already.
        if Channel::is_own_target(&leak) {
            self.entry(leak).grade = self.grades.then_some(Grade::Inevitable);
            self.weigh(leak, true)?;
        }
        Ok(())
    }

    /// Records whether a confirmed violation is a weak one too.
    pub(super) fn weigh(&mut self, leak: Leak, weak: bool) -> Result<(), Stop> {
        self.entry(leak).weak = Some(weak);
        let criterion = self.weak_criterion(&leak).filter(|_| weak);
        criterion.map_or(Ok(()), |criterion| (self.listener)(&Leak { criterion, ..leak }))
    }

    /// Sorted by leak.
    pub(super) fn violations(mut self) -> Vec<Violation> {
        let mut violations = Vec::new();
        for (leak, Entry { witness, weak, grade, .. }) in std::mem::take(&mut self.entries) {
            let Some(witness) = witness else { continue };
            if let Some(criterion) = self.weak_criterion(&leak).filter(|_| weak == Some(true)) {
                violations.push(Violation { leak: Leak { criterion, ..leak }, grade, witness: witness.clone() });
            }
            violations.extend(self.question.asks(leak.criterion).then_some(Violation { leak, grade, witness }));
        }
        violations.sort_by_key(|violation| violation.leak);
        violations
    }
}
