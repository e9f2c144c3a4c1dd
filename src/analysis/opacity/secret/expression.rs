//! Regular expressions over activities, such as `.* unlock [^lock]*`, by Thompson's construction.

use super::language::{Language, Sketch};
use super::words::Words;
use crate::analysis::opacity::view;
use crate::budget::Stop;
use crate::error::{Origin, Result};
use crate::formats::automata;
use crate::net::{ActivityId, Net, Table};

/// The first and the last state of a part of the sketch.
type Fragment = (usize, usize);

pub(super) fn parse(net: &Net, text: &str, origin: &Origin) -> Result<Result<Language, Stop>> {
    // A gateway between two tasks must not keep `A B` from matching.
    let mut alphabet = net.activities.map(|activity| activity.kind == automata::EVENT);
    net.transitions.iter().filter(|t| !t.silent).for_each(|t| alphabet[t.activity] = true);
    let mut builder = Builder { net, alphabet, sketch: Sketch::default() };
    let mut words = Words::new(text, origin);
    let (first, last) = builder.alternatives(&mut words)?;
    words.end()?;
    Ok(Sketch { initial: vec![first], accepting: vec![last], ..builder.sketch }.determinised(net, &builder.alphabet))
}

struct Builder<'a> {
    net: &'a Net,
    /// What is not silent, and what the expression names.
    alphabet: Table<ActivityId, bool>,
    sketch: Sketch,
}

impl Builder<'_> {
    fn alternatives(&mut self, words: &mut Words) -> Result<Fragment> {
        let (first, last) = self.fragment();
        loop {
            let (start, mut end) = self.repetition(words)?;
            while !words.stops_at(&['|', ')']) {
                let next = self.repetition(words)?;
                self.link(end, next.0);
                end = next.1;
            }
            self.link(first, start);
            self.link(end, last);
            if !words.take(&["|"]) {
                return Ok((first, last));
            }
        }
    }

    fn repetition(&mut self, words: &mut Words) -> Result<Fragment> {
        let mut inner = self.atom(words)?;
        while let Some(sign) = ["*", "+", "?"].into_iter().find(|sign| words.take(&[sign])) {
            let outer = self.fragment();
            self.link(outer.0, inner.0);
            self.link(inner.1, outer.1);
            if sign != "?" {
                self.link(inner.1, inner.0);
            }
            if sign != "+" {
                self.link(outer.0, outer.1);
            }
            inner = outer;
        }
        Ok(inner)
    }

    fn atom(&mut self, words: &mut Words) -> Result<Fragment> {
        if words.take(&["("]) {
            let inner = words.nested(|words| self.alternatives(words))?;
            return words.require(")").map(|()| inner);
        }
        let mut names = Vec::new();
        let mut negated = words.take(&["."]);
        if !negated && words.take(&["["]) {
            negated = words.take(&["^"]);
            while names.is_empty() || !words.take(&["]"]) {
                names.push(words.name()?);
                words.take(&[","]);
            }
        } else if !negated {
            names.push(words.name()?);
        }
        let named = view::named_activities(self.net, &names)?;
        self.net.activities.ids().for_each(|id| self.alphabet[id] |= named[id]);
        let (first, last) = self.fragment();
        self.sketch.edges[first].push((Some(self.sketch.labels.len()), last));
        self.sketch.labels.push(named.map(|&named| named != negated));
        Ok((first, last))
    }

    fn fragment(&mut self) -> Fragment {
        self.sketch.edges.extend([Vec::new(), Vec::new()]);
        (self.sketch.edges.len() - 2, self.sketch.edges.len() - 1)
    }

    fn link(&mut self, from: usize, to: usize) {
        self.sketch.edges[from].push((None, to));
    }
}
