//! Lines that a small program cannot be made to cause. The command's tests have real recordings.

use super::*;
use serde_json::json;

fn read(lines: &[&str]) -> Result<Vec<Json>, String> {
    let (mut strace, mut found) = (Strace::default(), Vec::new());
    for (line, number) in lines.iter().zip(1..) {
        found.extend(strace.record(line, number)?);
    }
    while let Some((_, record)) = strace.never_resumed() {
        found.push(record?);
    }
    Ok(found.into_iter().map(Json::Object).collect())
}

fn records(lines: &[&str]) -> Vec<Json> {
    read(lines).unwrap_or_else(|cause| panic!("{cause}: {lines:?}"))
}

#[test]
fn a_call_is_split_at_its_outermost_commas() {
    let line = r#"412 10:02:33.5 openat(3</a,b)>, "x\", \303\251\n", O_RDONLY|O_EXCL, {a=1, b=[2, 3]}, 0644) = -1 EACCES (Permission denied) <0.01>"#;
    assert!(recognises(line));
    let args = json!(["3</a,b)>", "x\", é\n", "O_RDONLY|O_EXCL", "{a=1, b=[2, 3]}", "420"]);
    assert_eq!(
        records(&[line]),
        [json!({"pid": "412", "syscall": "openat", "args": args, "result": "-1", "error": "EACCES"})]
    );
}

#[test]
fn each_kind_of_value_is_one_argument() {
    for (written, meant) in [
        ("3<TCPv6:[[::1]:80->[::1]:9]>", "3<TCPv6:[[::1]:80->[::1]:9]>"),
        ("[{fd=3</a]}>}]", "[{fd=3</a]}>}]"),
        ("{set=1<<CAP_CHOWN|1<<CAP_KILL}", "{set=1<<CAP_CHOWN|1<<CAP_KILL}"),
        (r#"fourcc('"', ')', '\'')"#, r#"fourcc('"', ')', '\'')"#),
        ("0x7f /* 2 vars, (about */", "0x7f /* 2 vars, (about */"),
        ("-100 /* AT_FDCWD */</\\303\\251>", "AT_FDCWD</é>"),
        ("0x1 /* O_WRONLY */|0x40 /* O_CREAT */", "O_WRONLY|O_CREAT"),
        (r#""/etc/passwd" [passwd_file_t]"#, "/etc/passwd"),
        (r#""a" => "b""#, r#""a" => "b""#),
        (r#"pathname="a=b""#, "a=b"),
    ] {
        assert_eq!(records(&[&format!("[init_t] f({written}, 1) = 0")])[0]["args"], json!([meant, "1"]));
    }
    assert_eq!(records(&["clone(child_stack=NULL, flags=SIGCHLD) = 9"])[0]["args"][1], "flags=SIGCHLD");
}

#[test]
fn an_error_is_taken_only_from_where_strace_puts_it() {
    for (ending, result, error) in [
        ("3</w/Quarterly Earnings>(deleted) <0.1>", "3</w/Quarterly Earnings>(deleted)", ""),
        ("1 ([{fd=3</a) EIO (>, revents=POLLIN}])", "1", ""),
        ("12<a EIO> /* 9 in strace's PID NS */", "12<a EIO>", ""),
        ("0x1 (flags FD_CLOEXEC)", "1", ""),
        ("-1 (errno 530)", "-1", "530"),
        ("-1 E2BIG (Argument list too long) (INJECTED)", "-1", "E2BIG"),
        ("? ERESTARTSYS (To be restarted if SA_RESTART is set)", "?", "ERESTARTSYS"),
        ("? <unavailable>", "?", "?"),
        ("-20000", "-20000", ""),
    ] {
        let found = &records(&[&format!("f() = {ending}")])[0];
        assert_eq!((&found["result"], &found["error"]), (&json!(result), &json!(error)));
        assert_eq!(found.get("injected").is_some(), ending.contains("INJECTED"));
    }
}

#[test]
fn a_number_is_a_process_only_where_it_can_be() {
    let pids = |lines: &[&str]| records(lines).iter().map(|call| call["pid"].clone()).collect::<Vec<_>>();
    assert_eq!(pids(&["1700000000 f() = 0", "7<a b> 1700000000 (+     2) [ 59] f() = 0"]), ["", "7"]);
    assert_eq!(pids(&["     0 f() = 0", "     3 f() = 0", "[pid     9]      3 f() = 0"]), ["", "", "9"]);
}

#[test]
fn an_interrupted_call_is_joined() {
    let found = records(&[
        r#"[pid  7] read(3,  <unfinished ...>"#,
        r#"[pid  8] read(4,  <unfinished ...>"#,
        r#"[pid  8] +++ killed by SIGSEGV (core dumped) +++"#,
        r#"<... read resumed>"abc"..., 9) = 9"#,
        r#"execve("x", [], 0x1 /* 0 vars */./strace: Process 9 attached"#,
        r#"/usr/bin/strace: Process 10 attached"#,
        r#") = 0"#,
    ]);
    assert_eq!(
        found.iter().map(|call| &call["args"]).collect::<Vec<_>>(),
        [&json!(["3", "abc...", "9"]), &json!(["x", "[]", "0x1 /* 0 vars */"]), &json!(["4"])]
    );
    let unsure = ["[pid 7] read(3 <unfinished ...>", "[pid 8] read(4 <unfinished ...>", "<... read resumed>) = 1"];
    assert!(read(&unsure).unwrap_err().contains("several processes"));
}

#[test]
fn a_call_that_never_returned_has_an_error() {
    for line in [
        r#"unlink("a") = ?"#,
        r#"7 unlink("a" <unfinished ...>"#,
        r#"unlink("a" <detached ...>"#,
        r#"unlink("a",  <unfinished ...>) = ?"#,
        r#"unlink("a"strace: Process 7 detached"#,
    ] {
        let found = records(&[line]);
        assert_eq!((&found[0]["args"], &found[0]["error"]), (&json!(["a"]), &json!("?")), "{line}");
    }
    assert_eq!(records(&["recvmsg(3, {len=1, v=[ <unfinished ...>) = ?"])[0]["error"], "?");
    assert_eq!(records(&[r#"execve("a" <pid changed to 7 ...>"#])[0]["error"], "");
}

#[test]
fn a_string_that_was_cut_is_told_from_one_with_dots() {
    let found = records(&[r#"f("a...", "b"..., ["...", "\"..."], ["c", "d"...], ["e", ...], {a=1, ...}) = 0"#]);
    assert_eq!(found[0]["cut"], json!(["1", "3", "4"]));
}

#[test]
fn a_line_that_is_not_understood_is_refused() {
    for line in [
        r#"openat(AT_FDCWD, "a"#,
        r#"unlink("a") = -1"#,
        r#"unlink("a")"#,
        r#"unlink("a") = 0 EACCES"#,
        r#"unlink("a") = 0unlink("b") = 0"#,
        r#"open("a") = 3</w/a"#,
        r#" > unlink("a") = 0"#,
        r#"+++ b/unlink("a") = 0"#,
        r#"--- unlink("a") = 0"#,
        "a program's words <unfinished ...>",
        "<... read resumed>) = 1",
    ] {
        assert!(read(&[line]).is_err(), "{line}");
    }
}
