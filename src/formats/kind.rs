//! What a file is, by its content, so that one of the wrong kind can be told so.

use super::automata;
use super::source::Source;
use super::text::{lola, tina};
use super::xml::Xml;
use crate::error::{Error, Result};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Pnml,
    /// SEPIA's labelling or analysis context, which goes with a net.
    Sepia,
    Bpmn,
    /// The decision tables of a BPMN model.
    Dmn,
    Bpel,
    /// The interface of a BPEL process.
    Wsdl,
    /// Also Anica's labelled nets.
    Lola,
    Tina,
    Automaton,
    EventB,
    /// No model; the words say what it is.
    Other(&'static str),
}

impl Kind {
    pub(crate) fn of_xml(root: &Xml) -> Self {
        match &*root.name {
            "pnml" => Self::Pnml,
            "labeling" | "analysiscontext" => Self::Sepia,
            "definitions" if root.namespace.contains("wsdl") => Self::Wsdl,
            "definitions" if root.namespace.contains("/DMN/") => Self::Dmn,
            "definitions" => Self::Bpmn,
            "process" => Self::Bpel,
            name if name.starts_with("org.eventb.") => Self::EventB,
            "log" => Self::Other("an XES event log, which `ifcert monitor` reads beside a model"),
            "WorkflowLog" => Self::Other("an MXML event log"),
            "workspaceElements" => Self::Other("a net of CPN Tools, whose inscriptions are programs"),
            "specificationSet" => Self::Other("a YAWL specification"),
            "Package" => Self::Other("an XPDL package; export it as BPMN 2.0"),
            "mxfile" => Self::Other("a draw.io drawing; export it as BPMN 2.0"),
            "epml" => Self::Other("an event-driven process chain in EPML"),
            "ptml" => Self::Other("a process tree; export it as PNML"),
            "XMI" => Self::Other("a UML model in XMI"),
            "property-set" => Self::Other("a formula file of the Model Checking Contest, for `temporal --properties`"),
            "schema" | "grammar" => Self::Other("an XML schema"),
            "html" => Self::Other("a web page"),
            "svg" => Self::Other("an SVG picture"),
            _ => Self::Other("an XML file of an unknown kind"),
        }
    }

    pub(crate) fn of_text(source: &Source) -> Result<Self> {
        const SIGNATURES: [(&[u8], &str); 5] = [
            (b"PK\x03\x04", "a zip archive"),
            (b"%PDF", "a PDF document"),
            (b"\x89PNG", "a PNG picture"),
            (b"\xff\xd8\xff", "a JPEG picture"),
            (b"version https://git-lfs", "a Git LFS pointer, not the file that it stands for"),
        ];
        if let Some((_, what)) = SIGNATURES.iter().find(|(start, _)| source.bytes.starts_with(start)) {
            return Ok(Self::Other(what));
        }
        let text = source.text()?;
        // DESUMA's format writes an automaton without states as blank lines, which only its name tells from nothing.
        let may_be_model = !text.trim().is_empty() || source.name.ends_with(".fsm");
        type Recogniser = fn(&str) -> bool;
        let formats: [(Recogniser, _); 3] =
            [(lola::recognises, Self::Lola), (tina::recognises, Self::Tina), (automata::recognises, Self::Automaton)];
        if let Some(&(_, kind)) = formats.iter().find(|(recognises, _)| may_be_model && recognises(&text)) {
            return Ok(kind);
        }
        let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
        let Some(line) = text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line)) else {
            return Ok(Self::Other("an empty file"));
        };
        let word = line.split_whitespace().next().unwrap_or_default().to_lowercase();
        Ok(match word.as_str() {
            "machine" | "context" => Self::EventB,
            "digraph" | "graph" => Self::Other("a Graphviz drawing"),
            _ if line.starts_with('{') => Self::Other("JSON, such as a certificate or a trace"),
            _ if line.starts_with('[') => Self::Other("TOML, such as a policy, which goes after --policy"),
            _ if line.contains([',', ';', '\t']) => Self::Other("a table, such as an event log or an access matrix"),
            _ => Self::Other("text of an unknown kind"),
        })
    }

    /// Whether it compiles to a net.
    pub(crate) fn is_model(self) -> bool {
        !matches!(self, Self::Sepia | Self::Dmn | Self::Wsdl | Self::EventB | Self::Other(_))
    }

    /// Whether it may be one of the files of a model in `language`.
    pub(super) fn goes_with(self, language: Self) -> bool {
        self == language || matches!((self, language), (Self::Sepia, Self::Pnml) | (Self::Dmn, Self::Bpmn))
    }

    /// The error for a file of this kind where a model was expected.
    pub(super) fn refusal(self, source: &Source) -> Error {
        let models = "PNML, LoLA, Anica, TINA, BPMN, BPEL or an automaton";
        source.origin(0).error(format!("this is {self}; a model is expected here ({models})"))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pnml => "a PNML net",
            Self::Sepia => "a labelling or an analysis context of SEPIA, which goes after its net",
            Self::Bpmn => "a BPMN model",
            Self::Dmn => "a DMN decision model, which goes with a BPMN model",
            Self::Bpel => "a BPEL process",
            Self::Wsdl => "a WSDL description of a service",
            Self::Lola => "a net of LoLA or Anica",
            Self::Tina => "a net of TINA",
            Self::Automaton => "an automaton",
            Self::EventB => "an Event-B model, which `ifcert replay` reads",
            Self::Other(what) => what,
        })
    }
}
