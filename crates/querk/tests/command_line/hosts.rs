//! `querk exec --record` and `querk exec --check`, with a real host.

use expect_test::expect;

use crate::support::{Folder, Outcome};

/// It builds its standard input, and launches `k` with one buffer, whose first word it prints. The
/// arguments are the flags, the global and the local size, the buffer's words, and the launches.
const HOST: &str = r#"
#include <stdio.h>
#include <stdlib.h>
typedef void *handle;
handle clCreateContext(), clCreateCommandQueue(), clCreateProgramWithSource(), clCreateKernel(), clCreateBuffer();
int clGetPlatformIDs(), clGetDeviceIDs(), clBuildProgram(), clSetKernelArg(), clEnqueueNDRangeKernel(), clEnqueueReadBuffer();
int main(int count, char **words) {
    static char text[1 << 16];
    static int data[1 << 12] = {123456789};
    char *source = text;
    size_t global = atoi(words[2]), local = atoi(words[3]), bytes = 4 * atoi(words[4]), none = 0;
    handle platform, device;
    fread(text, 1, sizeof text - 1, stdin);
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, 0xFFFFFFFFul, 1, &device, NULL)) return 10;
    handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    handle queue = clCreateCommandQueue(context, device, none, NULL);
    handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, words[1], NULL, NULL)) return 11;
    handle kernel = clCreateKernel(program, "k", NULL);
    handle buffer = clCreateBuffer(context, 1ul | 32, bytes, data, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    for (int launch = 0; launch < atoi(words[5]); launch++, global += local * (launch < 8))
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL)) return 12;
    if (clEnqueueReadBuffer(queue, buffer, 1, none, bytes, data, 0, NULL, NULL)) return 13;
    printf("%d\n", data[0]);
}"#;

const PRELUDE: &str = "typedef int cell;\n#define FLIP(i) (TILE - 1 - (i))\n";
const FLIP: &str = "\
// Reverses each tile.
kernel void k(global cell *data) {
    local cell tile[TILE];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[FLIP(get_local_id(0))] + 1;
}
";
const BARRIER: &str = "    barrier(CLK_LOCAL_MEM_FENCE);\n";
const NO_DRIVER: &str = "export VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json;";

fn with_host(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("host.c", HOST);
    folder.write("prelude.txt", PRELUDE);
    folder.quietly("cc -std=gnu11 -w host.c -l:libOpenCL.so.1 -o host");
    folder
}

/// `filter` makes the host's text of the file.
fn record(folder: &Folder, filter: &str, launches: u32) -> String {
    let host = format!("querk exec --record -- ./host -DTILE=16 32 16 1024 {launches}");
    let Outcome { code, stderr, .. } =
        folder.shell(&format!("{{ cat prelude.txt; {filter}; }} | {host}"));
    assert_eq!(code, 0, "{stderr}");
    stderr
}

fn findings(folder: &Folder, path: &str) -> String {
    let summary = |line: &str| {
        let it: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| it[key].as_str().unwrap().to_owned();
        format!("{}:{}: {}: {}\n", text("file"), it["line"], text("code"), text("message"))
    };
    folder.querk(&format!("check {path} --format json")).stdout.lines().map(summary).collect()
}

#[test]
fn a_fragment_is_checked_as_its_host_built_it_also_after_edits() {
    let folder = with_host(&[("flip.cl", FLIP)]);
    assert!(findings(&folder, "flip.cl").contains("undeclared-name"));
    // As OpenCV does, it takes out comments and indentation.
    let said = record(&folder, r"sed 's/^ *//; /^\/\//d' flip.cl", 1);
    assert_eq!(said, "querk: `.querk/record` has 1 source, made from 1 file here\n");
    assert_eq!(findings(&folder, "flip.cl"), "");

    folder.write("flip.cl", &format!("\n\n{}", FLIP.replace(BARRIER, "")));
    expect![[r#"
        flip.cl:7: data-race: work-item 15 reads `tile[0]` here while work-item 0 writes it there (as recorded: 32 work-items in groups of 16)
    "#]].assert_eq(&findings(&folder, "flip.cl"));

    folder.write("flip.cl", "kernel void k(global cell *all) { all[1024] = TILE; }");
    expect![[r#"
        flip.cl:1: out-of-bounds: work-item 0 writes `all[1024]`, but `all` has 4096 bytes (as recorded: 32 work-items in groups of 16)
    "#]].assert_eq(&findings(&folder, "flip.cl"));
}

#[test]
fn a_copy_that_lacks_a_line_is_not_taken_for_the_file_that_was_built() {
    let folder = with_host(&[("flip.cl", FLIP), ("draft.cl", &FLIP.replace(BARRIER, ""))]);
    let said = record(&folder, "cat flip.cl", 1);
    assert_eq!(said, "querk: `.querk/record` has 1 source, made from 1 file here\n");
    assert_eq!(findings(&folder, "flip.cl"), "");
    assert!(findings(&folder, "draft.cl").contains("undeclared-name"));
}

#[test]
fn a_file_in_a_raw_string_is_matched() {
    let folder = with_host(&[("flip.clh", &format!("R\"(\n{FLIP})\"\n"))]);
    record(&folder, "sed '1d; $d' flip.clh", 1);
    assert_eq!(findings(&folder, "."), "");
    folder.write("flip.clh", &format!("R\"(\n{})\"\n", FLIP.replace(BARRIER, "")));
    assert!(findings(&folder, ".").contains("data-race"));
}

#[test]
fn a_record_stays_small_and_has_no_contents() {
    let folder = with_host(&[("flip.cl", FLIP)]);
    let stored = |launches| {
        record(&folder, "cat flip.cl", launches);
        folder.quietly("cat .querk/record/*")
    };
    let (few, many) = (stored(3), stored(300));
    assert_eq!(few, many);
    assert!(many.contains(r#""global-size":[48,1,1]"#) && !many.contains("123456789"), "{many}");
}

#[test]
fn a_record_that_cannot_be_read_is_named_and_kept() {
    let folder = with_host(&[("flip.cl", FLIP)]);
    record(&folder, "cat flip.cl", 1);
    for (text, cause) in [("{\"format\":2}", "format 2, of a newer querk"), ("{\"form", "EOF")] {
        folder.write(".querk/record/places.json", text);
        let found = findings(&folder, "flip.cl");
        assert!(
            found.contains("places.json:1: invalid-config") && found.contains(cause),
            "{found}"
        );
        assert_eq!(folder.read(".querk/record/places.json"), text.as_bytes());
    }
}

#[test]
fn a_checked_run_needs_no_driver_and_shows_each_place_once() {
    let folder = with_host(&[("good.cl", FLIP), ("bad.cl", &FLIP.replace(BARRIER, ""))]);
    let run = |file: &str, words: u32| {
        let host = format!("querk exec --check -- ./host -DTILE=16 32 16 {words} 2");
        folder.shell(&format!("{NO_DRIVER} cat prelude.txt {file} | {host}"))
    };
    let good = run("good.cl", 48);
    assert_eq!((good.code, good.stdout.as_str()), (0, "123456791\n"), "{}", good.stderr);
    assert_eq!(good.stderr, "querk: the checked run has 0 findings\n");

    let (racy, short) = (run("bad.cl", 48), run("good.cl", 40));
    assert_eq!((racy.code, short.code), (1, 1));
    expect![[r#"
        warning[data-race]: work-item 0 of group 0 reads `tile[15]` here while work-item 15 of group 0 writes it (`k` with 32 work-items in groups of 16)
         --> <source>:7:30
          |
        7 |     data[get_global_id(0)] = tile[FLIP(get_local_id(0))] + 1;
          |                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^
          |
        note: work-item 15 of group 0 writes `tile[15]` here
         --> <source>:6:5
          |
        6 |     tile[get_local_id(0)] = data[get_global_id(0)];
          |     ---------------------

        querk: the checked run has 1 finding
    "#]].assert_eq(&racy.stderr);
    expect![[r#"
        warning[out-of-bounds]: work-item 8 of group 2 reads `data[40]`, but `data` ends with `data[39]` (`k` with 48 work-items in groups of 16)
         --> <source>:6:29
          |
        6 |     tile[get_local_id(0)] = data[get_global_id(0)];
          |                             ^^^^^^^^^^^^^^^^^^^^^^

        warning[out-of-bounds]: work-item 8 of group 2 writes `data[40]`, but `data` ends with `data[39]` (`k` with 48 work-items in groups of 16)
         --> <source>:8:5
          |
        8 |     data[get_global_id(0)] = tile[FLIP(get_local_id(0))] + 1;
          |     ^^^^^^^^^^^^^^^^^^^^^^

        querk: the checked run has 2 findings
    "#]].assert_eq(&short.stderr);
}

const CUDA: &str = r#"#include <cstdio>
struct View { int *data; };
__global__ void fill(View view, int value) { view.data[threadIdx.x] = value; }
__global__ void copy(int *to, const int *from) {
    if (from[threadIdx.x]) to[threadIdx.x] = 1;
}
int main() {
    int *small, *fresh, *freed, first;
    cudaMalloc(&small, 7 * sizeof(int));
    cudaMalloc(&fresh, 8 * sizeof(int));
    cudaMalloc(&freed, 8 * sizeof(int));
    cudaFree(freed);
    fill<<<1, 8>>>({small}, 5);
    copy<<<1, 4>>>(small, fresh);
    copy<<<1, 4>>>(freed, small);
    cudaMemcpy(&first, small + 6, sizeof first, cudaMemcpyDeviceToHost);
    printf("%d\n", first);
}
"#;

#[test]
fn a_cuda_program_is_checked_with_either_front_end() {
    let folder = Folder::with(&[("faults.cu", CUDA)]);
    let [clang, native] = ["clang", "native"].map(|front_end| {
        folder.quietly(&format!("querk cc --frontend {front_end} faults.cu -o program"));
        let ran = folder.shell(&format!("{NO_DRIVER} querk exec --check -- ./program"));
        assert_eq!((ran.code, ran.stdout.as_str()), (1, "5\n"), "{}", ran.stderr);
        let is_heading = |line: &&str| line.starts_with(['w', 'e', 'q']) || line.contains("-->");
        let headings: Vec<_> = ran.stderr.lines().filter(is_heading).collect();
        (headings.join("\n") + "\n").replace(folder.path("").to_str().unwrap(), "")
    });
    expect![[r#"
        warning[out-of-bounds]: thread 7 writes byte 28 of a buffer of 28 bytes, past its end (`fill` with 8 threads)
         --> faults.cu:3:46
        warning[uninitialized-read]: thread 0 reads `from[0]`, which has no value yet, and that decides a branch (`copy` with 4 threads)
         --> faults.cu:5:9
        warning[use-after-free]: thread 0 writes `to[0]`, which has been freed (`copy` with 4 threads)
         --> faults.cu:5:28
        querk: the checked run has 3 findings
    "#]].assert_eq(&native);
    expect![[r#"
        warning[out-of-bounds]: thread 7 writes byte 28 of a buffer of 28 bytes, past its end (`fill` with 8 threads)
         --> faults.cu:3:69
        warning[uninitialized-read]: thread 0 reads `from[0]`, which has no value yet, and that decides a branch (`copy` with 4 threads)
         --> faults.cu:5:9
        warning[use-after-free]: thread 0 writes `to[0]`, which has been freed (`copy` with 4 threads)
         --> faults.cu:5:44
        querk: the checked run has 3 findings
    "#]].assert_eq(&clang);
}

#[test]
fn the_programs_that_check_themselves_pass_on_the_interpreter() {
    let folder = Folder::copy_of(&querk_testkit::test_data().join("cuda"));
    for (file, checks) in [("symbols.cu", 30), ("textures.cu", 27), ("streams.cu", 35)] {
        folder.quietly(&format!("querk cc {file} -o program"));
        let ran = folder.shell(&format!("{NO_DRIVER} querk exec --check -- ./program"));
        assert_eq!((ran.code, ran.stdout), (0, format!("{checks} checks\n")), "{}", ran.stderr);
    }
}

#[test]
fn an_asynchronous_copy_races_even_with_the_work_item_of_the_same_number() {
    let source = "kernel void k(global int *out) {
        local int tile[4];
        tile[get_local_id(0)] = 1;
        ORDER;
        event_t copied = async_work_group_copy(out, tile, 4, 0);
        wait_group_events(1, &copied);
    }";
    let folder = Folder::with(&[("a.cl", source)]);
    let line =
        "run --check a.cl k --global-size 4 --local-size 4 --arg buffer:int:zeros=4 -DORDER=";
    assert_eq!(folder.succeeds(&format!("{line}barrier(CLK_LOCAL_MEM_FENCE)")), "out: 1 1 1 1\n");
    let racy = folder.querk(line);
    assert!(racy.code == 1 && racy.stderr.starts_with("warning[data-race]"), "{}", racy.stderr);
}
