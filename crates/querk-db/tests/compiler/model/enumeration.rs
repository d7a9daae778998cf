//! The model's access sets and dependences, against what running the IR shows.

mod recording;

use std::collections::BTreeSet;

use querk_base::{Options, Unit};
use querk_ir::Value;
use querk_poly::sets::Fuel;
use querk_poly::{Conflicts, Dependence, ModelVariable, Scop, Side, Statement, System, Trust, Var};
use querk_queries::{Compiler, Modelled};
use querk_testkit::{Benchmark, benchmarks, llvm_ir};

use self::recording::{Event, Recording};
use crate::support::{open_internally, rendered_internally};

const MODES: [&[&str]; 3] = [&["-O0"], &["-O"], &["-O", "-arch=spir64"]];

/// The model is asked about this many iterations more than any loop ran.
const SPARE_ITERATIONS: i64 = 3;

/// A kernel's integer arguments, and the global id of a work-item.
type Run<'a> = (&'a [u64], [u32; 2]);

/// The statement's accesses in the first `trips` iterations of each loop.
fn predicted(
    scop: &Scop,
    statement: &Statement,
    recording: &Recording<'_>,
    trips: i64,
) -> BTreeSet<Event> {
    let depth = statement.loops.len() as u32;
    let mut events = BTreeSet::new();
    for number in 0..trips.pow(depth) {
        let point: Vec<i64> = (0..depth).map(|at| number / trips.pow(at) % trips).collect();
        let leaf = |variable: &ModelVariable| match *variable {
            ModelVariable::Iteration(of) => {
                Some(point[statement.loops.iter().position(|&it| it == of)?])
            }
            ModelVariable::WorkItem(_, lane) => Some(recording.id[usize::from(lane)] as i64),
            ModelVariable::Parameter(value, _) => Some(recording.signed(value)),
            _ => None,
        };
        let value_of = |variable: Var| scop.evaluate(variable, &leaf);
        if !statement.domain.contains(&value_of).unwrap() {
            continue;
        }
        for access in &statement.accesses {
            let array = &scop.arrays[access.array];
            let mut subscripts = access.subscripts.iter().map(|it| it.evaluate(&value_of).unwrap());
            let outermost = subscripts.next().unwrap();
            let index = subscripts.zip(&array.extents).fold(outermost, |row, (column, extent)| {
                row * extent.iter().map(|&it| value_of(it).unwrap()).product::<i64>() + column
            });
            let address = recording.address(array.base) + index * array.element;
            events.insert(Event { access: access.value, iterations: point.clone(), address });
        }
    }
    events
}

fn check_dependences(scop: &Scop, dependences: &[Dependence], events: &[Event], case: &str) {
    let statements = &scop.statements;
    let find = |value: Value| {
        let mut all = statements.iter().enumerate();
        all.find_map(|(at, it)| Some((at, it.accesses.iter().find(|it| it.value == value)?)))
            .unwrap()
    };
    for (position, earlier) in events.iter().enumerate() {
        for later in events[position + 1..].iter().filter(|it| it.address == earlier.address) {
            let [(source, first), (sink, second)] = [earlier.access, later.access].map(find);
            let (from, to) = (&earlier.iterations, &later.iterations);
            let common = statements[source].loops.iter().zip(&statements[sink].loops);
            let carrier =
                (0..common.take_while(|(a, b)| a == b).count()).find(|&at| from[at] != to[at]);
            if !(first.is_write || second.is_write) || (source == sink && carrier.is_none()) {
                continue;
            }
            let distance = carrier.map(|at| to[at] - from[at]);
            let is_listed = dependences.iter().any(|it| {
                (it.source, it.sink, it.carrier) == (source, sink, carrier)
                    && (it.distance.is_none() || it.distance == distance)
            });
            assert!(is_listed, "{case}: no dependence from {earlier:?} to {later:?}");
        }
    }
}

/// Compares the model of a kernel, which must be one part, with each run. Gives the accesses that ran.
fn compare(
    (db, unit): (&Compiler, Unit),
    modelled: Modelled<'_>,
    is_exact: bool,
    runs: &[Run<'_>],
    name: &str,
) -> BTreeSet<Value> {
    let (function, facts) = (modelled.function(), modelled.facts());
    let kernels = db.unoptimized(unit).output.unwrap();
    let lowered = kernels.iter().find(|(kernel, _)| kernel.name == *function.name()).unwrap();
    let [scop] = &modelled.scops().scops[..] else { panic!("{name} is not one part") };
    assert_eq!(scop.statements.iter().all(|it| it.domain.is_exact), is_exact, "{name}");
    let conflicts = Conflicts { function, facts, scop, trust: Trust::Proofs };
    let dependences = conflicts.dependences(&mut Fuel(1_000_000)).unwrap();

    let mut accesses = BTreeSet::new();
    for &(sizes, id) in runs {
        let case = format!("{name}, with sizes {sizes:?} and id {id:?}");
        let recording = Recording::of(lowered, function, sizes, id);
        let seen: BTreeSet<Event> = recording.events.iter().cloned().collect();
        let last_iteration = seen.iter().flat_map(|it| &it.iterations).max();
        let trips = last_iteration.map_or(0, |last| last + 1) + SPARE_ITERATIONS;
        let expected: BTreeSet<Event> =
            scop.statements.iter().flat_map(|it| predicted(scop, it, &recording, trips)).collect();
        assert_eq!(seen.difference(&expected).next(), None, "{case}: the model lacks an access");
        if is_exact {
            assert_eq!(expected.difference(&seen).next(), None, "{case}: an access did not run");
        }
        check_dependences(scop, &dependences, &recording.events, &case);
        accesses.extend(seen.iter().map(|it| it.access));
    }
    accesses
}

#[track_caller]
fn check(is_exact: bool, body: &str) {
    let source = format!(
        "kernel void k(global int *a, global int *b, int n, int m) {{
             int x = get_global_id(0), y = get_global_id(1);
             {body}
         }}"
    );
    let runs: [Run<'_>; 4] =
        [(&[0, 2], [0, 1]), (&[1, 1], [0, 1]), (&[4, 3], [1, 2]), (&[3, 5], [2, 3])];
    for flags in MODES {
        let (db, unit) = open_internally(&source, flags);
        let [modelled] = db.source_models(unit)[..] else { panic!("{:?}", db.check(unit)) };
        let accesses =
            compare((&db, unit), modelled, is_exact, &runs, &format!("{body} {flags:?}"));
        assert!(!accesses.is_empty(), "{body} made no access");
    }
}

#[test]
fn affine_nests_are_modelled_exactly() {
    for body in [
        "if (y < m && x < n) for (int k = 0; k < m; k++) a[y * n + x] += b[k * n + x];",
        "for (int i = 0; i < n; i++) for (int j = i; j <= m; j += 2) a[i * (m + 1) + j] = a[j * (m + 1)];",
        "for (int i = n; i > 0; i--) for (int j = 0; j < m; j++) a[i * m + m - 1 - j] = a[(i - 1) * m + j];",
        "for (int i = 0; i < 2; i++) for (int j = 0; j < n; j++) for (int k = 0; k < m; k++)
             a[(i * n + j) * m + k] = b[4 * k + x];",
        "int i = x; do { a[i / 2] = a[i % 3]; i++; } while (i < n);",
        "int i = 0; for (; i < n; i++) a[i] = 0; for (int j = 0; j < m; j++) b[i + j] = 1;",
        "for (uint i = 0; i < n; i++) { if (i == 2) continue; a[i >> 1] = b[i & 1]; }",
        "for (size_t i = x; i != 7; i++) if ((uint)(i - 2) < m) a[i] = a[i + 1]; else b[i] = 0;",
        "for (int i = 0; i < n; i++) if (i > 0 && i < m && x > 0 && x < n && y > 0 && y < m && i < 3 && x < 2) a[i] = 0;",
        "if (x >= n) return; for (int i = -1; i < min(n, m); i++) a[clamp(x + i, 0, n - 1)] += 1;",
        "global int *p = a + x; for (int i = 0; i < n; i++, p += 2) if (i < 1 || i > m) *p = p[2];",
    ] {
        check(true, body);
    }
}

#[test]
fn choices_between_conditions_are_exact() {
    for arms in
        ["%low, i1 %far", "%low, i1 false", "%low, i1 true", "false, i1 %low", "true, i1 %low"]
    {
        let text = format!(
            r#"target triple = "spir"
            define spir_kernel void @k(ptr addrspace(1) %a, i32 %n, i32 %m) {{
            entry:
              br label %head
            head:
              %i = phi i32 [ 0, %entry ], [ %next, %latch ]
              %more = icmp slt i32 %i, %n
              br i1 %more, label %body, label %done
            body:
              %early = icmp slt i32 %i, %m
              %low = icmp slt i32 %i, 2
              %far = icmp sgt i32 %i, 3
              %chosen = select i1 %early, i1 {arms}
              %p = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
              br i1 %chosen, label %then, label %else
            then:
              store i32 %i, ptr addrspace(1) %p
              br label %latch
            else:
              store i32 %i, ptr addrspace(1) %a
              br label %latch
            latch:
              %next = add nsw i32 %i, 1
              br label %head
            done:
              ret void
            }}"#
        );
        let mut db = Compiler::new();
        db.set_text("test.ll", text);
        let unit = db.unit("test.ll", &Options::from_flags(&["-O0"], "").unwrap());
        let models = db.all_models(unit);
        let Some(&[kernel]) = models.output.as_deref() else {
            panic!("{}", rendered_internally(&db, &models))
        };
        let runs: [Run<'_>; 3] = [(&[6, 0], [0, 0]), (&[6, 1], [0, 0]), (&[6, 3], [0, 0])];
        assert_eq!(compare((&db, unit), kernel, true, &runs, arms).len(), 2, "{arms}");
    }
}

#[test]
fn branches_on_data_are_over_approximated() {
    check(false, "for (int i = 0; i < n; i++) if (b[i] > i) a[i] = a[i + 1];");
    check(false, "for (int i = 0; i < n; i++) { a[i] = 0; if (b[i] == i) break; a[i + 2] = 1; }");
}

fn affine_benchmarks() -> Vec<Benchmark> {
    let mut affine = benchmarks("").unwrap();
    affine.retain(|benchmark| benchmark.is_affine);
    assert!(!affine.is_empty());
    affine
}

/// clang keeps code that only a negative id would reach.
fn is_dead(scop: &Scop, statement: &Statement) -> bool {
    let mut system = System::new(scop, &|_| false);
    system.require(Side::First, &statement.domain);
    system.is_empty(&mut Fuel(1_000_000))
}

/// Each kernel must have an exact model, and the runs must reach every access in that.
fn check_benchmark(benchmark: &Benchmark, file: &str, text: &str, flags: &[&str]) {
    // Each size is zero once, and they differ so that one cannot stand in for another.
    let sizes = [[0, 2, 1], [2, 0, 3], [3, 2, 0], [1, 1, 1], [4, 3, 2], [3, 5, 4], [5, 4, 3]];
    // On the edges of those sizes, inside them and beyond them.
    let ids = [[0, 0], [1, 0], [0, 2], [1, 1], [2, 1], [1, 3], [3, 2], [4, 4]];
    let runs: Vec<Run<'_>> = sizes.iter().flat_map(|it| ids.map(|id| (&it[..], id))).collect();

    let mut db = Compiler::new();
    db.set_text(file, text);
    let unit = db.unit(file, &Options::from_flags(flags, "").unwrap());
    let models = db.all_models(unit);
    let kernels =
        models.output.as_ref().unwrap_or_else(|| panic!("{}", rendered_internally(&db, &models)));
    assert_eq!(kernels.len(), benchmark.launches.len(), "{}", benchmark.name);
    for &kernel in kernels {
        let name = format!("{}: {} {flags:?}", benchmark.name, kernel.function().name());
        let seen = compare((&db, unit), kernel, true, &runs, &name);
        assert!(!seen.is_empty(), "{name} made no access");
        assert_eq!(kernel.scops().rejections, [], "{name}");
        let scop = &kernel.scops().scops[0];
        for (statement, access) in scop.accesses() {
            let is_covered = seen.contains(&access.value) || is_dead(scop, statement);
            assert!(is_covered, "{name}: no run reaches {access:?}");
            assert!(access.subscripts.iter().all(|it| scop.is_affine(it)), "{name}: {access:?}");
        }
    }
}

#[test]
fn affine_benchmarks_are_modelled_exactly() {
    for benchmark in affine_benchmarks() {
        for flags in MODES {
            check_benchmark(&benchmark, "test.cl", &benchmark.source, flags);
        }
    }
}

#[test]
fn affine_benchmarks_are_modelled_exactly_through_clang() {
    for benchmark in affine_benchmarks() {
        let text = llvm_ir(&benchmark.source, &["--target=spir", "-O2"]).unwrap();
        check_benchmark(&benchmark, "test.ll", &text, &["-O"]);
    }
}
