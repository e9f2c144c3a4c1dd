//! Where a diagram marks secrets, observers and releases. What is not drawn hands its mark on to the steps that
//! stand for it, so that a pass over variables or over a net's subjects still shows what it is about.

use super::map::party;
use crate::net::Net;
use crate::report::briefing::Role;
use rustc_hash::FxHashMap;

/// By id.
#[derive(Default)]
pub(super) struct Marks<'a> {
    own: FxHashMap<&'a str, Role>,
    /// For the map: what happens inside each party.
    parties: FxHashMap<&'a str, Role>,
}

impl<'a> Marks<'a> {
    pub(super) fn of(net: &'a Net, stated: &'a [(String, Role)], is_drawn: impl Fn(&str) -> bool) -> Self {
        let stated: FxHashMap<_, _> = stated.iter().map(|(id, role)| (id.as_str(), *role)).collect();
        let (mut own, mut parties) = (stated.clone(), FxHashMap::default());
        let secrets = net.colours.map(|datum| stated.get(&*datum.element.id) == Some(&Role::Secret));
        for mode in net.modes.iter() {
            let transition = &net.transitions[mode.transition];
            let step = net.activities[transition.activity].element.id.as_str();
            let used = mode.reads.iter().chain(&mode.writes).filter(|&&datum| secrets[datum]);
            let mut used = used.filter(|datum| !transition.assumed.contains(datum)).peekable();
            let subject = transition.subject.map(|subject| net.subjects[subject].element.id.as_str());
            let observes = subject.filter(|id| stated.get(id) == Some(&Role::Observer));
            let inside = stated.get(step).copied().or(used.peek().map(|_| Role::UsesSecret));
            if observes.is_some_and(|id| !is_drawn(id)) {
                own.entry(step).or_insert(Role::Observer);
            } else if used.any(|&datum| !is_drawn(&net.colours[datum].element.id)) {
                own.entry(step).or_insert(Role::UsesSecret);
            }
            if let Some((role, subject)) = inside.or(observes.map(|_| Role::Observer)).zip(transition.subject) {
                let known = parties.entry(net.subjects[party(net, subject)].element.id.as_str()).or_insert(role);
                *known = if role == Role::Release { role } else { *known };
            }
        }
        Self { own, parties }
    }

    pub(super) fn on(&self, id: &str, is_map: bool) -> Option<Role> {
        self.own.get(id).or(self.parties.get(id).filter(|_| is_map)).copied()
    }
}
