//! What diagrams leave vague, where taking them literally would pass a leak.

use super::diagram::xml;
use super::{certificate, has_note, holds, leaks, run};
use crate::support::{Scratch, ifcert};

const FORWARDS: &str = "box Source; box Public; tell => Public Told";

#[test]
fn a_message_that_does_not_interrupt_comes_before_the_rest_of_the_path() {
    let diagram = format!(
        "pool P {{ start -> work -> tell; boundaryEvent news attachedToRef=work cancelActivity=false +message }}
        Source => news Secret; {FORWARDS}"
    );
    leaks(&diagram, "decisions.work = []", "NoRead Told Public");
    holds(&diagram.replace("cancelActivity=false", ""), "decisions.work = []");
}

#[test]
fn in_an_ad_hoc_subprocess_any_message_can_come_before() {
    let diagram = format!("pool P {{ adHocSubProcess sub {{ tell -> take }} }}; Source => take Secret; {FORWARDS}");
    leaks(&diagram, "decisions.sub = []", "NoRead Told Public");
    holds(&diagram.replace("adHocSubProcess", "subProcess"), "");
}

#[test]
fn a_flow_at_a_pools_border_belongs_to_any_of_its_elements() {
    let arriving = format!("pool P {{ start -> tell }}; Source => P Secret; {FORWARDS}");
    leaks(&arriving, "", "NoRead Told Public");
    assert!(has_note(&certificate(&[&arriving], ""), "assumption", "pool-border"));
    holds(&arriving, "reads.tell = []");
    let leaving = "pool P { start -> take }; box Source; box Public; Source => take Secret; P => Public Told";
    leaks(leaving, "", "NoRead Told Public");
    holds(leaving, "activities.take = 'Downgrade'");
}

#[test]
fn an_element_without_a_flow_shares_that_of_its_message() {
    let spy =
        "message m name=Word; pool P { sendTask tell messageRef=m <Secret }; pool Q { receiveTask hear messageRef=m }
        pool Public { receiveTask spy messageRef=m }; tell => hear Drawn";
    leaks(spy, "", "NoRead Drawn spy");
    holds(&spy.replace("spy messageRef=m", "spy"), "");
    let again =
        "message m name=Word; pool P { tell -> again; sendTask tell messageRef=m; sendTask again messageRef=m <Secret }
        box Public; tell => Public Drawn";
    leaks(again, "", "NoRead Drawn Public");
    holds(&again.replace("again messageRef=m", "again"), "");
}

#[test]
fn a_datum_that_is_joined_to_a_lane_or_a_pool_is_used_by_it() {
    let joined = "association a sourceRef=Secret targetRef=Public";
    for (subject, reader) in [("pool Public { task look }", "look"), ("box Public", "Public")] {
        let diagram = format!("pool P {{ task keep <Secret; {joined} }}; {subject}");
        leaks(&diagram, "", &format!("NoRead Secret {reader}"));
        holds(&diagram.replace(joined, "association a sourceRef=Public targetRef=Secret associationDirection=One"), "");
    }
    leaks(
        &format!("pool P {{ lane Public look; keep -> look; task keep <Secret; {joined} }}"),
        "",
        "NoRead Secret look",
    );
}

#[test]
fn a_datum_on_a_collapsed_pools_message_is_its_content() {
    let diagram = "pool Public { start -> hear; dataObject Secret; association a sourceRef=Secret targetRef=Word }
        box Bureau; Bureau => hear Word";
    leaks(diagram, "", "NoRead Word hear");
    holds(&diagram.replace("targetRef=Word", "targetRef=Other"), "");
}

#[test]
fn scripts_and_expressions_write_what_they_assign() {
    let diagram =
        |body| format!("pool P {{ lane Public look; copy -> look; task look <Board; task copy <Secret {{ {body} }} }}");
    let listener = "extensionElements e { <x:listener expression='${execution.setVariable(\"Board\", 1)}'/> }";
    leaks(&diagram("<script>Board = Secret + 1</script>"), "", "NoRead Board look");
    leaks(&diagram(listener), "", "NoRead Board look");
    leaks(&diagram("<script>return Board == Secret</script>"), "", "NoRead Board look");
    holds(&diagram("<script>return Board == Secret</script>"), "writes.copy = []");
    holds(&diagram("extensionElements e { <x:listener expression='${Board == Secret}'/> }"), "");
}

#[test]
fn an_error_carries_the_data_of_its_thrower() {
    let diagram =
        "pool P { lane Public look; start -> sub; subProcess sub { start2 -> fail; endEvent fail +error <Secret }
        boundaryEvent caught attachedToRef=sub +error >Board; caught -> look; task look <Board }";
    leaks(diagram, "", "NoRead Board look");
    holds(diagram, "reads.caught = []");
}

#[test]
fn whether_a_collapsed_pools_message_comes_is_a_decision_on_it() {
    let around =
        |inside| format!("pool P {{ lane Public look; task look <Open; {inside} }}; box Bureau; Bureau => news Secret");
    for (inside, decider, via) in [
        (
            "start -> race -> news; race -> late -> look; intermediateCatchEvent news +message; intermediateCatchEvent late +timer",
            "race",
            "late",
        ),
        ("start -> work -> look; boundaryEvent news attachedToRef=work +message", "work", "work"),
        ("start -> look; subProcess handler triggeredByEvent=true { startEvent news +message }", "handler", "news"),
    ] {
        leaks(&around(inside), "", &format!("StrongCond Secret look {via}"));
        holds(&around(inside), &format!("decisions.{decider} = []"));
        let template = run(&["policy", "init"], &[&around(inside)], None).json();
        assert!(
            template["policy"].as_str().unwrap().contains(&format!("# \"{decider}\" = [\"Secret\"]")),
            "{template}"
        );
    }
}

const CALLED_TWICE: &str =
    "pool P { callActivity one calledElement=Inner }; pool Public { callActivity two calledElement=Inner }
    process Inner { lane Clerk look; task look <Secret }";

#[test]
fn a_called_lane_has_the_clearance_of_each_caller() {
    leaks(CALLED_TWICE, "", "NoRead Secret look");
    holds(CALLED_TWICE, "subjects.Clerk = 'neutral'");
}

#[test]
fn a_called_lane_is_the_same_people_for_each_caller() {
    let diagram = CALLED_TWICE.replace("Clerk look;", "Clerk look sign; xor -> look; xor -> sign;");
    let duties =
        "subjects.Clerk = 'neutral'; [[requirement]]; kind = 'separation-of-duty'; activities = ['look', 'sign']";
    leaks(&diagram, duties, "SeparationOfDuty look sign Clerk");
}

#[test]
fn a_wildcard_for_tasks_spares_a_collapsed_pool() {
    let diagram = "pool P { start -> Publish -> plot -> tell }; box Public; tell => Public Word";
    let secret = "activities.plot = 'High'";
    leaks(diagram, &format!("{secret}; activities.'Publi*' = 'Downgrade'"), "StrongCausal plot Public");
    leaks(diagram, &format!("{secret}; performers.'*' = 'P'"), "StrongCausal plot Public");
    holds(diagram, &format!("{secret}; activities.Public = 'Downgrade'"));
}

#[test]
fn a_subprocess_with_a_boundary_event_decides_on_what_its_contents_read() {
    let diagram = "pool P { lane Public look; start -> sub; subProcess sub { task work <Secret }
        boundaryEvent late attachedToRef=sub +timer; late -> look }";
    leaks(diagram, "", "StrongCond Secret look late");
    holds(diagram, "decisions.sub = []");
}

#[test]
fn a_line_for_everybody_does_not_hide_a_pools_clearance_from_its_lanes() {
    let diagram = "pool Public { lane Desk look; task look <Secret }";
    leaks(diagram, "subjects.'*' = 'neutral'", "NoRead Secret look");
    holds(diagram, "subjects.'D*' = 'neutral'");
}

#[test]
fn a_pass_that_rests_on_a_doubtful_reading_says_so() {
    let decides =
        "pool P { lane Public look; judge -> other -> xor -> end; xor -> look if approved; task judge <Secret }";
    let forwards = format!("pool P {{ task tell }}; Source => tell Secret; {FORWARDS}");
    let sends = "pool P { sendTask tell <Secret }; box Public";
    for (diagram, policy, correction, (kind, code)) in [
        (decides, "", "writes.judge = 'approved'", ("assumption", "empty-guard")),
        (&forwards, "", "reads.tell = 'Secret'", ("assumption", "sends-first")),
        (sends, "messages.tell = 'Publik'", "messages.tell = 'Public'", ("warning", "new-subject")),
        (
            "pool Public { task look <Secret }",
            "reads.look = 'Secert'",
            "reads.look = 'Secret'",
            ("warning", "new-datum"),
        ),
    ] {
        let doubtful = certificate(&[diagram], policy);
        assert!(doubtful["verdict"] == "holds" && has_note(&doubtful, kind, code), "{doubtful}");
        assert_eq!(certificate(&[diagram], correction)["verdict"], "violated", "{diagram}");
    }
}

#[test]
fn a_performer_is_one_subject() {
    let diagram = "pool P { lane L1 a; a -> b }; pool Q { lane L2 c; task c }";
    let scratch = Scratch::new();
    let model = scratch
        .file("model.bpmn", xml(diagram).replace("name='L1'", "name='Desk'").replace("name='L2'", "name='Desk'"));
    let output = ifcert(&["check", &model, "--policy", &scratch.file("policy.toml", "performers.b = 'Desk'")]);
    assert!(output.code == 2 && output.stderr.contains("'L1' or 'L2'"), "{}", output.stderr);
}

#[test]
fn starts_that_share_an_end_still_meet_in_a_store() {
    let diagram = "pool P { startEvent put +message; startEvent get +message; put -> keep -> end; get -> tell -> end
        task keep >Cache; task tell <Cache }; box Source; box Public
        Source => put Secret; Public => get Asked; tell => Public Told";
    leaks(diagram, "", "NoRead Told Public");
    assert_eq!(run(&["sound"], &[diagram], None).code, 0);
}

#[test]
fn a_single_instance_says_what_it_leaves_unchecked() {
    let diagram = "pool P { startEvent asked +message; asked -> tell -> keep; task tell <Log; task keep <Secret >Log }
        box Public; Public => asked Asked; tell => Public Told";
    assert!(has_note(&certificate(&[diagram], ""), "bound", "carry-over"));
    assert!(!has_note(&certificate(&[&diagram.replace("<Log", "")], ""), "bound", "carry-over"));
}

#[test]
fn a_subprocess_that_sends_and_receives_may_be_answering() {
    let diagram =
        "pool P { subProcess sub { task look <Secret } }; box Public; Public => sub Asked; sub => Public Told";
    leaks(diagram, "", "NoRead Told Public");
    holds(diagram, "reads.sub = []");
}

#[test]
fn assignments_calls_and_listeners_write() {
    let listener = "<extensionElements><x:executionListener expression=\"${execution.setVariable('Out', Secret)}\"/></extensionElements>";
    let assignment =
        "<dataOutputAssociation><assignment><from>Secret</from><to>Out</to></assignment></dataOutputAssociation>";
    let flow = format!("<sequenceFlow id='f' sourceRef='step' targetRef='xor'>{listener}</sequenceFlow>");
    for writer in [
        format!("step -> xor; task step {{ {assignment} }}"),
        "step -> xor; scriptTask step { <script>Out.put(1, Secret)</script> }".to_owned(),
        format!("step -> xor; exclusiveGateway xor {{ {listener} }}"),
        format!("step -> xor; {listener}"),
        flow,
    ] {
        let diagram = format!(
            "dataStore Secret name=Secret; pool P {{ start -> step; xor -> tell; xor -> end; task tell <Out; {writer} }}
            box Public; tell => Public Told"
        );
        leaks(&diagram, "", "NoRead Told Public");
    }
}

#[test]
fn an_association_with_a_task_s_own_input_is_a_read() {
    let diagram = "dataStore Secret name=Secret; pool Public { task look { <ioSpecification><dataInput id='in'/></ioSpecification> }
        association a sourceRef=Secret targetRef=in associationDirection=One }";
    leaks(diagram, "", "NoRead Secret look");
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    for (part, code) in [
        ("lane Desk gone", "dangling-reference"),
        ("association a sourceRef=Secret targetRef=gone", "dangling-reference"),
        ("association a sourceRef=Secret targetRef=Copy", "no-effect"),
        ("and -> b if Secret", "no-effect"),
        ("<dataInputAssociation><sourceRef>Secret</sourceRef></dataInputAssociation>", "no-effect"),
    ] {
        let diagram = |part| format!("pool P {{ start -> and -> work; task work <Secret >Copy; {part} }}");
        assert!(has_note(&run(&["sound"], &[&diagram(part)], None).json(), "warning", code), "{part}");
        assert!(!has_note(&run(&["sound"], &[&diagram("")], None).json(), "warning", code));
    }
}

#[test]
fn a_secret_pool_that_only_sends_gets_a_warning() {
    let diagram = format!("pool P {{ start -> take -> tell }}; Source => take Word; {FORWARDS}");
    assert!(has_note(&certificate(&[&diagram], "activities.Source = 'High'"), "warning", "dead-secret"));
}
