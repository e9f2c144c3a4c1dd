//! A declarative mediator: rules in TOML, of which the first that fits turns a record into an
//! operation or passes over it. A record that no rule fits is an error, never a silent gap.

mod condition;
mod fields;
mod template;

use super::{Entry, Operation, Record, Start, table};
use crate::error::{Origin, Result};
use crate::eventb::spelling::differs;
use crate::formats::source::{Source, line_at};
use condition::Condition;
use fields::{field, spelling, spelt_otherwise};
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use template::Template;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<Spanned<u32>>,
    #[serde(default)]
    constants: Record,
    #[serde(default)]
    state: Record,
    allowed: Option<Spanned<Json>>,
    denied: Option<Spanned<Record>>,
    #[serde(default)]
    tables: BTreeMap<String, Record>,
    #[serde(default)]
    rule: Vec<Spanned<WrittenRule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    #[serde(default)]
    when: Record,
    #[serde(default)]
    ignore: bool,
    event: Option<String>,
    #[serde(default)]
    params: Record,
    #[serde(default)]
    state: Record,
    allowed: Option<Json>,
    denied: Option<Record>,
}

pub(crate) struct Mapping {
    pub(crate) start: Start,
    rules: Vec<Rule>,
    /// The fields that it tests or copies, each once.
    fields: Vec<String>,
}

struct Rule {
    origin: Origin,
    when: Condition,
    /// None if the record is passed over.
    then: Option<Translation>,
}

struct Translation {
    event: Template,
    parameters: Vec<(String, Template)>,
    state: Vec<(String, Template)>,
    decision: Decision,
}

enum Decision {
    Spelled(Template),
    /// Without `denied`, whatever is not allowed is denied.
    Tested {
        allowed: Condition,
        denied: Option<Condition>,
    },
}

impl Mapping {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let text = source.text()?;
        let at = |span: std::ops::Range<usize>| source.origin(line_at(&text, span.start));
        let file: File = toml::from_str(&text).map_err(|e| at(e.span().unwrap_or_default()).error(e.message()))?;
        if let Some(format) = file.format.as_ref().filter(|format| *format.get_ref() != 1) {
            return Err(at(format.span()).error(format!("format {} is unknown; this reads format 1", format.get_ref())));
        }
        if file.rule.is_empty() {
            return Err(source.origin(0).error("the mapping has no [[rule]]"));
        }
        let rule = |written: &Spanned<WrittenRule>| {
            let origin = at(written.span());
            let when = Condition::new(&written.get_ref().when).map_err(|cause| origin.error(cause))?;
            let then = Translation::new(written.get_ref(), &file).map_err(|cause| origin.error(cause))?;
            Ok(Rule { origin, when, then })
        };
        let rules: Vec<Rule> = file.rule.iter().map(rule).collect::<Result<_>>()?;
        let fields = rules.iter().flat_map(Rule::fields).collect::<BTreeSet<_>>().into_iter().cloned().collect();
        let start = Start { origin: source.origin(0), constants: file.constants, state: file.state };
        Ok(Self { start, rules, fields })
    }

    /// A field of `record` that is meant as one of the mapping's. That one would read as empty, so
    /// that a rule is passed over, or a denial taken for a grant.
    fn misspelt_field(&self, record: &Record) -> Option<String> {
        self.fields.iter().filter(|path| field(record, path).is_none()).find_map(|path| {
            let written = spelt_otherwise(record, path).filter(|written| !self.fields.contains(written))?;
            Some(format!("the field {}, which {} names", differs(&written, path), self.start.origin))
        })
    }

    /// `cut` names the fields whose text is incomplete.
    pub(super) fn apply(&self, mut record: Record, mut cut: Vec<String>, at: Origin) -> Result<Option<Entry>> {
        self.misspelt_field(&record).map_or(Ok(()), |cause| Err(at.error(cause)))?;
        // A last rule that ignores all else must not swallow the first state.
        let is_start = Start::is_one(&record) && record.keys().all(|key| Start::PARTS.contains(&key.as_str()));
        let Some(rule) = self.rules.iter().find(|rule| !is_start && rule.when.holds(&record)) else {
            if Start::is_one(&record) {
                return Start::of(record, at).map(|start| Some(Entry::Start(start)));
            }
            let cause = format!(
                "no rule of {} fits {}; add one, if only with ignore = true",
                self.start.origin,
                Json::Object(record)
            );
            return Err(at.error(cause));
        };
        let Some(translation) = &rule.then else { return Ok(None) };
        rule.when.capture(&mut record, &mut cut);
        let operation = match cut.iter().find(|path| translation.fields().any(|field| field == *path)) {
            Some(path) => Err(format!("strace cut the string in '{path}' short; record again with a larger -s")),
            None => translation.apply(&record, at.line),
        };
        operation
            .map(|o| Some(Entry::Operation(o)))
            .map_err(|cause| at.error(format!("{cause} (the rule at {})", rule.origin)))
    }
}

impl Rule {
    fn fields(&self) -> Vec<&String> {
        let mut fields: Vec<&String> = self.when.fields().collect();
        if let Some(then) = &self.then {
            fields.extend(then.fields());
            match &then.decision {
                Decision::Spelled(template) => fields.extend(template.fields()),
                Decision::Tested { allowed, denied } => {
                    fields.extend(allowed.fields().chain(denied.iter().flat_map(Condition::fields)));
                }
            }
        }
        // The groups of its regexes are not the record's.
        fields.retain(|field| !self.when.captures(field));
        fields
    }
}

impl Translation {
    fn new(rule: &WrittenRule, file: &File) -> Result<Option<Self>, String> {
        let event = match (&rule.event, rule.ignore) {
            (Some(event), false) => Template::new(&event.as_str().into(), file)?,
            (None, true) => return Ok(None),
            _ => return Err("a rule has either an `event` or `ignore = true`".into()),
        };
        let templates = |written: &Record| -> Result<Vec<_>, String> {
            written.iter().map(|(name, value)| Ok((name.clone(), Template::new(value, file)?))).collect()
        };
        let denied = rule.denied.as_ref().or(file.denied.as_ref().map(Spanned::get_ref));
        let decision = match rule.allowed.as_ref().or(file.allowed.as_ref().map(Spanned::get_ref)) {
            Some(Json::Object(allowed)) => {
                Decision::Tested { allowed: Condition::new(allowed)?, denied: denied.map(Condition::new).transpose()? }
            }
            Some(other) => Decision::Spelled(Template::new(other, file)?),
            None => return Err("neither the rule nor the file has `allowed`, which finds the system's decision".into()),
        };
        Ok(Some(Self { event, parameters: templates(&rule.params)?, state: templates(&rule.state)?, decision }))
    }

    /// The fields that become part of the operation.
    fn fields(&self) -> impl Iterator<Item = &String> {
        let values = self.parameters.iter().chain(&self.state).map(|(_, template)| template);
        values.chain([&self.event]).flat_map(Template::fields)
    }

    fn apply(&self, record: &Record, line: u32) -> Result<Operation, String> {
        let required = |template: &Template, what: &str| match template.fill(record)? {
            Json::Null => Err(format!("the record lacks the field that gives `{what}`")),
            value => Ok(spelling(&value).into_owned()),
        };
        let allowed = match &self.decision {
            Decision::Spelled(template) => table::decision(&required(template, "allowed")?)?,
            Decision::Tested { allowed, .. } if allowed.holds(record) => true,
            Decision::Tested { denied, .. } if denied.as_ref().is_none_or(|denied| denied.holds(record)) => false,
            Decision::Tested { .. } => return Err("the record fits neither `allowed` nor `denied`".into()),
        };
        let fill = |templates: &[(String, Template)]| -> Result<Record, String> {
            templates.iter().map(|(name, template)| Ok((name.clone(), template.fill(record)?))).collect()
        };
        let (event, parameters, state) = (required(&self.event, "event")?, fill(&self.parameters)?, fill(&self.state)?);
        Ok(Operation { line, event, parameters, allowed, state, tabular: false })
    }
}
