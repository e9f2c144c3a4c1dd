//! Users' names stay text: in a terminal, in markup, in DOT and in a spreadsheet.

use crate::names::is_active;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::borrow::Cow;

/// `text` on one line, with each character that does more than show itself spelt out, as in `\u{1b}`.
pub(crate) fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            c if is_active(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// For an element's content or a quoted attribute, in HTML and XML.
pub(crate) fn markup(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(harmless(text))
}

/// A DOT string with one line for each of `lines`. Graphviz reads entities even in plain strings.
pub(crate) fn dot_string(lines: &[impl AsRef<str>]) -> String {
    let line = |text: &str| harmless(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(|text| line(text.as_ref())).collect::<Vec<_>>().join("\\n"))
}

/// A file's path as that of a URI. No colon is left, so it cannot name a scheme.
pub(crate) fn uri_path(path: &str) -> String {
    const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    utf8_percent_encode(path, PATH).to_string()
}

/// For a CSV field: a leading apostrophe keeps a spreadsheet from running it as a formula.
pub(crate) fn cell(text: &str) -> String {
    let text = harmless(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_spelt_out() {
        assert_eq!(harmless("a\u{1b}[2J\r\u{202e}é"), "a\\u{1b}[2J\\r\\u{202e}é");
    }

    #[test]
    fn each_language_keeps_a_name_as_text() {
        assert_eq!(markup("<script>\"&\u{0}"), "&lt;script&gt;&quot;&amp;\\u{0}");
        assert_eq!(dot_string(&["\"]", "\\N&lt;"]), r#""\"]\n\\N&amp;lt;""#);
        assert_eq!(cell("\t=CMD()"), "' =CMD()");
        assert_eq!(cell("a=b"), "a=b");
    }
}
