//! libFAUDES `.gen`, in its token form (long and short section names), its XML form and the old
//! `<cGenerator>` wrapper.
//!
//! Clocks, guards and acceptance conditions are refused: without them the automaton would have
//! runs that the system lacks, and such a run can hide a leak.

use super::faudes_tokens::{self, Section, Token, skip_blanks};
use super::{Automaton, Edge};
use crate::budget::pace;
use crate::error::{Error, Origin, Result};
use rustc_hash::FxHashMap;

const OBSERVABLE_BIT: u64 = 0x02;
/// Attributes that only supervisory control has a use for.
const CONTROL: [&str; 4] = ["Controllable", "Forcible", "Preemptible", "Colors"];

pub(super) fn recognises(text: &str) -> bool {
    let text = skip_blanks(text);
    text.starts_with("<Generator") || text.starts_with("<cGenerator")
}

pub(super) fn read(text: &str, automaton: &mut Automaton) -> Result<()> {
    let root = faudes_tokens::parse(text, &automaton.origin)?;
    GeneratorReader { automaton, by_index: FxHashMap::default(), has_alphabet: false, has_states: false }
        .generator(&root)
}

struct GeneratorReader<'a> {
    automaton: &'a mut Automaton,
    /// A state has an index, and may have a name too.
    by_index: FxHashMap<u64, usize>,
    /// Where a file declares none, its transitions do.
    has_alphabet: bool,
    has_states: bool,
}

impl GeneratorReader<'_> {
    fn generator(&mut self, generator: &Section) -> Result<()> {
        for (position, (line, token)) in generator.tokens.iter().enumerate() {
            let Token::Section(section) = token else {
                match (position, token) {
                    (0, Token::Name(_)) | (_, Token::Letters(_) | Token::Bits(_)) => continue,
                    _ => return Err(self.unexpected(*line, token, generator)),
                }
            };
            match section.name.as_str() {
                "Generator" => self.generator(section)?,
                "Alphabet" | "A" => self.alphabet(section)?,
                "States" | "S" | "StateSet" => self.states(section)?,
                "TransRel" | "T" | "TransitionRelation" => self.transitions(section)?,
                "InitStates" | "I" => {
                    self.state_set(section)?.into_iter().for_each(|s| self.automaton.states[s].initial = true);
                }
                "MarkedStates" | "M" => {
                    self.state_set(section)?.into_iter().for_each(|s| self.automaton.states[s].marked = true);
                }
                "Observable" => {
                    self.automaton.events.iter_mut().for_each(|event| event.observable = false);
                    for (line, token) in &section.tokens {
                        let event = self.event(*line, token, section)?;
                        self.automaton.events[event].observable = true;
                    }
                }
                name if CONTROL.contains(&name) => {}
                _ => return Err(self.unexpected(*line, token, generator)),
            }
        }
        Ok(())
    }

    fn alphabet(&mut self, alphabet: &Section) -> Result<()> {
        let mut last = None;
        for (line, token) in &alphabet.tokens {
            match (token, last) {
                (Token::Name(name), _) => last = Some(self.automaton.event(name, *line)),
                (Token::Section(event), _) if event.name == "Event" => {
                    let id = self.automaton.event(self.required(event, "name")?, event.line);
                    event.tokens.iter().try_for_each(|(line, token)| self.event_attribute(id, *line, token, event))?;
                }
                (_, Some(event)) => self.event_attribute(event, *line, token, alphabet)?,
                (_, None) => return Err(self.unexpected(*line, token, alphabet)),
            }
        }
        self.has_alphabet = !self.automaton.events.is_empty();
        Ok(())
    }

    fn event_attribute(&mut self, event: usize, line: u32, token: &Token, parent: &Section) -> Result<()> {
        self.automaton.events[event].observable = match token {
            Token::Letters(letters) => !letters.contains('o'),
            Token::Bits(bits) => bits & OBSERVABLE_BIT != 0,
            Token::Section(flag) if flag.name == "Observable" => match flag.attribute("value") {
                None | Some("true" | "1") => true,
                Some("false" | "0") => false,
                Some(other) => return Err(self.error(line, format!("'{other}' is neither true nor false"))),
            },
            Token::Section(flag) if CONTROL.contains(&flag.name.as_str()) => return Ok(()),
            _ => return Err(self.unexpected(line, token, parent)),
        };
        Ok(())
    }

    fn states(&mut self, states: &Section) -> Result<()> {
        for (line, token) in &states.tokens {
            let next = self.automaton.states.len() as u64 + 1;
            match token {
                Token::Number(index) => drop(self.declare(*index, None, *line)?),
                Token::Name(name) => {
                    let indexed = name.rsplit_once('#').and_then(|(name, index)| Some((name, index.parse().ok()?)));
                    let (name, index) = indexed.unwrap_or((name, next));
                    self.declare(index, Some(name), *line)?;
                }
                Token::Section(range) if range.name == "Consecutive" => {
                    self.range(range)?.try_for_each(|index| self.declare(index, None, range.line).map(drop))?;
                }
                Token::Section(state) if state.name == "State" => self.xml_state(state)?,
                _ => self.harmless(*line, token, states)?,
            }
        }
        self.has_states = !self.automaton.states.is_empty();
        Ok(())
    }

    fn xml_state(&mut self, section: &Section) -> Result<()> {
        let state = self.declare(self.number(section, "id")?, section.attribute("name"), section.line)?;
        for (line, token) in &section.tokens {
            match token {
                Token::Section(flag) if flag.name == "Initial" => self.automaton.states[state].initial = true,
                Token::Section(flag) if flag.name == "Marked" => self.automaton.states[state].marked = true,
                _ => self.harmless(*line, token, section)?,
            }
        }
        Ok(())
    }

    fn transitions(&mut self, relation: &Section) -> Result<()> {
        let mut words = Vec::new();
        for (line, token) in &relation.tokens {
            match token {
                Token::Name(_) | Token::Number(_) => words.push((*line, token)),
                Token::Section(edge) if edge.name == "Transition" => {
                    edge.tokens.iter().try_for_each(|(line, token)| self.harmless(*line, token, edge))?;
                    let from = Token::Number(self.number(edge, "x1")?);
                    let event = Token::Name(self.required(edge, "event")?.to_owned());
                    let to = Token::Number(self.number(edge, "x2")?);
                    self.edge([&from, &event, &to].map(|token| (edge.line, token)), relation)?;
                }
                _ => self.harmless(*line, token, relation)?,
            }
            if let [from, event, to] = words[..] {
                self.edge([from, event, to], relation)?;
                words.clear();
            }
        }
        words.first().map_or(Ok(()), |&(line, _)| Err(self.error(line, "this transition lacks its event or target")))
    }

    fn edge(&mut self, [from, event, to]: [(u32, &Token); 3], relation: &Section) -> Result<()> {
        let edge = Edge {
            from: self.state(from.0, from.1, relation)?,
            event: self.event(event.0, event.1, relation)?,
            to: self.state(to.0, to.1, relation)?,
        };
        self.automaton.edges.push(edge);
        Ok(())
    }

    fn state_set(&mut self, set: &Section) -> Result<Vec<usize>> {
        let mut states = Vec::new();
        for (line, token) in &set.tokens {
            match token {
                Token::Section(range) if range.name == "Consecutive" => {
                    for index in self.range(range)? {
                        states.push(self.state(range.line, &Token::Number(index), set)?);
                    }
                }
                _ => states.push(self.state(*line, token, set)?),
            }
        }
        Ok(states)
    }

    fn declare(&mut self, index: u64, name: Option<&str>, line: u32) -> Result<usize> {
        let state = self.automaton.declare_state(name.unwrap_or(&index.to_string()), line)?;
        match self.by_index.insert(index, state) {
            None => Ok(state),
            Some(_) => Err(self.error(line, format!("two states have the index {index}"))),
        }
    }

    fn state(&mut self, line: u32, token: &Token, parent: &Section) -> Result<usize> {
        pace()?;
        match token {
            Token::Number(index) => match self.by_index.get(index) {
                Some(&state) => Ok(state),
                None if self.has_states => Err(self.error(line, format!("no state has the index {index}"))),
                None => self.declare(*index, None, line),
            },
            Token::Name(name) if self.has_states || self.automaton.state_index.contains_key(name) => {
                self.automaton.state(name, line)
            }
            Token::Name(name) => self.automaton.declare_state(name, line),
            _ => Err(self.unexpected(line, token, parent)),
        }
    }

    fn event(&mut self, line: u32, token: &Token, parent: &Section) -> Result<usize> {
        let Token::Name(name) = token else {
            return Err(self.unexpected(line, token, parent));
        };
        if self.has_alphabet && !self.automaton.event_index.contains_key(name) {
            let known = self.automaton.events.iter().map(|event| event.name.as_str());
            return Err(self.error(line, crate::names::unknown("event", name, known)));
        }
        Ok(self.automaton.event(name, line))
    }

    fn range(&self, range: &Section) -> Result<std::ops::RangeInclusive<u64>> {
        match range.tokens[..] {
            [] => Ok(self.number(range, "from")?..=self.number(range, "to")?),
            [(_, Token::Number(from)), (_, Token::Number(to))] if from <= to => Ok(from..=to),
            _ => Err(self.error(range.line, "<Consecutive> needs a first and a last index")),
        }
    }

    fn required<'s>(&self, section: &'s Section, attribute: &str) -> Result<&'s str> {
        let lacking = || self.error(section.line, format!("<{}> lacks the attribute '{attribute}'", section.name));
        section.attribute(attribute).ok_or_else(lacking)
    }

    fn number(&self, section: &Section, attribute: &str) -> Result<u64> {
        let text = self.required(section, attribute)?;
        text.trim().parse().map_err(|_| self.error(section.line, format!("'{text}' is no state index")))
    }

    /// Accepts an attribute of a state or a transition that leaves the runs as they are.
    fn harmless(&self, line: u32, token: &Token, parent: &Section) -> Result<()> {
        match token {
            Token::Letters(_) | Token::Bits(_) => Ok(()),
            Token::Section(section) if CONTROL.contains(&section.name.as_str()) => Ok(()),
            _ => Err(self.unexpected(line, token, parent)),
        }
    }

    fn unexpected(&self, line: u32, token: &Token, parent: &Section) -> Error {
        unexpected(&self.automaton.at(line), token, parent)
    }

    fn error(&self, line: u32, cause: impl Into<String>) -> Error {
        self.automaton.at(line).error(cause)
    }
}

pub(super) fn unexpected(origin: &Origin, token: &Token, parent: &Section) -> Error {
    let what = match token {
        Token::Section(section) => {
            let cause = format!("<{}> is not supported in <{}>: only plain automata are", section.name, parent.name);
            return Origin { line: section.line, ..origin.clone() }.error(cause);
        }
        Token::Name(name) => format!("the name '{name}'"),
        Token::Number(number) => format!("the number {number}"),
        Token::Letters(_) | Token::Bits(_) => "an attribute".to_owned(),
    };
    origin.error(format!("{what} is out of place in <{}>", parent.name))
}
