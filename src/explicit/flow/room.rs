//! Whether the net's graph leaves any room for a violation, whatever its states are.
//!
//! A tie needs a mode that fills or drains a cell and one that takes from it, or a mode that
//! writes a colour and one that reads it. Where these arcs join no source to a target, no run does.

use crate::criteria::{Criterion, Question};
use crate::net::{CellId, Classification, ColourId, Level, ModeId, Net, Role, Table};
use std::collections::BTreeSet;

struct Arcs<'a> {
    net: &'a Net,
    takers: Table<CellId, Vec<ModeId>>,
    /// By reading or by a guard.
    readers: Table<ColourId, Vec<ModeId>>,
}

pub(crate) fn leaves_room(net: &Net, question: &Question) -> bool {
    let mut arcs = Arcs { net, takers: net.cells.map(|_| Vec::new()), readers: net.colours.map(|_| Vec::new()) };
    for (id, mode) in net.modes.entries() {
        mode.takes.iter().for_each(|&(cell, _)| arcs.takers[cell].push(id));
        mode.reads.iter().chain(&net.transition_of(id).guard).for_each(|&colour| arcs.readers[colour].push(id));
    }
    let high = arcs.may_become(Level::High, question.classification);
    let low = arcs.may_become(Level::Low, question.classification);
    let reads_high = |mode: ModeId| net.modes[mode].reads.iter().any(|c| high.contains(c));
    let downgrades = |mode| net.role(mode) == Role::Downgrader;
    let writes_low = |mode: ModeId| !downgrades(mode) && net.modes[mode].writes.iter().any(|c| low.contains(c));
    let cleared = |level| net.modes.ids().filter(move |&mode| net.clearance_of(mode) == level);
    let is_low = |mode| net.clearance_of(mode) == Some(Level::Low);

    let secrets: BTreeSet<_> = net.modes.ids().filter(|&mode| net.role(mode) == Role::Secret).collect();
    let relay = |mode| net.role(mode) == Role::Relay;
    let observer = |&mode: &ModeId| net.role(mode) == Role::Observer;
    let carrier = |mode| !downgrades(mode) && !is_low(mode);
    let viewer = |&mode: &ModeId| !downgrades(mode) && is_low(mode);

    question.criteria.iter().any(|criterion| match criterion.strong() {
        Criterion::NoRead => cleared(Some(Level::Low)).any(reads_high),
        Criterion::NoWriteHigh => cleared(Some(Level::High)).any(writes_low),
        Criterion::NoWriteNeutral => cleared(None).any(|mode| reads_high(mode) && writes_low(mode)),
        Criterion::StrongCausal => {
            secrets.iter().any(|&mode| is_low(mode)) || arcs.chained(&secrets, relay).iter().any(observer)
        }
        Criterion::StrongUsage => arcs.hit(&secrets, relay, |_| true).iter().any(observer),
        _ => high.iter().any(|colour| {
            let guarded = |mode| net.transition_of(mode).guard.contains(colour);
            let deciders = arcs.readers[*colour].iter().copied().filter(|&m| guarded(m) && !downgrades(m)).collect();
            let (chained, hit) = (arcs.chained(&deciders, carrier), arcs.hit(&deciders, carrier, |m| !guarded(m)));
            deciders.iter().chain(&chained).chain(&hit).any(viewer)
        }),
    })
}

impl Arcs<'_> {
    fn may_become(&self, level: Level, classification: Classification) -> BTreeSet<ColourId> {
        let net = self.net;
        let mut next: Vec<_> = net.colours.ids().filter(|&c| net.colours[c].label == Some(level)).collect();
        if classification == Classification::Static {
            return next.into_iter().collect();
        }
        let labelled_by = |mode| net.written_and_given(mode).filter(|&c| net.colours[c].label.is_none());
        next.extend(net.modes.ids().filter(|&mode| net.imposed_label(mode) == Some(level)).flat_map(labelled_by));
        let mut colours = BTreeSet::new();
        while let Some(colour) = next.pop() {
            if colours.insert(colour) && level == Level::High {
                let copies =
                    |&mode: &ModeId| net.imposed_label(mode).is_none() && net.modes[mode].reads.contains(&colour);
                next.extend(self.readers[colour].iter().copied().filter(copies).flat_map(labelled_by));
            }
        }
        colours
    }

    /// The modes that a chain from `sources` may end with, through modes that `pass`.
    fn chained(&self, sources: &BTreeSet<ModeId>, pass: impl Fn(ModeId) -> bool) -> BTreeSet<ModeId> {
        let net = self.net;
        let (mut cells, mut colours, mut modes) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut next: Vec<_> = sources.iter().copied().collect();
        while let Some(mode) = next.pop() {
            let filled = net.modes[mode].deltas().filter(|&(cell, change)| change > 0 && cells.insert(cell));
            let written = net.written_and_given(mode).filter(|&c| net.colours[c].label != Some(Level::High));
            let read = written.filter(|&colour| colours.insert(colour)).flat_map(|colour| &self.readers[colour]);
            let enabled = filled.flat_map(|(cell, _)| &self.takers[cell]).chain(read);
            next.extend(enabled.copied().filter(|&mode| modes.insert(mode) && pass(mode)));
        }
        modes
    }

    /// The `victims` that a chain from `sources` may rob, and the ends of chains from them.
    fn hit(
        &self,
        sources: &BTreeSet<ModeId>,
        pass: impl Fn(ModeId) -> bool,
        victims: impl Fn(ModeId) -> bool,
    ) -> BTreeSet<ModeId> {
        let mut drainers = self.net.cells.map(|_| BTreeSet::new());
        for robber in self.chained(sources, &pass).into_iter().filter(|&mode| pass(mode)).chain(sources.iter().copied())
        {
            for (cell, _) in self.net.modes[robber].deltas().filter(|&(_, change)| change < 0) {
                drainers[cell].insert(robber);
            }
        }
        let mut robbed = BTreeSet::new();
        for (cell, takers) in self.takers.entries() {
            robbed.extend(takers.iter().filter(|&&b| victims(b) && drainers[cell].iter().any(|&a| a != b)));
        }
        let passing = robbed.iter().copied().filter(|&mode| pass(mode)).collect();
        robbed.append(&mut self.chained(&passing, &pass));
        robbed
    }
}
