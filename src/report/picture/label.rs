//! Text in a shape or beside it. SVG wraps nothing, so lines are broken here, by the widths of Arial's letters.

use crate::net::drawing::Point;
use crate::report::markup;
use std::fmt::Write;
use textwrap::core::display_width;

pub(super) const SIZE: f64 = 12.;
const LEADING: f64 = 1.2;

/// Roughly, in units of the font's size.
fn width(text: &str) -> f64 {
    let letter = |c: char| match c {
        'i' | 'j' | 'l' | '\'' | '|' => 0.23,
        ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' | '[' | ']' => 0.28,
        'r' | '-' | '(' | ')' => 0.34,
        'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => 0.5,
        'm' | 'M' | 'W' => 0.85,
        _ if c == 'w' || c.is_uppercase() => 0.7,
        _ if c.is_ascii() => 0.56,
        _ => [0., 0.58, 1.][display_width(c.encode_utf8(&mut [0; 4])).min(2)],
    };
    text.chars().map(letter).sum()
}

/// A word is broken only if it is too long for a line, and then only after a sign, where a new word starts within it
/// as in `CheckData`, or between the letters of a script that has no spaces.
fn lines(text: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            for (number, piece) in if width(word) > room { pieces(word) } else { vec![word] }.into_iter().enumerate() {
                let space = if number == 0 && !line.is_empty() { " " } else { "" };
                if !line.is_empty() && width(&line) + width(space) + width(piece) > room {
                    lines.push(std::mem::take(&mut line));
                } else {
                    line += space;
                }
                line += piece;
            }
        }
        lines.push(line);
    }
    lines
}

fn pieces(word: &str) -> Vec<&str> {
    let parts = |(before, (at, letter)): (char, (usize, char))| {
        let is_wide = display_width(&word[at..at + letter.len_utf8()]) > 1;
        ("-_./".contains(before) || (before.is_lowercase() && letter.is_uppercase()) || is_wide).then_some(at)
    };
    let cuts = word.chars().zip(word.char_indices().skip(1)).filter_map(parts);
    let cuts: Vec<usize> = [0].into_iter().chain(cuts).chain([word.len()]).collect();
    cuts.windows(2).map(|ends| &word[ends[0]..ends[1]]).collect()
}

/// `text` within `room`, in smaller letters if need be. `anchor` says what lies at `y`: 0 its top, 1 its bottom.
pub(super) fn write(out: &mut String, text: &str, [x, y]: Point, room: Point, anchor: f64) {
    // No shape has room for more, and the shape's tooltip has the whole.
    let text = &text[..text.floor_char_boundary(2000)];
    let tried = [SIZE, 11., 10., 9.].into_iter().map(|size| (size, lines(text, room[0] / size)));
    let fits = |(size, lines): &(f64, Vec<String>)| {
        lines.len() as f64 * size * LEADING <= room[1] && lines.iter().all(|line| width(line) * size <= room[0] + 8.)
    };
    let (size, lines) = tried.clone().find(fits).or_else(|| tried.clone().next_back()).unwrap_or_default();
    if lines.is_empty() {
        return;
    }
    let top = y - anchor * lines.len() as f64 * size * LEADING;
    let smaller = if size < SIZE { format!(r#" font-size="{size}""#) } else { String::new() };
    let _ = write!(out, "<text{smaller}>");
    for (number, line) in lines.iter().enumerate() {
        let baseline = top + size * (0.95 + LEADING * number as f64);
        let _ = write!(out, r#"<tspan x="{x:.0}" y="{baseline:.0}">{}</tspan>"#, markup(line));
    }
    *out += "</text>";
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn a_line_never_ends_inside_a_word() {
        assert_eq!(lines("Investigate the applicant\nnow", 5.), ["Investigate", "the", "applicant", "now"]);
        assert_eq!(lines("Kreditwürdigkeitsprüfung", 5.), ["Kreditwürdigkeitsprüfung"]);
        assert_eq!(lines("Office1.ReceiveRequest", 5.), ["Office1.", "Receive", "Request"]);
    }
}
