//! `ifcert man`.

use super::common;
use crate::error::Result;
use clap_mangen::Man;
use std::path::{Path, PathBuf};

/// Write the man pages
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ifcert man > ifcert.1\n  ifcert man --write man/man1")]
pub(super) struct Arguments {
    /// Write the main page and one for each command into this folder [default: the main page, to standard output]
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
}

pub(super) fn run(arguments: Arguments, program: clap::Command) -> Result<u8> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    match arguments.write {
        None => common::write(None, |out| page(&program).render(out)),
        Some(folder) => common::make_folder(&folder).and_then(|()| write_all(&program, &folder)),
    }?;
    Ok(0)
}

fn page(command: &clap::Command) -> Man {
    Man::new(command.clone()).source(concat!("ifcert ", env!("CARGO_PKG_VERSION")))
}

fn write_all(command: &clap::Command, folder: &Path) -> Result<()> {
    let page = page(command);
    common::write(Some(&folder.join(page.get_filename())), |out| page.render(out))?;
    command.get_subcommands().try_for_each(|inner| write_all(inner, folder))
}
