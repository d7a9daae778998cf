//! What C++ declares, named by its scopes, its template arguments and its parameters.
//!
//! A [`Qualified`] says nothing of where a thing is declared, so it outlives edits. Like types they
//! are interned for the process, and each has a key from which it can be found again.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use la_arena::Idx;
use querk_syntax::ast::{Reference, Tagged};
use querk_syntax::{ItemKey, Name, sym};
use rustc_hash::FxHashMap;

use crate::types::{QualType, Record, Scalar, Type, TypeKind};

/// A template's argument. Its types are [nominal](QualType::nominal).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Type(QualType),
    Value(i128, Type),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Namespace,
    /// A class or an enum. One that is local or unnamed is known by where it is written.
    Type(Option<(ItemKey, Idx<Tagged>)>),
    /// A conversion function has its result as its one parameter.
    Function {
        params: Box<[QualType]>,
        is_const: bool,
        is_volatile: bool,
    },
    Variable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Parts {
    /// None for the global namespace alone.
    pub(crate) parent: Option<Qualified>,
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) arguments: Option<Box<[Argument]>>,
}

#[derive(Clone, Copy)]
pub struct Qualified(&'static (Parts, Name));

static GLOBAL: (Parts, Name) =
    (Parts { parent: None, name: sym::EMPTY, kind: Kind::Namespace, arguments: None }, sym::EMPTY);

#[derive(Default)]
struct Tables {
    by_parts: FxHashMap<&'static Parts, Qualified>,
    by_key: FxHashMap<Name, Qualified>,
    enums: FxHashMap<(Qualified, Scalar), Type>,
    enum_names: FxHashMap<Type, Qualified>,
}

fn tables() -> MutexGuard<'static, Tables> {
    static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
    TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Qualified {
    pub(crate) const GLOBAL: Qualified = Qualified(&GLOBAL);

    pub(crate) fn child(self, name: Name, kind: Kind, arguments: Option<&[Argument]>) -> Qualified {
        let parts = Parts { parent: Some(self), name, kind, arguments: arguments.map(Box::from) };
        if let Some(&known) = tables().by_parts.get(&parts) {
            return known;
        }
        let key = Name::new(&Spelling { is_key: true }.path(&parts));
        let mut tables = tables();
        let new = *tables
            .by_key
            .entry(key)
            .or_insert_with(|| Qualified(Box::leak(Box::new((parts, key)))));
        tables.by_parts.insert(new.parts(), new);
        new
    }

    /// From the text that an item has for it.
    pub(crate) fn namespace_named(text: Name) -> Qualified {
        let names = text.as_str().split_terminator("::").map(|name| Name::new(name).in_cpp());
        names.fold(Qualified::GLOBAL, |outer, name| outer.child(name, Kind::Namespace, None))
    }

    pub(crate) fn from_key(key: Name) -> Option<Qualified> {
        tables().by_key.get(&key).copied()
    }

    /// That of a namespace is the text that its items have.
    pub(crate) fn key(self) -> Name {
        self.0.1
    }

    pub(crate) fn parts(self) -> &'static Parts {
        &self.0.0
    }

    /// The name in the source.
    pub fn name(self) -> Name {
        self.parts().name
    }

    pub(crate) fn parent(self) -> Qualified {
        self.parts().parent.unwrap_or(Qualified::GLOBAL)
    }

    pub(crate) fn arguments(self) -> &'static [Argument] {
        self.parts().arguments.as_deref().unwrap_or_default()
    }

    pub(crate) fn with_arguments(self, arguments: Option<&[Argument]>) -> Qualified {
        self.parent().child(self.name(), self.parts().kind.clone(), arguments)
    }

    pub(crate) fn is_namespace(self) -> bool {
        self.parts().kind == Kind::Namespace
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(self.parts().kind, Kind::Function { .. })
    }

    pub(crate) fn is_type(self) -> bool {
        matches!(self.parts().kind, Kind::Type(_))
    }

    /// Itself, and then each scope around it.
    pub(crate) fn outwards(self) -> impl Iterator<Item = Qualified> {
        std::iter::successors(Some(self), |it| it.parts().parent)
    }

    pub(crate) fn is_instance(self) -> bool {
        self.outwards().any(|it| it.parts().arguments.is_some())
    }

    /// An enum is its underlying scalar in all but identity.
    pub(crate) fn enum_type(self, underlying: Scalar) -> Type {
        let mut tables = tables();
        let ty =
            *tables.enums.entry((self, underlying)).or_insert_with(|| Type::distinct(underlying));
        tables.enum_names.insert(ty, self);
        ty
    }

    /// The class or enum that `ty` is.
    pub(crate) fn of_type(ty: Type) -> Option<Qualified> {
        match *ty.kind() {
            TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => id.path,
            TypeKind::Scalar(_) if ty.is_enum() => tables().enum_names.get(&ty).copied(),
            _ => None,
        }
    }

    /// With a function's parameters, as in `ns::f<float>(int, float*)`.
    pub fn with_parameters(self) -> String {
        format!("{self}{}", Spelling { is_key: false }.parameters(self.parts()))
    }
}

impl PartialEq for Qualified {
    fn eq(&self, other: &Qualified) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Qualified {}

impl Hash for Qualified {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Debug for Qualified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key().fmt(f)
    }
}

/// As C++ spells it, without a function's parameters.
impl fmt::Display for Qualified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Spelling { is_key: false }.path(self.parts()))
    }
}

/// A key adds to C++'s spelling whatever could differ between two things that are spelled alike.
#[derive(Clone, Copy)]
struct Spelling {
    is_key: bool,
}

impl Spelling {
    fn known(self, path: Qualified) -> String {
        if self.is_key { path.key().to_string() } else { path.to_string() }
    }

    fn path(self, parts: &Parts) -> String {
        let outer = parts.parent.filter(|&parent| parent != Qualified::GLOBAL);
        let mut text = outer.map(|parent| self.known(parent) + "::").unwrap_or_default();
        text += parts.name.as_str();
        if let Some(arguments) = &parts.arguments {
            let arguments: Vec<String> = arguments.iter().map(|&it| self.argument(it)).collect();
            text += &format!("<{}>", arguments.join(", "));
        }
        match parts.kind {
            _ if !self.is_key => {}
            Kind::Namespace => {}
            Kind::Type(None) => text += "{}",
            Kind::Type(Some((item, nth))) => drop(write!(text, "{{{item} {}}}", nth.into_raw())),
            Kind::Function { .. } => text += &self.parameters(parts),
            Kind::Variable => text.insert(0, '&'),
        }
        text
    }

    fn parameters(self, parts: &Parts) -> String {
        let Kind::Function { params, is_const, is_volatile } = &parts.kind else {
            return String::new();
        };
        let params: Vec<String> = params.iter().map(|&param| self.qualified_type(param)).collect();
        let (constant, volatile) =
            (if *is_const { " const" } else { "" }, if *is_volatile { " volatile" } else { "" });
        format!("({}){constant}{volatile}", params.join(", "))
    }

    fn argument(self, argument: Argument) -> String {
        match argument {
            Argument::Type(ty) => self.qualified_type(ty),
            Argument::Value(value, ty) if ty == Type::BOOL => (value != 0).to_string(),
            Argument::Value(value, ty) if self.is_key && ty != Type::INT => {
                format!("({}){value}", self.plain_type(ty))
            }
            Argument::Value(value, _) => value.to_string(),
        }
    }

    fn qualified_type(self, ty: QualType) -> String {
        let mut text = self.plain_type(ty.ty);
        if let Some(reference) = ty.reference {
            text.pop();
            text += if reference == Reference::Lvalue { "&" } else { "&&" };
        }
        text += if ty.is_const { " const" } else { "" };
        text + if ty.is_volatile { " volatile" } else { "" }
    }

    fn plain_type(self, ty: Type) -> String {
        match (ty.kind(), Qualified::of_type(ty)) {
            (TypeKind::Scalar(scalar), Some(path)) if self.is_key => {
                format!("{}:{}", path.key(), scalar.name())
            }
            (_, Some(path)) => self.known(path),
            _ if let Some(name) = ty.twin_name() => name.to_owned(),
            _ if ty.is_nullptr() => ty.to_string(),
            (TypeKind::Pointer(pointer), _) => self.qualified_type(pointer.pointee) + "*",
            (&TypeKind::Array { element, len }, _) => {
                let len = len.map(|len| len.to_string()).unwrap_or_default();
                format!("{}[{len}]", self.plain_type(element))
            }
            (TypeKind::Scalar(Scalar::Half), _) => "_Float16".to_owned(),
            (TypeKind::Scalar(scalar), _) if scalar.name().starts_with('u') => {
                format!("unsigned {}", scalar.signed().name())
            }
            _ => ty.to_string(),
        }
    }
}
