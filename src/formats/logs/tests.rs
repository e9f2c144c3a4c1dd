//! Each form of log on a small text, and what is said of broken ones.

use super::*;

#[derive(Default)]
struct Heard(Vec<String>);

impl Listener for Heard {
    fn knows(&self, name: &str) -> bool {
        ["a", "é", "f(x, y)", "event", "b+start"].contains(&name)
    }

    fn event(&mut self, entry: &Entry) -> ControlFlow<()> {
        let mark = if entry.lifecycle == Lifecycle::Complete { "" } else { "~" };
        self.0.push(format!("{}/{}{mark}", entry.case, entry.activity));
        ControlFlow::Continue(())
    }

    fn close(&mut self, _: &str) {}
}

fn heard(bytes: &[u8]) -> std::result::Result<String, String> {
    let mut heard = Heard::default();
    read("log", bytes, &Options::default(), &Budget::default(), &mut heard).map_err(|e| e.to_string())?;
    Ok(heard.0.join(" "))
}

#[test]
fn every_form_of_one_log_reads_alike() {
    let xes = |name: &str| {
        let event = |name| format!(r#"<event><string key="concept:name" value="{name}"/></event>"#);
        let trace = |id, name| format!(r#"<trace><string key="concept:name" value="{id}"/>{}</trace>"#, event(name));
        format!(
            r#"<log><global><string key="concept:name" value="x"/></global>{}{}</log>"#,
            trace(1, "a"),
            trace(2, name)
        )
    };
    let latin = format!(r#"<?xml version="1.0" encoding="ISO-8859-1"?>{}"#, xes("é"));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, xes("&#233;").as_bytes()).unwrap();
    for bytes in [
        b"case,activity\n1,a\n2,\xc3\xa9".to_vec(),
        "Orders;;\r\n\r\n\"Activity\";Note;CASE ID\r\n a ;\"x;\ny\";1\r\n;;\r\né;;2\r\n".into(),
        "sep=|\rcase:concept:name|concept:name\r1|a\r2|é\r".into(),
        "\u{feff}case\tevent\n1\ta\n2\té\n".encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "1,a\n\n2\té\n".into(),
        latin.chars().map(|c| c as u8).collect(),
        packed.finish().unwrap(),
    ] {
        assert_eq!(heard(&bytes).as_deref(), Ok("1/a 2/é"), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_line_that_is_an_event_is_neither_split_nor_a_header() {
    assert_eq!(heard(b"event\nf(x, y)\nc,f(x, y)\n").unwrap(), "/event /f(x, y) c/f(x, y)");
}

#[test]
fn lifecycles_are_told_apart() {
    assert_eq!(heard(b"case,activity,lifecycle\n1,a,START\n1,a,complete\n1,a,\n").unwrap(), "1/a~ 1/a 1/a");
}

#[test]
fn broken_logs_are_refused_by_line() {
    let backwards = b"case,activity,time\n1,a,2020-01-02 10:00:00\n2,a,2020-01-01 10:00:00\n1,a,2020-01-02 09:00:00";
    for (bytes, message) in [
        (&b"case,activity\n1,a\n1,\xe9\n"[..], "log:3: these bytes are not UTF-8"),
        (b"case,activity,note\n1,a,\"open\n2,a,\n", "log:2: a quote is never closed"),
        (b"case,activity\n1,a,b\n", "log:2: the row has 3 cells"),
        (b"case,activity\r\n1,a\r\n\r\n,a\r\n", "log:4: the row has no case"),
        (b"order,activity\n1,a\n", "log:1: no column is called 'case'"),
        (b"order,step\n1,a\n", "log:1: no header has a column 'activity'"),
        (backwards, "log:4: time runs backwards in case '1'"),
        (b"<log><trace>\n<event/></trace></log>", "log:2: the event has no 'concept:name'"),
        (b"<log>\n<trace>", "log:2: malformed XML"),
        (b"<log><trace>\n<event>\n\n</trace></log>", "log:2: malformed XML: <event> is not closed"),
        (b"<pnml/>", "log:1: this is no XES log"),
    ] {
        let error = heard(bytes).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

/// A log with `header` above one trace, whose events have these attributes, written as `key=value;…`.
fn xes(header: &str, events: &[&str]) -> String {
    format!("<log>{header}<trace>\n{}</trace></log>", xes_events(events))
}

fn xes_events(events: &[&str]) -> String {
    let attribute = |pair: &str| format!(r#"<string key="{}"/>"#, pair.replacen('=', r#"" value=""#, 1));
    events
        .iter()
        .map(|event| format!("<event>{}</event>\n", event.split(';').map(attribute).collect::<String>()))
        .collect()
}

#[test]
fn a_classifier_names_the_activity_where_the_model_knows_no_other_name() {
    let header = r#"<global><string key="step code" value="?"/></global><classifier name="Who" keys="org:resource"/>
        <classifier name="Old" keys="step code lifecycle:transition"/><classifier name="Two" keys="'x y' z"/>"#;
    let of = |events: &[&str]| heard(xes(header, events).as_bytes()).unwrap().replace("trace 1/", "");
    assert_eq!(of(&["concept:name=a;step code=é"]), "a");
    assert_eq!(of(&["concept:name=01;org:resource=ann;step code=a;lifecycle:transition=start"]), "a~");
    assert_eq!(of(&["step code=b;lifecycle:transition=start"]), "b+start");
    assert_eq!(of(&["x y=p;z=q"]), "p+q");
    // An event that the model lacks stays one, whatever its other attributes are.
    assert_eq!(of(&["concept:name=a", "concept:name=new;step code=a"]), "a new");
    let (mut told, log) = (Heard::default(), xes(header, &["concept:name=a;org:resource=ann"]));
    let options = Options { activity_column: Some("Who".into()), ..Options::default() };
    read("log", log.as_bytes(), &options, &Budget::default(), &mut told).unwrap();
    assert_eq!(told.0, ["trace 1/ann"]);
}

#[test]
fn a_classifier_of_traces_gives_the_case_of_an_event_outside_them() {
    let events = xes_events(&["concept:name=a;order=7", "concept:name=a;order=8"]);
    let log = |header| heard(format!("<log>{header}{events}</log>").as_bytes());
    assert_eq!(log(r#"<classifier name="Order" scope="trace" keys="order"/>"#).unwrap(), "7/a 8/a");
    assert!(log("").unwrap_err().starts_with("log:1: <event> is in no <trace>"));
}

#[test]
fn a_global_value_never_stands_in_for_a_missing_one() {
    let with = |key: &str, value: &str, event| {
        heard(
            xes(&format!(r#"<global scope="event"><string key="{key}" value="{value}"/></global>"#), &[event])
                .as_bytes(),
        )
    };
    assert!(with("concept:name", "a", "x=y").unwrap_err().contains("no 'concept:name', which <global> promises"));
    assert!(with("lifecycle:transition", "start", "concept:name=a").unwrap_err().contains("no 'lifecycle:transition'"));
    assert_eq!(with("lifecycle:transition", "complete", "concept:name=a").unwrap(), "trace 1/a");
}

#[test]
fn a_log_without_events_still_ends_with_its_budget() {
    let spent = Budget::new(Some(std::time::Duration::ZERO), None);
    let error = read("log", std::io::repeat(b'\n'), &Options::default(), &spent, &mut Heard::default()).unwrap_err();
    assert!(error.cause.contains("time limit"), "{error}");
}
