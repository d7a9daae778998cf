//! Finds the names in an expression of the host that may be kernels, or lead to them.

use super::CHEVRONS;
use crate::ast::{ExprId, Segment};
use crate::cut::sketch::angles_end;
use crate::host::{HostRole, HostStep, HostUse};
use crate::item::NameKind;
use crate::name::{Name, sym};
use crate::parser::Parser;

/// After the kernel come the grid, the block, the shared bytes and the stream.
const LAUNCH_MACRO: (&str, usize) = ("hipLaunchKernelGGL", 5);

impl Parser<'_> {
    /// Stops at a `;`, or at a bracket that closes what it did not open.
    pub(super) fn host_uses(&mut self, steps: &mut Vec<HostStep>) {
        let (mut depth, mut lambda) = (0usize, Vec::new());
        loop {
            let (start, before) = (self.position, self.token(self.position.wrapping_sub(1)));
            match self.current {
                sym::END | sym::SEMICOLON | sym::R_BRACE => return,
                sym::R_PAREN | sym::R_BRACKET if depth == 0 => return,
                sym::R_PAREN | sym::R_BRACKET => depth -= 1,
                sym::L_BRACE => {
                    steps.push(self.host_block(std::mem::take(&mut lambda)));
                    continue;
                }
                sym::L_PAREN if before == sym::R_BRACKET && self.starts_cpp_type(1) => {
                    for parameter in self.items_in_parentheses(start).unwrap_or_default() {
                        self.host_parameter(parameter, &mut lambda);
                    }
                    depth += 1;
                }
                sym::L_PAREN | sym::L_BRACKET => depth += 1,
                _ => steps.extend(self.host_use(before).map(HostStep::Use)),
            }
            // A template's arguments may name a kernel in turn, so they are not skipped.
            self.jump_to(start + 1);
        }
    }

    fn host_use(&mut self, before: Name) -> Option<HostUse> {
        let start = self.position;
        let continues_path = match self.current {
            sym::COLON_COLON => before.is_identifier() || matches!(before, sym::GT | sym::SHR),
            _ => self.is_qualified(start - usize::from(before == sym::TEMPLATE)),
        };
        let object = self.token(start.wrapping_sub(1 + usize::from(before == sym::TEMPLATE)));
        let is_member = matches!(object, sym::DOT | sym::ARROW);
        let ahead = (!continues_path).then(|| self.path_ahead(0))??;
        let mut end = start + ahead.len;
        let has_chevrons = |at: usize| self.tokens[at..].starts_with(&CHEVRONS);
        if self.token(end) == sym::LT && !ahead.has_arguments {
            // A template that is not declared.
            end = angles_end(self.tokens, end, |_| true).filter(|&end| has_chevrons(end))?;
        }
        let (is_launch, launcher) = (has_chevrons(end), self.launcher_of(end));
        let names = &self.tokens[start..end];
        let is_specific = names.contains(&sym::LT) || self.token(end) == sym::L_PAREN;
        let is_template = is_specific && names.iter().any(|&it| self.is_users_template(it));
        if !(is_launch || launcher.is_some() || is_template) {
            return None;
        }

        let read = self.attempt_at(start..end, Self::type_path);
        let path = read.unwrap_or_else(|| self.path_without_arguments(start..end));
        let (configuration, items) = match launcher {
            Some(open) if self.tokens[open - 1].text(self.db) == LAUNCH_MACRO.0 => {
                let all = self.items_in_parentheses(open).unwrap_or_default();
                let part = |range| all.get(range).map(<[_]>::to_vec);
                (part(1..all.len()), part(LAUNCH_MACRO.1..all.len()))
            }
            _ if is_launch && let Some(open) = self.chevrons_end(end) => {
                let within = end + CHEVRONS.len()..open - 2;
                (Some(self.list_items(within)), self.items_in_parentheses(open))
            }
            _ => (None, self.items_in_parentheses(end)),
        };
        // As after a template's arguments, the `>>>` is no shift.
        let size = |it: &mut Self| it.within_angles(true, Self::conditional);
        let sizes =
            [0, 1].map(|at| self.attempt_at(configuration.as_ref()?.get(at)?.clone(), size));
        let argument = |tokens| -> Option<ExprId> {
            self.attempt_at(tokens, |it| {
                let (start, argument) = (it.position, it.assignment());
                it.maybe_expanded(argument, start)
            })
        };
        let arguments = items.map(|items| items.into_iter().map(argument).collect());
        let role = match self.token(end) {
            _ if is_member => HostRole::Member,
            _ if is_launch => HostRole::Launched,
            sym::L_PAREN => HostRole::Called,
            _ => HostRole::Named,
        };
        Some(HostUse { path, is_opaque: read.is_none(), role, sizes, arguments })
    }

    fn is_users_template(&self, name: Name) -> bool {
        use NameKind::{HostTemplate, MemberTemplate, TypeTemplate, Using, ValueTemplate};
        self.visible.bindings(name).iter().any(|it| {
            matches!(it.kind, ValueTemplate | HostTemplate | MemberTemplate | TypeTemplate | Using)
                && !it.item.pragmas(self.db).is_embedded
        })
    }

    /// Only the name before the first `<`.
    fn path_without_arguments(&mut self, tokens: std::ops::Range<usize>) -> crate::ast::Path {
        let at = tokens.clone().take_while(|&at| self.tokens[at] != sym::LT).last();
        self.jump_to(at.unwrap_or(tokens.start));
        let segment = Segment { name: self.current, arguments: None, node: self.current_node() };
        self.ast.segments.alloc(&[segment])
    }

    /// Just past the `>>>` for the `<<<` at `open`. It is lexed as `>>` and `>`.
    fn chevrons_end(&self, open: usize) -> Option<usize> {
        let mut index = open + CHEVRONS.len();
        loop {
            match self.tokens[index..] {
                [sym::SHR, sym::GT, ..] => return Some(index + 2),
                [] | [sym::SEMICOLON, ..] => return None,
                _ => index = self.past_brackets(index),
            }
        }
    }

    /// If the name that ends at `end` is the first argument of `cudaLaunchKernel` or the like, where
    /// that call's `(` is.
    fn launcher_of(&self, end: usize) -> Option<usize> {
        let is_wrapping = |&token: &Name| {
            matches!(
                token,
                sym::L_PAREN | sym::R_PAREN | sym::STAR | sym::AMP | sym::VOID | sym::CONST
            ) || matches!(token, sym::REINTERPRET_CAST | sym::LT | sym::GT)
        };
        let callee = self.tokens[..self.position].iter().rposition(|it| !is_wrapping(it))?;
        let name = self.tokens[callee].text(self.db);
        let launches = ["hipLaunch", "cudaLaunch"].iter().any(|it| name.starts_with(it));
        (launches && matches!(self.token(end), sym::COMMA | sym::R_PAREN)).then_some(callee + 1)
    }
}
