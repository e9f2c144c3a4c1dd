//! The error sets of the paper's Table 2. Every error of a run is among the possible ones, and a
//! certain one happens whenever its activity runs.

use super::accesses::{Access, Accesses, Effect};
use super::cssa::{self, Form, Instruction};
use super::graph::Graph;
use super::order::Order;
use super::sets::Sets;
use super::{Certainty, Error, Kind, Tally, concurrency};
use crate::budget::{Budget, Stop};
use fixedbitset::FixedBitSet;
use std::collections::BTreeMap;

pub(super) fn errors(accesses: &Accesses, kinds: &[Kind], budget: &Budget) -> Result<BTreeMap<Error, Certainty>, Stop> {
    let graph = Graph::of(accesses);
    let concurrent = concurrency::relation(&graph, budget)?;
    let accessing = accesses.data().flat_map(|(_, list)| list).map(|access| access.mode);
    let order = Order::new(&graph, &concurrent, accessing, budget)?;
    let mut tallies: BTreeMap<Error, Tally> = BTreeMap::new();
    for form in &cssa::forms(accesses, &graph, budget)? {
        let sets = Sets::solve(form, accesses.starts_set[form.colour], &concurrent, budget)?;
        let table = Table::new(accesses, form, &sets, &order);
        for instruction in &form.instructions {
            budget.check()?;
            for (kind, own) in kinds.iter().filter_map(|&kind| Some((kind, table.judge(kind, instruction)?))) {
                let tally = tallies.entry(accesses.error(kind, form.colour, &instruction.access)).or_default();
                tally.happens |= own.happens;
                tally.avoidable |= own.avoidable;
            }
        }
    }
    Ok(tallies
        .into_iter()
        .filter(|(_, tally)| tally.happens)
        .map(|(error, tally)| (error, tally.certainty()))
        .collect())
}

/// Table 2 for one datum. Each bit set holds the definitions that can meet that fate.
struct Table<'a> {
    accesses: &'a Accesses<'a>,
    form: &'a Form<'a>,
    sets: &'a Sets,
    order: &'a Order<'a>,
    used: FixedBitSet,
    overwritten: FixedBitSet,
    dropped: FixedBitSet,
    /// Written over or deleted, read or not.
    replaced: FixedBitSet,
    renewed: FixedBitSet,
    last: FixedBitSet,
    /// By definition, the reads whose DATA-MUST it is.
    sure_reads: Vec<Vec<&'a Access>>,
}

impl<'a> Table<'a> {
    fn new(accesses: &'a Accesses<'a>, form: &'a Form<'a>, sets: &'a Sets, order: &'a Order<'a>) -> Self {
        let none = FixedBitSet::with_capacity(form.definitions.len());
        let reaching = |is: fn(&Access) -> bool| {
            let mut all = none.clone();
            form.instructions.iter().filter(|i| is(&i.access)).for_each(|i| all.union_with(sets.may_be(i.operand)));
            all
        };
        let mut sure_reads = vec![Vec::new(); form.definitions.len()];
        for instruction in form.instructions.iter().filter(|instruction| instruction.access.uses()) {
            sets.must_be(instruction.operand).into_iter().for_each(|write| sure_reads[write].push(&instruction.access));
        }
        Self {
            used: reaching(Access::uses),
            overwritten: reaching(Access::overwrites),
            dropped: reaching(Access::drops),
            replaced: reaching(Access::changes),
            renewed: reaching(|access| access.effect == Some(Effect::Renew)),
            last: form.last.map_or(&none, |value| sets.may_be(value)).clone(),
            sure_reads,
            accesses,
            form,
            sets,
            order,
        }
    }

    /// Whether `write` is read after `instruction`, whichever way the process goes on, before one of `losses`.
    fn is_read_after(&self, write: usize, instruction: &Instruction, losses: &[&FixedBitSet]) -> bool {
        let mode = instruction.access.mode;
        self.sure_reads[write].iter().any(|read| read.mode != mode && self.order.postdominates(read.mode, mode))
            && !self.sets.is_disturbed(&self.form.values[instruction.operand])
            && !(losses.iter().any(|lost| lost[write]) && self.order.can_lose(mode, self.form.accesses))
    }

    fn is_replaced_after(&self, write: usize, instruction: &Instruction) -> bool {
        self.form.instructions.iter().any(|other| {
            other.access.changes()
                && self.sets.may_be(other.operand)[write]
                && self.order.postdominates(other.access.mode, instruction.access.mode)
        })
    }

    /// `None` if the kind does not apply to the instruction.
    fn judge(&self, kind: Kind, instruction: &Instruction) -> Option<Tally> {
        let Instruction { access, operand, .. } = instruction;
        let persistent = self.accesses.net.colours[self.form.colour].persistent;
        let write = instruction.defines.filter(|_| access.leaves_value());
        let (happens, avoidable) = match kind {
            Kind::Missing if access.needs_value() => {
                let missing = self.sets.missing(*operand);
                (missing.may, !missing.must)
            }
            Kind::DeletedTwice if access.can_delete_twice() => {
                let deleted = self.sets.deleted(*operand);
                (deleted.may, !deleted.must)
            }
            Kind::Inconsistent if access.reads || access.changes() => {
                (self.sets.races(&self.form.values[*operand]), true)
            }
            Kind::Redundant if access.effect == Some(Effect::WriteAndDelete) => (true, false),
            Kind::Redundant => {
                let write = write?;
                let used = self.used[write] || (persistent && self.last[write]);
                let lost =
                    self.dropped[write] || (!persistent && (self.last[write] || !(used || self.overwritten[write])));
                (
                    lost && !self.is_read_after(write, instruction, &[&self.dropped]),
                    used || (!lost && self.overwritten[write]),
                )
            }
            Kind::Overwritten => {
                let write = write?;
                let otherwise = self.used[write] || self.dropped[write] || self.last[write];
                (self.overwritten[write] && !self.is_read_after(write, instruction, &[&self.overwritten]), otherwise)
            }
            Kind::NeverDeleted if !persistent => {
                let write = write?;
                let stays = self.last[write] && !self.is_replaced_after(write, instruction);
                (stays || self.renewed[write] || !self.replaced[write], self.replaced[write])
            }
            Kind::DeletedLate if self.accesses.can_be_late(self.form.colour, access) => (
                !self
                    .sets
                    .must_be(*operand)
                    .is_some_and(|write| self.is_read_after(write, instruction, &[&self.overwritten, &self.dropped])),
                true,
            ),
            _ => return None,
        };
        Some(Tally { happens, avoidable })
    }
}
