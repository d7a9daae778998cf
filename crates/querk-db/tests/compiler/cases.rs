//! Programs whose answers come from outside: PoCL, or the host's C compiler.

use querk_testkit::{check_seeds, execution_cases, run_test_kernel, test_data, validate_for};

use crate::support::{MODES, compile, try_compile};

#[test]
fn execution_cases_give_their_recorded_words() {
    let cases = execution_cases().unwrap();
    assert!(cases.len() >= 23);
    for case in cases {
        let flags: Vec<&str> = case.flags.iter().map(String::as_str).collect();
        for mode in MODES {
            let words = compile(&case.source, &[mode, &flags].concat());
            case.check(&words).unwrap_or_else(|error| panic!("{mode:?}: {error:#}"));
        }
    }
}

#[test]
fn the_address_of_a_long_vector_in_local_memory_is_aligned() {
    let source =
        std::fs::read_to_string(test_data().join("founding/local_long_vector.cl")).unwrap();
    for mode in MODES {
        let out = run_test_kernel(&compile(&source, mode), 16, 8, 16).unwrap();
        assert!(out.iter().all(|&address| address != 0 && address % 8 == 0), "{mode:?}: {out:?}");
    }
}

#[test]
fn generated_programs_agree_with_the_c_compiler() {
    check_seeds(0..24, try_compile).unwrap();
}

#[test]
fn every_spirv_version_is_valid() {
    let source =
        std::fs::read_to_string(test_data().join("execute/long_vector_members.cl")).unwrap();
    let environments = [
        "vulkan1.0",
        "vulkan1.1",
        "vulkan1.1",
        "vulkan1.1",
        "vulkan1.1spv1.4",
        "vulkan1.2",
        "vulkan1.3",
    ];
    for (minor, environment) in environments.into_iter().enumerate() {
        let version = format!("-spv-version=1.{minor}");
        for mode in [MODES[0], MODES[2]] {
            let words = try_compile(&source, &[mode, &[&version]].concat()).unwrap();
            assert_eq!(words[1], 0x1_0000 | (minor as u32) << 8);
            validate_for(&words, environment)
                .unwrap_or_else(|error| panic!("{version}: {error:#}"));
        }
    }
}
