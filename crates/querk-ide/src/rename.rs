//! Renaming. A rename is tried on a copy of each unit, and stands only if every name there still
//! means what it meant.

use querk_base::{BaseDatabase, Db, Options, SourceFile, Span, TextRange, Unit};
use querk_queries::Compiler;
use querk_sema::editor::{Referent, builtin_forms, facts};
use querk_syntax::editor::{MacroOrigin, single_token};
use querk_syntax::{Item, Name, TokenClass, included_files, items, sym};
use rustc_hash::FxHashMap;

use crate::Position;
use crate::analysis::Analysis;
use crate::resolve::{CursorTarget, Resolved};
use crate::search::occurrences;

/// The range of the name at the position, or why it cannot be renamed.
pub fn prepare_rename(db: &Compiler, unit: Unit, position: Position) -> Result<TextRange, String> {
    let (resolved, _) = renamable(&[Analysis::new(db, unit)], position)?;
    Ok(resolved.range)
}

/// The spans to replace with `new_name`. The first unit holds the position.
pub fn rename(
    db: &Compiler,
    units: &[Unit],
    position: Position,
    new_name: &str,
) -> Result<Vec<Span>, String> {
    let units: Vec<_> = units.iter().map(|&unit| Analysis::new(db, unit)).collect();
    let (Resolved { token, target, .. }, spans) = renamable(&units, position)?;
    let db = units[0].db;
    let in_language = |name: Name| if units[0].is_cpp() { name.in_cpp() } else { name };
    let (old, new) = (in_language(token.name(db)), valid_name(db, new_name, in_language)?);
    if old == new {
        return Ok(spans);
    }
    for unit in &units {
        let files = included_files(unit.db, unit.unit);
        if spans.iter().any(|span| files.contains(&span.file)) {
            unit.check_name_is_free(&target, &files, new)?;
            unit.try_rename(&files, &spans, old, new)?;
        }
    }
    Ok(spans)
}

fn renamable<'db>(
    units: &[Analysis<'db>],
    position: Position,
) -> Result<(Resolved<'db>, Vec<Span>), String> {
    const NOTHING: &str = "there is no name here that can be renamed";
    let unit = units.first().ok_or(NOTHING)?;
    let resolved = unit.resolve(position).ok_or(NOTHING)?;
    let db = unit.db;
    let name = resolved.token.name(db);
    match &resolved.target {
        CursorTarget::Header(_) => return Err(NOTHING.to_owned()),
        CursorTarget::Guess(_) => {
            return Err(format!(
                "`{}` is not compiled here, so its meaning is not known",
                name.text(db)
            ));
        }
        CursorTarget::Named(named)
            if named.iter().any(|it| it.referent == Referent::Language(name)) =>
        {
            return Err(format!("`{}` is built in", name.text(db)));
        }
        CursorTarget::Named(named) if named[0].name.text(db) != name.text(db) => {
            return Err("an operator cannot be renamed".to_owned());
        }
        CursorTarget::Named(named)
            if !matches!(named[0].referent, Referent::Local(..))
                && let Some(Span { file, range }) =
                    units.iter().find_map(|it| it.unsure_use(named[0].name)) =>
        {
            let (path, line) = (file.path(db).display(), file.line_column(db, range.start()).line);
            return Err(format!(
                "querk cannot tell whether the `{}` at {path}:{line} must be renamed too",
                name.text(db)
            ));
        }
        CursorTarget::Macro { origins, .. }
            if origins.contains(&MacroOrigin::Outside)
                || unit.macro_text(name, MacroOrigin::Outside).is_some() =>
        {
            return Err(format!(
                "`{}` is predefined or comes from the command line",
                name.text(db)
            ));
        }
        CursorTarget::Named(_)
        | CursorTarget::Macro { .. }
        | CursorTarget::MacroParameter { .. } => {}
    }
    let found = occurrences(units, &resolved.target);
    if found.iter().any(|occurrence| !occurrence.is_spelled) {
        return Err(format!(
            "`{}` is also made by `##` or by a macro from the command line",
            name.text(db)
        ));
    }
    if !found.iter().any(|occurrence| occurrence.is_declaration) {
        return Err(format!("`{}` is not defined in the source", name.text(db)));
    }
    Ok((resolved, found.iter().map(|occurrence| occurrence.span).collect()))
}

fn valid_name(db: &dyn Db, text: &str, in_language: impl Fn(Name) -> Name) -> Result<Name, String> {
    match single_token(db, text).map(in_language).filter(|name| name.class() == TokenClass::Word) {
        None => Err(format!("`{text}` is not a valid name")),
        Some(name) if name.is_builtin_type() => Err(format!("`{text}` is a built-in type")),
        Some(name)
            if !name.is_identifier()
                || matches!(name, sym::DEFINED | sym::VA_ARGS | sym::VA_OPT) =>
        {
            Err(format!("`{text}` is a keyword"))
        }
        Some(name) => Ok(name),
    }
}

impl<'db> Analysis<'db> {
    /// The collisions that change nothing yet, and that a trial would therefore miss.
    fn check_name_is_free(
        &self,
        target: &CursorTarget<'db>,
        files: &[SourceFile],
        new: Name,
    ) -> Result<(), String> {
        let hides_builtins = match target {
            CursorTarget::MacroParameter { define, .. } => {
                return match define.find(&self.tokens(define.name.file), new).next() {
                    Some(_) => {
                        Err(format!("this macro already uses the name `{}`", new.text(self.db)))
                    }
                    None => Ok(()),
                };
            }
            CursorTarget::Macro { .. } => {
                let mut files = files.iter().map(|&file| self.tokens(file));
                if files.any(|tokens| (0..tokens.count()).any(|index| tokens.name(index) == new)) {
                    return Err(format!(
                        "`{}` is already in use, and a macro would replace it",
                        new.text(self.db)
                    ));
                }
                true
            }
            CursorTarget::Named(named) => {
                matches!(named[0].referent, Referent::Global(_) | Referent::Function(_))
            }
            CursorTarget::Guess(_) | CursorTarget::Header(_) => false,
        };
        if self.macro_named(new).is_some() {
            Err(format!("`{}` is a macro", new.text(self.db)))
        } else if hides_builtins && !builtin_forms(self.db, new, self.options()).is_empty() {
            Err(format!("`{}` is a built-in function", new.text(self.db)))
        } else {
            Ok(())
        }
    }

    fn try_rename(
        &self,
        files: &[SourceFile],
        spans: &[Span],
        old: Name,
        new: Name,
    ) -> Result<(), String> {
        let db = self.db;
        let mut copy = BaseDatabase::default();
        for &file in files {
            let mut text = file.text(db).to_owned();
            for span in spans.iter().rev().filter(|span| span.file == file) {
                text.replace_range(std::ops::Range::<usize>::from(span.range), new.text(db));
            }
            SourceFile::set_text(&mut copy, file.path(db), text);
        }
        let options = Options {
            language: self.options().clone(),
            warnings: self.unit.warnings(db),
            ..Options::default()
        };
        let root = SourceFile::open(&copy, self.unit.root(db).path(db));
        let renamed = querk_base::Unit::with_options(&copy, root, options);

        let (before, after) = (&users_items(db, self.unit), &users_items(&copy, renamed));
        // The copy has its own table of names, so only spellings can be compared.
        let in_copy = [old, new].map(|name| Name::new(&copy, name.text(db)));
        let in_copy = if self.is_cpp() { in_copy.map(Name::in_cpp) } else { in_copy };
        let is_same_token = |(&before, &after): (&Name, &Name)| {
            // `#` may have made a string of the name.
            let are_strings =
                before.class() == TokenClass::String && after.class() == TokenClass::String;
            before.text(db) == after.text(&copy)
                || (before, after) == (old, in_copy[1])
                || are_strings
        };
        let is_same_item = |(before, after): (&Item<'_>, &Item<'_>)| {
            let (before, after) = (before.tokens(db), after.tokens(&copy));
            before.len() == after.len() && before.iter().zip(after).all(is_same_token)
        };
        if before.len() != after.len() || !before.iter().zip(after).all(is_same_item) {
            return Err(format!(
                "with `{}` renamed to `{}`, a macro would expand differently",
                old.text(db),
                new.text(db)
            ));
        }
        let errors = |db: &dyn Db, unit| {
            querk_sema::diagnostics(db, unit).iter().filter(|it| it.is_error()).count()
        };
        if bindings(db, before, [old, new]) != bindings(&copy, after, in_copy)
            || errors(&copy, renamed) > errors(db, self.unit)
        {
            return Err(format!(
                "with `{}` renamed to `{}`, a name would collide or change its meaning",
                old.text(db),
                new.text(db)
            ));
        }
        Ok(())
    }
}

/// Which of querk's own headers are read depends on the names that the source has.
fn users_items(db: &dyn Db, unit: Unit) -> Vec<Item<'_>> {
    items(db, unit).iter().copied().filter(|item| !item.pragmas(db).is_embedded).collect()
}

/// For each mention of the names: its item, its token, and a number for what it refers to.
fn bindings(db: &dyn Db, items: &[Item<'_>], names: [Name; 2]) -> Vec<(usize, usize, usize)> {
    let mut numbers = FxHashMap::default();
    let mut bindings = Vec::new();
    for (ordinal, &item) in items.iter().enumerate() {
        if !item.tokens(db).iter().any(|name| names.contains(name)) {
            continue;
        }
        for mention in facts(db, item).mentions.iter().filter(|it| names.contains(&it.name)) {
            let next = numbers.len();
            let number = *numbers.entry(mention.referent).or_insert(next);
            bindings.push((ordinal, mention.token, number));
        }
    }
    bindings
}
