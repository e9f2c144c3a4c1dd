//! A process as a whole: who takes part, how an instance comes to be, and how it ends.

use super::draft::{Counter, ModePlan, Name, Spot};
use super::messages::Slot;
use super::{Escape, Switch, Translator};
use crate::error::Result;
use crate::formats::bpel::ids;
use crate::formats::bpel::model::{Kind, Model, Node};
use crate::formats::bpel::partners::Partners;
use crate::net::{ActivityId, Element, Id, Net, NoteKind, Phase, PlaceKind, Subject, SubjectId};

/// The state of the process that is being translated.
#[derive(Default)]
pub(super) struct Instance {
    /// Turned by an `exit` that has other threads to stop.
    pub(super) alive: Option<Switch>,
    /// Its first message has come, so that its event handlers are enabled.
    pub(super) created: Option<Counter>,
    /// The operations that it must answer.
    pub(super) answers: Vec<usize>,
}

/// A net with the subjects and the activities, and each activity's subject. The model's activities
/// keep their numbers; the links follow, then the parties outside.
pub(super) fn cast(model: &Model, partners: &Partners) -> (Net, Vec<SubjectId>) {
    let roots = model.processes.iter().map(|&root| &model.activities[root].element);
    let mut net = Net::new(&roots.clone().map(Element::display).collect::<Vec<_>>().join(", "));
    (net.process, net.notes) = (true, model.notes.clone());
    let mut cast: Vec<Element> = roots.chain(partners.parties.iter().map(|party| &party.element)).cloned().collect();
    let candidates = cast.iter_mut().enumerate().map(|(index, element)| {
        let name = element.display().to_owned();
        let first = if index < model.processes.len() { name.clone() } else { String::new() };
        let at_line = format!("{name}@{}", element.origin.line);
        (element, [first, name, at_line])
    });
    ids::assign(candidates.collect());
    let mut subjects = Vec::new();
    let own =
        model.activities.iter().map(|activity| (&activity.element, activity.tag, activity.parent, activity.process));
    let links =
        model.links.iter().map(|link| (&link.element, "link", Some(link.flow), model.activities[link.flow].process));
    for (element, kind, parent, process) in own.chain(links) {
        let id = net.add_activity(element.clone(), kind);
        net.activities[id].parent = parent.map(ActivityId::new);
        subjects.push(SubjectId::new(process));
    }
    for (index, element) in cast.into_iter().enumerate() {
        if index >= model.processes.len() {
            let taken = net.activities.iter().any(|activity| activity.element.id == element.id);
            let id = if taken { format!("{}.partner", element.id) } else { element.id.clone() };
            net.add_activity(
                Element { name: if taken { id.clone() } else { element.name.clone() }, id, ..element.clone() },
                "pool",
            );
            subjects.push(SubjectId::new(index));
        }
        net.subjects.push(Subject { element, ..Subject::default() });
    }
    (net, subjects)
}

impl Translator<'_> {
    pub(super) fn process(&mut self, index: usize) -> Result<()> {
        let (model, partners) = (self.model, self.partners);
        let root = model.processes[index];
        let inside = &model.activities[model.within(root)];
        let exits =
            inside.iter().any(|activity| matches!(activity.kind, Kind::Exit) || activity.exits_on_standard_fault);
        let listens = inside.iter().filter_map(|activity| activity.scope()).any(|scope| !scope.events.is_empty());
        let answers = partners.operations.iter().enumerate().filter(|(_, operation)| {
            operation.answer.is_some()
                && operation.receivers.first().is_some_and(|node| model.within(root).contains(node))
        });
        self.instance = Instance {
            alive: exits.then(|| self.switch(root)),
            created: listens.then(|| self.counter(root, 1, true)),
            answers: answers.map(|(operation, _)| operation).collect(),
        };
        let instances = &partners.instances[index];
        let requests: Vec<Spot> = instances.created_by.iter().map(|&op| self.slot(op, Slot::Request).count).collect();
        let entry =
            self.draft.spot(Name::Of(ActivityId::new(root)), PlaceKind::Control, u32::from(requests.is_empty()));
        let (unborn, finished) = (self.status(root, 1), self.place(root));
        self.draft.extend(
            requests.iter().map(|&request| ModePlan::new(root, Phase::Internal, unborn).testing([request]).to(entry)),
        );
        let escapes = self.catching(root, |this| this.perform(root, entry, finished))?;
        let mut ends = vec![self.end(root, finished, None)];
        ends.extend(escapes.into_iter().map(|(escape, at)| self.end(root, at, Some(escape))));
        if instances.several {
            self.note(NoteKind::Bound, "instances", root, "can be started many times; one instance runs at a time");
            let renew = self.place(root);
            for (&end, &request) in ends.iter().flat_map(|end| requests.iter().map(move |request| (end, request))) {
                self.draft.add(ModePlan::new(root, Phase::Internal, end).testing([request]).to(renew));
            }
            let clean = self.instance.created.map_or(renew, |created| self.drain(root, renew, created, None));
            let restart = ModePlan::new(root, Phase::Internal, clean).to(entry);
            if let Some(alive) = self.instance.alive {
                self.draft.add(restart.clone().taking([alive.stopped]).to(alive.go));
            }
            self.draft.add(restart.testing(self.instance.alive.map(|alive| alive.go)));
        }
        Ok(())
    }

    fn open_requests(&mut self) -> Vec<(usize, Counter)> {
        self.instance.answers.clone().into_iter().map(|index| (index, self.slot(index, Slot::Open))).collect()
    }

    /// Ends the instance. Those who still wait for an answer get a fault, with the data of its cause.
    fn end(&mut self, root: Node, at: Spot, escape: Option<Escape>) -> Spot {
        let fault = escape.and_then(|escape| if let Escape::Fault(fault) = escape { Some(fault) } else { None });
        let open = self.open_requests();
        let recovers = self.model.activities[root].scope().is_some_and(|scope| !scope.catches.is_empty());
        for &(index, counter) in open.iter().filter(|_| escape.is_some() || recovers) {
            let step = ModePlan::new(root, Phase::Internal, at).decrementing(counter);
            let step = self.passing(step, fault.and_then(|fault| self.carriers[fault]), []);
            self.send(step, index, Slot::Answer(Some(self.model.raised(""))), at);
        }
        let outcome = match fault.map(|fault| self.model.faults[fault].name.local.as_str()) {
            Some("") => "faulted".to_owned(),
            Some(name) => format!("faulted.{name}"),
            None => if escape.is_some() { "exited" } else { "completed" }.to_owned(),
        };
        let process = &self.net.subjects[SubjectId::new(self.model.activities[root].process)].element;
        let element = Element::new(format!("{}.{outcome}", process.id), "", process.origin.clone());
        let end = self.draft.spot(Name::Own(Box::new(element)), PlaceKind::End, 0);
        if fault.is_some_and(|fault| self.model.faults[fault].assumed) {
            self.draft.mark_as_failure(end);
        }
        let phase = escape.map_or(Phase::Internal, |_| Phase::Abort);
        self.draft.add(ModePlan::new(root, phase, at).with_none(open.iter().map(|&(_, open)| open)).to(end));
        end
    }
}
