//! Random models, each with a secret, a fault and two views.

use crate::analysis::opacity::{Detail, Secret, View};
use crate::error::Origin;
use crate::formats::{automata, source::Source};
use crate::names::Pattern;
use crate::net::Net;
use crate::policy::secrets::Form;
use fastrand::Rng;

pub(super) struct Sample {
    pub(super) net: Net,
    pub(super) secret: Secret,
    pub(super) fault: Secret,
    pub(super) attacker: View,
    pub(super) administrator: View,
}

/// Single automata, compositions and nets, in turn.
pub(super) fn mixed(count: u64) -> impl Iterator<Item = (u64, Sample)> {
    let sample = |seed| {
        let mut rng = Rng::with_seed(seed);
        let net = match seed % 3 {
            0 => composed(&mut rng, &[(6, "abcuv")], true),
            1 => composed(&mut rng, &[(3, "abu"), (3, "bcv")], true),
            _ => crate::generate::random_net(seed),
        };
        let small = super::plain::Plain::states_of(&net) <= 60;
        small.then(|| (seed, asked_of(net, &mut rng)))
    };
    (0..count).filter_map(sample)
}

/// Each observation has finitely many runs here.
pub(super) fn without_silent_loops(seed: u64) -> Sample {
    let mut rng = Rng::with_seed(seed);
    let net = composed(&mut rng, &[(5, "aabbu")], false);
    let attacker =
        View::seeing(&net, String::new(), Detail::default(), |t| net.activities[t.activity].element.id != "u");
    Sample { attacker, ..asked_of(net, &mut rng) }
}

/// One automaton for each number of states and alphabet. Unless `u` may loop, it only leads upwards.
fn composed(rng: &mut Rng, shapes: &[(usize, &str)], u_loops: bool) -> Net {
    let mut sources = Vec::new();
    for &(states, alphabet) in shapes {
        let mut edges = Vec::new();
        for from in 0..states {
            for _ in 0..[0, 1, 2, 2, 2, 3, 3][rng.usize(usize::from(from == 0)..7)] {
                let (event, to) = (alphabet.as_bytes()[rng.usize(..alphabet.len())] as char, rng.usize(..states));
                edges.push(format!(
                    "({from},{},{to})",
                    if event == 'u' && !u_loops && to <= from { 'a' } else { event }
                ));
            }
        }
        let text = format!("des (0,{},{states})\n{}", edges.len(), edges.join("\n"));
        sources.push(Source::new(&format!("m{}", sources.len()), text).unwrap());
    }
    let mut net = automata::compile(&sources).unwrap();
    if rng.bool() {
        automata::start_in(&mut net, &["0", "1", "2"].map(|state| Pattern::new(state, Origin::default()))).unwrap();
    }
    net
}

fn asked_of(net: Net, rng: &mut Rng) -> Sample {
    let view = |rng: &mut Rng| {
        let (seen, modes) = (net.activities.map(|_| rng.u8(..5) < 3), rng.u8(..8) == 0);
        View::seeing(&net, String::new(), Detail { starts: true, modes }, |transition| seen[transition.activity])
    };
    let place = |rng: &mut Rng| net.places[crate::net::PlaceId(rng.u32(..net.places.len() as u32))].element.id.clone();
    let activity = |rng: &mut Rng| rng.choice(net.activities.iter()).unwrap().element.id.clone();
    let named = |name: String| Pattern::new(&name, Origin::default());
    let origin = Origin::default();
    let form = match rng.u8(..6) {
        0 => Form::Happened(vec![named(activity(rng))]),
        1 => Form::Language(format!(".* '{}' [^'{}']*", activity(rng), activity(rng)), origin),
        2 => Form::Marking(
            format!("'{}' + '{}' + '{}' = 2 | '{}'", place(rng), place(rng), place(rng), place(rng)),
            origin,
        ),
        _ => Form::States((0..rng.usize(1..3)).map(|_| named(place(rng))).collect()),
    };
    let secret = Secret::of(&net, Some(&form)).unwrap();
    let fault = Secret::of(&net, Some(&Form::Happened(vec![named(activity(rng))]))).unwrap();
    Sample { secret, fault, attacker: view(rng), administrator: view(rng), net }
}
