//! A candidate group or an assignee that the policy names is the performer of its tasks.

use super::super::files::children;
use super::super::model::Model;
use super::connectors::extensions;
use super::extensions::attribute;
use crate::formats::Labels;
use crate::formats::xml::Xml;
use crate::net::{Element, NoteKind, Subject, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};

/// The names in a list such as `hr, sales`, `group(hr)` or `=["hr"]`. Of an expression, its strings.
fn names(list: &str) -> Vec<&str> {
    let found: Vec<&str> = match list.starts_with('=') || list.contains(['{', '"']) {
        true => list.split(['"', '\'']).skip(1).step_by(2).flat_map(|inner| inner.split(',')).collect(),
        false => Vec::new(),
    };
    let plain = list.split(',').map(str::trim).filter(|name| !list.starts_with('=') && !name.contains(['{', '}', '"']));
    let bare = |name| ["group(", "user("].iter().find_map(|kind| str::strip_prefix(name, kind)?.strip_suffix(')'));
    plain.map(|name| bare(name).unwrap_or(name)).chain(found).map(str::trim).filter(|name| !name.is_empty()).collect()
}

/// Whom a user task is given or offered to.
fn candidates(task: &Xml) -> Vec<&str> {
    let holders = extensions(task).filter(|xml| &*xml.name == "assignmentDefinition").chain([task]);
    let kinds = ["assignee", "candidateGroups", "candidateUsers"];
    let mut lists: Vec<&str> = holders.flat_map(|xml| kinds.map(|kind| attribute(xml, kind))).flatten().collect();
    let roles = children(task).flat_map(|role| role.all("resourceAssignmentExpression"));
    lists.extend(roles.flat_map(children).map(Xml::text));
    // jBPM passes them as inputs.
    let inputs = task.all("ioSpecification").flat_map(|all| all.all("dataInput"));
    for input in inputs.filter(|input| matches!(input.attribute("name"), Some("GroupId" | "ActorId"))) {
        let is_its = |association: &&Xml| association.child("targetRef").map(Xml::text) == input.attribute("id");
        let assignments = task.all("dataInputAssociation").filter(is_its).flat_map(|all| all.all("assignment"));
        lists.extend(assignments.flat_map(|assignment| assignment.all("from")).map(Xml::text));
    }
    lists.into_iter().flat_map(names).collect()
}

pub(in super::super) fn assign(model: &mut Model, labels: &Labels) {
    let mut known: FxHashMap<(&str, SubjectId), SubjectId> = FxHashMap::default();
    let mut unnamed = FxHashSet::default();
    for id in 0..model.nodes.len() {
        let (task, lane) = (model.nodes[id].xml, model.nodes[id].subject);
        let mut performers = Vec::new();
        for name in if &*task.name == "userTask" { candidates(task) } else { Vec::new() } {
            if !labels.subjects.iter().any(|line| line.text != "*" && line.matches(name, "")) {
                if unnamed.insert(name) {
                    let clause = format!("is offered to '{name}', who performs it if [subjects] has that name");
                    model.note(id, NoteKind::Note, "candidate", clause);
                }
                continue;
            }
            let subjects = &mut model.net.subjects;
            let subject = *known.entry((name, lane)).or_insert_with(|| {
                let element = Element::new(name, name, task.origin());
                let namesake = subjects.entries().find(|(_, subject)| subject.element.display() == element.name);
                let namesake = namesake.map(|(id, _)| id).filter(|&id| id == lane || subjects[id].element.id != name);
                namesake.unwrap_or_else(|| subjects.push(Subject { element, parent: Some(lane), ..Subject::default() }))
            });
            if !performers.contains(&subject) {
                performers.push(subject);
            }
        }
        if let Some((&first, others)) = performers.split_first() {
            model.nodes[id].subject = first;
            model.nodes[id].access.engine.other_performers = others.to_vec();
        }
    }
}
