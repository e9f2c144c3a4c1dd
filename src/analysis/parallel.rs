//! Sharing work out among threads.

use crate::budget::{Stop, deep_stack};
use std::sync::Mutex;

/// The number of threads for `--jobs`; 0 means one for each core.
pub(crate) fn threads(jobs: usize) -> usize {
    if jobs == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { jobs }
}

/// The results in the tasks' order, whatever the number of threads. The caller's is one of them.
pub(crate) fn in_parallel<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T>,
    jobs: usize,
    work: impl Fn(T) -> R + Sync,
) -> Result<Vec<R>, Stop> {
    let tasks = Vec::from_iter(tasks);
    let mut results: Vec<Option<R>> = tasks.iter().map(|_| None).collect();
    let others = 1..threads(jobs).min(tasks.len());
    let queue = Mutex::new(tasks.into_iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let worker = || std::iter::from_fn(next).for_each(|(task, result)| *result = Some(work(task)));
    std::thread::scope(|scope| {
        others.into_iter().try_for_each(|_| deep_stack().spawn_scoped(scope, worker).map(drop)).map(|()| worker())
    })
    .map_err(|error| Stop::Limit(format!("a thread could not be started: {error}")))?;
    drop(queue);
    Ok(results.into_iter().flatten().collect())
}
