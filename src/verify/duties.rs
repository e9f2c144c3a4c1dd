//! What must be ruled out for a list of violations to be exactly the true one.
//!
//! A violation that is not listed must be impossible; if it is a weak one, a run may instead show
//! that it is only strong. A weak violation that is listed rests on something being impossible too.

use super::claim::{Claim, Goal, Stage};
use super::evidence::{Runs, Sample};
use super::monitor::Structure;
use super::{Fault, refuse};
use crate::criteria::replay::{replay, replay_robbing};
use crate::criteria::{Criterion, Leak, Node, Question, Witness};
use crate::net::{ActivityId, ColourId, ModeId, PlaceId, Role, State};
use std::collections::{BTreeMap, BTreeSet};

/// Goals that the structure leaves open and no run of `claim` may reach, each with the leak at stake.
pub(crate) struct Duty {
    pub(crate) claim: Claim,
    pub(crate) goals: BTreeMap<Goal, Leak>,
}

/// What the evidence's runs show to be no weak violation.
#[derive(Default)]
struct Excuses {
    /// A source, and an observer that fires without it.
    independent: BTreeSet<(ActivityId, ActivityId)>,
    /// A source, a place, a mode that has another robber there, and the observer that this hits.
    robbed_anyway: BTreeSet<(ActivityId, PlaceId, ModeId, ActivityId)>,
}

impl Structure<'_> {
    /// The claims that start in any reachable state, one for each source that `question` asks about.
    fn sources(&self, question: &Question) -> Vec<Claim> {
        let net = self.net;
        let mut claims = vec![Claim::Data];
        for (source, activity) in net.activities.entries() {
            let secret = activity.modes.iter().any(|&mode| net.role(mode) == Role::Secret);
            if secret && (question.needs(Criterion::StrongCausal) || question.needs(Criterion::StrongUsage)) {
                claims.push(Claim::Secret(source));
            }
            let guards: BTreeSet<ColourId> =
                activity.modes.iter().flat_map(|&m| net.transition_of(m).guard.clone()).collect();
            let decisions = guards.into_iter().map(|colour| Claim::Decision { source, colour, spared: Vec::new() });
            claims.extend(decisions.filter(|_| question.needs(Criterion::StrongCond)));
        }
        claims
    }

    /// The duties by which nothing but `listed` is a violation.
    pub(crate) fn absences(&self, question: &Question, listed: &[Leak], runs: &Runs) -> Result<Vec<Duty>, Fault> {
        let excuses = self.excuses(runs)?;
        let listed: BTreeSet<_> = listed.iter().map(|leak| self.part.breach(leak).key()).collect();
        let denied = |leak: &Leak| question.asks(leak.criterion) && !listed.contains(&self.part.breach(leak).key());
        let mut duties = Vec::new();
        for mut claim in self.sources(question) {
            if let Claim::Decision { source, colour, ref mut spared } = claim {
                let independent = excuses.independent.range((source, ActivityId(0))..=(source, ActivityId(u32::MAX)));
                let exposed = independent.map(|&(_, l)| l).filter(|l| !self.lemmas.never_stranded.contains(l));
                spared.extend(exposed.filter(|&l| denied(&weak_cond(source, colour, l))));
            }
            duties.extend(self.duty(claim.clone(), |goal| at_stake(&claim, goal, &excuses).into_iter().find(denied))?);
        }
        Ok(duties)
    }

    /// The duties by which each weak violation among `listed` is weak.
    pub(crate) fn weaknesses(&self, listed: &[Leak], runs: &Runs) -> Result<Vec<Duty>, Fault> {
        let net = self.net;
        let (mut duties, mut shown) = (Vec::new(), BTreeSet::new());
        for sample in &runs.sole_robbers {
            let (source, witness, victim, observer) = self.robbing(sample)?;
            let place = self.numbering.id(sample.at)?;
            let leak = weak_usage(source, place, observer);
            replay(net, self.classification, &leak, &witness).map_err(bad_run)?;
            let goal = Goal::Seen(Stage::Robbed(place, victim), observer);
            duties.extend(
                self.duty(Claim::OtherRobber { source, observer, place, victim }, |g| (g == goal).then_some(leak))?,
            );
            shown.insert(self.part.breach(&leak).key());
        }
        for (number, sample) in runs.strandings.iter().enumerate() {
            let (source, witness, _, observer) = self.robbing(sample)?;
            let leak = weak_cond(source, self.numbering.id(sample.at)?, observer);
            replay(net, self.classification, &leak, &witness).map_err(bad_run)?;
            let after = Claim::After(number, self.play(&witness)?);
            duties.extend(self.duty(after, |goal| (goal == Goal::Fires(observer)).then_some(leak))?);
            shown.insert(self.part.breach(&leak).key());
        }
        let mut dependent: BTreeMap<ActivityId, BTreeMap<Goal, Leak>> = BTreeMap::new();
        for leak in listed
            .iter()
            .filter(|leak| leak.criterion != leak.criterion.strong() && !shown.contains(&self.part.breach(leak).key()))
        {
            match (leak.criterion, leak.origin(), leak.target) {
                (Criterion::WeakCausal | Criterion::WeakCond, Some(source), Node::Activity(observer)) => {
                    dependent.entry(source).or_default().insert(Goal::Fires(observer), *leak);
                }
                _ => return refuse(format!("nothing shows that {} is weak", super::describe(self.part, leak))),
            }
        }
        for (source, leaks) in dependent {
            duties.extend(self.duty(Claim::Without(source), |goal| leaks.get(&goal).copied())?);
        }
        Ok(duties)
    }

    /// `None` if the structure rules out every goal that has a leak at stake.
    fn duty(&self, claim: Claim, at_stake: impl Fn(Goal) -> Option<Leak>) -> Result<Option<Duty>, Fault> {
        let open = self.open_goals(&claim, |goal| at_stake(goal).is_some())?;
        let goals: BTreeMap<_, _> = open.into_iter().filter_map(|goal| Some((goal, at_stake(goal)?))).collect();
        Ok((!goals.is_empty()).then_some(Duty { claim, goals }))
    }

    fn excuses(&self, runs: &Runs) -> Result<Excuses, Fault> {
        let net = self.net;
        let mut excuses = Excuses::default();
        let lacks = |run: &[ModeId], activity| run.iter().all(|&mode| net.activity_of(mode) != activity);
        for sample in &runs.without_source {
            let (source, witness) = (self.numbering.id(sample.source)?, sample.witness(self.numbering)?);
            self.play(&witness)?;
            if !lacks(&witness.run, source) {
                return Err(bad_run("it holds the source that it should do without".to_owned()));
            }
            excuses.independent.insert((source, net.activity_of(witness.run[witness.run.len() - 1])));
        }
        for sample in &runs.other_robbers {
            let (source, witness, victim, observer) = self.robbing(sample)?;
            let place = self.numbering.id(sample.at)?;
            replay_robbing(net, self.classification, place, &witness).map_err(bad_run)?;
            if !lacks(&witness.run, source) || !lacks(&witness.run[witness.run.len() - 1..], observer) {
                return Err(bad_run("its other robber needs the source, or is the observer".to_owned()));
            }
            excuses.robbed_anyway.insert((source, place, victim, observer));
        }
        Ok(excuses)
    }

    /// A sample's source and witness, the mode that it robs, and the observer that it ends with.
    fn robbing(&self, sample: &Sample) -> Result<(ActivityId, Witness, ModeId, ActivityId), Fault> {
        self.budget.check()?;
        let witness = sample.witness(self.numbering)?;
        let (Some(victim), Some(&last)) = (witness.victim(), witness.alternative.iter().flatten().last()) else {
            return Err(bad_run("it has no robbing".to_owned()));
        };
        Ok((self.numbering.id(sample.source)?, witness, victim, self.net.activity_of(last)))
    }

    /// The state after `witness`'s run.
    fn play(&self, witness: &Witness) -> Result<State, Fault> {
        self.budget.check()?;
        if witness.initial >= self.net.initial.len() {
            return Err(bad_run("there is no such initial marking".to_owned()));
        }
        let mut state = self.net.initial_state(witness.initial);
        for &mode in &witness.run {
            if !self.net.enabled(&state, mode) {
                return Err(bad_run("one of its steps cannot fire".to_owned()));
            }
            self.net.fire(&mut state, mode, self.classification);
        }
        Ok(state)
    }
}

/// The leaks that reaching `goal` would show, or leave undenied.
fn at_stake(claim: &Claim, goal: Goal, excuses: &Excuses) -> Vec<Leak> {
    let (weak, excused) = match (claim, goal) {
        (_, Goal::Breaks(leak)) => return vec![leak],
        (&Claim::Secret(h), Goal::Seen(Stage::Robbed(place, victim), l)) => {
            (weak_usage(h, place, l), excuses.robbed_anyway.contains(&(h, place, victim, l)))
        }
        (&Claim::Secret(h), Goal::Seen(_, l)) => {
            let leak = Leak {
                criterion: Criterion::WeakCausal,
                source: Node::Activity(h),
                target: Node::Activity(l),
                via: None,
            };
            (leak, excuses.independent.contains(&(h, l)))
        }
        (_, Goal::Seen(Stage::Displaced(Some(stranded)), l)) if stranded != l => return Vec::new(),
        (&Claim::Decision { source, colour, .. }, Goal::Seen(stage, l)) => {
            let stranded = stage == Stage::Displaced(Some(l));
            (weak_cond(source, colour, l), !stranded && excuses.independent.contains(&(source, l)))
        }
        _ => return Vec::new(),
    };
    let strong = Leak { criterion: weak.criterion.strong(), ..weak };
    if excused { vec![strong] } else { vec![strong, weak] }
}

fn weak_usage(secret: ActivityId, place: PlaceId, observer: ActivityId) -> Leak {
    let (source, target, via) = (Node::Activity(secret), Node::Activity(observer), Some(Node::Place(place)));
    Leak { criterion: Criterion::WeakUsage, source, target, via }
}

fn weak_cond(decision: ActivityId, colour: ColourId, observer: ActivityId) -> Leak {
    let (source, target, via) = (Node::Colour(colour), Node::Activity(observer), Some(Node::Activity(decision)));
    Leak { criterion: Criterion::WeakCond, source, target, via }
}

fn bad_run(why: String) -> Fault {
    Fault::Refused(format!("a run of the evidence does not show what it should: {why}"))
}
