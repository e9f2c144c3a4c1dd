//! The policy file, and the labellings that it asks for.
//!
//! A model and a policy give one or more [`Part`]s: a labelled net for each cut of the levels and
//! each requirement. Each part is certified on its own.

mod document;
mod file;
mod labelling;
mod levels;
pub(crate) mod select;
mod tables;

pub(crate) use file::Policy;
pub(crate) use labelling::Derived;

use crate::criteria::Question;
use crate::error::{Error, Result};
use crate::names;
use crate::net::{Level, Net, NoteKind};
use levels::Rank;
use std::path::{Path, PathBuf};
use tables::Marks;

/// A model with its policy, every name resolved.
pub(crate) struct Labelled {
    pub(crate) policy: Policy,
    /// The model under the policy's own tables (under their first cut, if there are several), with
    /// every element still its own activity. It is what analyses other than `check` read.
    pub(crate) net: Net,
    marks: Marks,
    plans: Vec<Plan>,
}

/// A part before its net is made: there may be hundreds.
struct Plan {
    name: String,
    cut: Rank,
}

/// One labelled net to certify.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// Unique among the parts; a violation's `requirement`.
    pub(crate) name: String,
    pub(crate) net: Net,
    pub(crate) derived: Derived,
}

impl Part {
    /// What to ask of this part's net when the user asks `asked`.
    pub(crate) fn question(&self, asked: &Question) -> Question {
        asked.clone()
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
        let added = tables::assign_performers(&mut net, &policy.performers)?;
        let marks = Marks::resolve(&net, &policy)?;
        let cuts = policy.levels.cuts(marks.used());
        let labelling = marks.cut(&policy.levels, cuts[0]);
        labelling.apply(&mut net);
        for id in added.into_iter().filter(|&id| labelling.subjects[id].is_none()) {
            let element = net.subjects[id].element.clone();
            let text = format!("the performer '{}' is new and has no clearance, so it is neutral", element.id);
            net.note(NoteKind::Warning, "new-performer", &element.origin, text);
        }
        let name = |cut| match policy.levels.are_named() || cut != Level::High.into() {
            true => format!("level:{}", policy.levels.name(cut)),
            false => "labels".to_owned(),
        };
        let plans = cuts.into_iter().map(|cut| Plan { name: name(cut), cut }).collect();
        Ok(Self { policy, net, marks, plans })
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
        let mut net = self.net.clone();
        let labelling = self.marks.cut(&self.policy.levels, plan.cut);
        let mut derived = labelling.apply(&mut net);
        labelling.hide_choices(&mut net, &mut derived);
        Ok(Part { name: plan.name.clone(), net, derived })
    }
}
