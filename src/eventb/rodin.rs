//! Rodin's `.buc` and `.bum` files.
//!
//! The `rossi` crate builds the component, but it knows no lines, and passes over an element that
//! is unknown to it, lacks an attribute or has an end tag of its own. So the file is first read as
//! a tree, checked, and handed on in the one spelling that loses nothing.

use super::project::{Lines, Part, syntax_error};
use crate::error::Result;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use crate::net::{Note, NoteKind};
use rossi::Component;
use std::path::Path;

const CORE: &str = "org.eventb.core.";

/// Each element, the one that holds it, and the attributes that it must have.
const ELEMENTS: [(&str, &str, &[&str]); 15] = [
    ("extendsContext", "contextFile", &["target"]),
    ("carrierSet", "contextFile", &["identifier"]),
    ("constant", "contextFile", &["identifier"]),
    ("axiom", "contextFile", &["label", "predicate"]),
    ("refinesMachine", "machineFile", &["target"]),
    ("seesContext", "machineFile", &["target"]),
    ("variable", "machineFile", &["identifier"]),
    ("invariant", "machineFile", &["label", "predicate"]),
    ("variant", "machineFile", &["expression"]),
    ("event", "machineFile", &["label"]),
    ("refinesEvent", "event", &["target"]),
    ("parameter", "event", &["identifier"]),
    ("guard", "event", &["label", "predicate"]),
    ("witness", "event", &["label", "predicate"]),
    ("action", "event", &["label", "assignment"]),
];

pub(super) fn is_rodin(source: &Source) -> bool {
    let name = source.name.to_lowercase();
    name.ends_with(".buc") || name.ends_with(".bum")
}

pub(super) fn is_root(root: &Xml) -> bool {
    matches!(root.name.strip_prefix(CORE), Some("contextFile" | "machineFile"))
}

pub(super) fn read(source: &Source, notes: &mut Vec<Note>) -> Result<Part> {
    let root = Xml::parse(source)?;
    if !is_root(&root) {
        return Err(root.error(format!("this is no Event-B model: its root is <{}>", root.name)));
    }
    let mut copy = Copy { xml: String::new(), lines: Lines::default(), notes };
    copy.element(&root, "")?;
    let mut component = rossi::parse_xml(&copy.xml)
        .map_err(|error| bad_formula(&root).unwrap_or_else(|| root.error(syntax_error(&error))))?;
    // Rodin names a component by its file.
    let name = Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    match &mut component {
        Component::Context(context) => context.name = name,
        Component::Machine(machine) => machine.name = name,
    }
    Ok(Part { component, file: source.origin(0), lines: copy.lines, text: None })
}

fn attribute<'a>(element: &'a Xml, name: &str) -> Option<&'a str> {
    element.attribute(&format!("{CORE}{name}")).or_else(|| element.attribute(name))
}

/// The first formula that does not parse.
fn bad_formula(element: &Xml) -> Option<crate::error::Error> {
    let error = (attribute(element, "predicate").and_then(|text| rossi::parse_predicate_str(text).err()))
        .or_else(|| attribute(element, "assignment").and_then(|text| rossi::parse_action_str(text).err()))
        .or_else(|| attribute(element, "expression").and_then(|text| rossi::parse_expression_str(text).err()));
    let label = attribute(element, "label").unwrap_or("the variant");
    let own = error.map(|error| element.error(format!("{label}: {}", syntax_error(&error))));
    own.or_else(|| element.children.iter().filter(|child| child.name.starts_with(CORE)).find_map(bad_formula))
}

struct Copy<'a> {
    xml: String,
    lines: Lines,
    notes: &'a mut Vec<Note>,
}

impl Copy<'_> {
    fn element(&mut self, element: &Xml, path: &str) -> Result<()> {
        self.lines.entry(path.to_owned()).or_insert(element.origin().line);
        self.xml += &format!("<{}", element.name);
        // Of two events with one internal `name`, the second would be dropped.
        for (key, value) in element.attributes.iter().filter(|(key, _)| &**key != "name") {
            self.xml += &format!(" {key}=\"{}\"", quick_xml::escape::escape(value).replace('\n', "&#10;"));
        }
        let kind = &element.name[CORE.len()..];
        let holds_others = ELEMENTS.iter().any(|(_, holder, _)| *holder == kind);
        self.xml += if holds_others { ">" } else { "/>" };
        for child in &element.children {
            self.child(child, kind, path)?;
        }
        if holds_others {
            self.xml += &format!("</{}>", element.name);
        }
        Ok(())
    }

    fn child(&mut self, child: &Xml, holder: &str, path: &str) -> Result<()> {
        let Some(kind) = child.name.strip_prefix(CORE) else {
            let text = format!("<{}> belongs to a Rodin plug-in, and is not part of what is run", child.name);
            self.notes.push(Note { kind: NoteKind::Warning, code: "plug-in-element", text, origin: child.origin() });
            return Ok(());
        };
        let Some((.., required)) = ELEMENTS.iter().find(|(known, within, _)| (*known, *within) == (kind, holder))
        else {
            return Err(child.error(format!("<{}> has no meaning in a Rodin {holder}", child.name)));
        };
        if let Some(name) =
            required.iter().find(|name| attribute(child, name).is_none_or(|value| value.trim().is_empty()))
        {
            return Err(child.error(format!("<{}> lacks its {name}", child.name)));
        }
        let name = attribute(child, "label").or_else(|| attribute(child, "identifier")).unwrap_or(kind);
        self.element(child, &if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") })
    }
}
