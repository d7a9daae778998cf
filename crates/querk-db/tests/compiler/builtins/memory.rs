use crate::support::check_run;

#[test]
fn vector_loads_and_stores_touch_only_their_lanes() {
    check_run(
        "kernel void k(global short *out, global const short *in) {
            vstore3(vload3(1, in + 1).zyx, 1, out);
        }",
        &[1],
        &["buffer:short:zeros=8", "buffer:short:0,1,2,3,4,5,6,7"],
        "out: 0 0 0 6 5 4 0 0",
    );
}

#[test]
fn aligned_halves_take_the_room_of_four() {
    check_run(
        "kernel void k(global float *out, float x) {
            ushort8 storage = 0;
            vstorea_half3((float3)(x, 2 * x, -x), 1, (half *)&storage);
            vstore8(vload_half8(0, (half *)&storage), 0, out);
        }",
        &[1],
        &["buffer:float:zeros=8", "float:1.5"],
        "out: 0 0 0 0 1.5 3 -1.5 0",
    );
}

#[test]
fn a_work_group_shares_a_copy() {
    check_run(
        "kernel void k(global int *out, global const int *in) {
            local int tile[5];
            event_t event = async_work_group_strided_copy(tile, in, 5, 2, 0);
            wait_group_events(1, &event);
            event = async_work_group_copy(out, tile + 1, 4, 0);
            wait_group_events(1, &event);
        }",
        &[2, 2],
        &["buffer:int:zeros=5", "buffer:int:0,1,2,3,4,5,6,7,8"],
        "out: 2 4 6 8 0",
    );
}

#[test]
fn atomics_know_their_sign_and_their_operand_order() {
    check_run(
        "kernel void k(global int *out) {
            int id = get_local_id(0);
            atomic_min(out, -id);
            atomic_max((global uint *)out + 1, (uint)(1 - id));
            atomic_dec(out + 2);
            atomic_cmpxchg(out + 3, 0, 9);
            atomic_xchg((global float *)out + 4, 1.0f);
        }",
        &[4],
        &["buffer:int:zeros=5"],
        "out: -3 -1 -4 9 1065353216",
    );
}
