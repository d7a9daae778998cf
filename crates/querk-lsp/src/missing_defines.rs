//! One message for a file that plainly lacks the definitions that its host gives it.

use querk_base::{Code, Db, Diagnostic, SourceFile, Unit};

/// Fewer errors than this are no flood, and may be slips of the hand.
const LEAST_ERRORS: usize = 3;
const MOST_NAMES: usize = 8;

/// None if the unit has been given flags, or if its errors may be the file's own.
pub(crate) fn summary(
    db: &dyn Db,
    unit: Unit,
    file: SourceFile,
    diagnostics: &[Diagnostic],
) -> Option<Diagnostic> {
    let language = unit.language(db);
    let has_flags = !language.macros.is_empty() || !language.forced_includes.is_empty();
    let errors: Vec<_> = diagnostics.iter().filter(|it| it.is_error()).collect();
    if has_flags || language.device_offers.is_some() || errors.len() < LEAST_ERRORS {
        return None;
    }
    let undeclared = errors.iter().filter(|it| it.code == Code::UndeclaredName);
    let mentions: Vec<&str> = undeclared.filter_map(|it| it.message.split('`').nth(1)).collect();
    // A slip is reported once, in its own function. A host's name is in capitals, or is used all over.
    let is_hosts = |name: &&str| {
        !name.contains(char::is_lowercase) || mentions.iter().filter(|it| *it == name).count() > 1
    };
    let mut names: Vec<&str> = Vec::new();
    for name in mentions.iter().copied().filter(is_hosts) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let first =
        errors.iter().find(|it| it.location.span.file == file).filter(|_| !names.is_empty())?;
    let listed: Vec<_> = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
    let more = match names.len() - listed.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let message = format!(
        "this file seems to lack what its host defines, which causes {} errors: {}{more}. Run the host \
         once with `querk exec --record -- PROGRAM`, or give `-D` flags in `querk.toml`",
        errors.len(),
        listed.join(", "),
    );
    Some(Diagnostic::new(Code::UndeclaredName, message, first.location.span))
}
