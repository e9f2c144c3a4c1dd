//! Ids for elements, which in BPEL have only names, optional and not unique. A unique name is the
//! id; any other is qualified by its process, its scope or its line.

use super::model::Model;
use crate::net::Element;
use rustc_hash::FxHashMap;

/// Gives each element the first of its candidates that is no other's at the same rank, and is free.
pub(super) fn assign<const N: usize>(mut elements: Vec<(&mut Element, [String; N])>) {
    let mut taken: FxHashMap<String, usize> = FxHashMap::default();
    for rank in 0..N {
        let mut wanted: FxHashMap<String, usize> = FxHashMap::default();
        for (_, candidates) in &elements {
            *wanted.entry(candidates[rank].clone()).or_default() += 1;
        }
        elements.retain_mut(|(element, candidates)| {
            let id = std::mem::take(&mut candidates[rank]);
            if rank + 1 < N && (id.is_empty() || wanted[&id] > 1 || taken.contains_key(&id)) {
                return true;
            }
            let uses = taken.entry(id.clone()).or_default();
            *uses += 1;
            element.id = if *uses == 1 { id } else { format!("{id}#{uses}") };
            false
        });
    }
}

fn within(outer: &str, name: &str) -> String {
    if name.is_empty() || outer.is_empty() { String::new() } else { format!("{outer}.{name}") }
}

/// Names the activities and the links, which reports show side by side.
pub(super) fn name_activities(model: &mut Model) {
    let process_names: Vec<String> =
        model.processes.iter().map(|&root| model.activities[root].element.name.clone()).collect();
    let link_processes: Vec<usize> = model.links.iter().map(|link| model.activities[link.flow].process).collect();
    let candidates = |element: &Element, tag: &str, process: usize, yields: bool| {
        let (name, line) = (&element.name, element.origin.line);
        let at_line = format!("{}@{line}", if name.is_empty() { tag } else { name });
        let outer = if process_names.len() > 1 { process_names[process].as_str() } else { "" };
        let last = if outer.is_empty() { at_line.clone() } else { within(outer, &at_line) };
        [if yields { String::new() } else { name.clone() }, name.clone(), within(outer, name), at_line, last]
    };
    let mut elements = Vec::new();
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for activity in model.activities.iter().filter(|activity| activity.parent.is_some()) {
        *uses.entry(activity.element.name.clone()).or_default() += 1;
    }
    for activity in &mut model.activities {
        // A process or a link leaves its name to an activity that has the same.
        let yields = activity.parent.is_none() && uses.contains_key(&activity.element.name);
        let candidates = candidates(&activity.element, activity.tag, activity.process, yields);
        elements.push((&mut activity.element, candidates));
    }
    for (link, process) in model.links.iter_mut().zip(link_processes) {
        let candidates = candidates(&link.element, "link", process, true);
        elements.push((&mut link.element, candidates));
    }
    assign(elements);
}

/// Names the data. Of two variables with one name, that of the process keeps it.
pub(super) fn name_data(model: &mut Model) {
    let activities = &model.activities;
    let elements = model.data.iter_mut().map(|datum| {
        let owner = datum.owner.map(|owner| &activities[owner]);
        let id = datum.element.id.clone();
        let outermost = if owner.is_none_or(|owner| owner.parent.is_none()) { id.clone() } else { String::new() };
        let qualified = within(owner.map_or("", |owner| &owner.element.id), &id);
        let at_line = format!("{id}@{}", datum.element.origin.line);
        (&mut datum.element, [outermost, id, qualified, at_line])
    });
    assign(elements.collect());
}
