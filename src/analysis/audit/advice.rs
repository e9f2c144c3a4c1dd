//! The fewest confirmations and the narrowest releases with which a policy holds.
//!
//! Each round checks the amended policy and, for each leak that is left, adds a change that breaks its
//! witness. The stated accesses come first, since only a release cures what they leak; then the assumed
//! and the unknown ones join them. Once no leak is left, the changes that have become needless are taken out again. A change is
//! a table of the policy's own text, so what is checked is exactly what is proposed.

use super::grounds::{Ground, Supports};
use super::questions::{Doubt, Question};
use super::remodel::{self, Remodel};
use super::trials::{Trials, minimal, unless_stopped};
use super::{Audit, Audited, trail, unknowns};
use crate::analysis::certify::Shown;
use crate::budget::{Budget, Stop};
use crate::error::Result;
use crate::net::premises::{Basis, Fact, Premise};
use crate::net::{ActivityId, Classification, Element, Level, ModeId};
use crate::policy::{Labelled, NO_REASON, Part, Policy, Secret, Spelling, quote};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a proposal has only a few")]
pub(crate) enum Amendment {
    /// The owner of the process confirms that none of these is so. They differ only in their datum.
    Confirm(Vec<Ground>),
    /// Without an observer, it is to all.
    Release { secret: Element, at: Element, to: Option<Element> },
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) amendment: Amendment,
    /// What is added to the policy's text.
    pub(crate) table: String,
}

pub(crate) struct Proposal {
    pub(crate) changes: Vec<Change>,
    /// The whole text of the amended policy.
    pub(crate) policy: String,
    /// What a strict check still asks of it, and no table can answer.
    pub(crate) questions: Vec<Question>,
}

#[derive(Default)]
pub(crate) struct Advice {
    /// The smallest first, and of equal ones those with fewer releases.
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) remodel: Vec<Remodel>,
    /// The source and the target of a violation that no change cures.
    pub(crate) incurable: Option<[Element; 2]>,
    /// Why there may be more.
    pub(crate) stop: Option<Stop>,
}

pub(crate) fn advise(audited: &Audited, audit: &Audit, budget: &Budget) -> Result<Advice> {
    let mut advice = Advice::default();
    if audited.violated() || !audited.questions.is_empty() {
        let trials = Trials::new(&audit.request, audit.baseline.as_ref(), budget);
        let adviser = Adviser {
            labelled: audited.certified.labelled,
            trials,
            strict: audit.strict,
            verdicts: RefCell::default(),
            incurable: OnceCell::new(),
        };
        let found = adviser
            .propose(&mut advice.proposals)
            .and_then(|()| remodel::find(audited, &trials.optional(), &mut advice.remodel));
        advice.incurable = adviser.incurable.into_inner().filter(|_| advice.proposals.is_empty());
        advice.stop = unless_stopped(found)?.err();
        advice
            .proposals
            .sort_by_key(|it| (it.changes.len(), it.changes.iter().filter(|change| change.releases()).count()));
    }
    Ok(advice)
}

impl Change {
    fn confirm(ground: Ground) -> Self {
        Self::confirm_all(vec![ground])
    }

    fn confirm_all(grounds: Vec<Ground>) -> Self {
        Self { table: Ground::table(&grounds), amendment: Amendment::Confirm(grounds) }
    }

    fn grounds(&self) -> &[Ground] {
        if let Amendment::Confirm(grounds) = &self.amendment { grounds } else { &[] }
    }

    fn releases(&self) -> bool {
        matches!(self.amendment, Amendment::Release { .. })
    }
}

/// What is asked of one element becomes one question.
fn merged(changes: Vec<Change>) -> Vec<Change> {
    let mut merged: Vec<Change> = Vec::new();
    for change in changes {
        let is_like = |other: &&mut Change| other.grounds().iter().zip(change.grounds()).any(|(a, b)| a.is_like(b));
        match merged.iter_mut().find(is_like) {
            Some(other) => *other = Change::confirm_all([other.grounds(), change.grounds()].concat()),
            None => merged.push(change),
        }
    }
    merged
}

fn tables(changes: &[Change]) -> Vec<String> {
    let mut tables: Vec<_> = changes.iter().map(|change| change.table.clone()).collect();
    tables.sort_unstable();
    tables
}

struct Adviser<'a> {
    labelled: &'a Labelled,
    trials: Trials<'a>,
    /// The unknowns must be answered too.
    strict: bool,
    /// Whether the policy holds with these tables.
    verdicts: RefCell<FxHashMap<Vec<String>, bool>>,
    incurable: OnceCell<[Element; 2]>,
}

impl Adviser<'_> {
    /// The owner may not confirm what is asked first, so there are up to three ways: with any confirmations,
    /// with other ones, and with releases in place of all that deny an assumption.
    fn propose(&self, proposals: &mut Vec<Proposal>) -> Result<()> {
        self.trials.budget.phase("looking for a policy that holds");
        let Some(first) = self.search(&|_| true)? else { return Ok(()) };
        let is_assumed = |ground: &Ground| ground.premise.basis == Basis::Assumed;
        let tried: Vec<_> =
            first.iter().flat_map(Change::grounds).filter(|it| is_assumed(it)).map(|it| it.premise).collect();
        let mut add = |changes: Option<Vec<Change>>| -> Result<()> {
            let Some(mut changes) = changes else { return Ok(()) };
            let questions = if self.strict { self.answer_the_rest(&mut changes)? } else { Vec::new() };
            let changes = merged(changes);
            if !changes.is_empty() && proposals.iter().all(|known| tables(&known.changes) != tables(&changes)) {
                proposals.push(Proposal { policy: self.policy(&changes)?.text.to_string(), changes, questions });
            }
            Ok(())
        };
        add(Some(first))?;
        if !tried.is_empty() {
            add(self.search(&|ground| !is_assumed(ground))?)?;
            add(self.search(&|ground| !tried.contains(&ground.premise))?)?;
        }
        Ok(())
    }

    fn policy(&self, changes: &[Change]) -> Result<Policy> {
        self.labelled.policy.followed_by(changes.iter().map(|change| change.table.as_str()))
    }

    /// The bases that are let in, one after the other. `None` is the stated one alone.
    fn stages(&self) -> &[Option<Basis>] {
        &[None, Some(Basis::Assumed), Some(Basis::Unknown)][..2 + usize::from(self.strict)]
    }

    /// The model under the amended policy, and the facts in it that could still be denied.
    fn variant(&self, changes: &[Change], stage: Option<Basis>) -> Result<(Labelled, Vec<Fact>)> {
        let amended = self.labelled.amended(self.policy(changes)?)?;
        let mut facts = amended.facts(Basis::Assumed);
        match stage {
            None => return Ok((amended.supposing(&facts, [])?, Vec::new())),
            Some(Basis::Assumed) => return Ok((amended, facts)),
            Some(Basis::Unknown) => {}
        }
        let mut unknown = amended.facts(Basis::Unknown);
        unknown.retain(|fact| fact.datum.is_some() && fact.premise.code != Premise::CORRECTED);
        let supposed = amended.supposing([], &unknown)?;
        facts.extend(unknown);
        Ok((supposed, facts))
    }

    fn holds(&self, changes: &[Change]) -> Result<bool> {
        let tables = tables(changes);
        if let Some(&known) = self.verdicts.borrow().get(&tables) {
            return Ok(known);
        }
        let holds = !self.trials.leaks(&self.variant(changes, self.stages().last().copied().flatten())?.0)?;
        self.verdicts.borrow_mut().insert(tables, holds);
        Ok(holds)
    }

    /// `None` if some leak is beyond both a confirmation that is `allowed` and a release.
    fn search(&self, allowed: &dyn Fn(&Ground) -> bool) -> Result<Option<Vec<Change>>> {
        let mut changes: Vec<Change> = Vec::new();
        // Without assumptions the first two stages are one.
        for &stage in &self.stages()[usize::from(self.labelled.facts(Basis::Assumed).is_empty())..] {
            loop {
                let (variant, facts) = self.variant(&changes, stage)?;
                match self.trials.open(&variant, false, |open| self.cures(&variant, &facts, open, &changes, allowed))? {
                    Some(cures) if cures.is_empty() => break,
                    Some(cures) => changes.extend(cures),
                    None => return Ok(None),
                }
            }
        }
        // The later ones go first: releases before confirmations, and those far from the secret before the near ones.
        changes.sort_by_key(Change::releases);
        minimal(&changes, |some| self.holds(some)).map(Some)
    }

    /// A strict check also asks about corrections, and about unknowns that need another net. Gives the questions that are left.
    fn answer_the_rest(&self, changes: &mut Vec<Change>) -> Result<Vec<Question>> {
        loop {
            let (mut asked, before) = (Vec::new(), changes.len());
            unknowns::ask(&self.labelled.amended(self.policy(changes)?)?, &self.trials, &mut asked)?;
            for question in &asked {
                let Doubt::Unknown(grounds) = &question.doubt else { continue };
                for change in grounds.iter().cloned().map(Change::confirm) {
                    if !has(changes, &change) {
                        changes.push(change);
                    }
                }
            }
            if changes.len() == before {
                return Ok(asked);
            }
        }
    }

    /// New changes that break the witness of each of the `open` violations.
    fn cures(
        &self,
        variant: &Labelled,
        facts: &[Fact],
        open: &[Shown],
        made: &[Change],
        allowed: &dyn Fn(&Ground) -> bool,
    ) -> Result<Option<Vec<Change>>> {
        let mut supports = Supports::new(variant, facts.iter().collect(), &self.trials);
        let spelling = Spelling::new(&variant.net);
        let (mut choices, mut releases): (Vec<Vec<Change>>, Vec<(usize, Change)>) = Default::default();
        for of_part in open.chunk_by(|a, b| std::ptr::eq(a.part, b.part)) {
            let (part, names) = (of_part[0].part, Spelling::new(&of_part[0].part.net));
            for &shown in of_part {
                let needed = if variant.rebuilds(part) { supports.needed(shown)? } else { supports.guess(shown) };
                let grounds = needed.into_iter().map(|fact| Ground::of(fact, &variant.net, &spelling));
                let confirmations: Vec<_> =
                    grounds.filter(allowed).map(Change::confirm).filter(|it| !has(made, it)).collect();
                if !confirmations.is_empty() {
                    choices.push(confirmations);
                    continue;
                }
                let may_release = self.trials.asked.question.classification == Classification::Dynamic;
                let mut candidates = possible_releases(shown, &names).into_iter().enumerate();
                match candidates.find(|(_, it)| may_release && !has(made, it)) {
                    Some(nearest) => releases.push(nearest),
                    None => {
                        let breach = part.breach(&shown.violation.leak);
                        self.incurable.get_or_init(|| [breach.source.clone(), breach.target.clone()]);
                        return Ok(None);
                    }
                }
            }
        }
        releases.sort_by_key(|&(distance, _)| distance);
        let mut cures = most_useful(choices);
        for (_, release) in releases {
            if !has(&cures, &release) {
                cures.push(release);
            }
        }
        Ok(Some(cures))
    }
}

fn has(changes: &[Change], change: &Change) -> bool {
    changes.iter().any(|known| known.table == change.table)
}

/// One of each of `choices`, always taking next the change that serves the most.
fn most_useful(mut choices: Vec<Vec<Change>>) -> Vec<Change> {
    let mut taken = Vec::new();
    loop {
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        choices.iter().flatten().for_each(|change| *uses.entry(&change.table).or_default() += 1);
        let Some(best) = choices.iter().flatten().rev().max_by_key(|change| uses[&*change.table]).cloned() else {
            return taken;
        };
        choices.retain(|choice| !has(choice, &best));
        taken.push(best);
    }
}

/// The element at which a policy could release what passes through `mode`.
fn releaser(part: &Part, mode: ModeId) -> Option<ActivityId> {
    let transition = part.net.modes[mode].transition;
    let own = part.derived.choices.get(&transition).copied().unwrap_or(part.net.transitions[transition].activity);
    Some(part.decider(own)).filter(|&id| !["pool", "process"].contains(&part.net.activities[id].kind))
}

/// The releases that could break the witness of `shown`, the nearest to the secret first.
fn possible_releases(shown: Shown, names: &Spelling) -> Vec<Change> {
    let (part, net, trail) = (shown.part, &shown.part.net, trail::of(shown));
    let is_low = |id: &_| net.subjects[*id].clearance == Some(Level::Low);
    let last = trail::last_firing(shown).filter(|_| trail.steps.len() > 1 || shown.violation.leak.via.is_none());
    // To trust the observer's own step would not keep it from seeing.
    let observes = |&mode: &ModeId| {
        Some(mode) == last
            && net.role(mode) == crate::net::Role::Observer
            && shown.violation.leak.via != Some(shown.violation.leak.target)
    };
    let mut observers: Vec<_> = match trail::observer(shown).filter(is_low) {
        Some(observer) => vec![Some(observer)],
        // Low data is public, so writing it tells every observer.
        None => net.subjects.ids().filter(is_low).map(Some).collect(),
    };
    observers.extend(observers.is_empty().then_some(None));
    let mut releases = Vec::new();
    for at in trail.steps.iter().filter(|mode| !observes(mode)).filter_map(|&mode| releaser(part, mode)) {
        for (&secret, &to) in trail.secrets.iter().flat_map(|secret| observers.iter().map(move |to| (secret, to))) {
            let what = match secret {
                Secret::Datum(id) => format!("data = [{}]", names.datum(id)),
                Secret::Activity(id) => format!("activities = [{}]", names.activity(id)),
                Secret::Subject(id) => format!("subjects = [{}]", names.subject(id)),
            };
            let whom = to.map(|id| format!("to = [{}]\n", names.subject(id))).unwrap_or_default();
            let table =
                format!("[[release]]\n{what}\nat = [{}]\n{whom}reason = {}\n", names.activity(at), quote(NO_REASON));
            let (secret, at) = (secret.element(net).clone(), net.activities[at].element.clone());
            let to = to.map(|id| net.subjects[id].element.clone());
            releases.push(Change { amendment: Amendment::Release { secret, at, to }, table });
        }
    }
    releases
}
