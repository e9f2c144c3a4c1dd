//! Measuring the binary: CPU time and peak memory of one run.
#![allow(dead_code, unused_imports, reason = "each benchmark uses a part of it")]

#[path = "../../tests/support/mod.rs"]
pub mod support;

pub use support::corpus;

use criterion::{Criterion, SamplingMode};
use std::process::Stdio;
use std::time::Duration;
use wait4::Wait4;

pub struct Usage {
    pub code: i32,
    pub cpu: Duration,
    pub peak_mib: u64,
}

/// Runs the binary once, with its output thrown away.
pub fn measure(arguments: &[&str]) -> Usage {
    let child = support::command().args(arguments).stdout(Stdio::null()).spawn().expect("the binary starts");
    let ended = child.wait4().expect("the binary ends");
    Usage {
        code: ended.status.code().unwrap_or(-1),
        cpu: ended.rusage.utime + ended.rusage.stime,
        peak_mib: ended.rusage.maxrss >> 20,
    }
}

/// Benchmarks the CPU time of a command that must end with `code`, and prints its peak memory.
pub fn bench(criterion: &mut Criterion, name: &str, arguments: &[&str], code: i32) {
    let mut peak = None;
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(1)).measurement_time(Duration::from_millis(200));
    group.bench_function("cpu", |bencher| {
        let mut once = || {
            let usage = measure(arguments);
            assert_eq!(usage.code, code, "{name} ended otherwise");
            peak = peak.max(Some(usage.peak_mib));
            usage.cpu
        };
        bencher.iter_custom(|runs| (0..runs).map(|_| once()).sum());
    });
    group.finish();
    if let Some(peak) = peak {
        println!("{name}: peak memory {peak} MiB");
    }
}
