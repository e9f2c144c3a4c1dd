//! A known leak that the policy accepts, with the reason.

use super::document::Item;
use super::requirement_of;
use crate::criteria::Criterion;
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::Element;
use serde::{Deserialize, Serialize};

/// What a violation breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Rule {
    SeparationOfDuty,
    ChineseWall,
    #[serde(untagged)]
    Flow(Criterion),
}

impl Rule {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Criterion::ALL.map(Self::Flow).into_iter().chain([Self::SeparationOfDuty, Self::ChineseWall])
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Flow(criterion) => criterion.fmt(f),
            other => write!(f, "{other:?}"),
        }
    }
}

/// A violation in the terms of the user's file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Breach<'a> {
    pub(crate) rule: Rule,
    pub(crate) source: &'a Element,
    pub(crate) target: &'a Element,
    pub(crate) via: Option<&'a Element>,
    /// The gateway, where `via` is one of its flows.
    pub(crate) decision: Option<&'a Element>,
}

impl<'a> Breach<'a> {
    /// What identifies it within its part. Several places may share an id, and so several leaks a key.
    pub(crate) fn key(&self) -> (Rule, &'a str, &'a str, Option<&'a str>) {
        (self.rule, &self.source.id, &self.target.id, self.via.map(|via| via.id.as_str()))
    }
}

/// What it leaves out matches anything.
#[derive(Clone, Debug)]
pub(crate) struct Waiver {
    pub(crate) reason: String,
    pub(crate) origin: Origin,
    rules: Vec<Rule>,
    requirement: Vec<Pattern>,
    source: Vec<Pattern>,
    target: Vec<Pattern>,
    via: Vec<Pattern>,
    message: Vec<Pattern>,
}

impl Waiver {
    pub(super) fn read(item: &Item) -> Result<Self> {
        let fields = item.fields(&["criterion", "requirement", "source", "target", "via", "message", "reason"])?;
        let names: Vec<_> = Rule::all().map(|rule| (rule.to_string(), rule)).collect();
        let names: Vec<_> = names.iter().map(|(name, rule)| (name.as_str(), *rule)).collect();
        let waiver = Self {
            reason: fields.required("reason")?.pattern()?.text,
            origin: item.origin.clone(),
            rules: fields.list("criterion", |item| item.choice("criterion", &names))?,
            requirement: fields.patterns("requirement")?,
            source: fields.patterns("source")?,
            target: fields.patterns("target")?,
            via: fields.patterns("via")?,
            message: fields.patterns("message")?,
        };
        if waiver.names().next().is_none() {
            return Err(item.origin.error(
                "a waiver needs a 'source', a 'target', a 'via' or a 'message', or it would hide new leaks too",
            ));
        }
        Ok(waiver)
    }

    /// Those of elements.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Pattern> {
        [&self.source, &self.target, &self.via, &self.message].into_iter().flatten()
    }

    pub(crate) fn names_messages(&self) -> bool {
        !self.message.is_empty()
    }

    pub(crate) fn targets(&self, element: &Element) -> bool {
        self.target.iter().any(|name| element.is_named(name))
    }

    /// Whether it covers nothing but reads of data that it names.
    pub(crate) fn is_for_one_read(&self) -> bool {
        self.rules == [Rule::Flow(Criterion::NoRead)] && !self.source.is_empty()
    }

    /// Whether it covers the violation, by whichever messages that is seen.
    pub(crate) fn covers(&self, requirement: &str, breach: &Breach) -> bool {
        self.message.is_empty() && self.fits(requirement, breach)
    }

    pub(crate) fn covers_message(&self, requirement: &str, breach: &Breach, message: &Element) -> bool {
        self.message.iter().any(|name| message.is_named(name)) && self.fits(requirement, breach)
    }

    /// A waiver of a strong criterion covers the weak one, which is the same leak.
    fn fits(&self, requirement: &str, breach: &Breach) -> bool {
        let strong = match breach.rule {
            Rule::Flow(criterion) => Rule::Flow(criterion.strong()),
            other => other,
        };
        // A violation is listed once, whichever of its requirement's labellings have it.
        let requirement = requirement_of(requirement);
        let is_meant = |name: &Pattern| name.matches(requirement, "") || requirement_of(&name.text) == requirement;
        let selects = |patterns: &[Pattern], element: Option<&Element>| {
            patterns.is_empty() || element.is_some_and(|e| patterns.iter().any(|p| e.is_named(p)))
        };
        (self.rules.is_empty() || self.rules.contains(&breach.rule) || self.rules.contains(&strong))
            && (self.requirement.is_empty() || self.requirement.iter().any(is_meant))
            && selects(&self.source, Some(breach.source))
            && selects(&self.target, Some(breach.target))
            && (selects(&self.via, breach.via) || selects(&self.via, breach.decision))
    }
}
