//! Simulated annealing on a line, by moving a few groups or turning a stretch round.
//!
//! A diagram's width at a cut grows exponentially with what crosses it, so one wide cut costs more
//! than many narrow ones. The cost is the sum of the squares of the cuts' weights.

use super::bonds::Bond;

/// The lowest and the highest position of an edge.
type Span = (u32, u32);

pub(super) fn anneal(edges: &[Bond], line: &[u32], mut effort: i64, seed: u64) -> Vec<u32> {
    let mut line = line.to_vec();
    let groups = line.iter().max().map_or(0, |&last| last as usize + 1);
    let mut position = vec![0; groups];
    (0..).zip(&line).for_each(|(at, &group)| position[group as usize] = at);
    let mut incident = vec![Vec::new(); groups];
    for (number, (edge, _)) in (0_u32..).zip(edges) {
        edge.iter().for_each(|&group| incident[group as usize].push(number));
    }
    let span = |edge: u32, position: &[u32]| -> Span {
        let positions = edges[edge as usize].0.iter().map(|&group| position[group as usize]);
        positions.fold((u32::MAX, 0), |(low, high), at| (low.min(at), high.max(at)))
    };
    let mut spans: Vec<_> = (0..edges.len() as u32).map(|edge| span(edge, &position)).collect();
    // By position: the weight that crosses the cut after it.
    let mut cuts = vec![0_i32; line.len()];
    spans.iter().zip(edges).for_each(|(&span, edge)| count(&mut cuts, 0, span, edge.1));
    (1..cuts.len()).for_each(|at| cuts[at] += cuts[at - 1]);
    let costs = |width: i32| f64::from(width).powi(2);
    let mut cost: f64 = cuts.iter().map(|&width| costs(width)).sum();

    let (mut stamps, mut touched, mut changes) = (vec![0; spans.len()], Vec::new(), Vec::new());
    let mut random = fastrand::Rng::with_seed(seed);
    let total = effort as f64;
    while effort > 0 && line.len() > 2 {
        let reach = 2 << random.u32(..line.len().ilog2());
        let from = random.usize(..line.len() - 1);
        let to = (from + random.usize(2..=reach)).min(line.len());
        let (cut, turned) = (random.usize(1..to - from), random.u32(..4) == 0);
        let cut = [cut, 1, to - from - 1][random.usize(..3)];
        if turned {
            line[from..to].reverse()
        } else {
            line[from..to].rotate_left(cut)
        }
        touched.clear();
        for (at, &group) in (from as u32..).zip(&line[from..to]) {
            position[group as usize] = at;
            let edges = incident[group as usize].iter();
            let fresh = edges.filter(|&&edge| std::mem::replace(&mut stamps[edge as usize], effort) != effort);
            touched.extend(fresh.map(|&edge| (edge, (0, 0))));
        }
        changes.clear();
        changes.resize(to - from, 0);
        for (edge, new) in &mut touched {
            *new = span(*edge, &position);
            count(&mut changes, from, spans[*edge as usize], -edges[*edge as usize].1);
            count(&mut changes, from, *new, edges[*edge as usize].1);
        }
        (1..changes.len()).for_each(|at| changes[at] += changes[at - 1]);
        let stretch = &mut cuts[from..to - 1];
        let rise = |(&width, &change): (&i32, &i32)| costs(width + change) - costs(width);
        let rise: f64 = stretch.iter().zip(&changes).map(rise).sum();
        effort -= 4 + touched.len() as i64;
        let temperature = cost / (2 * line.len()) as f64 * (effort.max(0) as f64 / total).powi(2);
        if rise <= -temperature * random.f64().ln() {
            cost += rise;
            stretch.iter_mut().zip(&changes).for_each(|(width, change)| *width += change);
            touched.iter().for_each(|&(edge, new)| spans[edge as usize] = new);
        } else {
            if turned {
                line[from..to].reverse()
            } else {
                line[from..to].rotate_right(cut)
            }
            (from as u32..).zip(&line[from..to]).for_each(|(at, &group)| position[group as usize] = at);
        }
    }
    line
}

/// Counts an edge in the differences between neighbouring cuts, of which `window` starts at `from`.
fn count(window: &mut [i32], from: usize, (low, high): Span, sign: i32) {
    if low < high {
        let last = window.len() - 1;
        window[(low as usize).saturating_sub(from).min(last)] += sign;
        window[(high as usize).saturating_sub(from).min(last)] -= sign;
    }
}
