//! Tells the declarations of locals and parameters from other mentions, in a [`Reading`].

use querk_syntax::{Name, sym};

use super::brackets::{after_template_arguments, before_group};
use super::meanings::{Candidate, Objects};
use super::reading::{BlockKind, Local, Reading};
use crate::editor::{Meaning, Mention, Referent, WrittenKind};

/// How the tokens before a name make it a declarator.
struct Declarator {
    /// Those of the type, before the declarator's own pointers and bounds.
    objects: Option<Objects>,
    indirections: usize,
    is_type: bool,
    /// It follows a comma, which may also be that of a template's arguments.
    is_doubtful: bool,
}

impl Reading<'_, '_> {
    /// False unless the name declares something that no lookup in a class or a namespace finds.
    pub(super) fn declare_local(&mut self, index: usize) -> bool {
        let checked = self.checked.mention_at(index).copied();
        let is_known_local =
            checked.map(|it| it.is_declaration && matches!(it.referent, Referent::Local(..)));
        let declarator = self.declarator(index).filter(|_| is_known_local != Some(false));
        let unread =
            Declarator { objects: None, indirections: 0, is_type: false, is_doubtful: false };
        let Some(declarator) = declarator.or((is_known_local == Some(true)).then_some(unread))
        else {
            return false;
        };
        let (is_in_template_head, name) = (index < self.template_head_end, self.at(index));
        let block = self.block();
        let (kind, open) = (block.kind, block.statement.open_parentheses);
        let is_in_head = open > 0 || is_in_template_head;
        let (referent, written) = match kind {
            _ if declarator.is_type && (is_in_head || kind == BlockKind::Code) => {
                (self.local_here(index), WrittenKind::Type)
            }
            _ if is_in_head || kind == BlockKind::Code => {
                (self.local_here(index), WrittenKind::Variable)
            }
            BlockKind::Class(path)
                if path.is_none_or(|path| self.checker.member_meanings(path, name).is_empty()) =>
            {
                // Unless checked code uses it, its tie to other members of that name is not known.
                let own = self.declared_here(index);
                let is_used = self.checked.mentions.iter().any(|it| it.referent == own);
                self.facts.unsure.extend((checked.is_none() && !is_used).then_some(index));
                (own, WrittenKind::Field)
            }
            _ => return false,
        };
        if declarator.is_doubtful && checked.is_none() && !self.unqualified(index).is_empty() {
            self.facts.unsure.push(index);
        }
        let bounds = std::iter::successors(Some(index + 1), |&at| self.after_bound(at)).count() - 1;
        let objects = declarator.objects.map(|it| Objects {
            indirections: it.indirections + declarator.indirections + bounds,
            ..it
        });
        let candidate = match checked {
            // The uses of a local class's member know it as they do any other class's.
            Some(Mention { meaning: meaning @ Meaning::Field { .. }, .. }) => {
                Candidate::new(self.declared_here(index), meaning)
            }
            Some(checked) => Candidate::new(checked.referent, checked.meaning),
            None => Candidate::new(referent, Meaning::Written(written)),
        };
        self.note(index, Candidate { objects, ..candidate }, true);
        self.note_head(index, None, None);
        let block = self.block();
        block.locals.push(Local { token: index, is_in_head });
        block.statement.declares = (!is_in_template_head).then_some((open, declarator.objects));
        true
    }

    fn local_here(&self, index: usize) -> Referent {
        Referent::Local(self.checker.item.key(self.checker.db), index)
    }

    fn after_bound(&self, open: usize) -> Option<usize> {
        let rest = self.tokens.get(open..).filter(|_| self.at(open) == sym::L_BRACKET)?;
        Some(open + rest.iter().position(|&it| it == sym::R_BRACKET)? + 1)
    }

    fn declarator(&mut self, index: usize) -> Option<Declarator> {
        let (next, is_in_template_head) = (self.at(index + 1), index < self.template_head_end);
        let may_end = matches!(
            next,
            sym::EQ
                | sym::SEMICOLON
                | sym::COMMA
                | sym::COLON
                | sym::L_PAREN
                | sym::R_PAREN
                | sym::L_BRACKET
                | sym::R_BRACKET
                | sym::L_BRACE
                | sym::END
        ) || next == sym::GT && is_in_template_head;
        let (mut start, mut indirections, mut has_operator) = (index, 0, false);
        while is_part_of_declarator(self.before(start)) {
            start -= 1;
            indirections += usize::from(self.at(start) == sym::STAR);
            has_operator |= matches!(self.at(start), sym::STAR | sym::AMP | sym::AMP_AMP);
        }
        let last = start.checked_sub(1).filter(|_| may_end)?;
        let plain = Declarator { objects: None, indirections, is_type: false, is_doubtful: false };
        let type_name = match self.at(last) {
            sym::TYPENAME | sym::CLASS if is_in_template_head => {
                return Some(Declarator { is_type: true, ..plain });
            }
            sym::USING if next == sym::EQ => return Some(Declarator { is_type: true, ..plain }),
            _ if self.follows_class_keyword(index) => {
                return matches!(next, sym::L_BRACE | sym::COLON)
                    .then_some(Declarator { is_type: true, ..plain });
            }
            keyword if keyword.is_primitive_keyword() || keyword == sym::AUTO => {
                return Some(plain);
            }
            // A structured binding.
            sym::L_BRACKET
                if self.tokens[..last].iter().rev().find(|it| !is_part_of_declarator(**it))
                    == Some(&sym::AUTO) =>
            {
                return Some(plain);
            }
            sym::COMMA => {
                let statement = &self.block().statement;
                let (_, objects) =
                    statement.declares.filter(|it| it.0 == statement.open_parentheses)?;
                // In a list of parameters this is the next one's type.
                let is_type =
                    self.unqualified(index).first().is_some_and(|it| it.meaning.is_type());
                return (!is_type && !self.is_among_template_arguments(last))
                    .then_some(Declarator { objects, is_doubtful: true, ..plain });
            }
            sym::GT | sym::SHR => before_group(self.tokens, last)?,
            _ => last,
        };
        let objects = self.known.get(&type_name).and_then(|it| it.objects);
        let is_adjacent = type_name == last && !has_operator;
        (self.at(type_name).is_identifier() && (is_adjacent || self.may_be_type(type_name)))
            .then_some(Declarator { objects, ..plain })
    }

    /// Whether a `<` since the last declarator is still open, and follows something that is no variable.
    fn is_among_template_arguments(&mut self, comma: usize) -> bool {
        let start = self.block().locals.last().map_or(0, |local| local.token);
        let is_variable = |token: usize| match self.known.get(&token).map(|it| it.meaning) {
            Some(Meaning::Function { .. } | Meaning::Written(WrittenKind::Function)) => false,
            Some(meaning) => !meaning.is_type(),
            None => !self.at(token).is_identifier(),
        };
        let mut opening =
            (start + 1..comma).filter(|&it| self.at(it) == sym::LT && !is_variable(it - 1));
        opening.any(|open| after_template_arguments(self.tokens, open) > comma)
    }

    /// An undeclared name is taken for a type where an expression would have no effect.
    fn may_be_type(&mut self, index: usize) -> bool {
        if let Some(known) = self.known.get(&index) {
            return known.meaning.is_type();
        }
        let mut start = index;
        while self.before(start) == sym::COLON_COLON {
            start = start.saturating_sub(2);
        }
        match self.before(start) {
            sym::END | sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE | sym::CONST | sym::STATIC => {
                true
            }
            sym::L_PAREN if self.at(start.wrapping_sub(2)) == sym::FOR => true,
            sym::L_PAREN | sym::COMMA if self.block().kind != BlockKind::Code => true,
            _ => self.at(index).is_builtin_type(),
        }
    }
}

fn is_part_of_declarator(name: Name) -> bool {
    matches!(
        name,
        sym::STAR
            | sym::AMP
            | sym::AMP_AMP
            | sym::ELLIPSIS
            | sym::CONST
            | sym::VOLATILE
            | sym::RESTRICT_ALT
            | sym::RESTRICT_GNU
    )
}
