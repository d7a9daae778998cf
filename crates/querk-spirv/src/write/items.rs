//! The parts of a module that have an id at module scope. They are compared by content.

use std::sync::Arc;

use querk_ir::Symbol;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

use super::body::FunctionWords;
use super::table::Items;

/// A position in a table of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ItemId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ItemWord {
    Literal(u32),
    Item(ItemId),
    /// An id within a function, where 0 is the function itself. In a declaration, its own id.
    Local(u32),
}

impl From<ItemId> for ItemWord {
    fn from(item: ItemId) -> ItemWord {
        ItemWord::Item(item)
    }
}

pub(super) const ITSELF: ItemWord = ItemWord::Local(0);

pub(super) type ItemWords = SmallVec<[ItemWord; 6]>;

/// Appends one instruction.
pub(super) fn push(words: &mut impl Extend<ItemWord>, op: Op, operands: &[ItemWord]) {
    words.extend([opcode_word(op, operands)]);
    words.extend(operands.iter().copied());
}

fn opcode_word(op: Op, operands: &[ItemWord]) -> ItemWord {
    ItemWord::Literal((operands.len() as u32 + 1) << 16 | op as u32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Section {
    /// The import of `GLSL.std.450` or `OpenCL.std`, which has no words of its own.
    Import,
    /// A source file's name, which is its identity.
    String,
    /// A type or a constant.
    Declaration,
    /// A built-in input, which every entry point that uses it must list.
    Input,
    Variable,
    Function,
}

pub(super) struct ModuleItem {
    pub(super) section: Section,
    /// Whole instructions, or the uses of `body`.
    pub(super) words: ItemWords,
    /// Only a function has one.
    pub(super) body: Option<Arc<FunctionWords>>,
    /// They mention no other item.
    pub(super) decorations: Vec<ItemWord>,
    /// Tells apart variables and entry points that are otherwise equal.
    pub(super) identity: Option<Symbol>,
}

impl ModuleItem {
    pub(super) fn new(op: Op, operands: &[ItemWord]) -> ModuleItem {
        let mut words = ItemWords::new();
        words.push(opcode_word(op, operands));
        words.extend_from_slice(operands);
        ModuleItem {
            section: Section::Declaration,
            words,
            body: None,
            decorations: vec![],
            identity: None,
        }
    }

    pub(super) fn decorated(mut self, decoration: Decoration, operand: Option<u32>) -> ModuleItem {
        let literals = [decoration as u32].into_iter().chain(operand).map(ItemWord::Literal);
        let operands: ItemWords = [ITSELF].into_iter().chain(literals).collect();
        push(&mut self.decorations, Op::Decorate, &operands);
        self
    }

    pub(super) fn member_decorated(
        mut self,
        member: u32,
        decoration: Decoration,
        operand: Option<u32>,
    ) -> ModuleItem {
        let literals =
            [member, decoration as u32].into_iter().chain(operand).map(ItemWord::Literal);
        let operands: ItemWords = [ITSELF].into_iter().chain(literals).collect();
        push(&mut self.decorations, Op::MemberDecorate, &operands);
        self
    }
}

impl Items {
    pub(super) fn word_type(&mut self) -> ItemId {
        self.add(ModuleItem::new(
            Op::TypeInt,
            &[ITSELF, ItemWord::Literal(32), ItemWord::Literal(0)],
        ))
    }

    pub(super) fn word(&mut self, value: u32) -> ItemId {
        let ty = self.word_type();
        self.add(ModuleItem::new(Op::Constant, &[ty.into(), ITSELF, ItemWord::Literal(value)]))
    }

    pub(super) fn spec_constant(&mut self, spec_id: u32, default: u32) -> ItemId {
        let ty = self.word_type();
        let constant =
            ModuleItem::new(Op::SpecConstant, &[ty.into(), ITSELF, ItemWord::Literal(default)]);
        self.add(constant.decorated(Decoration::SpecId, Some(spec_id)))
    }

    /// A vector of three specialization constants with consecutive ids.
    pub(super) fn spec_triple(&mut self, first_spec_id: u32, default: u32) -> ModuleItem {
        let word = self.word_type();
        let ty =
            self.add(ModuleItem::new(Op::TypeVector, &[ITSELF, word.into(), ItemWord::Literal(3)]));
        let [x, y, z] =
            [0, 1, 2].map(|axis| self.spec_constant(first_spec_id + axis, default).into());
        ModuleItem::new(Op::SpecConstantComposite, &[ty.into(), ITSELF, x, y, z])
    }

    /// The work-group size of every kernel in the module, as specialization constants 0 to 2.
    pub(super) fn workgroup_size(&mut self) -> ItemId {
        let size = self.spec_triple(0, 1);
        self.add(size.decorated(Decoration::BuiltIn, Some(spirv::BuiltIn::WorkgroupSize as u32)))
    }
}
