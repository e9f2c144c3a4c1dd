//! Small random changes to a text, of the kinds that take a reader off its usual path.

use fastrand::Rng;
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// What readers trip over, with a space between each two.
const ODD: &str = "0 -1 1.5 1e999 255 65536 4294967296 9223372036854775807 -9223372036854775808 18446744073709551616 \
    ( ) [ ] { } < > \" ' ` \\ ${ #{ {{ }} /* // # % * ? . .. , ; : = - -> | & ^ $ @ \n \r \t \0 é İ ß € 𝔸 \u{301} \
    \u{a0} \u{feff} \u{202e} \u{1b}";

fn matches(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    pattern.captures_iter(text).filter_map(|found| Some(found.iter().flatten().last()?.range())).collect()
}

/// One to three changes, and now and then a byte that is no UTF-8.
pub fn mutate(seed: &str, random: &mut Rng) -> Vec<u8> {
    let changes = [1, 1, 2, 3][random.usize(..4)];
    let change = |text: String, _| match text.starts_with('<') && random.u8(..10) > 0 {
        true => change_xml(&text, random),
        false => change_tokens(&text, seed, random),
    };
    let mut bytes = (0..changes).fold(seed.to_owned(), change).into_bytes();
    if !bytes.is_empty() && random.u8(..40) == 0 {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

/// `others` has further tokens to choose from.
fn change_tokens(text: &str, others: &str, random: &mut Rng) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9A-Z_a-z]+|(?s:.)").unwrap());
    let tokens = matches(&TOKEN, text);
    let odd = random.choice(ODD.split(' ').collect::<Vec<_>>()).unwrap();
    let other = random.choice(matches(&TOKEN, others)).map_or("", |found| &others[found]);
    let Some(first) = random.choice(0..tokens.len()) else { return odd.to_owned() };
    let (one, last) = (tokens[first].clone(), (first + random.usize(..8)).min(tokens.len() - 1));
    let some = one.start..tokens[last].end;
    let (range, new) = match random.u8(..12) {
        0 | 1 => (one, odd.to_owned()),
        2 | 3 => (one.start..one.start, odd.to_owned()),
        4 | 5 => (one, other.to_owned()),
        6 => (one.start..one.start, other.to_owned()),
        7 => (one, String::new()),
        8 => (some, String::new()),
        9 => (some.clone(), text[some].repeat(2)),
        10 => (some.clone(), text[some].repeat(300)),
        _ => (one.start..text.len(), String::new()),
    };
    [&text[..range.start], &new, &text[range.end..]].concat()
}

/// A change that leaves the XML well-formed, so that it gets to the reader behind the parser.
fn change_xml(text: &str, random: &mut Rng) -> String {
    static PARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"="([^"<]*)"|='([^'<]*)'|>([^<>]*[^<>\s])</"#, r#"\s[\w:.]+="[^"]*""#].map(|p| Regex::new(p).unwrap())
    });
    let kind = random.u8(..10);
    let parts = match kind {
        0..=4 => matches(&PARTS[0], text),
        5 => matches(&PARTS[1], text),
        _ => elements(text),
    };
    let (Some(own), Some(other)) = (random.choice(&parts), random.choice(&parts)) else { return text.to_owned() };
    let (part, other) = (&text[own.clone()], &text[other.clone()]);
    let new = match kind {
        0..=3 => {
            let plain = quick_xml::escape::unescape(part).unwrap_or_default();
            quick_xml::escape::escape(change_tokens(&plain, other, random)).into_owned()
        }
        5 | 6 => String::new(),
        7 => part.repeat(2),
        8 => [part, other].concat(),
        _ => other.to_owned(),
    };
    [&text[..own.start], &new, &text[own.end..]].concat()
}

/// Where each element stands.
fn elements(text: &str) -> Vec<Range<usize>> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^?!][^<>]*>").unwrap());
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for tag in TAG.find_iter(text) {
        match tag.as_str() {
            end if end.starts_with("</") => found.extend(open.pop().map(|start| start..tag.end())),
            empty if empty.ends_with("/>") => found.push(tag.range()),
            _ => open.push(tag.start()),
        }
    }
    found
}
