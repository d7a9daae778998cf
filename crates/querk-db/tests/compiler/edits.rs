//! Random edits to a project. After each, a database that has seen them all must answer exactly as a
//! new one does. `QUERK_EDIT_SEEDS=100..200` tries other seeds.

mod damage;
mod project;

use std::collections::HashSet;
use std::ops::Range;

use fastrand::Rng;
use querk_db::{Database, Diagnostic, Options, Unit};
use querk_interface::Interface;
use querk_testkit::validate;

use self::project::{Project, ROOTS};
use crate::support::with_stack;

const EDITS_PER_SEED: usize = 60;

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("QUERK_EDIT_SEEDS") else { return 0..2 };
    let (first, end) = seeds.split_once("..").expect("QUERK_EDIT_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

#[derive(PartialEq)]
struct Answer {
    checked: String,
    reported: String,
    words: Option<Vec<u32>>,
}

fn answer(db: &Database, unit: Unit, checks_first: bool) -> Answer {
    let render = |all: &[Diagnostic]| all.iter().map(|it| it.render(db, false) + "\n").collect();
    let early = checks_first.then(|| db.check(unit));
    let compiled = db.compile(unit);
    let checked = early.unwrap_or_else(|| db.check(unit));
    Answer {
        checked: render(&checked),
        reported: render(&compiled.diagnostics),
        words: compiled.output,
    }
}

fn load(db: &mut Database, project: &Project) {
    for (path, text) in project.files() {
        match text {
            Some(text) => db.set_text(path, text),
            // No such file is on disk.
            None => db.reload(path),
        }
    }
}

fn options(project: &Project, root: usize) -> Options {
    Options::from_flags(&project.flags(root), "").unwrap()
}

/// Returns how many of the states compiled.
fn edit_at_random(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let mut project = Project::new(&mut rng);
    let mut warm = Database::new();
    let units = ROOTS.map(|root| warm.unit(root, &Options::default()));
    let mut validated = HashSet::new();
    let mut compiled = 0;
    for step in 0..EDITS_PER_SEED {
        project.edit(&mut rng);
        load(&mut warm, &project);
        for (root, &unit) in units.iter().enumerate() {
            warm.set_options(unit, &options(&project, root));
        }
        // The other unit falls behind, and later has several edits to catch up with.
        let root = rng.usize(..ROOTS.len());
        let mut cold = Database::new();
        load(&mut cold, &project);
        let expected = answer(&cold, cold.unit(ROOTS[root], &options(&project, root)), false);
        let actual = answer(&warm, units[root], rng.bool());

        let state = format!("seed {seed}, edit {step}, {}\n{project}", ROOTS[root]);
        let Answer { checked, reported, words } = expected;
        assert!(actual.checked == checked, "{state}\nwarm:\n{}cold:\n{checked}", actual.checked);
        assert!(
            actual.reported == reported,
            "{state}\nwarm:\n{}cold:\n{reported}",
            actual.reported
        );
        assert!(actual.words == words, "{state}\nthe modules differ");
        assert!(
            ![&checked, &reported].iter().any(|it| it.contains("internal-error")),
            "{state}\n{checked}{reported}"
        );
        assert!(words.is_some() || project.may_fail(root), "{state}\n{reported}");
        if let Some(words) = words {
            compiled += 1;
            // Vulkan accepts no module without an entry point.
            let has_kernels = !Interface::read(&words).unwrap().reflection.kernels.is_empty();
            if has_kernels && validated.insert(words.clone()) {
                validate(&words).unwrap_or_else(|error| panic!("{state}\n{error:#}"));
            }
        }
    }
    compiled
}

#[test]
fn an_edited_database_answers_as_a_new_one_does() {
    let states = seeds().count() * EDITS_PER_SEED;
    let compiled: usize = seeds().map(|seed| with_stack(|| edit_at_random(seed))).sum();
    println!("{compiled} of {states} states compiled");
    assert!((states * 2 / 5..states * 19 / 20).contains(&compiled));
}

/// Each edit replaces one word or sign by another of the file, and is undone by the next.
#[test]
fn edited_cpp_is_compiled_as_if_it_were_new() {
    for (seed, name) in seeds().zip(["launches.cu", "lambdas.hip", "packs.hip"].into_iter().cycle())
    {
        let original =
            std::fs::read_to_string(querk_testkit::test_data().join("hip/cpp").join(name)).unwrap();
        let mut rng = Rng::with_seed(seed);
        let (mut warm, options) = (Database::new(), Options::from_flags(&["-O0"], "").unwrap());
        let unit = warm.unit(name, &options);
        for _ in 0..6 {
            let mut words: Vec<&str> =
                original.split_inclusive([' ', '(', '<', ',', ';']).collect();
            let at = rng.usize(..words.len());
            words[at] = words[rng.usize(..words.len())];
            let mut cold = Database::new();
            let text = words.concat();
            [&mut warm, &mut cold].into_iter().for_each(|db| db.set_text(name, &text));
            let expected = answer(&cold, cold.unit(name, &options), false);
            assert!(answer(&warm, unit, rng.bool()) == expected, "seed {seed}:\n{text}");
        }
    }
}
