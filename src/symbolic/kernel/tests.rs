//! The kernel against lib-bdd's own operations and against plain sets, on seeded random systems.

use super::distance::Distances;
use super::walk::Leg;
use super::{Coding, Kernel, Route, Set, Within};
use crate::budget::{Budget, Stop};
use crate::symbolic::{Layout, Rule, Track, Tracks, Var};
use biodivine_lib_bdd::{Bdd, BddValuation, BddVariableSet};
use std::collections::BTreeSet;

const VARS: u32 = 5;
const TAG: Track = Track(1);
type States = BTreeSet<Vec<u32>>;

/// Variables up to 3; the last is a tag, which rules only test.
struct System {
    kernel: Kernel,
    rules: Vec<Rule>,
    coding: Coding,
    random: fastrand::Rng,
}

impl System {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut layout = Layout::default();
        for _ in 1..VARS {
            layout.add(random.i32(0..4), Track::STATE, random.u32(0..2));
        }
        layout.add(random.i32(0..4), TAG, 0);
        let mut rule = |_| {
            (0..VARS).map(Var).fold(Rule::default(), |rule, var| {
                match random.u32(0..if var.0 + 1 < VARS { 16 } else { 8 }) {
                    0 => rule.at_most(var, random.u32(0..2)),
                    1 => rule.at_least(var, random.u32(1..3)),
                    8 | 9 => rule.at_least(var, 1).add(var, -1),
                    10 | 11 => rule.at_most(var, 2).add(var, 1),
                    12 => rule.set(var, random.u32(0..4)),
                    13 => rule.fill(var, random.u32(1..3)),
                    _ => rule,
                }
            })
        };
        let rules = (0..2 + seed % 5).map(&mut rule).collect();
        let coding = Coding(layout.levels().into_iter().rev().flatten().map(|var| (var, 2)).collect());
        Self { kernel: Kernel::new(layout, &Budget::default()), rules, coding, random }
    }

    fn some_states(&mut self, count: usize) -> States {
        (0..count)
            .map(|_| (0..VARS).map(|var| self.random.u32(0..if var % 2 == 0 { 2 } else { 4 })).collect())
            .collect()
    }

    fn set(&mut self, states: &States) -> Set {
        states.iter().fold(Set::EMPTY, |set, state| {
            let point = self.kernel.point(&(0..).map(Var).zip(state.iter().copied()).collect::<Vec<_>>());
            let single = self.kernel.singleton(&point);
            self.kernel.union(set, single).unwrap()
        })
    }

    fn states(&mut self, set: Set) -> States {
        let points = self.kernel.points(set).unwrap();
        points.iter().map(|point| (0..VARS).map(|var| self.kernel.value(point, Var(var))).collect()).collect()
    }

    /// Built by lib-bdd alone.
    fn bdd(&self, states: &States) -> Bdd {
        let bits = |state: &Vec<u32>| {
            self.coding.0.iter().flat_map(|(var, _)| [2, 1].map(|bit| state[var.index()] & bit != 0)).collect()
        };
        let empty = BddVariableSet::new_anonymous(2 * VARS as u16).mk_false();
        states.iter().fold(empty, |bdd, state| bdd.or(&Bdd::from(BddValuation::new(bits(state)))))
    }

    fn next(&self, state: &[u32]) -> States {
        self.rules.iter().filter_map(|rule| apply(rule, state)).collect()
    }
}

fn apply(rule: &Rule, state: &[u32]) -> Option<Vec<u32>> {
    let mut next = state.to_vec();
    for update in rule.updates() {
        next[update.var.index()] = update.apply(state[update.var.index()])?;
    }
    Some(next)
}

fn fixpoint(mut states: States, step: impl Fn(&States) -> States) -> States {
    loop {
        let next = step(&states);
        if next == states {
            return states;
        }
        states = next;
    }
}

#[test]
fn set_operations_equal_those_of_lib_bdd() -> Result<(), Stop> {
    for seed in 0..150 {
        let mut system = System::new(seed);
        let (a, b) = (system.some_states(seed as usize % 40), system.some_states(30));
        let (x, y, p, q) = (system.set(&a), system.set(&b), system.bdd(&a), system.bdd(&b));
        let System { kernel, coding, .. } = &mut system;
        for (ours, theirs) in [
            (kernel.union(x, y)?, p.or(&q)),
            (kernel.intersect(x, y)?, p.and(&q)),
            (kernel.minus(x, y)?, p.and_not(&q)),
        ] {
            assert_eq!(kernel.export(ours, coding)?, theirs, "seed {seed}");
            assert_eq!(kernel.import(&theirs, coding)?, ours, "seed {seed}");
            assert_eq!(kernel.count(ours).to_string(), theirs.exact_cardinality().to_string());
        }
    }
    Ok(())
}

#[test]
fn fixpoints_equal_plain_ones() -> Result<(), Stop> {
    for seed in 0..250 {
        let mut system = System::new(seed);
        let start = system.some_states(2);
        let post = |system: &System, states: &States| states.iter().flat_map(|s| system.next(s)).collect::<States>();
        let all = fixpoint(start.clone(), |states| states | &post(&system, states));
        let goal: States = all.iter().filter(|_| system.random.u32(0..8) == 0).cloned().collect();
        let some: States = all.iter().filter(|_| system.random.u32(0..6) > 0).cloned().collect();
        let pre = |to: &States, within: &States| {
            within.iter().filter(|s| !system.next(s).is_disjoint(to)).cloned().collect::<States>()
        };
        let forced = |to: &States| {
            all.iter().filter(|s| !system.next(s).is_empty() && system.next(s).is_subset(to)).cloned().collect()
        };
        let expected = [
            all.clone(),
            post(&system, &goal),
            pre(&goal, &some),
            fixpoint(&goal & &some, |states| states | &pre(states, &some)),
            fixpoint(&start & &some, |states| states | &(&post(&system, states) & &some)),
            fixpoint(some.clone(), |states| pre(states, states)),
            fixpoint(goal.clone(), |states| states | &forced(states)),
            fixpoint(all.clone(), |states| post(&system, states)),
        ];
        let [start, goal, some] = [&start, &goal, &some].map(|states| system.set(states));
        let kernel = &mut system.kernel;
        let relation = kernel.relation(system.rules.clone());
        let reachable = kernel.reach(start, relation)?;
        let found = [
            reachable,
            kernel.post(goal, relation)?,
            kernel.pre(goal, relation, some)?,
            kernel.coreach(goal, relation, some)?,
            kernel.reach_within(start, relation, some)?,
            kernel.forever(some, relation)?,
            kernel.inevitable(goal, relation, reachable)?,
            kernel.after_cycles(start, relation)?,
        ];
        let live = kernel.live(reachable, relation)?;
        for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            assert_eq!(system.states(found), expected, "seed {seed}, fixpoint {index}");
        }
        let enabled = |rule| all.iter().any(|state| apply(rule, state).is_some());
        assert_eq!(live, system.rules.iter().map(enabled).collect::<Vec<_>>(), "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_constraint_may_leave_tags_free() -> Result<(), Stop> {
    for seed in 0..100 {
        let mut system = System::new(seed);
        let (goal, allowed) = (system.some_states(30), system.some_states(150));
        let (goal, allowed) = (system.set(&goal), system.set(&allowed));
        let kernel = &mut system.kernel;
        let (state, tag) = (Tracks::of(&[Track::STATE]), Tracks::of(&[TAG]));
        let (untagged, tags) = (kernel.project(allowed, state)?, kernel.project(goal, tag)?);
        let product = kernel.join((untagged, state), (tags, tag), Tracks::ALL)?;
        assert_eq!(kernel.count(product), kernel.count(untagged) * kernel.count(tags));
        let relation = kernel.relation(system.rules.clone());
        let free = kernel.coreach(goal, relation, Within { set: untagged, tracks: state })?;
        assert_eq!(free, kernel.coreach(goal, relation, product)?, "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_path_leads_to_every_reachable_state() -> Result<(), Stop> {
    for seed in 0..100 {
        let mut system = System::new(seed);
        let start = system.some_states(2);
        let start = system.set(&start);
        let kernel = &mut system.kernel;
        let relation = kernel.relation(system.rules.clone());
        let route = Route::new(start).step(kernel, relation)?.close(kernel, relation)?;
        let paths = route.paths(kernel, route.end(), Tracks::ALL)?;
        assert_eq!(kernel.count(route.end()), paths.len().into(), "seed {seed}");
        for path in paths {
            assert!(kernel.contains(start, &path.start) && !path.steps.is_empty());
            let end =
                path.steps.iter().try_fold(path.start, |point, step| kernel.successor(&point, &system.rules[step.1]));
            assert_eq!(end, Some(path.end), "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn distances_are_those_of_breadth_first_layers() -> Result<(), Stop> {
    for seed in 0..200 {
        let mut system = System::new(seed);
        let (from, barred) = (system.some_states(2), system.some_states(seed as usize % 2 * 20));
        let (barred, from) = (system.set(&(&barred - &from)), system.set(&from));
        let kernel = &mut system.kernel;
        let relation = kernel.relation(system.rules.clone());
        let all = kernel.reach(from, relation)?;
        let allowed = kernel.minus(all, barred)?;
        let inside = kernel.reach_within(from, relation, allowed)?;
        let mut distances = Distances::default();
        assert!((1..).any(|work| distances.advance(kernel, Leg { from, relation, inside }, 5 * work).unwrap()));
        let (mut layer, mut left) = (from, inside);
        for steps in 0..64 {
            for point in kernel.points(layer)? {
                assert_eq!(distances.between(from, &point), Some(steps), "seed {seed}");
            }
            left = kernel.minus(left, layer)?;
            layer = kernel.post(layer, relation)?;
            layer = kernel.intersect(layer, left)?;
        }
        let outside = kernel.minus(all, inside)?;
        assert!(left.is_empty() && kernel.points(outside)?.iter().all(|p| distances.between(from, p).is_none()));
    }
    Ok(())
}

#[test]
fn an_interrupted_fixpoint_resumes_to_the_same_set() -> Result<(), Stop> {
    for seed in 0..60 {
        let mut system = System::new(seed);
        let start = system.some_states(3);
        let start = system.set(&start);
        let kernel = &mut system.kernel;
        let [first, second] = [(); 2].map(|()| kernel.relation(system.rules.clone()));
        let resumed = (1..).find_map(|work| kernel.attempt(5 * work, |k| k.reach(start, first)).unwrap());
        assert_eq!(resumed, Some(kernel.reach(start, second)?), "seed {seed}");
    }
    Ok(())
}
