//! Reaching into a record by a path such as `user.id`.

use crate::eventb::spelling::alike;
use crate::eventb::trace::Record;
use serde_json::Value as Json;
use std::borrow::Cow;

/// The value at a path such as `args.1`.
pub(super) fn field<'a>(record: &'a Record, path: &str) -> Option<&'a Json> {
    let nested = || {
        let (first, rest) = path.split_once('.')?;
        rest.split('.').try_fold(record.get(first)?, |value, key| match value {
            Json::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })
    };
    record.get(path).or_else(nested).filter(|value| !value.is_null())
}

/// The path of a field of `record` that differs from `path` only in spelling.
pub(super) fn spelt_otherwise(record: &Record, path: &str) -> Option<String> {
    record.keys().find(|key| alike(key, path)).cloned().or_else(|| {
        let (first, rest) = path.split_once('.')?;
        let (key, inner) =
            record.iter().find(|(key, value)| value.is_object() && (*key == first || alike(key, first)))?;
        let inner = inner.as_object()?;
        let rest =
            if key != first && field(inner, rest).is_some() { rest.to_owned() } else { spelt_otherwise(inner, rest)? };
        Some(format!("{key}.{rest}"))
    })
}

pub(super) fn spelling(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// A field that is absent reads as empty.
pub(super) fn text<'a>(record: &'a Record, path: &str) -> Cow<'a, str> {
    field(record, path).map(spelling).unwrap_or_default()
}
