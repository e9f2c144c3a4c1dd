//! The contexts and machines of a model, from a Rodin folder, an archive or Event-B text.

use super::files::{EDITORS_ENDINGS, archive_files, folder_files, is_an_editors, opens_a_component};
use super::{chains, rodin};
use crate::budget::pace;
use crate::error::{Origin, Result};
use crate::formats::source::Source;
use crate::net::{Note, NoteKind};
use rossi::formula::Span;
use rossi::{Component, ParseError};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// The line of each element of a component, by `label` or `event.label`; its own is under "".
pub(crate) type Lines = FxHashMap<String, u32>;

pub(crate) struct Project {
    pub(super) origin: Origin,
    pub(crate) parts: Vec<Part>,
    /// The machine whose own file was named.
    pub(super) named_machine: Option<String>,
    pub(crate) notes: Vec<Note>,
}

/// A context or a machine.
pub(crate) struct Part {
    pub(super) component: Component,
    pub(super) file: Origin,
    pub(super) lines: Lines,
    /// Its lines of the user's text; Rodin's files have none.
    pub(super) text: Option<String>,
}

impl Part {
    pub(crate) fn name(&self) -> &str {
        self.component.name()
    }

    /// Where an element stands, or else what holds it.
    pub(super) fn origin(&self, mut path: &str) -> Origin {
        while !path.is_empty() && !self.lines.contains_key(path) {
            path = path.rsplit_once('.').map_or("", |(holder, _)| holder);
        }
        Origin { line: self.lines.get(path).copied().unwrap_or_default(), ..self.file.clone() }
    }

    /// Its text, and each element's line in that text.
    pub(crate) fn listing(&self) -> (String, Lines) {
        if let Some(text) = &self.text {
            return (
                text.clone(),
                self.lines.iter().map(|(path, line)| (path.clone(), line + 1 - self.lines[""])).collect(),
            );
        }
        let text = rossi::to_string(&self.component);
        let lines = rossi::parse(&text).map(|printed| lines_in(&breaks(&text), &printed)).unwrap_or_default();
        (text, lines)
    }

    /// The components that it sees, extends or refines.
    pub(super) fn needs(&self) -> Vec<&String> {
        match &self.component {
            Component::Context(context) => context.extends.iter().collect(),
            Component::Machine(machine) => machine.refines.iter().chain(&machine.sees).collect(),
        }
    }
}

impl Project {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let origin = Origin { file: path.display().to_string().into(), line: 0 };
        let mut project = Self { origin, parts: Vec::new(), named_machine: None, notes: Vec::new() };
        if path.is_dir() {
            project.add_one_folder(folder_files(path)?)?;
        } else {
            let source = Source::read(path)?;
            if source.bytes.starts_with(b"PK") {
                project.add_one_folder(archive_files(&source)?)?;
            } else {
                project.add_file_and_neighbours(path, &source)?;
            }
        }
        let mut by_name = FxHashMap::default();
        for part in &project.parts {
            if let Some(first) = by_name.insert(part.name(), part) {
                return Err(part.origin("").error(format!(
                    "'{}' is also defined at {}",
                    part.name(),
                    first.origin("")
                )));
            }
        }
        Ok(project)
    }

    pub(super) fn part(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name() == name)
    }

    /// The part called `name` and all that it needs, each after what it needs.
    pub(super) fn with_needs(&self, name: &str) -> Vec<&Part> {
        fn visit<'a>(project: &'a Project, name: &str, seen: &mut Vec<&'a str>, order: &mut Vec<&'a Part>) {
            if let Some(part) = project.part(name).filter(|part| !seen.contains(&part.name())) {
                seen.push(part.name());
                part.needs().into_iter().for_each(|needed| visit(project, needed, seen, order));
                order.push(part);
            }
        }
        let mut order = Vec::new();
        visit(self, name, &mut Vec::new(), &mut order);
        order
    }

    fn add_one_folder(&mut self, mut files: Vec<Source>) -> Result<()> {
        // Text beside Rodin's files is an export of them.
        if files.iter().any(rodin::is_rodin) {
            files.retain(rodin::is_rodin);
        }
        let mut folders: Vec<&Path> = files.iter().filter_map(|file| Path::new(&*file.name).parent()).collect();
        folders.sort();
        folders.dedup();
        match folders[..] {
            [] => Err(self.origin.error("it holds no Event-B model: no .buc, .bum, .bc, .bm or .eventb file")),
            [_] => {
                let (editors, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_an_editors(file));
                others.into_iter().try_for_each(|file| self.add(file))?;
                let defined: FxHashSet<String> = self.parts.iter().map(|part| part.name().to_owned()).collect();
                let first = self.parts.len();
                editors.into_iter().try_for_each(|file| self.add(file))?;
                for part in self.parts.extract_if(first.., |part| defined.contains(part.name())) {
                    let text =
                        format!("'{}' is not read from this file: an .eventb or .txt file has it too", part.name());
                    self.notes.push(Note { kind: NoteKind::Warning, code: "defined-twice", text, origin: part.file });
                }
                Ok(())
            }
            _ => {
                let names: Vec<String> = folders.iter().map(|folder| folder.display().to_string()).collect();
                Err(self.origin.error(format!("it holds several projects; name one of {}", names.join(", "))))
            }
        }
    }

    /// What a file needs and does not hold is in the file of that name beside it.
    fn add_file_and_neighbours(&mut self, path: &Path, source: &Source) -> Result<()> {
        self.add(source)?;
        if let [Part { component: Component::Machine(machine), .. }] = &self.parts[..] {
            self.named_machine = Some(machine.name.clone());
        }
        let own = path.extension().and_then(|extension| extension.to_str()).unwrap_or("eventb");
        let mut read: Vec<PathBuf> = vec![path.to_owned()];
        loop {
            let missing = self.parts.iter().flat_map(Part::needs).filter(|name| self.part(name).is_none());
            let endings = || [own, "buc", "bum"].into_iter().chain(EDITORS_ENDINGS).chain(["eventb"]);
            let mut files =
                missing.flat_map(|name| endings().map(move |end| path.with_file_name(format!("{name}.{end}"))));
            let Some(next) = files.find(|file| file.is_file() && !read.contains(file)) else { return Ok(()) };
            self.add(&Source::read(&next)?)?;
            read.push(next);
        }
    }

    fn add(&mut self, source: &Source) -> Result<()> {
        if source.is_xml() {
            let part = rodin::read(source, &mut self.notes)?;
            return self.push(part);
        }
        let text = source.text()?.replace("\r\n", "\n").replace('\r', "\n");
        if !opens_a_component(&text) {
            return Err(source
                .origin(1)
                .error("this is no Event-B model: it starts with neither `context` nor `machine`"));
        }
        let line_of = |error: &ParseError| error.position().map_or(0, |(line, _)| line as u32);
        let (breaks, all_lines) = (breaks(&text), Vec::from_iter(text.lines()));
        for component in
            rossi::parse_components(&text).map_err(|e| source.origin(line_of(&e)).error(syntax_error(&e)))?
        {
            pace()?;
            let lines = lines_in(&breaks, &component);
            let last = component.span().map_or(usize::MAX, |span| 1 + breaks.partition_point(|&end| end < span.end));
            let own = all_lines.get(lines[""] as usize - 1..last.min(all_lines.len())).unwrap_or_default();
            self.push(Part { component, file: source.origin(0), lines, text: Some(own.join("\n")) })?;
        }
        Ok(())
    }

    fn push(&mut self, mut part: Part) -> Result<()> {
        if let Err((label, cause)) = chains::shorten_all(&mut part.component) {
            let lines = part.lines.iter().filter(|(path, _)| path.rsplit('.').next() == Some(&label));
            let line = lines.map(|(_, line)| *line).min().unwrap_or_default();
            return Err(Origin { line, ..part.file }.error(format!("{label}: {cause}")));
        }
        self.parts.push(part);
        Ok(())
    }
}

/// A parser's complaint on one line.
pub(super) fn syntax_error(error: &ParseError) -> String {
    match error {
        ParseError::PestError { message, column, .. } => {
            let complaint = message.lines().last().unwrap_or_default().trim().trim_start_matches("= ");
            format!("syntax error in column {column}: {complaint}")
        }
        other => crate::names::collapse(&other.to_string()),
    }
}

/// The offsets of the line feeds.
fn breaks(text: &str) -> Vec<usize> {
    text.match_indices('\n').map(|(offset, _)| offset).collect()
}

fn lines_in(breaks: &[usize], component: &Component) -> Lines {
    let mut lines = Lines::from_iter([(String::new(), 1)]);
    let mut put = |holder: &str, name: Option<&String>, span: Option<Span>| {
        let path =
            [holder, name.map_or("", String::as_str)].join(if holder.is_empty() || name.is_none() { "" } else { "." });
        lines.extend(span.map(|span| (path, 1 + breaks.partition_point(|&end| end < span.start) as u32)));
    };
    put("", None, component.span());
    match component {
        Component::Context(context) => {
            context.sets.iter().chain(&context.constants).for_each(|named| put("", Some(&named.name), named.span));
            context.axioms.iter().for_each(|axiom| put("", axiom.label.as_ref(), axiom.span));
        }
        Component::Machine(machine) => {
            machine.variables.iter().for_each(|variable| put("", Some(&variable.name), variable.span));
            machine.invariants.iter().for_each(|invariant| put("", invariant.label.as_ref(), invariant.span));
            if let Some(first) = &machine.initialisation {
                put(super::event::INITIALISATION, None, first.span);
                first
                    .actions
                    .iter()
                    .for_each(|action| put(super::event::INITIALISATION, action.label.as_ref(), action.span));
            }
            for event in &machine.events {
                put(&event.name, None, event.span);
                event.guards.iter().for_each(|guard| put(&event.name, guard.label.as_ref(), guard.span));
                event.actions.iter().for_each(|action| put(&event.name, action.label.as_ref(), action.span));
            }
        }
    }
    lines
}
