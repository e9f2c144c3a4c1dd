//! The variables of engines, which a caller and unseen code can use too.

use super::dataflow;
use crate::bpmn::engines::{file, process};
use crate::support::Scratch;

const READ: &str = "<task id='read'><dataInputAssociation><sourceRef>v</sourceRef></dataInputAssociation></task>";
const WRITE: &str = "<task id='write'><dataOutputAssociation><targetRef>v</targetRef></dataOutputAssociation></task>";
const CODE: &str = "<scriptTask id='code'><script>Helper.run(kcontext)</script></scriptTask>";

fn property(name: &str, value: &str) -> String {
    format!("<property id='v'>[[<d:metaData name='{name}'><d:metaValue>{value}</d:metaValue></d:metaData>]]</property>")
}

/// The findings and the notes on parameters, which must be the same without the exact pass.
fn findings(model: &str) -> String {
    let scratch = Scratch::new();
    let [exact, fast] = [&[][..], &["--fast"]].map(|flags| {
        let report = dataflow(&[&scratch.file("p.bpmn", model)], flags);
        let [findings, notes] = ["findings", "notes"].map(|list| report[list].as_array().unwrap().iter());
        let given = notes.filter(|note| note["code"] == "start-parameter").map(|_| "given".to_owned());
        let found = findings.map(|f| format!("{} {}", f["certainty"], f["kind"]).replace('"', ""));
        Vec::from_iter(given.chain(found)).join(", ")
    });
    assert_eq!(exact, fast);
    exact
}

fn declaring(datum: &str, nodes: &[&str]) -> String {
    file(&process("P", nodes).replace("</process>", &format!("{datum}</process>")))
}

#[test]
fn a_variable_is_an_input_and_an_output_unless_its_tags_say_otherwise() {
    for (tags, read, written) in [
        ("", "given", ""),
        ("input", "", "certain redundant"),
        ("output", "certain missing", ""),
        ("input, output", "", ""),
        ("internal", "certain missing", "certain redundant"),
    ] {
        let found = [READ, WRITE].map(|node| findings(&declaring(&property("customTags", tags), &[node])));
        assert_eq!(found, [read, written], "{tags}");
    }
}

#[test]
fn a_variable_that_the_process_makes_itself_is_a_parameter_only_if_it_is_needed_before() {
    assert_eq!(findings(&declaring("<property id='v'/>", &[READ, WRITE])), "given");
    let bypass = "<property id='v'/><sequenceFlow id='past' sourceRef='xor' targetRef='read'/>";
    assert_eq!(findings(&declaring(bypass, &["<exclusiveGateway id='xor'/>", WRITE, READ])), "possible missing");
}

#[test]
fn an_initial_value_is_a_value() {
    let object =
        |value| format!("<dataObject id='v' itemSubjectRef='xsd:int'>[[<f:value>{value}</f:value>]]</dataObject>");
    for (datum, expected) in [(object("0"), ""), (property("defaultValue", "0"), ""), (object(""), "certain missing")] {
        let inside = format!("<subProcess id='sub'>{datum}{READ}</subProcess>");
        assert_eq!(findings(&declaring("", &[&inside])), expected, "{datum}");
    }
}

#[test]
fn what_unseen_code_could_refute_is_not_certain() {
    let internal = property("customTags", "internal");
    assert_eq!(findings(&declaring(&internal, &[CODE, READ])), "possible missing");
    assert_eq!(findings(&declaring(&internal, &[WRITE, CODE])), "possible redundant");
    // A data object that is only drawn is no variable, so code cannot touch it.
    let drawn = declaring("<dataObject id='v'/>", &[CODE, READ]).replace("jboss.org/drools", "example.org");
    assert_eq!(findings(&drawn), "certain missing");
}
