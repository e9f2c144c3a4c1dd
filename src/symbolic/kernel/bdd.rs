//! The border to `biodivine_lib_bdd`: a set as a `Bdd` value, with each variable a binary counter.

use super::locals::REST;
use super::{Kernel, Set};
use crate::budget::Stop;
use crate::limits::STATE_BITS;
use crate::symbolic::rule::Var;
use biodivine_lib_bdd::{Bdd, BddNode, BddPointer, BddVariable};
use rustc_hash::FxHashMap;

/// What the bits of a `Bdd` mean: variables and their widths, top first, each with its most
/// significant bit first. A variable that is not listed is at rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Coding(pub(crate) Vec<(Var, u32)>);

impl Coding {
    pub(crate) fn bits(&self) -> usize {
        self.0.iter().map(|&(_, width)| width as usize).sum()
    }
}

/// The coded variables of one level, and the number of their first bit.
struct Band {
    level: u32,
    first: usize,
    /// For each bit: its variable, and its place in the variable's value.
    bits: Vec<(Var, u32)>,
}

impl Kernel {
    /// The narrowest coding that can hold each of `sets`.
    pub(crate) fn coding(&self, sets: &[Set]) -> Coding {
        let mut largest: Vec<Option<u32>> = self.layout().vars().map(|_| None).collect();
        for (level, local) in self.used_locals(sets) {
            for &(var, value) in self.locals.deviations(level, local).iter() {
                largest[var.index()] = largest[var.index()].max(Some(value.max(self.layout().rest(var))));
            }
        }
        let vars = self.locals.levels.iter().rev().flat_map(|level| &level.vars);
        Coding(vars.filter_map(|&var| Some((var, largest[var.index()]?.ilog2() + 1))).collect())
    }

    /// `coding` must hold `set`, and list its variables in the order of this kernel's levels.
    pub(crate) fn export(&mut self, set: Set, coding: &Coding) -> Result<Bdd, Stop> {
        let bits = coding.bits();
        if bits > STATE_BITS {
            return Err(Stop::Limit(format!("a state takes {bits} bits, and a diagram has at most {STATE_BITS}")));
        }
        let terminals = vec![BddNode::mk_zero(bits as u16), BddNode::mk_one(bits as u16)];
        let bands = self.bands(coding);
        let mut export = Export {
            kernel: self,
            bands: &bands,
            nodes: terminals,
            unique: FxHashMap::default(),
            done: FxHashMap::default(),
        };
        let root = export.set(set, 0);
        let mut nodes = export.nodes;
        nodes.truncate(root.to_index() + 1);
        self.finish(())?;
        Bdd::from_nodes(&nodes).map_err(Stop::Limit)
    }

    /// The inverse of [`Self::export`], also for a kernel with more tracks than the exporter had.
    pub(crate) fn import(&mut self, bdd: &Bdd, coding: &Coding) -> Result<Set, Stop> {
        let bands = self.bands(coding);
        let result = Import { kernel: self, bdd, bands: &bands, done: FxHashMap::default() }.set(bdd.root_pointer(), 0);
        self.finish(result)
    }

    fn bands(&self, coding: &Coding) -> Vec<Band> {
        let level = |entry: &(Var, u32)| self.locals.level_of[entry.0.index()];
        let mut first = 0;
        let band = |vars: &[(Var, u32)]| {
            let bits: Vec<_> =
                vars.iter().flat_map(|&(var, width)| (0..width).rev().map(move |bit| (var, bit))).collect();
            first += bits.len();
            Band { level: level(&vars[0]), first: first - bits.len(), bits }
        };
        coding.0.chunk_by(|a, b| level(a) == level(b)).map(band).collect()
    }
}

struct Export<'a> {
    kernel: &'a mut Kernel,
    bands: &'a [Band],
    nodes: Vec<BddNode>,
    unique: FxHashMap<BddNode, BddPointer>,
    done: FxHashMap<(Set, usize), BddPointer>,
}

impl Export<'_> {
    fn set(&mut self, set: Set, band: usize) -> BddPointer {
        if band == self.bands.len() || set.is_empty() || self.kernel.halted() {
            return BddPointer::from_bool(set == Set::REST);
        }
        if let Some(&known) = self.done.get(&(set, band)) {
            return known;
        }
        let edges = self.kernel.edges_at(set, self.bands[band].level);
        let mut edges: Vec<_> = (0..edges.len).map(|i| self.kernel.edge(edges, i)).collect();
        let result = self.split(&mut edges, band, 0);
        self.done.insert((set, band), result);
        result
    }

    /// lib-bdd compares diagrams node by node, so they are made in its order: the high child first.
    fn split(&mut self, edges: &mut [super::Edge], band: usize, bit: usize) -> BddPointer {
        let Some(first) = edges.first() else { return BddPointer::zero() };
        let Some(&(var, place)) = self.bands[band].bits.get(bit) else { return self.set(first.child, band + 1) };
        self.kernel.tick(1);
        let mut lows = 0;
        for i in 0..edges.len() {
            if self.kernel.locals.value(edges[i].local, var) >> place & 1 == 0 {
                edges.swap(lows, i);
                lows += 1;
            }
        }
        let high = self.split(&mut edges[lows..], band, bit + 1);
        let low = self.split(&mut edges[..lows], band, bit + 1);
        if low == high {
            return low;
        }
        let node = BddNode::mk_node(BddVariable::from_index(self.bands[band].first + bit), low, high);
        *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            BddPointer::from_index(self.nodes.len() - 1)
        })
    }
}

struct Import<'a> {
    kernel: &'a mut Kernel,
    bdd: &'a Bdd,
    bands: &'a [Band],
    done: FxHashMap<(BddPointer, usize), Set>,
}

impl Import<'_> {
    fn set(&mut self, pointer: BddPointer, band: usize) -> Set {
        if band == self.bands.len() || pointer.is_zero() || self.kernel.halted() {
            return if pointer.is_one() { Set::REST } else { Set::EMPTY };
        }
        if let Some(&known) = self.done.get(&(pointer, band)) {
            return known;
        }
        let base = self.kernel.stack.len();
        self.walk(pointer, band, 0, 0, &mut Vec::new());
        self.kernel.stack[base..].sort_unstable_by_key(|edge| edge.local);
        let result = self.kernel.make(self.bands[band].level, base);
        self.done.insert((pointer, band), result);
        result
    }

    /// Follows every path through the band's bits; `value` holds those read of the current variable.
    fn walk(&mut self, pointer: BddPointer, band: usize, bit: usize, value: u32, deviations: &mut Vec<(Var, u32)>) {
        if pointer.is_zero() || self.kernel.halted() {
            return;
        }
        self.kernel.tick(1);
        let Band { level, first, ref bits } = self.bands[band];
        let Some(&(var, place)) = bits.get(bit) else {
            let mut sorted = deviations.clone();
            sorted.sort_unstable();
            let local = if sorted.is_empty() { REST } else { self.kernel.locals.number(level, &sorted) };
            let child = self.set(pointer, band + 1);
            return self.kernel.push(local, child);
        };
        let tested = self.bdd.var_of(pointer).to_index() == first + bit;
        let links = if tested { [self.bdd.low_link_of(pointer), self.bdd.high_link_of(pointer)] } else { [pointer; 2] };
        for (digit, next) in (0..).zip(links) {
            let value = value | digit << place;
            let deviates = place == 0 && value != self.kernel.layout().rest(var);
            if deviates {
                deviations.push((var, value));
            }
            self.walk(next, band, bit + 1, if place == 0 { 0 } else { value }, deviations);
            if deviates {
                deviations.pop();
            }
        }
    }
}
