//! Tables, mappings and mediator programs.

use super::{SAFE, START, expect, replay, take};
use crate::support::{Output, Scratch};

const MAPPING: &str = r#"
allowed = { status = 200 }
denied = { status = "40*" }

[constants]
keepers = ["ann"]
code = 42

[tables.people]
1000 = "ann"
"*" = "guest"

[[rule]]
when = { path = { regex = '^/take/(?<coins>\d+)$' } }
event = "take"
params = { who = "${user.id|people}", amount = "${coins}", entered = 0 }

[[rule]]
when = { path = ["/health", "/static/*"] }
ignore = true
"#;

fn mapped(mapping: &str, lines: &[&str]) -> Output {
    replay(SAFE, lines, &["--mapping", &Scratch::new().file("rules.toml", mapping)])
}

#[test]
fn a_mapping_reads_json_and_csv_alike() {
    let json = [
        r#"{"path": "/take/2", "user": {"id": 1000}, "status": 200}"#,
        r#"{"path": "/static/logo"}"#,
        r#"{"path": "/take/2", "user": {"id": 7}, "status": 403}"#,
    ];
    let csv = ["Requests", "path;user.id;status", "/take/2;1000;200", "/health;;", "/take/2;7;403"];
    expect(&mapped(MAPPING, &json), 0, &[r#""steps": 2"#]);
    expect(&mapped(MAPPING, &csv), 0, &[r#""steps": 2"#]);
}

#[test]
fn a_mapping_drops_nothing_silently() {
    let row = |row| mapped(MAPPING, &["path,user.id,status", row]);
    expect(&row("/admin,1000,200"), 2, &["trace:2: no rule"]);
    expect(&row("/take/1,1000,500"), 2, &["trace:2: ", "neither"]);
    expect(&row("/take/1,,200"), 1, &["missing-parameter"]);
    expect(&row("/health,,"), 3, &["no operation"]);
    expect(&mapped(&MAPPING.replace("|people", "|peple"), &[]), 2, &["rules.toml:13: ", "the nearest is 'people'"]);
    expect(&mapped(&MAPPING.replace("ignore", "skip"), &[]), 2, &["rules.toml:20: "]);
}

#[test]
fn a_rule_that_ignores_the_rest_leaves_the_first_state_alone() {
    let lines =
        [r#"{"state": {"day": true, "coins": 1}}"#, r#"{"path": "/take/2", "user": {"id": 1000}, "status": 200}"#];
    expect(&mapped(&format!("{MAPPING}[[rule]]\nignore = true"), &lines), 1, &["wrong-grant"]);
}

#[test]
fn a_table_of_events_needs_no_mediator() {
    let scratch = Scratch::new();
    let start = scratch.file("start.json", START);
    let table = |lines: &[&str]| replay(SAFE, lines, &["--initial", &start]);
    let wide = [
        "\u{feff}Event\tWho\tamount\tentered\tAllowed\tnote\r",
        "take\tann\t1\t0\tTRUE\t\"two\r\nlines\"\r",
        "\t\t\r",
        "dusk\t\t\t\tyes\r",
    ];
    expect(&table(&wide), 0, &[r#""steps": 2"#]);
    expect(
        &table(&["event,params,allowed", r#"take,"{""who"": ""bob"", ""amount"": 1, ""entered"": 0}",true"#]),
        1,
        &["wrong-grant"],
    );
    expect(&table(&["event,allowed,note", "dusk,true,\"open", "dusk,true,"]), 2, &["trace:2: a quote is never closed"]);
    expect(&table(&["event,allowed,note", "dusk,true,5\" disk", "dusk,true,3\" disk"]), 2, &["trace:2: a quote"]);
    expect(&table(&["event,allowed", "dusk,true,more"]), 2, &["trace:2: the row has 3 cells"]);
    expect(&table(&["event,allowed", "dusk,perhaps"]), 2, &["trace:2: ", "perhaps"]);
}

#[test]
fn a_program_answers_each_record_with_any_number_of_steps() {
    let lines = [START, r#"{"noise": 1}"#, r#"{"twice": 1}"#];
    let step = take("ann", 3, 0, true);
    let output =
        replay(SAFE, &lines, &["--mediator", &format!("sed -e 's/.*noise.*/[]/' -e 's/.*twice.*/[{step},{step}]/'")]);
    expect(&output, 1, &[]);
    assert_eq!((&output.json()["steps"], &output.json()["violations"][0]["line"]), (&2.into(), &3.into()));
}

#[test]
fn a_mediator_that_dies_or_hangs_never_makes_a_trace_pass() {
    let through = |command, patience| {
        replay(
            SAFE,
            &[START, &take("ann", 1, 0, true), &take("ann", 1, 0, true)],
            &["--mediator", command, "--mediator-timeout", patience],
        )
    };
    expect(&through("cat", "60"), 0, &[]);
    expect(&through("head -n 2", "60"), 3, &["trace:3: the mediator ended"]);
    expect(&through("cat; exit 7", "60"), 3, &["the mediator failed", "7"]);
    expect(&through("./no-such-mediator", "60"), 3, &["the mediator ended"]);
    expect(&through("sleep 60", "0.2"), 3, &["hangs"]);
    expect(&through("cat; sleep 60", "0.2"), 3, &["hangs"]);
    expect(&through("echo nonsense", "60"), 2, &["trace:1: in the mediator's answer"]);
    expect(&through("cat; echo []", "60"), 2, &["more lines"]);
}

#[test]
fn a_system_call_is_neither_dropped_nor_taken_in_part() {
    let rules = |who: &str| {
        format!(
            "allowed = {{ error = '' }}\nconstants = {{ keepers = ['ann'], code = 42 }}\n[[rule]]\nevent = 'take'\n\
             when = {{ 'args.0' = {{ regex = '(?<all>(?<first>...)\\w*)' }} }}\n\
             params = {{ who = '${{{who}}}', amount = 1, entered = 0 }}"
        )
    };
    expect(&mapped(&rules("args.0"), &[r#"take("ann") = 0"#]), 0, &[]);
    expect(&mapped(&rules("args.0"), &[r#"take("ann") = 0"#, r#"take("ann" <unfinished ...>"#]), 1, &[]);
    let cut = [r#"take("annab"...) = 0"#];
    expect(&mapped(&rules("args.0"), &cut), 2, &["cut the string in 'args.0'"]);
    expect(&mapped(&rules("all"), &cut), 2, &["cut the string in 'all'"]);
    expect(&mapped(&rules("first"), &cut), 0, &[]);
}

#[test]
fn a_key_that_stands_twice_is_refused() {
    for line in [r#"{"event": "dusk", "allowed": false, "allowed": true}"#, r#"{"params": {"who": 1, "who": 2}}"#] {
        expect(&replay(SAFE, &[START, line], &[]), 2, &["trace:2", "stands twice"]);
    }
}
