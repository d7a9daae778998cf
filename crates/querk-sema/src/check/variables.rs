//! Declarations of variables and typedefs, and the rules for where a variable may live.

use querk_base::{Code, Db, Feature};
use querk_syntax::ast::{
    self, AddressSpace, Declaration, Declarator, Derivation, Specifiers, Storage,
};
use querk_syntax::{Name, NodeId};

use super::Checker;
use crate::entities::Entity;
use crate::statics::StaticKey;
use crate::tree::{LocalId, StmtKind};
use crate::types::{QualType, Type, TypeKind};

#[derive(Clone, Copy)]
struct NewVariable {
    name: Name,
    ty: QualType,
    storage: Option<Storage>,
    initializer: Option<ast::ExprId>,
    node: NodeId,
}

impl Checker<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        let specifiers = &declaration.specifiers;
        if let ast::BaseType::Tagged(id) = specifiers.base
            && declaration.declarators.is_empty()
        {
            self.refuse_hidden_tag(&self.ast[id]);
        }
        let base = self.base_type(specifiers);
        for declarator in &self.ast[declaration.declarators] {
            let is_function = matches!(
                self.ast[declarator.derivations].last(),
                Some(Derivation::Function { .. })
            );
            if is_function && specifiers.storage != Some(Storage::Typedef) {
                self.declare_function(specifiers, base, declarator, false);
                self.refuse_initializer(declarator.initializer, "a function");
            } else if let Some(name) = declarator.name {
                self.declarator(name, specifiers, base, declarator);
            }
        }
    }

    pub(super) fn declarator(
        &mut self,
        name: Name,
        specifiers: &Specifiers,
        base: QualType,
        declarator: &Declarator,
    ) {
        let Declarator { initializer, node, .. } = *declarator;
        let storage = specifiers.storage;
        let mut ty = self.declared_type(base, declarator);
        if let Some(align) =
            self.layout_attributes(&[specifiers.attributes, declarator.attributes]).align
        {
            let align = if storage == Some(Storage::Typedef) {
                align
            } else {
                align.max(ty.align(self.db))
            };
            ty.align_log2 = Some(align.ilog2() as u8);
        }
        if storage == Some(Storage::Typedef) {
            self.refuse_initializer(initializer, "a typedef");
            return self.typedef(name, ty, node);
        }
        if (specifiers.is_kernel || specifiers.is_inline) && !ty.ty.is_error() {
            self.report(
                Code::InvalidDeclaration,
                "only a function can be `kernel` or `inline`",
                node,
            );
        }

        self.check_half(ty.ty.innermost(self.db), node);
        let variable = NewVariable { name, ty, storage, initializer, node };
        let is_static = self.names.depth == 0 || storage.is_some();
        if matches!(ty.ty.kind(self.db), TypeKind::Image(..)) {
            self.report(Code::InvalidType, "an image can only be a function's parameter", node);
            self.declare(name, Entity::Broken, node);
        } else if !self.has_usable_type(variable) {
            self.declare(name, Entity::Broken, node);
        } else if ty.ty == Type::SAMPLER && (is_static || ty.space == Some(AddressSpace::Constant))
        {
            self.constant_sampler(variable);
        } else if is_static || ty.space == Some(AddressSpace::Constant) {
            self.static_variable(variable);
        } else {
            let id = self.local_variable(variable);
            let ast = self.ast;
            let mut attributes =
                ast[specifiers.attributes].iter().chain(&ast[declarator.attributes]);
            self.body.locals[id].may_be_unused =
                attributes.any(|it| it.name.text(self.db) == "unused");
        }
    }

    fn has_usable_type(&mut self, variable: NewVariable) -> bool {
        let ty = variable.ty.ty;
        let may_be_open =
            variable.initializer.is_some() || variable.storage == Some(Storage::Extern);
        let only_declares =
            variable.storage == Some(Storage::Extern) && variable.initializer.is_none();
        (may_be_open && ty.is_array())
            || (only_declares && matches!(ty.kind(self.db), TypeKind::Incomplete(_)))
            || self.require_complete(ty, variable.node)
    }

    pub(super) fn refuse_initializer(&mut self, initializer: Option<ast::ExprId>, what: &str) {
        if let Some(initializer) = initializer {
            let message = format!("{what} cannot have an initialiser");
            let node = self.ast[initializer].node;
            self.anchored(
                |it| it.initialized_name(initializer),
                |it| it.report(Code::InvalidInitializer, message, node),
            );
        }
    }

    fn typedef(&mut self, name: Name, ty: QualType, node: NodeId) {
        let essence = |ty: QualType| (ty.ty.by_tag(self.db), ty.space, ty.is_const, ty.is_volatile);
        match self.declared_in_this_scope(name).map(|earlier| earlier.entity) {
            Some(Entity::Typedef(earlier))
                if essence(earlier) == essence(ty) || ty.ty.is_error() || earlier.ty.is_error() =>
            {
                self.bind(name, Entity::Typedef(ty), node);
            }
            _ => self.declare(name, Entity::Typedef(ty), node),
        }
    }

    fn constant_sampler(&mut self, NewVariable { name, ty, initializer, node, .. }: NewVariable) {
        if matches!(ty.space, Some(AddressSpace::Global | AddressSpace::Local)) {
            self.report(Code::AddressSpace, "a sampler cannot be `global` or `local`", node);
        } else if !ty.is_const && ty.space != Some(AddressSpace::Constant) {
            self.report(
                Code::InvalidDeclaration,
                "this sampler must be `const` or `constant`",
                node,
            );
        }
        let Some(initializer) = initializer else {
            self.report(Code::InvalidInitializer, "this sampler needs an initialiser", node);
            return self.declare(name, Entity::Broken, node);
        };
        let value = self.value(initializer);
        let value = self.coerce(value, Type::SAMPLER);
        let bits = self.constant_bits(value);
        if bits.is_none() && !self.type_of(value).is_error() {
            self.report(
                Code::NotConstant,
                "this sampler must be a constant",
                self.body[value].node,
            );
        }
        self.declare(
            name,
            bits.map_or(Entity::Broken, |bits| Entity::Constant(Type::SAMPLER, bits)),
            node,
        );
    }

    /// `local` and `constant` variables belong to a launch, so only a kernel can declare them.
    fn check_kernel_scope(&mut self, space: AddressSpace, node: NodeId) {
        if !self.flow.is_kernel || self.names.depth != 1 {
            let message = format!(
                "a `{}` variable must be in the outermost block of a kernel",
                space.spelling()
            );
            self.report(Code::AddressSpace, message, node);
        }
    }

    fn local_variable(
        &mut self,
        NewVariable { name, mut ty, initializer, node, .. }: NewVariable,
    ) -> LocalId {
        match ty.space {
            None | Some(AddressSpace::Private)
                if matches!(ty.ty.kind(self.db), TypeKind::Atomic(_)) =>
            {
                self.refuse_initializer(initializer, "an atomic variable that is not `global`");
            }
            None | Some(AddressSpace::Private) => {}
            Some(AddressSpace::Local)
                if !matches!(
                    ty.ty.innermost(self.db).kind(self.db),
                    TypeKind::Sampler | TypeKind::Event
                ) =>
            {
                self.check_kernel_scope(AddressSpace::Local, node);
                self.refuse_initializer(initializer, "a `local` variable");
            }
            Some(space) => {
                let message =
                    format!("this variable cannot be in the `{}` address space", space.spelling());
                self.report(Code::AddressSpace, message, node);
                ty.space = None;
            }
        }
        let id = self.add_local(Some(name), ty, node);
        self.declare(name, Entity::Local { id, is_const: ty.is_const, value: None }, node);
        let init = initializer.map(|initializer| {
            let (complete, init) = self.initializer(ty.ty, initializer);
            if complete != ty.ty {
                self.fits_variable(complete, node);
            }
            self.body.locals[id].ty = complete;
            init
        });
        if ty.is_const
            && !ty.is_volatile
            && !ty.ty.is_aggregate()
            && let Some(&[only]) = init.map(|init| &self.body[init.values])
            && let Some(bits) = self.constant_bits(only.value)
        {
            self.bind(name, Entity::Local { id, is_const: true, value: Some(bits) }, node);
        }
        self.emit(StmtKind::Declare { local: id, init }, node);
        id
    }

    fn static_space(&mut self, variable: NewVariable) -> AddressSpace {
        let has_globals = self.options.has(Feature::ProgramScopeGlobals);
        let message = match variable.ty.space {
            _ if variable.ty.ty.innermost(self.db) == Type::EVENT => {
                "an event must be a private variable"
            }
            Some(AddressSpace::Constant) => return AddressSpace::Constant,
            None | Some(AddressSpace::Global) if has_globals => return AddressSpace::Global,
            _ if has_globals => {
                "a program-scope or `static` variable must be `global` or `constant`"
            }
            _ => "a program-scope or `static` variable must be in the `constant` address space",
        };
        self.report(Code::AddressSpace, message, variable.node);
        AddressSpace::Global
    }

    fn static_variable(&mut self, variable: NewVariable) {
        let NewVariable { name, storage, initializer, node, .. } = variable;
        let space = self.static_space(variable);
        let mut ty = variable.ty.in_space(space);
        let is_extern = storage == Some(Storage::Extern);
        if self.names.depth > 0 && storage.is_none() {
            self.check_kernel_scope(space, node);
        } else if self.names.depth > 0 && is_extern {
            self.refuse_initializer(initializer, "an `extern` variable in a function");
        }
        if space == AddressSpace::Constant && initializer.is_none() && !is_extern {
            self.report(
                Code::InvalidInitializer,
                "a `constant` variable needs an initialiser",
                node,
            );
        }

        let has_linkage = self.names.depth == 0 || is_extern;
        let key =
            if has_linkage { StaticKey(name) } else { self.nested_static_key(name.text(self.db)) };
        let is_defined = initializer.is_some();
        let earlier = if has_linkage { self.lookup(name) } else { None };
        match earlier {
            Some(entity @ Entity::Static { key: same, ty: old, is_defined: was_defined, .. })
                if same == key =>
            {
                let merged = merge_types(self.db, old.ty, ty.ty).filter(|_| old.space == ty.space);
                if merged.is_none() || (was_defined && is_defined) {
                    let site = self.declared_in_this_scope(name).and_then(|earlier| earlier.site);
                    let verb =
                        if merged.is_none() { "declared with another type" } else { "defined" };
                    self.report_conflict(
                        format!("`{}` is already {verb}", name.text(self.db)),
                        node,
                        site,
                    );
                } else if was_defined {
                    return self.bind(name, entity, node);
                }
                ty.ty = merged.unwrap_or(ty.ty);
                self.bind(name, Entity::Static { key, ty, value: None, is_defined }, node);
            }
            _ => self.declare(name, Entity::Static { key, ty, value: None, is_defined }, node),
        }
        if is_extern && !is_defined {
            return;
        }

        ty.ty = self.define_static(key, ty, initializer, node);
        let is_fixed =
            (ty.is_const || space == AddressSpace::Constant) && !ty.is_volatile && is_defined;
        let data = self
            .statics
            .last()
            .filter(|data| data.key == key && is_fixed && ty.ty.as_scalar().is_some());
        let value = data.map(|data| super::constants::read_bits(&data.bytes));
        self.bind(name, Entity::Static { key, ty, value, is_defined }, node);
    }
}

/// The type that two declarations of one variable give it, if they agree.
fn merge_types(db: &dyn Db, first: Type, second: Type) -> Option<Type> {
    match (first.kind(db), second.kind(db)) {
        _ if first.by_tag(db) == second.by_tag(db) => Some(second),
        (TypeKind::Array { element: a, len: None }, TypeKind::Array { element: b, .. })
            if a == b =>
        {
            Some(second)
        }
        (TypeKind::Array { element: a, .. }, TypeKind::Array { element: b, len: None })
            if a == b =>
        {
            Some(first)
        }
        _ => None,
    }
}
