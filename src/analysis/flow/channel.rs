//! The two covert channels. A secret activity (causal and usage criteria) and a decision on High
//! data (conditional criteria) travel alike. They differ in who is a *source* (starts a chain), a *carrier* (passes it
//! on) or a *target* (must not be reached).

use super::graph::Graph;
use crate::criteria::{Criterion, Leak, Node, Question};
use crate::net::{ActivityId, ColourId, Level, ModeId, Net, PlaceId, Role, Table};

/// What a mode does with a chain that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// It passes the chain on: a relay, or a carrier.
    Carrier,
    /// It ends the chain in a violation: an observer, or a viewer.
    Target,
    /// A chain ends without a violation.
    None,
}

/// A secret h, or a transition t with one colour of its guard.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub(super) activity: ActivityId,
    pub(super) colour: Option<ColourId>,
    /// The modes whose firings start chains.
    pub(super) modes: Vec<ModeId>,
    /// The modes whose subject is Low, so that their firing is a violation by itself.
    pub(super) exposed: Vec<ModeId>,
}

pub(super) struct Channel {
    pub(super) sources: Vec<Source>,
    pub(super) parts: Table<ModeId, Part>,
    /// Whether a chain to a target is asked for.
    pub(super) chains: bool,
    /// Whether a robbing is asked for.
    pub(super) robbings: bool,
    pub(super) conditional: bool,
}

impl Channel {
    pub(super) fn asked(graph: &Graph, question: &Question) -> Vec<Self> {
        let (chains, robbings) = (question.needs(Criterion::StrongCausal), question.needs(Criterion::StrongUsage));
        let secrets = (chains || robbings).then(|| Self { chains, robbings, ..Self::new(graph, false) });
        secrets.into_iter().chain(question.needs(Criterion::StrongCond).then(|| Self::new(graph, true))).collect()
    }

    /// Whether `leak`, a strong one, is of this channel.
    pub(super) fn carries(&self, leak: &Leak) -> bool {
        match leak.criterion {
            Criterion::StrongCond => self.conditional,
            Criterion::StrongCausal | Criterion::StrongUsage => !self.conditional,
            _ => false,
        }
    }

    /// Whether `leak` is a causal or conditional one in which the observer is the secret or the decision itself.
    pub(super) fn is_own_target(leak: &Leak) -> bool {
        matches!(leak.criterion, Criterion::StrongCausal | Criterion::StrongCond)
            && leak.origin().map(Node::Activity) == Some(leak.target)
    }

    fn new(graph: &Graph, conditional: bool) -> Self {
        let net = graph.net;
        let is_low = |mode| net.clearance_of(mode) == Some(Level::Low);
        let part = |mode| match net.role(mode) {
            _ if !graph.alive[mode] => Part::None,
            Role::Downgrader => Part::None,
            Role::Secret if !conditional => Part::None,
            _ if is_low(mode) => Part::Target,
            _ => Part::Carrier,
        };
        let mut starts = Vec::new();
        for mode in net.modes.ids().filter(|&mode| graph.alive[mode]) {
            let activity = net.activity_of(mode);
            if conditional && net.role(mode) != Role::Downgrader {
                let secret = net.transition_of(mode).guard.iter().filter(|&&colour| graph.labels[colour].high);
                starts.extend(secret.map(|&colour| (activity, Some(colour), mode)));
            } else if net.role(mode) == Role::Secret {
                starts.push((activity, None, mode));
            }
        }
        starts.sort_unstable();
        let source = |starts: &[(ActivityId, Option<ColourId>, ModeId)]| {
            let modes = starts.iter().map(|start| start.2);
            Source {
                activity: starts[0].0,
                colour: starts[0].1,
                modes: modes.clone().filter(|&mode| !(conditional && is_low(mode))).collect(),
                exposed: modes.filter(|&mode| is_low(mode)).collect(),
            }
        };
        let sources = starts.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(source).collect();
        Self { sources, parts: net.modes.ids().map(part).collect(), chains: true, robbings: true, conditional }
    }
}

impl Source {
    /// A transition that decides on the same colour is no victim: it is one of the decision's own flows.
    pub(super) fn can_be_robbed(&self, net: &Net, victim: ModeId) -> bool {
        self.colour.is_none_or(|colour| !net.transition_of(victim).guard.contains(&colour))
    }

    /// Whether a robbing of `victim` by `robber` would count for this source.
    pub(super) fn robs(&self, net: &Net, robber: ModeId, victim: ModeId) -> bool {
        robber != victim && self.can_be_robbed(net, victim)
    }

    /// The strong usage violation that a robbing at `place` reaches `target`.
    pub(super) fn usage(&self, target: ActivityId, place: PlaceId) -> Leak {
        Leak { criterion: Criterion::StrongUsage, via: Some(Node::Place(place)), ..self.leak(target) }
    }

    /// The strong causal or conditional violation that it reaches `target`.
    pub(super) fn leak(&self, target: ActivityId) -> Leak {
        let (own, target) = (Node::Activity(self.activity), Node::Activity(target));
        match self.colour {
            None => Leak { criterion: Criterion::StrongCausal, source: own, target, via: None },
            Some(colour) => {
                Leak { criterion: Criterion::StrongCond, source: Node::Colour(colour), target, via: Some(own) }
            }
        }
    }
}
