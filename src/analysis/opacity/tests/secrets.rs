//! What expressions and conditions mean, and what is said of broken ones.

use super::plain::{Plain, holds};
use crate::analysis::opacity::secret::Kind;
use crate::analysis::opacity::{Run, Secret};
use crate::error::Origin;
use crate::formats::{automata, source::Source};
use crate::net::{ModeId, Net};
use crate::policy::secrets::Form;
use fastrand::Rng;

/// It allows every word over a, b and c, and has three states.
fn anything() -> Net {
    automata::compile(&[Source::new("m", "des (0,3,3)\n(0,a,0)\n(0,b,0)\n(0,c,0)").unwrap()]).unwrap()
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    match if depth == 0 { 0 } else { rng.u8(..5) } {
        0 => ["a", "b", "c", ".", "[a b]", "[^c]"][rng.usize(..6)].to_owned(),
        1 => format!("{} | {}", expression(rng, depth - 1), expression(rng, depth - 1)),
        2 => format!("({}){}", expression(rng, depth - 1), ["*", "+", "?"][rng.usize(..3)]),
        _ => format!("{} {}", expression(rng, depth - 1), expression(rng, depth - 1)),
    }
}

#[test]
fn expressions_match_as_the_regex_crate_does() {
    let (net, mut rng) = (anything(), Rng::with_seed(1));
    for _ in 0..100 {
        let text = expression(&mut rng, 3);
        let plain =
            Plain::product(&net, &Secret::of(&net, Some(&Form::Language(text.clone(), Origin::default()))).unwrap());
        let regex = regex::Regex::new(&format!("^({})$", text.replace(' ', ""))).unwrap();
        for _ in 0..40 {
            let steps: Vec<_> = (0..rng.usize(..5)).map(|_| ModeId(rng.u32(..3))).collect();
            let word: String = steps.iter().map(|mode| char::from(b'a' + mode.0 as u8)).collect();
            assert_eq!(
                plain.ends_in_secret(&Run { steps, ..Run::default() }),
                regex.is_match(&word),
                "{text} on {word}"
            );
        }
    }
}

#[test]
fn conditions_compare_sums_and_bind_as_usual() {
    let net = anything();
    let mut state = net.initial_state(0);
    state.tokens.copy_from_slice(&[2, 1, 0]);
    let value = |text: &str| match Secret::of(&net, Some(&Form::Marking(text.into(), Origin::default()))).unwrap().kind
    {
        Kind::Marking(condition) => holds(&condition, &state),
        Kind::Language(_) | Kind::TooLarge(_) => unreachable!(),
    };
    for text in ["0", "!2", "0 + 1 = 3", "0>1", "0 <= 2", "1 | 2 & 2", "not (0 and 2)", "'*' >= 3", "0:BLACK != 1"] {
        assert!(value(text), "{text}");
    }
    for text in ["'0' : 'BLACK' > 1", "0:'BLACK'", "2 -> 0", "0 <-> 1", "2 * 1 - 0 = 0", "tokens(0) > tokens(1)"] {
        assert!(value(text), "{text}");
    }
    for text in ["2", "0 == 1", "0 < 2", "0 > 2", "(1 || 2) && 2", "!0 OR 2", "1 != 1"] {
        assert!(!value(text), "{text}");
    }
}

#[test]
fn broken_secrets_name_the_cause() {
    let language = |text: &str| Form::Language(text.into(), Origin::default());
    let marking = |text: &str| Form::Marking(text.into(), Origin::default());
    for (form, message) in [
        (language("a bb"), "no event is called 'bb'; the nearest is 'b'"),
        (language("a (b"), "expected ')' at character 5"),
        (language("a |"), "expected a name at character 4"),
        (language(&"(".repeat(300)), "the secret is nested deeper"),
        (marking("11"), "in the condition: no state is called '11'; the nearest is '1'"),
        (marking("0 >= x"), "in the condition: no state is called 'x'"),
        (marking("0 1"), "in the condition: expected an operator or the end"),
    ] {
        let error = Secret::of(&anything(), Some(&form)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
