//! Writing an element's name, and further tables, into a policy.

use super::Policy;
use super::select::{self, Catalogue};
use crate::error::{Error, Result};
use crate::formats::source::Source;
use crate::names::{self, Pattern};
use crate::net::{ActivityId, ColourId, Element, Id, Net, SubjectId};

/// A TOML string. JSON's escapes are TOML's.
pub(crate) fn quote(text: &str) -> String {
    names::spelt(&serde_json::Value::from(text).to_string(), |c| format!("\\u{:04X}", u32::from(c))).into_owned()
}

/// The display name if that selects nothing else, else the id; in quotes.
pub(super) fn key<I: Id>(catalogue: &Catalogue<I>, element: &Element) -> String {
    let name = element.display();
    let others = |name| catalogue.find(&Pattern::new(name, Default::default())).iter().any(|(_, e)| e.id != element.id);
    quote(if name.contains('*') || others(name) { &element.id } else { name })
}

/// How a policy names the elements of one net.
pub(crate) struct Spelling<'a> {
    activities: Catalogue<'a, ActivityId>,
    data: Catalogue<'a, ColourId>,
    subjects: Catalogue<'a, SubjectId>,
}

impl<'a> Spelling<'a> {
    pub(crate) fn new(net: &'a Net) -> Self {
        Self { activities: select::activities(net), data: select::data(net), subjects: select::subjects(net) }
    }

    pub(crate) fn activity(&self, id: ActivityId) -> String {
        key(&self.activities, self.activities.element(id))
    }

    pub(crate) fn datum(&self, id: ColourId) -> String {
        key(&self.data, self.data.element(id))
    }

    pub(crate) fn subject(&self, id: SubjectId) -> String {
        key(&self.subjects, self.subjects.element(id))
    }
}

impl Policy {
    /// The policy whose text is this one's, followed by `tables`, which are `[[release]]` and `[[deny]]` tables.
    pub(crate) fn followed_by<'t>(&self, tables: impl IntoIterator<Item = &'t str>) -> Result<Self> {
        let name = self.files.first().map_or("policy.toml", |file| &file.path);
        let tables: String = tables.into_iter().map(|table| format!("\n{table}")).collect();
        let parse = |text: &str| {
            let text = if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
            Self::parse(&Source::new(name, text + &tables)?)
        };
        // Nothing can be added to a list that is written in any other way, so the text is then laid out anew.
        parse(&self.text).or_else(|_| {
            let as_list = |(key, value): (String, toml::Value)| match (key.to_lowercase(), value) {
                (key, table @ toml::Value::Table(_)) if ["release", "deny"].contains(&&*key) => {
                    (key, vec![table].into())
                }
                other => other,
            };
            let whole: toml::Table = self.text.parse().map_err(|error| Error::usage(format!("{name}: {error}")))?;
            let whole =
                whole.into_iter().map(as_list).filter(|(_, value)| value.as_array().is_none_or(|a| !a.is_empty()));
            parse(&whole.collect::<toml::Table>().to_string())
        })
    }
}
