//! What the library tells a program that has flags of its own among querk's.

use querk_db::Options;

#[test]
fn a_flag_is_known_whatever_its_value() {
    for flag in ["-w", "-I", "-Iinclude", "-DN=4", "-cl-std=CL1.2", "-cl-std=CL9"] {
        assert!(Options::is_flag(flag), "{flag}");
    }
    for other in ["kernel.cl", "-fast", "-", ""] {
        assert!(!Options::is_flag(other), "{other}");
    }
}

#[test]
fn a_flag_takes_the_next_word_only_if_it_lacks_its_value() {
    for (flag, value) in [("-I", "include"), ("-D", "N=4"), ("-x", "hip")] {
        assert!(Options::flag_takes_next_word(flag), "{flag}");
        assert!(Options::from_flags(&[flag], "").is_err(), "{flag}");
        assert!(Options::from_flags(&[flag, value], "").is_ok(), "{flag}");
    }
    for other in ["-w", "-Iinclude", "-cl-std=CL1.2", "-fast", "kernel.cl"] {
        assert!(!Options::flag_takes_next_word(other), "{other}");
    }
}
