//! What C++ declares, named by its scopes, its template arguments and its parameters.
//!
//! A [`Qualified`] says nothing of where a thing is declared, so it outlives edits. Like types they
//! are interned in the database, and each has a key from which it can be found again.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Mutex;

use la_arena::Idx;
use querk_base::Db;
use querk_syntax::ast::{Reference, Tagged};
use querk_syntax::{ItemKey, Name, sym};
use rustc_hash::FxHashMap;

use crate::table::{SemanticTables, lock};
use crate::types::{QualType, Record, Scalar, Type, TypeKind};

/// A template's argument. Its types are [nominal](QualType::nominal).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TemplateArgument {
    Type(QualType),
    Value(i128, Type),
    /// A class template, a function or a namespace.
    Entity(Qualified),
    /// The path's own arguments are the elements.
    Pack(Qualified),
}

impl TemplateArgument {
    pub(crate) fn pack(db: &dyn Db, elements: &[TemplateArgument]) -> TemplateArgument {
        TemplateArgument::Pack(Qualified::GLOBAL.child(
            db,
            sym::ELLIPSIS,
            Kind::Type(None),
            Some(elements),
        ))
    }

    /// The arguments as they are written, with each pack's elements in its place.
    pub(crate) fn flattened(db: &dyn Db, arguments: &[TemplateArgument]) -> Vec<TemplateArgument> {
        let mut flat = Vec::with_capacity(arguments.len());
        for &argument in arguments {
            match argument {
                TemplateArgument::Pack(pack) => flat.extend(pack.arguments(db)),
                _ => flat.push(argument),
            }
        }
        flat
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Namespace,
    /// A class or an enum. One that is local or unnamed is known by where it is written.
    Type(Option<WrittenType>),
    /// A conversion function has its result as its one parameter.
    Function {
        params: Box<[QualType]>,
        is_const: bool,
        is_volatile: bool,
        reference: Option<Reference>,
    },
    /// As a template's argument, it names an alias template or a set of overloads instead.
    Variable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WrittenType {
    pub(crate) item: ItemKey,
    pub(crate) id: Idx<Tagged>,
    /// What it takes from the blocks around it, outermost first.
    pub(crate) surroundings: Box<[BlockName]>,
}

/// What a block declares, in a form that means the same outside its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BlockName {
    /// A type, a constant or a namespace.
    Alias(Name, TemplateArgument),
    /// A variable, with its declared type.
    Variable(Name, QualType),
    /// `using scope::name;`
    Using(Name, Qualified),
    UsingNamespace(Qualified),
}

impl Kind {
    /// A function without qualifiers.
    pub(crate) fn function(params: &[QualType]) -> Kind {
        Kind::Function {
            params: params.into(),
            is_const: false,
            is_volatile: false,
            reference: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Parts {
    /// None for the global namespace alone.
    pub(crate) parent: Option<Qualified>,
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) arguments: Option<Box<[TemplateArgument]>>,
}

/// Two paths are the same exactly if their keys are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    key: Name,
    /// Into [`PathTable::parts`], or none for the global namespace.
    index: Option<NonZeroU32>,
}

static GLOBAL: Parts =
    Parts { parent: None, name: sym::EMPTY, kind: Kind::Namespace, arguments: None };

#[derive(Default)]
pub(crate) struct PathTable {
    /// A path's index counts from one.
    parts: boxcar::Vec<Parts>,
    by_key: Mutex<FxHashMap<Name, Qualified>>,
    /// Spares spelling out the key again.
    by_parts: Mutex<FxHashMap<Parts, Qualified>>,
}

impl Qualified {
    pub(crate) const GLOBAL: Qualified = Qualified { key: sym::EMPTY, index: None };

    pub(crate) fn child(
        self,
        db: &dyn Db,
        name: Name,
        kind: Kind,
        arguments: Option<&[TemplateArgument]>,
    ) -> Qualified {
        let table = &SemanticTables::of(db).paths;
        let parts = Parts { parent: Some(self), name, kind, arguments: arguments.map(Box::from) };
        if let Some(&known) = lock(&table.by_parts).get(&parts) {
            return known;
        }
        let key = Name::new(db, &Spelling { db, is_key: true }.path(&parts));
        if key == sym::EMPTY {
            return Qualified::GLOBAL;
        }
        let path = *lock(&table.by_key).entry(key).or_insert_with(|| Qualified {
            key,
            index: NonZeroU32::new(table.parts.push(parts.clone()) as u32 + 1),
        });
        lock(&table.by_parts).insert(parts, path);
        path
    }

    /// From the text that an item has for it.
    pub(crate) fn namespace_named(db: &dyn Db, text: Name) -> Qualified {
        let names = text.text(db).split_terminator("::").map(|name| Name::new(db, name).in_cpp());
        names.fold(Qualified::GLOBAL, |outer, name| outer.child(db, name, Kind::Namespace, None))
    }

    pub(crate) fn from_key(db: &dyn Db, key: Name) -> Option<Qualified> {
        lock(&SemanticTables::of(db).paths.by_key).get(&key).copied()
    }

    /// That of a namespace is the text that its items have.
    pub(crate) fn key(self) -> Name {
        self.key
    }

    pub(crate) fn parts(self, db: &dyn Db) -> &Parts {
        self.index
            .map_or(&GLOBAL, |index| &SemanticTables::of(db).paths.parts[index.get() as usize - 1])
    }

    /// The name in the source.
    pub fn name(self, db: &dyn Db) -> Name {
        self.parts(db).name
    }

    pub(crate) fn parent(self, db: &dyn Db) -> Qualified {
        self.parts(db).parent.unwrap_or(Qualified::GLOBAL)
    }

    pub(crate) fn arguments(self, db: &dyn Db) -> &[TemplateArgument] {
        self.parts(db).arguments.as_deref().unwrap_or_default()
    }

    pub(crate) fn with_arguments(
        self,
        db: &dyn Db,
        arguments: Option<&[TemplateArgument]>,
    ) -> Qualified {
        self.parent(db).child(db, self.name(db), self.parts(db).kind.clone(), arguments)
    }

    pub(crate) fn is_namespace(self, db: &dyn Db) -> bool {
        self.parts(db).kind == Kind::Namespace
    }

    pub(crate) fn is_function(self, db: &dyn Db) -> bool {
        matches!(self.parts(db).kind, Kind::Function { .. })
    }

    pub(crate) fn is_type(self, db: &dyn Db) -> bool {
        matches!(self.parts(db).kind, Kind::Type(_))
    }

    /// Itself, and then each scope around it.
    pub(crate) fn outwards(self, db: &dyn Db) -> impl Iterator<Item = Qualified> {
        std::iter::successors(Some(self), move |it| it.parts(db).parent)
    }

    pub(crate) fn is_instance(self, db: &dyn Db) -> bool {
        self.outwards(db).any(|it| it.parts(db).arguments.is_some())
    }

    /// The class or enum that `ty` is.
    pub(crate) fn of_type(db: &dyn Db, ty: Type) -> Option<Qualified> {
        match *ty.kind(db) {
            TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => id.path,
            _ => ty.enum_path(db),
        }
    }

    /// With a function's parameters, as in `ns::f<float>(int, float*)`.
    pub fn with_parameters(self, db: &dyn Db) -> String {
        format!("{}{}", self.display(db), Spelling { db, is_key: false }.parameters(self.parts(db)))
    }

    /// As C++ spells it, without a function's parameters.
    pub fn display(self, db: &dyn Db) -> impl fmt::Display {
        Spelling { db, is_key: false }.path(self.parts(db))
    }
}

/// A key adds to C++'s spelling whatever could differ between two things that are spelled alike.
#[derive(Clone, Copy)]
struct Spelling<'db> {
    db: &'db dyn Db,
    is_key: bool,
}

impl Spelling<'_> {
    fn known(self, path: Qualified) -> String {
        if self.is_key {
            path.key().text(self.db).to_owned()
        } else {
            self.path(path.parts(self.db))
        }
    }

    fn path(self, parts: &Parts) -> String {
        let outer = parts.parent.filter(|&parent| parent != Qualified::GLOBAL);
        let mut text = outer.map(|parent| self.known(parent) + "::").unwrap_or_default();
        match parts.parent.filter(|_| parts.name == sym::DESTRUCTOR) {
            Some(class) => text.extend(["~", class.name(self.db).text(self.db)]),
            None => text += parts.name.text(self.db),
        }
        if let Some(arguments) = &parts.arguments {
            let arguments = match self.is_key {
                true => arguments.to_vec(),
                false => TemplateArgument::flattened(self.db, arguments),
            };
            let arguments: Vec<String> = arguments.iter().map(|&it| self.argument(it)).collect();
            text += &format!("<{}>", arguments.join(", "));
        }
        match &parts.kind {
            _ if !self.is_key => {}
            Kind::Namespace => {}
            Kind::Type(None) => text += "{}",
            Kind::Type(Some(WrittenType { item, id, surroundings })) => {
                let names: String = surroundings.iter().map(|&it| self.block_name(it)).collect();
                text += &format!("{{{} {}{names}}}", item.text(self.db), id.into_raw());
            }
            Kind::Function { .. } => text += &self.parameters(parts),
            Kind::Variable => text.insert(0, '&'),
        }
        text
    }

    fn block_name(self, declared: BlockName) -> String {
        match declared {
            BlockName::Alias(name, meaning) => {
                format!("; {} = {}", name.text(self.db), self.argument(meaning))
            }
            BlockName::Variable(name, ty) => {
                format!("; {}: {}", name.text(self.db), self.qualified_type(ty))
            }
            BlockName::Using(name, scope) => {
                format!("; using {}::{}", self.known(scope), name.text(self.db))
            }
            BlockName::UsingNamespace(namespace) => format!("; using {}", self.known(namespace)),
        }
    }

    fn parameters(self, parts: &Parts) -> String {
        let Kind::Function { params, is_const, is_volatile, reference } = &parts.kind else {
            return String::new();
        };
        let params: Vec<String> = params.iter().map(|&param| self.qualified_type(param)).collect();
        let (constant, volatile) =
            (if *is_const { " const" } else { "" }, if *is_volatile { " volatile" } else { "" });
        let reference =
            reference.map_or("", |it| if it == Reference::Lvalue { " &" } else { " &&" });
        format!("({}){constant}{volatile}{reference}", params.join(", "))
    }

    fn argument(self, argument: TemplateArgument) -> String {
        match argument {
            TemplateArgument::Type(ty) => self.qualified_type(ty),
            TemplateArgument::Value(value, ty) if ty == Type::BOOL => (value != 0).to_string(),
            TemplateArgument::Value(value, ty)
                if ty.callee(self.db).is_some()
                    && let Some(path) = Qualified::at_address(self.db, value as u64) =>
            {
                self.known(path)
            }
            TemplateArgument::Value(value, ty) if self.is_key && ty != Type::INT => {
                format!("({}){value}", self.plain_type(ty))
            }
            TemplateArgument::Value(value, _) => value.to_string(),
            TemplateArgument::Entity(path) | TemplateArgument::Pack(path) => self.known(path),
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
        match (ty.kind(self.db), Qualified::of_type(self.db, ty)) {
            _ if let Some(pointer) = ty.as_member_pointer(self.db) => {
                format!(
                    "{} {}::*",
                    self.qualified_type(pointer.member),
                    self.plain_type(pointer.class)
                )
            }
            (TypeKind::Function(function), _) => {
                let params: Vec<String> =
                    function.params.iter().map(|&it| self.qualified_type(it)).collect();
                let qualifier = if function.is_const { " const" } else { "" };
                format!(
                    "{}({}){qualifier}",
                    self.qualified_type(function.result),
                    params.join(", ")
                )
            }
            (TypeKind::Scalar(scalar), Some(path)) if self.is_key => {
                format!("{}:{}", path.key().text(self.db), scalar.name())
            }
            (_, Some(path)) => self.known(path),
            _ if let Some(name) = ty.twin_name() => name.to_owned(),
            _ if ty.is_nullptr(self.db) => ty.display(self.db).to_string(),
            (TypeKind::Pointer(pointer), _) => self.qualified_type(pointer.pointee) + "*",
            (&TypeKind::Array { element, len }, _) => {
                let len = len.map(|len| len.to_string()).unwrap_or_default();
                format!("{}[{len}]", self.plain_type(element))
            }
            (TypeKind::Scalar(Scalar::Half), _) => "_Float16".to_owned(),
            (TypeKind::Scalar(scalar), _) if scalar.name().starts_with('u') => {
                format!("unsigned {}", scalar.signed().name())
            }
            _ => ty.display(self.db).to_string(),
        }
    }
}
