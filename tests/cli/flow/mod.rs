//! The symbolic engine on nets that no explicit search can finish.

mod landscapes;
mod slices;

use crate::check::{check, graded};
use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

fn certify(family: &str, size: usize, flags: &[&str]) -> (i32, Value) {
    let scratch = Scratch::new();
    let model = scratch.path("n.pnml");
    assert_eq!(ifcert(&["generate", family, &size.to_string(), "--shuffle", "1", "-o", &model]).code, 0);
    check(&[&[model.as_str()], flags].concat())
}

#[test]
fn every_tenant_of_a_shared_platform_learns_of_the_high_one() {
    let (code, certificate) = certify("shared", 12, &[]);
    let of_tenant = |tenant| {
        [
            format!("StrongCausal T0.Submit T{tenant}.Collect possible"),
            format!("StrongUsage T0.Submit T{tenant}.Collect workers temporary"),
        ]
    };
    let mut expected: Vec<_> = (1..12).flat_map(of_tenant).collect();
    expected.sort();
    assert_eq!((code, graded(&certificate)), (1, expected));
}

#[test]
fn like_tenants_get_the_answers_that_each_would_get_alone() {
    let scratch = Scratch::new();
    let policy = scratch.file("p.toml", "[[requirement]]\nkind = 'tenants'\nsubjects = ['T*']\n");
    let (code, shared) = certify("shared", 5, &["--policy", &policy]);
    let (_, alone) = certify("shared", 5, &["--policy", &policy, "--without", "symmetry"]);
    assert_eq!((code, graded(&shared).len(), graded(&shared)), (1, 40, graded(&alone)));
    let work = |certificate: &Value| certificate["statistics"]["work"].as_u64().unwrap();
    assert!(3 * work(&shared) < work(&alone), "{} {}", shared["statistics"], alone["statistics"]);
}

#[test]
fn a_worker_for_each_tenant_is_secure_in_one_pool_or_in_many() {
    for family in ["provisioned", "isolated"] {
        let (code, certificate) = certify(family, 30, &[]);
        assert_eq!((code, &certificate["complete"]), (0, &json!(true)), "{family}");
    }
}

#[test]
fn the_witness_of_a_long_chain_has_no_step_to_spare() {
    let (code, certificate) = certify("supply", 60, &[]);
    let expected = ["StrongCond Price Receive Accept deferrable", "WeakCond Price Receive Accept deferrable"];
    assert_eq!((code, graded(&certificate)), (1, expected.map(String::from).into()));
    assert_eq!(certificate["violations"][0]["witness"]["run"].as_array().unwrap().len(), 62);
}

#[test]
fn a_limit_ends_a_fixpoint_that_would_not() {
    // In the file's shuffled order, a variable to a level, the diagram grows exponentially.
    for limit in [["--timeout", "1"], ["--memory", "40"]] {
        let without = "search,walks,renumbering,race,groups";
        let (code, certificate) = certify("ring", 100, &["--without", without, limit[0], limit[1]]);
        assert_eq!((code, &certificate["verdict"]), (3, &json!("unknown")));
        assert!(certificate["reason"].as_str().unwrap().contains(limit[0]), "{}", certificate["reason"]);
    }
}
