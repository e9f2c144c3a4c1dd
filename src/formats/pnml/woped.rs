//! WoPeD's resources and subprocesses. Its operators need nothing: it saves each as the plain
//! transitions that it stands for.

use super::NetReader;
use super::annotation::{self, id_of, sections};
use crate::error::Result;
use crate::formats::draft::Draft;
use crate::formats::xml::Xml;
use crate::net::{ActivityId, SubjectId};

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    // What each sheet's transitions inherit. A subprocess comes after the one around it.
    let mut around: Vec<Option<(ActivityId, Option<SubjectId>)>> = vec![None; reader.pages.sheets.len()];
    for subprocess in &reader.pages.subprocesses {
        let outer = around[subprocess.outer as usize];
        let activity = reader.draft.net.add_activity(annotation::element(subprocess.transition)?, "subprocess");
        reader.draft.net.activities[activity].parent = outer.map(|outer| outer.0);
        let subject = resource(&mut reader.draft, subprocess.transition).or(outer.and_then(|outer| outer.1));
        around[subprocess.inner as usize] = Some((activity, subject));
    }
    for (&(id, xml), &(_, sheet)) in reader.transitions.iter().zip(&reader.pages.transitions) {
        let outer = around[sheet as usize];
        let subject = resource(&mut reader.draft, xml).or(outer.and_then(|outer| outer.1));
        let transition = &mut reader.draft.net.transitions[id];
        transition.subject = transition.subject.or(subject);
        reader.draft.net.activities[transition.activity].parent = outer.map(|outer| outer.0);
    }
    Ok(())
}

/// A role within a group is a subject `group/role`, as a lane within a pool is: a policy may name
/// the group, the role in all groups, or both.
fn resource(draft: &mut Draft, transition: &Xml) -> Option<SubjectId> {
    let xml = sections(transition, "WoPeD").find_map(|section| section.child("transitionResource"))?;
    let (role, group) = (id_of(xml, "roleName").ok(), id_of(xml, "organizationalUnitName").ok());
    let (Some(role), Some(group)) = (role, group) else {
        return role.or(group).map(|name| draft.subject(name, &xml.origin()));
    };
    let parent = draft.subject(group, &xml.origin());
    let id = draft.subject(&format!("{group}/{role}"), &xml.origin());
    draft.net.subjects[id].element.name = crate::names::collapse(role);
    draft.net.subjects[id].parent = Some(parent);
    Some(id)
}
