//! What a function's head says.

use querk_base::Db;
use querk_syntax::ast::{AccessQualifier, AddressSpace};
use querk_syntax::{Name, NodeId};

use crate::qualified::Qualified;
use crate::types::{QualType, Type};

/// Names a function in its unit: `name`, or `name(type,type)` if it is `overloadable`. In C++
/// it is the key of a [`Qualified`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFunctionKey(Name);

impl SourceFunctionKey {
    /// The inverse of [`SourceFunctionKey::text`].
    pub fn new(db: &dyn Db, text: &str) -> SourceFunctionKey {
        SourceFunctionKey(Name::new(db, text))
    }

    /// The key of a function that is not `overloadable`.
    pub fn plain(name: Name) -> SourceFunctionKey {
        SourceFunctionKey(name)
    }

    pub fn overload(
        db: &dyn Db,
        name: Name,
        params: impl IntoIterator<Item = Type>,
    ) -> SourceFunctionKey {
        let params: Vec<String> = params.into_iter().map(|ty| ty.display(db).to_string()).collect();
        SourceFunctionKey::new(db, &format!("{}({})", name.text(db), params.join(",")))
    }

    pub fn text(self, db: &dyn Db) -> &str {
        self.0.text(db)
    }

    /// The name in the source.
    pub fn name(self, db: &dyn Db) -> Name {
        match self.text(db).split_once('(') {
            Some((name, _)) => {
                self.qualified(db).map_or_else(|| Name::new(db, name), |path| path.name(db))
            }
            None => self.0,
        }
    }

    /// What it names in C++.
    pub fn qualified(self, db: &dyn Db) -> Option<Qualified> {
        Qualified::from_key(db, self.0)
    }
}

impl From<Qualified> for SourceFunctionKey {
    fn from(path: Qualified) -> SourceFunctionKey {
        SourceFunctionKey(path.key())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: Name,
    pub key: SourceFunctionKey,
    pub params: Box<[Param]>,
    pub result: Type,
    /// With those of earlier prototypes.
    pub attributes: FunctionAttributes,
    /// The function's name.
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: Option<Name>,
    /// An array has already become a pointer.
    pub ty: QualType,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionAttributes {
    pub is_kernel: bool,
    pub is_overloadable: bool,
    pub inlining: Inlining,
    pub reqd_work_group_size: Option<[u32; 3]>,
    /// The first argument of `__launch_bounds__`.
    pub max_block_size: Option<u32>,
    pub reqd_sub_group_size: Option<u32>,
    pub work_group_size_hint: Option<[u32; 3]>,
    pub vec_type_hint: Option<Type>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inlining {
    #[default]
    Default,
    /// The `inline` keyword. The function is callable all the same.
    Hint,
    Always,
    Never,
}

/// What `clGetKernelArgInfo` and the argument ABI need to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelParam {
    pub name: Name,
    pub ty: Type,
    /// As written, without qualifiers: `float4*`, `uint`, `my_typedef`, `image2d_t`.
    pub type_name: String,
    /// A pointer's; `Global` for an image and `Private` for a value.
    pub space: AddressSpace,
    /// The complete type that a pointer points to, if it has one.
    pub pointee: Option<Type>,
    /// Of a pointer's target, which is `const` in the constant space too. False for a value.
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub access: Option<AccessQualifier>,
    pub node: NodeId,
}
