//! The oracle (section 5.3 of the paper): each operation is applicable, inapplicable or erroneous,
//! and that is compared with what the system decided.
//!
//! A replay goes on after a mismatch as long as the model's state is still the system's, as it is
//! after any denial. It also goes on past a formula that cannot be run, but then never passes.

mod actions;
mod guards;
mod recent;

use super::Halt;
use super::claim::Claim;
use super::coverage::Coverage;
use super::decode::World;
use super::elements::Carrier;
use super::event::{Event, INITIALISATION};
use super::maths::{Fault, Slot};
use super::model::{Declared, Model};
use super::outcome::{Evidence, Kind, Mismatch, Outcome, Shown, Snapshot, Truth};
use super::spelling::{differs, unknown};
use super::trace::{Entry, Operation, Start, Trace};
use crate::budget::{Budget, Stop};
use crate::error::{Origin, Result};
use crate::net::{Note, NoteKind};
use recent::Recent;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many mismatches of one trace are kept in full.
const MISMATCHES: usize = 20;
/// The code of the note on a name that is like one of the model's.
const SPELLING: &str = "spelling";
/// How many steps pass between two looks at the budget.
const STEPS_PER_CHECK: u64 = 64;

#[derive(Default)]
pub(crate) struct Options {
    /// Whether invariants, and theorems among the guards, are left out.
    pub(crate) skip_invariants: bool,
    /// The lines around which the state is recorded.
    pub(crate) watched: Vec<u32>,
    /// Constants and a state for the traces that do not give them.
    pub(crate) start: Start,
}

/// Replays one trace, and adds what it exercised to `coverage`.
pub(crate) fn replay(
    model: &Model,
    trace: &mut Trace,
    options: &Options,
    coverage: &mut Coverage,
    budget: &Budget,
) -> Result<Outcome> {
    let mut oracle = Oracle {
        model,
        world: World::new(model, budget),
        options,
        coverage,
        events: model.events.iter().enumerate().map(|(position, event)| (event.name.as_str(), position)).collect(),
        at: trace.file.clone(),
        truths: Vec::new(),
        recent: model.events.iter().map(|event| vec![Recent::default(); event.guards.len()]).collect(),
        given_up: Vec::new(),
        passed_over: FxHashSet::default(),
        outcome: Outcome::default(),
    };
    let ended = oracle.run(trace, budget);
    oracle.warn_of_new_elements();
    oracle.outcome.notes.extend(trace.notes());
    match ended {
        // A value in the trace may have failed only because the time ran out.
        Err(Halt::Bad(mut error)) => {
            // An element that is misspelt is in no table, which shows as an ill-defined formula.
            let mut spellings = oracle.outcome.notes.iter().filter(|note| note.code == SPELLING);
            error
                .cause
                .extend(spellings.next_back().map(|note| format!(" (in line {}, {})", note.origin.line, note.text)));
            oracle.outcome.stop = Some(budget.check().err().ok_or(error)?);
        }
        Err(Halt::Undecided(stop)) => oracle.outcome.stop = Some(stop),
        Ok(()) if oracle.outcome.steps == 0 && oracle.outcome.ended_at.is_none() => {
            oracle.outcome.stop = Some(Stop::Limit(format!("{} has no operation to check", trace.file)));
        }
        Ok(()) => {}
    }
    Ok(oracle.outcome)
}

struct Oracle<'a> {
    model: &'a Model,
    world: World<'a>,
    options: &'a Options,
    coverage: &'a mut Coverage,
    events: FxHashMap<&'a str, usize>,
    /// The current line of the trace.
    at: Origin,
    /// Of the current event's guards.
    truths: Vec<Truth>,
    /// By event and guard.
    recent: Vec<Vec<Recent>>,
    /// The formulas that could not be run, and have been reported.
    given_up: Vec<&'a Claim>,
    /// The columns of a table that have meant nothing to some event.
    passed_over: FxHashSet<String>,
    outcome: Outcome,
}

impl<'a> Oracle<'a> {
    fn run(&mut self, trace: &mut Trace, budget: &Budget) -> Result<(), Halt> {
        let Some(first) = trace.next()? else { return Ok(()) };
        let mut start = self.options.start.clone();
        let mut pending = match first {
            Entry::Start(own) => {
                start.overlay(own);
                trace.next()?
            }
            operation => Some(operation),
        };
        let initialisation =
            match pending.take_if(|entry| matches!(entry, Entry::Operation(o) if o.event == INITIALISATION)) {
                Some(Entry::Operation(operation)) => Some(operation),
                _ => None,
            };
        self.start(start, initialisation)?;
        while self.outcome.ended_at.is_none() {
            let next = if pending.is_some() { pending.take() } else { trace.next()? };
            match next {
                Some(Entry::Operation(operation)) => self.step(&operation)?,
                Some(Entry::Start(late)) => {
                    return Err(late.origin.error("only a trace's first line may lack an \"event\"").into());
                }
                None => break,
            }
            if self.outcome.steps.is_multiple_of(STEPS_PER_CHECK) {
                budget.check()?;
            }
        }
        Ok(())
    }

    fn start(&mut self, start: Start, initialisation: Option<Operation>) -> Result<(), Halt> {
        let file = self.at.clone();
        self.at = if start.origin.file.is_empty() { Origin { line: 1, ..file.clone() } } else { start.origin.clone() };
        self.world.set_constants(&start.constants, &self.at)?;
        self.world.carriers.iter_mut().for_each(Carrier::watch_elements);
        self.warn_of_new_elements();
        self.check(&self.model.axioms, None, Kind::FalseAxiom, None)?;
        if self.outcome.ended_at.is_none() {
            self.initialise(&start, initialisation)?;
            self.warn_of_new_elements();
        }
        if self.at.file == file.file && self.options.watched.contains(&self.at.line) {
            let after = self.shown_in_full(&self.model.variables);
            let (parameters, guards, before) = Default::default();
            self.outcome.snapshots.push(Snapshot {
                line: self.at.line,
                event: None,
                parameters,
                guards,
                before,
                after,
            });
        }
        if self.outcome.ended_at.is_none() {
            self.check_invariants(None, None)?;
        }
        self.at = file;
        Ok(())
    }

    fn step(&mut self, operation: &Operation) -> Result<(), Halt> {
        self.at.line = operation.line;
        let number =
            *self.events.get(operation.event.as_str()).ok_or_else(|| self.at.error(self.no_event(&operation.event)))?;
        let event = &self.model.events[number];
        let observed = self.read_values(event, operation)?;
        self.warn_of_new_elements();
        let before = self.options.watched.contains(&operation.line).then(|| self.shown_in_full(&self.model.variables));
        let parameters = before.as_ref().map(|_| self.shown_in_full(&event.parameters));
        self.outcome.steps += 1;
        let result = match self.judge(number, operation.allowed) {
            Ok(true) => self.perform(event, &observed),
            Ok(false) => self.compare_state(event, &observed).map(|()| Vec::new()),
            Err(halt) => Err(halt),
        };
        if let Some((before, parameters)) = before.zip(parameters) {
            let guards = event.guards.iter().zip(&self.truths);
            let guards =
                guards.map(|(guard, truth)| (guard.claim.label.clone(), guard.claim.text.clone(), *truth)).collect();
            let (event, after) = (Some(event.name.clone()), self.shown_in_full(&self.model.variables));
            self.outcome.snapshots.push(Snapshot { line: operation.line, event, parameters, guards, before, after });
        }
        let changed = result?;
        if changed.is_empty() { Ok(()) } else { self.check_invariants(Some(&changed), Some(event)) }
    }

    /// Warns of the names that have just become elements, although the model knows one much like them.
    fn warn_of_new_elements(&mut self) {
        for position in 0..self.world.carriers.len() {
            for (written, known) in std::mem::take(&mut self.world.carriers[position].lookalikes) {
                let set = &self.model.carriers[position].name;
                self.warn_of_spelling(format!("{}, but counts as another {set}", differs(&written, &known)));
            }
        }
    }

    fn warn_of_spelling(&mut self, text: String) {
        let notes = &mut self.outcome.notes;
        if notes.iter().filter(|note| note.code == SPELLING).count() < MISMATCHES
            && notes.iter().all(|n| n.text != text)
        {
            notes.push(Note { kind: NoteKind::Warning, code: SPELLING, text, origin: self.at.clone() });
        }
    }

    fn no_event(&self, name: &str) -> String {
        let unknown =
            unknown(&format!("event of {}", self.model.name), name, self.model.events.iter().map(|e| e.name.as_str()));
        match self.model.declared_in.get(name) {
            _ if name == INITIALISATION => format!("{INITIALISATION} can only be a trace's first operation"),
            Some(other) if *other != self.model.name => format!("{unknown} ({other} has that name; see --machine)"),
            _ => unknown,
        }
    }

    fn check_invariants(&mut self, changed: Option<&[Slot]>, event: Option<&Event>) -> Result<(), Halt> {
        if self.options.skip_invariants {
            return Ok(());
        }
        self.check(&self.model.invariants, changed, Kind::FalseInvariant, event)
    }

    /// Checks those of `claims` that read something `changed`. A false one ends the replay.
    fn check(
        &mut self,
        claims: impl IntoIterator<Item = &'a Claim>,
        changed: Option<&[Slot]>,
        kind: Kind,
        event: Option<&Event>,
    ) -> Result<(), Halt> {
        let mut false_ones = Vec::new();
        for claim in claims {
            let touched = changed.is_none_or(|changed| claim.reads.iter().any(|slot| changed.contains(slot)));
            if !touched || claim.skipped || self.has_given_up(claim) {
                continue;
            }
            match self.world.env.decide(&claim.pred).map_err(|fault| *fault) {
                Ok(true) => {}
                Ok(false) => false_ones.push(claim.evidence(&mut self.world.env)),
                // It may rest on the one that is false.
                Err(Fault::IllDefined(_)) if !false_ones.is_empty() => {}
                Err(Fault::Unrunnable(cause)) => {
                    self.give_up(claim, event.filter(|_| kind == Kind::FalseTheorem), &cause)
                }
                Err(fault) => return Err(self.halt(&claim.label, &claim.origin, fault)),
            }
        }
        if !false_ones.is_empty() {
            self.mismatch(kind, event, |_| false_ones);
            self.outcome.ended_at = Some(self.at.line);
        }
        Ok(())
    }

    fn has_given_up(&self, claim: &Claim) -> bool {
        self.given_up.iter().any(|other| std::ptr::eq(*other, claim))
    }

    /// Reports a formula that cannot be run. Unless it is derived, the trace can no longer pass.
    fn give_up(&mut self, claim: &'a Claim, event: Option<&Event>, cause: &str) {
        if self.has_given_up(claim) {
            return;
        }
        self.given_up.push(claim);
        let name = event.map_or_else(|| claim.label.clone(), |event| format!("{}/{}", event.name, claim.label));
        let text = format!("{name} cannot be run: {cause}");
        let kind = if claim.derived { NoteKind::Assumption } else { NoteKind::Warning };
        if !claim.derived && self.outcome.stop.is_none() {
            self.outcome.stop = Some(Stop::Limit(format!("{}: {text} (--skip {name} takes it as true)", self.at)));
        }
        self.outcome.notes.push(Note { kind, code: "not-run", text, origin: claim.origin.clone() });
    }

    /// What a fault in the formula `name` means where the replay cannot go on without its value.
    fn halt(&self, name: &str, origin: &Origin, fault: Fault) -> Halt {
        match fault {
            Fault::IllDefined(_) | Fault::Missing => {
                origin.error(format!("{name} is ill-defined at {}: {fault}", self.at)).into()
            }
            Fault::Unrunnable(cause) => {
                Stop::Limit(format!("{}: {name} ({origin}) cannot be run: {cause}", self.at)).into()
            }
            Fault::Stopped(stop) => stop.into(),
        }
    }

    /// Counts a mismatch. Its `formulas` are worked out only if it is among the first few.
    fn mismatch(&mut self, kind: Kind, event: Option<&Event>, formulas: impl FnOnce(&mut Self) -> Vec<Evidence>) {
        self.outcome.mismatch_count += 1;
        if self.outcome.mismatches.len() < MISMATCHES {
            // An invariant's bound variables have taken the parameters' slots.
            let parameters = event.filter(|_| kind != Kind::FalseInvariant).map_or(&[][..], |event| &event.parameters);
            let value = |parameter: &Declared| self.world.env.get(parameter.slot);
            let missing = parameters.iter().filter(|p| value(p).is_none()).map(|p| p.name.clone()).collect();
            let parameters = parameters.iter().filter_map(|p| Some((p.name.clone(), value(p)?.to_string()))).collect();
            let (at, event, formulas) = (self.at.clone(), event.map(|event| event.name.clone()), formulas(self));
            self.outcome.mismatches.push(Mismatch { kind, at, event, parameters, missing, formulas });
        }
    }

    fn shown_in_full(&self, declared: &[Declared]) -> Shown {
        declared.iter().filter_map(|d| Some((d.name.clone(), format!("{:#}", self.world.env.get(d.slot)?)))).collect()
    }
}
