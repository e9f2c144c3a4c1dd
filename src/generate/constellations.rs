//! Constellations of any number of parties: tenants on a platform, a supply chain and a ring.

use super::sketch::Sketch;
use crate::net::{Label, Level};

/// A party checks and prices in parallel, and then approves, or rejects and starts again.
fn back_office(sketch: &mut Sketch, who: &str, end: &str, label: Option<Label>) {
    let own = |places: &[&str]| places.iter().map(|place| format!("{who}_{place} ")).collect::<String>();
    let steps: [(&str, &[&str], &[&str]); 8] = [
        ("Split", &["start"], &["a0", "b0"]),
        ("Check", &["a0"], &["a1"]),
        ("Audit", &["a1"], &["a2"]),
        ("Price", &["b0"], &["b1"]),
        ("Join", &["a2", "b1"], &["c"]),
        ("Approve", &["c"], &[end]),
        ("Reject", &["c"], &["d"]),
        ("Rework", &["d"], &["start"]),
    ];
    for (name, takes, gives) in steps {
        sketch.step(&format!("{who}.{name}"), who, &own(takes), &own(gives)).label = label;
    }
}

/// The first tenant is High and the others are Low. Without `workers` to share, each has its own.
pub(super) fn platform(tenants: usize, workers: usize) -> Sketch {
    let mut sketch = Sketch::default();
    sketch.marking.push("workers ".repeat(workers));
    for i in 0..tenants {
        let t = format!("T{i}");
        let label = (i == 0).then_some(Label::High);
        let pool = if workers > 0 { "workers".to_owned() } else { format!("{t}_worker") };
        let (job, result) = (format!("Job{i}"), format!("Result{i}"));
        let (request, work, reply) = (format!("{t}_in:{job}"), format!("{t}_busy:{job}"), format!("{t}_out:{result}"));
        sketch.clearances.push((t.clone(), Some(if i == 0 { Level::High } else { Level::Low })));
        sketch.marking.push(format!("{t}_start"));
        sketch.marking.extend((workers == 0).then(|| pool.clone()));
        back_office(&mut sketch, &t, "ready", label);
        sketch.step(&format!("{t}.Submit"), &t, &format!("{t}_ready"), &format!("{t}_wait {request}")).label = label;
        sketch.step(&format!("Accept{i}"), "Platform", &format!("{request} {pool}"), &work).reads = Some(job.clone());
        sketch.step(&format!("Answer{i}"), "Platform", &work, &format!("{reply} {t}_log")).reads = Some(job);
        sketch.step(&format!("Release{i}"), "Platform", &format!("{t}_log"), &pool);
        let collect = sketch.step(&format!("{t}.Collect"), &t, &format!("{t}_wait {reply}"), &format!("{t}_done"));
        (collect.label, collect.reads) = (label, Some(result));
    }
    sketch
}

pub(super) fn supply(carriers: usize) -> Sketch {
    let mut sketch = Sketch {
        clearances: vec![("Maker".to_owned(), Some(Level::High)), ("Customer".to_owned(), Some(Level::Low))],
        secret_data: vec!["Price".to_owned()],
        marking: vec!["offer vault:Price customer".to_owned()],
        steps: Vec::new(),
    };
    for (name, outcome) in [("Accept", "leg0"), ("Decline", "declined")] {
        let decision = sketch.step(name, "Maker", "offer vault:Price", &format!("{outcome} vault:Price"));
        (decision.reads, decision.guard) = (Some("Price".to_owned()), Some("Price".to_owned()));
    }
    for i in 0..carriers {
        let c = format!("C{i}");
        sketch.marking.push(format!("{c}_idle"));
        sketch.step(&format!("{c}.Forward"), &c, &format!("{c}_idle leg{i}"), &format!("{c}_start leg{}", i + 1));
        back_office(&mut sketch, &c, "done", None);
    }
    sketch.step("Receive", "Customer", &format!("customer leg{carriers}"), "served");
    sketch
}

/// The first process is High, and the one across from it is Low.
pub(super) fn ring(processes: usize) -> Sketch {
    let mut sketch = Sketch::default();
    for i in 0..processes {
        let p = format!("P{i}");
        let label = (i == 0).then_some(Label::High);
        let clearance = if i == 0 { Some(Level::High) } else { (i == processes / 2).then_some(Level::Low) };
        let (idle, right) = (format!("{p}_idle record{i}"), format!("record{}", (i + 1) % processes));
        sketch.clearances.push((p.clone(), clearance));
        sketch.step(&format!("{p}.LockLeft"), &p, &idle, &format!("{p}_one")).label = label;
        sketch.step(&format!("{p}.LockRight"), &p, &format!("{p}_one {right}"), &format!("{p}_both")).label = label;
        sketch.step(&format!("{p}.Commit"), &p, &format!("{p}_both"), &format!("{idle} {right}")).label = label;
        sketch.marking.push(idle);
    }
    sketch
}
