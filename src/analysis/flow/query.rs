//! What every query starts from, and how it turns the kernel's paths into witnesses.

use super::ledger::Wants;
use super::{Optimisation, Options};
use crate::budget::{Budget, Stop};
use crate::criteria::{Grade, Leak, Question, Witness};
use crate::net::ModeId;
use crate::symbolic::{
    Encoding, Kernel, Layout, Path, Point, Relation, Route, Rule, Set, Space, StateSet, Track, Tracks,
};
use rustc_hash::FxHashMap;

pub(super) const STATE: Track = Track::STATE;

/// What is still to be found out about each leak.
type Wishes<'a> = &'a (dyn Fn(&Leak) -> Wants + Sync);

/// The reachable states and their order, shared by all threads.
pub(super) struct Ground<'a> {
    pub(super) encoding: Encoding<'a>,
    pub(super) question: &'a Question,
    pub(super) wants: Wishes<'a>,
    pub(super) layout: Layout,
    pub(super) maxima: Vec<u32>,
    /// False if the net is unbounded: violations are then still true, but nothing else is.
    pub(super) complete: bool,
    pub(super) budget: &'a Budget,
    reachable: StateSet,
    local_tags: bool,
    most_effort: Option<u64>,
}

/// A data or strong violation, with as much as was wanted and found.
pub(super) struct Finding {
    pub(super) leak: Leak,
    pub(super) witness: Option<Witness>,
    pub(super) weak: Option<bool>,
    pub(super) grade: Option<Grade>,
}

/// A query's violations. Those found before a stop are kept.
#[derive(Default)]
pub(super) struct Found {
    pub(super) findings: Vec<Finding>,
    /// Whether it got as far as the grades.
    pub(super) listed: bool,
    pub(super) nodes: usize,
    pub(super) stop: Option<Stop>,
}

/// What a rule stands for in a witness.
#[derive(Clone, Copy)]
pub(super) enum RuleMeaning {
    Bookkeeping,
    Plain(ModeId),
    /// A firing of the chain.
    Tied(ModeId),
    /// The robbing firing, which the steps after it replace.
    Robbing(ModeId),
}

/// A kernel with the reachable states in it.
pub(super) struct Query<'a> {
    pub(super) ground: &'a Ground<'a>,
    pub(super) kernel: Kernel,
    pub(super) initial: Set,
    pub(super) reachable: Set,
    /// The net's own rules.
    pub(super) firing: Relation,
    steps: FxHashMap<Relation, Vec<RuleMeaning>>,
}

impl<'a> Ground<'a> {
    pub(super) fn new(
        mut space: Space<'a>,
        (question, wants): (&'a Question, Wishes<'a>),
        options: &Options,
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        Ok(Self {
            question,
            wants,
            layout: space.layout(),
            maxima: space.kernel.maxima(space.reachable),
            complete: space.growth.is_none(),
            budget,
            reachable: space.export()?,
            local_tags: options.uses(Optimisation::LocalTags),
            most_effort: options.most_effort,
            encoding: space.encoding,
        })
    }

    /// The position for a tag that the rules of `modes` set or test.
    pub(super) fn beside(&self, modes: impl IntoIterator<Item = ModeId>) -> i32 {
        self.tag_position(self.layout.top_of(modes.into_iter().flat_map(|mode| self.encoding.rules_of(mode))))
    }

    /// A tag that stands where it is used leaves the diagram above it shared among all tags. At
    /// the top, each tag has a diagram of its own.
    pub(super) fn tag_position(&self, local: i32) -> i32 {
        if self.local_tags { local } else { Layout::TOP }
    }
}

impl Found {
    pub(super) fn add(&mut self, leak: Leak) -> usize {
        self.findings.push(Finding { leak, witness: None, weak: None, grade: None });
        self.findings.len() - 1
    }
}

impl<'a> Query<'a> {
    /// `layout` is the ground's, with the query's own variables added.
    pub(super) fn new(ground: &'a Ground<'a>, layout: Layout) -> Result<Self, Stop> {
        let mut kernel = Kernel::new(layout, ground.budget);
        kernel.limit_work(ground.most_effort.map(|effort| effort * crate::tuning::ESCALATION));
        let (initial, reachable) = (ground.encoding.initial(&mut kernel)?, ground.reachable.import(&mut kernel)?);
        let firing = kernel.relation(ground.encoding.rules.clone());
        let steps =
            FxHashMap::from_iter([(firing, ground.encoding.modes.iter().copied().map(RuleMeaning::Plain).collect())]);
        Ok(Self { ground, kernel, initial, reachable, firing, steps })
    }

    pub(super) fn relation(&mut self, rules: impl IntoIterator<Item = (RuleMeaning, Rule)>) -> Relation {
        let (steps, rules): (Vec<_>, Vec<_>) = rules.into_iter().filter(|(_, rule)| rule.possible()).unzip();
        let relation = self.kernel.relation(rules);
        self.steps.insert(relation, steps);
        relation
    }

    /// The image of `set` under rules that are needed once.
    pub(super) fn image(&mut self, set: Set, rules: impl IntoIterator<Item = Rule>) -> Result<Set, Stop> {
        let relation = self.kernel.relation(rules);
        let image = self.kernel.post(set, relation);
        self.kernel.forget(relation);
        image
    }

    /// The join of two sets, each with the tracks that it has, on `keep`.
    pub(super) fn join(&mut self, left: (Set, &[Track]), right: (Set, &[Track]), keep: Tracks) -> Result<Set, Stop> {
        self.kernel.join((left.0, Tracks::of(left.1)), (right.0, Tracks::of(right.1)), keep)
    }

    /// The states of `set` whose values on `tracks` are among those that `tags` has there.
    pub(super) fn among(&mut self, set: Set, tags: Set, tracks: &[Track]) -> Result<Set, Stop> {
        let tags = self.only(tags, tracks)?;
        self.kernel.join((set, Tracks::ALL), (tags, Tracks::of(tracks)), Tracks::ALL)
    }

    pub(super) fn only(&mut self, set: Set, tracks: &[Track]) -> Result<Set, Stop> {
        self.kernel.project(set, Tracks::of(tracks))
    }

    /// Each combination of values that `set` has on `tracks`.
    pub(super) fn points(&mut self, set: Set, tracks: &[Track]) -> Result<Vec<Point>, Stop> {
        let tags = self.only(set, tracks)?;
        let paths = Route::new(tags).paths(&mut self.kernel, tags, Tracks::of(tracks))?;
        Ok(paths.iter().map(|path| self.kernel.part(&path.end, Tracks::of(tracks))).collect())
    }

    pub(super) fn set_of<'p>(&mut self, points: impl IntoIterator<Item = &'p Point>) -> Result<Set, Stop> {
        points.into_iter().try_fold(Set::EMPTY, |all, point| {
            let one = self.kernel.singleton(point);
            self.kernel.union(all, one)
        })
    }

    /// The route from the initial states to all reachable ones.
    pub(super) fn route(&self) -> Route {
        Route::new(self.initial).closed(self.firing, self.reachable)
    }

    pub(super) fn witness(&self, path: &Path) -> Witness {
        let mut witness =
            Witness { initial: self.ground.encoding.initial_index(&self.kernel, &path.start), ..Witness::default() };
        for (relation, rule) in &path.steps {
            let (run, chain) = match &mut witness.alternative {
                Some(run) => (run, &mut witness.alternative_chain),
                None => (&mut witness.run, &mut witness.chain),
            };
            let step = self.steps[relation][*rule];
            if let RuleMeaning::Tied(_) | RuleMeaning::Robbing(_) = step {
                chain.push(run.len());
            }
            if let RuleMeaning::Plain(mode) | RuleMeaning::Tied(mode) | RuleMeaning::Robbing(mode) = step {
                run.push(mode);
            }
            if let RuleMeaning::Robbing(_) = step {
                witness.alternative = Some(witness.run[..witness.run.len() - 1].to_vec());
            }
        }
        witness
    }
}
