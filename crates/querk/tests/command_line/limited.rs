//! The commands under the limits that `ulimit` sets.

use std::process::Command;

use crate::support::{Folder, GOOD, outcome};

#[track_caller]
fn succeeds_under(limit: &str, folder: &Folder, arguments: &str) {
    let script = format!("ulimit {limit} && exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_querk")]).current_dir(folder.path(""));
    let outcome = outcome(&mut shell);
    assert_eq!(outcome.code, 0, "{script}\n{}", outcome.stderr);
}

#[test]
fn a_cap_on_address_space_leaves_fewer_threads() {
    let folder = Folder::with(&[]);
    (0..32).for_each(|number| folder.write(&format!("p/{number}.cl"), GOOD));
    folder.succeeds("compile p/0.cl -DSTEP=1");
    for kibibytes in [150_000, 600_000] {
        let limit = format!("-v {kibibytes}");
        succeeds_under(&limit, &folder, "check p -j 32 -DSTEP=1");
        succeeds_under(&limit, &folder, &format!("build p -j 32 -DSTEP=1 --out-dir {kibibytes}"));
        assert_eq!(folder.read(&format!("{kibibytes}/31.spv")), folder.read("0.spv"));
    }
}

#[test]
fn deep_source_compiles_however_small_the_stack_starts() {
    let calls = (1..900).map(|n| format!("int f{n}(int x) {{ return f{}(x) + 1; }}\n", n - 1));
    let calls: String = calls.collect();
    let kernel = "kernel void k(global int *p) { *p = f899(*p); }";
    let folder =
        Folder::with(&[("a.cl", &format!("int f0(int x) {{ return x; }}\n{calls}{kernel}"))]);
    // querk can raise a soft limit, and has to start a thread under a hard one.
    for limit in ["-S -s 512", "-s 512"] {
        succeeds_under(limit, &folder, "compile a.cl");
    }
}
