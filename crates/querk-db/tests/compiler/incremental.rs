//! Every query that runs after each kind of edit, for `check` and then `compile`. Each result must
//! also equal a cold compile's.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use expect_test::expect;
use querk_base::{KernelLaunch, LaunchSize, Options, Unit};
use querk_queries::{Compiler, Stage};
use salsa::plumbing::AsId;

use crate::support::compile;

const HEADER: &str = "
    #define BIAS 10
    typedef struct { int low, high; } Range;
    int width(Range range) { return range.high - range.low; }
";

const SOURCE: &str = "#include \"range.h\"
    constant int primes[4] = {2, 3, 5, 7919};
    int twice(int x) { return 2 * x; }
    kernel void lookup(global int *p) {
        local int seen[8];
        seen[*p] = primes[*p]; p[1] = seen[0];
        p[0] = BIAS;
    }
    kernel void scale(global int *p) { *p = twice(*p); }
    kernel void measure(global int *p, Range range) { *p = width(range); }";

struct Session {
    db: Compiler,
    unit: Unit,
    header: String,
    source: String,
    flags: &'static [&'static str],
    launches: Vec<KernelLaunch>,
    executed: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Session {
    fn new() -> Session {
        Session::of(SOURCE, &[])
    }

    fn of(source: &str, flags: &'static [&'static str]) -> Session {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = executed.clone();
        let db = Compiler::observed(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        });
        let unit = db.unit("test.cl", &Options::default());
        let (header, source) = (HEADER.to_owned(), source.to_owned());
        let mut session =
            Session { db, unit, header, source, flags, launches: Vec::new(), executed };
        session.run();
        session
    }

    fn edit(&mut self, from: &str, to: &str) -> String {
        let text = if self.source.contains(from) { &mut self.source } else { &mut self.header };
        assert!(text.contains(from));
        *text = text.replace(from, to);
        self.run()
    }

    fn set_flags(&mut self, flags: &'static [&'static str]) -> String {
        self.flags = flags;
        self.run()
    }

    /// A line for each file or item with the queries that ran for it, and one for all the others.
    fn run(&mut self) -> String {
        self.db.set_text("range.h", &self.header);
        self.db.set_text("test.cl", &self.source);
        let mut options = Options::from_flags(self.flags, "").unwrap();
        options.checks.launches = self.launches.clone();
        self.db.set_options(self.unit, &options);
        self.executed.lock().unwrap().clear();
        self.db.check(self.unit);
        let words = self.db.compile(self.unit).output;
        let executed = self.executed.lock().unwrap().clone();
        let joined = self.source.replace("#include \"range.h\"", &self.header);
        assert_eq!(words, Some(compile(&joined, self.flags)));

        let names = self.key_names();
        let mut lines: BTreeMap<&str, BTreeMap<String, usize>> = BTreeMap::new();
        for key in executed {
            let query = self.db.base().ingredient_debug_name(key.ingredient_index());
            let name = names.get(&key.key_index()).map_or("(unit)", String::as_str);
            *lines.entry(name).or_default().entry(query.into_owned()).or_default() += 1;
        }
        let counted = |(query, count): (String, usize)| match count {
            1 => format!(" {query}"),
            _ => format!(" {query}*{count}"),
        };
        let line = |(name, queries): (&str, BTreeMap<String, usize>)| {
            format!("{name}:{}\n", queries.into_iter().map(counted).collect::<String>())
        };
        lines.into_iter().map(line).collect()
    }

    /// An item is a key in three forms: as syntax, as a typed function and as IR.
    fn key_names(&self) -> HashMap<salsa::Id, String> {
        let (db, unit) = (self.db.base(), self.unit);
        let mut names = HashMap::new();
        for file in db.files().all() {
            names.insert(file.as_id(), file.path(db).display().to_string());
        }
        for item in querk_syntax::items(db, unit) {
            names.insert(item.as_id(), item.key(db).text(db));
        }
        for function in querk_sema::functions(db, unit) {
            for id in [function.as_id(), querk_lower::FunctionKey::of_source(db, function).as_id()]
            {
                names.insert(id, function.item(db).key(db).text(db));
            }
        }
        names
    }

    fn assembly(&self) -> String {
        self.db.dump(self.unit, Stage::Assembly).output.unwrap()
    }
}

#[test]
fn saving_the_same_text_runs_nothing() {
    assert_eq!(Session::new().run(), "");
}

#[test]
fn a_launch_checks_only_its_own_kernel_again() {
    let mut session = Session::new();
    session.launches.push(KernelLaunch {
        kernel: "scale".to_owned(),
        global_size: Some(LaunchSize([1; 3])),
        local_size: None,
        arguments: Vec::new(),
        is_recorded: true,
    });
    expect![[r#"
        lookup: known_launches
        measure: known_launches
        scale: known_launches report
    "#]]
    .assert_eq(&session.run());
}

#[test]
fn a_comment_checks_no_body() {
    let mut session = Session::new();
    expect![[r#"
        (unit): diagnostics is_truncated items_of preprocess
        test.cl: buffer tokens
    "#]]
    .assert_eq(&session.edit("int twice", "// Doubles.\nint twice"));
    expect![[r#"
        range.h: buffer tokens
    "#]]
    .assert_eq(&session.edit("int width", "/* Never negative. */ int width"));
}

#[test]
fn an_edit_to_a_helper_reaches_only_its_callers() {
    expect![[r#"
        (unit): diagnostics is_truncated items_of items_with_problems module_within preprocess
        scale: checked code legalized needs optimized refusal report simplified size_warning
        test.cl: buffer tokens
        twice: declarations function_warnings lowered parse promoted reach simplified typed uses visible
    "#]]
    .assert_eq(&Session::new().edit("2 * x", "x + x"));
}

#[test]
fn so_does_an_edit_to_a_helper_in_a_header() {
    expect![[r#"
        (unit): abi_within diagnostics is_truncated items_of*2 items_with_problems module_within preamble preprocess
        measure: call_graph checked code is_large legalized needs optimized refusal report simplified size_warning
        range.h: buffer tokens
        width: declarations function_warnings lowered parse promoted reach simplified typed uses visible
    "#]].assert_eq(&Session::new().edit("range.low;", "range.low + 1;"));
}

#[test]
fn an_edit_to_a_kernel_reaches_no_other() {
    expect![[r#"
        (unit): diagnostics is_truncated items_of items_with_problems module_within preprocess
        scale: checked code declarations function_warnings kernel_entry legalized lowered needs optimized parse promoted refusal report simplified size_warning typed uses visible
        test.cl: buffer tokens
    "#]].assert_eq(&Session::new().edit("twice(*p)", "twice(*p + 1)"));
}

#[test]
fn an_edit_that_gives_the_same_code_links_nothing() {
    expect![[r#"
        (unit): diagnostics is_truncated items_of items_with_problems preprocess
        scale: checked code legalized needs optimized refusal report simplified size_warning
        test.cl: buffer tokens
        twice: declarations function_warnings lowered parse promoted reach simplified typed uses visible
    "#]]
    .assert_eq(&Session::new().edit("return 2 * x", "return (2 * x)"));
}

#[test]
fn a_new_signature_checks_the_callers() {
    expect![[r#"
        (unit): abi_within diagnostics function functions_of is_truncated items_of items_with_problems kernels_of module_within preprocess
        scale: call_graph checked code function_warnings is_large kernel_entry legalized lowered needs optimized promoted refusal report simplified size_warning typed uses
        test.cl: buffer tokens
        twice: declarations function_warnings lowered parse promoted reach simplified typed uses visible
    "#]].assert_eq(&Session::new().edit("twice(int x)", "twice(short x)"));
}

#[test]
fn a_new_function_checks_no_other() {
    let mut session = Session::new();
    let helper = "int unused(void) { return 1; }\nint twice";
    expect![[r#"
        (unit): diagnostics function*2 functions_of is_truncated items_of items_with_problems kernels_of preprocess scope static_data warned_of
        decl:primes: visible
        lookup: visible
        measure: visible
        scale: visible
        test.cl: buffer tokens
        twice: visible
        unused: declarations function_warnings parse typed visible
    "#]].assert_eq(&session.edit("int twice", helper));
    expect![[r#"
        (unit): diagnostics function*2 functions_of is_truncated items_of items_with_problems kernels_of preprocess scope static_data warned_of
        decl:primes: visible
        lookup: visible
        measure: visible
        scale: visible
        test.cl: buffer tokens
        twice: visible
    "#]].assert_eq(&session.edit(helper, "int twice"));
}

#[test]
fn a_new_kernel_compiles_no_other() {
    let kernel = "kernel void clear(global int *p) { *p = 0; }\nint twice";
    expect![[r#"
        (unit): abi_within diagnostics function*2 functions_of is_truncated items_of items_with_problems kernels kernels_of module_within preprocess scope static_data warned_of
        clear: call_graph checked code declarations function_warnings is_large kernel_abi kernel_entry known_launches legalized lowered needs optimized parse promoted refusal report simplified size_warning typed uses visible
        decl:primes: visible
        lookup: visible
        measure: visible
        scale: visible
        test.cl: buffer tokens
        twice: visible
    "#]].assert_eq(&Session::new().edit("int twice", kernel));
}

#[test]
fn an_edit_to_a_table_reaches_only_its_readers() {
    expect![[r#"
        (unit): diagnostics global is_truncated items_of items_with_problems module_within preprocess static_data
        decl:primes: declarations parse typed visible
        lookup: call_graph checked code legalized needs optimized refusal report size_warning
        test.cl: buffer tokens
    "#]].assert_eq(&Session::new().edit("7919", "11"));
}

#[test]
fn an_edit_to_a_macro_reaches_only_its_users() {
    expect![[r#"
        (unit): diagnostics global is_truncated items_of*2 items_with_problems module_within preamble preprocess
        lookup: checked code declarations function_warnings kernel_entry legalized lowered needs optimized parse promoted refusal report simplified size_warning typed uses visible
        range.h: absence buffer tokens
    "#]].assert_eq(&Session::new().edit("BIAS 10", "BIAS 20"));
}

#[test]
fn an_edit_to_a_struct_reaches_only_its_users() {
    expect![[r#"
        (unit): diagnostics function functions_of*2 is_truncated items_of*2 items_with_problems*2 kernels_of*2 module_within preamble preprocess
        decl:Range: declarations parse typed visible
        measure: checked code declarations function_warnings kernel_entry known_launches legalized lowered needs optimized refusal report simplified size_warning typed
        range.h: buffer tokens
        width: declarations function_warnings lowered promoted reach simplified typed uses
    "#]].assert_eq(&Session::new().edit("low, high", "high, low"));
}

#[test]
fn an_option_reaches_only_the_stages_that_read_it() {
    expect![[r#"
        (unit): command_line diagnostics dialect goes_through_clang is_hip is_truncated items_of*2 language_after_preprocessing preamble preprocess settings target_within
    "#]]
    .assert_eq(&Session::new().set_flags(&["-DSPARE"]));
    expect![[r#"
        (unit): diagnostics
    "#]]
    .assert_eq(&Session::new().set_flags(&["-Werror"]));
    expect![[r#"
        (unit): api known_launch level module_within native_builtins nest_costs settings target_within
        lookup: code
        measure: code
        scale: code
    "#]]
    .assert_eq(&Session::new().set_flags(&["-spv-version=1.4"]));
}

#[test]
fn a_global_without_users_is_absent_from_the_next_module() {
    let marks = ["7919", "Private", "Workgroup %"];
    let mut session = Session::new();
    let before = session.assembly();
    assert!(marks.iter().all(|mark| before.contains(mark)));
    session.edit("seen[*p] = primes[*p]; p[1] = seen[0];", "");
    let after = session.assembly();
    assert!(!marks.iter().any(|mark| after.contains(mark)));
}

#[test]
fn for_opencl_too_an_edit_reaches_only_the_kernels_that_see_it() {
    let mut session = Session::new();
    session.set_flags(&["--target=opencl"]);
    expect![[r#"
        (unit): diagnostics is_truncated items_of items_with_problems module_within preprocess
        scale: checked code optimized refusal report simplified size_warning
        test.cl: buffer tokens
        twice: declarations function_warnings lowered parse promoted reach simplified typed uses visible
    "#]].assert_eq(&session.edit("2 * x", "3 * x"));
}

#[test]
fn an_edit_to_a_template_reaches_only_its_instances_and_their_kernels() {
    let source = "template <class T> __device__ T twice(T x) { return 2 * x; }
        template <class T> __device__ T next(T x) { return x + 1; }
        template <class T> __global__ void scale(T *p) { *p = twice(*p); }
        __global__ void count(int *p) { *p = next(*p); }
        void host(int *p, float *q) { scale<<<1, 1>>>(p), scale<<<1, 1>>>(q); }";
    let mut session = Session::of(source, &["-xhip"]);
    expect![[r#"
        (unit): calls_rare_function diagnostics function*2 instance*4 is_truncated items_of kernels_of module_within preprocess program
        scale: checked*2 code*2 has_dynamic_shared*2 legalized*2 needs*2 optimized*2 refusal*2 report*2 simplified*2 size_warning*2 uses_warps*2
        test.cl: buffer tokens without_trigraphs
        twice: function_warnings*2 lowered*2 parse promoted*2 reach*2 roots simplified*2 uses*2 visible
    "#]].assert_eq(&session.edit("2 * x", "3 * x"));
    expect![[r#"
        (unit): calls_rare_function diagnostics function is_truncated items_of items_with_roots preprocess program trial_kernels
        count: known_launches
        decl:host: host_code parse roots visible
        scale: known_launches*2 report
        test.cl: buffer line_starts tokens without_trigraphs
    "#]]
    .assert_eq(&session.edit("<<<1, 1>>>(q)", "<<<2, 1>>>(q)"));
}

#[test]
fn kernels_share_a_class_and_an_edit_that_keeps_a_constant_stops_there() {
    let source = "constexpr int N = 2 + 2;
        struct Row { float cells[N]; };
        __global__ void first(Row *p) { p->cells[0] = 1; }
        __global__ void second(Row *p) { p->cells[1] = 2; }";
    let mut session = Session::of(source, &["-xhip"]);
    expect![[r#"
        (unit): calls_rare_function diagnostics instance is_truncated items_of kernels_of module_within preprocess program
        first: checked code function_warnings has_dynamic_shared kernel_entry known_launches legalized lowered needs optimized parse promoted refusal report roots simplified size_warning uses uses_warps visible
        test.cl: buffer tokens without_trigraphs
    "#]].assert_eq(&session.edit("= 1;", "= 3;"));
    expect![[r#"
        (unit): calls_rare_function diagnostics is_truncated items_of layout preprocess variable
        decl:N: host_code parse roots visible
        test.cl: buffer tokens without_trigraphs
    "#]]
    .assert_eq(&session.edit("2 + 2", "2 * 2"));
    expect![[r#"
        (unit): calls_rare_function diagnostics instance*2 is_truncated items_of kernels_of layout preprocess program variable
        decl:N: host_code parse roots visible
        first: function_warnings kernel_entry known_launches lowered
        second: function_warnings kernel_entry known_launches lowered
        test.cl: buffer tokens without_trigraphs
    "#]].assert_eq(&session.edit("2 * 2", "2 * 3"));
}
