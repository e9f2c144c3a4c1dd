//! The nodes and flows of one scope. Whatever has behaviour and no translation is refused here.

use super::descriptions;
use super::files::{Key, children, filled, flag, key, refuse};
use super::model::{Access, Event, Flow, Kind, Node, NodeId, Repeat, ScopeId};
use super::processes::ProcessReader;
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::names::collapse;
use crate::net::NoteKind;
use rustc_hash::FxHashMap;

/// The children of a process or a subprocess that are no nodes: other passes read them, or they only describe.
const NOT_NODES: &str = "sequenceFlow laneSet association group textAnnotation documentation extensionElements \
    dataObject dataObjectReference dataStore dataStoreReference ioSpecification ioBinding property \
    dataInputAssociation dataOutputAssociation incoming outgoing auditing monitoring categoryValueRef \
    standardLoopCharacteristics multiInstanceLoopCharacteristics completionCondition supportedInterfaceRef supports \
    correlationSubscription resourceRole performer humanPerformer potentialOwner";

pub(super) fn kind_of(xml: &Xml) -> Option<Kind> {
    Some(match &*xml.name {
        "task" | "userTask" | "manualTask" | "serviceTask" | "scriptTask" | "businessRuleTask" | "sendTask"
        | "receiveTask" | "callActivity" | "subProcess" | "adHocSubProcess" | "transaction" => Kind::Activity,
        "startEvent" => Kind::Start,
        "intermediateCatchEvent" => Kind::Catch,
        "boundaryEvent" => Kind::Boundary,
        "intermediateThrowEvent" | "endEvent" => Kind::Throw,
        "exclusiveGateway" => Kind::Exclusive,
        "inclusiveGateway" | "complexGateway" => Kind::Inclusive,
        "parallelGateway" => Kind::Parallel,
        "eventBasedGateway" => Kind::EventBased,
        _ => return None,
    })
}

/// An event subprocess is one handler for each of its start events, since each has its own trigger.
pub(super) fn copies_of(xml: &Xml) -> Result<usize> {
    Ok(if flag(xml, "triggeredByEvent", false)? { xml.all("startEvent").count().max(1) } else { 1 })
}

fn event_of(definition: &Xml) -> Result<Event> {
    Ok(match definition.name.trim_end_matches("EventDefinition") {
        "message" => Event::Message,
        "timer" => Event::Timer,
        "conditional" => Event::Conditional,
        "signal" => Event::Signal,
        "error" => Event::Error,
        "escalation" => Event::Escalation,
        "cancel" => Event::Cancel,
        "compensate" => Event::Compensate,
        "link" => Event::Link,
        "terminate" => Event::Terminate,
        _ => return Err(refuse(definition, "is no event definition of BPMN 2.0")),
    })
}

fn repeat_of(xml: &Xml) -> Result<Option<Repeat<'_>>> {
    if let Some(xml) = xml.child("standardLoopCharacteristics") {
        let most = filled(xml, "loopMaximum").and_then(|n| n.parse().ok()).filter(|&n| n > 0);
        return Ok(Some(Repeat { xml, may_skip: flag(xml, "testBefore", false)?, says_how_often: true, most }));
    }
    Ok(xml.child("multiInstanceLoopCharacteristics").map(|xml| {
        let most = xml.child("loopCardinality").and_then(|n| n.text().parse().ok()).filter(|&n| n > 0);
        let says_how_often = !xml.children.is_empty() || xml.attribute("collection").is_some();
        // A collection may be empty, and a computed number zero.
        Repeat { xml, may_skip: most.is_none(), says_how_often, most }
    }))
}

impl<'a> ProcessReader<'_, 'a> {
    pub(super) fn read_nodes(&mut self, scope: ScopeId) -> Result<()> {
        let container = self.model.scopes[scope].xml;
        let mut local = FxHashMap::default();
        for xml in children(container) {
            match kind_of(xml) {
                Some(kind) => {
                    for _ in 0..copies_of(xml)? {
                        local.insert(key(xml), self.add_node(xml, kind, scope)?);
                    }
                }
                None if NOT_NODES.split_whitespace().any(|name| name == &*xml.name) => {}
                None => return Err(refuse(xml, "is no element of a BPMN 2.0 process that ifcert translates")),
            }
        }
        for xml in container.children.iter().filter(|xml| xml.namespace != container.namespace) {
            let text = format!("<{}> is not in BPMN's namespace, and is taken to have no behaviour", xml.name);
            self.model.net.note(NoteKind::Warning, "foreign-element", &xml.origin(), text);
        }
        for xml in container.all("sequenceFlow") {
            let (source, target) = (self.end_of(xml, "sourceRef", &local)?, self.end_of(xml, "targetRef", &local)?);
            self.add_flow(xml, source, target);
        }
        for node in self.model.scopes[scope].nodes.clone() {
            self.attach(node, &local)?;
            self.link(node)?;
        }
        descriptions::of_scope(&mut self.model, scope);
        for node in self.model.scopes[scope].nodes.clone() {
            self.check(node)?;
            self.adopt_branches(node);
        }
        Ok(())
    }

    /// The flows of a decision, and the events that compete behind a gateway, are its parts.
    fn adopt_branches(&mut self, node: NodeId) {
        let parent = Some(self.model.nodes[node].activity);
        if self.model.branches(node) {
            for flow in self.model.nodes[node].outgoing.clone() {
                let activity = self.activity(self.model.flows[flow].xml, "flow", parent);
                self.model.net.activities[activity].element = self.model.flows[flow].element.clone();
                self.model.flows[flow].activity = Some(activity);
            }
        }
        let Node { kind, activity, .. } = self.model.nodes[node];
        if let Some(gateway) = self.model.race(node).filter(|_| !kind.is_gateway()) {
            self.model.net.activities[activity].parent = Some(self.model.nodes[gateway].activity);
        }
    }

    fn add_node(&mut self, xml: &'a Xml, mut kind: Kind, scope: ScopeId) -> Result<NodeId> {
        let word = match (kind, &*xml.name) {
            (_, "callActivity") => "call",
            (Kind::Activity, name) if name.ends_with("ask") => "task",
            (Kind::Activity, _) => "subprocess",
            _ if kind.is_gateway() => "gateway",
            _ => "event",
        };
        if flag(xml, "triggeredByEvent", false)? {
            kind = Kind::Handler;
        }
        let mut events = Vec::new();
        for child in children(xml) {
            if &*child.name == "eventDefinitionRef" {
                let missing =
                    || refuse(xml, format!("refers to the event definition '{}', which is missing", child.text()));
                let definition = self.files.find(child, child.text()).ok_or_else(missing)?;
                events.push((event_of(definition)?, definition));
            } else if child.name.ends_with("EventDefinition") {
                events.push((event_of(child)?, child));
            }
        }
        let always = events.iter().any(|(event, _)| matches!(event, Event::Error | Event::Cancel));
        let attribute = if kind == Kind::Boundary { "cancelActivity" } else { "isInterrupting" };
        let node = Node {
            xml,
            kind,
            scope,
            activity: self.activity(xml, word, self.owner_activity(scope)),
            subject: self.subject_of(xml, scope),
            incoming: Vec::new(),
            outgoing: Vec::new(),
            events,
            interrupts: kind != Kind::Handler && (always || flag(xml, attribute, true)?),
            attached_to: None,
            boundaries: Vec::new(),
            undone_by: None,
            compensates: flag(xml, "isForCompensation", false)?,
            instantiates: flag(xml, "instantiate", false)?,
            body: None,
            repeat: repeat_of(xml)?,
            raises: Vec::new(),
            guessed: false,
            undoes: Vec::new(),
            sends: Vec::new(),
            receives: Vec::new(),
            signalled_by: Vec::new(),
            signals: Vec::new(),
            hears: Default::default(),
            access: Access::default(),
        };
        crate::budget::pace()?;
        let id = self.model.nodes.len();
        self.model.nodes.push(node);
        self.model.scopes[scope].nodes.push(id);
        self.model.copies.entry(key(xml)).or_default().push(id);
        Ok(id)
    }

    fn end_of(&self, from: &Xml, attribute: &str, local: &FxHashMap<Key, NodeId>) -> Result<NodeId> {
        let end = self.files.require(from, attribute)?;
        local.get(&key(end)).copied().ok_or_else(|| {
            let id = filled(end, "id").unwrap_or_default();
            refuse(from, format!("has {attribute}=\"{id}\", which is no node of the same process or subprocess"))
        })
    }

    fn add_flow(&mut self, xml: &'a Xml, source: NodeId, target: NodeId) {
        let model = &mut self.model;
        let id = model.flows.len();
        let is_default = self.files.follow(model.nodes[source].xml, "default").is_some_and(|d| key(d) == key(xml));
        let flows = &mut model.scopes[model.nodes[source].scope].flows;
        let condition = xml.child("conditionExpression");
        let (element, position) = (self.files.element(xml), flows.len());
        model.flows.push(Flow { xml, element, source, target, activity: None, condition, is_default, position });
        flows.push(id);
        model.nodes[source].outgoing.push(id);
        model.nodes[target].incoming.push(id);
    }

    fn attach(&mut self, id: NodeId, local: &FxHashMap<Key, NodeId>) -> Result<()> {
        let xml = self.model.nodes[id].xml;
        if self.model.nodes[id].kind != Kind::Boundary {
            return Ok(());
        }
        let host = self.end_of(xml, "attachedToRef", local)?;
        if self.model.nodes[host].kind == Kind::Handler {
            let clause = "is attached to an event subprocess, which ifcert does not translate: \
                          draw a plain subprocess inside that, and attach the event there";
            return Err(refuse(xml, clause));
        }
        if self.model.nodes[host].kind != Kind::Activity {
            return Err(refuse(xml, "is attached to something that is no task, subprocess or call"));
        }
        self.model.nodes[id].attached_to = Some(host);
        self.model.net.activities[self.model.nodes[id].activity].parent = Some(self.model.nodes[host].activity);
        if !self.model.nodes[id].has(Event::Compensate) {
            self.model.nodes[host].boundaries.push(id);
            return Ok(());
        }
        // Tools put the association with the handler anywhere in the process, or in the collaboration.
        let around = self.model.outwards(id).map(|node| self.model.scopes[self.model.nodes[node].scope].xml);
        let associations = around.chain(self.files.all("collaboration")).flat_map(|xml| xml.all("association"));
        let other_end = |association: &Xml| {
            let ends = ["sourceRef", "targetRef"].map(|end| self.files.follow(association, end).map(key));
            let other = ends[1 - ends.iter().position(|&end| end == Some(key(xml)))?]?;
            local.get(&other).copied().filter(|&n| n != host && self.model.nodes[n].kind == Kind::Activity)
        };
        let Some(handler) = associations.filter_map(other_end).next() else {
            return Err(refuse(xml, "has no association with the activity that compensates"));
        };
        self.model.nodes[id].compensates = true;
        self.model.nodes[handler].compensates = true;
        self.model.nodes[host].undone_by = Some(handler);
        Ok(())
    }

    /// A pair of link events is a sequence flow.
    fn link(&mut self, id: NodeId) -> Result<()> {
        let nodes = &self.model.nodes;
        let link =
            |node: NodeId| nodes[node].events.iter().find(|(event, _)| *event == Event::Link).map(|&(_, xml)| xml);
        let Some(thrown) = link(id).filter(|_| nodes[id].kind == Kind::Throw) else { return Ok(()) };
        let scope = &self.model.scopes[nodes[id].scope];
        let catchers =
            scope.nodes.iter().filter(|&&n| nodes[n].kind == Kind::Catch).filter_map(|&n| Some((n, link(n)?)));
        let catchers: Vec<_> = catchers.collect();
        let points = |from: &Xml, child, to: &Xml| {
            from.all(child).any(|r| self.files.find(r, r.text()).map(key) == Some(key(to)))
        };
        let name = |xml: &Xml| filled(xml, "name").map(collapse);
        type Test<'t> = &'t dyn Fn(NodeId, &Xml) -> bool;
        let tests: [Test; 3] = [
            &|_, caught| points(thrown, "target", caught) || points(caught, "source", thrown),
            &|_, caught| name(thrown).is_some() && name(thrown) == name(caught),
            &|catcher, _| name(nodes[id].xml) == name(nodes[catcher].xml),
        ];
        let matching =
            |test: &dyn Fn(NodeId, &Xml) -> bool| catchers.iter().filter(|c| test(c.0, c.1)).map(|c| c.0).collect();
        let found: Option<Vec<NodeId>> = tests.into_iter().map(matching).find(|found: &Vec<_>| !found.is_empty());
        match found.as_deref() {
            Some(&[catcher]) => self.add_flow(nodes[id].xml, id, catcher),
            Some(_) => return Err(refuse(nodes[id].xml, "is a link that several events catch")),
            None => return Err(refuse(nodes[id].xml, "is a link that no event of its process or subprocess catches")),
        }
        Ok(())
    }

    fn check(&mut self, id: NodeId) -> Result<()> {
        let node = &self.model.nodes[id];
        let xml = node.xml;
        let fault = match node.kind {
            _ if node.events.len() > 1 && flag(xml, "parallelMultiple", false)? => "waits for several triggers at once",
            Kind::Inclusive if &*xml.name == "complexGateway" && node.joins() => "joins flows by a rule of its own",
            Kind::EventBased if filled(xml, "eventGatewayType") == Some("Parallel") => "waits for all of its events",
            Kind::Start | Kind::Boundary | Kind::Handler if !node.incoming.is_empty() => {
                "has an incoming sequence flow"
            }
            Kind::Handler if !node.outgoing.is_empty() => "is an event subprocess with an outgoing sequence flow",
            _ if node.compensates && node.incoming.len() + node.outgoing.len() > 0 => {
                "is for compensation, yet has a sequence flow"
            }
            Kind::Throw if node.has(Event::Timer) || node.has(Event::Conditional) => "throws what can only be caught",
            kind if kind != Kind::Throw && node.has(Event::Terminate) => "catches a termination",
            _ => "",
        };
        if !fault.is_empty() {
            return Err(refuse(xml, format!("{fault}, which ifcert does not translate")));
        }
        if node.waits_for_several_tokens() {
            self.model.note(id, NoteKind::Abstraction, "quantity", "waits for several tokens: it may start on one");
        }
        if filled(xml, "completionQuantity").is_some_and(|n| n != "1" && n != "0") {
            self.model.note(id, NoteKind::Bound, "quantity", "gives several tokens to each flow: it gives one");
        }
        if &*xml.name == "complexGateway" {
            self.model.note(id, NoteKind::Abstraction, "complex-gateway", "may take any of its outgoing flows");
        }
        if self.model.nodes[id].is_ad_hoc() {
            let clause = "runs its activities in any order and any number of times, one at a time";
            self.model.note(id, NoteKind::Abstraction, "ad-hoc", clause);
        }
        if self.model.nodes[id].has(Event::Timer) {
            self.model.note(id, NoteKind::Abstraction, "timer", "is a timer, and may fire at any time");
        }
        Ok(())
    }
}
