//! A declarative mediator: rules in TOML, of which the first that fits turns a record into an
//! operation or passes over it. A record that no rule fits is an error, never a silent gap.

use super::{Entry, Operation, Record, Start, table};
use crate::error::{Origin, Result};
use crate::formats::source::{Source, line_at};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;
use wildmatch::WildMatchPattern;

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

/// Each field must pass one of its tests.
struct Condition(Vec<(String, Vec<Test>)>);

enum Test {
    Equals(String),
    Wildcard(WildMatchPattern<'*', '\0'>),
    /// Its named groups become fields.
    Regex(Regex),
}

enum Template {
    Fixed(Json),
    Text(Vec<Piece>),
    List(Vec<Template>),
}

enum Piece {
    Literal(String),
    /// A field, and the table in which it is looked up.
    Field(String, Option<(String, Record)>),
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
        let rules = file.rule.iter().map(rule).collect::<Result<_>>()?;
        Ok(Self { start: Start { origin: source.origin(0), constants: file.constants, state: file.state }, rules })
    }

    /// `cut` names the fields whose text is incomplete.
    pub(super) fn apply(&self, mut record: Record, mut cut: Vec<String>, at: Origin) -> Result<Option<Entry>> {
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
        let operation = match cut.iter().find(|path| translation.uses(path)) {
            Some(path) => Err(format!("strace cut the string in '{path}' short; record again with a larger -s")),
            None => translation.apply(&record, at.line),
        };
        operation
            .map(|o| Some(Entry::Operation(o)))
            .map_err(|cause| at.error(format!("{cause} (the rule at {})", rule.origin)))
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

    fn uses(&self, path: &str) -> bool {
        self.event.uses(path) || self.parameters.iter().chain(&self.state).any(|(_, template)| template.uses(path))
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

/// The value at a path such as `args.1`.
fn field<'a>(record: &'a Record, path: &str) -> Option<&'a Json> {
    let nested = || {
        let (first, rest) = path.split_once('.')?;
        rest.split('.').try_fold(record.get(first)?, |value, key| match value {
            Json::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })
    };
    record.get(path).or_else(nested).filter(|value| !value.is_null())
}

fn spelling(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// A field that is absent reads as empty.
fn text<'a>(record: &'a Record, path: &str) -> Cow<'a, str> {
    field(record, path).map(spelling).unwrap_or_default()
}

impl Condition {
    fn new(written: &Record) -> Result<Self, String> {
        let mut fields = Vec::new();
        for (path, value) in written {
            match value {
                // TOML reads the bare key `args.1` as a table in a table.
                Json::Object(inner) if !inner.contains_key("regex") => {
                    fields
                        .extend(Self::new(inner)?.0.into_iter().map(|(rest, tests)| (format!("{path}.{rest}"), tests)));
                }
                Json::Array(options) => {
                    fields.push((path.clone(), options.iter().map(Test::new).collect::<Result<_, _>>()?))
                }
                _ => fields.push((path.clone(), vec![Test::new(value)?])),
            }
        }
        Ok(Self(fields))
    }

    fn holds(&self, record: &Record) -> bool {
        self.0.iter().all(|(path, tests)| {
            let text = text(record, path);
            tests.iter().any(|test| match test {
                Test::Equals(wanted) => *wanted == text,
                Test::Wildcard(pattern) => pattern.matches(&text),
                Test::Regex(regex) => regex.is_match(&text),
            })
        })
    }

    /// A group that reaches the dots of a field that is `cut` is so too.
    fn capture(&self, record: &mut Record, cut: &mut Vec<String>) {
        let mut captured: Vec<(String, Json)> = Vec::new();
        for (path, tests) in &self.0 {
            let text = text(record, path);
            let matched = tests.iter().find_map(|test| match test {
                Test::Regex(regex) => Some((regex, regex.captures(&text)?)),
                _ => None,
            });
            if let Some((regex, groups)) = matched {
                let group = |name: &str| Some((name.to_owned(), groups.name(name)?.as_str().into()));
                captured.extend(regex.capture_names().flatten().filter_map(group));
                if cut.contains(path) {
                    let reaches_dots = |name: &&str| {
                        groups.name(name).is_some_and(|group| {
                            let after = text[group.end()..].trim_start_matches('"');
                            group.as_str().contains("...") || after.starts_with("...")
                        })
                    };
                    cut.extend(regex.capture_names().flatten().filter(reaches_dots).map(str::to_owned));
                }
            }
        }
        record.extend(captured);
    }
}

impl Test {
    fn new(written: &Json) -> Result<Self, String> {
        match written {
            Json::Object(table) => match table.get("regex").and_then(Json::as_str).filter(|_| table.len() == 1) {
                Some(regex) => Regex::new(regex).map(Self::Regex).map_err(|e| crate::names::collapse(&e.to_string())),
                None => Err("a test is a text, a list of tests, or { regex = '…' }".into()),
            },
            Json::String(text) if text.contains('*') => Ok(Self::Wildcard(WildMatchPattern::new(text))),
            other => Ok(Self::Equals(spelling(other).into_owned())),
        }
    }
}

impl Template {
    fn new(written: &Json, file: &File) -> Result<Self, String> {
        let mut rest = match written {
            Json::String(text) if text.contains("${") => text.as_str(),
            Json::Array(items) => {
                return items.iter().map(|item| Self::new(item, file)).collect::<Result<_, _>>().map(Self::List);
            }
            other => return Ok(Self::Fixed(other.clone())),
        };
        let mut pieces = Vec::new();
        while let Some((before, after)) = rest.split_once("${") {
            let (inner, after) = after.split_once('}').ok_or_else(|| format!("a ${{ is never closed in {written}"))?;
            let lookup = |name: &str| match file.tables.get(name) {
                Some(table) => Ok((name.to_owned(), table.clone())),
                None => Err(crate::names::unknown("table", name, file.tables.keys().map(String::as_str))),
            };
            let (path, table) = inner.split_once('|').map_or((inner, None), |(path, table)| (path, Some(table.trim())));
            pieces.extend((!before.is_empty()).then(|| Piece::Literal(before.to_owned())));
            pieces.push(Piece::Field(path.trim().to_owned(), table.map(lookup).transpose()?));
            rest = after;
        }
        pieces.extend((!rest.is_empty()).then(|| Piece::Literal(rest.to_owned())));
        Ok(Self::Text(pieces))
    }

    fn uses(&self, path: &str) -> bool {
        match self {
            Self::Fixed(_) => false,
            Self::Text(pieces) => pieces.iter().any(|piece| matches!(piece, Piece::Field(own, _) if own == path)),
            Self::List(items) => items.iter().any(|item| item.uses(path)),
        }
    }

    /// Null if the record lacks a field, so that the oracle sees a missing parameter.
    fn fill(&self, record: &Record) -> Result<Json, String> {
        let pieces = match self {
            Self::Fixed(value) => return Ok(value.clone()),
            Self::List(items) => return items.iter().map(|item| item.fill(record)).collect(),
            Self::Text(pieces) => pieces,
        };
        let mut filled = String::new();
        for piece in pieces {
            match piece {
                Piece::Literal(text) => filled += text,
                Piece::Field(path, table) => {
                    let Some(value) = field(record, path).map(spelling) else { return Ok(Json::Null) };
                    filled += &match table {
                        None => value,
                        Some((name, table)) => {
                            let found = table.get(&*value).or_else(|| table.get("*"));
                            spelling(found.ok_or_else(|| format!("the table '{name}' has no entry '{value}'"))?)
                        }
                    };
                }
            }
        }
        Ok(filled.into())
    }
}
