//! `ifcert completions`.

use super::common;
use crate::error::Result;
use clap_complete::{Generator, Shell};

/// Write a script with which a shell completes ifcert's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert completions bash > ifcert.bash")]
pub(super) struct Arguments {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(arguments: Arguments, program: clap::Command) -> Result<u8> {
    let mut program = program.bin_name("ifcert");
    program.build();
    // Some of the generators panic if a write fails, as it does on a closed pipe.
    let mut script = Vec::new();
    arguments.shell.generate(&program, &mut script);
    common::write(None, |out| out.write_all(&script)).map(|()| 0)
}
