//! Small random diagrams: a firm with a secret, an observer in one of its lanes, and partners.

use crate::formats::source::Source;
use crate::policy::{Labelled, Policy};
use fastrand::Rng;

const DATA: [&str; 3] = ["secret", "x", "y"];

struct Maker {
    rng: Rng,
    nodes: String,
    observed: String,
    messages: String,
    count: usize,
    /// Whether some steps run unseen code, and some gateways have no condition.
    vague: bool,
    waits: bool,
}

/// `policy` stands before the tables that label it.
pub(super) fn random_process(seed: u64, vague: bool, policy: &str) -> Labelled {
    let [nodes, observed, messages] = Default::default();
    let mut maker = Maker { rng: Rng::with_seed(seed), nodes, observed, messages, count: 0, vague, waits: false };
    let mut last = maker.node("startEvent", "", "");
    for depth in [0, 2, 0] {
        let (first, end) = maker.block(depth);
        maker.flow(&last, &first, "");
        last = end;
    }
    let seen = maker.node("task", "", "");
    maker.observed += &format!("<flowNodeRef>{seen}</flowNodeRef>");
    maker.flow(&last, &seen, "");
    let Maker { nodes, observed, messages, .. } = maker;
    let stores: String = DATA.iter().map(|name| format!("<dataStore id='{name}' name='{name}'/>")).collect();
    let xml = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:c='http://camunda.org/schema/1.0/bpmn'>\
         {stores}<collaboration id='C'><participant id='Firm' processRef='P'/><participant id='Client'/>\
         <participant id='Bureau'/><participant id='Partner' processRef='Q'/>{messages}</collaboration>\
         <process id='P'><laneSet><lane id='Clerk'>{observed}</lane></laneSet>{nodes}</process>\
         <process id='Q'><startEvent id='q'/><task id='get'/><sequenceFlow id='f' sourceRef='q' targetRef='get'/></process>\
         </definitions>"
    );
    let labels = "[subjects]\nClerk = 'Low'\nClient = 'Low'\nPartner = 'Low'\n[data]\nsecret = 'High'\n";
    let policy = Policy::parse(&Source::new("policy", format!("{policy}\n{labels}")).unwrap()).unwrap();
    Labelled::compile([Source::new("model", xml).unwrap()].into(), policy).unwrap()
}

impl Maker {
    fn node(&mut self, tag: &str, attributes: &str, inner: &str) -> String {
        self.count += 1;
        self.nodes += &format!("<{tag} id='n{}' {attributes}>{inner}</{tag}>", self.count);
        format!("n{}", self.count)
    }

    fn flow(&mut self, from: &str, to: &str, condition: &str) {
        let inner = Some(condition).filter(|it| !it.is_empty());
        let inner = inner.map(|it| format!("<conditionExpression>${{{it}}}</conditionExpression>"));
        self.node("sequenceFlow", &format!("sourceRef='{from}' targetRef='{to}'"), &inner.unwrap_or_default());
    }

    fn task(&mut self) -> (String, String) {
        let mut inner = String::new();
        if self.rng.f64() < 0.4 {
            let read = DATA[self.rng.usize(..3)];
            inner += &format!("<dataInputAssociation><sourceRef>{read}</sourceRef></dataInputAssociation>");
        }
        if self.rng.f64() < 0.35 {
            let written = DATA[self.rng.usize(1..3)];
            inner += &format!("<dataOutputAssociation><targetRef>{written}</targetRef></dataOutputAssociation>");
        }
        let id = match self.vague && self.rng.f64() < 0.25 {
            true => self.node("serviceTask", "c:class='Unseen'", &inner),
            false => self.node("task", "", &inner),
        };
        let ends = match self.rng.usize(..16) {
            0 | 1 => {
                self.observed += &format!("<flowNodeRef>{id}</flowNodeRef>");
                None
            }
            2 => Some((&*id, "Client")),
            3 | 4 if self.vague => Some((&*id, "Bureau")),
            5 | 6 if self.vague => Some(("Bureau", &*id)),
            7 if !std::mem::replace(&mut self.waits, true) => Some((&*id, "get")),
            _ => None,
        };
        self.messages
            .extend(ends.map(|(from, to)| format!("<messageFlow id='m{id}' sourceRef='{from}' targetRef='{to}'/>")));
        (id.clone(), id)
    }

    /// Its first and its last node.
    fn block(&mut self, depth: usize) -> (String, String) {
        let condition = match self.vague && self.rng.bool() {
            true => "",
            false => DATA[[0, 0, 0, 1][self.rng.usize(..4)]],
        };
        let shape = self.rng.usize(..if depth == 2 { 8 } else { 16 });
        if depth == 0 || shape > 7 {
            return self.task();
        }
        let (a, b) = (self.block(depth - 1), self.block(depth - 1));
        let mut pair = |split, join| (self.node(split, "", ""), self.node(join, "", ""));
        let (xor, and) = ("exclusiveGateway", "parallelGateway");
        let (split, join) = match shape {
            0 => {
                self.flow(&a.1, &b.0, "");
                return (a.0, b.1);
            }
            1 => pair(and, and),
            _ => pair(xor, xor),
        };
        let condition = if shape == 1 { "" } else { condition };
        self.flow(&split, &a.0, condition);
        self.flow(&split, &b.0, condition);
        self.flow(&a.1, &join, "");
        match shape {
            // A loop, and a branch that never rejoins.
            2 => self.flow(&b.1, &split, ""),
            3 => {}
            _ => self.flow(&b.1, &join, ""),
        }
        (split, join)
    }
}
