//! Declarators: a name, and the pointers, arrays and parameters around it.

use querk_base::Code;
use smallvec::SmallVec;

use super::Parser;
use super::attributes::Attributes;
use crate::ast::{Declarator, Derivation, Qualifiers, TypeNameId};
use crate::list::List;
use crate::name::sym;

type Derivations = SmallVec<[Derivation; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Optional,
    Forbidden,
}

impl Parser<'_> {
    pub(super) fn empty_declarator(&self) -> Declarator {
        Declarator {
            name: None,
            path: List::EMPTY,
            result: None,
            derivations: List::EMPTY,
            attributes: List::EMPTY,
            initializer: None,
            width: None,
            packs: None,
            node: self.previous_node(),
        }
    }

    pub(super) fn declarator(&mut self, naming: Naming) -> Declarator {
        let mut declarator = self.empty_declarator();
        let mut attributes = Attributes::new();
        let derivations = self.derivations(naming, &mut declarator, &mut attributes);
        declarator.derivations = self.ast.derivations.alloc(&derivations);
        declarator.attributes = self.ast.attributes.alloc(&attributes);
        declarator
    }

    /// Pointers, then a name or a declarator in parentheses, then arrays and parameter lists.
    fn derivations(
        &mut self,
        naming: Naming,
        declarator: &mut Declarator,
        attributes: &mut Attributes,
    ) -> Derivations {
        let outer_depth = self.depth;
        let mut derivations = Derivations::new();
        self.attributes(attributes);
        let mut is_block = false;
        while matches!(self.current, sym::STAR | sym::CARET) || self.starts_member_pointer(0) {
            let class = self.starts_member_pointer(0).then(|| self.type_path());
            if self.current == sym::CARET {
                self.lacks(Code::UnsupportedBlock, "blocks");
                is_block = true;
            }
            self.bump();
            let mut qualifiers = Qualifiers::default();
            self.attributes(attributes);
            while self.qualifier(&mut qualifiers) {
                self.attributes(attributes);
            }
            derivations.push(match class {
                Some(class) => Derivation::MemberPointer(class, qualifiers),
                None => Derivation::Pointer(qualifiers),
            });
            self.descend();
        }
        if self.is_cpp
            && let Some(kind) = self.reference_sign()
        {
            derivations.push(Derivation::Reference(kind));
            while self.qualifier(&mut Qualifiers::default()) {}
        }

        if self.is_cpp && naming == Naming::Optional && self.eat(sym::ELLIPSIS) {
            // The caller, which knows where the type starts, fills these in.
            declarator.packs = Some(List::EMPTY);
        }

        let mut inner = Derivations::new();
        let opens_parameters = self.current == sym::L_PAREN
            && naming != Naming::Required
            && !self.starts_member_pointer(1)
            && (self.peek(1) == sym::R_PAREN || self.starts_type(1));
        if !opens_parameters && self.eat(sym::L_PAREN) {
            inner = self.nested(|parser| parser.derivations(naming, declarator, attributes));
            self.close(sym::R_PAREN);
        } else if naming == Naming::Required && self.is_cpp {
            self.cpp_declarator_name(declarator);
        } else if naming != Naming::Forbidden && self.current.is_identifier() {
            declarator.node = self.current_node();
            declarator.name = Some(self.bump());
        } else if naming == Naming::Required {
            self.expected("a name");
        }

        // Kept from the parameters, whose own types are sound.
        is_block |= std::mem::take(&mut self.declares_block);
        let first_suffix = derivations.len();
        while matches!(self.current, sym::L_BRACKET | sym::L_PAREN) {
            // What follows `(*name)`, or a type without a name, can only be parameters.
            if self.is_cpp
                && inner.is_empty()
                && naming != Naming::Forbidden
                && self.starts_arguments()
            {
                break;
            }
            self.descend();
            derivations.push(match self.bump() {
                sym::L_BRACKET => self.array(),
                _ => self.scoped(|parser| parser.parameters(declarator)),
            });
        }
        self.declares_block = is_block;
        derivations[first_suffix..].reverse();
        derivations.extend(inner);
        self.attributes(attributes);
        self.depth = outer_depth;
        derivations
    }

    fn array(&mut self) -> Derivation {
        let mut qualifiers = Qualifiers::default();
        while self.qualifier(&mut qualifiers) || self.eat(sym::STATIC) {}
        let len = (self.current != sym::R_BRACKET).then(|| self.assignment());
        self.close(sym::R_BRACKET);
        Derivation::Array(len, qualifiers)
    }

    pub(super) fn parameters(&mut self, function: &mut Declarator) -> Derivation {
        let mut parameters = SmallVec::<[TypeNameId; 16]>::new();
        let mut is_variadic = false;
        let mut has_more = self.current != sym::R_PAREN;
        while has_more {
            is_variadic = self.eat(sym::ELLIPSIS);
            if !is_variadic {
                let parameter = self.typed_declarator(Naming::Optional);
                if self.is_cpp {
                    self.default_argument(parameter);
                }
                parameters.push(parameter);
            }
            has_more = !is_variadic && self.eat(sym::COMMA);
        }
        self.close(sym::R_PAREN);
        let (Qualifiers { is_const, is_volatile, .. }, reference) =
            if self.is_cpp { self.function_qualifiers(function) } else { Default::default() };
        let parameters = self.ast.parameters.alloc(&parameters);
        Derivation::Function { parameters, is_variadic, is_const, is_volatile, reference }
    }
}
