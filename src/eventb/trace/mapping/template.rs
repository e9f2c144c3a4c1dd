//! The values of a rule, in which `${field}` and `${field|table}` stand for parts of a record.

use super::File;
use super::fields::{field, spelling};
use crate::eventb::trace::Record;
use serde_json::Value as Json;

pub(super) enum Template {
    Fixed(Json),
    Text(Vec<Piece>),
    List(Vec<Template>),
}

pub(super) enum Piece {
    Literal(String),
    /// A field, and the table in which it is looked up.
    Field(String, Option<(String, Record)>),
}

impl Template {
    pub(super) fn new(written: &Json, file: &File) -> Result<Self, String> {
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

    pub(super) fn fields(&self) -> Vec<&String> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Text(pieces) => pieces
                .iter()
                .filter_map(|piece| if let Piece::Field(path, _) = piece { Some(path) } else { None })
                .collect(),
            Self::List(items) => items.iter().flat_map(Self::fields).collect(),
        }
    }

    /// Null if the record lacks a field, so that the oracle sees a missing parameter.
    pub(super) fn fill(&self, record: &Record) -> Result<Json, String> {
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
