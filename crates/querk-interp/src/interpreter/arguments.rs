//! Gives a kernel's parameters their values.

use std::sync::Arc;

use querk_ir::{Function, Kernel, ParamKind, Space, Type};
use smallvec::smallvec;

use super::frame::LaneWords;
use crate::contents::lane_places;
use crate::memory::Window;
use crate::word::Word;
use crate::{AllocationId, DeviceMemory, KernelArg, LaunchError, MemoryContents, Object};

pub(super) enum BoundArgument {
    /// The same for every work-item of the launch.
    Fixed(LaneWords),
    /// A pointer to a copy of these contents. Each group has its own, or in private memory each
    /// work-item.
    Copied(Space, MemoryContents, Arc<Object>),
}

impl BoundArgument {
    pub(super) fn words(&self, memory: &mut DeviceMemory) -> LaneWords {
        match self {
            BoundArgument::Fixed(words) => words.clone(),
            BoundArgument::Copied(space, contents, object) => {
                let id = memory.allocate(*space, contents.clone(), Some(object.clone()));
                smallvec![memory.pointer_to(id)]
            }
        }
    }
}

pub(super) fn check(
    kernel: &Kernel,
    args: &[KernelArg],
    memory: &DeviceMemory,
) -> Result<(), LaunchError> {
    let (name, count) = (&kernel.name, kernel.params.len());
    if args.len() != count {
        let message = format!("`{name}` takes {count} arguments, and was given {}", args.len());
        return Err(LaunchError::Usage(message));
    }
    let is_image = |id: &AllocationId| memory.window(*id).texels.is_some();
    let suits = |kind: ParamKind, arg: &KernelArg| match (kind, arg) {
        // A vector of three has the size of four.
        (ParamKind::Number(ty), KernelArg::Value(bytes)) => {
            bytes.len() == ty.bytes(0).next_power_of_two() as usize
        }
        (ParamKind::Record { size, .. }, KernelArg::Value(bytes)) => bytes.len() == size as usize,
        (ParamKind::Pointer(Space::Local), _) => matches!(arg, KernelArg::Local(_)),
        (ParamKind::Pointer(_), KernelArg::Memory(id) | KernelArg::Within(id, _)) => !is_image(id),
        (ParamKind::Image(_), KernelArg::Memory(id)) => is_image(id),
        (ParamKind::Pointer(_), KernelArg::Null | KernelArg::Address(_)) => true,
        (ParamKind::Pointer(_), KernelArg::Part(.., None)) => true,
        (ParamKind::Image(_), KernelArg::Part(.., Some(_))) => true,
        (ParamKind::Sampler, KernelArg::Sampler(_)) => true,
        _ => false,
    };
    match kernel.params.iter().zip(args).find(|(param, arg)| !suits(param.kind, arg)) {
        None => Ok(()),
        Some((param, _)) => Err(LaunchError::Usage(format!(
            "the argument for `{}` of `{name}` is no `{}`",
            param.name, param.type_name
        ))),
    }
}

/// Each pointer gets a window of its own, by which a fault can name its parameter.
pub(super) fn bind(
    entry: &Function,
    args: &[KernelArg],
    memory: &mut DeviceMemory,
) -> Vec<BoundArgument> {
    let types = entry.params().iter().map(|&param| entry.ty(param));
    let all = types.zip(args).enumerate();
    all.map(|(position, (ty, arg))| {
        bind_one(ty, arg, Arc::new(Object::Parameter(position)), memory)
    })
    .collect()
}

fn bind_one(
    ty: Type,
    arg: &KernelArg,
    object: Arc<Object>,
    memory: &mut DeviceMemory,
) -> BoundArgument {
    let number = |bits| BoundArgument::Fixed(smallvec![Word::known(bits)]);
    let within = |id, offset: u64| {
        let whole = memory.window(id).clone();
        Window { anchor: whole.anchor.wrapping_add(offset as usize), ..whole }
    };
    let window = match (arg, ty) {
        (KernelArg::Value(bytes), Type::Num(scalar, lanes)) => {
            let contents = MemoryContents::from(&bytes[..]);
            let places = lane_places(0..usize::from(lanes) * scalar.bytes() as usize, scalar);
            return BoundArgument::Fixed(places.map(|place| contents.read(place)).collect());
        }
        (KernelArg::Value(bytes), _) => {
            let space = ty.space().expect("a struct is passed by a pointer");
            return BoundArgument::Copied(space, MemoryContents::known(bytes.clone()), object);
        }
        (&KernelArg::Local(size), _) => {
            let contents = MemoryContents::undefined(size as usize);
            return BoundArgument::Copied(Space::Local, contents, object);
        }
        (KernelArg::Null, _) => return number(0),
        (KernelArg::Sampler(sampler), _) => return number(sampler.mask().into()),
        (&KernelArg::Memory(id), _) => within(id, 0),
        (&KernelArg::Within(id, offset), _) => within(id, offset),
        (&KernelArg::Address(address), _) => match memory.hosted_around(address) {
            Some(id) => within(id, address - memory.address(id)),
            None => return number(address),
        },
        (&KernelArg::Part(allocation, ref part, texels), _) => {
            let bytes = memory.part(allocation, part.start, part.len());
            Window { allocation, anchor: bytes.start, bytes, texels, object: None }
        }
    };
    let id = memory.add_window(Window { object: Some(object), ..window });
    BoundArgument::Fixed(smallvec![memory.pointer_to(id)])
}
