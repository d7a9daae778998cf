//! Finds the kernels that host code names. That code is not parsed, so this goes by its tokens.

use crate::ast::HostLaunch;
use crate::cut::sketch::angles_end;
use crate::item::{ItemKind, NameKind};
use crate::name::{Name, TokenClass, sym};
use crate::parser::Parser;

/// How `<<<` is lexed.
const CHEVRONS: [Name; 2] = [sym::SHL, sym::LT];

impl Parser<'_> {
    /// Leaves the parser at the start of the item.
    pub(in crate::parser) fn find_launches(&mut self) {
        let may_have_host_code = match self.item.key(self.db).kind {
            ItemKind::Function => self.tokens.windows(2).any(|pair| pair == CHEVRONS),
            ItemKind::Declaration => {
                self.tokens.iter().any(|&it| matches!(it, sym::L_BRACE | sym::EQ))
            }
        };
        if !may_have_host_code
            || self.item.pragmas(self.db).is_embedded
            || self.first_too_deep().is_some()
        {
            return;
        }
        while self.current != sym::END {
            let start = self.position;
            let Some((end, is_certain)) = self.launch_ahead() else {
                self.bump();
                continue;
            };
            let path = self.type_path();
            let own_names =
                self.tokens[start..end].iter().filter(|&&it| self.is_declared_before(it, start));
            let is_opaque = !self.ast.errors.is_empty() || own_names.count() > 0;
            // A local variable or a parameter holds a kernel that was named elsewhere.
            if end > start + 1 || !is_opaque {
                self.ast.launches.push(HostLaunch { path, is_certain, is_opaque });
            }
            self.ast.errors.clear();
            (self.gave_up, self.is_recovering) = (false, false);
            // Its arguments may name a kernel in turn.
            let arguments = self.tokens[start..end].iter().position(|&it| it == sym::LT);
            self.jump_to(arguments.map_or(end, |at| start + at));
        }
        self.jump_to(0);
    }

    /// If a name that may be a kernel's starts here, where it ends and whether `<<<` follows.
    fn launch_ahead(&self) -> Option<(usize, bool)> {
        let before = self.position.checked_sub(1).map(|at| self.tokens[at]);
        // After `void` it is being declared, as a friend is.
        if matches!(before, Some(sym::DOT | sym::ARROW | sym::COLON_COLON | sym::VOID)) {
            return None;
        }
        if self.current == sym::COLON_COLON
            && before.is_some_and(|it| it.is_identifier() || it == sym::GT)
        {
            return None;
        }
        let path = self.path_ahead(0)?;
        let mut end = self.position + path.len;
        let has_chevrons = |at: usize| self.tokens[at..].starts_with(&CHEVRONS);
        if self.token(end) == sym::LT && !path.has_arguments {
            // A template that is not declared.
            end = angles_end(self.tokens, end, |_| true).filter(|&end| has_chevrons(end))?;
        }
        let words = self.tokens[self.position..end].iter().take_while(|&&it| it != sym::LT);
        let is_template = self.is_ever(*words.last()?, &[NameKind::ValueTemplate, NameKind::Using]);
        let is_named = is_template && path.has_arguments || self.is_passed_to_launch(end);
        (has_chevrons(end) || is_named).then_some((end, has_chevrons(end)))
    }

    /// Whether the name that ends at `end` is the first argument of `hipLaunchKernelGGL` or the like.
    fn is_passed_to_launch(&self, end: usize) -> bool {
        let is_wrapping = |token: &&Name| {
            matches!(
                **token,
                sym::L_PAREN | sym::R_PAREN | sym::STAR | sym::AMP | sym::VOID | sym::CONST
            ) || matches!(**token, sym::REINTERPRET_CAST | sym::LT | sym::GT)
        };
        let mut before = self.tokens[..self.position].iter().rev().skip_while(is_wrapping);
        matches!(self.token(end), sym::COMMA | sym::R_PAREN)
            && before.next().is_some_and(|callee| {
                ["hipLaunch", "cudaLaunch"].iter().any(|it| callee.text(self.db).starts_with(it))
            })
    }

    /// Whether the item seems to declare `name` itself before `end`. It may then hide one of a
    /// namespace.
    fn is_declared_before(&self, name: Name, end: usize) -> bool {
        let declares = |&[before, word, after]: &[Name; 3]| {
            let follows_type = before.class() == TokenClass::Word && !before.is_statement_keyword()
                || after == sym::EQ
                    && matches!(before, sym::COMMA | sym::L_BRACE | sym::GT | sym::STAR | sym::AMP);
            let ends = matches!(after, sym::EQ | sym::SEMICOLON | sym::COMMA | sym::R_PAREN)
                || matches!(after, sym::GT | sym::L_BRACE);
            word == name && follows_type && ends && !matches!(before, sym::CONST | sym::VOLATILE)
        };
        name.is_identifier() && self.tokens[..end].array_windows().any(declares)
    }
}
