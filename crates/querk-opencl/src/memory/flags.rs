//! `cl_mem_flags`, and the rules among them.

use std::ffi::c_void;

use opencl_sys::*;

use crate::boundary::{Result, require};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination.
#[derive(Clone, Copy)]
pub(crate) struct Flags(cl_mem_flags);

impl Flags {
    pub(super) fn new(bits: cl_mem_flags) -> Result<Flags> {
        let at_most_one = |group: cl_mem_flags| (bits & group).count_ones() <= 1;
        let is_valid =
            bits & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT | CL_MEM_KERNEL_READ_AND_WRITE) == 0
                && at_most_one(KERNEL_ACCESS)
                && at_most_one(HOST_ACCESS)
                && at_most_one(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)
                && at_most_one(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        require(is_valid, CL_INVALID_VALUE)?;
        Ok(Flags(bits))
    }

    /// The flags of an object within this one. It may allow less, and inherits what it does not say.
    pub(super) fn narrowed(self, wanted: cl_mem_flags) -> Result<Flags> {
        let wanted = Flags::new(wanted)?;
        require(!wanted.has(PLACEMENT), CL_INVALID_VALUE)?;
        let unsaid =
            [KERNEL_ACCESS, HOST_ACCESS, PLACEMENT].into_iter().filter(|&it| !wanted.has(it));
        let child = Flags(unsaid.fold(wanted.0, |bits, group| bits | self.0 & group));
        let rights =
            [Flags::kernels_read, Flags::kernels_write, Flags::host_reads, Flags::host_writes];
        require(rights.iter().all(|has| has(self) || !has(child)), CL_INVALID_VALUE)?;
        Ok(child)
    }

    /// There must be a pointer exactly if a flag says what to do with it.
    pub(super) fn check_pointer(self, pointer: *mut c_void) -> Result {
        require(
            self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != pointer.is_null(),
            CL_INVALID_HOST_PTR,
        )
    }

    pub(super) fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub(super) fn has(self, any: cl_mem_flags) -> bool {
        self.0 & any != 0
    }

    pub(crate) fn kernels_read(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub(crate) fn kernels_write(self) -> bool {
        !self.has(CL_MEM_READ_ONLY)
    }

    pub(super) fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    pub(super) fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
    }
}
