//! Gives pointers the types of what they point to.
//!
//! DXC declares every parameter as a pointer to `Function` memory, and passes it buffers and
//! shared memory too. Here a function is copied for each tuple of types that it is called with,
//! and what is derived from a pointer follows that pointer's type.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

use super::parameter_types;
use crate::edit::Editor;
use crate::module::{DecodedInstruction, Id, TypeShape};

/// Calls that pass their parameters on in every order could otherwise ask for copies without end.
const MAX_COPIES: usize = 4_096;
/// An array that is stored as another type is copied element by element, up to this many in all.
const MAX_CONVERTED_MEMBERS: u32 = 4_096;

struct Retyper<'e, 'a> {
    editor: &'e mut Editor<'a>,
    /// The id of each copy, by the function's id and the types of its arguments.
    copies: IndexMap<(Id, Vec<Id>), Id>,
    /// The class and pointee of the pointer types that are new.
    pointers: FxHashMap<Id, (StorageClass, Id)>,
    /// The values of the current function whose types have changed, by their old ids.
    types: FxHashMap<Id, Id>,
    /// The ids of the current copy.
    ids: FxHashMap<Id, Id>,
    /// Where the current instruction's new form goes.
    position: usize,
}

pub(super) fn retype(editor: &mut Editor<'_>) {
    let module = editor.module;
    let mut retyper = Retyper {
        editor,
        copies: IndexMap::new(),
        pointers: FxHashMap::default(),
        types: FxHashMap::default(),
        ids: FxHashMap::default(),
        position: 0,
    };
    for position in module.functions.iter().cloned().flatten() {
        retyper.position = position;
        let words = retyper.retyped(&module.insts[position]);
        retyper.editor.replace(position, module.insts[position].op, &words);
    }
    let mut written = 0;
    while let Some(((function, types), &id)) = retyper.copies.get_index(written) {
        retyper.copy(*function, &types.clone(), id);
        written += 1;
    }
}

impl Retyper<'_, '_> {
    fn copy(&mut self, function: Id, argument_types: &[Id], id: Id) {
        let module = self.editor.module;
        let number = module.position(function).and_then(|at| module.function_at(at));
        let insts = &module.insts[module.functions[number.expect("it is a function")].clone()];
        self.position = module.insts.len();
        let parameters = insts[1..].iter().take_while(|it| it.op == Op::FunctionParameter);
        self.types = parameters.map(|it| it.result).zip(argument_types.iter().copied()).collect();
        let results = insts[1..].iter().map(|it| it.result).filter(|&result| result != 0);
        self.ids = results.map(|result| (result, self.editor.fresh())).collect();
        self.ids.insert(function, id);
        for inst in insts {
            let mut words = self.retyped(inst);
            if inst.op == Op::Function {
                let signature = [&[inst.result_type], argument_types].concat();
                words[3] = self.declare(Op::TypeFunction, &signature);
            }
            self.editor.insert(self.position, inst.op, &words);
            for &at in module.decorations.positions(inst.result) {
                let decoration = &module.insts[at as usize];
                let operands = [&[self.ids[&inst.result]], &decoration.operands[1..]].concat();
                self.editor.insert(at as usize, decoration.op, &operands);
            }
        }
    }

    fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        self.editor.declare(self.editor.module.declarations().len(), op, 0, operands)
    }

    fn type_of(&self, value: Id) -> Id {
        self.types.get(&value).copied().unwrap_or_else(|| self.editor.module.type_of(value))
    }

    fn pointer(&self, ty: Id) -> Option<(StorageClass, Id)> {
        let types = &self.editor.module.types;
        self.pointers.get(&ty).copied().or(types.class(ty).zip(types.pointee(ty)))
    }

    /// The instruction's new words, after its first.
    fn retyped(&mut self, inst: &DecodedInstruction<'_>) -> Vec<u32> {
        let module = self.editor.module;
        let mut words = module.renamed(inst, |id| self.ids.get(&id).copied().unwrap_or(id));
        match (inst.op, inst.operands) {
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => {
                words[2] = self.callee(callee, arguments)
            }
            // An atomic needs the image's binding, and the passes can follow only values. So it
            // takes the image for now, and at the end the pointer that this was loaded from.
            (Op::ImageTexelPointer, &[pointer, ..])
                if let Some((StorageClass::Function | StorageClass::Private, image)) =
                    self.pointer(self.type_of(pointer)) =>
            {
                words[2] = self.editor.insert_value(self.position, Op::Load, image, &[words[2]])
            }
            (Op::Store, &[pointer, value, ..]) => {
                if let Some((_, pointee)) = self.pointer(self.type_of(pointer)) {
                    let mut budget = MAX_CONVERTED_MEMBERS;
                    words[1] = self.convert(words[1], self.type_of(value), pointee, &mut budget);
                }
            }
            _ => {
                if let Some(ty) = self.result_type(inst).filter(|&ty| ty != inst.result_type) {
                    self.types.insert(inst.result, ty);
                    words[0] = ty;
                }
            }
        }
        words
    }

    fn result_type(&mut self, inst: &DecodedInstruction<'_>) -> Option<Id> {
        let module = self.editor.module;
        match (inst.op, inst.operands) {
            (Op::FunctionParameter, _) => Some(self.type_of(inst.result)),
            (Op::CopyObject, &[value]) => Some(self.type_of(value)),
            (Op::Load, &[pointer, ..]) => Some(self.pointer(*self.types.get(&pointer)?)?.1),
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let whole = *self.types.get(&whole)?;
                path.iter().try_fold(whole, |outer, &index| module.types.member(outer, index))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                let (class, whole) = self.pointer(self.type_of(base))?;
                let step = |outer, &index| match module.types.shape(outer) {
                    TypeShape::Struct(_) => module.types.member(outer, module.integer(index)?),
                    _ => module.types.member(outer, 0),
                };
                let (_, declared) = self.pointer(inst.result_type)?;
                let pointee = indices.iter().try_fold(whole, step).unwrap_or(declared);
                (self.pointer(inst.result_type) != Some((class, pointee))).then(|| {
                    let ty = self.declare(Op::TypePointer, &[class as u32, pointee]);
                    self.pointers.insert(ty, (class, pointee));
                    ty
                })
            }
            _ => None,
        }
    }

    /// The function, or its copy for these arguments.
    fn callee(&mut self, function: Id, arguments: &[Id]) -> Id {
        let declared = parameter_types(self.editor.module, function);
        let given: Vec<Id> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let differs_in_pointers = declared.len() == given.len()
            && declared != given
            && declared.iter().zip(&given).all(|(&declared, &given)| {
                declared == given || self.pointer(declared).and(self.pointer(given)).is_some()
            });
        if !differs_in_pointers || self.copies.len() >= MAX_COPIES {
            return function;
        }
        *self.copies.entry((function, given)).or_insert_with(|| self.editor.fresh())
    }

    /// A struct has one type for each layout, and HLSL assigns one of them to another.
    ///
    /// Where the two have nothing in common, the result is an ill-typed `OpCopyObject`. glslang
    /// writes such stores, and they are harmless if the passes then find them dead.
    fn convert(&mut self, value: Id, from: Id, to: Id, budget: &mut u32) -> Id {
        if from == to {
            return value;
        }
        let types = &self.editor.module.types;
        let length = types.length(from).filter(|&length| types.length(to) == Some(length));
        let Some(length) = length.filter(|&length| length <= *budget) else {
            return self.editor.insert_value(self.position, Op::CopyObject, to, &[value]);
        };
        *budget -= length;
        let mut members = Vec::new();
        for index in 0..length {
            let [from, to] = [from, to].map(|ty| types.member(ty, index).expect("it is that long"));
            let member = self.editor.insert_value(
                self.position,
                Op::CompositeExtract,
                from,
                &[value, index],
            );
            members.push(self.convert(member, from, to, budget));
        }
        self.editor.insert_value(self.position, Op::CompositeConstruct, to, &members)
    }
}
