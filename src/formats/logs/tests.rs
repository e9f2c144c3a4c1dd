//! Each form of log on a small text, and what is said of broken ones.

use super::*;

#[derive(Default)]
struct Heard(Vec<String>);

impl Listener for Heard {
    fn knows(&self, name: &str) -> bool {
        ["a", "é", "f(x, y)", "event"].contains(&name)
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
    read("log", bytes, &Options::default(), &mut heard).map_err(|e| e.to_string())?;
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
        (b"<pnml/>", "log:1: this is no XES log"),
    ] {
        let error = heard(bytes).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}
