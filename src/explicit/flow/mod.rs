//! The nine criteria on the state graph.
//!
//! A net with few states is decided by its graph alone, so that the answer leans on no structural
//! argument. For a larger one the structure is asked next. Then the states seen so far are
//! searched, so that a limit or an unbounded place still leaves the nearest violations; then all.

mod chains;
mod covert;
mod data;
mod fate;
#[cfg(test)]
pub(crate) mod meaning;
pub(crate) mod room;
mod ties;

use super::{Graph, pump};
use crate::budget::{Budget, Stop};
use crate::criteria::{Grade, Leak, Outcome, Question, Violation, Witness};
use crate::net::{ActivityId, Net};
use std::collections::BTreeMap;
use std::rc::Rc;

type Found = BTreeMap<Leak, Violation>;

pub(crate) fn check(net: &Net, question: &Question, budget: &Budget) -> Outcome {
    let (mut outcome, mut found) = (Outcome::default(), Found::new());
    outcome.stop = decide(net, question, budget, &mut outcome, &mut found).err();
    outcome.violations = found.into_values().collect();
    outcome
}

fn decide(
    net: &Net,
    question: &Question,
    budget: &Budget,
    outcome: &mut Outcome,
    found: &mut Found,
) -> Result<(), Stop> {
    if net.modes.iter().any(|mode| !mode.inhibitors.is_empty() || !mode.resets.is_empty()) {
        return Err(Stop::Limit("inhibitor and reset arcs have no ties".to_owned()));
    }
    let mut search = |graph: &Graph| {
        budget.phase("following chains");
        let mut search = Search { net, question, budget, graph, found, fates: BTreeMap::new() };
        search.data()?;
        search.covert()
    };
    let graph = match Graph::explore_up_to(net, question.classification, budget, pump::FIRST_LOOK) {
        Ok(graph) if graph.is_complete() => graph,
        _ if !room::leaves_room(net, question) => return Ok(()),
        start => {
            search(&start?)?;
            Graph::explore(net, question.classification, budget)?
        }
    };
    let mut fires = net.activities.map(|activity| activity.modes.is_empty());
    graph.firings().iter().for_each(|firing| fires[net.activity_of(firing.mode)] = true);
    outcome.states = Some(graph.len().into());
    outcome.dead = Some(net.activities.ids().filter(|&activity| !fires[activity]).collect());
    search(&graph)
}

/// One search of one graph, which may be only the start of the whole.
struct Search<'a> {
    net: &'a Net,
    question: &'a Question,
    budget: &'a Budget,
    graph: &'a Graph,
    found: &'a mut Found,
    /// Of each observer's firing.
    fates: BTreeMap<ActivityId, Rc<fate::Fate>>,
}

impl Search<'_> {
    fn report(&mut self, leak: Leak, grade: Option<Grade>, witness: Witness) {
        if self.question.asks(leak.criterion) {
            self.found.insert(leak, Violation { leak, grade, witness });
        }
    }

    fn grade(&mut self, leak: Leak, grade: Grade) {
        self.found.entry(leak).and_modify(|violation| violation.grade = Some(grade));
    }
}
