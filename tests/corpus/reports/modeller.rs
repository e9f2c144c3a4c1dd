//! bpmn-js as the measure, on the interchange suite: of the page's diagram, and of the file that is given back.

use super::browser::{CHROMIUM, FOLDER, drive};
use crate::support::{Scratch, corpus, ifcert, text};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The warnings of an import, and for each element of the first diagram its box, if it has one.
const IMPORT: &str = "window.imported = async (xml) => {
    const modeller = new BpmnJS({container: document.body.appendChild(document.createElement('div'))}), drawn = {};
    const result = await modeller.importXML(xml).catch(() => null);
    for (const {id, parent, labelTarget, hidden, waypoints, x, y, width, height} of modeller.get('elementRegistry').getAll())
        if (parent && !labelTarget && !hidden) drawn[id] = waypoints ? null : [x, y, width, height];
    const colours = document.querySelectorAll('[style*=\"rgb(179, 38, 30)\"]').length;
    modeller.destroy();
    return result && {warnings: result.warnings.map((warning) => warning.message.split('\\n')[0]), drawn, colours};
}, 0";

fn files(folder: &str) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(corpus(folder)).sort_by_file_name().into_iter().map(|own| own.unwrap().into_path());
    all.filter(|path| path.extension().is_some_and(|ending| ending == "bpmn")).collect()
}

/// Each id that a page draws, with its size if it is a shape.
fn drawn_on(page: &str) -> BTreeMap<String, Vec<Vec<f64>>> {
    let data = page.split_once(r#"type="application/json">"#).unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    let group = regex::Regex::new(r#"data-id="([^"]*)" data-n="[^"]*"(?: data-box="([^"]*)")?"#).unwrap();
    let mut drawn: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for found in
        data["sheets"].as_array().unwrap().iter().flat_map(|own| group.captures_iter(own["svg"].as_str().unwrap()))
    {
        let numbers = found.get(2).into_iter().flat_map(|numbers| numbers.as_str().split(' '));
        drawn.entry(found[1].to_owned()).or_default().push(numbers.map(|number| number.parse().unwrap()).collect());
    }
    drawn
}

/// Gives how many files and elements were compared.
fn compare(folder: &str) -> [usize; 2] {
    let scratch = Scratch::new();
    // Every step is a secret that its own performer must not learn, so every diagram has findings.
    let policy = scratch.file("policy.toml", "subjects.'*' = 'Low'\nactivities.'*' = 'High'\n");
    let (page, marked) = (scratch.path("page.html"), scratch.path("marked.bpmn"));
    let library = FOLDER.join("node_modules/bpmn-js/dist/bpmn-modeler.production.min.js");
    let (mut models, mut imports) = (Vec::new(), vec![IMPORT.to_owned()]);
    for path in files(folder) {
        let check = ["check", text(&path), "--policy", &policy, "--criteria", "NoRead,StrongCausal", "--timeout", "20"];
        let code = ifcert(&[&check[..], &["-o", &page, "--also", &marked]].concat()).code;
        if code != 2 {
            models.push((path.clone(), code, drawn_on(&std::fs::read_to_string(&page).unwrap())));
            let xml = |path: &str| json!(String::from_utf8_lossy(&std::fs::read(path).unwrap()));
            imports.extend([text(&path), &marked].map(|path| format!("imported({})", xml(path))));
        }
    }
    let asks = imports.iter().map(|import| ("ask", import.as_str()));
    let values = drive(CHROMIUM, &[("load", text(&library))].into_iter().chain(asks).collect::<Vec<_>>());
    let (mut faults, mut counts, mut colourless) = (Vec::new(), [0, 0], 0);
    for ((path, code, ours), [before, after]) in models.iter().zip(values[1..].as_chunks().0) {
        let mut fault = |what: String| faults.push(format!("{}: {what}", path.display()));
        let Some(theirs) = before["drawn"].as_object() else { continue };
        counts = [counts[0] + 1, counts[1] + theirs.len()];
        let old = before["warnings"].as_array().unwrap();
        match after["warnings"].as_array() {
            Some(new) if new.len() <= old.len() && new.iter().all(|warning| old.contains(warning)) => {}
            new => fault(format!("the warnings {old:?} have become {new:?}")),
        }
        if after["drawn"]["ifcert_note_0"].is_null() {
            fault("the modeller shows no verdict".to_owned());
        }
        colourless += usize::from(*code == 1 && after["colours"] == 0);
        for (id, area) in theirs {
            // The modeller moves what it shows of a collapsed subprocess, so only sizes are compared.
            let fits = |own: &Vec<f64>| {
                area.is_null()
                    || (2..4).all(|i| own.get(i).zip(area[i].as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1.))
            };
            if !ours.get(id).is_some_and(|own| own.iter().any(fits)) {
                fault(format!("the page has {id} as {:?}, and the modeller as {area}", ours.get(id)));
            }
            if after["drawn"].get(id).is_none() {
                fault(format!("{id} is lost in the file that is given back"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // Of a few exports, bpmn-js draws none of the activities.
    assert!(colourless * 20 < counts[0], "{colourless} files show no colour");
    println!("{folder}: {} files with {} elements", counts[0], counts[1]);
    counts
}

#[test]
fn the_reference_diagrams_are_drawn_whole_and_come_back_without_a_new_warning() {
    let [files, elements] = compare("bpmn/miwg-reference");
    assert!(files >= 20 && elements > 900);
}

#[test]
fn so_are_the_exports_of_ten_tools() {
    assert!(compare("bpmn/miwg-exports")[0] > 50);
}
