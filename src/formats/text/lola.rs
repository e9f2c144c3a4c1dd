//! LoLA's place/transition nets, and Anica's, in which `HIGH`, `LOW` or `DOWN` follows a
//! transition's name.

use super::{Comments, Scanner, add_place, add_transition, draft_of};
use crate::budget::pace;
use crate::error::{Origin, Result};
use crate::formats::draft::{Draft, count};
use crate::formats::source::Source;
use crate::net::{BLACK, Bag, Label, Level, Net, NoteKind, TransitionId};

const COMMENTS: Comments = &[("{", "}"), ("/*", "*/")];

fn in_name(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !",;:(){}".contains(c)
}

pub(crate) fn recognises(text: &str) -> bool {
    let mut scanner = Scanner::new(text, Origin::default(), COMMENTS);
    let word = scanner.advance(scanner.peek(in_name).len());
    // A table's header may start with "place" too.
    ["PLACE", "SORT", "FUNCTION"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
        && !scanner.rest.starts_with([',', ';'])
}

pub(crate) fn compile(source: &Source) -> Result<Net> {
    let text = super::lines_of(source)?;
    let scanner = Scanner::new(&text, source.origin(1), COMMENTS);
    let any_case = !scanner.rest.starts_with("PLACE");
    let mut parser = Parser { scanner, any_case, draft: draft_of(source), fair: false };
    parser.net()?;
    if parser.scanner.in_comment {
        return Err(parser.scanner.expected("the comment's end"));
    }
    parser.draft.finish()
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    /// Where the file writes its keywords in capitals, a place may be called "safe" or "marking".
    any_case: bool,
    draft: Draft,
    /// Whether a fair transition was met.
    fair: bool,
}

impl<'a> Parser<'a> {
    fn keyword(&mut self, keyword: &str) -> bool {
        let word = self.scanner.peek(in_name);
        (word == keyword || (self.any_case && word.eq_ignore_ascii_case(keyword))) && self.scanner.eat(word)
    }

    /// A keyword where no name can stand.
    fn plain_keyword(&mut self, keyword: &str) -> bool {
        let word = self.scanner.peek(in_name);
        word.eq_ignore_ascii_case(keyword) && self.scanner.eat(word)
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        let word = self.scanner.peek(in_name).to_uppercase();
        if ["SORT", "FUNCTION", "VAR", "GUARD"].contains(&word.as_str()) {
            let cause = format!("{word} belongs to a high-level net; have LoLA unfold it to a place/transition net");
            return Err(self.scanner.origin.error(cause));
        }
        if self.plain_keyword(keyword) { Ok(()) } else { Err(self.scanner.expected(keyword)) }
    }

    fn word(&mut self, what: &str) -> Result<(&'a str, Origin)> {
        let origin = self.scanner.origin.clone();
        match self.scanner.peek(in_name).len() {
            0 => Err(self.scanner.expected(what)),
            length => Ok((self.scanner.advance(length), origin)),
        }
    }

    /// Items between commas, up to a semicolon.
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.scanner.eat(";") {
            pace()?;
            item(self)?;
            if !self.scanner.eat(",") && !self.scanner.rest.starts_with(';') {
                return Err(self.scanner.expected("',' or ';'"));
            }
        }
        Ok(())
    }

    fn net(&mut self) -> Result<()> {
        self.expect("PLACE")?;
        while !self.keyword("MARKING") {
            // SAFE promises a bound to LoLA's store of states. It holds nothing back.
            if self.keyword("SAFE") && !self.scanner.eat(":") {
                let (bound, at) = self.word("a bound")?;
                count(bound, "a bound", &at)?;
                self.scanner.expect(":")?;
            }
            self.list(|parser| {
                let (name, at) = parser.word("a place or MARKING")?;
                add_place(&mut parser.draft, name, &at).map(drop)
            })?;
        }
        self.draft.net.initial[0] = self.tokens()?;
        while !self.scanner.rest.is_empty() {
            let at = self.scanner.origin.clone();
            if self.plain_keyword("FORMULA") || self.plain_keyword("ANALYSE") {
                return self.task(&at);
            }
            self.transition()?;
        }
        Ok(())
    }

    /// LoLA 1 lets its question follow the net.
    fn task(&mut self, at: &Origin) -> Result<()> {
        while !self.scanner.rest.is_empty() {
            if self.keyword("CONSUME") {
                return Err(at.error("a task for LoLA must come after the last transition"));
            }
            let sign = self.scanner.rest.chars().next().map_or(0, char::len_utf8);
            self.scanner.advance(self.scanner.peek(in_name).len().max(sign));
        }
        self.draft.net.note(NoteKind::Note, "task-not-read", at, "the task for LoLA after the net is not read");
        Ok(())
    }

    fn tokens(&mut self) -> Result<Bag> {
        let mut tokens = Bag::new();
        self.list(|parser| {
            let (name, at) = parser.word("a place")?;
            let place = parser.draft.place(name, &at)?;
            let amount = if parser.scanner.eat(":") { count(parser.word("a number")?.0, "a count", &at)? } else { 1 };
            tokens.push((parser.draft.net.cell(place, BLACK), amount));
            Ok(())
        })?;
        Ok(tokens)
    }

    fn transition(&mut self) -> Result<()> {
        pace()?;
        self.expect("TRANSITION")?;
        let (name, at) = self.word("a transition's name")?;
        let id = add_transition(&mut self.draft, name, &at)?;
        self.confidence(id, &at);
        if self.plain_keyword("WEAK") || self.plain_keyword("STRONG") {
            self.expect("FAIR")?;
            if !std::mem::replace(&mut self.fair, true) {
                let text = "fairness is not assumed, so the net has unfair runs too";
                self.draft.net.note(NoteKind::Abstraction, "fairness-ignored", &at, text);
            }
        }
        self.expect("CONSUME")?;
        self.draft.arcs[id].plain.takes = self.tokens()?;
        self.expect("PRODUCE")?;
        self.draft.arcs[id].plain.gives = self.tokens()?;
        Ok(())
    }

    /// Anica's `HIGH` is a secret of a High subject, and its `LOW` an observer.
    fn confidence(&mut self, id: TransitionId, at: &Origin) {
        let (subject, label) = if self.plain_keyword("HIGH") {
            (Some(("high", Level::High)), Some(Label::High))
        } else if self.plain_keyword("LOW") {
            (Some(("low", Level::Low)), None)
        } else {
            (None, self.plain_keyword("DOWN").then_some(Label::Downgrade))
        };
        self.draft.net.transitions[id].label = label;
        if let Some((name, clearance)) = subject {
            let subject = self.draft.subject(name, at);
            self.draft.net.subjects[subject].clearance = Some(clearance);
            self.draft.net.transitions[id].subject = Some(subject);
        }
    }
}
