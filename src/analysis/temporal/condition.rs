//! A condition on one marking, such as `won & bids:Bid + late >= 2`: a formula with no temporal operator, about
//! tokens alone. Secrets are stated so.

use super::formula::{Atom, Formula, Operator, Shape};
use crate::error::{Origin, Result};
use crate::net::{CellId, Net};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    /// The weighted sum of these cells' tokens is at least this.
    AtLeast(Vec<(CellId, i64)>, i64),
    Not(Box<Self>),
    All(Vec<Self>),
    /// Both hold, or neither.
    Same(Box<[Self; 2]>),
}

impl Condition {
    pub(crate) fn parse(net: &Net, text: &str, origin: &Origin) -> Result<Self> {
        super::parse::marking(net, text).map(|formula| Self::of(&formula)).map_err(|error| origin.error(error.cause))
    }

    fn of(formula: &Formula) -> Self {
        let not = |condition| Self::Not(Box::new(condition));
        let part = |position: usize| Self::of(&formula.operands()[position]);
        let parts = formula.operands().iter().map(Self::of);
        match &formula.shape {
            Shape::Atom(Atom::AtLeast(terms, bound)) => Self::AtLeast(terms.clone(), *bound),
            Shape::Apply(Operator::Not, _) => not(part(0)),
            Shape::Apply(Operator::And, _) => Self::All(parts.collect()),
            Shape::Apply(Operator::Or, _) => not(Self::All(parts.map(not).collect())),
            Shape::Apply(Operator::Implies, _) => not(Self::All(vec![part(0), not(part(1))])),
            Shape::Apply(Operator::Iff, _) => Self::Same(Box::new([part(0), part(1)])),
            _ => unreachable!("the parser reads nothing else in a condition"),
        }
    }
}
