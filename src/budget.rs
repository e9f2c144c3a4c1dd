//! Time, memory and cancelling. Running out is a value, [`Stop`], which no analysis may turn into a pass.

use crate::error::{Error, Result};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Why a question stayed undecided.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Stop {
    #[error("the time limit of {} s was met (--timeout)", .0.as_secs_f64())]
    Time(Duration),
    #[error("the memory limit of {0} MiB was met (--memory)")]
    Memory(u64),
    #[error("the work was cancelled")]
    Cancelled,
    #[error("the search ended at the first violation (--first)")]
    First,
    #[error("the net is unbounded: place '{0}' grows without end")]
    Unbounded(String),
    /// Any other limit, as a clause.
    #[error("{0}")]
    Limit(String),
}

/// The phase that a check names as soon as its verdict is known, while it completes the list.
pub(crate) const VIOLATED: &str = "violated";

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// The limits of one command. Clones share them, also across threads. The default has none.
#[derive(Clone)]
pub(crate) struct Budget {
    start: Instant,
    time: Option<Duration>,
    memory_mib: Option<u64>,
    /// When, in milliseconds from the start, the resident size is next worth its system call.
    next_reading: Arc<AtomicU64>,
    cancelled: Arc<AtomicBool>,
    listener: Option<Listener>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Budget {
    pub(crate) fn new(time: Option<Duration>, memory_mib: Option<u64>) -> Self {
        Self {
            start: Instant::now(),
            time,
            memory_mib,
            next_reading: Arc::default(),
            cancelled: Arc::default(),
            listener: None,
        }
    }

    /// Is spent as soon as anyone sets `cancelled`.
    pub(crate) fn cancelled_by(self, cancelled: Arc<AtomicBool>) -> Self {
        Self { cancelled, ..self }
    }

    /// Has `listener` told of each phase.
    pub(crate) fn watched(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// For the check of a variant, whose phases and verdict are not the command's.
    pub(crate) fn unwatched(&self) -> Self {
        Self { listener: None, ..self.clone() }
    }

    /// Is spent after `time` from now at the latest.
    pub(crate) fn within(&self, time: Duration) -> Self {
        let end = self.start.elapsed() + time;
        Self { time: Some(self.time.map_or(end, |own| own.min(end))), ..self.clone() }
    }

    /// Names the work that starts now, for the progress display.
    pub(crate) fn phase(&self, name: &str) {
        if let Some(listener) = &self.listener {
            listener(name);
        }
    }

    /// Costs a reading of the clock: call it every thousand steps or so of a tight loop.
    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.cancelled.load(Relaxed) {
            return Err(Stop::Cancelled);
        }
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

/// So many elements, and an allocation of less than so many bytes, are read whatever the limits. A
/// small model thus always gets its command's own answer, which says what was left undecided.
const FREE_ELEMENTS: u64 = 20_000;
const FREE_BYTES: usize = 1 << 20;
/// How many elements are read between two looks at the budget.
const ELEMENTS_PER_CHECK: u64 = 256;

/// What [`Budget::reading`] keeps for the readers that run on its thread.
struct Reading {
    budget: Budget,
    elements: u64,
    stop: Option<Stop>,
}

thread_local! {
    static READING: RefCell<Option<Reading>> = const { RefCell::new(None) };
}

impl Budget {
    /// Runs `read`, within which [`pace`] and [`make_room`] answer by this budget. Once either has
    /// failed, so does this: a reader that passes over a file which it cannot read must not turn a
    /// limit into a smaller model.
    pub(crate) fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let outer = READING.replace(Some(Reading { budget: self.clone(), elements: 0, stop: None }));
        let result = read();
        READING.replace(outer).and_then(|own| own.stop).map_or(result, |stop| Err(Error::stopped(stop)))
    }
}

fn ask(question: impl FnOnce(&mut Reading) -> Result<(), Stop>) -> Result<()> {
    READING.with_borrow_mut(|reading| {
        let Some(reading) = reading else { return Ok(()) };
        reading.stop = reading.stop.take().or_else(|| question(reading).err());
        reading.stop.clone().map(Error::stopped).map_or(Ok(()), Err)
    })
}

/// A reader calls this for each element that it reads or makes.
pub(crate) fn pace() -> Result<()> {
    ask(|reading| {
        reading.elements += 1;
        let due = reading.elements > FREE_ELEMENTS && reading.elements.is_multiple_of(ELEMENTS_PER_CHECK);
        if due { reading.budget.check() } else { Ok(()) }
    })
}

/// A reader calls this before it allocates `bytes` at once.
pub(crate) fn make_room(bytes: usize) -> Result<()> {
    ask(|Reading { budget, .. }| if bytes < FREE_BYTES { Ok(()) } else { budget.check().and(budget.reserve(bytes)) })
}

/// A thread whose stack is deep enough for recursion over every level of a large diagram.
/// Only the pages that it touches take memory, but all of it counts against `ulimit -v`.
pub(crate) fn deep_stack() -> std::thread::Builder {
    #[cfg(all(unix, feature = "cli"))]
    let addresses = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(all(unix, feature = "cli")))]
    let addresses: Option<u64> = None;
    std::thread::Builder::new().stack_size(addresses.map_or(u64::MAX, |all| all / 8).min(512 << 20) as usize)
}
