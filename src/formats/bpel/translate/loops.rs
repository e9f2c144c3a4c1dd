//! `while`, `repeatUntil` and `forEach`. No link enters or leaves a loop.

use super::concurrent::Finish;
use super::draft::{ModePlan, Spot};
use super::{BOUND, Translator};
use crate::error::Result;
use crate::formats::bpel::model::{ForEach, Kind, Node};
use crate::net::premises::Use;
use crate::net::{NoteKind, Phase};

/// Up to this many rounds or branches, a count that the file gives in figures is kept.
const COUNTED_ROUNDS: u32 = 100;
const COUNTED_BRANCHES: u32 = 4;

/// How many branches of a parallel `forEach` the net has.
pub(super) fn branches(each: &ForEach) -> u32 {
    each.count.filter(|&count| count <= COUNTED_BRANCHES).unwrap_or(BOUND)
}

impl Translator<'_> {
    pub(super) fn repetition(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<()> {
        let (head, body) = (self.place(node), self.place(node + 1));
        let tests_first = matches!(self.model.activities[node].kind, Kind::While);
        let start = self.start(node, entry).to(if tests_first { head } else { body });
        let again = self.choosing(ModePlan::new(node, Phase::Internal, head), node, Some(node + 1)).to(body);
        let finish = self.choosing(ModePlan::new(node, Phase::Finish, head), node, None).to(exit);
        // A `while` may end without a round, and then releases nothing.
        self.draft.extend([start, again.releasing(!tests_first), finish.releasing(!tests_first)]);
        self.fail(node, self.unstopped(node, Phase::Abort, head));
        self.activity(node + 1, body, head)
    }

    /// A step of the `forEach` that depends on the values that it read when it started.
    fn counting(&mut self, node: Node, phase: Phase, from: Spot) -> ModePlan {
        self.following(self.unstopped(node, phase, from), node, self.model.activities[node].decision.as_ref())
    }

    /// One branch: its counter is set, and its scope runs.
    fn round(&mut self, node: Node, each: &ForEach, begin: ModePlan, end: Spot) -> Result<()> {
        let limits = &self.model.activities[node].decision;
        let begin = self.passing(begin, limits.iter().flat_map(|limits| limits.stated()), [each.counter]);
        let mut begin = self.guessing(begin, node, limits.iter().flat_map(|limits| &limits.guesses), Use::Read);
        self.first_in(node + 1, &mut begin.transition.chooses);
        let entry = self.then(begin);
        self.activity(node + 1, entry, end)
    }

    /// Whether the completion condition can be met while branches are left.
    fn can_end_early(each: &ForEach) -> bool {
        each.completion.as_ref().is_some_and(|wanted| wanted.branches.zip(each.count).is_none_or(|(b, n)| b < n))
    }

    /// After its last branch, a `forEach` finishes or finds that too few have succeeded.
    fn conclude(&mut self, node: Node, each: &ForEach, over: Spot, exit: Spot) {
        let absorbs = self.model.activities[node + 1].scope().is_some_and(|scope| !scope.catches.is_empty());
        if absorbs && each.completion.as_ref().is_some_and(|wanted| wanted.successful_only) {
            let step = self.counting(node, Phase::Internal, over);
            self.raise(step, self.model.raised("completionConditionFailure"));
        }
        self.stoppable(over);
        let finish = self.counting(node, Phase::Finish, over).to(exit);
        self.draft.add(finish.releasing(each.count.is_some_and(|count| count > 0)));
    }

    pub(super) fn serial_for_each(&mut self, node: Node, each: &ForEach, entry: Spot, exit: Spot) -> Result<()> {
        let activity = &self.model.activities[node];
        let start = self.start(node, entry);
        let start = self.deciding(start, activity.decision.as_ref());
        let mut first = self.then(start);
        let rounds =
            each.count.filter(|count| (1..=COUNTED_ROUNDS).contains(count)).map(|n| self.counter(node, n, false));
        if rounds.is_none() && each.count != Some(0) {
            let text = "is taken to repeat freely, so a run that never leaves it is no real one; \
                        --fairness strong rules that out in `temporal`";
            self.note(NoteKind::Assumption, "uncounted-rounds", node, text);
        }
        if let Some(rounds) = rounds.filter(|_| activity.repeated) {
            first = self.drain(node, first, rounds, None);
        }
        let (next, after, over) = (self.place(node), self.place(node), self.place(node));
        let mut again = self.counting(node, Phase::Internal, after).to(next);
        let mut leave = self.counting(node, Phase::Internal, after).to(over);
        let mut begin = ModePlan::new(node, Phase::Internal, next);
        if let Some(rounds) = rounds {
            begin = begin.taking(rounds.free).to(rounds.count);
            again = again.testing(rounds.free);
            if !Self::can_end_early(each) {
                leave = leave.with_full(rounds);
            }
        }
        let mut enter = |to| self.counting(node, Phase::Internal, first).to(to);
        let some = (each.count != Some(0)).then(|| enter(next));
        let none = each.count.is_none_or(|count| count == 0).then(|| enter(over));
        self.draft.extend([again, leave].into_iter().chain(some).chain(none));
        self.stoppable(first);
        self.stoppable(after);
        self.conclude(node, each, over, exit);
        self.round(node, each, begin, after)
    }

    pub(super) fn parallel_for_each(&mut self, node: Node, each: &ForEach, entry: Spot, exit: Spot) -> Result<()> {
        let copies = branches(each);
        if each.count != Some(copies) {
            self.note(NoteKind::Bound, "parallel-branches", node, format!("has at most {BOUND} parallel branches"));
        }
        let start = self.start(node, entry);
        let start = self.deciding(start, self.model.activities[node].decision.as_ref());
        let early = Self::can_end_early(each);
        let over = self.place(node);
        let finish = Finish { phase: Phase::Internal, exit: over, also: Vec::new(), own_team: early };
        self.side_by_side(node, finish, |this| {
            let mut threads = Vec::new();
            for copy in 0..copies.max(1) {
                let nodes = this.model.within(node + 1);
                threads.push(this.within(
                    |context| context.copies.push((nodes, copy)),
                    |this| this.thread(node, |this, entry, done| this.branch(node, each, entry, done)),
                )?);
            }
            let fewest = each.count.map_or(0, |_| copies);
            for count in (fewest..=copies).map(|count| count as usize) {
                let (running, idle) = threads.split_at(count);
                let mut start =
                    start.clone().giving(running.iter().map(|t| t.entry)).giving(idle.iter().map(|t| t.done));
                if count > 0 {
                    this.first_in(node + 1, &mut start.transition.chooses);
                }
                this.draft.add(start);
            }
            Ok(threads)
        })?;
        self.conclude(node, each, over, exit);
        Ok(())
    }

    /// A parallel branch, whose end may meet the completion condition and so stop the others.
    fn branch(&mut self, node: Node, each: &ForEach, entry: Spot, done: Spot) -> Result<()> {
        let mut end = done;
        if let Some(team) = self.context.team.filter(|_| Self::can_end_early(each)) {
            end = self.place(node);
            self.stoppable(end);
            let step = self.counting(node, Phase::Internal, end);
            self.draft.add(step.clone().to(done));
            self.interrupt(team, step, None);
        }
        self.round(node, each, ModePlan::new(node, Phase::Internal, entry), end)
    }
}
