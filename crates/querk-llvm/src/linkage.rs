//! Which other modules can see a definition.

use crate::tokens::LlvmToken;

/// In rising order of its claim on a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    Internal,
    /// Several modules may define it, and any one of them serves for all.
    Weak,
    External,
}

impl Linkage {
    /// `words` stand before the type of a function or a variable.
    pub(crate) fn of(words: &[LlvmToken<'_>]) -> Linkage {
        let stated = words.iter().find_map(|word| match word.text {
            "private" | "internal" => Some(Linkage::Internal),
            "linkonce"
            | "linkonce_odr"
            | "weak"
            | "weak_odr"
            | "common"
            | "available_externally" => Some(Linkage::Weak),
            _ => None,
        });
        stated.unwrap_or(Linkage::External)
    }

    /// clang makes every C++ kernel external so that the host can find it, even one that is
    /// `static` or an instance of a template. Only its name still tells them apart: what is internal
    /// has an `L` before the length of its name, or is in the unnamed namespace. Another name that
    /// looks so merely keeps a kernel for each module.
    pub(crate) fn of_kernel(self, symbol: &str) -> Linkage {
        let has_mark = |pair: &[u8]| pair[0] == b'L' && pair[1].is_ascii_digit();
        match symbol.starts_with("_Z") {
            true if symbol.contains("_GLOBAL__N_")
                || symbol.as_bytes().windows(2).any(has_mark) =>
            {
                Linkage::Internal
            }
            true => self.min(Linkage::Weak),
            false => self,
        }
    }
}
