//! Writes the lines and scopes that lead a debugger or a profiler back to the source.

use std::ops::Range;

use querk_ir::{Function, Value};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::declarations::ExportedDeclarations;
use crate::binary::push;
use crate::module::{Id, Place, debug_op};

/// Bounds the walk along calls that were inlined before, which a damaged module may make a cycle.
const MAX_INLINED_CALLS: usize = 1_000;

#[derive(Default)]
pub(super) struct LineWriter {
    /// What the words so far say of the next instruction.
    current: Place,
}

impl LineWriter {
    /// SPIR-V ends a line and a scope with their block.
    pub(super) fn end_block(&mut self) {
        self.current = Place::default();
    }

    /// The line of the last declaration would otherwise reach into the first function.
    pub(super) fn end_declarations(&mut self, words: &mut Vec<u32>) {
        if self.current.line.take().is_some() {
            push(words, Op::NoLine, &[]);
        }
    }

    /// Gives the place of an instruction of the input that is copied as it is.
    pub(super) fn before_copy(
        &mut self,
        out: &mut ExportedDeclarations<'_>,
        words: &mut Vec<u32>,
        position: usize,
    ) {
        let module = out.module;
        if module.places.is_empty() {
            return;
        }
        let (place, op) = (module.places.at(position), module.insts[position].op);
        let previous = module.insts[position.saturating_sub(1)].op;
        let function = module.function_at(position).map(|number| &module.functions[number]);
        if op == Op::Label {
            return self.end_block();
        }
        // Nothing may come between a merge declaration and its branch.
        if matches!(previous, Op::SelectionMerge | Op::LoopMerge) || op == Op::FunctionEnd {
            return;
        }
        let opens = matches!(op, Op::Function | Op::FunctionParameter | Op::Phi)
            || matches!(op, Op::Variable | Op::UntypedVariableKHR);
        match function.filter(|_| !opens) {
            Some(span)
                if module.places.definition(span).is_some_and(|it| it.position == position) =>
            {
                self.define_function(out, words, span);
                self.go_to(out, words, place)
            }
            Some(_) => self.go_to(out, words, place),
            None => self.go_to(out, words, Place { line: place.line, ..self.current }),
        }
    }

    /// Ties the function at these positions to its description, if it has one.
    pub(super) fn define_function(
        &mut self,
        out: &mut ExportedDeclarations<'_>,
        words: &mut Vec<u32>,
        span: &Range<usize>,
    ) {
        let module = out.module;
        if let Some(definition) = module.places.definition(span) {
            self.go_to(out, words, definition.place);
            let operands = [definition.description, module.insts[span.start].result];
            write_debug(out, words, DebugOp::DebugFunctionDefinition, &operands);
        }
    }

    /// Gives the place of a value of an optimised function.
    pub(super) fn before_value(
        &mut self,
        out: &mut ExportedDeclarations<'_>,
        words: &mut Vec<u32>,
        function: &Function,
        value: Value,
    ) {
        let places = &out.module.places;
        if places.is_empty() {
            return;
        }
        let mut place = places.at(function.origin(value).node as usize);
        if let Some((_, inlined_at)) = &mut place.scope {
            let calls = function.trace(value).into_iter().skip(1).rev();
            let calls = calls.map(|(_, node)| places.at(node as usize));
            let outer = calls.fold(None, |outer, call| inlined_call(out, call, outer));
            *inlined_at = within(out, *inlined_at, outer);
        }
        self.go_to(out, words, place);
    }

    fn go_to(&mut self, out: &mut ExportedDeclarations<'_>, words: &mut Vec<u32>, place: Place) {
        let before = std::mem::replace(&mut self.current, place);
        match place.scope {
            same if same == before.scope => {}
            Some((scope, None)) => write_debug(out, words, DebugOp::DebugScope, &[scope]),
            Some((scope, Some(at))) => write_debug(out, words, DebugOp::DebugScope, &[scope, at]),
            None => write_debug(out, words, DebugOp::DebugNoScope, &[]),
        }
        match place.debug_line {
            same if same == before.debug_line => {}
            Some(operands) => write_debug(out, words, DebugOp::DebugLine, &operands),
            None => write_debug(out, words, DebugOp::DebugNoLine, &[]),
        }
        match place.line {
            same if same == before.line => {}
            Some(operands) => {
                out.keep(operands[0]);
                push(words, Op::Line, &operands);
            }
            None => push(words, Op::NoLine, &[]),
        }
    }
}

fn write_debug(out: &mut ExportedDeclarations<'_>, words: &mut Vec<u32>, op: DebugOp, ids: &[Id]) {
    let (void, set) = out.module.places.debug_set.expect("the place was read from this set");
    ids.iter().chain([&void]).for_each(|&id| out.keep(id));
    push(words, Op::ExtInst, &[&[void, out.fresh(), set, op as u32], ids].concat());
}

/// The `DebugInlinedAt` for a call at `place`, in code that was itself inlined at `outer`.
fn inlined_call(out: &mut ExportedDeclarations<'_>, place: Place, outer: Option<Id>) -> Option<Id> {
    let Some((scope, inlined_at)) = place.scope else { return outer };
    let line = match (place.debug_line, place.line) {
        (Some([_, first_line, ..]), _) => first_line,
        (None, line) => out.number(querk_ir::Type::I32, false, line.map_or(0, |it| it[1].into())),
    };
    let outer = within(out, inlined_at, outer);
    Some(declare_call(out, line, scope, outer))
}

/// The input's own chain of inlined calls, continued by `outer`.
fn within(out: &mut ExportedDeclarations<'_>, chain: Option<Id>, outer: Option<Id>) -> Option<Id> {
    if outer.is_none() {
        return chain;
    }
    let module = out.module;
    let call = |id: Id| {
        let inst = module.definition(id)?;
        let operands = inst.operands.get(2..).filter(|operands| operands.len() >= 2);
        operands.filter(|_| debug_op(module, inst) == Some(DebugOp::DebugInlinedAt))
    };
    let calls = std::iter::successors(chain.and_then(call), |inner| call(*inner.get(2)?));
    let calls: Vec<&[Id]> = calls.take(MAX_INLINED_CALLS).collect();
    calls.into_iter().rfold(outer, |outer, call| Some(declare_call(out, call[0], call[1], outer)))
}

fn declare_call(out: &mut ExportedDeclarations<'_>, line: Id, scope: Id, outer: Option<Id>) -> Id {
    let (void, set) = out.module.places.debug_set.expect("the scope was read from this set");
    out.keep(line);
    let operands = [set, DebugOp::DebugInlinedAt as u32, line, scope].into_iter().chain(outer);
    out.constant(Op::ExtInst, void, &operands.collect::<Vec<u32>>())
}
