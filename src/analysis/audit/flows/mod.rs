//! Who can learn what, before anything is labelled: each pair of a datum and a subject that `check`
//! would fault if that datum alone were High and that subject alone Low.
//!
//! A check for each pair would be thousands of checks. So the net's graph first rules out what it can,
//! and random runs confirm what they can, for all data at once. A directed search settles most of the others,
//! and only the rest goes to the engine.

mod runs;
mod search;
#[cfg(test)]
mod tests;
mod ways;

use super::trail;
use super::trials::{Trials, unless_stopped};
use crate::analysis::certify::Request;
use crate::analysis::parallel::in_parallel;
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Node};
use crate::error::{Error, Result};
use crate::net::reach::Reach;
use crate::net::{Arcs, BLACK, Colour, ColourId, Element, Level, Net, SubjectId, Table};
use crate::policy::{Labelled, Part, Secret};
use crate::tuning::{FIRST_EFFORT, OPTIONAL_EFFORT};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use search::Search;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum How {
    /// It reads the datum, or a copy of it.
    Reads,
    /// Any other criterion is broken.
    Infers,
}

pub(crate) struct Flows {
    pub(crate) data: Vec<Element>,
    pub(crate) subjects: Vec<Element>,
    /// By subject.
    columns: Vec<Column>,
    /// Why some pairs are undecided.
    pub(crate) stop: Option<Stop>,
}

impl Flows {
    /// What is known of a pair, by their positions.
    pub(crate) fn how(&self, datum: usize, subject: usize) -> Option<How> {
        let Column { reads, learns, .. } = &self.columns[subject];
        learns.contains(datum).then(|| if reads.contains(datum) { How::Reads } else { How::Infers })
    }

    /// An undecided pair may flow although none is known, or be read although it is only known to be inferred.
    pub(crate) fn is_decided(&self, datum: usize, subject: usize) -> bool {
        let Column { reads, learns, may_read, may_learn, .. } = &self.columns[subject];
        reads[datum] == may_read[datum] && learns[datum] == may_learn[datum]
    }
}

/// One subject, with sets of data. What is shown grows, and what is not ruled out shrinks, until they meet.
struct Column {
    /// The subject and its lanes.
    members: Table<SubjectId, bool>,
    reads: FixedBitSet,
    learns: FixedBitSet,
    may_read: FixedBitSet,
    may_learn: FixedBitSet,
}

impl Column {
    fn is_settled(&self) -> bool {
        self.reads == self.may_read && self.learns == self.may_learn
    }

    fn has(&self, subject: Option<SubjectId>) -> bool {
        subject.is_some_and(|id| self.members[id])
    }
}

/// The model without any label. Colours that share an id are one datum.
struct Blank {
    part: Part,
    data: Vec<Vec<ColourId>>,
}

/// `labelled` has a policy that [`crate::policy::Policy::without_labels`] gave.
pub(crate) fn flows(labelled: &Labelled, request: &Request, budget: &Budget) -> Result<Flows> {
    of_blank(&Blank::new(labelled.part(None)?.unlabelled()), request, budget)
}

fn of_blank(blank: &Blank, request: &Request, budget: &Budget) -> Result<Flows> {
    let (net, reach) = (&blank.part.net, Reach::new(&blank.part.net));
    let mut columns = blank.columns(&reach);
    let jobs = request.options.jobs;
    let mut decide = || {
        budget.phase("playing runs");
        runs::confirm(blank, &mut columns, jobs, budget).map_err(Error::stopped)?;
        budget.phase("checking the pairs that are left");
        let arcs = Arcs::of(net);
        let mut search = arcs.as_ref().map(|arcs| Search::new(blank, arcs, &reach));
        let mut alone = Trials::new(request, None, budget).request(&Criterion::ALL);
        alone.options.jobs = 1;
        // A few pairs can be far harder than all others, and must not use up the time for those.
        for most_effort in [Some(FIRST_EFFORT), Some(OPTIONAL_EFFORT), None] {
            search.iter_mut().try_for_each(|search| search.narrow(&mut columns, budget)).map_err(Error::stopped)?;
            let trials = Trials { most_effort, ..Trials::new(&alone, None, budget) };
            let open = columns.iter_mut().filter(|column| !column.is_settled());
            let settled = in_parallel(open, jobs, |column| blank.settle(&reach, column, &trials));
            settled.map_err(Error::stopped)?.into_iter().collect::<Result<()>>()?;
        }
        Ok(())
    };
    let stop = unless_stopped(decide())?.err();
    let data = blank.data.iter().map(|colours| net.colours[colours[0]].element.clone()).collect();
    Ok(Flows { data, subjects: net.subjects.iter().map(|subject| subject.element.clone()).collect(), columns, stop })
}

fn unless_too_dear<T>(result: Result<T>, trials: &Trials) -> Result<Option<T>> {
    match result {
        Err(Error { stop: Some(Stop::Limit(_)), .. }) if trials.most_effort.is_some() => Ok(None),
        other => other.map(Some),
    }
}

impl Blank {
    fn new(part: Part) -> Self {
        let (mut data, mut by_id) = (Vec::<Vec<ColourId>>::new(), FxHashMap::default());
        for (id, colour) in part.net.colours.entries().filter(|&(id, _)| id != BLACK) {
            let at = *by_id.entry(&colour.element.id).or_insert(data.len());
            data.resize(data.len().max(at + 1), Vec::new());
            data[at].push(id);
        }
        Self { part, data }
    }

    /// With all that the graph leaves room for.
    fn columns(&self, reach: &Reach) -> Vec<Column> {
        let (net, none) = (&self.part.net, FixedBitSet::with_capacity(self.data.len()));
        let around = |id: SubjectId| std::iter::successors(Some(id), |&id| net.subjects[id].parent);
        let column = |pool| {
            let members = net.subjects.ids().map(|id| around(id).any(|outer| outer == pool)).collect();
            Column {
                members,
                reads: none.clone(),
                learns: none.clone(),
                may_read: none.clone(),
                may_learn: none.clone(),
            }
        };
        let mut columns: Vec<Column> = net.subjects.ids().map(column).collect();
        for (datum, colours) in self.data.iter().enumerate() {
            let copies = reach.copies(colours.iter().copied());
            let owners = self.owners(reach, datum, &copies);
            let copies = || net.colours.ids().filter(|&colour| copies[colour]);
            let performer = |&mode| net.transition_of(mode).subject;
            for reader in copies().flat_map(|colour| reach.readers(colour)).filter_map(performer).flat_map(around) {
                columns[reader.0 as usize].may_read.insert(datum);
                columns[reader.0 as usize].may_learn.insert(datum);
            }
            let chains = reach.chains(copies().flat_map(|colour| reach.deciders(colour)).copied());
            let viewers =
                net.modes.ids().filter(|&mode| chains[mode]).filter_map(|mode| net.transition_of(mode).subject);
            owners.chain(viewers).flat_map(around).for_each(|id| columns[id.0 as usize].may_learn.insert(datum));
        }
        columns
    }

    fn labelled(&self, data: impl IntoIterator<Item = usize>, column: &Column) -> Labelled {
        Labelled::alone(self.part_for(data, column))
    }

    fn part_for(&self, data: impl IntoIterator<Item = usize>, column: &Column) -> Part {
        let mut part = self.part.clone();
        let net: &mut Net = &mut part.net;
        net.subjects
            .ids()
            .filter(|&id| column.members[id])
            .for_each(|id| net.subjects[id].clearance = Some(Level::Low));
        net.colours.iter_mut().for_each(|colour| colour.label = column.has(colour.label_from).then_some(Level::Low));
        data.into_iter().flat_map(|datum| &self.data[datum]).for_each(|&id| net.colours[id].label = Some(Level::High));
        part
    }

    /// Whether the subject can learn one of `data` by `criteria`; `None` if that needs more than the trials' effort.
    /// The witness is a run, so it may show further flows.
    fn shows(
        &self,
        data: &[usize],
        criteria: &[Criterion],
        column: &mut Column,
        trials: &Trials,
    ) -> Result<Option<bool>> {
        let request = Request { first: true, ..trials.request(criteria) };
        let found = trials.run(&self.labelled(data.iter().copied(), column), &request, |found| {
            let Some(shown) = found.violations().next() else { return false };
            runs::follow(self, column, (shown.violation.witness.initial, &shown.violation.witness.run));
            if shown.violation.leak.criterion == Criterion::NoRead {
                let roots = trail::of(shown).secrets;
                let is_root = |datum: &usize| self.data[*datum].iter().any(|&id| roots.contains(&Secret::Datum(id)));
                column.reads.extend(data.iter().copied().filter(is_root));
                column.learns.union_with(&column.reads);
            }
            true
        });
        unless_too_dear(found, trials)
    }

    fn settle(&self, reach: &Reach, column: &mut Column, trials: &Trials) -> Result<()> {
        // More High data can only add reads, so one check rules out all that are left, or shows one to be read.
        while column.reads != column.may_read {
            let doubted = Vec::from_iter(column.may_read.difference(&column.reads));
            match self.shows(&doubted, &[Criterion::NoRead], column, trials)? {
                Some(true) => {}
                Some(false) => column.may_read.clone_from(&column.reads),
                None => {
                    // One hard datum spoils the check of all, so each gets its own.
                    for &datum in doubted.iter().filter(|_| doubted.len() > 1) {
                        if !column.reads[datum]
                            && self.shows(&[datum], &[Criterion::NoRead], column, trials)? == Some(false)
                        {
                            column.may_read.set(datum, false);
                        }
                    }
                    break;
                }
            }
        }
        let doubted = Vec::from_iter(column.may_learn.difference(&column.learns));
        let copies: Vec<_> = doubted.iter().map(|&datum| reach.copies(self.data[datum].iter().copied())).collect();
        let steering =
            if doubted.len() > 1 { unless_too_dear(self.steering(&copies, column, trials), trials)? } else { None };
        for (datum, copies) in doubted.into_iter().zip(copies) {
            let steers = steering.as_ref().is_none_or(|steering| steering.iter().any(|&colour| copies[colour]));
            let overwrites = self.owners(reach, datum, &copies).any(|owner| column.members[owner]);
            let criteria = [(steers, Criterion::StrongCond), (overwrites, Criterion::NoWriteNeutral)];
            let criteria: Vec<_> =
                criteria.into_iter().filter_map(|(possible, criterion)| possible.then_some(criterion)).collect();
            let learns = match column.learns[datum] {
                true => Some(true),
                false if criteria.is_empty() => Some(false),
                false => self.shows(&[datum], &criteria, column, trials)?,
            };
            match learns {
                Some(true) => column.learns.insert(datum),
                Some(false) => column.may_learn.set(datum, column.may_read[datum]),
                None => {}
            }
        }
        Ok(())
    }

    /// Those of `copies` on which a decision can steer what the subject does. One check finds them all: in each
    /// guard a High twin stands beside its colour, which stays unlabelled and so ends no chain.
    fn steering(&self, copies: &[Table<ColourId, bool>], column: &Column, trials: &Trials) -> Result<Vec<ColourId>> {
        let (mut part, mut twins) = (self.part_for([], column), FxHashMap::default());
        let Net { transitions, colours, .. } = &mut part.net;
        for guard in transitions.iter_mut().map(|transition| &mut transition.guard) {
            for colour in guard.clone().into_iter().filter(|&colour| copies.iter().any(|copies| copies[colour])) {
                let twin = || Colour {
                    element: Element::new(format!("\0{}", colour.0), "", Default::default()),
                    label: Some(Level::High),
                    ..Colour::default()
                };
                guard.push(*twins.entry(colour).or_insert_with(|| colours.push(twin())));
            }
            guard.sort_unstable();
        }
        if twins.is_empty() {
            return Ok(Vec::new());
        }
        trials.run(&Labelled::alone(part), &trials.request(&[Criterion::StrongCond]), |found| {
            let sources: FxHashSet<Node> = found.violations().map(|shown| shown.violation.leak.source).collect();
            twins
                .into_iter()
                .filter(|&(_, twin)| sources.contains(&Node::Colour(twin)))
                .map(|(colour, _)| colour)
                .collect()
        })
    }

    /// The subjects that write or say what a reader of the `copies` of `datum` writes. Theirs would be Low, and must not
    /// get a secret.
    fn owners(&self, reach: &Reach, datum: usize, copies: &Table<ColourId, bool>) -> impl Iterator<Item = SubjectId> {
        let net = &self.part.net;
        let readers = net.colours.ids().filter(|&colour| copies[colour]).flat_map(|colour| reach.readers(colour));
        let written: FxHashSet<_> = readers.flat_map(|&mode| &net.modes[mode].writes).copied().collect();
        written.into_iter().filter(move |colour| !self.data[datum].contains(colour)).flat_map(move |colour| {
            let writers = reach.writers(colour).iter().filter_map(|&mode| net.transition_of(mode).subject);
            writers.chain(net.colours[colour].label_from)
        })
    }
}
