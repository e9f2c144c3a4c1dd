//! The result of `dataflow` as a report.

use crate::analysis::dataflow::{self, Certainty, Error, Kind, Outcome};
use crate::criteria::Node;
use crate::net::{Net, Note, NoteKind};
use crate::report::way::Station;
use crate::report::{Check, Finding, Report, Run, StoredStep, Verdict, steps_json};

#[derive(serde::Serialize)]
struct Entry<'a> {
    kind: Kind,
    data: &'a str,
    activity: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    certainty: Option<Certainty>,
    file: &'a str,
    line: u32,
    witness: Option<Witness<'a>>,
}

#[derive(serde::Serialize)]
struct Witness<'a> {
    run: Vec<StoredStep<'a>>,
    other: Option<&'a str>,
}

/// The kind's code, and what holds if there is no finding of it.
fn rule(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Missing => ("missing", "No datum is used while it has no value"),
        Kind::Redundant => ("redundant", "What is written is read"),
        Kind::Overwritten => ("overwritten", "No value is replaced before it is read"),
        Kind::Inconsistent => ("inconsistent", "No datum is used while a parallel activity changes it"),
        Kind::NeverDeleted => ("never-deleted", "What is written is deleted"),
        Kind::DeletedTwice => ("deleted-twice", "No datum is deleted twice"),
        Kind::DeletedLate => ("deleted-late", "A datum is deleted right after its last read"),
    }
}

fn entry(net: &Net, error: Error) -> Entry<'_> {
    let activity = &net.activities[error.activity].element;
    Entry {
        kind: error.kind,
        data: &net.colours[error.data].element.id,
        activity: &activity.id,
        certainty: None,
        file: &activity.origin.file,
        line: activity.origin.line,
        witness: None,
    }
}

fn sentence(net: &Net, finding: &dataflow::Finding) -> String {
    let data = net.colours[finding.error.data].element.display();
    let activity = net.activities[finding.error.activity].element.display();
    let other = finding.witness.as_ref().and_then(|witness| witness.other);
    let other =
        other.map_or("another activity".to_owned(), |other| format!("'{}'", net.activities[other].element.display()));
    let (word, is) = match finding.certainty {
        Certainty::Certain => ("Certain", "is"),
        Certainty::Possible => ("Possible", "can be"),
    };
    let what = match finding.error.kind {
        Kind::Missing => format!("'{data}' {is} without a value when '{activity}' uses it"),
        Kind::Redundant => format!("what '{activity}' writes to '{data}' {is} left unread"),
        Kind::Overwritten => format!("what '{activity}' writes to '{data}' {is} replaced by {other} before it is read"),
        Kind::Inconsistent => format!("'{activity}' uses '{data}' while {other} can change it"),
        Kind::NeverDeleted => format!("what '{activity}' writes to '{data}' {is} left undeleted"),
        Kind::DeletedTwice => format!("'{data}' {is} deleted already when '{activity}' deletes it"),
        Kind::DeletedLate => format!("'{activity}' {is} the last to read '{data}', and no deletion follows at once"),
    };
    format!("{word}: {what}.")
}

/// The datum between the activities that use it, in the order of the fault.
fn way<'a>(net: &'a Net, finding: &dataflow::Finding) -> Vec<Station<'a>> {
    let tagged = |node, tag| Some(Station { tag, ..Station::at(net, node) });
    let own = |tag| tagged(Node::Activity(finding.error.activity), Some(tag));
    let other = |tag| tagged(Node::Activity(finding.witness.as_ref()?.other?), Some(tag));
    let datum = |tag| tagged(Node::Colour(finding.error.data), tag);
    let way = match finding.error.kind {
        Kind::Missing => [None, datum(Some("no value")), own("uses")],
        Kind::Redundant => [own("writes"), datum(Some("unread")), None],
        Kind::Overwritten => [own("writes"), datum(None), other("replaces")],
        Kind::Inconsistent => [other("changes"), datum(None), own("uses")],
        Kind::NeverDeleted => [own("writes"), datum(Some("not deleted")), None],
        Kind::DeletedTwice => [None, datum(Some("deleted")), own("deletes")],
        Kind::DeletedLate => [None, datum(Some("kept")), own("reads last")],
    };
    way.into_iter().flatten().collect()
}

fn described<'a>(net: &'a Net, finding: &dataflow::Finding, fast: bool) -> Finding<'a> {
    let Error { kind, data, activity } = finding.error;
    let run = finding.witness.as_ref().map(|witness| {
        let last = witness.other.map(|_| witness.run.len() - 1);
        Run { key_steps: std::iter::once(witness.at).chain(last).collect(), ..Run::new(net, "Run", &witness.run) }
    });
    Finding {
        rule: rule(kind).0.to_owned(),
        message: sentence(net, finding),
        details: Vec::from_iter((!fast && run.is_none()).then(|| "An estimate: no run was found in time.".to_owned())),
        elements: vec![net.activities[activity].element.clone(), net.colours[data].element.clone()],
        runs: Vec::from_iter(run),
        way: way(net, finding),
        ..Finding::default()
    }
}

pub(crate) fn report<'a>(net: &'a Net, outcome: &Outcome, fast: bool) -> Report<'a> {
    // An estimate that the exact pass did not get to is no violation yet.
    let stands = |f: &&dataflow::Finding| fast || f.witness.is_some() || f.certainty == Certainty::Certain;
    let standing = || outcome.findings.iter().filter(stands);
    let mut report = Report::about("dataflow", net, standing().next().is_some(), outcome.stop.clone());
    let certain = outcome.findings.iter().filter(|finding| finding.certainty == Certainty::Certain).count();
    report.headline = match (outcome.findings.len(), report.verdict) {
        (_, Verdict::Holds) => "No data-flow error.".to_owned(),
        (_, Verdict::Unknown) => "Whether there is a data-flow error stayed undecided.".to_owned(),
        (all, _) => format!("Data-flow errors: {certain} certain, {} possible.", all - certain),
    };
    let analysis = if fast { "estimate" } else { "exact" };
    report.facts.extend([("Analysis", analysis.to_owned()), ("Data", outcome.data.to_string())]);
    if !fast {
        report.facts.push(("Estimates discarded", outcome.discarded.len().to_string()));
    }
    if outcome.data == 0 {
        let text = "the model reads and writes no data, so the pass is empty".to_owned();
        report.notes.push(Note { kind: NoteKind::Warning, code: "no-data", text, origin: Default::default() });
    }
    for element in outcome.parameters.iter().map(|&colour| &net.colours[colour].element) {
        let text = format!("'{}' is assumed to be given when the process starts", element.display());
        let origin = element.origin.clone();
        report.notes.push(Note { kind: NoteKind::Assumption, code: "start-parameter", text, origin });
    }
    for &kind in &outcome.kinds {
        let verdict = Verdict::of(standing().any(|finding| finding.error.kind == kind), outcome.stop.as_ref());
        report.checks.push(Check { rule: rule(kind).0.to_owned(), description: rule(kind).1.to_owned(), verdict });
    }
    report.findings = outcome.findings.iter().map(|finding| described(net, finding, fast)).collect();
    let listed = outcome.findings.iter().map(|finding| Entry {
        certainty: Some(finding.certainty),
        witness: finding.witness.as_ref().map(|witness| Witness {
            run: steps_json(net, &witness.run),
            other: witness.other.map(|other| net.activities[other].element.id.as_str()),
        }),
        ..entry(net, finding.error)
    });
    report.field("analysis", analysis);
    report.field("kinds", &outcome.kinds);
    report.field("findings", listed.collect::<Vec<_>>());
    report.field("discarded", outcome.discarded.iter().map(|&error| entry(net, error)).collect::<Vec<_>>());
    report
}
