//! Keeps a database alive across edits, as an editor or a program that reloads its kernels would.
//! Each compile redoes only what the edit before it touches.

use querk_db::{Database, Options, OptionsError, Unit};

const KERNELS: &str = r#"#include "gain.h"
kernel void amplify(global float *x) { x[get_global_id(0)] *= gain(); }
kernel void silence(global float *x) { x[get_global_id(0)] = 0.0f; }
"#;

pub fn main() -> Result<(), OptionsError> {
    let mut db = Database::new();
    // These need not be on disk. For a file that is, call `db.reload(path)` when it changes.
    db.set_text("audio.cl", KERNELS);
    db.set_text("gain.h", "float gain(void) { return 3.0f; }");
    // A unit keeps the results, so make it once.
    let unit = db.unit("audio.cl", &Options::default());
    let mut loaded = Vec::new();
    refresh("first compile", &db, unit, &mut loaded);

    db.set_text("gain.h", "float gain(void) { return 3.0f; } // About 10 dB.");
    refresh("a comment", &db, unit, &mut loaded);

    db.set_text("gain.h", "float gain(void) { return GAIN; }");
    refresh("a mistake", &db, unit, &mut loaded);

    db.set_options(unit, &Options::from_flags(&["-DGAIN=5.0f"], "")?);
    refresh("a flag that mends it", &db, unit, &mut loaded);
    Ok(())
}

/// `loaded` stands for the module that a device has.
fn refresh(edit: &str, db: &Database, unit: Unit, loaded: &mut Vec<u32>) {
    let compiled = db.compile(unit);
    match compiled.output {
        Some(module) if module == *loaded => println!("{edit}: the same module"),
        Some(module) => {
            println!("{edit}: a new module");
            *loaded = module;
        }
        None => println!("{edit}: the old module stays"),
    }
    for diagnostic in &compiled.diagnostics {
        println!("  {diagnostic}");
    }
}
