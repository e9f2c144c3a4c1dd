//! What one party sees of a run: for each mode an event, or nothing.
//!
//! Events are known by name, as in a log, so activities that share a name look alike. A partner
//! outside the model does nothing of its own, but knows which messages it gets and which it sends.

use crate::error::Result;
use crate::formats::automata;
use crate::names::Pattern;
use crate::net::{ActivityId, ColourId, Level, ModeId, Net, Phase, SubjectId, Table, Transition};
use crate::policy::secrets::Party;
use crate::policy::select;
use rustc_hash::FxHashMap;

/// How much of an activity is seen beside its end.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Detail {
    /// Its start, as `NAME+start`, where it is a step of its own; and a fault that a partner answers with.
    pub(crate) starts: bool,
    /// Which mode fired, as `NAME#0`, where there are several.
    pub(crate) modes: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct View {
    /// Who this is, for a sentence.
    pub(crate) who: String,
    pub(crate) events: Vec<String>,
    pub(super) event_of: Table<ModeId, Option<usize>>,
}

impl View {
    /// An attacker who is not named is all subjects with clearance Low together, if there are any.
    pub(crate) fn attacker(net: &Net, party: &Party, detail: Detail) -> Result<Self> {
        let low: Vec<_> = net.subjects.iter().filter(|subject| subject.clearance == Some(Level::Low)).collect();
        if !party.is_empty() || low.is_empty() {
            return Self::of(net, party, "the observer", detail);
        }
        let who = match low[..] {
            [only] => only.element.display().to_owned(),
            _ => "the coalition of the Low subjects".to_owned(),
        };
        let view = Self::seeing(net, who, detail, |t| is_noticed(net, t) && net.clearance(t) == Some(Level::Low));
        Ok(view.sending_as(net, |subject| net.subjects[subject].clearance == Some(Level::Low)))
    }

    /// A party that is not named sees all that is not silent. `role` is what to call it then.
    pub(crate) fn of(net: &Net, party: &Party, role: &str, detail: Detail) -> Result<Self> {
        let subjects = select::subjects(net).select(&party.subjects)?;
        let listed = activities(net, &party.activities)?;
        // An automaton's "unobservable" is a default for one party, and another may see more.
        let exact = activities(net, party.activities.iter().filter(|pattern| !pattern.text.contains('*')))?;
        let who = match subjects[..] {
            [only] if party.activities.is_empty() => net.subjects[only].element.display().to_owned(),
            _ => role.to_owned(),
        };
        let sees = |transition: &Transition| {
            if !is_noticed(net, transition) {
                return exact[transition.activity] && net.activities[transition.activity].kind == automata::EVENT;
            }
            let mut performers = std::iter::successors(transition.subject, |&subject| net.subjects[subject].parent);
            party.is_empty() || listed[transition.activity] || performers.any(|subject| subjects.contains(&subject))
        };
        Ok(Self::seeing(net, who, detail, sees).sending_as(net, |subject| subjects.contains(&subject)))
    }

    /// Also sees, as `PARTNER!MESSAGE`, each step in which a message of its own arrives from outside.
    fn sending_as(mut self, net: &Net, is_own: impl Fn(SubjectId) -> bool) -> Self {
        for (id, mode) in net.modes.entries() {
            let transition = net.transition_of(id);
            let arrival = |&colour: &ColourId| {
                let sender = net.colours[colour].label_from.filter(|&sender| is_own(sender))?;
                let (sender, message) = (&net.subjects[sender].element, &net.colours[colour].element);
                (!transition.assumed.contains(&colour)).then(|| format!("{}!{}", sender.display(), message.display()))
            };
            if let Some(name) = mode.reads.iter().find_map(arrival).filter(|_| !self.sees(id)) {
                // A step in which a fault arrives has a name for that.
                let name = transition.event.clone().filter(|_| transition.silent).unwrap_or(name);
                let known = self.events.iter().position(|event| *event == name);
                self.event_of[id] = Some(known.unwrap_or(self.events.len()));
                self.events.extend(known.is_none().then_some(name));
            }
        }
        self
    }

    pub(super) fn seeing(net: &Net, who: String, detail: Detail, sees: impl Fn(&Transition) -> bool) -> Self {
        let mut view = Self { who, events: Vec::new(), event_of: net.modes.map(|_| None) };
        let mut numbers = FxHashMap::default();
        for transition in net.transitions.iter().filter(|transition| sees(transition)) {
            let name = match transition.phase {
                Phase::Whole | Phase::Finish => event_name(net, transition).to_owned(),
                Phase::Start if detail.starts => start_name(event_name(net, transition)),
                Phase::Internal if detail.starts && transition.event.is_some() => {
                    event_name(net, transition).to_owned()
                }
                _ => continue,
            };
            let mut number = |name: String| {
                *numbers.entry(name).or_insert_with_key(|name: &String| {
                    view.events.push(name.clone());
                    view.events.len() - 1
                })
            };
            if detail.modes && transition.modes.len() > 1 {
                for &mode in &transition.modes {
                    view.event_of[mode] = Some(number(format!("{name}#{}", net.mode_number(mode))));
                }
            } else {
                let event = number(name);
                transition.modes.iter().for_each(|&mode| view.event_of[mode] = Some(event));
            }
        }
        view
    }

    pub(crate) fn sees(&self, mode: ModeId) -> bool {
        self.event_of[mode].is_some()
    }

    /// An activity of which two modes look alike. An automaton's modes are just its edges.
    pub(crate) fn blurred(&self, net: &Net) -> Option<ActivityId> {
        let alike =
            |t: &&Transition| matches!(t.modes[..], [a, b, ..] if self.sees(a) && self.event_of[a] == self.event_of[b]);
        net.transitions.iter().filter(alike).map(|t| t.activity).find(|&id| net.activities[id].kind != automata::EVENT)
    }

    /// What is seen of `run`.
    pub(crate) fn observation(&self, run: &[ModeId]) -> Vec<&str> {
        run.iter().filter_map(|&mode| Some(self.events[self.event_of[mode]?].as_str())).collect()
    }
}

/// Whoever sees an activity start, as BPEL's sending ones do, also sees it finish or fail.
fn is_noticed(net: &Net, transition: &Transition) -> bool {
    let starts_openly =
        |&mode: &ModeId| matches!(net.transition_of(mode), Transition { phase: Phase::Start, silent: false, .. });
    let ends = transition.phase == Phase::Finish || transition.event.is_some();
    !transition.silent || (ends && net.activities[transition.activity].modes.iter().any(starts_openly))
}

pub(super) fn event_name<'a>(net: &'a Net, transition: &'a Transition) -> &'a str {
    transition.event.as_deref().unwrap_or_else(|| net.activities[transition.activity].element.display())
}

pub(super) fn start_name(event: &str) -> String {
    format!("{event}+start")
}

/// The activities that `patterns` name. A subprocess stands for all that is in it, too.
pub(super) fn activities<'p>(
    net: &Net,
    patterns: impl IntoIterator<Item = &'p Pattern>,
) -> Result<Table<ActivityId, bool>> {
    let named = named_activities(net, patterns)?;
    let inside = |id| std::iter::successors(Some(id), |&id| net.activities[id].parent).any(|id| named[id]);
    Ok(net.activities.ids().map(inside).collect())
}

/// The activities whose id, name or event `patterns` name.
pub(super) fn named_activities<'p>(
    net: &Net,
    patterns: impl IntoIterator<Item = &'p Pattern>,
) -> Result<Table<ActivityId, bool>> {
    let catalogue = select::activities(net);
    let mut named = net.activities.map(|_| false);
    for pattern in patterns {
        let logged_so = |&mode: &ModeId| net.transition_of(mode).event.as_ref().is_some_and(|e| pattern.matches(e, ""));
        let all_logged_so = |modes: &[ModeId]| !modes.is_empty() && modes.iter().all(logged_so);
        let mut found: Vec<_> = net.activities.ids().filter(|&id| all_logged_so(&net.activities[id].modes)).collect();
        found.extend(catalogue.find(pattern).into_iter().map(|(id, _)| id));
        if found.is_empty() {
            let automata = net.activities.iter().any(|activity| activity.kind == automata::EVENT);
            let known = net.activities.iter().flat_map(|a| [a.element.name.as_str(), a.element.id.as_str()]);
            return Err(pattern.unmatched(if automata { "event" } else { "activity" }, known));
        }
        found.into_iter().for_each(|id| named[id] = true);
    }
    Ok(named)
}
