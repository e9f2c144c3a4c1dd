//! An engine's variables are not the process's alone. Whoever starts it may give them values, and code
//! that no file shows may use them. Neither is in the net, so what they could refute is not certain.

use super::accesses::{Access, Accesses};
use super::{Certainty, Finding, Kind};
use crate::net::premises::{Basis, Effect, Use};
use crate::net::{ColourId, Keeper, Net};
use rustc_hash::FxHashSet;

/// The variables, still without a value, that only make sense as parameters: the process never makes a
/// value of its own for them, or one of `findings` uses them before it can have.
pub(super) fn parameters(accesses: &Accesses, findings: &[Finding]) -> Vec<ColourId> {
    let certain = findings.iter().filter(|f| f.error.kind == Kind::Missing && f.certainty == Certainty::Certain);
    let needed: FxHashSet<ColourId> = certain.map(|finding| finding.error.data).collect();
    let is_parameter = |&(colour, list): &(ColourId, &[Access])| {
        accesses.net.colours[colour].keeper == Keeper::Starter
            && !accesses.starts_set[colour]
            && (needed.contains(&accesses.first_copy(colour)) || !list.iter().any(Access::overwrites))
    };
    accesses.data().filter(is_parameter).map(|(colour, _)| colour).collect()
}

/// Makes each finding only possible that a use which `net` does not state would refute.
pub(super) fn doubt(accesses: &Accesses, net: &Net, findings: &mut [Finding]) {
    let mut unstated: FxHashSet<(ColourId, bool)> = FxHashSet::default();
    let mut add = |data: &[ColourId], writes| {
        let variables = data.iter().filter(|&&colour| net.colours[colour].keeper != Keeper::Model);
        unstated.extend(variables.map(|&colour| (accesses.first_copy(colour), writes)));
    };
    // Many steps share one list of all that is in scope.
    let mut seen = FxHashSet::default();
    for (premise, effect) in net.premises.all() {
        if let Effect::Uses(_, how, data) = effect
            && premise.basis == Basis::Unknown
            && seen.insert((data.as_ptr(), *how))
        {
            add(data, *how == Use::Write);
        }
    }
    for transition in net.transitions.iter() {
        add(&transition.assumed, false);
        add(&transition.assumed_writes, true);
    }
    for finding in findings.iter_mut().filter(|finding| !finding.error.kind.is_about_deleting()) {
        if unstated.contains(&(finding.error.data, finding.error.kind == Kind::Missing)) {
            finding.certainty = Certainty::Possible;
        }
    }
}
