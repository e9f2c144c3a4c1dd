//! The Model Checking Contest's instances, plain and coloured, against its agreed answers.

use crate::support::{Scratch, ifcert, text};
use crate::{corpus, rows};
use std::process::Command;

#[test]
fn every_count_and_formula_has_the_agreed_answer() {
    let (scratch, mut compared) = (Scratch::new(), 0);
    for rows in rows("mcc-formulas/answers.tsv").chunk_by(|a, b| a["instance"] == b["instance"]) {
        let instance = &rows[0]["instance"];
        let archive = corpus(&format!("mcc-formulas/{instance}.tgz"));
        assert!(Command::new("tar").args(["xzf", text(&archive), "-C", &scratch.path("")]).status().unwrap().success());
        let model = scratch.path(&format!("{instance}/model.pnml"));
        assert_eq!(ifcert(&["states", &model, "--format", "json"]).json()["states"], rows[0]["states"], "{instance}");
        for row in rows {
            let file = scratch.path(&format!("{instance}/{}.xml", row["examination"]));
            let result = ifcert(&["temporal", &model, "--properties", &file, "--format", "json"]).json();
            let mut formulas = result["formulas"].as_array().unwrap().clone();
            formulas.sort_by_key(|formula| formula["id"].to_string());
            for (formula, agreed) in formulas.iter().zip(row["answers"].split(' ')).filter(|pair| pair.1 != "?") {
                let answer = match formula["verdict"].as_str() {
                    Some("holds") => "TRUE".to_owned(),
                    Some("violated") => "FALSE".to_owned(),
                    _ => formula["bound"].to_string(),
                };
                assert_eq!(answer, agreed, "{formula}");
                compared += 1;
            }
        }
    }
    assert!(compared > 2_000, "{compared}");
}
