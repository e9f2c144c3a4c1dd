//! A known leak that the policy accepts, with the reason.

use super::document::Item;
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
}

impl Waiver {
    pub(super) fn read(item: &Item) -> Result<Self> {
        let fields = item.fields(&["criterion", "requirement", "source", "target", "via", "reason"])?;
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
        };
        if waiver.source.is_empty() && waiver.target.is_empty() && waiver.via.is_empty() {
            return Err(item
                .origin
                .error("a waiver needs a 'source', a 'target' or a 'via', or it would hide new leaks too"));
        }
        Ok(waiver)
    }

    /// A waiver of a strong criterion covers the weak one, which is the same leak.
    pub(crate) fn covers(&self, requirement: &str, breach: &Breach) -> bool {
        let strong = match breach.rule {
            Rule::Flow(criterion) => Rule::Flow(criterion.strong()),
            other => other,
        };
        let selects = |patterns: &[Pattern], element: Option<&Element>| {
            patterns.is_empty() || element.is_some_and(|e| patterns.iter().any(|p| p.matches(&e.id, &e.name)))
        };
        (self.rules.is_empty() || self.rules.contains(&breach.rule) || self.rules.contains(&strong))
            && (self.requirement.is_empty() || self.requirement.iter().any(|name| name.matches(requirement, "")))
            && selects(&self.source, Some(breach.source))
            && selects(&self.target, Some(breach.target))
            && selects(&self.via, breach.via)
    }
}
