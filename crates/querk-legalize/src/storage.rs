//! Chooses each object's element type from all of its accesses.

use querk_ir::{Space, Type};
use querk_target::{DeviceAbilities, Target};

use crate::objects::{Object, ObjectKind, Objects};
use crate::usage::{AccessShape, ObjectUsage, Usage};

/// The bytes of the largest private array that Mesa keeps in a GPU's registers if an index varies.
const LARGEST_IN_REGISTERS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ElementType {
    /// One array. A vector is chosen only if every access is of exactly that type.
    Single(Type),
    /// A buffer with one view for each width that is accessed: 1, 2, 4 and 8 bytes.
    Views([Type; 4]),
}

impl ElementType {
    /// The element type of an object that has only one.
    pub(crate) fn element(self) -> Type {
        self.view(4)
    }

    /// The element type through which to access pieces of `width` bytes.
    pub(crate) fn view(self, width: u32) -> Type {
        match self {
            ElementType::Single(ty) => ty,
            ElementType::Views(views) => views[width.ilog2() as usize],
        }
    }
}

/// The widest scalar in which an access of this type and alignment can be made.
pub(crate) fn width(ty: Type, align: u32) -> u32 {
    ty.scalar().bytes().min(align)
}

pub(crate) fn choose_units(objects: &Objects, usage: &Usage, target: &Target) -> Vec<ElementType> {
    let is_block = |id, object: &Object| match object.space() {
        Some(Space::Constant) => {
            target.host.constant_arguments_are_uniform
                && matches!(objects.kind(id), ObjectKind::Param(_))
        }
        space => space == Some(Space::Argument),
    };
    let unit = |(id, object)| match is_block(id, object) {
        true => ElementType::Single(Type::I32),
        false => choose(object, &usage[id], &target.device),
    };
    objects.iter().map(unit).collect()
}

fn choose(object: &Object, usage: &ObjectUsage, device: &DeviceAbilities) -> ElementType {
    let space = object.space();
    let is_from_host = object.size.is_none();
    let is_buffer = object.is_buffer();
    let is_allowed =
        |bytes| if is_buffer { device.can_store(bytes) } else { device.has_integers(bytes) };
    let allowed_width = |bytes| if is_allowed(bytes) { bytes } else { 4 };
    if let Some(natural) = natural(object, usage).filter(|ty| is_allowed(ty.scalar().bytes())) {
        return ElementType::Single(natural);
    }
    let shapes = &usage.shapes;
    let widths = |keep: fn(&&AccessShape) -> bool| {
        shapes.iter().filter(keep).map(|it| width(it.ty, it.align))
    };
    let narrowest = widths(|_| true).min().unwrap_or(4);
    let chosen = match space {
        _ if is_buffer => {
            return ElementType::Views(
                [1, 2, 4, 8].map(|bytes| scalar_of_width(shapes, allowed_width(bytes))),
            );
        }
        // Narrow loads are cheap on any unit, and narrow stores are not. But the host rounds an
        // argument's size down to whole elements.
        Some(Space::Local) => widths(|it| it.is_atomic)
            .max()
            .or(widths(|it| it.writes).min().filter(|_| !is_from_host))
            .unwrap_or(narrowest),
        // A large array is in memory, where a narrow store to a word would also need a load.
        _ if object.size > Some(LARGEST_IN_REGISTERS) && usage.narrow_count > usage.wide_count => {
            narrowest
        }
        // Nobody else sees this memory, so bytes are simply merged into words.
        _ if widths(|_| true).any(|width| width >= 4) => narrowest.max(4),
        _ => narrowest,
    };
    ElementType::Single(scalar_of_width(shapes, allowed_width(chosen)))
}

/// The type of every access, if they agree and the object is an array of it.
fn natural(object: &Object, usage: &ObjectUsage) -> Option<Type> {
    let ty = usage.shapes.first()?.ty;
    let size = ty.bytes(0);
    let fits = size.is_power_of_two()
        && usage.shapes.iter().all(|shape| shape.ty == ty && shape.align >= size)
        && object.size.is_none_or(|total| total % size == 0)
        && usage.cleared_in.is_none_or(|unit| unit >= size);
    fits.then_some(ty)
}

/// A float if no access of this width is of anything else, and none is narrower.
fn scalar_of_width(shapes: &[AccessShape], bytes: u32) -> Type {
    let mut lanes =
        shapes.iter().filter(|it| width(it.ty, it.align) <= bytes).map(|it| it.ty.lane());
    match lanes.next() {
        Some(first) if first.bytes(0) == bytes && lanes.all(|lane| lane == first) => first,
        _ => Type::int(bytes),
    }
}
