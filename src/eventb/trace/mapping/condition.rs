//! The tests of a rule: `when`, `allowed` and `denied`.

use super::fields::{spelling, text};
use crate::eventb::trace::Record;
use regex::Regex;
use serde_json::Value as Json;
use wildmatch::WildMatchPattern;

/// Each field must pass one of its tests.
pub(super) struct Condition(Vec<(String, Vec<Test>)>);

enum Test {
    Equals(String),
    Wildcard(WildMatchPattern<'*', '\0'>),
    /// Its named groups become fields.
    Regex(Regex),
}

impl Condition {
    pub(super) fn new(written: &Record) -> Result<Self, String> {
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

    pub(super) fn fields(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(path, _)| path)
    }

    pub(super) fn captures(&self, name: &str) -> bool {
        let has_it =
            |test: &Test| matches!(test, Test::Regex(regex) if regex.capture_names().any(|own| own == Some(name)));
        self.0.iter().flat_map(|(_, tests)| tests).any(has_it)
    }

    pub(super) fn holds(&self, record: &Record) -> bool {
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
    pub(super) fn capture(&self, record: &mut Record, cut: &mut Vec<String>) {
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
