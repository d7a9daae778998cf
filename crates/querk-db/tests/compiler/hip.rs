//! HIP kernels, through each front end and on both targets.

mod api;
mod clang;
mod constants;
mod launches;
mod native;
mod rocprim;
mod sampling;
mod scopes;
mod special_maths;

use querk_db::{Database, Options};
use querk_run::NdRange;
use querk_testkit::{
    OPENCL_FLAG, VULKAN_FLAG as VULKAN, on_each_target, test_data, validate, vulkan_device,
};

use crate::support::{rendered, with_stack};

const CLANG: &str = "--frontend=clang";
const NATIVE: &str = "--frontend=native";
const FRONT_ENDS: &[&str] = &[NATIVE, CLANG];

const LEVELS: [&str; 2] = ["-O", "-O0"];

fn options(flags: &[&str]) -> Options {
    Options::from_flags(flags, "").unwrap()
}

/// The flag that fits warps to the test device's own sub-groups.
fn own_sub_groups() -> String {
    format!("-sub-group-sizes={}", vulkan_device().unwrap().adapter().description.sub_group_size)
}

/// A valid module for each target and level, with those two flags. clang runs once for all.
fn modules(source: &str, flags: &[&str], targets: &[&str]) -> Vec<(String, Vec<u32>)> {
    with_stack(|| {
        let mut db = Database::new();
        db.set_text("test.hip", source);
        let unit = db.unit("test.hip", &options(flags));
        let variants = targets.iter().flat_map(|&target| LEVELS.map(|level| [target, level]));
        let module = |variant: [&str; 2]| {
            let flags = [flags, &variant].concat();
            db.set_options(unit, &options(&flags));
            let compiled = db.compile(unit);
            assert_eq!(rendered(&db, &compiled), "", "{flags:?}");
            let words = compiled.output.unwrap();
            validate(&words).unwrap_or_else(|error| panic!("{flags:?}: {error:#}"));
            (flags.join(" "), words)
        };
        variants.map(module).collect()
    })
}

/// `line` has the kernel, the global size, the local size and the arguments.
fn run(words: &[u32], line: &str) -> querk_run::Result<String> {
    let mut fields = line.split_whitespace().map(str::to_owned);
    let kernel = fields.next().unwrap();
    let mut size = || fields.next().unwrap().split(',').map(|it| it.parse().unwrap()).collect();
    let range = NdRange { global_size: size(), local_size: size(), ..NdRange::default() };
    querk_testkit::run_as_command(words, &kernel, range, fields.collect())
}

fn source_of(name: &str) -> String {
    std::fs::read_to_string(test_data().join("hip").join(name)).unwrap()
}

/// Each `// run:` comment of the file must print the `// gives:` lines after it, in which `_` is any value.
fn check_file(name: &str, front_ends: &[&str]) {
    let source = source_of(name);
    if source.contains("// targets: vulkan") {
        check_runs(&source, front_ends, VULKAN);
    } else {
        on_each_target(|target| check_runs(&source, front_ends, target));
    }
}

fn check_runs(source: &str, front_ends: &[&str], target: &str) {
    let comments = |text: &str, key: &str| -> Vec<String> {
        text.lines().filter_map(|line| line.strip_prefix(key)).map(str::to_owned).collect()
    };
    let own_flags = comments(source, "// flags: ");
    let runs: Vec<&str> = source.split("// run: ").skip(1).collect();
    assert!(!runs.is_empty());
    for &front_end in front_ends {
        let flags: Vec<&str> = own_flags.iter().map(String::as_str).chain([front_end]).collect();
        for (flags, words) in modules(source, &flags, &[target]) {
            for text in &runs {
                let line = text.lines().next().unwrap();
                let printed =
                    run(&words, line).unwrap_or_else(|it| panic!("{flags}: {line}: {it}"));
                let expected = comments(text, "// gives: ").join("\n");
                let [got, wanted] = [&printed, &expected].map(|it| it.split_whitespace());
                let is_right = got.clone().count() == wanted.clone().count()
                    && got.zip(wanted).all(|(got, wanted)| wanted == got || wanted == "_");
                assert!(is_right, "{flags}: {line}\n{printed}instead of\n{expected}");
            }
        }
    }
}

/// What `check` says.
fn diagnostics(source: &str, flags: &[&str]) -> String {
    with_stack(|| {
        let mut db = Database::new();
        db.set_text("test.hip", source);
        let diagnostics = db.check(db.unit("test.hip", &options(flags)));
        diagnostics.iter().map(|diagnostic| diagnostic.render(&db, false) + "\n").collect()
    })
}

#[test]
fn rounding_intrinsics_round_once() {
    check_file("rounding.hip", FRONT_ENDS);
}

#[test]
fn variables_barriers_and_atomics() {
    check_file("memory.hip", FRONT_ENDS);
}

#[test]
fn vectors_maths_and_halves() {
    check_file("numbers.hip", FRONT_ENDS);
}

#[test]
fn printf_and_assert() {
    check_file("printing.hip", FRONT_ENDS);
}

#[test]
fn shuffles_and_votes() {
    check_runs(
        &format!("// flags: {}\n{}", own_sub_groups(), source_of("warps.hip")),
        FRONT_ENDS,
        VULKAN,
    );
}

#[test]
fn warps_of_32_lanes_on_narrower_sub_groups() {
    check_file("masks.hip", FRONT_ENDS);
}

#[test]
fn warps_of_64_lanes_on_narrower_sub_groups() {
    check_file("wide_warps.hip", FRONT_ENDS);
}

#[test]
fn threads_end_early_and_warps_wait_for_one_another() {
    check_file("waiting.hip", FRONT_ENDS);
}

#[test]
fn a_texture_handle_is_plain_data() {
    check_file("iterator.hip", FRONT_ENDS);
}

#[test]
fn textures_as_images() {
    check_file("images.hip", FRONT_ENDS);
}

#[test]
fn only_a_kernel_that_uses_warps_requires_their_size() {
    let source = "__device__ int next(int x) { return __shfl_down(x, 1); }
        __global__ void shuffles(int *out) { out[threadIdx.x] = next(threadIdx.x); }
        __global__ void plain(int *out) { out[threadIdx.x] = warpSize; }";
    on_each_target(|target| {
        // No device has sub-groups of this size.
        let of_two = |front_end| modules(source, &[front_end, "--warp-size=2"], &[target]);
        for (_, words) in FRONT_ENDS.iter().copied().flat_map(of_two) {
            assert_eq!(run(&words, "plain 1 1 buffer:int:0").unwrap(), "out: 2\n");
            if target == OPENCL_FLAG {
                let text = querk_spirv::disassemble(&words).unwrap();
                assert_eq!(text.matches("SubgroupSize 2").count(), 1, "{text}");
            } else {
                let error = run(&words, "shuffles 32 32 buffer:int:zeros=32").unwrap_err();
                let parts =
                    ["sub-groups of 2 lanes, which `shuffles` requires", "`-sub-group-sizes="];
                assert!(parts.iter().all(|it| error.to_string().contains(it)), "{error}");
            }
        }
    });
}

#[test]
fn instances_are_named_as_in_the_source() {
    let source = "namespace ns { template <class T, unsigned N> __global__ void fill(T *out) { *out = N; } }";
    let wanted = ["--instantiate=ns::fill<float,4>", "--instantiate=ns::fill<unsigned int, 5>"];
    for &front_end in FRONT_ENDS {
        let (_, words) = &modules(source, &[front_end, wanted[0], wanted[1]], &[VULKAN])[0];
        let module = querk_run::Module::new(words).unwrap();
        let names: Vec<_> = module.reflection().kernels.iter().map(|it| &it.name).collect();
        assert_eq!(names, ["ns::fill<float, 4>", "ns::fill<unsigned int, 5>"]);
    }
}

#[test]
fn a_handle_that_cannot_become_an_image_is_refused_where_it_is_used() {
    let source = "typedef hipTextureObject_t T;
__global__ void a(T *t, int *o) { o[threadIdx.x] = tex1Dfetch<int>(*t, 0); }
__global__ void b(T s, T t, int *o) { o[threadIdx.x] = tex1D<int>(threadIdx.x ? s : t, 0); }
__global__ void c(T t, int *o) { o[threadIdx.x] = tex1D<int>(t, 0) + tex2D<int>(t, 0, 0); }
__global__ void d(T t, int *o) { if (t != 0) o[threadIdx.x] = tex1D<int>(t, 0); }";
    let reasons = ["from memory", "not always the same", "another number", "other than reading"];
    for &front_end in FRONT_ENDS {
        let text = diagnostics(source, &[front_end, "--textures=images"]);
        let errors: Vec<&str> = text.split("error[untraced-texture]").skip(1).collect();
        assert_eq!(errors.len(), reasons.len(), "{text}");
        for ((line, error), reason) in (2..).zip(errors).zip(reasons) {
            assert!(
                error.contains(reason) && error.contains(&format!("test.hip:{line}:")),
                "{text}"
            );
        }
    }
}
