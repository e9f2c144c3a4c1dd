//! The answers of `temporal` as a report.

use crate::analysis::temporal::{self, Answer, Answers, Ending, Fairness, Formula, Found, Logic, Requirements, Trace};
use crate::budget::Stop;
use crate::error::Origin;
use crate::net::{Element, ModeId, Net, Note, NoteKind, PlaceKind};
use crate::report::{Check, Finding, Report, Run, Verdict, counted, steps_json};
use serde_json::{Value, json};

/// So many of the places that are marked at a run's end are named.
const PLACES: usize = 8;

pub(crate) fn report(net: &Net, answers: Answers) -> Report<'_> {
    let mut results = Results::new(net, answers.fairness);
    answers.warnings.into_iter().for_each(|text| results.warn("unreachable-atom", text));
    for decided in answers.formulas {
        results.formula(decided.logic, &decided.text, &decided.formula, decided.answer);
    }
    if let Some(requirements) = answers.requirements {
        results.requirements(requirements);
    }
    results.report(answers.states)
}

struct Results<'a> {
    net: &'a Net,
    fairness: Fairness,
    stop: Option<Stop>,
    checks: Vec<Check>,
    findings: Vec<Finding<'a>>,
    notes: Vec<Note>,
    formulas: Vec<Value>,
    requirements: Vec<Value>,
}

impl<'a> Results<'a> {
    fn new(net: &'a Net, fairness: Fairness) -> Self {
        let (checks, findings, notes, formulas, requirements) = Default::default();
        Self { net, fairness, stop: None, checks, findings, notes, formulas, requirements }
    }

    fn warn(&mut self, code: &'static str, text: String) {
        self.notes.push(Note { kind: NoteKind::Warning, code, text, origin: Origin::default() });
    }

    fn formula(&mut self, logic: Logic, text: &str, formula: &Formula, answer: Result<Answer, Stop>) {
        let (trace, stop) = match answer {
            Ok(Answer { counterexample, idle_premises }) => {
                for premise in idle_premises {
                    let text =
                        format!("no reachable state meets the premise {}, so the pass may be empty", &text[premise]);
                    self.warn("idle-premise", text);
                }
                (counterexample, None)
            }
            Err(stop) => (None, Some(stop)),
        };
        let shown = crate::names::collapse(text);
        let named = formula.elements(self.net);
        let finding = trace.iter().map(|trace| self.finding(format!("{shown} does not hold."), named.clone(), trace));
        let rule = if logic == Logic::Ltl { "ltl" } else { "ctl" };
        let verdict = self.record(rule, &shown, Found { faults: finding.collect(), stop });
        let counterexample = trace.map(|trace| self.trace_json(&trace));
        self.formulas
            .push(json!({"logic": logic, "formula": text, "verdict": verdict, "counterexample": counterexample}));
    }

    fn requirements(&mut self, Requirements { early, unread, endless }: Requirements) {
        let net = self.net;
        self.requirement("written-before-read", "No variable is read before it is written", early, |results, read| {
            let variable = &net.colours[read.variable].element;
            let reader = read.trace.steps.last().map_or(variable, |&mode| activity(net, mode));
            let message = format!("'{}' can read '{}' before it is written.", reader.display(), variable.display());
            let json = json!({"variable": variable.id, "activity": reader.id, "counterexample": results.trace_json(&read.trace)});
            (results.finding(message, vec![reader.clone(), variable.clone()], &read.trace), json)
        });
        self.requirement("read-somewhere", "Every variable is read in some run", unread, |_, variable| {
            let variable = &net.colours[variable].element;
            let message = format!("No run reads '{}'.", variable.display());
            (
                Finding { message, elements: vec![variable.clone()], ..Finding::default() },
                json!({"variable": variable.id}),
            )
        });
        self.requirement("always-ends", "Every run comes to a final marking", endless, |results, trace| {
            let fault = if trace.ending == Ending::Dead { "get stuck before its end" } else { "go on for ever" };
            let last = trace.steps.last().map(|&mode| activity(net, mode).clone());
            let finding = results.finding(format!("The process can {fault}."), Vec::from_iter(last), &trace);
            (finding, json!({"counterexample": results.trace_json(&trace)}))
        });
        if temporal::variables(net).is_empty() {
            let text = "the model has no variables, so only its ending is at stake".to_owned();
            self.notes.push(Note { kind: NoteKind::Note, code: "no-variables", text, origin: Origin::default() });
        }
    }

    fn requirement<T>(
        &mut self,
        rule: &str,
        about: &str,
        found: Found<T>,
        tell: impl Fn(&Self, T) -> (Finding<'a>, Value),
    ) {
        let (faults, entries): (Vec<_>, Vec<_>) = found.faults.into_iter().map(|fault| tell(self, fault)).unzip();
        let verdict = self.record(rule, about, Found { faults, stop: found.stop });
        self.requirements.push(json!({"rule": rule, "verdict": verdict, "findings": entries}));
    }

    fn record(&mut self, rule: &str, description: &str, found: Found<Finding<'a>>) -> Verdict {
        let verdict = Verdict::of(!found.faults.is_empty(), found.stop.as_ref());
        let check = Some(self.checks.len());
        self.findings.extend(found.faults.into_iter().map(|finding| Finding {
            rule: rule.to_owned(),
            check,
            ..finding
        }));
        self.checks.push(Check { rule: rule.to_owned(), description: description.to_owned(), verdict });
        self.stop = self.stop.take().or(found.stop);
        verdict
    }

    fn finding(&self, message: String, elements: Vec<Element>, trace: &Trace) -> Finding<'a> {
        let mut run = Run::new(self.net, "Counterexample", &trace.steps);
        let is_named = |&position: &usize| elements.contains(activity(self.net, trace.steps[position]));
        run.key_steps = (0..trace.steps.len()).filter(is_named).collect();
        let mut details = Vec::new();
        if self.net.initial.len() > 1 {
            details.push(format!("The run starts with {}.", self.marked(trace, 0)));
        }
        let last = self.marked(trace, trace.steps.len());
        match trace.ending {
            Ending::Open if self.net.process => {}
            Ending::Open => details.push(format!("It fails once the run has come to {last}.")),
            Ending::Dead => details.push(format!("The run ends with {last}; no step is possible there.")),
            Ending::Loop(start) => {
                run.loop_start = Some(start);
                details.push(match self.fairness {
                    Fairness::None => "The run loops. If it is unfair, --fairness weak or strong rules it out.".into(),
                    Fairness::Weak => "The run loops. If it shuns an exit, --fairness strong rules it out.".into(),
                    Fairness::Strong => "The run loops, and every transition that it enables there fires.".into(),
                });
            }
        }
        Finding { message, details, elements, runs: vec![run], ..Finding::default() }
    }

    /// The marked places after so many steps of `trace`, in words.
    fn marked(&self, trace: &Trace, steps: usize) -> String {
        let net = self.net;
        let mut tokens = net.places.map(|_| 0_u64);
        for state in trace.state_after(net, steps).iter() {
            state.tokens.entries().for_each(|(cell, &count)| tokens[net.cells[cell].place] += u64::from(count));
        }
        let is_shown = |kind| matches!(kind, PlaceKind::Control | PlaceKind::End);
        let marked = net.places.iter().zip(tokens.iter()).filter(|(place, count)| **count > 0 && is_shown(place.kind));
        let mut names: Vec<String> = marked
            .map(|(place, count)| match count {
                1 => format!("'{}'", place.element.display()),
                _ => format!("'{}' ({count})", place.element.display()),
            })
            .collect();
        if names.len() > PLACES {
            let more = names.drain(PLACES..).count();
            names.push(format!("and {more} more"));
        }
        if names.is_empty() { "no token left".to_owned() } else { format!("tokens at {}", names.join(", ")) }
    }

    fn trace_json(&self, trace: &Trace) -> Value {
        let (ending, start) = match trace.ending {
            Ending::Open => ("open", trace.steps.len()),
            Ending::Dead => ("dead", trace.steps.len()),
            Ending::Loop(start) => ("loop", start),
        };
        let [run, round] = [&trace.steps[..start], &trace.steps[start..]].map(|steps| steps_json(self.net, steps));
        json!({"initial": trace.initial, "run": run, "ending": ending, "loop": round})
    }

    fn report(self, states: Option<String>) -> Report<'a> {
        let mut report = Report::about("temporal", self.net, !self.findings.is_empty(), self.stop);
        let with = |verdict| self.checks.iter().filter(|check| check.verdict == verdict).count();
        let all = counted(self.checks.len(), "check");
        report.headline = match (report.verdict, &self.checks[..]) {
            (Verdict::Holds, [only]) => format!("{} holds.", only.description),
            (Verdict::Violated, [_]) => "The formula has a counterexample.".to_owned(),
            (Verdict::Unknown, [only]) => format!("{} stayed undecided.", only.description),
            (Verdict::Holds, _) => format!("All {all} pass."),
            (Verdict::Violated, _) => format!("{} of {all} failed.", with(Verdict::Violated)),
            (Verdict::Unknown, _) => format!("{} of {all} stayed undecided.", with(Verdict::Unknown)),
        };
        report.facts.extend(states.clone().map(|states| ("States", states)));
        report.facts.push(("Fairness", format!("{:?}", self.fairness).to_lowercase()));
        report.field("states", states);
        report.field("fairness", self.fairness);
        report.field("formulas", self.formulas);
        report.field("requirements", self.requirements);
        report.notes.extend(self.notes);
        Report { checks: self.checks, findings: self.findings, ..report }
    }
}

fn activity(net: &Net, mode: ModeId) -> &Element {
    &net.activities[net.activity_of(mode)].element
}
