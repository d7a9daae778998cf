//! The library within someone else's threaded program.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

use querk_db::{Database, FileSystem, Options};

use crate::support::{compile, launch, open};

const KERNEL: &str = "#include \"value.h\"\nkernel void k(global int *p) { *p = VALUE; }";

fn value_of(words: &[u32]) -> String {
    launch(words, &[1], &["buffer:int:0"])
}

#[test]
fn the_callers_stack_may_be_small() {
    let nested = format!("{}*p{}", "(1 + ".repeat(200), ")".repeat(200));
    let calls: String =
        (1..900).map(|n| format!("int f{n}(int x) {{ return f{}(x) + 1; }}\n", n - 1)).collect();
    let source = format!(
        "int f0(int x) {{ return x; }}\n{calls}kernel void k(global int *p) {{ *p = f899({nested}); }}"
    );
    let work = move || {
        let (db, unit) = open(&source, &[]);
        assert_eq!(db.check(unit), []);
        assert_eq!(db.inputs(unit).read, [Path::new("test.cl")]);
        db.compile(unit).output.unwrap()
    };
    let words = thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
    assert_eq!(value_of(&words), "p: 1099");
}

struct Table(Arc<HashMap<PathBuf, &'static str>>);

impl FileSystem for Table {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.as_bytes().to_vec())
    }
}

#[test]
fn files_come_from_the_program_and_are_let_go_with_the_database() {
    let files = [("src/k.cl", KERNEL), ("headers/value.h", "#define VALUE 7")];
    let table = Arc::new(HashMap::from(files.map(|(path, text)| (path.into(), text))));
    let db = Database::with_files(Table(table.clone()));
    let unit = db.unit("src/k.cl", &Options::from_flags(&["-I../headers"], "src").unwrap());
    assert_eq!(value_of(&db.compile(unit).output.unwrap()), "p: 7");
    assert_eq!(db.inputs(unit).missing, [Path::new("src/value.h")]);

    // It is on the disk, but not in the table.
    let on_disk = db.compile(db.unit("Cargo.toml", &Options::default()));
    assert_eq!(on_disk.diagnostics[0].code, "file-not-found");
    drop(db);
    assert_eq!(Arc::strong_count(&table), 1);
}

/// Holds a compile in the middle of its work, when it asks for the header.
struct Gate {
    arrived: Sender<()>,
    opened: Mutex<Receiver<()>>,
}

impl FileSystem for Gate {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        self.arrived.send(()).unwrap();
        self.opened.lock().unwrap().recv().unwrap();
        Ok(b"#define VALUE 1".to_vec())
    }
}

#[test]
fn an_edit_cancels_no_compile_and_waits_for_no_idle_clone() {
    let ((arrived, arrivals), (open_gate, opened)) = (mpsc::channel(), mpsc::channel());
    let mut db = Database::with_files(Gate { arrived, opened: Mutex::new(opened) });
    db.set_text("k.cl", KERNEL);
    let unit = db.unit("k.cl", &Options::default());
    let (reader, mut editor) = (db.clone(), db.clone());
    let compiling = thread::spawn(move || reader.compile(unit));
    arrivals.recv().unwrap();
    let editing = thread::spawn(move || editor.set_text("k.cl", KERNEL.replace("VALUE", "2")));
    // This only makes it likely that the edit comes first. The results are the same either way.
    thread::sleep(std::time::Duration::from_millis(50));
    open_gate.send(()).unwrap();

    assert_eq!(value_of(&compiling.join().unwrap().output.unwrap()), "p: 1");
    editing.join().unwrap();
    assert_eq!(value_of(&db.compile(unit).output.unwrap()), "p: 2");
}

#[test]
fn threads_that_share_a_database_each_get_their_own_programs() {
    let source = |n: usize| format!("kernel void k{n}(global int *p) {{ *p *= {n}; }}");
    let db = Database::new();
    thread::scope(|scope| {
        for first in [0, 10, 20, 30] {
            let mut db = db.clone();
            scope.spawn(move || {
                for n in first..first + 5 {
                    let path = format!("{n}.cl");
                    db.set_text(&path, source(n));
                    let compiled = db.compile(db.unit(&path, &Options::default()));
                    assert_eq!(compiled.output, Some(compile(&source(n), &[])));
                }
            });
        }
    });
}
