//! The variables that a process declares to its engine: the properties and data objects of jBPM and
//! Kogito, and the typed data objects of Flowable and Activiti.

use super::super::files::{Files, filled};
use crate::formats::xml::Xml;
use crate::net::{Colour, Keeper};

/// If `datum`, which stands somewhere in `process`, is such a variable, says who else can see and set it.
pub(in super::super) fn describe(files: &Files, process: &Xml, datum: &Xml, colour: &mut Colour) {
    let extensions = || datum.all("extensionElements").flat_map(|all| &all.children);
    let meta = |name| extensions().filter(move |entry| entry.attribute("name") == Some(name)).flat_map(|e| &e.children);
    let has_tag = |tag| meta("customTags").any(|tags| tags.text().split(',').any(|own| own.trim() == tag));
    let is_variable = match &*datum.name {
        "property" => matches!(filled(process, "isExecutable"), Some("true" | "1")) || files.declares(datum, "drools"),
        "dataObject" => {
            filled(datum, "itemSubjectRef").is_some_and(|ty| ty.starts_with("xsd:")) || files.declares(datum, "drools")
        }
        _ => false,
    };
    let mut values = meta("defaultValue").chain(extensions().filter(|xml| &*xml.name == "value"));
    colour.starts_unset &= !(has_tag("input") || has_tag("required") || values.any(|value| !value.text().is_empty()));
    if is_variable {
        // A variable of the process itself is both an input and an output, unless its tags say otherwise.
        let is_public = process.children.as_ptr_range().contains(&std::ptr::from_ref(datum)) && !has_tag("internal");
        colour.keeper = if is_public && !has_tag("output") { Keeper::Starter } else { Keeper::Engine };
        colour.persistent |= is_public && (has_tag("output") || !has_tag("input"));
    }
}
