//! The policy file, and the labellings that it asks for.
//!
//! A model and a policy give one or more [`Part`]s: a labelled net for each cut of the levels and
//! each requirement. Each part is certified on its own.

mod conflict;
mod document;
mod file;
mod instances;
mod labelling;
mod levels;
mod matrix;
mod misspelt;
mod plan;
mod requirement;
pub(crate) mod secrets;
pub(crate) mod select;
mod tables;
mod template;
mod tenants;
mod waiver;

pub(crate) use conflict::{Alarm, Monitor};
pub(crate) use file::Policy;
pub(crate) use labelling::Derived;
pub(crate) use requirement::Kind;
pub(crate) use template::template;
pub(crate) use waiver::{Breach, Rule, Waiver};

use crate::criteria::{Criterion, Leak, Node, Question};
use crate::error::{Error, Origin, Result};
use crate::names;
use crate::net::{Classification, Element, Label, Net, Note};
use labelling::Labelling;
use plan::{Plan, Strategy};
use std::path::{Path, PathBuf};
use tables::Marks;

/// A model with its policy, every name resolved.
pub(crate) struct Labelled {
    pub(crate) policy: Policy,
    /// The model under the policy's own tables (under their first cut, if there are several), with
    /// every element still its own activity. It is what analyses other than `check` read.
    pub(crate) net: Net,
    /// What the requirements assume or leave out.
    pub(crate) notes: Vec<Note>,
    marks: Marks,
    plans: Vec<Plan>,
}

/// One labelled net to certify.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// Unique among the parts; a violation's `requirement`.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// What must hold, as a clause.
    pub(crate) demand: String,
    pub(crate) net: Net,
    pub(crate) derived: Derived,
    /// For separation of duty and Chinese walls: what was added to the net.
    pub(crate) monitor: Option<Monitor>,
}

impl Part {
    /// What to ask of this part's net when the user asks `asked`.
    pub(crate) fn question(&self, asked: &Question) -> Question {
        match self.monitor {
            Some(_) => Question { criteria: vec![Criterion::NoRead], classification: Classification::Static },
            None => asked.clone(),
        }
    }

    /// A model without any label would pass whatever it does.
    pub(crate) fn require_labels(&self) -> Result<()> {
        let net = &self.net;
        let labelled = net.colours.iter().any(|colour| colour.label.is_some())
            || net.subjects.iter().any(|subject| subject.clearance.is_some())
            || net.transitions.iter().any(|transition| transition.label.is_some());
        if labelled {
            return Ok(());
        }
        let file = net.files.first().map_or(&net.name, |file| &file.path);
        Err(Origin { file: file.as_str().into(), line: 0 }.error(
            "nothing is labelled High, Low or Downgrade, so there is nothing to certify; \
             give a policy with --policy (`ifcert policy init MODEL` writes one to start from)",
        ))
    }

    /// The activities that are trusted to release secrets, perhaps repeatedly.
    pub(crate) fn downgraders(&self) -> impl Iterator<Item = &Element> {
        let trusted = self.net.transitions.iter().filter(|transition| transition.label == Some(Label::Downgrade));
        trusted.map(|transition| &self.net.activities[transition.activity].element)
    }

    /// The conflict that `leak` stands for, in a monitored net.
    pub(crate) fn alarm(&self, leak: &Leak) -> Option<Alarm> {
        let Node::Activity(alarm) = leak.target else { return None };
        self.monitor.as_ref()?.alarms.get(&alarm).copied()
    }

    pub(crate) fn breach(&self, leak: &Leak) -> Breach<'_> {
        let element = |node: Node| node.element(&self.net);
        match self.alarm(leak) {
            Some(alarm) => Breach {
                rule: if self.kind == Kind::ChineseWall { Rule::ChineseWall } else { Rule::SeparationOfDuty },
                source: element(alarm.first),
                target: element(alarm.second),
                via: Some(&self.net.subjects[alarm.subject].element),
            },
            None => Breach {
                rule: Rule::Flow(leak.criterion),
                source: element(leak.source),
                target: element(leak.target),
                via: leak.via.map(element),
            },
        }
    }
}

pub(crate) fn load(models: &[PathBuf], policy: Option<&Path>) -> Result<Labelled> {
    let policy = Policy::read(policy)?;
    Labelled::new(crate::formats::load(models, &policy.corrections)?, policy)
}

/// The one net that analyses other than `check` read. See [`Labelled::net`].
pub(crate) fn load_net(models: &[PathBuf], policy: Option<&Path>) -> Result<Net> {
    Ok(load(models, policy)?.net)
}

impl Labelled {
    /// `net` was compiled with the policy's corrections.
    pub(crate) fn new(mut net: Net, policy: Policy) -> Result<Self> {
        tables::assign_performers(&mut net, &policy.performers)?;
        tables::assign_deletes(&mut net, &policy.deletes)?;
        let marks = Marks::resolve(&net, &policy)?;
        let cuts = policy.levels.cuts(marks.used());
        let labelling = marks.cut(&net, &policy.levels, cuts[0]);
        labelling.apply(&mut net);
        let (plans, mut notes) = plan::all(&net, &policy, &cuts)?;
        if let Some(file) = policy.files.first().filter(|_| plans[0].kind == Kind::Labels) {
            notes.extend(misspelt::suspects(&net, &file.path, &labelling));
        }
        Ok(Self { policy, net, notes, marks, plans })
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

    fn make(&self, plan: &Plan) -> Result<Part> {
        let base = &self.net;
        let (mut net, labelling) = match &plan.strategy {
            Strategy::Cut(cut) => (base.clone(), self.marks.cut(base, &self.policy.levels, *cut)),
            Strategy::Column(column) => (base.clone(), column.labelling(base)),
            Strategy::Instances(instances) => instances.expand(base),
            Strategy::Tenant(ownership, tenant) => (base.clone(), ownership.labelling(base, *tenant)),
            Strategy::Conflict(_) => (base.clone(), Labelling::downgraders(base)),
        };
        let mut derived = labelling.apply(&mut net);
        labelling.hide_choices(&mut net, &mut derived);
        let monitor = match &plan.strategy {
            Strategy::Conflict(conflict) => Some(conflict.watch(&mut net)?),
            _ => None,
        };
        Ok(Part { name: plan.name.clone(), kind: plan.kind, demand: plan.demand.clone(), net, derived, monitor })
    }
}
