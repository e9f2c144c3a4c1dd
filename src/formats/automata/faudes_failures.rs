//! libFAUDES's maps of failure types.

use super::faudes::unexpected;
use super::faudes_tokens::{self, Token};
use crate::error::{Origin, Result};
use crate::formats::source::Source;

/// A kind of fault, and the events that are one.
pub(crate) struct FailureType {
    pub(crate) name: String,
    pub(crate) events: Vec<(String, Origin)>,
    /// It lists events that must follow a fault before anyone has to detect it.
    pub(crate) has_indicators: bool,
}

/// Reads a `<FailureTypes>` map.
pub(crate) fn failure_types(source: &Source) -> Result<Vec<FailureType>> {
    let root = faudes_tokens::parse(&source.text()?, &source.origin(0))?;
    let mut types: Vec<FailureType> = Vec::new();
    for (line, token) in &root.tokens {
        match (token, types.last_mut()) {
            (Token::Name(name), _) => {
                types.push(FailureType { name: name.clone(), events: Vec::new(), has_indicators: false });
            }
            (Token::Section(list), Some(last)) if list.name == "FailureEvents" => {
                for (line, token) in &list.tokens {
                    let Token::Name(event) = token else {
                        return Err(unexpected(&source.origin(*line), token, list));
                    };
                    last.events.push((event.clone(), source.origin(*line)));
                }
            }
            (Token::Section(list), Some(last)) if list.name == "IndicatorEvents" => {
                last.has_indicators |= !list.tokens.is_empty();
            }
            _ => return Err(unexpected(&source.origin(*line), token, &root)),
        }
    }
    if types.is_empty() || types.iter().any(|kind| kind.events.is_empty()) {
        return Err(source.origin(root.line).error("expected failure types, each with its <FailureEvents>"));
    }
    Ok(types)
}
