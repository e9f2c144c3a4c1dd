//! A log's bytes as UTF-8 text, unpacked and decoded a piece at a time.
//! Every kind of line end becomes a line feed.

use crate::budget::Budget;
use crate::error::{Error, Origin, Result};
use crate::formats::source::Source;
use crate::limits::ROW_BYTES;
use encoding_rs::{Decoder, DecoderResult};
use std::io::{self, BufRead, BufReader, Read};

const PIECE: usize = 64 << 10;

pub(crate) struct Text<'a> {
    input: Box<dyn BufRead + 'a>,
    decoder: Decoder,
    piece: String,
    taken: usize,
    /// The last piece ended in a carriage return, so a line feed may be the rest of it.
    after_return: bool,
    /// What follows `piece`: more, the end, or bytes that do not decode.
    ending: Option<DecoderResult>,
    /// The line of the next byte to be taken.
    line: u32,
    item_bytes: usize,
    file: Origin,
    /// Asked before each piece but the first, since a log can be long without having an event.
    budget: Budget,
    decoded: usize,
}

impl<'a> Text<'a> {
    pub(crate) fn open(input: impl Read + 'a, file: &Origin, budget: &Budget) -> Result<Self> {
        let unreadable = |e: io::Error| file.error(e.to_string());
        let mut input: Box<dyn BufRead> = Box::new(BufReader::with_capacity(PIECE, input));
        if input.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]) {
            input = Box::new(BufReader::with_capacity(PIECE, flate2::bufread::MultiGzDecoder::new(input)));
        }
        let head = Source::new(&file.file, input.fill_buf().map_err(unreadable)?)?;
        let decoder = crate::formats::xml::declared_encoding(&head)?.new_decoder();
        let (piece, file, budget) = (String::new(), file.clone(), budget.clone());
        Ok(Self {
            input,
            decoder,
            piece,
            taken: 0,
            after_return: false,
            ending: None,
            line: 1,
            item_bytes: 0,
            file,
            budget,
            decoded: 0,
        })
    }

    /// Skips leading white space.
    pub(super) fn starts_with_tag(&mut self) -> io::Result<bool> {
        loop {
            match self.fill_buf()?.first() {
                Some(b' ' | b'\n') => self.consume(1),
                first => return Ok(first == Some(&b'<')),
            }
        }
    }

    /// Reads a line with its line feed, unless the text has ended, and gives its number.
    pub(crate) fn next_line(&mut self, line: &mut String) -> Result<Option<u32>> {
        line.clear();
        self.item_ended();
        let number = self.line;
        Ok((self.read_line(line).map_err(|e| self.error(&e))? > 0).then_some(number))
    }

    /// A row, line or tag has ended, so that the next one has the whole limit.
    pub(super) fn item_ended(&mut self) {
        self.item_bytes = 0;
    }

    pub(super) fn line(&self) -> u32 {
        self.line
    }

    pub(crate) fn at(&self, line: u32) -> Origin {
        Origin { file: self.file.file.clone(), line }
    }

    pub(super) fn error(&self, cause: &dyn std::fmt::Display) -> Error {
        self.at(self.line).error(cause.to_string())
    }

    fn decode_piece(&mut self) -> io::Result<()> {
        if self.decoded >= PIECE {
            self.budget.check().map_err(io::Error::other)?;
        }
        let bytes = self.input.fill_buf()?;
        self.piece.clear();
        self.taken = 0;
        self.piece.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(PIECE));
        let last = bytes.is_empty();
        let (result, read) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.piece, last);
        self.input.consume(read);
        self.decoded = self.decoded.saturating_add(read);
        if !self.piece.is_empty() {
            let ends_in_return = self.piece.ends_with('\r');
            self.taken = usize::from(self.after_return && self.piece.starts_with('\n'));
            self.after_return = ends_in_return;
        }
        if self.piece.contains('\r') {
            self.piece = self.piece.replace("\r\n", "\n").replace('\r', "\n");
        }
        if last || matches!(result, DecoderResult::Malformed(..)) {
            self.ending = Some(result);
        }
        Ok(())
    }
}

impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.item_bytes > ROW_BYTES {
            return Err(io::Error::other(format!("one entry is longer than the limit of {} MiB", ROW_BYTES >> 20)));
        }
        while self.taken == self.piece.len() {
            match self.ending {
                None => self.decode_piece()?,
                Some(DecoderResult::Malformed(..)) => {
                    let encoding = self.decoder.encoding().name();
                    return Err(io::Error::other(format!("these bytes are not {encoding}; save the file as UTF-8")));
                }
                Some(_) => break,
            }
        }
        Ok(&self.piece.as_bytes()[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        let passed = &self.piece.as_bytes()[self.taken..self.taken + count];
        self.line = self.line.saturating_add(passed.iter().filter(|&&byte| byte == b'\n').count() as u32);
        self.taken += count;
        self.item_bytes += count;
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
