//! From a position to what the name there stands for.

use querk_base::{SourceFile, TextRange};
use querk_sema::editor::{Meaning, Mention, Referent, builtin_forms};
use querk_syntax::editor::{FileToken, FileTokens, MacroMention, MacroOrigin};
use querk_syntax::{Item, Name, NameKind, TokenClass, sym};

use crate::Position;
use crate::analysis::Analysis;
use crate::macros::Define;

/// Something that the checker knows by name.
#[derive(Clone, Copy)]
pub(crate) struct Named<'db> {
    pub(crate) name: Name,
    pub(crate) referent: Referent,
    pub(crate) meaning: Meaning,
    /// An item that mentions it.
    pub(crate) item: Option<Item<'db>>,
}

pub(crate) enum CursorTarget<'db> {
    /// Never empty. A name in a macro may mean something else in each expansion.
    Named(Vec<Named<'db>>),
    /// What a name would mean that no check has seen, as in a macro that is never used.
    Guess(Named<'db>),
    Macro {
        name: Name,
        origins: Vec<MacroOrigin>,
        mention: Option<&'db MacroMention>,
    },
    MacroParameter {
        name: Name,
        define: Define,
    },
    Header(SourceFile),
}

pub(crate) struct Resolved<'db> {
    pub(crate) token: FileToken,
    pub(crate) range: TextRange,
    pub(crate) target: CursorTarget<'db>,
}

impl<'db> Analysis<'db> {
    pub(crate) fn resolve(&self, position: Position) -> Option<Resolved<'db>> {
        let tokens = self.tokens(position.file);
        if let Some(header) =
            tokens.touching(position.offset).find_map(|it| self.header(&tokens, it))
        {
            return Some(header);
        }
        let touching = || tokens.touching(position.offset);
        let is_overloaded_operator = |&index: &usize| {
            let copies = self.map.copies(tokens.token(index));
            self.is_cpp() && copies.into_iter().any(|copy| self.mention(copy).is_some())
        };
        let word = touching().find(|&index| tokens.name(index).class() == TokenClass::Word);
        let index = word.or_else(|| touching().find(is_overloaded_operator))?;
        let target = self.resolve_word(&tokens, index)?;
        Some(Resolved { token: tokens.token(index), range: tokens.range(index), target })
    }

    fn header(&self, tokens: &FileTokens<'db>, index: usize) -> Option<Resolved<'db>> {
        let line = tokens.directive_around(index)?;
        let token = tokens.token(line.start + 1);
        // In a computed `#include`, the macros are what their names stand for.
        if !matches!(tokens.name(line.start).text(self.db), "include" | "include_next")
            || self.directives().mentions_at(tokens.token(index)).next().is_some()
        {
            return None;
        }
        let target = CursorTarget::Header(self.directives().header(token)?);
        let range = tokens.range(token.index).cover(tokens.range(line.end - 1));
        Some(Resolved { token, range: range.cover(tokens.range(index)), target })
    }

    pub(crate) fn resolve_word(
        &self,
        tokens: &FileTokens<'db>,
        index: usize,
    ) -> Option<CursorTarget<'db>> {
        let (token, name) = (tokens.token(index), tokens.name(index));
        if tokens.name_before(index) == sym::DIRECTIVE || name == sym::DEFINED {
            return None;
        }
        let define = Define::around(tokens, index).filter(|define| index > define.name.index);
        if let Some(define) = define.filter(|define| define.parameter(tokens, name).is_some()) {
            return Some(CursorTarget::MacroParameter { name, define });
        }

        let mentions: Vec<_> = self.directives().mentions_at(token).collect();
        let origins: Vec<_> = mentions.iter().map(|mention| mention.origin).collect();
        let is_macro = origins.iter().any(|&origin| origin != MacroOrigin::Undefined);
        let copies = if is_macro { Vec::new() } else { self.map.copies(token) };
        let named = copies.iter().filter_map(|&copy| {
            let &Mention { name, referent, meaning, .. } = self.mention(copy)?;
            Some(Named { name, referent, meaning, item: Some(copy.item) })
        });
        let named: Vec<_> = named.collect();
        if !named.is_empty() {
            return Some(CursorTarget::Named(named));
        }
        if let Some(&mention) = mentions.first() {
            return Some(CursorTarget::Macro { name, origins, mention: Some(mention) });
        }
        if copies.is_empty()
            && let Some(origin) = self.macro_named(name)
        {
            return Some(CursorTarget::Macro { name, origins: vec![origin], mention: None });
        }
        self.guess(tokens, index).map(CursorTarget::Guess)
    }

    /// Looks a name up from where it stands.
    pub(crate) fn guess(&self, tokens: &FileTokens<'db>, index: usize) -> Option<Named<'db>> {
        let name = tokens.name(index);
        let is_tag = match tokens.name_before(index) {
            sym::DOT | sym::ARROW | sym::COLON_COLON | sym::GOTO => return None,
            before => matches!(before, sym::STRUCT | sym::UNION | sym::ENUM),
        };
        let locals = self.locals(self.anchor(tokens, index)).into_iter();
        let mut locals = locals.filter(|it| matches!(it.meaning, Meaning::Tag(..)) == is_tag);
        let local = locals.find(|local| local.name == name);
        let at_file_scope = || {
            let bindings = self.scope().bindings(name);
            self.named(bindings.filter(|it| (it.kind == NameKind::Tag) == is_tag).last()?)
        };
        let builtin = || {
            let (referent, meaning) =
                (Referent::Language(name), Meaning::Builtin { overload: None });
            let exists = !builtin_forms(self.db, name, self.options()).is_empty();
            exists.then_some(Named { name, referent, meaning, item: None })
        };
        local.or_else(at_file_scope).or_else(builtin)
    }
}
