//! Why a kernel cannot be compiled, and how that is worded.

use querk_base::{Code, Db, Diagnostic, Location};
use querk_ir::{Symbol, Trace};
use querk_legalize::{Refusal, RefusalReason};
use querk_lower::LinkedUnit;
use querk_spirv::SourceLine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KernelProblem {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) trace: Trace,
}

impl From<&Refusal> for KernelProblem {
    fn from(refusal: &Refusal) -> KernelProblem {
        let (code, message) = match refusal.reason {
            RefusalReason::HostPointer => (
                Code::HostPointer,
                "this pointer may come from outside the launch, which needs `-arch=spir64 \
                 -physical-storage-buffers`"
                    .to_string(),
            ),
            RefusalReason::ComparedBuffers => (
                Code::HostPointer,
                "these pointers are into two arguments that may be one buffer, so comparing them needs \
                 `-arch=spir64 -physical-storage-buffers`"
                    .to_string(),
            ),
            RefusalReason::LastingPointer => (
                Code::HostPointer,
                "this keeps a buffer's address beyond the launch, and the device's buffers have no \
                 addresses"
                    .to_string(),
            ),
            RefusalReason::DeviceLacks(what) => {
                (Code::Unsupported, format!("this needs {what}, which the device lacks"))
            }
            RefusalReason::CyclicData => (
                Code::Unsupported,
                "this variable's initial pointers form a cycle, which SPIR-V for OpenCL cannot hold"
                    .to_string(),
            ),
            RefusalReason::UntracedTexture(why) => (
                Code::UntracedTexture,
                format!("`--textures=images` cannot make an image of a texture handle that {why}"),
            ),
            RefusalReason::NoRoomForWarps { needed, free } => (
                Code::LimitExceeded,
                format!(
                    "the device's sub-groups are too narrow for this, and emulating wider ones needs \
                     {needed} bytes of work-group memory: {free} are free, and the kernel has no array \
                     that large to borrow"
                ),
            ),
            RefusalReason::Limit(what, most) => (Code::LimitExceeded, format!("more than {most} {what}")),
        };
        KernelProblem { code, message, trace: refusal.trace.clone() }
    }
}

/// The innermost place of a trace that is in the user's own code.
pub(crate) fn locate(db: &dyn Db, unit: LinkedUnit<'_>, trace: &Trace) -> Option<Location> {
    trace.iter().find_map(|(function, node)| querk_lower::locate(db, unit, function, *node))
}

/// With `-g`, what finds the source line of a function's node.
pub(crate) fn source_lines<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> Option<impl Fn(&Symbol, u32) -> Option<SourceLine>> {
    unit.codegen(db).debug_info.then_some(move |function: &Symbol, node| {
        let span = querk_lower::locate(db, unit, function, node)?.span;
        let position = span.file.line_column(db, span.range.start());
        let file = span.file.path(db).to_string_lossy().into();
        Some(SourceLine { file, line: position.line, column: position.column })
    })
}

impl KernelProblem {
    /// Points at the innermost place that is the user's own code, or else at `kernel`.
    pub(crate) fn locate(
        &self,
        db: &dyn Db,
        unit: LinkedUnit<'_>,
        kernel: impl FnOnce() -> Location,
    ) -> Diagnostic {
        let locate =
            |(function, node): &(Symbol, u32)| querk_lower::locate(db, unit, function, *node);
        let mut places = self.trace.iter().filter_map(locate);
        let diagnostic =
            Diagnostic::new(self.code, &self.message, places.next().unwrap_or_else(kernel));
        places.fold(diagnostic, |diagnostic, call| {
            diagnostic.with_related(call.span, "called from here")
        })
    }
}
