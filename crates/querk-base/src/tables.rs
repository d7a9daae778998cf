//! Tables that a database owns beside its queries' results. Its clones share them, and they are
//! freed with the last clone.

use std::any::Any;
use std::sync::OnceLock;

/// The tables' types belong to the crates above this one, so each is kept in a [`TableSlot`].
///
/// salsa does not see a query read or write them. That is sound because a table only remembers
/// what could be computed again: asking it the same question always gives the same answer.
#[derive(Default)]
pub struct Tables {
    /// The spelling of every name.
    pub names: TableSlot,
    /// The types, the paths of C++ and the overloads of the built-in functions.
    pub types: TableSlot,
    /// The tokens of the editor's buffer that was lexed last.
    pub latest_buffer: TableSlot,
}

/// Room for one table, which is made when it is first used.
#[derive(Default)]
pub struct TableSlot(OnceLock<Box<dyn Any + Send + Sync>>);

impl TableSlot {
    /// Panics if the slot was first used with another type.
    #[inline]
    pub fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        let table = self.0.get_or_init(|| Box::new(T::default()));
        table.downcast_ref().expect("a slot always holds the same type")
    }
}
