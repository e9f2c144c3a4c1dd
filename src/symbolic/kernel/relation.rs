//! Rules compiled for the kernel, filed by the level at which they start.

use super::locals::Locals;
use super::tails::{DONE, Move, Tail, Tails};
use super::{Kernel, Set};
use crate::symbolic::layout::Tracks;
use crate::symbolic::rule::{Rule, Var};
use rustc_hash::FxHashMap;

/// A list of rules, compiled in one kernel. It keeps its caches, so compile once and reuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relation(pub(super) u32);

/// The rules whose top is at one level, and their moves from the local states met so far.
#[derive(Default)]
pub(super) struct Starts {
    /// Rules that need some variable off its rest value, sorted by that variable.
    triggered: Vec<(Var, u32)>,
    untriggered: Vec<u32>,
    /// By local state: the range of its moves in the kernel's tails.
    ranges: Vec<Option<(u32, u32)>>,
    /// By local state: the moves that lead to it.
    arrivals: Vec<Vec<Move>>,
}

/// By level: (set, tail, constraint) and the result.
pub(super) type Cache = Vec<FxHashMap<(Set, u32, Set), Set>>;

#[derive(Default)]
pub(super) struct Compiled {
    pub(super) rules: Vec<Rule>,
    /// By rule; [`DONE`] for one that does nothing, `None` for an impossible one.
    pub(super) heads: Vec<Option<u32>>,
    /// By level.
    pub(super) starts: Vec<Option<Box<Starts>>>,
    /// By level: the highest one at or below it where a rule can start from rest.
    pub(super) active: Vec<u32>,
    /// By kind of image and constrained tracks.
    pub(super) caches: Vec<((u8, Tracks), Cache)>,
    pub(super) cycle_breakers: Option<Relation>,
    pub(super) guards: Option<Relation>,
}

impl Kernel {
    pub(crate) fn relation(&mut self, rules: impl IntoIterator<Item = Rule>) -> Relation {
        let mut compiled = Compiled { rules: rules.into_iter().collect(), ..Compiled::default() };
        compiled.starts.resize_with(self.locals.levels.len(), || None);
        for (number, rule) in (0..).zip(&compiled.rules) {
            let head = rule.possible().then(|| self.tails.list(self.locals.effects_of(rule.updates()), &self.locals));
            compiled.heads.push(head);
            let Some(head) = head.filter(|&head| head != DONE) else { continue };
            let Tail { level, effect, .. } = self.tails.get(head);
            let starts = compiled.starts[level as usize].get_or_insert_default();
            match self.locals.trigger(effect) {
                Some(var) => starts.triggered.push((var, number)),
                None => starts.untriggered.push(number),
            }
        }
        let mut highest = 0;
        for (level, starts) in (0..).zip(&mut compiled.starts) {
            if let Some(starts) = starts {
                starts.triggered.sort_unstable();
                if !starts.untriggered.is_empty() {
                    highest = level;
                }
            }
            compiled.active.push(highest);
        }
        self.relations.push(compiled);
        Relation(self.relations.len() as u32 - 1)
    }

    pub(crate) fn rules(&self, relation: Relation) -> &[Rule] {
        &self.relations[relation.0 as usize].rules
    }

    /// Frees the caches of `relation`, which stays usable, and the unions that it left behind.
    pub(crate) fn forget(&mut self, relation: Relation) {
        self.relations[relation.0 as usize].caches.clear();
        self.unions.iter_mut().filter(|cache| cache.len() > 64).for_each(FxHashMap::clear);
    }
}

impl Compiled {
    /// The range of the moves from `local` in `tails`.
    #[inline]
    pub(super) fn moves(&mut self, level: u32, local: u32, locals: &mut Locals, tails: &mut Tails) -> (u32, u32) {
        match self.starts[level as usize].as_ref().map(|starts| starts.ranges.get(local as usize)) {
            None => (0, 0),
            Some(Some(&Some(range))) => range,
            _ => self.explore(level, local, locals, tails),
        }
    }

    /// The move number `index` among those known to lead to `local`.
    #[inline]
    pub(super) fn arrival(&self, level: u32, local: u32, index: usize) -> Option<Move> {
        self.starts[level as usize].as_ref()?.arrivals.get(local as usize)?.get(index).copied()
    }

    /// The rules that start at `level` and may be enabled in `local`, with their heads.
    pub(super) fn candidates(&self, level: u32, local: u32, locals: &Locals) -> Vec<(u32, u32)> {
        let Some(starts) = &self.starts[level as usize] else { return Vec::new() };
        let triggered = locals.deviations(level, local).iter().flat_map(|&(var, _)| {
            let from = starts.triggered.partition_point(|t| t.0 < var);
            starts.triggered[from..].iter().take_while(move |t| t.0 == var).map(|t| t.1)
        });
        starts
            .untriggered
            .iter()
            .copied()
            .chain(triggered)
            .filter_map(|rule| Some((rule, self.heads[rule as usize]?)))
            .collect()
    }

    #[cold]
    fn explore(&mut self, level: u32, local: u32, locals: &mut Locals, tails: &mut Tails) -> (u32, u32) {
        let heads = self.candidates(level, local, locals).into_iter().map(|(_, head)| tails.get(head));
        let moves = heads.map(|head| Move { other: locals.compute(head.effect, local), tail: head.next }).collect();
        let range = tails.bundled(moves, local);
        let starts = self.starts[level as usize].get_or_insert_default();
        for &Move { other, tail } in &tails.moves[range.0 as usize..range.1 as usize] {
            starts.arrivals.resize(starts.arrivals.len().max(other as usize + 1), Vec::new());
            let arrivals = &mut starts.arrivals[other as usize];
            arrivals.insert(if other == local { 0 } else { arrivals.len() }, Move { other: local, tail });
        }
        starts.ranges.resize(starts.ranges.len().max(local as usize + 1), None);
        starts.ranges[local as usize] = Some(range);
        range
    }
}
