//! A certification as a [`Report`]: the certificate's fields for scripts, findings for people.

pub(crate) mod audit;
mod groups;
mod provenance;
mod sentences;

pub(crate) use sentences::runs;

use crate::analysis::audit::{Audited, Case, Ground};
use crate::analysis::certify::{Certified, Decided, Shown};
use crate::certificate::{Entry, File, Requirement, ids};
use crate::criteria::Criterion;
use crate::net::InputFile;
use crate::policy::baseline::Change;
use crate::policy::{Kind, Rule, requirement_of};
use crate::report::{Check, Report, Verdict, counted};
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;
use std::collections::BTreeSet;

/// The text lists at most so many requirements, downgraders or learners.
const LISTED: usize = 12;

/// Runs can be long, so the certificate's fields are made only if `json` is wanted.
pub(crate) fn report<'a>(audited: &'a Audited, json: bool) -> Report<'a> {
    let certified = &audited.certified;
    let mut report = Report::about("check", &certified.labelled.net, audited.violated(), audited.stop());
    report.notes.extend(certified.notes.iter().cloned());
    report.inputs = certified.labelled.policy.files.iter().map(|file| file.path.clone()).collect();
    if json {
        add_certificate(audited, &mut report);
    }
    report.findings = groups::findings(audited);
    report.checks = checks(audited);
    report.headline = headline(audited, &report);
    report.facts = facts(audited);
    report.briefing = super::briefing::Briefing::of(audited);
    audit::add(audited, &mut report);
    report
}

/// Serialises the violations one at a time: those that repeat an earlier labelling's, or the others.
struct Entries<'a>(&'a Audited<'a>, bool);

#[derive(Serialize)]
struct AuditedEntry<'a> {
    #[serde(flatten)]
    entry: Entry<'a>,
    rests_on: Option<Vec<serde_json::Value>>,
    secrets: Vec<String>,
    messages: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

impl<'a> Serialize for Entries<'a> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let policy = &self.0.certified.labelled.policy;
        let ground = |Ground { premise, element, data, .. }: &Ground| serde_json::json!({"code": premise.code, "element": element.id, "data": data.as_ref().map(|it| &it.id)});
        let entry = |(shown, case): (Shown<'a>, &Case)| AuditedEntry {
            entry: Entry { waived: case.waived.clone(), ..Entry::new(policy, shown.part, shown.violation) },
            rests_on: case.rests_on.as_ref().map(|grounds| grounds.iter().map(ground).collect()),
            secrets: ids(&case.secrets),
            messages: ids(&case.messages),
            change: case.change,
        };
        serializer.collect_seq(self.0.of_all_parts().filter(|(_, case)| case.repeats == self.1).map(entry))
    }
}

fn add_certificate(audited: &Audited, report: &mut Report) {
    let (certified, verdict) = (&audited.certified, verdicts(audited));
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
    report.field("violations", Entries(audited, false));
    if audited.of_all_parts().any(|(_, case)| case.repeats) {
        report.field("repeated", Entries(audited, true));
    }
    report.field("statistics", certified.statistics());
    if certified.request.evidence {
        // Nobody reads it, and laying it out would multiply its size.
        let evidence: Vec<_> = certified.parts.iter().map(|part| &part.evidence).collect();
        report.fields.push(("evidence", to_raw_value(&evidence).expect("evidence has only text keys")));
    }
}

/// The verdict of each part.
fn verdicts(audited: &Audited) -> impl Fn(&Decided) -> Verdict {
    let open = audited.of_all_parts().filter(|(_, case)| case.waived.is_none());
    let violated: BTreeSet<&String> = open.map(|(shown, _)| &shown.part.name).collect();
    move |part| Verdict::of(violated.contains(&part.name), part.stop.as_ref())
}

fn states(certified: &Certified) -> Option<String> {
    certified.parts.iter().filter_map(|part| part.states.as_ref()).max().map(ToString::to_string)
}

fn checks(audited: &Audited) -> Vec<Check> {
    let certified = &audited.certified;
    let [broken, waived] = [false, true].map(|waived| -> BTreeSet<_> {
        let violations = audited.violations().filter(|(_, case)| case.waived.is_some() == waived);
        violations.map(|(shown, _)| shown.part.breach(&shown.violation.leak).rule).collect()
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

/// Such as "3 findings, from 2 causes": what the list shows, where one finding stands for its like violations.
fn open_findings(audited: &Audited, report: &Report) -> String {
    let open = || report.findings.iter().filter(|finding| finding.waived.is_none());
    let (listed, causes) =
        (open().filter(|finding| !finding.folded).count(), open().map(|it| &it.heading).collect::<BTreeSet<_>>());
    let new = if audited.comparison.is_some() { "new finding" } else { "finding" };
    let mut text = format!("{}, from {}", counted(listed, new), counted(causes.len(), "cause"));
    if open().count() > listed {
        text += &format!(" ({} in the certificate)", counted(open().count(), "violation"));
    }
    match open().filter(|finding| !finding.folded && finding.assumed).count() {
        0 => text + ".",
        assumed => format!("{text}. Shown by the files: {}; assumed: {assumed}.", listed - assumed),
    }
}

fn headline(audited: &Audited, report: &Report) -> String {
    let certified = &audited.certified;
    let waived = report.findings.iter().filter(|finding| finding.waived.is_some() && !finding.folded).count();
    let criteria = match certified.request.question.criteria.len() {
        count if count == Criterion::ALL.len() => "",
        _ => " by the criteria asked for",
    };
    let mut headline = match report.verdict {
        Verdict::Holds if waived > 0 && audited.comparison.is_some() => format!("Nothing new leaks{criteria}."),
        Verdict::Holds if waived > 0 => format!("Nothing leaks{criteria} but what the policy waives."),
        Verdict::Holds if certified.parts.iter().any(|part| part.kind != Kind::Labels) => {
            format!("Every requirement is met{criteria}.")
        }
        Verdict::Holds if !certified.labelled.releases.is_empty() => {
            format!("No secret reaches an observer{criteria} but as the policy releases it.")
        }
        Verdict::Holds => format!("No secret reaches an observer{criteria}."),
        Verdict::Unknown if !audited.questions.is_empty() => {
            "No violation was found, but questions are open. This is not a pass.".to_owned()
        }
        Verdict::Unknown => "No violation was found, but the search did not finish. This is not a pass.".to_owned(),
        Verdict::Violated => open_findings(audited, report),
    };
    if waived > 0 {
        headline += &format!(
            " {}: {}.",
            if audited.comparison.is_some() { "Known" } else { "Waived" },
            counted(waived, "finding")
        );
    }
    if report.verdict == Verdict::Violated && report.stop.is_some() {
        headline += " The list is incomplete: there may be more.";
    }
    headline
}

fn facts(audited: &Audited) -> Vec<(&'static str, String)> {
    let (certified, verdict) = (&audited.certified, verdicts(audited));
    let hashed = |name| move |file: &InputFile| (name, format!("{} (SHA-256 {})", file.path, file.sha256));
    let mut facts: Vec<_> = certified.labelled.net.files.iter().map(hashed("Model")).collect();
    facts.extend(certified.labelled.policy.files.iter().map(hashed("Policy")));
    // Releases split a requirement into several parts, of which the worst speaks for it.
    let (mut parts, mut seen) = (Vec::from_iter(&certified.parts), BTreeSet::new());
    parts.sort_by_key(|part| (verdict(part) == Verdict::Holds, verdict(part) == Verdict::Unknown));
    parts.retain(|part| seen.insert(requirement_of(&part.name)));
    if parts.len() > 1 || parts[0].kind != Kind::Labels {
        let line =
            |part: &Decided| format!("{} ({}): {}", requirement_of(&part.name), verdict(part).word(), part.demand);
        facts.extend(listed(parts.into_iter().map(line).collect()).into_iter().map(|line| ("Requirement", line)));
    }
    facts.push(("Classification", format!("{:?}", certified.request.question.classification).to_lowercase()));
    let trusted = listed(certified.downgraders.values().map(|element| format!("'{}'", element.described())).collect());
    facts.push(("Trusted downgraders", if trusted.is_empty() { "none".to_owned() } else { trusted.join(", ") }));
    let uncounted = if certified.stop().is_some() { "not counted" } else { "none needed" };
    facts.push(("States", states(certified).unwrap_or_else(|| uncounted.to_owned())));
    facts
}
