//! The floor plan, held against the paths that the source really names.
//!
//! The crate is read as the compiler reads it: module by module from `lib.rs`, and as tokens. So a comment or a string
//! names nothing, while a path inside a macro, a group of imports or a chain of `super` counts. Test code is left out.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the top. A module may name its own row and those below. docs/internals/architecture.md says what each is.
const ROWS: &[&[&str]] = &[
    &["cli"],
    &["api"],
    &["report"],
    &["batch"],
    &["analysis"],
    &["bdd"],
    &["symbolic", "explicit"],
    &["verify"],
    &["certificate", "policy", "generate", "eventb"],
    &["formats", "criteria"],
    &["net"],
    &["budget", "error", "limits", "names", "tuning", "verdict"],
];

/// For each top-level module, the others that it names, each with one module that does.
#[derive(Default)]
struct Imports(BTreeMap<String, BTreeMap<String, String>>);

impl Imports {
    fn of_the_crate() -> Self {
        let mut imports = Self::default();
        imports.file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        imports
    }

    fn file(&mut self, root: &Path, module: &[String]) {
        let stem = root.join(if module.is_empty() { "lib".to_owned() } else { module.join("/") });
        let text = std::fs::read_to_string(stem.with_extension("rs")).or(std::fs::read_to_string(stem.join("mod.rs")));
        self.tokens(root, module, text.unwrap_or_else(|e| panic!("{}: {e}", stem.display())).parse().unwrap());
    }

    fn tokens(&mut self, root: &Path, module: &[String], tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Group(attribute), _) if attribute.to_string().replace(' ', "") == "[cfg(test)]" => {
                    let ends_item = |token: &TokenTree| is(token, ";") || braces(token).is_some();
                    &after[after.iter().position(ends_item).map_or(after.len(), |at| at + 1)..]
                }
                (_, [TokenTree::Ident(name), body, after @ ..]) if is(first, "mod") => {
                    let inner = [module, &[name.to_string()]].concat();
                    self.0.entry(inner[0].clone()).or_default();
                    match braces(body) {
                        Some(body) => self.tokens(root, &inner, body),
                        None => self.file(root, &inner),
                    }
                    after
                }
                (TokenTree::Group(group), _) => {
                    self.tokens(root, module, group.stream());
                    after
                }
                _ if !module.is_empty() && (is(first, "crate") || is(first, "super")) => {
                    self.path(module, module.len(), rest)
                }
                _ => after,
            };
        }
    }

    /// Follows a path that starts `depth` modules below the root, and gives what comes after the part that matters.
    fn path<'t>(&mut self, module: &[String], depth: usize, tokens: &'t [TokenTree]) -> &'t [TokenTree] {
        let [first, after @ ..] = tokens else { return tokens };
        if let Some(group) = braces(first) {
            let members: Vec<TokenTree> = group.into_iter().collect();
            members.split(|token| is(token, ",")).for_each(|member| _ = self.path(module, depth, member));
        } else if is(first, "crate") || is(first, "super") {
            let depth = if is(first, "crate") { 0 } else { depth - 1 };
            match after {
                [colon, _, after @ ..] if is(colon, ":") => return self.path(module, depth, after),
                [word, ..] if depth == 0 && is(word, "as") => panic!("{} renames the root", module.join("::")),
                _ => {}
            }
        } else if depth == 0 {
            self.0.entry(module[0].clone()).or_default().insert(first.to_string(), module.join("::"));
        }
        after
    }

    /// All that `module` rests on, however indirectly.
    fn below<'a>(&'a self, module: &'a str) -> BTreeSet<&'a str> {
        let (mut found, mut next) = (BTreeSet::new(), vec![module]);
        while let Some(module) = next.pop() {
            let named = self.0.get(module).into_iter().flat_map(BTreeMap::keys).map(String::as_str);
            next.extend(named.filter(|name| found.insert(*name)));
        }
        found
    }
}

fn is(token: &TokenTree, word: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Punct(sign) => word.chars().eq([sign.as_char()]),
        _ => false,
    }
}

fn braces(token: &TokenTree) -> Option<TokenStream> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == Delimiter::Brace).then(|| group.stream())
}

#[test]
fn imports_point_down() {
    let row = |module: &str| ROWS.iter().position(|row| row.contains(&module));
    let mut faults = Vec::new();
    for (module, named) in &Imports::of_the_crate().0 {
        let own = row(module).unwrap_or_else(|| panic!("`{module}` has no row in the floor plan"));
        // The public types at the root are the library's, so only the command line may name them.
        let upward = named.iter().filter(|(name, _)| row(name).unwrap_or(1) < own);
        faults.extend(upward.map(|(name, by)| format!("{by} names crate::{name}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_checker_and_each_engine_stand_alone() {
    let imports = Imports::of_the_crate();
    assert!(imports.below("analysis").is_superset(&["symbolic", "explicit", "net"].into()));
    for module in ["verify", "symbolic", "explicit"] {
        let below = imports.below(module);
        let mut others = ["analysis", "symbolic", "explicit"].into_iter().filter(|&other| other != module);
        assert_eq!(others.find(|other| below.contains(other)), None, "{module} rests on it");
    }
}

#[test]
fn every_way_of_naming_a_module_is_seen() {
    let code = r#"
        use crate::{a, b::{x, y}};
        use super::{z, super::c};
        pub(crate) fn f() { println!("crate::no {}", super::super::d::g()); } // crate::no
        mod inner { use super::super::no; use super::super::super::e; }
        #[cfg(test)] mod tests { use crate::no; }
    "#;
    let mut imports = Imports::default();
    imports.tokens(Path::new(""), &["top".into(), "file".into()], code.parse().unwrap());
    assert_eq!(Vec::from_iter(imports.below("top")), ["a", "b", "c", "d", "e"]);
}
