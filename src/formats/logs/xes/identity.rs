//! Which of an event's attributes say what happened, and in which case.
//!
//! A log may declare classifiers: lists of keys whose values together identify an event or a trace.
//! It may also declare keys as global, which promises that every event has them. The value in such
//! a declaration is for tools that make new events, and never stands in for a missing one.

use crate::formats::logs::{Lifecycle, Options};
use rustc_hash::FxHashMap;

const NAME: &str = "concept:name";
const LIFECYCLE: &str = "lifecycle:transition";

/// What stands above the first trace.
#[derive(Default)]
pub(super) struct Header {
    /// The global keys of events, with the values of their declarations.
    pub(super) globals: FxHashMap<String, String>,
    pub(super) classifiers: Vec<Classifier>,
}

pub(super) struct Classifier {
    pub(super) name: String,
    pub(super) keys: String,
    pub(super) of_traces: bool,
}

/// Keys, by their positions among the [`Values`].
type Keys = Vec<usize>;

/// The attributes of one event or trace, as far as they matter. An empty one is missing.
#[derive(Clone, Default)]
pub(super) struct Values(Vec<(String, String)>);

impl Values {
    fn position(&mut self, key: &str) -> usize {
        self.0.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            self.0.push((key.to_owned(), String::new()));
            self.0.len() - 1
        })
    }

    pub(super) fn slot(&mut self, key: &str) -> Option<&mut String> {
        self.0.iter_mut().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().for_each(|(_, value)| value.clear());
    }

    /// Joins the values with `+`, as ProM names the classes of events. False if one is missing.
    fn identity(&self, keys: &Keys, joined: &mut String) -> bool {
        joined.clear();
        keys.iter().all(|&key| {
            joined.extend([if joined.is_empty() { "" } else { "+" }, &self.0[key].1]);
            !self.0[key].1.is_empty()
        })
    }
}

pub(super) struct Identities {
    /// Has a place for each key that matters.
    pub(super) blank: Values,
    /// The ways to name an event's activity, the most usual first. Once one has given a name that the
    /// model knows, only that one is left.
    activities: Vec<Keys>,
    /// Likewise for the case of a trace, and of an event that stands in none.
    traces: Vec<Keys>,
    loose_events: Vec<Keys>,
    lifecycle: usize,
    globals: FxHashMap<String, String>,
}

impl Header {
    /// Keys stand between spaces. One with a space in it is in single quotes or, in older logs, global.
    fn keys(&self, text: &str) -> Vec<String> {
        /// No key without quotes has more words.
        const WORDS: usize = 16;
        let mut keys = Vec::new();
        for (number, part) in text.split('\'').enumerate() {
            let words: Vec<&str> = if number % 2 == 1 { vec![part] } else { part.split_whitespace().collect() };
            let mut rest = &words[..];
            while !rest.is_empty() {
                let is_global = |&count: &usize| self.globals.contains_key(&rest[..count].join(" "));
                let count = (2..=rest.len().min(WORDS)).rev().find(is_global).unwrap_or(1);
                keys.push(rest[..count].join(" "));
                rest = &rest[count..];
            }
        }
        keys
    }

    pub(super) fn identities(self, options: &Options) -> Identities {
        let mut blank = Values::default();
        let lifecycle = blank.position(LIFECYCLE);
        // A flag names a key or a classifier. Without it, every classifier may serve.
        let mut ways = |flag: &Option<String>, of_traces: bool| {
            let is_meant =
                |c: &&Classifier| c.of_traces == of_traces && flag.as_ref().is_none_or(|name| *name == c.name);
            let lists = self.classifiers.iter().filter(is_meant).map(|classifier| self.keys(&classifier.keys));
            let lists = [vec![flag.as_deref().unwrap_or(NAME).to_owned()]].into_iter().chain(lists);
            lists.map(|keys| keys.iter().map(|key| blank.position(key)).collect()).collect::<Vec<Keys>>()
        };
        let (whole, mut traces) = (ways(&options.activity_column, false), ways(&options.case_column, true));
        traces.retain(|keys| !keys.is_empty());
        // An event's own name is not that of its case.
        let loose_events = traces[usize::from(options.case_column.is_none())..].to_vec();
        let bare = |keys: &Keys| keys.iter().copied().filter(|&key| key != lifecycle).collect();
        let activities = whole.iter().flat_map(|keys| [bare(keys), keys.clone()]).filter(|keys| !keys.is_empty());
        Identities { activities: activities.collect(), blank, traces, loose_events, lifecycle, globals: self.globals }
    }
}

impl Identities {
    /// Writes the case into `case`. False if the attributes do not give one.
    pub(super) fn case(&self, values: &Values, of_trace: bool, case: &mut String) -> bool {
        if of_trace { &self.traces } else { &self.loose_events }.iter().any(|keys| values.identity(keys, case))
    }

    /// Writes the event's activity into `name`.
    pub(super) fn activity(
        &mut self,
        event: &Values,
        is_known: impl Fn(&str) -> bool,
        name: &mut String,
    ) -> Result<Lifecycle, String> {
        if self.activities.len() > 1
            && let Some(known) = self.activities.iter().find(|keys| event.identity(keys, name) && is_known(name))
        {
            self.activities = vec![known.clone()];
        }
        let Some(keys) = self.activities.iter().find(|keys| event.identity(keys, name)) else {
            let lacking = self.activities[0].iter().map(|&key| &event.0[key]).find(|(_, value)| value.is_empty());
            let cause = self.lacks(lacking.map_or(NAME, |(key, _)| key));
            return Err(format!("{cause}; --activity-column names another key or a classifier"));
        };
        let declared = || self.globals.get(LIFECYCLE).map_or(Lifecycle::Complete, |value| Lifecycle::of(value));
        match event.0[self.lifecycle].1.as_str() {
            // The model has an activity for this very transition, such as "Pay+start".
            _ if keys.contains(&self.lifecycle) => Ok(Lifecycle::Complete),
            // Some tools would fill in the declared value, and others would not.
            "" if declared() != Lifecycle::Complete => Err(self.lacks(LIFECYCLE)),
            value => Ok(Lifecycle::of(value)),
        }
    }

    fn lacks(&self, key: &str) -> String {
        let promise = ", which <global> promises of every event (the value there is no default)";
        format!("the event has no '{key}'{}", if self.globals.contains_key(key) { promise } else { "" })
    }
}
