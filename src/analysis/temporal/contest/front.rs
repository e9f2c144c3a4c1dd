//! The directed search and the reductions of `check`, put to the formulas. Neither needs the states.
//!
//! The search makes a run to a state in which a proposition holds, by mending one of its false atoms
//! after the other. The reductions show that an atom never holds.

use super::terms::{Node, TRUE, Term, Terms};
use crate::analysis::planner::Planner;
use crate::net::skeleton::{Move, Skeleton, Watch, Work};
use crate::net::{Arcs, CellId, Id, ModeId};

/// What would bring a state nearer to a proposition.
#[derive(Clone, Copy)]
enum Wish {
    Enable(ModeId),
    Fill(CellId),
    Drain(CellId),
    Hopeless,
}

/// If `term` only asks whether a proposition can come to hold: that, and the term's truth if it can.
pub(super) fn reachability(terms: &Terms, term: Term) -> Option<(Term, bool)> {
    match terms.nodes[term] {
        Node::Until(TRUE, goal) if terms.costs[goal] == 0 => Some((goal, true)),
        Node::Not(inner) => reachability(terms, inner).map(|(goal, truth)| (goal, !truth)),
        _ => None,
    }
}

/// Whether a run to a state of `goal` was found with about so much `work`.
pub(super) fn reaches(planner: &mut Planner, terms: &Terms, goal: Term, work: u64) -> bool {
    let (arcs, deadline) = (planner.arcs, planner.work + work);
    planner.restart();
    // Most plans that succeed are short, but a count may need thousands of firings.
    let mut left = 0_u32;
    while let Some(wish) = wish(planner, terms, goal, true) {
        if planner.work > deadline {
            return false;
        }
        let mode = match wish {
            Wish::Enable(mode) => Some(mode),
            Wish::Fill(cell) => planner.random.choice(&arcs.fillers[cell]).copied(),
            Wish::Drain(cell) => planner.random.choice(&arcs.drainers[cell]).copied(),
            Wish::Hopeless => None,
        };
        match mode.filter(|&mode| planner.prepare_quickly(mode, &|_| true)) {
            Some(mode) if !matches!(wish, Wish::Enable(_)) => planner.fire(mode),
            Some(_) => {}
            None => left /= 2,
        }
        if left == 0 && self::wish(planner, terms, goal, true).is_some() {
            planner.restart();
            planner.noisy = true;
            left = 8 << planner.random.u32(..14);
        }
        left = left.saturating_sub(1);
    }
    true
}

/// `None` if `term` has the `wanted` truth at the end of the planner's run.
fn wish(planner: &mut Planner, terms: &Terms, term: Term, wanted: bool) -> Option<Wish> {
    let wishes: Vec<_> = match &terms.nodes[term] {
        Node::Not(inner) => return wish(planner, terms, *inner, !wanted),
        Node::And(parts) => {
            let wishes = parts.iter().map(|&part| wish(planner, terms, part, wanted));
            if wanted {
                Some(wishes.flatten().collect()).filter(|all: &Vec<_>| !all.is_empty())?
            } else {
                wishes.collect::<Option<_>>()?
            }
        }
        Node::AtLeast(cells, bound) => {
            planner.work += cells.len() as u64;
            let sum: i128 =
                cells.iter().map(|&(cell, weight)| i128::from(weight) * i128::from(planner.tokens[cell])).sum();
            let mend = |&(cell, weight): &(CellId, i64)| match (weight > 0) == wanted {
                true => Some(Wish::Fill(cell)),
                false => (planner.tokens[cell] > 0).then_some(Wish::Drain(cell)),
            };
            ((sum >= i128::from(*bound)) != wanted).then(|| cells.iter().filter_map(mend).collect())?
        }
        Node::Fireable(modes) => {
            planner.work += modes.len() as u64;
            match (modes.iter().find(|&&mode| planner.enabled(mode)), wanted) {
                (None, true) => modes.iter().copied().map(Wish::Enable).collect(),
                (Some(&mode), false) => planner.arcs.needs[mode].iter().map(|need| Wish::Drain(need.0)).collect(),
                _ => return None,
            }
        }
        _ => Vec::new(),
    };
    planner.work += crate::tuning::STEP_WORK;
    Some(planner.random.choice(wishes).unwrap_or(Wish::Hopeless))
}

/// Whether it was shown that the atom `node` holds in no reachable state.
pub(super) fn never_holds(arcs: &Arcs, node: &Node, work: &mut Work) -> bool {
    let mut skeleton = Skeleton::whole(arcs);
    let goal = skeleton.add_cell(0, Watch::Count);
    let probes = match node {
        Node::Fireable(modes) => modes.iter().map(|mode| skeleton.moves[mode.index()].probe(goal)).collect(),
        // A sum is positive only if one of the cells that it adds is marked.
        Node::AtLeast(cells, bound @ 1..) => {
            let adding = cells.iter().filter(|cell| cell.1 > 0);
            let least = if adding.clone().map(|cell| cell.1).eq([1]) { *bound } else { 1 };
            adding.map(|cell| Move::default().needing(cell.0.index(), least).probe(goal)).collect::<Vec<_>>()
        }
        _ => return false,
    };
    skeleton.moves.extend(probes);
    skeleton.never_marks(goal, work)
}
