//! Names that a reader would take for one, such as `dirName` and `dir_name`. They are never one to
//! the model, so a trace that has the wrong one is told so.

use crate::names;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What is left of a name without letter case, accents, spaces, `_` and `-`.
fn bare(name: &str) -> impl Iterator<Item = char> {
    let counts = |c: &char| !c.is_whitespace() && !matches!(c, '_' | '-') && !is_combining_mark(*c);
    name.nfkd().filter(counts).flat_map(char::to_lowercase)
}

/// Equal for names that are alike.
pub(super) fn key(name: &str) -> String {
    bare(name).collect()
}

/// Whether the two differ, but only in spelling.
pub(super) fn alike(one: &str, other: &str) -> bool {
    one != other && bare(one).eq(bare(other))
}

pub(super) fn differs(written: &str, known: &str) -> String {
    format!("'{written}' differs from '{known}' only in spelling")
}

/// Why `name` is no `kind`, with the one that was probably meant.
pub(super) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match known.clone().into_iter().find(|other| alike(name, other)) {
        Some(meant) => format!("{}, which differs only in spelling", names::unknown(kind, name, [meant])),
        None => names::unknown(kind, name, known),
    }
}
