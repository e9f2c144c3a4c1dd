//! The activities that order, choose and repeat others.

use super::{ActivityReader, Sort, given, only, yes};
use crate::error::Result;
use crate::formats::bpel::model::{Completion, DatumKind, Decision, ForEach, Kind, Node};
use crate::formats::bpel::rules::broken;
use crate::formats::xml::Xml;
use crate::net::premises::Use;

impl<'a> ActivityReader<'a> {
    pub(super) fn several(&mut self, xml: &'a Xml, expected: &[&str]) -> Result<()> {
        let activities = self.activities_in(xml, expected)?;
        if activities.is_empty() {
            return Err(xml.error(format!("<{}> has no activity", xml.name)));
        }
        activities.into_iter().try_for_each(|child| self.activity(child).map(drop))
    }

    pub(super) fn decision(&self, conditions: impl IntoIterator<Item = Option<&'a Xml>>) -> Result<Decision> {
        let mut decision = Decision::default();
        for condition in conditions {
            decision.opaque |= condition.is_none_or(|condition| condition.text().is_empty());
            if let Some(condition) = condition {
                decision.guard.extend(self.named_in(condition)?);
                decision.guesses.extend(self.guesses_in(condition, &decision.guard, Use::Guard));
            }
        }
        Ok(decision)
    }

    pub(super) fn choice(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        let mut conditions = vec![self.expression(xml, "condition")?];
        self.body(xml, &["condition", "elseif", "else"])?;
        for branch in xml.all("elseif") {
            conditions.push(self.expression(branch, "condition")?);
            self.body(branch, &["condition"])?;
        }
        self.model.activities[node].decision = Some(self.decision(conditions)?);
        let otherwise = only(xml, "else")?.map(|branch| self.body(branch, &[])).transpose()?;
        Ok(Kind::If { has_else: otherwise.is_some() })
    }

    pub(super) fn repetition(&mut self, xml: &'a Xml, node: Node) -> Result<()> {
        self.model.activities[node].decision = Some(self.decision([self.expression(xml, "condition")?])?);
        self.body(xml, &["condition"]).map(drop)
    }

    pub(super) fn for_each(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        let (first, last) = (self.expression(xml, "startCounterValue")?, self.expression(xml, "finalCounterValue")?);
        let branches = self.listed(xml, "completionCondition", "branches")?.first().copied();
        let decision = self.decision([first, last].into_iter().chain(branches.map(Some)))?;
        self.model.activities[node].decision = Some(decision);
        let number = |xml: Option<&Xml>| xml?.text().trim_matches(['\'', '"']).parse::<u32>().ok();
        let count = number(first).zip(number(last)).map(|(first, last)| last.saturating_add(1).saturating_sub(first));
        let successful_only = branches.map(|xml| yes(xml, "successfulBranchesOnly")).transpose()?;
        let completion = successful_only
            .map(|only| Completion { branches: number(branches), successful_only: only.unwrap_or_default() });
        let name = given(xml, "counterName").unwrap_or("counter");
        let mut variables = xml.all("scope").flat_map(|scope| scope.all("variables")).flat_map(|list| &list.children);
        if let Some(twin) = variables.find(|variable| given(variable, "name") == Some(name)) {
            return Err(broken(&twin.origin(), 76, format!("'{name}' is already the counter of the <forEach>")));
        }
        let counter = self.model.add_datum(name, xml.origin(), DatumKind::Implicit, Some(node + 1));
        self.declaring(|reader| {
            reader.declare(Sort::Variable, name, counter);
            reader.body(xml, &["startCounterValue", "finalCounterValue", "completionCondition"])
        })?;
        Ok(Kind::ForEach(ForEach { parallel: yes(xml, "parallel")?.unwrap_or_default(), counter, count, completion }))
    }
}
