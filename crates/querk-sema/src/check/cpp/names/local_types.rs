//! Classes and enums that a function declares. The name of one lists what it takes from the blocks
//! around it, so it can be laid out, and its members checked, without checking that function.

use querk_syntax::ast::Tagged;
use querk_syntax::{Name, NodeId, sym};

use super::lookup::{Found, Wanted};
use crate::check::Operand;
use crate::check::cpp::{Checker, Frame, Question};
use crate::entities::Entity;
use crate::fold;
use crate::qualified::{BlockName, Qualified, TemplateArgument};
use crate::types::{QualType, Type};

impl<'db> Checker<'db> {
    /// The blocks' `using` declarations and namespace aliases that are in force here, outermost first.
    pub(crate) fn used_in_blocks(&self) -> Vec<BlockName> {
        let own = self.context().site.frames().map_while(|frame| match *frame {
            Frame::Class(_) => None,
            Frame::Argument(..) => Some(None),
            Frame::Block(name) => Some(Some(name)),
        });
        let mut names: Vec<_> = own.flatten().collect();
        names.reverse();
        names
    }

    /// All that the definition `tagged` may take from this function.
    pub(crate) fn surroundings_of(&mut self, tagged: &Tagged) -> Box<[BlockName]> {
        let mut surroundings = self.used_in_blocks();
        for name in self.names_in_declaration(tagged) {
            surroundings.extend(self.as_block_name(name));
        }
        surroundings.into()
    }

    /// The unqualified names from its keyword to its semicolon. Attributes may stand at either end.
    fn names_in_declaration(&self, tagged: &Tagged) -> Vec<Name> {
        let tokens = self.item.tokens(self.db);
        let is_keyword =
            |&it: &Name| matches!(it, sym::STRUCT | sym::CLASS | sym::UNION | sym::ENUM);
        let start = tokens[..=*tagged.node.tokens().start()].iter().rposition(is_keyword);
        let (mut names, mut depth) = (Vec::new(), 0usize);
        for &[before, name] in tokens[start.unwrap_or(0)..].array_windows() {
            match name {
                sym::L_BRACE => depth += 1,
                sym::R_BRACE => depth = depth.saturating_sub(1),
                sym::SEMICOLON if depth == 0 => break,
                _ if matches!(before, sym::DOT | sym::ARROW | sym::COLON_COLON) => {}
                _ if name.is_identifier() && !names.contains(&name) => names.push(name),
                _ => {}
            }
        }
        names
    }

    /// None if the name is not this function's own.
    fn as_block_name(&mut self, name: Name) -> Option<BlockName> {
        let constant = |ty: Type, bits: u64| {
            let value = ty.as_scalar().map_or(bits.into(), |it| fold::integer_value(bits, it));
            BlockName::Alias(name, TemplateArgument::Value(value, ty))
        };
        Some(match self.lookup(name)? {
            Entity::Typedef(ty) => {
                BlockName::Alias(name, TemplateArgument::Type(ty.nominal(self.db)))
            }
            Entity::Constant(ty, bits) => constant(ty, bits),
            Entity::Static { ty, value: Some(bits), .. } => constant(ty.ty, bits),
            Entity::Local { id, value: Some(bits), .. } => constant(self.body[id].ty, bits),
            Entity::Static { ty, .. } => BlockName::Variable(name, ty.nominal(self.db)),
            Entity::Local { .. } | Entity::Reference(_) => {
                BlockName::Variable(name, self.declared_type_of_local(name)?.nominal(self.db))
            }
            Entity::Function | Entity::Broken => return None,
        })
    }

    /// Gives a function's blocks the names that its class or enum declares.
    pub(crate) fn declare_local_type(&mut self, path: Qualified, ty: Type, tagged: &Tagged) {
        let enumeration = self.enumeration_of(path, tagged.node).filter(|it| !it.is_scoped);
        for &(name, bits, node) in enumeration.iter().flat_map(|it| &it.values) {
            self.declare(name, Entity::Constant(ty, bits), node);
        }
        if let Some(tag) = tagged.tag {
            self.declare(tag, Entity::Typedef(ty.into()), tagged.node);
        }
    }

    /// A variable of the function around a local class. Only its type can be asked for, so any object
    /// of that type will do.
    pub(crate) fn outer_variable(&mut self, name: Name, ty: QualType, node: NodeId) -> Operand {
        // The other queries make no code, and no constant can read the object.
        if matches!(self.inquiry().subject, None | Some((Question::Instance, _))) {
            return self
                .operand_beyond("uses of a function's variables in its local classes", node);
        }
        self.scoped(|it| {
            let ty = QualType { ty: it.complete(ty.ty), ..ty };
            it.declare_local(name, ty, node);
            it.name(name, node)
        })
    }

    /// What a frame of a block says of `name`.
    pub(super) fn find_in_block(
        &mut self,
        declared: BlockName,
        name: Name,
        node: NodeId,
    ) -> Option<Found<'db>> {
        match declared {
            BlockName::Alias(own, meaning) if own == name => {
                Some(self.found_for(name, meaning, node))
            }
            BlockName::Variable(own, ty) if own == name => Some(Found::OuterVariable(ty)),
            BlockName::Using(own, scope) if own == name => {
                self.find_in_scope(scope, name, Wanted::Anything, node)
            }
            _ => None,
        }
    }
}
