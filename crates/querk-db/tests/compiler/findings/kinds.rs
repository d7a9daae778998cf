//! Each kind of fault beside its look-alikes, with no launch given.

use querk_db::Options;

use super::codes;

/// `expected` is the one code that each body must give, if any.
#[track_caller]
fn check(expected: &str, bodies: &[&str]) {
    for body in bodies {
        let source = format!(
            "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
            kernel void k(global int *out, global const int *in, local int *scratch, int n, int m) {{
                __attribute__((unused)) local int tile[64], flag;
                __attribute__((unused)) int x = get_global_id(0), id = get_local_id(0);
                {body}
            }}"
        );
        let mut found = codes(&source, &Options::from_flags(&["-cl-std=CL2.0"], "").unwrap());
        found.dedup();
        assert_eq!(found.concat(), expected, "{body}");
    }
}

#[test]
fn races() {
    check(
        "data-race",
        &[
            "out[0] = x;",
            "out[x / 2] = in[x];",
            "out[x] = out[x ^ 1] + id;",
            "if (in[x] > 0) out[0]++; out[1 + x] = id;",
            "tile[id] = x; out[x] = tile[(id + 1) & 63];",
            "scratch[id] = x; SYNC; scratch[id] = scratch[id / 2]; SYNC; out[x] = scratch[id];",
            "out[x] = id; SYNC; out[x ^ 1] += 1;",
            "flag = 0; atomic_add(&flag, id); SYNC; out[x] = flag;",
            "tile[id] = 0; atomic_inc(&tile[in[x] & 63]); SYNC; out[x] = tile[id];",
            "out[in[x]] += id;",
            "((local char *)tile)[id] = x; SYNC; tile[id / 4] = 1; out[x] = ((local char *)tile)[id ^ 4];",
            "local int *p = n > 0 ? tile : scratch; p[id] = x; out[x] = p[0];",
            "int *p = tile; p[id] = x; out[x] = p[63 - id];",
            "for (int i = 0; i < n; i++) { tile[id] = in[i]; SYNC; out[x] += tile[63 - id]; }",
            "switch (id & 1) { case 0: tile[id] = x; break; default: out[x] = tile[id - 1]; }",
        ],
    );
}

#[test]
fn accesses_that_only_look_like_races() {
    check(
        "",
        &[
            "out[0] = n + in[1] + id - id;",
            "flag = n; out[x] = flag + id;",
            "out[in[x]] = id;",
            "out[x * 16 + (in[x] & 15)] += id;",
            "for (int i = 0; i < n; i++) out[x * 3 + i] = id;",
            "out[x + n] = out[x] + id;",
            "for (int i = 0; i < m; i++) out[x * n + i] = id;",
            "out[x] = id; barrier(CLK_GLOBAL_MEM_FENCE); if (id == 0) out[x] += out[x + 1];",
            "atomic_add(out, id); atomic_max(out, x);",
            "out[1 + atomic_inc(out)] = x + id;",
            "if (id == 0) { while (atomic_cmpxchg(out, 0, 1)); out[1] += x; atomic_xchg(out, 0); }",
            "out[x] = work_group_scan_inclusive_add(id) + work_group_broadcast(x, 0);",
            "event_t e = async_work_group_copy(tile, in, 64, 0); wait_group_events(1, &e); out[x] = tile[63 - id];",
        ],
    );
}

#[test]
fn divergent_barriers() {
    check(
        "barrier-divergence",
        &[
            "if (id < 8) SYNC;",
            "if (id & 1) SYNC; else SYNC;",
            "if (in[x] > 0) SYNC; out[x] = id;",
            "for (int i = 0; i <= id; i++) SYNC;",
            "if (x >= n) return; out[x] = work_group_reduce_add(id);",
            "for (int i = 0; i < 4; i++) { if (id == 3 && i == 2) continue; SYNC; }",
        ],
    );
    check(
        "",
        &[
            "if (get_group_id(0) >= n) return; SYNC; out[x] = id;",
            "if (in[get_group_id(0)] > 0) SYNC; out[x] = id;",
            "if (id == 0) flag = in[x]; SYNC; if (flag > 0) SYNC;",
            "if (id < 8) out[x] = 1; SYNC;",
        ],
    );
}

#[test]
fn bounds() {
    check(
        "out-of-bounds",
        &[
            "tile[id - 1] = x;",
            "scratch[id - 1] = x;",
            "tile[x] = id;",
            "int own[4] = {0}; for (int i = 0; i <= 4; i++) own[i] = id; out[x] = own[n & 3];",
            "int own[4] = {0}; own[id & 7] = 1; out[x] = own[0];",
        ],
    );
    check(
        "",
        &[
            "int own[4] = {0}; for (int i = 0; i < n; i++) own[i] = id; out[x] = own[0];",
            "int own[2] = {1, 2}; out[x] = own[n] + id;",
            "int own[2] = {1, 2}; out[x] = own[in[x]] + id;",
            "if (id < n) tile[id * 2] = x;",
        ],
    );
}

#[test]
fn unwritten_memory() {
    check(
        "uninitialized-read",
        &[
            "out[x] = tile[id];",
            "if (id > 0) tile[id] = x; SYNC; out[x] = max(tile[id], 0);",
            "if (x < n) scratch[id] = x; SYNC; if (id == 0) out[x] = scratch[get_local_size(0) - 1];",
            "atomic_inc(&tile[in[x] & 63]); SYNC; out[x] = id;",
        ],
    );
    check(
        "",
        &[
            "if (x < n) tile[id] = x; SYNC; int read = tile[id]; if (x < n) out[x] = read;",
            "tile[in[x]] = x; SYNC; out[x] = tile[id];",
            "if (id < n) tile[id] = x; SYNC; out[x] = tile[7];",
        ],
    );
}

#[test]
fn an_endless_or_enormous_kernel_runs_out_of_steps_and_is_silent() {
    check(
        "",
        &[
            "for (uint i = x; i != 1u << 31; i += 2) { SYNC; tile[id] = 0; if (i == ~0u) i = 1; }",
            "tile[id] = x; for (;;) SYNC;",
        ],
    );
}
