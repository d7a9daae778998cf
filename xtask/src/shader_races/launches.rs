//! Seeded launches of one work-group, for a shader whose host is not at hand.

use querk_interp::{CheckedRun, DeviceMemory, Dispatch, KernelArg, SourceKernel};
use querk_ir::{ParamKind, Scalar, Type};
use querk_spirv::compute::{ComputeShader, Layout, Shape, Variable};

pub(super) const COUNT: usize = 12;

/// In the first launches, every size among the push constants is one of these.
const EQUAL_SIZES: [u32; 4] = [256, 1024, 32, 2];
/// In the others, each is drawn from these.
const SIZES: [u32; 10] = [0, 1, 1, 2, 4, 8, 64, 256, 512, 2048];

/// A load beyond it gives zero, as it does on a device with robust buffers.
const BUFFER_BYTES: usize = 1 << 17;
/// A run that is cut short keeps the faults that it has found.
const MAX_STEPS: u64 = 4_000_000;

/// Also gives the push constants, as text.
pub(super) fn run(
    shader: &ComputeShader,
    kernel: &SourceKernel,
    number: usize,
) -> (String, CheckedRun) {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let (mut memory, mut args, mut settings) = (DeviceMemory::default(), Vec::new(), Vec::new());
    for (param, views) in shader.kernel.params.iter().zip(&shader.names.parameters) {
        match (param.kind, &views[..]) {
            (ParamKind::Record { size, .. }, [view, ..]) => {
                let mut bytes = vec![0; size as usize];
                settings = set_push_constants(view, &mut bytes, number, &mut random);
                args.push(KernelArg::Value(bytes));
            }
            (_, [view, ..]) => {
                let words = (0..BUFFER_BYTES / 4)
                    .flat_map(|_| datum(&view.layout, &mut random).to_le_bytes());
                args.push(KernelArg::Memory(memory.add_buffer(words.collect())));
            }
            (_, []) => {}
        }
    }
    let lengths = shader.lengths.iter().map(|it| it.in_buffer_of(BUFFER_BYTES));
    args.extend(lengths.map(|length| KernelArg::Value(length.to_le_bytes().into())));
    let size = shader.kernel.required_size.expect("a shader has a size");
    let sizes = Dispatch {
        dimensions: 3,
        global_size: size,
        local_size: size,
        max_steps: MAX_STEPS,
        ..Dispatch::linear(1, 1)
    };
    (settings.join(" "), kernel.run(sizes, args, &mut memory))
}

/// Floats are 1, offsets and whatever is not one word are 0, and other integers count as sizes.
fn set_push_constants(
    block: &Variable,
    bytes: &mut [u8],
    number: usize,
    random: &mut fastrand::Rng,
) -> Vec<String> {
    let Shape::Struct(members) = &block.layout.shape else { return Vec::new() };
    let mut settings = Vec::new();
    for member in members {
        let word = match member.layout.shape {
            Shape::Leaf { ty: Type::F32, .. } => 1f32.to_bits(),
            Shape::Leaf { ty: Type::I32, .. } if !member.name.contains("offset") => {
                let size = EQUAL_SIZES
                    .get(number)
                    .copied()
                    .unwrap_or_else(|| SIZES[random.usize(..SIZES.len())]);
                settings.push(format!("{}={size}", member.name));
                size
            }
            _ => continue,
        };
        bytes[member.offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }
    settings
}

/// A small index for an array of integers. Otherwise both halves are modest as `half`s, and so the
/// whole is as a `float`.
fn datum(layout: &Layout, random: &mut fastrand::Rng) -> u32 {
    match &layout.shape {
        Shape::Struct(members) if members.len() == 1 => datum(&members[0].layout, random),
        Shape::Array { element, .. } => datum(element, random),
        Shape::Leaf { ty: Type::Num(Scalar::I32, _), .. } => random.u32(..8),
        _ => 0x3c00_3c00 | random.u32(..) & 0x83ff_83ff,
    }
}
