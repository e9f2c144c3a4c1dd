//! The cone of influence: the variables that the invariants have to follow.
//!
//! It holds what the monitors test on their way to a goal, and with each variable what the modes
//! that change it depend on. Any other mode leaves the cone as it is, so nothing is lost.

use crate::budget::Stop;
use crate::criteria::Question;
use crate::net::{Bag, CellId, Classification, Id, ModeId, Net, bag};
use crate::verify::claim::{Goal, Location, Tie};
use crate::verify::monitor::{Structure, Widths, goals, towards};
use crate::verify::values::{Variable, label_variable};
use std::collections::BTreeSet;

pub(super) struct Slice {
    pub(super) variables: BTreeSet<Variable>,
    /// The net, numbered as before, in which all other variables are constant and block nothing.
    pub(super) net: Net,
}

impl Slice {
    pub(super) fn new(structure: &Structure, question: &Question) -> Result<Self, Stop> {
        let variables = cone(structure, question)?;
        let mut net = structure.net.clone();
        let followed = |cell: CellId| variables.contains(&cell.index());
        let kept = |tokens: &Bag| tokens.iter().copied().filter(|&(cell, _)| followed(cell)).collect::<Bag>();
        for mode in net.modes.iter_mut() {
            // A colour is labelled only if it is given, so such an arc stays, as a read.
            let reads: Bag =
                mode.gives.iter().filter(|&&(cell, _)| !followed(cell)).map(|&(cell, _)| (cell, 1)).collect();
            mode.takes = bag([kept(&mode.takes), reads.clone()].concat());
            mode.gives = bag([kept(&mode.gives), reads].concat());
            mode.writes.retain(|&colour| variables.contains(&label_variable(structure.net, colour)));
        }
        let constants: Bag = net.cells.ids().filter(|&cell| !followed(cell)).map(|cell| (cell, 1)).collect();
        net.initial.iter_mut().for_each(|marking| *marking = bag([kept(marking), constants.clone()].concat()));
        Ok(Self { variables, net })
    }
}

fn cone(structure: &Structure, question: &Question) -> Result<BTreeSet<Variable>, Stop> {
    let net = structure.net;
    let blocks = |&variable: &Variable| variable >= net.cells.len() || !structure.pools.contains(CellId::new(variable));
    let needs = |mode: ModeId| net.modes[mode].takes.iter().map(|&(cell, _)| cell.index()).filter(blocks);
    // The checker wants to see that the bounds of complemented cells hold.
    let mut next: Vec<_> = structure.part.net.cells_to_complement().into_iter().map(Id::index).collect();
    for claim in structure.sources(question) {
        let edges = structure.monitor(&claim, &Widths::new())?;
        let asked = |goal: &Goal| !matches!(goal, Goal::Breaks(leak) if !question.asks(leak.criterion));
        let goals = goals(&edges).into_iter().filter(asked);
        for edge in towards(edges, goals) {
            next.extend(edge.tests.iter().map(|test| test.variable).filter(blocks));
            next.extend(edge.to.tie().and_then(Tie::cell).map(Id::index));
            if let Location::Goal(Goal::Seen(_, observer)) = edge.to {
                next.extend(net.activities[observer].modes.iter().flat_map(|&mode| needs(mode)));
            }
        }
    }
    let mut changers = vec![Vec::new(); net.cells.len() + net.colours.len()];
    for (id, mode) in net.modes.entries() {
        let labels = net.written_and_given(id).filter(|&colour| net.colours[colour].label.is_none());
        let labels = labels.filter(|_| structure.classification == Classification::Dynamic);
        let changed =
            mode.deltas().map(|(cell, _)| cell.index()).chain(labels.map(|colour| label_variable(net, colour)));
        changed.for_each(|variable| changers[variable].push(id));
    }
    let mut cone = BTreeSet::new();
    while let Some(variable) = next.pop() {
        cone.insert(variable);
        for mode in std::mem::take(&mut changers[variable]) {
            next.extend(needs(mode));
            if variable >= net.cells.len() {
                next.extend(net.modes[mode].reads.iter().map(|&colour| label_variable(net, colour)));
            }
        }
    }
    Ok(cone)
}
