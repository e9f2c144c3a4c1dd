//! Makes the system calls whose recordings are hardest to read. Run it in an empty folder, under strace.
//!
//! Each of [`NAMES`] is created in `d/`, which succeeds, and created again, which fails.

#[cfg(unix)]
fn main() -> std::io::Result<()> {
    use std::fs::{self, File};
    use std::io::{Read, Write};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    use std::thread;

    let again = |role: &str| {
        let mut command = Command::new(std::env::args_os().next().unwrap_or_default());
        command.arg(role).env_clear();
        command
    };
    let pause = || thread::sleep(std::time::Duration::from_millis(200));
    match std::env::args().nth(1).as_deref() {
        Some("wait") => return std::io::stdin().read(&mut [0]).map(drop),
        Some(_) => return Ok(()),
        None => fs::create_dir("d")?,
    }
    // A thread that waits in a call, so that strace has to break its line. `-Y` shows its name.
    let listener = UnixListener::bind("s>]\", (")?;
    let (mut near, (mut far, _)) = (UnixStream::connect("s>]\", (")?, listener.accept()?);
    let waiting = thread::Builder::new().name("a> b] (".into()).spawn(move || far.read(&mut [0; 8]))?;
    pause();
    for name in NAMES {
        let path = format!("d/{name}");
        let mut file = File::create_new(&path)?;
        assert!(File::create_new(&path).is_err());
        fs::remove_file(&path)?;
        file.write_all(b") = -1 EIO")?;
    }
    near.write_all(b"go")?;
    waiting.join().expect("it does not panic")?;
    File::open("/dev/null")?;
    // A process that is killed within a call.
    let mut child = again("wait").stdin(Stdio::piped()).spawn()?;
    pause();
    child.kill()?;
    child.wait()?;
    // A thread that takes its process's number by `execve`.
    Err(thread::spawn(move || again("end").exec()).join().expect("it does not panic"))
}

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
const NAMES: [&str; 5] =
    ["Quarterly Earnings", "a) = -1 EACCES (x", "<unfinished ...>", "é>, \"[\\\n", "strace: Process 1 attached"];
