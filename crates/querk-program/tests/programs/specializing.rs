//! What a module gains from the facts of a launch. The test kit's `variants` checks that the runtime
//! finds those facts rightly.

use querk_target::{ArgumentSet, LaunchFacts, Specialization};

use crate::{PLAIN, TEST, build, full, module};

const ITEMS: u32 = 4;

fn knowing(specialization: Specialization) -> LaunchFacts {
    LaunchFacts { specialization, ..PLAIN }
}

fn both() -> ArgumentSet {
    [0, 1].into_iter().collect()
}

fn everything(group_size: u32) -> Specialization {
    Specialization { apart: both(), whole: both(), group_size: Some([group_size, 1, 1]) }
}

/// The module's text. It must compute what the one for any launch does.
#[track_caller]
fn assembly(body: &str, facts: LaunchFacts) -> String {
    let program = build(full(), &format!("{TEST} {{ {body} }}"), "");
    let [general, special] = [PLAIN, facts].map(|facts| module(&program, "test", facts));
    let run = |words| querk_testkit::run_test_kernel(words, ITEMS, ITEMS, 16).unwrap();
    assert_eq!(run(&special), run(&general));
    querk_spirv::disassemble(&special).unwrap()
}

#[test]
fn neighbouring_words_are_one_access_if_the_buffers_are_aligned_and_apart() {
    let copies: String = (0..4).map(|at| format!("out[i + {at}] = in[i + {at}] * 3;")).collect();
    let body = format!("size_t i = get_global_id(0) * 4; {copies}");
    let stores = |facts| assembly(&body, knowing(facts)).matches("OpStore").count();
    assert_eq!(stores(everything(ITEMS)), 1);
    assert_eq!(stores(Specialization { whole: both(), ..Specialization::NONE }), 4);
    assert_eq!(stores(Specialization { apart: both(), ..Specialization::NONE }), 4);
}

#[test]
fn words_that_straddle_an_aligned_run_stay_apart() {
    let body = "size_t i = get_global_id(0) * 3; out[i] = in[i], out[i + 1] = in[i + 1];";
    assert_eq!(assembly(body, knowing(everything(ITEMS))).matches("OpStore").count(), 2);
}

#[test]
fn an_offset_into_a_small_buffer_is_computed_in_32_bits() {
    // The pointer passes through a place before the buffer.
    let body = "size_t i = get_global_id(0); out[i] = (in - 7)[i * (*in & 3) + 9];";
    for needs_addresses in [false, true] {
        let has_long_product = |specialization| {
            let facts = LaunchFacts { needs_addresses, ..knowing(specialization) };
            assembly(body, facts).contains("OpIMul %ulong")
        };
        assert!(has_long_product(Specialization::NONE));
        assert!(!has_long_product(everything(ITEMS)));
    }
}

#[test]
fn the_size_of_the_group_is_a_constant() {
    let body = "out[get_global_id(0)] = in[get_local_id(0)] / get_local_size(0);";
    assert!(assembly(body, PLAIN).contains("OpUDiv"));
    assert!(!assembly(body, knowing(everything(ITEMS))).contains("OpUDiv"));
}

#[test]
fn the_recorded_cases_give_their_answers_with_every_fact() {
    let builder = querk_program::Builder::new(full());
    let cases = querk_testkit::execution_cases().unwrap();
    for (case, needs_addresses) in cases.iter().zip([false, true].into_iter().cycle()) {
        let program = builder.build(&case.source, &case.flags.join(" ")).program.unwrap();
        let facts = LaunchFacts { needs_addresses, ..knowing(everything(case.local_size)) };
        case.check(&module(&program, "test", facts)).unwrap();
    }
}
