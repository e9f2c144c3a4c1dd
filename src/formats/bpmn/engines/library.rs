//! The files that go with a project's processes: decision tables, forms and scripts.

use super::super::files::{Files, filled};
use super::{Mappings, Role, tables};
use crate::error::{Origin, Result};
use crate::formats::project::file_name;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use rustc_hash::FxHashMap;
use serde_json::Value;

/// A file's text, and its value if it is JSON.
pub(super) struct Document {
    path: String,
    pub(super) text: String,
    pub(super) json: Option<Value>,
}

#[derive(Default)]
pub(in super::super) struct Library<'a> {
    /// The decisions, knowledge models, services and inputs of all DMN files, by id.
    pub(super) decisions: FxHashMap<&'a str, Vec<&'a Xml>>,
    documents: Vec<Document>,
    /// Positions in `documents`, by the name of the file and by the id that it gives itself.
    by_name: FxHashMap<String, Vec<usize>>,
    /// What Activiti's files of extensions map for each task, by its id.
    mappings: FxHashMap<String, Vec<Value>>,
}

/// `start` is where the text begins.
fn json(text: &str, start: &Origin, what: &str) -> Result<Value> {
    let broken = |line: usize, cause: String| {
        let line = start.line + line.saturating_sub(1) as u32;
        Origin { line, ..start.clone() }.error(format!("{what} is broken: {cause}"))
    };
    match serde_json::from_str::<Value>(text) {
        Ok(value) if value.is_object() => Ok(value),
        Ok(_) => Err(broken(1, "it is no JSON object".to_owned())),
        Err(error) => Err(broken(error.line(), error.to_string().split(" at line").take(1).collect())),
    }
}

impl<'a> Library<'a> {
    pub(in super::super) fn new(files: &Files<'a>, dmn: &'a [Xml], attached: &[&Source]) -> Result<Self> {
        let mut library = Self::default();
        for element in dmn.iter().flat_map(|root| &root.children) {
            tables::check(element)?;
            filled(element, "id").into_iter().for_each(|id| library.decisions.entry(id).or_default().push(element));
        }
        for source in attached {
            let (text, name) = (source.text()?, source.name.to_lowercase());
            let value = match name.rsplit('.').next() {
                // jBPM's forms are XML, and show what the process maps. Activiti's are pieces of HTML.
                Some("form") if text.starts_with("<?xml") => Xml::parse(source).map(|_| None)?,
                Some("form") if source.is_xml() => None,
                Some("form") => Some(json(&text, &source.origin(1), "this form")?),
                Some("json") => Some(json(&text, &source.origin(1), "this file")?),
                _ => None,
            };
            library.add(Document { path: source.name.replace('\\', "/"), text, json: value });
        }
        let extensions = files.all("process").flat_map(|process| process.all("extensionElements"));
        for form in extensions.flat_map(|all| all.all("userTaskForm")) {
            let json = Some(json(form.text(), &form.origin(), "this form")?);
            let path = filled(form, "id").unwrap_or_default().to_owned();
            library.add(Document { path, text: String::new(), json });
        }
        Ok(library)
    }

    fn add(&mut self, document: Document) {
        let json = document.json.as_ref().unwrap_or(&Value::Null);
        let ids = [&json["id"], &json["key"], &json["metadata"]["key"], &json["formRepresentation"]["id"]];
        let ids = ids.into_iter().filter_map(Value::as_str).filter(|_| json["extensions"].is_null());
        for name in ids.chain([file_name(&document.path)]) {
            self.by_name.entry(name.to_owned()).or_default().push(self.documents.len());
        }
        // Later versions have one entry for each process.
        let by_process = json["extensions"].as_object().into_iter().flat_map(|all| all.values());
        let mappings = by_process.chain([&json["extensions"]]).filter_map(|own| own["mappings"].as_object());
        for (task, mapping) in mappings.flatten() {
            self.mappings.entry(task.clone()).or_default().push(mapping.clone());
        }
        self.documents.push(document);
    }

    /// The documents that a key or a path may mean. Those whose path ends as it does go first.
    pub(super) fn find(&self, reference: &str) -> Vec<&Document> {
        let path = reference.split('?').next().unwrap_or_default().rsplit(':').next().unwrap_or_default();
        let positions = self.by_name.get(reference).or_else(|| self.by_name.get(file_name(path)));
        let mut found: Vec<&Document> = positions.into_iter().flatten().map(|&at| &self.documents[at]).collect();
        let fits = |document: &&Document| path.contains('/') && document.path.ends_with(path.trim_start_matches('/'));
        if found.iter().any(fits) {
            found.retain(fits);
        }
        found
    }

    pub(super) fn texts(&self, path: &str) -> Vec<&str> {
        self.find(path).into_iter().map(|document| document.text.as_str()).collect()
    }

    pub(super) fn activiti_mappings<'m>(&'m self, element: &Xml, found: &mut Mappings<'m>) {
        for mapping in filled(element, "id").and_then(|id| self.mappings.get(id)).into_iter().flatten() {
            let entries = |side: &str| mapping[side].as_object().into_iter().flatten();
            for (target, source) in entries("inputs") {
                let text = source["value"].as_str().unwrap_or_default();
                let expressions = super::super::code::expression::templates(text);
                found.add(Role::Input, expressions.into_iter().chain((source["type"] == "variable").then_some(text)));
                found.input(Some(target));
            }
            entries("outputs").for_each(|(target, _)| found.write(Some(target)));
        }
    }
}
