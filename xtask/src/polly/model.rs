//! The loops that querk models.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use querk_base::Options;
use querk_queries::Compiler;

use super::Position;

/// Where in `text` the kernel's modelled loops are. Polly approximates nothing by default, so a
/// loop counts only if each statement in it has an exact domain and affine subscripts.
pub(super) fn modelled_loops(file: &str, text: &str, kernel: &str) -> Result<BTreeSet<Position>> {
    let mut db = Compiler::new();
    db.set_text(file, text);
    let models = db.all_models(db.unit(file, &Options::default()));
    let Some(functions) = models.output else {
        let errors: Vec<_> = models
            .diagnostics
            .iter()
            .map(|it| it.render(db.base(), querk_base::Style::Plain))
            .collect();
        bail!("{}", errors.join("\n"));
    };
    let modelled = functions.into_iter().find(|it| **it.function().name() == *kernel);
    let modelled = modelled.with_context(|| format!("querk finds no kernel `{kernel}`"))?;

    let (mut held, mut approximated) = (BTreeSet::new(), BTreeSet::new());
    for scop in &modelled.scops().scops {
        for statement in &scop.statements {
            held.extend(statement.loops.iter().copied());
            let mut subscripts = statement.accesses.iter().flat_map(|it| &it.subscripts);
            if !(statement.domain.is_exact && subscripts.all(|it| scop.is_affine(it))) {
                approximated.extend(statement.loops.iter().copied());
            }
        }
    }
    let positions = held.difference(&approximated).map(|&construct| {
        let span = modelled.locate(construct).context("querk gives a loop no location")?.span;
        let start = span.file.line_column(db.base(), span.range.start());
        Ok(Position { line: start.line as usize, column: start.column as usize })
    });
    positions.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exact_loops_count() {
        let source = "kernel void k(global int *a, global int *b, int n) {
            for (int i = 0; i < n; i++) a[i] += b[i];
            for (int i = 0; i < n; i++) a[b[i]] = i;
            for (int i = 0; i < n; i++) if (b[i]) a[i] = 0;
            for (int i = 1; i < n; i *= 2) a[i] = 1;
        }";
        let loops = modelled_loops("kernel.cl", source, "k").unwrap();
        assert_eq!(loops, [Position { line: 2, column: 13 }].into());
    }
}
