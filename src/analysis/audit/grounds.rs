//! Which assumptions, or unknowns, a violation needs.
//!
//! Replaying its witness with fewer and fewer of them gives a good guess at no cost in search. It is
//! sure once the violation is gone without each part of it. The net's graph mostly shows that; the rest
//! takes checks of the model. Violations with one cause need the same checks, so each is made once.

use super::cases::key;
use super::trials::{Trials, minimal, unless_stopped};
use crate::analysis::certify::{Certified, Shown};
use crate::budget::Stop;
use crate::criteria::{Criterion, Leak, Node, Violation, replay::replay};
use crate::error::{Error, Result};
use crate::net::premises::{Basis, Claim, Fact, Premise};
use crate::net::reach::Reach;
use crate::net::{ColourId, Element, ModeId, Net, TransitionId};
use crate::policy::baseline::Key;
use crate::policy::{Labelled, Part, Spelling, quote};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The checks that one search for grounds may make: so many modes in all, but never fewer than `CHECKS`.
const MODES: usize = 200_000;
const CHECKS: usize = 16;
/// Likewise for its looks at the graph.
const GRAPH_MODES: usize = 20_000_000;

/// Something that is assumed or unknown, in the terms of the user's file.
#[derive(Clone, Debug)]
pub(crate) struct Ground {
    pub(crate) premise: Premise,
    pub(crate) element: Element,
    pub(crate) data: Option<Element>,
    /// The element's name in a policy, in quotes.
    pub(crate) name: String,
    /// Likewise the datum's.
    data_name: Option<String>,
}

impl Ground {
    pub(super) fn of(fact: &Fact, net: &Net, spelling: &Spelling) -> Self {
        Self {
            premise: fact.premise,
            element: net.activities[fact.premise.element].element.clone(),
            data: fact.datum.map(|datum| net.colours[datum].element.clone()),
            name: spelling.activity(fact.premise.element),
            data_name: fact.datum.map(|datum| spelling.datum(datum)),
        }
    }

    /// Whether the two differ at most in their datum.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.premise == other.premise
    }

    /// The `[[deny]]` table for `grounds`, which are alike. Unseen code is one question, whatever it may touch.
    pub(crate) fn table(grounds: &[Self]) -> String {
        let (Self { premise, name, .. }, data) = (&grounds[0], grounds.iter().filter_map(|it| it.data_name.as_deref()));
        let (code, data) = (format!("code = {}", quote(premise.code)), Vec::from_iter(data).join(", "));
        let terms = match premise.claim {
            _ if premise.is_unseen() || data.is_empty() => code,
            Claim::Reads => format!("reads = [{data}]"),
            Claim::Writes => format!("writes = [{data}]"),
            Claim::Decides => format!("decides = [{data}]"),
            Claim::Other(_) => format!("{code}\ndata = [{data}]"),
        };
        format!("[[deny]]\nelement = {name}\n{terms}\n")
    }
}

/// How a violation stands to the assumptions.
#[derive(Clone, Default)]
pub(super) struct Footing {
    /// Empty if the files alone show it; `None` if that was not asked, or a limit was met first.
    pub(crate) rests_on: Option<Vec<Ground>>,
    /// Whether it is known to need an assumption, even if not which.
    pub(crate) assumed: bool,
    /// The same violation in the net without assumptions. Its own witness may take a needless way through them.
    pub(super) stated: Option<(Arc<Part>, Violation)>,
}

/// One for each violation.
pub(super) fn of(certified: &Certified, trials: &Trials) -> Result<Vec<Footing>> {
    let labelled = certified.labelled;
    let facts = labelled.facts(Basis::Assumed);
    if facts.is_empty() {
        return Ok(certified
            .violations()
            .map(|_| Footing { rests_on: Some(Vec::new()), ..Footing::default() })
            .collect());
    }
    trials.budget.phase("finding what the violations rest on");
    let spelling = Spelling::new(&labelled.net);
    let mut supports = Supports::new(labelled, facts.iter().collect(), trials);
    let grounds =
        |needed: Vec<&Fact>| needed.into_iter().map(|fact| Ground::of(fact, &labelled.net, &spelling)).collect();
    let footing = |shown: Shown| {
        let is_shown = unless_stopped(supports.is_there(shown, &[]))?;
        let rests_on = unless_stopped(supports.needed(shown))?.ok().map(grounds);
        Ok(Footing {
            rests_on,
            assumed: is_shown == Ok(false),
            stated: (is_shown == Ok(true)).then(|| supports.stated(shown)),
        })
    };
    certified.violations().map(footing).collect()
}

/// Finds those of `facts` that the violations of `labelled`, which has them all, need.
pub(super) struct Supports<'a> {
    labelled: &'a Labelled,
    facts: Vec<&'a Fact>,
    trials: &'a Trials<'a>,
    by_transition: FxHashMap<TransitionId, Vec<usize>>,
    /// The net of the part with this name, without any of the facts.
    bare: Option<(String, Net)>,
    /// The violations under each choice of facts that was checked.
    checked: FxHashMap<Vec<usize>, FxHashSet<Key>>,
    /// Those without any fact, each with its part.
    stated: FxHashMap<Key, (Arc<Part>, Violation)>,
    bare_part: Option<Arc<Part>>,
    /// By the name of a part, a leak and a choice of facts.
    rooms: FxHashMap<(String, Leak, Vec<usize>), bool>,
    looks: usize,
    stop: Option<Stop>,
}

impl<'a> Supports<'a> {
    pub(super) fn new(labelled: &'a Labelled, facts: Vec<&'a Fact>, trials: &'a Trials) -> Self {
        let mut by_transition: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, fact) in facts.iter().enumerate() {
            fact.uses.iter().for_each(|&(transition, _)| by_transition.entry(transition).or_default().push(at));
        }
        let (bare, checked, stated, bare_part, rooms, looks, stop) = Default::default();
        Self { labelled, facts, trials, by_transition, bare, checked, stated, bare_part, rooms, looks, stop }
    }

    /// Those that the witness needs. That is a guess at what the violation needs: it may have other witnesses.
    pub(super) fn guess(&mut self, shown: Shown) -> Vec<&'a Fact> {
        self.of_witness(shown).into_iter().map(|at| self.facts[at]).collect()
    }

    /// Shows `look` the net of `part` with the `chosen` facts alone.
    fn with<T>(&mut self, part: &Part, chosen: &[usize], look: impl FnOnce(&Net) -> T) -> T {
        self.bare.take_if(|(name, _)| *name != part.name);
        let (_, net) = self.bare.get_or_insert_with(|| {
            let mut net = part.net.clone();
            self.facts.iter().for_each(|fact| net.suppose(fact, false));
            (part.name.clone(), net)
        });
        chosen.iter().for_each(|&at| net.suppose(self.facts[at], true));
        let seen = look(net);
        chosen.iter().for_each(|&at| net.suppose(self.facts[at], false));
        seen
    }

    fn replays(&mut self, Shown { part, violation, .. }: Shown, chosen: &[usize]) -> bool {
        let classification = part.question(&self.trials.asked.question).classification;
        self.with(part, chosen, |net| replay(net, classification, &violation.leak, &violation.witness).is_ok())
    }

    fn of_witness(&mut self, shown: Shown) -> Vec<usize> {
        let (net, witness) = (&shown.part.net, &shown.violation.witness);
        let fired = witness.run.iter().chain(witness.alternative.iter().flatten());
        let used = fired.filter_map(|&mode| self.by_transition.get(&net.modes[mode].transition)).flatten();
        let used = Vec::from_iter(used.copied().collect::<BTreeSet<_>>());
        if self.replays(shown, &[]) || !self.replays(shown, &used) {
            return Vec::new();
        }
        minimal(&used, |chosen| Ok(self.replays(shown, chosen))).unwrap_or_default()
    }

    /// Facts with which the violation is there, none of them needless.
    pub(super) fn needed(&mut self, shown: Shown) -> Result<Vec<&'a Fact>> {
        if self.is_there(shown, &[])? {
            return Ok(Vec::new());
        }
        let guess = self.of_witness(shown);
        let enough = if self.is_there(shown, &guess)? { guess } else { (0..self.facts.len()).collect() };
        Ok(minimal(&enough, |chosen| self.is_there(shown, chosen))?.into_iter().map(|at| self.facts[at]).collect())
    }

    /// A violation that is there without any fact, in a net without them.
    fn stated(&mut self, shown: Shown) -> (Arc<Part>, Violation) {
        if let Some((part, own)) = self.stated.remove(&key(shown)) {
            return (part, Violation { grade: shown.violation.grade, ..own });
        }
        let known = self.bare_part.take().filter(|part| part.name == shown.part.name);
        let part = known
            .unwrap_or_else(|| Arc::new(Part { net: self.with(shown.part, &[], Net::clone), ..shown.part.clone() }));
        (Arc::clone(self.bare_part.insert(part)), shown.violation.clone())
    }

    /// Whether the violation is there with the `chosen` facts alone.
    fn is_there(&mut self, shown: Shown, chosen: &[usize]) -> Result<bool> {
        let (part, leak) = (shown.part, shown.violation.leak);
        if !self.checked.contains_key(chosen) && !self.labelled.rebuilds(part) {
            // A witness shows nothing of what makes a violation weak.
            if leak.criterion == leak.criterion.strong() && self.replays(shown, chosen) {
                return Ok(true);
            }
            // Under releases another labelling may have it.
            if self.labelled.releases.is_empty() && !self.may_have_room(part, leak.strong(), chosen) {
                return Ok(false);
            }
        }
        self.has(&key(shown), chosen)
    }

    /// [`has_room`], as far as the looks at the graph are not used up.
    fn may_have_room(&mut self, part: &Part, leak: Leak, chosen: &[usize]) -> bool {
        let question = (part.name.clone(), leak, chosen.to_vec());
        if let Some(&known) = self.rooms.get(&question) {
            return known;
        }
        self.looks += part.net.modes.len();
        let room = self.looks >= GRAPH_MODES || self.with(part, chosen, |net| has_room(net, &leak));
        self.rooms.insert(question, room);
        room
    }

    fn has(&mut self, violation: &Key, chosen: &[usize]) -> Result<bool> {
        if !self.checked.contains_key(chosen) {
            if self.checked.len() >= CHECKS.max(MODES / self.labelled.net.modes.len().max(1)) {
                self.stop = Some(Stop::Limit("the assumptions need too many checks".to_owned()));
            }
            self.stop.clone().map_or(Ok(()), |stop| Err(Error::stopped(stop)))?;
            let variant =
                self.labelled.supposing(self.facts.iter().copied(), chosen.iter().map(|&at| self.facts[at]))?;
            let request = self.trials.request(&self.trials.asked.question.criteria);
            let found = self.trials.run(&variant, &request, |found| {
                for decided in found.parts.iter().filter(|_| chosen.is_empty()) {
                    let mut part = None;
                    for shown in decided.violations() {
                        let part = Arc::clone(part.get_or_insert_with(|| Arc::new(shown.part.clone())));
                        self.stated.entry(key(shown)).or_insert((part, shown.violation.clone()));
                    }
                }
                found.violations().map(key).collect()
            });
            self.checked.insert(chosen.to_vec(), found.inspect_err(|error| self.stop.clone_from(&error.stop))?);
        }
        Ok(self.checked[chosen].contains(violation))
    }
}

/// Whether the net's graph leaves room for `leak`, or for another with its ids.
fn has_room(net: &Net, leak: &Leak) -> bool {
    let reach = Reach::new(net);
    let modes = |node| if let Some(Node::Activity(id)) = node { &net.activities[id].modes[..] } else { &[] };
    let reaches_target = |starts: Vec<ModeId>| {
        let reached = reach.chains(starts);
        modes(Some(leak.target)).iter().any(|&mode| reached[mode])
    };
    let secret = reach.secret();
    let is_source = |&id: &ColourId| secret[id] && net.colours[id].element.id == leak.source.element(net).id;
    let reads = |step| modes(step).iter().any(|&mode| net.modes[mode].reads.iter().any(is_source));
    let decides = |&mode: &ModeId| net.transition_of(mode).guard.iter().any(is_source);
    match leak.criterion.strong() {
        Criterion::NoRead => reads(Some(leak.target)),
        Criterion::NoWriteNeutral => reads(leak.via),
        Criterion::StrongCond => reaches_target(modes(leak.via).iter().copied().filter(decides).collect()),
        Criterion::StrongCausal | Criterion::StrongUsage => reaches_target(modes(Some(leak.source)).to_vec()),
        _ => true,
    }
}
