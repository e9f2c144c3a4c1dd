//! Data-flow errors (Heinze, Amme and Moser): an estimate from the CSSA form of the net's graph,
//! and then an exact pass on the reachable states that discards each estimate or gives it a run.

mod accesses;
mod concurrency;
mod cssa;
mod estimate;
mod exact;
mod graph;
mod order;
mod outside;
mod sets;
#[cfg(test)]
mod tests;

use crate::budget::{Budget, Stop};
use crate::net::{ActivityId, ColourId, ModeId, Net};
use accesses::Accesses;
use std::collections::BTreeMap;

/// The anti-patterns of the paper's Table 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// Read or deleted while it has no value
    Missing,
    /// Written, and then not read
    Redundant,
    /// Written, and written again before it is read
    Overwritten,
    /// Used while a parallel activity writes or deletes it
    Inconsistent,
    /// Written, and still there at the end
    NeverDeleted,
    /// Deleted when it is deleted already
    DeletedTwice,
    /// Read for the last time, and not deleted at once
    DeletedLate,
}

impl Kind {
    pub(crate) const ALL: [Self; 7] = [
        Self::Missing,
        Self::Redundant,
        Self::Overwritten,
        Self::Inconsistent,
        Self::NeverDeleted,
        Self::DeletedTwice,
        Self::DeletedLate,
    ];

    fn is_about_deleting(self) -> bool {
        self >= Self::NeverDeleted
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Certainty {
    Possible,
    /// It happens whichever way the process gets to the activity, and goes on from it.
    Certain,
}

/// What identifies a finding. Of the copies of a variable, `data` is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Error {
    pub(crate) kind: Kind,
    pub(crate) data: ColourId,
    pub(crate) activity: ActivityId,
}

#[derive(Clone, Debug)]
pub(crate) struct Witness {
    pub(crate) run: Vec<ModeId>,
    /// The position of the finding's own activity in `run`.
    pub(crate) at: usize,
    /// The run's last step is another activity's part in the error: the overwriting, or the race.
    pub(crate) other: Option<ActivityId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) error: Error,
    pub(crate) certainty: Certainty,
    /// `None` if the exact pass was not asked for, or did not get to it.
    pub(crate) witness: Option<Witness>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// Without any: all, but those about deleting only if the model deletes something.
    pub(crate) kinds: Vec<Kind>,
    /// Also those about deleting, whatever the model does.
    pub(crate) deletion: bool,
    /// Stop after the estimate.
    pub(crate) fast: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) kinds: Vec<Kind>,
    /// How many data were looked at.
    pub(crate) data: usize,
    /// The variables that are taken to be given when the process starts.
    pub(crate) parameters: Vec<ColourId>,
    /// Sorted, each error once.
    pub(crate) findings: Vec<Finding>,
    /// The estimates that no run bears out.
    pub(crate) discarded: Vec<Error>,
    /// Set if some finding is neither shown nor discarded, or if there was no estimate at all.
    pub(crate) stop: Option<Stop>,
}

/// What is known of one error, over all the firings of its activity.
#[derive(Clone, Debug, Default)]
struct Tally {
    happens: bool,
    /// The activity can also fire without the error.
    avoidable: bool,
}

impl Tally {
    fn certainty(&self) -> Certainty {
        if self.avoidable { Certainty::Possible } else { Certainty::Certain }
    }
}

pub(crate) fn analyse(whole: &Net, options: &Options, budget: &Budget) -> Outcome {
    let net = &*whole.without_precautions();
    let mut accesses = Accesses::of(net);
    let wanted = |kind: &Kind| match kind.is_about_deleting() {
        true if options.deletion => true,
        _ if !options.kinds.is_empty() => options.kinds.contains(kind),
        deleting => !deleting || accesses.delete_something(),
    };
    let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(wanted).collect();
    let mut outcome = Outcome { kinds, data: accesses.data().count(), ..Outcome::default() };
    outcome.stop = search(&mut accesses, options.fast, &mut outcome, budget).err();
    outcome.findings.retain(|finding| outcome.discarded.binary_search(&finding.error).is_err());
    outside::doubt(&accesses, whole, &mut outcome.findings);
    outcome
}

/// Starts over whenever either pass shows a variable to be a parameter.
fn search(accesses: &mut Accesses, fast: bool, outcome: &mut Outcome, budget: &Budget) -> Result<(), Stop> {
    loop {
        budget.phase("estimating the data-flow errors");
        (outcome.findings, outcome.discarded) = Default::default();
        let estimates: BTreeMap<Error, Certainty> = estimate::errors(accesses, &outcome.kinds, budget)?;
        outcome.findings =
            estimates.into_iter().map(|(error, certainty)| Finding { error, certainty, witness: None }).collect();
        let mut parameters = outside::parameters(accesses, &outcome.findings);
        if parameters.is_empty() && !fast && !outcome.findings.is_empty() {
            exact::refine(accesses, &mut outcome.findings, &mut outcome.discarded, budget)?;
            parameters = outside::parameters(accesses, &outcome.findings);
        }
        if parameters.is_empty() {
            return Ok(());
        }
        parameters.iter().for_each(|&colour| accesses.starts_set[colour] = true);
        outcome.parameters.extend(parameters.into_iter().filter(|&colour| accesses.first_copy(colour) == colour));
    }
}
