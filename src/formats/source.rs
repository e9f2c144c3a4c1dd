//! A file's bytes, unpacked, and its text. The only place where either is made.

use crate::error::{Error, Origin, Result};
use crate::net::InputFile;
use crate::{budget, limits};
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// So many bytes are read between two looks at the budget.
const PIECE: usize = 1 << 20;

pub(crate) struct Source {
    pub(crate) name: Arc<str>,
    /// Gzip is already undone.
    pub(crate) bytes: Vec<u8>,
    sha256: String,
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(|e| Error::in_file(path, e))?;
        let size = file.metadata().map_or(0, |found| found.len());
        if size > limits::FILE_BYTES {
            return Err(Error::in_file(path, too_large(limits::FILE_BYTES, "the file")));
        }
        budget::make_room(size as usize)?;
        let bytes = read_at_most(file, limits::FILE_BYTES, "the file").map_err(|e| Error::in_file(path, e))?;
        Self::new(&path.display().to_string(), bytes)
    }

    pub(crate) fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let mut bytes = bytes.into();
        let sha256 = Sha256::digest(&bytes).iter().map(|b| format!("{b:02x}")).collect();
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = unpack(&bytes).map_err(|e| Error::in_file(Path::new(name), format!("cannot be unpacked: {e}")))?;
        }
        Ok(Self { name: name.into(), bytes, sha256 })
    }

    pub(crate) fn origin(&self, line: u32) -> Origin {
        Origin { file: self.name.clone(), line }
    }

    pub(crate) fn input_file(&self) -> InputFile {
        InputFile { path: self.name.to_string(), sha256: self.sha256.clone() }
    }

    /// Whether it opens as XML does: with an angle bracket.
    pub(crate) fn is_xml(&self) -> bool {
        let mark = Encoding::for_bom(&self.bytes).map_or(0, |(_, length)| length);
        self.bytes[mark..].iter().find(|&&byte| byte != 0 && !byte.is_ascii_whitespace()) == Some(&b'<')
    }

    /// The first lines, as far as they are readable: enough to tell a file's kind by.
    pub(super) fn head(&self) -> std::borrow::Cow<'_, str> {
        UTF_8.decode(&self.bytes[..self.bytes.len().min(4096)]).0
    }

    /// The text, as UTF-8 or as a byte-order mark says.
    pub(crate) fn text(&self) -> Result<String> {
        self.decode(UTF_8)
    }

    /// A byte-order mark overrules `encoding`.
    pub(super) fn decode(&self, encoding: &'static Encoding) -> Result<String> {
        let mut decoder = encoding.new_decoder();
        let room = decoder.max_utf8_buffer_length_without_replacement(self.bytes.len());
        budget::make_room(self.bytes.len())?;
        let mut text = String::new();
        text.try_reserve_exact(room.unwrap_or_default()).map_err(|e| self.origin(0).error(e.to_string()))?;
        match decoder.decode_to_string_without_replacement(&self.bytes, &mut text, true).0 {
            DecoderResult::InputEmpty => Ok(text),
            _ => Err(self
                .origin(line_at(&text, text.len()))
                .error(format!("these bytes are not {}; save the file as UTF-8", decoder.encoding().name()))),
        }
    }
}

/// The line, counted from 1, of a byte offset.
pub(crate) fn line_at(text: &str, offset: usize) -> u32 {
    1 + text.bytes().take(offset).filter(|&b| b == b'\n').count() as u32
}

pub(crate) fn read_at_most(reader: impl Read, limit: u64, what: &str) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut reader = reader.take(limit + 1);
    while reader.by_ref().take(PIECE as u64).read_to_end(&mut bytes)? == PIECE {
        budget::make_room(PIECE).map_err(std::io::Error::other)?;
    }
    if bytes.len() as u64 > limit {
        return Err(too_large(limit, what));
    }
    Ok(bytes)
}

fn too_large(limit: u64, what: &str) -> std::io::Error {
    std::io::Error::other(format!("{what} is larger than the limit of {} MiB", limit >> 20))
}

/// What unpacks to more than a little is measured first, so that refusing it takes no memory.
fn unpack(packed: &[u8]) -> std::io::Result<Vec<u8>> {
    const LITTLE: u64 = 32 << 20;
    let stream = || flate2::bufread::MultiGzDecoder::new(packed);
    let (mut first, mut bytes) = (stream().take(limits::UNPACKED_BYTES + 1), Vec::new());
    first.by_ref().take(LITTLE).read_to_end(&mut bytes)?;
    let more = std::io::copy(&mut first, &mut std::io::sink())?;
    if LITTLE + more > limits::UNPACKED_BYTES {
        return Err(too_large(limits::UNPACKED_BYTES, "its content"));
    }
    if more > 0 {
        budget::make_room(more as usize).map_err(std::io::Error::other)?;
        bytes.clear();
        bytes.try_reserve_exact((LITTLE + more) as usize)?;
        stream().read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
