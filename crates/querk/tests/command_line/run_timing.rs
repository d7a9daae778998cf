//! `querk run --time`

use crate::support::{Folder, Outcome, outcome};

const COUNT: &str = "kernel void k(global int *p) { p[get_global_id(0)] += 1; }";

const PRINTS: &str = r#"
    global int launches;
    kernel void k(global int *p) {
        printf("%d %d\n", *p, launches);
        *p += 1;
        launches += 1;
    }"#;

#[track_caller]
fn assert_timed(outcome: &Outcome, stdout: &str, launches: &str, clock: &str) {
    let report = &outcome.stderr;
    assert_eq!((outcome.code, &*outcome.stdout), (0, stdout), "{report}");
    let times: Vec<f64> = report.split(' ').take(10).filter_map(|it| it.parse().ok()).collect();
    let [median, min, max] = times[..] else { panic!("{report}") };
    assert!(report.starts_with("time: median ") && min <= median && median <= max, "{report}");
    assert!(report.contains(launches) && report.ends_with(clock), "{report}");
}

#[test]
fn the_outputs_are_those_of_one_launch() {
    let folder = Folder::with(&[("k.cl", COUNT)]);
    folder.succeeds("compile k.cl");
    let rest = "k --global-size 2 --arg buffer:int:1,2 --time";
    let (printed, clock) = ("p: 2 3\n", "by its clock)\n");
    assert_timed(&folder.querk(&format!("run k.cl {rest}")), printed, "(10 launches on", clock);
    let module = folder.querk(&format!("run k.spv {rest} --repeat 1 --warmup 3"));
    assert_timed(&module, printed, "(1 launch on", clock);
    let opencl = folder.on_pocl(&format!("run k.cl {rest} --repeat 4 --target opencl"));
    assert_timed(&opencl, printed, "(4 launches on", clock);
}

#[test]
fn a_kernel_prints_once() {
    let folder = Folder::with(&[("k.cl", PRINTS)]);
    let line = "run k.cl k -cl-std=CL2.0 --global-size 1 --arg buffer:int:7 --time";
    assert_timed(&folder.querk(line), "7 0\np: 8\n", "(10 launches", "by the host's clock)\n");
    let refused = folder.on_pocl(&format!("{line} --target opencl"));
    assert_eq!((refused.code, &*refused.stdout), (1, ""));
    assert!(refused.stderr.contains("cannot be timed on OpenCL"), "{}", refused.stderr);
}

#[test]
fn the_interpreter_is_not_timed() {
    let folder = Folder::with(&[("k.cl", COUNT)]);
    let line = "run k.cl k --global-size 1 --arg buffer:int:1";
    folder.refuses(&format!("{line} --time --check"), 2, "cannot be used with");
    folder.refuses(&format!("{line} --repeat 3"), 2, "--time");
    folder.refuses(&format!("{line} --time --repeat 0"), 2, "--repeat");
    let mut command = folder.command(&line.split(' ').chain(["--time"]).collect::<Vec<_>>());
    let driverless =
        outcome(command.env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none"));
    assert_eq!((driverless.code, &*driverless.stdout), (1, ""), "{}", driverless.stderr);
}
