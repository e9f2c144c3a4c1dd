//! What WSDL files beside a process add: which operations answer, their faults, and which
//! messages have one part. None is required, and none is fetched.

use super::model::Model;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use crate::net::{InputFile, NoteKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// Everything is kept by its local name.
#[derive(Default)]
pub(super) struct Wsdl {
    /// The port type of each partner link type and role.
    pub(super) roles: FxHashMap<(String, String), String>,
    pub(super) port_types: FxHashMap<String, FxHashMap<String, Operation>>,
    pub(super) single_part: FxHashSet<String>,
    pub(super) files: Vec<InputFile>,
    seen: FxHashSet<PathBuf>,
}

pub(super) struct Operation {
    pub(super) answers: bool,
    /// Each fault's name and message.
    pub(super) faults: Vec<(String, String)>,
}

pub(super) fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name).trim()
}

impl Wsdl {
    /// Reads the files that `process` imports, and the one that has its name.
    pub(super) fn beside(process: &Xml, model: &mut Model) -> Self {
        let mut wsdl = Self::default();
        let mut waiting = imports(process);
        waiting.push(Path::new(&*process.origin().file).with_extension("wsdl"));
        while let Some(path) = waiting.pop() {
            if !path.is_file() || !path.canonicalize().is_ok_and(|real| wsdl.seen.insert(real)) {
                continue;
            }
            match Source::read(&path).and_then(|source| Ok((Xml::parse(&source)?, source.input_file()))) {
                Ok((definitions, file)) => {
                    wsdl.add(&definitions);
                    wsdl.files.push(file);
                    waiting.extend(imports(&definitions));
                }
                Err(error) => {
                    let text = format!("this WSDL file is not used: {}", error.cause);
                    model.note(NoteKind::Warning, "unreadable-wsdl", error.origin, text);
                }
            }
        }
        wsdl
    }

    fn add(&mut self, definitions: &Xml) {
        let named = |xml: &Xml, attribute: &str| local(xml.attribute(attribute).unwrap_or_default()).to_owned();
        for link_type in definitions.all("partnerLinkType") {
            for role in link_type.all("role") {
                self.roles.insert((named(link_type, "name"), named(role, "name")), named(role, "portType"));
            }
        }
        for port_type in definitions.all("portType") {
            let operations = self.port_types.entry(named(port_type, "name")).or_default();
            for operation in port_type.all("operation") {
                let faults = operation.all("fault").map(|fault| (named(fault, "name"), named(fault, "message")));
                let answers = operation.child("output").is_some();
                operations.insert(named(operation, "name"), Operation { answers, faults: faults.collect() });
            }
        }
        let single = definitions.all("message").filter(|message| message.all("part").count() == 1);
        self.single_part.extend(single.map(|message| named(message, "name")));
    }
}

/// Where the WSDL files that `root` imports may lie: at their relative path, or else in its folder.
fn imports(root: &Xml) -> Vec<PathBuf> {
    let file = root.origin().file;
    let folder = Path::new(&*file).parent().unwrap_or(Path::new(""));
    let is_wsdl = |import: &&Xml| import.attribute("importType").is_none_or(|kind| kind.contains("wsdl"));
    let locate = |location: &str| {
        let location = location.trim().replace('\\', "/");
        let relative = (!location.contains(':') && !location.starts_with('/')).then(|| folder.join(&location));
        relative.filter(|path| path.is_file()).or_else(|| Some(folder.join(Path::new(&location).file_name()?)))
    };
    root.all("import").filter(is_wsdl).filter_map(|import| locate(import.attribute("location")?)).collect()
}
