//! Sheets for the processes and subprocesses of which no diagram shows a single node.

use super::super::files::{Files, Key, children, key};
use super::notation::{Notation, is_flow_node, is_subprocess};
use crate::formats::xml::Xml;
use crate::net::drawing::{Figure, Sheet};
use rustc_hash::{FxHashMap, FxHashSet};

/// One sheet for all such processes together, and one for each such subprocess of a process that is drawn.
pub(super) fn sheets(files: &Files, notation: &Notation, placed: &FxHashSet<Key>) -> Vec<Sheet> {
    let nodes = |body| children(body).filter(|xml| is_flow_node(xml));
    let is_hidden = |body| nodes(body).next().is_some() && !nodes(body).any(|node| placed.contains(&key(node)));
    let blank = |name| Sheet { name, unplaced: true, ..Sheet::default() };
    let mut whole = Lister { files, notation, sheet: blank("Processes".to_owned()) };
    let talk = || files.all("collaboration").flat_map(children);
    let mut pools: FxHashMap<Key, &Xml> = FxHashMap::default();
    for pool in talk().filter(|xml| &*xml.name == "participant") {
        match files.follow(pool, "processRef").filter(|&process| nodes(process).next().is_some()) {
            Some(process) => _ = pools.entry(key(process)).or_insert(pool),
            None if placed.contains(&key(pool)) => {}
            None => _ = whole.add(pool, None),
        }
    }
    let (hidden, mut open): (Vec<_>, Vec<_>) = files.all("process").partition(|&process| is_hidden(process));
    for &process in &hidden {
        let pool = whole.add(pools.get(&key(process)).unwrap_or(&process), None);
        whole.contents(process, Some(pool));
    }
    let mut sheets = Vec::new();
    if !hidden.is_empty() {
        whole.sheet.edges.extend(talk().filter(|xml| &*xml.name == "messageFlow").map(|xml| notation.edge(xml)));
        sheets.push(whole.sheet);
    }
    while let Some(body) = open.pop() {
        for subprocess in children(body).filter(|xml| is_subprocess(xml)) {
            if is_hidden(subprocess) {
                let element = files.element(subprocess);
                let mut own = Lister { files, notation, sheet: blank(element.display().to_owned()) };
                own.sheet.opens = Some(element.id);
                own.contents(subprocess, None);
                sheets.push(own.sheet);
            } else {
                open.push(subprocess);
            }
        }
    }
    sheets
}

struct Lister<'l, 'f, 'a> {
    files: &'l Files<'a>,
    notation: &'l Notation<'f, 'a>,
    sheet: Sheet,
}

impl Lister<'_, '_, '_> {
    fn add(&mut self, xml: &Xml, within: Option<usize>) -> usize {
        let mut shape = self.notation.shape(xml, None);
        shape.within = within;
        if shape.text.is_empty() && matches!(shape.figure, Figure::Pool { .. } | Figure::Activity { .. }) {
            shape.text = shape.id.clone();
        }
        self.sheet.shapes.push(shape);
        self.sheet.shapes.len() - 1
    }

    fn contents(&mut self, body: &Xml, frame: Option<usize>) {
        let mut lanes = FxHashMap::default();
        if &*body.name == "process" {
            body.child("laneSet").into_iter().for_each(|set| self.lanes(set, frame, &mut lanes));
        }
        let mut positions = FxHashMap::default();
        let interface = body.all("ioSpecification").filter(|_| &*body.name == "process").flat_map(children);
        // A boundary event comes after its activity, on which it lies.
        let (boundaries, others): (Vec<_>, Vec<_>) = children(body).partition(|xml| &*xml.name == "boundaryEvent");
        for xml in others.into_iter().chain(boundaries).chain(interface) {
            if is_flow_node(xml) {
                let host = self.files.follow(xml, "attachedToRef").and_then(|host| positions.get(&key(host)));
                let position = self.add(xml, host.or(lanes.get(&key(xml))).copied().or(frame));
                positions.insert(key(xml), position);
                let uses =
                    children(xml).filter(|own| own.name.starts_with("data") && own.name.ends_with("Association"));
                self.sheet.edges.extend(uses.map(|own| self.notation.edge(own)));
                if is_subprocess(xml) {
                    self.contents(xml, Some(position));
                }
            }
            match &*xml.name {
                "sequenceFlow" | "association" => self.sheet.edges.push(self.notation.edge(xml)),
                "dataObjectReference" | "dataStoreReference" | "dataInput" | "dataOutput" | "textAnnotation" => {
                    self.add(xml, frame);
                }
                _ => {}
            }
        }
    }

    /// Notes for each node its innermost lane.
    fn lanes(&mut self, set: &Xml, frame: Option<usize>, of_node: &mut FxHashMap<Key, usize>) {
        for lane in set.all("lane") {
            let position = self.add(lane, frame);
            let nodes = lane.all("flowNodeRef").filter_map(|reference| self.files.find(lane, reference.text()));
            of_node.extend(nodes.map(|node| (key(node), position)));
            lane.all("childLaneSet").for_each(|inner| self.lanes(inner, Some(position), of_node));
        }
    }
}
