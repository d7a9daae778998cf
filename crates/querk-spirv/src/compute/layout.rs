//! Where the parts of a type lie in memory.
//!
//! A type's decorations decide, where it has them. Memory that the host cannot see has none, and
//! there each part follows the one before it, aligned as its scalars are.

use std::ops::Range;
use std::sync::Arc;

use querk_ir::Type;

pub(super) const POINTER_BYTES: u32 = 8;

#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// An array whose length the host decides counts as empty.
    pub size: u32,
    pub(super) align: u32,
    pub(super) leaf_count: u32,
    pub shape: Shape,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Shape {
    /// A number, a pointer or a storage image. Only in a row-major matrix are a vector's lanes
    /// further apart than their size.
    Leaf {
        ty: Type,
        lane_stride: u32,
    },
    /// Also a matrix, whose elements are its columns.
    Array {
        element: Arc<Layout>,
        stride: u32,
        length: Option<u32>,
    },
    Struct(Vec<Member>),
    /// `void`, and handles such as samplers, through which nothing can be written.
    Nothing,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub layout: Arc<Layout>,
}

#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) ty: Type,
    pub(super) offset: u32,
    pub(super) lane_stride: u32,
}

impl Layout {
    pub(super) fn nothing() -> Arc<Layout> {
        Arc::new(Layout { size: 0, align: 1, leaf_count: 0, shape: Shape::Nothing })
    }

    pub(super) fn leaf(ty: Type) -> Arc<Layout> {
        let (size, align) = (ty.bytes(POINTER_BYTES), ty.lane().bytes(POINTER_BYTES));
        let shape = Shape::Leaf { ty, lane_stride: align };
        Arc::new(Layout { size, align, leaf_count: 1, shape })
    }

    /// `None` if it takes 4 GiB or more, as for the others.
    pub(super) fn array(
        element: Arc<Layout>,
        stride: Option<u32>,
        length: Option<u32>,
    ) -> Option<Arc<Layout>> {
        let (stride, count) = (stride.unwrap_or(element.size), length.unwrap_or(0));
        let last_end = match count.checked_sub(1) {
            Some(last) => last.checked_mul(stride)?.checked_add(element.size)?,
            None => 0,
        };
        Some(Arc::new(Layout {
            size: stride.checked_mul(count)?.max(last_end),
            align: element.align,
            leaf_count: element.leaf_count.saturating_mul(count),
            shape: Shape::Array { element, stride, length },
        }))
    }

    /// Each member has a name, its offset if it is decorated with one, and a layout.
    pub(super) fn record(parts: Vec<(String, Option<u32>, Arc<Layout>)>) -> Option<Arc<Layout>> {
        let (mut end, mut align, mut leaf_count, mut members) = (0u32, 1, 0u32, Vec::new());
        for (name, offset, layout) in parts {
            let offset = offset.or(end.checked_next_multiple_of(layout.align))?;
            end = end.max(offset.checked_add(layout.size)?);
            align = align.max(layout.align);
            leaf_count = leaf_count.saturating_add(layout.leaf_count);
            members.push(Member { name, offset, layout });
        }
        let size = end.checked_next_multiple_of(align)?;
        Some(Arc::new(Layout { size, align, leaf_count, shape: Shape::Struct(members) }))
    }

    /// A matrix, or an array of them, as the struct that holds it decorates it.
    pub(super) fn with_matrix_stride(&self, apart: u32, is_row_major: bool) -> Option<Arc<Layout>> {
        let Shape::Array { ref element, stride, length } = self.shape else { return None };
        match element.shape {
            Shape::Leaf { ty, lane_stride } if is_row_major => {
                let size =
                    apart.checked_mul(u32::from(ty.lanes()) - 1)?.checked_add(lane_stride)?;
                let column =
                    Layout { size, shape: Shape::Leaf { ty, lane_stride: apart }, ..**element };
                Layout::array(Arc::new(column), Some(lane_stride), length)
            }
            Shape::Leaf { .. } => Layout::array(element.clone(), Some(apart), length),
            _ => Layout::array(
                element.with_matrix_stride(apart, is_row_major)?,
                Some(stride),
                length,
            ),
        }
    }

    /// Its type, if it is one leaf.
    pub(super) fn ty(&self) -> Option<Type> {
        if let Shape::Leaf { ty, .. } = self.shape { Some(ty) } else { None }
    }

    pub(super) fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.add_leaves(0, &mut leaves);
        leaves
    }

    pub(super) fn leaf_types(&self) -> impl Iterator<Item = Type> + use<> {
        self.leaves().into_iter().map(|leaf| leaf.ty)
    }

    fn add_leaves(&self, offset: u32, leaves: &mut Vec<Leaf>) {
        match &self.shape {
            _ if self.leaf_count == 0 => {}
            &Shape::Leaf { ty, lane_stride } => leaves.push(Leaf { ty, offset, lane_stride }),
            Shape::Array { element, stride, length } => (0..length.unwrap_or(0))
                .for_each(|at| element.add_leaves(offset + at * stride, leaves)),
            Shape::Struct(members) => {
                members.iter().for_each(|it| it.layout.add_leaves(offset + it.offset, leaves))
            }
            Shape::Nothing => {}
        }
    }

    /// A member or an element of a value, and which of the value's leaves are its own.
    pub(super) fn part(&self, index: u32) -> Option<(&Layout, Range<usize>)> {
        let count = |layout: &Layout| layout.leaf_count as usize;
        let (part, start) = match &self.shape {
            Shape::Array { element, length, .. } if index < (*length)? => {
                (element, index as usize * count(element))
            }
            Shape::Struct(members) => {
                let earlier = members.iter().take(index as usize).map(|it| count(&it.layout));
                (&members.get(index as usize)?.layout, earlier.sum())
            }
            _ => return None,
        };
        Some((part, start..start + count(part)))
    }
}
