//! `cargo xtask bench-editor`: what a keystroke costs the language server, beside clangd.

mod session;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use self::session::Session;
pub(crate) use self::session::cpu_millis;
use crate::units::{Unit, all_units, name_width};
use crate::{packages, querk};

/// A large file with few headers, and where digits are typed into one of its kernels.
pub(crate) const LARGE_FILE: (&str, Place) =
    ("darktable/basic.cl", Place { line: 1538, column: 27 });
/// Nearly all its units have some 35,000 lines of headers.
const HEADER_HEAVY_PACKAGE: &str = "hashcat-data";

/// After this many digits they are deleted, so that the number stays valid.
const DIGITS: u32 = 8;
const TIMED_EDITS: u32 = 20;
/// As between keystrokes, caches cool down.
const PAUSE: Duration = Duration::from_millis(50);
const EARLY_EDITS: u32 = 100;

/// Counted from 0.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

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
    units.retain(|unit| unit.name() == LARGE_FILE.0 || unit.package == HEADER_HEAVY_PACKAGE);
    let corpus = packages::fetch(&units)?;
    let width = name_width(&units);
    println!("{:width$}  querk ms     MB  clangd ms     MB  ratio", "unit");
    let mut logarithms = Vec::new();
    for unit in &units {
        let text = fs::read_to_string(corpus.join(&unit.path))?;
        let is_large_file = unit.name() == LARGE_FILE.0;
        let Some(place) = is_large_file.then_some(LARGE_FILE.1).or_else(|| middle_zero(&text))
        else {
            println!("{:width$}  has no `= 0;` to edit", unit.name());
            continue;
        };
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("unit.cl");
        fs::write(&file, text)?;
        fs::write(folder.path().join("compile_flags.txt"), flag_list(unit, &corpus))?;

        let (own_millis, own_megabytes) = measure(querk.subcommand("lsp"), &file, place)?;
        let peer = measure(Command::new(&options.clangd), &file, place);
        let (peer_millis, peer_megabytes) =
            peer.context("Debian has clangd in the package clangd-19")?;
        let (name, ratio) = (unit.name(), peer_millis / own_millis);
        println!(
            "{name:width$}  {own_millis:8.2} {own_megabytes:6.1}  {peer_millis:9.1} {peer_megabytes:6.1} {ratio:6.1}"
        );
        if is_large_file {
            let mut session = Session::open(querk.subcommand("lsp"), &file)?;
            for edits in [EARLY_EDITS, options.edits] {
                while session.edits() < edits {
                    type_digit(&mut session, place)?;
                }
                println!("  querk after {edits} edits: {:.1} MB", session.resident_megabytes()?);
            }
        } else {
            logarithms.push(ratio.ln());
        }
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    println!(
        "\nclangd's time over querk's, geometric mean of {} hashcat units: {mean:.1}",
        logarithms.len()
    );
    Ok(())
}

/// Just after the zero of the file's middle `= 0;` statement.
fn middle_zero(text: &str) -> Option<Place> {
    let place = |(line, text): (u32, &str)| {
        let (before, _) = text.split_once(" = 0;")?;
        let is_statement = before.starts_with(' ') && !before.contains(['#', '/']);
        is_statement.then_some(Place { line, column: (before.len() + " = 0".len()) as u32 })
    };
    let places: Vec<Place> = (0..).zip(text.lines()).filter_map(place).collect();
    places.get(places.len().checked_sub(1)? / 2).copied()
}

/// The unit's flags, for a copy of its root file in another folder.
fn flag_list(unit: &Unit, corpus: &Path) -> String {
    let absolute = |flag: &String| match flag.strip_prefix("-I") {
        Some(folder) => format!("-I{}\n", corpus.join(folder).display()),
        None => format!("{flag}\n"),
    };
    "-xcl\n--target=spir64\n".to_owned() + &unit.flags.iter().map(absolute).collect::<String>()
}

/// A server's mean CPU time for an edit in milliseconds, and its memory afterwards in megabytes.
fn measure(server: Command, file: &Path, place: Place) -> Result<(f64, f64)> {
    let mut session = Session::open(server, file)?;
    let before = session.cpu_millis()?;
    for _ in 0..TIMED_EDITS {
        type_digit(&mut session, place)?;
        std::thread::sleep(PAUSE);
    }
    Ok(((session.cpu_millis()? - before) / f64::from(TIMED_EDITS), session.resident_megabytes()?))
}

fn type_digit(session: &mut Session, Place { line, column }: Place) -> Result<()> {
    let edit = session.edits();
    match edit % (DIGITS + 1) {
        DIGITS => session.edit(line, column..column + DIGITS, ""),
        _ => session.edit(line, column..column, &(1 + edit % 7).to_string()),
    }
}
