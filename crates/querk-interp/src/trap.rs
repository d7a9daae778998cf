//! Why a launch did not run to its end.

use querk_ir::{Op, Trace};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    /// The sizes or the arguments do not suit the kernel.
    #[error("{0}")]
    Usage(String),
    #[error("work-item {global_id:?} {trap}, at {trace:?}")]
    Trapped { trap: Trap, global_id: [u32; 3], trace: Trace },
}

/// What a work-item did that has no defined result, or that is beyond the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    #[error("branches on an undefined value")]
    UnknownCondition,
    #[error("uses an undefined address, image, sampler or coordinate")]
    UnknownAddress,
    #[error("divides by zero or by an undefined value, or divides the least integer by -1")]
    Division,
    #[error("follows a pointer that is null or into no object")]
    WildPointer,
    #[error("uses an object that no longer exists")]
    DeadObject,
    #[error("touches {size} bytes at offset {offset} of an object of {extent} bytes")]
    OutOfBounds { offset: i64, size: usize, extent: usize },
    #[error("makes an access that is not aligned to {0} bytes")]
    Misaligned(u16),
    #[error("writes to constant memory")]
    ReadOnly,
    #[error("copies between bytes that overlap in part")]
    OverlappingCopy,
    #[error("touches a texel outside its image")]
    OutsideImage,
    #[error("uses an image or a sampler in a way that its format or mode does not allow")]
    ImageMisuse,
    #[error("waits for work-items that do not arrive")]
    Divergence,
    #[error("reaches code that must not be reached")]
    Unreachable,
    #[error("has not finished within the allowed steps")]
    OutOfSteps,
    #[error("needs more memory than its pointers can address")]
    OutOfAddresses,
    #[error("runs {0:?}, which the interpreter lacks")]
    Unsupported(Op),
}
