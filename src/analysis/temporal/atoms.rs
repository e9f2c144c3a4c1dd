//! The atoms of a formula, in the user's names. A state may be written `finished(Pay)` or, as
//! Hegedüs does, `Pay = finished`. Conditions on a marking have only the sums of tokens.

use super::cursor::{Cursor, Name};
use super::formula::{ActivityState as A, Atom, LinkState, Operator, Shape, VariableState as V};
use super::unreachable;
use crate::error::{Error, Origin, Result};
use crate::formats::automata;
use crate::names::{self, Pattern};
use crate::net::{ActivityId, BLACK, CellId, Element, Net, Phase};
use crate::policy::select;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
enum State {
    Activity(A),
    Variable(V),
    Unwritten,
    Link(LinkState),
    Marked,
}

const STATES: &[(&[&str], State)] = &[
    (&["startable", "enabled", "fireable"], State::Activity(A::Startable)),
    (&["started"], State::Activity(A::Started)),
    (&["running"], State::Activity(A::Running)),
    (&["finished", "completed"], State::Activity(A::Finished)),
    (&["skipped"], State::Activity(A::Skipped)),
    (&["aborted", "failed"], State::Activity(A::Aborted)),
    (&["fired"], State::Activity(A::Fired)),
    (&["unwritten"], State::Unwritten),
    (&["written"], State::Variable(V::Written)),
    (&["read"], State::Variable(V::Read)),
    (&["misread"], State::Variable(V::Misread)),
    (&["disabled"], State::Link(LinkState::Disabled)),
    (&["unset"], State::Link(LinkState::Unset)),
    (&["true"], State::Link(LinkState::True)),
    (&["false"], State::Link(LinkState::False)),
    (&["marked"], State::Marked),
];

/// Whether a comparison holds where its left side is less than, equal to, and more than its right.
type Comparison = [bool; 3];
const EQUAL: Comparison = [false, true, false];
const UNEQUAL: Comparison = [true, false, true];

fn comparison(cursor: &mut Cursor) -> Option<Comparison> {
    if { *cursor }.eat(&["<->", "<=>", "=>", "<>"]) {
        return None;
    }
    cursor.eat_among(&[
        (&["<=", "≤"], [true, true, false]),
        (&[">=", "≥"], [false, true, true]),
        (&["==", "="], EQUAL),
        (&["!=", "≠", "/="], UNEQUAL),
        (&["<"], [true, false, false]),
        (&[">"], [false, false, true]),
    ])
}

pub(super) fn read(net: &Net, cursor: &mut Cursor, warnings: &mut BTreeSet<String>) -> Result<Shape> {
    if cursor.of_marking {
        return AtomParser { net, cursor, warnings }.inequality();
    }
    if !cursor.at_name() {
        return Err(cursor.expected("an atom, such as finished(NAME) or tokens(NAME) >= 1"));
    }
    AtomParser { net, cursor, warnings }.atom()
}

struct AtomParser<'a, 'c> {
    net: &'a Net,
    cursor: &'a mut Cursor<'c>,
    warnings: &'a mut BTreeSet<String>,
}

/// A weighted sum of cells, and a constant.
type Sum = (Vec<(CellId, i64)>, i64);

impl AtomParser<'_, '_> {
    fn atom(&mut self) -> Result<Shape> {
        let start = *self.cursor;
        let name = self.cursor.name()?;
        let word = start.word().to_lowercase();
        if self.cursor.rest().starts_with('(') && word != "tokens" && !starts_number(&word) {
            return self.call(start, &name);
        }
        if let Some(shape) = self.equation(&name)? {
            return Ok(shape);
        }
        let goes_on = self.cursor.rest().starts_with(['(', '+', '*']) || sign(&mut { *self.cursor }).is_some();
        if goes_on || comparison(&mut { *self.cursor }).is_some() {
            *self.cursor = start;
            return self.inequality();
        }
        Ok(match word.as_str() {
            "true" => Shape::Constant(true),
            "false" => Shape::Constant(false),
            "deadlock" => Shape::Atom(Atom::Deadlock),
            "final" => Shape::Atom(Atom::Final),
            "stuck" => Shape::Apply(
                Operator::And,
                vec![Shape::Atom(Atom::Deadlock).into(), Shape::Atom(Atom::Final).negated().into()],
            ),
            _ => self.bare(&name)?,
        })
    }

    /// `finished(Pay)`, `link(paid)`, `link(paid) = false`.
    fn call(&mut self, mut start: Cursor, function: &Name) -> Result<Shape> {
        if let Some(state) = start.eat_among(STATES) {
            let name = self.cursor.argument()?;
            return self.state(state, &name);
        }
        if !start.eat(&["link"]) {
            let known = STATES.iter().flat_map(|(spellings, _)| *spellings).copied().chain(["link", "tokens"]);
            return Err(self.cursor.error(function.span.clone(), &names::unknown("atom", &function.text, known)));
        }
        let name = self.cursor.argument()?;
        self.equation(&name)?.map_or_else(|| self.state(State::Link(LinkState::True), &name), Ok)
    }

    /// The `= finished` or `!= finished` after `name`, if that is what follows.
    fn equation(&mut self, name: &Name) -> Result<Option<Shape>> {
        let mut ahead = *self.cursor;
        let Some(relation @ (EQUAL | UNEQUAL)) = comparison(&mut ahead) else { return Ok(None) };
        let Some(state) = ahead.eat_among(STATES) else {
            let is_activity = self.places(name).is_err() && self.activities(name).is_ok();
            let known = STATES.iter().flat_map(|(spellings, _)| *spellings).copied();
            let span = ahead.at..ahead.at + ahead.word().len();
            return if is_activity {
                Err(ahead.error(span, &names::unknown("state", ahead.word(), known)))
            } else {
                Ok(None)
            };
        };
        *self.cursor = ahead;
        let shape = self.state(state, name)?;
        Ok(Some(if relation == EQUAL { shape } else { shape.negated() }))
    }

    fn state(&mut self, state: State, name: &Name) -> Result<Shape> {
        let net = self.net;
        Ok(Shape::Atom(match state {
            State::Activity(state) => {
                let activities = self.activities(name)?;
                // Such an atom is never true, so `G !(running(A) & running(B))` would pass for nothing.
                let is_instant = |&id: &ActivityId| !lasts(net, id) && !unreachable::is_dead(net, id);
                if matches!(state, A::Running | A::Aborted)
                    && !activities.iter().any(|&id| lasts(net, id))
                    && activities.iter().any(is_instant)
                {
                    let cause = "this starts and ends in one step, so it is never running or aborted; see startable(…)";
                    return Err(self.refusal(name, cause));
                }
                Atom::Activity(state, activities)
            }
            State::Unwritten => return Ok(self.state(State::Variable(V::Written), name)?.negated()),
            State::Variable(state) => {
                let data = net.colours.entries().filter(|&(id, _)| id != BLACK);
                Atom::Variable(state, self.select("variable", name, data.map(|(id, datum)| (id, &datum.element)))?)
            }
            State::Link(state) => {
                Atom::Link(state, self.select("link", name, net.links.iter().map(|link| &link.element).enumerate())?)
            }
            State::Marked => Atom::AtLeast(self.places(name)?.into_iter().map(|cell| (cell, 1)).collect(), 1),
        }))
    }

    /// A name alone: an activity has just fired, or a place is marked.
    fn bare(&mut self, name: &Name) -> Result<Shape> {
        match (self.state(State::Activity(A::Fired), name), self.state(State::Marked, name)) {
            (Ok(_), Ok(_)) if !self.net.process => {
                Err(self.refusal(name, "this names a place and a transition; write marked(…) or fired(…)"))
            }
            (Ok(shape), _) | (_, Ok(shape)) => Ok(shape),
            (Err(_), Err(_)) if name.text.chars().all(|c| "AEFGX".contains(c)) => {
                Err(self.cursor.expected("a formula"))
            }
            (Err(stepless), Err(_)) => {
                let activities = self.net.activities.iter().map(|activity| &activity.element);
                let elements = activities.chain(self.net.places.iter().map(|place| &place.element));
                self.select("activity or place", name, elements.map(|element| ((), element))).and(Err(stepless))
            }
        }
    }

    fn inequality(&mut self) -> Result<Shape> {
        let mut difference = Sum::default();
        self.sum(1, &mut difference)?;
        if self.cursor.of_marking && comparison(&mut { *self.cursor }).is_none() {
            return Ok(Shape::Atom(Atom::AtLeast(difference.0, 1 - difference.1)));
        }
        let relation = comparison(self.cursor).ok_or_else(|| self.cursor.expected("a comparison, such as >= 1"))?;
        self.sum(-1, &mut difference)?;
        let at_least = |bound: i64| Shape::Atom(Atom::AtLeast(difference.0.clone(), bound - difference.1));
        let equal = || Shape::Apply(Operator::And, vec![at_least(0).into(), at_least(1).negated().into()]);
        Ok(match relation {
            EQUAL => equal(),
            UNEQUAL => equal().negated(),
            [false, or_equal, _] => at_least(i64::from(!or_equal)),
            [true, or_equal, _] => at_least(i64::from(or_equal)).negated(),
        })
    }

    /// Adds `side` times terms such as `2 * tokens(p) - q + 1` to `sum`.
    fn sum(&mut self, side: i64, sum: &mut Sum) -> Result<()> {
        let mut next = Some(1);
        while let Some(direction) = next {
            // The states of an automaton are often numbers, so on its left a condition has numbers only as factors.
            let mut ahead = *self.cursor;
            ahead.advance(ahead.word().bytes().take_while(u8::is_ascii_digit).count());
            let is_name = self.cursor.of_marking && side > 0 && !ahead.rest().starts_with('*');
            let number = if is_name { None } else { self.number()? };
            let factor = side * direction * number.unwrap_or(1);
            if number.is_some() && !self.cursor.eat(&["*"]) {
                sum.1 += factor;
            } else {
                let mut ahead = *self.cursor;
                let is_call = ahead.eat(&["tokens"]) && ahead.rest().starts_with('(');
                if is_call {
                    *self.cursor = ahead;
                }
                let name = if is_call { self.cursor.argument()? } else { self.coloured_name()? };
                sum.0.extend(self.places(&name)?.into_iter().map(|cell| (cell, factor)));
            }
            next = sign(self.cursor);
        }
        Ok(())
    }

    /// `place` or `place:colour`, of which either half may be in quotes.
    fn coloured_name(&mut self) -> Result<Name> {
        let is_bare = !self.cursor.word().is_empty();
        let mut name = self.cursor.name()?;
        let mut lacks_colour = is_bare && name.text.ends_with(':');
        if !lacks_colour && self.cursor.eat(&[":"]) {
            name.text.push(':');
            lacks_colour = true;
        }
        if lacks_colour && self.cursor.at_name() {
            name.text += &self.cursor.name()?.text;
            name.span.end = self.cursor.end;
        }
        Ok(name)
    }

    fn number(&mut self) -> Result<Option<i64>> {
        let word = self.cursor.word();
        if !starts_number(word) {
            return Ok(None);
        }
        let digits = word.split(['*', '-']).next().unwrap_or(word);
        let span = self.cursor.at..self.cursor.at + digits.len();
        let number = digits.parse::<u32>().map_err(|_| self.cursor.error(span, "this number is too large"))?;
        self.cursor.advance(digits.len());
        Ok(Some(number.into()))
    }

    fn activities(&mut self, name: &Name) -> Result<Vec<ActivityId>> {
        let activities = &self.net.activities;
        let found =
            self.select("activity", name, activities.entries().map(|(id, activity)| (id, &activity.element)))?;
        if found.iter().all(|&id| unreachable::is_dead(self.net, id)) {
            self.warnings.insert(format!("'{}' can never start", name.text));
        } else if found.iter().all(|&id| activities[id].modes.is_empty()) {
            let kind = activities[found[0]].kind;
            return Err(self.refusal(name, &format!("this {kind} takes no step of its own; name one that does")));
        }
        Ok(found)
    }

    /// The cells that `name` selects: those of some places, or after a colon those of one colour.
    fn places(&mut self, name: &Name) -> Result<Vec<CellId>> {
        let (net, catalogue) = (self.net, select::places(self.net));
        let pattern = |text: &str| Pattern::new(text, Origin::default());
        let cells = |text: &str| {
            let places: BTreeSet<_> = catalogue.find(&pattern(text)).into_iter().map(|(place, _)| place).collect();
            let cells = net.cells.ids().filter(|&cell| places.contains(&net.cells[cell].place));
            (!places.is_empty()).then(|| cells.collect::<Vec<_>>())
        };
        if let Some(cells) = cells(&name.text) {
            return Ok(cells);
        }
        let mut halves = name.text.match_indices(':').map(|(at, _)| (&name.text[..at], &name.text[at + 1..]));
        if let Some((cells, colour)) = halves.find_map(|(place, colour)| Some((cells(place)?, colour))) {
            let colours = cells.into_iter().map(|cell| (cell, &net.colours[net.cells[cell].colour].element));
            return self.select(
                "colour on that place",
                &Name { text: colour.into(), span: name.span.clone() },
                colours,
            );
        }
        if let Some(warning) = unreachable::end(net, &name.text).filter(|_| !self.cursor.of_marking) {
            self.warnings.insert(warning);
            return Ok(Vec::new());
        }
        let kind = if self.cursor.of_marking && automata::components(net).is_some() { "state" } else { "place" };
        let known = net.places.iter().flat_map(|place| [place.element.name.as_str(), place.element.id.as_str()]);
        Err(self.refusal(name, &names::unknown(kind, &pattern(&name.text).text, known)))
    }

    fn select<'e, I>(
        &self,
        kind: &str,
        name: &Name,
        all: impl Iterator<Item = (I, &'e Element)> + Clone,
    ) -> Result<Vec<I>> {
        let pattern = Pattern::new(&name.text, Origin::default());
        let found: Vec<I> = all.clone().filter(|(_, e)| e.is_named(&pattern)).map(|(id, _)| id).collect();
        if found.is_empty() {
            let known = all.flat_map(|(_, element)| [element.name.as_str(), element.id.as_str()]);
            return Err(self.refusal(name, &names::unknown(kind, &pattern.text, known)));
        }
        Ok(found)
    }

    fn refusal(&self, name: &Name, cause: &str) -> Error {
        self.cursor.error(name.span.clone(), cause)
    }
}

/// Whether the start of `activity` is a step of its own.
pub(super) fn lasts(net: &Net, activity: ActivityId) -> bool {
    net.activities[activity].modes.iter().any(|&mode| net.transition_of(mode).phase == Phase::Start)
}

/// Whether `word` is a number, perhaps run together with what multiplies or follows it.
fn starts_number(word: &str) -> bool {
    word.split(['*', '-']).next().is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
}

fn sign(cursor: &mut Cursor) -> Option<i64> {
    if cursor.rest().starts_with("->") { None } else { cursor.eat_among(&[(&["+"], 1), (&["-"], -1)]) }
}
