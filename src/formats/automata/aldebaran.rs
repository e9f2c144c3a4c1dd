//! Aldebaran `.aut`: `des (initial, edges, states)`, then `(from, "label", to)` for each edge.
//! States are numbers from 0. The labels `i` (CADP) and `tau` (mCRL2) are internal steps.

use super::{Automaton, Edge, filled_lines};
use crate::budget::pace;
use crate::error::Result;
use crate::limits;

pub(super) fn recognises(text: &str) -> bool {
    filled_lines(text).next().is_some_and(|(_, line)| header(line).is_some_and(|rest| rest.starts_with('(')))
}

fn header(line: &str) -> Option<&str> {
    line.split_at_checked(3).filter(|(word, _)| word.eq_ignore_ascii_case("des")).map(|(_, rest)| rest.trim_start())
}

pub(super) fn read(text: &str, automaton: &mut Automaton) -> Result<()> {
    let mut lines = filled_lines(text);
    let (first, head) = lines.next().unwrap_or_default();
    let sizes = header(head).and_then(triple).and_then(|(i, edges, s)| Some((i, edges.parse::<usize>().ok()?, s)));
    let Some((initial, edges, states)) = sizes else {
        return Err(automaton.at(first).error("expected 'des (initial state, transitions, states)', all numbers"));
    };
    if states > limits::NODES {
        return Err(automaton.at(first).error(format!("there are more states than the limit of {}", limits::NODES)));
    }
    for state in 0..states {
        automaton.declare_state(&state.to_string(), first)?;
    }
    let exists = |automaton: &Automaton, state: usize, line| {
        let cause = || format!("there is no state {state}: the header announces {states}, counted from 0");
        if state < states { Ok(state) } else { Err(automaton.at(line).error(cause())) }
    };
    let initial = exists(automaton, initial, first)?;
    automaton.states[initial].initial = true;
    for (line, text) in lines {
        pace()?;
        let Some((from, label, to)) = triple(text) else {
            return Err(automaton.at(line).error("expected a transition: (state, \"label\", state)"));
        };
        let name = label.strip_prefix('"').and_then(|label| label.strip_suffix('"')).unwrap_or(label);
        if name.is_empty() || (name == label && label.contains('"')) {
            return Err(automaton.at(line).error("the label is empty, or its quotes do not match"));
        }
        let event = automaton.event(name, line);
        if matches!(name, "i" | "tau") {
            automaton.events[event].internal = true;
            automaton.events[event].observable = false;
        }
        automaton.edges.push(Edge { from: exists(automaton, from, line)?, event, to: exists(automaton, to, line)? });
    }
    match automaton.edges.len() {
        found if found == edges => Ok(()),
        found => Err(automaton.at(first).error(format!("{edges} transitions are announced, but {found} follow"))),
    }
}

/// `(number, anything, number)`: the middle may hold commas.
fn triple(text: &str) -> Option<(usize, &str, usize)> {
    let (first, rest) = text.strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    let (middle, last) = rest.rsplit_once(',')?;
    Some((first.trim().parse().ok()?, middle.trim(), last.trim().parse().ok()?))
}
