//! C11's atomics, and the other functions on generic pointers.

use querk_db::Stage;
use querk_interp::Dispatch;
use querk_run::Arg;
use querk_testkit::{PHYSICAL_FLAGS, interpret};

use crate::support::{check_run_with, compile, dump, lower};

const CL2: &[&str] = &["-cl-std=CL2.0"];

#[test]
fn each_operation_works_at_each_integer_type() {
    for ty in ["int", "uint", "long", "ulong"] {
        let (least, most) = if ty.starts_with('u') { (0, -1) } else { (-1, 2) };
        check_run_with(
            CL2,
            &format!(
                "kernel void k(global long *out) {{
                    local atomic_{ty} a[8];
                    {ty} id = get_local_id(0);
                    if (id == 0) for (int i = 0; i < 8; i++) atomic_init(a + i, i == 2 ? 255 : 0);
                    work_group_barrier(CLK_LOCAL_MEM_FENCE);
                    atomic_fetch_add(a, id);
                    atomic_fetch_sub_explicit(a + 1, id, memory_order_relaxed);
                    atomic_fetch_and_explicit(a + 2, ~(1 << id), memory_order_acq_rel, memory_scope_work_group);
                    atomic_fetch_or(a + 3, 1 << id);
                    atomic_fetch_xor(a + 4, id + 4);
                    atomic_fetch_min(a + 5, id - 1);
                    atomic_fetch_max(a + 6, id - 1);
                    if (id == 3) atomic_store(a + 7, atomic_exchange(a + 7, 5) + 9);
                    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
                    for (int i = id; i < 8; i += 4) out[i] = (int)atomic_load(a + i);
                }}"
            ),
            &[4],
            &["buffer:long:zeros=8"],
            &format!("out: 6 -6 240 15 0 {least} {most} 9"),
        );
    }
}

#[test]
fn a_failed_exchange_updates_what_was_expected() {
    check_run_with(
        CL2,
        "kernel void k(global atomic_int *p, global int *out) {
            int expected = 1;
            out[0] = atomic_compare_exchange_strong(p, &expected, 8);
            out[1] = expected;
            out[2] = atomic_compare_exchange_weak_explicit(
                p, out + 1, 9, memory_order_release, memory_order_acquire, memory_scope_device);
            out[3] = atomic_flag_test_and_set(p + 1);
            out[4] = atomic_flag_test_and_set_explicit(p + 1, memory_order_acquire);
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
            atomic_flag_clear(p + 2);
        }",
        &[1],
        &["buffer:int:7,0,1", "buffer:int:zeros=5"],
        "p: 9 1 0\nout: 0 7 1 0 1",
    );
}

/// Mesa 22.3 aborts on an exchange of a `double` that was just computed, so these are only moved.
#[test]
fn floats_are_exchanged_and_added() {
    for ty in ["float", "double"] {
        check_run_with(
            CL2,
            &format!(
                "kernel void k(global atomic_{ty} *p) {{
                    {ty} x = get_local_id(0) + 0.5f, expected = 2.5f;
                    atomic_fetch_add(p, x);
                    atomic_fetch_sub(p + 1, x);
                    atomic_fetch_min(p + 2, -x);
                    atomic_fetch_max(p + 3, x);
                    if (x < 1) atomic_store(p + 4, atomic_exchange(p + 5, atomic_load(p + 4)));
                    atomic_compare_exchange_strong(p + 6, &expected, 1.25f);
                }}"
            ),
            &[4],
            &[&format!("buffer:{ty}:0,0,0,0,1.5,2,2.5")],
            "p: 8 -8 -3.5 3.5 2 1.5 1.25",
        );
    }
}

#[test]
fn a_generic_pointer_reaches_each_space() {
    check_run_with(
        CL2,
        "__attribute__((noinline)) int count(atomic_uint *p) {
            atomic_fetch_add(p, 10);
            int space = to_global(p) ? 1 : to_local(p) ? 2 : to_private(p) ? 3 : 0;
            return atomic_load(p) + space + 100 * get_fence(p);
        }
        kernel void k(global uint *out, global float *whole) {
            local atomic_uint shared;
            atomic_uint own;
            atomic_init(&shared, 20);
            atomic_init(&own, 30);
            for (int i = 0; i < 3; i++)
                out[1 + i] = count(i == 0 ? (atomic_uint *)out : i == 1 ? (atomic_uint *)&shared : &own);
            float *generic_whole = whole;
            vstore2((float2)(fract(2.5f, generic_whole), vload2(0, generic_whole).x), 1, generic_whole);
            *to_global(generic_whole + 1) = to_local((int *)0) == 0;
        }",
        &[1],
        &["buffer:uint:zeros=4", "buffer:float:zeros=4"],
        "out: 10 211 132 243\nwhole: 2 1 0.5 2",
    );
}

/// lavapipe runs these rightly without any fence.
#[test]
fn orders_become_fences_of_the_right_scope() {
    let ir = dump(
        "kernel void k(global atomic_int *p, local atomic_int *q) {
            atomic_store_explicit(p, 1, memory_order_release, memory_scope_device);
            atomic_store_explicit(q, 2, memory_order_relaxed);
            atomic_load_explicit(p, memory_order_acquire, memory_scope_work_group);
            atomic_fetch_add(q, 3);
        }",
        CL2,
        Stage::Ir,
    );
    let steps =
        ir.split_whitespace().filter(|it| it.starts_with("fence") || it.starts_with("atomic"));
    assert_eq!(
        steps.collect::<Vec<_>>().join(" "),
        "fence[global atomic[exchange] atomic[exchange] atomic[load fence[global] \
         fence[local] atomic[add] fence[local]"
    );
    assert!(ir.contains("fence[global device]") && ir.contains("atomic[load work_group]"), "{ir}");
}

#[test]
fn a_program_scope_atomic_starts_with_its_initialiser() {
    check_run_with(
        CL2,
        "atomic_int next = ATOMIC_VAR_INIT(5);
        kernel void k(global int *out) { out[atomic_fetch_add(&next, 1) - 5] = 1; }",
        &[3],
        &["buffer:int:zeros=4"],
        "out: 1 1 1 0",
    );
}

/// Debian 12's lavapipe lacks the instruction, so it runs only the loop for work-group memory.
#[test]
fn floats_in_buffers_are_added_by_one_instruction_where_the_device_has_it() {
    let source = "kernel void k(global float *out, global double *wide) {
        local float shared;
        if (get_local_id(0) == 0) shared = 0.5f;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add((local atomic_float *)&shared, 2.0f);
    #ifndef ONLY_LOCAL
        atomic_fetch_sub((global atomic_float *)out, 0.25f);
        atomic_fetch_add((global atomic_double *)wide, 1.5);
        atomic_inc((global int *)out + 2);
    #endif
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) out[1] = shared;
    }";
    let flags = ["-cl-std=CL2.0", "-float-atomic-add=32,64"];
    let (only_local, args) =
        ([&flags[..], &["-DONLY_LOCAL"]].concat(), ["buffer:float:0,0", "buffer:double:1"]);
    check_run_with(&only_local, source, &[16], &args, "out: 0 32.5");

    for addressing in [&[][..], &PHYSICAL_FLAGS] {
        let text =
            querk_spirv::disassemble(&compile(source, &[&flags, addressing].concat())).unwrap();
        let counts =
            ["OpAtomicFAddEXT", "OpAtomicCompareExchange"].map(|it| text.matches(it).count());
        assert_eq!(counts, [2, 1], "{text}");
    }

    let (kernel, program) = lower(source, &flags).unwrap();
    let args = [Arg::Buffer(vec![0; 12]), Arg::Buffer(vec![0; 8])];
    let result = interpret(&kernel, &program, Dispatch::linear(16, 16), &args).unwrap();
    let sums = [(-4_f32).to_bits(), 32.5_f32.to_bits(), 16];
    result
        .check_against(&[Arg::buffer_of_words(&sums), Arg::Buffer(24_f64.to_le_bytes().into())])
        .unwrap();
}
