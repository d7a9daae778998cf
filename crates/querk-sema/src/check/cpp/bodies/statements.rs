//! The statements and local declarations that C++ adds or changes.

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace, BaseType, Declarator, Specifiers, Storage};
use querk_syntax::{Name, NodeId};

use crate::check::Operand;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::objects::lifetimes::Alive;
use crate::check::cpp::templates::deduction::Pattern;
use crate::check::cpp::{Checker, Decl, Frame, has_attribute};
use crate::entities::Entity;
use crate::heads::Param;
use crate::qualified::{BlockName, TemplateArgument};
use crate::tree::{Init, InitValue, LocalId, StmtKind};
use crate::types::{QualType, Type, TypeKind};

impl<'db> Checker<'db> {
    /// False for a statement that means what it does in C.
    pub(crate) fn cpp_statement(&mut self, id: ast::StmtId) -> bool {
        use ast::StmtKind as Syntax;
        let ast = self.ast;
        let ast::Stmt { kind, node } = ast[id];
        self.context_mut().node = node;
        match kind {
            Syntax::Expr(expr) if self.is_declaration_in_disguise(expr, node) => {
                self.beyond("declarations with the name in parentheses", node)
            }
            Syntax::Expr(expr) => {
                let (mark, operand) = (self.statements.len(), self.operand(expr));
                self.discard(operand);
                self.end_full_expression(mark);
            }
            Syntax::Declaration(declaration) => self.local_declaration(&ast[declaration]),
            Syntax::Return(value) => self.cpp_return(value, node),
            Syntax::If { arms, otherwise } if ast[arms].iter().any(|arm| arm.is_constexpr) => {
                self.constexpr_if(&ast[arms], otherwise, node)
            }
            Syntax::RangeFor { variable, names, range, body } => {
                self.scoped(|it| it.range_for((variable, &ast[names]), range, body, node))
            }
            Syntax::Bindings { whole, names } => self.structured_bindings(whole, &ast[names], node),
            Syntax::Using(path) => self.using_declaration(&ast[path], node),
            Syntax::NamespaceAlias(name, path) => match self.resolve_scope(&ast[path]) {
                Some(namespace) => self
                    .declare_in_block(BlockName::Alias(name, TemplateArgument::Entity(namespace))),
                None => self.bind(name, Entity::Broken, node),
            },
            Syntax::UsingNamespace(path) => {
                if let Ok(Found::Namespace(namespace)) = self.try_resolve(&ast[path]) {
                    self.declare_in_block(BlockName::UsingNamespace(namespace));
                }
            }
            _ => {
                self.before_jump_or_label(kind, node);
                return false;
            }
        }
        true
    }

    fn declare_in_block(&mut self, name: BlockName) {
        self.context_mut().site.push(Frame::Block(name));
    }

    fn using_declaration(&mut self, path: &[ast::Segment], node: NodeId) {
        let Some((&ast::Segment { name, .. }, qualifier)) = path.split_last() else { return };
        self.refuse_hidden_local(name, node);
        let is_sound = !matches!(self.resolve_path(path), Found::Broken) && !qualifier.is_empty();
        match is_sound.then(|| self.resolve_scope(qualifier)).flatten() {
            Some(scope) => self.declare_in_block(BlockName::Using(name, scope)),
            None => self.bind(name, Entity::Broken, node),
        }
    }

    /// The statement `T(x);` declares `x`, and makes no temporary.
    fn is_declaration_in_disguise(&mut self, expr: ast::ExprId, statement: NodeId) -> bool {
        let ast::ExprKind::Call { callee, arguments } = self.ast[expr].kind else { return false };
        matches!(self.ast[arguments], [only] if matches!(self.ast[only].kind, ast::ExprKind::Name(_)))
            && self.ast[callee].node.tokens().start() == statement.tokens().start()
            && self.quietly(|it| it.type_named_by(callee)).is_some_and(|it| !it.ty.is_error())
    }

    pub(crate) fn cpp_base_type(&mut self, base: BaseType, node: NodeId) -> QualType {
        let path = match base {
            BaseType::Path(path) => &self.ast[path],
            BaseType::Decltype(operand) => return self.decltype(operand),
            BaseType::Auto | BaseType::DecltypeAuto => {
                return self.invalid_type("nothing here says what `auto` stands for", node);
            }
            _ => return self.invalid_type("this needs a type", node),
        };
        let name = path[path.len() - 1].name;
        match self.resolve_path(path) {
            Found::Type(ty) => ty,
            Found::Broken => Type::ERROR.into(),
            Found::ClassTemplate(_) | Found::AliasTemplate(_) => self.invalid_type(
                format!("the template `{}` needs arguments here", name.text(self.db)),
                node,
            ),
            _ => self.invalid_type(format!("`{}` is not a type", name.text(self.db)), node),
        }
    }

    /// The type of a variable or a result, where `source` decides any `auto` in it.
    pub(crate) fn deduced_type(
        &mut self,
        pattern: Pattern<'db>,
        declarator: &Declarator,
        source: Option<ConversionSource>,
    ) -> QualType {
        if source.is_some_and(|it| it.ty.ty.is_error()) {
            return Type::ERROR.into();
        }
        let deduced = source
            .filter(|_| pattern.specifiers.base == BaseType::Auto)
            .and_then(|it| self.deduce_auto(pattern, it));
        let base = match deduced {
            Some(ty) => self.as_specified(ty, pattern.specifiers),
            None => self.base_type(pattern.specifiers),
        };
        self.derive(base, declarator, pattern.derivations)
    }

    /// The complete type of a variable, in its address space unless that is the default. It comes
    /// with its initialiser if that had to be checked for an `auto`.
    pub(crate) fn variable_type(
        &mut self,
        specifiers: &'db Specifiers,
        base: Option<QualType>,
        declarator: &'db Declarator,
    ) -> (QualType, Option<Operand>) {
        let mut checked = None;
        let mut ty = match base {
            Some(base) => self.declared_type(base, declarator),
            None if let Some(template) = self.bare_template(specifiers) => {
                let class =
                    self.class_for_initializer(template, declarator.initializer, declarator.node);
                let base = self.as_specified(class.into(), specifiers);
                self.declared_type(base, declarator)
            }
            None if let (BaseType::DecltypeAuto, Some(initializer)) =
                (specifiers.base, declarator.initializer) =>
            {
                self.decltype_of_initializer(self.unwrapped(initializer))
            }
            None => {
                checked =
                    declarator.initializer.and_then(|it| match self.ast[self.unwrapped(it)].kind {
                        ast::ExprKind::InitializerList(_) => None,
                        _ => Some(self.operand(self.unwrapped(it))),
                    });
                let source = checked.map(|it| self.source(it));
                self.deduced_type(
                    Pattern { specifiers, derivations: &self.ast[declarator.derivations] },
                    declarator,
                    source,
                )
            }
        };
        let attributes = [specifiers.attributes, declarator.attributes];
        self.context_mut().node = declarator.node;
        ty.ty = self.complete(ty.ty);
        ty.is_const |= specifiers.is_constexpr;
        ty.space =
            has_attribute(self.db, self.ast, attributes, "shared").then_some(AddressSpace::Local);
        if let Some(align) = self.layout_attributes(&attributes).align {
            ty.align_log2 = Some(align.max(ty.align(self.db)).ilog2() as u8);
        }
        (ty, checked)
    }

    /// None if each declarator's initialiser decides its type.
    pub(crate) fn shared_base(&mut self, specifiers: &Specifiers) -> Option<QualType> {
        (!self.is_deduced(specifiers)).then(|| self.base_type(specifiers))
    }

    pub(crate) fn is_deduced(&mut self, specifiers: &Specifiers) -> bool {
        matches!(specifiers.base, BaseType::Auto | BaseType::DecltypeAuto)
            || self.bare_template(specifiers).is_some()
    }

    pub(crate) fn local_declaration(&mut self, declaration: &'db ast::Declaration) {
        let specifiers = &declaration.specifiers;
        if let BaseType::Tagged(id) = specifiers.base
            && declaration.declarators.is_empty()
            && let ast::Tagged { tag: Some(tag), body: None, node, .. } = self.ast[id]
            && matches!(self.find(tag, node), Some(Found::Type(_)))
            && self.declared_in_this_scope(tag).is_none()
        {
            self.beyond("declarations in a block that hide a class before defining it", node);
        }
        let base = self.shared_base(specifiers);
        for declarator in &self.ast[declaration.declarators] {
            let is_function = matches!(
                self.ast[declarator.derivations].last(),
                Some(ast::Derivation::Function { .. })
            );
            let (Some(name), node) = (declarator.name, declarator.node) else { continue };
            if is_function && specifiers.storage != Some(Storage::Typedef) {
                self.refuse_hidden_overloads(name, specifiers, declarator);
                continue;
            }
            if let (Some(base), Some(Storage::Typedef)) = (base, specifiers.storage) {
                self.declarator(name, specifiers, base, declarator);
                continue;
            }
            let (ty, checked) = self.variable_type(specifiers, base, declarator);
            let is_open = matches!(ty.ty.kind(self.db), TypeKind::Array { len: None, .. })
                && (declarator.initializer.is_some()
                    || specifiers.storage == Some(Storage::Extern));
            let id = if !is_open && !self.require_complete(ty.ty, node) {
                self.declare(name, Entity::Broken, node);
                continue;
            } else if ty.space.is_some() {
                self.refuse_initializer(declarator.initializer, "a `__shared__` variable");
                let id = self.declare_local(name, ty, node);
                self.emit(StmtKind::Declare { local: id, init: None }, node);
                id
            } else if specifiers.storage == Some(Storage::Extern) {
                self.refuse_hidden_local(name, node);
                continue;
            } else if specifiers.storage.is_some() {
                self.static_local(name, ty, declarator);
                continue;
            } else {
                self.automatic_variable(name, (ty, checked), declarator, specifiers.is_constexpr)
            };
            let attributes = [specifiers.attributes, declarator.attributes];
            // `[[maybe_unused]]` is not kept, and a template may use a variable in only some instances.
            self.body.locals[id].may_be_unused =
                has_attribute(self.db, self.ast, attributes, "unused")
                    || ty.is_const
                    || ty.ty.is_aggregate()
                    || self.context().site.scope.is_instance(self.db);
        }
    }

    /// Lookup tries the function's own names first, so it would pass over such a declaration.
    fn refuse_hidden_local(&mut self, name: Name, node: NodeId) {
        if self.lookup(name).is_some_and(|entity| entity != Entity::Broken) {
            self.beyond("`using` and `extern` declarations that hide a local name", node);
        }
    }

    /// Lookup passes over a block's declaration of a function, which is harmless unless it hides
    /// another function or brings default arguments.
    fn refuse_hidden_overloads(
        &mut self,
        name: Name,
        specifiers: &'db Specifiers,
        declarator: &'db Declarator,
    ) {
        let (site, node) = (self.context().site.clone(), declarator.node);
        let own = Decl { site, ast: self.ast, template: None, specifiers, declarator, body: None };
        let Some(Found::Functions(outer, _)) = self.find(name, node) else { return };
        let has_default = (0..own.parameters().len()).any(|it| own.default_argument(it).is_some());
        if has_default || !outer.iter().all(|it| self.redeclares(it, &own, node)) {
            self.beyond("declarations in a block that hide other functions", node);
        }
    }

    pub(crate) fn declare_local(&mut self, name: Name, ty: QualType, node: NodeId) -> LocalId {
        if self.is_parameter_pack(name) {
            self.beyond("variables that hide a pack", node);
        }
        let id = self.add_local(Some(name), ty, node);
        if ty.reference == Some(ast::Reference::Rvalue) {
            self.context_mut().categories.rvalue_references.insert(id);
        }
        let entity = match ty.reference {
            Some(_) => Entity::Reference(id),
            None => Entity::Local { id, is_const: ty.is_const, value: None },
        };
        self.declare(name, entity, node);
        id
    }

    pub(crate) fn declare_parameter(&mut self, &Param { name, mut ty, node }: &Param) -> LocalId {
        ty.ty = self.complete(ty.ty);
        match name {
            Some(name) => self.declare_local(name, ty, node),
            None => self.add_local(None, ty, node),
        }
    }

    pub(crate) fn emit_declaration(&mut self, local: LocalId, value: crate::tree::ExprId) {
        let init = Some(self.single_value(value));
        self.emit(StmtKind::Declare { local, init }, self.body[local].node);
    }

    pub(crate) fn automatic_variable(
        &mut self,
        name: Name,
        (ty, checked): (QualType, Option<Operand>),
        declarator: &Declarator,
        is_constexpr: bool,
    ) -> LocalId {
        let node = declarator.node;
        let id = self.declare_local(name, ty, node);
        let start = self.statements.len();
        match declarator.initializer {
            Some(initializer) if let Some(operand) = checked => {
                let (is_direct, node) =
                    (self.unwrapped(initializer) != initializer, self.ast[initializer].node);
                let value = match ty.reference {
                    Some(_) => self.bind_reference(operand, ty, node),
                    None => {
                        self.convert_operand(operand, ty.ty, is_direct && ty.ty.is_record(), node)
                    }
                };
                let init = self.single_value(value);
                self.initialize_local(id, init);
            }
            Some(initializer) if ty.reference.is_some() => {
                let pointer = self.whole_value(ty, initializer);
                self.emit_declaration(id, pointer);
            }
            None if ty.reference.is_some() => {
                self.report(Code::InvalidInitializer, "a reference needs an initialiser", node)
            }
            Some(initializer) => {
                let (complete, init) = self.initializer(ty.ty, initializer);
                self.body.locals[id].ty = complete;
                self.initialize_local(id, init);
            }
            None => {
                self.emit(StmtKind::Declare { local: id, init: None }, node);
                if self.needs_construction(ty.ty, node)
                    && let Operand::Place(place) = self.local_place(id, false, node)
                {
                    self.initialize_by_default(place);
                }
            }
        }
        self.end_declaration(id, start);
        let may_be_known = ty.is_const && !ty.is_volatile && ty.reference.is_none();
        if may_be_known
            && (is_constexpr || ty.ty.as_scalar().is_some())
            && !self.has_mutable(ty.ty, node)
        {
            self.remember_constant(name, id, start, is_constexpr);
        }
        id
    }

    /// Starts the life of a variable, whose declaration is the statements from `start` on.
    pub(super) fn end_declaration(&mut self, local: LocalId, start: usize) {
        let init = self.statements[start..].iter().find_map(|statement| match statement.kind {
            StmtKind::Declare { local: declared, init } if declared == local => init,
            _ => None,
        });
        self.end_initializer(start, init);
        self.begin_life(Alive::Local(local), self.body[local].node);
        if self.body[local].ty.is_record() {
            self.context_mut().returned.in_scope.push(local);
        }
    }

    fn initialize_local(&mut self, local: LocalId, init: Init) {
        let node = self.body[local].node;
        match self.body[init.values] {
            [InitValue { value, .. }]
                if self.context().constructions.contains_key(&value)
                    && self.type_of(value) == self.body[local].ty =>
            {
                self.emit(StmtKind::Declare { local, init: None }, node);
                if let Operand::Place(place) = self.local_place(local, false, node) {
                    self.initialize_with(place, value);
                }
            }
            _ => self.emit(StmtKind::Declare { local, init: Some(init) }, node),
        }
    }

    /// An arm that is not taken is not checked.
    fn constexpr_if(
        &mut self,
        arms: &[ast::IfArm],
        mut otherwise: Option<ast::StmtId>,
        node: NodeId,
    ) {
        let mut kept = Vec::new();
        for arm in arms {
            if !arm.is_constexpr {
                kept.push(*arm);
                continue;
            }
            let value = self.value(arm.condition);
            let truth = self.truth(value);
            match self.integer_value_of(
                truth,
                "the condition of `if constexpr`",
                self.ast[arm.condition].node,
            ) {
                Some(0) => continue,
                holds => otherwise = holds.map(|_| arm.body),
            }
            break;
        }
        match otherwise {
            _ if !kept.is_empty() => {
                let statement = self.if_statement(&kept, otherwise);
                self.emit(statement, node);
            }
            Some(body) => self.substatement(body),
            None => {}
        }
    }
}
