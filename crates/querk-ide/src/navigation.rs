//! Go to definition, references, and the kernel around a position.

use querk_base::{Span, TextRange, Unit};
use querk_queries::Compiler;
use querk_sema::editor::{Referent, declared_functions};
use querk_syntax::editor::{ItemToken, MacroOrigin};
use querk_syntax::{Item, ItemKind, items, sym};

use crate::Position;
use crate::analysis::Analysis;
use crate::macros::end_of_use;
use crate::resolve::{CursorTarget, Named};
use crate::search::occurrences;

/// There are several for a name in a macro that means different things in different expansions.
pub fn definition(db: &Compiler, unit: Unit, position: Position) -> Vec<Span> {
    let analysis = Analysis::new(db, unit);
    let Some(resolved) = analysis.resolve(position) else { return Vec::new() };
    let db = analysis.db;
    let mut spans: Vec<Span> = match resolved.target {
        CursorTarget::Named(named) => {
            named.iter().filter_map(|it| analysis.definition(it)).collect()
        }
        CursorTarget::Guess(named) => analysis.definition(&named).into_iter().collect(),
        CursorTarget::Macro { name, origins, .. } => {
            // An include guard is tested before it is defined.
            let origins = origins.into_iter().filter_map(|origin| match origin {
                MacroOrigin::Undefined => analysis.macro_named(name),
                origin => Some(origin),
            });
            let spans = origins.filter_map(|origin| match origin {
                MacroOrigin::File(token) => Some(token.span(db)),
                MacroOrigin::Outside | MacroOrigin::Undefined => None,
            });
            spans.collect()
        }
        CursorTarget::MacroParameter { name, define } => {
            let tokens = analysis.tokens(position.file);
            Vec::from_iter(define.parameter(&tokens, name).map(|it| tokens.token(it).span(db)))
        }
        CursorTarget::Header(file) => vec![Span { file, range: TextRange::default() }],
    };
    spans.sort_by_key(|span| (span.file.path(db), span.range.start()));
    spans.dedup();
    spans
}

/// The first unit holds the position. The result is in order of path and offset.
pub fn references(
    db: &Compiler,
    units: &[Unit],
    position: Position,
    include_declaration: bool,
) -> Vec<Span> {
    let units: Vec<_> = units.iter().map(|&unit| Analysis::new(db, unit)).collect();
    let Some(resolved) = units.first().and_then(|unit| unit.resolve(position)) else {
        return Vec::new();
    };
    let found = occurrences(&units, &resolved.target).into_iter();
    found.filter(|it| include_declaration || !it.is_declaration).map(|it| it.span).collect()
}

/// The name of the kernel whose definition holds the position.
pub fn kernel_at(db: &Compiler, unit: Unit, position: Position) -> Option<String> {
    let analysis = Analysis::new(db, unit);
    let db = analysis.db;
    items(db, analysis.unit).iter().find_map(|&item| {
        let signature = declared_functions(db, item).first()?;
        let is_kernel = signature.attributes.is_kernel && item.key(db).kind == ItemKind::Function;
        let span = is_kernel.then(|| analysis.item_span(item))??;
        let holds = span.file == position.file && span.range.contains_inclusive(position.offset);
        holds.then(|| signature.name.text(analysis.db).to_owned())
    })
}

impl<'db> Analysis<'db> {
    /// A function's body rather than a prototype, and a variable's initialiser rather than `extern`.
    pub(crate) fn definition(&self, named: &Named<'db>) -> Option<Span> {
        let (db, scope) = (self.db, self.scope());
        let declaring = |name| scope.bindings(name).map(|binding| binding.item);
        let mut items: Vec<Item<'db>> = match named.referent {
            Referent::Local(_, index) => return self.span(ItemToken { item: named.item?, index }),
            Referent::Declared(key, index) => {
                let item = scope.item(key).filter(|item| !item.pragmas(db).is_embedded)?;
                return self.span(ItemToken { item, index });
            }
            Referent::Language(_) => return None,
            Referent::Label(..) => Vec::new(),
            Referent::Global(_) | Referent::Function(_) | Referent::Tag(_) => {
                declaring(named.name).collect()
            }
            Referent::Field(owner, _) => match owner.site {
                Some((key, _)) => Vec::from_iter(scope.item(key)),
                None => declaring(owner.tag?).collect(),
            },
        };
        items.sort_by_key(|item| match item.key(db).kind {
            ItemKind::Function => 0,
            ItemKind::Declaration => 1 + u8::from(item.tokens(db).contains(&sym::EXTERN)),
        });
        let items = items.into_iter().chain(named.item);
        let mut mentions = items.flat_map(|item| self.mentions_of(item, named.name));
        let found = mentions.find(|(it, _)| it.is_declaration && it.referent == named.referent);
        found.map(|(_, occurrence)| occurrence.span)
    }

    pub(crate) fn item_span(&self, item: Item<'db>) -> Option<Span> {
        self.written_span(item, 0, item.tokens(self.db).len().checked_sub(1)?)
    }

    /// The text that gives these tokens of an item, in the file of the first.
    pub(crate) fn written_span(&self, item: Item<'db>, first: usize, last: usize) -> Option<Span> {
        let mut span = self.map.written(ItemToken { item, index: first })?.span(self.db);
        let end = self.map.written(ItemToken { item, index: last })?;
        if end.file == span.file {
            let tokens = self.tokens(end.file);
            let is_macro = tokens.name(end.index) != item.tokens(self.db)[last];
            let end = if is_macro { end_of_use(&tokens, end.index) } else { end.index };
            span.range = span.range.cover(tokens.range(end));
        }
        Some(span)
    }
}
