//! What a page says and draws, as far as that shows without a browser.

use crate::support::{Scratch, ifcert};
use serde_json::Value;

const LOAN: [&str; 3] = ["models/loan.bpmn", "--policy", "models/loan.toml"];

fn page(arguments: &[&str]) -> String {
    let output = ifcert(&[&["check", "--format", "html"], arguments].concat());
    assert!(output.code < 2, "{}", output.stderr);
    output.stdout
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap_or_else(|| panic!("no {start}")).0
}

fn data(page: &str) -> Value {
    serde_json::from_str(between(page, r#"type="application/json">"#, "</script>")).unwrap()
}

fn first_sheet(page: &str) -> String {
    data(page)["sheets"][0]["svg"].as_str().unwrap().to_owned()
}

#[test]
fn a_pass_says_first_what_was_protected() {
    let page = page(&["models/loan-repaired.bpmn", "--policy", "models/loan.toml"]);
    let briefing = between(&page, r#"<dl id="briefing">"#, "</dl>");
    for (topic, name) in [("Secret", "Watchlist"), ("Kept from", "Applicant"), ("Released", "Decide on loan")] {
        assert!(between(briefing, &format!("<dt>{topic}</dt>"), "</div>").contains(name), "{briefing}");
    }
    let sheet = first_sheet(&page);
    for symbol in ["mark-secret", "mark-observer", "mark-release", "i-parallel", "i-exclusive"] {
        assert!(
            sheet.contains(&format!("href=\"#{symbol}\"")) && page.contains(&format!("id=\"{symbol}\"")),
            "{symbol}"
        );
    }
}

#[test]
fn a_pass_that_may_be_empty_is_not_green() {
    let scratch = Scratch::new();
    let page = page(&["models/loan.bpmn", "--policy", &scratch.file("p.toml", "subjects.Applicant = 'Low'")]);
    assert!(page.contains(r#"<header class="doubtful">"#) && page.contains("Nothing is labelled High."));
}

#[test]
fn the_first_screen_gives_reasons_questions_and_changes() {
    let topic = |page: &str, title: &str| between(page, &format!("<dt>{title}</dt>"), "</div>").to_owned();
    let scratch = Scratch::new();
    let (repaired, baseline) = ("models/loan-repaired.bpmn", scratch.path("baseline.json"));
    let known = page(&[&LOAN[..], &["--also", &baseline]].concat());
    assert!(topic(&known, "Released").contains("The answer may depend on the report."));
    assert!(topic(&known, "Ruled out by the policy").contains("The bureau always answers."));
    let same = page(&[&LOAN[..], &["--baseline", &baseline]].concat());
    assert!(topic(&same, "Since the baseline").contains("0 new, 2 unchanged, 0 fixed") && same.contains("(unchanged)"));
    let fixed =
        page(&[repaired, LOAN[1], LOAN[2], "--baseline", &baseline, "--evidence", "--also", &scratch.path("c.json")]);
    assert!(fixed.contains("0 new, 0 unchanged, 2 fixed") && fixed.contains("<h2>Fixed since the baseline"));
    assert!(topic(&fixed, "Evidence").contains("It was made"));
    let empty = scratch.file("p.toml", "subjects.Applicant = 'Low'");
    let asked = ifcert(&["check", repaired, "--policy", &empty, "--strict", "--format", "html"]).stdout;
    assert!(topic(&asked, "Still asked").contains("What is secret?"));
}

#[test]
fn a_pass_of_tenants_marks_each_as_secret_and_observer() {
    let sheet = first_sheet(&page(&["models/platform-repaired.bpmn", "--policy", "models/platform.toml"]));
    assert_eq!(sheet.matches("#mark-both").count(), 2, "{sheet}");
}

#[test]
fn flows_and_advice_stand_on_the_diagram() {
    let flows = ifcert(&["flows", LOAN[0], "--format", "html"]).stdout;
    assert!(!flows.contains(r#"<header class="holds">"#) && flows.contains(r#"<td class="word-1">infers"#));
    let tags = |page: &str| {
        data(page)["findings"].as_array().unwrap().iter().map(|own| own["tags"].to_string()).collect::<String>()
    };
    assert!(["datum", "reads", "infers"].iter().all(|tag| tags(&flows).contains(tag)));

    let scratch = Scratch::new();
    let policy = scratch.file("p.toml", "subjects.Applicant = 'Low'\ndata.'Credit report' = 'High'");
    let advice = ifcert(&["advise", "models/loan-repaired.bpmn", "--policy", &policy, "--format", "html"]).stdout;
    assert!(advice.contains(r#"<p class="quoted">[[release]]"#) && tags(&advice).contains("release"));
}

#[test]
fn the_way_leads_from_the_secret_through_its_decision_to_the_observer() {
    let page = page(&LOAN);
    let way = data(&page)["findings"][0]["way"].as_array().unwrap().clone();
    let tagged: Vec<_> =
        way.iter().filter_map(|station| Some((station["tag"].as_str()?, station["assumed"] == true))).collect();
    assert_eq!(tagged, [("secret", false), ("decides", true), ("observer", false)]);
    assert!(between(&page, r#"<ol class="stations""#, "</ol>").contains("<b>decides</b> On the watchlist?"));
}

#[test]
fn the_learner_of_a_copy_learns_about_its_original() {
    let page = page(&["models/platform.bpmn", "--policy", "models/platform.toml"]);
    assert!(
        page.contains("<td>Tenant B<td>Job A, through Report B<td>Tenant A<td>"),
        "{}",
        between(&page, "learns\">", "</table>")
    );
}

#[test]
fn bpel_is_a_flow_in_which_only_what_started_has_happened() {
    let files = ["models/course-registration.bpel", "models/course-administration.bpel"];
    let page = page(&[files[0], files[1], "--policy", "models/course-registration.toml"]);
    let sheet = first_sheet(&page);
    assert!(["i-parallel", "i-error", "edge message", "frame subprocess"].iter().all(|part| sheet.contains(part)));
    for step in data(&page)["steps"].as_array().unwrap() {
        let text = step["text"].as_str().unwrap();
        let never_ran = ["is skipped", "is aborted", "(internal step)"].iter().any(|end| text.ends_with(end));
        assert_eq!(step["leaves"] == "done", !never_ran, "{text}");
    }
}

/// The loan without its coordinates.
fn bare_loan(scratch: &Scratch) -> String {
    let text = std::fs::read_to_string(LOAN[0]).unwrap();
    let bare = regex::Regex::new(r"(?s)<(\w+:)?BPMNDiagram.*BPMNDiagram>").unwrap().replace(&text, "");
    assert!(!bare.contains("BPMNShape"));
    scratch.file("bare.bpmn", &*bare)
}

#[test]
fn a_diagram_without_coordinates_gets_all_its_shapes_and_lanes() {
    let scratch = Scratch::new();
    let ids = |page: &str| {
        let mut ids: Vec<_> = first_sheet(page)
            .split("data-id=\"")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect();
        ids.sort();
        ids
    };
    assert_eq!(ids(&page(&[&bare_loan(&scratch), LOAN[1], LOAN[2]])), ids(&page(&LOAN)));
}

#[test]
fn the_users_file_comes_back_with_nothing_but_the_findings_added() {
    let scratch = Scratch::new();
    let (once, twice) = (scratch.path("once.bpmn"), scratch.path("twice.bpmn"));
    assert_eq!(ifcert(&["check", LOAN[0], LOAN[1], LOAN[2], "-o", &once]).code, 1);
    let marked = std::fs::read_to_string(&once).unwrap();
    assert!(marked.contains(r##"color:border-color="#b3261e""##) && marked.contains("1. StrongCond: Applicant learns"));
    let ours = regex::Regex::new(r#"\n *<[^\n]*"ifcert_[^\n]*| (xmlns:color|color:[\w-]+)="[^"]*""#).unwrap();
    assert_eq!(ours.replace_all(&marked, ""), std::fs::read_to_string(LOAN[0]).unwrap());
    assert_eq!(ifcert(&["check", &once, LOAN[1], LOAN[2], "--also", &twice]).code, 1);
    assert_eq!(std::fs::read_to_string(&twice).unwrap(), marked);

    let laid_out = ifcert(&["check", &bare_loan(&scratch), LOAN[1], LOAN[2], "--format", "bpmn"]).stdout;
    assert_eq!(laid_out.matches("bpmnElement=").count(), marked.matches("bpmnElement=").count());
    let refused = ifcert(&["check", super::LEAKY, "-o", &scratch.path("net.bpmn")]);
    assert!(refused.code == 2 && refused.stderr.contains("only a BPMN model"), "{}", refused.stderr);
}

#[test]
fn a_file_comes_back_in_its_own_encoding() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(LOAN[0]).unwrap().replace("Investigate", "Prüfe");
    let latin = text.replace("UTF-8", "ISO-8859-1").chars().map(|letter| letter as u8).collect();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (bytes, word) in [
        (latin, b"Pr\xfcfe".to_vec()),
        (wide(&format!("\u{feff}{text}")), wide("Prüfe")),
        (format!("\u{feff}{text}").into_bytes(), "Prüfe".into()),
    ] {
        let (model, marked) = (scratch.file("in.bpmn", &bytes), scratch.path("out.bpmn"));
        assert_eq!(ifcert(&["check", &model, LOAN[1], LOAN[2], "-o", &marked]).code, 1);
        let back = std::fs::read(&marked).unwrap();
        assert!(back.starts_with(&bytes[..30]) && back.windows(word.len()).any(|part| part == word));
        assert_eq!(ifcert(&["check", &marked, LOAN[1], LOAN[2]]).code, 1);
    }
}
