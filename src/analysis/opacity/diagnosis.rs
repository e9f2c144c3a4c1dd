//! Diagnosability and predictability of a stable property, by Theorem 1 on the twin product.
//!
//! The left copy is the run that has the property, and the right one its look-alike. The paper
//! assumes that every run goes on showing events. One that stops, or goes on silently, hides the
//! property as well as an endless look-alike does, so by default it counts as a failure.

use super::plant::{Product, Run};
use super::twin::{LEFT, RIGHT, Twin};
use super::{Secret, View};
use crate::budget::{Budget, Stop};
use crate::net::Net;
use crate::symbolic::{Path, Route, Set};

/// A way for a run to show no further event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Silence {
    /// Runs that stop
    Deadlocks,
    /// Runs that go on for ever unseen
    SilentLoops,
}

/// Why two runs are never told apart, or not in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// Both go on for ever, with the same events.
    Cycle,
    /// The faulty run stops.
    Deadlock,
    /// The faulty run goes on silently.
    SilentLoop,
    /// The faulty run is one event from the property, while its look-alike can still avoid it.
    Avoidable,
    /// The property holds before anything has happened.
    FromTheStart,
}

#[derive(Clone, Debug)]
pub(crate) struct Confusion {
    pub(crate) cause: Cause,
    /// It has the property.
    pub(crate) faulty: Run,
    /// It never has. There is none if the property holds from the start.
    pub(crate) innocent: Option<Run>,
}

/// Each answer is `None` if a limit was met first.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// The most events that the administrator must wait for, as the `n` of Definition 7.
    pub(crate) diagnosable: Option<Result<usize, Confusion>>,
    pub(crate) predictable: Option<Result<(), Confusion>>,
    /// No run has the property at all.
    pub(crate) vacuous: bool,
    pub(crate) stop: Option<Stop>,
}

/// `property` must be stable: a run that has it keeps it.
pub(crate) fn check(net: &Net, property: &Secret, view: &View, ignored: &[Silence], budget: &Budget) -> Outcome {
    let mut outcome = Outcome::default();
    let mut decide = || {
        let product = Product::new(net, property, view, budget)?;
        budget.phase("building the twin product");
        let mut twin = Twin::new(&product, budget)?;
        if twin.sides[LEFT].secret.is_empty() {
            (outcome.diagnosable, outcome.predictable, outcome.vacuous) = (Some(Ok(0)), Some(Ok(())), true);
            return Ok(());
        }
        let pairs = Route::new(twin.initial).close(&mut twin.kernel, twin.all)?;
        let mut diagnosis = Diagnosis { net, quiet: quiet(&mut twin, ignored)?, twin, pairs };
        outcome.diagnosable = Some(diagnosis.diagnosable()?);
        outcome.predictable = Some(diagnosis.predictable()?);
        Ok(())
    };
    outcome.stop = decide().err();
    outcome
}

/// The left copy's states with the property that are deadlocks, and those that can go on silently.
fn quiet(twin: &mut Twin, ignored: &[Silence]) -> Result<[Set; 2], Stop> {
    let (kernel, left) = (&mut twin.kernel, &twin.sides[LEFT]);
    let counted = |silence| if ignored.contains(&silence) { Set::EMPTY } else { left.secret };
    let moving = kernel.enabling(counted(Silence::Deadlocks), left.all)?;
    Ok([
        kernel.minus(counted(Silence::Deadlocks), moving)?,
        kernel.forever(counted(Silence::SilentLoops), left.silent)?,
    ])
}

struct Diagnosis<'a> {
    net: &'a Net,
    twin: Twin,
    /// To all pairs that are reached.
    pairs: Route,
    quiet: [Set; 2],
}

impl Diagnosis<'_> {
    fn diagnosable(&mut self) -> Result<Result<usize, Confusion>, Stop> {
        let twin = &mut self.twin;
        let right = &twin.sides[RIGHT];
        let innocent = twin.kernel.minus(right.reachable, right.secret)?;
        let faulty = twin.with(self.pairs.end(), LEFT, twin.sides[LEFT].secret)?;
        let confused = twin.with(faulty, RIGHT, innocent)?;
        let mut lasting = twin.settled(confused)?;

        let stopped = twin.with(lasting, LEFT, self.quiet[0])?;
        if !stopped.is_empty() {
            let path = twin.path(&self.pairs, stopped)?;
            return self.confusion(Cause::Deadlock, &path, None).map(Err);
        }
        let looping = twin.with(lasting, LEFT, self.quiet[1])?;
        if !looping.is_empty() {
            let silent = twin.sides[LEFT].silent;
            let cycle = twin.cycle(looping, silent, silent)?;
            return self.confusion_along(Cause::SilentLoop, &cycle).map(Err);
        }
        // After `delay` rounds, the pairs that are still confused that many events after the fault.
        let mut delay = 0;
        while !lasting.is_empty() {
            let after = twin.after_event(lasting)?;
            let after = twin.kernel.reach_within(after, twin.silent, confused)?;
            if std::mem::replace(&mut lasting, after) == after {
                let cycle = twin.cycle(confused, twin.lead, twin.all)?;
                return self.confusion_along(Cause::Cycle, &cycle).map(Err);
            }
            delay += 1;
        }
        Ok(Ok(delay))
    }

    fn confusion_along(&mut self, cause: Cause, cycle: &Path) -> Result<Confusion, Stop> {
        let start = self.twin.kernel.singleton(&cycle.start);
        let path = self.twin.path(&self.pairs, start)?;
        self.confusion(cause, &path, Some(cycle))
    }

    fn confusion(&self, cause: Cause, path: &Path, cycle: Option<&Path>) -> Result<Confusion, Stop> {
        let run = |side| self.twin.run(self.net, side, &[path], cycle);
        Ok(Confusion { cause, faulty: run(LEFT)?, innocent: Some(run(RIGHT)?) })
    }

    fn predictable(&mut self) -> Result<Result<(), Confusion>, Stop> {
        let twin = &mut self.twin;
        let born_faulty = twin.with(twin.initial, LEFT, twin.sides[LEFT].secret)?;
        if !born_faulty.is_empty() {
            let path = twin.path(&Route::new(twin.initial), born_faulty)?;
            let faulty = twin.run(self.net, LEFT, &[&path], None)?;
            return Ok(Err(Confusion { cause: Cause::FromTheStart, faulty, innocent: None }));
        }
        let (kernel, [left, right]) = (&mut twin.kernel, &twin.sides);
        // The last moment to warn: by the next event the property holds, or there is no next event.
        let mut too_late = kernel.union(self.quiet[0], self.quiet[1])?;
        for &event in &left.events {
            let before = kernel.pre(left.secret, event, left.reachable)?;
            too_late = kernel.union(too_late, before)?;
        }
        let brink = kernel.coreach(too_late, left.silent, left.reachable)?;
        let brink = kernel.minus(brink, left.secret)?;
        let inevitable = right.inevitable(kernel)?;
        let avoidable = kernel.minus(right.reachable, inevitable)?;

        let after_an_event = self.pairs.clone().step(kernel, twin.lead)?.step(kernel, twin.follow)?;
        for route in [Route::new(twin.initial), after_an_event] {
            let unwarned = self.twin.with(route.end(), LEFT, brink)?;
            let unwarned = self.twin.with(unwarned, RIGHT, avoidable)?;
            if !unwarned.is_empty() {
                let path = self.twin.path(&route, unwarned)?;
                let (faulty, innocent) = (self.up_to_fault(&path)?, Some(self.clear_of_fault(&path, avoidable)?));
                return Ok(Err(Confusion { cause: Cause::Avoidable, faulty, innocent }));
            }
        }
        Ok(Ok(()))
    }

    /// The left copy's run along `path`, and on until it has the property.
    fn up_to_fault(&mut self, path: &Path) -> Result<Run, Stop> {
        let twin = &mut self.twin;
        let (secret, silent, all) = (twin.sides[LEFT].secret, twin.sides[LEFT].silent, twin.sides[LEFT].all);
        let mut route = twin.route_from(&path.end).close(&mut twin.kernel, silent)?;
        let mut goal = twin.with(route.end(), LEFT, secret)?;
        if goal.is_empty() {
            route = route.step(&mut twin.kernel, all)?;
            goal = twin.with(route.end(), LEFT, secret)?;
        }
        let rest = twin.path(&route, goal)?;
        twin.run(self.net, LEFT, &[path, &rest], None)
    }

    /// The right copy's run along `path`, and on to its end or round a loop, without the property.
    fn clear_of_fault(&mut self, path: &Path, avoidable: Set) -> Result<Run, Stop> {
        let twin = &mut self.twin;
        let all = twin.sides[RIGHT].all;
        let start = twin.route_from(&path.end);
        let region = twin.kernel.reach_within(start.end(), all, Twin::within(RIGHT, avoidable))?;
        let moving = twin.kernel.enabling(region, all)?;
        let stuck = twin.kernel.minus(region, moving)?;
        let cycle = if stuck.is_empty() { Some(twin.cycle(region, all, all)?) } else { None };
        let goal = cycle.as_ref().map_or(stuck, |cycle| twin.kernel.singleton(&cycle.start));
        let rest = twin.path(&start.closed(all, region), goal)?;
        twin.run(self.net, RIGHT, &[path, &rest], cycle.as_ref())
    }
}
