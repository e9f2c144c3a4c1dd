//! The variables that the invariants must follow: those that a monitor tests on its way to a goal that must be ruled
//! out, and all that can influence them. The others are left free, which keeps the sets small.

use crate::analysis::flow::slice::{Cone, Seeds};
use crate::budget::Stop;
use crate::net::{CellId, ColourId, Id, Net};
use crate::verify::claim::{Goal, Location, Tie};
use crate::verify::duties::Duty;
use crate::verify::monitor::{Structure, Widths};
use crate::verify::values::{Variable, label_variable};
use std::collections::BTreeSet;

pub(super) struct Slice {
    pub(super) variables: BTreeSet<Variable>,
    /// The net, numbered as before, in which all other variables are constant and block nothing.
    pub(super) net: Net,
}

impl Slice {
    pub(super) fn new(structure: &Structure, duties: &[Duty]) -> Result<Self, Stop> {
        let net = structure.net;
        let ample = net.cells.ids().filter(|&cell| structure.pools.contains(cell)).collect();
        // The checker wants to see that the bounds of complemented cells hold.
        let mut seeds = Seeds { cells: structure.part.net.cells_to_complement(), ample, ..Seeds::default() };
        for Duty { claim, goals } in duties {
            for edge in structure.monitor(claim, &Widths::new(), goals.keys().copied())? {
                for test in &edge.tests {
                    match test.variable.checked_sub(net.cells.len()) {
                        Some(colour) => seeds.colours.push(ColourId::new(colour)),
                        None => {
                            seeds.cells.extend(Some(CellId::new(test.variable)).filter(|c| !seeds.ample.contains(c)))
                        }
                    }
                }
                seeds.cells.extend(edge.to.tie().and_then(Tie::cell));
                if let Location::Goal(Goal::Seen(_, observer)) = edge.to {
                    seeds.modes.extend(&net.activities[observer].modes);
                }
            }
        }
        let cone = Cone::of(net, structure.classification, seeds);
        let labels = net.colours.ids().filter(|&colour| cone.colours[colour]).map(|colour| label_variable(net, colour));
        let variables = net.cells.ids().filter(|&cell| cone.cells[cell]).map(Id::index).chain(labels).collect();
        Ok(Self { variables, net: cone.applied_to(net) })
    }
}
