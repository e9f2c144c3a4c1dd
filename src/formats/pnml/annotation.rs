//! The small elements that PNML hangs on nodes and arcs: names, numbers and kinds.

use crate::error::Result;

use crate::formats::xml::Xml;
use crate::net::Element;

/// Children that any element may have, and that only say how it looks or is called.
const DECORATION: [&str; 5] = ["name", "graphics", "toolspecific", "description", "documentation"];

/// Refuses a child that is neither among `known` nor decoration.
pub(super) fn known_children(xml: &Xml, known: &[&str]) -> Result<()> {
    match xml.children.iter().find(|child| !known.contains(&&*child.name) && !DECORATION.contains(&&*child.name)) {
        Some(child) => {
            Err(child.error(format!("<{}> in <{}> is not understood, and may change the net", child.name, xml.name)))
        }
        None => Ok(()),
    }
}

/// An attribute that names something.
pub(super) fn id_of<'a>(xml: &'a Xml, attribute: &str) -> Result<&'a str> {
    match xml.required(attribute)?.trim() {
        "" => Err(xml.error(format!("the attribute '{attribute}' of <{}> is empty", xml.name))),
        id => Ok(id),
    }
}

pub(super) fn element(node: &Xml) -> Result<Element> {
    Ok(Element::new(id_of(node, "id")?, text(node, "label").or(text(node, "name")).unwrap_or_default(), node.origin()))
}

/// What an annotation says, in any of the ways in which tools write it.
pub(super) fn value(annotation: &Xml) -> &str {
    match annotation.child("text").or_else(|| annotation.child("value")) {
        Some(inner) => inner.text(),
        None => annotation.attribute("value").map_or(annotation.text(), str::trim),
    }
}

/// The value of the annotation called `name`, unless it is absent or empty.
pub(super) fn text<'a>(xml: &'a Xml, name: &str) -> Option<&'a str> {
    xml.child(name).map(value).filter(|text| !text.is_empty())
}

/// What `tool` says of `xml`.
pub(super) fn sections<'a>(xml: &'a Xml, tool: &'a str) -> impl Iterator<Item = &'a Xml> {
    xml.all("toolspecific").filter(|s| s.attribute("tool").is_some_and(|t| t.trim().eq_ignore_ascii_case(tool)))
}

/// The child called `name`, which must not be repeated.
pub(super) fn single<'a>(xml: &'a Xml, name: &'a str) -> Result<Option<&'a Xml>> {
    let mut found = xml.all(name);
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        (_, Some(second)) => Err(second.error(format!("<{name}> is repeated in <{}>", xml.name))),
    }
}

/// Some tools write as attributes what PNML has elements for, each with a meaning of its own.
pub(super) fn not_as_attributes(xml: &Xml, names: &[&str]) -> Result<()> {
    match xml.attributes.iter().find(|(name, _)| names.contains(&&**name)) {
        Some((name, _)) => {
            Err(xml.error(format!("the attribute '{name}' of <{}> is not PNML, and is not read", xml.name)))
        }
        None => Ok(()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ArcKind {
    Normal,
    Test,
    Inhibitor,
    Reset,
}

impl ArcKind {
    pub(super) fn of(arc: &Xml) -> Result<Self> {
        let Some(kind) = text(arc, "type").or_else(|| text(arc, "arctype")).or_else(|| arc.attribute("type")) else {
            return Ok(Self::Normal);
        };
        match kind.to_lowercase().as_str() {
            "normal" | "regular" => Ok(Self::Normal),
            "test" | "read" | "biflow" => Ok(Self::Test),
            "inhibitor" | "inhibition" | "tapninhibitor" => Ok(Self::Inhibitor),
            "reset" => Ok(Self::Reset),
            _ => Err(arc.error(format!("the arc type '{kind}' is unknown"))),
        }
    }
}
