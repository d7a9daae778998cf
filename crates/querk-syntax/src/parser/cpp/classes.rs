//! The heads and members of classes, and the initialisers of constructors.

use crate::ast::{
    BaseType, ClassTraits, Declaration, Declarator, StmtId, StmtKind, TagBody, TagKind, TypeNameId,
};
use crate::cut::sketch::DeclarationSketch;
use crate::list::List;
use crate::name::{Name, sym};
use crate::parser::Parser;
use crate::parser::attributes::Attributes;
use crate::parser::declaration::DeclarationContext;
use crate::parser::statement::Stmts;

impl Parser<'_> {
    /// What follows a tag. Returns the bases.
    pub(in crate::parser) fn class_head(&mut self) -> List<TypeNameId> {
        if self.current.text(self.db) == "final" {
            self.bump();
        }
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() { sym::COLON } else { sym::COMMA }) {
            while self.current.is_access_keyword() {
                self.bump();
            }
            if self.current == sym::VIRTUAL {
                self.beyond("virtual bases");
            }
            let (start, specifiers) = (self.position, self.specifiers(Attributes::new()));
            let packs = self.eat(sym::ELLIPSIS).then(|| self.expand_from(start));
            bases.push(
                self.single_declaration(
                    specifiers,
                    Declarator { packs, ..self.empty_declarator() },
                ),
            );
        }
        self.ast.parameters.alloc(&bases)
    }

    pub(in crate::parser) fn class_members(
        &mut self,
        tag: Option<Name>,
        mut is_hidden: bool,
        traits: &mut ClassTraits,
    ) -> TagBody {
        self.classes.push(tag.unwrap_or(sym::EMPTY));
        let (mut members, mut hidden) = (Stmts::new(), Stmts::new());
        while !matches!(self.current, sym::R_BRACE | sym::END) {
            let start = self.position;
            if self.current.is_access_keyword() {
                is_hidden = self.bump() != sym::PUBLIC;
                self.expect(sym::COLON);
            } else if self.current != sym::SEMICOLON {
                let sketch = DeclarationSketch::without_members(self.db, &self.tokens[start..]);
                self.add_traits(&sketch, traits);
                if !self.skip_unneeded_member(&sketch) {
                    let member = self.scoped(|it| it.cpp_declaration(DeclarationContext::Member));
                    traits.hides_data |= is_hidden && self.is_data_member(member);
                    members.push(member);
                    hidden.extend(is_hidden.then_some(member));
                }
            }
            if self.position == start {
                self.bump();
            }
        }
        self.classes.pop();
        traits.hidden = self.ast.stmt_lists.alloc(&hidden);
        TagBody::Members(self.ast.stmt_lists.alloc(&members))
    }

    /// For the member that comes next.
    fn add_traits(&self, sketch: &DeclarationSketch, traits: &mut ClassTraits) {
        let tokens = &self.tokens[self.position..][..sketch.len];
        let head = &tokens[..sketch.body.unwrap_or(tokens.len())];
        traits.has_friends |= head.contains(&sym::FRIEND);
        traits.has_virtual_function |= sketch.has_parameters && head.contains(&sym::VIRTUAL);
        let (Some(&(name, _)), Some(class)) = (sketch.names.first(), self.classes.last()) else {
            return;
        };
        let is_special = match head.iter().position(|it| it.text(self.db) == "operator=") {
            Some(at) => head[at..].contains(class) && head[0] != sym::TEMPLATE,
            None => sketch.has_parameters && (name == *class || name == sym::DESTRUCTOR),
        };
        let is_provided = !matches!(tokens, [.., sym::DEFAULT | sym::DELETE, sym::SEMICOLON]);
        traits.provides_special_member |= is_special && is_provided;
        if name == sym::DESTRUCTOR {
            let is_idle = !sketch.is_for_device && tokens.ends_with(&[sym::L_BRACE, sym::R_BRACE]);
            traits.declares_destructor = true;
            traits.provides_destructor =
                !is_idle && !tokens.ends_with(&[sym::DEFAULT, sym::SEMICOLON]);
        }
    }

    fn is_data_member(&self, member: StmtId) -> bool {
        let StmtKind::Declaration(id) = self.ast[member].kind else { return false };
        let Declaration { specifiers, declarators } = self.ast[id];
        let is_anonymous_record = matches!(specifiers.base, BaseType::Tagged(id)
            if self.ast[id].tag.is_none() && self.ast[id].kind != TagKind::Enum);
        specifiers.storage.is_none()
            && (is_anonymous_record
                || self.ast[declarators].iter().any(|it| !self.is_cpp_function(it)))
    }

    /// Skips a function for the host, or a friend class.
    fn skip_unneeded_member(&mut self, sketch: &DeclarationSketch) -> bool {
        let tokens = &self.tokens[self.position..][..sketch.len];
        let head = &tokens[..sketch.body.unwrap_or(tokens.len())];

        let is_unneeded = match *tokens {
            [.., sym::DEFAULT | sym::DELETE, sym::SEMICOLON] => false,
            _ if sketch.has_parameters => !sketch.is_for_device && !head.contains(&sym::TYPEDEF),
            _ => tokens.contains(&sym::FRIEND) && !tokens.contains(&sym::L_BRACE),
        };
        if is_unneeded {
            self.jump_to(self.position + sketch.len);
        }
        is_unneeded
    }

    /// The member initialisers, with the parser at their `:`, and then the block's statements.
    pub(in crate::parser) fn constructor_body(&mut self) -> List<StmtId> {
        let mut statements = Stmts::new();
        while self.eat(if statements.is_empty() { sym::COLON } else { sym::COMMA }) {
            let start = self.position;
            let member = self.type_path();
            let initializer = self.direct_initializer();
            let packs = self.eat(sym::ELLIPSIS).then(|| self.expand_from(start));
            statements.push(
                self.add_stmt(StmtKind::InitializeMember { member, initializer, packs }, start),
            );
        }
        if self.current == sym::L_BRACE {
            let block = self.block();
            statements.extend_from_slice(&self.ast[block]);
        } else {
            self.expected("`{`");
        }
        self.ast.stmt_lists.alloc(&statements)
    }
}
