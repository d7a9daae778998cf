//! The images that each kernel touches, and how.

use std::collections::{BTreeMap, BTreeSet};

use querk_ir::{ImageDim, Texel};
use spirv::{Decoration, Dim, Op};

use crate::binary::Instruction;
use crate::reflection::Binding;

/// What a kernel expects of the image at one binding.
#[derive(Clone, Copy)]
pub struct ImageUse {
    pub dim: ImageDim,
    /// None for OpenCL, whose types do not say.
    pub channels: Option<Texel>,
    /// The id of its `OpTypeImage`, in a module for Vulkan.
    pub id: u32,
    /// The kernel reads it as a storage image.
    pub is_read_back: bool,
    /// The kernel reads or writes texels. If it only asks about the image, any channels will do.
    pub is_accessed: bool,
}

/// From two operands of `OpTypeImage`. None for a shape that OpenCL does not have.
pub(crate) fn image_dim(dim: u32, arrayed: u32) -> Option<ImageDim> {
    Some(match (Dim::from_u32(dim)?, arrayed != 0) {
        (Dim::Dim1D, false) => ImageDim::D1,
        (Dim::Dim1D, true) => ImageDim::D1Array,
        (Dim::DimBuffer, _) => ImageDim::Buffer,
        (Dim::Dim2D, false) => ImageDim::D2,
        (Dim::Dim2D, true) => ImageDim::D2Array,
        (Dim::Dim3D, _) => ImageDim::D3,
        _ => return None,
    })
}

/// Kernels reuse bindings, so a binding's image type depends on which variables a kernel reaches.
#[derive(Default)]
pub(crate) struct ImageUses {
    integer_types: BTreeMap<u32, Texel>,
    /// The loaded images that `OpImageRead` takes.
    read_back: BTreeSet<u32>,
    /// For image types, pointers to them, and variables.
    types: BTreeMap<u32, ImageUse>,
    bindings: BTreeMap<u32, Binding>,
    /// For each function, its callees, its image variables, and the images whose texels it accesses.
    mentions: BTreeMap<u32, Vec<u32>>,
    /// The variable of each image that is loaded.
    loaded_from: BTreeMap<u32, u32>,
    /// The variable of each sampler that is loaded.
    samplers: BTreeMap<u32, u32>,
    /// For each loaded image, the loaded samplers that it is sampled with.
    sampled_with: BTreeMap<u32, Vec<u32>>,
    current_function: u32,
}

impl ImageUses {
    fn reach(&self, entry: u32) -> BTreeSet<u32> {
        let mut pending = vec![entry];
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.mentions.get(&id).into_iter().flatten());
            }
        }
        reached
    }

    /// Each sampler that the function `entry` and its callees use, with each image that they use it on.
    pub(crate) fn sampling_from(&self, entry: u32) -> BTreeSet<(Binding, Binding)> {
        let binding =
            |loads: &BTreeMap<u32, u32>, loaded| self.bindings.get(loads.get(loaded)?).copied();
        let reached = self.reach(entry);
        let uses = self.sampled_with.iter().filter(|(image, _)| reached.contains(image));
        let pairs = uses.flat_map(|(image, samplers)| samplers.iter().map(move |it| (it, image)));
        pairs
            .filter_map(|(sampler, image)| {
                binding(&self.samplers, sampler).zip(binding(&self.loaded_from, image))
            })
            .collect()
    }

    /// The images that the function `entry` and its callees touch.
    pub(crate) fn reached_from(&self, entry: u32) -> BTreeMap<Binding, ImageUse> {
        let ImageUses { types, bindings, loaded_from, read_back, .. } = self;
        let reached = self.reach(entry);
        let accessed: BTreeSet<&u32> =
            reached.iter().filter_map(|id| loaded_from.get(id)).collect();
        let read_back: BTreeSet<&u32> =
            reached.intersection(read_back).filter_map(|id| loaded_from.get(id)).collect();
        let image = |id: &u32| {
            let ty = ImageUse {
                is_accessed: accessed.contains(id),
                is_read_back: read_back.contains(id),
                ..*types.get(id)?
            };
            Some((*bindings.get(id)?, ty))
        };
        // Several variables may share a binding. The last one wins, so those that are accessed go last.
        reached.iter().chain(accessed.iter().copied()).filter_map(image).collect()
    }

    pub(crate) fn record(&mut self, instruction: &Instruction) {
        let Some(op) = instruction.op() else { return };
        match (op, instruction.operands) {
            (Op::Decorate, &[id, decoration, value]) => match Decoration::from_u32(decoration) {
                Some(Decoration::DescriptorSet) => self.bindings.entry(id).or_default().set = value,
                Some(Decoration::Binding) => self.bindings.entry(id).or_default().binding = value,
                _ => {}
            },
            (Op::TypeInt, &[id, _, sign]) => {
                self.integer_types
                    .insert(id, if sign == 0 { Texel::Unsigned } else { Texel::Signed });
            }
            (Op::TypeImage, &[id, texel, dim, _depth, arrayed, ..]) => {
                let Some(dim) = image_dim(dim, arrayed) else { return };
                let channels =
                    Some(self.integer_types.get(&texel).copied().unwrap_or(Texel::Float));
                self.types.insert(
                    id,
                    ImageUse { dim, channels, id, is_read_back: false, is_accessed: false },
                );
            }
            (Op::TypePointer, &[id, _, inner]) | (Op::Variable, &[inner, id, ..]) => {
                if let Some(&image) = self.types.get(&inner) {
                    self.types.insert(id, image);
                }
            }
            (Op::Function, &[_, id, ..]) => self.current_function = id,
            (Op::SampledImage | Op::ImageFetch | Op::ImageRead, &[_, _, image, ..])
            | (Op::ImageWrite, &[image, ..]) => {
                if let (Op::SampledImage, &[_, _, _, sampler]) = (op, instruction.operands) {
                    self.sampled_with.entry(image).or_default().push(sampler);
                }
                self.read_back.extend((op == Op::ImageRead).then_some(image));
                self.mentions.entry(self.current_function).or_default().push(image);
            }
            (Op::Load, &[_, image, pointer, ..]) if self.types.contains_key(&pointer) => {
                self.loaded_from.insert(image, pointer);
                self.mentions.entry(self.current_function).or_default().push(pointer);
            }
            // Of the variables that have a binding, only images and samplers are loaded whole.
            (Op::Load, &[_, sampler, pointer, ..]) if self.bindings.contains_key(&pointer) => {
                self.samplers.insert(sampler, pointer);
            }
            (Op::FunctionCall, [_, _, callee_and_arguments @ ..]) => {
                self.mentions
                    .entry(self.current_function)
                    .or_default()
                    .extend(callee_and_arguments);
            }
            _ => {}
        }
    }
}
