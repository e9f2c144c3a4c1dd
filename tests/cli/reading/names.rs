//! Characters that do more than show themselves, in the models and policies that are written.

use crate::support::{Output, Scratch, ifcert};
use std::io::Read;

const ACTIVE: [char; 4] = ['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}'];

/// Two events whose names become one if the first's escape is just spelt out.
const AUTOMATON: &str =
    "des (0,3,3)\n(0,\"=a<z>\u{1b}[31m&'\",1)\n(1,\"=a<z>\\u{1b}[31m&'\",2)\n(1,\"b\u{9b}\u{202e}\",2)\n";

#[track_caller]
fn harmless(output: Output) -> String {
    assert!(output.code == 0 && !output.stdout.contains(ACTIVE), "{}{}", output.stdout, output.stderr);
    output.stdout
}

#[test]
fn a_converted_net_is_xml_and_keeps_what_xml_can_hold() {
    let scratch = Scratch::new();
    let written = harmless(ifcert(&["convert", &scratch.file("n.aut", AUTOMATON), "--to", "pnml"]));
    let net = scratch.file("n.pnml", &written);
    assert_eq!(ifcert(&["convert", &net, "--format", "json"]).json()["transitions"], 3);
    assert!(written.contains("b&#155;&#8238;") && harmless(ifcert(&["convert", &net])).contains("b&#155;&#8238;"));
}

#[test]
fn a_new_policy_spells_them_out_and_still_names_its_elements() {
    let scratch = Scratch::new();
    let model = scratch.file("n.aut", AUTOMATON);
    let policy = harmless(ifcert(&["policy", "init", &model]));
    let key = r#""b\u009B\u202E""#;
    assert!(policy.contains(key), "{policy}");
    let policy = scratch.file("policy.toml", format!("[activities]\n{key} = 'High'"));
    assert_eq!(ifcert(&["check", &model, "--policy", &policy]).code, 0);
}

#[test]
fn a_converted_event_b_model_spells_them_out() {
    let scratch = Scratch::new();
    let text = format!("machine M events event go where @g 1 < 2 // a{}z\nend end", String::from_iter(ACTIVE));
    let (model, archive) = (scratch.file("m.eventb", text), scratch.path("m.zip"));
    assert!(harmless(ifcert(&["convert", &model])).contains(r"a\u{1b}\u{9b}\u{202e}\u{ffff}z"));
    harmless(ifcert(&["convert", &model, "-o", &archive]));
    let mut zip = zip::ZipArchive::new(std::fs::File::open(archive).unwrap()).unwrap();
    let (name, mut xml) = (zip.file_names().find(|name| name.ends_with(".bum")).unwrap().to_owned(), String::new());
    zip.by_name(&name).unwrap().read_to_string(&mut xml).unwrap();
    assert!(xml.contains(r"a\u{1b}&#155;&#8238;\u{ffff}z"), "{xml}");
}
