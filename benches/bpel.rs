//! `dataflow --fast` on 10,000 activities, and `sound` and `temporal` on a flow with 100 linked branches.

mod common;

use common::bench;
use common::support::Scratch;
use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;

const ACTIVITIES: usize = 10_000;
const BRANCHES: usize = 100;

fn process(variables: usize, content: &str) -> String {
    let variables: String =
        (0..variables).map(|v| format!("<variable name='v{v}'><from>0</from></variable>")).collect();
    format!(
        "<process name='P' suppressJoinFailure='yes' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'>
         <partnerLinks><partnerLink name='peer'/></partnerLinks><variables>{variables}</variables>{content}</process>"
    )
}

fn assign(rng: &mut Rng, variables: usize) -> String {
    format!(
        "<assign><copy><from>$v{}</from><to variable='v{}'/></copy></assign>\n",
        rng.usize(..variables),
        rng.usize(..variables)
    )
}

/// Sequences, flows, choices and loops around `size` assignments.
fn nested(rng: &mut Rng, size: usize, variables: usize) -> String {
    if size == 1 {
        return assign(rng, variables);
    }
    let (first, condition) = (rng.usize(1..size), format!("<condition>$v{}</condition>", rng.usize(..variables)));
    let (a, b) = (nested(rng, first, variables), nested(rng, size - first, variables));
    match rng.u32(..8) {
        0 => format!("<while>{condition}<sequence>{a}{b}</sequence></while>"),
        1 | 2 => format!("<if>{condition}{a}<else>{b}</else></if>"),
        3 | 4 => format!("<flow>{a}{b}</flow>"),
        _ => format!("<sequence>{a}{b}</sequence>"),
    }
}

fn estimates(criterion: &mut Criterion) {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(1));
    let mut flat = |tag: &str, variables| {
        let assigns: String = (0..ACTIVITIES).map(|_| assign(&mut rng, variables)).collect();
        process(variables, &format!("<{tag}>{assigns}</{tag}>"))
    };
    let shapes = [
        ("sequence", flat("sequence", ACTIVITIES)),
        ("flow", flat("flow", 100)),
        ("nested", process(ACTIVITIES / 2, &nested(&mut rng, ACTIVITIES / 2, ACTIVITIES / 2))),
        ("nested, twice the size", process(100, &nested(&mut rng, ACTIVITIES, 100))),
    ];
    for (shape, text) in shapes {
        let model = scratch.file(&format!("{shape}.bpel"), text);
        bench(criterion, &format!("dataflow --fast, {shape}"), &["dataflow", "--fast", &model, "--format", "json"], 1);
    }
}

/// Each branch has three activities. A conditional link joins the second ones of each pair in `links`.
fn linked(work: &str, links: &[(usize, usize)]) -> String {
    let names: String = (0..links.len()).map(|link| format!("<link name='l{link}'/>")).collect();
    let branch = |branch: usize| {
        let (mut targets, mut sources) = (String::new(), String::new());
        for (link, &(from, to)) in links.iter().enumerate() {
            if to == branch {
                targets += &format!("<target linkName='l{link}'/>");
            } else if from == branch {
                sources +=
                    &format!("<source linkName='l{link}'><transitionCondition>$v0</transitionCondition></source>");
            }
        }
        format!(
            "<sequence>{work}<empty><targets>{targets}</targets><sources>{sources}</sources></empty><empty/></sequence>\n"
        )
    };
    process(1, &format!("<flow><links>{names}</links>{}</flow>", (0..BRANCHES).map(branch).collect::<String>()))
}

fn linked_branches(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let call = "<invoke partnerLink='peer' operation='ask' outputVariable='v0'/>";
    let links = |link: fn(usize) -> (usize, usize)| (1..BRANCHES).map(link).collect::<Vec<_>>();
    let shapes = [
        ("chain", links(|branch| (branch - 1, branch))),
        ("star", links(|branch| (branch - 1, BRANCHES - 1))),
        ("tree", links(|branch| ((branch - 1) / 2, branch))),
    ];
    for (shape, links) in &shapes {
        for (kind, work) in [("", "<empty/>"), (" with faults", call)] {
            let model = scratch.file("flow.bpel", linked(work, links));
            for command in ["sound", "temporal"] {
                bench(criterion, &format!("{command}, {shape}{kind}"), &[command, &model, "--timeout", "120"], 0);
            }
        }
    }
}

criterion_group!(benches, estimates, linked_branches);
criterion_main!(benches);
