//! How large the net gets at least, counted before any of it is made.
//!
//! Each branch of a parallel `forEach` and each run of an event handler is a copy of its contents,
//! so a few nested ones in a small file make millions.

use super::BOUND;
use super::loops::branches;
use crate::error::Result;
use crate::formats::bpel::model::{Kind, Model, Node};
use crate::{budget, limits};

/// The least memory that one copy of an activity takes.
const BYTES_PER_COPY: usize = 1_000;

pub(super) fn admit(model: &Model) -> Result<()> {
    let mut copies: Vec<usize> = Vec::with_capacity(model.activities.len());
    let mut all = 0;
    // A parent comes before its children.
    for (node, activity) in model.activities.iter().enumerate() {
        copies.push(activity.parent.map_or(1, |parent| copies[parent] * times(model, parent, node)));
        all += copies[node];
        // Each has at least a place and a transition.
        if 2 * all > limits::NODES {
            let cause = format!(
                "with a copy for each parallel branch and event, the net grows past the limit of {} places and \
                 transitions here",
                limits::NODES
            );
            return Err(activity.element.origin.error(cause));
        }
    }
    budget::make_room(all * BYTES_PER_COPY)
}

/// A handler of faults, compensation or termination is made only where it can be called, so it does not count.
fn times(model: &Model, parent: Node, child: Node) -> usize {
    match &model.activities[parent].kind {
        Kind::ForEach(each) if each.parallel => branches(each).max(1) as usize,
        Kind::Scope(scope) if scope.has_handler(child) => 0,
        Kind::Scope(scope) => match scope.events.iter().find(|&&(_, handler)| handler == child) {
            Some(&(event, _)) if !matches!(model.activities[event].kind, Kind::Alarm { repeats: false }) => {
                BOUND as usize
            }
            _ => 1,
        },
        _ => 1,
    }
}
