//! `examples/cuda`, built through a link named `nvcc`.

use crate::support::Folder;

fn example() -> Folder {
    Folder::copy_of(&querk_testkit::test_data().with_file_name("examples").join("cuda"))
}

#[test]
fn make_builds_it_and_then_only_what_an_edit_touches() {
    let folder = example();
    assert_eq!(folder.quietly("make -s -j2; ./norm"), "300\n");
    folder.quietly("make -q");
    folder.age("square.o");
    folder.write("square.cu", "#include \"norm.h\"\n__device__ float square(float) { return 1; }");
    let log = folder.quietly("make; ./norm");
    assert_eq!((log.matches(" -c ").count(), log.lines().last()), (1, Some("100")), "{log}");
    assert!(String::from_utf8_lossy(&folder.read("norm.d")).contains("norm.h"));
}

#[test]
fn cmake_takes_it_for_nvcc() {
    let folder = example();
    // CMake reads the linker's folders from what gcc prints, which has no quotes around a space.
    let log = folder.quietly(
        "export XDG_CACHE_HOME=$PWD/cache
cmake -G Ninja -B build; cmake --build build; build/norm",
    );
    assert!(log.contains("Detecting CUDA compiler ABI info - done"), "{log}");
    assert_eq!(log.lines().last(), Some("300"));
}
