//! BPEL has no diagram, so its processes are listed as flows in BPMN's notation, for the report to lay out.
//!
//! A structured activity becomes the gateways around its parts, a scope a subprocess, and each handler an event
//! subprocess within it. Partners outside are closed pools.

use super::model::{Kind, Model, Node, Scope};
use super::partners::Partners;
use crate::net::drawing::{Border, Drawing, Edge, Figure, Icon, Ring, Shape, Sheet, Stroke, end_of};
use crate::net::{Element, Net};
use rustc_hash::FxHashMap;

/// The positions of the shapes by which a flow enters and leaves an activity.
type Ends = [usize; 2];

pub(super) fn read(model: &Model, partners: &Partners, net: &Net) -> Drawing {
    let sheet = Sheet { name: net.name.clone(), unplaced: true, ..Sheet::default() };
    let mut flow = Flowchart { model, sheet, ends: FxHashMap::default() };
    let pool = |flow: &mut Flowchart, element: &Element, figure| {
        // A subject may share its id with an activity, so the shape goes by another.
        let shape = Shape::new(&format!("pool {}", element.id), element.display(), figure, None);
        flow.sheet.shapes.push(Shape { also: vec![element.id.clone()], ..shape });
        flow.sheet.shapes.len() - 1
    };
    let parties = net.subjects.iter().skip(model.processes.len());
    let parties: Vec<_> = parties.map(|party| pool(&mut flow, &party.element, Figure::CLOSED_POOL)).collect();
    for (&root, subject) in model.processes.iter().zip(net.subjects.iter()) {
        let pool = pool(&mut flow, &subject.element, Figure::POOL);
        model.activities[root].scope().into_iter().for_each(|scope| flow.scope(scope, pool));
    }
    for link in &model.links {
        for (source, target) in link.sources.iter().zip(&link.targets) {
            let Some((&[_, from], &[to, _])) = flow.ends.get(source).zip(flow.ends.get(target)) else { continue };
            let edge = flow.join(from, to, if link.condition.is_some() { Stroke::Conditional } else { Stroke::Flow });
            (edge.id, edge.text) = (link.element.id.clone(), link.element.name.clone());
        }
    }
    for operation in &partners.operations {
        let party = operation.party.and_then(|party| parties.get(party).copied());
        let ends = |nodes: &[Node]| {
            let own: Vec<_> = nodes.iter().filter_map(|node| Some(flow.ends.get(node)?[0])).collect();
            if own.is_empty() { Vec::from_iter(party) } else { own }
        };
        let (callers, receivers, replies) =
            (ends(&operation.callers), ends(&operation.receivers), ends(&operation.replies));
        let answer = operation.answer.map(|answer| (answer, &replies, &callers));
        for (datum, senders, takers) in [(operation.request, &callers, &receivers)].into_iter().chain(answer) {
            for (&from, &to) in senders.iter().flat_map(|from| takers.iter().map(move |to| (from, to))) {
                if from != to {
                    flow.join(from, to, Stroke::Message).also = vec![model.data[datum].element.id.clone()];
                }
            }
        }
    }
    Drawing { sheets: vec![flow.sheet], files: Vec::new() }
}

fn event(ring: Ring, throws: bool, icon: Option<Icon>) -> Figure {
    Figure::Event { ring, interrupts: true, throws, icon }
}

fn frame(border: Border, marks: Vec<Icon>) -> Figure {
    Figure::Activity { border, open: true, icon: None, marks }
}

struct Flowchart<'a> {
    model: &'a Model,
    sheet: Sheet,
    ends: FxHashMap<Node, Ends>,
}

impl Flowchart<'_> {
    /// A shape that stands for no element, such as a start event.
    fn filler(&mut self, text: &str, figure: Figure, within: usize) -> usize {
        let position = self.sheet.shapes.len();
        self.sheet.shapes.push(Shape::new(&format!("shape {position}"), text, figure, Some(within)));
        position
    }

    fn shape(&mut self, node: Node, figure: Figure, within: usize) -> usize {
        let activity = &self.model.activities[node];
        let text = if activity.element.name.is_empty() { activity.tag } else { &activity.element.name };
        self.sheet.shapes.push(Shape::new(&activity.element.id, text, figure, Some(within)));
        self.sheet.shapes.len() - 1
    }

    fn join(&mut self, from: usize, to: usize, stroke: Stroke) -> &mut Edge {
        let Sheet { shapes, edges, .. } = &mut self.sheet;
        edges.push(Edge::new(&shapes[from].id, &shapes[to].id, stroke));
        edges.last_mut().expect("one was just added")
    }

    /// Joins `parts` one after the other. There is at least one.
    fn chain(&mut self, parts: &[Ends]) -> Ends {
        for pair in parts.windows(2) {
            let stops = matches!(self.sheet.shapes[pair[0][1]].figure, Figure::Event { ring: Ring::End, .. });
            if !stops {
                self.join(pair[0][1], pair[1][0], Stroke::Flow);
            }
        }
        [parts[0][0], parts[parts.len() - 1][1]]
    }

    fn activity(&mut self, node: Node, within: usize) -> Ends {
        let (model, activity) = (self.model, &self.model.activities[node]);
        let children: Vec<Node> = model.children(node).collect();
        let single = |flow: &mut Self, figure| [flow.shape(node, figure, within); 2];
        let ends = match &activity.kind {
            Kind::Sequence if !children.is_empty() => {
                let parts: Vec<Ends> = children.iter().map(|&child| self.activity(child, within)).collect();
                self.chain(&parts)
            }
            Kind::Flow(_) => self.branches(node, ["parallel"; 2], children.chunks(1), within),
            Kind::Pick => self.branches(node, ["event", "exclusive"], children.chunks(2), within),
            Kind::If { has_else } => {
                let [split, join] = self.branches(node, ["exclusive"; 2], children.chunks(1), within);
                if !has_else {
                    self.join(split, join, Stroke::Default);
                }
                [split, join]
            }
            Kind::While | Kind::RepeatUntil => {
                let again = [self.filler("", Figure::Gateway(Some("exclusive")), within); 2];
                let test = single(self, Figure::Gateway(Some("exclusive")));
                let body: Vec<Ends> = children.iter().map(|&child| self.activity(child, within)).collect();
                let (before, after) =
                    if matches!(activity.kind, Kind::While) { (&[][..], &body[..]) } else { (&body[..], &[][..]) };
                self.chain(&[&[again], before, &[test], after, &[again]].concat());
                [again[0], test[0]]
            }
            Kind::ForEach(each) => {
                let mark = if each.parallel { "side-by-side" } else { "one-by-one" };
                let own = single(self, frame(Border::Plain, vec![mark]));
                children.iter().for_each(|&child| _ = self.activity(child, own[0]));
                own
            }
            Kind::Scope(scope) => {
                let own = single(self, frame(Border::Plain, Vec::new()));
                self.scope(scope, own[0]);
                own
            }
            Kind::Receive(_) if activity.tag == "receive" => single(self, Figure::task(Some("message"))),
            Kind::Receive(_) => single(self, event(Ring::Intermediate, false, Some("message"))),
            Kind::Reply(..) => single(self, Figure::task(Some("send"))),
            Kind::Invoke(port) => single(self, Figure::task(Some(if port.two_way { "service" } else { "send" }))),
            Kind::Wait | Kind::Alarm { .. } => single(self, event(Ring::Intermediate, false, Some("timer"))),
            Kind::Throw(_) | Kind::Rethrow => single(self, event(Ring::End, true, Some("error"))),
            Kind::Exit => single(self, event(Ring::End, true, Some("terminate"))),
            Kind::Compensate(_) => single(self, event(Ring::Intermediate, true, Some("compensate"))),
            _ => single(self, Figure::task((activity.tag == "assign").then_some("script"))),
        };
        self.ends.insert(node, ends);
        ends
    }

    /// Two gateways with these icons, and between them each of `branches`.
    fn branches<'b>(
        &mut self,
        node: Node,
        icons: [Icon; 2],
        branches: impl Iterator<Item = &'b [Node]>,
        within: usize,
    ) -> Ends {
        let split = self.shape(node, Figure::Gateway(Some(icons[0])), within);
        let join = self.filler("", Figure::Gateway(Some(icons[1])), within);
        self.sheet.shapes[join].id = end_of(&self.model.activities[node].element.id);
        for branch in branches {
            let parts: Vec<Ends> = branch.iter().map(|&part| self.activity(part, within)).collect();
            // In a flow, links say better than the gateways what comes before and after.
            let (first, is_flow) = (&self.model.activities[branch[0]], icons[0] == "parallel");
            let start = (!is_flow || first.targets.is_empty()).then_some([split; 2]);
            let end = (!is_flow || first.sources.is_empty()).then_some([join; 2]);
            self.chain(&start.into_iter().chain(parts).chain(end).collect::<Vec<_>>());
        }
        [split, join]
    }

    fn scope(&mut self, scope: &Scope, within: usize) {
        self.path(event(Ring::Start, false, None), None, scope.body, within);
        for catch in &scope.catches {
            let title = catch.name.as_ref().map_or("catch all".to_owned(), |name| format!("catch {}", name.local));
            self.handler(&title, event(Ring::Start, false, Some("error")), None, catch.body, within);
        }
        for (body, title, icon) in
            [(scope.compensation, "compensation", "compensate"), (scope.termination, "termination", "cancel")]
        {
            body.into_iter()
                .for_each(|body| self.handler(title, event(Ring::Start, false, Some(icon)), None, body, within));
        }
        for &(trigger, body) in &scope.events {
            let is_alarm = matches!(self.model.activities[trigger].kind, Kind::Alarm { .. });
            let icon = Some(if is_alarm { "timer" } else { "message" });
            let start = Figure::Event { ring: Ring::Start, interrupts: false, throws: false, icon };
            self.handler("", start, Some(trigger), body, within);
        }
    }

    fn handler(&mut self, title: &str, start: Figure, trigger: Option<Node>, body: Node, within: usize) {
        let own = self.filler(title, frame(Border::Handler, Vec::new()), within);
        self.path(start, trigger, body, own);
    }

    /// From a start event, which may stand for `trigger`, through `body` to an end event.
    fn path(&mut self, start: Figure, trigger: Option<Node>, body: Node, within: usize) {
        let start = match trigger {
            Some(node) => self.shape(node, start, within),
            None => self.filler("", start, within),
        };
        self.ends.extend(trigger.map(|node| (node, [start; 2])));
        let body = self.activity(body, within);
        self.chain(&[[start; 2], body]);
        if !matches!(self.sheet.shapes[body[1]].figure, Figure::Event { ring: Ring::End, .. }) {
            let end = self.filler("", event(Ring::End, true, None), within);
            self.join(body[1], end, Stroke::Flow);
        }
    }
}
