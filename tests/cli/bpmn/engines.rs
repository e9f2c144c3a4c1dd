//! Variables as each engine has them. In every diagram `@` stands for a name: with the secret's it
//! leaks, and with another it passes.

use super::faults::exit_code;
use crate::support::{Scratch, ifcert};

pub const POLICY: &str = "subjects.Clerk = 'Low'\ndata.pay = 'High'\n";

/// A process of these nodes, one after the other. `look` is in the lane `Clerk`, and the start writes `pay`.
pub fn process(id: &str, nodes: &[&str]) -> String {
    let ids: Vec<&str> =
        nodes.iter().map(|node| node.split("id='").nth(1).unwrap().split('\'').next().unwrap()).collect();
    let flow =
        |ends: &[&str]| format!("<sequenceFlow id='{0}_{1}' sourceRef='{0}' targetRef='{1}'/>", ends[0], ends[1]);
    let lane = format!("<laneSet><lane id='{id}Clerk' name='Clerk'><flowNodeRef>look</flowNodeRef></lane></laneSet>");
    let (lane, flows) = (if ids.contains(&"look") { &lane } else { "" }, ids.windows(2).map(flow).collect::<String>());
    format!("<process id='{id}' isExecutable='true'>{lane}\n{}\n{flows}</process>", nodes.join("\n"))
}

pub fn file(content: &str) -> String {
    let content = content.replace("[[", "<extensionElements>").replace("]]", "</extensionElements>");
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:c='http://camunda.org/schema/1.0/bpmn' \
         xmlns:z='http://camunda.org/schema/zeebe/1.0' xmlns:f='http://flowable.org/bpmn' \
         xmlns:d='http://www.jboss.org/drools' xmlns:x='urn:other' id='D'>{content}</definitions>"
    )
}

pub const START: &str = "<startEvent id='start'>[[<c:formData><c:formField id='pay'/></c:formData>]]</startEvent>";
pub const LOOK: &str = "<manualTask id='look'>[[<z:input source='=copy' target='text'/>]]</manualTask>";

pub fn model(nodes: &[&str]) -> String {
    file(&process("P", &[&[START], nodes].concat()))
}

#[track_caller]
pub fn leaks_only_the_secret(model: &str, policy: &str) {
    assert_eq!(["pay", "age"].map(|name| exit_code(&model.replace('@', name), policy)), [1, 0], "{model}");
}

#[test]
fn an_observer_reads_what_its_task_names() {
    for inside in [
        "><documentation>It is ${@}</documentation>",
        "c:dueDate='${calendar.after(@)}'>",
        "f:skipExpression='${@ > 5}'>",
        "x:shows='@'>",
        ">[[<x:panel><x:line of='@'/></x:panel>]]",
        ">[[<c:properties><c:property name='show' value='@'/></c:properties>]]",
        ">[[<c:formData><c:formField id='note' label='pay' defaultValue='${@}'/></c:formData>]]",
        ">[[<f:formProperty id='a' variable='@'/><f:formProperty id='pay' readable='false'/>]]",
        ">[[<z:taskHeaders><z:header key='title' value='=@'/></z:taskHeaders>]]",
        ">[[<c:taskListener><c:script scriptFormat='groovy'>// ${@}</c:script></c:taskListener>]]",
        ">[[<d:onEntry-script><d:script>log(kcontext.getVariable(\"@\"))</d:script></d:onEntry-script>]]",
        "><dataInputAssociation><assignment><from>#{@.net}</from><to>in</to></assignment></dataInputAssociation>",
    ] {
        leaks_only_the_secret(&model(&[&format!("<userTask id='look' name='See pay' {inside}</userTask>")]), POLICY);
    }
}

#[test]
fn a_step_copies_into_what_it_writes() {
    let field =
        |name: &str, value: &str| format!("<f:field name='{name}'><f:expression>{value}</f:expression></f:field>");
    for step in [
        "c:expression='${copy.offer(@)}'>".to_owned(),
        "c:expression=\"${execution.variables.put('copy', @)}\">".to_owned(),
        "c:expression=\"${helper.store(execution, 'copy', @)}\">".to_owned(),
        "f:expression='${@}' f:resultVariableName='copy'>".to_owned(),
        ">[[<z:script expression='=@' resultVariable='copy'/>]]".to_owned(),
        ">[[<x:move from='@' into='copy'/>]]".to_owned(),
        ">[[<f:externalWorkerInParameter source='@' target='a'/><f:externalWorkerOutParameter source='b' target='copy'/>]]"
            .to_owned(),
        format!("f:type='http'>[[{}{}]]", field("requestUrl", "/${@}"), field("responseVariableName", "copy")),
        format!("f:type='shell'>[[{}{}]]", field("arg1", "${@}"), field("outputVariable", "copy")),
        "><multiInstanceLoopCharacteristics f:collection='@'>[[<f:variableAggregation target='copy'/>]]\
         </multiInstanceLoopCharacteristics>"
            .to_owned(),
    ] {
        leaks_only_the_secret(&model(&[&format!("<serviceTask id='step' {step}</serviceTask>"), LOOK]), POLICY);
    }
}

#[test]
fn scripts_share_a_name_that_nothing_else_declares() {
    let script = |id, text| format!("<scriptTask id='{id}'><script>{text}</script></scriptTask>");
    leaks_only_the_secret(&model(&[&script("a", "put([note: @])"), &script("look", "println note")]), POLICY);
    let own = model(&[&script("a", "def note = pay"), &script("look", "def note = 1; println note")]);
    assert_eq!(exit_code(&own, POLICY), 0);
    let all = model(&[&script("a", "copy = execution.getVariables()"), LOOK]);
    assert_eq!(exit_code(&all, POLICY), 1);
}

#[test]
fn a_label_makes_a_variable_of_a_name_that_only_code_has() {
    let look = "<scriptTask id='look'><script>print(pay)</script></scriptTask>";
    assert_eq!(exit_code(&file(&process("P", &[look])), POLICY), 1);
    assert_eq!(exit_code(&file(&process("P", &[&look.replace("pay", "age")])), POLICY), 2);
}

#[test]
fn what_is_sent_becomes_the_variables_of_the_receiver() {
    let message = "<startEvent id='catch'><messageEventDefinition messageRef='m'/></startEvent>";
    let signal = "<startEvent id='catch'><signalEventDefinition signalRef='s'/></startEvent>";
    let input = |source: &str, target: &str| format!("<z:input source='{source}' target='{target}'/>");
    let throw = |mapping| {
        format!(
            "<endEvent id='throw'><signalEventDefinition signalRef='s'>[[{mapping}]]</signalEventDefinition></endEvent>"
        )
    };
    for (sender, receiver) in [
        (throw("<c:in source='@' target='copy'/>"), signal),
        (
            "<sendTask id='throw' c:class='Send'>[[<c:field name='messageName' stringValue='paid'/>\
             <c:field name='sum' expression='${@}'/>]]</sendTask>"
                .to_owned(),
            message,
        ),
        (
            "<serviceTask id='throw' c:expression=\"${runtimeService.createMessageCorrelation('paid')\
             .setVariable('copy', @).correlate()}\"/>"
                .to_owned(),
            message,
        ),
        (
            format!(
                "<sendTask id='throw'>[[<z:taskDefinition type='io.camunda:sendMessage:1'/><z:ioMapping>{}{}</z:ioMapping>]]\
                 </sendTask>",
                input("=\"paid\"", "messageName"),
                input("={copy: @}", "variables")
            ),
            message,
        ),
        (
            "<serviceTask id='throw' f:type='send-event'>[[<f:eventType>paid</f:eventType>\
             <f:eventInParameter source='${@}' target='sum'/>]]</serviceTask>"
                .to_owned(),
            "<startEvent id='catch'>[[<f:eventType>paid</f:eventType><f:eventOutParameter source='sum' target='copy'/>]]\
             </startEvent>",
        ),
    ] {
        let (one, other) = (process("P", &[START, &sender]), process("Q", &[receiver, LOOK]));
        let model = file(&format!("<message id='m' name='paid'/><signal id='s' name='paid'/>{one}{other}"));
        // Were they not paired, the secret would go there, and come back with the message.
        leaks_only_the_secret(&model, POLICY);
        let scratch = Scratch::new();
        let notes = ifcert(&["sound", &scratch.file("m.bpmn", model), "--format", "json"]).json()["notes"].to_string();
        assert!(!notes.contains("unpaired"), "{notes}");
    }
    let start = START.replace("<c:formField", "<c:formField id='copy'/><c:formField");
    let (one, other) = (process("P", &[&start, &throw("<c:in variables='all'/>")]), process("Q", &[signal, LOOK]));
    assert_eq!(exit_code(&file(&format!("<signal id='s'/>{one}{other}")), POLICY), 1);
}

#[test]
fn a_call_hands_over_all_variables_where_its_engine_does() {
    for (call, expected) in [
        ("calledElement='Q'>", 0),
        ("calledElement='Q' f:inheritVariables='true'>", 1),
        ("calledElement='Q'>[[<c:in variables='all' local='true'/>]]", 0),
        (">[[<z:calledElement processId='Q'/>]]", 1),
        (">[[<z:calledElement processId='Q' propagateAllParentVariables='false'/>]]", 0),
    ] {
        let caller = process("P", &[START, &format!("<callActivity id='look' {call}</callActivity>")]);
        for callee in [String::new(), process("Q", &["<startEvent id='begin'/>"])] {
            assert_eq!(exit_code(&file(&format!("{caller}{callee}")), POLICY), expected, "{call} {callee}");
        }
    }
}

#[test]
fn a_connector_sends_its_inputs_outside_unless_the_policy_says_where() {
    for connector in [
        ">[[<z:taskDefinition type='io.camunda:email:1'/><z:input source='=@' target='body'/>]]",
        ">[[<c:connector><c:inputOutput><c:inputParameter name='url'>/${@}</c:inputParameter></c:inputOutput></c:connector>]]",
        "f:type='mail'>[[<f:field name='text' expression='${@}'/>]]",
        "d:taskName='Email'><dataInputAssociation><assignment><from>#{@}</from></assignment></dataInputAssociation>",
    ] {
        let model = model(&[&format!("<serviceTask id='mail' {connector}</serviceTask>")]);
        leaks_only_the_secret(&model, "data.pay = 'High'\nsubjects.outside = 'Low'");
        leaks_only_the_secret(&model, "data.pay = 'High'\nmessages.mail = 'Client'\nsubjects.Client = 'Low'");
    }
}

#[test]
fn a_named_candidate_performs_the_task() {
    for assignment in [
        "c:candidateGroups='hr, desk'>",
        "f:assignee='desk'>",
        ">[[<z:assignmentDefinition candidateGroups='=[\"hr\", \"desk\"]'/>]]",
        "><potentialOwner><resourceAssignmentExpression><formalExpression>user(ann), group(desk)</formalExpression>\
         </resourceAssignmentExpression></potentialOwner>",
        "><ioSpecification><dataInput id='in' name='GroupId'/></ioSpecification><dataInputAssociation>\
         <targetRef>in</targetRef><assignment><from>desk</from></assignment></dataInputAssociation>",
    ] {
        let hr = "<userTask id='other' c:candidateGroups='hr'/>";
        let model = model(&[&format!("<userTask id='check' name='${{@}}' {assignment}</userTask>"), hr]);
        leaks_only_the_secret(&model, "data.pay = 'High'\nsubjects.hr = 'neutral'\nsubjects.desk = 'Low'");
        assert_eq!(
            exit_code(&model.replace('@', "pay"), "data.pay = 'High'\nsubjects.hr = 'Low'") == 1,
            assignment.contains("hr")
        );
    }
}

#[test]
fn a_field_is_a_datum_of_its_own() {
    let look = |source: &str| model(&[&LOOK.replace("=copy", source)]);
    let policy = "subjects.Clerk = 'Low'\ndata.'pay.net.sum' = 'High'\n";
    for (source, expected) in [
        ("=pay", 1),
        ("=pay.net", 1),
        ("=pay.net.sum.cents", 1),
        ("=pay.getDay()", 1),
        ("=pay[1].day", 1),
        ("=pay.day", 0),
        ("=pay.net.currency.trim()", 0),
    ] {
        assert_eq!(exit_code(&look(source), policy), expected, "{source}");
    }
    let but_one = format!("{POLICY}data.'pay.day' = 'neutral'\n");
    assert_eq!(["=pay.day", "=pay.net"].map(|source| exit_code(&look(source), &but_one)), [0, 1]);
    let told = |read| exit_code(&look("=1"), &format!("{policy}reads.look = '{read}'"));
    assert_eq!(["pay", "pay.net", "pay.day"].map(told), [1, 1, 0]);
}

#[test]
fn a_variable_that_a_mapping_writes_counts_as_drawn() {
    let decides = |writer: &str| {
        let flow =
            "<sequenceFlow id='f' sourceRef='xor' targetRef='xor'><conditionExpression>=ok</conditionExpression>";
        let gateway = format!("<exclusiveGateway id='xor'/>{flow}</sequenceFlow>");
        exit_code(&model(&[writer, "<task id='judge' name='${pay}'/>", &gateway, LOOK]), POLICY)
    };
    assert_eq!(decides("<task id='ask'>[[<z:output source='=1' target='ok'/>]]</task>"), 0);
    assert_eq!(decides("<task id='ask'/>"), 1);
}

#[test]
fn the_data_flow_analysis_keeps_to_what_is_certain() {
    let findings = |model: String| {
        let scratch = Scratch::new();
        let result = ifcert(&["dataflow", &scratch.file("m.bpmn", model), "--format", "json"]).json();
        Vec::from_iter(result["findings"].as_array().unwrap().iter().map(|f| format!("{} {}", f["kind"], f["data"])))
    };
    let scripts = |first: &str| {
        let script = |id, text| format!("<scriptTask id='{id}'><script>{text}</script></scriptTask>");
        let nodes = [script("a", first) + "<dataObject id='sum'/>", script("b", "print(sum)")];
        // In jBPM the object could be given at the start.
        file(&process("P", &[&nodes[0], &nodes[1]])).replace("drools", "other")
    };
    assert_eq!(findings(scripts("sum = 1")), [""; 0]);
    assert_eq!(findings(scripts("print('sum')")), [r#""missing" "sum""#]);
}
