//! `cargo xtask bench --watch`: from a saved edit to the new module, beside a cold compile.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Options, measure, median, median_of};
use crate::bench_editor::{LARGE_FILE, cpu_millis};
use crate::packages;
use crate::units::all_units;

const EDITS: usize = 50;
/// As between a person's saves, caches cool down.
const PAUSE: Duration = Duration::from_millis(50);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(super) fn run(options: &Options) -> Result<()> {
    let (name, place) = LARGE_FILE;
    let mut units = all_units()?;
    units.retain(|unit| unit.name() == name);
    let (corpus, querk) = (packages::fetch(&units)?, options.querk.prepare()?);
    let project = tempfile::tempdir()?;
    let (file, text) = (project.path().join("unit.cl"), fs::read_to_string(corpus.join(name))?);
    fs::write(&file, &text)?;
    let flags = [&units[0].flags[..], &["-w".to_owned()]].concat();

    let mut compile = querk.compile(&flags, &file, &project.path().join("cold.spv"));
    let cold =
        median((0..options.runs).map(|_| measure(&mut compile, &corpus)).collect::<Result<_>>()?);
    let cold = cold.cpu_micros / 1e3;

    let mut command = querk.subcommand("build");
    command.arg("--watch").arg(project.path()).args(&flags).current_dir(&corpus);
    let mut watcher = Running(command.stderr(Stdio::piped()).spawn()?);
    let mut lines = BufReader::new(watcher.0.stderr.take().expect("it is piped")).lines();
    let mut wait_for = |start: &str| {
        let found = lines.by_ref().map_while(Result::ok).find(|line| line.starts_with(start));
        found.with_context(|| format!("querk ended before it said `{start}`"))
    };
    wait_for("watching")?;

    let line_start: usize =
        text.split_inclusive('\n').take(place.line as usize).map(str::len).sum();
    let (before, after) = text.split_at(line_start + place.column as usize);
    let (mut delays, cpu_before) = (Vec::new(), cpu_millis(&watcher.0)?);
    for edit in 1..=EDITS {
        std::thread::sleep(PAUSE);
        let mut saving = fs::File::create(&file)?;
        saving.write_all(format!("{before}{edit}1{after}").as_bytes())?;
        let saved = Instant::now();
        drop(saving);
        wait_for("wrote")?;
        delays.push(saved.elapsed().as_secs_f64() * 1e3);
    }
    wait_for("watching")?;
    let (cpu, delay) = ((cpu_millis(&watcher.0)? - cpu_before) / EDITS as f64, median_of(delays));
    println!("{name}, cold: {cold:.1} ms of CPU");
    println!("an edit: {cpu:.2} ms of CPU, 1/{:.1} of that", cold / cpu);
    println!("from the save to the module: {delay:.2} ms, 1/{:.1} of that", cold / delay);
    Ok(())
}
