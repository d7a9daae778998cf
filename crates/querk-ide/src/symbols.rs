//! The outline of a file, and the search for names in whole units.

use querk_base::{SourceFile, TextRange, Unit};
use querk_queries::Compiler;
use querk_sema::AddressSpace;
use querk_sema::editor::{Meaning, Referent, WrittenKind, declared_functions};
use querk_syntax::ast::{
    Ast, BaseType, Declaration, StmtId, StmtKind, Storage, TagBody, TagKind, Tagged,
};
use querk_syntax::editor::{FileToken, ItemToken, MacroOrigin};
use querk_syntax::{Item, ItemKind, Name, NodeId, items, parse};
use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, first_token};
use crate::display::{HeadText, shorten};
use crate::macros::Define;
use crate::resolve::Named;

pub(crate) const MAX_DETAIL_LEN: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceSymbolKind {
    Kernel,
    Function,
    Variable,
    /// A variable that is in the `constant` space, or whose value is known at compile time.
    Constant,
    Parameter,
    Struct,
    Union,
    Enum,
    Enumerator,
    Field,
    Typedef,
    Namespace,
    Macro,
    Label,
    Keyword,
    /// A built-in function.
    Builtin,
    /// A built-in type.
    Type,
    Swizzle,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceSymbol {
    pub name: String,
    pub kind: SourceSymbolKind,
    pub detail: String,
    /// Holds `name_range`, and the ranges of the children.
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<SourceSymbol>,
}

impl SourceSymbolKind {
    pub(crate) fn of(referent: Referent, meaning: Meaning) -> SourceSymbolKind {
        match meaning {
            Meaning::Variable { ty, value }
                if value.is_some() || ty.space == Some(AddressSpace::Constant) =>
            {
                SourceSymbolKind::Constant
            }
            Meaning::Variable { .. } => SourceSymbolKind::Variable,
            Meaning::Parameter { .. } => SourceSymbolKind::Parameter,
            Meaning::Enumerator { .. } => SourceSymbolKind::Enumerator,
            Meaning::Function { is_kernel: true, .. } => SourceSymbolKind::Kernel,
            Meaning::Function { .. } => SourceSymbolKind::Function,
            Meaning::Builtin { .. } => SourceSymbolKind::Builtin,
            Meaning::Typedef(_) if matches!(referent, Referent::Language(_)) => {
                SourceSymbolKind::Type
            }
            Meaning::Typedef(_) => SourceSymbolKind::Typedef,
            Meaning::Tag(kind, _) => SourceSymbolKind::of_tag(kind),
            Meaning::Field { .. } => SourceSymbolKind::Field,
            Meaning::Swizzle { .. } => SourceSymbolKind::Swizzle,
            Meaning::Label => SourceSymbolKind::Label,
            Meaning::Written(WrittenKind::Namespace) => SourceSymbolKind::Namespace,
            Meaning::Written(WrittenKind::Type) => SourceSymbolKind::Typedef,
            Meaning::Written(WrittenKind::Function) => SourceSymbolKind::Function,
            Meaning::Written(WrittenKind::Variable) => SourceSymbolKind::Variable,
            Meaning::Written(WrittenKind::Field) => SourceSymbolKind::Field,
        }
    }

    fn of_tag(kind: TagKind) -> SourceSymbolKind {
        match kind {
            TagKind::Struct => SourceSymbolKind::Struct,
            TagKind::Union => SourceSymbolKind::Union,
            TagKind::Enum => SourceSymbolKind::Enum,
        }
    }
}

/// What the file declares at file scope, and its macros, in source order.
pub fn document_symbols(db: &Compiler, unit: Unit, file: SourceFile) -> Vec<SourceSymbol> {
    let analysis = Analysis::new(db, unit);
    let items = items(analysis.db, analysis.unit).iter().copied();
    let items = items.filter(|&item| analysis.file_of(item) == Some(file));
    let macros = analysis.directives().definitions().filter(|(_, token)| token.file == file);
    let mut symbols: Vec<SourceSymbol> = items
        .flat_map(|item| analysis.item_symbols(item, file))
        .chain(macros.filter_map(|(name, token)| analysis.macro_symbol(name, token)))
        .collect();
    symbols.sort_by_key(|symbol| symbol.name_range.start());
    // A header may be read twice.
    symbols.dedup_by(|a, b| (&a.name, a.name_range) == (&b.name, b.name_range));
    symbols
}

/// The file-scope names that hold the characters of `query` in order, in either case. The best
/// matches come first, and none has children.
pub fn workspace_symbols(
    db: &Compiler,
    units: &[Unit],
    query: &str,
) -> Vec<(SourceFile, SourceSymbol)> {
    let query = query.to_lowercase();
    let matches = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    let mut found = Vec::new();
    for analysis in units.iter().map(|&unit| Analysis::new(db, unit)) {
        for &item in items(analysis.db, analysis.unit) {
            let names = item.names(analysis.db);
            let is_wanted = names.iter().any(|(name, _)| matches(name.text(analysis.db)));
            let Some(file) = is_wanted.then(|| analysis.file_of(item)).flatten() else { continue };
            let symbols = flatten(analysis.item_symbols(item, file)).into_iter();
            let declared = symbols.filter(|symbol| {
                symbol.kind != SourceSymbolKind::Field
                    && names.iter().any(|it| it.0.text(analysis.db) == symbol.name)
            });
            found.extend(declared.filter(|symbol| matches(&symbol.name)).map(|it| (file, it)));
        }
        let macros =
            analysis.directives().definitions().filter(|it| matches(it.0.text(analysis.db)));
        found.extend(
            macros.filter_map(|(name, at)| Some((at.file, analysis.macro_symbol(name, at)?))),
        );
    }
    let mut seen = FxHashSet::default();
    found.retain(|(file, symbol)| seen.insert((*file, symbol.name_range, symbol.name.clone())));
    found.sort_by_cached_key(|(_, symbol)| {
        let name = symbol.name.to_lowercase();
        (name != query, !name.starts_with(&query), !name.contains(&query), name)
    });
    found
}

fn flatten(symbols: Vec<SourceSymbol>) -> Vec<SourceSymbol> {
    let mut flat = Vec::new();
    for mut symbol in symbols {
        let children = std::mem::take(&mut symbol.children);
        flat.push(symbol);
        flat.extend(flatten(children));
    }
    flat
}

impl<'db> Analysis<'db> {
    fn file_of(&self, item: Item<'db>) -> Option<SourceFile> {
        Some(self.map.written(ItemToken { item, index: 0 })?.file)
    }

    fn macro_symbol(&self, name: Name, token: FileToken) -> Option<SourceSymbol> {
        let tokens = self.tokens(token.file);
        let end = Define::around(&tokens, token.index)?.body.end - 1;
        Some(SourceSymbol {
            name: name.text(self.db).to_owned(),
            kind: SourceSymbolKind::Macro,
            detail: shorten(self.macro_text(name, MacroOrigin::File(token))?.body, MAX_DETAIL_LEN),
            range: tokens.range(token.index - 2).cover(tokens.range(end)),
            name_range: tokens.range(token.index),
            children: Vec::new(),
        })
    }

    fn item_symbols(&self, item: Item<'db>, file: SourceFile) -> Vec<SourceSymbol> {
        let Some(span) = self.item_span(item) else { return Vec::new() };
        let outline = SymbolCollector { analysis: self, item, file, ast: parse(self.db, item) };
        if item.key(self.db).kind == ItemKind::Declaration {
            return outline
                .ast
                .root
                .map(|root| outline.statement(root, span.range))
                .unwrap_or_default();
        }
        let functions = declared_functions(self.db, item).iter().filter_map(|signature| {
            let kind = if signature.attributes.is_kernel {
                SourceSymbolKind::Kernel
            } else {
                SourceSymbolKind::Function
            };
            let symbol =
                outline.symbol(signature.name.text(self.db), kind, signature.node, span.range)?;
            Some(SourceSymbol { detail: HeadText::of(self.db, signature).line(), ..symbol })
        });
        functions.collect()
    }
}

struct SymbolCollector<'a, 'db> {
    analysis: &'a Analysis<'db>,
    item: Item<'db>,
    file: SourceFile,
    ast: &'db Ast,
}

impl SymbolCollector<'_, '_> {
    fn statement(&self, statement: StmtId, range: TextRange) -> Vec<SourceSymbol> {
        let StmtKind::Declaration(declaration) = self.ast[statement].kind else {
            return Vec::new();
        };
        let Declaration { specifiers, declarators } = self.ast[declaration];
        let declared = self.ast[declarators].iter().filter_map(|it| self.declared(it.node, range));
        let mut symbols: Vec<SourceSymbol> = declared.collect();
        let BaseType::Tagged(tagged) = specifiers.base else { return symbols };
        let Tagged { kind, tag, body: Some(body), node, .. } = self.ast[tagged] else {
            return symbols;
        };

        let children: Vec<SourceSymbol> = match body {
            TagBody::Members(members) => {
                let members =
                    self.ast[members].iter().map(|&it| (it, self.range(self.ast[it].node)));
                members
                    .flat_map(|(member, range)| Some(self.statement(member, range?)))
                    .flatten()
                    .collect()
            }
            TagBody::Enumerators(enumerators) => {
                let nodes = self.ast[enumerators].iter().map(|enumerator| enumerator.node);
                nodes.filter_map(|node| self.declared(node, self.range(node)?)).collect()
            }
        };
        let range = children.iter().fold(range, |range, child| range.cover(child.range));
        let kind = SourceSymbolKind::of_tag(kind);
        match symbols.first_mut().filter(|_| tag.is_none()) {
            // What has no tag goes by the typedef or the variable that it is defined for.
            Some(first) => {
                if specifiers.storage == Some(Storage::Typedef) {
                    (first.kind, first.detail) = (kind, String::new());
                }
                (first.range, first.children) = (first.range.cover(range), children);
            }
            None => {
                let symbol = self.symbol(
                    tag.map_or("(anonymous)", |tag| tag.text(self.analysis.db)),
                    kind,
                    node,
                    range,
                );
                symbols.splice(0..0, symbol.map(|symbol| SourceSymbol { children, ..symbol }));
            }
        }
        symbols
    }

    fn declared(&self, node: NodeId, range: TextRange) -> Option<SourceSymbol> {
        let token = ItemToken { item: self.item, index: first_token(node) };
        let mention = self.analysis.mention(token).filter(|mention| mention.is_declaration)?;
        let (name, referent, meaning) = (mention.name, mention.referent, mention.meaning);
        let symbol = self.symbol(
            name.text(self.analysis.db),
            SourceSymbolKind::of(referent, meaning),
            node,
            range,
        )?;
        let detail =
            self.analysis.detail(&Named { name, referent, meaning, item: Some(self.item) });
        Some(SourceSymbol { detail, ..symbol })
    }

    fn symbol(
        &self,
        name: &str,
        kind: SourceSymbolKind,
        node: NodeId,
        range: TextRange,
    ) -> Option<SourceSymbol> {
        let name_range = self.range(node)?;
        let (name, range) = (name.to_owned(), range.cover(name_range));
        Some(SourceSymbol {
            name,
            kind,
            detail: String::new(),
            range,
            name_range,
            children: Vec::new(),
        })
    }

    /// None if another file holds the node.
    fn range(&self, node: NodeId) -> Option<TextRange> {
        let (first, last) = node.tokens().into_inner();
        let span = self.analysis.written_span(self.item, first, last)?;
        (span.file == self.file).then_some(span.range)
    }
}
