//! What every reader has in common: the limits hold while it reads, no file crashes it, and names stay text.

mod fuzz;
mod limits;
mod mutation;
mod names;

use crate::support::{Scratch, ifcert};

#[test]
fn malformed_xml_is_refused_with_what_is_wrong() {
    let scratch = Scratch::new();
    for (content, cause) in [
        ("<string key='R&D'/>", "must be written &amp;"),
        ("R&D", "must be written &amp;"),
        ("<string key='concept:name' value='&name;'/>", "the entity &name; is never expanded"),
        ("<!-- open", "comment not closed"),
    ] {
        let file = scratch.file("a.xml", format!("<log><trace>\n{content}</trace></log>"));
        for command in [&["states"][..], &["monitor", "tests/cli/stored/0.1.0/monitors/leak.json", "--log"]] {
            let output = ifcert(&[command, &[&file]].concat());
            assert!(output.stderr.contains("a.xml:2: ") && output.stderr.contains(cause), "{}", output.stderr);
        }
    }
}
