//! What the compiler sees in a loop or an array access. Diagnostics never wait for any of this.

use querk_analysis::LoopInfo;
use querk_base::{Db, SourceFile, TextRange, TextSize, Unit};
use querk_ir::Value;
use querk_poly::sets::Fuel;
use querk_poly::{Conflicts, IslPrinter, Scop, Trust};
use querk_queries::{Compiler, Modelled};

use crate::display::code_block;
use crate::{Hover, Position};

const DEPENDENCE_FUEL: Fuel = Fuel(50_000);
const MAX_DEPENDENCES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: String,
}

/// The trip count of each loop in `range`, after the loop's head.
pub fn inlay_hints(
    db: &Compiler,
    unit: Unit,
    file: SourceFile,
    range: TextRange,
) -> Vec<InlayHint> {
    let (text, mut hints) = (file.text(db.base()), Vec::new());
    for modelled in functions_in(db, unit, file, range) {
        let (function, loops) = (modelled.function(), &modelled.facts().loops);
        hints.extend(loops.iter().filter_map(|info| {
            let start = start_of(modelled, file, info.construct)?;
            let offset = start + TextSize::of(head(&text[start.into()..])?);
            let count = modelled.with_names(|names| names.trip_count(function, loops, info))?;
            // Values without a name mean nothing here.
            let is_plain = !count.split(' ').any(|word| word.len() > 1 && word.contains('%'));
            (is_plain && range.contains_inclusive(offset))
                .then(|| InlayHint { offset, label: format!("{count} trips") })
        }));
    }
    hints.sort_by_key(|hint| hint.offset);
    // Copies of a loop, within one that is unrolled, may differ.
    let copies = hints.chunk_by(|a, b| a.offset == b.offset);
    copies.filter(|it| it.iter().all(|hint| *hint == it[0])).map(|it| it[0].clone()).collect()
}

/// `do`, or `for` or `while` with what follows in brackets.
fn head(text: &str) -> Option<&str> {
    match word(text) {
        "do" => Some("do"),
        "for" | "while" => {
            let mut depth = 0;
            let end = text.find(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                c == ')' && depth == 0
            })?;
            Some(&text[..=end])
        }
        _ => None,
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_in_word(c)).unwrap_or(text.len())]
}

/// The functions that may overlap `range`.
fn functions_in(
    db: &Compiler,
    unit: Unit,
    file: SourceFile,
    range: TextRange,
) -> Vec<Modelled<'_>> {
    let base: &dyn Db = db.base();
    let mut starts: Vec<_> = (db.source_models(unit).into_iter())
        .filter_map(|modelled| {
            let definition = modelled.definition();
            let name = querk_sema::signature(base, definition).node;
            let span = definition.item(base).locate(base, name).span;
            (span.file == file && span.range.start() <= range.end())
                .then_some((span.range.start(), modelled))
        })
        .collect();
    starts.sort_by_key(|&(start, _)| start);
    let first = starts.partition_point(|&(start, _)| start <= range.start()).saturating_sub(1);
    starts[first..].iter().map(|&(_, modelled)| modelled).collect()
}

/// Where an instruction's source begins, unless it was inlined.
fn start_of(modelled: Modelled<'_>, file: SourceFile, value: Value) -> Option<TextSize> {
    let is_own = modelled.function().trace(value).len() == 1;
    let span = is_own.then(|| modelled.locate(value))??.span;
    (span.file == file).then_some(span.range.start())
}

/// For a loop's keyword, or a name that is followed by a subscript.
pub(crate) fn hover(
    db: &Compiler,
    unit: Unit,
    Position { file, offset }: Position,
) -> Option<Hover> {
    let text = file.text(db.base());
    let start = TextSize::of(text.get(..offset.into())?.trim_end_matches(is_in_word));
    let name = word(&text[start.into()..]);
    let range = TextRange::at(start, TextSize::of(name));
    let is_loop = matches!(name, "for" | "while" | "do");
    if name.is_empty() || !(is_loop || text[range.end().into()..].starts_with('[')) {
        return None;
    }
    let modelled = functions_in(db, unit, file, range).pop()?;
    let is_here = |value: Value| start_of(modelled, file, value) == Some(start);
    let markdown = if is_loop {
        describe_loop(modelled, modelled.facts().loops.iter().find(|it| is_here(it.construct))?)
    } else {
        modelled.scops().scops.iter().find_map(|scop| describe_access(modelled, scop, is_here))?
    };
    Some(Hover { range, markdown })
}

fn describe_loop(modelled: Modelled<'_>, info: &LoopInfo) -> String {
    let (function, facts, scops) = (modelled.function(), modelled.facts(), modelled.scops());
    let lines = modelled.with_names(|names| names.describe(function, facts, info));
    let holds_loop =
        |scop: &&Scop| scop.statements.iter().any(|it| it.loops.contains(&info.construct));
    let rejection = scops.rejections.iter().find(|it| it.construct == info.construct);
    let verdict = match (rejection, scops.scops.iter().find(holds_loop)) {
        (Some(rejection), _) => format!("Not modelled: {}.", rejection.reason),
        (None, Some(scop)) => describe_dependences(modelled, scop, info),
        (None, None) => "Modelled.".to_owned(),
    };
    format!("```text\n{}\n```\n\n{verdict}", lines.join("\n"))
}

fn describe_dependences(modelled: Modelled<'_>, scop: &Scop, info: &LoopInfo) -> String {
    let (function, facts) = (modelled.function(), modelled.facts());
    let conflicts = Conflicts { function, facts, scop, trust: Trust::Assumptions };
    let Some(mut carried) = conflicts.dependences(&mut { DEPENDENCE_FUEL }) else {
        return "Modelled.".to_owned();
    };
    carried.retain(|it| {
        it.carrier.map(|at| scop.statements[it.source].loops[at]) == Some(info.construct)
    });
    let mut lines = modelled.with_names(|names| {
        let printer = IslPrinter::new(function, facts, scop, names);
        let lines = carried.iter().map(|dependence| {
            let [from, to] = dependence.objects.map(|object| printer.name(object));
            let place = match scop.arrays.iter().any(|it| it.base == dependence.objects[0]) {
                false => "on a scalar".to_owned(),
                true if from == to => format!("on `{from}`"),
                true => format!("if `{from}` aliases `{to}`"),
            };
            let distance = dependence.distance.map(|it| format!(", at distance {it}"));
            format!("- {} {place}{}", dependence.kind.name(), distance.unwrap_or_default())
        });
        lines.collect::<Vec<_>>()
    });
    lines.sort();
    lines.dedup();
    lines.truncate(MAX_DEPENDENCES);
    match lines.is_empty() {
        true => "Modelled. No dependence passes from one iteration to another.".to_owned(),
        false => format!("Modelled. Dependences between iterations:\n{}", lines.join("\n")),
    }
}

fn describe_access(
    modelled: Modelled<'_>,
    scop: &Scop,
    is_here: impl Fn(Value) -> bool,
) -> Option<String> {
    let (function, facts) = (modelled.function(), modelled.facts());
    let (statement, access) = scop.accesses().filter(|(_, access)| is_here(access.value)).last()?;
    let relation = modelled.with_names(|names| {
        let printer = IslPrinter::new(function, facts, scop, names);
        printer.target(access)
            + &printer.constraints(&statement.domain).replacen(" : ", "\nwhere ", 1)
    });
    let verb = match (access.reduction, access.is_write) {
        (Some(_), _) => "Accumulates in",
        (None, true) => "Writes",
        (None, false) => "Reads",
    };
    let address = facts.uniformity(function).of_value(function.args(access.value)[0]).name();
    Some(format!("{verb}:\n\n{}\n\nThe address: {address}.", code_block(&relation)))
}
