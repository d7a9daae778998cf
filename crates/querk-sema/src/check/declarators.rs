//! From specifiers and declarators to types.

use querk_base::{Code, Feature};
use querk_syntax::NodeId;
use querk_syntax::ast::{
    AccessQualifier, AddressSpace, BaseType, Declarator, Derivation, ExprId, Qualifiers,
    Specifiers, TypeNameId,
};

use super::{Checker, MAX_OBJECT_SIZE, Operand};
use crate::entities::Entity;
use crate::types::{QualType, Scalar, Type, TypeKind};

/// Bounds every walk over a type. Typedefs could otherwise nest without end.
const MAX_TYPE_DEPTH: u32 = 128;
/// Unions and empty structs could otherwise double without end, and never grow in size.
const MAX_TYPE_BREADTH: u32 = 1 << 18;

impl Checker<'_> {
    pub(super) fn type_name(&mut self, id: TypeNameId) -> QualType {
        let ty = self.named_type(id);
        QualType { ty: self.complete(ty.ty), ..ty }
    }

    /// A class of C++ is not laid out for this, since it may be the one that is being defined.
    pub(super) fn named_type(&mut self, id: TypeNameId) -> QualType {
        let declaration = &self.ast[id];
        let base = self.base_type(&declaration.specifiers);
        self.declared_type(base, &self.ast[declaration.declarators][0])
    }

    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> QualType {
        let node = specifiers.node;
        if let BaseType::Typedef(name) = specifiers.base {
            self.note_name(name, node);
        }
        let base = match specifiers.base {
            BaseType::Missing => Type::ERROR.into(),
            BaseType::Primitive(name) => self.builtin_type(name),
            BaseType::Typedef(name) => match self.lookup(name) {
                Some(Entity::Typedef(ty)) => {
                    if ty.ty.is_error() {
                        self.refuse_missing_feature(name, node);
                    } else if let TypeKind::Image(_, access) = *ty.ty.kind(self.db)
                        && specifiers.qualifiers.access.is_some_and(|other| other != access)
                        && !name.is_builtin_type()
                    {
                        self.invalid_type(
                            format!("`{}` is already `{}`", name.text(self.db), access.spelling()),
                            node,
                        );
                    }
                    ty
                }
                Some(Entity::Broken) => Type::ERROR.into(),
                Some(_) => {
                    self.invalid_type(format!("`{}` is not a type", name.text(self.db)), node)
                }
                None => {
                    self.report(
                        Code::UndeclaredName,
                        format!("unknown type `{}`", name.text(self.db)),
                        node,
                    );
                    self.mark_broken(name);
                    Type::ERROR.into()
                }
            },
            BaseType::Path(_)
            | BaseType::Auto
            | BaseType::DecltypeAuto
            | BaseType::Decltype(_)
            | BaseType::Unwritten => self.cpp_base_type(specifiers.base, node),
            BaseType::Tagged(tagged) if self.is_cpp() => self.cpp_tagged_type(tagged).into(),
            BaseType::Tagged(tagged) => {
                let ty = self.tagged_type(&self.ast[tagged]);
                self.note_tag(&self.ast[tagged], ty);
                ty.into()
            }
            BaseType::TypeofType(ty) => self.named_type(ty),
            BaseType::TypeofExpr(expr) => match self.operand(expr) {
                Operand::Value(value) => self.type_of(value).into(),
                Operand::Place(place) => self.place_type(place),
            },
        };
        self.as_specified(base, specifiers)
    }

    /// Adds the qualifiers and attributes of `specifiers` to their base type.
    pub(super) fn as_specified(&mut self, base: QualType, specifiers: &Specifiers) -> QualType {
        // No built-in takes a type that the target lacks, so each call would be one more error.
        let base =
            if self.check_target_has(base.ty, specifiers.node) { base } else { Type::ERROR.into() };
        let base = self.with_type_attributes(base, specifiers.attributes);
        self.qualify(base, specifiers.qualifiers, specifiers.node)
    }

    /// A scalar `half` can still be pointed at where the target has no such values.
    pub(super) fn check_target_has(&mut self, ty: Type, node: NodeId) -> bool {
        let missing = match ty.kind(self.db) {
            TypeKind::Scalar(Scalar::Double)
            | TypeKind::Vector(Scalar::Double, _)
            | TypeKind::Atomic(Scalar::Double)
                if !self.options.fp64 =>
            {
                "`double`"
            }
            TypeKind::Vector(Scalar::Half, _) if !self.options.fp16 => "vectors of `half`",
            TypeKind::Image(..) | TypeKind::Sampler if !self.options.images => "images",
            _ => return true,
        };
        self.report(Code::Unsupported, format!("the target has no {missing}"), node);
        false
    }

    pub(super) fn declared_type(&mut self, base: QualType, declarator: &Declarator) -> QualType {
        self.derive(base, declarator, &self.ast[declarator.derivations])
    }

    /// Applies `derivations`, which are the first of those of `declarator`.
    pub(super) fn derive(
        &mut self,
        base: QualType,
        declarator: &Declarator,
        derivations: &[Derivation],
    ) -> QualType {
        let node = declarator.node;
        let mut ty = self.with_type_attributes(base, declarator.attributes);
        for derivation in derivations {
            ty = match *derivation {
                _ if ty.ty.is_error() => return ty,
                Derivation::Reference(_) if ty.ty == Type::VOID => {
                    self.invalid_type("there are no references to `void`", node)
                }
                Derivation::Reference(kind) => self.reference_to(ty, kind),
                Derivation::Function { parameters, is_variadic, is_const, .. } if self.is_cpp() => {
                    if is_variadic {
                        self.beyond("variadic functions", node);
                    }
                    self.function_type(ty, parameters, is_const).into()
                }
                _ if ty.reference.is_some() => self
                    .invalid_type("there are no arrays of references, or pointers to them", node),
                Derivation::MemberPointer(class, qualifiers) => {
                    let pointer = self.member_pointer_type(class, ty);
                    self.qualify(pointer.into(), qualifiers, node)
                }
                Derivation::Pointer(qualifiers) => self.pointer_type(ty, qualifiers, node),
                Derivation::Array(len, _) => self.array_type(ty, len, node),
                Derivation::Function { .. } => {
                    self.invalid_type("OpenCL C has no function types or pointers to them", node)
                }
            };
            ty.ty = self.within_limits(ty.ty, node);
        }
        if self.is_cpp() { ty } else { QualType { ty: self.complete(ty.ty), ..ty } }
    }

    pub(super) fn pointer_type(
        &mut self,
        mut pointee: QualType,
        qualifiers: Qualifiers,
        node: NodeId,
    ) -> QualType {
        if matches!(pointee.ty.kind(self.db), TypeKind::Image(..) | TypeKind::Sampler) {
            return self.invalid_type(
                format!("there are no pointers to `{}`", self.show(pointee.ty)),
                node,
            );
        }
        if self.is_cpp() {
            pointee.space = Some(AddressSpace::Generic);
        } else if self.options.has(Feature::GenericSpace) {
            pointee.space.get_or_insert(AddressSpace::Generic);
        }
        self.qualify(self.pointer_to(pointee).into(), qualifiers, node)
    }

    fn array_type(&mut self, element: QualType, len: Option<ExprId>, node: NodeId) -> QualType {
        let ty = self.complete(element.ty);
        if matches!(ty.kind(self.db), TypeKind::Image(..) | TypeKind::Sampler) {
            return self.invalid_type(format!("there are no arrays of `{}`", self.show(ty)), node);
        }
        if !super::cpp::is_made_up(self.db, ty) && !self.require_complete(ty, node) {
            return Type::ERROR.into();
        }
        let Some(len) = len else {
            return QualType { ty: Type::array(self.db, ty, None), ..element };
        };
        match self.integer_constant(len, "the length of an array") {
            None => Type::ERROR.into(),
            Some(..0) => {
                self.invalid_type("an array cannot have a negative length", self.ast[len].node)
            }
            Some(len) => {
                // Clamped, so that the size cannot overflow before it is checked.
                let len = len.min(i128::from(MAX_OBJECT_SIZE) + 1) as u64;
                QualType { ty: Type::array(self.db, ty, Some(len)), ..element }
            }
        }
    }

    pub(super) fn within_limits(&mut self, ty: Type, node: NodeId) -> Type {
        let message = if ty.depth(self.db) > MAX_TYPE_DEPTH {
            format!("this type is nested more than {MAX_TYPE_DEPTH} deep")
        } else if ty.breadth(self.db) > MAX_TYPE_BREADTH {
            format!("this type has more than {MAX_TYPE_BREADTH} members, counting theirs")
        } else if ty.size(self.db) > MAX_OBJECT_SIZE {
            "this type is larger than 2 GiB".to_owned()
        } else {
            return ty;
        };
        self.report(Code::LimitExceeded, message, node);
        Type::ERROR
    }

    /// Whether an object can have this type. Reports it if not.
    pub(super) fn require_complete(&mut self, ty: Type, node: NodeId) -> bool {
        match ty.kind(self.db) {
            TypeKind::Error => false,
            TypeKind::Void
            | TypeKind::Incomplete(_)
            | TypeKind::Function(_)
            | TypeKind::Array { len: None, .. } => {
                self.report(
                    Code::InvalidType,
                    format!("the size of `{}` is not known", self.show(ty)),
                    node,
                );
                false
            }
            _ => true,
        }
    }

    fn qualify(&mut self, mut ty: QualType, qualifiers: Qualifiers, node: NodeId) -> QualType {
        let options = self.options;
        if ty.reference.is_some() || self.is_cpp() && ty.ty.as_function(self.db).is_some() {
            return ty;
        }
        ty.is_const |= qualifiers.is_const;
        ty.is_volatile |= qualifiers.is_volatile;
        ty.is_restrict |= qualifiers.is_restrict;
        if qualifiers.is_restrict && !ty.ty.innermost(self.db).is_pointer() && !ty.ty.is_error() {
            self.report(Code::InvalidType, "only a pointer can be `restrict`", node);
        }
        if let Some(space) = qualifiers.space {
            if ty.space.is_some_and(|earlier| earlier != space) {
                self.report(Code::AddressSpace, "a type can be in only one address space", node);
            } else if space == AddressSpace::Generic && !options.has(Feature::GenericSpace) {
                let requirement = options.requirement(Feature::GenericSpace);
                self.report(
                    Code::AddressSpace,
                    format!("the generic address space needs {requirement}"),
                    node,
                );
            }
            ty.space = Some(space);
        }
        match (qualifiers.access, ty.ty.kind(self.db)) {
            (None, _) | (_, TypeKind::Error) => {}
            (Some(AccessQualifier::ReadWrite), TypeKind::Image(..))
                if !options.has(Feature::ReadWriteImages) =>
            {
                let requirement = options.requirement(Feature::ReadWriteImages);
                return self.invalid_type(format!("`read_write` images need {requirement}"), node);
            }
            (Some(access), TypeKind::Image(dim, _)) => ty.ty = Type::image(self.db, *dim, access),
            (Some(access), _) => {
                self.report(
                    Code::InvalidType,
                    format!("only an image can be `{}`", access.spelling()),
                    node,
                );
            }
        }
        ty
    }

    pub(super) fn invalid_type(&mut self, message: impl Into<String>, node: NodeId) -> QualType {
        self.report(Code::InvalidType, message, node);
        Type::ERROR.into()
    }
}
