//! Variables that share a level. Any grouping is correct; a good one has few local states and few
//! neighbours, as a sequential component has, in which one token moves.

use crate::net::{PlaceId, Table};
use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::{Change, Rule, Var};
use crate::symbolic::sample::Sample;
use crate::tuning::FOLLOWERS;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// The variables that vary, group by group.
pub(super) type Groups = Vec<Vec<Var>>;

pub(super) fn single(encoding: &Encoding) -> Groups {
    collect(encoding, &UnionFind::new(encoding.rest.len()))
}

/// Joins counters that stand alone and always change alike or oppositely, as a buffer and its free
/// slots do. Either tells the other's value, so together they have no more local states than one.
pub(super) fn with_twins(encoding: &Encoding, sample: &Sample, groups: Groups) -> Groups {
    let mut changes = vec![Vec::new(); encoding.rest.len()];
    for (number, rule) in encoding.rules.iter().enumerate() {
        for update in rule.updates().iter().filter(|u| u.changes() && sample.maxima[u.var.index()] > 1) {
            changes[update.var.index()].push((number, if let Change::Add(delta) = update.change { delta } else { 0 }));
        }
    }
    let (mut joined, mut homes) = (Groups::new(), FxHashMap::default());
    for group in groups {
        let own = &changes[group[0].index()];
        let home = match own.first() {
            Some(first) if group.len() == 1 && own.iter().all(|change| change.1 != 0) => {
                let kind: Vec<_> = own.iter().map(|&(rule, delta)| (rule, delta * first.1.signum())).collect();
                *homes.entry(kind).or_insert(joined.len())
            }
            _ => joined.len(),
        };
        joined.resize(joined.len().max(home + 1), Vec::new());
        joined[home].extend(group);
    }
    joined
}

/// The units that the file names.
pub(super) fn units(encoding: &Encoding) -> Groups {
    let mut cells: Table<PlaceId, Vec<Var>> = encoding.net.places.map(|_| Vec::new());
    encoding.net.cells.entries().for_each(|(id, cell)| cells[cell.place].push(encoding.cell(id)));
    let mut free = encoding.varies.clone();
    let mut claim = |var: &Var| std::mem::take(&mut free[var.index()]);
    let unit = |unit: &Vec<PlaceId>| unit.iter().flat_map(|&place| &cells[place]).copied().filter(&mut claim).collect();
    let mut groups: Groups = encoding.net.units.iter().map(unit).collect();
    groups.extend((0..encoding.rest.len() as u32).map(Var).filter(claim).map(|var| vec![var]));
    groups.retain(|group| !group.is_empty());
    groups
}

/// The stretches along which a token moves by itself, and the components that it passes through
/// in step with others.
pub(super) fn stretches_and_components(encoding: &Encoding, sample: &Sample, largest: usize) -> [Groups; 2] {
    let mut degrees = vec![0_usize; encoding.rest.len()];
    encoding.rules.iter().flat_map(Rule::updates).for_each(|u| degrees[u.var.index()] += usize::from(u.changes()));
    let mut moves = Vec::new();
    for rule in &encoding.rules {
        let (taken, given) = (changed(rule, -1), changed(rule, 1));
        let arity = taken.len() * given.len();
        let pairs = taken.iter().flat_map(|&a| given.iter().map(move |&b| (a, b))).filter(|_| arity <= 64);
        moves.extend(pairs.map(|(a, b)| (arity, degrees[a.index()].max(degrees[b.index()]), a, b)));
    }
    moves.sort_unstable();
    let merged = |moves: &[(usize, usize, Var, Var)]| {
        let mut merger = Merger::new(encoding, sample, largest);
        let alone = moves.partition_point(|step| step.0 == 1);
        [&moves[..alone], &moves[alone..]].map(|moves| {
            moves.iter().for_each(|&(_, _, a, b)| merger.merge(a, b));
            merger.sets.clone()
        })
    };
    let [mut stretches, mut components] = merged(&moves);
    // A lock that many parties claim would pull the places where they hold it away from them.
    let sprawl = Sprawl::of(encoding, &stretches);
    let is_lock = |var: Var| degrees[var.index()] > sprawl.most && sprawl.has(stretches.find(var.0));
    if moves.extract_if(.., |&mut (_, _, a, b)| is_lock(a) || is_lock(b)).count() > 0 {
        [stretches, components] = merged(&moves);
    }
    let components = without_sprawl(encoding, &components, stretches.clone());
    [stretches, components].map(|sets| collect(encoding, &with_followers(encoding, sample, sets)))
}

/// The variables whose change has this sign.
fn changed(rule: &Rule, sign: i64) -> Vec<Var> {
    rule.updates()
        .iter()
        .filter(|u| matches!(u.change, Change::Add(delta) if delta.signum() == sign))
        .map(|u| u.var)
        .collect()
}

/// Merges groups that nothing shows to be marked together.
struct Merger<'a> {
    sample: &'a Sample,
    sets: UnionFind<u32>,
    signatures: Vec<crate::symbolic::sample::Signature>,
    /// By group: the sides of rules that need it marked or leave it so.
    sides: Vec<FxHashSet<u32>>,
    /// By group: its variables, of which there may be at most `largest`.
    sizes: Vec<usize>,
    largest: usize,
}

impl<'a> Merger<'a> {
    fn new(encoding: &Encoding, sample: &'a Sample, largest: usize) -> Self {
        let mut sides = vec![FxHashSet::default(); encoding.rest.len()];
        for (number, rule) in (0..).zip(&encoding.rules) {
            for update in rule.updates() {
                let after = update.apply(update.min).unwrap_or(0);
                sides[update.var.index()].extend(
                    [(update.min, 2 * number), (after, 2 * number + 1)].iter().filter(|s| s.0 > 0).map(|s| s.1),
                );
            }
        }
        let (sets, sizes) = (UnionFind::new(sides.len()), vec![1; sides.len()]);
        Self { sample, sets, signatures: sample.signatures.clone(), sides, sizes, largest }
    }

    fn merge(&mut self, a: Var, b: Var) {
        let safe = self.sample.maxima[a.index()] <= 1 && self.sample.maxima[b.index()] <= 1;
        let (mut a, mut b) = (self.sets.find_mut(a.0) as usize, self.sets.find_mut(b.0) as usize);
        if self.sides[a].len() < self.sides[b].len() {
            (a, b) = (b, a);
        }
        let together = || self.signatures[a].iter().zip(&self.signatures[b]).any(|(x, y)| x & y != 0);
        let size = self.sizes[a] + self.sizes[b];
        if a == b || !safe || size > self.largest || together() || !self.sides[a].is_disjoint(&self.sides[b]) {
            return;
        }
        let signature = std::array::from_fn(|word| self.signatures[a][word] | self.signatures[b][word]);
        let mut sides = std::mem::take(&mut self.sides[a]);
        sides.extend(std::mem::take(&mut self.sides[b]));
        self.sets.union(a as u32, b as u32);
        let root = self.sets.find_mut(a as u32) as usize;
        (self.signatures[root], self.sides[root], self.sizes[root]) = (signature, sides, size);
    }
}

/// Which groups touch far more others than is usual.
struct Sprawl {
    /// By group.
    neighbours: Vec<usize>,
    most: usize,
}

impl Sprawl {
    fn of(encoding: &Encoding, sets: &UnionFind<u32>) -> Self {
        let mut neighbours = vec![FxHashSet::<u32>::default(); encoding.rest.len()];
        for rule in &encoding.rules {
            let groups: Vec<_> =
                rule.updates().iter().filter(|u| u.changes()).map(|u| sets.find(u.var.0)).take(16).collect();
            groups.iter().for_each(|&group| neighbours[group as usize].extend(&groups));
        }
        let neighbours: Vec<_> = neighbours.iter().map(FxHashSet::len).collect();
        let mut sorted: Vec<_> = neighbours.iter().copied().filter(|&count| count > 0).collect();
        sorted.sort_unstable();
        Self { neighbours, most: 4 * sorted.get(sorted.len() / 2).copied().unwrap_or(0).max(4) }
    }

    fn has(&self, group: u32) -> bool {
        self.neighbours[group as usize] > self.most
    }
}

/// `components`, except that one which sprawls, as a baton passed down a long chain does, falls
/// back into its `stretches`.
fn without_sprawl(encoding: &Encoding, components: &UnionFind<u32>, mut stretches: UnionFind<u32>) -> UnionFind<u32> {
    let sprawl = Sprawl::of(encoding, components);
    for var in (0..encoding.rest.len() as u32).filter(|&var| !sprawl.has(components.find(var))) {
        stretches.union(var, components.find(var));
    }
    stretches
}

/// Merges each small group that changes only when one other does, as a flag or a label, into that one.
fn with_followers(encoding: &Encoding, sample: &Sample, mut sets: UnionFind<u32>) -> UnionFind<u32> {
    let count = encoding.rest.len();
    let (mut sizes, mut moves, mut followers) = (vec![0; count], vec![0_usize; count], vec![0; count]);
    for var in 0..count {
        let is_counter = sample.maxima[var] > 1 && encoding.cell_of(Var(var as u32)).is_some();
        sizes[sets.find(var as u32) as usize] += if is_counter { count } else { 1 };
    }
    // By group: the groups that change in all of its moves.
    let mut leaders: Vec<Option<Vec<u32>>> = vec![None; count];
    for rule in &encoding.rules {
        let mut groups: Vec<_> = rule.updates().iter().filter(|u| u.changes()).map(|u| sets.find(u.var.0)).collect();
        groups.sort_unstable();
        groups.dedup();
        for &group in &groups {
            moves[group as usize] += 1;
            let leaders = leaders[group as usize].get_or_insert_with(|| groups.iter().copied().take(16).collect());
            leaders.retain(|leader| *leader != group && groups.binary_search(leader).is_ok());
        }
    }
    for (group, leaders) in (0..).zip(leaders).filter(|&(group, _)| sizes[group as usize] <= 3) {
        let fits = |&&leader: &&u32| {
            sizes[leader as usize] < count
                && followers[sets.find(leader) as usize] + followers[sets.find(group) as usize] < FOLLOWERS
        };
        if let Some(&leader) = leaders.iter().flatten().filter(fits).min_by_key(|&&leader| moves[leader as usize]) {
            let total = followers[sets.find(leader) as usize] + followers[sets.find(group) as usize] + 1;
            sets.union(group, leader);
            followers[sets.find(leader) as usize] = total;
        }
    }
    sets
}

fn collect(encoding: &Encoding, sets: &UnionFind<u32>) -> Groups {
    let mut numbers = vec![None; encoding.rest.len()];
    let mut groups = Groups::new();
    for var in (0..encoding.rest.len() as u32).map(Var).filter(|var| encoding.varies[var.index()]) {
        let number = *numbers[sets.find(var.0) as usize].get_or_insert(groups.len());
        groups.resize(groups.len().max(number + 1), Vec::new());
        groups[number].push(var);
    }
    groups
}
