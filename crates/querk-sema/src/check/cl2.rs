//! The names that OpenCL C 2.0 adds and that no table of signatures describes: types, constants,
//! casts out of the generic space, and the features that querk lacks.

use querk_base::{Code, Feature};
use querk_syntax::ast::AddressSpace;
use querk_syntax::{Name, NodeId, sym};

use super::Checker;
use crate::builtins::cast_space;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type, TypeKind};

const PIPE_NAMES: &str = "reserve_id_t CLK_NULL_RESERVE_ID read_pipe write_pipe reserve_read_pipe \
    reserve_write_pipe commit_read_pipe commit_write_pipe is_valid_reserve_id get_pipe_num_packets \
    get_pipe_max_packets";

const ENQUEUE_NAMES: &str = "queue_t clk_event_t ndrange_t kernel_enqueue_flags_t \
    clk_profiling_info enqueue_kernel enqueue_marker get_default_queue ndrange_1D ndrange_2D \
    ndrange_3D get_kernel_work_group_size get_kernel_preferred_work_group_size_multiple \
    get_kernel_sub_group_count_for_ndrange get_kernel_max_sub_group_size_for_ndrange retain_event \
    release_event create_user_event is_valid_event set_user_event_status \
    capture_event_profiling_info CLK_ENQUEUE_FLAGS_NO_WAIT CLK_ENQUEUE_FLAGS_WAIT_KERNEL \
    CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP CLK_SUCCESS CLK_ENQUEUE_FAILURE CLK_INVALID_QUEUE \
    CLK_INVALID_NDRANGE CLK_INVALID_EVENT_WAIT_LIST CLK_DEVICE_QUEUE_FULL CLK_INVALID_ARG_SIZE \
    CLK_EVENT_ALLOCATION_FAILURE CLK_OUT_OF_RESOURCES CLK_NULL_QUEUE CLK_NULL_EVENT \
    CLK_PROFILING_COMMAND_EXEC_TIME CL_COMPLETE CL_RUNNING CL_SUBMITTED CL_QUEUED";

/// The values of `memory_order` and `memory_scope`, which are clang's.
pub const MEMORY_CONSTANTS: [(&str, u64); 11] = [
    ("memory_order_relaxed", 0),
    ("memory_order_acquire", 2),
    ("memory_order_release", 3),
    ("memory_order_acq_rel", 4),
    ("memory_order_seq_cst", 5),
    ("memory_scope_work_item", 0),
    ("memory_scope_work_group", 1),
    ("memory_scope_device", 2),
    ("memory_scope_all_svm_devices", 3),
    ("memory_scope_all_devices", 3),
    ("memory_scope_sub_group", 4),
];

impl Checker<'_> {
    /// The error type for a name of a feature that querk lacks.
    pub(super) fn cl2_type(&self, name: Name) -> Type {
        Type::atomic(
            self.db,
            match name {
                sym::MEMORY_ORDER | sym::MEMORY_SCOPE => return Type::scalar(Scalar::UInt),
                sym::ATOMIC_INT | sym::ATOMIC_FLAG => Scalar::Int,
                sym::ATOMIC_UINT => Scalar::UInt,
                sym::ATOMIC_LONG => Scalar::Long,
                sym::ATOMIC_ULONG => Scalar::ULong,
                sym::ATOMIC_FLOAT => Scalar::Float,
                sym::ATOMIC_DOUBLE => Scalar::Double,
                sym::ATOMIC_PTRDIFF_T | sym::ATOMIC_INTPTR_T => self.index_scalar(),
                sym::ATOMIC_SIZE_T | sym::ATOMIC_UINTPTR_T => self.index_scalar().unsigned(),
                _ => return Type::ERROR,
            },
        )
    }

    pub(super) fn cl2_constant(&self, name: Name) -> Option<u64> {
        let constants = if self.options.is_cl2() { &MEMORY_CONSTANTS[..] } else { &[] };
        constants.iter().find(|(known, _)| *known == name.text(self.db)).map(|&(_, value)| value)
    }

    /// Whether the name belongs to pipes or to device-side enqueue. An item reports each once.
    pub(super) fn refuse_missing_feature(&mut self, name: Name, node: NodeId) -> bool {
        let text = name.text(self.db);
        let stem = text.strip_prefix("work_group_").or(text.strip_prefix("sub_group_"));
        let is_among = |names: &str| names.split(' ').any(|known| known == stem.unwrap_or(text));
        let (code, message) = match self.options.is_cl2() {
            true if is_among(PIPE_NAMES) => (Code::UnsupportedPipe, "pipes are not supported"),
            true if is_among(ENQUEUE_NAMES) => {
                (Code::UnsupportedEnqueue, "device-side enqueue is not supported")
            }
            _ => return false,
        };
        let syntax_codes = self.ast.errors.iter().map(|error| error.code);
        if !syntax_codes.chain(self.problems.iter().map(|it| it.code)).any(|it| it == code) {
            self.report(code, message, node);
        }
        true
    }

    /// `to_global`, `to_local` and `to_private`. None for any other name.
    pub(super) fn cast_from_generic(
        &mut self,
        name: Name,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> Option<ExprId> {
        let space =
            cast_space(name.text(self.db)).filter(|_| self.options.has(Feature::GenericSpace))?;
        let &mut [argument] = arguments else {
            return Some(self.wrong_count(name, 1, arguments, node));
        };
        let ty = self.type_of(argument);
        Some(match ty.as_pointer(self.db) {
            Some(pointer) if pointer.space() != AddressSpace::Constant => {
                let [generic, result] = [AddressSpace::Generic, space]
                    .map(|space| self.pointer_to(pointer.pointee.in_space(space)));
                self.call_as(name, name.text(self.db), &[generic], result, arguments, node)
            }
            _ if ty.is_error() => argument,
            _ => self.fail(
                Code::InvalidCall,
                format!(
                    "`{}` takes a generic pointer, not `{}`",
                    name.text(self.db),
                    self.show(ty)
                ),
                node,
            ),
        })
    }

    /// An atomic object may be read where its value is converted, but not by an operator.
    pub(super) fn without_atomic(&mut self, value: ExprId) -> ExprId {
        if let TypeKind::Atomic(scalar) = *self.type_of(value).kind(self.db) {
            if let ExprKind::Load(place) = self.body[value].kind {
                self.body.places[place].is_volatile = true;
            }
            self.body.exprs[value].ty = Type::scalar(scalar);
        }
        value
    }
}
