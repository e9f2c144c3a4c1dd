//! Whether a process or a net always ends well: see [`LabelledModel::soundness`].

use super::run::Runs;
use super::{Element, LabelledModel, Options, Report, Run};
use crate::analysis::soundness::{self, Answer};
use crate::error::Result;
use crate::report;

/// The four properties, each `None` if it stayed undecided. The verdict is that of the last three.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Soundness {
    /// The verdict, the notes and the written forms.
    pub report: Report,
    /// No place or flow ever holds two tokens.
    pub safeness: Option<bool>,
    /// An end can always be reached.
    pub option_to_complete: Option<bool>,
    /// No end is reached twice, or with tokens left behind.
    pub proper_completion: Option<bool>,
    /// Every activity can run.
    pub no_dead_activities: Option<bool>,
    /// One for each of the first three properties that fails.
    pub failures: Vec<Failure>,
    /// The activities that can never run.
    pub dead_activities: Vec<Element>,
}

/// A run that breaks a property.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// What goes wrong at its end.
    pub fault: Fault,
    /// Where the offending tokens then lie.
    pub places: Vec<Element>,
    /// The run.
    pub witness: Run,
}

mirror! {
    /// What goes wrong.
    Fault from (soundness::Fault) {
        /// A place or flow holds two tokens.
        Unsafe,
        /// Nothing can happen, and the run is not complete.
        Deadlock,
        /// Something may still happen, but the run can never complete.
        Livelock,
        /// An end is reached twice.
        EndsTwice,
        /// The end is reached while other tokens are left.
        Leftovers,
    }
}

impl LabelledModel {
    /// Decides safeness, option to complete, proper completion and dead activities. It stops once the model is known
    /// to be both unsafe and unsound.
    pub fn soundness(&self, options: &Options) -> Result<Soundness> {
        options.run(|budget| {
            let net = &self.0.net;
            let found = soundness::check(net, false, budget);
            let mut runs = Runs::default();
            let failure = |failure: &soundness::Failure| Failure {
                fault: Fault::of(failure.fault),
                places: failure.places.iter().map(|&place| Element::of(&net.places[place].element)).collect(),
                witness: runs.of(net, &failure.run),
            };
            let answers = [&found.option_to_complete, &found.proper_completion, &found.safeness];
            let dead = found.no_dead_activities.failure().into_iter().flatten();
            let [option_to_complete, proper_completion, no_dead_activities] = found.verdicts();
            Ok(Soundness {
                report: Report::of(&report::sound::report(net, &found), options)?,
                safeness: found.safeness.decided(),
                option_to_complete,
                proper_completion,
                no_dead_activities,
                failures: answers.into_iter().filter_map(Answer::failure).map(failure).collect(),
                dead_activities: dead.map(|&activity| Element::of(&net.activities[activity].element)).collect(),
            })
        })
    }
}
