use querk_base::Style;
use querk_db::{Compiled, Database, Options, Stage, Unit};
use querk_queries::{Compiler, Derived};
use querk_run::NdRange;
use querk_testkit::{Lowered, validate};

/// Optimised or not, in logical and in physical addressing.
pub(crate) const MODES: [&[&str]; 4] = [
    &["-O"],
    &["-O0"],
    &["-O", "-arch=spir64", "-physical-storage-buffers"],
    &["-O0", "-arch=spir64", "-physical-storage-buffers"],
];

pub(crate) fn open(source: &str, flags: &[&str]) -> (Database, Unit) {
    let mut db = Database::new();
    db.set_text("test.cl", source);
    let unit = db.unit("test.cl", &Options::from_flags(flags, "").unwrap());
    (db, unit)
}

/// As [`open`], for a test that looks behind the public API.
pub(crate) fn open_internally(source: &str, flags: &[&str]) -> (Compiler, querk_base::Unit) {
    let mut db = Compiler::new();
    db.set_text("test.cl", source);
    let unit = db.unit("test.cl", &querk_base::Options::from_flags(flags, "").unwrap());
    (db, unit)
}

pub(crate) fn rendered_internally<T>(db: &Compiler, derived: &Derived<T>) -> String {
    derived.diagnostics.iter().map(|it| it.render(db.base(), Style::Plain) + "\n").collect()
}

pub(crate) fn rendered<T>(db: &Database, compiled: &Compiled<T>) -> String {
    compiled.diagnostics.iter().map(|diagnostic| diagnostic.render(db, false) + "\n").collect()
}

/// Runs `work` with the stack that a [`Compiler`] needs.
pub(crate) fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    querk_queries::threads::on_deep_stack(work).unwrap()
}

pub(crate) fn try_compile(source: &str, flags: &[&str]) -> Result<Vec<u32>, String> {
    let (db, unit) = open(source, flags);
    let compiled = db.compile(unit);
    let errors = rendered(&db, &compiled);
    compiled.output.ok_or(errors)
}

/// The only kernel, before any pass.
pub(crate) fn lower(source: &str, flags: &[&str]) -> Result<Lowered, String> {
    let (db, unit) = open_internally(source, flags);
    let lowered = db.unoptimized(unit);
    let errors = rendered_internally(&db, &lowered);
    lowered.output.and_then(|mut kernels| kernels.pop()).ok_or(errors)
}

/// A module that `spirv-val` accepts.
#[track_caller]
pub(crate) fn compile(source: &str, flags: &[&str]) -> Vec<u32> {
    let words = try_compile(source, flags).unwrap_or_else(|errors| panic!("{flags:?}\n{errors}"));
    validate(&words).unwrap_or_else(|error| panic!("{flags:?}: {error:#}"));
    words
}

#[track_caller]
pub(crate) fn dump(source: &str, flags: &[&str], stage: Stage) -> String {
    compile(source, flags);
    let (db, unit) = open(source, flags);
    db.dump(unit, stage).output.unwrap()
}

/// Launches the kernel `k` as one work-group, with arguments as `querk run` spells them.
pub(crate) fn launch(words: &[u32], size: &[u32], args: &[&str]) -> String {
    let range = NdRange { global_size: size.into(), local_size: size.into(), ..NdRange::default() };
    launch_over(words, range, args)
}

pub(crate) fn launch_over(words: &[u32], range: NdRange, args: &[&str]) -> String {
    let args = args.iter().map(ToString::to_string).collect();
    querk_testkit::run_as_command(words, "k", range, args).unwrap().trim_end().to_owned()
}

/// Checks what the kernel `k` leaves, in every mode.
#[track_caller]
pub(crate) fn check_run(source: &str, size: &[u32], args: &[&str], expected: &str) {
    check_run_with(&[], source, size, args, expected);
}

/// The same, with more flags.
#[track_caller]
pub(crate) fn check_run_with(
    flags: &[&str],
    source: &str,
    size: &[u32],
    args: &[&str],
    expected: &str,
) {
    for mode in MODES {
        let words = compile(source, &[flags, mode].concat());
        assert_eq!(launch(&words, size, args), expected, "{mode:?}");
    }
}
