//! `printf`, which appends a record to a buffer for the host to format.
//!
//! The buffer's first word counts the words that follow. A record is the id of its format and then
//! its arguments, each padded to whole words. A string argument is the id of its text.

use querk_base::Code;
use querk_ir::{
    Access, AtomicOp, BinaryOp, ConvertOp, Op, PrintfFormat, Scalar, Space, Type, Value, Values,
};
use querk_sema::tree::{ExprId, ExprKind};
use querk_sema::{self as sema, NodeId, StaticKey};

use super::Lowerer;
use super::place::Memory;
use crate::arithmetic::Arithmetic;

const WORD_BYTES: u32 = 4;

impl Lowerer<'_> {
    pub(super) fn printf(&mut self, arguments: &[ExprId], node: NodeId) -> Value {
        let (&format, arguments) = arguments.split_first().expect("`printf` has a format");
        let pointer = self.value(format);
        let Some(text) = self.text_at(pointer) else {
            let message = "the format of `printf` must be a string literal";
            self.refuse(Code::NotConstant, message, self.body[format].node);
            return self.b.undef(Type::I32);
        };
        let mut letters = conversion_letters(&text).into_iter();
        let values: Values =
            arguments.iter().map(|&argument| self.printed(argument, letters.next())).collect();
        self.b.set_node(node.0);
        let argument_sizes = values.iter().map(|&value| self.b.ty(value).bytes(0)).collect();
        let id = self.b.format_id(&PrintfFormat { text, argument_sizes });
        self.append_record(id, &values)
    }

    /// An argument as the buffer holds it.
    fn printed(&mut self, argument: ExprId, letter: Option<char>) -> Value {
        let ty = self.body[argument].ty;
        if letter == Some('s') {
            return self.string_id(argument);
        }
        if ty.numeric().is_none() && ty.as_pointer().is_none() {
            let message = format!("`printf` cannot print a `{ty}`");
            self.refuse(Code::InvalidCall, message, self.body[argument].node);
            return self.b.undef(Type::I32);
        }
        let value = self.value(argument);
        match self.b.ty(value) {
            Type::Ptr(_) => self.b.convert(ConvertOp::PtrToInt, value, self.b.size_type()),
            Type::F32 if self.settings.fp64 => self.b.float_resize(value, Scalar::F64),
            ty => {
                let lanes = ty.bytes(0).next_multiple_of(WORD_BYTES) / ty.scalar().bytes();
                self.b.with_lanes(value, lanes as u8)
            }
        }
    }

    fn string_id(&mut self, id: ExprId) -> Value {
        let expr = &self.body[id];
        match expr.kind {
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.value(condition);
                self.branch(condition, Type::I32, [then, otherwise], Self::string_id)
            }
            ExprKind::Convert(operand) => self.string_id(operand),
            _ => {
                let pointer = expr.ty.as_pointer().map(|_| self.value(id));
                pointer.and_then(|pointer| self.id_of_text_at(pointer)).unwrap_or_else(|| {
                    let message = "the argument for `%s` must be a string literal";
                    self.refuse(Code::NotConstant, message, expr.node);
                    self.b.undef(Type::I32)
                })
            }
        }
    }

    fn id_of_text_at(&mut self, pointer: Value) -> Option<Value> {
        if let (Op::Select, &[condition, yes, no]) = (self.b.op(pointer), self.b.args(pointer)) {
            let (yes, no) = (self.id_of_text_at(yes)?, self.id_of_text_at(no)?);
            return Some(self.b.select(condition, yes, no));
        }
        let text = self.text_at(pointer)?;
        Some(self.b.format_id(&PrintfFormat { text, argument_sizes: Vec::new() }))
    }

    /// The string that starts at a known place in a constant.
    fn text_at(&self, pointer: Value) -> Option<String> {
        let (base, offset) = match (self.b.op(pointer), self.b.args(pointer)) {
            (Op::PtrAdd { stride: 1, .. }, &[base, offset]) => (base, self.b.constant(offset)?),
            _ => (pointer, 0),
        };
        let (Op::Global(name), Type::Ptr(Space::Constant)) = (self.b.op(base), self.b.ty(base))
        else {
            return None;
        };
        let data = sema::static_data(self.db, self.unit, StaticKey::new(self.b.symbol(name)))?;
        let bytes = data.bytes.get(offset as usize..)?.split(|&byte| byte == 0).next()?;
        Some(String::from_utf8_lossy(bytes).into_owned())
    }

    /// Gives 0, or -1 if the record does not fit. The id is stored whenever there is room for it,
    /// so that the host sees a record that is cut short, and not stale words.
    fn append_record(&mut self, id: Value, values: &[Value]) -> Value {
        let b = &mut self.b;
        let access = Access::aligned(WORD_BYTES);
        let argument_bytes: u32 = values.iter().map(|&value| b.ty(value).bytes(0)).sum();
        let words = b.i32(1 + argument_bytes / WORD_BYTES);
        let buffer = b.inst(Op::PrintfBuffer, Type::Ptr(Space::Global), &[]);
        let capacity = b.inst(Op::PrintfCapacity, Type::I32, &[]);
        let capacity = b.binary_const(BinaryOp::UDiv, capacity, WORD_BYTES.into());
        let room = b.binary_const(BinaryOp::Sub, capacity, 1);
        let used = b.atomic(AtomicOp::Add, buffer, &[words]);
        let (id_fits, left) = (b.less(used, room, false), b.sub(room, used));
        let is_cut = b.less(left, words, false);
        let is_whole = b.not(is_cut);
        let fits = b.and(id_fits, is_whole);

        let index = b.resize(used, b.size_type().scalar(), false);
        let record = Memory { pointer: b.ptr_add(buffer, index, WORD_BYTES), access };
        b.begin_if(id_fits);
        record.at(b, WORD_BYTES).store(b, id);
        b.end();
        b.begin_if(fits);
        let mut offset = 2 * WORD_BYTES;
        for &value in values {
            record.at(b, offset).store(b, value);
            offset += b.ty(value).bytes(0);
        }
        b.end();
        let fails = b.not(fits);
        b.resize(fails, Scalar::I32, true)
    }
}

/// The last letter of each conversion that takes an argument.
fn conversion_letters(format: &str) -> Vec<char> {
    let mut characters = format.chars();
    let mut letters = Vec::new();
    while characters.any(|character| character == '%') {
        let last = characters.find(|&character| "%diouxXfFeEgGaAcsp".contains(character));
        letters.extend(last.filter(|&letter| letter != '%'));
    }
    letters
}
