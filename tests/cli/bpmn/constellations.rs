//! Several files as one model.

use super::{certificate, has_note, violations};

#[test]
fn a_call_finds_its_process_in_another_file() {
    let caller = "pool P { start -> call; callActivity call calledElement=Inner <Secret }; box Public";
    let called = "process Inner { start -> tell }; box Public; tell => Public Word";
    assert_eq!(violations(&certificate(&[caller, called], "")), ["NoRead Word Public"]);
    assert!(has_note(&certificate(&[caller], ""), "abstraction", "opaque-activity"));
}

#[test]
fn a_pool_that_one_file_draws_collapsed_is_the_one_that_another_draws() {
    let sender = "pool P { start -> tell; task tell <Secret }; box Public; tell => Public Word";
    let receiver = "pool Public { startEvent start +message; start -> end }; box P; P => start Word";
    assert_eq!(violations(&certificate(&[sender, receiver], "")), ["NoRead Word 1.bpmn#start"]);
}

#[test]
fn stores_of_one_name_are_one_store() {
    let writer = "pool P { start -> copy; task copy <Secret >Board }";
    let reader = "pool Public { start -> look; task look <mine; dataStoreReference mine name=Board }";
    assert!(
        violations(&certificate(&[writer, reader], "")).iter().any(|v| v.starts_with("NoRead") && v.ends_with("look"))
    );
}

#[test]
fn recursion_is_unfolded_to_a_stated_depth() {
    let diagram = "pool Public { start -> xor -> again -> look; xor -> end; task look <Secret; callActivity again calledElement=PublicProcess }";
    let result = certificate(&[diagram], "");
    assert!(has_note(&result, "bound", "recursion"));
    assert_eq!(violations(&result), ["NoRead Secret look"]);
}
