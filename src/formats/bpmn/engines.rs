//! The variables that process engines' extensions read and write: Camunda 7 and 8, Flowable,
//! Activiti and their kin. Any other extension counts for the known data that it mentions.

use super::expression::{assigned, embedded, mutated, set_by_call};
use super::files::children;
use super::nodes::kind_of;
use crate::formats::xml::Xml;

/// What one element's extensions, scripts and assignments say.
#[derive(Default)]
pub(super) struct Mappings<'a> {
    /// Expressions whose variables it reads.
    pub(super) reads: Vec<&'a str>,
    /// Texts in which it reads the data that are known from elsewhere. They declare nothing.
    pub(super) mentions: Vec<&'a str>,
    /// The names of the variables that it writes.
    pub(super) writes: Vec<String>,
    /// Texts in which it writes the data that are known from elsewhere.
    pub(super) changes: Vec<&'a str>,
    /// The names of the variables that it sets for its own use, or for its body's.
    pub(super) locals: Vec<&'a str>,
    /// Expressions that decide how often it runs.
    pub(super) counts: Vec<&'a str>,
}

impl<'a> Mappings<'a> {
    pub(super) fn of(element: &'a Xml) -> Self {
        let mut mappings = Self::default();
        mappings.visit(element);
        let is_own = |child: &&Xml| {
            kind_of(child).is_none() && !["sequenceFlow", "documentation", "textAnnotation"].contains(&&*child.name)
        };
        mappings.visit_all(children(element).filter(is_own).collect());
        mappings
    }

    /// Adds the listeners of a flow or a process, which have no step of their own.
    pub(super) fn listen(&mut self, to: &'a Xml) {
        self.visit_all(to.all("extensionElements").flat_map(|all| all.all("executionListener")).collect());
    }

    fn visit_all(&mut self, mut open: Vec<&'a Xml>) {
        while let Some(xml) = open.pop() {
            self.visit(xml);
            open.extend(&xml.children);
        }
    }

    fn visit(&mut self, xml: &'a Xml) {
        let attribute = |name: &str| xml.attribute(name).map(str::trim).filter(|value| !value.is_empty());
        let source = attribute("source").into_iter();
        let computed = attribute("sourceExpression").into_iter().flat_map(embedded);
        match &*xml.name {
            "input" => {
                self.reads.extend(source.flat_map(embedded));
                self.locals.extend(attribute("target"));
            }
            "output" => {
                self.reads.extend(source.map(|source| source.trim_start_matches('=')));
                self.write(attribute("target"));
            }
            "in" => {
                self.reads.extend(source.chain(computed));
                self.locals.extend(attribute("target"));
            }
            "out" => {
                self.reads.extend(source.chain(computed));
                self.write(attribute("target"));
            }
            "inputParameter" | "outputParameter" => {
                let mut values = vec![xml];
                while let Some(value) = values.pop() {
                    self.reads.extend(embedded(value.text()));
                    values.extend(&value.children);
                }
                match &*xml.name {
                    "inputParameter" => self.locals.extend(attribute("name")),
                    _ => self.write(attribute("name")),
                }
            }
            // A form shows what the variable holds, and saves what the user leaves in it.
            "formField" | "formProperty" => {
                let variable = attribute("variable").or_else(|| attribute("id"));
                self.mentions.extend(variable);
                self.write(variable.filter(|_| attribute("writable") != Some("false")));
            }
            "script" | "transformation" | "from" | "text" => {
                self.mentions.push(xml.text());
                self.writes.extend(set_by_call(xml.text()));
                self.changes.extend(mutated(xml.text()));
                self.writes.extend(assigned(if &*xml.name == "script" { xml.text() } else { "" }));
                self.reads.extend(attribute("expression").into_iter().flat_map(embedded));
            }
            "to" => self.changes.push(xml.text()),
            "loopCharacteristics" | "multiInstanceLoopCharacteristics" => {
                let collection = attribute("inputCollection").or_else(|| attribute("collection"));
                self.counts.extend(collection);
                self.reads.extend(collection.into_iter().chain(attribute("outputElement")));
                self.locals.extend(attribute("inputElement").or_else(|| attribute("elementVariable")));
                self.write(attribute("outputCollection"));
            }
            "loopCondition" | "loopCardinality" | "completionCondition" => self.counts.push(xml.text()),
            _ => {}
        }
        self.write(attribute("resultVariable").or_else(|| attribute("resultVariableName")));
        let values = xml.attributes.iter().filter(|(name, _)| &**name != "name").map(|(_, value)| value.as_str());
        for expression in values.chain([xml.text()]).flat_map(embedded) {
            self.mentions.push(expression);
            self.writes.extend(set_by_call(expression));
            self.changes.extend(mutated(expression));
        }
    }

    fn write(&mut self, target: Option<&str>) {
        // Writing `order.total` writes `order`.
        self.writes.extend(target.and_then(|target| target.split('.').next()).map(str::to_owned));
    }
}
