//! CTL in few operators, with equal parts shared. Both searches read this form.
//!
//! By the contest's semantics a run may end: at a deadlock `EX p` is false, and `EG p` holds if `p` does.

use super::super::formula::{Atom, Formula, Operator, Shape};
use crate::net::{CellId, ModeId, Net, Phase};
use rustc_hash::FxHashMap;

/// A node's number. Its operands have lower ones.
pub(super) type Term = usize;

pub(super) const TRUE: Term = 0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// The weighted sum of these cells' tokens is at least this.
    AtLeast(Vec<(CellId, i64)>, i64),
    /// One of these modes is enabled.
    Fireable(Vec<ModeId>),
    Not(Term),
    /// The cheapest part first. Of no parts, it is true.
    And(Vec<Term>),
    /// EX, EU and EG.
    Next(Term),
    Until(Term, Term),
    Always(Term),
}

#[derive(Clone)]
pub(super) struct Terms<'a> {
    pub(super) net: &'a Net,
    pub(super) nodes: Vec<Node>,
    /// By term: a guess at the work that it takes; 0 if it speaks of one state alone.
    pub(super) costs: Vec<u64>,
    numbers: FxHashMap<Node, Term>,
}

/// By term: its truth, if that is known to be the same in all reachable states.
pub(super) type Constants = Vec<Option<bool>>;

impl<'a> Terms<'a> {
    pub(super) fn new(net: &'a Net) -> Self {
        let mut terms = Self { net, nodes: Vec::new(), costs: Vec::new(), numbers: FxHashMap::default() };
        terms.node(Node::And(Vec::new()));
        terms
    }

    fn node(&mut self, node: Node) -> Term {
        let cost = match node {
            Node::AtLeast(..) | Node::Fireable(_) => 0,
            Node::Not(a) => self.costs[a],
            Node::And(ref parts) => parts.iter().fold(0_u64, |sum, &part| sum.saturating_add(self.costs[part])),
            Node::Next(a) => self.costs[a].saturating_add(1),
            Node::Until(a, b) => self.costs[a].saturating_add(self.costs[b]).saturating_add(4),
            Node::Always(a) => self.costs[a].saturating_add(8),
        };
        *self.numbers.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.costs.push(cost);
            self.nodes.len() - 1
        })
    }

    fn not(&mut self, term: Term) -> Term {
        if let Node::Not(inner) = self.nodes[term] { inner } else { self.node(Node::Not(term)) }
    }

    fn and(&mut self, parts: Vec<Term>) -> Term {
        let flat = |part| if let Node::And(inner) = &self.nodes[part] { Vec::clone(inner) } else { vec![part] };
        let mut parts: Vec<_> = parts.into_iter().flat_map(flat).collect();
        parts.sort_unstable_by_key(|&part| (self.costs[part], part));
        parts.dedup();
        if let [only] = parts[..] { only } else { self.node(Node::And(parts)) }
    }

    fn or(&mut self, parts: Vec<Term>) -> Term {
        let negated = parts.into_iter().map(|part| self.not(part)).collect();
        let none = self.and(negated);
        self.not(none)
    }

    /// The term of a formula of CTL as a formula file has them.
    pub(super) fn add(&mut self, formula: &Formula) -> Term {
        let operator = match &formula.shape {
            Shape::Constant(true) => return TRUE,
            Shape::Constant(false) => return self.not(TRUE),
            Shape::Atom(atom) => return self.atom(atom),
            Shape::Apply(operator, _) => *operator,
        };
        let inner = if operator.is_quantifier() { &formula.operands()[0] } else { formula };
        let parts: Vec<_> = inner.operands().iter().map(|part| self.add(part)).collect();
        let (a, b) = (parts[0], parts[parts.len() - 1]);
        let broken = match (operator, inner.operator()) {
            (Operator::And, _) => return self.and(parts),
            (Operator::Or, _) => return self.or(parts),
            (Operator::Not, _) => a,
            (Operator::OnSomeRun, Some(Operator::Next)) => return self.node(Node::Next(a)),
            (Operator::OnSomeRun, Some(Operator::Until)) => return self.node(Node::Until(a, b)),
            // A file's only release is `globally`.
            (Operator::OnSomeRun, _) => return self.node(Node::Always(b)),
            (_, temporal) => {
                let (not_a, not_b) = (self.not(a), self.not(b));
                match temporal {
                    Some(Operator::Next) => self.node(Node::Next(not_a)),
                    Some(Operator::Until) if a == TRUE => self.node(Node::Always(not_b)),
                    Some(Operator::Until) => {
                        let neither = self.and(vec![not_a, not_b]);
                        let ways = vec![self.node(Node::Until(not_b, neither)), self.node(Node::Always(not_b))];
                        self.or(ways)
                    }
                    _ => self.node(Node::Until(TRUE, not_b)),
                }
            }
        };
        self.not(broken)
    }

    fn atom(&mut self, atom: &Atom) -> Term {
        let net = self.net;
        match atom {
            Atom::AtLeast(cells, bound) => {
                let mut weights = std::collections::BTreeMap::new();
                cells.iter().for_each(|&(cell, weight)| *weights.entry(cell).or_insert(0) += weight);
                self.node(Node::AtLeast(weights.into_iter().filter(|term| term.1 != 0).collect(), *bound))
            }
            Atom::Activity(_, activities) => {
                let modes = activities.iter().flat_map(|&activity| net.activities[activity].modes.iter().copied());
                let starts = |&mode: &ModeId| matches!(net.transition_of(mode).phase, Phase::Whole | Phase::Start);
                self.node(Node::Fireable(modes.filter(starts).collect()))
            }
            // A file's only other atom is `deadlock`.
            _ => {
                let moves = self.node(Node::Fireable(net.modes.ids().collect()));
                self.not(moves)
            }
        }
    }

    pub(super) fn operands(&self, term: Term) -> Vec<Term> {
        match self.nodes[term] {
            Node::AtLeast(..) | Node::Fireable(_) => Vec::new(),
            Node::Not(a) | Node::Next(a) | Node::Always(a) => vec![a],
            Node::And(ref parts) => parts.clone(),
            Node::Until(a, b) => vec![a, b],
        }
    }

    /// Adds to `known` all that follows from it, and from no cell holding less than nothing.
    pub(super) fn fold(&self, known: &mut Constants) {
        for (term, node) in self.nodes.iter().enumerate() {
            let implied = match *node {
                Node::AtLeast(ref cells, ..=0) => cells.iter().all(|cell| cell.1 > 0).then_some(true),
                Node::AtLeast(ref cells, _) => cells.iter().all(|cell| cell.1 < 0).then_some(false),
                Node::Fireable(ref modes) => modes.is_empty().then_some(false),
                Node::Not(a) => known[a].map(|truth| !truth),
                Node::And(ref parts) if parts.iter().any(|&part| known[part] == Some(false)) => Some(false),
                Node::And(ref parts) => parts.iter().all(|&part| known[part] == Some(true)).then_some(true),
                Node::Next(a) => known[a].filter(|&truth| !truth),
                Node::Until(_, b) | Node::Always(b) => known[b],
            };
            known[term] = known[term].or(implied);
        }
    }
}
