//! The policy file: its tables, levels and waivers, and `policy init`.

mod matrix;
mod processes;
mod requirements;
mod schemas;

use crate::check::sketch::pnml;
use crate::check::{leaks, note_codes};
use crate::support::{Output, Scratch, ifcert};
use serde_json::{Value, json};

/// A model and its policy in a folder of their own.
pub struct Setup {
    folder: Scratch,
    model: String,
    policy: String,
}

impl Setup {
    pub fn new(model: &str, policy: &str) -> Self {
        let folder = Scratch::new();
        Self { model: folder.file("model.xml", model), policy: folder.file("policy.toml", policy), folder }
    }

    fn auction(policy: &str) -> Self {
        Self::new(include_str!("../../cases/auction-highest-bid.pnml"), policy)
    }

    pub fn run(&self, flags: &[&str]) -> Output {
        ifcert(&[&["check", &self.model, "--policy", &self.policy], flags].concat())
    }

    pub fn check(&self, flags: &[&str]) -> (i32, Value) {
        let output = self.run(&[&["--format", "json"], flags].concat());
        (output.code, output.json())
    }

    fn leaks(&self) -> Vec<String> {
        leaks(&self.check(&[]).1)
    }

    /// Each violation with its requirement, in the certificate's order.
    fn breaches(&self, flags: &[&str]) -> Vec<String> {
        let fields = ["requirement", "criterion", "source", "target", "via"];
        let line = |entry: &Value| fields.iter().filter_map(|&f| entry[f].as_str()).collect::<Vec<_>>().join(" ");
        self.check(flags).1["violations"].as_array().unwrap().iter().map(line).collect()
    }

    #[track_caller]
    fn assert_refused(&self, place: &str, cause: &str) {
        let Output { code, stdout, stderr } = self.run(&[]);
        assert_eq!((code, stdout.as_str()), (2, ""), "{stderr}");
        assert!(stderr.contains(&format!("{place}: ")) && stderr.contains(cause), "{place}, {cause}: {stderr}");
    }
}

#[test]
fn the_tables_label_a_net_that_has_no_subjects() {
    let net = pnml("a", &["t_approve: a -> b", "t_publish: b -> c", "t_bid1: c -> d"]);
    let policy = "[subjects]\nBidder = 'low'\n[performers]\n't_bid*' = 'Bidder'\n[activities]\n'*approve' = 'HIGH'\n";
    assert_eq!(Setup::new(&net, policy).leaks(), ["StrongCausal t_approve t_bid1", "WeakCausal t_approve t_bid1"]);
    let (code, certificate) = Setup::new(&net, &format!("{policy}t_publish = 'Downgrade'")).check(&[]);
    assert_eq!((code, &certificate["downgraders"]), (0, &json!(["t_publish"])));
    assert_eq!(certificate["policy"][0]["sha256"].as_str().unwrap().len(), 64);
}

#[test]
fn the_policy_overrules_the_model_and_the_more_precise_name_wins() {
    let conditional = ["StrongCond H ReceiveStatus Branch2", "WeakCond H ReceiveStatus Branch2"];
    assert_eq!(Setup::auction("[subjects]\nAuctionHost = 'neutral'").leaks(), conditional);
    assert_eq!(Setup::auction("[subjects]\n'*' = 'High'\n'Auction*' = 'neutral'\nBidder = 'Low'").leaks(), conditional);
}

#[test]
fn corrections_reach_the_model() {
    let policy = "subjects.AuctionHost = 'neutral'\n[decisions]\n'Branch*' = []\n[reads]\nReceiveConf = ['H']";
    assert_eq!(Setup::auction(policy).leaks(), ["NoRead H ReceiveConf"]);
}

#[test]
fn a_misspelt_performer_is_pointed_out() {
    let (_, certificate) = Setup::auction("performers.ReceiveStatus = 'Bider'").check(&[]);
    assert!(note_codes(&certificate).contains(&"new-subject"));
}

#[test]
fn a_broken_policy_is_refused_by_line_and_cause() {
    let faults = [
        ("[subjects]\n\nBider = 'Low'", 3, "no subject is called 'Bider'; the nearest is 'Bidder'"),
        ("[data]\nTiket = 'High'", 2, "the nearest is 'Ticket'"),
        ("[activities]\n'Nothing*' = 'High'", 2, "no activity is called 'Nothing*'"),
        ("[data]\nH = 'Hihg'", 2, "the nearest is 'High'"),
        ("[data]\nH = 'Downgrade'", 2, "only an activity"),
        ("[data]\nH = High", 2, "quotes"),
        ("[data]\nH = 3", 2, "must be a text"),
        ("[data]\nH = 'High'\nH = 'Low'", 3, "twice"),
        ("\n[subject]\nBidder = 'Low'", 2, "the nearest is 'subjects'"),
        ("[subjects]\n'B*' = 'Low'\n'*r' = 'High'", 3, "disagree"),
        ("format = 2", 1, "format 1"),
        ("<pnml/>", 1, "XML"),
        ("[levels]\na = ['b']\nb = ['a']", 3, "each below the other"),
        ("[levels]\na = ['c']", 2, "no level is called 'c'"),
        ("[[requirement]]\nmatrix = 'm.csv'", 1, "lacks 'kind'"),
        ("[[requirement]]\nkind = 'acess-matrix'", 2, "the nearest is 'access-matrix'"),
        ("[[requirement]]\nkind = 'access-matrix'\nmatrix = 'absent.csv'", 3, "absent.csv"),
        ("[[requirement]]\nkind = 'instance-isolation'\nsubject = 'Bidder'\nshard = []", 4, "the nearest is 'shared'"),
        ("[[requirement]]\nkind = 'instance-isolation'\nsubject = 'Bidder'\nshared = ['Tiket']", 4, "'Ticket'"),
        ("[[requirement]]\nkind = 'instance-isolation'\nsubject = 'Bidder'\ninstances = 1", 4, "from 2"),
        ("[[requirement]]\nkind = 'tenants'\nsubjects = ['Bidder']", 3, "at least two"),
        ("[[requirement]]\nkind = 'separation-of-duty'\nactivities = ['Bid', 'B*']", 3, "on two of the sides"),
        ("[[waiver]]\nsource = 'H'", 1, "lacks 'reason'"),
        ("[[waiver]]\nreason = 'all is well'", 1, "needs a 'source'"),
    ];
    for (policy, line, cause) in faults {
        Setup::auction(policy).assert_refused(&format!("policy.toml:{line}"), cause);
    }
}

#[test]
fn a_partial_order_is_checked_cut_by_cut() {
    let readers = ["hr_pay Hr: =d.pay:read ->", "hr_plan Hr: =e.plan:read ->", "hr_menu Hr: =f.menu:read ->"];
    let net = pnml(
        "d.pay e.plan f.menu",
        &[&readers[..], &["all Board: =d.pay:read =e.plan:read ->", "web Web: =f.menu:read ->"]].concat(),
    );
    let policy = "[levels]\npublic = []\nstaff = ['public']\nhr = ['staff']\nfinance = ['staff']\nboard = ['hr', 'finance']\n\
        [subjects]\nHr = 'hr'\nBoard = 'board'\nWeb = 'public'\n[data]\npay = 'hr'\nplan = 'finance'\nmenu = 'staff'";
    assert_eq!(
        Setup::new(&net, policy).breaches(&[]),
        ["level:staff NoRead menu web", "level:finance NoRead plan hr_plan"]
    );
}

#[test]
fn a_waived_leak_stays_in_the_certificate_and_only_new_ones_fail() {
    let waiver = "[[waiver]]\ncriterion = 'StrongCond'\nsource = 'H'\ntarget = 'Receive*'\nreason = 'accepted'\n";
    let setup = Setup::auction(waiver);
    let (code, certificate) = setup.check(&["--classification", "static"]);
    assert_eq!((code, &certificate["verdict"]), (0, &json!("holds")));
    let reasons: Vec<_> = certificate["violations"].as_array().unwrap().iter().map(|entry| &entry["waived"]).collect();
    assert_eq!(reasons, ["accepted", "accepted"]);
    assert_eq!(setup.run(&["--classification", "static"]).stdout.matches("but for what is waived").count(), 2);
    assert_eq!(setup.check(&[]).0, 1, "dynamic labels find leaks that it does not cover");
    let (code, certificate) = Setup::auction(&waiver.replace("'H'", "'Bid'")).check(&["--classification", "static"]);
    assert_eq!(code, 1);
    assert!(note_codes(&certificate).contains(&"unused-waiver"));
}

#[test]
fn a_starting_policy_changes_nothing_and_each_of_its_lines_is_valid() {
    let setup = Setup::auction("");
    let before = setup.leaks();
    assert_eq!(ifcert(&["policy", "init", &setup.model, "-o", &setup.policy]).code, 0);
    assert_eq!(setup.leaks(), before);
    let policy = std::fs::read_to_string(&setup.policy).unwrap();
    assert!(policy.contains("# \"Branch1\" = [\"H\"]") && policy.contains("\n\"Bidder\" = \"Low\""), "{policy}");
    assert_eq!(Setup::auction(&policy.replace("\n# \"", "\n\"")).run(&[]).code, 1);
    assert_eq!(
        ifcert(&["policy", "init", &setup.model, "-o", &setup.policy]).code,
        2,
        "an edited policy is not replaced"
    );
}
