//! The names of functions and globals, and what kind of thing each one names.
//!
//! A symbol has a *spelling*, which the text form and a module's debug names show, and a *kind*,
//! which is what code asks about. This module alone knows how a kind is spelled. No spelling of a
//! generated symbol is an identifier, so none can clash with a name in the source.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use smol_str::{SmolStr, format_smolstr};

use crate::Scalar;

/// The name of a function or a global. It is made from the source's names and from no address or
/// counter, so it stays the same across edits. It is unique within a module.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    spelling: SmolStr,
    tag: SymbolTag,
    /// Among linked units, the position of the one that defines it. The spelling ends in `@n`.
    unit: Option<u32>,
}

/// What a [`Symbol`] names. The examples are spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind<'a> {
    /// A function or variable of the source, by the key that its front end gives it: `saxpy`.
    Source(&'a str),
    /// A function or table of the built-in library, for `float` or `double`: `querk.sin.float`.
    Library { name: &'a str, precision: Scalar },
    /// A `local` variable that a function declares: `reduce::tile`. If `n` earlier ones in the
    /// function have the same name, it is `reduce::tile#n`.
    Local { function: &'a str },
    /// The copy in the constant space of one of the source's globals: `table#constant`.
    Twin { original: &'a str },
    /// The work-group memory that `work_group_*` functions exchange values through: `.scratch4`.
    Scratch { slot_bytes: u32 },
    /// A format for an OpenCL driver's `printf`: `.format %d`.
    Format { text: &'a str },
    /// A function, variable or specialization constant of an imported module, by its id: `42`.
    Imported { id: u32 },
}

/// A [`SymbolKind`] without its texts, which are parts of the spelling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum SymbolTag {
    #[default]
    Source,
    Library {
        precision: Scalar,
    },
    Local {
        function_len: u32,
    },
    Twin,
    Scratch {
        slot_bytes: u32,
    },
    Format,
    Imported {
        id: u32,
    },
}

const LIBRARY_PREFIX: &str = "querk.";
const TWIN_SUFFIX: &str = "#constant";
const SCRATCH_PREFIX: &str = ".scratch";
const FORMAT_PREFIX: &str = ".format ";

fn precision_suffix(precision: Scalar) -> &'static str {
    if precision == Scalar::F64 { ".double" } else { ".float" }
}

impl Symbol {
    /// A symbol of [`SymbolKind::Source`], whatever its spelling.
    pub fn new(key: impl AsRef<str>) -> Symbol {
        Symbol::tagged(SmolStr::new(key), SymbolTag::Source)
    }

    /// As [`Symbol::new`], without copying the text.
    pub const fn new_static(key: &'static str) -> Symbol {
        Symbol::tagged(SmolStr::new_static(key), SymbolTag::Source)
    }

    const fn tagged(spelling: SmolStr, tag: SymbolTag) -> Symbol {
        Symbol { spelling, tag, unit: None }
    }

    /// `precision` is [`Scalar::F32`] or [`Scalar::F64`].
    pub fn library(name: &str, precision: Scalar) -> Symbol {
        debug_assert!(matches!(precision, Scalar::F32 | Scalar::F64));
        let spelling = format_smolstr!("{LIBRARY_PREFIX}{name}{}", precision_suffix(precision));
        Symbol::tagged(spelling, SymbolTag::Library { precision })
    }

    /// `earlier` counts the function's earlier `local` variables of the same name.
    pub fn local(function: &str, variable: &str, earlier: u32) -> Symbol {
        let spelling = match earlier {
            0 => format_smolstr!("{function}::{variable}"),
            _ => format_smolstr!("{function}::{variable}#{earlier}"),
        };
        Symbol::tagged(spelling, SymbolTag::Local { function_len: function.len() as u32 })
    }

    pub fn twin(original: &str) -> Symbol {
        Symbol::tagged(format_smolstr!("{original}{TWIN_SUFFIX}"), SymbolTag::Twin)
    }

    pub fn scratch(slot_bytes: u32) -> Symbol {
        Symbol::tagged(
            format_smolstr!("{SCRATCH_PREFIX}{slot_bytes}"),
            SymbolTag::Scratch { slot_bytes },
        )
    }

    pub fn format(text: &str) -> Symbol {
        Symbol::tagged(format_smolstr!("{FORMAT_PREFIX}{text}"), SymbolTag::Format)
    }

    pub fn imported(id: u32) -> Symbol {
        Symbol::tagged(format_smolstr!("{id}"), SymbolTag::Imported { id })
    }

    /// Reads a symbol of the text form. A `local` variable, and any symbol of a linked unit, comes
    /// back as one of the source, since only a front end could tell them apart.
    pub(crate) fn from_spelling(spelling: &str) -> Symbol {
        let library = |precision| {
            let name = spelling.strip_prefix(LIBRARY_PREFIX)?;
            Some(Symbol::library(name.strip_suffix(precision_suffix(precision))?, precision))
        };
        let scratch = || spelling.strip_prefix(SCRATCH_PREFIX)?.parse().ok().map(Symbol::scratch);
        library(Scalar::F32)
            .or_else(|| library(Scalar::F64))
            .or_else(scratch)
            .or_else(|| spelling.parse().ok().map(Symbol::imported))
            .or_else(|| spelling.strip_prefix(FORMAT_PREFIX).map(Symbol::format))
            .or_else(|| spelling.strip_suffix(TWIN_SUFFIX).map(Symbol::twin))
            .unwrap_or_else(|| Symbol::new(spelling))
    }

    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    pub fn kind(&self) -> SymbolKind<'_> {
        let text = self.spelling_in_own_unit();
        match self.tag {
            SymbolTag::Source => SymbolKind::Source(text),
            SymbolTag::Library { precision } => {
                let end = text.len() - precision_suffix(precision).len();
                SymbolKind::Library { name: &text[LIBRARY_PREFIX.len()..end], precision }
            }
            SymbolTag::Local { function_len } => {
                SymbolKind::Local { function: &text[..function_len as usize] }
            }
            SymbolTag::Twin => {
                SymbolKind::Twin { original: &text[..text.len() - TWIN_SUFFIX.len()] }
            }
            SymbolTag::Scratch { slot_bytes } => SymbolKind::Scratch { slot_bytes },
            SymbolTag::Format => SymbolKind::Format { text: &text[FORMAT_PREFIX.len()..] },
            SymbolTag::Imported { id } => SymbolKind::Imported { id },
        }
    }

    /// What the source calls it, without the marks that tell it from others of that name. A front
    /// end's key may have three: the `owner/` of a static, an overload's `(parameters)`, and `#n`.
    /// A name of C++ is not demangled here.
    pub fn source_name(&self) -> &str {
        let marked = match self.kind() {
            SymbolKind::Source(key) | SymbolKind::Twin { original: key } => {
                key.rsplit_once('/').map_or(key, |(_owner, own)| own)
            }
            SymbolKind::Local { function } => {
                &self.spelling_in_own_unit()[function.len() + "::".len()..]
            }
            SymbolKind::Library { name, .. } => return name,
            SymbolKind::Scratch { .. }
            | SymbolKind::Format { .. }
            | SymbolKind::Imported { .. } => {
                return self.spelling_in_own_unit();
            }
        };
        marked.split_once(['(', '#']).map_or(marked, |(name, _)| name)
    }

    pub fn is_library(&self) -> bool {
        matches!(self.tag, SymbolTag::Library { .. })
    }

    /// The symbol as linked units know it, if the one at `position` defines it. Two units may each
    /// have a `static` function of one name, and this keeps them apart.
    pub fn in_unit(&self, position: u32) -> Symbol {
        let spelling = format_smolstr!("{}@{position}", self.spelling_in_own_unit());
        Symbol { spelling, tag: self.tag, unit: Some(position) }
    }

    /// The position that [`Symbol::in_unit`] was given.
    pub fn unit(&self) -> Option<u32> {
        self.unit
    }

    /// The inverse of [`Symbol::in_unit`].
    pub fn without_unit(&self) -> Symbol {
        match self.unit {
            Some(_) => Symbol::tagged(self.spelling_in_own_unit().into(), self.tag),
            None => self.clone(),
        }
    }

    fn spelling_in_own_unit(&self) -> &str {
        let digits = |position: u32| position.checked_ilog10().map_or(1, |it| it as usize + 1);
        let suffix_len = self.unit.map_or(0, |position| "@".len() + digits(position));
        &self.spelling[..self.spelling.len() - suffix_len]
    }
}

/// Symbols of one spelling hardly ever differ in kind, so the spelling is enough to hash.
impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.spelling.hash(state);
    }
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        &self.spelling
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.spelling, f)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.spelling, f)
    }
}

impl<T: Into<SmolStr>> From<T> for Symbol {
    fn from(key: T) -> Symbol {
        Symbol::tagged(key.into(), SymbolTag::Source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_name_has_no_marks() {
        for symbol in [
            Symbol::new("x"),
            Symbol::new("x(int,float)"),
            Symbol::new("f(int)/x#1"),
            Symbol::twin("f/x"),
            Symbol::local("f(int)", "x", 2),
            Symbol::library("x", Scalar::F32),
        ] {
            assert_eq!([symbol.source_name(), symbol.in_unit(3).source_name()], ["x", "x"]);
        }
    }

    #[test]
    fn a_symbol_keeps_its_kind_in_any_unit() {
        let precision = Scalar::F64;
        let cases = [
            (Symbol::new("f"), "f", SymbolKind::Source("f")),
            (Symbol::new("querk.a.float"), "querk.a.float", SymbolKind::Source("querk.a.float")),
            (
                Symbol::library("sin", precision),
                "querk.sin.double",
                SymbolKind::Library { name: "sin", precision },
            ),
            (Symbol::local("n::k", "t", 2), "n::k::t#2", SymbolKind::Local { function: "n::k" }),
            (Symbol::twin("t"), "t#constant", SymbolKind::Twin { original: "t" }),
            (Symbol::scratch(8), ".scratch8", SymbolKind::Scratch { slot_bytes: 8 }),
            (Symbol::format("a@1"), ".format a@1", SymbolKind::Format { text: "a@1" }),
        ];
        for (symbol, spelling, kind) in cases {
            assert_eq!((symbol.as_str(), symbol.kind(), symbol.unit()), (spelling, kind, None));
            for position in [0, 9, 10, 1234] {
                let linked = symbol.in_unit(position);
                assert_eq!(linked.as_str(), format!("{spelling}@{position}"));
                assert_eq!((linked.kind(), linked.unit()), (kind, Some(position)));
                assert_eq!(linked.without_unit(), symbol);
            }
        }
    }
}
