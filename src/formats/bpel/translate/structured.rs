//! Basic activities, and the structures that run one thread forward: `sequence`, `if` and `pick`.

use super::Translator;
use super::draft::{ModePlan, Spot};
use crate::error::Result;
use crate::formats::bpel::model::{Kind, Node};
use crate::net::{ActivityId, Id, Phase};

impl Translator<'_> {
    /// An activity that has all its effects as it finishes, but for the earlier copies of an `assign`.
    pub(super) fn basic(&mut self, node: Node, entry: Spot, exit: Spot) {
        let activity = &self.model.activities[node];
        let start = self.start(node, entry);
        let mut running = self.then(start);
        let (last, earlier) = activity.steps.split_last().map_or((None, &[][..]), |(last, rest)| (Some(last), rest));
        for access in earlier {
            let step = self.accessing(ModePlan::new(node, Phase::Internal, running), access);
            running = self.then(step);
        }
        // The standard lets short activities complete when they are told to stop.
        let mut finish = ModePlan::new(node, Phase::Finish, running);
        if !matches!(activity.kind, Kind::Work) {
            self.stoppable(running);
            finish = self.unstopped(node, Phase::Finish, running);
        }
        finish = finish.visible();
        if let Some(access) = last {
            finish = self.accessing(finish, access);
        }
        match (&activity.kind, self.context.caught) {
            (Kind::Receive(_), _) => self.receive(node, finish.to(exit)),
            (&Kind::Throw(fault), _) => {
                let finish = self.passing(finish, [], self.carriers[fault]);
                self.raise(finish, fault);
            }
            (Kind::Rethrow, Some(fault)) => self.raise(finish, fault),
            (Kind::Rethrow, None) => self.raise(finish, self.model.raised("")),
            (Kind::Exit, _) => self.exit(finish),
            _ => self.draft.add(finish.to(exit)),
        }
    }

    pub(super) fn sequence(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<()> {
        let start = self.start(node, entry);
        let mut at = self.then(start);
        for child in self.model.children(node) {
            // Whatever escapes before `child` leaves it unperformed.
            let dead = self.dead_path(child, true);
            self.owe(&dead);
            let next = self.place(if self.model.activities[child].end < self.model.activities[node].end {
                self.model.activities[child].end
            } else {
                node
            });
            self.activity(child, at, next)?;
            at = next;
        }
        self.draft.add(ModePlan::new(node, Phase::Finish, at).to(exit));
        Ok(())
    }

    /// What choosing `taken` among `branches` gives to the links of the others.
    pub(super) fn dead_branches(&self, branches: impl IntoIterator<Item = Node>, taken: Option<Node>) -> Vec<Spot> {
        let others = branches.into_iter().filter(|&branch| Some(branch) != taken);
        others.flat_map(|branch| self.dead_path(branch, true)).collect()
    }

    pub(super) fn choice(&mut self, node: Node, has_else: bool, entry: Spot, exit: Spot) -> Result<()> {
        let merge = self.place(node);
        for branch in self.model.children(node).map(Some).chain((!has_else).then_some(None)) {
            let start = self.start(node, entry).giving(self.dead_branches(self.model.children(node), branch));
            let step = self.choosing(start, node, branch);
            match branch {
                Some(branch) => {
                    let chosen = self.then(step);
                    self.activity(branch, chosen, merge)?;
                }
                None => self.draft.add(step.to(merge)),
            }
        }
        self.draft.add(ModePlan::new(node, Phase::Finish, merge).to(exit));
        Ok(())
    }

    /// Makes `step` the flow of the decision `node` that leads into `branch`, or past `node`.
    pub(super) fn choosing(&mut self, step: ModePlan, node: Node, branch: Option<Node>) -> ModePlan {
        let mut step = self.deciding(step, self.model.activities[node].decision.as_ref());
        if branch.is_none_or(|branch| self.first_in(branch, &mut step.transition.chooses)) {
            let follows = |&(parent, child): &(Node, Node)| {
                matches!(self.model.activities[parent].kind, Kind::Sequence)
                    && self.model.activities[child].end < self.model.activities[parent].end
            };
            if let Some((_, child)) = self.model.ancestors(node).find(follows) {
                self.first_in(self.model.activities[child].end, &mut step.transition.chooses);
            }
        }
        step
    }

    /// Adds the basic activities with which `node` can begin. Gives whether it can end without any.
    pub(super) fn first_in(&self, node: Node, found: &mut Vec<ActivityId>) -> bool {
        let activity = &self.model.activities[node];
        match &activity.kind {
            Kind::Sequence => self.model.children(node).all(|child| self.first_in(child, found)),
            Kind::Scope(scope) => self.first_in(scope.body, found),
            _ if activity.is_structured() => {
                let children = self.model.children(node);
                children.fold(activity.is_passable(), |passable, child| self.first_in(child, found) | passable)
            }
            _ => {
                found.push(ActivityId::new(node));
                false
            }
        }
    }

    pub(super) fn pick(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<()> {
        let start = self.start(node, entry);
        let (waiting, merge) = (self.then(start), self.place(node));
        let children: Vec<Node> = self.model.children(node).collect();
        self.stoppable(waiting);
        self.owe(&self.dead_branches(children.iter().copied(), None));
        for arm in children.chunks(2) {
            let (event, body) = (arm[0], arm[1]);
            let chosen = self.place(body);
            let dead = self.dead_branches(children.iter().copied(), Some(body));
            let step = self.unstopped(event, Phase::Whole, waiting).giving(dead).to(chosen);
            self.event(event, step, Some(node));
            self.activity(body, chosen, merge)?;
        }
        self.draft.add(ModePlan::new(node, Phase::Finish, merge).to(exit));
        Ok(())
    }

    /// Adds `step` as the arrival of a message or an alarm, which competes with the others of its `pick`.
    pub(super) fn event(&mut self, event: Node, mut step: ModePlan, pick: Option<Node>) {
        let activity = &self.model.activities[event];
        for access in &activity.steps {
            step = self.accessing(step, access);
        }
        step = self.admitting(step.visible(), event);
        step = self.guarded_by_reads(step, pick.unwrap_or(event), None);
        match activity.kind {
            Kind::Receive(_) => self.receive(event, step),
            _ => self.draft.add(step),
        }
    }
}
