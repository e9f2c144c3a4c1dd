//! The explicit engine: counting the states of contest nets, and deciding the criteria on them one by one.

mod common;

use common::support::{Scratch, ifcert, text};
use criterion::{Criterion, criterion_group, criterion_main};

/// The contest nets with between 250,000 and 5,000,000 states.
const NETS: [&str; 10] = [
    "Dekker-PT-015",
    "FMS-PT-00005",
    "GPPP-PT-C0001N0000000010",
    "HealthRecord-PT-01",
    "HouseConstruction-PT-00005",
    "Kanban-PT-00005",
    "LamportFastMutEx-PT-4",
    "Peterson-PT-3",
    "SharedMemory-PT-000010",
    "SwimmingPool-PT-02",
];

fn counting(criterion: &mut Criterion) {
    for name in NETS {
        let path = common::corpus(&format!("mcc/{name}.pnml.gz"));
        common::bench(
            criterion,
            &format!("explicit/states/{name}"),
            &["states", text(&path), "--engine", "explicit"],
            0,
        );
    }
}

fn checking(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    for tenants in ["3", "4"] {
        let model = scratch.path("shared.pnml");
        assert_eq!(ifcert(&["generate", "shared", tenants, "-o", &model]).code, 0);
        common::bench(
            criterion,
            &format!("explicit/check/shared-{tenants}"),
            &["check", &model, "--engine", "explicit"],
            1,
        );
    }
}

criterion_group!(benches, counting, checking);
criterion_main!(benches);
