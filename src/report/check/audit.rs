//! An audit in words: what a finding rests on, the questions of a strict check, releases, and what
//! has changed since a baseline.

use super::sentences::quoted;
use crate::analysis::audit::{Audited, Case, Comparison, Doubt, Ground, Question};
use crate::certificate::{File, Release as StoredRelease};
use crate::error::Origin;
use crate::net::premises::{Claim, Premise};
use crate::net::{Element, Note, NoteKind};
use crate::policy::Release;
use crate::policy::baseline::{Change, Key};
use crate::report::{Finding, Report, counted};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

/// A sentence names at most so many things of a kind.
const NAMED: usize = 5;

/// "a, b and c", or "a, b, c and 4 more".
pub(in crate::report) fn some_of(names: Vec<String>) -> String {
    joined(names, "and")
}

fn joined(mut names: Vec<String>, and: &str) -> String {
    if names.len() > NAMED {
        let rest = names.split_off(NAMED - 1).len();
        names.push(format!("{rest} more"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} {and} {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

fn all_of(elements: &[Element]) -> String {
    some_of(elements.iter().map(quoted).collect())
}

/// What follows the element's name in a statement of `grounds`, which are alike.
fn predicate(grounds: &[Ground]) -> String {
    let verb = match grounds[0].premise.claim {
        Claim::Reads => "reads",
        Claim::Writes => "writes",
        Claim::Decides => "decides on",
        Claim::Other(words) => words,
    };
    let mut seen = FxHashSet::default();
    let data = grounds.iter().flat_map(|ground| &ground.data).map(quoted);
    let data = joined(data.filter(|name| seen.insert(name.clone())).collect(), "or");
    format!("{verb} {data}").trim_end().to_owned()
}

/// Such as "'Pay' reads 'Order' or 'Price'".
pub(in crate::report) fn statement_of_any(grounds: &[Ground]) -> String {
    format!("{} {}", quoted(&grounds[0].element), predicate(grounds))
}

/// Adds what its case tells to the `details` of a finding. A model that `assumes` nothing need not say that it shows it.
pub(super) fn remark(case: &Case, assumes: bool, details: &mut Vec<String>) {
    let others: Vec<Element> = case.secrets.iter().filter(|it| it.id != case.secret.id).cloned().collect();
    details.extend((!others.is_empty()).then(|| format!("It can also go back to {}.", all_of(&others))));
    match case.rests_on.as_deref() {
        Some([]) if assumes => details.push("Shown: the files alone have it.".to_owned()),
        Some(grounds @ [_, ..]) => {
            let needed = some_of(grounds.chunks(1).map(statement_of_any).collect());
            details.insert(0, format!("Assumed: it needs that {needed}."));
        }
        None if case.assumed => details.insert(0, "Assumed: the files alone do not have it.".to_owned()),
        _ => {}
    }
    details.extend((case.change == Some(Change::New)).then(|| "New since the baseline.".to_owned()));
}

fn of_unknowns(grounds: &[Ground]) -> String {
    let Ground { premise, element, name, .. } = &grounds[0];
    let (element, predicates) =
        (quoted(element), joined(grounds.chunk_by(Ground::is_like).map(predicate).collect(), "or"));
    let denial = Ground::table(grounds).trim_end().replacen('\n', " ", 1).replace('\n', ", ");
    match premise.claim {
        _ if premise.code == Premise::CORRECTED => format!(
            "The files state that {element} {predicates}, but a line of [reads] or [decisions] removes that. \
             Name it there again, or say that this is meant: {denial}"
        ),
        Claim::Reads | Claim::Writes if premise.is_unseen() => format!(
            "Is it so that {element} {predicates}? That would complete a leak, and {}. \
             Say what it uses: [reads] {name} = [...] and [writes] {name} = [...]",
            premise.why
        ),
        _ => format!(
            "Is it so that {element} {predicates}? That would complete a leak, and {}. If not: {denial}",
            premise.why
        ),
    }
}

pub(crate) fn question_text(question: &Question) -> String {
    let [element, datum] = [&question.element, &question.data].map(|it| it.as_ref().map(quoted).unwrap_or_default());
    let within = |name: &str| if name == "labels" { String::new() } else { format!(" in '{name}'") };
    match &question.doubt {
        Doubt::NoObserver(name) => format!(
            "Who must not learn? No observer acts{}, so the pass is empty. Name one: [subjects] NAME = \"Low\"",
            within(name)
        ),
        Doubt::NoSecret(name) => {
            format!("What is secret? Nothing is{}, so the pass is empty. Name it: [data] NAME = \"High\"", within(name))
        }
        Doubt::UnreadSecret => format!(
            "Who uses {datum}? Nothing reads it, so it cannot leak. Name the step: [reads] STEP = [...], or take it out of [data]"
        ),
        Doubt::DeadSecret(warning) => {
            format!("Is the model right? Here {warning}. Repair it, or take them out of [activities]")
        }
        Doubt::Unknown(grounds) => of_unknowns(grounds),
        Doubt::Outside(secret) => format!(
            "Who is 'outside'? {} can reach it, and it has no clearance. Give it one: [subjects] outside = \"Low\" \
             or \"neutral\", or name the receiver: [messages] SEND = \"NAME\"",
            quoted(secret)
        ),
        Doubt::WholePool(line) => format!(
            "Which messages to {element} are accepted? The waiver at {line} would cover any that is drawn later. Add: message = [...]"
        ),
        Doubt::Wildcard(line) => {
            format!("What is meant at {line}? A bare * would cover all that is drawn later. Name the elements")
        }
        Doubt::NoReason(line) => {
            format!("Why may {element} release this? Replace the \"?\" of the release at {line}: reason = \"...\"")
        }
        Doubt::OldBaseline(file) => format!(
            "Which findings are known? {file} does not say what its violations rest on, or by which messages they show. \
             Make a new baseline: check --format json, without --no-grades or --first"
        ),
    }
}

pub(in crate::report) fn question_json(question: &Question) -> Value {
    let [element, data] = [&question.element, &question.data].map(|it| it.as_ref().map(|element| &element.id));
    json!({"code": question.code, "element": element, "data": data, "text": question_text(question)})
}

pub(in crate::report) fn question_finding<'a>(question: &Question) -> Finding<'a> {
    Finding {
        rule: question.code.to_owned(),
        message: question_text(question),
        heading: Some("Questions".to_owned()),
        elements: question.element.iter().chain(&question.data).cloned().collect(),
        ..Finding::default()
    }
}

pub(in crate::report) fn release(release: &Release) -> String {
    let writers = release.subjects.iter().map(|subject| format!("all that {} writes", quoted(subject)));
    let secrets = some_of(release.data.iter().chain(&release.activities).map(quoted).chain(writers).collect());
    let to = if release.to.is_empty() { "every observer".to_owned() } else { all_of(&release.to) };
    format!(
        "{secrets} at {} to {to}, with all that earlier steps inferred from it: {}",
        all_of(&release.at),
        release.reason
    )
}

fn fixed(key: &Key) -> String {
    let via = key.via.as_ref().map(|via| format!(" via '{via}'")).unwrap_or_default();
    format!("{} from '{}' to '{}'{via}", key.criterion, key.source, key.target)
}

fn warning(code: &'static str, text: String) -> Note {
    Note { kind: NoteKind::Warning, code, text, origin: Origin::default() }
}

/// Adds all that is not about one violation.
pub(super) fn add(audited: &Audited, report: &mut Report) {
    let releases = &audited.certified.labelled.releases;
    report.field("releases", StoredRelease::all(releases));
    report
        .facts
        .extend(super::listed(releases.iter().map(release).collect()).into_iter().map(|line| ("Release", line)));
    let untimed = audited.certified.labelled.policy.untimed;
    report.field("timing", audited.certified.labelled.policy.timing());
    report.facts.extend(untimed.then(|| ("Timing", "observers cannot tell how long a step took".to_owned())));
    report.field("strict", audited.strict);
    report.grounded = audited.violated() && audited.violations().all(|(_, case)| case.rests_on.is_some());
    report.field("questions", audited.strict.then(|| audited.questions.iter().map(question_json).collect::<Vec<_>>()));
    report.findings.splice(..0, audited.questions.iter().map(question_finding));
    if audited.doubtful {
        let text = "this pass may be empty, or rest on what the files do not show; --strict asks the questions";
        report.notes.push(warning("open-questions", text.to_owned()));
    }
    if let Some(comparison) = &audited.comparison {
        add_comparison(comparison, report);
    }
}

fn add_comparison(Comparison { baseline, fixed: gone, assumptions, trusted }: &Comparison, report: &mut Report) {
    report.inputs.push(baseline.file.path.clone());
    report.field("baseline", File::all(std::slice::from_ref(&baseline.file)).pop());
    report.field("fixed", gone);
    report.field("new_assumptions", assumptions);
    report.field("newly_trusted", trusted.iter().map(|element| &element.id).collect::<Vec<_>>());
    report.facts.push(("Baseline", format!("{} (SHA-256 {})", baseline.file.path, baseline.file.sha256)));
    for (title, lines) in [
        ("Fixed", gone.iter().map(|key| fixed(key)).collect()),
        ("Newly assumed", assumptions.clone()),
        ("Newly trusted", trusted.iter().map(quoted).collect()),
    ] {
        report.facts.extend(super::listed(lines).into_iter().map(|line| (title, line)));
    }
    let absent = |key: &&Key| {
        let ids = [&key.target, &key.source].into_iter().chain(&key.via);
        let elements = ids.map(|id| Element::new(id, "", Origin::default())).collect();
        Finding {
            rule: key.criterion.to_string(),
            message: format!("Fixed: {}.", fixed(key)),
            elements,
            ..Finding::default()
        }
    };
    report.fixed = gone.iter().map(absent).collect();
    if !gone.is_empty() {
        report.headline += &format!(" Fixed: {}.", counted(gone.len(), "violation"));
    }
    if !baseline.is_detailed() {
        let text = "the baseline lacks `rests_on`, `secrets` or `messages`, so a known violation that has grown counts as unchanged";
        report.notes.push(warning("old-baseline", text.to_owned()));
    }
}
