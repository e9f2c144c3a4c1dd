//! Rules compiled for the kernel.
//!
//! A rule is a list of effects from its top level down. Lists share their tails, and caches are
//! keyed by tail: a thousand rules that end at the same pool descend to it only once.

use super::locals::{BLOCKED, Locals, REST};
use super::{Kernel, Set};
use crate::symbolic::layout::Tracks;
use crate::symbolic::rule::{Rule, Var};
use rustc_hash::FxHashMap;

/// A list of rules, compiled in one kernel. It keeps its caches, so compile once and reuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relation(pub(super) u32);

/// The tail with no effect left.
pub(super) const DONE: u32 = 0;
/// No rule has started: any may, at this level or below.
pub(super) const OPEN: u32 = 1;

#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub(super) level: u32,
    pub(super) effect: u32,
    pub(super) next: u32,
}

/// A rule's step at its top level, seen from one end.
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// The local state at the other end.
    pub(super) other: u32,
    pub(super) tail: u32,
    pub(super) rule: u32,
}

/// The rules whose top is at one level, and their moves from the local states met so far.
#[derive(Default)]
pub(super) struct Starts {
    /// Rules that need some variable off its rest value, sorted by that variable.
    triggered: Vec<(Var, u32)>,
    untriggered: Vec<u32>,
    /// By local state: where its moves are in `moves`.
    ranges: Vec<Option<(u32, u32)>>,
    pub(super) moves: Vec<Move>,
    /// By local state: the moves that lead to it.
    pub(super) arrivals: Vec<Vec<Move>>,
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

pub(super) struct Relations {
    pub(super) compiled: Vec<Compiled>,
    pub(super) tails: Vec<Tail>,
    numbers: FxHashMap<(u32, u32), u32>,
}

impl Default for Relations {
    fn default() -> Self {
        let end = Tail { level: 0, effect: 0, next: DONE };
        Self { compiled: Vec::new(), tails: vec![end; 2], numbers: FxHashMap::default() }
    }
}

impl Kernel {
    pub(crate) fn relation(&mut self, rules: impl IntoIterator<Item = Rule>) -> Relation {
        let mut compiled = Compiled { rules: rules.into_iter().collect(), ..Compiled::default() };
        compiled.starts.resize_with(self.locals.levels.len(), || None);
        for (number, rule) in compiled.rules.iter().enumerate() {
            let head = rule.possible().then(|| self.compile(rule));
            compiled.heads.push(head);
            let Some(head) = head.filter(|&head| head != DONE) else { continue };
            let Tail { level, effect, .. } = self.relations.tails[head as usize];
            let starts = compiled.starts[level as usize].get_or_insert_default();
            let updates = &self.locals.effects[effect as usize].updates;
            match updates.iter().find(|u| u.apply(self.locals.layout.rest(u.var)).is_none()) {
                Some(update) => starts.triggered.push((update.var, number as u32)),
                None => starts.untriggered.push(number as u32),
            }
        }
        let mut highest = 0;
        for (level, starts) in compiled.starts.iter_mut().enumerate() {
            if let Some(starts) = starts {
                starts.triggered.sort_unstable();
                if !starts.untriggered.is_empty() {
                    highest = level as u32;
                }
            }
            compiled.active.push(highest);
        }
        self.relations.compiled.push(compiled);
        Relation(self.relations.compiled.len() as u32 - 1)
    }

    pub(crate) fn rules(&self, relation: Relation) -> &[Rule] {
        &self.relations.compiled[relation.0 as usize].rules
    }

    /// Frees the caches of `relation`, which stays usable.
    pub(crate) fn forget(&mut self, relation: Relation) {
        self.relations.compiled[relation.0 as usize].caches.clear();
    }

    fn compile(&mut self, rule: &Rule) -> u32 {
        let Relations { tails, numbers, .. } = &mut self.relations;
        self.locals.effects_of(rule.updates()).into_iter().fold(DONE, |next, effect| {
            *numbers.entry((effect, next)).or_insert_with(|| {
                tails.push(Tail { level: self.locals.effects[effect as usize].level, effect, next });
                tails.len() as u32 - 1
            })
        })
    }
}

impl Compiled {
    /// Where the moves from `local` are in the `moves` of `level`, at which some rule starts.
    #[inline]
    pub(super) fn moves(&mut self, level: u32, local: u32, locals: &mut Locals, tails: &[Tail]) -> (u32, u32) {
        let Some(starts) = self.starts[level as usize].as_deref_mut() else { return (0, 0) };
        match starts.ranges.get(local as usize) {
            Some(&Some(range)) => range,
            _ => starts.explore(level, local, &self.heads, locals, tails),
        }
    }

    #[inline]
    pub(super) fn move_at(&self, level: u32, index: u32) -> Move {
        self.starts[level as usize].as_ref().expect("a level with moves has starts").moves[index as usize]
    }

    /// The move number `index` among those known to lead to `local`.
    #[inline]
    pub(super) fn arrival(&self, level: u32, local: u32, index: usize) -> Option<Move> {
        self.starts[level as usize].as_ref()?.arrivals.get(local as usize)?.get(index).copied()
    }
}

impl Starts {
    #[cold]
    fn explore(
        &mut self,
        level: u32,
        local: u32,
        heads: &[Option<u32>],
        locals: &mut Locals,
        tails: &[Tail],
    ) -> (u32, u32) {
        let mut candidates = self.untriggered.clone();
        if local != REST {
            for &(var, _) in locals.deviations(level, local).iter() {
                let from = self.triggered.partition_point(|t| t.0 < var);
                candidates.extend(self.triggered[from..].iter().take_while(|t| t.0 == var).map(|t| t.1));
            }
        }
        let start = self.moves.len() as u32;
        for rule in candidates {
            let head = tails[heads[rule as usize].unwrap_or(DONE) as usize];
            let other = locals.compute(head.effect, local);
            if other != BLOCKED {
                self.moves.push(Move { other, tail: head.next, rule });
                self.arrivals.resize(self.arrivals.len().max(other as usize + 1), Vec::new());
                self.arrivals[other as usize].push(Move { other: local, tail: head.next, rule });
            }
        }
        let range = (start, self.moves.len() as u32);
        self.ranges.resize(self.ranges.len().max(local as usize + 1), None);
        self.ranges[local as usize] = Some(range);
        range
    }
}
