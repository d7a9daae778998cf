//! One unit as every feature sees it.

use querk_base::{Db, LanguageOptions, SourceFile, Span, Unit};
use querk_queries::Compiler;
use querk_sema::Signature;
use querk_sema::editor::{Mention, declared_functions, facts};
use querk_syntax::editor::{Directives, FileTokens, ItemToken, SourceMap};
use querk_syntax::{ItemKind, Name, NodeId, Scope, scope};

pub(crate) struct Analysis<'db> {
    pub(crate) db: &'db dyn Db,
    pub(crate) unit: Unit,
    pub(crate) map: SourceMap<'db>,
}

impl<'db> Analysis<'db> {
    pub(crate) fn new(db: &'db Compiler, unit: querk_base::Unit) -> Self {
        let db = db.base();
        Analysis { db, unit, map: SourceMap::new(db, unit) }
    }

    pub(crate) fn options(&self) -> &'db LanguageOptions {
        querk_syntax::language(self.db, self.unit)
    }

    pub(crate) fn is_cpp(&self) -> bool {
        querk_syntax::is_cpp(self.db, self.unit)
    }

    pub(crate) fn tokens(&self, file: SourceFile) -> FileTokens<'db> {
        FileTokens::new(self.db, file)
    }

    pub(crate) fn directives(&self) -> Directives<'db> {
        Directives::new(self.db, self.unit)
    }

    pub(crate) fn scope(&self) -> &'db Scope<'db> {
        scope(self.db, self.unit)
    }

    pub(crate) fn mention(&self, token: ItemToken<'db>) -> Option<&'db Mention> {
        facts(self.db, token.item).mention_at(token.index)
    }

    /// Where the token is spelled, or else the use of the macro that made it.
    pub(crate) fn span(&self, token: ItemToken<'db>) -> Option<Span> {
        Some(self.map.spelled(token).or_else(|| self.map.written(token))?.span(self.db))
    }

    /// One signature for each overload: that of its definition, which names all its parameters.
    pub(crate) fn signatures(&self, name: Name) -> Vec<&'db Signature> {
        let mut signatures: Vec<&Signature> = Vec::new();
        for binding in self.scope().bindings(name) {
            let is_definition = binding.item.key(self.db).kind == ItemKind::Function;
            let declared = declared_functions(self.db, binding.item).iter();
            for signature in declared.filter(|signature| signature.name == name) {
                match signatures.iter_mut().find(|known| known.key == signature.key) {
                    Some(known) if is_definition => *known = signature,
                    Some(_) => {}
                    None => signatures.push(signature),
                }
            }
        }
        signatures
    }
}

pub(crate) fn first_token(node: NodeId) -> usize {
    *node.tokens().start()
}
