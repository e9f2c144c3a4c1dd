//! The way that a secret takes to its observer: through the copies made of it, then along the witness's key steps.

use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Node};
use crate::net::premises::{Basis, Effect, Use};
use crate::net::{Classification, ColourId, Element, Level, ModeId, Net, Phase};

/// One element on the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Station<'a> {
    pub(crate) net: &'a Net,
    pub(crate) node: Node,
    /// The firing, if it is one.
    pub(crate) mode: Option<ModeId>,
    /// What it is to the finding, in a word.
    pub(crate) tag: Option<&'static str>,
    /// The stretch that leads to it is not in the model, but assumed.
    pub(crate) assumed: bool,
}

impl<'a> Station<'a> {
    pub(super) fn at(net: &'a Net, node: Node) -> Self {
        Self { net, node, mode: None, tag: None, assumed: false }
    }

    fn step(net: &'a Net, mode: ModeId, takes: Option<ColourId>) -> Self {
        let assumed = takes.is_some_and(|datum| is_assumed(net, mode, datum));
        Self { mode: Some(mode), assumed, ..Self::at(net, Node::Activity(net.activity_of(mode))) }
    }

    pub(super) fn element(&self) -> &'a Element {
        self.node.element(self.net)
    }
}

/// Whether `mode` takes `datum` in only by an assumption.
fn is_assumed(net: &Net, mode: ModeId, datum: ColourId) -> bool {
    let mut assumed = net.premises.all().iter().filter(|(premise, _)| premise.basis == Basis::Assumed);
    let is_this = |effect: &Effect| matches!(effect, Effect::Uses(own, Use::Read | Use::Guard, data) if *own == net.modes[mode].transition && data.contains(&datum));
    // The transition's own list is quick to search, but holds more than assumptions.
    net.transition_of(mode).assumed.contains(&datum) && assumed.any(|(_, effect)| is_this(effect))
}

/// Empty for a conflict of duties, which has no secret.
pub(crate) fn of(shown: Shown<'_>) -> Vec<Station<'_>> {
    let (net, leak, witness) = (&shown.part.net, &shown.violation.leak, &shown.violation.witness);
    let Some(&first) = witness.chain.first().filter(|_| shown.part.monitor.is_none()) else { return Vec::new() };
    let secret = if let Node::Colour(datum) = leak.source { Some(datum) } else { None };
    let mut way = secret.map(|datum| copies(net, witness.initial, &witness.run[..first], datum)).unwrap_or_default();
    let mut start = Station::step(net, witness.run[first], secret);
    if leak.criterion.strong() == Criterion::StrongCond {
        let uses = |&&mode: &&ModeId| secret.is_some_and(|datum| net.modes[mode].reads.contains(&datum));
        // A gateway is assumed to decide on what the step before it read, so the way leads through that step.
        let reader = witness.run[..first].iter().rfind(uses).filter(|_| start.assumed);
        way.extend(reader.map(|&mode| Station::step(net, mode, secret)));
        let branch = &net.activities[net.activity_of(witness.run[first])];
        let flow = shown.part.derived.choices.get(&net.modes[witness.run[first]].transition);
        let parent = flow.map_or(branch.parent, |&flow| net.activities[flow].parent);
        if let Some(gateway) = parent.filter(|&parent| net.activities[parent].kind == "gateway") {
            way.push(Station { node: Node::Activity(gateway), tag: Some("decides"), ..start });
            start.assumed = false;
        } else {
            start.tag = Some("decides");
        }
    }
    way.push(start);
    along(net, &witness.run, &witness.chain, &mut way);
    if let Some(other) = &witness.alternative {
        way.extend(leak.via.filter(|via| matches!(via, Node::Place(_))).map(|via| Station::at(net, via)));
        let robbed = witness.alternative_chain.first().map(|&at| Station::step(net, other[at], None));
        way.extend(robbed.map(|station| Station { tag: Some("held up"), ..station }));
        along(net, other, &witness.alternative_chain, &mut way);
    }
    let ends_in_data = matches!(leak.target, Node::Colour(_));
    way.extend(ends_in_data.then(|| Station::at(net, leak.target)));
    way.dedup_by(|next, kept| {
        kept.tag = kept.tag.or(next.tag.filter(|_| next.node == kept.node));
        next.node == kept.node
    });
    if let Some(last) = way.last_mut() {
        last.tag = Some(if ends_in_data { "public" } else { "observer" });
    }
    way[0].tag = Some("secret");
    way
}

/// Adds the steps of `chain` after its first, and each datum by which one reaches the next.
fn along<'a>(net: &'a Net, run: &[ModeId], chain: &[usize], way: &mut Vec<Station<'a>>) {
    for (number, pair) in chain.windows(2).enumerate() {
        let (before, mode) = (&net.modes[run[pair[0]]], run[pair[1]]);
        let transition = net.transition_of(mode);
        let is_used = |datum: &ColourId| net.modes[mode].reads.contains(datum) || transition.guard.contains(datum);
        let datum = before.writes.iter().copied().find(is_used);
        way.extend(datum.map(|datum| Station::at(net, Node::Colour(datum))));
        if datum.is_some() || number + 2 == chain.len() || !matches!(transition.phase, Phase::Internal | Phase::Skip) {
            way.push(Station::step(net, mode, datum));
        }
    }
}

/// From the secret that the policy names to `datum`, by the firings of `run` that made each copy High.
fn copies<'a>(net: &'a Net, initial: usize, run: &[ModeId], mut datum: ColourId) -> Vec<Station<'a>> {
    let mut raised = Vec::new();
    if net.colours[datum].label.is_none() {
        let mut state = net.initial_state(initial);
        for &mode in run {
            let read = net.modes[mode].reads.iter().copied().find(|&read| state.labels[read] == Some(Level::High));
            let blank: Vec<_> = net.written_and_given(mode).filter(|&own| state.labels[own].is_none()).collect();
            net.fire(&mut state, mode, Classification::Dynamic);
            let copies = blank.into_iter().filter(|&own| state.labels[own] == Some(Level::High));
            raised.extend(copies.map(|copy| (copy, mode, read.filter(|_| net.imposed_label(mode).is_none()))));
        }
    }
    let mut way = vec![Station::at(net, Node::Colour(datum))];
    for (copy, mode, read) in raised.into_iter().rev() {
        if copy == datum {
            way.push(Station::step(net, mode, read));
            let Some(read) = read else { break };
            datum = read;
            way.push(Station::at(net, Node::Colour(datum)));
        }
    }
    way.reverse();
    way
}

/// A learner of a copy learns about what it is a copy of, and from whoever first passed that on.
pub(crate) fn at_its_source(net: &Net, way: &[Station], [learner, secret, holder]: [String; 3]) -> [String; 3] {
    let is_datum = |station: &&Station| matches!(station.node, Node::Colour(_));
    let name = |station: &Station| station.element().described().to_owned();
    let (Some(original), true) =
        (way.iter().find(is_datum), way.iter().filter(is_datum).skip(1).any(|own| name(own) == secret))
    else {
        return [learner, secret, holder];
    };
    let first = way.iter().find_map(|station| net.transition_of(station.mode?).subject);
    let holder = first.map_or(holder, |subject| net.subjects[subject].element.described().to_owned());
    [learner, format!("{}, through {secret}", name(original)), holder]
}
