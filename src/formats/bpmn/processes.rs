//! Pools, lanes and processes to scopes. A called process is copied into each of its calls.

use super::code::expression::constant;
use super::files::{Files, Key, children, filled, key, refuse};
use super::model::{Kind, Model, NodeId, Scope, ScopeId};
use super::unfolding::{RECURSION, Unfolding};
use super::{descriptions, drawing, nodes, starts};
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::net::{ActivityId, NoteKind, Subject, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct ProcessReader<'f, 'a> {
    pub(super) files: &'f Files<'a>,
    pub(super) model: Model<'a>,
    activities: FxHashMap<Key, ActivityId>,
    /// The subjects of the processes that have one of their own.
    subjects: FxHashMap<Key, SubjectId>,
    /// The innermost lane of each node that has one, in each copy of its process.
    lanes: FxHashMap<(ScopeId, Key), SubjectId>,
    /// For each scope, the copy of a process that it is, or lies in.
    homes: Vec<ScopeId>,
    unfolding: Unfolding<'a>,
}

pub(super) fn read<'a>(files: &Files<'a>) -> Result<Model<'a>> {
    if let Some(choreography) = files.all("choreography").next() {
        return Err(refuse(choreography, "is not translated: draw the exchange as a collaboration of pools"));
    }
    let first = files.element(&files.roots[0]);
    let (activities, subjects, lanes, homes, unfolding) = Default::default();
    let mut reader =
        ProcessReader { files, model: Model::new(first.display()), activities, subjects, lanes, homes, unfolding };
    reader.read_pools()?;
    let processes: Vec<&Xml> = files.all("process").filter(|process| has_nodes(process)).collect();
    let mut called = FxHashSet::default();
    let mut open = processes.clone();
    while let Some(xml) = open.pop() {
        open.extend(children(xml));
        called.extend(callee(files, xml).map(key));
    }
    for &process in processes.iter().filter(|&&p| !called.contains(&key(p)) || starts_by_itself_too(p)) {
        reader.read_root(process)?;
    }
    // What is left is called only from a circle of calls.
    for process in processes {
        if !reader.model.scopes.iter().any(|scope| key(scope.xml) == key(process)) {
            reader.read_root(process)?;
        }
    }
    if reader.model.nodes.is_empty() && reader.model.pools.is_empty() {
        return Err(files.roots[0].error("the diagram has no process with anything in it"));
    }
    reader.name_sole_callers();
    Ok(reader.model)
}

fn has_nodes(container: &Xml) -> bool {
    children(container).any(|child| nodes::kind_of(child).is_some())
}

/// A call enters by a plain start event, so another kind beside it is a way in from outside.
fn starts_by_itself_too(process: &Xml) -> bool {
    let triggered = |start: &Xml| children(start).any(|child| child.name.contains("ventDefinition"));
    process.all("startEvent").any(triggered) && !process.all("startEvent").all(triggered)
}

fn called_name(call: &Xml) -> Option<&str> {
    let by_engine = || call.child("extensionElements")?.child("calledElement")?.attribute("processId");
    let name = (&*call.name == "callActivity").then(|| filled(call, "calledElement").or_else(by_engine))??;
    Some(constant(name).unwrap_or(name))
}

/// The process or global task that `call` calls, by its id or else by its name.
pub(super) fn callee<'a>(files: &Files<'a>, call: &Xml) -> Option<&'a Xml> {
    let name = called_name(call)?;
    let by_id = files.find(call, name).filter(|xml| &*xml.name == "process" || xml.name.starts_with("global"));
    by_id.or_else(|| files.all("process").find(|process| filled(process, "name") == Some(name)))
}

impl<'a> ProcessReader<'_, 'a> {
    /// A pool that one file draws collapsed is the subject of the same name in another.
    fn read_pools(&mut self) -> Result<()> {
        let files = self.files;
        let mut pools: Vec<_> = (files.all("collaboration").flat_map(|c| c.all("participant")))
            .map(|pool| (pool, files.follow(pool, "processRef").filter(|process| has_nodes(process))))
            .collect();
        pools.sort_by_key(|(_, process)| process.is_none());
        let mut by_name: FxHashMap<String, SubjectId> = FxHashMap::default();
        for (pool, process) in pools {
            let element = files.element(pool);
            if let Some(missing) = filled(pool, "processRef").filter(|id| files.find(pool, id).is_none()) {
                let text = format!("the process '{missing}' of the pool '{}' is in no file", element.display());
                self.model.net.note(
                    NoteKind::Warning,
                    "missing-process",
                    &element.origin,
                    text + "; it is a black box",
                );
            }
            let most = pool.child("participantMultiplicity").map(|m| filled(m, "maximum").unwrap_or("many"));
            if most.is_some_and(|most| most != "1" && most != "0") {
                let text = format!("the multi-instance pool '{}' is one party", element.display());
                let text = text + "; an instance-isolation requirement checks several against each other";
                self.model.net.note(NoteKind::Bound, "pool-instances", &element.origin, text);
            }
            let known = match process {
                Some(process) => self.subjects.get(&key(process)).copied(),
                None => by_name.get(&element.name).copied().filter(|_| !element.name.is_empty()),
            };
            if let Some(other) = known.map(|s| &self.model.net.subjects[s].element).filter(|e| e.name != element.name) {
                let clause = format!("has the same process as the pool '{}'; give each its own", other.display());
                return Err(refuse(pool, clause));
            }
            let subject = known.unwrap_or_else(|| self.add_subject(pool, None));
            by_name.entry(element.name).or_insert(subject);
            self.subjects.extend(process.map(|process| (key(process), subject)));
            self.model.pools.insert(key(pool), subject);
        }
        Ok(())
    }

    fn add_subject(&mut self, xml: &Xml, parent: Option<SubjectId>) -> SubjectId {
        let subject = Subject { element: self.files.element(xml), parent, ..Subject::default() };
        self.model.net.subjects.push(subject)
    }

    /// A boundary event outside any lane goes with its activity.
    pub(super) fn subject_of(&self, xml: &Xml, scope: ScopeId) -> SubjectId {
        let (host, home) = (self.files.follow(xml, "attachedToRef"), self.homes[scope]);
        let lane = std::iter::once(xml).chain(host).find_map(|xml| self.lanes.get(&(home, key(xml))));
        lane.copied().unwrap_or(self.model.scopes[scope].subject)
    }

    /// A lane of a called process has its caller's clearance, so each calling subject has its own.
    fn lane_in(&mut self, lane: &Xml, around: SubjectId) -> SubjectId {
        let mut known = self.model.lanes.get(&key(lane)).into_iter().flatten().copied();
        known.find(|&subject| self.model.net.subjects[subject].parent == Some(around)).unwrap_or_else(|| {
            let subject = self.add_subject(lane, Some(around));
            self.model.lanes.entry(key(lane)).or_default().push(subject);
            descriptions::of_lane(&mut self.model, subject);
            subject
        })
    }

    fn read_lanes(&mut self, home: ScopeId, container: &'a Xml, around: SubjectId) -> Result<()> {
        for lane in container.all("laneSet").chain(container.all("childLaneSet")).flat_map(|set| set.all("lane")) {
            let subject = self.lane_in(lane, around);
            for node in lane.all("flowNodeRef").filter_map(|member| self.files.find(member, member.text())) {
                let subjects = &self.model.net.subjects;
                let Some(other) = self.lanes.insert((home, key(node)), subject) else { continue };
                if !self.model.lies_in(subject, other) && nodes::kind_of(node).is_some() {
                    let (one, two) = (subjects[other].element.display(), subjects[subject].element.display());
                    return Err(refuse(
                        node,
                        format!("lies in two lanes, '{one}' and '{two}', so its subject is unclear"),
                    ));
                }
            }
            if lane.child("flowNodeRef").is_none() {
                self.fill_by_drawing(home, lane, subject, around);
            }
            self.read_lanes(home, lane, subject)?;
        }
        Ok(())
    }

    /// Some tools list no nodes in a lane, and leave it to the drawing.
    fn fill_by_drawing(&mut self, home: ScopeId, lane: &Xml, subject: SubjectId, around: SubjectId) {
        let mut nodes = drawing::inside(self.files, lane);
        nodes.retain(|node| {
            nodes::kind_of(node).is_some() && self.lanes.get(&(home, key(node))).is_none_or(|&own| own == around)
        });
        if !nodes.is_empty() {
            let element = self.files.element(lane);
            let text =
                format!("the lane '{}' lists no nodes: it is assumed to have those drawn in it", element.display());
            self.model.net.note(NoteKind::Assumption, "drawn-lane", &element.origin, text);
        }
        self.lanes.extend(nodes.into_iter().map(|node| ((home, key(node)), subject)));
    }

    fn read_root(&mut self, process: &'a Xml) -> Result<()> {
        let subject = self.subjects.get(&key(process)).copied().unwrap_or_else(|| self.add_subject(process, None));
        self.subjects.insert(key(process), subject);
        self.unfolding.admit(self.files, process)?;
        let root = self.model.scopes.len();
        self.add_scope(process, None, subject, Vec::new());
        // Breadth first, so that an owner always has a lower number than what it contains.
        let mut next = root;
        while next < self.model.scopes.len() {
            self.read_lanes(self.homes[next], self.model.scopes[next].xml, self.model.scopes[next].subject)?;
            self.read_nodes(next)?;
            for node in self.model.scopes[next].nodes.clone() {
                self.open_body(node)?;
            }
            next += 1;
        }
        (root..next).try_for_each(|scope| starts::settle(self.files, &mut self.model, scope))
    }

    fn add_scope(&mut self, xml: &'a Xml, owner: Option<NodeId>, subject: SubjectId, callers: Vec<ActivityId>) {
        let id = self.model.scopes.len();
        let root = owner.map_or(id, |owner| self.model.root_of(owner));
        let around = owner.filter(|_| &*xml.name != "process").map(|owner| self.model.nodes[owner].scope);
        self.homes.push(around.map_or(id, |around| self.homes[around]));
        let (nodes, flows, starts, inbox, outbox) = Default::default();
        self.model.scopes.push(Scope { xml, owner, root, subject, callers, nodes, flows, starts, inbox, outbox });
        if let Some(owner) = owner {
            self.model.nodes[owner].body = Some(id);
        }
    }

    fn open_body(&mut self, id: NodeId) -> Result<()> {
        let node = &self.model.nodes[id];
        let (xml, mut subject) = (node.xml, node.subject);
        if !matches!(node.kind, Kind::Activity | Kind::Handler) || xml.name.ends_with("ask") {
            return Ok(());
        }
        let mut callers = self.model.scopes[node.scope].callers.clone();
        let mut body = Some(xml);
        if &*xml.name == "callActivity" {
            callers.insert(0, node.activity);
            body = callee(self.files, xml);
        }
        let Some(body) = body.filter(|body| has_nodes(body)) else {
            let what = called_name(xml).map_or("has no contents".to_owned(), |name| match body {
                Some(_) => format!("calls '{name}', which has no contents"),
                None => format!("calls '{name}', which is in none of the files"),
            });
            self.model.note(id, NoteKind::Abstraction, "opaque-activity", what + ": it is checked as one task");
            return Ok(());
        };
        let around = || self.model.outwards(id).map(|n| key(self.model.scopes[self.model.nodes[n].scope].xml));
        if &*body.name == "process" && around().filter(|&scope| scope == key(body)).count() >= RECURSION {
            self.model.note(id, NoteKind::Bound, "recursion", "is recursive: below a depth of 2 it is one task");
            return Ok(());
        }
        subject = self.subjects.get(&key(body)).copied().filter(|s| self.is_pool(*s)).unwrap_or(subject);
        self.add_scope(body, Some(id), subject, callers);
        Ok(())
    }

    fn is_pool(&self, subject: SubjectId) -> bool {
        self.model.pools.values().any(|&pool| pool == subject)
    }

    /// The one activity of all the copies of `xml`.
    pub(super) fn activity(&mut self, xml: &Xml, kind: &'static str, parent: Option<ActivityId>) -> ActivityId {
        *self.activities.entry(key(xml)).or_insert_with(|| {
            let activity = self.model.net.add_activity(self.files.element(xml), kind);
            self.model.net.activities[activity].parent = parent;
            activity
        })
    }

    /// A process that runs only for one call activity has that as its elements' parent.
    fn name_sole_callers(&mut self) {
        let model = &mut self.model;
        for scope in model.scopes.iter().filter(|scope| &*scope.xml.name == "process") {
            for node in scope.nodes.iter().map(|&node| &model.nodes[node]) {
                let caller = |&copy: &NodeId| model.scopes[model.nodes[copy].scope].callers.first().copied();
                let sole =
                    model.copies[&key(node.xml)].iter().all(|copy| caller(copy) == scope.callers.first().copied());
                let parent = &mut model.net.activities[node.activity].parent;
                *parent = parent.or(scope.callers.first().copied().filter(|_| sole));
            }
        }
    }

    pub(super) fn owner_activity(&self, scope: ScopeId) -> Option<ActivityId> {
        let scope = &self.model.scopes[scope];
        scope.owner.filter(|_| &*scope.xml.name != "process").map(|owner| self.model.nodes[owner].activity)
    }
}
