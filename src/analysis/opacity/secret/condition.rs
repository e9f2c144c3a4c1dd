//! Conditions on a marking, such as `won & bids:Bid + late >= 2`.

use super::words::Words;
use crate::error::{Origin, Result};
use crate::formats::automata;
use crate::names::Pattern;
use crate::net::{CellId, Net};
use crate::policy::select;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    /// These cells hold this many tokens together, or more.
    AtLeast(Vec<CellId>, u32),
    Not(Box<Self>),
    All(Vec<Self>),
}

impl Condition {
    /// One of these places is marked.
    pub(super) fn any_of(net: &Net, places: &[Pattern]) -> Result<Self> {
        Ok(Self::AtLeast(cells(net, places)?, 1))
    }

    pub(super) fn parse(net: &Net, text: &str, origin: &Origin) -> Result<Self> {
        let mut words = Words::new(text, origin);
        let condition = disjunction(net, &mut words)?;
        words.end().map(|()| condition)
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }
}

fn cells(net: &Net, patterns: &[Pattern]) -> Result<Vec<CellId>> {
    let catalogue = select::places(net);
    let mut chosen = net.places.map(|_| false);
    for pattern in patterns {
        let found = catalogue.find(pattern);
        if found.is_empty() {
            let known = net.places.iter().flat_map(|place| [place.element.id.as_str(), place.element.name.as_str()]);
            return Err(pattern.unmatched(if automata::components(net).is_some() { "state" } else { "place" }, known));
        }
        found.into_iter().for_each(|(place, _)| chosen[place] = true);
    }
    Ok(net.cells.ids().filter(|&cell| chosen[net.cells[cell].place]).collect())
}

fn disjunction(net: &Net, words: &mut Words) -> Result<Condition> {
    let mut negations = vec![conjunction(net, words)?.negated()];
    while words.take(&["||", "|", "or"]) {
        negations.push(conjunction(net, words)?.negated());
    }
    Ok(Condition::All(negations).negated())
}

fn conjunction(net: &Net, words: &mut Words) -> Result<Condition> {
    let mut parts = vec![literal(net, words)?];
    while words.take(&["&&", "&", "and"]) {
        parts.push(literal(net, words)?);
    }
    Ok(Condition::All(parts))
}

fn literal(net: &Net, words: &mut Words) -> Result<Condition> {
    if words.take(&["!", "not"]) {
        return Ok(words.nested(|words| literal(net, words))?.negated());
    }
    if words.take(&["("]) {
        let inner = words.nested(|words| disjunction(net, words))?;
        return words.require(")").map(|()| inner);
    }
    let mut sum = term(net, words)?;
    while words.take(&["+"]) {
        sum.extend(term(net, words)?);
    }
    let at_least = |count| Condition::AtLeast(sum.clone(), count);
    let exactly = |count| Condition::All(vec![at_least(count), at_least(count + 1).negated()]);
    Ok(match ["<=", ">=", "==", "!=", "<", ">", "="].into_iter().find(|sign| words.take(&[sign])) {
        None => at_least(1),
        Some(">=") => at_least(words.number()?),
        Some(">") => at_least(words.number()? + 1),
        Some("<") => at_least(words.number()?).negated(),
        Some("<=") => at_least(words.number()? + 1).negated(),
        Some("!=") => exactly(words.number()?).negated(),
        Some(_) => exactly(words.number()?),
    })
}

/// `place`, or `place:colour`.
fn term(net: &Net, words: &mut Words) -> Result<Vec<CellId>> {
    let mut cells = cells(net, &[words.name()?])?;
    if words.take(&[":"]) {
        let pattern = words.name()?;
        let is_named = |colour: &crate::net::Colour| pattern.matches(&colour.element.id, &colour.element.name);
        let known: Vec<_> = cells.iter().map(|&cell| net.colours[net.cells[cell].colour].element.display()).collect();
        cells.retain(|&cell| is_named(&net.colours[net.cells[cell].colour]));
        if cells.is_empty() {
            return Err(pattern.unmatched("colour on that place", known));
        }
    }
    Ok(cells)
}
