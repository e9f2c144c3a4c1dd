//! A downgrader releases only when it completes.

use super::{holds, leaks};

const TRUST: &str = "activities.plot = 'High'; activities.trusted = 'Downgrade'";
const LEAK: &str = "StrongCausal plot look";

fn pool(process: &str) -> String {
    format!("pool P {{ lane Public look; start -> plot -> trusted; {process} }}")
}

#[test]
fn a_boundary_event_is_no_part_of_its_downgrader() {
    for host in ["task trusted", "subProcess trusted { start2 -> xor -> a; xor -> b }"] {
        for interrupts in [true, false] {
            let watched =
                format!("{host}; boundaryEvent late attachedToRef=trusted cancelActivity={interrupts} +timer");
            leaks(&pool(&format!("{watched}; trusted -> end; late -> look")), TRUST, LEAK);
            holds(&pool(&format!("{watched}; trusted -> look; late -> end")), TRUST);
        }
    }
}

#[test]
fn a_boundary_event_with_a_label_of_its_own_releases() {
    let process = pool("boundaryEvent late attachedToRef=trusted +timer; late -> look");
    holds(&process, &format!("{TRUST}; activities.late = 'Downgrade'"));
}

#[test]
fn a_subprocess_that_is_left_by_an_error_releases_nothing() {
    let inside = "subProcess trusted { start2 -> a -> xor -> end2; xor -> fail; endEvent fail +error }";
    let handler = "subProcess handler triggeredByEvent=true { startEvent caught +error; caught -> look }";
    leaks(&pool(&format!("{inside}; {handler}")), TRUST, LEAK);
    holds(&pool(&format!("{inside}; trusted -> look; {}", handler.replace("look", "mend"))), TRUST);
}

#[test]
fn what_a_trusted_subprocess_writes_is_released_although_it_may_be_cancelled() {
    let process = "subProcess trusted { start2 -> redact; task redact <Secret >Summary }; trusted -> look
        task look <Summary; boundaryEvent late attachedToRef=trusted +timer; late -> end";
    holds(&pool(process), TRUST);
}

#[test]
fn a_downgrader_that_may_run_zero_times_releases_nothing() {
    let many = |count| format!("<multiInstanceLoopCharacteristics>{count}</multiInstanceLoopCharacteristics>");
    let loops = |before| format!("<standardLoopCharacteristics testBefore='{before}'/>");
    for contents in ["", "; a -> b"] {
        let tag = if contents.is_empty() { "task" } else { "subProcess" };
        let marked = |marker: &str| pool(&format!("trusted -> look; {tag} trusted {{ {marker}{contents} }}"));
        for marker in [many(""), many("<loopCardinality>${n}</loopCardinality>"), loops(true)] {
            leaks(&marked(&marker), TRUST, LEAK);
        }
        for marker in [many("<loopCardinality>3</loopCardinality>"), loops(false)] {
            holds(&marked(&marker), TRUST);
        }
    }
}

#[test]
fn a_downgrader_with_a_skip_expression_releases_nothing() {
    let process = pool("trusted -> look; task trusted x:skipExpression=${urgent}");
    leaks(&process, TRUST, LEAK);
    leaks(&process.replace("trusted -> look", "trusted -> look if ${wanted}"), TRUST, LEAK);
    holds(&process.replace("x:skipExpression=${urgent}", ""), TRUST);
}
