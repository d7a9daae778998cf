//! Finds out whether lavapipe has cut a kernel's loops short.
//!
//! Debian 12's lavapipe gives each sub-group 65,535 iterations for all of its loops together. After
//! that it leaves every loop at the end of the first iteration, and says nothing. So the kernel gets
//! one more loop at its end, and one more buffer in which to report that this loop fell short.
//!
//! The unused lanes of a partial sub-group run loops too, on loads that give zero, and can use up
//! all the iterations. So the kernel also gets a first test, at which those lanes return.

use std::sync::Arc;

use querk_interface::binary::{self, HEADER_WORDS, Version, push};
use querk_interface::reflection::{Binding, KernelReflection};
use spirv::{Decoration, Op, Scope, StorageClass};

use super::patch::{self, end_of};
use crate::gpu::Gpu;
use crate::layout::Layout;
use crate::{Buffer, Error, Module, PhysicalDevice, Result};

/// The first word of the buffer, which the driver cannot know. The second receives the report. It is
/// more than two because the driver moves the first iteration out of the loop.
const ITERATIONS: u32 = 8;

/// The module with the watch added, and the binding of its buffer. None if the kernel has no loop, or
/// leaves no room for the buffer.
pub(crate) fn with_loop_watch(
    adapter: &PhysicalDevice,
    module: &Module,
    kernel: &KernelReflection,
    layout: &Layout,
) -> Result<Option<(Vec<u32>, Binding)>> {
    let most_buffers = adapter.description.limits.max_per_stage_descriptor_storage_buffers;
    if layout.descriptors.len() >= most_buffers as usize
        || !binary::instructions(module.words)?.flatten().any(|it| it.op() == Some(Op::LoopMerge))
    {
        return Ok(None);
    }
    let taken = layout.descriptors.keys().filter(|it| it.set == 0).map(|it| it.binding + 1);
    let binding = Binding { set: 0, binding: taken.max().unwrap_or(0) };
    Ok(Some((with_last_loop(module, kernel, binding)?, binding)))
}

/// One launch's buffer.
pub(crate) struct LoopWatch {
    pub(crate) buffer: Buffer,
    complaint: Error,
}

impl LoopWatch {
    pub(crate) fn new(gpu: &Arc<Gpu>, kernel: &str) -> Result<LoopWatch> {
        let complaint = Error::Unsupported(format!(
            "device `{}` ended the loops of `{kernel}` early: this version of Mesa allows 65,535 \
             iterations in all; Mesa 26 has no such limit",
            gpu.adapter.description.name
        ));
        let buffer = Buffer::on_host(gpu, [ITERATIONS, 0].map(u32::to_ne_bytes).as_flattened())?;
        Ok(LoopWatch { buffer, complaint })
    }

    /// The launch must have finished.
    pub(crate) fn verdict(self) -> Result<()> {
        // SAFETY: the buffer has two aligned words, and the device has finished with it.
        let report = unsafe { self.buffer.mapped().cast::<u32>().add(1).read() };
        if report == 0 { Ok(()) } else { Err(self.complaint) }
    }
}

struct Watch {
    buffer: u32,
    /// A whole function.
    last_loop: Vec<u32>,
    /// It ends by starting a block.
    first_test: Vec<u32>,
}

/// What is added to a module, by the section in which it goes.
struct Addition<'a> {
    module: &'a [u32],
    next_id: u32,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
}

impl Addition<'_> {
    fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn declare(&mut self, op: Op, ty: Option<u32>, operands: &[u32]) -> u32 {
        let id = self.id();
        push(&mut self.declarations, op, &[ty.as_slice(), &[id], operands].concat());
        id
    }

    /// For a type that a module may declare only once.
    fn unique_type(&mut self, op: Op, operands: &[u32]) -> Result<u32> {
        let mut declared =
            binary::instructions(self.module)?.flatten().filter(|it| it.op() == Some(op));
        let known =
            declared.find_map(|it| it.operands.split_first().filter(|(_, rest)| *rest == operands));
        Ok(known.map_or_else(|| self.declare(op, None, operands), |(&id, _)| id))
    }

    /// Declares the buffer, and makes the code that uses it.
    #[rustfmt::skip]
    fn function(&mut self, at: Binding, [void, function]: [u32; 2]) -> Result<Watch> {
        let (word, truth) = (self.unique_type(Op::TypeInt, &[32, 0])?, self.unique_type(Op::TypeBool, &[])?);
        let signature = self.unique_type(Op::TypeFunction, &[void])?;
        let [zero, one] = [0, 1].map(|value| self.declare(Op::Constant, Some(word), &[value]));
        let class = StorageClass::StorageBuffer as u32;
        let block = self.declare(Op::TypeStruct, None, &[word, word]);
        let [to_block, to_word] = [block, word].map(|ty| self.declare(Op::TypePointer, None, &[class, ty]));
        let buffer = self.declare(Op::Variable, Some(to_block), &[class]);
        let decorations: [(Op, &[u32]); _] = [
            (Op::Decorate, &[block, Decoration::Block as u32]),
            (Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]),
            (Op::MemberDecorate, &[block, 1, Decoration::Offset as u32, 4]),
            (Op::Decorate, &[buffer, Decoration::DescriptorSet as u32, at.set]),
            (Op::Decorate, &[buffer, Decoration::Binding as u32, at.binding]),
        ];
        decorations.into_iter().for_each(|(op, operands)| push(&mut self.decorations, op, operands));

        let [start, repeated, after, short, end] = [(); _].map(|()| self.id());
        let [first, second, wanted, count, next, goes_on, is_short] = [(); _].map(|()| self.id());
        let code: [(Op, &[u32]); _] = [
            (Op::Function, &[void, function, 0, signature]),
            (Op::Label, &[start]),
            (Op::AccessChain, &[to_word, first, buffer, zero]),
            (Op::AccessChain, &[to_word, second, buffer, one]),
            (Op::Load, &[word, wanted, first]),
            (Op::Branch, &[repeated]),
            (Op::Label, &[repeated]),
            (Op::Phi, &[word, count, zero, start, next, repeated]),
            (Op::IAdd, &[word, next, count, one]),
            (Op::ULessThan, &[truth, goes_on, next, wanted]),
            (Op::LoopMerge, &[after, repeated, 0]),
            (Op::BranchConditional, &[goes_on, repeated, after]),
            (Op::Label, &[after]),
            // The driver would take the loop's own condition to be false here.
            (Op::INotEqual, &[truth, is_short, next, wanted]),
            (Op::SelectionMerge, &[end, 0]),
            (Op::BranchConditional, &[is_short, short, end]),
            (Op::Label, &[short]),
            (Op::Store, &[second, one]),
            (Op::Branch, &[end]),
            (Op::Label, &[end]),
            (Op::Return, &[]),
            (Op::FunctionEnd, &[]),
        ];
        // The driver gives an unused lane zero for an atomic, but may give it a neighbour's load.
        let [place, found, is_unused, leave, stay] = [(); _].map(|()| self.id());
        let device = self.declare(Op::Constant, Some(word), &[Scope::Device as u32]);
        let first_test: [(Op, &[u32]); _] = [
            (Op::AccessChain, &[to_word, place, buffer, zero]),
            (Op::AtomicOr, &[word, found, place, device, zero, zero]),
            (Op::IEqual, &[truth, is_unused, found, zero]),
            (Op::SelectionMerge, &[stay, 0]),
            (Op::BranchConditional, &[is_unused, leave, stay]),
            (Op::Label, &[leave]),
            (Op::Return, &[]),
            (Op::Label, &[stay]),
        ];
        let encode = |code: &[(Op, &[u32])]| {
            let mut words = Vec::new();
            code.iter().for_each(|&(op, operands)| push(&mut words, op, operands));
            words
        };
        Ok(Watch { buffer, last_loop: encode(&code), first_test: encode(&first_test) })
    }
}

fn with_last_loop(
    module: &Module,
    kernel: &KernelReflection,
    binding: Binding,
) -> Result<Vec<u32>> {
    let (old, entry) = (module.words, module.entry_point(kernel));
    let next_id = binary::Header::parse(old)?.bound;
    let mut added =
        Addition { module: old, next_id, decorations: Vec::new(), declarations: Vec::new() };
    let (void, function) = (added.unique_type(Op::TypeVoid, &[])?, added.id());
    let Watch { buffer, mut last_loop, first_test } = added.function(binding, [void, function])?;

    let lists_buffers = module.interface.version >= Version { major: 1, minor: 4 };
    let mut words = old[..HEADER_WORDS].to_vec();
    let mut is_in_entry = false;
    // The label of the kernel's first block, from there until the block's variables have passed.
    let (mut first_label, mut has_test) = (None, false);
    for instruction in binary::instructions(old)?.flatten() {
        let whole = &old[instruction.offset..][..1 + instruction.operands.len()];
        let is_prologue = matches!(instruction.op(), Some(Op::Variable | Op::Line | Op::NoLine));
        if let Some(label) = first_label.take_if(|_| !is_prologue) {
            words.extend(&first_test);
            push(&mut words, Op::Branch, &[label]);
            push(&mut words, Op::Label, &[label]);
        }
        match (instruction.op(), instruction.operands) {
            // Variables must stay in the first block. Its old label moves on, since phis name it.
            (Some(Op::Label), &[label]) if is_in_entry && !has_test => {
                (first_label, has_test) = (Some(label), true);
                push(&mut words, Op::Label, &[added.id()]);
                continue;
            }
            (Some(Op::EntryPoint), &[_, id, ..]) if id == entry && lists_buffers => {
                push(&mut words, Op::EntryPoint, &[instruction.operands, &[buffer]].concat());
                continue;
            }
            // Every module has a type, and the decorations come before the first.
            (Some(op), _)
                if (Op::TypeVoid as u32..=Op::TypeForwardPointer as u32).contains(&(op as u32)) =>
            {
                words.append(&mut added.decorations);
            }
            (Some(Op::Function), &[_, id, ..]) => {
                words.append(&mut added.declarations);
                words.append(&mut last_loop);
                is_in_entry = id == entry;
            }
            (Some(Op::Return), _) if is_in_entry => {
                push(&mut words, Op::FunctionCall, &[void, added.id(), function])
            }
            _ => {}
        }
        words.extend_from_slice(whole);
    }
    words[patch::BOUND] = added.next_id;
    let extension = "SPV_KHR_storage_buffer_storage_class";
    if module.interface.version < (Version { major: 1, minor: 3 })
        && !module.interface.extensions.iter().any(|it| it == extension)
    {
        let at = end_of(old, Op::Capability)?;
        words.splice(at..at, patch::extension(extension));
    }
    Ok(words)
}
