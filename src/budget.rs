//! Time and memory. Running out is a value, [`Stop`], which no analysis may turn into a pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Why a question stayed undecided.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Stop {
    #[error("the time limit of {} s was met (--timeout)", .0.as_secs_f64())]
    Time(Duration),
    #[error("the memory limit of {0} MiB was met (--memory)")]
    Memory(u64),
    #[error("the net is unbounded: place '{0}' grows without end")]
    Unbounded(String),
    /// Any other limit, as a clause.
    #[error("{0}")]
    Limit(String),
}

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// The limits of one command. Clones share them, also across threads. The default has none.
#[derive(Clone)]
pub(crate) struct Budget {
    start: Instant,
    time: Option<Duration>,
    memory_mib: Option<u64>,
    /// When, in milliseconds from the start, the resident size is next worth its system call.
    next_reading: Arc<AtomicU64>,
    listener: Option<Listener>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Budget {
    pub(crate) fn new(time: Option<Duration>, memory_mib: Option<u64>) -> Self {
        Self { start: Instant::now(), time, memory_mib, next_reading: Arc::default(), listener: None }
    }

    /// Has `listener` told of each phase.
    pub(crate) fn watched(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Names the work that starts now, for the progress display.
    pub(crate) fn phase(&self, name: &str) {
        if let Some(listener) = &self.listener {
            listener(name);
        }
    }

    /// Costs a reading of the clock: call it every thousand steps or so of a tight loop.
    pub(crate) fn check(&self) -> Result<(), Stop> {
        let elapsed = self.start.elapsed();
        if let Some(time) = self.time.filter(|&time| elapsed >= time) {
            return Err(Stop::Time(time));
        }
        let now = elapsed.as_millis() as u64;
        if now >= self.next_reading.load(Relaxed) {
            self.reserve(0)?;
            self.next_reading.store(now + 5, Relaxed);
        }
        Ok(())
    }

    /// Asks, before a large table grows, whether `bytes` more would still fit.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<(), Stop> {
        let Some(limit) = self.memory_mib else {
            return Ok(());
        };
        let resident = memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem);
        if (resident.saturating_add(bytes) >> 20) as u64 >= limit {
            return Err(Stop::Memory(limit));
        }
        Ok(())
    }
}

/// A thread whose stack is deep enough for recursion over every level of a large diagram.
/// Only the pages that it touches take memory.
pub(crate) fn deep_stack() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(512 << 20)
}
