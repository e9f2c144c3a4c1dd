//! Polynomials that count markings, written as sums of products of binomial coefficients.
//!
//! There are `n + 1` ways to spread n tokens over two places, which is `C(n, 0) + C(n, 1)`. In this
//! basis all that the reductions need is a textbook identity, and every coefficient is a natural number.

use num_bigint::BigUint;
use std::collections::BTreeMap;

/// The product of `C(variable, k)` for each entry. Sorted, and no k is 0.
type Term = Vec<(usize, u32)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(BTreeMap<Term, BigUint>);

fn binomial(n: u64, k: u32) -> BigUint {
    (0..u64::from(k)).fold(BigUint::from(1_u32), |ways, taken| ways * n.saturating_sub(taken) / (taken + 1))
}

/// The k of `variable` in `term`, and the term without it.
fn split(term: &Term, variable: usize) -> (u32, Term) {
    let k = term.iter().find(|factor| factor.0 == variable).map_or(0, |factor| factor.1);
    (k, term.iter().copied().filter(|factor| factor.0 != variable).collect())
}

impl Polynomial {
    pub(super) fn one() -> Self {
        Self([(Term::new(), 1_u32.into())].into())
    }

    pub(super) fn terms(&self) -> usize {
        self.0.len()
    }

    pub(super) fn degree(&self) -> u32 {
        self.0.keys().map(|term| term.iter().map(|factor| factor.1).sum()).max().unwrap_or(0)
    }

    /// Sorted, each once.
    pub(super) fn variables(&self) -> Vec<usize> {
        let all: std::collections::BTreeSet<_> = self.0.keys().flatten().map(|factor| factor.0).collect();
        all.into_iter().collect()
    }

    /// Its value where all variables have this `value`.
    pub(super) fn at(&self, value: u64) -> BigUint {
        let product = |(term, times): (&Term, &BigUint)| {
            term.iter().fold(times.clone(), |product, &(_, k)| product * binomial(value, k))
        };
        self.0.iter().map(product).sum()
    }

    /// Adds `times * term * C(variable, j)`. Two subsets of sizes i and j have a union of some size k.
    fn add(&mut self, term: &Term, (variable, j): (usize, u32), times: &BigUint) {
        let (i, rest) = split(term, variable);
        for k in i.max(j)..=i + j {
            let mut term = rest.clone();
            if k > 0 {
                term.insert(term.partition_point(|factor| factor.0 < variable), (variable, k));
            }
            let ways =
                if i.min(j) == 0 { times.clone() } else { times * binomial(k.into(), i) * binomial(i.into(), k - j) };
            *self.0.entry(term).or_default() += ways;
        }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for (factors, times) in &other.0 {
            let scaled = Self(self.0.iter().map(|(term, own)| (term.clone(), own * times)).collect());
            let part = factors.iter().fold(scaled, |part, &factor| {
                let mut next = Self::default();
                part.0.iter().for_each(|(term, times)| next.add(term, factor, times));
                next
            });
            part.0.into_iter().for_each(|(term, times)| *product.0.entry(term).or_default() += times);
        }
        product
    }

    /// The sum over all ways to split the new value of `kept` into its old one and that of `gone`.
    pub(super) fn spread(&self, kept: usize, gone: usize) -> Self {
        let mut sum = Self::default();
        for (term, times) in &self.0 {
            let (i, rest) = split(term, kept);
            let (j, rest) = split(&rest, gone);
            // The sum of C(x, i) C(n - x, j) over x is C(n + 1, i + j + 1).
            [i + j, i + j + 1].into_iter().for_each(|k| sum.add(&rest, (kept, k), times));
        }
        sum
    }

    /// With `variable + other` in the place of `variable`, by Vandermonde's identity.
    pub(super) fn plus(&self, variable: usize, other: usize) -> Self {
        let mut sum = Self::default();
        for (term, times) in &self.0 {
            let (k, rest) = split(term, variable);
            for own in 0..=k {
                let mut part = Self::default();
                part.add(&rest, (variable, own), times);
                part.0.iter().for_each(|(term, times)| sum.add(term, (other, k - own), times));
            }
        }
        sum
    }

    /// With `value` in the place of `variable`.
    pub(super) fn fixed(&self, variable: usize, value: u64) -> Self {
        let mut sum = Self::default();
        for (term, times) in &self.0 {
            let (k, rest) = split(term, variable);
            if u64::from(k) <= value {
                *sum.0.entry(rest).or_default() += times * binomial(value, k);
            }
        }
        sum
    }

    /// With all variables called 0.
    pub(super) fn anonymous(&self) -> Self {
        Self(self.0.iter().map(|(term, times)| (term.iter().map(|&(_, k)| (0, k)).collect(), times.clone())).collect())
    }
}
