//! A state as Boolean variables: each cell and each label is a binary counter.
//!
//! Every bit has a twin right after it in the order, for its value after a step. A bit is stored
//! as its difference from the first initial state, so a state with few bits set is near the start.

use crate::budget::Stop;
use crate::limits::STATE_BITS;
use crate::symbolic::{Change, Update, Var};
use biodivine_lib_bdd::{Bdd, BddPartialValuation, BddVariable, BddVariableSet};
use num_bigint::BigUint;

pub(super) type Bit = BddVariable;

/// The twin of `bit`.
pub(super) fn next(bit: Bit) -> Bit {
    Bit::from_index(bit.to_index() + 1)
}

pub(super) struct Bits {
    pub(super) all: BddVariableSet,
    /// By variable: its bits, the least significant first. A constant has none.
    counters: Vec<Vec<Bit>>,
    /// By variable: its value in the first initial state.
    start: Vec<u32>,
    /// Spare bits for the searches, which are no part of a state.
    pub(super) flags: Vec<Bit>,
}

impl Bits {
    /// Gives each variable of `order` its width, and puts a flag after each of `homes`.
    pub(super) fn new(order: &[Var], widths: &[u32], start: &[u32], homes: &[Option<Var>]) -> Result<Self, Stop> {
        let needed = 2 * (order.iter().map(|var| widths[var.index()] as usize).sum::<usize>() + homes.len());
        if needed > STATE_BITS {
            return Err(Stop::Limit(format!("a BDD would need {needed} variables, but can have only {STATE_BITS}")));
        }
        let mut guests = vec![Vec::new(); widths.len()];
        let mut homeless = Vec::new();
        for (flag, home) in homes.iter().enumerate() {
            home.map_or(&mut homeless, |var| &mut guests[var.index()]).push(flag);
        }
        let mut used = 0;
        let mut fresh = || {
            used += 2;
            Bit::from_index(used - 2)
        };
        let mut counters = vec![Vec::new(); widths.len()];
        let mut flags = vec![Bit::from_index(0); homes.len()];
        for var in order {
            counters[var.index()] = (0..widths[var.index()]).map(|_| fresh()).collect();
            counters[var.index()].reverse();
            guests[var.index()].drain(..).for_each(|flag| flags[flag] = fresh());
        }
        guests.into_iter().flatten().chain(homeless).for_each(|flag| flags[flag] = fresh());
        Ok(Self { all: BddVariableSet::new_anonymous(needed as u16), counters, start: start.to_vec(), flags })
    }

    pub(super) fn of(&self, var: Var) -> &[Bit] {
        &self.counters[var.index()]
    }

    /// The bits of all counters.
    pub(super) fn of_state(&self) -> impl Iterator<Item = Bit> {
        self.counters.iter().flatten().copied()
    }

    /// The largest value that fits `var`.
    pub(super) fn capacity(&self, var: Var) -> u32 {
        match self.of(var).len() {
            0 => self.start[var.index()],
            width => u32::MAX >> (32 - width),
        }
    }

    /// The binary digits of `var`, the least significant first: now, or after a step.
    fn digits(&self, var: Var, after: bool) -> impl Iterator<Item = Bdd> {
        let digit = move |(at, &bit): (usize, &Bit)| {
            self.all.mk_literal(if after { next(bit) } else { bit }, !digit(self.start[var.index()], at))
        };
        self.of(var).iter().enumerate().map(digit)
    }

    /// The states in which `var` is at least `least`.
    pub(super) fn at_least(&self, var: Var, least: i64) -> Bdd {
        if least > i64::from(self.capacity(var)) {
            return self.all.mk_false();
        }
        let least = least.max(0) as u32;
        // A higher digit decides; where it is the same, the lower ones do.
        let compare =
            |lower: Bdd, (at, own): (usize, Bdd)| if digit(least, at) { own.and(&lower) } else { own.or(&lower) };
        self.digits(var, false).enumerate().fold(self.all.mk_true(), compare)
    }

    pub(super) fn between(&self, var: Var, least: i64, most: i64) -> Bdd {
        self.at_least(var, least).and_not(&self.at_least(var, most + 1))
    }

    /// The relation between the values of a variable before and after `update`. No counter overflows in it.
    pub(super) fn update(&self, update: &Update) -> Bdd {
        let Update { var, min, max, change } = *update;
        let change = match change {
            Change::Add(0) => self.all.mk_true(),
            Change::Add(delta) => self.adding(var, delta),
            Change::Set(to) => self.becomes(var, to),
            Change::Fill(to) => Bdd::if_then_else(&self.at_least(var, 1), &self.adding(var, 0), &self.becomes(var, to)),
        };
        self.between(var, min.into(), max.into()).and(&change)
    }

    /// A ripple-carry adder. A negative `delta` is added as its two's complement.
    fn adding(&self, var: Var, delta: i64) -> Bdd {
        let mut relation = self.between(var, -delta, i64::from(self.capacity(var)) - delta);
        let mut carry = self.all.mk_false();
        for (at, (before, after)) in self.digits(var, false).zip(self.digits(var, true)).enumerate() {
            let (sum, added) = (before.xor(&carry), digit(delta as u32, at));
            relation = relation.and(&if added { after.xor(&sum) } else { after.iff(&sum) });
            carry = if added { before.or(&carry) } else { before.and(&carry) };
        }
        relation
    }

    fn becomes(&self, var: Var, value: u32) -> Bdd {
        let fits = if value <= self.capacity(var) { self.all.mk_true() } else { self.all.mk_false() };
        let fix =
            |all: Bdd, (at, after): (usize, Bdd)| if digit(value, at) { all.and(&after) } else { all.and_not(&after) };
        self.digits(var, true).enumerate().fold(fits, fix)
    }

    /// The relation in which each of `bits` keeps its value.
    pub(super) fn unchanged(&self, bits: impl IntoIterator<Item = Bit>) -> Bdd {
        let keeps = |bit| self.all.mk_var(bit).iff(&self.all.mk_var(next(bit)));
        bits.into_iter().fold(self.all.mk_true(), |all, bit| all.and(&keeps(bit)))
    }

    pub(super) fn cube(&self, values: impl IntoIterator<Item = (Bit, bool)>) -> Bdd {
        self.all.mk_conjunctive_clause(&BddPartialValuation::from_values_iter(values.into_iter()))
    }

    /// Of `flags`, `only` is set and no other.
    pub(super) fn one_hot(&self, flags: &[Bit], only: Option<Bit>) -> Bdd {
        self.cube(flags.iter().map(|&flag| (flag, Some(flag) == only)))
    }

    /// The one state in which each variable has this value.
    pub(super) fn state(&self, value: impl Fn(Var) -> u32) -> Bdd {
        let of_counter = |(var, bits): (u32, &'_ Vec<Bit>)| {
            let difference = value(Var(var)) ^ self.start[var as usize];
            bits.iter().enumerate().map(|(at, &bit)| (bit, digit(difference, at))).collect::<Vec<_>>()
        };
        self.cube((0..).zip(&self.counters).flat_map(of_counter))
    }

    /// The number of states in `set`, which mentions no flag.
    pub(super) fn count(&self, set: &Bdd) -> BigUint {
        set.exact_cardinality() >> (usize::from(self.all.num_vars()) - self.of_state().count())
    }

    /// The largest sum of `vars` in a state of `set`, which is not empty: a shortest path, on which
    /// each digit that is 0 costs its weight.
    pub(super) fn largest_sum(&self, set: &Bdd, vars: &[Var]) -> u64 {
        let mut costs = vec![[0; 2]; self.all.num_vars().into()];
        for var in vars {
            for (at, bit) in self.of(*var).iter().enumerate() {
                costs[bit.to_index()][usize::from(digit(self.start[var.index()], at))] = 1 << at;
            }
        }
        let mut least = vec![u64::MAX, 0];
        for node in set.pointers().skip(2) {
            let [low, high] = [set.low_link_of(node), set.high_link_of(node)].map(|child| least[child.to_index()]);
            let cost = costs[set.var_of(node).to_index()];
            least.push(low.saturating_add(cost[0]).min(high.saturating_add(cost[1])));
        }
        vars.iter().map(|&var| u64::from(self.capacity(var))).sum::<u64>() - least[set.root_pointer().to_index()]
    }
}

fn digit(value: u32, at: usize) -> bool {
    value >> at & 1 == 1
}
