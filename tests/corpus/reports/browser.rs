//! A real browser, driven through `drive.mjs`. npm fetches what that needs into `target/tmp/browser`.

use super::{KEPT, run};
use crate::support::{Scratch, text};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const PACKAGES: [&str; 3] = ["puppeteer-core@24", "bpmn-js@18", "@types/node@20"];

/// The names that each may have on the `PATH`.
pub const CHROMIUM: &[&str] = &["chromium", "chromium-browser", "google-chrome"];
pub const FIREFOX: &[&str] = &["firefox-esr", "firefox"];

/// What an expression may use.
const HELPERS: &str = "const all = (s) => [...document.querySelectorAll(s)], one = (s) => all(s)[0];
    const ids = (s) => all(s).map((g) => g.dataset.id).sort().join(' ');";

pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(KEPT).join("browser");
    std::fs::create_dir_all(&folder).unwrap();
    run(Command::new("npm")
        .args(["install", "--silent", "--prefer-offline", "--prefix", text(&folder)])
        .args(PACKAGES));
    std::fs::write(folder.join("drive.mjs"), include_str!("drive.mjs")).unwrap();
    folder
});

/// Takes `steps`, each an action of `drive.mjs` with its argument, and gives the answers to those that `ask`.
pub fn drive(names: &[&str], steps: &[(&str, &str)]) -> Vec<Value> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut programs = names.iter().flat_map(|name| std::env::split_paths(&path).map(move |folder| folder.join(name)));
    let program = programs.find(|program| program.is_file()).unwrap_or_else(|| panic!("{} is missing", names[0]));
    let step = |&(action, argument): &(&str, &str)| match action {
        "ask" => json!([action, format!("(async () => {{ {HELPERS} return {argument}; }})()")]),
        "picture" => json!([action, format!("{KEPT}/{argument}-{}.png", names[0])]),
        _ => json!([action, argument]),
    };
    let scratch = Scratch::new();
    let input = json!({"program": program, "steps": steps.iter().map(step).collect::<Value>()});
    let input = std::fs::File::open(scratch.file("steps.json", input.to_string())).unwrap();
    serde_json::from_str(&run(Command::new("node").arg(FOLDER.join("drive.mjs")).stdin(input))).unwrap()
}
