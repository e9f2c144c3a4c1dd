//! JSON in which no object has a key twice. The usual reading keeps the last value and drops the other.

use super::Record;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

pub(super) fn value(text: &[u8]) -> serde_json::Result<Json> {
    serde_json::from_slice(text).map(|Strict(value)| value)
}

pub(super) fn record(text: &str) -> serde_json::Result<Record> {
    match serde_json::from_str(text)? {
        Strict(Json::Object(record)) => Ok(record),
        // Read again for the parser's own complaint, which has the position.
        Strict(_) => serde_json::from_str(text),
    }
}

struct Strict(Json);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Json;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Strict(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let mut record = Record::new();
        while let Some(key) = entries.next_key::<String>()? {
            match record.entry(key) {
                serde_json::map::Entry::Vacant(free) => free.insert(entries.next_value::<Strict>()?.0),
                taken => return Err(A::Error::custom(format!("the key \"{}\" stands twice", taken.key()))),
            };
        }
        Ok(Json::Object(record))
    }
}
