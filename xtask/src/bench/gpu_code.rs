//! `cargo xtask bench --gpu-code`: what AMD's back end makes of querk's modules, beside clspv's.

pub(crate) mod radv;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::radv::MachineCode;
use super::{Options, geometric_mean};
use crate::querk::{self, Querk};
use crate::units::Unit;
use crate::{modules, packages};

/// RDNA 2 and RDNA 3.
const FAMILIES: [&str; 2] = ["navi21", "navi31"];

/// How many of the worst kernels are named for each figure.
const LISTED: usize = 8;

type Figure = fn(&MachineCode) -> f64;

const FIGURES: [(&str, Figure); 4] = [
    ("instructions", |code| code.instructions),
    ("registers", |code| code.registers),
    ("waves", |code| code.waves),
    ("driver's time", |code| code.driver_seconds),
];

struct Row {
    name: String,
    own: MachineCode,
    peer: MachineCode,
}

impl Row {
    fn ratio(&self, figure: Figure) -> f64 {
        figure(&self.own) / figure(&self.peer)
    }
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut units = options.selection.units()?;
    units.retain(|unit| unit.peer_result == "ok");
    ensure!(!units.is_empty(), "clspv compiles none of these units");
    let (querk, corpus) = (options.querk.prepare()?, packages::fetch(&units)?);
    let mut rows = FAMILIES.map(|_| Vec::new());
    for unit in units {
        let name = unit.name();
        measure(unit, &querk, &corpus, options, &mut rows).context(name)?;
    }
    for (family, rows) in FAMILIES.iter().zip(&rows) {
        summarize(family, rows);
    }
    Ok(())
}

/// Adds a row for each of the unit's kernels, in each family.
fn measure(
    unit: Unit,
    querk: &Querk,
    corpus: &Path,
    options: &Options,
    rows: &mut [Vec<Row>],
) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (name, own) = (unit.name(), scratch.path().join("own.spv"));
    let flags = options.selection.querk_flags(&unit);
    querk::finish(querk.compile(&flags, &unit.path, &own).arg("-w").current_dir(corpus))?;
    let peer = modules::from_clspv(unit, corpus)?;
    for (family, rows) in FAMILIES.iter().zip(rows) {
        let compile = |module: &Path, compiler: &str| {
            let folder = options.listings.as_ref();
            let folder = folder.map(|it| it.join(family).join(&name).join(compiler));
            radv::compile(module, family, folder.as_deref())
                .with_context(|| format!("RADV fails on {compiler}'s module"))
        };
        let (own, peers) = (compile(&own, "querk")?, compile(peer.module()?, "clspv")?);
        for (kernel, peer) in peers {
            let own = *own.get(&kernel).with_context(|| format!("querk lacks `{kernel}`"))?;
            rows.push(Row { name: format!("{name}/{kernel}"), own, peer });
        }
    }
    Ok(())
}

fn summarize(family: &str, rows: &[Row]) {
    println!("\n{family}: querk over clspv, as geometric means of {} kernels", rows.len());
    for (label, figure) in FIGURES {
        if let Some((mean, _)) = geometric_mean(rows.iter().map(|row| row.ratio(figure))) {
            println!("  {label:16}{mean:6.2}");
        }
    }
    // More waves are better, and they follow from the registers.
    for (label, figure) in FIGURES.into_iter().filter(|(label, _)| *label != "waves") {
        println!("the worst in {label}:");
        let mut worst: Vec<&Row> = rows.iter().collect();
        worst.sort_by(|a, b| b.ratio(figure).total_cmp(&a.ratio(figure)));
        for row in worst.iter().take(LISTED) {
            println!("  {:6.2}  {}", row.ratio(figure), row.name);
        }
    }
    println!("with scratch memory, in bytes for each wave (querk, clspv):");
    for Row { name, own, peer } in rows {
        if own.scratch_bytes + peer.scratch_bytes > 0 {
            println!("  {:8}{:8}  {name}", own.scratch_bytes, peer.scratch_bytes);
        }
    }
}
