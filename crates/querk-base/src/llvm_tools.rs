//! LLVM's programs that the compiler runs. Each gives LLVM IR as text, which is the form
//! that querk reads.

pub(crate) mod bitcode;
pub mod clang;
