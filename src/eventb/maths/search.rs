//! Running a plan: quantifiers and comprehensions.

use super::formula::{Comprehension, Exists};
use super::plan::{Pattern, Tactic};
use super::{Env, Evaluated, Expr, Fault, LISTED, Pred, Rule, Slot, TRIES, Value, attempt, unrunnable};
use crate::budget::Budget;
use rossi::formula::tag::BinaryExprOp;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

/// How many more values are tried after a witness, to see whether one is ill-defined.
const AFTER_A_WITNESS: u64 = 100_000;

pub(super) type Flow = Evaluated<ControlFlow<()>>;
/// Is called with each solution in the slots.
pub(super) type Found<'a> = &'a mut dyn FnMut(&mut Env) -> Flow;

impl Env {
    pub(super) fn exists(&mut self, exists: &Exists) -> Evaluated<bool> {
        if let Some(plan) = &exists.refutation {
            let tries = self.tries;
            match self.run(plan, &mut |_| Ok(Break(()))) {
                Ok(Continue(())) => return Ok(false),
                Err(fault) if matches!(*fault, Fault::Stopped(_)) => return Err(fault),
                _ => self.tries = tries,
            }
        }
        let mut set_aside = None;
        let ended = self.run(&exists.plan, &mut |env| {
            if set_aside.is_none() {
                let spare = env.tries.saturating_sub(AFTER_A_WITNESS);
                env.tries -= spare;
                set_aside = Some(spare);
            }
            Ok(if exists.thorough { Continue(()) } else { Break(()) })
        });
        match set_aside {
            Some(spare) => {
                self.tries += spare;
                attempt(ended).map(|_| true)
            }
            None => ended.map(|_| false),
        }
    }

    /// For a false `∀`, the names and values of variables that refute it.
    pub(crate) fn counterexample(&mut self, pred: &Pred) -> Vec<(String, Value)> {
        let Pred::Not(inner) = pred else { return Vec::new() };
        let Pred::Exists(exists) = &**inner else { return Vec::new() };
        exists.variables.iter().for_each(|variable| self.set(variable.slot, None));
        self.tries = TRIES;
        if self.run(&exists.plan, &mut |_| Ok(Break(()))) != Ok(Break(())) {
            return Vec::new();
        }
        exists.variables.iter().filter_map(|v| Some((v.name.to_string(), self.get(v.slot)?.clone()))).collect()
    }

    /// The listed set or, if it cannot be listed, a rule.
    pub(super) fn comprehension(&mut self, code: &Rc<Comprehension>) -> Evaluated<Value> {
        match self.collect(&code.listing, &code.term).map_err(|fault| *fault) {
            Err(Fault::Unrunnable(unlisted)) => {
                let outer = Expr::Comprehension(code.clone()).node().reads(code.variables[0].slot);
                let captured = outer.into_iter().map(|slot| (slot, self.get(slot).cloned())).collect();
                // A variable's type is read too, where it is all that bounds the variable.
                let carriers = self.slots.iter().take(self.carriers).cloned().collect();
                let closure = Closure { code: code.clone(), carriers, captured, unlisted, budget: self.budget.clone() };
                Ok(Value::rule(Rule::Comprehension(closure)))
            }
            other => other.map_err(Box::new),
        }
    }

    pub(super) fn yields(&mut self, code: &Comprehension, item: &Value) -> Evaluated<bool> {
        self.set(code.asked, item.clone());
        Ok(self.run(&code.membership, &mut |_| Ok(Break(())))?.is_break())
    }

    fn collect(&mut self, plan: &[Tactic], term: &Expr) -> Evaluated<Value> {
        let mut items = Vec::new();
        let ended = self.run(plan, &mut |env| {
            items.push(env.canonical(term)?);
            Ok(if items.len() > LISTED { Break(()) } else { Continue(()) })
        })?;
        match ended {
            Continue(()) => Ok(Value::set(items)),
            Break(()) => unrunnable(format!("a set has more than {LISTED} elements to list")),
        }
    }

    /// Counts one value tried.
    #[inline]
    pub(super) fn spend(&mut self) -> Evaluated<()> {
        if self.tries == 0 {
            return unrunnable(format!("its quantifiers have more than {TRIES} values to try"));
        }
        self.tries -= 1;
        self.until_check -= 1;
        if self.until_check == 0 {
            self.until_check = u8::MAX;
            self.budget.check().map_err(Fault::Stopped)?;
        }
        Ok(())
    }

    fn run(&mut self, mut steps: &[Tactic], found: Found) -> Flow {
        while let Some((step, rest)) = steps.split_first() {
            let passed = match step {
                Tactic::Test(pred) => self.holds(pred)?,
                Tactic::Let(pattern, source) => {
                    let value = self.value(source)?;
                    self.matches(pattern, &value)?
                }
                _ => return self.branch(step, rest, found),
            };
            if !passed {
                return Ok(Continue(()));
            }
            steps = rest;
        }
        found(self)
    }

    fn branch(&mut self, step: &Tactic, rest: &[Tactic], found: Found) -> Flow {
        match step {
            Tactic::Each(pattern, source, name) => {
                let set = self.value(source)?;
                self.each_of(pattern, &set, name, rest, found)
            }
            Tactic::Differing(pattern, one, other) => match (self.value(one)?, self.value(other)?) {
                (Value::Set(one), Value::Set(other)) => self.each(pattern, one.differing(&other), rest, found),
                _ => unrunnable("only lists are compared element by element".into()),
            },
            Tactic::Between { variable, lows, highs } => {
                let mut ends = |exprs: &[Expr]| exprs.iter().map(|e| self.value(e)).collect::<Evaluated<Vec<_>>>();
                let (low, high) = (ends(lows)?.into_iter().max(), ends(highs)?.into_iter().min());
                let set = low.zip(high).map_or_else(Value::empty, |(low, high)| Value::interval(low, high));
                self.each_of(&Pattern::Bind(variable.slot), &set, &variable.name, rest, found)
            }
            Tactic::Landmarks(variable, uses) => match uses.samples(self)? {
                Some(points) => self.each(&Pattern::Bind(variable.slot), &points, rest, found),
                None => unrunnable(format!("nothing gives {} a finite range", variable.name)),
            },
            Tactic::Subsets(search) => search.run(self, &mut |env| env.run(rest, found)),
            Tactic::Either(plans) => {
                for plan in plans {
                    if self.run(plan, found)?.is_break() {
                        return Ok(Break(()));
                    }
                }
                Ok(Continue(()))
            }
            Tactic::Test(_) | Tactic::Let(..) => unreachable!("these have one outcome, and `run` takes them"),
        }
    }

    fn each_of(&mut self, pattern: &Pattern, set: &Value, name: &str, rest: &[Tactic], found: Found) -> Flow {
        if let Pattern::Pair(left, right) = pattern
            && let Pattern::Same(key) = &**left
        {
            let key = self.canonical(key)?;
            return match set {
                Value::Set(pairs) => self.each(pattern, pairs.at(&key), rest, found),
                _ => self.each_of(right, &set.image_of(&key)?, name, rest, found),
            };
        }
        // A long interval is walked without being listed.
        if let Some(Rule::Interval(Some(Value::Int(low)), Some(Value::Int(high)))) = set.as_rule()
            && high.abs_diff(*low) < self.tries
        {
            return self.each(pattern, (*low..=*high).map(Value::Int), rest, found);
        }
        self.each(pattern, set.range_for(name)?.iter(), rest, found)
    }

    fn each(
        &mut self,
        pattern: &Pattern,
        values: impl IntoIterator<Item: std::borrow::Borrow<Value>>,
        rest: &[Tactic],
        found: Found,
    ) -> Flow {
        for value in values {
            self.spend()?;
            if self.matches(pattern, std::borrow::Borrow::borrow(&value))? && self.run(rest, found)?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    fn matches(&mut self, pattern: &Pattern, value: &Value) -> Evaluated<bool> {
        match pattern {
            Pattern::Bind(slot) => self.set(*slot, value.clone()),
            Pattern::Any => {}
            Pattern::Same(expr) => return self.value(expr)?.equals(value),
            Pattern::Pair(a, b) => return Ok(self.matches(a, value.halves().0)? && self.matches(b, value.halves().1)?),
        }
        Ok(true)
    }
}

impl Value {
    /// The elements, as the range of the variable `name`.
    pub(super) fn range_for(&self, name: &str) -> Evaluated<Rc<super::listed::Listed>> {
        self.list().or_else(|fault| match *fault {
            Fault::Unrunnable(cause) => unrunnable(format!("{name} has no range to run through, as {cause}")),
            _ => Err(fault),
        })
    }
}

/// A comprehension that cannot be listed, with the values that it reads.
pub(crate) struct Closure {
    code: Rc<Comprehension>,
    carriers: Vec<Option<Value>>,
    captured: Vec<(Slot, Option<Value>)>,
    /// Why it cannot be listed.
    pub(super) unlisted: String,
    budget: Budget,
}

impl Closure {
    pub(super) fn text(&self) -> &str {
        &self.code.text
    }

    fn env(&self) -> Env {
        let mut env = Env::new(self.carriers.len(), self.budget.clone());
        env.slots.clone_from(&self.carriers);
        self.captured.iter().for_each(|(slot, value)| env.set(*slot, value.clone()));
        env
    }

    pub(super) fn contains(&self, item: &Value) -> Evaluated<bool> {
        self.env().yields(&self.code, item)
    }

    pub(super) fn image_of(&self, key: &Value) -> Evaluated<Value> {
        let (Some(plan), Expr::Binary(BinaryExprOp::Mapsto, _, result)) = (&self.code.image, &self.code.term) else {
            return unrunnable(self.unlisted.clone());
        };
        let mut env = self.env();
        env.set(self.code.asked, key.clone());
        env.collect(plan, result)
    }
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.code, &other.code) && self.captured == other.captured
    }
}

impl std::fmt::Debug for Closure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text())
    }
}
