//! When variables die: at the end of their block, and at each jump that leaves it.
//!
//! The checker keeps a stack of the objects that have a destructor and are alive at the statement
//! which it is checking. Each way out of a block calls the destructors of the top of that stack.

use querk_base::Code;
use querk_syntax::ast;
use querk_syntax::{List, Name, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::cpp::LookupSite;
use crate::check::{Checker, Operand};
use crate::tree::{ExprId, ExprKind, IfArm, LocalId, StmtKind};
use crate::types::{Field, Type};

/// An object whose destructor has yet to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alive {
    Local(LocalId),
    /// A temporary in an arm of `?:`, `&&` or `||`. The `bool` says whether that arm has run.
    Guarded {
        local: LocalId,
        guard: LocalId,
    },
    /// In a destructor, a base or a member of its own object.
    Part(Field),
}

#[derive(Default)]
pub(crate) struct Lifetimes {
    /// In the order of their construction.
    alive: Vec<Alive>,
    outside: Outside,
    /// What is alive at each label.
    labels: FxHashMap<Name, Vec<Alive>>,
    gotos: Vec<Goto>,
    /// The temporaries whose destruction is arranged.
    pub(super) settled: FxHashSet<LocalId>,
}

/// How many of the living objects are outside the innermost statement of each kind.
#[derive(Clone, Copy, Default)]
struct Outside {
    of_loop: usize,
    of_switch: Option<usize>,
    of_either: usize,
}

struct Goto {
    label: Name,
    alive: Vec<Alive>,
    /// It does nothing until the label is known, and then has the destructors.
    destruction: ExprId,
}

/// What the end of a block restores.
pub(crate) struct BlockStart<'db> {
    site: LookupSite<'db>,
    alive: usize,
    returnable: usize,
}

impl<'db> Checker<'db> {
    pub(crate) fn enter_block(&self) -> BlockStart<'db> {
        let context = self.context();
        BlockStart {
            site: context.site.clone(),
            alive: context.lifetimes.alive.len(),
            returnable: context.returned.in_scope.len(),
        }
    }

    pub(crate) fn leave_block(&mut self, start: BlockStart<'db>) {
        self.destroy_all_from(start.alive, None);
        let context = self.context_mut();
        context.lifetimes.alive.truncate(start.alive);
        context.returned.in_scope.truncate(start.returnable);
        // A `using` lasts to the end of its block.
        context.site = start.site;
    }

    /// The object is destroyed at the end of the current block.
    pub(crate) fn begin_life(&mut self, object: Alive, node: NodeId) {
        let ty = match object {
            Alive::Local(local) | Alive::Guarded { local, .. } => self.body[local].ty,
            Alive::Part(field) => field.ty.ty,
        };
        if self.needs_destruction(ty, node) {
            self.context_mut().lifetimes.alive.push(object);
        }
    }

    pub(super) fn has_living_objects(&self) -> bool {
        !self.context().lifetimes.alive.is_empty()
    }

    /// Emits the destructors of all but the first `kept` living objects, and of none for `spared`.
    pub(super) fn destroy_all_from(&mut self, kept: usize, spared: Option<LocalId>) {
        let mut dying = self.context().lifetimes.alive.get(kept..).unwrap_or_default().to_vec();
        dying.retain(|&it| Some(it) != spared.map(Alive::Local));
        self.destroy_in_reverse(&dying);
    }

    pub(crate) fn destroy_for_return(&mut self) {
        self.destroy_all_from(0, None);
    }

    pub(super) fn destroy_in_reverse(&mut self, objects: &[Alive]) {
        for &object in objects.iter().rev() {
            match object {
                Alive::Local(local) => self.destroy_local(local),
                Alive::Guarded { local, guard } => {
                    let (mark, condition) = (self.statements.len(), self.load_local(guard));
                    self.destroy_local(local);
                    let arm = IfArm { condition, body: self.take_statements(mark) };
                    let arms = self.body.arms.alloc(&[arm]);
                    self.emit(StmtKind::If { arms, otherwise: List::EMPTY }, self.body[local].node);
                }
                Alive::Part(field) => {
                    if let Some(part) = self.own_part(field, self.context().node) {
                        self.destroy(Operand::Place(part));
                    }
                }
            }
        }
    }

    fn destroy_local(&mut self, local: LocalId) {
        let object = self.local_place(local, false, self.body[local].node);
        self.destroy(object);
    }

    /// Checks the body of a loop, or else of a `switch`.
    pub(crate) fn as_jump_target<T>(
        &mut self,
        is_loop: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(context) = &mut self.cpp else { return check(self) };
        let (outer, count) = (context.lifetimes.outside, context.lifetimes.alive.len());
        context.lifetimes.outside = match is_loop {
            true => Outside { of_loop: count, of_either: count, ..outer },
            false => Outside { of_switch: Some(count), of_either: count, ..outer },
        };
        let result = check(self);
        self.context_mut().lifetimes.outside = outer;
        result
    }

    /// Does what must come before a jump or a label, which is otherwise as it is in C.
    pub(crate) fn before_jump_or_label(&mut self, kind: ast::StmtKind, node: NodeId) {
        let Lifetimes { outside, ref alive, .. } = self.context().lifetimes;
        match kind {
            ast::StmtKind::Break => self.destroy_all_from(outside.of_either, None),
            ast::StmtKind::Continue => self.destroy_all_from(outside.of_loop, None),
            ast::StmtKind::Case { .. } | ast::StmtKind::Default
                if outside.of_switch.is_some_and(|count| alive.len() > count) =>
            {
                self.report_jump_into_scope(node);
            }
            ast::StmtKind::Label(name) => {
                let alive = alive.clone();
                self.context_mut().lifetimes.labels.insert(name, alive);
            }
            ast::StmtKind::Goto(label) => {
                let (alive, destruction) =
                    (alive.clone(), self.add(ExprKind::Void, Type::VOID, node));
                if !alive.is_empty() {
                    self.emit(StmtKind::Expr(destruction), node);
                }
                self.context_mut().lifetimes.gotos.push(Goto { label, alive, destruction });
            }
            _ => {}
        }
    }

    fn report_jump_into_scope(&mut self, node: NodeId) {
        let message = "this jumps past the declaration of a variable that has a destructor";
        self.report(Code::InvalidStatement, message, node);
    }

    /// At the end of a function's body, where every label is known.
    pub(crate) fn end_lifetimes(&mut self) {
        self.destroy_all_from(0, None);
        self.context_mut().lifetimes.alive.clear();
        for Goto { label, alive, destruction } in
            std::mem::take(&mut self.context_mut().lifetimes.gotos)
        {
            let Some(at_label) = self.context().lifetimes.labels.get(&label) else { continue };
            let node = self.body[destruction].node;
            let Some(dying) = alive.strip_prefix(&at_label[..]) else {
                self.report_jump_into_scope(node);
                continue;
            };
            let calls = self.as_effect(node, |it| it.destroy_in_reverse(dying));
            self.body.exprs[destruction] = self.body[calls];
        }
    }

    /// The statements that `emit` emits, as an expression of type `void`.
    pub(crate) fn as_effect(&mut self, node: NodeId, emit: impl FnOnce(&mut Self)) -> ExprId {
        let mark = self.statements.len();
        emit(self);
        let nothing = self.add(ExprKind::Void, Type::VOID, node);
        self.sequence(mark, nothing, node)
    }

    /// The condition and the step of a loop whose condition declares a variable. That is made anew
    /// for each round, and dies after the step, or with the loop's block if the loop ends.
    pub(crate) fn declaring_head(
        &mut self,
        variable: ast::DeclarationId,
        step: Option<ast::ExprId>,
    ) -> (Option<ExprId>, Option<ExprId>) {
        let (declaration, outside) = (&self.ast[variable], self.context().lifetimes.alive.len());
        let ast::Declarator { name, node, .. } = self.ast[declaration.declarators][0];
        let mark = self.statements.len();
        self.local_declaration(declaration);
        let declared: Vec<_> = self.statements.drain(mark..).collect();
        // The step and the end of the loop use these variables too, so they start outside it.
        for statement in &declared {
            if let StmtKind::Declare { local, .. } = statement.kind {
                self.emit(StmtKind::Declare { local, init: None }, node);
            }
        }
        let mark = self.statements.len();
        self.statements.extend(declared);
        let value = match name {
            Some(name) => self.name(name, node),
            None => Operand::Value(self.missing(node)),
        };
        let value = self.load(value);
        let truth = self.truth(value);
        let condition = self.sequence(mark, truth, node);
        let step = self.as_effect(node, |it| {
            if let Some(step) = step {
                let step = it.loop_step(step);
                it.emit(StmtKind::Expr(step), node);
            }
            it.destroy_all_from(outside, None);
        });
        (Some(condition), Some(step))
    }
}
