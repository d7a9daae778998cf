//! `querk run --arg NAME=SPEC`

use crate::support::Folder;

const SOURCE: &str = "
    kernel void axpy(global int *y, global int *unused, global const int *x, int a) {
        y[get_global_id(0)] += a * x[get_global_id(0)];
    }";

fn line(file: &str, kernel: &str, arguments: &str) -> String {
    format!("{file} {kernel} --global-size 2 --arg {}", arguments.replace(' ', " --arg "))
}

#[test]
fn names_come_in_any_order_and_the_rest_fill_the_gaps() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("a=b.txt", "3 4")]);
    for (arguments, expected) in [
        ("a=int:10 x=buffer:int:text=a=b.txt unused=null y=buffer:int:1,2", "y: 31 42\n"),
        ("x=buffer:int:3,4 buffer:int:1,2 unused=null int:10", "y: 31 42\n"),
        ("x=same:y a=int:10 null y=buffer:int:1,2", "y: 11 22\n"),
        ("buffer:int:1,2 null same:y int:10", "y: 11 22\n"),
    ] {
        for outcome in folder.run_everywhere(&line("k.cl", "axpy", arguments)) {
            assert_eq!(outcome.stdout, expected, "{arguments}\n{}", outcome.stderr);
        }
    }
}

#[test]
fn a_wrong_name_is_explained() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("bad.cl", "kernel vod axpy(int a) {")]);
    for (arguments, expected) in [
        ("b=int:1", "`axpy(y, unused, x, a)` has no parameter `b`"),
        ("=int:1", "has no parameter ``"),
        ("a=int:1 a=int:2", "the argument `a` is given twice"),
        ("x=buffer:int:1,2 buffer:int:1,2", "has no argument for `unused`, `a`"),
        ("a=int:1 null null null null", "it takes 4 and was given 5"),
        ("a=float:1 null null null", "`a` takes `int`, not `float`"),
        ("a=int:1 null null same:z", "has no parameter `z`"),
    ] {
        folder.refuses(&format!("run {}", line("k.cl", "axpy", arguments)), 2, expected);
    }
    folder.refuses(&format!("run {}", line("k.cl", "axp", "a=int:1")), 2, "the module has axpy");
    folder.refuses(&format!("run {}", line("bad.cl", "axpy", "a=int:1")), 1, "bad.cl:1");
}

#[test]
fn a_module_takes_the_names_that_it_has() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    let run = |file, unused| {
        let arguments = format!("a=int:10 {unused} x=buffer:int:3,4 y=buffer:int:1,2");
        format!("run {}", line(file, "axpy", &arguments))
    };
    folder.succeeds("compile k.cl");
    assert_eq!(folder.succeeds(&run("k.spv", "null")), "y: 31 42\n");
    let expected = "`axpy(y, _, x, a)` has no parameter `unused`; each `_` has no name";
    folder.refuses(&run("k.spv", "unused=null"), 2, expected);

    folder.succeeds("compile k.cl --target opencl");
    assert_eq!(folder.on_pocl(&run("k.spv", "unused=null")).stdout, "y: 31 42\n");
    folder.succeeds("opt k.spv --strip-debug -o bare.spv");
    folder.refuses(&run("bare.spv", "null"), 2, "its parameters have no names");
}

#[test]
fn hip_has_names_for_textures_and_dynamic_shared_memory() {
    let source = "extern \"C\" __global__ void k(hipTextureObject_t t, float *out, float *again) {
        extern __shared__ float staged[];
        staged[threadIdx.x] = tex1D<float>(t, threadIdx.x + 0.5f);
        __syncthreads();
        out[threadIdx.x] = staged[1 - threadIdx.x] + again[threadIdx.x];
    }";
    let folder = Folder::with(&[("k.hip", source)]);
    let arguments =
        "dynamic_shared=local:8 again=same:out out=buffer:float:10,20 t=texture:2:r:float:1,2";
    for textures in ["software", "images"] {
        folder.succeeds(&format!("compile k.hip --textures {textures}"));
        for file in ["k.hip", "k.spv"] {
            let line = format!("run {} --textures {textures}", line(file, "k", arguments));
            assert_eq!(folder.succeeds(&line), "out: 12 21\n", "{line}");
        }
    }
}

#[test]
fn a_shader_takes_the_names_of_its_bindings() {
    let shader = "#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Source { int values[]; } source;
        layout(binding = 1) buffer Target { int values[]; } target;
        layout(push_constant) uniform Pushed { int factor; } pushed;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            target.values[i] = source.values[i] * pushed.factor + source.values.length();
        }";
    let folder = Folder::with(&[("k.comp", shader), ("right.txt", "72 72")]);
    let arguments = "pushed=struct:int:10 target=buffer:int:zeros=2:expect-text=right.txt \
                     source=buffer:int:random=2,min=7,max=7";
    let line = format!("run {} --check", line("k.comp", "main", arguments));
    assert_eq!(folder.succeeds(&line), "target: matches right.txt\n");
    folder.refuses(&line.replace("int:10", "int:9"), 1, "[0] is 65, expected 72");
}
