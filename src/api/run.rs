//! The user's own elements, and runs through them.

use crate::error::Origin;
use crate::net::{self, ModeId, Net};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(super) fn file(origin: &Origin) -> Option<&str> {
    Some(&*origin.file).filter(|file| !file.is_empty())
}

pub(super) fn line(origin: &Origin) -> Option<u32> {
    Some(origin.line).filter(|&line| line > 0)
}

/// An activity, datum, place or subject of the model. It displays as reports name it.
#[derive(Clone, Debug, PartialEq)]
pub struct Element(Arc<net::Element>);

impl Element {
    pub(super) fn of(element: &net::Element) -> Self {
        Self(Arc::new(element.clone()))
    }

    /// Its id in the model's file.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Its name in the model's file, with white space collapsed.
    pub fn name(&self) -> Option<&str> {
        Some(self.0.name.as_str()).filter(|name| !name.is_empty())
    }

    /// The file that holds it, if any does.
    pub fn file(&self) -> Option<&str> {
        file(&self.0.origin)
    }

    /// Counted from 1.
    pub fn line(&self) -> Option<u32> {
        line(&self.0.origin)
    }
}

impl std::fmt::Display for Element {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0.described())
    }
}

/// A run of the model from its start.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// In the order in which they happen.
    pub steps: Vec<Step>,
    /// The positions of the steps that carry the finding, such as those from a secret to its observer.
    pub key_steps: Vec<usize>,
    /// The steps from this position on repeat for ever.
    pub loop_start: Option<usize>,
}

/// One step of a run. An activity of a process may take several, such as its start and its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What happens.
    pub activity: Element,
    /// In which of its ways, counted from 0 as in JSON.
    pub mode: usize,
    /// Who does it.
    pub performer: Option<Element>,
}

/// Makes public runs. Their steps share each element, since there may be millions of them.
#[derive(Default)]
pub(super) struct Runs(FxHashMap<*const net::Element, Element>);

impl Runs {
    pub(super) fn of(&mut self, net: &Net, steps: &[ModeId]) -> Run {
        let mut shared = |element: &net::Element| self.0.entry(element).or_insert_with(|| Element::of(element)).clone();
        let step = |&mode: &ModeId| Step {
            activity: shared(&net.activities[net.activity_of(mode)].element),
            mode: net.mode_number(mode),
            performer: net.transition_of(mode).subject.map(|subject| shared(&net.subjects[subject].element)),
        };
        Run { steps: steps.iter().map(step).collect(), ..Run::default() }
    }

    /// The run as a report shows it.
    pub(super) fn shown(&mut self, run: &crate::report::Run) -> Run {
        Run { key_steps: run.key_steps.clone(), loop_start: run.loop_start, ..self.of(run.net, &run.steps) }
    }
}
