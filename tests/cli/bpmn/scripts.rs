//! What a parser may, and may not, show of a script. The observer reads `copy` after it.

use super::engines::{LOOK, POLICY, model};
use super::faults::exit_code;

fn code(format: &str, script: &str) -> i32 {
    let task = format!("<scriptTask id='run' scriptFormat='{format}'><script>{script}</script></scriptTask>");
    exit_code(&model(&[&task, LOOK]), POLICY)
}

#[test]
fn a_comment_reads_nothing_and_a_harmless_script_writes_only_its_targets() {
    for (format, script) in [
        ("javascript", "copy.push(1) // not the pay"),
        ("JavaScript", "var sum = pay + copy.net; execution.setVariable('total', Math.max(sum, 1))"),
        ("python", "copy.append(1) # not the pay"),
        ("text/x-python", "if pay > copy: a, b = 1, f'{copy}'"),
        ("http://www.java.com/java", "System.out.println(copy + \" \" + pay);"),
    ] {
        assert_eq!([code(format, script), code("groovy", script)], [0, 1], "{script}");
    }
}

#[test]
fn whatever_may_write_still_does() {
    for (format, script) in [
        ("javascript", "[copy] = [pay]"),
        ("javascript", "if (pay) ++copy"),
        ("javascript", "if (pay) delete copy.net"),
        ("javascript", "var other = copy; other.net = pay"),
        ("javascript", "var print = copy.push; print(pay)"),
        ("javascript", "/* 'tis */ execution.setVariable('copy', pay)"),
        ("javascript", "note = '//'; store(copy, pay)"),
        ("javascript", "store(copy // pay"),
        ("python", "other = copy\nother += [pay]"),
        ("python", "a, copy = 1, 2 // pay"),
        ("python", "for copy in pay: pass"),
        ("python", "print(f'{(copy := pay)}')"),
        ("java", "// \\u000a copy.add(pay);"),
    ] {
        assert_eq!([code(format, script), code(format, &script.replace("pay", "age"))], [1, 0], "{script}");
    }
}
