//! Results in words. Each command has a module that fills a [`Report`], and `forms` writes any report out.

pub(crate) mod advice;
#[cfg(feature = "cli")]
pub(crate) mod batch;
mod briefing;
pub(crate) mod check;
#[cfg(feature = "cli")]
pub(crate) mod compare;
pub(crate) mod criteria;
pub(crate) mod dataflow;
mod escape;
pub(crate) mod explain;
pub(crate) mod flows;
mod forms;
pub(crate) mod opacity;
mod picture;
pub(crate) mod properties;
#[cfg(feature = "eventb")]
pub(crate) mod replay;
pub(crate) mod sound;
pub(crate) mod states;
pub(crate) mod temporal;
#[cfg(feature = "cli")]
pub(crate) mod unread;
pub(crate) mod verify;
mod way;
mod words;

pub(crate) use crate::certificate::{StoredStep, steps_json};
pub(crate) use crate::names::counted;
pub(crate) use crate::verdict::Verdict;
pub(crate) use escape::{cell, dot_string, harmless, markup, uri_path};
pub(crate) use forms::{Format, dot, html};
pub(crate) use words::wrapped;

use crate::budget::Stop;
use crate::net::{Element, ModeId, Net, Note};
use serde_json::value::RawValue;

/// A run to show, step by step.
#[derive(Clone, Debug)]
pub(crate) struct Run<'a> {
    pub(crate) net: &'a Net,
    pub(crate) title: String,
    pub(crate) steps: Vec<ModeId>,
    /// The positions of the steps that matter most.
    pub(crate) key_steps: Vec<usize>,
    /// For a lasso, the position at which the loop starts.
    pub(crate) loop_start: Option<usize>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(net: &'a Net, title: &str, steps: &[ModeId]) -> Self {
        Self { net, title: title.to_owned(), steps: steps.to_vec(), key_steps: Vec::new(), loop_start: None }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(crate) title: String,
    pub(crate) lines: Vec<ListingLine>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ListingLine {
    pub(crate) text: String,
    /// Whether all that this line asks for was seen; `None` if it asks for nothing.
    pub(crate) covered: Option<bool>,
    pub(crate) remark: String,
}

/// One thing that is wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finding<'a> {
    /// The stable code of the rule that it breaks; one of the report's `checks`.
    pub(crate) rule: String,
    /// A plain sentence, by display names.
    pub(crate) message: String,
    /// Neighbours with the same heading have one cause, and are shown together.
    pub(crate) heading: Option<String>,
    pub(crate) details: Vec<String>,
    /// The elements that it is about, the main one first.
    pub(crate) elements: Vec<Element>,
    pub(crate) runs: Vec<Run<'a>>,
    /// What each of `elements` is to it, in a word, for a diagram. It may end early.
    pub(crate) tags: Vec<&'static str>,
    /// From the secret to its observer, or from a datum's writer to its user.
    pub(crate) way: Vec<way::Station<'a>>,
    /// For the table of who learns what from whom: the learner, the secret and its holder.
    pub(crate) learns: Option<[String; 3]>,
    /// The reason for which the policy accepts it.
    pub(crate) waived: Option<String>,
    /// It needs an assumption: the files alone do not have it. Its first detail says which.
    pub(crate) assumed: bool,
    /// Beside a baseline: `new` or `unchanged`.
    pub(crate) change: Option<&'static str>,
    /// The position among the report's `checks` of the one that it fails, where its rule does not say.
    pub(crate) check: Option<usize>,
    /// Another finding's details say this already. People are spared it; SARIF and JUnit keep it.
    pub(crate) folded: bool,
}

/// One thing that was asked: a test case in JUnit, a rule in SARIF.
#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub(crate) rule: String,
    pub(crate) description: String,
    pub(crate) verdict: Verdict,
}

#[derive(Clone, Debug)]
pub(crate) struct Report<'a> {
    pub(crate) command: &'static str,
    /// The model's path.
    pub(crate) model: String,
    /// Further files that were read, such as a policy. No result may be written over them.
    pub(crate) inputs: Vec<String>,
    /// The net to draw, if there is one.
    pub(crate) net: Option<&'a Net>,
    pub(crate) verdict: Verdict,
    /// Why something stayed undecided.
    pub(crate) stop: Option<Stop>,
    /// The result in one sentence.
    pub(crate) headline: String,
    /// What the question was about, for a page's first screen.
    pub(crate) briefing: briefing::Briefing,
    /// A table for people, with its header first. Empty if there is none.
    pub(crate) table: Vec<Vec<String>>,
    /// If the table is a matrix: each word of its cells with its meaning. The last says that there is nothing.
    pub(crate) key: &'static [(&'static str, &'static str)],
    /// What a page shows on the diagram as it would findings, though nothing is wrong with it.
    pub(crate) exhibits: Vec<Finding<'a>>,
    /// Labelled figures and settings, for people.
    pub(crate) facts: Vec<(&'static str, String)>,
    pub(crate) checks: Vec<Check>,
    pub(crate) findings: Vec<Finding<'a>>,
    /// What a baseline had, and is gone.
    pub(crate) fixed: Vec<Finding<'a>>,
    pub(crate) notes: Vec<Note>,
    /// The findings name the assumptions that they need, so a terminal is spared a long list of all.
    pub(crate) grounded: bool,
    /// The command's own JSON fields.
    pub(crate) fields: Vec<(&'static str, Box<RawValue>)>,
    /// Texts of the model with marks on their lines, for coverage.
    pub(crate) listings: Vec<Listing>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(command: &'static str, model: &str, violated: bool, stop: Option<Stop>) -> Self {
        Self {
            command,
            model: model.to_owned(),
            inputs: Vec::new(),
            net: None,
            verdict: Verdict::of(violated, stop.as_ref()),
            stop,
            headline: String::new(),
            briefing: briefing::Briefing::default(),
            table: Vec::new(),
            key: &[],
            exhibits: Vec::new(),
            facts: Vec::new(),
            checks: Vec::new(),
            findings: Vec::new(),
            fixed: Vec::new(),
            notes: Vec::new(),
            grounded: false,
            fields: Vec::new(),
            listings: Vec::new(),
        }
    }

    /// A report that carries `net`'s notes.
    pub(crate) fn about(command: &'static str, net: &'a Net, violated: bool, stop: Option<Stop>) -> Self {
        let model = net.files.first().map_or(&net.name, |file| &file.path);
        Self { net: Some(net), notes: net.notes.clone(), ..Self::new(command, model, violated, stop) }
    }

    pub(crate) fn field(&mut self, name: &'static str, value: impl serde::Serialize) {
        self.fields.push((name, forms::json::readable(&value)));
    }

    /// The findings that people are shown.
    fn shown(&self) -> Vec<&Finding<'a>> {
        self.findings.iter().filter(|finding| !finding.folded).collect()
    }

    /// What a page lists beside its diagram.
    fn on_page(&self) -> Vec<&Finding<'a>> {
        self.shown().into_iter().chain(&self.exhibits).collect()
    }

    /// The checks with their findings. Whatever they leave out, a finding or the verdict itself, gets a
    /// check of its own, so that a format made of checks can never look better than the verdict.
    fn cases(&self) -> Vec<(Check, Vec<&Finding<'a>>)> {
        let mut cases: Vec<(Check, Vec<&Finding>)> = self.checks.iter().map(|c| (c.clone(), Vec::new())).collect();
        for finding in &self.findings {
            let stated = finding.check.filter(|&position| position < self.checks.len());
            let position = stated.or_else(|| cases.iter().position(|(check, _)| check.rule == finding.rule));
            let position = position.unwrap_or_else(|| {
                let check = Check { rule: finding.rule.clone(), description: String::new(), verdict: self.verdict };
                cases.push((check, Vec::new()));
                cases.len() - 1
            });
            cases[position].1.push(finding);
        }
        if !cases.iter().any(|(check, _)| check.verdict == self.verdict) {
            let rule = self.command.to_owned();
            cases.push((Check { rule, description: self.headline.clone(), verdict: self.verdict }, Vec::new()));
        }
        cases
    }
}
