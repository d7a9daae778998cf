//! Lists of children that share one allocation per tree.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Index;

/// A run of values in a [`Pool`].
pub struct List<T> {
    start: u32,
    len: u32,
    element: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = List { start: 0, len: 0, element: PhantomData };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List::EMPTY
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.len) == (other.start, other.len)
    }
}

impl<T> Eq for List<T> {}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "List({}..{})", self.start, self.start + self.len)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    pub fn alloc(&mut self, values: &[T]) -> List<T> {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(values);
        List { start, len: values.len() as u32, element: PhantomData }
    }
}

impl<T> Pool<T> {
    pub(crate) fn get_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.0[list.start as usize..][..list.len()]
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.0[list.start as usize..][..list.len()]
    }
}

/// Lets a tree be indexed by each kind of id and list that it owns: `field: Id => Output`.
#[macro_export]
macro_rules! index_by {
    ($tree:ty { $($field:ident: $id:ty => $output:ty,)* }) => {
        $(impl std::ops::Index<$id> for $tree {
            type Output = $output;

            #[inline]
            fn index(&self, id: $id) -> &$output {
                &self.$field[id]
            }
        })*
    };
}
