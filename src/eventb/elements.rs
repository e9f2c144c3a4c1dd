//! The elements of the carrier sets, by name.
//!
//! A set is open while nothing says what its elements are: any name is then one of them. Names that
//! the state no longer holds are forgotten, so a trace of ever new names needs no more memory.

use super::maths::Value;
use super::spelling;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Names are not forgotten while a set has fewer than this.
const FEW: usize = 1024;

#[derive(Default)]
pub(super) struct Carrier {
    elements: FxHashMap<String, Value>,
    pub(super) closed: bool,
    /// The size at which unused names are next looked for.
    crowded: usize,
    made: u32,
    /// The names that the model and its constants have for elements, by [`spelling::key`].
    watched: FxHashMap<String, Vec<String>>,
    /// Each name that became an element, with the watched one that it is like.
    pub(super) lookalikes: Vec<(String, String)>,
}

impl Carrier {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.elements.get(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.elements.keys().map(String::as_str)
    }

    /// From now on, a new element whose name is like this one is listed in `lookalikes`.
    pub(super) fn watch(&mut self, name: &str) {
        self.watched.entry(spelling::key(name)).or_default().push(name.to_owned());
    }

    pub(super) fn watch_elements(&mut self) {
        let names: Vec<String> = self.elements.keys().filter(|_| !self.closed).cloned().collect();
        names.iter().for_each(|name| self.watch(name));
    }

    /// The element called `name`, which an open set gains if it lacks it.
    pub(super) fn admit(&mut self, name: &str) -> Option<Value> {
        if self.closed || self.elements.contains_key(name) {
            return self.get(name).cloned();
        }
        if self.elements.len() >= self.crowded.max(FEW) {
            self.elements.retain(|_, element| is_in_use(element));
            self.crowded = 2 * self.elements.len();
        }
        let like = (!self.watched.is_empty()).then(|| self.watched.get(&spelling::key(name))).flatten();
        if let Some(known) = like.filter(|known| known.iter().all(|known| known != name)).and_then(|k| k.iter().min()) {
            self.lookalikes.push((name.to_owned(), known.clone()));
        }
        self.made = self.made.checked_add(1)?;
        let element = Value::Element(self.made, Rc::new(name.to_owned()));
        self.elements.insert(name.to_owned(), element.clone());
        Some(element)
    }

    /// Fixes the elements. Fails with a name that is in use and not among them.
    pub(super) fn close(&mut self, all: &[Value]) -> Result<(), String> {
        self.closed = true;
        let strangers = self.elements.extract_if(|_, element| all.binary_search(element).is_err());
        strangers.filter(|(_, element)| is_in_use(element)).map(|(name, _)| name).min().map_or(Ok(()), Err)
    }
}

fn is_in_use(element: &Value) -> bool {
    matches!(element, Value::Element(_, name) if Rc::strong_count(name) > 1)
}
