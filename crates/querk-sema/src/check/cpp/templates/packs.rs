//! Parameter packs. A pattern is checked once for each element, in a scope where the name of each
//! pack means that element.

use querk_base::{Code, Db};
use querk_syntax::ast::{self, BinaryOp, Fold, TemplateParameter};
use querk_syntax::{List, Name, NodeId};

use crate::check::Operand;
use crate::check::cpp::{Checker, Decl, Frame};
use crate::heads::Param;
use crate::qualified::TemplateArgument;
use crate::types::Type;

/// A fold's tree is as deep as it has operands.
const MAX_FOLDED: usize = 256;

/// One argument for each parameter, from arguments as they are written. A pack takes all the rest,
/// and is known only if all of them are.
pub(crate) fn grouped(
    db: &dyn Db,
    parameters: &[TemplateParameter],
    written: &[impl Copy + Into<Option<TemplateArgument>>],
) -> Vec<Option<TemplateArgument>> {
    let mut arguments: Vec<_> = written.iter().map(|&it| it.into()).collect();
    if let Some(pack) = parameters.iter().position(|it| it.is_pack).filter(|&at| at < written.len())
    {
        let elements: Option<Vec<_>> = arguments.drain(pack..).collect();
        arguments.push(elements.map(|it| TemplateArgument::pack(db, &it)));
    }
    arguments
}

/// The name of a parameter that a function's pack gives. No source can spell it.
pub(crate) fn element_name(db: &dyn Db, pack: Name, index: usize) -> Name {
    Name::new(db, &format!("{}[{index}]", pack.text(db)))
}

/// An expression in a list.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) id: ast::ExprId,
    /// If it is the pattern of an expansion, the packs and which of their elements it is for.
    pub(crate) of: Option<(List<Name>, usize)>,
}

impl Decl<'_> {
    /// Whether its last parameter is a pack.
    pub(crate) fn has_pack(&self) -> bool {
        let last = self.parameters().last();
        last.is_some_and(|&it| self.ast.declarator_of(it).packs.is_some())
    }

    /// How many parameters it has apart from a pack.
    pub(crate) fn fixed_count(&self) -> usize {
        self.parameters().len() - usize::from(self.has_pack())
    }
}

impl<'db> Checker<'db> {
    fn template_pack(&self, name: Name) -> Option<&'db [TemplateArgument]> {
        self.context().site.frames().find_map(|frame| match *frame {
            Frame::Argument(own, TemplateArgument::Pack(pack)) if own == name => {
                Some(pack.arguments(self.db))
            }
            _ => None,
        })
    }

    pub(crate) fn pack_len(&self, name: Name) -> Option<usize> {
        let parameters = self.context().parameter_packs.iter().rfind(|&&(own, _)| own == name);
        parameters.map(|&(_, len)| len).or_else(|| Some(self.template_pack(name)?.len()))
    }

    pub(crate) fn is_parameter_pack(&self, name: Name) -> bool {
        self.context().parameter_packs.iter().any(|&(own, _)| own == name)
    }

    /// What a template's pack means here, if this is within an expansion of it.
    pub(crate) fn current_element(&self, name: Name) -> Option<TemplateArgument> {
        self.template_pack(name)?;
        let innermost = self.context().site.frames().find_map(|frame| match *frame {
            Frame::Argument(own, argument) if own == name => Some(argument),
            _ => None,
        });
        innermost.filter(|it| !matches!(it, TemplateArgument::Pack(_)))
    }

    /// The elements of a list in braces, with every expansion written out.
    pub(crate) fn elements(&mut self, written: List<ast::ExprId>) -> Vec<Element> {
        let mut elements = Vec::with_capacity(written.len());
        for &id in &self.ast[written] {
            match self.ast[id] {
                ast::Expr { kind: ast::ExprKind::Expansion { pattern, packs }, node } => {
                    let len = self.expand(packs, node, |_| ()).map_or(0, |it| it.len());
                    elements.extend(
                        (0..len).map(|index| Element { id: pattern, of: Some((packs, index)) }),
                    );
                }
                _ => elements.push(Element { id, of: None }),
            }
        }
        elements
    }

    #[inline]
    pub(crate) fn with_element<T>(
        &mut self,
        element: Element,
        check: impl FnOnce(&mut Self, ast::ExprId) -> T,
    ) -> T {
        match element.of {
            Some((packs, index)) => self.at_element(packs, index, |it| check(it, element.id)),
            None => check(self, element.id),
        }
    }

    /// The expression that gives the one element of a list, if it has just one.
    pub(crate) fn only_element(&self, written: List<ast::ExprId>) -> Option<ast::ExprId> {
        let len = |id: ast::ExprId| match self.ast[id].kind {
            ast::ExprKind::Expansion { packs, .. } => {
                self.ast[packs].iter().find_map(|&it| self.pack_len(it)).unwrap_or(1)
            }
            _ => 1,
        };
        let mut filled = self.ast[written].iter().copied().filter(|&id| len(id) > 0);
        filled.next().filter(|&id| len(id) == 1 && filled.next().is_none())
    }

    /// Runs `check` for each element of the packs. None after an error.
    pub(crate) fn expand<T>(
        &mut self,
        packs: List<Name>,
        node: NodeId,
        mut check: impl FnMut(&mut Self) -> T,
    ) -> Option<Vec<T>> {
        let lens: Vec<_> = self.ast[packs].iter().filter_map(|&name| self.pack_len(name)).collect();
        let Some(&len) = lens.first().filter(|&len| lens.iter().all(|it| it == len)) else {
            let problem = if lens.is_empty() { "no pack" } else { "packs of different lengths" };
            self.report(Code::InvalidOperands, format!("this expands {problem}"), node);
            self.body.has_errors = true;
            return None;
        };
        Some((0..len).map(|index| self.at_element(packs, index, &mut check)).collect())
    }

    /// Runs `check` where the name of each pack means one of its elements.
    pub(super) fn at_element<T>(
        &mut self,
        packs: List<Name>,
        index: usize,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|it| {
            it.ast[packs].iter().for_each(|&name| it.bind_element(name, index));
            check(it)
        })
    }

    fn bind_element(&mut self, pack: Name, index: usize) {
        if self.is_parameter_pack(pack) {
            let entity = self.lookup(element_name(self.db, pack, index));
            // An editor must not take this for a declaration.
            let notes = self.notes.take();
            self.bind(pack, entity.unwrap_or(crate::entities::Entity::Broken), NodeId::default());
            self.notes = notes;
        } else if let Some(elements) = self.template_pack(pack) {
            self.context_mut().site.push(Frame::Argument(pack, elements[index]));
        }
    }

    /// What `check` makes of each expression, with every expansion written out.
    pub(crate) fn expand_list<T>(
        &mut self,
        written: &[ast::ExprId],
        mut check: impl FnMut(&mut Self, ast::ExprId) -> T,
    ) -> Option<Vec<T>> {
        let mut results = Vec::with_capacity(written.len());
        for &id in written {
            match self.ast[id] {
                ast::Expr { kind: ast::ExprKind::Expansion { pattern, packs }, node } => {
                    results.extend(self.expand(packs, node, |it| check(it, pattern))?);
                }
                _ => results.push(check(self, id)),
            }
        }
        Some(results)
    }

    /// An expansion where the checker looks for one expression.
    pub(crate) fn lone_expansion(&mut self, id: ast::ExprId, node: NodeId) -> Operand {
        match self.expand_list(&[id], Self::operand).as_deref() {
            Some(&[only]) => only,
            Some(_) => self.operand_beyond("expansions of packs in this place", node),
            None => Operand::Value(self.missing(node)),
        }
    }

    /// The function's parameters, with one for each element of its pack.
    pub(crate) fn expanded_parameters(&mut self, written: &[ast::TypeNameId]) -> Vec<Param> {
        let mut params = Vec::new();
        for (at, &id) in written.iter().enumerate() {
            let declarator = self.ast.declarator_of(id);
            let Some(packs) = declarator.packs else {
                params.push(self.parameter(id));
                continue;
            };
            if at + 1 < written.len() {
                self.beyond("packs that are not a function's last parameter", declarator.node);
            }
            let elements = self.expand(packs, declarator.node, |it| it.parameter(id));
            params.extend(elements.into_iter().flatten().enumerate().map(|(index, param)| Param {
                name: param.name.map(|name| element_name(self.db, name, index)),
                ..param
            }));
        }
        params
    }

    /// Makes the function's own pack known, given how many parameters there are in all.
    pub(crate) fn enter_parameter_pack(&mut self, decl: &Decl<'db>, count: usize) {
        let Some((&last, fixed)) = decl.parameters().split_last().filter(|_| decl.has_pack())
        else {
            return;
        };
        let name = decl.ast.declarator_of(last).name;
        self.context_mut()
            .parameter_packs
            .extend(name.map(|it| (it, count.saturating_sub(fixed.len()))));
    }

    pub(crate) fn pack_size(&mut self, name: Name, node: NodeId) -> Operand {
        Operand::Value(match self.pack_len(name) {
            Some(len) => self.constant(len as u64, self.size_type(), node),
            None => self.fail(
                Code::InvalidOperands,
                format!("`{}` is no pack", name.text(self.db)),
                node,
            ),
        })
    }

    pub(crate) fn fold(&mut self, fold: &Fold, node: NodeId) -> Operand {
        let mark = self.statements.len();
        let initial = |it: &mut Self, is_wanted: bool| {
            fold.initial.filter(|_| is_wanted).map(|id| it.operand(id))
        };
        let mut operands = Vec::from_iter(initial(self, !fold.is_from_right));
        let Some(elements) = self.expand(fold.packs, node, |it| it.operand(fold.pattern)) else {
            return Operand::Value(self.missing(node));
        };
        operands.extend(elements.into_iter().chain(initial(self, fold.is_from_right)));
        if operands.len() > MAX_FOLDED {
            return self.operand_beyond(&format!("folds of over {MAX_FOLDED} operands"), node);
        }
        let operands = operands.into_iter();
        let result = match fold.op {
            // Its operands are evaluated from the left, however they are grouped.
            None => operands.reduce(|left, right| self.comma_of(left, right, node)),
            Some(op) if fold.is_from_right => {
                operands.rev().reduce(|right, left| self.folded(op, [left, right], node))
            }
            Some(op) => operands.reduce(|left, right| self.folded(op, [left, right], node)),
        };
        let result = result.unwrap_or_else(|| self.empty_fold(fold.op, node));
        self.after_statements(mark, result, node)
    }

    fn folded(&mut self, op: BinaryOp, operands: [Operand; 2], node: NodeId) -> Operand {
        let [left, right] = operands.map(|it| self.load(it));
        Operand::Value(self.binary(op, left, right, node))
    }

    fn empty_fold(&mut self, op: Option<BinaryOp>, node: NodeId) -> Operand {
        let truth = self.constant(u64::from(op == Some(BinaryOp::LogicalAnd)), Type::BOOL, node);
        match op {
            Some(BinaryOp::LogicalAnd | BinaryOp::LogicalOr) => Operand::Value(truth),
            None => self.cast_operand(Type::VOID.into(), Operand::Value(truth), false, node),
            Some(_) => {
                Operand::Value(self.fail(Code::InvalidOperands, "this folds an empty pack", node))
            }
        }
    }
}
