//! The least invariants of a monitor, by saturation in each of its locations, and runs out of them.

use super::cone::Slice;
use crate::budget::Stop;
use crate::criteria::Witness;
use crate::net::{ActivityId, ModeId, State};
use crate::symbolic::{Coding, Encoding, Relation, Route, Rule, Set, Space, Tuning, Var};
use crate::verify::claim::{Claim, Goal, Location, Tie};
use crate::verify::duties::Duty;
use crate::verify::evidence::Invariants;
use crate::verify::monitor::{Edge, Structure, Widths};
use crate::verify::values::{Test, enabled, values};
use crate::verify::{Fault, unproved};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

/// A relation, and the mode of each of its rules.
type Loops = (Relation, Rc<[ModeId]>);

/// States that an edge brought from an earlier piece.
struct Inflow {
    piece: usize,
    edge: usize,
    states: Set,
}

/// What one visit added to a location: the states that came in, and all that its loops made of them.
struct Piece {
    location: Location,
    inflows: Vec<Inflow>,
    entered: Set,
    closed: Set,
}

struct Solution {
    edges: Vec<Edge>,
    pieces: Vec<Piece>,
    sets: BTreeMap<Location, Set>,
}

pub(super) struct Solver<'a> {
    structure: &'a Structure<'a>,
    space: Space<'a>,
    coding: Coding,
    widths: Widths,
    relations: FxHashMap<Vec<Rule>, Relation>,
    loops_of_ties: FxHashMap<Tie, Loops>,
    /// By observer, the reachable states from which it can never fire.
    hopeless: FxHashMap<ActivityId, Set>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(structure: &'a Structure<'a>, slice: &'a Slice) -> Result<Self, Stop> {
        let encoding = Encoding::new(&slice.net, structure.classification);
        let space = Space::explore(encoding, Tuning::default(), structure.budget)?.bounded()?;
        structure.budget.phase("collecting evidence");
        let maxima = space.kernel.maxima(space.reachable);
        let width =
            |var: Var| if space.encoding.cell_of(var).is_some() { maxima[var.index()].max(1).ilog2() + 1 } else { 2 };
        let from_the_top = space.kernel.layout().levels().into_iter().rev().flatten();
        let coding = Coding(
            from_the_top.filter(|var| slice.variables.contains(&var.index())).map(|var| (var, width(var))).collect(),
        );
        let widths = coding.0.iter().map(|&(var, width)| (var.index(), width)).collect();
        let (relations, loops_of_ties, hopeless) = Default::default();
        Ok(Self { structure, space, coding, widths, relations, loops_of_ties, hopeless })
    }

    /// Those of `goals` that a run of `claim` reaches.
    pub(super) fn reached(&mut self, claim: &Claim, mut goals: Vec<Goal>) -> Result<Vec<Goal>, Stop> {
        let solution = self.solve(claim, &goals, false)?;
        goals.retain(|&goal| solution.sets.contains_key(&Location::Goal(goal)));
        Ok(goals)
    }

    pub(super) fn invariants(&mut self, duties: &[Duty]) -> Result<Invariants, Fault> {
        let variables = self.coding.0.iter().map(|&(var, width)| (var.index(), width)).collect();
        let mut invariants = Invariants { variables, ..Invariants::default() };
        let (mut numbers, numbering) = (FxHashMap::default(), self.structure.numbering);
        invariants.reachable = self.store(self.space.reachable, &mut numbers, &mut invariants.diagrams)?;
        for Duty { claim, goals } in duties {
            let table = invariants.claims.entry(claim.key(numbering)).or_default();
            for (location, set) in self.solve(claim, &Vec::from_iter(goals.keys().copied()), true)?.sets {
                match location {
                    Location::Goal(goal) => {
                        return Err(Fault::Refused(unproved(self.structure.part, claim, &goals[&goal])));
                    }
                    Location::Reachable => {}
                    _ => {
                        _ = table
                            .insert(location.key(numbering), self.store(set, &mut numbers, &mut invariants.diagrams)?)
                    }
                }
            }
        }
        numbering.number_variables(self.structure.net, &mut invariants.variables);
        Ok(invariants)
    }

    /// The number of `set` among `diagrams`, to which it is added if it is new.
    fn store(
        &mut self,
        set: Set,
        numbers: &mut FxHashMap<Set, usize>,
        diagrams: &mut Vec<String>,
    ) -> Result<usize, Stop> {
        let number = *numbers.entry(set).or_insert(diagrams.len());
        if number == diagrams.len() {
            let bytes = self.space.kernel.export(set, &self.coding)?.to_bytes();
            let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(2));
            let packed = std::io::Write::write_all(&mut packer, &bytes).and_then(|()| packer.finish());
            diagrams.push(BASE64_STANDARD.encode(packed.map_err(|error| Stop::Limit(error.to_string()))?));
        }
        Ok(number)
    }

    /// The rules that pass `tests`, and then fire a mode if one is given.
    fn rules(&self, tests: &[Test], fires: Option<ModeId>) -> Vec<Rule> {
        if tests.iter().any(|test| test.min > test.max.min(u32::MAX.into())) {
            return Vec::new();
        }
        let followed = tests.iter().filter(|test| self.widths.contains_key(&test.variable));
        let guard = followed.fold(Rule::default(), |rule, test| {
            rule.between(Var(test.variable as u32), test.min as u32, u32::try_from(test.max).unwrap_or(u32::MAX))
        });
        match (self.space.encoding.simplified(guard), fires) {
            (None, _) => Vec::new(),
            (Some(guard), None) => vec![guard],
            (Some(guard), Some(mode)) => {
                self.space.encoding.rules_of(mode).iter().map(|rule| guard.clone().and(rule)).collect()
            }
        }
    }

    fn relation(&mut self, rules: Vec<Rule>) -> Relation {
        *self.relations.entry(rules).or_insert_with_key(|rules| self.space.kernel.relation(rules.clone()))
    }

    fn loops(&mut self, claim: &Claim, location: Location) -> Loops {
        if let Some(known) = location.tie().and_then(|tie| self.loops_of_ties.get(&tie)) {
            return known.clone();
        }
        let loops = self.structure.loops(claim, location);
        let rules =
            loops.flat_map(|(mode, tests)| self.rules(&tests, Some(mode)).into_iter().map(move |rule| (rule, mode)));
        let (rules, modes): (Vec<_>, Vec<_>) =
            rules.filter(|(rule, _)| rule.updates().iter().any(|u| u.changes())).unzip();
        let loops = (self.relation(rules), Rc::from(modes));
        self.loops_of_ties.extend(location.tie().map(|tie| (tie, loops.clone())));
        loops
    }

    /// The states that `edge` leads to from `set`.
    fn along(&mut self, edge: &Edge, set: Set) -> Result<Set, Stop> {
        let relation = self.relation(self.rules(&edge.tests, edge.fires));
        let image = self.space.kernel.post(set, relation)?;
        let Location::Robbing { robber, strands: Some(observer), .. } = edge.to else { return Ok(image) };
        let (hopeless, firing) = (self.hopeless(observer)?, self.relation(self.rules(&[], Some(robber))));
        self.space.kernel.pre(hopeless, firing, image)
    }

    fn hopeless(&mut self, observer: ActivityId) -> Result<Set, Stop> {
        if let Some(&known) = self.hopeless.get(&observer) {
            return Ok(known);
        }
        let net = self.structure.net;
        let tests = net.activities[observer].modes.iter().flat_map(|&mode| self.rules(&enabled(net, mode, []), None));
        let tests = self.relation(tests.collect());
        let Space { kernel, relation, reachable, .. } = &mut self.space;
        let ready = kernel.post(*reachable, tests)?;
        let hopeful = kernel.coreach(ready, *relation, *reachable)?;
        Ok(*self.hopeless.entry(observer).or_insert(kernel.minus(*reachable, hopeful)?))
    }

    fn singleton(&mut self, state: &State) -> Set {
        let values = values(state);
        let followed: Vec<_> =
            self.widths.keys().map(|&variable| (Var(variable as u32), values[variable] as u32)).collect();
        let point = self.space.kernel.point(&followed);
        self.space.kernel.singleton(&point)
    }

    /// Follows the edges towards `goals` until nothing is new, or if `hurry` until a goal is met.
    fn solve(&mut self, claim: &Claim, goals: &[Goal], hurry: bool) -> Result<Solution, Stop> {
        let edges = self.structure.monitor(claim, &self.widths, goals.iter().copied())?;
        let mut leaving: FxHashMap<Location, Vec<usize>> = FxHashMap::default();
        edges.iter().enumerate().for_each(|(number, edge)| leaving.entry(edge.from).or_default().push(number));
        let mut start = Set::EMPTY;
        for state in claim.starts(self.structure.net) {
            let one = self.singleton(&state);
            start = self.space.kernel.union(start, one)?;
        }
        let (mut pieces, mut sets) = (Vec::new(), BTreeMap::new());
        let mut waiting: FxHashMap<Location, Vec<Inflow>> = FxHashMap::default();
        let mut queue = VecDeque::from([claim.root()]);
        while let Some(location) = queue.pop_front() {
            let (inflows, known) =
                (waiting.remove(&location).unwrap_or_default(), sets.get(&location).copied().unwrap_or_default());
            let first = if pieces.is_empty() { start } else { Set::EMPTY };
            let arrived = inflows.iter().try_fold(first, |all, inflow| self.space.kernel.union(all, inflow.states))?;
            let entered = self.space.kernel.minus(arrived, known)?;
            if entered.is_empty() {
                continue;
            }
            let closed = match location {
                Location::Reachable => self.space.reachable,
                Location::Link(..) | Location::Wrote(..) | Location::Goal(_) => entered,
                _ => {
                    let (loops, _) = self.loops(claim, location);
                    self.space.kernel.reach(entered, loops)?
                }
            };
            sets.insert(location, self.space.kernel.union(known, closed)?);
            pieces.push(Piece { location, inflows, entered, closed });
            if hurry && matches!(location, Location::Goal(_)) {
                break;
            }
            for &edge in leaving.get(&location).into_iter().flatten() {
                let (states, to) = (self.along(&edges[edge], closed)?, edges[edge].to);
                if !states.is_empty() {
                    queue.extend((!waiting.contains_key(&to)).then_some(to));
                    waiting.entry(to).or_default().push(Inflow { piece: pieces.len() - 1, edge, states });
                }
            }
        }
        Ok(Solution { edges, pieces, sets })
    }

    /// A run of `claim`, which starts in an initial state, that reaches `goal`.
    pub(super) fn witness(&mut self, claim: &Claim, goal: Goal) -> Result<Option<Witness>, Stop> {
        let Solution { edges, pieces, .. } = self.solve(claim, &[goal], true)?;
        let Some(mut piece) = pieces.last().filter(|piece| piece.location == Location::Goal(goal)) else {
            return Ok(None);
        };
        let (mut wanted, mut legs) = (piece.closed, Vec::new());
        loop {
            let (loops, modes) = self.loops(claim, piece.location);
            let route = Route::new(piece.entered).closed(loops, piece.closed);
            let Some(path) = route.path(&mut self.space.kernel, wanted)? else { return Ok(None) };
            let steps: Vec<_> = path.steps.iter().map(|&(_, rule)| modes[rule]).collect();
            let Some(inflow) =
                piece.inflows.iter().find(|inflow| self.space.kernel.contains(inflow.states, &path.start))
            else {
                let initial = self.space.encoding.initial_index(&self.space.kernel, &path.start);
                return Ok(Some(assemble(Witness { initial, run: steps, ..Witness::default() }, legs)));
            };
            let edge = &edges[inflow.edge];
            let (relation, here) =
                (self.relation(self.rules(&edge.tests, edge.fires)), self.space.kernel.singleton(&path.start));
            piece = &pieces[inflow.piece];
            wanted = self.space.kernel.pre(here, relation, piece.closed)?;
            legs.push((edge, steps));
        }
    }
}

/// Appends `legs`, the last first: each is an edge and the loops after it.
fn assemble(mut witness: Witness, legs: Vec<(&Edge, Vec<ModeId>)>) -> Witness {
    for (edge, steps) in legs.into_iter().rev() {
        if let Location::Robbing { robber, .. } = edge.to {
            witness.alternative = Some(witness.run.clone());
            witness.chain.push(witness.run.len());
            witness.run.push(robber);
        }
        let (run, chain) = match &mut witness.alternative {
            Some(alternative) => (alternative, &mut witness.alternative_chain),
            None => (&mut witness.run, &mut witness.chain),
        };
        chain.extend(edge.fires.map(|_| run.len()));
        run.extend(edge.fires.into_iter().chain(steps));
    }
    witness
}
