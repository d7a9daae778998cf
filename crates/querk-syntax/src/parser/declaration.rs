//! Declarations: specifiers, structs and enums.

use la_arena::Idx;
use querk_base::Code;
use smallvec::SmallVec;

use super::attributes::Attributes;
use super::declarator::Naming;
use super::statement::Stmts;
use super::{Parser, is_cl2};
use crate::ast::{
    AccessQualifier, AddressSpace, BaseType, ClassTraits, Declaration, Declarator, Derivation,
    Enumerator, Path, Qualifiers, Segment, Specifiers, StmtId, StmtKind, Storage, TagBody, TagKind,
    Tagged, TypeNameId,
};
use crate::list::List;
use crate::name::{Name, TokenClass, sym};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeclarationContext {
    File,
    Block,
    Member,
}

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Option<StmtId> {
        while self.eat(sym::EXTENSION_GNU) {}
        let root = if self.current == sym::STATIC_ASSERT_C {
            self.static_assert()
        } else if self.current.is_specifier_keyword() || self.current.is_identifier() {
            self.declaration(DeclarationContext::File, Attributes::new(), 0)
        } else {
            self.expected("a declaration");
            return None;
        };
        if self.current != sym::END && self.ast.errors.is_empty() {
            self.expected("the end of the declaration");
        }
        Some(root)
    }

    pub(super) fn declaration(
        &mut self,
        context: DeclarationContext,
        attributes: Attributes,
        start: usize,
    ) -> StmtId {
        let mut specifiers = self.specifiers(attributes);
        // In C a member has neither a body nor an initialiser, and is in no scope.
        let is_plain_member = context == DeclarationContext::Member && !self.is_cpp;
        if is_plain_member || specifiers.storage == Some(Storage::Typedef) {
            self.refuse_function_specifiers(&specifiers);
        }
        let mut declarators = SmallVec::<[Declarator; 2]>::new();
        let mut has_more = !matches!(self.current, sym::SEMICOLON | sym::END);
        while has_more {
            let is_cpp_member = context == DeclarationContext::Member && self.is_cpp;
            let mut declarator = match self.current {
                sym::COLON if is_cpp_member => self.empty_declarator(),
                _ => self.declarator(Naming::Required),
            };
            self.forget_type_of_block(&mut specifiers);
            // The classes and namespaces of C++ already know what they hold.
            let is_local =
                if self.is_cpp { context == DeclarationContext::Block } else { !is_plain_member };
            if let Some(name) = declarator.name.filter(|_| is_local) {
                self.declare(name, Some(&specifiers));
            }
            if let Some(&Derivation::Function { parameters, .. }) =
                self.ast[declarator.derivations].last()
                && (self.current == sym::L_BRACE || (self.is_cpp && self.current == sym::COLON))
                && declarators.is_empty()
            {
                let head = self.single_declaration(specifiers, declarator);
                return self.function_definition(context, head, parameters);
            }
            if is_cpp_member && self.eat(sym::COLON) {
                self.bit_field_width(&mut declarator);
            }
            if self.is_cpp {
                declarator.initializer = self.cpp_initializer();
            } else if context != DeclarationContext::Member && self.eat(sym::EQ) {
                declarator.initializer = Some(self.initializer());
            } else if context == DeclarationContext::Member && self.eat(sym::COLON) {
                self.complain(Code::InvalidType, "OpenCL C has no bit-fields", declarator.node);
                self.conditional();
            }
            declarators.push(declarator);
            has_more = self.eat(sym::COMMA);
        }
        let declarators = self.ast.declarators.alloc(&declarators);
        let declaration = self.ast.declarations.alloc(Declaration { specifiers, declarators });
        let statement = self.add_stmt(StmtKind::Declaration(declaration), start);
        if context != DeclarationContext::Member || self.current != sym::R_BRACE {
            self.end_statement();
        }
        statement
    }

    fn function_definition(
        &mut self,
        context: DeclarationContext,
        head: TypeNameId,
        parameters: List<TypeNameId>,
    ) -> StmtId {
        let open = self.current_node();
        let is_allowed = context == DeclarationContext::File
            || (context == DeclarationContext::Member && self.is_cpp);
        if !is_allowed {
            self.complain(
                Code::Syntax,
                "a function cannot be defined here; is a `}` missing?",
                open,
            );
        }
        self.classes.extend(self.is_cpp.then_some(sym::EMPTY));
        let body = self.scoped(|parser| {
            for index in 0..parameters.len() {
                parser.declare_names_of(parser.ast[parameters][index]);
            }
            if parser.current == sym::COLON { parser.constructor_body() } else { parser.block() }
        });
        self.classes.pop();
        let kind = if is_allowed {
            StmtKind::Function { head, body }
        } else {
            StmtKind::Declaration(head)
        };
        self.add_stmt(kind, *open.tokens().start())
    }

    pub(super) fn declare_names_of(&mut self, variable: TypeNameId) {
        if let Some(name) = self.ast.declarator_of(variable).name {
            let specifiers = self.ast[variable].specifiers;
            self.declare(name, Some(&specifiers));
        }
    }

    pub(super) fn type_name(&mut self) -> TypeNameId {
        self.typed_declarator(Naming::Forbidden)
    }

    pub(super) fn typed_declarator(&mut self, naming: Naming) -> TypeNameId {
        let (start, mut specifiers) = (self.position, self.specifiers(Attributes::new()));
        if specifiers.storage.is_some() {
            let message = "a storage class is not allowed here";
            self.complain(Code::InvalidDeclaration, message, specifiers.node);
        }
        self.refuse_function_specifiers(&specifiers);
        let mut declarator = self.declarator(naming);
        if declarator.packs.is_some() {
            declarator.packs = Some(self.expand_from(start));
            self.packs.extend(declarator.name);
        }
        self.forget_type_of_block(&mut specifiers);
        self.single_declaration(specifiers, declarator)
    }

    fn refuse_function_specifiers(&mut self, specifiers: &Specifiers) {
        if specifiers.is_kernel || specifiers.is_inline {
            let message = "only a function can be `kernel` or `inline`";
            self.complain(Code::InvalidDeclaration, message, specifiers.node);
        }
    }

    /// Without a type, no use of the block is reported again.
    fn forget_type_of_block(&mut self, specifiers: &mut Specifiers) {
        if std::mem::take(&mut self.declares_block) {
            specifiers.base = BaseType::Missing;
        }
    }

    pub(super) fn single_declaration(
        &mut self,
        specifiers: Specifiers,
        declarator: Declarator,
    ) -> TypeNameId {
        let declarators = self.ast.declarators.alloc(&[declarator]);
        self.ast.declarations.alloc(Declaration { specifiers, declarators })
    }

    pub(super) fn plain_specifiers(&self, base: BaseType) -> Specifiers {
        Specifiers {
            base,
            qualifiers: Qualifiers::default(),
            storage: None,
            is_kernel: false,
            is_inline: false,
            is_constexpr: false,
            is_explicit: false,
            is_friend: false,
            is_mutable: false,
            is_virtual: false,
            attributes: List::EMPTY,
            node: self.current_node(),
        }
    }

    pub(super) fn specifiers(&mut self, mut attributes: Attributes) -> Specifiers {
        let mut specifiers = self.plain_specifiers(BaseType::Missing);
        let mut keywords = SmallVec::<[Name; 4]>::new();
        let mut keywords_start = self.position;
        let mut is_pipe = false;
        loop {
            let (name, start) = (self.current, self.position);
            let has_type = specifiers.base != BaseType::Missing || !keywords.is_empty();
            let base = match name {
                _ if self.is_cpp
                    && !has_type
                    && let Some(base) = self.cpp_base_type() =>
                {
                    base
                }
                sym::PIPE_KEYWORD if !has_type && is_cl2(self.db, self.unit) => {
                    self.lacks(Code::UnsupportedPipe, "pipes");
                    self.bump();
                    is_pipe = true;
                    continue;
                }
                _ if name.is_identifier() => {
                    // `f(` with an unknown `f` is a function that lacks its type.
                    if has_type || (self.peek(1) == sym::L_PAREN && !self.is_type_name(name)) {
                        break;
                    }
                    BaseType::Typedef(self.bump())
                }
                _ if !name.is_specifier_keyword() => break,
                _ if name.is_primitive_keyword() && specifiers.base == BaseType::Missing => {
                    if keywords.is_empty() {
                        keywords_start = start;
                    }
                    keywords.push(self.bump());
                    specifiers.node = self.node_from(keywords_start);
                    continue;
                }
                _ if self.other_specifier(&mut specifiers, &mut attributes) => continue,
                // A second type most likely starts the next declaration.
                _ if has_type => {
                    self.expected("a name or `;`");
                    break;
                }
                _ if name.is_tag_keyword() => BaseType::Tagged(self.nested(Self::tagged)),
                _ => self.nested(Self::typeof_specifier),
            };
            specifiers.base = base;
            specifiers.node = self.node_from(start);
        }

        if is_pipe {
            specifiers.base = BaseType::Missing;
        } else if !keywords.is_empty() {
            match primitive(&keywords) {
                Ok(name) if self.is_cpp => {
                    specifiers.base = BaseType::Primitive(cpp_primitive(name, &keywords))
                }
                Ok(name) => specifiers.base = BaseType::Primitive(name),
                Err(message) => self.complain(Code::InvalidType, message, specifiers.node),
            }
        } else if specifiers.base == BaseType::Missing {
            self.expected("a type");
        }
        specifiers.attributes = self.ast.attributes.alloc(&attributes);
        specifiers
    }

    /// Consumes a specifier that is not part of the base type, if one is next.
    fn other_specifier(
        &mut self,
        specifiers: &mut Specifiers,
        attributes: &mut Attributes,
    ) -> bool {
        let mut storage = None;
        match self.current {
            sym::TYPEDEF => storage = Some(Storage::Typedef),
            // A linkage changes nothing, since no kernel's name is mangled.
            sym::EXTERN if self.is_cpp && self.peek(1).class() == TokenClass::String => {
                self.bump();
            }
            sym::EXTERN => storage = Some(Storage::Extern),
            sym::STATIC => storage = Some(Storage::Static),
            sym::REGISTER if self.is_cpp => {}
            sym::CONSTEXPR => specifiers.is_constexpr = true,
            sym::EXPLICIT => specifiers.is_explicit = true,
            sym::FRIEND => specifiers.is_friend = true,
            sym::MUTABLE => specifiers.is_mutable = true,
            sym::VIRTUAL => specifiers.is_virtual = true,
            sym::AUTO | sym::REGISTER => {
                let message =
                    format!("OpenCL C has no `{}` storage class", self.current.text(self.db));
                self.complain(Code::InvalidDeclaration, message, self.current_node());
            }
            sym::INLINE | sym::INLINE_ALT | sym::INLINE_GNU => specifiers.is_inline = true,
            sym::KERNEL | sym::KERNEL_ALT => specifiers.is_kernel = true,
            sym::NORETURN_C => {}
            name if name.is_attribute_keyword() || name == sym::ALIGNAS_C => {
                self.attributes(attributes);
                return true;
            }
            _ => return self.qualifier(&mut specifiers.qualifiers),
        }
        if storage.is_some() && specifiers.storage.is_some_and(|first| Some(first) != storage) {
            let message = "a declaration can have only one storage class";
            self.complain(Code::InvalidDeclaration, message, self.current_node());
        }
        specifiers.storage = specifiers.storage.or(storage);
        self.bump();
        true
    }

    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        let before = *qualifiers;
        match self.current {
            sym::CONST | sym::CONST_ALT | sym::CONST_GNU => qualifiers.is_const = true,
            sym::VOLATILE | sym::VOLATILE_ALT | sym::VOLATILE_GNU => qualifiers.is_volatile = true,
            sym::RESTRICT | sym::RESTRICT_ALT | sym::RESTRICT_GNU => qualifiers.is_restrict = true,
            sym::GLOBAL | sym::GLOBAL_ALT => qualifiers.space = Some(AddressSpace::Global),
            sym::LOCAL | sym::LOCAL_ALT => qualifiers.space = Some(AddressSpace::Local),
            sym::CONSTANT | sym::CONSTANT_ALT => qualifiers.space = Some(AddressSpace::Constant),
            sym::PRIVATE | sym::PRIVATE_ALT => qualifiers.space = Some(AddressSpace::Private),
            sym::GENERIC | sym::GENERIC_ALT => qualifiers.space = Some(AddressSpace::Generic),
            sym::READ_ONLY | sym::READ_ONLY_ALT => {
                qualifiers.access = Some(AccessQualifier::ReadOnly)
            }
            sym::WRITE_ONLY | sym::WRITE_ONLY_ALT => {
                qualifiers.access = Some(AccessQualifier::WriteOnly)
            }
            sym::READ_WRITE | sym::READ_WRITE_ALT => {
                qualifiers.access = Some(AccessQualifier::ReadWrite)
            }
            _ => return false,
        }
        let node = self.current_node();
        if before.space.is_some() && before.space != qualifiers.space {
            self.complain(Code::AddressSpace, "a type can be in only one address space", node);
        } else if before.access.is_some() && before.access != qualifiers.access {
            self.complain(Code::InvalidType, "a type can have only one access qualifier", node);
        }
        self.bump();
        true
    }

    fn typeof_specifier(&mut self) -> BaseType {
        self.bump();
        self.expect(sym::L_PAREN);
        let base = match self.starts_type(0) {
            true => BaseType::TypeofType(self.type_name()),
            false => BaseType::TypeofExpr(self.expression()),
        };
        self.close(sym::R_PAREN);
        base
    }

    fn tagged(&mut self) -> Idx<Tagged> {
        let (start, keyword) = (self.position, self.current_node());
        let mut traits = ClassTraits::default();
        let starts_private = self.current == sym::CLASS;
        let kind = match self.bump() {
            sym::STRUCT | sym::CLASS => TagKind::Struct,
            sym::UNION => TagKind::Union,
            _ => TagKind::Enum,
        };
        let is_scoped = self.is_cpp && (self.eat(sym::CLASS) || self.eat(sym::STRUCT));
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes);
        let (qualifier, name) = self.tag();
        let (tag, arguments) = (name.map(|it| it.name), name.and_then(|it| it.arguments));
        let node = name.map_or(keyword, |name| name.node);
        let bases = if self.is_cpp { self.class_head() } else { List::EMPTY };
        let is_declared = self.is_cpp && matches!(self.current, sym::L_BRACE | sym::SEMICOLON);
        let declared = is_declared.then(|| self.declare_tag(start)).flatten();
        let body = self.eat(sym::L_BRACE).then(|| {
            let body = match kind {
                TagKind::Enum if is_scoped => self.scoped(Self::enumerators),
                TagKind::Enum => self.enumerators(),
                _ if self.is_cpp => self.scoped(|parser| {
                    declared.into_iter().for_each(|class| parser.scopes.enter_class(class));
                    parser.class_members(tag, starts_private, &mut traits)
                }),
                _ => self.members(),
            };
            self.close(sym::R_BRACE);
            self.attributes(&mut attributes);
            body
        });
        if tag.is_none() && body.is_none() {
            self.expected("a name or `{`");
        }
        let attributes = self.ast.attributes.alloc(&attributes);
        self.ast.tagged.alloc(Tagged {
            kind,
            tag,
            qualifier,
            body,
            arguments,
            bases,
            is_scoped,
            traits,
            attributes,
            node,
        })
    }

    /// The name after `struct`, and in C++ the scopes before it.
    fn tag(&mut self) -> (Path, Option<Segment>) {
        if self.is_cpp && self.current.is_identifier() {
            let path = self.type_path();
            let (&name, qualifier) = self.ast[path].split_last().expect("a path has a name");
            let qualifier = qualifier.to_vec();
            return (self.ast.segments.alloc(&qualifier), Some(name));
        }
        let node = self.current_node();
        (List::EMPTY, self.eat_identifier().map(|name| Segment { name, arguments: None, node }))
    }

    fn members(&mut self) -> TagBody {
        let mut members = Stmts::new();
        while !matches!(self.current, sym::R_BRACE | sym::END) {
            let start = self.position;
            match self.current {
                sym::SEMICOLON | sym::EXTENSION_GNU => {}
                sym::STATIC_ASSERT_C => members.push(self.static_assert()),
                _ => members.push(self.declaration(
                    DeclarationContext::Member,
                    Attributes::new(),
                    start,
                )),
            }
            if self.position == start {
                self.bump();
            }
        }
        TagBody::Members(self.ast.stmt_lists.alloc(&members))
    }

    fn enumerators(&mut self) -> TagBody {
        let mut enumerators = Vec::new();
        while !(self.is_cpp && self.current == sym::R_BRACE)
            && let Some(name) = self.expect_identifier()
        {
            let node = self.previous_node();
            self.attributes(&mut Attributes::new());
            let value = self.eat(sym::EQ).then(|| self.conditional());
            self.declare(name, None);
            enumerators.push(Enumerator { name, value, node });
            if !self.eat(sym::COMMA) || self.current == sym::R_BRACE {
                break;
            }
        }
        TagBody::Enumerators(self.ast.enumerators.alloc(&enumerators))
    }
}

/// The one word for a type that is spelled with `keywords`, in any order.
pub(super) fn primitive(keywords: &[Name]) -> Result<Name, &'static str> {
    const INVALID: &str = "these keywords do not form a type";
    let (mut is_unsigned, mut has_int, mut size) = (None, false, None);
    for &keyword in keywords {
        match keyword {
            sym::UNSIGNED | sym::SIGNED | sym::SIGNED_ALT | sym::SIGNED_GNU => {
                let this = keyword == sym::UNSIGNED;
                if is_unsigned.replace(this) == Some(!this) {
                    return Err(INVALID);
                }
            }
            sym::INT if !has_int => has_int = true,
            sym::LONG if size == Some(sym::LONG) => {}
            _ if size.is_none() && keyword != sym::INT => size = Some(keyword),
            _ => return Err(INVALID),
        }
    }
    let (signed, unsigned) = match size {
        None => (sym::INT, sym::UINT),
        Some(sym::SHORT) => (sym::SHORT, sym::USHORT),
        Some(sym::LONG) => (sym::LONG, sym::ULONG),
        Some(sym::CHAR) if !has_int => (sym::CHAR, sym::UCHAR),
        Some(_) if has_int || is_unsigned.is_some() => return Err(INVALID),
        Some(sym::BOOL_C) => return Ok(sym::BOOL),
        Some(sym::FLOAT16_C) => return Ok(sym::HALF),
        Some(other) => return Ok(other),
    };
    Ok(if is_unsigned == Some(true) { unsigned } else { signed })
}

/// What `keywords` are in C++, given that they are `in_opencl` in OpenCL C.
fn cpp_primitive(in_opencl: Name, keywords: &[Name]) -> Name {
    let longs = keywords.iter().filter(|&&keyword| keyword == sym::LONG).count();
    match in_opencl {
        sym::LONG if longs > 1 => sym::LONG_LONG,
        sym::ULONG if longs > 1 => sym::ULONG_LONG,
        sym::CHAR if keywords.len() > 1 => sym::SIGNED_CHAR,
        other => other,
    }
}
