//! The policy file, and the labellings that it asks for.
//!
//! A model and a policy give one or more [`Part`]s: a labelled net for each cut of the levels and
//! each requirement, which releases may split further. Each part is certified on its own.

pub(crate) mod baseline;
mod conflict;
mod denial;
mod document;
mod file;
mod instances;
mod labelling;
mod levels;
mod matrix;
mod misspelt;
mod part;
mod plan;
mod region;
mod release;
mod requirement;
pub(crate) mod secrets;
pub(crate) mod select;
mod share;
mod spelling;
mod tables;
mod template;
mod tenants;
mod timing;
mod variants;
mod waiver;

pub(crate) use conflict::{Alarm, Monitor};
pub(crate) use file::Policy;
pub(crate) use labelling::Derived;
pub(crate) use part::Part;
pub(crate) use release::{NO_REASON, Release};
pub(crate) use requirement::Kind;
pub(crate) use share::{Secret, shield};
pub(crate) use spelling::{Spelling, quote};
pub(crate) use template::template;
pub(crate) use waiver::{Breach, Rule, Waiver};

use crate::error::{Error, Result};
use crate::formats::source::Source;
use crate::names;
use crate::net::premises::{Basis, Effect};
use crate::net::{Classification, Label, Net, Note, NoteKind, TransitionId};
use labelling::Labelling;
use plan::{Plan, Strategy};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tables::Marks;

/// A model with its policy, every name resolved.
pub(crate) struct Labelled {
    pub(crate) policy: Policy,
    /// The model under the policy's own tables (under their first cut, if there are several), with
    /// every element still its own activity. It is what analyses other than `check` read.
    pub(crate) net: Net,
    /// What the requirements assume or leave out.
    pub(crate) notes: Vec<Note>,
    pub(crate) releases: Vec<Release>,
    marks: Marks,
    denied: Vec<denial::Denied>,
    plans: Vec<Plan>,
    /// Kept only if an unknown needs the model to be translated again.
    sources: Arc<[Source]>,
}

pub(crate) fn load(models: &[PathBuf], policy: Option<&Path>) -> Result<Labelled> {
    let policy = Policy::read(policy)?;
    Labelled::compile(crate::formats::read(models)?.into(), policy)
}

/// The requirement that the part called `name` belongs to.
pub(crate) fn requirement_of(name: &str) -> &str {
    name.split_once(plan::SHARE).map_or(name, |(requirement, _)| requirement)
}

/// The one net that analyses other than `check` read. See [`Labelled::net`].
pub(crate) fn load_net(models: &[PathBuf], policy: Option<&Path>) -> Result<Net> {
    Ok(load(models, policy)?.net)
}

impl Labelled {
    /// Translates `sources` with the policy's corrections.
    pub(crate) fn compile(sources: Arc<[Source]>, policy: Policy) -> Result<Self> {
        let labelled = Self::new(crate::formats::compile(&sources, &policy.corrections)?, policy)?;
        let reshapes = labelled.net.premises.all().iter().any(|(_, effect)| matches!(effect, Effect::Reshapes));
        Ok(if reshapes { Self { sources, ..labelled } } else { labelled })
    }

    /// `net` was compiled with the policy's corrections.
    pub(crate) fn new(mut net: Net, policy: Policy) -> Result<Self> {
        tables::assign_performers(&mut net, &policy.performers)?;
        tables::assign_deletes(&mut net, &policy.deletes)?;
        let marks = Marks::resolve(&net, &policy)?;
        let mut labelled = Self::unplanned(net, policy, marks);
        labelled.deny()?;
        labelled.planned()
    }

    fn unplanned(net: Net, policy: Policy, marks: Marks) -> Self {
        let (notes, releases, denied, plans, sources) = Default::default();
        Self { policy, net, notes, releases, marks, denied, plans, sources }
    }

    /// Takes out of the net what the policy denies.
    fn deny(&mut self) -> Result<()> {
        self.denied = denial::resolve(&self.net, &self.policy.denials)?;
        if self.denied.is_empty() {
            return Ok(());
        }
        // Two facts may share a use, which then stays unless both are denied.
        let assumed = self.net.facts(Basis::Assumed);
        assumed.iter().for_each(|fact| self.net.suppose(fact, false));
        self.facts(Basis::Assumed).iter().for_each(|fact| self.net.suppose(fact, true));
        let facts = [assumed, self.net.facts(Basis::Unknown)].concat();
        for (denied, denial) in self.denied.iter().zip(&self.policy.denials) {
            let name = denial.elements.first().map_or("", |name| &name.text);
            let (kind, code, text) = match facts.iter().filter(|fact| denied.covers(fact)).count() {
                0 => (
                    NoteKind::Warning,
                    "unused-denial",
                    format!("nothing that is denied of '{name}' is assumed or unknown"),
                ),
                count => (
                    NoteKind::Assumption,
                    "denied",
                    format!("the policy denies {} about '{name}'", names::counted(count, "supposition")),
                ),
            };
            self.notes.push(Note { kind, code, text, origin: denial.origin.clone() });
        }
        Ok(())
    }

    /// Labels the net, and settles which parts there are.
    fn planned(mut self) -> Result<Self> {
        let cuts = self.policy.levels.cuts(self.marks.used());
        let labelling = self.marks.cut(&self.net, &self.policy.levels, cuts[0]);
        labelling.apply(&mut self.net);
        let (plans, notes) = plan::all(&self.net, &self.policy, &cuts)?;
        self.notes.extend(notes);
        if let Some(file) = self.policy.files.first().filter(|_| plans[0].kind == Kind::Labels) {
            self.notes.extend(misspelt::suspects(&self.net, &file.path, &labelling));
        }
        (self.plans, self.releases) = plan::shared(plans, &self)?;
        Ok(self)
    }

    /// Fails if the policy means nothing under `classification`.
    pub(crate) fn admits(&self, classification: Classification) -> Result<()> {
        let cause = "a release must follow a secret's copies, which --classification static does not";
        let release = self.releases.first().filter(|_| classification == Classification::Static);
        release.map_or(Ok(()), |release| Err(release.origin.error(cause)))
    }

    /// Makes each part in turn. There is at least one.
    pub(crate) fn parts(&self) -> impl ExactSizeIterator<Item = Result<Part>> {
        self.plans.iter().map(|plan| self.make(plan))
    }

    /// The part called `name`; without a name, the only one.
    pub(crate) fn part(&self, name: Option<&str>) -> Result<Part> {
        let known = self.plans.iter().map(|plan| plan.name.as_str());
        match (name, self.plans.as_slice()) {
            (None, [only]) => self.make(only),
            (None, _) => {
                let all = known.collect::<Vec<_>>().join(", ");
                Err(Error::usage(format!("the policy gives several labellings; choose one with --requirement: {all}")))
            }
            (Some(name), plans) => match plans.iter().find(|plan| plan.name == name) {
                Some(plan) => self.make(plan),
                None => Err(Error::usage(names::unknown("requirement", name, known))),
            },
        }
    }

    /// The net of `strategy`, and the labelling that it is to bear.
    fn labelling(&self, strategy: &Strategy) -> (Net, Labelling) {
        let base = &self.net;
        match strategy {
            Strategy::Cut(cut) => (base.clone(), self.marks.cut(base, &self.policy.levels, *cut)),
            Strategy::Column(column) => (base.clone(), column.labelling(base)),
            Strategy::Instances(instances) => instances.expand(base),
            Strategy::Tenant(ownership, tenant) => (base.clone(), ownership.labelling(base, *tenant)),
            Strategy::Conflict(_) | Strategy::Made(_) => (base.clone(), Labelling::downgraders(base)),
        }
    }

    fn make(&self, plan: &Plan) -> Result<Part> {
        if let Strategy::Made(part) = &*plan.strategy {
            return Ok((**part).clone());
        }
        let (mut net, mut labelling) = self.labelling(&plan.strategy);
        let (mut derived, mut released) = (labelling.apply(&mut net), FxHashSet::default());
        if let Some(share) = &plan.share {
            let trusted = net.transitions.map(|transition| transition.label == Some(Label::Downgrade));
            share.narrow(&mut net, &mut labelling);
            derived = labelling.apply(&mut net);
            let releases = |&id: &TransitionId| !trusted[id] && net.transitions[id].label == Some(Label::Downgrade);
            released.extend(net.transitions.ids().filter(releases));
        }
        let secrets = Secret::all(&net, &labelling);
        labelling.hide_choices(&mut net, &mut derived);
        let monitor = match &*plan.strategy {
            Strategy::Conflict(conflict) => Some(conflict.watch(&mut net)?),
            _ => None,
        };
        if self.policy.untimed && monitor.is_none() {
            timing::close_regions(&mut net);
        }
        let (name, kind, demand) = (plan.name.clone(), plan.kind, plan.demand.clone());
        Ok(Part { name, kind, demand, net, derived, secrets, released, monitor })
    }
}
