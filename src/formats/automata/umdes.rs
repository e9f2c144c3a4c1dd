//! UMDES `.fsm`: the number of states, then for each state a line `name marked edges` and a line
//! `event target c|uc o|uo` for each edge. The first state is the initial one.

use super::{Automaton, Edge, filled_lines};
use crate::budget::pace;
use crate::error::Result;
use crate::net::NoteKind;

/// MDESops saves an automaton without states as blank lines.
pub(super) fn recognises(text: &str) -> bool {
    filled_lines(text).next().is_none_or(|(_, line)| line.parse::<usize>().is_ok())
}

pub(super) fn read(text: &str, automaton: &mut Automaton) -> Result<()> {
    let mut lines = filled_lines(text);
    let Some((count_line, count)) = lines.next() else {
        let saved_blank = !text.is_empty() && automaton.origin.file.ends_with(".fsm");
        return if saved_blank { Ok(()) } else { Err(automaton.origin.error("the file is empty")) };
    };
    let mut edges = Vec::new();
    while let Some((line, header)) = lines.next() {
        if header.eq_ignore_ascii_case("EVENTS") {
            for (line, text) in lines.by_ref() {
                let [name, control, sight] = fields(text)[..] else {
                    return Err(automaton.at(line).error("expected an event: its name, c or uc, and o or uo"));
                };
                event(automaton, [name, control, sight], line)?;
            }
            break;
        }
        let (from, degree) = state(automaton, header, line)?;
        for found in 0..degree {
            let next = lines.next().map(|(line, text)| (line, fields(text)));
            let Some((line, fields)) = next.filter(|(_, fields)| matches!(fields.len(), 4 | 5)) else {
                let name = &automaton.states[from].name;
                return Err(automaton.at(line).error(format!(
                    "the state '{name}' announces {degree} transitions, but only {found} lines of the form \
                     'event target c|uc o|uo' follow"
                )));
            };
            if let Some(probability) = fields.get(4) {
                check_probability(automaton, probability, line)?;
            }
            edges.push((from, event(automaton, [fields[0], fields[2], fields[3]], line)?, fields[1], line));
        }
    }
    let found = automaton.states.len();
    if count.parse() != Ok(found) {
        return Err(automaton.at(count_line).error(format!("{count} states are announced, but {found} follow")));
    }
    for (from, event, target, line) in edges {
        let to = automaton.state(target, line)?;
        automaton.edges.push(Edge { from, event, to });
    }
    Ok(())
}

/// Tabs separate the fields, so names may hold spaces. A line typed without tabs splits at spaces.
fn fields(line: &str) -> Vec<&str> {
    if line.contains('\t') {
        line.split('\t').map(str::trim).filter(|field| !field.is_empty()).collect()
    } else {
        line.split_whitespace().collect()
    }
}

/// Declares the state, and gives it with the number of its edges.
fn state(automaton: &mut Automaton, header: &str, line: u32) -> Result<(usize, usize)> {
    if let [name, marked @ ("0" | "1"), degree] = fields(header)[..]
        && let Ok(degree) = degree.parse()
    {
        let state = automaton.declare_state(name, line)?;
        automaton.states[state].initial = state == 0;
        automaton.states[state].marked = marked == "1";
        return Ok((state, degree));
    }
    Err(automaton.at(line).error(
        "expected a state: its name, 0 or 1 for its marking, and its number of transitions; \
         does the state before it announce too few?",
    ))
}

fn event(automaton: &mut Automaton, [name, control, sight]: [&str; 3], line: u32) -> Result<usize> {
    pace()?;
    if !["c", "uc"].iter().any(|word| control.eq_ignore_ascii_case(word)) {
        return Err(automaton.at(line).error(format!("expected c or uc, but found '{control}'")));
    }
    let observable = match sight {
        "o" | "O" => true,
        "0" => {
            automaton.note(NoteKind::Warning, "zero-for-o", line, "the digit 0 is read as the letter o".into());
            true
        }
        _ if sight.eq_ignore_ascii_case("uo") => false,
        _ => return Err(automaton.at(line).error(format!("expected o or uo, but found '{sight}'"))),
    };
    let event = automaton.event(name, line);
    let first = automaton.events[event].line;
    if first != line && automaton.events[event].observable != observable {
        let cause = format!("the event '{name}' is '{sight}' here, but not in line {first}");
        return Err(automaton.at(line).error(cause));
    }
    automaton.events[event].observable = observable;
    Ok(event)
}

/// An edge that cannot happen would pass for an innocent explanation, and so hide a leak.
fn check_probability(automaton: &mut Automaton, text: &str, line: u32) -> Result<()> {
    if !text.parse().is_ok_and(|p: f64| p > 0.0 && p <= 1.0) {
        return Err(automaton.at(line).error(format!("'{text}' is no probability above 0 and at most 1")));
    }
    let text = "probabilities are left out: every transition counts as possible";
    automaton.note(NoteKind::Note, "probabilities", line, text.into());
    Ok(())
}
