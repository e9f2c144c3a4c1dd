//! A folder as one model, with its decision tables, forms and scripts.

use super::engines::{LOOK, POLICY, model};
use crate::support::{Output, Scratch, ifcert};

/// Writes the files below `folder`, with the policy among them, and gives its path.
pub fn project(scratch: &Scratch, folder: &str, files: &[(&str, &str)]) -> String {
    for (name, content) in [("policy.toml", POLICY)].iter().chain(files) {
        let path = scratch.0.path().join(folder).join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    scratch.path(folder)
}

pub fn check(files: &[(&str, &str)], flags: &[&str]) -> Output {
    let scratch = Scratch::new();
    let folder = project(&scratch, "app", files);
    ifcert(&[&["check", &folder, "--policy", &format!("{folder}/policy.toml"), "--format", "json"], flags].concat())
}

/// `@` in the second file stands for a name.
#[track_caller]
fn leaks_only_the_secret(nodes: &[&str], name: &str, content: &str) {
    let code = |secret| check(&[("src/p.bpmn", &model(nodes)), (name, &content.replace('@', secret))], &[]).code;
    assert_eq!(["pay", "age"].map(code), [1, 0], "{nodes:?} {content}");
}

pub fn table(input: &str, entry: &str) -> String {
    format!(
        "<definitions xmlns='https://www.omg.org/spec/DMN/20191111/MODEL/'>
        <decision id='band'><informationRequirement><requiredDecision href='#base'/></informationRequirement>
        <decisionTable><output name='copy'/></decisionTable></decision>
        <decision id='base'><decisionTable><input><inputExpression><text>{input}</text></inputExpression></input>
        <rule><inputEntry><text>{entry}</text></inputEntry></rule></decisionTable></decision></definitions>"
    )
}

pub const RULE: &str = "<businessRuleTask id='rule' c:decisionRef='band' c:resultVariable='copy'/>";

#[test]
fn a_task_reads_what_its_decision_and_the_required_ones_name() {
    for rule in [
        RULE,
        "<businessRuleTask id='rule'>[[<z:calledDecision decisionId='band' resultVariable='copy'/>]]</businessRuleTask>",
        "<serviceTask id='rule' f:type='dmn'>[[<f:field name='decisionTableReferenceKey' stringValue='band'/>]]</serviceTask>",
    ] {
        leaks_only_the_secret(&[rule, LOOK], "rules/band.dmn", &table("@ * 12", "1"));
        leaks_only_the_secret(&[rule, LOOK], "band.xml", &table("limit", "&gt; @"));
    }
}

const FORM: &str = r#"{"id": "see", "components": [{"type": "textfield", "label": "pay", "key": "@"}]}"#;
const SEE: &str = "<userTask id='look' c:formRef='see'/>";

#[test]
fn a_task_shows_what_its_form_names() {
    let by_key = |key: &str| format!("<userTask id='look' c:formKey='{key}'/>");
    let zeebe = "<userTask id='look'>[[<z:formDefinition formId='see'/>]]</userTask>";
    for task in [SEE, zeebe, &by_key("camunda-forms:deployment:forms/a.form")] {
        leaks_only_the_secret(&[task], "forms/a.form", FORM);
    }
    for component in [
        r#"{"type": "text", "text": "Your pay is {{ @ }}"}"#,
        r#"{"type": "group", "path": "@", "components": [{"key": "net"}]}"#,
        r#"{"type": "dynamiclist", "path": "@", "components": [{"type": "text", "text": "{{net}}"}]}"#,
        r#"{"type": "select", "key": "choice", "valuesKey": "@"}"#,
        r#"{"type": "image", "conditional": {"hide": "=@ > 5"}}"#,
    ] {
        leaks_only_the_secret(&[SEE], "a.form", &format!(r#"{{"id": "see", "components": [{component}]}}"#));
    }
    for field in [r#"{"id": "@", "type": "text"}"#, r#"{"id": "pay", "type": "expression", "expression": "${@}"}"#] {
        leaks_only_the_secret(&[&by_key("see")], "a.form", &format!(r#"{{"key": "see", "fields": [{field}]}}"#));
    }
    for html in ["<input readonly cam-variable-name=\"@\">", "<p>pay: {{@}}</p>", "<script>load('@')</script>"] {
        leaks_only_the_secret(&[&by_key("embedded:app:forms/see.html")], "web/forms/see.html", html);
    }
    let page = "<h2>pay</h2><p>${@}<input name='copy'>";
    leaks_only_the_secret(&[&by_key("see.form").replace("look", "fill"), LOOK], "see.form", page);
}

#[test]
fn a_form_writes_only_its_editable_fields() {
    let fill = model(&[&SEE.replace("look", "fill"), LOOK]);
    let form =
        |flag| format!(r#"{{"id": "see", "components": [{{"key": "pay"}}, {{"key": "copy", "disabled": {flag}}}]}}"#);
    assert_eq!([false, true].map(|flag| check(&[("p.bpmn", &fill), ("a.form", &form(flag))], &[]).code), [1, 0]);
}

#[test]
fn an_input_mapping_stands_in_for_the_variable_of_its_name() {
    let task = "<userTask id='look' c:formRef='see'>[[<z:input source='=0' target='pay'/>]]</userTask>";
    let code = |task: &str| check(&[("p.bpmn", &model(&[task])), ("a.form", &FORM.replace('@', "pay"))], &[]).code;
    assert_eq!([code(task), code(&task.replace("'pay'", "'Pay'"))], [0, 1]);
}

#[test]
fn scripts_and_mappings_may_stand_in_files_of_their_own() {
    let script = "<scriptTask id='run' scriptFormat='groovy' c:resource='deployment://s/copy.groovy'/>";
    leaks_only_the_secret(&[script, LOOK], "s/copy.groovy", "copy = @");
    let mappings =
        r#"{"extensions": {"P": {"mappings": {"look": {"inputs": {"a": {"type": "variable", "value": "@"}}}}}}}"#;
    leaks_only_the_secret(&["<userTask id='look'/>"], "p-extensions.json", mappings);
}

#[test]
fn a_broken_table_or_form_is_refused_with_its_file_and_line() {
    let process = model(&[RULE, SEE]);
    let embedded = process.replace(
        "</process>",
        "\n<extensionElements><z:userTaskForm id='f'>{\n,}</z:userTaskForm></extensionElements></process>",
    );
    for (name, content, place) in [
        ("a.form", "{\n\"id\": see}", "a.form:2: this form is broken"),
        ("a.form", "[]", "a.form:1: this form is broken"),
        ("a.dmn", &table("<", "1"), "a.dmn:4: malformed XML"),
        ("a.dmn", &table("a", "1").replace("</rule>", "<inputEntry/></rule>"), "a.dmn:5: <rule> has 2 input entries"),
        ("p.bpmn", &embedded, "p.bpmn:7: this form is broken"),
    ] {
        let output = check(&[("p.bpmn", &process), (name, content)], &[]);
        assert!(output.code == 2 && output.stderr.contains(place), "{place}: {}", output.stderr);
    }
    assert!(check(&[("a.form", FORM)], &[]).stderr.contains("holds no BPMN or BPEL process"));
}

#[test]
fn the_certificate_hashes_every_file_that_was_read() {
    let (scratch, process, dmn) = (Scratch::new(), model(&[RULE, SEE]), table("age", "1"));
    let read = [("src/p.bpmn", &*process), ("src/a.dmn", &dmn), ("src/a.form", &FORM.replace('@', "age"))];
    let others = [("pom.xml", "<project/>"), ("target/p.bpmn", "old"), (".git/p.bpmn", ""), ("src/index.html", "")];
    let folder = project(&scratch, "app", &[&read[..], &others, &[("test/copy.bpmn", &process)]].concat());
    let (policy, certificate) = (format!("{folder}/policy.toml"), scratch.path("certificate.json"));
    let made = ifcert(&["check", &folder, "--policy", &policy, "--evidence", "--format", "json"]);
    let models = made.json()["models"].as_array().unwrap().clone();
    assert_eq!(models.len(), read.len());
    assert!(models.iter().zip(&read).all(|(file, (name, _))| file["path"].as_str().unwrap().ends_with(name)));
    scratch.file("certificate.json", made.stdout);
    let verify = |models: &[&str]| ifcert(&[&["verify", &certificate, "--policy", &policy], models].concat()).code;
    assert_eq!(verify(&[&folder]), 0);
    let files = read.each_ref().map(|(name, _)| format!("{folder}/{name}"));
    assert_eq!(verify(&[&files[2], &files[1], &files[0]]), 0);
    scratch.file("app/src/a.dmn", table("pay", "1"));
    assert_eq!(verify(&[&folder]), 1);
}

#[test]
fn other_commands_take_a_folder_and_spare_its_files() {
    let (scratch, process) = (Scratch::new(), model(&[SEE]));
    let folder = project(&scratch, "app", &[("p.bpmn", &process), ("a.form", &FORM.replace('@', "shown"))]);
    for command in [&["convert"][..], &["policy", "init"]] {
        assert!(ifcert(&[command, &[&folder]].concat()).stdout.contains("shown"), "{command:?}");
    }
    for command in ["states", "sound", "dataflow"] {
        assert_eq!(ifcert(&[command, &folder]).code, 0, "{command}");
    }
    let file = format!("{folder}/p.bpmn");
    assert!(ifcert(&["convert", &folder, "--output", &file]).stderr.contains("is an input"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), process);
}

#[test]
fn a_batch_takes_folders_as_projects_when_it_is_told_to() {
    let (scratch, process) = (Scratch::new(), model(&[SEE]));
    let app = |name| project(&scratch, name, &[("p.bpmn", &process), ("a.form", &FORM.replace('@', name))]);
    let (age, pay) = (app("age"), app("pay"));
    let verdicts = |arguments: &[&str]| {
        let lines = ifcert(&[&["batch", "--jobs", "1"], arguments].concat()).stdout;
        let verdict = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["verdict"].to_string();
        lines.lines().map(verdict).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(verdicts(&["--projects", &age, &pay]), r#""holds" "violated""#);
    assert_eq!(verdicts(&["--projects", &scratch.path("*")]), r#""holds" "violated""#);
    assert_eq!(verdicts(&[&age, &pay]), r#""holds" "holds""#);
}
