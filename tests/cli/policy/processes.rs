//! Requirements and derived labels on BPMN.

use super::Setup;
use crate::support::ifcert;

/// A pool for each entry of `pools`: its name, its elements, and its sequence flows as paths `a>b>c`.
/// `messages` holds `name:from>to`.
fn bpmn(pools: &[(&str, &str, &str)], messages: &str) -> String {
    let (mut collaboration, mut processes) = (String::new(), String::new());
    for (name, elements, paths) in pools {
        collaboration += &format!("<participant id='{name}' processRef='{name}_process'/>\n");
        processes += &format!("<process id='{name}_process'>{elements}\n");
        for path in paths.split_whitespace().map(|path| path.split('>').collect::<Vec<_>>()) {
            for (from, to) in path.iter().zip(&path[1..]) {
                processes += &format!("<sequenceFlow id='{from}_{to}' sourceRef='{from}' targetRef='{to}'/>\n");
            }
        }
        processes += "</process>\n";
    }
    for message in messages.split_whitespace() {
        let [name, from, to] = message.split([':', '>']).collect::<Vec<_>>()[..] else { panic!("{message}") };
        collaboration += &format!("<messageFlow id='{name}' sourceRef='{from}' targetRef='{to}'/>\n");
    }
    let namespace = "http://www.omg.org/spec/BPMN/20100524/MODEL";
    format!(
        "<definitions xmlns='{namespace}'><collaboration id='all'>{collaboration}</collaboration>{processes}</definitions>"
    )
}

/// A desk that answers whoever holds its one ticket, and a client that may listen without one.
fn desk() -> String {
    let desk = "<startEvent id='open'/><sendTask id='offer'/><receiveTask id='hear'/><sendTask id='tell'/><endEvent id='close'/>";
    let client = "<startEvent id='come'/><receiveTask id='claim'/><sendTask id='ask'/><receiveTask id='listen'/>";
    let pools = [("Desk", desk, "open>offer>hear>tell>close"), ("Client", client, "come>claim>ask come>listen")];
    bpmn(&pools, "Ticket:offer>claim Question:ask>hear Answer:tell>listen")
}

#[test]
fn a_pool_answers_the_instance_that_asked_unless_the_policy_doubts_it() {
    let policy = "[[requirement]]\nkind = 'instance-isolation'\nsubject = 'Client'\nshared = 'Ticket'\n";
    let pairs = |policy: &str| {
        let breaches = Setup::new(&desk(), policy).breaches(&["--criteria", "StrongCausal,StrongUsage,NoRead"]);
        breaches.iter().map(|line| line.split(' ').skip(1).take(3).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    assert_eq!(pairs(policy), ["StrongUsage claim claim2"]);
    assert!(pairs(&format!("{policy}correlated = false")).contains(&"StrongCausal ask listen2".to_owned()));
}

#[test]
fn a_finding_says_which_labels_were_inherited_and_which_flow_chose_the_secret() {
    let lanes = "<laneSet><lane id='Counter'><flowNodeRef>wait</flowNodeRef></lane></laneSet>";
    let bank = "<startEvent id='start'/><exclusiveGateway id='which'/><sendTask id='accept'/>\
        <subProcess id='audit'><sendTask id='call'/></subProcess>";
    let client = format!("{lanes}<startEvent id='come'/><receiveTask id='wait'/><receiveTask id='answer'/>");
    let pools = [("Bank", bank, "start>which>accept which>audit"), ("Client", &client, "come>wait come>answer")];
    let model = bpmn(&pools, "Yes:accept>wait Query:call>answer");
    let text = Setup::new(&model, "subjects.Client = 'Low'\nactivities.audit = 'High'").run(&[]).stdout;
    for line in [
        "'call' is secret because it is part of 'audit'.",
        "Choosing 'audit' is secret too: here that is done by",
        "Counter is cleared Low because Client is.",
    ] {
        assert!(text.contains(line), "{line} in {text}");
    }
}

#[test]
fn branches_that_send_a_collapsed_pool_different_messages_do_not_rejoin() {
    let bank = "<startEvent id='start'/><task id='rate'/><exclusiveGateway id='which'/><sendTask id='yes'/><sendTask id='no'/>";
    let model = bpmn(&[("Bank", bank, "start>rate>which>yes which>no")], "Offer:yes>Client Refusal:no>Client");
    let model = model.replace("</collaboration>", "<participant id='Client'/></collaboration>");
    let policy = "subjects.Client = 'Low'\ndata.Score = 'High'\nreads.rate = ['Score']";
    let text = Setup::new(&model, policy).run(&[]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("the message 'Refusal'") && !text.contains("rejoin"), "{text}");
}

#[test]
fn a_starting_policy_states_each_assumption_as_a_line_that_can_be_corrected() {
    let setup = Setup::new(&desk(), "");
    let policy = ifcert(&["policy", "init", &setup.model]).stdout;
    assert!(
        policy.contains("assumed to read 'Question'") && policy.contains("# \"tell\" = [\"Question\"]"),
        "{policy}"
    );
    let policy = policy.replace("\"Client\" = \"neutral\"", "\"Client\" = \"Low\"");
    let policy = policy.replace("# \"offer\" = \"High\"", "\"offer\" = \"High\"");
    assert!(Setup::new(&desk(), &policy).leaks().contains(&"StrongCausal offer claim".to_owned()));
}
