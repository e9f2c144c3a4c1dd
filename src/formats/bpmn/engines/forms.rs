//! Forms: a task shows what its form names, and writes the fields that can be edited.

use super::super::code::expression::{embedded, templates};
use super::super::code::is_among;
use super::extensions::attribute;
use super::{MISSING_FORM, Role, Visitor};
use crate::formats::xml::Xml;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// What stands in each `{{…}}`.
fn mustaches(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).map(|inner| inner.rsplit_once("}}").map_or(inner, |(inner, _)| inner))
}

impl<'a> Visitor<'_, 'a> {
    /// Gives whether `xml` names a form, or is a field of one.
    pub(super) fn form(&mut self, xml: &'a Xml) -> bool {
        let get = |name| attribute(xml, name);
        if ["formField", "formProperty"].contains(&&*xml.name) {
            self.has_form = true;
            let mut constraints = xml.all("validation").flat_map(|all| &all.children);
            let is_fixed = constraints.any(|constraint| attribute(constraint, "name") == Some("readonly"));
            let is_editable = !is_fixed && get("writable") != Some("false");
            let variable = get("variable").or(get("id"));
            variable.into_iter().for_each(|name| self.field(name, get("readable") != Some("false"), is_editable));
            let bound = get("expression").filter(|_| is_editable);
            self.found.add(Role::Target, bound.into_iter().flat_map(embedded));
            return true;
        }
        let Some(key) = get("formKey").or(get("formRef")).or(get("formId")).or(get("externalReference")) else {
            return &*xml.name == "formDefinition";
        };
        self.has_form = true;
        let documents = self.library.find(key);
        // There are no variables yet for a start form to show.
        if documents.is_empty() && &*self.element.name != "startEvent" {
            self.found.unseen = Some(MISSING_FORM);
        }
        for document in documents {
            match &document.json {
                Some(json) => self.json_form(json, key),
                None if document.text.trim().is_empty() => self.found.unseen = Some(MISSING_FORM),
                None => self.page(&document.text),
            }
        }
        true
    }

    fn field(&mut self, path: &str, is_shown: bool, is_editable: bool) {
        self.found.fields.extend((is_shown && &*self.element.name != "startEvent").then(|| path.to_owned()));
        self.found.writes.extend(is_editable.then(|| path.to_owned()));
    }

    /// The forms of Camunda (form-js), of Flowable and of Activiti.
    fn json_form(&mut self, form: &'a Value, key: &str) {
        let keyed = |name: &str| [&form[name], &form["formRepresentation"]["formDefinition"][name]];
        if ["components", "fields", "rows"].into_iter().flat_map(keyed).all(Value::is_null) {
            self.found.unseen = Some(MISSING_FORM);
        }
        self.found.results.push(format!("form_{key}_outcome"));
        let mut open = vec![(form, String::new(), true, "")];
        while let Some((value, mut prefix, mut is_editable, list)) = open.pop() {
            match value {
                Value::String(text) => {
                    let opening = mustaches(text).filter(|inner| !inner.starts_with('/'));
                    let mut expressions = embedded(text);
                    expressions.extend(opening.map(|inner| inner.trim_start_matches("#loop").trim_start_matches('#')));
                    // In a list, an expression names the fields of each item without the list's path.
                    if let Some(path) = prefix.strip_suffix('.').filter(|_| !expressions.is_empty()) {
                        self.field(path, true, false);
                    }
                    self.found.add(Role::Shown, expressions);
                }
                Value::Array(items) => open.extend(items.iter().map(|item| (item, prefix.clone(), is_editable, list))),
                Value::Object(members) => {
                    let text = |name: &str| value[name].as_str().filter(|text| !text.is_empty());
                    is_editable &= ["disabled", "readonly", "readOnly"].iter().all(|flag| value[flag] != true);
                    let is_passive = |kind: &str| {
                        ["expression", "hyperlink", "spacer", "container"].contains(&kind)
                            || ["headline", "horizontal", "readonly-"].iter().any(|start| kind.starts_with(start))
                    };
                    let name = match list {
                        "components" if value["type"] != "button" => text("key"),
                        "fields" if !text("type").is_some_and(is_passive) => text("id"),
                        _ => None,
                    };
                    // An expression field computes its value, and shows nothing.
                    let is_shown = value["type"] != "expression";
                    name.into_iter().for_each(|name| self.field(&format!("{prefix}{name}"), is_shown, is_editable));
                    self.found.add(Role::Shown, text("valuesKey"));
                    self.found.write(text("outcomeVariableName").or(text("outcomevariablename")));
                    // Flowable's newer forms bind a field by a template.
                    self.found.add(Role::Target, text("value").filter(|_| is_editable).into_iter().flat_map(mustaches));
                    if let Some(path) = text("path").filter(|_| list == "components") {
                        prefix = format!("{prefix}{path}.");
                    }
                    for (member, inner) in members {
                        // Activiti numbers the columns of fields.
                        let is_column = list == "fields" && member.parse::<u32>().is_ok();
                        open.push((inner, prefix.clone(), is_editable, if is_column { list } else { member }));
                    }
                }
                _ => {}
            }
        }
    }

    /// A form in HTML, as Camunda 7 and Activiti have them, or a page of JSF.
    fn page(&mut self, html: &'a str) {
        static PARTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            let value = r#""[^"]*"|'[^']*'"#;
            let tag = format!(r#"<[a-zA-Z](?:{value}|[^>"'])*>"#);
            [&tag, &format!(r"([-:a-zA-Z]+)(?:\s*=\s*({value}|[^\s>]+))?"), r"(?is)<script\b[^>]*>(.*?)(?:</script|\z)"]
                .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let [tags, attributes, scripts] = &*PARTS;
        for tag in tags.find_iter(html) {
            let pairs = attributes.captures_iter(tag.as_str());
            let value = |pair: &regex::Captures<'a>| pair.get(2).map_or("", |it| it.as_str().trim_matches(['"', '\'']));
            let pairs: Vec<(String, &str)> = pairs.map(|pair| (pair[1].to_lowercase(), value(&pair))).collect();
            let is_editable = !pairs.iter().any(|(name, _)| name == "readonly" || name == "disabled");
            for (name, value) in &pairs {
                match name.trim_start_matches("data-") {
                    "cam-variable-name" => self.field(value, true, is_editable),
                    "cam-variable-type" => {}
                    "name" if is_editable && is_among("input select textarea", &pairs[0].0) => {
                        self.found.add(Role::Target, [*value]);
                    }
                    "src" if pairs[0].0 == "script" => self.found.unseen = Some(MISSING_FORM),
                    "ng-model" | "value" if is_editable && (name != "value" || value.contains("#{")) => {
                        [Role::Mention, Role::Target].into_iter().for_each(|role| self.found.add(role, [*value]));
                    }
                    name if ["cam-", "ng-", "on"].iter().any(|start| name.starts_with(start)) => {
                        self.found.add(Role::Mention, [*value]);
                    }
                    _ => {}
                }
            }
        }
        self.found.add(Role::Mention, mustaches(html).chain(templates(html)));
        for script in scripts.captures_iter(html).filter_map(|found| found.get(1)).map(|script| script.as_str()) {
            self.found.script("", script);
            // It runs in the browser, and can ask the engine for anything.
            self.found.unseen = self.found.unseen.or((!script.trim().is_empty()).then_some(super::CODE));
        }
    }
}
