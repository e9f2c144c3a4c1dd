//! Sets of states as lib-bdd diagrams: reading them, and what one firing does to them.
//!
//! Each variable that is followed is a binary counter. A set holds a state if it holds that
//! state's values of these variables.

use super::image::{Touch, leads_into};
use super::monitor::Structure;
use super::values::{Test, Variable, code, enabled, label_variable, values};
use super::{Fault, refuse};
use crate::budget::Stop;
use crate::formats::source::read_at_most;
use crate::limits::STATE_BITS;
use crate::net::{ActivityId, Classification, Id, Level, ModeId, State};
use base64::prelude::{BASE64_STANDARD, Engine};
use biodivine_lib_bdd::{Bdd, BddNode, BddValuation, BddVariable, BddVariableSet, op_function};
use std::collections::BTreeMap;

const NODE_BYTES: usize = 10;
const DIAGRAM_BYTES: u64 = 256 << 20;

pub(super) struct Sets<'a> {
    structure: &'a Structure<'a>,
    context: BddVariableSet,
    /// The lowest digit first.
    bits: BTreeMap<Variable, Vec<BddVariable>>,
}

fn is_subset(part: &Bdd, whole: &Bdd) -> bool {
    Bdd::binary_op_with_limit(2, part, whole, op_function::and_not).is_some_and(|rest| rest.is_false())
}

impl<'a> Sets<'a> {
    pub(super) fn new(structure: &'a Structure<'a>, variables: &[(Variable, u32)]) -> Result<Self, Fault> {
        let (cells, colours) = (structure.net.cells.len(), structure.net.colours.len());
        let (mut bits, mut used) = (BTreeMap::new(), 0);
        for &(variable, width) in variables {
            let fits =
                if variable < cells { (1..=31).contains(&width) } else { variable < cells + colours && width == 2 };
            if !fits || bits.contains_key(&variable) || used + width as usize > STATE_BITS {
                return refuse("the evidence's variables do not fit the model");
            }
            bits.insert(variable, (used..used + width as usize).rev().map(BddVariable::from_index).collect());
            used += width as usize;
        }
        Ok(Self { structure, context: BddVariableSet::new_anonymous(used as u16), bits })
    }

    pub(super) fn none(&self) -> Bdd {
        self.context.mk_false()
    }

    /// lib-bdd's own reader accepts bytes that are cut short, and its validation accepts cycles.
    pub(super) fn read(&self, text: &str) -> Result<Bdd, String> {
        let packed = BASE64_STANDARD.decode(text).map_err(|_| "it is not base64")?;
        let unpacked = read_at_most(flate2::read::ZlibDecoder::new(&packed[..]), DIAGRAM_BYTES, "it");
        let bytes = unpacked.map_err(|cause| format!("it cannot be unpacked ({cause})"))?;
        if bytes.is_empty() || !bytes.len().is_multiple_of(NODE_BYTES) {
            return Err("it is cut short".to_owned());
        }
        let nodes = Bdd::read_as_bytes(&mut &bytes[..]).map_err(|cause| cause.to_string())?.to_nodes();
        let terminals = [BddNode::mk_zero(self.context.num_vars()), BddNode::mk_one(self.context.num_vars())];
        for (number, node) in nodes.iter().enumerate() {
            let below = |link: usize| link < number && node.var < nodes[link].var;
            let ordered = below(node.low_link.to_index()) && below(node.high_link.to_index());
            if !terminals.get(number).map_or(ordered, |terminal| terminal == node) {
                return Err(format!("its node {number} is cyclic or out of order"));
            }
        }
        // An operation's result is reduced, whatever its operands are.
        Ok(Bdd::from_nodes(&nodes)?.and(&self.context.mk_true()))
    }

    pub(super) fn holds(&self, set: &Bdd, state: &State) -> bool {
        let (values, mut valuation) = (values(state), BddValuation::all_false(self.context.num_vars()));
        for (&variable, bits) in &self.bits {
            bits.iter()
                .enumerate()
                .for_each(|(digit, &bit)| valuation.set_value(bit, values[variable] >> digit & 1 == 1));
        }
        self.bits.iter().all(|(&variable, bits)| values[variable] >> bits.len() == 0) && set.eval_in(&valuation)
    }

    fn at_least(&self, bits: &[BddVariable], least: i64) -> Bdd {
        if least <= 0 || least >> bits.len() != 0 {
            return if least <= 0 { self.context.mk_true() } else { self.none() };
        }
        bits.iter().enumerate().fold(self.context.mk_true(), |lower, (digit, &bit)| {
            if least >> digit & 1 == 1 {
                self.context.mk_var(bit).and(&lower)
            } else {
                self.context.mk_var(bit).or(&lower)
            }
        })
    }

    /// The states that may pass `tests`.
    pub(super) fn passing(&self, tests: &[Test]) -> Bdd {
        let followed = tests.iter().filter_map(|test| Some((test, self.bits.get(&test.variable)?)));
        followed.fold(self.context.mk_true(), |all, (test, bits)| {
            all.and(&self.at_least(bits, test.min)).and_not(&self.at_least(bits, test.max + 1))
        })
    }

    /// Adds `amount` to a counter, modulo its size. Adding one at a digit flips each digit from
    /// there up that has only ones between.
    fn add(&self, mut set: Bdd, bits: &[BddVariable], amount: i64) -> Bdd {
        for digit in (0..bits.len()).filter(|digit| amount >> digit & 1 == 1) {
            for high in (digit..bits.len()).rev() {
                let carry =
                    bits[digit..high].iter().fold(self.context.mk_true(), |all, &bit| all.var_select(bit, true));
                let flipped =
                    Bdd::fused_binary_flip_op((&set, Some(bits[high])), (&carry, None), None, op_function::and);
                set = if high == digit { flipped } else { flipped.or(&set.and_not(&carry)) };
            }
        }
        set
    }

    fn changes(&self, mode: ModeId) -> impl Iterator<Item = (&Vec<BddVariable>, i64)> {
        let deltas = self.structure.net.modes[mode].deltas();
        deltas.filter_map(|(cell, change)| Some((self.bits.get(&cell.index())?, change)))
    }

    /// The labels that `mode` may set, as far as they are followed.
    fn labelled(&self, mode: ModeId) -> impl Iterator<Item = Variable> {
        let (net, dynamic) = (self.structure.net, self.structure.classification == Classification::Dynamic);
        let colours = net.written_and_given(mode).filter(move |&colour| dynamic && net.colours[colour].label.is_none());
        colours.map(|colour| label_variable(net, colour)).filter(|variable| self.bits.contains_key(variable))
    }

    pub(super) fn is_changed_by(&self, mode: ModeId) -> bool {
        self.changes(mode).next().is_some() || self.labelled(mode).next().is_some()
    }

    /// Whether each state of `from` that passes `tests` is in `to`, after the mode that it `fires`.
    pub(super) fn leads_into(&self, from: &Bdd, tests: &[Test], fires: Option<ModeId>, to: &Bdd) -> Result<bool, Stop> {
        let (net, budget) = (self.structure.net, self.structure.budget);
        // The ways in which the mode may label what it writes, each with its own tests.
        let cases = match fires.filter(|&mode| self.labelled(mode).next().is_some()) {
            None => vec![(Vec::new(), None)],
            Some(mode) if net.imposed_label(mode).is_some() => vec![(Vec::new(), net.imposed_label(mode))],
            Some(mode) => {
                let (reads, high) = (net.modes[mode].reads.iter(), Some(Level::High));
                let none_high = reads.clone().map(|&colour| Test::not_high(net, colour)).collect();
                reads.map(|&colour| (vec![Test::label(net, colour, high)], high)).chain([(none_high, None)]).collect()
            }
        };
        budget.check()?;
        for (more, label) in cases {
            let mut touches: BTreeMap<usize, Touch> = BTreeMap::new();
            let mut edit = |variable: Variable, edit: &dyn Fn(&mut Touch)| {
                let Some(own) = self.bits.get(&variable) else { return };
                let bits = own[own.len() - 1].to_index()..own[0].to_index() + 1;
                edit(touches.entry(bits.start).or_insert(Touch {
                    bits,
                    passing: (0, i64::MAX),
                    change: 0,
                    fill: None,
                }));
            };
            for test in tests.iter().chain(&more) {
                edit(test.variable, &|own| own.passing = (own.passing.0.max(test.min), own.passing.1.min(test.max)));
            }
            if let Some(mode) = fires {
                net.modes[mode].deltas().for_each(|(cell, change)| edit(cell.index(), &|own| own.change = change));
                self.labelled(mode).for_each(|colour| edit(colour, &|own| own.fill = Some(code(label))));
            }
            if !leads_into(from, &Vec::from_iter(touches.into_values()), to, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The markings from which `mode`, if it fires without overflow, leads into `markings`.
    pub(super) fn before(&self, markings: &Bdd, mode: ModeId) -> Bdd {
        self.changes(mode).fold(markings.clone(), |set, (bits, change)| self.add(set, bits, -change))
    }

    /// Markings of `reachable` from which `observer` surely can fire. This is the one fixpoint
    /// that the checker computes, since no invariant shows that something stays possible.
    pub(super) fn leading_to(&self, observer: ActivityId, reachable: &Bdd) -> Result<Bdd, Fault> {
        let Structure { net, pools, budget, .. } = self.structure;
        let labels: Vec<_> = self.bits.range(net.cells.len()..).flat_map(|(_, bits)| bits.clone()).collect();
        let markings = reachable.exists(&labels);
        let known = |&mode: &ModeId| {
            net.modes[mode].takes.iter().all(|&(c, _)| self.bits.contains_key(&c.index()) || pools.contains(c))
        };
        let ready = |mode| (mode, markings.and(&self.passing(&enabled(net, mode, []))));
        let modes: Vec<_> = net.modes.ids().rev().filter(known).map(ready).collect();
        let mut found = self.none();
        loop {
            let earlier = found.clone();
            for (mode, ready) in &modes {
                budget.check()?;
                let arrives = net.activity_of(*mode) == observer;
                found = found.or(&if arrives { ready.clone() } else { ready.and(&self.before(&found, *mode)) });
            }
            if is_subset(&found, &earlier) {
                return Ok(found);
            }
        }
    }
}
