//! The ways beside plain variables by which engines carry data, or run what no flow leads to. `@` stands for a name.

use super::engines::{LOOK, POLICY, START, file, leaks_only_the_secret, model, process};
use super::faults::exit_code;

fn service(expression: &str) -> String {
    format!("<serviceTask id='step' c:expression=\"${{{expression}}}\"/>")
}

fn named(expression: &str) -> String {
    format!("<userTask id='look' name='${{{expression}}}'/>")
}

pub fn flow(source: &str, target: &str, condition: &str) -> String {
    let condition = format!("<conditionExpression>{condition}</conditionExpression>");
    format!("<sequenceFlow id='{source}_{target}' sourceRef='{source}' targetRef='{target}'>{condition}</sequenceFlow>")
}

#[test]
fn a_business_key_and_a_collection_are_data() {
    for (step, shown) in [
        ("execution.setProcessBusinessKey(@)", "execution.processBusinessKey"),
        ("notes.add(@)", "notes.get(0)"),
        ("notes.prop('sum', @)", "notes.toString()"),
    ] {
        leaks_only_the_secret(&model(&[&service(step), &named(shown)]), POLICY);
    }
}

#[test]
fn a_name_may_stand_where_an_id_or_a_text_would() {
    let ends = "<dataInputAssociation><sourceRef>@</sourceRef><targetRef>in</targetRef></dataInputAssociation>\
                <dataOutputAssociation><sourceRef>out</sourceRef><targetRef>copy</targetRef></dataOutputAssociation>";
    let fields = "[[<c:field name='from' stringValue='@'/><c:field name='into'><c:string>copy</c:string></c:field>]]";
    for inside in [ends, fields] {
        leaks_only_the_secret(&model(&[&format!("<serviceTask id='step'>{inside}</serviceTask>"), LOOK]), POLICY);
    }
    let mail = "<serviceTask id='look' f:type='mail'>[[<f:field name='textVar' stringValue='@'/>\
                <f:field name='subject' stringValue='pay'/>]]</serviceTask>";
    leaks_only_the_secret(&model(&[mail]), POLICY);
}

#[test]
fn a_timer_may_be_a_bare_expression() {
    let timer = "<timerEventDefinition><timeDuration>timedelta(days=@)</timeDuration></timerEventDefinition>";
    let late = format!("<boundaryEvent id='late' attachedToRef='work'>{timer}</boundaryEvent>");
    leaks_only_the_secret(&model(&[&format!("<task id='work'/>{late}"), LOOK]), POLICY);
}

#[test]
fn a_condition_may_store_what_it_reads() {
    let check = format!("<task id='check'/><endEvent id='end'/>{}", flow("check", "end", "${copy.add(@)}"));
    let beside = format!("{LOOK}{check}<sequenceFlow id='in' sourceRef='start' targetRef='check'/>");
    leaks_only_the_secret(&model(&[&beside]), POLICY);
}

#[test]
fn a_first_value_may_be_computed() {
    let object = "<dataObject id='o' name='copy'>[[<f:value>${@}</f:value>]]</dataObject>";
    leaks_only_the_secret(&model(&[&format!("{LOOK}{object}")]), POLICY);
}

#[test]
fn code_and_computed_calls_reach_other_processes() {
    for step in [
        service("runtimeService.startProcessInstanceByKey('Q', maps.of('copy', @))"),
        "<callActivity id='call' calledElement='${next}'>[[<c:in source='@' target='copy'/>]]</callActivity>".into(),
        "<callActivity id='call'>[[<z:calledElement processId='=\"Q\"'/><z:input source='=@' target='copy'/>]]\
         </callActivity>"
            .into(),
    ] {
        let model = file(&(process("P", &[START, &step]) + &process("Q", &["<startEvent id='begin'/>", LOOK])));
        leaks_only_the_secret(&model, POLICY);
    }
}

#[test]
fn a_drawn_input_of_a_signal_overwrites_the_variable_of_its_name() {
    let fill = "<task id='fill'>[[<z:output source='=@' target='copy'/>]]</task><dataObject id='o' name='copy'/>";
    let throw = "<endEvent id='throw'><dataInputAssociation><sourceRef>o</sourceRef></dataInputAssociation>\
                 <signalEventDefinition signalRef='s'/></endEvent>";
    let reset = "<task id='reset'>[[<z:output source='=0' target='copy'/>]]</task>";
    let catch = "<intermediateCatchEvent id='catch'><signalEventDefinition signalRef='t'/></intermediateCatchEvent>";
    let processes = process("P", &[START, fill, throw]) + &process("Q", &[reset, catch, LOOK]);
    let signals = "<signal id='s' name='paid'/><signal id='t' name='=\"paid\"'/>";
    leaks_only_the_secret(&file(&format!("{signals}{processes}")), POLICY);
}

#[test]
fn a_label_finds_a_name_that_only_a_script_spells_so() {
    let look = "<scriptTask id='look'><script>print(@)</script></scriptTask>";
    let with = |start: &str| file(&process("P", &[&START.replace("'pay'", start), look]));
    leaks_only_the_secret(&with("'payday'"), &POLICY.replace("pay", "'pay*'"));
    let other = process("Q", &[&START.replace("'start'", "'begin'")]);
    leaks_only_the_secret(&with("'Pay'").replace("</process>", &format!("</process>{other}")), POLICY);
}

#[test]
fn the_words_of_comments_are_no_variables() {
    let script = |id, text| format!("<scriptTask id='{id}'><script>{text}</script></scriptTask>");
    let model = model(&[&script("a", "[Note, rest] = @ // the sum"), &script("look", "print Note + 1 // the sum")]);
    leaks_only_the_secret(&model, POLICY);
    assert_eq!(exit_code(&model.replace('@', "pay").replace("print Note", "print 1"), POLICY), 0);
}

#[test]
fn an_ad_hoc_process_runs_what_no_flow_leads_to() {
    let model = model(&["<endEvent id='end'/>", &named("@")]).replace("<sequenceFlow id='end_look'", "<group id='g'");
    leaks_only_the_secret(&model.replace("<process ", "<process d:adHoc='true' "), POLICY);
    assert_eq!(exit_code(&model.replace('@', "pay"), POLICY), 0);
}

#[test]
fn terminating_all_reaches_out_of_a_subprocess() {
    let stop = "<endEvent id='stop'><terminateEventDefinition f:terminateAll='true'/></endEvent>";
    let flows = flow("xor", "stop", "${@}") + &flow("xor", "rest", "${!@}");
    let inner = format!("<exclusiveGateway id='xor'/>{stop}<endEvent id='rest'/>{flows}");
    let beside = format!("{LOOK}<subProcess id='sub'>{inner}</subProcess>{}", flow("start", "sub", ""));
    let model = model(&[&beside]).replace("<conditionExpression></conditionExpression>", "");
    let model = model.replace("<c:formField", "<c:formField id='age'/><c:formField");
    leaks_only_the_secret(&model, POLICY);
    assert_eq!(exit_code(&model.replace('@', "pay").replace("All='true'", "All='false'"), POLICY), 0);
}

/// The observer handles an error that an end event throws too, though no run gets to that.
pub fn with_a_second_thrower(task: &str) -> String {
    let error = "<errorEventDefinition errorRef='e'/>";
    let first = "<startEvent id='begin'/><sequenceFlow id='in' sourceRef='begin' targetRef='step'/>";
    let sub = format!("<subProcess id='sub'>{first}{task}<endEvent id='fail'>{error}</endEvent></subProcess>");
    let catch = format!("<boundaryEvent id='catch' attachedToRef='sub'>{error}</boundaryEvent>");
    model(&[&sub, &catch, LOOK]).replace("<sequenceFlow id='sub_catch'", "<group id='g'")
}

#[test]
fn a_script_may_throw_the_error_that_an_event_throws_too() {
    let script = "<scriptTask id='step'><script>if (@) throw new BpmnError('e')</script></scriptTask>";
    leaks_only_the_secret(&with_a_second_thrower(script), POLICY);
}
