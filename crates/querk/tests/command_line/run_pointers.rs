//! `querk run` compiles a source for the arguments that it is given.

use crate::support::Folder;

const SOURCE: &str = "typedef struct { global uint *p; } Slot;
    typedef struct Node { global struct Node *next; uint value; } Node;
    kernel void biased(global uint *out, global const uchar *bias) { *out = bias ? 1 + *bias : 7; }
    kernel void turn(global uint *out, global const uint *in) {
        if (out == in) { uint first = out[0]; out[0] = out[1]; out[1] = first; }
        else { out[0] = in[1]; out[1] = in[0]; }
    }
    kernel void order(global uint *unused, global uint *out, global uint *a, global uint *b) {
        out[0] = a + 1 > b && a + 1 - b == 1;
        out[1] = (size_t)a == (size_t)b;
        out[2] = sizeof(size_t);
    }
    kernel void put(global Slot *s, global uint *b) { s->p = b + 1; }
    kernel void swap(global Slot *s, global uint *a, global uint *b) {
        global uint *old = s->p;
        s->p = a;
        *a = *old;
    }
    kernel void list(global Node *nodes, global uint *out) {
        uint id = get_local_id(0);
        nodes[id].next = id < 2 ? &nodes[id + 1] : 0;
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (global Node *node = &nodes[id]; node; node = node->next) out[id] += node->value;
    }
    kernel void view(global uint *out, Slot slot) { *out = slot.p ? slot.p[1] : 7; }";

fn run(folder: &Folder, kernel: &str, args: &str) -> String {
    let args: String = args.split(' ').map(|arg| format!(" --arg {arg}")).collect();
    let size = if kernel == "list" { 3 } else { 1 };
    let outcome =
        folder.querk(&format!("run a.cl {kernel} -cl-std=CL2.0 --global-size {size}{args}"));
    format!("{}{}", outcome.stdout, outcome.stderr).trim_end().to_owned()
}

#[test]
fn null_and_equal_arguments_are_what_they_seem() {
    let folder = Folder::with(&[("a.cl", SOURCE)]);
    assert_eq!(run(&folder, "biased", "buffer:uint:0 null"), "out: 7");
    assert_eq!(run(&folder, "biased", "buffer:uint:0 buffer:uchar:4"), "out: 5");
    assert_eq!(run(&folder, "turn", "buffer:uint:1,2 same:0"), "out: 2 1");
    assert_eq!(run(&folder, "turn", "same:1 buffer:uint:1,2"), "in: 2 1");
    assert_eq!(run(&folder, "turn", "buffer:uint:1,2 buffer:uint:3,4"), "out: 4 3");
    assert_eq!(
        run(&folder, "order", "buffer:uint:1 buffer:uint:9,9,9 same:0 same:0"),
        "out: 1 1 4"
    );
    assert_eq!(run(&folder, "order", "null buffer:uint:9,9,9 null null"), "out: 1 1 4");
}

#[test]
fn a_stored_pointer_is_followed_only_within_its_launch() {
    let folder = Folder::with(&[("a.cl", SOURCE)]);
    assert_eq!(
        run(&folder, "list", "buffer:uint:0,1,0,20,0,30000 buffer:uint:0,0,0:print"),
        "out: 30021 30020 30000"
    );
    assert_eq!(run(&folder, "put", "buffer:uint:0:save=slot buffer:uint:20,21"), "");
    let refused = run(&folder, "swap", "buffer:uint:file=slot buffer:uint:10,11 buffer:uint:20,21");
    assert!(refused.starts_with("error[host-pointer]"), "{refused}");
}

#[test]
fn a_struct_of_pointers_brings_device_addresses() {
    let folder = Folder::with(&[("a.cl", SOURCE)]);
    assert_eq!(run(&folder, "view", "buffer:uint:0 struct:buffer:uint:5,6"), "out: 6");
    assert_eq!(run(&folder, "view", "buffer:uint:0 struct:null"), "out: 7");
}

/// Mesa 26's lavapipe would load from the address all the same.
#[test]
fn a_device_address_is_not_read_in_a_branch_that_is_not_taken() {
    let source = "__global__ void k(int *out, int *missing, int is_there) { *out = is_there ? *missing : 7; }";
    let folder = Folder::with(&[("a.hip", source)]);
    let line = "run a.hip k --global-size 1 --arg buffer:int:0 --arg null --arg int:0";
    assert_eq!(folder.succeeds(line), "out: 7\n");
}

#[test]
fn a_message_of_the_validation_layer_fails_the_run() {
    let folder = Folder::with(&[("a.cl", "kernel void k(global int *p) { *p = 1; }")]);
    folder.succeeds("compile a.cl -o a.spv");
    // The buffer moves to a binding that reflection does not tell of.
    let mut words = querk_spirv::binary::words_from_bytes(&folder.read("a.spv")).unwrap();
    let decorate = 4 << 16 | spirv::Op::Decorate as u32;
    let is_binding = |it: &[u32]| it[0] == decorate && it[2] == spirv::Decoration::Binding as u32;
    let at = words.windows(4).position(is_binding).unwrap();
    words[at + 3] = 5;
    std::fs::write(folder.path("a.spv"), querk_spirv::binary::bytes_from_words(&words)).unwrap();
    let outcome = folder.querk("run a.spv k --global-size 1 --arg buffer:int:0");
    assert!(
        outcome.code == 1 && outcome.stderr.contains("the validation layer objects"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_device_variable_may_be_longer_than_one_string_of_reflection() {
    let source = "__device__ int far[65536] = {7};
        __global__ void k(int *out) { far[65535 - *out] = 5; *out = far[*out] + far[65535]; }";
    let folder = Folder::with(&[("far.cu", source)]);
    folder.succeeds("compile far.cu -o far.spv");
    assert_eq!(folder.succeeds("run far.spv k --global-size 1 --arg buffer:int:0"), "out: 12\n");
}
