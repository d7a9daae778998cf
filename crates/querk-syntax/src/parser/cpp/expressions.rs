//! Qualified names, template arguments, named casts and constructions.

use smallvec::SmallVec;

use crate::ast::{BaseType, ExprId, ExprKind, Path, Segment};
use crate::list::List;
use crate::name::{Name, sym};
use crate::parser::Parser;
use crate::parser::attributes::Attributes;

pub(in crate::parser) fn starts_primary(name: Name) -> bool {
    name.is_identifier()
        || name.is_primitive_keyword()
        || matches!(
            name,
            sym::COLON_COLON
                | sym::THIS
                | sym::NULLPTR
                | sym::TYPENAME
                | sym::DECLTYPE
                | sym::STATIC_CAST
                | sym::REINTERPRET_CAST
                | sym::CONST_CAST
                | sym::BIT_CAST
        )
}

impl Parser<'_> {
    pub(in crate::parser) fn within_angles<T>(
        &mut self,
        in_angles: bool,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.in_angles, in_angles);
        let result = parse(self);
        self.in_angles = outer;
        result
    }

    pub(in crate::parser) fn cpp_primary(&mut self) -> ExprId {
        let start = self.position;
        let kind = match self.current {
            sym::THIS | sym::NULLPTR => match self.bump() {
                sym::THIS => ExprKind::This,
                _ => ExprKind::Null,
            },
            sym::STATIC_CAST | sym::REINTERPRET_CAST | sym::CONST_CAST => self.named_cast(),
            sym::BIT_CAST => {
                self.bump();
                self.expect(sym::L_PAREN);
                let ty = self.type_name();
                self.expect(sym::COMMA);
                let operand = self.within_angles(false, Self::assignment);
                self.close(sym::R_PAREN);
                ExprKind::AsType { operand, ty }
            }
            name if name.is_specifier_keyword() && self.path_ahead(0).is_none() => {
                let specifiers = self.specifiers(Attributes::new());
                let ty = self.single_declaration(specifiers, self.empty_declarator());
                ExprKind::Construct { ty, initializer: self.direct_initializer() }
            }
            _ => self.name_or_construction(),
        };
        self.add_expr(kind, start)
    }

    /// `T(x)` stays a call, since only the checker knows whether `T` is a type.
    fn name_or_construction(&mut self) -> ExprKind {
        let len = self.path_ahead(0).map(|path| path.len);
        if len == Some(1) && self.peek(1) != sym::L_BRACE {
            return ExprKind::Name(self.bump());
        }
        let mut specifiers = self.plain_specifiers(BaseType::Missing);
        let start = self.position;
        let path = self.path(len.map_or(usize::MAX, |len| start + len));
        if self.current != sym::L_BRACE {
            return ExprKind::Path(path);
        }
        (specifiers.base, specifiers.node) = (BaseType::Path(path), self.node_from(start));
        let ty = self.single_declaration(specifiers, self.empty_declarator());
        ExprKind::Construct { ty, initializer: self.direct_initializer() }
    }

    /// Each does what a cast in C's style would do with the same types.
    fn named_cast(&mut self) -> ExprKind {
        self.bump();
        self.expect(sym::LT);
        let ty = self.type_name();
        self.close_angles();
        self.expect(sym::L_PAREN);
        let operand = self.expression();
        self.close(sym::R_PAREN);
        ExprKind::Cast { ty, operand }
    }

    /// `base`, which starts at `start`, with any `.*` and `->*` that follow it.
    pub(in crate::parser) fn through_members(&mut self, mut base: ExprId, start: usize) -> ExprId {
        let outer_depth = self.depth;
        while self.starts_through_member() {
            let is_arrow = self.bump() == sym::ARROW;
            self.bump();
            let member = self.nested(Self::unary);
            base = self.add_expr(ExprKind::ThroughMember { base, member, is_arrow }, start);
            self.descend();
        }
        self.depth = outer_depth;
        base
    }

    #[inline]
    pub(in crate::parser) fn starts_through_member(&self) -> bool {
        self.is_cpp && matches!(self.current, sym::DOT | sym::ARROW) && self.peek(1) == sym::STAR
    }

    /// After `.` or `->`, a name that is qualified or has template arguments.
    pub(in crate::parser) fn member_path(&mut self) -> Option<Path> {
        if !self.is_cpp {
            return None;
        }
        if self.eat(sym::TEMPLATE) || self.current == sym::TILDE {
            return Some(self.type_path());
        }
        let len = self.path_ahead(0)?.len;
        (len > 1).then(|| self.path(self.position + len))
    }

    /// A path where every `<` starts template arguments.
    pub(in crate::parser) fn type_path(&mut self) -> Path {
        self.path(usize::MAX)
    }

    /// A `<` from `end` on is a comparison.
    fn path(&mut self, end: usize) -> Path {
        let mut segments = SmallVec::<[Segment; 4]>::new();
        if self.current == sym::DECLTYPE {
            let (node, operand) = (self.current_node(), self.decltype_operand());
            let arguments = Some(self.ast.expr_lists.alloc(&[operand]));
            segments.push(Segment { name: sym::DECLTYPE, arguments, node });
            self.expect(sym::COLON_COLON);
        } else if self.eat(sym::COLON_COLON) {
            segments.push(Segment {
                name: sym::EMPTY,
                arguments: None,
                node: self.previous_node(),
            });
        }
        loop {
            let is_template = !segments.is_empty() && self.eat(sym::TEMPLATE);
            let node = self.current_node();
            if self.eat(sym::TILDE) {
                self.skip_destroyed_type();
                segments.push(Segment { name: sym::DESTRUCTOR, arguments: None, node });
                return self.ast.segments.alloc(&segments);
            }
            let name = match self.eat(sym::OPERATOR) {
                true => sym::OPERATOR,
                false => self.expect_identifier().unwrap_or(sym::EMPTY),
            };
            let has_arguments = self.current == sym::LT
                && name != sym::EMPTY
                && (is_template || self.position < end);
            let arguments = has_arguments.then(|| self.template_arguments());
            segments.push(Segment { name, arguments, node });
            // The `*` of a pointer to a member is the caller's.
            if !self.eat(sym::COLON_COLON) || self.current == sym::STAR {
                return self.ast.segments.alloc(&segments);
            }
        }
    }

    /// The type after `~` can only be that of the class or of the object, so it says nothing.
    fn skip_destroyed_type(&mut self) {
        self.expect_identifier();
        if self.current == sym::LT {
            self.template_arguments();
        }
    }

    pub(super) fn template_arguments(&mut self) -> List<ExprId> {
        self.bump();
        let mut arguments = SmallVec::<[ExprId; 4]>::new();
        while !matches!(self.current, sym::GT | sym::SHR)
            && (arguments.is_empty() || self.eat(sym::COMMA))
        {
            let (start, argument) = (self.position, self.nested(Self::template_argument));
            arguments.push(self.maybe_expanded(argument, start));
        }
        self.close_angles();
        self.ast.expr_lists.alloc(&arguments)
    }

    pub(super) fn template_argument(&mut self) -> ExprId {
        let start = self.position;
        if !self.starts_template_type() {
            return self.within_angles(true, Self::conditional);
        }
        let ty = self.type_name();
        self.add_expr(ExprKind::Type(ty), start)
    }

    /// Takes a `>`, which may be the first half of a token.
    pub(super) fn close_angles(&mut self) {
        self.current = match self.current {
            sym::SHR => sym::GT,
            sym::GE => sym::EQ,
            _ => {
                self.expect(sym::GT);
                return;
            }
        };
    }
}
