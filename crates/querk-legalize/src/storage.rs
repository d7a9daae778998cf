//! Chooses each object's element type from all of its accesses.

use querk_ir::{Space, Type};

use crate::objects::{Object, Objects};
use crate::usage::{ObjectUsage, Shape, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// One array. A vector is chosen only if every access is of exactly that type.
    Single(Type),
    /// A buffer with one view for each width that is accessed: 1, 2, 4 and 8 bytes.
    Views([Type; 4]),
}

impl Unit {
    /// The element type of an object that has only one.
    pub(crate) fn element(self) -> Type {
        self.view(4)
    }

    /// The element type through which to access pieces of `width` bytes.
    pub(crate) fn view(self, width: u32) -> Type {
        match self {
            Unit::Single(ty) => ty,
            Unit::Views(views) => views[width.ilog2() as usize],
        }
    }
}

/// The widest scalar in which an access of this type and alignment can be made.
pub(crate) fn width(ty: Type, align: u32) -> u32 {
    ty.scalar().bytes().min(align)
}

pub(crate) fn choose_units(objects: &Objects, usage: &Usage) -> Vec<Unit> {
    objects.iter().map(|(id, object)| choose(object, &usage[id])).collect()
}

fn choose(object: &Object, usage: &ObjectUsage) -> Unit {
    let space = object.space();
    if space == Some(Space::Argument) {
        return Unit::Single(Type::I32);
    }
    if let Some(natural) = natural(object, usage) {
        return Unit::Single(natural);
    }
    let shapes = &usage.shapes;
    let widths =
        |keep: fn(&&Shape) -> bool| shapes.iter().filter(keep).map(|it| width(it.ty, it.align));
    let narrowest = widths(|_| true).min().unwrap_or(4);
    let is_from_host = object.size.is_none();
    let chosen = match space {
        Some(Space::Global | Space::Constant) if is_from_host => {
            return Unit::Views([1, 2, 4, 8].map(|bytes| scalar_of_width(shapes, bytes)));
        }
        // Narrow loads are cheap on any unit, and narrow stores are not. But the host rounds an
        // argument's size down to whole elements.
        Some(Space::Local) => widths(|it| it.is_atomic)
            .max()
            .or(widths(|it| it.writes).min().filter(|_| !is_from_host))
            .unwrap_or(narrowest),
        // Nobody else sees this memory, so bytes are simply merged into words.
        _ if widths(|_| true).any(|width| width >= 4) => narrowest.max(4),
        _ => narrowest,
    };
    Unit::Single(scalar_of_width(shapes, chosen))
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
fn scalar_of_width(shapes: &[Shape], bytes: u32) -> Type {
    let mut lanes =
        shapes.iter().filter(|it| width(it.ty, it.align) <= bytes).map(|it| it.ty.lane());
    match lanes.next() {
        Some(first) if first.bytes(0) == bytes && lanes.all(|lane| lane == first) => first,
        _ => Type::int(bytes),
    }
}
