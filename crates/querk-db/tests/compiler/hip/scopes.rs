//! How the C++ parser tells types, templates and values apart.

use super::{FRONT_ENDS, check_file};

#[test]
fn a_name_is_read_as_what_its_scope_makes_it() {
    check_file("cpp/scopes.hip", FRONT_ENDS);
}
