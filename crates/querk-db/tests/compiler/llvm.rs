//! LLVM IR as an input: clang's, and by hand for what only other versions write.

mod model;

use expect_test::{Expect, expect};
use fastrand::Rng;
use querk_db::Stage;
use querk_testkit::{check_seeds, execution_cases, generated_llvm_ir, llvm_ir};

use crate::support::{
    check_run_with, compile, dump, launch, open, rendered, try_compile, with_stack,
};

const IR: [&str; 2] = ["-x", "ir"];

fn check_cases(clang_flags: &[&str], querk_flags: &[&str]) {
    for case in execution_cases().unwrap() {
        let flags: Vec<&str> = case.flags.iter().map(String::as_str).collect();
        let text = llvm_ir(&case.source, &[clang_flags, &flags].concat()).unwrap();
        case.check(&compile(&text, &[&IR, querk_flags].concat())).unwrap();
    }
}

#[test]
fn execution_cases_work_through_unoptimised_clang() {
    check_cases(&["--target=spir64", "-O0"], &[]);
}

#[test]
fn execution_cases_work_through_optimised_clang() {
    check_cases(&["--target=spir64", "-O2"], &[]);
}

#[test]
fn execution_cases_work_with_narrow_pointers_and_debug_information() {
    check_cases(&["--target=spir", "-O1", "-g"], &["-O0"]);
}

#[test]
fn generated_programs_work_through_clang() {
    check_seeds(100..106, |source, flags| {
        let text = generated_llvm_ir(source, "2").map_err(|error| error.to_string())?;
        try_compile(&text, &[&IR, flags].concat())
    })
    .unwrap();
}

#[test]
fn mangled_built_ins_find_their_overloads() {
    let source = "kernel void k(global int *p) {
        local int sum;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&sum, max((uint)p[0], 3u) > 100 ? max(p[0], 3) : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        float whole;
        float4 v = convert_float4(vload4(0, p)) * fract(2.5f, &whole);
        if (get_local_id(0) == 0) vstore4(convert_int4_rtp(v) + sum + (int)whole, 1, p);
    }";
    for target in ["--target=spir64", "--target=spirv64"] {
        let text = llvm_ir(source, &[target, "-O2", "-cl-kernel-arg-info"]).unwrap();
        let arguments = ["buffer:int:-1,2,3,4,0,0,0,0"];
        check_run_with(&IR, &text, &[2], &arguments, "p: -1 2 3 4 8 9 10 10");
    }
}

#[test]
fn typed_pointers_and_constant_expressions() {
    let text = r#"
        target triple = "spir64"
        %struct.Pair = type { i8, [2 x i32] }
        @pairs = addrspace(2) constant [2 x %struct.Pair] [
            %struct.Pair zeroinitializer, %struct.Pair { i8 1, [2 x i32] [i32 20, i32 300] }], align 4
        define spir_kernel void @k(i32 addrspace(1)* nocapture %p) {
            %last = load i32, i32 addrspace(2)* getelementptr inbounds ([2 x %struct.Pair], [2 x %struct.Pair] addrspace(2)* @pairs, i64 0, i64 1, i32 1, i64 1), align 4
            %bytes = bitcast i32 addrspace(1)* %p to i8 addrspace(1)*
            %second = getelementptr i8, i8 addrspace(1)* %bytes, i64 4
            store i32 %last, i32 addrspace(1)* %p, align 4
            store i8 7, i8 addrspace(1)* %second, align 1
            ret void
        }"#;
    check_run_with(&IR, text, &[1], &["buffer:int:0,256"], "p: 300 263");
}

#[test]
fn integers_of_odd_widths_wrap_at_their_own_width() {
    let text = "
        target triple = \"spir64\"
        define spir_kernel void @k(ptr addrspace(1) %p) {
            %x = load i32, ptr addrspace(1) %p, align 4
            %small = trunc i32 %x to i3
            %sum = add i3 %small, 3
            %signed = sext i3 %sum to i32
            store i32 %signed, ptr addrspace(1) %p, align 4
            %wide = zext i32 %x to i33
            %high = shl i33 %wide, 31
            %back = ashr i33 %high, 30
            %low = trunc i33 %back to i32
            %q = getelementptr i32, ptr addrspace(1) %p, i64 1
            store i32 %low, ptr addrspace(1) %q, align 4
            ret void
        }";
    check_run_with(&IR, text, &[1], &["buffer:int:10,0"], "p: -3 -4");
}

#[test]
fn a_loop_with_two_entries_runs() {
    let text = "
        target triple = \"spir64\"
        define spir_kernel void @k(ptr addrspace(1) %p) {
        entry:
            %x = load i32, ptr addrspace(1) %p, align 4
            %odd = trunc i32 %x to i1
            br i1 %odd, label %add, label %double
        add:
            %a = phi i32 [ %x, %entry ], [ %doubled, %double ]
            %added = add i32 %a, 1
            %done = icmp sgt i32 %added, 40
            br i1 %done, label %end, label %double
        double:
            %d = phi i32 [ %x, %entry ], [ %added, %add ]
            %doubled = shl i32 %d, 1
            br label %add
        end:
            store i32 %added, ptr addrspace(1) %p, align 4
            ret void
        }";
    let words = compile(text, &IR);
    assert_eq!(launch(&words, &[1], &["buffer:int:2"]), "p: 47");
    assert_eq!(launch(&words, &[1], &["buffer:int:3"]), "p: 79");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_module() {
    let text =
        llvm_ir("kernel void k(global int *p) { p[1] = *p * 3; }", &["--target=spir64"]).unwrap();
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(compile(&saved, &IR), compile(&text, &IR));
}

#[test]
fn bits_are_counted_in_any_width() {
    // The type, the intrinsic, its operand and its result.
    let cases = [
        ("i4", "ctpop", 13, 3),
        ("i4", "ctlz", 1, 3),
        ("i4", "ctlz", 0, 4),
        ("i4", "cttz", 0, 4),
        ("i4", "abs", 13, 3),
        ("i24", "cttz", 96, 5),
        ("i40", "ctlz", 1, 39),
        ("i40", "cttz", 0, 40),
    ];
    for (ty, name, operand, expected) in cases {
        let (flag_type, flag) = if name == "ctpop" { ("", "") } else { (", i1", ", i1 false") };
        let text = format!(
            "declare {ty} @llvm.{name}.{ty}({ty}{flag_type})
             define spir_kernel void @k(ptr addrspace(1) %p) {{
               %whole = load i64, ptr addrspace(1) %p, align 8
               %operand = trunc i64 %whole to {ty}
               %result = call {ty} @llvm.{name}.{ty}({ty} %operand{flag})
               %widened = zext {ty} %result to i64
               store i64 %widened, ptr addrspace(1) %p, align 8
               ret void
             }}"
        );
        let printed = launch(&compile(&text, &IR), &[1], &[&format!("buffer:long:{operand}")]);
        assert!(printed.trim_end().ends_with(&format!(": {expected}")), "{ty} {name}: {printed}");
    }
}

#[track_caller]
fn check_error(text: &str, expected: Expect) {
    expected.assert_eq(&try_compile(text, &IR).unwrap_err());
}

#[test]
fn faults_are_located() {
    check_error(
        "define spir_kernel void @k(ptr addrspace(1) %p) {\n  %x = va_arg ptr addrspace(1) %p, i32\n  ret void\n}",
        expect![[r#"
            error[unsupported]: the instruction `va_arg` is not supported
             --> test.cl:2:3
              |
            2 |   %x = va_arg ptr addrspace(1) %p, i32
              |   ^^
        "#]],
    );
    check_error(
        "define spir_kernel void @k(ptr addrspace(1) %p) {\n  store i32 %y, ptr addrspace(1) %p\n  ret void\n}",
        expect![[r#"
            error[syntax]: `%y` has no value here
             --> test.cl:2:13
              |
            2 |   store i32 %y, ptr addrspace(1) %p
              |             ^^
        "#]],
    );
    check_error(
        "declare void @f()\ndefine spir_kernel void @k() {\n  call void @f()\n  ret void\n}",
        expect![[r#"
            error[undefined-function]: `f` is called but never defined
             --> test.cl:3:3
              |
            3 |   call void @f()
              |   ^^^^
        "#]],
    );
    check_error(
        "kernel void k() {}",
        expect![[r#"
        error[syntax]: expected a declaration or a definition
         --> test.cl:1:1
          |
        1 | kernel void k() {}
          | ^^^^^^
    "#]],
    );
}

#[test]
fn a_function_that_no_kernel_reaches_may_be_unsupported() {
    let text = "
        define void @other(ptr %p) {
            %x = va_arg ptr %p, i32
            ret void
        }
        define spir_kernel void @k() {
            ret void
        }";
    assert!(dump(text, &IR, Stage::Reflection).contains("kernel k"));
}

#[test]
fn a_value_of_countless_empty_parts_is_refused() {
    let text = "define spir_kernel void @k(ptr addrspace(1) %p) {
        %x = load [999 x [999 x [999 x [999 x [999 x {}]]]]], ptr addrspace(1) %p
        ret void
    }";
    let (db, unit) = open(text, &IR);
    assert!(rendered(&db, &db.compile(unit)).contains("more than 4096 nested parts"));
}

#[test]
fn damaged_text_never_panics() {
    let cases = execution_cases().unwrap();
    let mut random = Rng::with_seed(1);
    for case in cases.iter().step_by(3) {
        let flags: Vec<&str> = case.flags.iter().map(String::as_str).collect();
        let text =
            llvm_ir(&case.source, &[&["--target=spir64", "-O2"], &flags[..]].concat()).unwrap();
        let words: Vec<&str> = text.split_inclusive([' ', ',', '\n', '(', ')']).collect();
        for _ in 0..60 {
            let mut damaged = words.clone();
            let [at, from] = [(); 2].map(|()| random.usize(0..words.len()));
            match random.usize(0..4) {
                0 => _ = damaged.remove(at),
                1 => damaged.truncate(at),
                _ => damaged[at] = words[from],
            }
            let errors = with_stack(|| {
                let (db, unit) = open(&damaged.concat(), &IR);
                rendered(&db, &db.compile(unit))
            });
            assert!(!errors.contains("internal-error"), "{errors}\n{}", damaged.concat());
        }
    }
}

#[test]
fn floats_as_llvm_23_spells_them() {
    let text = "
        target triple = \"spir64\"
        @table = addrspace(2) constant [6 x float] [
            float f0x40490FDB, float +qnan, float -nan(0x3FFFFF), float +snan(0x1), float -inf, float 1.000000e-30]
        define spir_kernel void @k(ptr addrspace(1) captures(none) %p) {
            call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 4 %p, ptr addrspace(2) align 4 @table, i64 24, i1 false)
            %size = call float @llvm.fabs.f32(/* a comment */ float noundef f0xBF800000)
            %last = getelementptr inbounds nuw i8, ptr addrspace(1) %p, i64 24
            store float %size, ptr addrspace(1) %last, align 4
            ret void
        }";
    let bits = [
        0x4049_0fdb,
        0x7fc0_0000,
        u32::MAX,
        0x7f80_0001,
        0xff80_0000,
        1e-30f32.to_bits(),
        0x3f80_0000,
    ];
    let expected = format!("p: {}", bits.map(|it| it.to_string()).join(" "));
    check_run_with(&IR, text, &[1], &["buffer:uint:zeros=7"], &expected);
}

#[test]
fn cpp_for_opencl_goes_through_clang() {
    let source = "template <class T> struct Sum { T total = 0; void add(T x) { total += x; } };
        kernel void k(global float *out, constant int *in, int n) {
            Sum<float4> sum;
            auto twice = [&](int at) { return 2 * in[at]; };
            for (int i = 0; i < n; i++) sum.add(sqrt((float)twice(i)));
            *out = sum.total.w + __OPENCL_CPP_VERSION__;
        }";
    let args = ["buffer:float:0", "buffer:int:2,8", "int:2"];
    check_run_with(&["-cl-std=CLC++"], source, &[1], &args, "out: 106");
    check_run_with(&["-cl-std=CLC++2021", "-fp64=0"], source, &[1], &args, "out: 202106");

    let constructed = "struct Id { int dimensions; Id() : dimensions(get_work_dim()) {} } id;
        kernel void k(global int *out) { *out = id.dimensions; }";
    let refusal = try_compile(constructed, &["-cl-std=CLC++"]).unwrap_err();
    assert!(refusal.contains("needs its constructor run is not supported"), "{refusal}");
}
