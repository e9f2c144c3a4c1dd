//! The two covert channels. A secret activity (causal and usage criteria) and a decision on High
//! data (conditional criteria) travel alike; they differ in who is a source, a carrier or a target.

use super::region::Graph;
use crate::criteria::{Criterion, Leak, Node, Question};
use crate::net::{ActivityId, ColourId, Level, ModeId, Role, Table};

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
