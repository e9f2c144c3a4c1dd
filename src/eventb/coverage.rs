//! How much of a model the traces exercised (section 5.5 of the paper).
//!
//! Each guard should be seen true, false, and as the only false one of its event. Within a guard,
//! while the others are true, a conjunction should be seen all true and with each part alone false,
//! and a disjunction all false and with each part alone true. We apply that again to the parts of
//! parts, and also ask that each event was applicable once. A formula that has no value because an
//! earlier one is false does not keep that one from being the only false one.

use super::claim::{conjuncts, print};
use super::event::{Event, Guard};
use super::maths::{Compiler, Env, Fault, Pred};
use super::model::Model;
use super::outcome::Truth;
use rossi::formula::tag::{AssocPredOp, AtomicOp, BinaryExprOp, RelationalOp, UnaryExprOp};
use rossi::{Expression, ExpressionKind, Predicate, PredicateKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Aim {
    Applicable,
    True,
    False,
    OnlyFalse,
    AllPartsTrue,
    OnlyFalsePart,
    AllPartsFalse,
    OnlyTruePart,
}

/// One situation that some step should be in.
#[derive(Debug)]
pub(crate) struct Goal {
    pub(crate) event: usize,
    pub(crate) guard: Option<usize>,
    pub(crate) aim: Aim,
    /// The subformula that the aim is about, if it is less than the guard.
    pub(crate) part: Option<String>,
    pub(crate) hits: u64,
}

/// Why a guard does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Exemption {
    Typing,
    SingleValued,
    Theorem,
    Skipped,
}

pub(crate) struct Coverage {
    pub(crate) goals: Vec<Goal>,
    /// By the positions of the event and of the guard.
    pub(crate) exempt: Vec<(usize, usize, Exemption)>,
    events: Vec<EventGoals>,
}

/// Positions in `goals`.
struct EventGoals {
    applicable: usize,
    guards: Vec<Option<GuardGoals>>,
}

struct GuardGoals {
    seen_true: usize,
    seen_false: usize,
    only_false: usize,
    junction: Option<Junction>,
}

/// A conjunction or a disjunction.
struct Junction {
    /// The truth of a part that leaves the decision to the others: true in a conjunction.
    neutral: Truth,
    all_neutral: usize,
    parts: Vec<Part>,
}

struct Part {
    pred: Pred,
    /// None for a part that only gives a type.
    decides_alone: Option<usize>,
    junction: Option<Junction>,
}

impl Coverage {
    pub(crate) fn new(model: &Model) -> Self {
        let mut coverage = Self { goals: Vec::new(), exempt: Vec::new(), events: Vec::new() };
        for (number, event) in model.events.iter().enumerate() {
            let applicable = coverage.add((number, None), Aim::Applicable, None);
            let guards = (0..event.guards.len()).map(|position| coverage.add_guard(number, event, position)).collect();
            coverage.events.push(EventGoals { applicable, guards });
        }
        coverage
    }

    fn add(&mut self, (event, guard): (usize, Option<usize>), aim: Aim, part: Option<&Predicate>) -> usize {
        self.goals.push(Goal { event, guard, aim, part: part.map(print), hits: 0 });
        self.goals.len() - 1
    }

    fn add_guard(&mut self, number: usize, event: &Event, position: usize) -> Option<GuardGoals> {
        let (guard, place) = (&event.guards[position], (number, Some(position)));
        if let Some(exemption) = exemption(guard) {
            self.exempt.push((number, position, exemption));
            return None;
        }
        let [seen_true, seen_false, only_false] =
            [Aim::True, Aim::False, Aim::OnlyFalse].map(|aim| self.add(place, aim, None));
        Some(GuardGoals { seen_true, seen_false, only_false, junction: self.add_junction(place, event, &guard.source) })
    }

    fn add_junction(&mut self, place: (usize, Option<usize>), event: &Event, formula: &Predicate) -> Option<Junction> {
        let (children, (neutral, all, alone)) = match formula.kind() {
            PredicateKind::Not(inner) => return self.add_junction(place, event, inner),
            PredicateKind::Associative { op: AssocPredOp::LAnd, children } => {
                (children, (Truth::True, Aim::AllPartsTrue, Aim::OnlyFalsePart))
            }
            PredicateKind::Associative { children, .. } => {
                (children, (Truth::False, Aim::AllPartsFalse, Aim::OnlyTruePart))
            }
            _ => return None,
        };
        let all_neutral = self.add(place, all, Some(formula));
        let part = |child: &Predicate| Part {
            pred: Compiler::new(&event.scope).predicate(child).expect("it compiled as a part of its guard"),
            decides_alone: (neutral == Truth::False || !is_typing(child)).then(|| self.add(place, alone, Some(child))),
            junction: self.add_junction(place, event, child),
        };
        Some(Junction { neutral, all_neutral, parts: children.iter().map(part).collect() })
    }

    /// Counts a step whose guards came to `truths`. Its parameters are still in `env`.
    pub(super) fn record(&mut self, event: usize, truths: &[Truth], env: &mut Env) {
        let (own, goals) = (&self.events[event], &mut self.goals);
        let deciding = deciding(truths, Truth::True);
        goals[own.applicable].hits += u64::from(deciding == Deciding::All);
        for (position, (guard, truth)) in own.guards.iter().zip(truths).enumerate() {
            let Some(guard) = guard else { continue };
            goals[guard.seen_true].hits += u64::from(*truth == Truth::True);
            goals[guard.seen_false].hits += u64::from(*truth == Truth::False);
            goals[guard.only_false].hits += u64::from(deciding == Deciding::Only(position));
            if let Some(junction) = guard.junction.as_ref().filter(|_| deciding.includes(position)) {
                junction.record(goals, env);
            }
        }
    }
}

impl Junction {
    fn record(&self, goals: &mut [Goal], env: &mut Env) {
        let truth = |part: &Part| match env.decide(&part.pred).map_err(|fault| *fault) {
            Ok(true) => Truth::True,
            Ok(false) => Truth::False,
            Err(Fault::IllDefined(_)) => Truth::Undefined,
            Err(_) => Truth::Unknown,
        };
        let deciding = deciding(&self.parts.iter().map(truth).collect::<Vec<_>>(), self.neutral);
        goals[self.all_neutral].hits += u64::from(deciding == Deciding::All);
        for (position, part) in self.parts.iter().enumerate() {
            if let Some(goal) = part.decides_alone {
                goals[goal].hits += u64::from(deciding == Deciding::Only(position));
            }
            if let Some(junction) = part.junction.as_ref().filter(|_| deciding.includes(position)) {
                junction.record(goals, env);
            }
        }
    }
}

/// The parts of a conjunction or a disjunction whose change alone would change the whole.
#[derive(Clone, Copy, PartialEq)]
enum Deciding {
    All,
    Only(usize),
    None,
}

impl Deciding {
    fn includes(self, position: usize) -> bool {
        self == Self::All || self == Self::Only(position)
    }
}

fn deciding(truths: &[Truth], neutral: Truth) -> Deciding {
    let mut others = truths.iter().enumerate().filter(|(_, truth)| ![neutral, Truth::Assumed].contains(truth));
    match others.next() {
        None => Deciding::All,
        Some((position, Truth::True | Truth::False)) if others.all(|(_, truth)| *truth == Truth::Undefined) => {
            Deciding::Only(position)
        }
        Some(_) => Deciding::None,
    }
}

fn exemption(guard: &Guard) -> Option<Exemption> {
    [
        (guard.claim.derived, Exemption::Theorem),
        (guard.claim.skipped, Exemption::Skipped),
        (is_typing(&guard.source), Exemption::Typing),
        (guard.single_valued, Exemption::SingleValued),
    ]
    .into_iter()
    .find_map(|(applies, exemption)| applies.then_some(exemption))
}

/// `x ∈ T`, `x ⊆ T` or a conjunction of these, where `x` is an identifier or a tuple of them.
fn is_typing(predicate: &Predicate) -> bool {
    fn is_names(expression: &Expression) -> bool {
        match expression.kind() {
            ExpressionKind::Binary { op: BinaryExprOp::Mapsto, left, right } => is_names(left) && is_names(right),
            kind => matches!(kind, ExpressionKind::FreeIdentifier(_)),
        }
    }
    conjuncts(predicate).iter().all(|conjunct| {
        matches!(conjunct.kind(), PredicateKind::Relational { op: RelationalOp::In | RelationalOp::SubsetEq, left, right }
            if is_names(left) && is_type(right))
    })
}

/// Modellers declare with ℕ, `⇸` and `→` as they do with types proper.
fn is_type(set: &Expression) -> bool {
    use BinaryExprOp::{CProd, PFun, Rel, TFun};
    match set.kind() {
        ExpressionKind::Atomic(AtomicOp::Natural) => true,
        ExpressionKind::Unary { op: UnaryExprOp::Pow, child } => is_type(child),
        ExpressionKind::Binary { op: CProd | Rel | PFun | TFun, left, right } => is_type(left) && is_type(right),
        _ => set.is_type_expression(),
    }
}
