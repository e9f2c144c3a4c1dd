//! The words of strace's output. Names of files and programs stand in it, and may hold commas,
//! brackets or what looks like an error. So a line is first cut into pieces, and such a name is
//! always inside one.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Piece {
    /// `"text"`, and whether three dots follow because strace cut it short.
    Quoted { cut: bool },
    /// What `-y` or `-Y` puts in angle brackets after a number: a path, a socket or a program.
    Described,
    /// `/* 3 vars */`, or a character in single quotes.
    Aside,
    /// Any other byte.
    Byte(u8),
}

/// Each piece with its offset. A string that is never closed takes the rest of the text.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = (usize, Piece)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (piece, length) = piece_at(text.as_bytes(), at)?;
        at += length;
        Some((at - length, piece))
    })
}

/// The piece that starts at the offset `at`, and its length.
pub(super) fn piece_at(text: &[u8], at: usize) -> Option<(Piece, usize)> {
    let rest = &text[at..];
    let follows_a_value = || text[..at].last().is_some_and(|&last| last.is_ascii_alphanumeric() || last == b'/');
    Some(match *rest {
        [] => return None,
        [b'"', ..] => match quoted(rest) {
            Some(length) if rest[length..].starts_with(b"...") => (Piece::Quoted { cut: true }, length + 3),
            Some(length) => (Piece::Quoted { cut: false }, length),
            None => (Piece::Aside, rest.len()),
        },
        // A shift, as in `1<<CAP_CHOWN`.
        [b'<', b'<', ..] => (Piece::Aside, 2),
        [b'<', ..] if follows_a_value() => {
            socket(rest).or_else(|| path(rest)).map_or((Piece::Aside, rest.len()), |length| (Piece::Described, length))
        }
        [b'/', b'*', ..] => (Piece::Aside, rest.windows(3).position(|end| end == b" */").map_or(rest.len(), |n| n + 3)),
        [b'\'', b'\\', _, b'\'', ..] => (Piece::Aside, 4),
        [b'\'', _, b'\'', ..] => (Piece::Aside, 3),
        [byte, ..] => (Piece::Byte(byte), 1),
    })
}

fn quoted(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// `<UNIX:[7->8,"name"]>`: unlike a path, it may have a bare `>` and a string in it.
fn socket(text: &[u8]) -> Option<usize> {
    let kind = text[1..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte)).count();
    if text.get(1) == Some(&b'/') || !text[1 + kind..].starts_with(b":[") {
        return None;
    }
    let (mut at, mut depth) = (kind + 3, 1);
    while depth > 0 {
        match text.get(at)? {
            b'"' => at += quoted(&text[at..])? - 1,
            b'[' => depth += 1,
            b']' => depth -= 1,
            b'<' => return None,
            _ => {}
        }
        at += 1;
    }
    (text.get(at) == Some(&b'>')).then_some(at + 1)
}

/// `</dev/null<char 1:3>>`. The angle brackets of a name itself are written as octal escapes.
fn path(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let last = text.iter().position(|&byte| {
        depth += i64::from(byte == b'<') - i64::from(byte == b'>');
        depth == 0
    });
    last.map(|last| last + 1)
}

/// Undoes C's escapes, unless the bytes are not text: two names must never become one.
pub(super) fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        rest = match (u8::from_str_radix(&digits[..length], radix), escape.bytes().next()) {
            (Ok(byte), _) => {
                bytes.push(byte);
                &digits[length..]
            }
            (_, Some(letter)) if letter.is_ascii() => {
                let control = b"tnvfr".iter().position(|known| *known == letter);
                bytes.push(control.map_or(letter, |position| b'\t' + position as u8));
                &escape[1..]
            }
            _ => return text.to_owned(),
        };
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}
