//! How each element of BPMN looks, by sections 9 and 10 of the standard.

use super::super::files::{Files, Key, children, filled, key};
use crate::formats::xml::Xml;
use crate::net::drawing::{Border, Edge, Figure, Icon, Ring, Shape, Stroke};
use rustc_hash::FxHashMap;

const TASKS: [(&str, Icon); 7] = [
    ("userTask", "user"),
    ("serviceTask", "service"),
    ("sendTask", "send"),
    ("receiveTask", "message"),
    ("manualTask", "manual"),
    ("scriptTask", "script"),
    ("businessRuleTask", "rule"),
];

/// Each is also the start of its definition's tag.
const EVENTS: [Icon; 10] =
    ["message", "timer", "error", "escalation", "cancel", "compensate", "conditional", "link", "signal", "terminate"];

fn is(xml: &Xml, attribute: &str) -> Option<bool> {
    filled(xml, attribute).map(|value| value.eq_ignore_ascii_case("true") || value == "1")
}

pub(super) fn is_subprocess(xml: &Xml) -> bool {
    matches!(&*xml.name, "subProcess" | "adHocSubProcess" | "transaction")
}

pub(super) fn is_flow_node(xml: &Xml) -> bool {
    is_subprocess(xml) || ["Event", "Gateway", "ask", "Activity"].iter().any(|ending| xml.name.ends_with(ending))
}

pub(super) struct Notation<'f, 'a> {
    files: &'f Files<'a>,
    /// The activity or event that each data association belongs to.
    owners: FxHashMap<Key, &'a Xml>,
}

impl<'f, 'a> Notation<'f, 'a> {
    pub(super) fn of(files: &'f Files<'a>) -> Self {
        let (mut owners, mut open) = (FxHashMap::default(), Vec::from_iter(files.all("process")));
        while let Some(parent) = open.pop() {
            owners
                .extend(children(parent).filter(|xml| xml.name.ends_with("Association")).map(|xml| (key(xml), parent)));
            open.extend(children(parent).filter(|xml| is_flow_node(xml)));
        }
        Self { files, owners }
    }

    /// `drawn` is its shape in the file, if it has one.
    pub(super) fn shape(&self, xml: &Xml, drawn: Option<&Xml>) -> Shape {
        let references = ["dataObjectRef", "dataStoreRef", "processRef", "categoryValueRef"];
        let behind = references.into_iter().find_map(|name| self.files.follow(xml, name));
        let name = filled(xml, "name").or_else(|| filled(behind?, "name").or(filled(behind?, "value")));
        let mut text = name.or(xml.child("text").map(Xml::text)).unwrap_or_default().to_owned();
        if let Some(state) = xml.child("dataState").and_then(|state| filled(state, "name")) {
            text += &if text.contains(state) { String::new() } else { format!(" [{state}]") };
        }
        let also = behind.map(|behind| self.files.id(behind)).into_iter().collect();
        Shape { id: self.files.id(xml), also, text, figure: self.figure(xml, behind, drawn), ..Shape::default() }
    }

    fn figure(&self, xml: &Xml, behind: Option<&Xml>, drawn: Option<&Xml>) -> Figure {
        let flag = |attribute| drawn.and_then(|drawn| is(drawn, attribute));
        let upright = flag("isHorizontal") == Some(false);
        let several = [Some(xml), behind].into_iter().flatten().any(|xml| is(xml, "isCollection") == Some(true));
        match &*xml.name {
            "participant" => {
                let closed = behind.is_none_or(|process| !children(process).any(is_flow_node));
                let most = xml.child("participantMultiplicity").map(|count| filled(count, "maximum"));
                Figure::Pool { upright, closed, several: most.is_some_and(|most| most != Some("1")) }
            }
            "process" => Figure::POOL,
            "lane" => Figure::Lane { upright },
            "group" => Figure::Group,
            "textAnnotation" => Figure::Annotation,
            "message" => Figure::Message,
            "dataStore" | "dataStoreReference" => Figure::Store,
            "dataInput" => Figure::Data { icon: Some("input"), several },
            "dataOutput" => Figure::Data { icon: Some("output"), several },
            name if name.starts_with("data") => Figure::Data { icon: None, several },
            name if name.ends_with("onversation") => Figure::Conversation,
            name if name.ends_with("Event") => self.event(xml),
            "exclusiveGateway" => {
                Figure::Gateway((drawn.is_none() || flag("isMarkerVisible") == Some(true)).then_some("exclusive"))
            }
            "parallelGateway" => Figure::Gateway(Some("parallel")),
            "inclusiveGateway" => Figure::Gateway(Some("inclusive")),
            "complexGateway" => Figure::Gateway(Some("complex")),
            "eventBasedGateway" => {
                Figure::Gateway(Some(match (filled(xml, "eventGatewayType"), is(xml, "instantiate")) {
                    (Some("Parallel"), _) => "all-events",
                    (_, Some(true)) => "first-event",
                    _ => "event",
                }))
            }
            _ => activity(xml, flag("isExpanded").unwrap_or(drawn.is_none() && is_subprocess(xml))),
        }
    }

    fn event(&self, xml: &Xml) -> Figure {
        let shared = xml.all("eventDefinitionRef").filter_map(|reference| self.files.find(xml, reference.text()));
        let kinds = children(xml).chain(shared).filter_map(|xml| xml.name.strip_suffix("EventDefinition"));
        let icon = match kinds.collect::<Vec<_>>()[..] {
            [] => None,
            [kind] => EVENTS.into_iter().find(|&icon| icon == kind),
            _ => Some(if is(xml, "parallelMultiple") == Some(true) { "all" } else { "multiple" }),
        };
        let ring = match &*xml.name {
            "startEvent" => Ring::Start,
            "endEvent" => Ring::End,
            "boundaryEvent" => Ring::Boundary,
            _ => Ring::Intermediate,
        };
        let interrupts = is(xml, "cancelActivity").or(is(xml, "isInterrupting")).unwrap_or(true);
        Figure::Event { ring, interrupts, throws: ring == Ring::End || xml.name.contains("Throw"), icon }
    }

    pub(super) fn edge(&self, xml: &Xml) -> Edge {
        let end = |name| self.files.follow(xml, name).or_else(|| self.files.find(xml, xml.child(name)?.text()));
        let owner = self.owners.get(&key(xml)).copied();
        let (source, target) = match &*xml.name {
            "dataInputAssociation" => (end("sourceRef"), owner),
            "dataOutputAssociation" => (owner, end("targetRef")),
            _ => (end("sourceRef"), end("targetRef")),
        };
        let default = source.and_then(|source| self.files.follow(source, "default"));
        let leaves_activity = source.is_some_and(|source| !source.name.ends_with("Gateway"));
        let stroke = match (&*xml.name, filled(xml, "associationDirection")) {
            ("sequenceFlow", _) if default.is_some_and(|default| key(default) == key(xml)) => Stroke::Default,
            ("sequenceFlow", _) if leaves_activity && xml.child("conditionExpression").is_some() => Stroke::Conditional,
            ("sequenceFlow", _) => Stroke::Flow,
            ("messageFlow", _) => Stroke::Message,
            ("dataInputAssociation" | "dataOutputAssociation", _) | (_, Some("One")) => Stroke::Directed,
            (_, Some("Both")) => Stroke::BothWays,
            _ => Stroke::Association,
        };
        let message = self.files.follow(xml, "messageRef");
        Edge {
            id: self.files.id(xml),
            also: message.map(|message| self.files.id(message)).into_iter().collect(),
            text: filled(xml, "name").unwrap_or_default().to_owned(),
            stroke,
            ends: [source, target].map(|end| end.map(|end| self.files.id(end)).unwrap_or_default()),
            ..Edge::default()
        }
    }
}

fn activity(xml: &Xml, expanded: bool) -> Figure {
    let border = match &*xml.name {
        "callActivity" => Border::Call,
        "transaction" => Border::Transaction,
        _ if is(xml, "triggeredByEvent") == Some(true) => Border::Handler,
        _ => Border::Plain,
    };
    let holds = is_subprocess(xml) || border == Border::Call;
    let instances = xml.child("multiInstanceLoopCharacteristics");
    let marks = [
        xml.child("standardLoopCharacteristics").map(|_| "loop"),
        instances.map(|own| if is(own, "isSequential") == Some(true) { "one-by-one" } else { "side-by-side" }),
        (is(xml, "isForCompensation") == Some(true)).then_some("undo"),
        (holds && !expanded).then_some("more"),
        (&*xml.name == "adHocSubProcess").then_some("ad-hoc"),
    ];
    let icon = TASKS.into_iter().find(|&(tag, _)| tag == &*xml.name).map(|(_, icon)| icon);
    Figure::Activity { border, open: holds && expanded, icon, marks: marks.into_iter().flatten().collect() }
}
