//! Attributes, wherever they stand.

use smallvec::SmallVec;

use super::Parser;

use crate::ast::{Attribute, ExprId, ExprKind};
use crate::list::List;
use crate::name::{Name, TokenClass, sym};

pub(super) type Attributes = SmallVec<[Attribute; 2]>;

impl Parser<'_> {
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) {
        loop {
            if self.current.is_attribute_keyword() {
                self.attribute_group(attributes);
            } else if self.current == sym::ALIGNAS_C {
                let node = self.current_node();
                self.bump();
                let arguments = self.attribute_arguments();
                attributes.push(Attribute { name: Name::new(self.db, "aligned"), arguments, node });
            } else {
                return;
            }
        }
    }

    fn attribute_group(&mut self, attributes: &mut Attributes) {
        self.bump();
        self.expect(sym::L_PAREN);
        self.expect(sym::L_PAREN);
        loop {
            if self.current.class() == TokenClass::Word {
                let node = self.current_node();
                let spelling = self.bump().text(self.db);
                let bare = spelling.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
                let name = Name::new(self.db, bare.unwrap_or(spelling));
                let arguments = self.attribute_arguments();
                attributes.push(Attribute { name, arguments, node });
            }
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.close(sym::R_PAREN);
        self.close(sym::R_PAREN);
    }

    fn attribute_arguments(&mut self) -> List<ExprId> {
        if !self.eat(sym::L_PAREN) {
            return List::EMPTY;
        }
        let mut arguments = Vec::new();
        while self.current != sym::R_PAREN && (arguments.is_empty() || self.eat(sym::COMMA)) {
            arguments.push(self.nested(|parser| {
                let start = parser.position;
                if !parser.starts_type(0) {
                    return parser.assignment();
                }
                let ty = parser.type_name();
                parser.add_expr(ExprKind::Type(ty), start)
            }));
        }
        self.close(sym::R_PAREN);
        self.ast.expr_lists.alloc(&arguments)
    }
}
