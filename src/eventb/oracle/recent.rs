//! A step changes little of a large state, so many a guard reads the very values that it read the
//! last time. Its truth is then known without running its quantifiers again.

use crate::eventb::claim::Claim;
use crate::eventb::maths::{Env, Evaluated, Value};

/// What one guard last read, and what it came to.
#[derive(Clone, Default)]
pub(super) struct Recent {
    read: Vec<Option<Value>>,
    truth: Option<bool>,
}

impl Recent {
    pub(super) fn decide(&mut self, claim: &Claim, env: &mut Env) -> Evaluated<bool> {
        let is_unchanged = |(slot, then): (&_, &Option<Value>)| {
            env.get(*slot).zip(then.as_ref()).is_some_and(|(now, then)| now.is_evidently(then))
        };
        if let Some(truth) = self.truth.filter(|_| claim.reads.iter().zip(&self.read).all(is_unchanged)) {
            return Ok(truth);
        }
        self.read.clear();
        self.read.extend(claim.reads.iter().map(|slot| env.get(*slot).cloned()));
        self.truth = None;
        env.decide(&claim.pred).inspect(|truth| self.truth = Some(*truth))
    }
}
