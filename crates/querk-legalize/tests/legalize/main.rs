mod goldens;
mod refusals;
mod rewrites;

use querk_ir::{Kernel, Program};
use querk_legalize::{Abi, KernelAbi, Needs};
use querk_target::Target;

/// The ABI of a module that holds only this kernel.
fn abi_of(kernel: &Kernel, program: &Program, target: &Target) -> (Abi, KernelAbi) {
    let needs = Needs::of(kernel, program, target);
    let abi = Abi::of(&[&needs], target);
    let slice = abi.slice(&needs, target);
    (abi, slice)
}
