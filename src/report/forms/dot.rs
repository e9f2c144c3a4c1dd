//! Graphviz's DOT: a net, or runs as partial orders, in which an arrow is a token handed on.
//! Nodes are numbered, so users' ids and names occur only inside labels.

use crate::net::{CellId, Id, Label, Level, Net, Transition};
use crate::report::escape::dot_string;
use crate::report::{Report, Run, words};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

const LOOK: &str = "  rankdir=LR; fontname=Helvetica;
  node [fontname=Helvetica, fontsize=11]; edge [fontname=Helvetica, fontsize=10];";

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    let runs = report.shown().into_iter().flat_map(|finding| finding.runs.iter().map(move |run| (finding, run)));
    let runs: Vec<_> = runs.collect();
    if let (Some(model), true) = (report.net, runs.is_empty()) {
        return net(model, out);
    }
    writeln!(out, "digraph runs {{\n{LOOK}")?;
    writeln!(out, "  label={}; labelloc=t;", dot_string(&[&report.model, &report.headline]))?;
    for (number, (finding, run)) in runs.into_iter().enumerate() {
        let mut label = words::wrapped(&format!("[{}] {}", finding.rule, finding.message), 90);
        label.push(run.title.clone());
        writeln!(out, "  subgraph cluster_{number} {{\n    label={}; labeljust=l;", dot_string(&label))?;
        steps(number, run, out)?;
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn steps(number: usize, run: &Run, out: &mut dyn Write) -> Result<()> {
    let net = run.net;
    if run.steps.is_empty() {
        return writeln!(out, "    s{number} [shape=plaintext, label=\"the initial state\"];");
    }
    // For each cell, the steps whose tokens still lie there, with how many.
    let mut lying: FxHashMap<CellId, Vec<(usize, u32)>> = FxHashMap::default();
    for (position, &mode) in run.steps.iter().enumerate() {
        let mut label = vec![format!("{}. {}", position + 1, words::step(net, mode))];
        label.extend(words::performer(net, mode).map(str::to_owned));
        if run.loop_start.is_some_and(|start| position >= start) {
            label.push("again and again".to_owned());
        }
        let key = if run.key_steps.contains(&position) { ", color=red3, penwidth=2.5" } else { "" };
        let (label, fill) = (dot_string(&label), fill(net, net.transition_of(mode)));
        writeln!(out, "    s{number}_{position} [shape=box, style=filled, fillcolor=\"{fill}\", label={label}{key}];")?;
        let mut causes: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for &(cell, mut wanted) in &net.modes[mode].takes {
            let givers = lying.entry(cell).or_default();
            while wanted > 0
                && let Some((giver, left)) = givers.pop()
            {
                let taken = left.min(wanted);
                wanted -= taken;
                givers.extend((left > taken).then_some((giver, left - taken)));
                let (place, tokens) = (net.place_of(cell).element.described(), words::tokens(net, cell, taken));
                let text =
                    if tokens.is_empty() || tokens == place { place.into() } else { format!("{place}: {tokens}") };
                causes.entry(giver).or_default().push(text);
            }
        }
        for (giver, tokens) in causes {
            writeln!(out, "    s{number}_{giver} -> s{number}_{position} [label={}];", dot_string(&tokens))?;
        }
        for cell in &net.modes[mode].resets {
            lying.remove(cell);
        }
        for &(cell, count) in &net.modes[mode].gives {
            lying.entry(cell).or_default().push((position, count));
        }
    }
    Ok(())
}

fn fill(net: &Net, transition: &Transition) -> &'static str {
    match (transition.label, net.clearance(transition)) {
        (Some(Label::Downgrade), _) => "#fff3c4",
        (Some(Label::High), _) => "#fbd5d5",
        (_, Some(Level::Low)) => "#d6e6fb",
        _ => "#ffffff",
    }
}

/// The places and transitions of `net`. An arc shows what any of its transition's modes moves.
pub(crate) fn net(net: &Net, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "digraph net {{\n{LOOK}\n  label={}; labelloc=t;", dot_string(&[&net.name]))?;
    let mut marking = net.places.map(|_| Vec::new());
    for &(cell, count) in net.initial.iter().flatten() {
        let tokens = words::tokens(net, cell, count);
        marking[net.cells[cell].place].push(if tokens.is_empty() { "•".to_owned() } else { tokens });
    }
    for (id, place) in net.places.entries() {
        let (name, tokens) = (dot_string(&[place.element.described()]), dot_string(&marking[id]));
        writeln!(out, "  p{} [shape=circle, width=0.35, margin=0, xlabel={name}, label={tokens}];", id.index())?;
    }
    for (id, transition) in net.transitions.entries() {
        let mut label = vec![net.activities[transition.activity].element.described().to_owned()];
        if let [mode] = transition.modes[..] {
            label[0] = words::step(net, mode);
        }
        label.extend(transition.subject.map(|subject| net.subjects[subject].element.described().to_owned()));
        label.extend(transition.label.map(|level| format!("{level:?}")));
        let (label, fill) = (dot_string(&label), fill(net, transition));
        writeln!(out, "  t{} [shape=box, style=filled, fillcolor=\"{fill}\", label={label}];", id.index())?;
        arcs(net, id.index(), transition, out)?;
    }
    writeln!(out, "}}")
}

fn arcs(net: &Net, number: usize, transition: &Transition, out: &mut dyn Write) -> Result<()> {
    let mut arcs: BTreeMap<(usize, bool, &str), BTreeSet<String>> = BTreeMap::new();
    for mode in transition.modes.iter().map(|&mode| &net.modes[mode]) {
        let resets: Vec<_> = mode.resets.iter().map(|&cell| (cell, 1)).collect();
        let kinds = [
            (&mode.takes, true, ""),
            (&mode.gives, false, ""),
            (&mode.inhibitors, true, ", arrowhead=odot"),
            (&resets, true, ", arrowhead=normalnormal, style=dashed"),
        ];
        for (tokens, inward, look) in kinds {
            for &(cell, count) in tokens {
                let arc = (net.cells[cell].place.index(), inward, look);
                arcs.entry(arc).or_default().insert(words::tokens(net, cell, count));
            }
        }
    }
    for ((place, inward, look), tokens) in arcs {
        let label = dot_string(&tokens.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>());
        let ends = if inward { format!("p{place} -> t{number}") } else { format!("t{number} -> p{place}") };
        writeln!(out, "  {ends} [label={label}{look}];")?;
    }
    Ok(())
}
