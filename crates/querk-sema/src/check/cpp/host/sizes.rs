//! The sizes of a launch's grid and blocks, where they are constant.
//!
//! Hosts seldom write `const` before `int threads = 256` or `dim3 block(16, 16)`, so a local also
//! counts if nothing after its declaration could change it.

use querk_syntax::ast::{BaseType, Declarator, ExprId, ExprKind, Specifiers};
use querk_syntax::{Name, NodeId, sym};

use crate::check::Checker;
use crate::entities::Entity;
use crate::fold;
use crate::types::QualType;

const SIZE_TYPE: &str = "dim3";

/// Functions that are known to take their arguments by value.
const READERS: [&str; 6] = [SIZE_TYPE, "printf", "fprintf", "min", "max", "hipLaunchKernelGGL"];

/// Along x, y and z.
pub(crate) type Extent = [u32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchSizes {
    pub block: [u32; 3],
    pub grid: Option<[u32; 3]>,
}

impl Checker<'_> {
    /// Remembers the value of a local that has just been declared, if it keeps that value.
    pub(super) fn note_steady_size(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        ty: QualType,
    ) {
        let (Some(name), Some(initializer)) = (declarator.name, declarator.initializer) else {
            return;
        };
        let Some(Entity::Local { id, .. }) = self.lookup(name) else { return };
        let is_size = declarator.derivations.is_empty()
            && (ty.ty.is_integer() || self.is_size_type(specifiers));
        let rest = &self.item.tokens(self.db)[*declarator.node.tokens().start()..];
        let is_steady = || {
            ty.is_const || (1..rest.len()).all(|at| rest[at] != name || self.only_reads(rest, at))
        };
        if is_size
            && is_steady()
            && let Some(extent) = self.extent(initializer)
        {
            self.context_mut().steady_sizes.insert(id, extent);
        }
    }

    pub(super) fn launch_sizes(
        &mut self,
        [grid, block]: [Option<ExprId>; 2],
    ) -> Option<LaunchSizes> {
        Some(LaunchSizes { block: self.extent(block?)?, grid: grid.and_then(|it| self.extent(it)) })
    }

    fn is_size_type(&self, specifiers: &Specifiers) -> bool {
        matches!(specifiers.base, BaseType::Path(path) if self.ast[path].iter().all(|it| it.name.text(self.db) == SIZE_TYPE))
    }

    fn extent(&mut self, expression: ExprId) -> Option<Extent> {
        let ast = self.ast;
        let sides = match ast[expression].kind {
            ExprKind::Name(name) if let Some(extent) = self.steady_size(name) => {
                return Some(extent);
            }
            ExprKind::Construct { ty, initializer } if self.is_size_type(&ast[ty].specifiers) => {
                return self.extent(initializer);
            }
            ExprKind::Call { callee, arguments } if matches!(ast[callee].kind, ExprKind::Name(it) if it.text(self.db) == SIZE_TYPE) => {
                &ast[arguments]
            }
            ExprKind::Arguments(sides) | ExprKind::InitializerList(sides) => &ast[sides],
            _ => return Some([self.side(expression)?, 1, 1]),
        };
        match *sides {
            [whole] => self.extent(whole),
            [x, y] => Some([self.side(x)?, self.side(y)?, 1]),
            [x, y, z] => Some([self.side(x)?, self.side(y)?, self.side(z)?]),
            _ => None,
        }
    }

    fn steady_size(&mut self, name: Name) -> Option<Extent> {
        let Entity::Local { id, .. } = self.lookup(name)? else { return None };
        self.context().steady_sizes.get(&id).copied()
    }

    /// Within it, each steady integer is a constant.
    fn side(&mut self, expression: ExprId) -> Option<u32> {
        let names = &self.item.tokens(self.db)[self.ast[expression].node.tokens()];
        let value = self.scoped(|it| {
            for &name in names {
                if let (Some([value, ..]), Some(Entity::Local { id, .. })) =
                    (it.steady_size(name), it.lookup(name))
                    && let Some(scalar) = it.body[id].ty.as_scalar()
                {
                    let constant =
                        Entity::Constant(it.body[id].ty, fold::integer_bits(value.into(), scalar));
                    it.bind(name, constant, NodeId::default());
                }
            }
            it.host_constant(expression)
        });
        u32::try_from(value?).ok().filter(|&side| side > 0)
    }

    /// Whether the variable at `tokens[at]` is surely not changed there. Nor may it be tested for a
    /// value, since the launches for its other values are then never made.
    fn only_reads(&self, tokens: &[Name], at: usize) -> bool {
        let token = |at: usize| tokens.get(at).copied().unwrap_or(sym::END);
        let (before, after) =
            (token(at - 1), token(if token(at + 1) == sym::DOT { at + 3 } else { at + 1 }));
        let is_assigned = after.text(self.db).ends_with('=') && !matches!(after, sym::LE | sym::GE);
        let is_stepped =
            [before, after].iter().any(|it| matches!(*it, sym::PLUS_PLUS | sym::MINUS_MINUS));
        // A stream reads into it, and a reference may be bound to it.
        let escapes = matches!(before, sym::AMP | sym::SHR)
            || before == sym::EQ && token(at.wrapping_sub(3)) == sym::AMP;
        let is_argument = matches!(before, sym::L_PAREN | sym::COMMA)
            && matches!(after, sym::R_PAREN | sym::COMMA);
        !(is_assigned || is_stepped || escapes)
            && (!is_argument || self.is_passed_by_value(&tokens[..at]))
    }

    /// Whether the list that is open at the end of `tokens` is a launch's, a `dim3`'s or one of [`READERS`].
    fn is_passed_by_value(&self, tokens: &[Name]) -> bool {
        let mut closed = 0;
        let open = tokens.iter().rposition(|&name| {
            closed += i32::from(name == sym::R_PAREN) - i32::from(name == sym::L_PAREN);
            closed < 0 || closed == 0 && matches!(name, sym::SHL | sym::SEMICOLON)
        });
        match open.map(|open| (&tokens[..open], tokens[open])) {
            Some((_, sym::SHL) | ([.., sym::SHR, sym::GT], sym::L_PAREN)) => true,
            Some(([.., ty, callee], sym::L_PAREN)) => {
                READERS.contains(&callee.text(self.db)) || ty.text(self.db) == SIZE_TYPE
            }
            _ => false,
        }
    }
}
