//! Opening a log or a trace. A pipe can stay silent for ever, so a thread reads it, and the wait
//! for that thread ends with the budget.

use crate::budget::Budget;
use crate::error::{Error, Origin, Result};
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

const PIECE: usize = 64 << 10;
/// How often the budget is looked at during a wait.
const POLL: Duration = Duration::from_millis(50);

pub(crate) const STANDARD_INPUT: &str = "-";

pub(crate) fn origin(path: &Path) -> Origin {
    let name = if path == STANDARD_INPUT { "standard input".into() } else { path.display().to_string() };
    Origin { file: name.into(), line: 0 }
}

/// Whether its lines may be slow to come.
pub(crate) fn is_live(path: &Path) -> bool {
    path == STANDARD_INPUT || !path.is_file()
}

/// Reading fails once `budget` is spent, so ask that before blaming the input.
pub(crate) fn open(path: &Path, budget: &Budget) -> Result<Box<dyn Read>> {
    if path == STANDARD_INPUT {
        return Ok(Box::new(Pipe::new(|| Ok(io::stdin()), budget)));
    }
    // Even opening a named pipe waits, until somebody opens its other end.
    if path.exists() && is_live(path) {
        let path = path.to_owned();
        return Ok(Box::new(Pipe::new(|| File::open(path), budget)));
    }
    Ok(Box::new(File::open(path).map_err(|e| Error::in_file(path, e))?))
}

struct Pipe {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    budget: Budget,
}

impl Pipe {
    fn new<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, budget: &Budget) -> Self {
        let (sender, pieces) = sync_channel(1);
        std::thread::spawn(move || {
            let mut input = match open() {
                Ok(input) => input,
                Err(error) => return drop(sender.send(Err(error))),
            };
            let mut buffer = vec![0; PIECE];
            loop {
                let piece = input.read(&mut buffer).map(|count| buffer[..count].to_vec());
                if piece.as_ref().is_ok_and(Vec::is_empty) || sender.send(piece).is_err() {
                    return;
                }
            }
        });
        Self { pieces, piece: Cursor::default(), budget: budget.clone() }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            self.budget.check().map_err(io::Error::other)?;
            match self.pieces.recv_timeout(POLL) {
                Ok(piece) => self.piece = Cursor::new(piece?),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.piece.read(buffer)
    }
}
