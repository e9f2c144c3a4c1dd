//! What cannot be translated is refused by its id and line.

use super::run;

#[test]
fn broken_and_untranslatable_diagrams_are_refused() {
    for (process, cause) in [
        ("start -> a; sequenceFlow f sourceRef=a targetRef=gone", "<sequenceFlow> 'f' has targetRef=\"gone\""),
        ("start -> a; sequenceFlow f sourceRef=a", "'f' has no targetRef"),
        ("task a; task a", "'a' has the same id"),
        ("task a; wizardTask w", "<wizardTask> 'w' is no element"),
        ("task a; subProcess s { task b }; sequenceFlow f sourceRef=a targetRef=b", "no node of the same process"),
        ("a -> g; b -> g; complexGateway g", "'g' joins flows by a rule of its own"),
        ("startEvent s parallelMultiple=true +timer +message", "'s' waits for several triggers"),
        ("start -> jump; intermediateThrowEvent jump name=L +link", "'jump' is a link that no event"),
        ("start -> xor; boundaryEvent b attachedToRef=xor +timer", "'b' is attached to something"),
        ("task a; boundaryEvent b attachedToRef=a +compensate", "'b' has no association"),
        ("task a; boundaryEvent b attachedToRef=a cancelActivity=perhaps", "neither true nor false"),
        ("task a; subProcess h triggeredByEvent=true { task b }", "'h' is an event subprocess without"),
        (
            "subProcess h triggeredByEvent=true { start -> b }; boundaryEvent on attachedToRef=h +error",
            "'on' is attached to an event subprocess",
        ),
        ("task a; lane One a; lane Two a", "'a' lies in two lanes"),
        ("task a { dataInputAssociation d { <sourceRef>gone</sourceRef> } }", "'d' has the sourceRef 'gone'"),
        ("start -> xor; xor => P Word", "'Word' ends at a <exclusiveGateway>"),
    ] {
        let output = run(&["sound"], &[&format!("pool P {{ {process} }}")], None);
        let line = output.stderr.split("0.bpmn:").nth(1).and_then(|rest| rest.split(':').next()?.parse::<u32>().ok());
        assert!(output.code == 2 && line.is_some() && output.stderr.contains(cause), "{process}: {}", output.stderr);
    }
}

#[test]
fn a_correction_that_selects_nothing_suggests_the_nearest_name() {
    let diagram = "pool P { start -> review -> xorFine -> end; xorFine -> end2; task review <Dossier }";
    for (line, nearest) in [
        ("reads.reviw = []", "review"),
        ("writes.reviw = []", "review"),
        ("messages.reviw = 'P'", "review"),
        ("decisions.xorFin = []", "xorFine"),
        ("decisions.xorFine = ['Dosier']", "Dossier"),
    ] {
        let output = run(&["check"], &[diagram], Some(&format!("subjects.P = 'Low'\n{line}")));
        assert_eq!(output.code, 2);
        assert!(
            output.stderr.contains("policy.toml:2") && output.stderr.contains(&format!("'{nearest}'")),
            "{}",
            output.stderr
        );
    }
}
