//! Diagrams as engines run them, each with a leak that goes by data, and a harmless twin.

use super::faults::{case, exit_code};

#[test]
fn each_leaks_and_its_twin_passes() {
    for (name, from, to) in [
        ("brace-in-string", "'pay', salary", "'pay', bonus"),
        ("call-with-all-variables", r#"variables="all""#, r#"source="bonus" target="bonus""#),
        ("connector-result-expression", "=salary", "=name"),
        ("connector-result-variable", "=salary", "=name"),
        ("declared-datum-in-script", r#""note", salary"#, r#""note", 0"#),
        ("declared-datum-same-name", r#""=salary" target="salary""#, r#""=name" target="name""#),
        ("embedded-form", r#"salary","disabled":true},{"type":"text","text":"Pay: {{salary}}"#, "name"),
        ("error-message", "${salary}", "${name}"),
        ("error-variables", "=secret", "=1"),
        ("event-parameter", r#"source="secret""#, r#"source="open""#),
        ("expression-in-task-name", "${salary}", "${name}"),
        ("feel-loop-shadows", "secret in secret return secret", "item in open return item"),
        ("interpolated-string", "$salary", "$name"),
        ("loop-over-variable", ">salary<", ">names<"),
        ("message-variables", "=amount", "=date"),
        ("repeats-from-secret", "${secret}", "${count}"),
        ("script-chain", "y = x = secret", "y = secret"),
        ("script-comment", "x = secret", "x = 1"),
        ("script-increment", "if (secret)", "if (open)"),
        ("script-map", r#""x": secret"#, r#""y": secret"#),
        ("script-property", "variables.x", "variables.y"),
        ("script-transient", r#""x", secret"#, r#""y", secret"#),
        ("set-by-service", r#""note", salary"#, r#""other", salary"#),
        ("signal-drawn-input", "<sourceRef>secret</sourceRef>", ""),
        ("signal-variables", "=amount", "=date"),
        ("timer-from-secret", "${salary", "${age"),
        ("variable-by-service", "'salary'", "'name'"),
    ] {
        let [model, policy] = case(name);
        assert_eq!(exit_code(&model, &policy), 1, "{name}");
        assert_eq!(exit_code(&model.replace(from, to), &policy), 0, "the twin of {name}");
    }
}

#[test]
fn each_is_no_alarm_and_its_twin_leaks() {
    for (name, from, to) in [
        ("constant-mapping", "=&quot;thanks&quot;", "=score"),
        // Nothing writes this variable, so the message may have brought it.
        ("constant-mapping", "=&quot;thanks&quot;", "=rating"),
        ("fixed-timer", "P7D", "=score"),
        (
            "gateway-after-downgrader",
            r#"<sequenceFlow id="f_Calc_G" sourceRef="Calc""#,
            r#"<boundaryEvent id="b" attachedToRef="Calc"/><sequenceFlow id="f" sourceRef="b""#,
        ),
    ] {
        let [model, policy] = case(name);
        assert_eq!(exit_code(&model, &policy), 0, "{name}");
        assert_eq!(exit_code(&model.replace(from, to), &policy), 1, "the twin of {name}");
    }
}
