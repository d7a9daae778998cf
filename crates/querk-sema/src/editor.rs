//! What an editor asks about names. A compile runs none of it.

use querk_base::{Db, Unit};
use querk_syntax::ast::TagKind;
use querk_syntax::{Declarer, Item, ItemKey, Name, NameKind, is_cpp, scope};

pub use crate::builtins::{BuiltinForm, forms as builtin_forms};
use crate::entities::{Entity, declarations};
use crate::heads::{Signature, SourceFunctionKey};
use crate::qualified::Qualified;
use crate::types::{Field, QualType, Record, RecordId, Type, TypeKind};
use crate::{check, fold};

/// What checking one item finds out about its names. Tokens count from the start of the item.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// By token, and at most one for each.
    pub mentions: Vec<Mention>,
    /// Each `.` and `->`, with the type whose member it selects.
    pub receivers: Vec<(usize, Type)>,
    /// The functions that the item declares, at any scope.
    pub signatures: Vec<Signature>,
    /// In C++, the names that may mean something other than their mention says, or have none and may
    /// still mean something that the unit declares.
    pub unsure: Vec<usize>,
    /// In C++, each name of a function, with all the overloads that it could stand for.
    pub overloads: Vec<(usize, Vec<Referent>)>,
    /// Each `.`, `->` and `::` of C++, with what it looks into.
    pub(crate) scopes: Vec<(usize, Qualified)>,
    /// Each brace of C++, with the classes whose members are in scope after it, innermost first.
    pub(crate) enclosing_classes: Vec<(usize, Vec<Qualified>)>,
}

impl Facts {
    pub fn mention_at(&self, token: usize) -> Option<&Mention> {
        let index = self.mentions.binary_search_by_key(&token, |mention| mention.token);
        index.ok().map(|index| &self.mentions[index])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub token: usize,
    pub name: Name,
    pub referent: Referent,
    pub meaning: Meaning,
    pub is_declaration: bool,
}

/// Equal for all the mentions of one thing in a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// Whatever a function declares, by the token that declares it.
    Local(ItemKey, usize),
    Label(ItemKey, Name),
    /// A variable, typedef or enumerator at file scope.
    Global(Name),
    Function(SourceFunctionKey),
    Tag(Name),
    Field(RecordId, Name),
    /// What C++ declares outside functions, by the token that declares it.
    Declared(ItemKey, usize),
    /// A built-in function or type, or a swizzle.
    Language(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// `value` holds the bits of a scalar or sampler that is known at compile time.
    Variable {
        ty: QualType,
        value: Option<u64>,
    },
    Parameter {
        ty: QualType,
        ordinal: usize,
    },
    Enumerator {
        ty: Type,
        value: u64,
    },
    Function {
        key: SourceFunctionKey,
        is_kernel: bool,
    },
    /// `overload` indexes [`crate::builtin_overloads`], if the call picks one.
    Builtin {
        overload: Option<usize>,
    },
    Typedef(QualType),
    Tag(TagKind, Type),
    Field {
        owner: RecordId,
        field: Field,
    },
    Swizzle {
        vector: Type,
        ty: Type,
    },
    Label,
    /// Something of C++ that has no one type here, such as a template, or that is the host's. The text
    /// of its declaration describes it.
    Written(WrittenKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrittenKind {
    Namespace,
    Type,
    Function,
    Variable,
    Field,
}

/// Where a name of C++ may be declared, other than in a function.
#[derive(Default)]
pub struct Choices {
    pub members: Vec<(Name, Referent, Meaning)>,
    /// As [`Item::namespace`] spells them.
    pub namespaces: Vec<Name>,
}

/// For a name after the token `before`.
pub fn choices<'db>(db: &'db dyn Db, item: Item<'db>, before: usize) -> Choices {
    check::cpp::choices(db, item, before)
}

/// Checks the item again, taking notes. Like the first check it outlives edits elsewhere.
#[salsa::tracked]
pub fn facts<'db>(db: &'db dyn Db, item: Item<'db>) -> Facts {
    check::facts(db, item)
}

/// The functions that an item declares or defines at file scope.
pub fn declared_functions<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db [Signature] {
    match is_cpp(db, item.unit(db)) {
        true => own_functions(db, item),
        false => &declarations(db, item).functions,
    }
}

#[salsa::tracked(returns(deref))]
fn own_functions<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Signature> {
    check::cpp::own_functions(db, item)
}

/// What a file-scope name is, without a look at any function's body.
pub fn file_scope_meaning<'db>(
    db: &'db dyn Db,
    declarer @ Declarer { name, kind, item }: Declarer<'db>,
) -> Option<(Referent, Meaning)> {
    if is_cpp(db, item.unit(db)) {
        return check::cpp::file_scope_meaning(db, declarer);
    }
    let declarations = declarations(db, item);
    if kind == NameKind::Tag {
        let ty = declarations.tag(name)?.ty;
        let kind = match ty.kind(db) {
            TypeKind::Record(record) if record.id.is_union => TagKind::Union,
            TypeKind::Scalar(_) => TagKind::Enum,
            _ => TagKind::Struct,
        };
        return Some((Referent::Tag(name), Meaning::Tag(kind, ty)));
    }
    match declarations.functions.iter().find(|signature| signature.name == name) {
        Some(signature) => Some((Referent::Function(signature.key), Meaning::function(signature))),
        None => Some((Referent::Global(name), Meaning::of(declarations.entities.get(&name)?.0)?)),
    }
}

impl Meaning {
    pub(crate) fn function(signature: &Signature) -> Meaning {
        Meaning::Function { key: signature.key, is_kernel: signature.attributes.is_kernel }
    }

    pub(crate) fn is_type(self) -> bool {
        matches!(self, Meaning::Tag(..) | Meaning::Typedef(_) | Meaning::Written(WrittenKind::Type))
    }

    /// None for a local or a function, of which the entity says too little.
    pub(crate) fn of(entity: Entity) -> Option<Meaning> {
        Some(match entity {
            Entity::Typedef(ty) => Meaning::Typedef(ty),
            Entity::Constant(ty, bits) if ty == Type::SAMPLER => {
                let ty = QualType { is_const: true, ..ty.into() };
                Meaning::Variable { ty, value: Some(bits) }
            }
            Entity::Constant(ty, value) => Meaning::Enumerator { ty, value },
            Entity::Static { ty, value, .. } => Meaning::Variable { ty, value },
            Entity::Broken => Meaning::Variable { ty: Type::ERROR.into(), value: None },
            Entity::Local { .. } | Entity::Reference(_) | Entity::Function => return None,
        })
    }
}

/// The definition of a struct that is known by its tag, if the unit has one at file scope.
pub fn complete_type(db: &dyn Db, unit: Unit, ty: Type) -> Type {
    let TypeKind::Incomplete(RecordId { tag: Some(tag), .. }) = *ty.kind(db) else { return ty };
    let bindings = scope(db, unit).bindings(tag).filter(|binding| binding.kind == NameKind::Tag);
    let mut definitions = bindings.filter_map(|binding| declarations(db, binding.item).tag(tag));
    definitions.find(|it| it.ty.by_tag(db) == ty).map_or(ty, |definition| definition.ty)
}

/// The named members, with those of anonymous ones, and their offsets from the start of `record`.
pub fn members(db: &dyn Db, record: &Record) -> Vec<Field> {
    fn add_names(db: &dyn Db, record: &Record, names: &mut Vec<Name>) {
        for field in &record.fields {
            match (field.name, field.ty.ty.kind(db)) {
                (None, TypeKind::Record(inner)) => add_names(db, inner, names),
                (name, _) => names.extend(name),
            }
        }
    }
    let mut names = Vec::new();
    add_names(db, record, &mut names);
    names.into_iter().filter_map(|name| check::find_field(db, record, name)).collect()
}

/// The bits of a constant as people read them.
pub fn constant_text(bits: u64, ty: Type) -> String {
    match ty.as_scalar() {
        Some(scalar) if scalar.is_integer() => match fold::integer_value(bits, scalar) {
            value @ ..10 => value.to_string(),
            value => format!("{value} ({value:#x})"),
        },
        Some(scalar) if scalar.size() == 8 => format!("{:?}", fold::float_value(bits, scalar)),
        Some(scalar) => format!("{:?}", fold::float_value(bits, scalar) as f32),
        None => format!("{bits:#x}"),
    }
}
