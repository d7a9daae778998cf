//! The rewrites that come before a target's own stages.

use expect_test::expect;
use querk_ir::Symbol;
use querk_ir::text::parse;
use querk_legalize::hip::pass_dynamic_shared;
use querk_legalize::opencl::on_driver;

#[test]
fn dynamic_shared_memory_is_passed_down_to_the_function_that_uses_it() {
    let program = parse(
        "global @.dynamic_shared: local, size 0, align 16
        fn @clear() { store[4] @.dynamic_shared:ptr.local, 0:i32 }
        fn @idle() { barrier[local] }
        fn @k(%n: i32) {
          call @clear()
          call @idle()
        }",
    );
    expect![[r#"
        fn @clear(%0: ptr.local) {
          store[4] %0, 0:i32
          return
        }

        fn @idle() {
          barrier[local]
          return
        }

        fn @k(%0: i32, %1: ptr.local) {
          call @clear(%1)
          call @idle()
          return
        }
    "#]]
    .assert_eq(&pass_dynamic_shared(&program.unwrap()).to_string());
}

#[test]
fn only_a_function_of_the_library_is_left_to_the_driver() {
    let program = parse("fn @querk.tanh.float(%x: f32) -> f32 { return %x }").unwrap();
    expect![[r#"
        fn @querk.tanh.float(%0: f32) -> f32 always_inline {
          %1: f32 = opaque[63 pure] %0
          return %1
        }
    "#]]
    .assert_eq(&on_driver(program.entry()).unwrap().to_string());

    // A user's function of that spelling, as LLVM IR can have, is a different symbol.
    let mut lookalike = (**program.entry()).clone();
    lookalike.rename(|name| Symbol::new(name.as_str()));
    assert_eq!(on_driver(&lookalike), None);
}
