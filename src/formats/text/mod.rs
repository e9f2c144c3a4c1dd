//! Nets in plain text: LoLA's format with Anica's labels, and TINA's.

pub(super) mod lola;
pub(super) mod tina;

use super::draft::{Draft, Node};
use super::source::Source;
use crate::error::{Error, Origin, Result};
use crate::net::{BLACK, Element, PlaceId, TransitionId};

/// What opens a comment, and what closes it.
type Comments = &'static [(&'static str, &'static str)];

/// A position in a text. It never rests on white space or in a comment.
#[derive(Clone)]
struct Scanner<'a> {
    rest: &'a str,
    origin: Origin,
    comments: Comments,
    /// Whether the text ends within a comment. `origin` is then where that opens.
    in_comment: bool,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, origin: Origin, comments: Comments) -> Self {
        let mut scanner = Self { rest: text, origin, comments, in_comment: false };
        scanner.advance(0);
        scanner
    }

    /// Takes this many bytes.
    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, mut rest) = self.rest.split_at(length);
        loop {
            rest = rest.trim_start();
            let opened = self.comments.iter().find_map(|&(open, close)| Some((rest.strip_prefix(open)?, close)));
            let Some((comment, close)) = opened else { break };
            rest = match comment.split_once(close) {
                Some((_, after)) => after,
                None if close == "\n" => "",
                None => {
                    self.in_comment = true;
                    break;
                }
            };
        }
        let passed = &self.rest[..self.rest.len() - rest.len()];
        // What is missing at the end is missing in the last line that holds anything.
        if !rest.is_empty() {
            self.origin.line += passed.bytes().filter(|&byte| byte == b'\n').count() as u32;
        }
        self.rest = if self.in_comment { "" } else { rest };
        taken
    }

    fn peek(&self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.rest.split(|c| !belongs(c)).next().unwrap_or_default()
    }

    fn eat(&mut self, sign: &str) -> bool {
        let found = self.rest.starts_with(sign);
        if found {
            self.advance(sign.len());
        }
        found
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("'{sign}'"))) }
    }

    fn expected(&self, what: &str) -> Error {
        let found: String = self.peek(|c| !c.is_whitespace()).chars().take(40).collect();
        self.origin.error(match found.as_str() {
            "" if self.in_comment => "this comment is never closed".to_owned(),
            "" => format!("{what} is expected, but the file ends"),
            _ => format!("{what} is expected, but there is '{found}'"),
        })
    }
}

/// A lone carriage return ends a line too, and with it a comment.
fn lines_of(source: &Source) -> Result<String> {
    let text = source.text()?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// These formats give a net no name but its file's.
fn draft_of(source: &Source) -> Draft {
    Draft::new(&std::path::Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy())
}

fn add_place(draft: &mut Draft, name: &str, at: &Origin) -> Result<PlaceId> {
    let place = draft.add_place(Element::new(name, "", at.clone()))?;
    draft.net.cell(place, BLACK);
    Ok(place)
}

/// Here a transition may be called as a place is, so its key is a string that no place's name can be.
fn transition_key(name: &str) -> String {
    format!("\0{name}")
}

fn find_transition(draft: &Draft, name: &str) -> Option<TransitionId> {
    match draft.find(&transition_key(name))? {
        Node::Transition(transition) => Some(transition),
        Node::Place(_) => None,
    }
}

fn add_transition(draft: &mut Draft, name: &str, at: &Origin) -> Result<TransitionId> {
    let activity = draft.net.add_activity(Element::new(name, "", at.clone()), "transition");
    draft.add_transition_to(activity, &transition_key(name), at)
}
