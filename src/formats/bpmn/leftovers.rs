//! What a file says to no effect. Exports are full of it, so it gets a warning and no refusal.

use super::files::{Files, children, filled};
use super::model::{Kind, Model};
use crate::formats::xml::Xml;
use crate::net::NoteKind;

const REFERENCES: [&str; 8] =
    ["dataObjectRef", "dataStoreRef", "messageRef", "errorRef", "signalRef", "escalationRef", "activityRef", "default"];

pub(super) fn warn(files: &Files, model: &mut Model) {
    let mut warn = |code, xml: &Xml, clause: &str| {
        let id = filled(xml, "id").map(|id| format!(" '{id}'")).unwrap_or_default();
        model.net.note(NoteKind::Warning, code, &xml.origin(), format!("<{}>{id} {clause}", xml.name));
    };
    let mut open: Vec<&Xml> = files.roots.iter().collect();
    while let Some(xml) = open.pop() {
        let ends: &[&str] = if &*xml.name == "association" { &["sourceRef", "targetRef"] } else { &[] };
        let members = xml.all("flowNodeRef").map(Xml::text).filter(|member| !member.is_empty());
        for id in REFERENCES.iter().chain(ends).filter_map(|attribute| filled(xml, attribute)).chain(members) {
            if files.find(xml, id).is_none() {
                warn("dangling-reference", xml, &format!("refers to '{id}', but nothing has that id"));
            }
        }
        for child in children(xml).filter(|child| &*child.name != "extensionElements") {
            if &*xml.name == "process" && child.name.starts_with("data") && child.name.ends_with("Association") {
                warn("no-effect", child, "belongs to no activity or event, so nothing reads or writes by it");
            }
            open.push(child);
        }
    }
    for flow in &model.flows {
        let is_unconditional = matches!(model.nodes[flow.source].kind, Kind::Parallel | Kind::EventBased);
        if is_unconditional && flow.condition.is_some_and(|condition| !condition.text().is_empty()) {
            warn("no-effect", flow.xml, "has a condition, which its kind of gateway does not look at");
        }
    }
}
