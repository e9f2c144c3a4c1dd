//! How the values of bound variables are found: a conjunction becomes a list of steps, each of which
//! binds variables or tests a conjunct, as in a database's query plan.
//!
//! Conjuncts keep their order as long as that gets on, since an earlier one may be what makes a
//! later one well-defined. Only when the first is stuck on a variable is a later one fetched, the
//! narrowest kind first; the variable's whole type is the last resort.

mod differences;

pub(super) use differences::differences;

use super::formula::{Node, Relation, Variable};
use super::landmarks::Uses;
use super::subsets::SubsetSearch;
use super::{Expr, Pred, Rule, Slot};
use rossi::formula::Type;
use rossi::formula::tag::{AssocExprOp, BinaryExprOp, UnaryExprOp};
use std::rc::Rc;

/// How many disjunctions one plan is split at; each may double its size.
const SPLITS: u32 = 4;

#[derive(Debug)]
pub(crate) enum Tactic {
    Test(Pred),
    Let(Pattern, Expr),
    /// Every element of a set; the name is that of a variable that depends on it.
    Each(Pattern, Expr, Rc<str>),
    /// Every element that just one of two listed sets has.
    Differing(Pattern, Expr, Expr),
    /// The integers from the greatest of `lows` to the least of `highs`.
    Between {
        variable: Variable,
        lows: Vec<Expr>,
        highs: Vec<Expr>,
    },
    /// The integers around the landmarks of what the variable is used with.
    Landmarks(Variable, Uses),
    Subsets(SubsetSearch),
    /// Whole plans, one for each side of a disjunction.
    Either(Vec<Vec<Tactic>>),
}

#[derive(Debug)]
pub(crate) enum Pattern {
    Bind(Slot),
    Same(Expr),
    /// A part that is compared later, by the conjunct itself.
    Any,
    Pair(Box<Pattern>, Box<Pattern>),
}

impl Pattern {
    fn is_exact(&self) -> bool {
        match self {
            Self::Any => false,
            Self::Pair(a, b) => a.is_exact() && b.is_exact(),
            Self::Bind(_) | Self::Same(_) => true,
        }
    }

    fn binds(&self, slot: Slot) -> bool {
        match self {
            Self::Bind(own) => *own == slot,
            Self::Pair(a, b) => a.binds(slot) || b.binds(slot),
            Self::Any | Self::Same(_) => false,
        }
    }
}

/// Finds values that satisfy `body`. A variable that does not matter stays unbound.
pub(super) fn witnesses(variables: &[Variable], body: &Pred) -> Vec<Tactic> {
    Planner { unbound: variables.to_vec(), conjuncts: body.conjuncts(), term: None, splits: SPLITS }.plan()
}

/// Finds every value of `term`.
pub(super) fn listing(variables: &[Variable], condition: &Pred, term: &Expr) -> Vec<Tactic> {
    Planner { unbound: variables.to_vec(), conjuncts: condition.conjuncts(), term: Some(term), splits: SPLITS }.plan()
}

/// Finds every value of `term` whose `part` equals the value in the slot `asked`.
pub(super) fn matching(variables: &[Variable], condition: &Pred, term: &Expr, part: &Expr, asked: Slot) -> Vec<Tactic> {
    let mut planner =
        Planner { unbound: variables.to_vec(), conjuncts: condition.conjuncts(), term: Some(term), splits: SPLITS };
    let pattern = planner.pattern(part, &mut Vec::new());
    if !pattern.is_exact() {
        planner.conjuncts.push(Pred::Compare(Relation::Equal, part.clone(), Expr::Slot(asked)));
    }
    planner.unbound.retain(|variable| !pattern.binds(variable.slot));
    [Tactic::Let(pattern, Expr::Slot(asked))].into_iter().chain(planner.plan()).collect()
}

#[derive(Clone)]
struct Planner<'a> {
    unbound: Vec<Variable>,
    conjuncts: Vec<Pred>,
    term: Option<&'a Expr>,
    splits: u32,
}

/// A conjunct that offers values for unbound variables.
struct Generator {
    pattern: Pattern,
    source: Expr,
    /// Whether the values are the elements of `source`, not `source` itself.
    each: bool,
    /// Whether a match makes the conjunct true.
    exact: bool,
    /// Whether `source` is as wide as a type, and so perhaps endless.
    wide: bool,
}

impl Planner<'_> {
    fn plan(mut self) -> Vec<Tactic> {
        let mut steps = Vec::new();
        while let Some(step) = self.next_step() {
            steps.push(step);
        }
        steps
    }

    fn next_step(&mut self) -> Option<Tactic> {
        if self.conjuncts.is_empty() {
            let needed = |variable: &Variable| self.term.is_some_and(|term| reads(term.node(), variable));
            return self.unbound.iter().position(needed).map(|position| self.whole_type(position));
        }
        let all = self.conjuncts.len();
        self.test_or_generate(1, true)
            .or_else(|| self.test_or_generate(all, false))
            .or_else(|| self.between(false))
            .or_else(|| self.test_or_generate(all, true))
            .or_else(|| self.between(true))
            .or_else(|| self.flatten())
            .or_else(|| self.split())
            .or_else(|| self.landmarks())
            .or_else(|| self.widely())
    }

    fn is_closed(&self, node: Node) -> bool {
        !node.mentions(&self.unbound)
    }

    /// The first of `count` conjuncts that can be tested or is a narrow generator.
    fn test_or_generate(&mut self, count: usize, partial_too: bool) -> Option<Tactic> {
        (0..count).find_map(|position| {
            let conjunct = &self.conjuncts[position];
            if !partial_too && conjunct.node().is_partial() {
                None
            } else if self.is_closed(conjunct.node()) {
                // A test binds nothing, so it is not worth taking ahead of what may make it well-defined.
                (position == 0 || !conjunct.node().is_partial()).then(|| Tactic::Test(self.conjuncts.remove(position)))
            } else {
                let generator = self.generator(conjunct).filter(|generator| !generator.wide)?;
                Some(self.generate(position, generator))
            }
        })
    }

    fn generate(&mut self, position: usize, Generator { pattern, source, each, exact, .. }: Generator) -> Tactic {
        if exact {
            self.conjuncts.remove(position);
        }
        let bound: Vec<Variable> = self.unbound.extract_if(.., |variable| pattern.binds(variable.slot)).collect();
        if each { Tactic::Each(pattern, source, bound[0].name.clone()) } else { Tactic::Let(pattern, source) }
    }

    fn generator(&self, conjunct: &Pred) -> Option<Generator> {
        let offer = |target: &Expr, source: &Expr, each: bool, whole_conjunct: bool| {
            let mut bound = Vec::new();
            let pattern = self.pattern(target, &mut bound);
            let (exact, wide) = (whole_conjunct && pattern.is_exact(), each && self.is_wide(source));
            (!bound.is_empty() && self.is_closed(source.node())).then(|| Generator {
                pattern,
                source: source.clone(),
                each,
                exact,
                wide,
            })
        };
        let listed_in = |items: &Expr, set: &Expr| match items {
            Expr::Extension(items) => items.iter().find_map(|item| offer(item, set, true, false)),
            _ => None,
        };
        match conjunct {
            Pred::Compare(Relation::In, item, set) => offer(item, set, true, true),
            Pred::Compare(Relation::Subset, items, set) => listed_in(items, set),
            Pred::Compare(Relation::Equal, a, b) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(target, source)| offer(target, source, false, true).or_else(|| listed_in(target, source))),
            _ => None,
        }
    }

    fn pattern(&self, expr: &Expr, bound: &mut Vec<Slot>) -> Pattern {
        match expr {
            _ if self.is_closed(expr.node()) && !expr.node().is_partial() => Pattern::Same(expr.clone()),
            Expr::Slot(slot) if !bound.contains(slot) => {
                bound.push(*slot);
                Pattern::Bind(*slot)
            }
            Expr::Binary(BinaryExprOp::Mapsto, a, b) => {
                Pattern::Pair(Box::new(self.pattern(a, bound)), Box::new(self.pattern(b, bound)))
            }
            _ => Pattern::Any,
        }
    }

    fn is_wide(&self, set: &Expr) -> bool {
        match set {
            Expr::Const(value) => value.as_rule().is_some(),
            Expr::Slot(slot) => {
                self.unbound.iter().any(|variable| variable.whole.node().any(&mut |e| e.is_slot(*slot)))
            }
            Expr::Unary(op, _) => matches!(op, UnaryExprOp::Pow | UnaryExprOp::Pow1),
            Expr::Binary(BinaryExprOp::SetMinus, a, _) => self.is_wide(a),
            Expr::Binary(BinaryExprOp::CProd, a, b) => self.is_wide(a) || self.is_wide(b),
            Expr::Binary(op, ..) => super::rule::Arrow::of(*op).is_some(),
            Expr::Chain(AssocExprOp::BUnion, sets) => sets.iter().any(|set| self.is_wide(set)),
            _ => false,
        }
    }

    /// An integer variable that comparisons bound on both sides. They are still tested.
    fn between(&mut self, partial_too: bool) -> Option<Tactic> {
        let usable = |bound: &Expr| self.is_closed(bound.node()) && (partial_too || !bound.node().is_partial());
        let (position, lows, highs) = self.unbound.iter().enumerate().find_map(|(position, variable)| {
            let (mut lows, mut highs) = (Vec::new(), Vec::new());
            for (low, high) in self.conjuncts.iter().filter_map(ordering) {
                if high.is_slot(variable.slot) && usable(&low) {
                    lows.push(low);
                } else if low.is_slot(variable.slot) && usable(&high) {
                    highs.push(high);
                }
            }
            (!lows.is_empty() && !highs.is_empty()).then_some((position, lows, highs))
        })?;
        Some(Tactic::Between { variable: self.unbound.remove(position), lows, highs })
    }

    /// Opens an inner ∃, whose conjuncts may be what bounds an outer variable.
    fn flatten(&mut self) -> Option<Tactic> {
        let (position, inner) = self.conjuncts.iter().enumerate().find_map(|(position, conjunct)| {
            let Pred::Exists(inner) = conjunct else { return None };
            let alone = self.conjuncts.iter().filter(|other| other.node().mentions(&inner.variables)).count() <= 1;
            let simple = !inner.variables.iter().chain(&self.unbound).any(|v| matches!(v.ty, Type::Pow(_)));
            (alone && simple).then(|| (position, inner.clone()))
        })?;
        self.conjuncts.splice(position..=position, inner.body.conjuncts());
        self.unbound.extend(inner.variables.iter().cloned());
        self.next_step()
    }

    /// Plans each side of a disjunction that offers values on its own.
    fn split(&mut self) -> Option<Tactic> {
        let offers =
            |part: &Pred| self.generator(part).is_some() || ordering(part).is_some() || matches!(part, Pred::Or(_));
        let gets_on = |side: &Pred| self.is_closed(side.node()) || side.conjuncts().iter().any(offers);
        let (position, sides) = self.conjuncts.iter().enumerate().find_map(|(position, conjunct)| match conjunct {
            Pred::Or(sides) if self.splits > 0 && !self.is_closed(conjunct.node()) && sides.iter().all(gets_on) => {
                Some((position, sides))
            }
            _ => None,
        })?;
        let plan_side = |(number, side): (usize, &Pred)| {
            // A side may owe its well-definedness to those before it being false.
            let before = if side.node().is_partial() { &sides[..number] } else { &[] };
            let replacement = before.iter().map(|earlier| Pred::Not(Box::new(earlier.clone()))).chain(side.conjuncts());
            let mut planner = Planner { splits: self.splits - 1, ..self.clone() };
            planner.conjuncts.splice(position..=position, replacement);
            planner.plan()
        };
        let plans = sides.iter().enumerate().map(plan_side).collect();
        self.conjuncts.clear();
        self.unbound.clear();
        Some(Tactic::Either(plans))
    }

    /// An integer variable that is only compared with fixed numbers and given to fixed functions.
    fn landmarks(&mut self) -> Option<Tactic> {
        let (position, uses) = self.unbound.iter().enumerate().find_map(|(position, variable)| {
            let mut uses = Uses::default();
            let fits = variable.ty == Type::Int
                && !self.term.is_some_and(|term| reads(term.node(), variable))
                && self.conjuncts.iter().any(|conjunct| reads(conjunct.node(), variable))
                && self
                    .conjuncts
                    .iter()
                    .all(|conjunct| uses.gather(conjunct.node(), variable.slot, self.first_unbound()));
            fits.then_some((position, uses))
        })?;
        Some(Tactic::Landmarks(self.unbound.remove(position), uses))
    }

    /// Slots from this one on belong to this quantifier or to one inside it.
    fn first_unbound(&self) -> Slot {
        self.unbound.iter().map(|variable| variable.slot).min().unwrap_or(Slot::MAX)
    }

    /// A wide generator or a whole type; sets come last, as the others may narrow their search.
    fn widely(&mut self) -> Option<Tactic> {
        let wide = self.conjuncts.iter().enumerate().find_map(|(position, c)| Some((position, self.generator(c)?)));
        if let Some((position, generator)) = wide {
            return Some(self.generate(position, generator));
        }
        let waiting = |(_, variable): &(usize, &Variable)| self.conjuncts.iter().any(|c| reads(c.node(), variable));
        let (position, _) =
            self.unbound.iter().enumerate().filter(waiting).min_by_key(|(_, v)| matches!(v.ty, Type::Pow(_)))?;
        Some(self.whole_type(position))
    }

    fn whole_type(&mut self, position: usize) -> Tactic {
        let variable = self.unbound.remove(position);
        let Expr::Unary(UnaryExprOp::Pow, base) = &variable.whole else {
            return Tactic::Each(Pattern::Bind(variable.slot), variable.whole, variable.name);
        };
        let constraints: Vec<&Pred> =
            self.conjuncts.iter().filter(|conjunct| self.is_closed(conjunct.node())).collect();
        let superset = constraints.iter().find_map(|constraint| match constraint {
            Pred::Compare(Relation::Subset | Relation::ProperSubset, part, whole)
                if part.is_slot(variable.slot) && !reads(whole.node(), &variable) =>
            {
                Some(whole)
            }
            _ => None,
        });
        Tactic::Subsets(SubsetSearch::new(&variable, superset.unwrap_or(base).clone(), &constraints))
    }
}

fn reads(node: Node, variable: &Variable) -> bool {
    node.mentions(std::slice::from_ref(variable))
}

/// Two expressions of which the conjunct says that the first is at most the second.
fn ordering(conjunct: &Pred) -> Option<(Expr, Expr)> {
    match conjunct {
        Pred::Compare(Relation::Less | Relation::AtMost, low, high) => Some((low.clone(), high.clone())),
        Pred::Compare(Relation::In, item, Expr::Const(set)) => match set.as_rule()? {
            Rule::Interval(Some(low), _) => Some((Expr::Const(low.clone()), item.clone())),
            _ => None,
        },
        Pred::Not(inner) => match &**inner {
            Pred::Compare(Relation::Less | Relation::AtMost, high, low) => Some((low.clone(), high.clone())),
            _ => None,
        },
        _ => None,
    }
}
