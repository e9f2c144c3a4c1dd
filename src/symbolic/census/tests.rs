//! The census against the explicit engine, on nets that give each reduction work.

use super::*;
use crate::net::bag;

/// A token's way from `from` to `to`: steps in a row, side by side, as a choice or as a loop.
fn block(from: u32, to: u32, depth: u32, steps: &mut Vec<[Vec<u32>; 2]>, places: &mut u32, rng: &mut fastrand::Rng) {
    let new = *places;
    let (more, inner) = match rng.u8(..6) {
        _ if depth == 0 => return steps.push([vec![from], vec![to]]),
        0 | 1 => (1, [(from, new), (new, to)]),
        2 => (0, [(from, to), (from, to)]),
        3 => (0, [(from, to), (to, from)]),
        _ => {
            steps.extend([[vec![from], vec![new, new + 1]], [vec![new + 2, new + 3], vec![to]]]);
            (4, [(new, new + 2), (new + 1, new + 3)])
        }
    };
    *places += more;
    inner.into_iter().for_each(|(from, to)| block(from, to, rng.u32(..depth), steps, places, rng));
}

/// Blocks with a few stray arcs and tokens. Some places hold two colours.
fn disturbed_blocks(seed: u64) -> Net {
    let (rng, mut steps, mut places) = (&mut fastrand::Rng::with_seed(seed), Vec::new(), 2);
    block(0, 1, 4, &mut steps, &mut places, rng);
    for _ in 0..rng.usize(..4) {
        let (taker, giver, place) = (rng.usize(..steps.len()), rng.usize(..steps.len()), rng.u32(..=places));
        let giver = if rng.bool() { taker } else { giver };
        steps[taker][0].push(place);
        steps[giver][1].push(if rng.u8(..4) == 0 { rng.u32(..places) } else { place });
    }
    let mut net = Net::new("");
    let colour = net.add_colour(Default::default());
    for _ in (0..=places).step_by(2) {
        let place = net.add_place(Default::default(), PlaceKind::Control);
        net.cell(place, BLACK);
        let other = if seed.is_multiple_of(3) { place } else { net.add_place(Default::default(), PlaceKind::Control) };
        net.cell(other, colour);
    }
    net.initial[0] =
        bag([(0, rng.u32(1..4)), (places, rng.u32(..3)), (rng.u32(..places), rng.u32(..2))]
            .map(|(at, n)| (CellId(at), n)));
    let activity = net.add_activity(Default::default(), "transition");
    let transition = net.add_transition(Transition { activity, ..Transition::default() });
    for step in steps {
        let [takes, gives] = step.map(|places| places.into_iter().map(|place| (CellId(place), 1)).collect());
        net.add_mode(Mode { transition, takes, gives, ..Mode::default() });
    }
    net
}

#[test]
fn counts_and_bounds_equal_the_explicit_engines() {
    let (budget, mut bounded) = (Budget::default(), 0);
    for seed in 0..std::env::var("IFCERT_SEEDS").map_or(400, |seeds| seeds.parse().unwrap()) {
        let net = if seed % 8 == 0 { crate::generate::random_net(seed) } else { disturbed_blocks(seed) };
        let census = Census::of(&net, Classification::Static, Default::default(), &budget);
        match census {
            Ok(census) if census.states > 20_000_u32.into() => {}
            Ok(census) => {
                let count = crate::explicit::count(&net, Classification::Static, &budget).unwrap();
                assert_eq!(
                    (census.states, census.tokens),
                    (count.states.into(), count.max_tokens_in_place),
                    "seed {seed}"
                );
                bounded += 1;
            }
            Err(_) => assert!(crate::explicit::count(&net, Classification::Static, &budget).is_err(), "seed {seed}"),
        }
    }
    assert!(bounded > 250, "{bounded}");
}

#[test]
fn forks_that_cross_are_reduced_to_one_place() {
    let step = |takes: &[usize], gives: &[usize]| {
        takes.iter().map(|&place| (place, (1, 0))).chain(gives.iter().map(|&place| (place, (0, 1)))).collect()
    };
    let steps = vec![
        step(&[0], &[1, 2]),
        step(&[1], &[3]),
        step(&[3], &[4, 5]),
        step(&[2], &[6]),
        step(&[4, 6], &[7]),
        step(&[5], &[8]),
        step(&[7, 8], &[]),
    ];
    let reduced = Reduced::of([vec![9], vec![0; 8]].concat(), steps);
    assert_eq!(reduced.places().collect::<Vec<_>>(), [0]);
}
