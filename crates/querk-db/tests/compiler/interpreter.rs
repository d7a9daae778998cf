//! The interpreter against outside judges, and each pass against the interpreter.

use querk_db::Stage;
use querk_interp::{Dispatch, LaunchError, Trap};
use querk_run::{
    Addressing, Arg, ChannelOrder, ChannelType, Image, ImageKind, Module, NdRange, Sampler,
};
use querk_testkit::{
    NestKernel, check_interpreted_programs, check_nest_seeds, check_pass_seeds, check_passes,
    check_variant_seeds, check_warp_seeds, execution_cases, interpret, test_arguments,
    vulkan_device,
};

use crate::support::{compile, dump, lower, try_compile, with_stack};

#[test]
fn no_pass_changes_what_a_generated_kernel_computes() {
    let tally = with_stack(|| check_pass_seeds(0..120, &lower)).unwrap();
    assert!(tally.launches > 2 * tally.undefined_launches && tally.comparisons > 1000, "{tally:?}");
}

#[test]
fn generated_nests_agree_with_the_c_compiler_and_with_lavapipe() {
    let tally = check_nest_seeds(20..44, &lower, try_compile).unwrap();
    assert!(tally.comparisons > 100, "{tally:?}");
}

/// Twelve different launches get eight variants that know their buffers. The rest are one for
/// descriptors and one for addresses.
#[test]
fn launches_that_vary_agree_with_the_interpreter_in_few_variants() {
    let most = with_stack(|| check_variant_seeds(0..10, &lower)).unwrap();
    assert!((8..=10).contains(&most), "{most}");
}

#[test]
fn generated_warp_kernels_agree_with_lavapipe() {
    with_stack(|| check_warp_seeds(0..16, vulkan_device().unwrap(), &lower, try_compile)).unwrap();
}

#[test]
fn generated_cpp_agrees_with_the_hosts_compiler() {
    with_stack(|| querk_testkit::check_cpp_seeds(0..10, &lower, try_compile)).unwrap();
}

#[test]
fn generated_programs_agree_with_the_c_compiler() {
    with_stack(|| check_interpreted_programs(0..12, &lower)).unwrap();
}

/// Otherwise the hunt would be trying another compiler than the one that users run.
#[test]
fn the_last_stage_is_what_a_compile_gives() {
    for seed in 0..12 {
        let source = NestKernel::new(seed).source();
        let (kernel, program) = lower(&source, &[]).unwrap();
        let (_, last) = querk_opt::stages(&kernel, &program).pop().unwrap();
        assert_eq!(format!("; kernel k\n{last}"), dump(&source, &[], Stage::Ir), "seed {seed}");
    }
}

#[test]
fn execution_cases_give_their_recorded_words_before_and_after_each_pass() {
    for case in execution_cases().unwrap() {
        let flags: Vec<&str> = case.flags.iter().map(String::as_str).collect();
        let lowered = lower(&case.source, &flags).unwrap();
        let dispatch = Dispatch::linear(case.global_size, case.local_size);
        let args = test_arguments(case.expected.len());
        let result = interpret(&lowered.0, &lowered.1, dispatch, &args);
        let result = result.unwrap_or_else(|error| panic!("{}: {error}", case.name));
        let expected = Arg::buffer_of_words(&case.expected);
        assert_eq!(
            result.memory[0].as_ref().unwrap().defined(),
            expected.memory(),
            "{}",
            case.name
        );
        assert_eq!(result.race, None, "{}", case.name);
        check_passes(&lowered, dispatch, vec![args]).unwrap();
    }
}

/// Every bit that the interpreter gives must be known, and must be lavapipe's.
#[track_caller]
fn check_on_lavapipe(source: &str, dispatch: Dispatch, mut args: Vec<Arg>) {
    let (kernel, program) = lower(source, &["-cl-std=CL2.0"]).unwrap();
    let result = interpret(&kernel, &program, dispatch, &args).unwrap();
    assert!(result.memory.iter().flatten().all(|it| it.defined().is_some()), "{source}");
    let (global_size, local_size) = (dispatch.global_size.into(), dispatch.local_size.into());
    let range = NdRange { global_size, local_size, ..NdRange::default() };
    let words = compile(source, &["-cl-std=CL2.0"]);
    let module = Module::new(&words).unwrap();
    vulkan_device().unwrap().launch(&module, "k", &range, &mut args).unwrap();
    result.check_against(&args).unwrap_or_else(|error| panic!("{error}\n{source}"));
}

fn zeros(words: usize) -> Arg {
    Arg::buffer_of_words(&vec![0; words])
}

#[test]
fn ids_and_group_functions_are_lavapipes() {
    let source = "kernel void k(global uint *out) {
        global uint *own = out + 4 * get_global_linear_id();
        uint id = get_local_linear_id();
        own[0] = 100 * get_group_id(1) + 10 * get_local_id(1) + get_local_id(0);
        own[1] = 100 * get_num_groups(0) + 10 * get_local_size(0) + get_global_size(1);
        own[2] = work_group_scan_inclusive_add(id * id);
        own[3] = work_group_broadcast(id + 7, 1, 1) + work_group_any(id == 3);
    }";
    let sizes =
        Dispatch { global_size: [6, 4, 1], local_size: [3, 2, 1], ..Dispatch::linear(1, 1) };
    check_on_lavapipe(source, Dispatch { dimensions: 3, ..sizes }, vec![zeros(96)]);
}

#[test]
fn sub_group_functions_are_lavapipes() {
    let probe = "kernel void k(global uint *out) { *out = get_max_sub_group_size(); }";
    let printed = crate::support::launch(&compile(probe, &[]), &[1], &["buffer:uint:0"]);
    let sub_group_size = printed.strip_prefix("out: ").unwrap().parse().unwrap();
    let source = "kernel void k(global uint *out) {
        global uint *own = out + 12 * get_global_id(0);
        uint id = get_sub_group_local_id(), x = get_global_id(0) * 37 % 11;
        own[0] = sub_group_reduce_add(x) + 1000 * get_sub_group_id();
        own[1] = sub_group_scan_exclusive_min((int)x - 5);
        own[2] = sub_group_shuffle_xor(x, 1) + 16 * sub_group_broadcast(x, 2);
        own[3] = get_sub_group_lt_mask().x + (get_sub_group_ge_mask().x << 16);
        own[4] = as_uint(sub_group_scan_inclusive_max((float)x));
        if (x % 3 != 0) {
            uint4 present = sub_group_ballot(1);
            own[5] = present.x;
            own[6] = sub_group_ballot_exclusive_scan(present);
            own[7] = sub_group_ballot_find_msb(present) + 16 * sub_group_ballot_find_lsb(present);
            own[8] = sub_group_broadcast_first(x) + 16 * sub_group_elect();
            own[9] = sub_group_non_uniform_scan_inclusive_mul(x + 1);
            own[10] = sub_group_non_uniform_all(x > 1) + 2 * sub_group_non_uniform_any(x > 9);
        }
    }";
    let dispatch = Dispatch { sub_group_size, ..Dispatch::linear(64, 32) };
    check_on_lavapipe(source, dispatch, vec![zeros(64 * 12)]);
}

fn image(order: ChannelOrder, channel_type: ChannelType, bytes: Vec<u8>) -> Arg {
    Arg::Image(Image { kind: ImageKind::D2, size: [4, 2, 1], order, channel_type, bytes })
}

/// The weights are quarters and the texels whole numbers, so no driver need round.
#[test]
fn sampling_is_lavapipes() {
    let source =
        "kernel void k(global float4 *out, read_only image2d_t in, sampler_t how, float2 unit) {
        int id = get_global_id(0);
        out[id] = read_imagef(in, how, (float2)(id % 8 * 1.5f - 3.25f, id / 8 - 1.25f) * unit);
    }";
    let texels = (0..32u8).flat_map(|at| f32::from(at * 7 % 13).to_le_bytes()).collect();
    let image = image(ChannelOrder::Rgba, ChannelType::Float, texels);
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    for (addressing, normalized) in [
        (Clamp, false),
        (ClampToEdge, false),
        (Clamp, true),
        (Repeat, true),
        (MirroredRepeat, true),
    ] {
        for linear in [false, true] {
            let unit = if normalized { [0.25f32, 0.5] } else { [1.0; 2] };
            let unit = Arg::Value(unit.map(f32::to_le_bytes).concat());
            let how = Arg::Sampler(Sampler { normalized, addressing, linear });
            let args = vec![zeros(160), image.clone(), how, unit];
            check_on_lavapipe(source, Dispatch::linear(40, 8), args);
        }
    }
}

#[test]
fn texels_are_converted_as_on_lavapipe() {
    use ChannelType::{Half, Short, Snorm8, Uchar, Unorm8, Unorm16};
    for (suffix, order, channel_type, change) in [
        ("f", ChannelOrder::Bgra, Unorm8, ".yzwx * 2.0f"),
        ("f", ChannelOrder::Rg, Unorm16, ".yxzw"),
        ("f", ChannelOrder::Rgba, Snorm8, ".wzyx"),
        ("f", ChannelOrder::R, Half, " * 3.0f"),
        ("i", ChannelOrder::Rg, Short, ".wxyz - 9"),
        ("ui", ChannelOrder::Rgba, Uchar, ".wzyx / 3"),
    ] {
        let source = format!(
            "kernel void k(read_only image2d_t in, write_only image2d_t out) {{
                int2 at = (int2)(get_global_id(0) % 4, get_global_id(0) / 4);
                write_image{suffix}(out, get_image_dim(out) - 1 - at, read_image{suffix}(in, at){change});
            }}"
        );
        let size = 8 * order.channels() * channel_type.size();
        let bytes = (0..size).map(|at| 16 + (at * 24 % 80) as u8 + (at as u8 & 2) * 64).collect();
        let args = [bytes, vec![0; size]].map(|bytes| image(order, channel_type, bytes));
        check_on_lavapipe(&source, Dispatch::linear(8, 8), args.into());
    }
}

/// Four work-items run `body`, with `out` of four zeros. Gives the trap, or whether `out` is defined.
fn outcome(body: &str) -> Result<bool, Trap> {
    let source = format!(
        "__attribute__((noinline)) int *own_address(int x) {{ int *p = &x; return p; }}
        kernel void k(global int *out) {{ int id = get_global_id(0), zero = out[id]; {body} }}"
    );
    let (kernel, program) = lower(&source, &["-cl-std=CL2.0"]).unwrap();
    let dispatch = Dispatch { max_steps: 10_000, ..Dispatch::linear(4, 4) };
    match interpret(&kernel, &program, dispatch, &[zeros(4)]) {
        Ok(result) => Ok(result.memory[0].as_ref().unwrap().defined().is_some()),
        Err(LaunchError::Trapped { trap, .. }) => Err(trap),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn what_is_undefined_traps_or_stays_unknown() {
    let beyond = |offset| Err(Trap::OutOfBounds { offset, size: 4, extent: 16 });
    for (body, expected) in [
        ("out[id] = 1 / (zero + 1);", Ok(true)),
        ("out[id] = 1 / zero;", Err(Trap::Division)),
        ("out[id] = (INT_MIN + zero) / (zero - 1);", Err(Trap::Division)),
        ("out[id + 1] = 1;", beyond(16)),
        ("int small[4] = {0}; out[id] = small[id - 1];", beyond(-4)),
        ("*(global int *)((global char *)out + 2) = 1;", Err(Trap::Misaligned(4))),
        ("global int *p = zero ? out : 0; *p = 1;", Err(Trap::WildPointer)),
        ("out[id] = *own_address(id);", Err(Trap::DeadObject)),
        ("if (id < 2) barrier(CLK_LOCAL_MEM_FENCE);", Err(Trap::Divergence)),
        ("while (!zero) out[id] = 1;", Err(Trap::OutOfSteps)),
        ("out[id] = INT_MAX + id;", Ok(false)),
        ("out[id] = (uint)INT_MAX + id;", Ok(true)),
        ("out[id] = 1e10f + zero;", Ok(false)),
        ("local int t[4]; out[id] = t[id];", Ok(false)),
        ("local int t[4]; out[id] = t[id] & zero;", Ok(true)),
        ("local int t[4]; if (t[id]) out[id] = 1;", Err(Trap::UnknownCondition)),
        ("local int t[4]; out[t[id]] = 1;", Err(Trap::UnknownAddress)),
        ("out[id] = as_int(zero * INFINITY);", Ok(false)),
        (
            "out[id] = isnan(zero * INFINITY) + (as_int(fabs(zero * INFINITY)) > 0x7f800000);",
            Ok(true),
        ),
        ("out[id] = sub_group_shuffle(id, id + 1);", Ok(false)),
    ] {
        assert_eq!(outcome(body), expected, "{body}");
    }
}

#[test]
fn only_accesses_that_nothing_orders_race() {
    let exchange =
        |between: &str, other: &str| format!("t[id] = id; {between}; out[x] = t[{other}];");
    let counted = |scope: &str| {
        format!(
            "atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_relaxed, {scope});"
        )
    };
    for (body, is_racy) in [
        (exchange("", "id"), false),
        (exchange("", "id ^ 1"), true),
        (exchange("barrier(CLK_LOCAL_MEM_FENCE)", "id ^ 4"), false),
        (exchange("barrier(CLK_GLOBAL_MEM_FENCE)", "id ^ 4"), true),
        (exchange("sub_group_barrier(CLK_LOCAL_MEM_FENCE)", "id ^ 1"), false),
        (exchange("sub_group_barrier(CLK_LOCAL_MEM_FENCE)", "id ^ 4"), true),
        (exchange("if (id % 4 < 2) sub_group_barrier(CLK_LOCAL_MEM_FENCE)", "id & 5"), true),
        ("out[0] = 7;".into(), false),
        ("out[id] = x;".into(), true),
        ("if (x == 0) out[0] = 1; barrier(CLK_GLOBAL_MEM_FENCE); t[id] = out[0];".into(), true),
        (counted("memory_scope_device"), false),
        (counted("memory_scope_work_group"), true),
        ("if (x == 5) out[0] = 9; else atomic_inc(out);".into(), true),
    ] {
        let source = format!(
            "kernel void k(global int *out) {{
                local int t[8]; int id = get_local_id(0), x = get_global_id(0); {body}
            }}"
        );
        let (kernel, program) = lower(&source, &["-cl-std=CL2.0"]).unwrap();
        let dispatch = Dispatch { sub_group_size: 4, ..Dispatch::linear(16, 8) };
        let race = interpret(&kernel, &program, dispatch, &[zeros(16)]).unwrap().race;
        assert_eq!(race.is_some(), is_racy, "{body}");
    }
}
