//! A few seeded random walks, for a first impression of a net: how full its cells get, and which
//! are marked together. It steers heuristics and decides nothing.

use super::encoding::Encoding;
use super::rule::Var;
use crate::net::ModeId;
use crate::tuning::SAMPLE_WORK_PER_STEP;

const WORDS: usize = 16;
const SNAPSHOTS: usize = 64 * WORDS;

/// In which snapshots a variable was not zero.
pub(super) type Signature = [u64; WORDS];

pub(super) struct Sample {
    /// By variable.
    pub(super) maxima: Vec<u32>,
    pub(super) signatures: Vec<Signature>,
    /// The run from the first initial state to the fullest cell.
    pub(super) fullest: Vec<ModeId>,
}

#[derive(Clone)]
struct Walk {
    values: Vec<u32>,
    /// By rule: how many of its tests fail, and its position in `enabled`.
    failing: Vec<(u32, u32)>,
    enabled: Vec<u32>,
    /// The tests looked at so far.
    work: usize,
}

/// By variable: the rules that test it, with their ranges.
type Watchers = Vec<Vec<(u32, u32, u32)>>;

impl Walk {
    fn put(&mut self, var: Var, value: u32, watchers: &Watchers) {
        let old = std::mem::replace(&mut self.values[var.index()], value);
        self.work += watchers[var.index()].len();
        for &(rule, min, max) in &watchers[var.index()] {
            let (failing, position) = self.failing[rule as usize];
            match ((min..=max).contains(&old), (min..=max).contains(&value)) {
                (false, true) => {
                    self.failing[rule as usize] = (failing - 1, self.enabled.len() as u32);
                    self.enabled.extend((failing == 1).then_some(rule));
                }
                (true, false) => {
                    self.failing[rule as usize].0 += 1;
                    if failing == 0 {
                        self.enabled.swap_remove(position as usize);
                        if let Some(&moved) = self.enabled.get(position as usize) {
                            self.failing[moved as usize].1 = position;
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

impl Sample {
    pub(super) fn of(encoding: &Encoding) -> Self {
        let mut watchers: Watchers = vec![Vec::new(); encoding.rest.len()];
        let mut start = Walk { values: encoding.rest.clone(), failing: Vec::new(), enabled: Vec::new(), work: 0 };
        for (number, rule) in (0..).zip(&encoding.rules) {
            let tests = rule.updates().iter().filter(|u| u.min > 0 || u.max < u32::MAX);
            tests.clone().for_each(|u| watchers[u.var.index()].push((number, u.min, u.max)));
            let failing = tests.filter(|u| u.apply(encoding.rest[u.var.index()]).is_none()).count() as u32;
            start.failing.push((failing, start.enabled.len() as u32));
            start.enabled.extend((failing == 0).then_some(number));
        }
        let steps = (16 * encoding.rules.len()).min(3 * encoding.rules.len() + 8 * SNAPSHOTS);
        let stride = steps.div_ceil(SNAPSHOTS).max(1);
        let mut sample =
            Self { maxima: encoding.rest.clone(), signatures: vec![[0; WORDS]; watchers.len()], fullest: Vec::new() };
        // By variable: the first snapshot since it last changed.
        let mut since = vec![0; watchers.len()];
        let mut random = fastrand::Rng::with_seed(1);
        let (mut walk, mut run, mut run_start) = (start.clone(), Vec::new(), 0);
        let mut fullest = (encoding.rest.iter().copied().max().unwrap_or(0).max(2), 0..0);
        for step in (0..steps).take_while(|_| !start.enabled.is_empty()) {
            if walk.work > SAMPLE_WORK_PER_STEP * steps {
                break;
            }
            let mut put = |walk: &mut Walk, var: Var, value: u32| {
                let now = (step / stride + 1).min(SNAPSHOTS);
                sample.note(var, walk.values[var.index()], std::mem::replace(&mut since[var.index()], now)..now);
                sample.maxima[var.index()] = sample.maxima[var.index()].max(value);
                walk.put(var, value, &watchers);
            };
            if walk.enabled.is_empty() {
                for update in run[run_start..].iter().flat_map(|&rule: &usize| encoding.rules[rule].updates()) {
                    put(&mut walk, update.var, encoding.rest[update.var.index()]);
                }
                run_start = run.len();
            }
            let rule = walk.enabled[random.usize(..walk.enabled.len())] as usize;
            run.push(rule);
            for update in encoding.rules[rule].updates().iter().filter(|update| update.changes()) {
                let value = update.apply(walk.values[update.var.index()]).unwrap_or(u32::MAX);
                put(&mut walk, update.var, value);
                if value > fullest.0 && encoding.cell_of(update.var).is_some() {
                    fullest = (value, run_start..run.len());
                }
            }
        }
        for (var, (&value, since)) in (0..).map(Var).zip(walk.values.iter().zip(since)) {
            sample.note(var, value, since..(steps / stride + 1).min(SNAPSHOTS));
        }
        sample.fullest = run[fullest.1].iter().map(|&rule| encoding.modes[rule]).collect();
        sample
    }

    fn note(&mut self, var: Var, value: u32, snapshots: std::ops::Range<usize>) {
        if value > 0 {
            snapshots.for_each(|snapshot| self.signatures[var.index()][snapshot / 64] |= 1 << (snapshot % 64));
        }
    }
}
