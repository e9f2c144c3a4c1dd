//! A net written down by names, with tokens as words: `p p q:Bid` is two black tokens on `p` and
//! one `Bid` on `q`.

use crate::error::{Origin, Result};
use crate::formats::draft::{Draft, Node};
use crate::net::{BLACK, Bag, Element, Label, Level, Net};

/// A transition with one mode.
#[derive(Default)]
pub(super) struct SketchedMode {
    name: String,
    pub(super) subject: String,
    takes: String,
    gives: String,
    pub(super) label: Option<Label>,
    pub(super) reads: Option<String>,
    pub(super) guard: Option<String>,
}

#[derive(Default)]
pub(super) struct Sketch {
    /// Whoever is not here is neutral.
    pub(super) clearances: Vec<(String, Option<Level>)>,
    pub(super) secret_data: Vec<String>,
    pub(super) marking: Vec<String>,
    pub(super) steps: Vec<SketchedMode>,
}

impl Sketch {
    pub(super) fn step(&mut self, name: &str, subject: &str, takes: &str, gives: &str) -> &mut SketchedMode {
        let [name, subject, takes, gives] = [name, subject, takes, gives].map(str::to_owned);
        self.steps.push_mut(SketchedMode { name, subject, takes, gives, ..SketchedMode::default() })
    }

    /// Places come in the order of their first use, so this shuffles them too.
    pub(super) fn shuffle(&mut self, seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        rng.shuffle(&mut self.steps);
        rng.shuffle(&mut self.marking);
    }

    pub(super) fn net(&self, name: &str) -> Result<Net> {
        let nowhere = Origin::default();
        let mut draft = Draft::new(name);
        draft.net.initial[0] = tokens(&mut draft, &self.marking.join(" "))?;
        for step in &self.steps {
            let id = draft.add_transition(Element::new(&step.name, &step.name, nowhere.clone()))?;
            draft.arcs[id].plain.takes = tokens(&mut draft, &step.takes)?;
            draft.arcs[id].plain.gives = tokens(&mut draft, &step.gives)?;
            draft.arcs[id].plain.reads = step.reads.iter().map(|datum| draft.colour(datum, &nowhere)).collect();
            draft.net.transitions[id].guard = step.guard.iter().map(|datum| draft.colour(datum, &nowhere)).collect();
            draft.net.transitions[id].subject = Some(draft.subject(&step.subject, &nowhere));
            draft.net.transitions[id].label = step.label;
        }
        for (name, clearance) in &self.clearances {
            let subject = draft.subject(name, &nowhere);
            draft.net.subjects[subject].clearance = *clearance;
        }
        for name in &self.secret_data {
            let colour = draft.colour(name, &nowhere);
            draft.net.colours[colour].label = Some(Level::High);
        }
        draft.finish()
    }
}

fn tokens(draft: &mut Draft, words: &str) -> Result<Bag> {
    let token = |word: &str| {
        let (name, colour) = match word.split_once(':') {
            Some((name, colour)) => (name, draft.colour(colour, &Origin::default())),
            None => (word, BLACK),
        };
        let place = match draft.find(name) {
            Some(Node::Place(place)) => place,
            _ => draft.add_place(Element::new(name, "", Origin::default()))?,
        };
        Ok((draft.net.cell(place, colour), 1))
    };
    words.split_whitespace().map(token).collect()
}
