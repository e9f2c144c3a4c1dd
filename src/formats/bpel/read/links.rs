//! A flow's links, and their ends in the activities.

use super::{ActivityReader, Sort, only};
use crate::error::Result;
use crate::formats::bpel::expression;
use crate::formats::bpel::model::{Join, Kind, Link, Node};
use crate::formats::bpel::rules::broken;
use crate::formats::xml::Xml;
use crate::net::{Element, NoteKind};

impl<'a> ActivityReader<'a> {
    pub(super) fn flow(&mut self, xml: &'a Xml, flow: Node) -> Result<Kind> {
        let first = self.model.links.len();
        for link in self.listed(xml, "links", "link")? {
            let name = link.required("name")?.trim();
            if !self.declare(Sort::Link, name, self.model.links.len()) {
                return Err(broken(&link.origin(), 64, format!("this flow declares the link '{name}' twice")));
            }
            let element = Element::new("", name, link.origin());
            let (sources, targets, failures) = Default::default();
            self.model.links.push(Link { element, flow, sources, targets, condition: None, failures });
        }
        let links = first..self.model.links.len();
        self.several(xml, &["links"])?;
        Ok(Kind::Flow(links))
    }

    pub(super) fn link_ends(&mut self, xml: &'a Xml, node: Node) -> Result<()> {
        for source in self.listed(xml, "sources", "source")?.into_iter().chain(xml.all("source")) {
            let name = source.required("linkName")?.trim();
            let link = self.resolve(source, Sort::Link, name)?;
            if self.model.links[link].sources.contains(&node) {
                return Err(broken(&source.origin(), 68, format!("the link '{name}' leaves this activity twice")));
            }
            self.refuse_old_attribute(source, "transitionCondition", "transitionCondition")?;
            self.leaf(source, &["transitionCondition"])?;
            let condition = only(source, "transitionCondition")?;
            self.model.links[link].condition = condition.map(|_| self.decision([condition])).transpose()?;
            self.model.links[link].sources.push(node);
            self.model.activities[node].sources.push(link);
        }
        self.refuse_old_attribute(xml, "joinCondition", "joinCondition")?;
        let targets = only(xml, "targets")?;
        targets.map(|targets| self.leaf(targets, &["target", "joinCondition"])).transpose()?;
        let mut names = Vec::new();
        for target in targets.into_iter().chain([xml]).flat_map(|list| list.all("target")) {
            let name = target.required("linkName")?.trim();
            let link = self.resolve(target, Sort::Link, name)?;
            if self.model.links[link].targets.contains(&node) {
                return Err(broken(&target.origin(), 69, format!("the link '{name}' enters this activity twice")));
            }
            self.model.links[link].targets.push(node);
            self.model.activities[node].targets.push(link);
            names.push(name);
        }
        if let Some(condition) = targets.map(|targets| only(targets, "joinCondition")).transpose()?.flatten() {
            let join = expression::join(condition.text(), &names).map_err(|name| {
                broken(&condition.origin(), 73, format!("the join condition names '{name}', which is no incoming link"))
            })?;
            if matches!(join, Join::Free) {
                let text = "this join condition is not plain Boolean logic, so it can come out either way";
                self.model.note(NoteKind::Abstraction, "free-join", condition.origin(), text);
            }
            self.model.activities[node].join = Some(join);
        }
        Ok(())
    }
}
