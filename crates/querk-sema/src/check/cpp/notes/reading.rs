//! Finds what the names of an item mean from its tokens alone.
//!
//! The checker sees only device code that it can make an instance of. This reading also serves
//! declarations, the host's code, templates, lambdas and half-typed text. It follows the braces, and
//! looks each name up as the checker would. Where it cannot tell, it lists the token as unsure.

use querk_syntax::{Name, sym};
use rustc_hash::FxHashMap;

use super::brackets::{after_template_arguments, argument_count, before_group};
use super::meanings::{Candidate, Objects};
use crate::check::Checker;
use crate::check::cpp::classes::definition::class_of;
use crate::editor::{Facts, Meaning, Mention, Referent, WrittenKind};
use crate::qualified::Qualified;

pub(super) struct Reading<'a, 'db> {
    pub(super) checker: Checker<'db>,
    pub(super) tokens: &'db [Name],
    /// What the checker found, which is better informed about locals, members and overloads.
    pub(super) checked: &'a Facts,
    /// Outermost first. The first is the item's namespace, which has no braces.
    pub(super) blocks: Vec<Block>,
    /// The token after the parameters of the last `template`.
    pub(super) template_head_end: usize,
    pub(super) known: FxHashMap<usize, Candidate>,
    pub(super) facts: Facts,
}

#[derive(Default)]
pub(super) struct Block {
    pub(super) kind: BlockKind,
    pub(super) locals: Vec<Local>,
    pub(super) statement: Statement,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum BlockKind {
    #[default]
    Namespace,
    /// Or an enum. It has no path if it is local, or specialises a template.
    Class(Option<Qualified>),
    /// Or an initialiser.
    Code,
}

/// What has been seen of the current statement or declaration.
#[derive(Default)]
pub(super) struct Statement {
    pub(super) open_parentheses: usize,
    /// It names a class that its braces would define.
    opens: Option<BlockKind>,
    /// It defines a member outside this class.
    owner: Option<Qualified>,
    /// It has reached a constructor's initialisers.
    initializes_members: bool,
    /// How many parentheses were open at its last declarator, and the type that they all share.
    pub(super) declares: Option<(usize, Option<Objects>)>,
}

pub(super) struct Local {
    pub(super) token: usize,
    /// It ends with the statement, as a parameter or a loop's counter does.
    pub(super) is_in_head: bool,
}

impl<'a, 'db> Reading<'a, 'db> {
    pub(super) fn of(checker: Checker<'db>, checked: &'a Facts) -> Facts {
        let mut reading = Reading {
            tokens: checker.item.tokens(checker.db),
            checker,
            checked,
            blocks: vec![Block::default()],
            template_head_end: 0,
            known: FxHashMap::default(),
            facts: Facts::default(),
        };
        for index in 0..reading.tokens.len() {
            reading.step(index);
            reading.checker.problems.clear();
        }
        reading.facts
    }

    pub(super) fn at(&self, index: usize) -> Name {
        self.tokens.get(index).copied().unwrap_or(sym::END)
    }

    pub(super) fn before(&self, index: usize) -> Name {
        self.at(index.wrapping_sub(1))
    }

    pub(super) fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("the namespace is never closed")
    }

    fn step(&mut self, index: usize) {
        let (name, before, next) = (self.at(index), self.before(index), self.at(index + 1));
        let is_inner = self.blocks.len() > 1;
        let Block { kind, statement, .. } = self.block();
        let is_outermost = statement.open_parentheses == 0;
        match name {
            sym::L_PAREN => statement.open_parentheses += 1,
            sym::R_PAREN => {
                statement.open_parentheses = statement.open_parentheses.saturating_sub(1);
                statement.declares.take_if(|(open, _)| *open > statement.open_parentheses);
            }
            sym::SEMICOLON if is_outermost => self.end_statement(next),
            sym::SEMICOLON => statement.declares = None,
            sym::COLON if is_outermost && *kind != BlockKind::Code => {
                statement.initializes_members |= matches!(before, sym::R_PAREN | sym::NOEXCEPT);
            }
            sym::TEMPLATE if next == sym::LT => {
                self.template_head_end = after_template_arguments(self.tokens, index + 1);
            }
            sym::L_BRACE => self.open_block(index),
            sym::R_BRACE if is_inner => {
                let closed = self.blocks.pop().map(|block| block.kind);
                let goes_on = matches!(next, sym::COMMA | sym::L_BRACE);
                if closed == Some(BlockKind::Code)
                    && !goes_on
                    && self.block().statement.open_parentheses == 0
                {
                    self.end_statement(next);
                }
                self.note_enclosing_classes(index);
            }
            sym::DOT | sym::ARROW => {
                let class = self.receiver(index);
                self.facts.scopes.extend(class.map(|class| (index, class)));
            }
            sym::COLON_COLON => {
                let scope = self.qualifier(index);
                self.facts.scopes.extend(scope.map(|scope| (index, scope)));
            }
            _ if name.is_identifier() => self.name(index),
            _ => {}
        }
    }

    fn end_statement(&mut self, next: Name) {
        let block = self.block();
        block.statement = Statement::default();
        block.locals.retain(|local| !local.is_in_head || next == sym::ELSE);
    }

    fn open_block(&mut self, index: usize) {
        let is_unnamed =
            matches!(self.before(index), sym::STRUCT | sym::UNION | sym::ENUM | sym::CLASS);
        let kind = match self.block().statement.opens.take() {
            Some(kind) => kind,
            None if is_unnamed && self.blocks.len() == 1 => {
                let entry = self.checker.entry_of(self.checker.item);
                let path = entry.and_then(|entry| {
                    let (id, tagged) = entry.tagged()?;
                    Some(self.checker.type_path(&entry.site, id, tagged))
                });
                BlockKind::Class(path)
            }
            // The members of an anonymous struct or union are those of the class around it.
            None if is_unnamed && self.block().kind != BlockKind::Code => self.block().kind,
            None if is_unnamed => BlockKind::Class(None),
            None => BlockKind::Code,
        };
        self.blocks.push(Block { kind, ..Block::default() });
        self.note_enclosing_classes(index);
    }

    fn note_enclosing_classes(&mut self, brace: usize) {
        let classes = self.blocks.iter().rev().flat_map(Block::classes).collect();
        self.facts.enclosing_classes.push((brace, classes));
    }

    fn name(&mut self, index: usize) {
        let (name, before) = (self.at(index), self.before(index));
        let operator =
            index.wrapping_sub(if matches!(before, sym::TEMPLATE | sym::TILDE) { 2 } else { 1 });
        let (candidates, owner) = match self.at(operator) {
            sym::DOT | sym::ARROW | sym::COLON_COLON => {
                let owner = self.facts.scopes.last().filter(|it| it.0 == operator).map(|it| it.1);
                (
                    owner
                        .map(|owner| self.checker.member_meanings(owner, name))
                        .unwrap_or_default(),
                    Some(owner),
                )
            }
            _ if self.declare_local(index) => return,
            _ => (self.unqualified(index), None),
        };
        self.note_head(index, candidates.first(), owner.flatten());
        let checked = self.checked.mention_at(index);
        let Some(mut chosen) = self.choose(index, &candidates) else {
            // A function may be found by the types of its arguments.
            let may_be_declared = owner.is_some() || self.at(index + 1) == sym::L_PAREN;
            let is_elsewhere = self.qualifier_is_undeclared(operator);
            if may_be_declared && !is_elsewhere && checked.is_none() {
                self.facts.unsure.push(index);
            }
            return;
        };
        // In a template, each instance may choose another overload.
        let is_settled = checked.is_some() && self.template_head_end == 0;
        let rivals = candidates.iter().filter(|it| self.may_fit(index, it)).count();
        let is_declared_here = chosen.is_declared_by(self.declared_here(index));
        if chosen.has_kin || rivals > 1 && !is_settled && !is_declared_here {
            self.facts.unsure.push(index);
        }
        if matches!(
            chosen.meaning,
            Meaning::Function { .. } | Meaning::Written(WrittenKind::Function)
        ) {
            self.facts.overloads.push((index, candidates.iter().map(|it| it.referent).collect()));
        }
        if let Some(checked) = checked.filter(|it| is_better_informed(it, &chosen)) {
            (chosen.referent, chosen.meaning) = (checked.referent, checked.meaning);
        }
        let opens_namespace = self.tokens.last() == Some(&sym::L_BRACE)
            && chosen.meaning == Meaning::Written(WrittenKind::Namespace);
        self.note(index, chosen, opens_namespace || is_declared_here);
    }

    pub(super) fn note(&mut self, token: usize, candidate: Candidate, is_declaration: bool) {
        let (name, Candidate { referent, meaning, .. }) = (self.at(token), candidate);
        self.facts.mentions.push(Mention { token, name, referent, meaning, is_declaration });
        self.known.insert(token, candidate);
    }

    pub(super) fn declared_here(&self, index: usize) -> Referent {
        Referent::Declared(self.checker.item.key(self.checker.db), index)
    }

    /// Notes a name that decides which class the braces after it belong to.
    pub(super) fn note_head(
        &mut self,
        index: usize,
        found: Option<&Candidate>,
        owner: Option<Qualified>,
    ) {
        let (db, next) = (self.checker.db, self.at(index + 1));
        let is_defined = self.follows_class_keyword(index)
            && (matches!(next, sym::L_BRACE | sym::COLON | sym::LT) || next.text(db) == "final");
        let Block { kind, statement, .. } = self.block();
        if is_defined && statement.open_parentheses == 0 {
            let path = found.and_then(|it| it.scope).filter(|_| next != sym::LT);
            statement.opens = Some(BlockKind::Class(path));
        } else if *kind == BlockKind::Namespace
            && statement.open_parentheses == 0
            && next == sym::L_PAREN
        {
            statement.owner = statement.owner.or(owner.filter(|it| it.is_type(db)));
        }
    }

    /// Attributes may stand between the two.
    pub(super) fn follows_class_keyword(&self, mut index: usize) -> bool {
        while self.before(index) == sym::R_PAREN
            && let Some(keyword) = before_group(self.tokens, index - 1)
        {
            index = keyword;
        }
        index >= self.template_head_end
            && matches!(self.before(index), sym::STRUCT | sym::CLASS | sym::UNION | sym::ENUM)
    }

    /// The one that this token declares, or else the first that takes its arguments.
    fn choose(&self, index: usize, candidates: &[Candidate]) -> Option<Candidate> {
        let own = candidates.iter().find(|it| it.is_declared_by(self.declared_here(index)));
        let fitting = || candidates.iter().find(|it| self.may_fit(index, it));
        own.or_else(fitting).or(candidates.first()).copied()
    }

    fn may_fit(&self, index: usize, candidate: &Candidate) -> bool {
        let (count, arity) = (argument_count(self.tokens, index + 1), candidate.arity);
        count.zip(arity).is_none_or(|(count, [least, most])| (least..=most).contains(&count))
    }

    pub(super) fn unqualified(&mut self, index: usize) -> Vec<Candidate> {
        let (name, before, statement) =
            (self.at(index), self.before(index), &self.block().statement);
        let is_initialized = statement.initializes_members
            && statement.open_parentheses == 0
            && matches!(before, sym::COLON | sym::COMMA);
        for depth in (0..self.blocks.len()).rev() {
            let block = &self.blocks[depth];
            let local = block.locals.iter().rev().find(|local| self.tokens[local.token] == name);
            if let Some(local) = local.filter(|_| !is_initialized) {
                return vec![self.known[&local.token]];
            }
            for class in block.classes().collect::<Vec<_>>() {
                let members = self.checker.member_meanings(class, name);
                if !members.is_empty() {
                    return members;
                }
            }
        }
        match self.checker.find(name, querk_syntax::NodeId::token(index)) {
            Some(found) => self.checker.meanings(name, found, None),
            None => Vec::from_iter(self.checker.index_candidate(name)),
        }
    }

    /// The name before `::`, without its template arguments.
    fn qualifying_name(&self, operator: usize) -> Option<usize> {
        let last = operator.checked_sub(1)?;
        let name = match self.at(last) {
            sym::GT | sym::SHR => before_group(self.tokens, last)?,
            _ => last,
        };
        self.at(name).is_identifier().then_some(name)
    }

    fn qualifier(&self, operator: usize) -> Option<Qualified> {
        match self.qualifying_name(operator) {
            Some(name) => self.known.get(&name)?.scope,
            None if self.before(operator) == sym::R_PAREN => None,
            None => Some(Qualified::GLOBAL),
        }
    }

    /// Whether it is a name such as `thrust`, from a header that querk does not read, or one that is
    /// known to lack what follows.
    fn qualifier_is_undeclared(&self, operator: usize) -> bool {
        let name = self.qualifying_name(operator).filter(|_| self.at(operator) == sym::COLON_COLON);
        name.is_some_and(|name| {
            let scope = self.known.get(&name).map(|it| it.scope);
            scope.is_none_or(|scope| scope.is_some_and(|it| it.is_namespace(self.checker.db)))
        })
    }

    /// The class whose member the `.` or `->` selects.
    fn receiver(&self, operator: usize) -> Option<Qualified> {
        if let Some(&(_, ty)) = self.checked.receivers.iter().find(|it| it.0 == operator) {
            return class_of(self.checker.db, ty);
        }
        let (mut last, mut indirections) =
            (operator.checked_sub(1)?, usize::from(self.at(operator) == sym::ARROW));
        while self.at(last) == sym::R_BRACKET {
            (last, indirections) = (before_group(self.tokens, last)?, indirections + 1);
        }
        if self.at(last) == sym::THIS {
            return self.blocks.iter().rev().flat_map(Block::classes).next();
        }
        let is_call = self.at(last) == sym::R_PAREN;
        let named =
            self.known.get(&if is_call { before_group(self.tokens, last)? } else { last })?;
        // Anything else goes through an overloaded operator.
        let is_plain = is_call == (named.arity.is_some() || named.scope.is_some());
        named.objects.filter(|it| is_plain && it.indirections == indirections).map(|it| it.class)
    }
}

impl Block {
    fn classes(&self) -> impl Iterator<Item = Qualified> {
        let own = if let BlockKind::Class(path) = self.kind { path } else { None };
        self.statement.owner.into_iter().chain(own)
    }
}

/// A constructor's name stands for its class, and every instance of a class for its template.
fn is_better_informed(checked: &Mention, read: &Candidate) -> bool {
    !read.meaning.is_type() || matches!(checked.referent, Referent::Local(..))
}
