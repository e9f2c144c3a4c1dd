//! The evidence and its checker against the explicit engine, on random nets.

use super::cone::Slice;
use super::solver::Solver;
use super::{argue, collect};
use crate::analysis::flow::{Check, Options};
use crate::budget::Budget;
use crate::criteria::{Criterion, Leak, Node, Question, Violation};
use crate::explicit;
use crate::generate::{Family, random_net};
use crate::net::{Classification, Net};
use crate::policy::{Kind, Part};
use crate::verify::claim::{Claim, Goal};
use crate::verify::duties::Duty;
use crate::verify::evidence::{Evidence, Runs, Sample};
use crate::verify::lemmas::Lemmas;
use crate::verify::monitor::Structure;
use crate::verify::names::Numbering;
use crate::verify::pools::Pools;
use crate::verify::{Fault, check_evidence};
use std::collections::BTreeSet;
use std::sync::LazyLock;

const NETS: u64 = 90;

struct Case {
    part: Part,
    question: Question,
    violations: Vec<Violation>,
    evidence: Evidence,
}

fn with_check<T>(part: &Part, question: &Question, work: impl FnOnce(Check) -> T) -> T {
    work(Check { net: &part.net, question, options: &Options::default(), budget: &Budget::default() })
}

impl Case {
    fn new(net: Net, question: Question) -> Self {
        let mut outcome = explicit::flow::check(&net, &question, &Budget::default());
        let (name, (demand, derived, secrets, released)) = (net.name.clone(), Default::default());
        let part = Part { name, kind: Kind::Labels, demand, net, derived, secrets, released, monitor: None };
        let evidence = with_check(&part, &question, |check| collect(&part, check, &mut outcome));
        let evidence = evidence.unwrap_or_else(|stop| panic!("{}: {stop}", part.name));
        Self { part, question, violations: outcome.violations, evidence }
    }

    fn named(name: &str) -> Self {
        let path = format!("{}/tests/cases/{name}.pnml", env!("CARGO_MANIFEST_DIR"));
        Self::new(
            crate::formats::load(&[path.into()], &Default::default()).unwrap(),
            Question::all(Classification::Dynamic),
        )
    }

    fn leaks(&self) -> Vec<Leak> {
        self.violations.iter().map(|violation| violation.leak).collect()
    }

    fn refusal(&self, listed: &[Leak], evidence: &Evidence) -> Option<String> {
        match check_evidence((&self.part, &self.part.net, &[]), &self.question, listed, evidence, &Budget::default()) {
            Ok(()) => None,
            Err(Fault::Refused(why)) => Some(why),
            Err(Fault::Stopped(stop)) => panic!("{stop}"),
        }
    }

    fn refuses(&self, forge: impl FnOnce(&mut Evidence)) -> bool {
        let mut evidence = self.evidence.clone();
        forge(&mut evidence);
        self.refusal(&self.leaks(), &evidence).is_some()
    }
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let is_small = |net: &Net| explicit::count(net, Classification::Dynamic, &Budget::default()).unwrap().states < 40;
    let case = |seed| {
        let classification = if seed % 4 == 0 { Classification::Static } else { Classification::Dynamic };
        let (mut question, mut random) = (Question::all(classification), fastrand::Rng::with_seed(seed));
        question.criteria.retain(|_| seed % 3 != 0 || random.bool());
        Some(random_net(seed)).filter(is_small).map(|net| Case::new(net, question))
    };
    // These have the criteria that small random nets seldom break.
    let rare = [
        "neutral-copies-down",
        "label-travels-through-neutral",
        "random-11",
        "cond-default-branch-merged",
        "cond-claims-a-resource",
    ];
    (0..NETS).filter_map(case).chain(rare.map(Case::named)).collect()
});

#[test]
fn the_true_list_is_accepted_and_each_shorter_one_refused() {
    let mut dropped = BTreeSet::new();
    for case in CASES.iter() {
        assert_eq!(case.refusal(&case.leaks(), &case.evidence), None, "{}", case.part.name);
        for position in 0..case.violations.len() {
            let mut fewer = case.leaks();
            let leak = fewer.remove(position);
            assert!(case.refusal(&fewer, &case.evidence).is_some(), "{}: {leak:?}", case.part.name);
            dropped.insert(leak.criterion);
        }
    }
    assert_eq!(dropped.len(), Criterion::ALL.len());
}

#[test]
fn a_strong_violation_does_not_pass_for_a_weak_one() {
    let mut invented = BTreeSet::new();
    for case in CASES.iter() {
        for criterion in [Criterion::WeakCausal, Criterion::WeakUsage, Criterion::WeakCond] {
            for strong in case.violations.iter().filter(|violation| violation.leak.criterion == criterion.strong()) {
                let leak = Leak { criterion, ..strong.leak };
                if case.question.asks(criterion) && !case.leaks().contains(&leak) {
                    let more = [case.leaks(), vec![leak]].concat();
                    assert!(case.refusal(&more, &case.evidence).is_some(), "{}: {leak:?}", case.part.name);
                    invented.insert(criterion);
                }
            }
        }
    }
    assert_eq!(invented.len(), 3);
}

/// A forger may compute fresh invariants for the shorter list. The least ones then reach a goal.
#[test]
fn no_evidence_exists_for_a_shorter_list() {
    let mut random = fastrand::Rng::with_seed(0);
    for case in CASES.iter().filter(|case| !case.violations.is_empty()) {
        let mut fewer = case.violations.clone();
        let leak = fewer.remove(random.usize(..fewer.len())).leak;
        let forged = with_check(&case.part, &case.question, |check| argue(&case.part, check, &fewer, None));
        assert!(matches!(forged, Err(Fault::Refused(_))), "{}: {leak:?}", case.part.name);
    }
}

/// The solver's invariants are the least, so the checker must miss any one that is taken away.
#[test]
fn every_invariant_is_needed() {
    let (mut random, mut tried) = (fastrand::Rng::with_seed(0), 0);
    for case in CASES.iter() {
        let Some(invariants) = &case.evidence.invariants else { continue };
        let entries =
            invariants.claims.iter().flat_map(|(claim, table)| table.keys().map(move |location| (claim, location)));
        for (claim, location) in random.choose_multiple(entries, 8) {
            let remove =
                |e: &mut Evidence| _ = e.invariants.as_mut().unwrap().claims.get_mut(claim).unwrap().remove(location);
            assert!(case.refuses(remove), "{}: {claim}, {location}", case.part.name);
            tried += 1;
        }
    }
    assert!(tried > 20);
}

/// The observer fires without the decision, so only the robbing that strands it makes the leak weak.
#[test]
fn a_stranding_cannot_be_hidden() {
    let Case { part, question, violations, .. } = &Case::named("cond-claims-a-resource");
    let (budget, strong) = (Budget::default(), [violations[0].leak]);
    let (Some(Node::Activity(source)), Node::Activity(observer)) = (strong[0].via, strong[0].target) else {
        panic!("{strong:?}")
    };
    let pools = Pools::new(&part.net, BTreeSet::new(), &budget).unwrap();
    let (net, numbering) = (&part.net, Numbering::default());
    let structure =
        Structure::new((part, net, question.classification), (pools, Lemmas::default()), &numbering, &budget);
    let slice = Slice::new(&structure, &structure.absences(question, &[], &Runs::default()).unwrap()).unwrap();
    let mut solver = Solver::new(&structure, &slice).unwrap();
    let without = solver.witness(&Claim::Without(source), Goal::Fires(observer)).unwrap().unwrap();
    let without_source = vec![Sample::new((numbering.number(source), 0), without, &numbering)];
    let runs = Runs { without_source, ..Runs::default() };

    numbering.numbers(net.cells.ids());
    numbering.numbers(net.colours.ids());
    let mut invariants = solver.invariants(&[]).unwrap();
    let Duty { claim, goals } = structure.absences(question, &strong, &runs).unwrap().remove(0);
    let widths = invariants.variables.iter().copied().collect();
    let edges = structure.monitor(&claim, &widths, goals.keys().copied()).unwrap();
    let unstranded = edges.iter().map(|edge| edge.to.key(&numbering)).filter(|location| !location.contains("strand"));
    let table = unstranded.map(|location| (location, invariants.reachable)).collect();
    invariants.claims.insert(claim.key(&numbering), table);

    drop(solver);
    let (names, invariants) = (Some(numbering.names(net)), Some(invariants));
    let forged = Evidence { format: 2, names, runs, invariants, ..Evidence::default() };
    let refusal = check_evidence((part, &part.net, &[]), question, &strong, &forged, &budget);
    assert!(matches!(&refusal, Err(Fault::Refused(why)) if why.contains(" strands ")), "{refusal:?}");
}

fn family(family: Family, size: usize) -> Case {
    Case::new(family.net(size, 0, None).unwrap(), Question::all(Classification::Dynamic))
}

#[test]
fn a_pool_that_never_runs_dry_needs_no_diagram_and_one_that_does_is_refused() {
    let provisioned = family(Family::Provisioned, 2);
    assert!(provisioned.evidence.invariants.is_none() && !provisioned.refuses(|_| {}));
    assert!(provisioned.refuses(|evidence| evidence.pools.clear()));

    let mut scarce = provisioned;
    let pool = scarce.part.net.initial[0].iter_mut().find(|(_, tokens)| *tokens == 2).unwrap();
    pool.1 -= 1;
    assert_eq!(scarce.refusal(&[], &scarce.evidence).unwrap(), "the pool 'workers' may run dry");
}
