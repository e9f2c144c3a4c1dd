//! The random workflows on which Wonnemann measures (section 5.5).
//!
//! A transition has one successor in 80% of the cases, two in 15% and three in 5%. All tokens are
//! black; one transition is High, and another has a Low subject. The thesis leaves the rest open.
//! Here branches are parallel or alternative with equal chance, and always join again, so the
//! workflow is sound. The secret is the earlier of the two, or most nets would pass at a glance.

use super::sketch::Sketch;
use crate::net::{Label, Level};
use fastrand::Rng;

pub(super) fn workflow(transitions: usize, seed: u64) -> Sketch {
    let mut grower = Grower { sketch: Sketch::default(), rng: Rng::with_seed(seed), places: 0 };
    grower.block("start", "end", transitions);
    let Grower { mut sketch, mut rng, .. } = grower;
    sketch.marking.push("start".to_owned());
    sketch.clearances.push(("Observer".to_owned(), Some(Level::Low)));
    let mut chosen = rng.choose_multiple(0..transitions, 2);
    chosen.sort_unstable();
    sketch.steps[chosen[0]].label = Some(Label::High);
    "Observer".clone_into(&mut sketch.steps[chosen[chosen.len() - 1]].subject);
    sketch
}

struct Grower {
    sketch: Sketch,
    rng: Rng,
    places: usize,
}

impl Grower {
    fn places(&mut self, count: usize) -> Vec<String> {
        self.places += count;
        (self.places - count..self.places).map(|number| format!("p{number}")).collect()
    }

    fn step(&mut self, takes: &[String], gives: &[String]) {
        let name = format!("t{}", self.sketch.steps.len());
        self.sketch.step(&name, "Staff", &takes.join(" "), &gives.join(" "));
    }

    /// Leads from `entry` to `exit` by exactly `size` transitions.
    fn block(&mut self, entry: &str, exit: &str, size: usize) {
        let mut takes = vec![entry.to_owned()];
        let mut left = size - 1;
        while left > 0 {
            let branches = match self.rng.u8(..100) {
                0..80 => 1,
                80..95 => 2,
                _ => 3,
            };
            // Each branch needs a transition, and so does the join.
            let branches = if branches < left { branches } else { 1 };
            let width = if self.rng.bool() { branches } else { 1 };
            let starts = self.places(width);
            self.step(&takes, &starts);
            takes = if branches == 1 {
                starts
            } else {
                let ends = self.places(width);
                let mut inner = self.rng.usize(branches..left);
                left -= inner;
                for after in (0..branches).rev() {
                    let part = if after == 0 { inner } else { self.rng.usize(1..=inner - after) };
                    inner -= part;
                    self.block(&starts[after % width], &ends[after % width], part);
                }
                ends
            };
            left -= 1;
        }
        self.step(&takes, &[exit.to_owned()]);
    }
}
