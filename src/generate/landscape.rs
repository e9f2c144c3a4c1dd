//! An irregular landscape of BPMN processes that call each other and share stores, with its policy.
//!
//! A fifth of the processes are front offices, each with a Low client. The others are services,
//! which a request starts and which answer all their callers. Some services decide on a High store
//! and answer through a downgrader; unless the landscape is sealed, one of them lacks it. Some
//! offices have an inspector, who would tell the client a secret after two reports, but only ever
//! gets one. So the graph shows leaks that no run has.

use crate::error::Result;
use crate::formats::source::Source;
use crate::net::Net;
use crate::policy::{Labelled, Policy};
use fastrand::Rng;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

#[derive(Clone, Debug)]
pub(crate) struct Landscape {
    /// At least 2.
    pub(crate) processes: usize,
    pub(crate) seed: u64,
    pub(crate) sealed: bool,
    /// How many tasks a process has beside its calls.
    pub(crate) tasks: RangeInclusive<usize>,
    /// One in so many of the services that call nobody has a secret.
    pub(crate) secrets_one_in: usize,
}

#[derive(Default)]
struct Process {
    name: String,
    has_secret: bool,
    elements: Vec<String>,
    stores: BTreeSet<String>,
}

struct Maker {
    random: Rng,
    stores: usize,
    /// From a sender's id to a receiver's.
    messages: Vec<(String, String)>,
}

/// The first node of a block, and the last.
type Ends = (String, String);

impl Landscape {
    pub(crate) fn new(processes: usize, seed: u64, sealed: bool) -> Self {
        Self { processes: processes.max(2), seed, sealed, tasks: 6..=16, secrets_one_in: 4 }
    }

    /// The BPMN file and the policy file.
    pub(crate) fn files(&self) -> (String, String) {
        let (count, offices) = (self.processes, (self.processes / 5).max(1));
        let mut maker = Maker { random: Rng::with_seed(self.seed), stores: (count / 2).max(2), messages: Vec::new() };
        let name = |number: usize| format!("{}{number}", if number < offices { "Office" } else { "Service" });
        // A process calls only later ones, so nobody waits for itself.
        let mut callees = vec![Vec::new(); count];
        for service in offices..count {
            let callers = [1, 1, 1, 2, 3][maker.random.usize(..5)];
            maker.random.choose_multiple(0..service, callers).into_iter().for_each(|c| callees[c].push(name(service)));
        }
        let leaves: Vec<_> = (offices..count).filter(|&service| callees[service].is_empty()).collect();
        let mut secret =
            maker.random.choose_multiple(leaves.iter().copied(), (leaves.len() / self.secrets_one_in).max(1));
        secret.sort_unstable();

        let (mut processes, mut inspectors) = (Vec::new(), Vec::new());
        for (number, callees) in callees.iter().enumerate() {
            let mut process =
                Process { name: name(number), has_secret: secret.contains(&number), ..Process::default() };
            let trigger = if number < offices { "" } else { "<messageEventDefinition/>" };
            let (start, size) =
                (process.node("startEvent", "Request", trigger), maker.random.usize(self.tasks.clone()));
            let (first, mut last) = maker.block(&mut process, size, callees);
            process.flow(&[&start, &first]);
            if process.has_secret {
                last = process.screen(&last);
            }
            if number < offices && (inspectors.is_empty() || maker.random.u8(..10) < 3) {
                let (inspector, end) = maker.inspect(&mut process, &last);
                last = end;
                inspectors.push(inspector);
            }
            let (reply, end) = (process.node("sendTask", "Reply", ""), process.node("endEvent", "", ""));
            process.flow(&[&last, &reply, &end]);
            maker.messages.extend((number < offices).then(|| (reply, format!("Client{}", process.name))));
            processes.push(process);
        }
        processes.append(&mut inspectors);

        let mut policy =
            "[subjects]\n\"Client*\" = \"Low\"\n\n[data]\n\"Secret*\" = \"High\"\n\n[activities]\n".to_owned();
        let trusted = secret.into_iter().skip(usize::from(!self.sealed));
        policy.extend(trusted.map(|service| format!("\"{}.Reply\" = \"Downgrade\"\n", name(service))));
        (document(&processes, offices, &maker.messages), policy)
    }

    /// The labelled net.
    pub(crate) fn net(&self) -> Result<Net> {
        let (bpmn, policy) = self.files();
        let policy = Policy::parse(&Source::new("landscape.toml", policy)?)?;
        let net = crate::formats::compile(&[Source::new("landscape.bpmn", bpmn)?], &policy.corrections)?;
        Ok(Labelled::new(net, policy)?.part(None)?.net)
    }
}

impl Process {
    /// Without a `name` it gets a number.
    fn node(&mut self, kind: &str, name: &str, content: &str) -> String {
        let own = if name.is_empty() { format!("{kind}{}", self.elements.len()) } else { name.to_owned() };
        let id = format!("{}.{own}", self.name);
        self.elements.push(format!("<{kind} id=\"{id}\" name=\"{id}\">{content}</{kind}>"));
        id
    }

    fn gateways(&mut self, kind: &str) -> Ends {
        (self.node(kind, "", ""), self.node(kind, "", ""))
    }

    fn flow(&mut self, nodes: &[&str]) {
        for pair in nodes.windows(2) {
            let id = format!("{}.flow{}", self.name, self.elements.len());
            self.elements
                .push(format!("<sequenceFlow id=\"{id}\" sourceRef=\"{}\" targetRef=\"{}\"/>", pair[0], pair[1]));
        }
    }

    fn access(&mut self, store: String, writes: bool) -> String {
        let (kind, end) =
            if writes { ("dataOutputAssociation", "targetRef") } else { ("dataInputAssociation", "sourceRef") };
        let (name, number) = (&self.name, self.elements.len());
        let text = format!("<{kind} id=\"{name}.access{number}\"><{end}>{name}.{store}</{end}></{kind}>");
        self.stores.insert(store);
        text
    }

    /// A look at the process's secret, and a decision after it. Gives the last node.
    fn screen(&mut self, before: &str) -> String {
        let reading = self.access(format!("Secret{}", self.name), false);
        let (screen, hit) = (self.node("task", "Screen", &reading), self.node("task", "", ""));
        let (split, join) = self.gateways("exclusiveGateway");
        self.flow(&[before, &screen, &split, &hit, &join]);
        self.flow(&[&split, &join]);
        join
    }
}

impl Maker {
    /// Two in five use a store, and the k-th store is used a k-th as often as the first.
    fn task(&mut self, process: &mut Process) -> String {
        if self.random.u8(..5) < 3 {
            return process.node("task", "", "");
        }
        let store = loop {
            let store = self.random.usize(..self.stores);
            if self.random.usize(..=store) == 0 {
                break store;
            }
        };
        let access = process.access(format!("Store{store}"), !process.has_secret && self.random.u8(..5) < 2);
        process.node("task", "", &access)
    }

    /// A part with one entry and one exit. No loop holds a call, so no queue grows without end.
    fn block(&mut self, process: &mut Process, size: usize, callees: &[String]) -> Ends {
        match callees {
            [] if size <= 1 => {
                let task = self.task(process);
                return (task.clone(), task);
            }
            [callee] if size <= 1 => {
                let (ask, hear) = (process.node("sendTask", "", ""), process.node("receiveTask", "", ""));
                process.flow(&[&ask, &hear]);
                self.messages
                    .extend([(ask.clone(), format!("{callee}.Request")), (format!("{callee}.Reply"), hear.clone())]);
                return (ask, hear);
            }
            _ => {}
        }
        let shape = self.random.u8(..if callees.is_empty() { 10 } else { 9 });
        let (share, cut) = (self.random.usize(1..size.max(2)), self.random.usize(..=callees.len()));
        let one = self.block(process, share, &callees[..cut]);
        let other = self.block(process, size.saturating_sub(share), &callees[cut..]);
        if shape < 5 {
            process.flow(&[&one.1, &other.0]);
            return (one.0, other.1);
        }
        let (split, join) =
            process.gateways(if matches!(shape, 5 | 6) { "parallelGateway" } else { "exclusiveGateway" });
        // In a loop the second part leads back.
        let (from, to) = if shape == 9 { (&join, &split) } else { (&split, &join) };
        for pair in [[&split, &one.0], [&one.1, &join], [from, &other.0], [&other.1, to]] {
            process.flow(&pair.map(String::as_str));
        }
        (split, join)
    }

    /// Has `office` send one of two reports. Gives the inspector, and the office's last node.
    fn inspect(&mut self, office: &mut Process, before: &str) -> (Process, String) {
        let mut inspector = Process { name: format!("Inspector{}", office.name), ..Process::default() };
        let (split, join) = office.gateways("exclusiveGateway");
        office.flow(&[before, &split]);
        let mut last = inspector.node("startEvent", "", "");
        for _ in 0..2 {
            let (report, hear) = (office.node("sendTask", "", ""), inspector.node("receiveTask", "", ""));
            office.flow(&[&split, &report, &join]);
            inspector.flow(&[&last, &hear]);
            self.messages.push((report, hear.clone()));
            last = hear;
        }
        let reading = inspector.access(format!("Secret{}", inspector.name), false);
        let (tell, end) = (inspector.node("sendTask", "Tell", &reading), inspector.node("endEvent", "", ""));
        inspector.flow(&[&last, &tell, &end]);
        self.messages.push((tell, format!("Client{}", office.name)));
        (inspector, join)
    }
}

fn document(processes: &[Process], offices: usize, messages: &[(String, String)]) -> String {
    let head = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="landscape" targetNamespace="urn:landscape">"#;
    let mut lines = vec![head.to_owned()];
    let stores: BTreeSet<_> = processes.iter().flat_map(|process| &process.stores).collect();
    lines.extend(stores.into_iter().map(|store| format!(r#"<dataStore id="{store}" name="{store}"/>"#)));
    lines.push(r#"<collaboration id="collaboration">"#.to_owned());
    for (number, Process { name, .. }) in processes.iter().enumerate() {
        lines.push(format!(r#"<participant id="{name}" name="{name}" processRef="{name}.process"/>"#));
        lines.extend((number < offices).then(|| format!(r#"<participant id="Client{name}" name="Client{name}"/>"#)));
    }
    for (number, (from, to)) in messages.iter().enumerate() {
        lines.push(format!(r#"<messageFlow id="message{number}" sourceRef="{from}" targetRef="{to}"/>"#));
    }
    lines.push("</collaboration>".to_owned());
    for Process { name, stores, elements, .. } in processes {
        lines.push(format!(r#"<process id="{name}.process">"#));
        let reference =
            |store| format!(r#"<dataStoreReference id="{name}.{store}" name="{store}" dataStoreRef="{store}"/>"#);
        lines.extend(stores.iter().map(reference).chain(elements.iter().cloned()).chain(["</process>".to_owned()]));
    }
    lines.join("\n") + "\n</definitions>\n"
}
