//! How much a diagram must remember at a *cut*, the border between two neighbouring levels.
//!
//! A rule with variables on both sides carries information across. Counting such rules would overrate that: if ten of
//! them take from the same place below the cut, that side need only tell whether the place is marked. So a variable
//! that n such rules use has a *share* of 1/n. Each side of a rule is worth its largest share, and the rule adds the
//! smaller of the two to the cut. In the example, the ten rules add 1 together.
//!
//! A [`Bond`] is simpler: a set of groups, with a weight that counts whenever the cut divides it. A rule becomes bonds
//! on its first two, three, four ... groups by falling share, with weights that add up to the value above.

use super::graph::Graph;
use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::{Rule, Update};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Groups, and the weight of a cut between them; a rule that shares nothing weighs 64.
pub(super) type Bond = (Vec<u32>, i32);

pub(super) fn bonds(encoding: &Encoding, Graph { group_of, is_hub, .. }: &Graph) -> Vec<Bond> {
    let group = |update: &Update| group_of[update.var.index()];
    let side = |update: &Update| 2 * update.var.index() + usize::from(update.min == 0);
    let joins = |rule: &&Rule| rule.updates().iter().any(|update| group(update) != group(&rule.updates()[0]));
    let mut users = vec![0_u32; 2 * group_of.len()];
    encoding.rules.iter().filter(joins).flat_map(Rule::updates).for_each(|update| users[side(update)] += 1);
    let mut bonds = BTreeMap::<Vec<u32>, f64>::new();
    for rule in encoding.rules.iter().filter(joins) {
        let mut ends: Vec<_> = rule.updates().iter().map(|update| (users[side(update)], group(update))).collect();
        ends.sort_unstable();
        let mut seen = FxHashSet::default();
        ends.retain(|&(_, group)| !is_hub[group as usize] && seen.insert(group));
        let share = |at: usize| ends.get(at).map_or(0.0, |end| 1.0 / f64::from(end.0));
        for last in (1..ends.len()).filter(|&last| share(last) > share(last + 1)) {
            let mut edge: Vec<_> = ends[..=last].iter().map(|end| end.1).collect();
            edge.sort_unstable();
            *bonds.entry(edge).or_default() += share(last) - share(last + 1);
        }
    }
    bonds.into_iter().map(|(edge, weight)| (edge, (64.0 * weight.min(weight.sqrt())).ceil() as i32)).collect()
}
