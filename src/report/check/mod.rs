//! A certification as a [`Report`]: the certificate's fields for scripts, findings for people.

mod groups;
mod provenance;
mod sentences;

pub(crate) use sentences::runs;

use crate::analysis::certify::{Certified, Decided};
use crate::certificate::{Entry, File, Requirement};
use crate::criteria::Criterion;
use crate::net::InputFile;
use crate::policy::{Kind, Rule};
use crate::report::{Check, Report, Verdict, counted};
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;
use std::collections::BTreeSet;

/// The text lists at most so many requirements, downgraders or learners.
const LISTED: usize = 12;

/// Runs can be long, so the certificate's fields are made only if `json` is wanted.
pub(crate) fn report<'a>(certified: &'a Certified, json: bool) -> Report<'a> {
    let violated = certified.parts.iter().any(Decided::violated);
    let mut report = Report::about("check", &certified.labelled.net, violated, certified.stop().cloned());
    report.notes.extend(certified.notes.iter().cloned());
    report.inputs = certified.labelled.policy.files.iter().map(|file| file.path.clone()).collect();
    if json {
        add_certificate(certified, &mut report);
    }
    report.findings = groups::findings(certified);
    report.checks = checks(certified);
    report.headline = headline(certified, &report);
    report.facts = facts(certified);
    report.briefing = super::briefing::Briefing::of(certified);
    report
}

/// Serialises the violations one at a time.
struct Entries<'a>(&'a Certified<'a>);

impl Serialize for Entries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let policy = &self.0.labelled.policy;
        serializer.collect_seq(self.0.violations().map(|shown| Entry::new(policy, shown.part, shown.violation)))
    }
}

fn add_certificate(certified: &Certified, report: &mut Report) {
    let requirement = |part: &Decided| Requirement {
        name: part.name.clone(),
        kind: part.kind,
        verdict: verdict(part),
        reason: part.stop.as_ref().map(ToString::to_string),
        states: part.states.as_ref().map(ToString::to_string),
        bounds: part.bounds.clone(),
    };
    report.field("complete", certified.stop().is_none());
    report.field("version", env!("CARGO_PKG_VERSION"));
    report.field("translation", crate::certificate::TRANSLATION);
    report.field("models", File::all(&certified.labelled.net.files));
    report.field("policy", File::all(&certified.labelled.policy.files));
    report.field("criteria", &certified.request.question.criteria);
    report.field("classification", certified.request.question.classification);
    report.field("engine", certified.request.engine);
    report.field("downgraders", certified.downgraders.keys().collect::<Vec<_>>());
    report.field("states", states(certified));
    report.field("requirements", certified.parts.iter().map(requirement).collect::<Vec<_>>());
    report.field("violations", Entries(certified));
    report.field("statistics", certified.statistics());
    if certified.request.evidence {
        // Nobody reads it, and laying it out would multiply its size.
        let evidence: Vec<_> = certified.parts.iter().map(|part| &part.evidence).collect();
        report.fields.push(("evidence", to_raw_value(&evidence).expect("evidence has only text keys")));
    }
}

fn verdict(part: &Decided) -> Verdict {
    Verdict::of(part.violated(), part.stop.as_ref())
}

fn states(certified: &Certified) -> Option<String> {
    certified.parts.iter().filter_map(|part| part.states.as_ref()).max().map(ToString::to_string)
}

fn checks(certified: &Certified) -> Vec<Check> {
    let [broken, waived] = [false, true].map(|waived| -> BTreeSet<_> {
        let violations = certified.violations().filter(|shown| shown.waiver.is_some() == waived);
        violations.map(|shown| shown.part.breach(&shown.violation.leak).rule).collect()
    });
    let asks = |part: &Decided, rule| match part.kind {
        Kind::SeparationOfDuty => rule == Rule::SeparationOfDuty,
        Kind::ChineseWall => rule == Rule::ChineseWall,
        _ => matches!(rule, Rule::Flow(criterion) if certified.request.question.asks(criterion)),
    };
    let check = |rule: Rule| {
        let mut parts = certified.parts.iter().filter(|part| asks(part, rule)).peekable();
        let mut description = match (rule, parts.peek()?) {
            (Rule::Flow(criterion), _) => crate::report::criteria::summary(criterion).to_owned(),
            (_, part) => part.demand.clone(),
        };
        if waived.contains(&rule) {
            description += ", but for what is waived";
        }
        let verdict = Verdict::of(broken.contains(&rule), parts.find_map(|part| part.stop.as_ref()));
        Some(Check { rule: rule.to_string(), description, verdict })
    };
    Rule::all().filter_map(check).collect()
}

fn listed(mut items: Vec<String>) -> Vec<String> {
    if items.len() > LISTED {
        let rest = items.split_off(LISTED).len();
        items.push(format!("and {rest} more"));
    }
    items
}

fn headline(certified: &Certified, report: &Report) -> String {
    let waived = certified.violations().filter(|shown| shown.waiver.is_some()).count();
    let open = certified.violations().count() - waived;
    let criteria = match certified.request.question.criteria.len() {
        count if count == Criterion::ALL.len() => "",
        _ => " by the criteria asked for",
    };
    let mut headline = match report.verdict {
        Verdict::Holds if waived > 0 => format!("Nothing leaks{criteria} but what the policy waives."),
        Verdict::Holds if certified.parts.iter().any(|part| part.kind != Kind::Labels) => {
            format!("Every requirement is met{criteria}.")
        }
        Verdict::Holds => format!("No secret reaches an observer{criteria}."),
        Verdict::Unknown => "No violation was found, but the search did not finish. This is not a pass.".to_owned(),
        Verdict::Violated => {
            let unwaived = report.findings.iter().filter(|finding| finding.waived.is_none());
            let causes: BTreeSet<_> = unwaived.map(|finding| &finding.heading).collect();
            format!("{}, from {}.", counted(open, "violation"), counted(causes.len(), "cause"))
        }
    };
    if waived > 0 {
        headline += &format!(" Waived: {}.", counted(waived, "violation"));
    }
    if report.verdict == Verdict::Violated && report.stop.is_some() {
        headline += " The list is incomplete: there may be more.";
    }
    headline
}

fn facts(certified: &Certified) -> Vec<(&'static str, String)> {
    let hashed = |name| move |file: &InputFile| (name, format!("{} (SHA-256 {})", file.path, file.sha256));
    let mut facts: Vec<_> = certified.labelled.net.files.iter().map(hashed("Model")).collect();
    facts.extend(certified.labelled.policy.files.iter().map(hashed("Policy")));
    if certified.parts.len() > 1 || certified.parts[0].kind != Kind::Labels {
        let mut parts: Vec<_> = certified.parts.iter().collect();
        parts.sort_by_key(|part| verdict(part) == Verdict::Holds);
        let line = |part: &Decided| format!("{} ({}): {}", part.name, verdict(part).word(), part.demand);
        facts.extend(listed(parts.into_iter().map(line).collect()).into_iter().map(|line| ("Requirement", line)));
    }
    facts.push(("Classification", format!("{:?}", certified.request.question.classification).to_lowercase()));
    let trusted = listed(certified.downgraders.values().map(|element| format!("'{}'", element.described())).collect());
    facts.push(("Trusted downgraders", if trusted.is_empty() { "none".to_owned() } else { trusted.join(", ") }));
    let uncounted = if certified.stop().is_some() { "not counted" } else { "none needed" };
    facts.push(("States", states(certified).unwrap_or_else(|| uncounted.to_owned())));
    facts
}
