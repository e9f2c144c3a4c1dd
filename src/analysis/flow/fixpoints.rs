//! What the bounds leave open, decided on state sets (Wonnemann, chapters 3 and 4).
//!
//! The thesis lists paths. Here a pending tie is a marker beside the state, so that all chains
//! of all sources are one least fixpoint, and one-hot tags say whose they are. The open candidates
//! fall into independent queries, each with a kernel of its own, on one slice of the net.

use super::channel::{Channel, Part};
use super::firings::{self, Suspect};
use super::graph::{Graph, Link};
use super::ledger::{Ledger, Wants};
use super::pools::Pools;
use super::query::{Finding, Found, Ground};
use super::region::Region;
use super::slice::{Cone, Seeds};
use super::{Optimisation, Options, covert};
use crate::analysis::parallel::in_parallel;
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Leak, Node, Outcome, Question};
use crate::net::{ActivityId, Classification, ModeId, Net, Table};
use crate::symbolic::{Encoding, Space, Tuning};
use crate::tuning;
use rustc_hash::FxHashSet;

enum Task {
    Firings(Vec<Suspect>),
    Covert(Box<(Channel, Region)>),
}

pub(super) struct Fixpoints<'a> {
    pub(super) net: &'a Net,
    pub(super) pools: &'a Pools,
    pub(super) options: &'a Options,
    pub(super) budget: &'a Budget,
}

/// How a try at the fixpoints ended, if no limit ended it.
pub(super) enum End {
    /// Finding the states takes more than the effort allowed.
    TooDear,
    /// All is entered in the ledger. The grades are the slice's, which leaves out the modes marked here.
    Decided(Table<ModeId, bool>),
}

impl Fixpoints<'_> {
    /// Works on a slice if `sliced`. It gives up if one variable order spends `effort` on the states.
    /// Once it knows what these have cost, `more` may settle candidates with so much work.
    pub(super) fn decide(
        &self,
        ledger: &mut Ledger,
        (sliced, effort): (bool, Option<u64>),
        more: impl FnOnce(&mut Ledger, u64) -> Result<(), Stop>,
        outcome: &mut Outcome,
    ) -> Result<End, Stop> {
        let Self { net, options, budget, .. } = *self;
        let question = remaining(ledger);
        let tasks = self.plan(net, self.pools, &question, ledger);
        let mut seeds = self.seeds(&tasks);
        if !sliced {
            seeds.modes.extend(net.modes.ids());
            seeds.cells.extend(net.cells.ids().filter(|cell| !seeds.ample.contains(cell)));
            seeds.colours.extend(net.colours.ids());
        }
        let cone = Cone::of(net, question.classification, seeds);
        let (mut slice, mut originals) = cone.cut_from(net);
        outcome.statistics.sliced_modes = slice.modes.len();
        if options.uses(Optimisation::Renumbering) {
            let (renumbered, before) = slice.canonical();
            (slice, originals) = (renumbered, before.map(|&mode| originals[mode]));
        }
        let pools = if self.pools.ample.is_empty() { Pools::default() } else { Pools::find(&slice, budget)? };

        let tuning = Tuning { polish: true, effort, ..self.tuning() };
        let mut space = match Space::explore(Encoding::new(&slice, question.classification), tuning, budget) {
            Err(Stop::Limit(_)) if effort.is_some() => return Ok(End::TooDear),
            space => space?,
        };
        outcome.nodes = outcome.nodes.max(space.kernel.node_count());
        if cone.is_whole(net) {
            note_states(&mut space, outcome);
        }
        more(ledger, space.kernel.work().saturating_mul(tuning::WORK_PER_EFFORT))?;
        let tasks = self.plan(&slice, &pools, &question, ledger);
        let growth = space.stop().filter(|_| !ledger.is_done());
        let wants = |leak: &Leak| ledger.wants(leak);
        let ground = Ground::new(space, (&question, &wants), options, budget)?;
        let found = in_parallel(&tasks, options.jobs, |task| run(task, &ground))?;
        let is_listed = growth.is_none() && found.iter().all(|found| found.listed);
        let mut stop = growth;
        for Found { findings, nodes, stop: own, .. } in found {
            outcome.nodes = outcome.nodes.max(nodes);
            stop = stop.or(own);
            for finding in findings {
                outcome.statistics.by_fixpoints += usize::from(finding.witness.is_some());
                enter(ledger, finding, &originals)?;
            }
        }
        if is_listed {
            ledger.entries.retain(|_, entry| entry.witness.is_some());
            ledger.bounded = true;
        }
        stop.map_or(Ok(End::Decided(cone.modes.map(|inside| !inside))), Err)
    }

    /// The count and the dead activities are worth having even if no criterion needs them, but not at any price.
    pub(super) fn count(&self, classification: Classification, outcome: &mut Outcome) {
        let modes = self.net.modes.len();
        if modes > tuning::MOST_COUNTED_MODES {
            return;
        }
        let renumbered = self.options.uses(Optimisation::Renumbering).then(|| self.net.canonical().0);
        let encoding = Encoding::new(renumbered.as_ref().unwrap_or(self.net), classification);
        let tuning = Tuning { effort: Some(tuning::COUNTING_EFFORT + 50 * modes as u64), ..self.tuning() };
        if let Ok(mut space) = Space::explore(encoding, tuning, self.budget) {
            outcome.nodes = outcome.nodes.max(space.kernel.node_count());
            note_states(&mut space, outcome);
        }
    }

    fn tuning(&self) -> Tuning {
        let group = if self.options.uses(Optimisation::Groups) { tuning::LARGEST_GROUP } else { 1 };
        Tuning { race: self.options.uses(Optimisation::Race), group, ..Tuning::default() }
    }

    /// The queries for what `ledger` still wants.
    fn plan(&self, net: &Net, pools: &Pools, question: &Question, ledger: &Ledger) -> Vec<Task> {
        let graph = Graph::new(net, question.classification, pools);
        let channels = Channel::asked(&graph, question);
        let mut suspects = firings::suspects(&graph, question, &channels);
        suspects.retain(|suspect| ledger.wants(&suspect.leak).any());
        let mut tasks = Vec::from_iter((!suspects.is_empty()).then_some(Task::Firings(suspects)));
        let wanted = ledger.wanting(Wants::any);
        for mut channel in channels {
            let own = wanted.iter().filter(|leak| channel.carries(leak));
            let sources: FxHashSet<_> = own.clone().map(|leak| (leak.source, leak.origin())).collect();
            let (targets, vias): (FxHashSet<_>, FxHashSet<_>) = own.map(|leak| (leak.target, leak.via)).unzip();
            if ledger.bounded {
                let named =
                    |source: &super::channel::Source| (source.leak(source.activity).source, Some(source.activity));
                channel.sources.retain(|source| sources.contains(&named(source)));
                let is_idle = |mode| !targets.contains(&Node::Activity(net.activity_of(mode)));
                for mode in net.modes.ids().filter(|&mode| is_idle(mode)) {
                    channel.parts[mode] =
                        if channel.parts[mode] == Part::Target { Part::None } else { channel.parts[mode] };
                }
            }
            let is_open = |place| channel.conditional || !ledger.bounded || vias.contains(&Some(Node::Place(place)));
            let region = match self.options.uses(Optimisation::Regions) {
                true => Region::of(&graph, &channel, is_open),
                false => Region::whole(&graph, &channel),
            };
            if !region.sources.is_empty() {
                tasks.push(Task::Covert(Box::new((channel, region))));
            }
        }
        tasks
    }

    fn seeds(&self, tasks: &[Task]) -> Seeds {
        let net = self.net;
        let mut seeds = Seeds { ample: self.pools.ample.clone(), ..Seeds::default() };
        for task in tasks {
            let (channel, region) = match task {
                Task::Covert(covert) => &**covert,
                Task::Firings(suspects) => {
                    seeds.modes.extend(suspects.iter().map(|suspect| suspect.mode));
                    seeds.colours.extend(suspects.iter().flat_map(|suspect| &suspect.labels).map(|label| label.0));
                    continue;
                }
            };
            let sources = region.sources.iter().map(|&number| &channel.sources[number]);
            seeds.colours.extend(sources.clone().filter_map(|source| source.colour));
            let ends =
                sources.map(|source| source.activity).chain(region.targets.iter().map(|&mode| net.activity_of(mode)));
            seeds.modes.extend(ends.flat_map(|activity| &net.activities[activity].modes));
            for stretch in [&region.first, &region.second] {
                seeds.modes.extend(&stretch.carriers);
                for &link in &stretch.links {
                    match link {
                        Link::Cell(cell) => seeds.cells.push(cell),
                        Link::Colour(colour) => seeds.colours.push(colour),
                    }
                }
            }
            seeds.modes.extend(region.robbers.iter().chain(&region.victims));
            // WeakUsage asks for other robbers, who may take any colour from the place.
            let places: FxHashSet<_> = region.contested.iter().map(|&cell| net.cells[cell].place).collect();
            seeds.cells.extend(net.cells.ids().filter(|&cell| places.contains(&net.cells[cell].place)));
        }
        seeds
    }
}

/// The criteria of which `ledger` still wants something.
fn remaining(ledger: &Ledger) -> Question {
    let mut question = ledger.question.clone();
    if ledger.bounded {
        let weak = ledger.wanting(|wants| wants.weak).into_iter().filter_map(|leak| ledger.weak_criterion(&leak));
        let wanted: FxHashSet<_> =
            ledger.wanting(Wants::any).into_iter().map(|leak| leak.criterion).chain(weak).collect();
        question.criteria = Criterion::ALL.into_iter().filter(|criterion| wanted.contains(criterion)).collect();
    }
    question
}

fn run(task: &Task, ground: &Ground) -> Found {
    let mut found = Found::default();
    found.stop = match task {
        Task::Firings(suspects) => firings::decide(ground, suspects, &mut found),
        Task::Covert(covert) => covert::decide(ground, &covert.0, &covert.1, &mut found),
    }
    .err();
    found
}

fn enter(ledger: &mut Ledger, finding: Finding, originals: &Table<ModeId, ModeId>) -> Result<(), Stop> {
    let Finding { leak, witness, weak, grade } = finding;
    if let Some(mut witness) = witness.filter(|_| ledger.wants(&leak).witness) {
        witness.modes_mut().for_each(|mode| *mode = originals[*mode]);
        ledger.confirm(leak, witness)?;
    }
    let wants = ledger.wants(&leak);
    if wants.witness {
        return Ok(());
    }
    if wants.grade {
        ledger.entry(leak).grade = grade;
    }
    weak.filter(|_| wants.weak).map_or(Ok(()), |weak| ledger.weigh(leak, weak))
}

fn note_states(space: &mut Space, outcome: &mut Outcome) {
    if space.growth.is_none() {
        outcome.states = Some(space.kernel.count(space.reachable));
        outcome.dead = dead(space).ok();
    }
}

fn dead(space: &mut Space) -> Result<Vec<ActivityId>, Stop> {
    let net = space.encoding.net;
    let mut dead = net.activities.map(|activity| !activity.modes.is_empty());
    for (live, &mode) in space.kernel.live(space.reachable, space.relation)?.into_iter().zip(&space.encoding.modes) {
        dead[net.activity_of(mode)] &= !live;
    }
    Ok(dead.ids().filter(|&activity| dead[activity]).collect())
}
