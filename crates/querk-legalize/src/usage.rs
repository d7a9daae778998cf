//! Collects how the kernel uses each object.

use std::ops::Index;

use querk_ir::{
    Access, AtomicOp, Function, ImageDim, ImageOp, Op, Scalar, Space, Texel, Type, Value,
};
use querk_target::DeviceAbilities;

use crate::needs::needs_normalized_coordinates;
use crate::objects::{ObjectId, ObjectKind};
use crate::provenance::{FunctionCopy, Provenance};
use crate::{PropertyKind, Refusal, RefusalReason};

/// One way in which an object's memory is accessed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct AccessShape {
    /// A number; bools and pointers are stored as integers.
    pub(crate) ty: Type,
    pub(crate) align: u32,
    pub(crate) writes: bool,
    pub(crate) is_atomic: bool,
}

#[derive(Clone, Default)]
pub(crate) struct ObjectUsage {
    pub(crate) shapes: Vec<AccessShape>,
    /// How many instructions access less than a word, and how many access more.
    pub(crate) narrow_count: usize,
    pub(crate) wide_count: usize,
    /// For private memory, the largest unit that divides every run of bytes that is cleared.
    pub(crate) cleared_in: Option<u32>,
    pub(crate) is_volatile: bool,
    /// An `alloca` that other functions than its own access.
    pub(crate) crosses_calls: bool,
    /// How an image is first read or written.
    pub(crate) texel: Option<Texel>,
    pub(crate) properties: Vec<PropertyKind>,
}

impl ObjectUsage {
    pub(crate) fn is_written(&self) -> bool {
        self.shapes.iter().any(|shape| shape.writes)
    }

    pub(crate) fn is_read(&self) -> bool {
        self.shapes.iter().any(|shape| !shape.writes || shape.is_atomic)
    }
}

pub(crate) struct Usage {
    objects: Vec<ObjectUsage>,
    /// Some barrier or fence orders global memory.
    pub(crate) orders_global_memory: bool,
}

impl Index<ObjectId> for Usage {
    type Output = ObjectUsage;

    fn index(&self, id: ObjectId) -> &ObjectUsage {
        &self.objects[id.index()]
    }
}

/// The number type that stands for `ty` in memory.
pub(crate) fn stored_type(ty: Type, pointer_bytes: u32) -> Type {
    match ty {
        Type::Num(Scalar::Bool, _) => ty.with_scalar(Scalar::I8),
        Type::Num(..) => ty,
        _ => Type::int(pointer_bytes),
    }
}

/// The float whose bits an atomic addition of this type carries.
pub(crate) fn float_of(bits: Type) -> Type {
    if bits == Type::I64 { Type::F64 } else { Type::F32 }
}

struct UsageSite<'a> {
    provenance: &'a Provenance<'a>,
    instance: &'a FunctionCopy,
    function: &'a Function,
    value: Value,
}

impl Usage {
    pub(crate) fn of(
        provenance: &Provenance<'_>,
        device: &DeviceAbilities,
    ) -> Result<Usage, Refusal> {
        let objects = vec![ObjectUsage::default(); provenance.objects.count()];
        let mut usage = Usage { objects, orders_global_memory: false };
        for &instance in &provenance.reached {
            let instance = &provenance.instances[instance];
            let function = provenance.function(instance);
            for (value, _) in function.values() {
                usage.note(&UsageSite { provenance, instance, function, value }, device)?;
            }
        }
        Ok(usage)
    }

    fn note(&mut self, site: &UsageSite<'_>, device: &DeviceAbilities) -> Result<(), Refusal> {
        let UsageSite { function, value, .. } = *site;
        let args = function.args(value);
        let op = function.op(value);
        match op {
            Op::Load(access) => self.access(site, args[0], function.ty(value), access, false),
            Op::Store(access) => self.access(site, args[0], function.ty(args[1]), access, true),
            Op::Atomic(..) => {
                let ty = function.ty(value);
                self.access(site, args[0], ty, Access::aligned(ty.bytes(0)), true)
            }
            Op::Copy { size, access } => {
                self.access(site, args[0], access.transfer_type(size), access, true)?;
                self.access(site, args[1], access.transfer_type(size), access, false)
            }
            Op::Zero { size, access } => {
                self.access(site, args[0], access.transfer_type(size), access, true)
            }
            Op::Barrier(fences) | Op::SubGroupBarrier(fences) | Op::Fence(fences) => {
                self.orders_global_memory |= fences.global;
                Ok(())
            }
            Op::Image(op) => {
                self.image(site, op, device);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn access(
        &mut self,
        site: &UsageSite<'_>,
        pointer: Value,
        ty: Type,
        access: Access,
        writes: bool,
    ) -> Result<(), Refusal> {
        let UsageSite { provenance, instance, function, value } = *site;
        let pointee = instance.pointee(pointer);
        let candidates = provenance.candidates(pointee, function.ty(pointer));
        if pointee.is_address() && candidates.is_empty() {
            return Err(RefusalReason::HostPointer.at(function, value));
        }
        let op = function.op(value);
        let granule = provenance.granules[instance.function].get(pointer);
        let known_align = if pointee.is_address() { 1 } else { 1 << granule };
        let ty = stored_type(ty, function.signature.pointer_bytes);
        let align = u32::from(access.align).max(known_align);
        let is_atomic = matches!(op, Op::Atomic(..));
        let shape = AccessShape {
            ty,
            align: align.min(ty.bytes(0).next_power_of_two()),
            writes,
            is_atomic,
        };
        for object in candidates {
            let usage = &mut self.objects[object.index()];
            let space = provenance.objects[object].space();
            let is_float_addition = matches!(op, Op::Atomic(AtomicOp::FAdd, _))
                && provenance.objects[object].is_buffer();
            let shape =
                AccessShape { ty: if is_float_addition { float_of(ty) } else { ty }, ..shape };
            if let ObjectKind::Alloca(owner, _) = *provenance.objects.kind(object) {
                usage.crosses_calls |= owner != instance.function;
            }
            usage.is_volatile |= access.volatile;
            *(if ty.bytes(0) < 4 { &mut usage.narrow_count } else { &mut usage.wide_count }) += 1;
            if let (Op::Zero { size, .. }, Some(Space::Private)) = (op, space) {
                let unit = 1 << (size | align).trailing_zeros();
                usage.cleared_in = Some(usage.cleared_in.unwrap_or(unit).min(unit));
            } else if !usage.shapes.contains(&shape) {
                usage.shapes.push(shape);
            }
        }
        Ok(())
    }

    fn image(&mut self, site: &UsageSite<'_>, op: ImageOp, device: &DeviceAbilities) {
        let UsageSite { provenance, instance, function, value } = *site;
        let args = function.args(value);
        let candidates =
            |handle: Value| provenance.candidates(instance.pointee(handle), function.ty(handle));
        let mut require = |handle: Value, kind: PropertyKind| {
            for object in candidates(handle) {
                let properties = &mut self.objects[object.index()].properties;
                if !properties.contains(&kind) {
                    properties.push(kind);
                }
            }
        };
        match (op, function.ty(args[0])) {
            (ImageOp::ChannelOrder, _) => require(args[0], PropertyKind::ChannelOrder),
            (ImageOp::Read(_), Type::Image(image))
                if image.dim == ImageDim::Buffer && !device.bgra_buffers =>
            {
                require(args[0], PropertyKind::ChannelOrder);
            }
            (ImageOp::ChannelType, _) => require(args[0], PropertyKind::ChannelType),
            (ImageOp::Sample(_), Type::Image(image)) if needs_normalized_coordinates(image.dim) => {
                require(args[1], PropertyKind::SamplerMask);
            }
            _ => {}
        }
        if let ImageOp::Sample(texel) | ImageOp::Read(texel) | ImageOp::Write(texel) = op {
            for image in candidates(args[0]) {
                self.objects[image.index()].texel.get_or_insert(texel);
            }
        }
    }
}
