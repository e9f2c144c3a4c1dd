//! The same model under another supposition or policy. An audit checks many of these.

use super::file::Policy;
use super::plan::{Plan, Strategy};
use super::tables::Marks;
use super::{Kind, Labelled, Part};
use crate::error::Result;
use crate::formats::draft::store_accessed_data;
use crate::net::premises::{Basis, Fact, Use};
use crate::net::{Net, SubjectId};
use std::sync::Arc;

impl Labelled {
    /// Those that the policy does not deny.
    pub(crate) fn facts(&self, basis: Basis) -> Vec<Fact> {
        let mut facts = self.net.facts(basis);
        facts.retain(|fact| !self.denied.iter().any(|denied| denied.covers(fact)));
        facts
    }

    /// Whether the net of `part` has further steps, of which the facts say nothing.
    pub(crate) fn rebuilds(&self, part: &Part) -> bool {
        self.policy.untimed || part.kind == Kind::InstanceIsolation || part.monitor.is_some()
    }

    /// With the facts `without` taken out of the net, and then those of `with` put in.
    pub(crate) fn supposing<'f>(
        &self,
        without: impl IntoIterator<Item = &'f Fact>,
        with: impl IntoIterator<Item = &'f Fact>,
    ) -> Result<Self> {
        let (mut net, mut changed) = (self.net.clone(), Vec::new());
        without.into_iter().for_each(|fact| net.suppose(fact, false));
        for fact in with {
            net.suppose(fact, true);
            for &(id, how) in fact.uses.iter().filter(|_| fact.premise.basis == Basis::Unknown) {
                net.transitions[id].assumed.extend(fact.datum.filter(|_| how == Use::Read));
                changed.extend(&net.transitions[id].modes);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        store_accessed_data(&mut net, changed);
        Self { net, ..self.bare(self.policy.clone()) }.planned()
    }

    /// Translated anew, with these unknowns that need another net.
    pub(crate) fn reshaped(&self, facts: &[&Fact]) -> Result<Self> {
        let mut policy = self.policy.clone();
        let name = |fact: &&Fact| (fact.premise.code, self.net.activities[fact.premise.element].element.id.clone());
        policy.corrections.supposed.extend(facts.iter().map(name));
        Self::compile(self.sources.clone(), policy)
    }

    /// Under a policy that differs from its own only by further releases and denials.
    pub(crate) fn amended(&self, policy: Policy) -> Result<Self> {
        let mut amended = Self { net: self.net.clone(), ..self.bare(policy) };
        amended.deny()?;
        amended.planned()
    }

    /// With `subject` cleared Low. `None` if the policy or the model says what it is.
    pub(crate) fn observed_by(&self, subject: SubjectId) -> Result<Option<Self>> {
        let mut observed = Self { net: self.net.clone(), ..self.bare(self.policy.clone()) };
        observed.marks.make_observer(subject).then(|| observed.planned()).transpose()
    }

    /// One that has no other part than `part`, and no model or policy of its own.
    pub(crate) fn alone(part: Part) -> Self {
        let (name, kind, demand) = (part.name.clone(), part.kind, String::new());
        let plans = vec![Plan { name, kind, demand, strategy: Arc::new(Strategy::Made(Box::new(part))), share: None }];
        Self { plans, ..Self::unplanned(Net::new(""), Policy::default(), Marks::default()) }
    }

    /// A copy without the net and what is planned on it.
    fn bare(&self, policy: Policy) -> Self {
        let (denied, sources) = (self.denied.clone(), self.sources.clone());
        Self { denied, sources, ..Self::unplanned(Net::new(""), policy, self.marks.clone()) }
    }
}
