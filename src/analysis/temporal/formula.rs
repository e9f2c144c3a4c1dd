//! Formulas of LTL and CTL, with their names already resolved against one net.

use crate::net::{ActivityId, CellId, ColourId, Element, Net};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Logic {
    Ltl,
    Ctl,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Formula {
    pub(super) shape: Shape,
    /// The bytes of the user's text that it was read from.
    pub(super) span: Range<usize>,
}

/// `F p` is `true U p`, and `G p` is `false R p`.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Constant(bool),
    Atom(Atom),
    Apply(Operator, Vec<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Not,
    /// Of any number of operands.
    And,
    /// Of any number of operands.
    Or,
    Implies,
    Iff,
    Next,
    Until,
    WeakUntil,
    Release,
    OnAllRuns,
    OnSomeRun,
}

/// A fact about one state. Where a name selects several elements, it holds if it does for any.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Atom {
    Activity(ActivityState, Vec<ActivityId>),
    Variable(VariableState, Vec<ColourId>),
    /// By position among the net's links.
    Link(LinkState, Vec<usize>),
    /// The weighted sum of these cells' tokens is at least this.
    AtLeast(Vec<(CellId, i64)>, i64),
    Deadlock,
    Final,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ActivityState {
    Startable,
    Started,
    Running,
    Finished,
    Skipped,
    Aborted,
    /// The last step finished it.
    Fired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VariableState {
    Written,
    Read,
    /// It has been read while it had no value.
    Misread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LinkState {
    Disabled,
    Unset,
    True,
    False,
}

impl Operator {
    pub(super) fn is_temporal(self) -> bool {
        matches!(self, Self::Next | Self::Until | Self::WeakUntil | Self::Release)
    }

    pub(super) fn is_quantifier(self) -> bool {
        matches!(self, Self::OnAllRuns | Self::OnSomeRun)
    }
}

impl Shape {
    pub(super) fn negated(self) -> Self {
        Self::Apply(Operator::Not, vec![self.into()])
    }
}

/// A part that the user did not write.
impl From<Shape> for Formula {
    fn from(shape: Shape) -> Self {
        Self { shape, span: 0..0 }
    }
}

impl Formula {
    pub(super) fn operator(&self) -> Option<Operator> {
        if let Shape::Apply(operator, _) = self.shape { Some(operator) } else { None }
    }

    pub(super) fn operands(&self) -> &[Self] {
        if let Shape::Apply(_, operands) = &self.shape { operands } else { &[] }
    }

    /// Itself and all within it, outermost first.
    pub(super) fn parts(&self) -> Vec<&Self> {
        let mut parts = vec![self];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            parts.extend(part.operands());
            next += 1;
        }
        parts
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.parts().into_iter().filter_map(|part| if let Shape::Atom(atom) = &part.shape { Some(atom) } else { None })
    }

    /// The elements that it names, each once.
    pub(crate) fn elements(&self, net: &Net) -> Vec<Element> {
        let named = |atom: &Atom| -> Vec<&Element> {
            match atom {
                Atom::Activity(_, ids) => ids.iter().map(|&id| &net.activities[id].element).collect(),
                Atom::Variable(_, ids) => ids.iter().map(|&id| &net.colours[id].element).collect(),
                Atom::Link(_, links) => links.iter().map(|&link| &net.links[link].element).collect(),
                Atom::AtLeast(cells, _) => cells.iter().map(|&(cell, _)| &net.place_of(cell).element).collect(),
                Atom::Deadlock | Atom::Final => Vec::new(),
            }
        };
        let mut seen = std::collections::BTreeSet::new();
        self.atoms().flat_map(named).filter(|element| seen.insert(&element.id)).cloned().collect()
    }

    /// Whether it speaks of one state alone.
    pub(super) fn is_propositional(&self) -> bool {
        !self.operator().is_some_and(Operator::is_temporal) && self.operands().iter().all(Self::is_propositional)
    }
}
