//! Policies at scale: a line for every transition, many tenants, many instances, and a conflict.

mod common;

use common::support::{Scratch, ifcert};
use criterion::{Criterion, criterion_group, criterion_main};

fn policies(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let family = |name: &str, size: &str| {
        let path = scratch.path(&format!("{name}-{size}.pnml"));
        assert_eq!(ifcert(&["generate", name, size, "-o", &path]).code, 0);
        path
    };
    let mut bench = |name: &str, model: &str, policy: &str, code| {
        let policy = scratch.file("policy.toml", policy);
        common::bench(criterion, name, &["check", model, "--policy", &policy, "--format", "json"], code);
    };
    let requirement = |kind: &str, terms: &str| format!("[[requirement]]\nkind = '{kind}'\n{terms}");
    let large = family("isolated", "1200");
    let lines = ifcert(&["policy", "init", &large]).stdout;
    let names = lines.replace("\n# \"", "\n\"").replace("= \"High\"    # transition", "= \"Low\"");
    bench("a line for each transition", &large, &names[..names.find("[performers]").unwrap()], 1);
    let shared = family("shared", "8");
    bench("8 tenants", &shared, &requirement("tenants", "subjects = 'T*'"), 1);
    let unlabelled = "subjects.'*' = 'neutral'\ndata.'*' = 'neutral'\nactivities.'*' = 'neutral'\n";
    let wall = requirement("chinese-wall", "data = 'Job*'");
    bench("a wall with 8 sides", &shared, &format!("{unlabelled}{wall}"), 1);
    let bidders = requirement("instance-isolation", "subject = 'Bidder'\nshared = 'Ticket'\ninstances = 100");
    bench("100 bidders", "models/auction-highest-bid.pnml", &bidders, 1);
}

criterion_group!(benches, policies);
criterion_main!(benches);
