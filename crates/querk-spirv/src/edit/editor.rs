//! Collects changes to a module's instructions, and writes the module with them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::binary::{HEADER_WORDS, push};
use crate::module::{DecodedInstruction, Id, InputModule, is_attachment};

pub(crate) struct Editor<'a> {
    pub(crate) module: &'a InputModule<'a>,
    /// By position, the words that take an instruction's place.
    replaced: FxHashMap<usize, Vec<u32>>,
    /// By position, the words that go before an instruction.
    inserted: FxHashMap<usize, Vec<u32>>,
    removed: FxHashSet<Id>,
    /// New types and constants, by opcode, result type and operands.
    declared: FxHashMap<(Op, Id, Vec<u32>), Id>,
    bound: Id,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(module: &'a InputModule<'a>) -> Self {
        Editor {
            module,
            replaced: FxHashMap::default(),
            inserted: FxHashMap::default(),
            removed: FxHashSet::default(),
            declared: FxHashMap::default(),
            bound: module.header.bound,
        }
    }

    /// If the ids run out, the last is given again, and reading the result says so.
    pub(crate) fn fresh(&mut self) -> Id {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    /// Removes an instruction, with its names and decorations and its place in any interface.
    pub(crate) fn remove(&mut self, position: usize) {
        self.replaced.insert(position, Vec::new());
        self.removed.insert(self.module.insts[position].result);
    }

    pub(crate) fn remove_where(&mut self, is_unwanted: impl Fn(&DecodedInstruction<'a>) -> bool) {
        let insts = self.module.insts.iter().enumerate();
        insts.filter(|(_, inst)| is_unwanted(inst)).for_each(|(at, _)| self.remove(at));
    }

    /// Gives an instruction another opcode and operands. Its result and type stay.
    pub(crate) fn change(&mut self, position: usize, op: Op, operands: &[u32]) {
        let inst = &self.module.insts[position];
        let leading = [inst.result_type, inst.result].into_iter().filter(|&id| id != 0);
        self.replace(position, op, &leading.chain(operands.iter().copied()).collect::<Vec<_>>());
    }

    pub(crate) fn replace(&mut self, position: usize, op: Op, words: &[u32]) {
        let mut replacement = Vec::new();
        push(&mut replacement, op, words);
        self.replaced.insert(position, replacement);
    }

    /// Adds an instruction before the one at `position`, which may be the module's end.
    pub(crate) fn insert(&mut self, position: usize, op: Op, words: &[u32]) {
        push(self.inserted.entry(position).or_default(), op, words);
    }

    /// Adds an instruction that has a result, and gives that. `ty` is zero for a type.
    pub(crate) fn insert_value(&mut self, position: usize, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh();
        let leading = [ty, id].into_iter().filter(|&id| id != 0);
        self.insert(position, op, &leading.chain(operands.iter().copied()).collect::<Vec<_>>());
        id
    }

    /// A type or a constant that is declared before `position`, where it is added if need be.
    /// Calls must not go back to an earlier position.
    pub(crate) fn declare(&mut self, position: usize, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (module, key) = (self.module, (op, ty, operands.to_vec()));
        if let Some(&known) = self.declared.get(&key) {
            return known;
        }
        // Any type but an aggregate or a pointer may be declared only once.
        let equal = module.insts[..position].iter().find(|it| {
            (it.op, it.result_type, it.operands) == (op, ty, operands)
                && module.decorations.positions(it.result).is_empty()
        });
        let id =
            equal.map_or_else(|| self.insert_value(position, op, ty, operands), |it| it.result);
        self.declared.insert(key, id);
        id
    }

    pub(crate) fn finish(self) -> Vec<u32> {
        self.finish_with_offsets().0
    }

    /// Also gives, for each instruction that was read, where it starts now and where it did then.
    pub(crate) fn finish_with_offsets(mut self) -> (Vec<u32>, Vec<(usize, usize)>) {
        let (module, mut words, mut offsets) = (self.module, Vec::new(), Vec::new());
        self.removed.remove(&0);
        for (position, inst) in module.insts.iter().enumerate() {
            offsets.push((HEADER_WORDS + words.len(), inst.raw.offset));
            words.extend(self.inserted.remove(&position).unwrap_or_default());
            match self.replaced.remove(&position) {
                Some(replacement) => words.extend(replacement),
                None => self.copy(inst, &mut words),
            }
        }
        words.extend(self.inserted.remove(&module.insts.len()).unwrap_or_default());
        ([&module.header_words(self.bound)[..], &words].concat(), offsets)
    }

    fn copy(&mut self, inst: &DecodedInstruction<'_>, words: &mut Vec<u32>) {
        let (module, is_kept) = (self.module, |id| !self.removed.contains(&id));
        match inst.op {
            _ if module.copy_list(inst, words, is_kept) => {}
            op if is_attachment(op) && !module.references(inst).take(1).all(is_kept) => {}
            Op::DecorateId if !module.references(inst).all(is_kept) && inst.is_understood => {}
            _ if module.described_variable(inst).is_some_and(|id| !is_kept(id)) => {
                inst.copy_without_variable(words, self.fresh())
            }
            _ => inst.copy_to(words),
        }
    }
}
