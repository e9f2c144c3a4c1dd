//! What evidence costs as the families grow: its size, and the time to check it.

mod common;

use common::support::{Scratch, ifcert};
use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::value::RawValue;
use std::collections::HashMap;

fn families(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let (model, certificate) = (scratch.path("model.pnml"), scratch.path("certificate.json"));
    for family in ["shared", "provisioned", "isolated", "supply"] {
        for parties in ["25", "50", "100", "200"] {
            let name = format!("evidence/{family}-{parties}");
            assert_eq!(ifcert(&["generate", family, parties, "--shuffle", "1", "-o", &model]).code, 0);
            let making = common::measure(&["check", &model, "--evidence", "--format", "json", "-o", &certificate]);
            let text = std::fs::read_to_string(&certificate).expect("check writes the certificate");
            let fields: HashMap<&str, &RawValue> = serde_json::from_str(&text).expect("the certificate is JSON");
            println!("{name}: {} bytes, checked and made in {:.2?}", fields["evidence"].get().len(), making.cpu);
            common::bench(criterion, &format!("{name}/verify"), &["verify", &certificate, &model], 0);
        }
    }
}

criterion_group!(benches, families);
criterion_main!(benches);
