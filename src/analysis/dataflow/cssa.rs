//! Concurrent static single assignment form (Lee, Midkiff and Padua): each write or deletion defines
//! a value of its own, a Φ merges the values that meet in a block, and a π adds to an operand the
//! definitions that run in parallel with its instruction.
//!
//! Φs go on the iterated dominance frontiers (Cytron et al.). A block with thousands of predecessors
//! and thousands of Φs would make that quadratic, so an operand is only added where it has changed.

use super::accesses::{Access, Accesses};
use super::graph::Graph;
use crate::budget::{Budget, Stop};
use crate::net::ColourId;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

/// The definition that a datum has before anything runs.
pub(super) const INITIAL: usize = 0;

pub(super) enum Value {
    /// The definition with this number.
    Defined(usize),
    /// Each operand comes with a block by which it arrives.
    Phi {
        parallel: bool,
        operands: Vec<(usize, usize)>,
    },
    Pi {
        operand: usize,
        block: usize,
    },
}

pub(super) struct Instruction {
    pub(super) access: Access,
    /// Its π.
    pub(super) operand: usize,
    /// The number of its definition, which is also its value's.
    pub(super) defines: Option<usize>,
}

/// The form of one datum.
pub(super) struct Form<'a> {
    pub(super) colour: ColourId,
    pub(super) accesses: &'a [Access],
    pub(super) values: Vec<Value>,
    pub(super) instructions: Vec<Instruction>,
    /// The block of each definition.
    pub(super) definitions: Vec<usize>,
    /// Its value when a run ends.
    pub(super) last: Option<usize>,
}

impl<'a> Form<'a> {
    /// Its definitions and πs, with the operands still to be named.
    fn new(colour: ColourId, accesses: &'a [Access], graph: &Graph) -> Self {
        let live = || accesses.iter().filter_map(|&access| Some((access, graph.position[access.mode]?.0)));
        let defining = live().filter(|(access, _)| access.effect.is_some()).map(|(_, block)| block);
        let definitions: Vec<usize> = std::iter::once(0).chain(defining).collect();
        let mut values: Vec<Value> = (0..definitions.len()).map(Value::Defined).collect();
        let mut numbers = INITIAL + 1..;
        let instruction = |(access, block): (Access, usize)| {
            values.push(Value::Pi { operand: INITIAL, block });
            Instruction { access, operand: values.len() - 1, defines: access.effect.and_then(|_| numbers.next()) }
        };
        let instructions = live().map(instruction).collect();
        Self { colour, accesses, values, instructions, definitions, last: None }
    }
}

pub(super) fn forms<'a>(accesses: &'a Accesses, graph: &Graph, budget: &Budget) -> Result<Vec<Form<'a>>, Stop> {
    let mut forms: Vec<Form> = accesses.data().map(|(colour, list)| Form::new(colour, list, graph)).collect();
    let dominator = dominators(graph);
    let frontiers = frontiers(graph, &dominator);
    let mut phis = vec![FxHashMap::default(); graph.blocks.len()];
    for (datum, form) in forms.iter_mut().enumerate() {
        budget.check()?;
        let mut waiting = form.definitions.clone();
        while let Some(block) = waiting.pop() {
            for &merge in &frontiers[block] {
                phis[merge].entry(datum).or_insert_with(|| {
                    waiting.push(merge);
                    form.values.push(Value::Phi { parallel: graph.blocks[merge].joins, operands: Vec::new() });
                    form.values.len() - 1
                });
            }
        }
    }
    rename(&mut forms, graph, &dominator, &phis);
    Ok(forms)
}

fn dominators(graph: &Graph) -> Vec<usize> {
    let blocks = graph.blocks.iter().enumerate();
    let mut plain = DiGraph::<(), ()>::from_edges(
        blocks.flat_map(|(from, b)| b.successors.iter().map(move |&to| (from as u32, to as u32))),
    );
    plain.add_node(());
    let tree = simple_fast(&plain, NodeIndex::new(0));
    (0..graph.blocks.len())
        .map(|block| tree.immediate_dominator(NodeIndex::new(block)).map_or(0, NodeIndex::index))
        .collect()
}

fn frontiers(graph: &Graph, dominator: &[usize]) -> Vec<Vec<usize>> {
    let mut frontiers = vec![Vec::new(); graph.blocks.len()];
    for (merge, block) in graph.blocks.iter().enumerate().filter(|(_, block)| block.predecessors.len() > 1) {
        for &(mut runner) in &block.predecessors {
            while runner != dominator[merge] && frontiers[runner].last() != Some(&merge) {
                frontiers[runner].push(merge);
                runner = dominator[runner];
            }
        }
    }
    frontiers
}

enum Visit {
    Enter(usize),
    /// Undo the definitions past this many.
    Leave(usize),
}

/// Walks the dominator tree, and gives each Φ and π the values that reach it.
fn rename(forms: &mut [Form], graph: &Graph, dominator: &[usize], phis: &[FxHashMap<usize, usize>]) {
    let mut instructions = graph.position.map(|_| Vec::new());
    for (datum, form) in forms.iter().enumerate() {
        form.instructions.iter().for_each(|i| instructions[i.access.mode].push((datum, i.operand, i.defines)));
    }
    let mut dominated = vec![Vec::new(); graph.blocks.len()];
    (1..graph.blocks.len()).for_each(|block| dominated[dominator[block]].push(block));
    let mut current = vec![INITIAL; forms.len()];
    let (mut shadowed, mut changes): (Vec<(usize, usize)>, Vec<usize>) = (Vec::new(), Vec::new());
    let mut seen_changes: Vec<Option<usize>> = vec![None; graph.blocks.len()];
    let mut visits = vec![Visit::Enter(0)];
    while let Some(visit) = visits.pop() {
        let block = match visit {
            Visit::Enter(block) => block,
            Visit::Leave(depth) => {
                for (datum, value) in shadowed.drain(depth..).rev() {
                    current[datum] = value;
                    changes.push(datum);
                }
                continue;
            }
        };
        visits.push(Visit::Leave(shadowed.len()));
        visits.extend(dominated[block].iter().map(|&child| Visit::Enter(child)));
        let merged = phis[block].iter().map(|(&datum, &phi)| (datum, None, Some(phi)));
        let own = graph.blocks[block].modes.iter().flat_map(|&mode| &instructions[mode]);
        for (datum, pi, defined) in merged.chain(own.map(|&(datum, pi, defined)| (datum, Some(pi), defined))) {
            if let Some(Value::Pi { operand, .. }) = pi.map(|pi| &mut forms[datum].values[pi]) {
                *operand = current[datum];
            }
            if let Some(value) = defined {
                shadowed.push((datum, std::mem::replace(&mut current[datum], value)));
                changes.push(datum);
            }
        }
        if graph.exit == Some(block) {
            forms.iter_mut().zip(&current).for_each(|(form, &value)| form.last = Some(value));
        }
        for &next in &graph.blocks[block].successors {
            let mut offer = |datum: usize, phi: usize| {
                if let Value::Phi { operands, .. } = &mut forms[datum].values[phi]
                    && operands.last().is_none_or(|&(value, _)| value != current[datum])
                {
                    operands.push((current[datum], block));
                }
            };
            match seen_changes[next].replace(changes.len()).map(|seen| &changes[seen..]) {
                Some(changed) if changed.len() < phis[next].len() => {
                    changed
                        .iter()
                        .for_each(|datum| phis[next].get(datum).into_iter().for_each(|&phi| offer(*datum, phi)));
                }
                _ => phis[next].iter().for_each(|(&datum, &phi)| offer(datum, phi)),
            }
        }
    }
}
