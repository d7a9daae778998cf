//! Linking derives a module from units, and changes none of them.

use std::sync::{Arc, Mutex};

use querk_base::Options;
use querk_queries::Compiler;
use querk_run::NdRange;
use querk_testkit::{run_as_command, validate};

use crate::support::{launch, with_stack};

#[test]
fn a_unit_is_in_several_modules_and_is_checked_once() {
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = executed.clone();
    let mut db = Compiler::observed(move |event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(format!("{database_key:?}"));
        }
    });
    let files = [
        (
            "main.cl",
            "int step(int x); extern constant int base; constant int *constant start = &base;
             static int own(int x) { return 100 * x; }
             kernel void k(global int *p) { *p = own(step(*start)); }",
        ),
        (
            "twice.cl",
            "constant int base = 3; static int own(int x) { return 2 * x; } int step(int x) { return own(x); }",
        ),
        ("next.cl", "constant int base = 8; int step(int x) { return x + 1; }"),
    ];
    let [main, twice, next] = files.map(|(path, text)| {
        db.set_text(path, text);
        db.unit(path, &Options::default())
    });
    let result = |db: &Compiler, other| {
        let words = db.link(&[main, other], None).output.unwrap();
        validate(&words).unwrap();
        launch(&words, &[1], &["buffer:int:0"])
    };
    assert_eq!(result(&db, twice), "p: 600");
    assert_eq!(result(&db, next), "p: 900");
    assert_eq!(result(&db, twice), "p: 600");
    let bodies = executed.lock().unwrap().iter().filter(|it| it.starts_with("typed(")).count();
    assert_eq!(bodies, 10, "five functions and five other declarations");
    assert_eq!(db.compile(main).diagnostics[0].code.name(), "undefined-variable");

    db.set_text("next.cl", files[2].1.replace("+ 1", "+ 2"));
    assert_eq!(result(&db, next), "p: 1000");
}

fn link_through_clang(sources: [&str; 2]) -> Result<Vec<u32>, String> {
    let mut db = Compiler::default();
    let options = Options::from_flags(&["--frontend=clang"], "").unwrap();
    let units = [0, 1].map(|at| {
        let path = format!("{at}.cu");
        db.set_text(&path, sources[at]);
        db.unit(&path, &options)
    });
    let linked = db.link(&units, None);
    linked.output.ok_or_else(|| linked.diagnostics[0].message.clone())
}

#[test]
fn llvm_units_share_what_is_external_or_weak() {
    let common = "template <class T> __global__ void fill(T *p) { *p = 7; }
        template __global__ void fill<int>(int *);
        __device__ inline int next() { static int calls; return ++calls; }
        static __device__ int own() { return OWN; }
        static __global__ void mine(int *p) { *p = own(); }
        void host() { mine<<<1, 1>>>(nullptr); }";
    let first = format!(
        "#define OWN 100\n{common} extern __device__ int base; __device__ int step();
         __global__ void k(int *p) {{ next(); *p = step() + own() + base; }}"
    );
    let second = format!(
        "#define OWN 2000\n{common} __device__ int base = 30; __device__ int step() {{ return next() + own(); }}"
    );
    let linked = with_stack(|| link_through_clang([&first, &second]));
    let words = linked.unwrap();
    validate(&words).unwrap();
    let kernels = querk_interface::Interface::read(&words).unwrap().reflection.kernels;
    let result = |name: &str| {
        let range = NdRange { global_size: vec![1], ..NdRange::default() };
        let printed = run_as_command(&words, name, range, vec!["buffer:int:0".into()]);
        format!("{name} {}", printed.unwrap())
    };
    let mut results: Vec<String> = kernels.iter().map(|it| result(&it.name)).collect();
    results.sort();
    assert_eq!(results.concat(), "fill<int> p: 7\nk p: 2132\nmine p: 100\nmine@1 p: 2000\n");
}

#[test]
fn llvm_units_may_not_both_define_an_external_function() {
    let linked = with_stack(|| link_through_clang(["__device__ int f() { return 1; }"; 2]));
    assert_eq!(linked.unwrap_err(), "`f` is defined in two objects");
}
