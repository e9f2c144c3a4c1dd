//! BPEL from the command line: the course registration, leaks, and files as people have them.

mod hidden;

use crate::support::{Output, Scratch, ifcert};

const COURSES: &str = "models/course-registration.bpel";
const EXECUTABLE: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/executable";

fn process(content: &str) -> String {
    format!(
        "<process name='P' xmlns='{EXECUTABLE}'>
           <partnerLinks><partnerLink name='low'/><partnerLink name='other'/></partnerLinks>
           <variables><variable name='secret'/><variable name='x'/><variable name='y'/></variables>
           {content}
         </process>"
    )
}

fn broken_requirements(model: &str) -> Vec<String> {
    let report = ifcert(&["temporal", model, "--format", "json"]).json();
    let broken = report["requirements"].as_array().unwrap().iter().filter(|r| r["verdict"] != "holds");
    broken.map(|requirement| requirement["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_course_registration_meets_the_three_requirements_alone_and_with_a_partner() {
    assert_eq!(broken_requirements(COURSES), [""; 0]);
    assert_eq!(ifcert(&["sound", COURSES]).code, 0);
    for command in ["temporal", "sound"] {
        assert_eq!(ifcert(&[command, COURSES, "models/course-administration.bpel"]).code, 0);
    }
}

#[test]
fn the_course_registration_shows_its_links_dead_paths_and_compensation() {
    for (logic, formula) in [
        ("--ltl", "G(finished(PositiveReply) -> !finished(NegativeReply))"),
        ("--ltl", "G(link(approved) = false -> F(skipped(PositiveReply)))"),
        ("--ltl", "G(running(CancelBooking) -> finished(Education))"),
        ("--ltl", "F(finished(SendReply) | finished(SendFailure))"),
        ("--ctl", "EF finished(CancelBooking) & EF link(approved) = true & EF skipped(NegativeReply)"),
    ] {
        let output = ifcert(&["temporal", COURSES, logic, formula]);
        assert_eq!(output.code, 0, "{formula}: {}{}", output.stdout, output.stderr);
    }
    assert_eq!(ifcert(&["temporal", COURSES, "--ltl", "F finished(SendReply)"]).code, 1);
}

#[test]
fn seeded_faults_in_the_course_registration_are_found() {
    let (scratch, original) = (Scratch::new(), include_str!("../../../models/course-registration.bpel"));
    let retry = "<while><condition>$check</condition><empty/></while><reply name=\"SendReply\"";
    for (from, to, requirement) in [
        ("not($confirmed)", "$confirmed", "written-before-read"),
        ("<from>'autumn'</from>", "", "written-before-read"),
        ("fromVariable=\"check\"", "fromVariable=\"request\"", "read-somewhere"),
        ("<reply name=\"SendReply\"", retry, "always-ends"),
    ] {
        let seeded = scratch.file("seeded.bpel", original.replace(from, to));
        assert_eq!(broken_requirements(&seeded), [requirement], "{to}");
    }
}

fn check(text: &str, policy: &str) -> Output {
    let scratch = Scratch::new();
    let policy = scratch.file("p.toml", format!("[subjects]\nlow = 'Low'\n{policy}"));
    ifcert(&["check", &scratch.file("p.bpel", text), "--policy", &policy, "--format", "json"])
}

#[track_caller]
fn leaks(text: &str, policy: &str, criterion: &str) {
    let report = check(text, policy).json();
    let found =
        report["violations"].as_array().unwrap().iter().any(|v| v["criterion"] == criterion && v["target"] == "low");
    assert!(found, "no {criterion} in {text}: {}", report["violations"]);
}

const SECRET: &str = "[data]\nsecret = 'High'";
const TELL: &str = "<invoke name='Tell' partnerLink='low' operation='tell' inputVariable='x'/>";
const IF_SECRET: &str = "<if><condition>$secret</condition>";

#[test]
fn a_secret_leaks_by_copies_partners_and_fault_data() {
    for content in [
        format!("<sequence><assign><copy><from>$secret + 1</from><to variable='x'/></copy></assign>{TELL}</sequence>"),
        format!(
            "<sequence><invoke partnerLink='other' operation='o' inputVariable='secret' outputVariable='x'/>{TELL}</sequence>"
        ),
        format!(
            "<faultHandlers><catch faultName='f' faultVariable='x'>{TELL}</catch></faultHandlers>
             <throw faultName='f' faultVariable='secret'/>"
        ),
    ] {
        leaks(&process(&content), SECRET, "NoRead");
    }
}

#[test]
fn a_secret_leaks_by_conditions_links_faults_and_exit() {
    let source = "<sources><source linkName='l'><transitionCondition>$secret</transitionCondition></source></sources>";
    let target = "<targets><target linkName='l'/></targets>";
    for content in [
        format!("{IF_SECRET}<empty/><else>{TELL}</else></if>"),
        format!(
            "<flow><links><link name='l'/></links><empty>{source}</empty><sequence>{target}{TELL}</sequence></flow>"
        ),
        format!("<flow>{IF_SECRET}<throw faultName='f'/></if>{TELL}</flow>"),
        format!("<flow>{IF_SECRET}<exit/></if>{TELL}</flow>"),
        format!(
            "<sequence><scope><compensationHandler>{TELL}</compensationHandler><empty/></scope>{IF_SECRET}<throw faultName='f'/></if></sequence>"
        ),
        format!("<faultHandlers><catchAll>{TELL}</catchAll></faultHandlers><validate variables='secret'/>"),
    ] {
        leaks(&process(&content), SECRET, "StrongCond");
    }
}

#[test]
fn choosing_a_secret_activity_is_secret() {
    let choice = format!("<if><condition>$y</condition><sequence><empty name='H'/></sequence><else>{TELL}</else></if>");
    leaks(&process(&choice), "[activities]\nH = 'High'", "StrongUsage");
}

#[test]
fn a_branch_that_cannot_disturb_the_observer_leaks_nothing() {
    let apart = format!("<flow>{IF_SECRET}<assign><copy><from>1</from><to>$y</to></copy></assign></if>{TELL}</flow>");
    assert_eq!(check(&process(&apart), SECRET).code, 0);
}

#[test]
fn an_abstract_process_is_assumed_to_forward_until_the_policy_says_otherwise() {
    let content =
        "<sequence><receive partnerLink='other' operation='order'/><invoke name='Tell' partnerLink='low'/></sequence>";
    let text = process(content).replace("executable", "abstract");
    leaks(&text, "other = 'High'", "NoRead");
    assert!(check(&text, "other = 'High'").stdout.contains("assumed-read"));
    assert_eq!(check(&text, "other = 'High'\n[reads]\nTell = []").code, 0);
    let misspelt = check(&text, "other = 'High'\n[reads]\nTel = []");
    assert!(misspelt.code == 2 && misspelt.stderr.contains("the nearest is 'Tell'"), "{}", misspelt.stderr);
}

#[test]
fn the_policy_corrects_decisions_writes_and_messages() {
    let text =
        process(&format!("<sequence><empty name='Rate'/><if name='D'><condition>$y</condition>{TELL}</if></sequence>"));
    assert_eq!(check(&text, SECRET).code, 0);
    leaks(&text, &format!("{SECRET}\n[decisions]\nD = ['secret']"), "StrongCond");
    leaks(&text, &format!("{SECRET}\n[reads]\nRate = ['secret']\n[writes]\nRate = ['x']"), "NoRead");
    let elsewhere = process("<invoke name='Send' partnerLink='other' operation='o' inputVariable='secret'/>");
    leaks(&elsewhere, &format!("{SECRET}\n[messages]\nSend = 'low'"), "NoRead");
}

#[test]
fn a_wsdl_file_beside_the_process_is_used_and_never_needed() {
    let scratch = Scratch::new();
    let content = "<import location='http://example.com/service.wsdl' importType='http://schemas.xmlsoap.org/wsdl/'/>
                   <receive partnerLink='low' portType='Service' operation='ask' createInstance='yes'/>";
    let model = scratch.file("p.bpel", process(content));
    let completes = || ifcert(&["temporal", &model, "--ctl", "EF finished(P)"]);
    assert_eq!(completes().code, 0);
    scratch.file("service.wsdl", "<definitions><portType name='Service'><operation name='ask'><input/><output/></operation></portType></definitions>");
    assert_eq!(completes().code, 1, "the reply is missing");
    scratch.file("service.wsdl", "<definitions>");
    assert!(completes().code == 0 && completes().stdout.contains("not used"));
}

#[test]
fn a_bound_is_listed_and_is_no_limit() {
    let scratch = Scratch::new();
    let each = "<forEach parallel='yes' counterName='i'><startCounterValue>1</startCounterValue>
                <finalCounterValue>$x</finalCounterValue><scope><empty/></scope></forEach>";
    let output = ifcert(&["sound", &scratch.file("p.bpel", process(each)), "--format", "json"]);
    assert_eq!(output.code, 0);
    assert!(output.json()["notes"].as_array().unwrap().iter().any(|note| note["kind"] == "bound"));
}

#[test]
fn a_bpel_1_1_file_is_told_what_it_is() {
    let scratch = Scratch::new();
    let old = process("<empty/>").replace(EXECUTABLE, "http://schemas.xmlsoap.org/ws/2003/03/business-process/");
    let output = ifcert(&["sound", &scratch.file("old.bpel", old)]);
    assert!(output.code == 2 && output.stderr.contains("old.bpel:1: this is a BPEL4WS 1.1"), "{}", output.stderr);
}

#[test]
fn a_formula_may_name_what_cannot_be_reached() {
    let scratch = Scratch::new();
    let model = scratch.file("p.bpel", process("<sequence><exit/><empty name='Z'/></sequence>"));
    let ask = |formula| ifcert(&["temporal", &model, "--ltl", formula]);
    for (formula, code, warning) in [
        ("G !Z & G !running(Z) & F skipped(Z)", 0, "'Z' can never start"),
        ("F Z", 1, "'Z' can never start"),
        ("G !P.faulted & G tokens(P.faulted.f) = 0 & G !marked(P.faulted*)", 0, "ends are: P.exited"),
        ("F P.completed", 1, "'P.completed' is never reached"),
    ] {
        let output = ask(formula);
        assert!(
            output.code == code && output.stdout.contains(warning),
            "{formula}: {}{}",
            output.stdout,
            output.stderr
        );
    }
    assert_eq!([ask("G !P.fualted").code, ask("G !low.faulted").code], [2, 2]);
}
