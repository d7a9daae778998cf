//! Work that is shared among threads or among files gives the results of a plain compile.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex};

use querk_base::Options;
use querk_queries::{Compiler, Derived};
use querk_testkit::{OPENCL_FLAG, VULKAN_FLAG, validate};

use crate::support::{open, rendered, rendered_internally, with_stack};

fn options(flag: &str) -> Options {
    Options::from_flags(&[flag], "").unwrap()
}

fn results(db: &Compiler, compiled: Derived<Vec<u32>>) -> (String, Option<Vec<u32>>) {
    (rendered_internally(db, &compiled), compiled.output)
}

fn alone(files: &[(&str, &str)], root: &str, flag: &str) -> (String, Option<Vec<u32>>) {
    let mut db = Compiler::new();
    files.iter().for_each(|&(path, text)| db.set_text(path, text));
    results(&db, db.compile(db.unit(root, &options(flag))))
}

/// Enough source for threads to share.
fn many_kernels() -> String {
    let kernel = |k| {
        let steps = "x = shared(x) + p[x & 7];".repeat(40);
        format!("kernel void k{k}(global int *p) {{ int x = {k}; {steps} *p = x; }}\n")
    };
    "int shared(int x) { return x * x; }\n".to_owned() + &(0..80).map(kernel).collect::<String>()
}

#[test]
fn the_library_gives_the_same_result_on_any_number_of_threads() {
    let sound = many_kernels();
    for source in [&sound, &sound.replace("= 70;", "= missing;")] {
        let (db, unit) = open(source, &[]);
        let plain = db.compile(unit);
        let is_valid = plain.output.as_ref().map(|it| validate(it).is_ok());
        assert_eq!(is_valid, (source == &sound).then_some(true));
        for threads in [NonZeroUsize::new(3), None] {
            // A database that had compiled the unit would only recall its result.
            let (db, unit) = open(source, &[]);
            let shared = db.compile_in_parallel(unit, threads);
            assert_eq!(rendered(&db, &shared), rendered(&db, &plain));
            assert!(shared.output == plain.output);
        }
    }
}

#[test]
fn threads_share_a_file_of_many_kernels() {
    let sound = many_kernels();
    let broken = sound.replace("= 70;", "= missing;");
    // Optimising this kernel would take gigabytes.
    let oversized = "struct S { int a[60000000]; };
        kernel void big(struct S s, global int *p) { *p = s.a[*p]; }\n"
        .to_owned()
        + &sound;
    for (source, flag) in [
        (&sound, VULKAN_FLAG),
        (&sound, OPENCL_FLAG),
        (&broken, VULKAN_FLAG),
        (&oversized, VULKAN_FLAG),
        (&oversized, OPENCL_FLAG),
    ] {
        with_stack(|| {
            let threads = Arc::new(Mutex::new(HashSet::new()));
            let seen = threads.clone();
            let mut db =
                Compiler::observed(move |event| _ = seen.lock().unwrap().insert(event.thread_id));
            db.set_text("test.cl", source);
            let compiled = db.link(&[db.unit("test.cl", &options(flag))], NonZeroUsize::new(3));
            assert_eq!(
                compiled.output.as_ref().map(|it| validate(it).is_ok()),
                (source == &sound).then_some(true)
            );
            assert!(results(&db, compiled) == alone(&[("test.cl", source)], "test.cl", flag));
            assert!(threads.lock().unwrap().len() > 1);
        });
    }
}

#[test]
fn a_unit_takes_one_root_after_another() {
    let files = [
        ("scale.h", "int scaled(int x) { return BY * x; }"),
        ("a.cl", "#include \"scale.h\"\nkernel void k(global int *p) { *p = scaled(*p); }"),
        ("b.cl", "\n#include \"scale.h\"\nkernel void k(global int *p) { *p = scaled(gone); }"),
        (
            "c.cl",
            "int scaled(int x) { return -x; } kernel void k(global int *p) { *p = scaled(*p); }",
        ),
        ("d.hip", "__global__ void k(int *p) { *p *= BY; }"),
    ];
    with_stack(|| {
        let mut db = Compiler::new();
        files.iter().for_each(|&(path, text)| db.set_text(path, text));
        let unit = db.unit("a.cl", &Options::default());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let root = files[random.usize(1..files.len())].0;
            let flag = ["-DBY=2", "-DBY=3"][random.usize(..2)];
            db.set_root(unit, Path::new(root), &options(flag));
            assert_eq!(results(&db, db.compile(unit)), alone(&files, root, flag), "{root} {flag}");
        }
    });
}
