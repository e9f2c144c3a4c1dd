//! Joins, cancellation, handlers and compensation: the behaviour, and the leaks that go by it.

use super::{certificate, has_note, holds, leaks, run};
use crate::sound::properties;

pub const PLOT: &str = "activities.plot = 'High'";

/// Safeness, option to complete, proper completion and no dead activities, as letters: `+-++` is stuck.
#[track_caller]
pub fn soundness(process: &str, expected: &str) {
    let result = run(&["sound"], &[&format!("pool P {{ {process} }}")], None).json();
    assert_eq!(properties(&result), expected, "{process}\n{}", result["failures"]);
}

#[test]
fn an_inclusive_join_waits_for_what_can_still_come() {
    soundness("start -> or -> a -> or2 -> end; or -> b -> or2", "++++");
    soundness("start -> and -> a -> or -> end; and -> xor -> or; xor -> end2", "++++");
    soundness("start -> or -> a -> and -> end; or -> b -> and", "+-++");
    soundness("start -> or -> a -> xor -> end; or -> b -> xor", "-+-+");
    soundness("start -> and -> a -> xor -> or -> end; and -> b -> xor; and -> c -> or", "-+-+");
    // The token beside it reaches the join only round the loop, and must not be waited for.
    soundness(
        "start -> xor -> and -> or -> a -> or2 -> and2 -> xor2 -> end; or -> b -> or2; and -> c -> and2; xor2 -> xor",
        "++++",
    );
}

#[test]
fn an_inclusive_join_does_not_wait_for_a_token_that_can_also_reach_a_marked_input() {
    // Only the join's first firing lets `hear` go on. Wide joins are built in another way.
    for width in [0, 5] {
        let more: String = (0..width).map(|n| format!("and -> t{n} -> or; ")).collect();
        let diagram = format!(
            "pool P {{ start -> and -> a -> xor -> or -> tell; and -> hear -> xor2 -> or; xor2 -> xor; {more} }}
            pool Q {{ startEvent told +message; told -> answer }}; tell => told Question; answer => hear Answer"
        );
        let dead =
            |diagram: &str| run(&["sound"], &[diagram], None).json()["properties"]["no_dead_activities"] == false;
        assert!(!dead(&diagram) && dead(&diagram.replace("xor2 -> xor; ", "")), "{width}");
    }
}

#[test]
fn an_inclusive_join_waits_for_an_activity_whose_reminder_has_come() {
    let reminder = "boundaryEvent late attachedToRef=a cancelActivity=false { timerEventDefinition t { <timeDuration>P1D</timeDuration> } }";
    let process = format!("start -> a -> or -> and -> end; late -> b -> or; start -> and; {reminder}");
    soundness(&process, "++++");
}

#[test]
fn a_token_that_an_inclusive_join_does_not_wait_for_stays_beside_what_follows() {
    let inside = "start2 -> xor -> and -> or -> end2; xor -> or; and -> slow -> end3";
    soundness(&format!("start -> sub -> end; subProcess sub {{ {inside} }}"), "++++");
    let diagram = "pool P { start -> xor -> and -> or -> tell; xor -> or; and -> hear }
        box Public; box Source; Source => hear Secret; tell => Public Word";
    leaks(diagram, "", "NoRead Word Public");
}

#[test]
fn a_wide_inclusive_gateway_takes_any_choice_of_its_flows() {
    let branches = |join: &str| (0..12).map(|n| format!("or -> t{n} -> {join}; ")).collect::<String>();
    soundness(&format!("start -> or; {} or2 -> end", branches("or2")), "++++");
    soundness(&format!("start -> or; {} and -> last", branches("and")), "+-++");
}

#[test]
fn leaving_the_way_to_an_inclusive_join_is_seen_behind_it() {
    let diagram =
        "pool P { lane Public look; start -> and -> or -> look; and -> plot -> xor -> end; xor -> never -> or }";
    leaks(diagram, PLOT, "StrongCausal plot look");
    holds(&diagram.replace("never -> or", "never"), PLOT);
}

#[test]
fn a_subprocess_ends_when_all_its_paths_have() {
    soundness(
        "start -> sub -> xor -> end; xor -> sub; subProcess sub { start2 -> and -> a -> end2; and -> b -> end3 }",
        "++++",
    );
    soundness(
        "start -> sub -> after; subProcess sub { start2 -> and -> a -> end2; and -> b -> and2; c -> and2 }",
        "+-+-",
    );
    soundness("start -> sub -> end; subProcess sub { start2 -> and -> a -> end2; and -> b -> end2 }", "++-+");
    let diagram =
        "pool P { lane Public look; start -> sub -> look; subProcess sub { start2 -> and -> plot; and -> other } }";
    leaks(diagram, PLOT, "StrongCausal plot look");
}

#[test]
fn a_terminate_event_ends_its_own_scope() {
    let stuck =
        "start2 -> and -> stop; and -> and2; never -> and2; endEvent stop +terminate".replace("never", "orNever");
    soundness(&stuck, "++++");
    soundness(&format!("start -> sub -> xor -> after; xor -> sub; subProcess sub {{ {stuck} }}"), "++++");
    let diagram = "pool P { lane Public look; start -> and -> look; and -> plot -> stop; endEvent stop +terminate }";
    leaks(diagram, PLOT, "StrongUsage plot look PProcess");
    holds(&diagram.replace(" +terminate", ""), PLOT);
}

#[test]
fn an_error_goes_to_the_nearest_event_that_catches_its_code() {
    let inner = "subProcess inner { start3 -> and -> a; and -> fail; endEvent fail +error:Red }";
    let nested = |near: &str| {
        format!("start -> outer -> never; boundaryEvent far attachedToRef=outer +error; far -> rescued
            subProcess outer {{ start2 -> inner; {inner}; boundaryEvent near attachedToRef=inner +error:{near}; near -> again
            endEvent again +error:Blue }}")
    };
    for near in ["Red", "Green"] {
        let result = run(&["sound"], &[&format!("pool P {{ {} }}", nested(near))], None).json();
        assert_eq!((properties(&result).as_str(), &result["dead_activities"]), ("+++-", &serde_json::json!(["never"])));
    }
    soundness(&format!("start -> and0 -> inner -> end; and0 -> and2; orNever -> and2; {inner}"), "++++");
}

#[test]
fn an_escalation_that_does_not_interrupt_runs_beside_its_thrower() {
    let process = "start -> sub -> and -> end; boundaryEvent up attachedToRef=sub cancelActivity=false +escalation; up -> help -> and
        subProcess sub { start2 -> cry -> a; intermediateThrowEvent cry +escalation }";
    soundness(process, "++++");
    soundness(&process.replace("cancelActivity=false", ""), "+-+-");
}

#[test]
fn an_event_subprocess_interrupts_its_scope_or_runs_beside_it() {
    let diagram =
        "pool P { lane Public look; task look <Open; start -> look; subProcess handler triggeredByEvent=true {
        startEvent told +message; told -> a } }; pool Q { start2 -> plot -> tell }; tell => told Word";
    leaks(diagram, PLOT, "StrongUsage plot look PProcess");
    holds(&diagram.replace("startEvent told", "startEvent told isInterrupting=false"), PLOT);
    let handler = "subProcess handler triggeredByEvent=true { startEvent caught +error; caught -> mend }";
    soundness(
        &format!("start -> sub -> after; subProcess sub {{ start2 -> fail; endEvent fail +error; {handler} }}"),
        "++++",
    );
}

#[test]
fn a_link_is_a_flow() {
    let process =
        "start -> jump; land -> a; intermediateThrowEvent jump name=L +link; intermediateCatchEvent land name=L +link";
    soundness(process, "++++");
}

#[test]
fn compensation_undoes_only_what_has_completed() {
    let undo = "boundaryEvent undo attachedToRef=plot +compensate; task look isForCompensation=true; association a sourceRef=undo targetRef=look";
    let process =
        format!("lane Public look; start -> plot -> regret; intermediateThrowEvent regret +compensate; {undo}");
    soundness(&process, "++++");
    leaks(&format!("pool P {{ {process} }}"), PLOT, "StrongCausal plot look");
    soundness(&process.replace("plot -> regret", "regret -> plot"), "+++-");
    let cancelled = "boundaryEvent off attachedToRef=deal +cancel; off -> sorry; start -> deal";
    soundness(
        &format!("{cancelled}; transaction deal {{ start2 -> plot -> quit; endEvent quit +cancel; {undo} }}"),
        "++++",
    );
}

#[test]
fn each_message_starts_an_instance() {
    let diagram = "pool P { start -> ask -> xor -> ask; xor -> end }; pool Q { startEvent asked +message; asked -> and -> a -> end2
        and -> answer; endEvent answer +message }; ask => asked Question; answer => ask Answer";
    assert_eq!(properties(&run(&["sound"], &[diagram], None).json()), "++++");
}

#[test]
fn several_starts_are_alternatives_unless_a_parallel_gateway_joins_them() {
    soundness("start -> xor -> end; start2 -> xor", "++++");
    soundness("start -> and -> a; start2 -> and", "++++");
    soundness("a -> and -> c; b -> and", "++++");
}

#[test]
fn a_loop_that_sends_is_bounded_and_says_so() {
    let diagram =
        "pool P { start -> tell -> keep; task keep <Secret; task tell { <multiInstanceLoopCharacteristics/> } }
        pool Public { start2 -> hear }; tell => hear Word";
    let result = certificate(&[diagram], "");
    assert!(result["verdict"] == "holds" && has_note(&result, "bound", "runs"));
    assert!(has_note(&run(&["sound"], &[diagram], None).json(), "note", "unread-message"));
}

/// A block from `{id}i` to `{id}o` that is sound whatever it is made of.
fn block(random: &mut fastrand::Rng, id: &str, depth: u32) -> String {
    let kind = if depth == 0 { 9 } else { random.u32(..9) };
    let mut inner = |part: &str| block(random, &format!("{id}{part}"), depth - 1);
    let (a, b) = (format!("{id}a"), format!("{id}b"));
    match kind {
        0..=2 => {
            let g = format!("{}{id}", ["xor", "and", "or"][kind as usize]);
            format!(
                "{id}i -> {g} -> {a}i; {g} -> {b}i; {a}o -> {g}j -> {id}o; {b}o -> {g}j; {}; {}",
                inner("a"),
                inner("b")
            )
        }
        3 => format!("{id}i -> {a}i; {a}o -> xor{id} -> {id}o; xor{id} -> {id}i; {}", inner("a")),
        4..=8 => {
            let (end, beside) = match kind {
                4 => ("", format!("boundaryEvent {id}e attachedToRef={id}s +timer; {id}e -> {id}o")),
                5 => ("+error", format!("boundaryEvent {id}e attachedToRef={id}s +error; {id}e -> {id}o")),
                6 => ("+terminate", String::new()),
                _ => ("", String::new()),
            };
            let handler = format!(
                "subProcess {id}h triggeredByEvent=true {{ startEvent {id}t isInterrupting={} +timer; {id}t -> {id}w }}",
                kind == 7
            );
            let handler = if kind >= 7 { &handler } else { "" };
            format!("{id}i -> {id}s -> {id}o; {beside}; subProcess {id}s {{ start{id} -> and{id} -> {a}i; and{id} -> {id}x -> {id}z
                endEvent {id}z {end}; {handler}; {} }}", inner("a"))
        }
        _ => format!("{id}i -> {id}o"),
    }
}

#[test]
fn blocks_that_are_sound_stay_sound_however_they_are_nested() {
    for seed in 0..40 {
        soundness(&format!("start -> ni; no -> end; {}", block(&mut fastrand::Rng::with_seed(seed), "n", 3)), "++++");
    }
}

#[test]
fn an_ad_hoc_subprocess_runs_its_activities_in_any_order() {
    let process = "lane Public look; start -> sub -> end; adHocSubProcess sub { task look <Board; task copy <Secret >Board; a -> b }";
    soundness(process, "++++");
    leaks(&format!("pool P {{ {process} }}"), "", "NoRead Board look");
}
