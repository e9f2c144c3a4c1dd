//! Regular sets of runs, as the complete deterministic automata of Definition 5.

use crate::analysis::opacity::machine::{Machine, classes};
use crate::analysis::opacity::view;
use crate::budget::{Budget, Stop};
use crate::error::Result;
use crate::formats::automata::Automaton;
use crate::formats::source::Source;
use crate::names::Pattern;
use crate::net::{ActivityId, ModeId, Net, Phase, Table};

/// The most states of a secret's deterministic automaton.
const STATES: usize = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct Language {
    /// A mode without a letter leaves the machine where it is.
    pub(crate) letter_of: Table<ModeId, Option<usize>>,
    /// It is complete, and its output says whether it accepts.
    pub(in crate::analysis::opacity) machine: Machine<bool>,
}

/// A nondeterministic automaton whose edges are labelled with sets of activities.
#[derive(Default)]
pub(super) struct Sketch {
    pub(super) labels: Vec<Table<ActivityId, bool>>,
    /// By state: its edges' labels and targets. An edge without a label is taken for free.
    pub(super) edges: Vec<Vec<(Option<usize>, usize)>>,
    pub(super) initial: Vec<usize>,
    pub(super) accepting: Vec<usize>,
}

impl Language {
    /// The runs that hold one of the modes for which `chosen` is true.
    pub(super) fn once(chosen: impl Iterator<Item = bool>) -> Self {
        let mut machine = Machine::new(1);
        machine.push(false, [1]);
        machine.push(true, [1]);
        Self { letter_of: chosen.map(|chosen| chosen.then_some(0)).collect(), machine }
    }

    /// The runs that lead to a marked state of `automaton`, which ignores what its alphabet lacks.
    pub(super) fn marked_by(net: &Net, automaton: &Automaton, source: &Source) -> Result<Result<Self, Stop>> {
        let states = |chosen: fn(&crate::formats::automata::State) -> bool| -> Vec<usize> {
            (0..automaton.states.len()).filter(|&state| chosen(&automaton.states[state])).collect()
        };
        let mut sketch = Sketch {
            labels: Vec::new(),
            edges: vec![Vec::new(); automaton.states.len()],
            initial: states(|state| state.initial),
            accepting: states(|state| state.marked),
        };
        if sketch.initial.is_empty() || sketch.accepting.is_empty() {
            return Err(source.origin(0).error("a secret's automaton needs an initial and a marked state"));
        }
        for event in &automaton.events {
            let name = (!event.internal).then(|| Pattern::new(&event.name, source.origin(event.line)));
            sketch.labels.push(view::named_activities(net, &name)?);
        }
        for edge in &automaton.edges {
            sketch.edges[edge.from].push(((!automaton.events[edge.event].internal).then_some(edge.event), edge.to));
        }
        let alphabet = net.activities.ids().map(|id| sketch.labels.iter().any(|label| label[id])).collect();
        Ok(sketch.determinised(net, &alphabet))
    }
}

impl Sketch {
    /// An activity of `alphabet` is a letter each time that it ends. All else is ignored.
    pub(super) fn determinised(&self, net: &Net, alphabet: &Table<ActivityId, bool>) -> Result<Language, Stop> {
        // Activities that no label tells apart are one letter.
        let (class_of, letters) =
            classes(net.activities.ids().map(|id| self.labels.iter().map(|l| l[id]).collect::<Vec<_>>()));
        let mut examples = vec![ActivityId::default(); letters];
        net.activities.ids().zip(&class_of).for_each(|(id, &class)| examples[class as usize] = id);
        let mut count = 0;
        let expand = |states: &Vec<usize>| {
            count += 1;
            if count > STATES {
                return Err(Stop::Limit(format!("the secret's automaton has more states than the limit of {STATES}")));
            }
            let after = |&activity: &ActivityId| {
                let edges = states.iter().flat_map(|&state| &self.edges[state]);
                let taken = edges.filter(|(label, _)| label.is_some_and(|label| self.labels[label][activity]));
                Some(self.closure(taken.map(|&(_, to)| to).collect()))
            };
            let accepts = self.accepting.iter().any(|state| states.binary_search(state).is_ok());
            Ok((accepts, examples.iter().map(after).collect()))
        };
        let machine = Machine::unfold(letters, self.closure(self.initial.clone()), expand)
            .and_then(|machine| machine.minimised(&Budget::default()))?;
        let letter = |mode| {
            let transition = net.transition_of(mode);
            let counts = alphabet[transition.activity] && matches!(transition.phase, Phase::Whole | Phase::Finish);
            counts.then_some(class_of[transition.activity.0 as usize] as usize)
        };
        Ok(Language { letter_of: net.modes.ids().map(letter).collect(), machine })
    }

    /// `pending` and all that free edges lead to, sorted.
    fn closure(&self, mut pending: Vec<usize>) -> Vec<usize> {
        let mut found = std::collections::BTreeSet::new();
        while let Some(state) = pending.pop() {
            if found.insert(state) {
                pending.extend(self.edges[state].iter().filter(|(label, _)| label.is_none()).map(|&(_, to)| to));
            }
        }
        found.into_iter().collect()
    }
}
