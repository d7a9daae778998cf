//! Reads of strings and constant tables.

use querk_ir::{Symbol, Value};

use super::FunctionReader;

impl FunctionReader<'_, '_> {
    /// The same place in the constant's twin, if there is one.
    pub(super) fn for_reading(&mut self, pointer: Value) -> Value {
        let has_twin = |name: &str| self.globals.contains_key(&Symbol::twin(name));
        self.b.in_twin(pointer, &has_twin).unwrap_or(pointer)
    }
}
