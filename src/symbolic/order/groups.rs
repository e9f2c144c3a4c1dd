//! Variables that share a level. Any grouping is correct; a good one has few local states, as a
//! sequential component has, in which one token moves.

use crate::net::{Id, PlaceId, Table};
use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::{Change, Var};
use petgraph::unionfind::UnionFind;

/// The groups of the variables that vary, in the file's order.
pub(super) fn of(encoding: &Encoding, grouped: bool) -> Vec<Vec<Var>> {
    let count = encoding.rest.len();
    let units = &encoding.net.units;
    let mut sets = UnionFind::<u32>::new(count);
    let mut rank: Vec<usize> = (0..count).collect();
    if grouped && !units.is_empty() {
        let mut cells: Table<PlaceId, Vec<Var>> = encoding.net.places.map(|_| Vec::new());
        encoding.net.cells.entries().for_each(|(id, cell)| cells[cell.place].push(encoding.cell(id)));
        for (number, unit) in units.iter().enumerate() {
            let vars: Vec<_> = unit.iter().flat_map(|&place| &cells[place]).collect();
            for var in &vars {
                sets.union(vars[0].0, var.0);
                rank[var.index()] = number;
            }
        }
    } else if grouped {
        join_moves(encoding, &mut sets);
    }
    let mut vars: Vec<_> = (0..count as u32).map(Var).filter(|var| encoding.varies[var.index()]).collect();
    vars.sort_by_key(|var| rank[var.index()]);
    let mut numbers = vec![usize::MAX; count];
    let mut groups: Vec<Vec<Var>> = Vec::new();
    for var in vars {
        let number = &mut numbers[sets.find_mut(var.0) as usize];
        if *number == usize::MAX {
            *number = groups.len();
            groups.push(Vec::new());
        }
        groups[*number].push(var);
    }
    groups
}

/// Joins the two cells of each rule that just moves a token.
fn join_moves(encoding: &Encoding, sets: &mut UnionFind<u32>) {
    if encoding.net.initial[0].iter().any(|&(cell, n)| n > 8 && cell.index() > 0) {
        return;
    }
    for rule in &encoding.rules {
        let moved: Vec<_> = rule.updates().iter().filter(|u| matches!(u.change, Change::Add(d) if d != 0)).collect();
        if let [a, b] = moved[..]
            && a.change != b.change
        {
            sets.union(a.var.0, b.var.0);
        }
    }
}
