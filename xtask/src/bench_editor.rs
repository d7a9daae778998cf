//! `cargo xtask bench-editor`: what a keystroke costs the language server, beside clangd.

mod session;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use self::session::Session;
use crate::units::{Unit, all_units};
use crate::{packages, querk};

/// Where digits are typed, with line and column from 1. Each changes a number in a kernel.
const PLACES: [(&str, u32, u32); 2] =
    [("darktable/basic.cl", 1539, 28), ("hashcat-data/m00000_a0-pure.cl", 40, 22)];

/// After this many digits they are deleted, so that the number stays valid.
const DIGITS: u32 = 8;
const EARLY_EDITS: u32 = 100;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    querk: querk::Choice,
    /// The clangd to compare with
    #[arg(long, default_value = "clangd-19")]
    clangd: String,
    /// After how many edits querk's memory is measured again
    #[arg(long, default_value_t = 10_000)]
    edits: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let querk = options.querk.prepare()?;
    let mut units = all_units()?;
    units.retain(|unit| PLACES.iter().any(|(name, ..)| unit.name() == *name));
    let corpus = packages::fetch(&units)?;
    for (unit, (name, line, column)) in units.iter().zip(PLACES) {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("unit.cl");
        fs::copy(corpus.join(&unit.path), &file)?;
        fs::write(folder.path().join("compile_flags.txt"), flag_list(unit, &corpus))?;

        let mut own = Session::open(querk.subcommand("lsp"), &file)?;
        let own_millis = type_digits(&mut own, line, column, EARLY_EDITS)?;
        let early_megabytes = own.resident_megabytes()?;
        let peer = Session::open(Command::new(&options.clangd), &file);
        let mut peer = peer.context("Debian has clangd in the package clangd-19")?;
        let peer_millis = type_digits(&mut peer, line, column, EARLY_EDITS)?;
        let peer_megabytes = peer.resident_megabytes()?;
        type_digits(&mut own, line, column, options.edits.saturating_sub(EARLY_EDITS))?;

        println!("{name}");
        let ratio = peer_millis / own_millis;
        println!(
            "  CPU time an edit: querk {own_millis:.2} ms, clangd {peer_millis:.1} ms, ratio {ratio:.1}"
        );
        println!(
            "  memory after {EARLY_EDITS} edits: querk {early_megabytes:.1} MB, clangd {peer_megabytes:.1} MB"
        );
        println!(
            "  memory after {} edits: querk {:.1} MB",
            options.edits,
            own.resident_megabytes()?
        );
    }
    Ok(())
}

/// The unit's flags, for a copy of its root file in another folder.
fn flag_list(unit: &Unit, corpus: &Path) -> String {
    let absolute = |flag: &String| match flag.strip_prefix("-I") {
        Some(folder) => format!("-I{}\n", corpus.join(folder).display()),
        None => format!("{flag}\n"),
    };
    "-xcl\n--target=spir64\n".to_owned() + &unit.flags.iter().map(absolute).collect::<String>()
}

/// Returns the server's mean CPU time for an edit, in milliseconds.
fn type_digits(session: &mut Session, line: u32, column: u32, edits: u32) -> Result<f64> {
    let before = session.cpu_millis()?;
    for _ in 0..edits {
        let edit = session.edits();
        let (deleted, typed) = match edit % (DIGITS + 1) {
            DIGITS => (DIGITS, String::new()),
            _ => (0, (1 + edit % 7).to_string()),
        };
        session.edit(line - 1, column - 1..column - 1 + deleted, &typed)?;
    }
    Ok((session.cpu_millis()? - before) / f64::from(edits))
}
