//! `ifcert replay`.

mod coverage;
mod mediators;
mod models;
mod oracle;
mod permissions;
mod spelling;
mod strace;
mod values;

use crate::support::{Output, Scratch, ifcert};

/// A safe that opens for its keepers by day, and for anybody with the code.
const SAFE: &str = "\
context People
sets PERSON
constants keepers code
axioms
  @keepers keepers ⊆ PERSON
  @code code ∈ 1 ‥ 9999
end
machine Safe
sees People
variables day coins
invariants
  @day day ∈ BOOL
  @coins coins ∈ 0 ‥ 10
events
  event INITIALISATION then @day day ≔ TRUE @coins coins ≔ 5 end
  event take any who amount entered where
    @who who ∈ PERSON
    @enough amount ≤ coins
    @right (who ∈ keepers ∧ day = TRUE) ∨ entered = code
  then @coins coins ≔ coins − amount end
  event dusk where
    @light day = TRUE
  then @day day ≔ FALSE end
end
";

const START: &str = r#"{"constants": {"PERSON": ["ann", "bob"], "keepers": ["ann"], "code": 42}}"#;

fn take(who: &str, amount: i32, entered: i32, allowed: bool) -> String {
    serde_json::json!({"event": "take", "params": {"who": who, "amount": amount, "entered": entered}, "allowed": allowed})
        .to_string()
}

/// Replays the lines against the model's text. The result is JSON unless `flags` name a format.
fn replay(model: &str, lines: &[&str], flags: &[&str]) -> Output {
    let scratch = Scratch::new();
    let (model, trace) = (scratch.file("model.eventb", model), scratch.file("trace", lines.join("\n")));
    let format: &[&str] = if flags.contains(&"--format") { &[] } else { &["--format", "json"] };
    ifcert(&[&["replay", &model, &trace], format, flags].concat())
}

/// Asserts the exit code, and that the output or the error has all of `words`.
#[track_caller]
fn expect(output: &Output, code: i32, words: &[&str]) {
    let all = format!("{}{}", output.stdout, output.stderr);
    assert_eq!(output.code, code, "{all}");
    words.iter().for_each(|word| assert!(all.contains(word), "no '{word}' in {all}"));
}
