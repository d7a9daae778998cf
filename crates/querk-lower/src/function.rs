//! Lowers one function. This module has its frame: the parameters and where each local lives.

mod bit_field;
mod call;
mod expr;
mod graph;
mod in_place;
mod jumps;
pub(crate) mod place;
mod record;
mod stmt;

use std::sync::Arc;

use querk_base::{Code, Db, Unit};
use querk_ir::{Access, Builder, Inlining, Label, Signature, Space, Symbol, Type, Value, index_of};
use querk_llvm::Contraction;
use querk_sema::tree::{ExprKind, Home, LabelId, LocalId, PlaceId, PlaceKind, StmtKind};
use querk_sema::{self as sema, Body, NodeId};

use self::graph::GraphEnding;
use self::stmt::Targets;
use crate::library::{self, Precision};
use crate::memory::Memory;
use crate::queries::{Lowered, LoweringRefusal};
use crate::settings::{LoweringSettings, native_builtins, settings};
use crate::{types, work_group};

pub(crate) fn lower<'db>(
    db: &'db dyn Db,
    definition: sema::Function<'db>,
    precision: Option<Precision>,
) -> Lowered {
    let (head, body) = (sema::signature(db, definition), sema::body(db, definition));
    let unit = definition.unit(db);
    let settings = settings(db, unit);
    let signature = Signature {
        name: symbol(head.key.text(db), precision),
        result: types::result(db, head.result),
        inlining: match head.attributes.inlining {
            // Little folds through a maths function, so a copy for each call is not worth its cost.
            sema::Inlining::Default if precision.is_some() => Inlining::Never,
            sema::Inlining::Hint if precision.is_some() => Inlining::Always,
            sema::Inlining::Default | sema::Inlining::Hint => Inlining::Auto,
            sema::Inlining::Always => Inlining::Always,
            sema::Inlining::Never => Inlining::Never,
        },
        pointer_bytes: settings.pointer_bytes,
    };
    let mut lowerer = Lowerer {
        db,
        unit,
        is_cpp: definition.path(db).is_some(),
        precision,
        settings,
        native_builtins: native_builtins(db, unit),
        body,
        b: Builder::with_capacity(signature, body.exprs.len() + 16),
        slots: vec![LocalSlot::Undeclared; body.locals.len()],
        needs_memory: locals_in_memory(body),
        has_jumping_expressions: has_jumping_expressions(body),
        result: None,
        targets: Targets::default(),
        goto_targets: Vec::new(),
        refusals: Vec::new(),
    };
    lowerer.function(head);
    Lowered { function: Arc::new(lowerer.b.finish()), refusals: lowerer.refusals }
}

/// The IR's name for a function or a static of the unit being lowered.
fn symbol(name: &str, precision: Option<Precision>) -> Symbol {
    precision.map_or_else(|| Symbol::new(name), |precision| library::symbol(name, precision))
}

struct Lowerer<'db> {
    db: &'db dyn Db,
    unit: Unit,
    is_cpp: bool,
    /// Set inside the library.
    precision: Option<Precision>,
    settings: LoweringSettings,
    native_builtins: &'db [String],
    body: &'db Body,
    b: Builder,
    /// By local.
    slots: Vec<LocalSlot>,
    /// By local. The others never change, so each can be the value that it starts with.
    needs_memory: Vec<bool>,
    has_jumping_expressions: bool,
    /// Where a returned record goes.
    result: Option<Memory>,
    targets: Targets,
    /// Where a `goto` that leaves an expression goes, the innermost last.
    goto_targets: Vec<(LabelId, Label)>,
    refusals: Vec<LoweringRefusal>,
}

#[derive(Clone, Copy)]
enum LocalSlot {
    Undeclared,
    Value(Value),
    Address(Value),
}

impl Lowerer<'_> {
    fn function(&mut self, head: &sema::Signature) {
        self.b.set_node(head.node.0);
        if head.result.is_aggregate() {
            let pointer = self.b.param(Type::Ptr(Space::Private));
            self.result =
                Some(Memory { pointer, access: Access::aligned(head.result.align(self.db)) });
        }
        let params: Vec<Value> = head
            .params
            .iter()
            .map(|param| self.b.param(types::value(self.db, param.ty.ty)))
            .collect();
        if self.body.has_errors {
            return self.refuse(Code::InternalError, "this function has errors", head.node);
        }
        for (&local, value) in self.body.params.iter().zip(params) {
            self.bind_param(local, value);
        }
        if let Some(result) = self.result {
            for (local, _) in self.body.locals.iter().filter(|(_, it)| it.home == Home::Result) {
                self.slots[index_of(local)] = LocalSlot::Address(result.pointer);
            }
        }
        for (local, name) in work_group::variables(self.db, head.key, self.body) {
            let address = self.b.global(&name, Type::Ptr(Space::Local));
            self.slots[index_of(local)] = LocalSlot::Address(address);
        }
        // A pointer to a compound literal may outlive the region that evaluates it.
        for (_, place) in self.body.places.iter() {
            if let PlaceKind::Temporary { local, .. } = place.kind
                && self.body[local].is_address_taken
            {
                self.allocate(local);
            }
        }
        if self.body.is_unstructured {
            for (local, _) in self.body.locals.iter() {
                self.allocate(local);
            }
            self.unstructured(
                self.body.statements,
                GraphEnding::Return(types::result(self.db, head.result)),
            );
        } else {
            self.statements(&self.body[self.body.statements]);
        }
    }

    fn bind_param(&mut self, local: LocalId, value: Value) {
        let index = index_of(local);
        if self.body[local].ty.is_aggregate() {
            self.slots[index] = LocalSlot::Address(value);
        } else if self.needs_memory[index] {
            let memory = self.allocate(local);
            self.b.store(memory.pointer, value, memory.access);
        } else {
            self.slots[index] = LocalSlot::Value(value);
        }
    }

    /// The memory of a local, which starts here unless it has started earlier.
    fn allocate(&mut self, id: LocalId) -> Memory {
        let local = &self.body[id];
        let access = Access { volatile: local.is_volatile, ..Access::aligned(local.align) };
        let pointer = match self.slots[index_of(id)] {
            LocalSlot::Address(pointer) | LocalSlot::Value(pointer) => pointer,
            LocalSlot::Undeclared => {
                // In memory an image or a sampler is as wide as a pointer.
                let size = match types::value(self.db, local.ty) {
                    Type::Image(_) | Type::Sampler => self.b.pointer_bytes(),
                    _ => types::size(self.db, local.ty),
                };
                self.b.set_node(local.node.0);
                let pointer = self.b.alloca(size, local.align);
                self.slots[index_of(id)] = LocalSlot::Address(pointer);
                pointer
            }
        };
        Memory { pointer, access }
    }

    /// Whether the driver may fuse and reassociate the function's float arithmetic.
    fn is_relaxed(&self) -> bool {
        self.body.fp_contract && self.settings.contraction == Contraction::Relaxed
    }

    fn may_fuse(&self) -> bool {
        self.body.fp_contract && self.settings.contraction == Contraction::Always
    }

    /// OpenCL C lets a product be fused with a sum in the same expression.
    fn may_fuse_within_expression(&self) -> bool {
        self.body.fp_contract && self.settings.contraction == Contraction::WhereMarked
    }

    fn refuse(&mut self, code: Code, message: impl Into<String>, node: NodeId) {
        self.refusals.push(LoweringRefusal { code, message: message.into(), node: node.0 });
    }
}

fn locals_in_memory(body: &Body) -> Vec<bool> {
    let mut in_memory: Vec<bool> = body
        .locals
        .values()
        .map(|local| local.is_address_taken || local.is_volatile || local.ty.is_aggregate())
        .collect();
    for expr in body.exprs.values() {
        if let ExprKind::Assign { place, .. }
        | ExprKind::Update { place, .. }
        | ExprKind::UpdatePointer { place, .. } = expr.kind
            && let Some(local) = root_local(body, place)
        {
            in_memory[index_of(local)] = true;
        }
    }
    in_memory
}

fn root_local(body: &Body, place: PlaceId) -> Option<LocalId> {
    match body[place].kind {
        PlaceKind::Local(local) | PlaceKind::Temporary { local, .. } => Some(local),
        PlaceKind::Field { base, .. }
        | PlaceKind::BitField { base, .. }
        | PlaceKind::Lanes { base, .. }
        | PlaceKind::DynamicLane { base, .. } => root_local(body, base),
        PlaceKind::Static(_) | PlaceKind::Deref(_) | PlaceKind::Index { .. } => None,
    }
}

/// Whether some expression holds a statement that might jump out of it.
fn has_jumping_expressions(body: &Body) -> bool {
    body.exprs.values().any(|expr| match expr.kind {
        ExprKind::Sequence { statements, .. } => body[statements]
            .iter()
            .any(|stmt| !matches!(stmt.kind, StmtKind::Expr(_) | StmtKind::Declare { .. })),
        _ => false,
    })
}
