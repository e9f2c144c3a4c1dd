//! A short notation for the diagrams of tests. Statements end at `;` or with the line.
//!
//! ```text
//! pool P {  …  }            a pool and its process; `process P {` has no pool, and `box P` no process
//! lane L a b                a lane and its nodes
//! a -> b -> c [if TEXT]     sequence flows, with the ids a_b and b_c
//! a => b NAME               a message flow
//! TAG id WORD… [{ … }]      any element. A word is key=value, +event[:ref], <Read or >Written
//! <xml/>                    as it stands
//! ```
//!
//! A node that only flows name is a task, unless its id begins with start, end, xor, and, or or race.
//! Data that nothing declares are stores.

use std::collections::BTreeSet;

#[derive(Default)]
struct Block {
    xml: String,
    close: String,
    named: BTreeSet<String>,
}

#[derive(Default)]
struct Writer {
    open: Vec<Block>,
    collaboration: String,
    declared: BTreeSet<String>,
    data: BTreeSet<String>,
}

pub fn xml(text: &str) -> String {
    let mut writer = Writer { open: vec![Block::default()], ..Writer::default() };
    let text = text.replace(" { ", " {;").replace(" }", ";}");
    text.split([';', '\n']).map(str::trim).filter(|line| !line.is_empty()).for_each(|line| writer.statement(line));
    let store = |name| format!("<dataStore id='{name}' name='{name}'/>\n");
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:x='urn:engine' id='D'>\n\
         {}{}<collaboration id='C'>\n{}</collaboration></definitions>",
        writer.open[0].xml,
        writer.data.difference(&writer.declared).map(store).collect::<String>(),
        writer.collaboration,
    )
}

impl Writer {
    fn write(&mut self, xml: &str) {
        self.open.last_mut().unwrap().xml += &format!("{xml}\n");
    }

    fn statement(&mut self, line: &str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words.as_slice() {
            _ if line.starts_with('<') => self.write(line),
            ["}"] => self.close(),
            ["box", name] => self.collaboration += &format!("<participant id='{name}' name='{name}'/>\n"),
            ["pool", name, "{"] => {
                self.collaboration += &format!("<participant id='{name}' name='{name}' processRef='{name}Process'/>\n");
                self.element("process", &format!("{name}Process"), &["{"]);
            }
            ["lane", name, nodes @ ..] => {
                let members: String = nodes.iter().map(|node| format!("<flowNodeRef>{node}</flowNodeRef>")).collect();
                self.write(&format!("<laneSet><lane id='{name}' name='{name}'>{members}</lane></laneSet>"));
            }
            [from, "=>", to, name] => {
                self.collaboration +=
                    &format!("<messageFlow id='{name}' name='{name}' sourceRef='{from}' targetRef='{to}'/>\n");
            }
            [_, "->", ..] => self.flows(line),
            [tag, id, words @ ..] => self.element(tag, id, words),
            _ => panic!("no statement: {line}"),
        }
    }

    fn flows(&mut self, line: &str) {
        let (path, condition) = line.split_once(" if ").unwrap_or((line, ""));
        let nodes: Vec<&str> = path.split(" -> ").collect();
        let mut condition =
            (!condition.is_empty()).then(|| format!("<conditionExpression>{condition}</conditionExpression>"));
        for pair in nodes.windows(2) {
            let (from, to, inner) = (pair[0], pair[1], condition.take().unwrap_or_default());
            self.write(&format!(
                "<sequenceFlow id='{from}_{to}' sourceRef='{from}' targetRef='{to}'>{inner}</sequenceFlow>"
            ));
        }
        self.open.last_mut().unwrap().named.extend(nodes.into_iter().map(str::to_owned));
    }

    fn element(&mut self, tag: &str, id: &str, words: &[&str]) {
        let (mut attributes, mut inner) = (String::new(), String::new());
        for word in words.iter().filter(|&&word| word != "{") {
            match (word.split_at(1), word.split_once('=')) {
                (("<", datum), _) => {
                    inner += &format!("<dataInputAssociation><sourceRef>{datum}</sourceRef></dataInputAssociation>")
                }
                ((">", datum), _) => {
                    inner += &format!("<dataOutputAssociation><targetRef>{datum}</targetRef></dataOutputAssociation>")
                }
                (("+", event), _) => match event.split_once(':') {
                    Some((event, reference)) => inner += &format!("<{event}EventDefinition {event}Ref='{reference}'/>"),
                    None => inner += &format!("<{event}EventDefinition/>"),
                },
                (_, Some((key, value))) => attributes += &format!(" {key}='{value}'"),
                _ => panic!("no word: {word}"),
            }
            self.data.extend(word.strip_prefix(['<', '>']).map(str::to_owned));
        }
        self.declared.insert(id.to_owned());
        let xml = format!("<{tag} id='{id}'{attributes}>{inner}");
        self.open.push(Block { xml, close: format!("</{tag}>"), ..Block::default() });
        if words.last() != Some(&"{") {
            self.close();
        }
    }

    fn close(&mut self) {
        let mut block = self.open.pop().unwrap();
        let tags = [
            ("start", "startEvent"),
            ("end", "endEvent"),
            ("xor", "exclusiveGateway"),
            ("and", "parallelGateway"),
            ("or", "inclusiveGateway"),
            ("race", "eventBasedGateway"),
        ];
        for id in block.named.difference(&self.declared) {
            let tag = tags.iter().find(|(prefix, _)| id.starts_with(prefix)).map_or("task", |(_, tag)| tag);
            block.xml += &format!("<{tag} id='{id}'/>\n");
        }
        self.write(&(block.xml + &block.close));
    }
}
