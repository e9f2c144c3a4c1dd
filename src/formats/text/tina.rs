//! TINA's `.net` format. A net is the sum of its declarations: a node exists once it is named, and
//! repeated arcs and markings add up.

use super::{Comments, Scanner, add_place, add_transition, draft_of, find_transition};
use crate::budget::pace;
use crate::error::{Origin, Result};
use crate::formats::draft::{Draft, Node, Priority, count};
use crate::formats::source::Source;
use crate::names;
use crate::net::{BLACK, Net, PlaceId, TransitionId};

const COMMENTS: Comments = &[("#", "\n")];
const KEYWORDS: [&str; 6] = ["net", "tr", "pl", "pr", "nt", "lb"];

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '\''
}

pub(crate) fn recognises(text: &str) -> bool {
    let mut scanner = Scanner::new(text, Origin::default(), COMMENTS);
    let word = scanner.advance(scanner.peek(in_name).len());
    KEYWORDS.contains(&word.to_lowercase().as_str()) && scanner.rest.starts_with(|c| in_name(c) || c == '{')
}

pub(crate) fn compile(source: &Source) -> Result<Net> {
    let text = super::lines_of(source)?;
    let scanner = Scanner::new(&text, source.origin(1), COMMENTS);
    let any_case = !KEYWORDS.contains(&scanner.peek(in_name));
    let mut parser = Parser { scanner, any_case, draft: draft_of(source), timed: None };
    while !parser.scanner.rest.is_empty() {
        parser.declaration()?;
    }
    let Parser { mut draft, timed, .. } = parser;
    if let Some(at) = timed {
        // In a timed net a priority binds only while both may fire. Kept without time, it would forbid runs.
        let ranked = !std::mem::take(&mut draft.priorities).is_empty();
        draft.ignore_time(if ranked { "intervals, and the priorities that depend on them" } else { "intervals" }, &at);
    }
    draft.finish()
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    /// Where the file writes its keywords as TINA does, a place may be called "PL".
    any_case: bool,
    draft: Draft,
    /// The first interval that constrains anything.
    timed: Option<Origin>,
}

impl Parser<'_> {
    fn next_keyword(&self) -> Option<&'static str> {
        let word = self.scanner.peek(in_name);
        KEYWORDS.into_iter().find(|&keyword| word == keyword || (self.any_case && word.eq_ignore_ascii_case(keyword)))
    }

    fn at_name(&self) -> bool {
        self.scanner.rest.starts_with(|c| in_name(c) || c == '{') && self.next_keyword().is_none()
    }

    fn name(&mut self) -> Result<(String, Origin)> {
        pace()?;
        let at = self.scanner.origin.clone();
        if !self.at_name() {
            return Err(self.scanner.expected("a name"));
        }
        let Some(quoted) = self.scanner.rest.strip_prefix('{') else {
            return Ok((self.scanner.advance(self.scanner.peek(in_name).len()).to_owned(), at));
        };
        let (mut name, mut characters) = (String::new(), quoted.chars());
        loop {
            match characters.next() {
                Some('}') => break,
                Some('\\') => name.extend(characters.next()),
                Some(c) => name.push(if c.is_control() { ' ' } else { c }),
                None => return Err(at.error("this '{' is never closed")),
            }
        }
        self.scanner.advance(self.scanner.rest.len() - characters.as_str().len());
        Ok((name, at))
    }

    fn place(&mut self) -> Result<PlaceId> {
        let (name, at) = self.name()?;
        match self.draft.find(&name) {
            Some(Node::Place(place)) => Ok(place),
            _ => add_place(&mut self.draft, &name, &at),
        }
    }

    fn transition(&mut self) -> Result<TransitionId> {
        let (name, at) = self.name()?;
        find_transition(&self.draft, &name).map_or_else(|| add_transition(&mut self.draft, &name, &at), Ok)
    }

    fn declaration(&mut self) -> Result<()> {
        let keyword = self.next_keyword().ok_or_else(|| self.scanner.expected("one of net, tr, pl, pr, nt and lb"))?;
        self.scanner.advance(keyword.len());
        match keyword {
            "net" => self.draft.net.name = self.name()?.0,
            "tr" => {
                let transition = self.transition()?;
                self.optional_label(Node::Transition(transition))?;
                self.interval()?;
                self.arcs(|parser, before| parser.place().and_then(|place| parser.arc(place, transition, before)))?;
            }
            "pl" => {
                let place = self.place()?;
                self.optional_label(Node::Place(place))?;
                if self.scanner.eat("(") {
                    let tokens = (self.draft.net.cell(place, BLACK), self.number()?);
                    self.draft.net.initial[0].push(tokens);
                    self.scanner.expect(")")?;
                }
                self.arcs(|parser, before| parser.transition().and_then(|other| parser.arc(place, other, !before)))?;
            }
            "pr" => self.priority()?,
            "lb" => {
                let (name, at) = self.name()?;
                let node = find_transition(&self.draft, &name).map(Node::Transition).or(self.draft.find(&name));
                self.label(node.ok_or_else(|| at.error(self.draft.unknown("place or transition", &name)))?)?;
            }
            _ => (0..3).try_for_each(|_| self.name().map(drop))?,
        }
        Ok(())
    }

    fn optional_label(&mut self, node: Node) -> Result<()> {
        if self.scanner.eat(":") { self.label(node) } else { Ok(()) }
    }

    fn label(&mut self, node: Node) -> Result<()> {
        let label = names::collapse(&self.name()?.0);
        let net = &mut self.draft.net;
        match node {
            Node::Place(place) => net.places[place].element.name = label,
            Node::Transition(id) => net.activities[net.transitions[id].activity].element.name = label,
        }
        Ok(())
    }

    fn interval(&mut self) -> Result<()> {
        let at = self.scanner.origin.clone();
        let closed = self.scanner.eat("[");
        if !closed && !self.scanner.eat("]") {
            return Ok(());
        }
        let mut bounds = [""; 2];
        for (bound, signs) in bounds.iter_mut().zip([&[","][..], &["[", "]"]]) {
            *bound = self.scanner.advance(self.scanner.peek(|c| c.is_ascii_digit() || c == 'w').len());
            if bound.is_empty() || !signs.iter().any(|sign| self.scanner.eat(sign)) {
                return Err(self.scanner.expected("an interval such as [0,w[ or [2,5]"));
            }
        }
        if !closed || bounds != ["0", "w"] {
            self.timed.get_or_insert(at);
        }
        Ok(())
    }

    /// The two sides of an arrow, if there is one; `arc` learns whether it stands before it.
    fn arcs(&mut self, arc: impl Fn(&mut Self, bool) -> Result<()>) -> Result<()> {
        if !self.at_name() && !self.scanner.rest.starts_with("->") {
            return Ok(());
        }
        while self.at_name() {
            arc(self, true)?;
        }
        self.scanner.expect("->")?;
        while self.at_name() {
            arc(self, false)?;
        }
        Ok(())
    }

    fn arc(&mut self, place: PlaceId, transition: TransitionId, taken: bool) -> Result<()> {
        if self.scanner.rest.starts_with('!') {
            return Err(self.scanner.origin.error("a stopwatch arc has no meaning without time, and is not read"));
        }
        let signs: &[&str] = if taken { &["?-", "?", "*"] } else { &["*"] };
        let sign = signs.iter().copied().find(|sign| self.scanner.eat(sign));
        let weight = if sign.is_some() { self.number()? } else { 1 };
        let (cell, arcs) = (self.draft.net.cell(place, BLACK), &mut self.draft.arcs[transition]);
        match sign {
            Some("?-") => arcs.inhibitors.push((place, weight)),
            Some("?") => arcs.tests.push((cell, weight)),
            _ if taken => arcs.plain.takes.push((cell, weight)),
            _ => arcs.plain.gives.push((cell, weight)),
        }
        Ok(())
    }

    /// A letter after the digits stands for a power of a thousand.
    fn number(&mut self) -> Result<u32> {
        let at = self.scanner.origin.clone();
        let word = self.scanner.advance(self.scanner.peek(in_name).len());
        let scaled = "KMGTPE".chars().zip(1..).find_map(|(letter, power)| {
            word.strip_suffix(letter)
                .filter(|digits| !digits.is_empty())
                .map(|digits| digits.to_owned() + &"000".repeat(power))
        });
        count(scaled.as_deref().unwrap_or(word), "a count", &at)
    }

    fn priority(&mut self) -> Result<()> {
        let left = self.transitions()?;
        let descending = self.scanner.eat(">");
        if !descending && !self.scanner.eat("<") {
            return Err(self.scanner.expected("'>' or '<'"));
        }
        let right = self.transitions()?;
        let (higher, lower) = if descending { (left, right) } else { (right, left) };
        self.draft.priorities.push(Priority { higher, lower });
        Ok(())
    }

    fn transitions(&mut self) -> Result<Vec<TransitionId>> {
        let mut transitions = vec![self.transition()?];
        while self.at_name() {
            transitions.push(self.transition()?);
        }
        Ok(transitions)
    }
}
