//! Who can learn what, as a [`Report`]: a matrix for people, a list for scripts.

use super::check::audit::some_of;
use super::{Finding, Report, counted};
use crate::analysis::audit::flows::{Flows, How};
use crate::names::word;
use crate::net::Element;
use crate::policy::Labelled;
use rustc_hash::FxHashMap;
use serde::Serialize;

const KEY: [(&str, &str); 5] = [
    ("reads", "the subject reads the datum, or a copy of it"),
    ("infers", "it can tell something about the datum from what happens"),
    ("infers or reads", "it infers it; whether it also reads it stayed undecided"),
    ("?", "undecided"),
    ("-", "it learns nothing of it"),
];

/// A diagram marks at most so many of a datum's learners.
const MARKED: usize = 50;

/// A datum with those who learn of it, for the diagram.
fn exhibit<'a>(flows: &Flows, row: usize) -> Option<Finding<'a>> {
    let datum = &flows.data[row];
    let (mut elements, mut tags, mut clauses) = (vec![datum.clone()], vec!["datum"], Vec::new());
    for (how, tag, verb) in [(How::Reads, "reads", "read"), (How::Infers, "infers", "inferred")] {
        let learners = flows.subjects.iter().enumerate().filter(|&(column, _)| flows.how(row, column) == Some(how));
        let learners: Vec<&Element> = learners.map(|(_, subject)| subject).collect();
        elements.extend(learners.iter().take(MARKED).copied().cloned());
        tags.resize(elements.len(), tag);
        let names = some_of(learners.iter().map(|subject| subject.described().to_owned()).collect());
        clauses.extend((!learners.is_empty()).then(|| format!("{verb} by {names}")));
    }
    let message = format!("'{}' is {}.", datum.described(), clauses.join(", and "));
    (!clauses.is_empty()).then(|| Finding { rule: "flow".to_owned(), message, elements, tags, ..Finding::default() })
}

#[derive(Serialize)]
struct Pair<'a> {
    data: &'a str,
    subject: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    how: Option<How>,
}

/// Elements that are called the same are told apart by their ids.
fn names(elements: &[Element]) -> Vec<String> {
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    elements.iter().for_each(|element| *uses.entry(element.described()).or_default() += 1);
    let name = |element: &Element| match element.described() {
        name if uses[name] > 1 && name != element.id => format!("{name} ({})", element.id),
        name => name.to_owned(),
    };
    elements.iter().map(name).collect()
}

pub(crate) fn report<'a>(labelled: &'a Labelled, flows: &Flows) -> Report<'a> {
    let mut report = Report::about("flows", &labelled.net, false, flows.stop.clone());
    report.inputs = labelled.policy.files.iter().map(|file| file.path.clone()).collect();
    let (mut known, mut undecided) = (Vec::new(), Vec::new());
    let subjects = names(&flows.subjects);
    report.table = vec![["Datum".to_owned()].into_iter().chain(subjects).collect()];
    for (row, (datum, name)) in flows.data.iter().zip(names(&flows.data)).enumerate() {
        let mut cells = vec![name];
        for (column, subject) in flows.subjects.iter().enumerate() {
            let (how, is_decided) = (flows.how(row, column), flows.is_decided(row, column));
            let pair = Pair { data: &datum.id, subject: &subject.id, how };
            cells.push(match how {
                _ if !is_decided => how.map_or("?".to_owned(), |_| "infers or reads".to_owned()),
                _ => how.map_or("-".to_owned(), word),
            });
            if !is_decided {
                undecided.push(pair);
            } else if how.is_some() {
                known.push(pair);
            }
        }
        report.table.push(cells);
    }
    report.key = &KEY;
    report.exhibits = (0..flows.data.len()).filter_map(|row| exhibit(flows, row)).collect();
    report.headline = format!(
        "{} from {} to {}. A subject reads a datum or a copy of it, or infers it from what happens.",
        counted(known.len(), "flow"),
        if flows.data.len() == 1 { "1 datum".to_owned() } else { format!("{} data", flows.data.len()) },
        counted(flows.subjects.len(), "subject")
    );
    if !undecided.is_empty() {
        report.headline += &format!(" Undecided: {}.", counted(undecided.len(), "pair"));
    }
    report.field("complete", flows.stop.is_none());
    report.field("flows", known);
    report.field("undecided", undecided);
    report
}
