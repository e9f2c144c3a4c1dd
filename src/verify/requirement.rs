//! What a certificate says of one requirement: its witnesses, and with evidence that it lists all.

use super::evidence::Evidence;
use super::{Fault, check_evidence, describe_key, refuse};
use crate::budget::Budget;
use crate::certificate::{Entry, EntryReader};
use crate::criteria::replay::replay;
use crate::criteria::{Leak, Question, Violation, Witness};
use crate::net::CellId;
use crate::net::complement::Complemented;
use crate::policy::{Labelled, Part};
use std::collections::BTreeSet;

pub(super) struct Claims<'a> {
    pub(super) labelled: &'a Labelled,
    pub(super) part: &'a Part,
    pub(super) question: Question,
    pub(super) entries: Vec<&'a Entry<'a>>,
    /// Which of the entries are waived is checked later, with the rest of an audit's claims.
    pub(super) audited: bool,
    pub(super) budget: &'a Budget,
}

/// A part's violations as an engine finds them today. Nothing in it is believed.
pub(crate) struct Renewed {
    /// Their runs are those of the complemented net.
    pub(crate) violations: Vec<Violation>,
    pub(crate) bounds: Vec<u32>,
    pub(crate) evidence: Evidence,
}

impl Claims<'_> {
    fn complemented(&self, bounds: &[u32]) -> Result<(Complemented, Vec<(CellId, u32)>), Fault> {
        let cells = self.part.net.cells_to_complement();
        if cells.len() != bounds.len() {
            return refuse("its bounds are not those of the model's inhibitor and reset arcs");
        }
        let bound = |cell| cells.binary_search(&cell).map_or(0, |position| bounds[position]);
        let complemented = self.part.net.complemented(bound).or_else(|error| refuse(error.to_string()))?;
        Ok((complemented, cells.into_iter().zip(bounds.iter().copied()).collect()))
    }

    pub(super) fn check(&self, bounds: &[u32], evidence: Option<&Evidence>) -> Result<(), Fault> {
        let Self { part, question, budget, .. } = self;
        if self.entries.is_empty() && evidence.is_none() {
            return Ok(());
        }
        let (complemented, bounds) = self.complemented(bounds)?;
        let replays = |leak: &Leak, witness: &Witness| {
            let mut witness = witness.clone();
            if witness.initial < part.net.initial.len() && !bounds.is_empty() {
                let runs = [&mut witness.run].into_iter().chain(&mut witness.alternative);
                runs.for_each(|run| complemented.lift(witness.initial, run));
            }
            replay(&complemented.net, question.classification, leak, &witness)
        };
        let (reader, mut listed) = (EntryReader::new(part), Vec::new());
        for entry in &self.entries {
            budget.check()?;
            let violation = reader.violation(entry, replays);
            listed.push(violation.map_err(|why| fault(entry, &format!("has a false witness: {why}")))?.leak);
        }
        self.check_entries(&listed)?;
        evidence.map_or(Ok(()), |evidence| {
            check_evidence((part, &complemented.net, &bounds), question, &listed, evidence, budget)
        })
    }

    /// `leaks` are those of the entries.
    fn check_entries(&self, leaks: &[Leak]) -> Result<(), Fault> {
        let mut keys = BTreeSet::new();
        for (entry, leak) in self.entries.iter().zip(leaks) {
            if !self.question.asks(leak.criterion) || !keys.insert(entry.key()) {
                return Err(fault(entry, "is listed twice, or its criterion is not among those checked"));
            }
            let waiver = self.labelled.policy.waiver(&self.part.name, &self.part.breach(leak));
            if !self.audited && entry.waived.as_ref() != waiver.map(|waiver| &waiver.reason) {
                return Err(fault(entry, "is not waived as the policy waives it"));
            }
        }
        Ok(())
    }

    /// Checks `renewed` as any list is checked, and that the entries are among it: all of it, if they claim to be `whole`.
    pub(super) fn compare(&self, renewed: &Renewed, whole: bool) -> Result<(), Fault> {
        let Self { part, question, budget, .. } = self;
        let (complemented, bounds) = self.complemented(&renewed.bounds)?;
        for Violation { leak, witness, .. } in &renewed.violations {
            replay(&complemented.net, question.classification, leak, witness).or_else(refuse)?;
        }
        let leaks: Vec<_> = renewed.violations.iter().map(|violation| violation.leak).collect();
        let stated: BTreeSet<_> = self.entries.iter().map(|entry| entry.key()).collect();
        let today: std::collections::BTreeMap<_, _> =
            leaks.iter().map(|leak| (part.breach(leak).key(), *leak)).collect();
        if let Some(&key) = today.keys().find(|&key| whole && !stated.contains(key)) {
            return refuse(format!("today's translation shows {}, which it does not list", describe_key(key)));
        }
        check_evidence((part, &complemented.net, &bounds), question, &leaks, &renewed.evidence, budget)?;
        let found = |entry: &&Entry| {
            today.get(&entry.key()).copied().ok_or_else(|| fault(entry, "is no violation by today's translation"))
        };
        self.check_entries(&self.entries.iter().map(found).collect::<Result<Vec<_>, _>>()?)
    }
}

fn fault(entry: &Entry, what: &str) -> Fault {
    Fault::Refused(format!("{} {what}", describe_key(entry.key())))
}
