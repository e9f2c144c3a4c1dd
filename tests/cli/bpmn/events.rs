//! Timers, signals and errors: how often they come, and to whom.

use super::control::{PLOT, soundness};
use super::{has_note, holds, leaks, run};
use crate::sound::properties;

/// A task `a` with a timer `late` that does not interrupt it.
fn reminded(time: &str, flows: &str) -> String {
    let (tag, text) = time.split_once(' ').unwrap();
    format!(
        "{flows}; boundaryEvent late attachedToRef=a cancelActivity=false {{ timerEventDefinition t {{ <{tag}>{text}</{tag}> }} }}"
    )
}

#[test]
fn each_firing_of_a_reminder_may_end_once() {
    soundness(&reminded("timeDuration P1D", "start -> a -> end; late -> end2"), "++++");
    for (flows, expected) in [
        ("start -> a -> end; late -> end2", "-+++"),
        ("start -> a -> end; late -> end", "-+++"),
        ("start -> a -> end; late -> and -> end2; and -> b -> end2", "-+-+"),
        ("start -> a -> and -> end; and -> b -> end; late -> end", "-+-+"),
        // The two cannot both fire, so neither may use what the other is allowed.
        (
            "start -> xor -> a; xor -> b; boundaryEvent other attachedToRef=b cancelActivity=false +timer
            other -> end; late -> and -> end; and -> c -> end",
            "-+-+",
        ),
    ] {
        let process = reminded("timeCycle R/P1D", flows);
        soundness(&process, expected);
        soundness(&format!("start9 -> sub; subProcess sub {{ {process} }}"), expected);
    }
}

#[test]
fn a_timer_fires_as_often_as_it_says_or_up_to_the_stated_bound() {
    // `third` needs three firings.
    let result = |time: &str| {
        let process = reminded(time, "start -> a; late -> tell; sendTask tell messageRef=m");
        let receives = ["first", "second", "third"].map(|id| format!("receiveTask {id} messageRef=m")).join("; ");
        let diagram = format!(
            "pool P {{ {process} }}; pool Q {{ start2 -> first -> second -> third; {receives} }}
            <message id='m' name='m'/>"
        );
        run(&["sound"], &[&diagram], None).json()
    };
    for (time, dead, bounded) in [
        ("timeDuration P1D", 2, false),
        ("timeCycle R1/P1D", 2, false),
        ("timeCycle R/P1D", 1, true),
        ("timeCycle R3/P1D", 0, false),
        ("timeCycle =\"R3/P1D\"", 0, false),
    ] {
        let result = result(time);
        assert_eq!(result["dead_activities"].as_array().unwrap().len(), dead, "{time}");
        assert!(has_note(&result, "bound", "runs") == bounded && has_note(&result, "abstraction", "timer"), "{time}");
    }
}

#[test]
fn a_timer_fires_again_for_a_second_token() {
    let process = reminded("timeDuration P1D", "start -> and -> a; and -> b -> a; late -> end");
    assert!(has_note(&run(&["sound"], &[&format!("pool P {{ {process} }}")], None).json(), "bound", "runs"));
}

#[test]
fn a_signal_is_lost_unless_its_catcher_is_waiting() {
    let events = "intermediateThrowEvent say +signal:Go; intermediateCatchEvent hear +signal:Go";
    for (flows, expected) in [
        ("start -> say -> a -> hear -> b", "+-+-"),
        ("start -> say -> hear -> b", "+-+-"),
        ("start -> and -> a -> say; and -> b -> hear", "+-++"),
        ("start -> and -> a -> say; and -> hear -> b", "++++"),
        ("start -> and -> a -> say; and -> xor -> xor2 -> hear -> b; xor -> end", "++++"),
        ("start -> and -> a -> say -> xor -> a; xor -> c; and -> hear -> b", "++++"),
        // The signal that the race did not take is gone when the token comes round again.
        ("start -> say -> race -> hear -> b; race -> late -> end; intermediateCatchEvent late +timer", "+++-"),
    ] {
        soundness(&format!("{flows}; {events}"), expected);
    }
    let inside = "subProcess sub { start2 -> say -> a; intermediateThrowEvent say +signal:Go }";
    soundness(&format!("start -> sub; {inside}; boundaryEvent hear attachedToRef=sub +signal:Go; hear -> b"), "++++");
}

#[test]
fn an_abstraction_that_can_hide_a_deadlock_gives_no_pass() {
    for diagram in [
        "pool P { start -> a; task a startQuantity=2 }",
        "pool P { start -> say -> hear; intermediateThrowEvent say +signal; intermediateCatchEvent hear +signal }",
        "pool P { start -> tell }; tell => hear Word
        pool Q { start2 -> hear; task hear { multiInstanceLoopCharacteristics m { <loopCardinality>2</loopCardinality> } } }",
    ] {
        let output = run(&["sound"], &[diagram], None);
        assert_eq!((properties(&output.json()).as_str(), output.code), ("+?++", 3), "{diagram}");
        assert!(output.json()["reason"].as_str().unwrap().contains("can hide a deadlock"));
    }
}

#[test]
fn each_start_of_an_event_subprocess_has_its_own_trigger_and_its_own_way_to_interrupt() {
    let process = "lane Public look; task look <Open; start -> look; subProcess handler triggeredByEvent=true {
        startEvent late isInterrupting=false +timer; late -> a; startEvent told +message; told -> b }";
    soundness(process, "++++");
    let diagram = format!("pool P {{ {process} }}; pool Q {{ start2 -> plot -> tell }}; tell => told Word");
    leaks(&diagram, PLOT, "StrongUsage plot look PProcess");
    holds(
        &diagram.replace("isInterrupting=false", "").replace("startEvent told", "startEvent told isInterrupting=false"),
        PLOT,
    );
}

#[test]
fn an_error_whose_code_is_computed_may_go_to_any_catcher() {
    let diagram = "<error id='Red' errorCode='red'/>; <error id='Any' errorCode='=colour'/>
        pool P { lane Public look; start -> sub; boundaryEvent red attachedToRef=sub +error:Red; red -> look
        subProcess sub { start2 -> xor -> plot -> any; xor -> fail; endEvent any +error:Any; endEvent fail +error:Red } }";
    let blue = diagram.replace("=colour", "blue");
    let follows = |diagram: &str| {
        let output = run(&["temporal", "--ltl", "G (plot -> G !look)"], &[diagram], None);
        assert!(output.code <= 1, "{}", output.stderr);
        output.code == 1
    };
    assert!(follows(diagram) && !follows(&blue));
}
