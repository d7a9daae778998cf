//! The things that one kernel's pointers, images and samplers can designate.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use querk_ir::{Space, Symbol, Type, Value};
use querk_target::Target;
use rustc_hash::FxBuildHasher;

use crate::data::BufferKind;

/// Numbered in the order in which the code mentions them. The number is also the tag that tells
/// objects apart at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub(crate) u32);

impl ObjectId {
    pub(crate) const NULL: ObjectId = ObjectId(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKind {
    Null,
    /// What the kernel's parameter of this ordinal designates, or holds by value.
    Param(u32),
    Global(Symbol),
    /// A buffer of the module, with all the globals in it.
    Data(BufferKind),
    /// An `alloca` of the function at this position in the program. There is no recursion, so one
    /// object serves every call.
    Alloca(usize, Value),
    LiteralSampler(u32),
    PrintfBuffer,
    /// All the memory that device addresses reach.
    Physical,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    /// The type of a value that designates it. For memory, this gives its home address space.
    pub(crate) handle: Type,
    /// Unknown if the host decides it.
    pub(crate) size: Option<u32>,
    /// A pointer to it is kept in memory or as an integer, so it needs an address.
    pub(crate) escapes: bool,
}

impl Object {
    /// Whether it is the host's memory, which can have views of several types.
    pub(crate) fn is_buffer(&self) -> bool {
        self.size.is_none() && matches!(self.space(), Some(Space::Global | Space::Constant))
    }

    pub(crate) fn space(&self) -> Option<Space> {
        self.handle.space()
    }
}

pub(crate) struct Objects(IndexMap<ObjectKind, Object, FxBuildHasher>);

impl Objects {
    pub(crate) fn new() -> Objects {
        let mut objects = Objects(IndexMap::default());
        objects.add(ObjectKind::Null, Type::Void, Some(0));
        objects
    }

    pub(crate) fn add(&mut self, kind: ObjectKind, handle: Type, size: Option<u32>) -> ObjectId {
        let entry = self.0.entry(kind);
        let id = ObjectId(entry.index() as u32);
        entry.or_insert(Object { handle, size, escapes: false });
        id
    }

    pub(crate) fn find(&self, kind: &ObjectKind) -> Option<ObjectId> {
        self.0.get_index_of(kind).map(|index| ObjectId(index as u32))
    }

    pub(crate) fn kind(&self, id: ObjectId) -> &ObjectKind {
        self.0.get_index(id.index()).expect("the id is of this table").0
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(self.0.values())
    }

    /// Whether a valid value of type `handle` can designate the object.
    pub(crate) fn admits(&self, id: ObjectId, handle: Type) -> bool {
        match (handle, self[id].handle) {
            (Type::Ptr(Space::Constant), _)
                if matches!(self.kind(id), ObjectKind::Physical | ObjectKind::Data(_)) =>
            {
                true
            }
            (Type::Ptr(space), Type::Ptr(home)) => space.reaches(home),
            (handle, own) => handle == own,
        }
    }

    pub(crate) fn is_buffer_argument(&self, id: ObjectId) -> bool {
        matches!(self.kind(id), ObjectKind::Param(_))
            && matches!(self[id].space(), Some(Space::Global | Space::Constant))
    }

    /// Whether it is an argument in a storage buffer, whose length the kernel can ask.
    pub(crate) fn is_storage_argument(&self, id: ObjectId, target: &Target) -> bool {
        let is_uniform =
            target.host.constant_arguments_are_uniform && self[id].space() == Some(Space::Constant);
        self.is_buffer_argument(id) && !is_uniform
    }
}

impl Index<ObjectId> for Objects {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.0[id.index()]
    }
}

impl IndexMut<ObjectId> for Objects {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.0[id.index()]
    }
}
