//! The stored form of a certificate (Wonnemann, section 3.6), written and read back. It names
//! everything by its id in the user's file. docs/certificate.md describes it.

use crate::criteria::{Criterion, Grade, Leak, Node, Violation, Witness};
use crate::net::{ActivityId, Classification, Element, InputFile, ModeId, Net, NoteKind};
use crate::policy::baseline::Key;
use crate::policy::{self, Kind, Part, Policy, Rule};
use crate::verdict::Verdict;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Counts the releases that changed what net, or which assumptions, a model is translated to.
/// A certificate with a lower number may need new witnesses and evidence.
pub(crate) const TRANSLATION: u32 = 2;

/// The fields that make a claim. Others, such as the statistics, are passed over.
#[derive(Debug, Deserialize)]
pub(crate) struct Certificate<'a> {
    pub(crate) verdict: Verdict,
    /// The first release wrote none.
    #[serde(default)]
    pub(crate) translation: u32,
    pub(crate) models: Vec<File>,
    pub(crate) policy: Vec<File>,
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) classification: Classification,
    pub(crate) complete: bool,
    pub(crate) downgraders: Vec<String>,
    pub(crate) requirements: Vec<Requirement>,
    #[serde(borrow)]
    pub(crate) violations: Vec<Entry<'a>>,
    /// The violations that a further labelling of their requirement has too, with witnesses in its net.
    #[serde(borrow, default)]
    pub(crate) repeated: Vec<Entry<'a>>,
    #[serde(default)]
    pub(crate) releases: Vec<Release>,
    pub(crate) timing: Option<String>,
    #[serde(default)]
    pub(crate) strict: bool,
    pub(crate) questions: Option<Vec<IgnoredAny>>,
    pub(crate) baseline: Option<File>,
    #[serde(default)]
    pub(crate) notes: Vec<StatedNote>,
}

/// A release of the policy, with the ids that its names select.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Release {
    data: Vec<String>,
    activities: Vec<String>,
    subjects: Vec<String>,
    at: Vec<String>,
    /// `None` is every observer.
    to: Option<Vec<String>>,
    reason: String,
}

impl Release {
    pub(crate) fn all(releases: &[policy::Release]) -> Vec<Self> {
        let new = |policy::Release { data, activities, subjects, at, to, reason, .. }: &policy::Release| {
            let [data, activities, subjects, at, to] = [data, activities, subjects, at, to].map(|list| ids(list));
            Self { data, activities, subjects, at, to: Some(to).filter(|to| !to.is_empty()), reason: reason.clone() }
        };
        releases.iter().map(new).collect()
    }
}

pub(crate) fn ids(elements: &[Element]) -> Vec<String> {
    elements.iter().map(|element| element.id.clone()).collect()
}

#[derive(Debug, Deserialize)]
pub(crate) struct StatedNote {
    pub(crate) kind: NoteKind,
    pub(crate) code: String,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) sha256: String,
}

impl File {
    pub(crate) fn all(files: &[InputFile]) -> Vec<Self> {
        files.iter().map(|file| Self { path: file.path.clone(), sha256: file.sha256.clone() }).collect()
    }
}

/// The result of one [`Part`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) verdict: Verdict,
    /// Why its list of violations is incomplete, if it is.
    pub(crate) reason: Option<String>,
    pub(crate) states: Option<String>,
    /// The most tokens in each of [`Net::cells_to_complement`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) bounds: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry<'a> {
    pub(crate) criterion: Rule,
    pub(crate) source: String,
    pub(crate) target: String,
    pub(crate) via: Option<String>,
    pub(crate) grade: Option<Grade>,
    pub(crate) requirement: String,
    /// The waiver's reason.
    pub(crate) waived: Option<String>,
    #[serde(borrow)]
    pub(crate) witness: Runs<'a>,
}

/// A [`Witness`] by ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Runs<'a> {
    initial: usize,
    #[serde(borrow)]
    run: Vec<StoredStep<'a>>,
    chain: Vec<usize>,
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    alternative: Option<Vec<StoredStep<'a>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    alternative_chain: Vec<usize>,
    /// For a conflict, the run of the monitored net that `run` is taken from.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    monitored: Option<Vec<StoredStep<'a>>>,
}

/// A step of a run, as every JSON result names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredStep<'a> {
    #[serde(borrow)]
    transition: Cow<'a, str>,
    mode: usize,
}

pub(crate) fn steps_json<'a>(net: &'a Net, run: &[ModeId]) -> Vec<StoredStep<'a>> {
    let id = |mode| Cow::from(&net.activities[net.activity_of(mode)].element.id);
    run.iter().map(|&mode| StoredStep { transition: id(mode), mode: net.mode_number(mode) }).collect()
}

impl<'a> Entry<'a> {
    pub(crate) fn new(policy: &Policy, part: &'a Part, violation: &Violation) -> Self {
        let (net, witness) = (&part.net, &violation.witness);
        let runs = match &part.monitor {
            Some(monitor) => {
                let (run, chain) = monitor.project(&witness.run, net);
                Runs {
                    run: steps_json(net, &run),
                    chain,
                    monitored: Some(steps_json(net, &witness.run)),
                    ..Runs::default()
                }
            }
            None => Runs {
                run: steps_json(net, &witness.run),
                chain: witness.chain.clone(),
                alternative: witness.alternative.as_ref().map(|run| steps_json(net, run)),
                alternative_chain: witness.alternative_chain.clone(),
                ..Runs::default()
            },
        };
        let breach = part.breach(&violation.leak);
        Self {
            criterion: breach.rule,
            source: breach.source.id.clone(),
            target: breach.target.id.clone(),
            via: breach.via.map(|via| via.id.clone()),
            // A monitor guesses, so how surely its alarm sounds says nothing of the model.
            grade: violation.grade.filter(|_| part.monitor.is_none()),
            requirement: part.name.clone(),
            waived: policy.waiver(&part.name, &breach).map(|waiver| waiver.reason.clone()),
            witness: Runs { initial: witness.initial, ..runs },
        }
    }

    /// What it is known by in all labellings of its requirement, and in other versions of the model.
    pub(crate) fn identity(&self) -> Key {
        Key::new(self.key(), &self.requirement)
    }

    /// As [`crate::policy::Breach::key`].
    pub(crate) fn key(&self) -> (Rule, &str, &str, Option<&str>) {
        (self.criterion, &self.source, &self.target, self.via.as_deref())
    }
}

/// Turns the entries of one part back into violations of its net.
pub(crate) struct EntryReader<'a> {
    part: &'a Part,
    activities: FxHashMap<&'a str, ActivityId>,
}

impl<'a> EntryReader<'a> {
    pub(crate) fn new(part: &'a Part) -> Self {
        let firing = part.net.activities.entries().filter(|(_, activity)| !activity.modes.is_empty());
        Self { part, activities: firing.map(|(id, activity)| (activity.element.id.as_str(), id)).collect() }
    }

    /// The first reading of `entry` that `replay` accepts. There may be several, since colours and
    /// places can share an id. A reading has exactly the entry's ids and runs.
    pub(crate) fn violation(
        &self,
        entry: &Entry,
        replay: impl Fn(&Leak, &Witness) -> Result<(), String>,
    ) -> Result<Violation, String> {
        let (leaks, witness) = match entry.criterion {
            Rule::Flow(criterion) if self.part.monitor.is_none() => self.flow(criterion, entry)?,
            _ => self.conflict(entry)?,
        };
        let mut fault = "its source, target or via is not that of its run".to_owned();
        for leak in leaks.into_iter().filter(|leak| self.part.breach(leak).key() == entry.key()) {
            match replay(&leak, &witness) {
                Ok(()) => return Ok(Violation { leak, grade: entry.grade, witness }),
                Err(cause) => fault = cause,
            }
        }
        Err(fault)
    }

    fn run(&self, run: &[StoredStep]) -> Result<Vec<ModeId>, String> {
        let mode = |step: &StoredStep| {
            let modes = &self.part.net.activities[self.activity(&step.transition)?].modes;
            modes.get(step.mode).copied().ok_or_else(|| format!("'{}' has no mode {}", step.transition, step.mode))
        };
        run.iter().map(mode).collect()
    }

    fn activity(&self, id: &str) -> Result<ActivityId, String> {
        self.activities.get(id).copied().ok_or_else(|| format!("the model has no transition '{id}'"))
    }

    fn flow(&self, criterion: Criterion, entry: &Entry) -> Result<(Vec<Leak>, Witness), String> {
        let (net, runs) = (&self.part.net, &entry.witness);
        let witness = Witness {
            initial: runs.initial,
            run: self.run(&runs.run)?,
            chain: runs.chain.clone(),
            alternative: runs.alternative.as_deref().map(|run| self.run(run)).transpose()?,
            alternative_chain: runs.alternative_chain.clone(),
        };
        // Every colour and place of a violation is one that the ends of its chain touch.
        let ends = [witness.chain.first().and_then(|&at| witness.run.get(at)), witness.run.last()];
        let mut touched = Vec::new();
        for &id in ends.into_iter().flatten() {
            let mode = &net.modes[id];
            let data = mode.reads.iter().chain(&mode.writes).chain(&net.transition_of(id).guard);
            touched.extend(data.map(|&colour| Node::Colour(colour)));
            let cells = mode.takes.iter().chain(&mode.gives).map(|&(cell, _)| cell).chain(mode.resets.iter().copied());
            touched.extend(cells.map(|cell| Node::Place(net.cells[cell].place)));
        }
        touched.sort_unstable();
        touched.dedup();
        let named = |id: &str| {
            let others = touched.iter().copied().filter(|node| node.element(net).id == id);
            others.chain(self.activity(id).map(Node::Activity)).collect::<Vec<_>>()
        };
        let vias = entry.via.as_deref().map_or(vec![None], |id| named(id).into_iter().map(Some).collect());
        let mut leaks = Vec::new();
        for source in named(&entry.source) {
            for target in named(&entry.target) {
                leaks.extend(vias.iter().map(|&via| Leak { criterion, source, target, via }));
            }
        }
        Ok((leaks, witness))
    }

    fn conflict(&self, entry: &Entry) -> Result<(Vec<Leak>, Witness), String> {
        let (net, runs) = (&self.part.net, &entry.witness);
        let monitor = self.part.monitor.as_ref().ok_or("its criterion is not one of its requirement")?;
        let run = self.run(runs.monitored.as_deref().unwrap_or_default())?;
        let alarm = net.activity_of(*run.last().ok_or("its monitored run is missing")?);
        if monitor.project(&run, net) != (self.run(&runs.run)?, runs.chain.clone()) {
            return Err("its run is not that of its monitor".to_owned());
        }
        let (source, target) = (Node::Colour(monitor.signal), Node::Activity(alarm));
        let witness = Witness { initial: runs.initial, chain: vec![run.len() - 1], run, ..Witness::default() };
        Ok((vec![Leak { criterion: Criterion::NoRead, source, target, via: None }], witness))
    }
}
