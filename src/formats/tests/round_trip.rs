//! What the writer writes, the reader reads back.

use super::*;
use crate::net::{ActivityId, CellId, ModeId, NoteKind, Phase, PlaceKind, SubjectId, TransitionId};

fn written(net: &Net) -> String {
    let mut bytes = Vec::new();
    crate::formats::pnml::write(net, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn random_nets_come_back() {
    for seed in 0..100 {
        let net = crate::generate::random_net(seed);
        assert_eq!(outline(&read(&written(&net))), outline(&net), "seed {seed}");
    }
}

#[test]
fn all_that_a_compiled_process_has_comes_back() {
    let mut net = crate::generate::random_net(7);
    let awkward = "<a> & \"b\"  é";
    for place in net.places.iter_mut().take(3) {
        (place.element.id, place.kind) = (awkward.to_owned(), PlaceKind::Message);
    }
    net.activities[ActivityId(0)].element.id = awkward.to_owned();
    net.activities[ActivityId(0)].kind = "task";
    net.colours[ColourId(1)].element.id = "Black".to_owned();
    net.subjects[SubjectId(0)].element.name = "The <boss>".to_owned();
    let first = &mut net.transitions[TransitionId(0)];
    (first.phase, first.silent, first.event) = (Phase::Start, true, Some("go".to_owned()));
    let mode = &mut net.modes[ModeId(0)];
    (mode.inhibitors, mode.resets) = (vec![(CellId(0), 3), (CellId(1), 0)], vec![CellId(2)]);
    (mode.reads, mode.writes) = (vec![ColourId(1)], vec![ColourId(2)]);
    net.initial.push(vec![(CellId(3), 1_000_000)]);
    net.finals.push(vec![(CellId(4), 2)]);
    net.process = true;
    net.note(NoteKind::Bound, "loop-bound", &Origin::default(), "at most <2>");

    let back = read(&written(&net));
    assert_eq!(outline(&back), outline(&net));
    let rest = |net: &Net| {
        let places: Vec<_> = net.places.iter().map(|place| (&place.element.id, place.kind)).collect();
        let steps: Vec<_> = net.transitions.iter().map(|t| (t.activity, t.phase, t.silent, &t.event)).collect();
        let notes: Vec<_> = net.notes.iter().map(|note| (note.kind, note.code, &note.text)).collect();
        let names = (&net.subjects[SubjectId(0)].element.name, net.activities[ActivityId(0)].kind);
        format!("{places:?} {steps:?} {notes:?} {names:?} {} {}", tokens(net, &net.finals[0]), net.process)
    };
    assert_eq!(rest(&back), rest(&net));
    assert_eq!(outline(&read(&written(&back))), outline(&net));
}
