//! What is seen of messages. A partner outside the model knows which it gets and sends, and no more.

use crate::bpmn::diagram;
use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

/// What the partner `low` sees that shows that `H` has happened, if anything does.
fn revealing(model: &str) -> Value {
    let scratch = Scratch::new();
    let arguments = ["--secret-event", "H", "--observer", "low", "--format", "json"];
    let report = ifcert(&[&["opacity", &scratch.file("model", model)], &arguments[..]].concat()).json();
    report["secrets"][0]["witness"]["observation"].clone()
}

fn process(content: &str) -> String {
    let content = content.replace(" op=", " partnerLink='low' operation=");
    format!(
        "<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'>
         <partnerLinks><partnerLink name='low'/></partnerLinks><variables><variable name='x'/></variables>
         {content}</process>"
    )
}

fn either(after_secret: &str, otherwise: &str) -> String {
    format!(
        "<if><condition>$x</condition><sequence><empty name='H'/>{after_secret}</sequence><else>{otherwise}</else></if>"
    )
}

#[test]
fn a_bpel_partner_tells_operations_and_faults_apart() {
    let (accept, reject) = ("<invoke op='accept'/>", "<invoke op='reject'/>");
    assert_eq!(revealing(&process(&either(reject, accept))), json!(["low?reject"]));
    assert_eq!(revealing(&process(&either(accept, accept))), Value::Null);
    let replies = either("<reply op='ask' faultName='no'/>", "<reply op='ask'/>");
    let asked = format!("<sequence><receive op='ask' createInstance='yes'/>{replies}</sequence>");
    assert_eq!(revealing(&process(&asked)), json!(["low!ask", "low?ask.answer.no"]));
}

#[test]
fn a_bpel_partner_knows_what_it_sent_but_not_who_took_it() {
    let (tell, done) = ("<receive op='tell'/>", "<invoke op='done'/>");
    assert_eq!(revealing(&process(&either(tell, tell))), Value::Null);
    let pick = "<pick><onMessage op='a'><empty name='H'/></onMessage><onMessage op='b'><empty/></onMessage></pick>";
    assert_eq!(revealing(&process(&format!("<sequence>{pick}{done}</sequence>"))), json!(["low!a", "low?done"]));
    let ask = "<invoke op='ask' outputVariable='x'><catchAll><empty name='H'/></catchAll></invoke>";
    let seen = json!(["low?ask", "low!ask.answer.fault", "low?done"]);
    assert_eq!(revealing(&process(&format!("<sequence>{ask}{done}</sequence>"))), seen);
}

#[test]
fn a_collapsed_pool_tells_messages_apart() {
    let told = "box low; pool P { start -> xor -> H -> no -> end1; xor -> yes -> end2 }; no => low No; yes => low Yes";
    assert_eq!(revealing(&diagram::xml(told)), json!(["low?No"]));
    let asked = "box low; pool P { start -> xor -> H -> a -> end1; xor -> b -> end2 }; low => a A; low => b B";
    assert_eq!(revealing(&diagram::xml(asked)), json!(["low!A"]));
}

#[test]
fn a_log_of_the_process_shows_a_partner_its_messages() {
    let scratch = Scratch::new();
    let model = scratch.file("p.bpel", process(&either("<receive name='R' op='a'/>", "<receive op='b'/>")));
    let output =
        ifcert(&["monitor", &model, "--secret-event", "H", "--observer", "low", "--log", &scratch.file("log", "H\nR")]);
    assert_eq!(output.stdout, "H\tNo\nR\tYes\n");
}

#[test]
fn a_send_is_an_event_for_a_monitor_too() {
    let scratch = Scratch::new();
    let model = scratch.file("p.bpel", process(&either("<invoke name='No' op='a'/>", "<invoke name='Yes' op='a'/>")));
    let output = ifcert(&[
        "monitor",
        &model,
        "--secret-event",
        "H",
        "--observes",
        "No,Yes",
        "--log",
        &scratch.file("log", "No"),
    ]);
    assert_eq!((output.code, output.stdout.as_str()), (1, "No\tYes\n"));
}

#[test]
fn a_process_sees_the_fault_that_it_is_answered_with() {
    let scratch = Scratch::new();
    let replies = either("<reply op='ask' faultName='no'/>", "<reply op='ask'/>");
    let callee = process(&format!("<sequence><receive op='ask' createInstance='yes'/>{replies}</sequence>"));
    let caller = process("<invoke name='Ask' op='ask' outputVariable='x'/>").replace("'P'", "'Client'");
    let files = [scratch.file("p.bpel", callee), scratch.file("client.bpel", caller)];
    let output = ifcert(&["opacity", &files[0], &files[1], "--secret-event", "H", "--observer", "Client"]);
    assert!(output.stdout.contains("sees Ask+start, Ask!ask.answer.no, and"), "{}{}", output.stdout, output.stderr);
}
