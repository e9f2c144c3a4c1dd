//! Which of the things that nobody knows could overturn a pass.
//!
//! The model is checked with all its unknowns at once. Each leak that this shows names the steps that
//! its witness needs. They become questions and leave the model, until the rest holds. So a step that
//! cannot matter is never asked about, and saying no to every question gives a strict pass.

use super::grounds::{Ground, Supports};
use super::questions::{Doubt, Question};
use super::trail::observer;
use super::trials::{Trials, minimal, unless_stopped};
use crate::criteria::Node;
use crate::error::Result;
use crate::net::premises::{Basis, Fact, Premise};
use crate::net::reach::Reach;
use crate::net::{ActivityId, SubjectId};
use crate::policy::{Labelled, Spelling};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::time::Duration;

/// A plain check looks for a question only in a net of so many modes, and only for so long. Otherwise it warns unseen.
const SMALL: usize = 1_000;
const GLANCE: Duration = Duration::from_secs(1);

/// Whether a strict check may have a question about an unknown.
pub(super) fn may_matter(labelled: &Labelled, trials: &Trials) -> Result<bool> {
    let net = &labelled.net;
    if outside(labelled).is_none() && net.premises.all().iter().all(|(premise, _)| premise.basis != Basis::Unknown) {
        return Ok(false);
    }
    if net.modes.len() > SMALL {
        return Ok(true);
    }
    let (budget, mut asked) = (trials.budget.within(GLANCE), Vec::new());
    let mut asker = Asker::new(labelled, Trials { budget: &budget, ..*trials }, &mut asked, true);
    Ok(unless_stopped(asker.all())?.is_err() || !asked.is_empty())
}

/// Adds the questions to `asked`, which keeps those found so far if a limit is met.
pub(super) fn ask(labelled: &Labelled, trials: &Trials, asked: &mut Vec<Question>) -> Result<()> {
    trials.budget.phase("trying what is unknown");
    Asker::new(labelled, *trials, asked, false).all()
}

/// The collapsed pool that gets what no drawn element receives, if it gets anything.
fn outside(labelled: &Labelled) -> Option<SubjectId> {
    let net = &labelled.net;
    let id = net.subjects.ids().find(|&id| net.process && net.subjects[id].element.id == "outside")?;
    net.transitions.iter().any(|transition| transition.subject == Some(id)).then_some(id)
}

struct Asker<'a> {
    labelled: &'a Labelled,
    trials: Trials<'a>,
    asked: &'a mut Vec<Question>,
    /// One question is enough.
    first: bool,
    /// The elements that have been asked about, by id, each with the code.
    settled: FxHashSet<(&'static str, String)>,
}

impl<'a> Asker<'a> {
    fn new(labelled: &'a Labelled, trials: Trials<'a>, asked: &'a mut Vec<Question>, first: bool) -> Self {
        Self { labelled, trials, asked, first, settled: FxHashSet::default() }
    }

    fn is_done(&self) -> bool {
        self.first && !self.asked.is_empty()
    }

    fn all(&mut self) -> Result<()> {
        let facts = self.labelled.facts(Basis::Unknown);
        let (uses, shapes): (Vec<&Fact>, Vec<&Fact>) = facts.iter().partition(|fact| fact.datum.is_some());
        self.corrections(&uses)?;
        self.uses(uses)?;
        self.shapes(shapes)?;
        self.outside()
    }

    /// One question for each element and code among `facts`.
    fn add(&mut self, facts: &[&Fact]) {
        let (net, mut by_element) = (&self.labelled.net, BTreeMap::<(ActivityId, &str), Vec<&Fact>>::new());
        facts
            .iter()
            .for_each(|&fact| by_element.entry((fact.premise.element, fact.premise.code)).or_default().push(fact));
        let spelling = Spelling::new(net);
        for ((element, code), mut facts) in by_element {
            facts.sort_by_key(|fact| (fact.premise.claim, fact.datum));
            facts.dedup_by_key(|fact| (fact.premise.claim, fact.datum));
            let grounds: Vec<_> = facts.into_iter().map(|fact| Ground::of(fact, net, &spelling)).collect();
            let (element, data) = (net.activities[element].element.clone(), grounds[0].data.clone());
            self.settled.insert((code, element.id.clone()));
            self.asked.push(Question { code, element: Some(element), data, doubt: Doubt::Unknown(grounds) });
        }
    }

    /// Whether `fact` of `labelled` is a use that nothing has been asked about.
    fn is_open(&self, labelled: &Labelled, fact: &Fact) -> bool {
        let id = &labelled.net.activities[fact.premise.element].element.id;
        fact.datum.is_some() && !self.settled.contains(&(fact.premise.code, id.clone()))
    }

    /// A stated read of a secret is asked about even if no leak needs it yet: the correction would hide the next one.
    fn corrections(&mut self, uses: &[&Fact]) -> Result<()> {
        let corrected: Vec<&Fact> =
            uses.iter().copied().filter(|fact| fact.premise.code == Premise::CORRECTED).collect();
        let mut of_secrets = Vec::new();
        for part in self.labelled.parts().take(if corrected.is_empty() { 0 } else { usize::MAX }) {
            let secret = Reach::new(&part?.net).secret();
            of_secrets.extend(corrected.iter().filter(|fact| fact.datum.is_some_and(|datum| secret[datum])));
        }
        if !of_secrets.is_empty() {
            self.add(&of_secrets);
        }
        Ok(())
    }

    fn uses(&mut self, mut uses: Vec<&Fact>) -> Result<()> {
        let (labelled, trials) = (self.labelled, self.trials);
        loop {
            uses.retain(|fact| self.is_open(labelled, fact));
            if uses.is_empty() || self.is_done() {
                return Ok(());
            }
            let variant = labelled.supposing([], uses.iter().copied())?;
            let mut supports = Supports::new(&variant, uses.clone(), &trials);
            let guessed = trials.open(&variant, self.first, |open| {
                Ok((!open.is_empty()).then(|| open.iter().flat_map(|&shown| supports.guess(shown)).collect::<Vec<_>>()))
            })?;
            match guessed {
                None => return Ok(()),
                Some(needed) if !needed.is_empty() => self.add(&needed),
                // No witness tells, as where an accepted violation only gains a message.
                Some(_) => match minimal(&uses, |some| trials.leaks(&labelled.supposing([], some.iter().copied())?))? {
                    needed if needed.is_empty() => self.add(&uses),
                    needed => self.add(&needed),
                },
            }
        }
    }

    /// Those that need another net, in which the uses that are still open hold too.
    fn shapes(&mut self, mut shapes: Vec<&Fact>) -> Result<()> {
        while !shapes.is_empty() && !self.is_done() {
            let leaks = |some: &[&Fact]| {
                let reshaped = self.labelled.reshaped(some)?;
                let facts = reshaped.facts(Basis::Unknown);
                self.trials.leaks(&reshaped.supposing([], facts.iter().filter(|fact| self.is_open(&reshaped, fact)))?)
            };
            if !leaks(&shapes)? {
                break;
            }
            let needed = if self.first {
                shapes.clone()
            } else {
                minimal(&shapes, |some| Ok(!some.is_empty() && leaks(some)?))?
            };
            shapes.retain(|&fact| needed.iter().all(|&asked| !std::ptr::eq(asked, fact)));
            self.add(&needed);
        }
        Ok(())
    }

    fn outside(&mut self) -> Result<()> {
        let Some(subject) = outside(self.labelled).filter(|_| !self.is_done()) else { return Ok(()) };
        let Some(observed) = self.labelled.observed_by(subject)? else { return Ok(()) };
        let facts = observed.facts(Basis::Unknown);
        let variant = observed.supposing([], facts.iter().filter(|fact| fact.premise.code != Premise::CORRECTED))?;
        let question = self.trials.open(&variant, false, |open| {
            let Some(&shown) = open.iter().find(|&&shown| observer(shown) == Some(subject)) else { return Ok(None) };
            let (net, source) = (&shown.part.net, shown.violation.leak.source);
            let secret =
                super::trail::of(shown).secrets.first().map_or(source.element(net), |secret| secret.element(net));
            let data = matches!(source, Node::Colour(_)).then(|| secret.clone());
            let element = Some(net.subjects[subject].element.clone());
            Ok(Some(Question { code: "secret-goes-outside", element, data, doubt: Doubt::Outside(secret.clone()) }))
        })?;
        self.asked.extend(question);
        Ok(())
    }
}
