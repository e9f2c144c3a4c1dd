//! Who acts, what is read, what is decided, and where messages go.

use super::{certificate, has_note, holds, leaks};

#[test]
fn the_subject_is_the_lane_else_the_pool() {
    let diagram = "pool Public { lane Vault look; start -> look -> end; task look <Secret }";
    leaks(diagram, "", "NoRead Secret look");
    holds(diagram, "subjects.Vault = 'neutral'");
}

#[test]
fn an_element_with_several_transitions_is_reported_by_its_id() {
    let diagram =
        "pool P { lane Public look; start -> plot -> look -> end; boundaryEvent late attachedToRef=plot +timer }";
    leaks(diagram, "activities.plot = 'High'", "WeakCausal plot look");
    holds(&diagram.replace("plot -> look", "look -> plot"), "activities.plot = 'High'");
}

#[test]
fn contents_inherit_inputs_and_subject() {
    let called = "process Inner { lane Public look; start2 -> look -> end2 }";
    leaks(
        &format!("pool P {{ start -> call; callActivity call calledElement=Inner <Secret }}; {called}"),
        "",
        "NoRead Secret look",
    );
    holds(
        &format!(
            "pool P {{ start -> call -> other; callActivity call calledElement=Inner; task other <Secret }}; {called}"
        ),
        "",
    );
    let nested = "pool P { lane Public sub; start -> sub; subProcess sub { task look <Secret } }";
    leaks(nested, "", "NoRead Secret look");
    holds(&nested.replace("Public sub", "Public start"), "");
}

#[test]
fn contents_inherit_the_label_of_their_own_caller() {
    let diagram = "pool P { start -> and -> one; and -> two; callActivity one calledElement=Inner
        callActivity two calledElement=Inner }; process Inner { task copy <Secret >Board }";
    let board = "data.Board = 'Low'; activities.one = 'Downgrade'";
    leaks(diagram, board, "NoWriteNeutral Secret Board copy");
    holds(diagram, &format!("{board}; activities.two = 'Downgrade'"));
}

#[test]
fn references_share_their_datum() {
    let diagram = "pool P { lane Public look; start -> copy -> look; task copy <Secret >first; task look <second
        dataObject note; dataObject other; dataObjectReference first dataObjectRef=note; dataObjectReference second dataObjectRef=note }";
    leaks(diagram, "", "NoRead note look");
    holds(&diagram.replace("second dataObjectRef=note", "second dataObjectRef=other"), "");
}

#[test]
fn inputs_outputs_and_properties_are_data() {
    let diagram =
        "pool P { lane Public look; start -> copy -> look; task copy <Secret >kept; task look <kept; property kept
        ioSpecification io { dataInput Secret; dataOutput result } }";
    leaks(diagram, "", "NoRead kept look");
    holds(&diagram.replace(">kept", ">result"), "");
}

#[test]
fn a_plain_association_is_a_read() {
    let diagram = "pool Public { start -> look; dataObject Secret; association a sourceRef=Secret targetRef=look }";
    leaks(diagram, "", "NoRead Secret look");
    holds(
        &diagram.replace("sourceRef=Secret targetRef=look", "sourceRef=look targetRef=Secret associationDirection=One"),
        "",
    );
}

#[test]
fn a_signal_is_a_datum() {
    let diagram = "signal Alarm name=Alarm; pool P { start -> ring -> keep; task keep <Secret; intermediateThrowEvent ring +signal:Alarm }
        pool Public { startEvent hear +signal:Alarm; hear -> end }";
    holds(diagram, "");
    leaks(&diagram.replace("ring +signal", "ring <Secret +signal"), "", "NoRead Alarm hear");
}

#[test]
fn the_variables_of_mappings_are_data() {
    for (writes, reads) in [
        (
            "<x:ioMapping><x:output source='=1' target='score'/></x:ioMapping>",
            "<x:ioMapping><x:input source='=score + 1' target='s'/></x:ioMapping>",
        ),
        (
            "<x:inputOutput><x:outputParameter name='score'/></x:inputOutput>",
            "<x:inputOutput><x:inputParameter name='s'>${score}</x:inputParameter></x:inputOutput>",
        ),
        ("<x:calledDecision resultVariable='score'/>", "<x:field name='text' expression='You have ${score}'/>"),
    ] {
        let diagram = |reads: &str| {
            format!("pool P {{ lane Public mail; start -> rate -> mail; task rate <Secret {{ extensionElements e {{ {writes} }} }}
                task mail {{ extensionElements f {{ {reads} }} }} }}")
        };
        leaks(&diagram(reads), "", "NoRead score mail");
        holds(&diagram(&reads.replace("score", "name")), "");
    }
}

const FORWARDS: &str = "box Source; box Public; Source => take Secret; tell => Public Told";

#[test]
fn what_has_no_drawn_input_reads_the_messages_before_it() {
    let diagram = format!("pool P {{ start -> take -> wait -> tell }}; {FORWARDS}");
    leaks(&diagram, "", "NoRead Told Public");
    assert!(has_note(&certificate(&[&diagram], ""), "assumption", "assumed-reads"));
    holds(&diagram, "reads.tell = []");
    holds(&format!("pool P {{ start -> take -> tell; task tell <Leaflet }}; {FORWARDS}"), "");
    holds(&format!("pool P {{ start -> tell -> take }}; {FORWARDS}"), "");
}

#[test]
fn a_message_can_come_before_on_a_parallel_path_but_not_on_another_branch() {
    leaks(&format!("pool P {{ start -> and -> take; and -> tell }}; {FORWARDS}"), "", "NoRead Told Public");
    holds(
        &format!("pool P {{ start -> and -> a -> and2 -> xor -> take; and -> b -> and2; xor -> tell }}; {FORWARDS}"),
        "",
    );
}

#[test]
fn the_policy_replaces_reads_and_writes() {
    let diagram = "pool P { lane Public look; start -> rate -> look; task rate <Secret }";
    holds(diagram, "");
    leaks(diagram, "writes.rate = ['Rating']; reads.look = ['Rating']", "NoRead Rating look");
}

#[test]
fn every_flow_of_a_decision_has_the_guard() {
    let diagram =
        "pool P { lane Public look; dataObject Secret; dataObject Open; start -> xor -> look; xor -> end if Secret = 1
        exclusiveGateway xor default=xor_look }";
    leaks(diagram, "", "StrongCond Secret look xor_look");
    holds(&diagram.replace("if Secret", "if Open"), "");
    leaks(&diagram.replace("exclusiveGateway", "inclusiveGateway"), "", "StrongCond Secret look xor_look");
}

#[test]
fn a_decision_on_undrawn_data_depends_on_the_activities_before_it() {
    let diagram = "pool P { lane Public look; start -> judge -> xor0 -> xor -> end; xor -> look if approved; task judge <Secret }";
    leaks(diagram, "", "StrongCond Secret look xor_look");
    leaks(&diagram.replace(" if approved", ""), "", "StrongCond Secret look xor_look");
    holds(&diagram.replace("task judge", "dataObject approved; task judge"), "");
    holds(diagram, "decisions.xor = []");
    let blind = diagram.replace("judge -> xor0", "judge -> other").replace(" if approved", "");
    holds(&blind, "");
    assert!(has_note(&certificate(&[&blind], ""), "assumption", "empty-guard"));
    leaks(&blind, "decisions.xor = ['Secret']", "StrongCond Secret look xor_look");
}

#[test]
fn events_compete_at_an_event_based_gateway() {
    let diagram = "pool P { lane Public late; start -> race -> told; race -> late; intermediateCatchEvent told +message
        intermediateCatchEvent late +timer }; pool Q { start2 -> plot -> tell }; tell => told Word";
    leaks(diagram, "activities.plot = 'High'", "StrongUsage plot late race");
    holds(&diagram.replace("plot -> tell", "tell -> plot"), "activities.plot = 'High'");
}

#[test]
fn an_activity_with_several_exits_decides_on_what_it_reads() {
    let start = "pool P { lane Public look; task other <Secret; start -> other -> work";
    for (exits, via) in [
        ("task work <Open; boundaryEvent failed attachedToRef=work +error; failed -> look", "failed"),
        ("task work <Open default=work_end; work -> look if ok; work -> end", "work_look"),
        ("task work <Open { <standardLoopCharacteristics/> }; work -> look", "work"),
    ] {
        holds(&format!("{start}; {exits} }}"), "");
        leaks(
            &format!("{start}; {} }}", exits.replace("Open", "Secret")),
            "",
            &format!("StrongCond Secret look {via}"),
        );
    }
}

#[test]
fn a_conditional_event_decides_on_its_condition() {
    let diagram = "dataStore Secret name=Secret; dataStore Open name=Open; pool Public { start -> wait
        intermediateCatchEvent wait { conditionalEventDefinition c { <condition>Secret</condition> } } }";
    leaks(diagram, "", "StrongCond Secret wait wait");
    holds(&diagram.replace(">Secret<", ">Open<"), "");
}

#[test]
fn choosing_a_secret_activity_is_secret() {
    let diagram =
        "pool P { lane Public look; start -> xor -> look; xor -> wait -> plot; intermediateCatchEvent wait +timer }";
    leaks(diagram, "activities.plot = 'High'", "StrongUsage plot look start_xor");
    holds(&diagram.replace("intermediateCatchEvent wait +timer", "task wait"), "activities.plot = 'High'");
}

#[test]
fn a_message_is_created_by_its_sender_and_read_by_its_receiver() {
    let diagram = "pool P { start -> tell; task tell <Secret }; pool Public { start2 -> hear }; tell => hear Word";
    leaks(diagram, "", "NoRead Word hear");
    holds(diagram, "activities.tell = 'Downgrade'");
}

#[test]
fn an_activity_that_does_both_sends_first() {
    let diagram =
        "pool P { start -> ask }; pool Public { start2 -> hear -> answer }; ask => hear Question; answer => ask Secret";
    holds(diagram, "");
    leaks(&diagram.replace("start -> ask", "start -> ask -> xor -> ask; xor -> end"), "", "NoRead Question hear");
}

#[test]
fn ends_without_a_flow_are_paired_by_their_message_or_go_outside() {
    let diagram =
        "message one name=Word; message two name=Word; pool P { start -> tell; sendTask tell messageRef=one <Secret }
        pool Public { start2 -> hear; receiveTask hear messageRef=two }";
    leaks(diagram, "", "NoRead one hear");
    let unpaired = diagram.replace("two name=Word", "two name=Other");
    leaks(&unpaired, "subjects.outside = 'Low'", "NoRead one outside");
    holds(&unpaired, "messages.tell = 'Auditor'");
    leaks(&unpaired, "messages.tell = 'hear'", "NoRead one hear");
    leaks(&unpaired, "messages.tell = 'Applicant'; subjects.Applicant = 'Low'", "NoRead one Applicant");
}

#[test]
fn a_collapsed_pool_observes_and_nothing_queues_for_it() {
    let diagram = "pool P { start -> tell -> xor -> tell; xor -> plot0 -> plot }; box Public; tell => Public Word";
    holds(diagram, "activities.plot = 'High'");
    leaks(
        &diagram.replace("start -> tell", "plot -> tell; start -> tell"),
        "activities.plot = 'High'",
        "StrongCausal plot Public",
    );
}

#[test]
fn a_collapsed_pool_answers_with_its_clearance_and_with_what_it_heard() {
    let diagram =
        "pool P { lane Public hear; start -> ask -> hear; task ask <Open; task keep <Secret; hear -> keep }; box Bureau
        ask => Bureau Question; Bureau => hear Answer";
    holds(diagram, "");
    leaks(diagram, "subjects.Bureau = 'High'", "NoRead Answer hear");
    leaks(&diagram.replace("<Open", "<Secret"), "", "NoRead Answer hear");
    let relayed = "pool P { start -> ask; task ask <Secret }; box Bureau; box Public; ask => Bureau Question; Bureau => Public Gossip";
    leaks(relayed, "", "NoRead Gossip Public");
}

#[test]
fn an_output_that_another_task_uses_directly_is_a_datum() {
    let diagram = "pool P { lane Public look; start -> copy -> look; task look <result
        task copy <Secret { ioSpecification io { dataOutput result } } }";
    leaks(diagram, "", "NoRead result look");
    holds(&diagram.replace("look <result", "look <Open"), "");
}

#[test]
fn what_a_call_puts_out_comes_from_its_contents() {
    let diagram = "pool P { lane Public look; start -> call -> look; callActivity call calledElement=Inner >Board; task look <Board }
        process Inner { ioSpecification io { dataOutput result }; task keep <Secret; task count }";
    leaks(diagram, "", "NoRead Board look");
    leaks(&diagram.replace("keep <Secret", "keep <Secret >result"), "", "NoRead Board look");
    holds(&diagram.replace("task count", "task count >result"), "");
}

#[test]
fn a_lane_that_lists_no_nodes_has_those_drawn_in_it() {
    let shape = |id, y, size| {
        format!("BPMNShape {id}Shape bpmnElement={id} {{ Bounds {id}Box x=0 y={y} width={size} height={size} }}")
    };
    let diagram = |y| {
        format!(
            "pool P {{ lane Public; task look <Secret }}; BPMNDiagram d {{ BPMNPlane p {{ {}; {} }} }}",
            shape("Public", 0, 100),
            shape("look", y, 20)
        )
    };
    leaks(&diagram(50), "", "NoRead Secret look");
    holds(&diagram(150), "");
}
