//! What a batch asks of which models: the command line of each, and the fingerprint that says
//! whether an earlier answer still stands.

use super::baselines::Baselines;
use super::child::{self, Limits};
use super::discover;
use super::line::{Answer, Line, Seat};
use crate::analysis::certify::Engine;
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::names::word;
use crate::net::Classification;
use crate::policy::Policy;
use sha2::{Digest, Sha256};
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Analysis {
    #[default]
    Check,
    Sound,
    States,
    Temporal,
}

pub(crate) struct Question {
    pub(crate) command: Analysis,
    /// One for all models; otherwise each has the one beside it.
    pub(crate) policy: Option<PathBuf>,
    /// Formula files, by their paths from each model's folder. Without any, the contest's that are there.
    pub(crate) properties: Vec<PathBuf>,
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) classification: Option<Classification>,
    pub(crate) engine: Option<Engine>,
    pub(crate) strict: bool,
    /// An earlier batch's folder of reports, or one certificate for all models.
    pub(crate) baseline: Option<PathBuf>,
    /// The folder for each model's own result.
    pub(crate) reports: Option<PathBuf>,
    pub(crate) evidence: bool,
    pub(crate) limits: Limits,
}

pub(crate) struct Plan<'a> {
    question: &'a Question,
    pub(crate) models: &'a [PathBuf],
    program: PathBuf,
    /// The command and its flags, but for files and limits.
    words: Vec<String>,
    baselines: Baselines,
    seat: Seat,
}

fn short(digest: Sha256, bytes: usize) -> String {
    digest.finalize().iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

/// A report has its model's own name, made unique by the path.
fn report_name(model: &Path) -> (String, String) {
    let name = model.file_name().unwrap_or("project".as_ref()).to_string_lossy().chars().take(50).collect();
    (name, short(Sha256::new_with_prefix(model.as_os_str().as_encoded_bytes()), 6))
}

impl Question {
    pub(crate) fn policy(&self, model: &Path) -> Option<PathBuf> {
        self.policy.clone().or_else(|| (self.command != Analysis::States).then(|| discover::policy_beside(model))?)
    }

    fn formula_files(&self, model: &Path) -> Vec<PathBuf> {
        match self.command {
            Analysis::Temporal if self.properties.is_empty() => discover::formulas_beside(model),
            _ => self.properties.iter().map(|name| model.with_file_name("").join(name)).collect(),
        }
    }

    fn words(&self) -> Result<Vec<String>> {
        if self.command != Analysis::Check
            && (!self.criteria.is_empty() || self.evidence || self.strict || self.baseline.is_some())
        {
            return Err(Error::usage("--criteria, --evidence, --strict and --baseline go with --command check"));
        }
        if self.command == Analysis::States && self.policy.is_some() {
            return Err(Error::usage("--policy does not go with --command states"));
        }
        let has_engines = matches!(self.command, Analysis::Check | Analysis::States);
        if !has_engines && (self.classification.is_some() || self.engine.is_some()) {
            let cause = format!("--classification and --engine do not go with --command {}", word(self.command));
            return Err(Error::usage(cause));
        }
        if self.command != Analysis::Temporal && !self.properties.is_empty() {
            return Err(Error::usage("--properties goes with --command temporal"));
        }
        let mut words = vec![word(self.command)];
        words.extend(self.criteria.iter().map(|criterion| format!("--criteria={criterion}")));
        words.extend(self.classification.map(|classification| format!("--classification={}", word(classification))));
        words.extend(self.engine.map(|engine| format!("--engine={}", word(engine))));
        words.extend(self.evidence.then(|| "--evidence".to_owned()));
        words.extend(self.strict.then(|| "--strict".to_owned()));
        Ok(words)
    }
}

impl<'a> Plan<'a> {
    pub(crate) fn new(question: &'a Question, models: &'a [PathBuf], shards: usize) -> Result<Self> {
        let words = question.words()?;
        Policy::read(question.policy.as_deref())?;
        let baselines = Baselines::find(question.baseline.as_deref(), question.reports.as_deref())?;
        if let Some(folder) = &question.reports {
            std::fs::create_dir_all(folder).map_err(|e| Error::in_file(folder, format!("cannot be made: {e}")))?;
        }
        let program = std::env::current_exe().map_err(|e| Error::usage(format!("cannot find ifcert itself: {e}")))?;
        // By file names alone, since machines may mount the models in different places.
        let names = models.iter().map(|model| model.file_name().unwrap_or_default().as_encoded_bytes());
        let names =
            question.properties.iter().filter_map(|path| Some(path.file_name()?.as_encoded_bytes())).chain(names);
        let digest =
            names.fold(Sha256::new_with_prefix(words.join(" ")), |all, name| all.chain_update(name).chain_update("/"));
        let seat = Seat { position: 0, models: models.len(), shards, batch: short(digest, 8) };
        Ok(Self { question, models, program, words, baselines, seat })
    }

    fn report(&self, model: &Path) -> Option<PathBuf> {
        let (name, unique) = report_name(model);
        Some(self.question.reports.as_ref()?.join(format!("{name}-{unique}.html")))
    }

    fn baseline(&self, model: &Path) -> Option<PathBuf> {
        let (name, unique) = report_name(model);
        let is_alone = || self.models.iter().filter(|other| other.file_name() == model.file_name()).count() == 1;
        self.baselines.of(&name, &unique, is_alone)
    }

    /// The digest of the question and of every file that it reads, unless one cannot be read.
    fn inputs(&self, model: &Path) -> Option<Sha256> {
        let mut digest = Sha256::new_with_prefix(format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.words));
        Policy::read(self.question.policy(model).as_deref())
            .ok()?
            .files
            .iter()
            .for_each(|file| digest.update(&file.sha256));
        let mut files = vec![model.to_owned()];
        if model.is_dir() {
            files = crate::formats::read([model]).ok()?.iter().map(|source| PathBuf::from(&*source.name)).collect();
        }
        for path in files
            .iter()
            .cloned()
            .chain(self.baseline(model))
            .chain(self.question.formula_files(model))
            .chain(files.iter().flat_map(|file| discover::interfaces_beside(file)))
        {
            path.metadata().ok().filter(|file| file.is_file() && file.len() <= crate::limits::FILE_BYTES)?;
            let mut file = std::io::BufReader::new(std::fs::File::open(path).ok()?);
            while let piece @ [_, ..] = file.fill_buf().ok()? {
                digest.update(piece);
                let length = piece.len();
                file.consume(length);
            }
        }
        Some(digest)
    }

    /// An answer that a limit cut short stands only under the same limits.
    fn fingerprint(&self, inputs: Option<Sha256>, answer: &Answer) -> String {
        let limits = format!("{:?}", answer.reason.as_ref().map(|_| self.question.limits));
        inputs.map(|digest| short(digest.chain_update(limits), 16)).unwrap_or_default()
    }

    /// `earlier` as a line of this batch, if running its model again would say the same.
    pub(crate) fn renewed(&self, position: usize, earlier: Line) -> Option<Line> {
        let model = &self.models[position];
        let report = self.report(model);
        let stands = earlier.answer.verdict.is_some()
            && !earlier.fingerprint.is_empty()
            && earlier.fingerprint == self.fingerprint(self.inputs(model), &earlier.answer)
            && report.as_ref().is_none_or(|report| report.is_file() && earlier.report.as_deref() == report.to_str());
        stands.then(|| Line { seat: Seat { position, ..self.seat.clone() }, ..earlier })
    }

    pub(crate) fn run(&self, position: usize, abandoned: &AtomicBool) -> Line {
        let (start, model, limits) = (Instant::now(), &self.models[position], self.question.limits);
        let (inputs, policy, report) = (self.inputs(model), self.question.policy(model), self.report(model));
        let mut command = Command::new(&self.program);
        command.args(&self.words).args(["--format=json".to_owned(), format!("--memory={}", limits.memory)]);
        command.args(limits.timeout.map(|time| format!("--timeout={}", time.as_secs_f64())));
        let baseline = self.baseline(model).map(|path| ("--baseline=", path));
        let kept =
            report.iter().flat_map(|page| [page.clone(), page.with_extension("json")]).map(|path| ("--also=", path));
        let formulas = self.question.formula_files(model).into_iter().map(|path| ("--properties=", path));
        for (flag, path) in
            policy.clone().map(|path| ("--policy=", path)).into_iter().chain(kept).chain(baseline).chain(formulas)
        {
            command.arg([flag.as_ref(), path.as_os_str()].into_iter().collect::<std::ffi::OsString>());
        }
        let answer = child::run(command.arg("--").arg(model), limits, abandoned);
        let answer = answer.unwrap_or_else(|e| Answer::failed(format!("its process cannot be run: {e}")));
        let text = |path: PathBuf| path.display().to_string();
        Line {
            format: 1,
            path: text(model.clone()),
            command: word(self.question.command),
            policy: policy.map(text),
            report: report.filter(|_| answer.summary.is_some()).map(text),
            seconds: start.elapsed().as_millis() as f64 / 1000.,
            fingerprint: self.fingerprint(inputs, &answer),
            seat: Seat { position, ..self.seat.clone() },
            answer,
        }
    }
}
