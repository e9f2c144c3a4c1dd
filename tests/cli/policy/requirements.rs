//! Instances, tenants, duties and walls.

use super::Setup;
use crate::check::sketch::pnml;
use crate::check::{expected, graded};
use serde_json::json;

const BIDDERS: &str = "[[requirement]]\nkind = 'instance-isolation'\nsubject = 'Bidder'\nshared = ['Ticket']\n";

#[test]
fn one_bidder_becomes_the_net_of_table_5_3() {
    for classification in ["static", "dynamic"] {
        let (_, certificate) =
            Setup::auction(BIDDERS).check(&["--classification", classification, "--engine", "explicit"]);
        let expected = expected("auction-two-bidders", classification);
        assert_eq!((graded(&certificate), &certificate["states"]), (graded(&expected), &expected["states"]));
    }
}

#[test]
fn a_third_instance_hides_who_took_the_ticket() {
    let breaches = Setup::auction(&format!("{BIDDERS}instances = 3")).breaches(&["--classification", "static"]);
    let strong = |target| format!("instance-isolation:Bidder StrongUsage ClaimTicket {target} place_11");
    assert_eq!(breaches, [strong("ClaimTicket2"), strong("ClaimTicket3")]);
}

#[test]
fn instances_leak_only_through_what_they_share() {
    let net = pnml("a d.log", &["note User: a =d.log:write -> b", "view User: b =d.log:read -> c"]);
    let policy = "[[requirement]]\nkind = 'instance-isolation'\nsubject = 'User'\n";
    assert_eq!(Setup::new(&net, policy).check(&[]).0, 0);
    let leaks = Setup::new(&net, &format!("{policy}shared = 'log'")).leaks();
    assert!(leaks.contains(&"StrongCausal note view2".to_owned()), "{leaks:?}");
    let leaks = Setup::new(&net, &format!("{policy}shared = 'a'")).leaks();
    assert!(leaks.contains(&"StrongUsage note note2 a".to_owned()), "{leaks:?}");
}

#[test]
fn requirements_and_tables_are_certified_each_on_its_own() {
    let setup = Setup::auction(&format!("data.H = 'High'\n{BIDDERS}name = 'fair'"));
    let breaches = setup.breaches(&["--classification", "static", "--criteria", "WeakCond,WeakUsage"]);
    assert_eq!(
        breaches,
        ["labels WeakCond H ReceiveStatus Branch2", "fair:Bidder WeakUsage ClaimTicket ClaimTicket2 place_11"]
    );
}

#[test]
fn tenants_are_isolated_in_every_direction() {
    let transitions = [
        "a_use TenantA: a =d.own:read -> a2",
        "b_use TenantB: b server -> b2",
        "c_use TenantC: c server -> c2",
        "c_peek TenantC: =e.stored:read ->",
        "backup Platform: =d.own:read =e.stored:read ->",
    ];
    let policy = "[[requirement]]\nkind = 'tenants'\nsubjects = ['Tenant*']\ndata = { TenantA = ['stored'] }";
    let setup = Setup::new(&pnml("a b c server d.own e.stored", &transitions), policy);
    let expected = [
        "tenants:TenantA NoRead stored c_peek",
        "tenants:TenantB StrongUsage b_use c_use server",
        "tenants:TenantC StrongUsage c_use b_use server",
    ];
    assert_eq!(setup.breaches(&["--criteria", "NoRead,StrongUsage"]), expected);
}

#[test]
fn duties_conflict_only_within_one_run_of_one_subject() {
    let policy = "[[requirement]]\nkind = 'separation-of-duty'\nactivities = [['order*'], ['approve*']]";
    let crossed = ["order_a Ann: s -> p", "approve_b Bob: p -> e", "order_b Bob: s -> q", "approve_a Ann: q -> e"];
    let setup = Setup::new(&pnml("s", &crossed), policy);
    assert_eq!(setup.check(&[]).0, 0);
    let converted = crate::support::ifcert(&["convert", &setup.model, "--policy", &setup.policy]);
    assert!(converted.code == 2 && converted.stderr.contains("no labelling"), "{}", converted.stderr);
    let (code, certificate) =
        Setup::new(&pnml("s", &[&crossed[..], &["hurry Bob: p -> q"]].concat()), policy).check(&[]);
    assert_eq!((code, graded(&certificate)), (1, vec!["SeparationOfDuty order_a approve_a Ann".to_owned()]));
    let run = ["order_a", "hurry", "approve_a"].map(|id| json!({"transition": id, "mode": 0}));
    assert_eq!(certificate["violations"][0]["witness"]["run"], json!(run));
    Setup::new(&pnml("s", &["order: s -> p", "approve Bob: p -> e"]), policy)
        .assert_refused("policy.toml:1", "nobody performs");
}

#[test]
fn a_wall_follows_copies_unless_a_downgrader_makes_them() {
    let transitions =
        ["sum Bob: s =d.bankA:read -> p.memo", "skim Ann: p.memo:read -> q", "advise Ann: t =e.bankB:read -> u"];
    let net = pnml("s t d.bankA e.bankB", &transitions);
    let policy = "[[requirement]]\nkind = 'chinese-wall'\ndata = ['bank*']\n";
    assert_eq!(Setup::new(&net, policy).leaks(), ["ChineseWall bankA bankB Ann"]);
    assert!(Setup::new(&net, policy).run(&[]).stdout.contains("Ann can learn of both 'bankA' and 'bankB' in one run."));
    assert_eq!(Setup::new(&net, &format!("{policy}subjects = ['Bob']")).check(&[]).0, 0);
    assert_eq!(Setup::new(&net, &format!("activities.sum = 'Downgrade'\n{policy}")).check(&[]).0, 0);
}
