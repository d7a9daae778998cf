//! Appends to the `printf` buffer.
//!
//! Its first word counts the words that follow. A record is the id of its format and then its
//! arguments, each in whole words. A call reserves room for all its records at once, so they stay
//! together.

use querk_ir::{
    Access, AtomicOp, BinaryOp, Builder, CompareOp, Op, PrintfFormat, Scalar, Space, Type, Unroll,
    Value,
};

use super::format::Specification;
use crate::arithmetic::Arithmetic;
use crate::memory::Memory;

pub(super) const WORD_BYTES: u32 = 4;
/// The size of the record for one `%c`.
const CHARACTER_WORDS: u64 = 2;

pub(super) enum OutputPiece {
    /// A format and its arguments.
    Record(String, Vec<Value>),
    /// A pointer to characters, each of which becomes a record.
    String(Value, Specification),
}

struct PrintfStorage {
    start: Value,
    /// How many words fit after the first.
    room: Value,
}

/// Gives 0, or -1 if the pieces do not all fit.
pub(super) fn append(b: &mut Builder, pieces: &[OutputPiece]) -> Value {
    let capacity = b.inst(Op::PrintfCapacity, Type::I32, &[]);
    let capacity = b.binary_const(BinaryOp::UDiv, capacity, WORD_BYTES.into());
    let buffer = PrintfStorage {
        start: b.inst(Op::PrintfBuffer, Type::Ptr(Space::Global), &[]),
        room: b.binary_const(BinaryOp::Sub, capacity, 1),
    };
    let sizes: Vec<Size> = pieces.iter().map(|piece| measure(b, piece)).collect();
    let total = sizes.iter().fold(b.i32(0), |total, size| b.add(total, size.words));
    let used = b.atomic(AtomicOp::Add, buffer.start, &[total]);
    let mut position = used;
    for (piece, size) in pieces.iter().zip(sizes) {
        match piece {
            OutputPiece::Record(text, values) => buffer.store_record(b, position, text, values),
            OutputPiece::String(pointer, layout) => {
                buffer.store_string(b, position, *pointer, size.characters, layout);
            }
        }
        position = b.add(position, size.words);
    }
    let fits = buffer.fits(b, used, total);
    let fails = b.not(fits);
    b.resize(fails, Scalar::I32, true)
}

struct Size {
    words: Value,
    /// The length of a string, without its padding.
    characters: Value,
}

fn measure(b: &mut Builder, piece: &OutputPiece) -> Size {
    match piece {
        OutputPiece::Record(_, values) => {
            Size { words: record_words(b, values), characters: b.i32(0) }
        }
        OutputPiece::String(pointer, layout) => {
            let characters = string_length(b, *pointer, layout.precision);
            let padded = padded_length(b, characters, layout);
            Size { words: b.binary_const(BinaryOp::Mul, padded, CHARACTER_WORDS), characters }
        }
    }
}

fn record_words(b: &mut Builder, values: &[Value]) -> Value {
    let bytes: u32 = values.iter().map(|&value| b.ty(value).bytes(0)).sum();
    b.i32(1 + bytes / WORD_BYTES)
}

fn padded_length(b: &mut Builder, length: Value, layout: &Specification) -> Value {
    let width = b.i32(layout.width);
    b.maximum(length, width, false)
}

fn character_at(b: &mut Builder, string: Value, index: Value) -> Value {
    let index = b.resize(index, b.size_type().scalar(), false);
    let pointer = b.ptr_add(string, index, 1);
    let byte = b.load(Type::I8, pointer, Access::aligned(1));
    b.resize(byte, Scalar::I32, false)
}

/// Counts from zero, running `step` until it gives true, and returns the count.
fn count_until(b: &mut Builder, step: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let zero = b.i32(0);
    let (labels, params) = b.begin_loop(&[zero], Unroll::Never);
    let is_done = step(b, params[0]);
    b.jump_if(is_done, labels.exit, &params);
    b.begin_continuing();
    let next = b.binary_const(BinaryOp::Add, params[0], 1);
    b.repeat(&[next]);
    b.end_with(Type::I32)
}

/// The character at `index` if that is below `length`, and else `otherwise`.
fn character_or(b: &mut Builder, [string, index, length]: [Value; 3], otherwise: u8) -> Value {
    let is_inside = b.less(index, length, false);
    let exit = b.begin_if(is_inside);
    let character = character_at(b, string, index);
    b.jump(exit, &[character]);
    b.begin_else();
    let otherwise = b.i32(otherwise.into());
    b.jump(exit, &[otherwise]);
    b.end_with(Type::I32)
}

fn string_length(b: &mut Builder, string: Value, precision: Option<u32>) -> Value {
    let limit = b.i32(precision.unwrap_or(u32::MAX));
    count_until(b, |b, index| {
        let character = character_or(b, [string, index, limit], 0);
        b.compare_const(CompareOp::Eq, character, 0)
    })
}

impl PrintfStorage {
    fn fits(&self, b: &mut Builder, position: Value, words: Value) -> Value {
        let (starts_inside, left) =
            (b.less(position, self.room, false), b.sub(self.room, position));
        let has_room = b.compare(CompareOp::ULe, words, left);
        b.and(starts_inside, has_room)
    }

    /// The id is stored whenever there is room for it, so that the host sees a record that is cut
    /// short, and not stale words.
    fn store_record(&self, b: &mut Builder, position: Value, text: &str, values: &[Value]) {
        let argument_sizes = values.iter().map(|&value| b.ty(value).bytes(0)).collect();
        let id = b.format_id(&PrintfFormat { text: text.to_owned(), argument_sizes });
        let index = b.resize(position, b.size_type().scalar(), false);
        let pointer = b.ptr_add(self.start, index, WORD_BYTES);
        let record = Memory { pointer, access: Access::aligned(WORD_BYTES) };

        let id_fits = b.less(position, self.room, false);
        b.begin_if(id_fits);
        record.at(b, WORD_BYTES).store(b, id);
        b.end();

        let words = record_words(b, values);
        let fits = self.fits(b, position, words);
        b.begin_if(fits);
        let mut offset = 2 * WORD_BYTES;
        for &value in values {
            record.at(b, offset).store(b, value);
            offset += b.ty(value).bytes(0);
        }
        b.end();
    }

    fn store_string(
        &self,
        b: &mut Builder,
        position: Value,
        string: Value,
        length: Value,
        layout: &Specification,
    ) {
        let padded = padded_length(b, length, layout);
        let indent = if layout.is_left_aligned { b.i32(0) } else { b.sub(padded, length) };
        count_until(b, |b, column| {
            let goes_on = b.less(column, padded, false);
            b.begin_if(goes_on);
            // Within the indent this wraps round, to beyond the end of the string.
            let index = b.sub(column, indent);
            let character = character_or(b, [string, index, length], b' ');
            let offset = b.binary_const(BinaryOp::Mul, column, CHARACTER_WORDS);
            let position = b.add(position, offset);
            self.store_record(b, position, "%c", &[character]);
            b.end();
            b.not(goes_on)
        });
    }
}
