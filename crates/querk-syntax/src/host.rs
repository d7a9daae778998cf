//! An outline of the host's code in an item: what decides which kernels it launches.
//!
//! Host code may use all of C++ and of its library, so it is never parsed as a whole. The outline
//! has the declarations that can be read, and the places that may name a kernel, or a template that
//! leads to one.

use crate::ast::{Ast, ExprId, Path, StmtId, TemplateParameter, TypeNameId};
use crate::list::List;
use crate::name::Name;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct HostCode {
    /// It holds the parts that the outline refers to, and has no root.
    pub ast: Ast,
    /// Those that have a [`HostUse`]. A variable's initialiser counts as a function without a name.
    pub functions: Vec<HostFunction>,
    /// The class that the item defines.
    pub class: Option<HostClass>,
    /// Its head, if the item is an explicit specialisation of a function.
    pub specialization: Option<HostTemplate>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct HostClass {
    pub name: Name,
    pub template: Option<HostTemplate>,
    /// Its types, constants and data.
    pub members: Vec<HostStep>,
    /// The functions that it declares without a body.
    pub methods: Vec<Name>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct HostFunction {
    pub name: Name,
    /// The class that it stands in, or the last scope before its name.
    pub class: Option<Name>,
    /// The parameters of that class, as they are called here.
    pub class_template: Option<HostTemplate>,
    pub template: Option<HostTemplate>,
    /// None for one that cannot be read.
    pub parameters: Vec<Option<TypeNameId>>,
    /// How many parameters have no default.
    pub required: usize,
    /// It takes any number of arguments.
    pub has_pack: bool,
    /// It starts by declaring the parameters.
    pub body: Vec<HostStep>,
}

/// The head of a template, or of an explicit specialisation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostTemplate {
    /// Those from the first that cannot be read are left out.
    pub parameters: List<TemplateParameter>,
    /// The names of those that are left out.
    pub unread: Vec<Name>,
    /// The arguments that a specialisation is for.
    pub pattern: Option<List<ExprId>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum HostStep {
    /// A declaration or a `using`. An initialiser that cannot be read is left out.
    Declare(StmtId),
    Parameter(TypeNameId),
    /// The name is declared by something that cannot be read.
    Hide(Name),
    Block(Vec<HostStep>),
    IfConstexpr {
        condition: Option<ExprId>,
        then: Vec<HostStep>,
        otherwise: Vec<HostStep>,
    },
    Use(HostUse),
}

/// A name that is launched, or that may be a template's.
#[derive(Debug, PartialEq, Eq)]
pub struct HostUse {
    pub path: Path,
    /// Some of its template arguments cannot be read.
    pub is_opaque: bool,
    pub role: HostRole,
    /// A launch's grid and block, where they can be read.
    pub sizes: [Option<ExprId>; 2],
    /// If it is called here, each argument that can be read.
    pub arguments: Option<Vec<Option<ExprId>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostRole {
    /// `<<<` follows, so that it must be a kernel.
    Launched,
    /// It is passed on or stored, as a kernel can be.
    Named,
    Called,
    /// It follows `.` or `->`.
    Member,
}

impl HostTemplate {
    /// False for an explicit specialisation.
    pub fn is_generic(&self) -> bool {
        !self.parameters.is_empty() || !self.unread.is_empty()
    }
}
