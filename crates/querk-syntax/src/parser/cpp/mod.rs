//! The grammar that C++ adds. This module has items, templates and `using`.

mod classes;
mod declarators;
mod expressions;
mod host;
mod lambdas;
mod locals;
mod lookahead;
mod packs;
mod paths;
mod scopes;
mod statements;

use querk_base::Code;

pub(super) use self::expressions::starts_primary;
pub use self::host::{has_launch, host_code};
pub(super) use self::paths::Angle;
pub(super) use self::scopes::Scopes;
use super::Parser;
use super::attributes::Attributes;
use super::declaration::DeclarationContext;
use super::declarator::Naming;
use crate::ast::{
    BaseType, Declarator, Specifiers, StmtId, StmtKind, Storage, SyntaxError, SyntaxErrorKind,
    TemplateParameter, TemplateParameterKind, beyond_native,
};
use crate::cut::cpp::{MAX_NAMESPACE_DEPTH, opens_too_deep};
use crate::cut::sketch::angles_end;
use crate::item::NameKind;
use crate::name::{Name, sym};
use crate::parser::MAX_DEPTH;
use crate::shape::Form;

/// The feature that querk lacks and a token belongs to.
pub(super) fn feature_of(token: Name) -> Option<&'static str> {
    Some(match token {
        sym::ELLIPSIS => "parameter packs in this place",
        sym::NEW | sym::DELETE => "`new` and `delete`",
        sym::THROW | sym::TRY => "exceptions",
        sym::NOEXCEPT => "the operator `noexcept`",
        sym::TYPEID | sym::DYNAMIC_CAST => "run-time type information",
        _ => return None,
    })
}

impl Parser<'_> {
    /// Reports a feature that only clang has. Nothing more is read, so it is the item's last error.
    pub(super) fn beyond(&mut self, what: &str) {
        self.record(SyntaxError {
            code: Code::Unsupported,
            message: beyond_native(what),
            node: self.current_node(),
            kind: SyntaxErrorKind::BeyondNative,
        });
        self.give_up();
    }

    pub(super) fn cpp_item(&mut self) -> Option<StmtId> {
        if let Some(position) = self.first_too_deep() {
            self.jump_to(position);
            self.refuse_nesting("the code is", MAX_DEPTH);
            return None;
        }
        let root = match self.current {
            _ if self.tokens.contains(&sym::NAMESPACE)
                && self.tokens.ends_with(&[sym::L_BRACE]) =>
            {
                if opens_too_deep(self.db, self.item.namespace(self.db), self.tokens) {
                    self.refuse_nesting("namespaces are", MAX_NAMESPACE_DEPTH);
                }
                return None;
            }
            sym::INSTANTIATE => {
                self.bump();
                let path = self.type_path();
                self.add_stmt(StmtKind::NamedInstance(path), 0)
            }
            sym::NAMESPACE => self.namespace_alias(),
            _ => self.cpp_declaration(DeclarationContext::File),
        };
        if self.current != sym::END && self.ast.errors.is_empty() {
            self.expected("the end of the declaration");
        }
        Some(root)
    }

    fn cpp_declaration(&mut self, context: DeclarationContext) -> StmtId {
        while self.eat(sym::EXTENSION_GNU) {}
        let start = self.position;
        match (self.current, self.peek(1)) {
            (sym::STATIC_ASSERT_C, _) => self.static_assert(),
            (sym::USING, _) => self.using(),
            (sym::TEMPLATE, sym::LT) => self.nested(|parser| parser.template(context)),
            (sym::EXTERN, sym::TEMPLATE) | (sym::TEMPLATE, sym::STRUCT | sym::CLASS) => {
                self.give_up();
                self.add_stmt(StmtKind::Empty, start)
            }
            (sym::TEMPLATE, _) => {
                self.bump();
                let head = self.typed_declarator(Naming::Required);
                self.end_statement();
                self.add_stmt(StmtKind::Instantiation(head), start)
            }
            _ => self.declaration(context, Attributes::new(), start),
        }
    }

    fn template(&mut self, context: DeclarationContext) -> StmtId {
        let start = self.position;
        self.bump();
        self.bump();
        self.scoped(|parser| {
            let mut parameters = Vec::new();
            while parser.current != sym::GT && (parameters.is_empty() || parser.eat(sym::COMMA)) {
                parameters.push(parser.within_angles(true, Self::template_parameter));
            }
            parser.close_angles();
            let parameters = parser.ast.template_parameters.alloc(&parameters);
            let declaration = parser.cpp_declaration(context);
            parser.add_stmt(StmtKind::Template { parameters, declaration }, start)
        })
    }

    fn template_parameter(&mut self) -> TemplateParameter {
        let is_template = self.eat(sym::TEMPLATE);
        if is_template {
            // Any template that takes the arguments which it is given will do.
            let end = angles_end(self.tokens, self.position, |_| true);
            self.jump_to(end.unwrap_or(self.position));
        }
        let is_type = matches!(self.current, sym::CLASS | sym::TYPENAME)
            && !(self.peek(1).is_identifier()
                && matches!(self.peek(2), sym::COLON_COLON | sym::LT));
        let (kind, name_kind, is_pack, name) = if is_type {
            self.bump();
            let (is_pack, name) = (self.eat(sym::ELLIPSIS), self.eat_identifier());
            match is_template {
                true => (TemplateParameterKind::Template, NameKind::TypeTemplate, is_pack, name),
                false => (TemplateParameterKind::Type, NameKind::Type, is_pack, name),
            }
        } else {
            let ty = self.typed_declarator(Naming::Optional);
            let Declarator { name, packs, .. } = *self.ast.declarator_of(ty);
            (TemplateParameterKind::Value(ty), NameKind::Value, packs.is_some(), name)
        };
        let default = self.eat(sym::EQ).then(|| self.template_argument());
        name.into_iter().for_each(|name| self.add_local(name, name_kind, Form::TemplateParameter));
        self.packs.extend(name.filter(|_| is_pack));
        TemplateParameter { name: name.unwrap_or(sym::EMPTY), kind, is_pack, default }
    }

    pub(super) fn namespace_alias(&mut self) -> StmtId {
        let start = self.position;
        self.bump();
        let name = self.expect_identifier().unwrap_or(sym::EMPTY);
        self.expect(sym::EQ);
        let alias = StmtKind::NamespaceAlias(name, self.type_path());
        self.end_statement();
        self.declare_alias(start);
        self.add_stmt(alias, start)
    }

    /// An alias becomes the typedef that means the same.
    pub(super) fn using(&mut self) -> StmtId {
        let start = self.position;
        self.bump();
        let kind = if self.eat(sym::NAMESPACE) {
            StmtKind::UsingNamespace(self.type_path())
        } else if self.current.is_identifier() && self.peek(1) == sym::EQ {
            let name = self.bump();
            let declarator = Declarator { name: Some(name), ..self.empty_declarator() };
            self.bump();
            let plain = self.plain_specifiers(BaseType::Missing);
            let base = BaseType::TypeofType(self.type_name());
            let specifiers = Specifiers { base, storage: Some(Storage::Typedef), ..plain };
            StmtKind::Declaration(self.single_declaration(specifiers, declarator))
        } else {
            self.eat(sym::TYPENAME);
            let inherits = !self.classes.is_empty() && self.starts_special_member();
            let path = self.type_path();
            match (self.ast[path].to_vec().split_last(), self.eat(sym::ELLIPSIS)) {
                (Some((last, _)), has_pack)
                    if inherits && (has_pack || last.name == sym::OPERATOR) =>
                {
                    self.beyond("such `using` declarations of constructors or conversions");
                    StmtKind::Empty
                }
                (Some((_, base)), _) if inherits => {
                    StmtKind::InheritConstructors(self.ast.segments.alloc(base))
                }
                (_, true) => StmtKind::UsingEach(path, self.expand_from(start)),
                (_, false) => StmtKind::Using(path),
            }
        };
        let statement = self.add_stmt(kind, start);
        self.end_statement();
        self.declare_alias(start);
        statement
    }
}
