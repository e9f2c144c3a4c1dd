//! The workload behind `kernel.strace`: random file operations, many of which the
//! kernel must refuse. Run it under `strace`, without privileges, in an empty folder of your own.

use rustix::fs::{AtFlags, CWD, Mode, OFlags, chmodat, mkdirat, openat, unlinkat};
use std::process::ExitCode;

const OPERATIONS: usize = 1000;
const SEED: u64 = 2;

fn main() -> ExitCode {
    if rustix::process::geteuid().is_root() {
        eprintln!("root is refused nothing: run this as another user");
        return ExitCode::FAILURE;
    }
    if !std::fs::read_dir(".").is_ok_and(|mut entries| entries.next().is_none()) {
        eprintln!("this makes and removes files: run it in an empty folder");
        return ExitCode::FAILURE;
    }
    rustix::process::umask(Mode::empty());
    let mut random = fastrand::Rng::with_seed(SEED);
    for _ in 0..OPERATIONS {
        let operation = random.u8(..13);
        // Mostly `f` is a file and `d` a directory, so that permissions are what decides.
        let name = if (operation < 7) == (random.u8(..10) > 0) { "f" } else { "d" };
        let path = format!("./{}{name}", "d/".repeat(random.usize(..3)));
        // Without a bias towards the owner's rights, little would ever be made.
        let mode = Mode::from_raw_mode(random.u32(..0o1000) | if random.bool() { 0o700 } else { 0 });
        let open = |flags, mode| openat(CWD, &path, flags, mode).map(drop);
        // The outcome is the kernel's decision, which the monitor records.
        _ = match operation {
            0 | 1 => open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode),
            2 => open(OFlags::RDONLY, Mode::empty()),
            3 => open(OFlags::WRONLY, Mode::empty()),
            4 | 5 => unlinkat(CWD, &path, AtFlags::empty()),
            6..=8 => chmodat(CWD, &path, mode, AtFlags::empty()),
            9 | 10 => mkdirat(CWD, &path, mode),
            _ => unlinkat(CWD, &path, AtFlags::REMOVEDIR),
        };
    }
    ExitCode::SUCCESS
}
