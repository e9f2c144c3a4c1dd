//! The diagrams in `models/`.

use super::violations;
use crate::support::ifcert;

fn check(model: &str, policy: &str, classification: &str) -> Vec<String> {
    let (model, policy) = (format!("models/{model}.bpmn"), format!("models/{policy}.toml"));
    let output =
        ifcert(&["check", &model, "--policy", &policy, "--classification", classification, "--format", "json"]);
    let found = violations(&output.json());
    assert_eq!(output.code, i32::from(!found.is_empty()));
    found
}

#[test]
fn the_auction_gives_the_tables_of_the_thesis() {
    let table_5_2 = ["StrongCond HighestBid ReceiveStatus Branch2", "WeakCond HighestBid ReceiveStatus Branch2"];
    assert_eq!(check("auction", "auction-secrecy", "static"), table_5_2);
    let table_5_3 = ["StrongUsage ClaimTicket ClaimTicket2 Ticket", "WeakUsage ClaimTicket ClaimTicket2 Ticket"];
    assert_eq!(check("auction", "auction-isolation", "static"), table_5_3);
}

#[test]
fn the_loan_tips_off_the_applicant_until_it_is_repaired() {
    assert!(check("loan", "loan", "dynamic").contains(&"StrongCond Watchlist Applicant IsListed".to_owned()));
    assert!(check("loan-repaired", "loan", "dynamic").is_empty());
}

#[test]
fn the_platform_leaks_through_its_cache_until_it_is_repaired() {
    assert!(check("platform", "platform", "dynamic").contains(&"NoRead ReportB GotB".to_owned()));
    assert!(check("platform-repaired", "platform", "dynamic").is_empty());
}

#[test]
fn all_are_sound() {
    for model in ["auction", "loan", "loan-repaired", "platform", "platform-repaired"] {
        assert_eq!(ifcert(&["sound", &format!("models/{model}.bpmn")]).code, 0, "{model}");
    }
}
