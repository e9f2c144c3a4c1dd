//! DMN: a task reads what its decision names, and what the decisions that it requires do.

use super::super::code::expression::constant;
use super::super::files::{filled, key, refuse};
use super::connectors::field;
use super::extensions::attribute;
use super::{MISSING_TABLE, Role, Visitor};
use crate::error::Result;
use crate::formats::xml::Xml;
use rustc_hash::FxHashSet;

/// The elements by which one part of a DMN file needs another.
const REQUIREMENTS: [&str; 7] = [
    "requiredDecision",
    "requiredInput",
    "requiredKnowledge",
    "outputDecision",
    "encapsulatedDecision",
    "inputDecision",
    "inputData",
];

fn descendants(xml: &Xml) -> Vec<&Xml> {
    let mut all = vec![xml];
    let mut next = 0;
    while let Some(&parent) = all.get(next) {
        all.extend(&parent.children);
        next += 1;
    }
    all
}

/// Refuses a decision that no engine would deploy.
pub(super) fn check(element: &Xml) -> Result<()> {
    if &*element.name == "decision" && filled(element, "id").or(filled(element, "name")).is_none() {
        return Err(refuse(element, "has no id"));
    }
    for table in descendants(element).into_iter().filter(|xml| &*xml.name == "decisionTable") {
        for (column, entry) in [("input", "inputEntry"), ("output", "outputEntry")] {
            let columns = table.all(column).count();
            if let Some(rule) = table.all("rule").find(|rule| rule.all(entry).count() > columns) {
                let entries = rule.all(entry).count();
                return Err(refuse(
                    rule,
                    format!("has {entries} {column} entries, but its table has {columns} {column}s"),
                ));
            }
        }
    }
    Ok(())
}

impl<'a> Visitor<'_, 'a> {
    /// Gives whether `xml` calls a decision.
    pub(super) fn table(&mut self, xml: &'a Xml) -> bool {
        let is_flowable = attribute(xml, "type") == Some("dmn");
        let by_field = || field(xml, "decisionTableReferenceKey").or(Some("")).filter(|_| is_flowable);
        let Some(id) = attribute(xml, "decisionId").or_else(|| attribute(xml, "decisionRef")).or_else(by_field) else {
            return false;
        };
        self.is_implemented = true;
        let id = constant(id).unwrap_or(id);
        let (mut open, mut seen) = (vec![id], FxHashSet::default());
        let (mut expressions, mut own) = (Vec::new(), FxHashSet::default());
        while let Some(id) = open.pop() {
            let found = self.library.decisions.get(id);
            self.found.unseen = self.found.unseen.or(found.is_none().then_some(MISSING_TABLE));
            for &part in found.into_iter().flatten().filter(|&&part| seen.insert(key(part))) {
                if &*part.name == "inputData" {
                    // Camunda draws inputs only to document them, so their names make no variables.
                    let names = part.all("variable").chain([part]).filter_map(|xml| filled(xml, "name"));
                    self.found.add(Role::Mention, names);
                    continue;
                }
                own.extend(filled(part, "id"));
                for inner in descendants(part) {
                    let text = || inner.all("text").map(Xml::text);
                    match &*inner.name {
                        name if REQUIREMENTS.contains(&name) => {
                            open.extend(filled(inner, "href").and_then(|href| href.rsplit('#').next()));
                        }
                        "inputExpression" | "literalExpression" => expressions.extend(text()),
                        "output" if is_flowable => self.found.write(filled(inner, "name")),
                        "output" | "variable" | "formalParameter" => own.extend(filled(inner, "name")),
                        _ => self.found.add(Role::Mention, text()),
                    }
                }
            }
        }
        // The results of required decisions are no variables of the process.
        self.found.locals.extend(own);
        self.found.add(Role::Shown, expressions);
        // Flowable keeps several results in one variable, named as the decision is.
        self.found.results.extend(is_flowable.then(|| id.to_owned()));
        true
    }
}
