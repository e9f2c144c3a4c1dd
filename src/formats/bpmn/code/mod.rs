//! What the expressions and scripts of a process do with variables. All of it errs towards the flow.
//!
//! [`expression`] finds the names that a text brings in as variables. [`names`] then finds every known
//! name in a text, wherever it stands. [`script`] looks at calls to the engine and at assignments.
//! Only `syntax`, which has real parsers, may show that a name is not read or not written.

pub(super) mod expression;
pub(super) mod names;
pub(super) mod script;
#[cfg(feature = "scripts")]
pub(super) mod syntax;

/// Whether `word` is one of the words of `list`.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
