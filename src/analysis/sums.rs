//! The states in which a weighted sum of variables reaches a bound, as formulas and secrets ask.

use crate::budget::Stop;
use crate::symbolic::{Kernel, Rule, Set, Var};
use std::collections::BTreeMap;

fn passing(kernel: &mut Kernel, states: Set, tests: impl IntoIterator<Item = Rule>) -> Result<Set, Stop> {
    let tests = kernel.relation(tests);
    let passing = kernel.post(states, tests);
    kernel.forget(tests);
    passing
}

/// Splits `states` by the value of one variable after another, keeping those together whose sums
/// so far are equal, and setting aside those that the remaining variables can no longer turn.
pub(super) fn at_least(
    kernel: &mut Kernel,
    states: Set,
    terms: impl Iterator<Item = (Var, i64)>,
    bound: i64,
) -> Result<Set, Stop> {
    let mut weights: BTreeMap<Var, i128> = BTreeMap::new();
    terms.for_each(|(var, weight)| *weights.entry(var).or_default() += i128::from(weight));
    if bound > 0 && weights.values().all(|&weight| weight >= bound.into()) {
        return passing(kernel, states, weights.keys().map(|&var| Rule::default().at_least(var, 1)));
    }
    let maxima = kernel.maxima(states);
    let extreme = |(var, weight): (&Var, &i128)| weight * i128::from(maxima[var.index()]);
    let mut least: i128 = weights.iter().map(extreme).filter(|&term| term < 0).sum();
    let mut most: i128 = weights.iter().map(extreme).filter(|&term| term > 0).sum();
    // The states by how much their sum still lacks.
    let mut lacking = BTreeMap::from([(i128::from(bound), states)]);
    for (&var, &weight) in &weights {
        least -= extreme((&var, &weight)).min(0);
        most -= extreme((&var, &weight)).max(0);
        let values: Vec<u32> = (0..=maxima[var.index()]).collect();
        for (lack, set) in std::mem::take(&mut lacking) {
            let left = |&value: &u32| (lack - weight * i128::from(value)).clamp(least, most + 1);
            for alike in values.chunk_by(|a, b| left(a) == left(b)).filter(|alike| left(&alike[0]) <= most) {
                let test = Rule::default().between(var, alike[0], alike[alike.len() - 1]);
                let part = if alike.len() == values.len() { set } else { passing(kernel, set, [test])? };
                if !part.is_empty() {
                    let known = lacking.entry(left(&alike[0])).or_insert(Set::EMPTY);
                    *known = kernel.union(*known, part)?;
                }
            }
        }
    }
    Ok(lacking.range(..=0).next().map_or(Set::EMPTY, |(_, &set)| set))
}
