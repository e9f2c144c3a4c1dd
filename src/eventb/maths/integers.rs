//! Arithmetic without overflow: machine words where they suffice, big numbers elsewhere.

use super::{Evaluated, Value, ill_defined, unrunnable};
use num_bigint::BigInt;

/// The most bits of a product or a power.
const BITS: u64 = 1 << 20;

impl Value {
    #[inline]
    fn calculate(&self, other: &Self, small: fn(i64, i64) -> Option<i64>, big: fn(BigInt, BigInt) -> BigInt) -> Self {
        if let (Self::Int(a), Self::Int(b)) = (self, other)
            && let Some(result) = small(*a, *b)
        {
            return Self::Int(result);
        }
        Self::integer(big(self.big(), other.big()))
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.calculate(other, i64::checked_add, |a, b| a + b)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.calculate(other, i64::checked_sub, |a, b| a - b)
    }

    pub(super) fn times(&self, other: &Self) -> Evaluated<Self> {
        match self.calculate(other, i64::checked_mul, |a, b| a * b) {
            Self::Big(product) if product.bits() > BITS => too_large(),
            product => Ok(product),
        }
    }

    /// Rounds towards zero.
    pub(super) fn divided(&self, other: &Self) -> Evaluated<Self> {
        if *other == Self::Int(0) {
            return ill_defined(format!("{self} ÷ 0 divides by zero"));
        }
        Ok(self.calculate(other, i64::checked_div, |a, b| a / b))
    }

    pub(super) fn modulo(&self, other: &Self) -> Evaluated<Self> {
        if *self < Self::Int(0) || *other <= Self::Int(0) {
            return ill_defined(format!("{self} mod {other} needs a natural number and a positive one"));
        }
        Ok(self.calculate(other, i64::checked_rem, |a, b| a % b))
    }

    pub(super) fn power(&self, exponent: &Self) -> Evaluated<Self> {
        if *self < Self::Int(0) || *exponent < Self::Int(0) {
            return ill_defined(format!("{self} ^ {exponent} needs two natural numbers"));
        }
        match (self, u32::try_from(exponent.big())) {
            (_, Ok(0)) => Ok(Self::Int(1)),
            (Self::Int(0 | 1), _) => Ok(self.clone()),
            (_, Ok(exponent)) if (self.big().bits() - 1) * u64::from(exponent) < BITS => {
                Ok(Self::integer(self.big().pow(exponent)))
            }
            _ => too_large(),
        }
    }
}

fn too_large() -> Evaluated<Value> {
    unrunnable(format!("a number has more than {BITS} bits"))
}
