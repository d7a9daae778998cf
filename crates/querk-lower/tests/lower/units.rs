//! Kernels, globals and names.

use std::path::Path;
use std::sync::Arc;

use querk_base::SourceFile;
use querk_ir::{Global, ParamKind, Relocation, Space, Symbol, Type};
use querk_lower::{function_named, global_named, kernels, locate, lowered};

use crate::Fixture;

#[test]
fn kernels_describe_their_parameters() {
    let fixture = Fixture::new(
        "
        typedef struct { char c; int i; } pair;
        kernel void first(void) {}
        __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(float4)))
        kernel void second(global const float *restrict in, local int *tile, pair p, uint2 n) {}
        ",
        &[],
    );
    let [first, second] = kernels(&fixture.db, fixture.unit) else { panic!("two kernels") };
    assert_eq!((first.kernel.name.as_str(), first.kernel.attributes.as_str()), ("first", ""));
    assert_eq!(Some(first.function), function_named(&fixture.db, fixture.unit, &first.kernel.name));

    let kernel = &second.kernel;
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,4,1) vec_type_hint(float4)");
    assert_eq!(kernel.required_size, Some([8, 4, 1]));
    let kinds: Vec<_> = kernel.params.iter().map(|param| param.kind).collect();
    let expected = [
        ParamKind::Pointer(Space::Global),
        ParamKind::Pointer(Space::Local),
        ParamKind::Record { size: 8, align: 4 },
        ParamKind::Number(Type::I32.with_lanes(2)),
    ];
    assert_eq!(kinds, expected);
    assert!(kernel.params[0].qualifiers.constant && kernel.params[0].qualifiers.restrict);
}

#[test]
fn globals_are_found_by_name() {
    let fixture = Fixture::new(
        "
        constant short table[] = {1, 258};
        constant short *constant last = &table[1];
        extern constant int elsewhere;
        kernel void k(void) { local float4 tile[3]; tile[1] = *last; }
        ",
        &[],
    );
    let global = |name: &str| global_named(&fixture.db, fixture.unit, &name.into());
    let function = &fixture.verified(&"k".into()).function;
    let mut names: Vec<_> = function.globals().map(|(_, name)| name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["k::tile", "last"]);

    let tile =
        Global { space: Space::Local, size: 48, align: 16, bytes: None, relocations: vec![] };
    let symbol = Symbol::local("k", "tile", 0);
    assert_eq!(global_named(&fixture.db, fixture.unit, &symbol), Some(&Arc::new(tile)));
    assert_eq!(global("table").unwrap().bytes, Some(vec![1, 0, 2, 1]));
    let pointer = Relocation { offset: 0, target: "table".into(), addend: 2 };
    assert_eq!(global("last").unwrap().relocations, [pointer]);
    assert_eq!(global("elsewhere"), None);
}

#[test]
fn the_library_has_names_of_its_own_and_no_locations() {
    let fixture =
        Fixture::new("float lib_tanh(float x); float f(float x) { return tanh(x); }", &[]);
    let (db, unit) = (&fixture.db, fixture.unit);
    let (_, callee) = fixture.verified(&"f".into()).function.calls().next().unwrap();
    assert!(function_named(db, unit, callee).is_some());
    assert_eq!(function_named(db, unit, &"lib_tanh".into()), None);
    assert_eq!(locate(db, unit, callee, 0), None);
}

#[test]
fn a_function_with_holes_is_refused() {
    let fixture = Fixture::new("int f(int x) { return x + ; }", &[]);
    let key = function_named(&fixture.db, fixture.unit, &"f".into()).unwrap();
    let result = lowered(&fixture.db, key);
    assert_eq!(result.refusals.len(), 1);
    assert_eq!(querk_ir::verify(&result.function), Ok(()));
}

#[test]
fn an_edit_lowers_only_the_function_that_it_touches() {
    let source = "int kept(int x) { return x + 1; } int edited(int x) { return kept(x) * 2; }";
    let mut fixture = Fixture::new(source, &[]);
    let functions = |fixture: &Fixture| {
        ["kept", "edited"].map(|name| fixture.verified(&Symbol::new(name)).function.clone())
    };
    let before = functions(&fixture);
    let edited = format!("// A comment.\n{}", source.replace("* 2", "* 3"));
    SourceFile::set_text(&mut fixture.db, Path::new("test.cl"), edited);
    let after = functions(&fixture);
    assert!(Arc::ptr_eq(&before[0], &after[0]));
    assert_ne!(before[1], after[1]);
}
