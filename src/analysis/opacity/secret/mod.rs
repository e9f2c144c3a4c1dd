//! Secrets of every kind, as one of two: a condition on the marking, or a language of runs.

mod expression;
mod language;
mod words;

pub(super) use crate::analysis::temporal::Condition;
pub(super) use language::Language;

use super::view;
use crate::budget::Stop;
use crate::error::{Error, Result};
use crate::formats::automata::{self, Automaton};
use crate::formats::source::Source;
use crate::names::Pattern;
use crate::net::{ActivityId, Label, Net, Phase, Table};
use crate::policy::secrets::Form;

#[derive(Clone, Debug)]
pub(crate) struct Secret {
    /// A clause that is true when the secret holds.
    pub(crate) claim: String,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Marking(Condition),
    Language(Language),
    /// A language whose automaton met a limit, so that nothing can be decided.
    TooLarge(Stop),
}

impl From<Result<Language, Stop>> for Kind {
    fn from(built: Result<Language, Stop>) -> Self {
        built.map_or_else(Self::TooLarge, Self::Language)
    }
}

impl Secret {
    /// A secret that is not stated is that an activity labelled High has happened.
    pub(crate) fn of(net: &Net, form: Option<&Form>) -> Result<Self> {
        let (claim, kind) = match form {
            None => return Self::high_activity(net),
            Some(Form::States(states)) => {
                (format!("the state is {}", either(states)), Kind::Marking(any_of(net, states)?))
            }
            Some(Form::Marking(text, origin)) => {
                (format!("'{text}' holds"), Kind::Marking(Condition::parse(net, text, origin)?))
            }
            Some(Form::Happened(names)) => {
                let claim = format!("{} has happened", either(names));
                return Ok(Self::happened(net, claim, &view::activities(net, names)?));
            }
            Some(Form::Language(text, origin)) => {
                (format!("the run matches '{text}'"), expression::parse(net, text, origin)?.into())
            }
            Some(Form::Automaton(path)) => {
                let source = Source::read(path)?;
                let language = Language::marked_by(net, &Automaton::read(&source)?, &source)?;
                (format!("{} accepts the run", source.name), language.into())
            }
        };
        Ok(Self { claim, kind })
    }

    fn high_activity(net: &Net) -> Result<Self> {
        let mut high = net.activities.map(|_| false);
        net.transitions.iter().filter(|t| t.label == Some(Label::High)).for_each(|t| high[t.activity] = true);
        if !high.contains(&true) {
            return Err(Error::usage(
                "there is no secret: give --secret-states, --secret-marking, --secret-event, --secret-language or \
                 --secret-automaton, or a policy with a [[secret]] or an activity labelled High",
            ));
        }
        Ok(Self::happened(net, "an activity labelled High has happened".to_owned(), &high))
    }

    /// An activity has happened from the moment that it starts.
    pub(super) fn happened(net: &Net, claim: String, activities: &Table<ActivityId, bool>) -> Self {
        let happens = |mode| {
            let transition = net.transition_of(mode);
            activities[transition.activity] && matches!(transition.phase, Phase::Whole | Phase::Start | Phase::Finish)
        };
        Self { claim, kind: Kind::Language(Language::once(net.modes.ids().map(happens))) }
    }

    /// Whether it is about states, and not about runs.
    pub(crate) fn is_of_states(&self) -> bool {
        matches!(self.kind, Kind::Marking(_))
    }
}

fn either(names: &[Pattern]) -> String {
    const SHOWN: usize = 6;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| name.text.as_str()).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(" or "),
        more => format!("{} or one of {more} more", shown.join(", ")),
    }
}

/// One of these places is marked.
fn any_of(net: &Net, places: &[Pattern]) -> Result<Condition> {
    let catalogue = crate::policy::select::places(net);
    let mut chosen = net.places.map(|_| false);
    for pattern in places {
        let found = catalogue.find(pattern);
        if found.is_empty() {
            let known = net.places.iter().flat_map(|place| [place.element.id.as_str(), place.element.name.as_str()]);
            return Err(pattern.unmatched(if automata::components(net).is_some() { "state" } else { "place" }, known));
        }
        found.into_iter().for_each(|(place, _)| chosen[place] = true);
    }
    let cells = net.cells.ids().filter(|&cell| chosen[net.cells[cell].place]);
    Ok(Condition::AtLeast(cells.map(|cell| (cell, 1)).collect(), 1))
}
