//! The symbolic checker against a plain one, on seeded random nets and formulas.

mod plain;

use super::formula::{Atom, Shape};
use super::*;
use crate::formats::bpel::samples::random_processes;
use crate::generate::random_net;
use crate::net::{ActivityId, CellId, ColourId, Element, Id, Link, Phase, bag};
use fastrand::Rng;
use plain::Plain;

/// A random net with all that atoms speak of: phases, nesting, a link, unset and deleted data, a final marking.
fn process_like(seed: u64) -> Net {
    let (mut net, mut rng) = (random_net(seed), Rng::with_seed(!seed));
    let phases = [Phase::Start, Phase::Finish, Phase::Skip, Phase::Abort, Phase::Internal, Phase::Whole, Phase::Whole];
    net.transitions.iter_mut().for_each(|transition| transition.phase = rng.choice(phases).unwrap());
    for (index, activity) in net.activities.iter_mut().enumerate().skip(1) {
        activity.parent = rng.bool().then(|| ActivityId::new(rng.usize(..index)));
    }
    net.colours.iter_mut().for_each(|colour| colour.starts_unset = rng.bool());
    for mode in net.modes.iter_mut() {
        mode.deletes.extend((rng.u8(..8) == 0).then_some(ColourId(1)));
        mode.renews.extend((rng.u8(..8) == 0).then_some(ColourId(2)));
    }
    let [holds, fails] = [0; 2].map(|_| vec![CellId::new(rng.usize(..net.cells.len()))]);
    net.links.push(Link { element: Element::new("l", "", Default::default()), flow: ActivityId(0), holds, fails });
    let mut state = net.initial_state(0);
    for _ in 0..6 {
        let enabled: Vec<ModeId> = net.modes.ids().filter(|&mode| net.enabled(&state, mode)).collect();
        rng.choice(enabled).into_iter().for_each(|mode| net.fire(&mut state, mode, Classification::Static));
    }
    net.finals.push(bag(state.tokens.entries().map(|(cell, &count)| (cell, count))));
    net
}

fn random_atom(net: &Net, rng: &mut Rng) -> String {
    let mut any = |elements: Vec<&Element>| {
        let name = &rng.choice(elements)?.id;
        // Now and then a wildcard, which selects the elements with the same beginning.
        Some(if rng.u8(..8) == 0 { format!("'{}*'", &name[..name.len() - 1]) } else { format!("'{name}'") })
    };
    let [p, q] = [0; 2].map(|_| any(net.places.iter().map(|place| &place.element).collect()).unwrap());
    let activity = any(net.activities.iter().filter(|one| !one.modes.is_empty()).map(|one| &one.element).collect());
    let lasting =
        any(net.activities.entries().filter(|&(id, _)| atoms::lasts(net, id)).map(|(_, one)| &one.element).collect());
    let variable = any(net.colours.iter().skip(1).map(|colour| &colour.element).collect());
    let link = any(net.links.iter().map(|link| &link.element).collect());
    let mut one_of = |words: &'static str| rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap();
    match (one_of("activity activity lasting place place sum data link whole"), activity, variable, link) {
        ("lasting", ..) if let Some(activity) = lasting => format!("{}({activity})", one_of("running aborted")),
        ("activity", Some(activity), ..) => {
            format!("{}({activity})", one_of("startable started finished finished skipped fired fired"))
        }
        ("place", ..) => format!("marked({p})"),
        ("sum", ..) => {
            format!("tokens({p}) + {q} {} {} * {p} - {}", one_of("< <= = != >= >"), one_of("0 2"), one_of("0 1"))
        }
        ("data", _, Some(variable), _) => format!("{}({variable})", one_of("written unwritten read misread")),
        ("link", _, _, Some(link)) => format!("{link} = {}", one_of("true false unset disabled")),
        _ => one_of("deadlock final stuck").to_owned(),
    }
}

fn random_formula(net: &Net, logic: Logic, size: usize, rng: &mut Rng) -> String {
    if size == 0 {
        return random_atom(net, rng);
    }
    let operator = rng.choice(["G", "G", "F", "F", "X", "!", "U", "R", "W", "&", "|", "->", "<->"]).unwrap();
    let is_temporal = operator.starts_with(char::is_alphabetic);
    let quantifier = if logic == Logic::Ctl && is_temporal { rng.choice(["A", "E"]).unwrap() } else { "" };
    if "GFX!".contains(operator) {
        return format!("{quantifier}{operator} ({})", random_formula(net, logic, size - 1, rng));
    }
    let left = rng.usize(..size);
    let [a, b] = [left, size - 1 - left].map(|size| random_formula(net, logic, size, rng));
    format!("{quantifier}(({a}) {operator} ({b}))")
}

/// Compares the two checkers, and gives how often a formula held, and failed by each kind of ending.
fn compare(logic: Logic, nets: impl Iterator<Item = Net>) -> [usize; 4] {
    let (budget, mut tally) = (Budget::default(), [0; 4]);
    for (seed, net) in (0..).zip(nets) {
        let rng = &mut Rng::with_seed(seed);
        let fairness = [Fairness::None, Fairness::Weak, Fairness::Strong][seed as usize % 3];
        let checker = Checker::new(&net, fairness, &budget).unwrap();
        for size in [1, 2, 2, 3, 4] {
            let text = random_formula(&net, logic, size, rng);
            let case = format!("seed {seed}, {fairness:?}: {text}");
            let formula = parse(&net, logic, &text).expect(&case);
            let Some(plain) = Plain::of_net(&net, &formula, fairness, 150) else { break };
            let found = checker.check(logic, &formula).expect(&case).counterexample;
            assert_eq!(found.is_some(), plain.on_some_run(&formula, false)[0], "{case}");
            if let Some(trace) = found.as_ref().filter(|trace| logic == Logic::Ltl && trace.ending != Ending::Open) {
                assert!(Plain::of_trace(&net, &formula, fairness, trace).on_some_run(&formula, false)[0], "{case}");
            }
            tally[found.map_or(0, |trace| match trace.ending {
                Ending::Open => 1,
                Ending::Dead => 2,
                Ending::Loop(_) => 3,
            })] += 1;
        }
    }
    tally
}

fn parse(net: &Net, logic: Logic, text: &str) -> crate::error::Result<Formula> {
    super::parse(net, logic, text, &mut Default::default())
}

#[test]
fn ltl_agrees_with_the_plain_checker_and_its_lassos_are_fair_violations() {
    let tally = compare(Logic::Ltl, (0..150).map(process_like));
    assert!(tally.iter().all(|&count| count >= 10), "{tally:?}");
}

#[test]
fn ctl_agrees_with_the_plain_checker() {
    let tally = compare(Logic::Ctl, (1000..1150).map(process_like));
    assert!(tally.iter().all(|&count| count >= 3), "{tally:?}");
}

#[test]
fn both_logics_agree_with_the_plain_checker_on_structured_processes() {
    for logic in [Logic::Ltl, Logic::Ctl] {
        let [held, failed @ ..] = compare(logic, random_processes(40, false).map(|(_, net)| net));
        assert!(held >= 10 && failed.iter().sum::<usize>() >= 10, "{held} {failed:?}");
    }
}

#[test]
fn the_general_requirements_agree_with_their_formulas() {
    let budget = Budget::default();
    for seed in 2000..2050 {
        let net = process_like(seed);
        let mut checker = Checker::new(&net, Fairness::None, &budget).unwrap();
        let (early, unread) = (checker.early_reads().faults, checker.unread().faults);
        for variable in variables(&net) {
            let can_be = |state: &str| {
                let formula =
                    parse(&net, Logic::Ltl, &format!("F {state}({})", net.colours[variable].element.id)).unwrap();
                Plain::of_net(&net, &formula, Fairness::None, 150).map(|plain| plain.on_some_run(&formula, true)[0])
            };
            let fault = early.iter().find(|fault| fault.variable == variable);
            assert!(can_be("misread").is_none_or(|can| can == fault.is_some()), "seed {seed}");
            assert!(can_be("read").is_none_or(|can| can != unread.contains(&variable)), "seed {seed}");
            assert!(fault.is_none_or(|fault| data::reads(&net, *fault.trace.steps.last().unwrap(), variable)));
        }
    }
}

#[test]
fn the_estimate_clears_no_variable_that_a_process_reads_early() {
    let (budget, mut found) = (Budget::default(), 0);
    for (text, net) in random_processes(40, false) {
        let checker = Checker::new(&net, Fairness::None, &budget).unwrap();
        let early = checker.early_reads().faults;
        for name in ["x", "y"] {
            let formula = parse(&net, Logic::Ctl, &format!("AG !misread({name})")).unwrap();
            let is_early = early.iter().any(|fault| net.colours[fault.variable].element.id == name);
            assert_eq!(is_early, checker.check(Logic::Ctl, &formula).unwrap().counterexample.is_some(), "{text}");
            found += usize::from(is_early);
        }
    }
    assert!((10..70).contains(&found), "{found}");
}

/// The formula without the places in the text that its parts came from.
fn skeleton(formula: &Formula) -> String {
    match &formula.shape {
        Shape::Apply(operator, operands) => {
            format!("{operator:?}{:?}", operands.iter().map(skeleton).collect::<Vec<_>>())
        }
        leaf => format!("{leaf:?}"),
    }
}

#[test]
fn spellings_and_precedence() {
    let mut net = random_net(1);
    for (place, name) in net.places.iter_mut().zip(["a", "b", "A", "next", "x-ray (old)"]) {
        place.element.name = name.to_owned();
    }
    let alike = [
        ("G (a -> F b)", "[](a=><>b)"),
        ("G (a -> F b)", "Always (a implies eventually 'b')"),
        ("G (a -> F b)", "□(a → ◇ marked(b))"),
        ("G (F a)", "GF a"),
        ("(!a) | (a & b)", "~a || a && tokens(b) >= 1"),
        ("(!a) | (a & b)", "not a OR a and b > 0"),
        ("a -> (b -> a)", "a->b->a"),
        ("(X a) U (b R a) & b", "next a until b V a /\\ b"),
        ("G (marked(A) U marked(next))", "G (A U next)"),
        ("\"x-ray (old)\"", "marked( x-ray (old) )"),
        ("!finished(t0_0)", "t0_0 != Finished"),
        ("2 * a + 1 > b", "2*tokens(a) - b >= 0"),
    ];
    let read = |text| skeleton(&parse(&net, Logic::Ltl, text).unwrap());
    for (plain, other) in alike {
        assert_eq!(read(plain), read(other), "{other}");
    }
    let read = |text| skeleton(&parse(&net, Logic::Ctl, text).unwrap());
    assert_eq!(read("AG (EF a) & E[a U b]"), read("A[] E<> a and E (a U b)"));
    assert!(matches!(parse(&net, Logic::Ltl, "DEADLOCK").unwrap().shape, Shape::Atom(Atom::Deadlock)));
}

#[test]
fn no_text_makes_the_parser_panic() {
    let net = random_net(1);
    let pieces: Vec<&str> =
        "G F A U ( ) [ ] \" “ \\ é □ - > < = * 1 99999999999 p0_0 t0_0 tokens link finished ! & +".split(' ').collect();
    let rng = &mut Rng::with_seed(0);
    for _ in 0..5000 {
        let text: String =
            (0..rng.usize(..9)).flat_map(|_| [pieces[rng.usize(..pieces.len())], &" "[rng.usize(..2)..]]).collect();
        if let Err(error) = parse(&net, Logic::Ctl, &text) {
            assert!(error.to_string().ends_with('^'), "{text}");
        }
    }
}
