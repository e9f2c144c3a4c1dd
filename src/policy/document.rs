//! TOML values that know their line, so that every fault in a policy can name it.

use crate::error::{Error, Origin, Result};
use crate::formats::source::Source;
use crate::names::{self, Pattern};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(super) struct Document<'a> {
    source: &'a Source,
    line_starts: Vec<usize>,
    root: DeValue<'a>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(source: &'a Source, text: &'a str) -> Result<Self> {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut document = Self { source, line_starts, root: DeValue::Boolean(false) };
        let table = DeTable::parse(text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            document.origin(at).error(syntax_fault(text, at, error.message()))
        })?;
        document.root = DeValue::Table(table.into_inner());
        Ok(document)
    }

    pub(super) fn root(&self) -> Item<'_> {
        Item { document: self, key: "the policy", value: &self.root, origin: self.source.origin(0) }
    }

    fn origin(&self, offset: usize) -> Origin {
        self.source.origin(self.line_starts.partition_point(|&start| start <= offset) as u32)
    }
}

fn syntax_fault(text: &str, at: usize, message: &str) -> String {
    if text.trim_start().starts_with('<') {
        return "this is XML, but a policy is a TOML file".to_owned();
    }
    if text.get(at..).is_some_and(|rest| rest.starts_with('\u{a0}')) {
        return "this is a no-break space; TOML takes only plain ones".to_owned();
    }
    if message.contains("duplicate") {
        return "this name or table is given twice".to_owned();
    }
    format!("this is not TOML: {message} (values, and names with spaces or signs, go in straight quotes)")
}

/// A value, with the key that it stands under.
#[derive(Clone)]
pub(super) struct Item<'a> {
    document: &'a Document<'a>,
    pub(super) key: &'a str,
    value: &'a DeValue<'a>,
    pub(super) origin: Origin,
}

impl<'a> Item<'a> {
    fn child(&self, key: &'a str, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { document: self.document, key, value: value.get_ref(), origin: self.document.origin(value.span().start) }
    }

    fn expected(&self, what: &str) -> Error {
        let hint = if self.value.is_table() { " (a name with a dot goes in quotes)" } else { "" };
        let found = self.value.type_str();
        self.origin.error(format!("'{}' must be {what}, but its type is {found}{hint}", self.key))
    }

    pub(super) fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a text in quotes"))
    }

    pub(super) fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn number(&self) -> Result<usize> {
        let number = self.value.as_integer().and_then(|n| usize::from_str_radix(n.as_str(), n.radix()).ok());
        number.ok_or_else(|| self.expected("a whole number, 0 or more"))
    }

    /// The one of `choices` that it names, in any letter case.
    pub(super) fn choice<T: Copy>(&self, kind: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text()?.trim().replace(['_', ' '], "-");
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word));
        let known = choices.iter().map(|&(name, _)| name);
        found.map(|&(_, value)| value).ok_or_else(|| self.origin.error(names::unknown(kind, &word, known)))
    }

    pub(super) fn key_pattern(&self) -> Pattern {
        Pattern::new(self.key, self.origin.clone())
    }

    pub(super) fn pattern(&self) -> Result<Pattern> {
        let pattern = Pattern::new(self.text()?, self.origin.clone());
        if pattern.text.is_empty() {
            return Err(self.origin.error(format!("'{}' is empty", self.key)));
        }
        Ok(pattern)
    }

    /// A list's items. Anything else stands for the list of just itself.
    pub(super) fn list(&self) -> Vec<Self> {
        match self.value.as_array() {
            Some(items) => items.iter().map(|item| self.child(self.key, item)).collect(),
            None => vec![self.clone()],
        }
    }

    pub(super) fn patterns(&self) -> Result<Vec<Pattern>> {
        self.list().iter().map(Self::pattern).collect()
    }

    /// A table's entries, in the file's order.
    pub(super) fn entries(&self) -> Result<Vec<Self>> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        Ok(entries.into_iter().map(|(key, value)| self.child(key.get_ref(), value)).collect())
    }

    /// A table whose keys are all among `known`, in any letter case.
    pub(super) fn fields(&self, known: &[&'static str]) -> Result<Fields<'a>> {
        let mut items: Vec<(&str, Self)> = Vec::new();
        for item in self.entries()? {
            let Some(&name) = known.iter().find(|name| name.eq_ignore_ascii_case(item.key)) else {
                let unknown = names::unknown("table or key here", item.key, known.iter().copied());
                return Err(item.origin.error(unknown));
            };
            if items.iter().any(|&(other, _)| other == name) {
                return Err(item.origin.error(format!("'{name}' is given twice")));
            }
            items.push((name, item));
        }
        Ok(Fields { owner: self.clone(), items })
    }
}

pub(super) struct Fields<'a> {
    owner: Item<'a>,
    items: Vec<(&'static str, Item<'a>)>,
}

impl<'a> Fields<'a> {
    pub(super) fn get(&self, name: &str) -> Option<&Item<'a>> {
        self.items.iter().find(|&&(key, _)| key == name).map(|(_, item)| item)
    }

    pub(super) fn required(&self, name: &str) -> Result<&Item<'a>> {
        self.get(name).ok_or_else(|| self.owner.origin.error(format!("this {} lacks '{name}'", self.owner.key)))
    }

    pub(super) fn optional<T>(&self, name: &str, read: impl FnOnce(&Item<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub(super) fn patterns(&self, name: &str) -> Result<Vec<Pattern>> {
        Ok(self.optional(name, Item::patterns)?.unwrap_or_default())
    }

    /// Reads each entry of the table `name`, which may be absent.
    pub(super) fn table<T>(&self, name: &str, read: impl FnMut(&Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.optional(name, Item::entries)?.unwrap_or_default().iter().map(read).collect()
    }

    /// Reads each item of the list `name`, which may be absent.
    pub(super) fn list<T>(&self, name: &str, read: impl FnMut(&Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.get(name).map(Item::list).unwrap_or_default().iter().map(read).collect()
    }
}
