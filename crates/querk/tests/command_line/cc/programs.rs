//! The programs in `test-data/cuda`, which check themselves.

use crate::support::Folder;

const FRONT_ENDS: [&str; 2] = ["clang", "native"];

fn built(file: &str, front_end: &str) -> Folder {
    let folder = Folder::copy_of(&querk_testkit::test_data().join("cuda"));
    folder.quietly(&format!("querk cc --frontend {front_end} -Xcompiler -Wall {file} -o program"));
    folder
}

/// The second run treats the device as a discrete GPU.
#[track_caller]
fn passes(file: &str, front_end: &str, checks: u32) {
    let printed = built(file, front_end).quietly("./program; QUERK_STAGING=1 ./program");
    assert_eq!(printed, format!("{checks} checks\n").repeat(2), "{front_end}");
}

#[test]
fn memory() {
    FRONT_ENDS.into_iter().for_each(|front_end| passes("memory.cu", front_end, 42));
}

#[test]
fn streams_and_events() {
    FRONT_ENDS.into_iter().for_each(|front_end| passes("streams.cu", front_end, 35));
}

#[test]
fn symbols() {
    FRONT_ENDS.into_iter().for_each(|front_end| passes("symbols.cu", front_end, 30));
}

#[test]
fn textures_and_surfaces() {
    FRONT_ENDS.into_iter().for_each(|front_end| passes("textures.cu", front_end, 27));
}

#[test]
fn errors_and_assertions() {
    for front_end in FRONT_ENDS {
        let ran = built("errors.cu", front_end).shell("./program");
        assert_eq!(ran.stdout, "before\nelement 2 is 7\n33 checks\n", "{}", ran.stderr);
        let message = "errors.cu:8: block [0,0,0], thread [0,0,0]: assertion `at < 4` failed\n";
        assert_eq!(ran.stderr, message);
    }
}

#[test]
fn managed_memory_is_shared_or_refused() {
    let folder = built("managed.cu", "clang");
    let is_shared = querk_testkit::vulkan_device().unwrap().runtime().shares_addresses();
    let ran = folder.shell("./program");
    let expected = if is_shared { "6 checks\n" } else { "3 checks\n" };
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.is_empty()),
        (expected, is_shared),
        "{}",
        ran.stderr
    );
    let staged = folder.shell("QUERK_STAGING=1 ./program");
    assert_eq!(staged.stdout, "3 checks\n", "{}", staged.stderr);
    assert_eq!(staged.stderr.matches("does not support managed memory").count(), 2);

    let refusal = folder.fails("querk cc --frontend native managed.cu -o program");
    assert!(refusal.contains("lacks `__managed__` variables"), "{refusal}");
}

#[test]
fn rocprims_algorithms_over_a_whole_device() {
    let folder = Folder::copy_of(&querk_testkit::test_data().join("cuda"));
    assert_eq!(folder.quietly("hipcc -O0 rocprim.hip -o program; ./program"), "49 checks\n");
}

/// `QUERK_CALL_SEEDS=100..200` tries other seeds.
#[test]
fn random_calls_agree_with_a_model() {
    let seeds = std::env::var("QUERK_CALL_SEEDS").unwrap_or("0..6".to_owned());
    let (first, end) = seeds.split_once("..").expect("QUERK_CALL_SEEDS is a range");
    let [first, end]: [u32; 2] = [first, end].map(|it| it.parse().unwrap());
    let printed = built("sequences.hip", "clang")
        .quietly(&format!("./program {first} {end}; QUERK_STAGING=1 ./program {first} {end}"));
    assert_eq!(printed, format!("{} seeds\n", end - first).repeat(2));
}
