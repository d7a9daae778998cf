//! Source as it is while someone types it.

use std::ops::RangeInclusive;

use querk_db::{Database, Diagnostic, Severity, Unit};

use crate::support::{compile, open, with_stack};

/// Items are separated by blank lines, and have none inside.
const SOURCE: &str = r#"#define AT(x, y) ((y) * width + (x))

typedef struct {
    float2 centre;
    float radius;
} Disc;

constant float weights[3] = {0.25f, 0.5f, 0.25f};

static inline float coverage(const Disc *disc, float2 point) {
    float gap = distance(point, disc->centre) - disc->radius;
    return gap < 0.0f ? 1.0f : max(1.0f - gap, 0.0f);
}

/* Draws discs, then smooths each row. */
kernel void draw(global uchar4 *pixels, constant Disc *discs, int count, int width) {
    local float row[66];
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float shade = 0.0f;
    for (int i = 0; i < count; i++) {
        Disc disc = discs[i];
        shade += coverage(&disc, convert_float2(at));
    }
    row[get_local_id(0) + 1] = shade;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int tap = 0; tap < 3; tap++) shade += weights[tap] * row[get_local_id(0) + tap];
    if (isnan(shade)) {
        printf("bad pixel %d\n", at.x);
    } else {
        pixels[AT(at.x, at.y)].xyz = convert_uchar_sat(shade * 127.5f);
    }
}

kernel void clear(global uchar4 *pixels, int width)
{
    switch (get_work_dim()) {
        case 1: pixels[get_global_id(0)] = (uchar4)(0); break;
        default: pixels[AT(get_global_id(0), get_global_id(1))] = (uchar4)(0, 0, 0, 255);
    }
}

float area(Disc disc) { return M_PI_F * disc.radius * disc.radius; }
"#;

/// The most errors that one bracket may cause.
const FEW: usize = 3;

struct Editor {
    db: Database,
    unit: Unit,
}

impl Editor {
    fn new() -> Editor {
        let (db, unit) = open("", &[]);
        Editor { db, unit }
    }

    fn errors(&mut self, text: &str) -> Vec<Diagnostic> {
        self.db.set_text("test.cl", text);
        let mut diagnostics = self.db.check(self.unit);
        assert!(
            diagnostics.iter().all(|it| it.code != "internal-error"),
            "{text}\n{diagnostics:#?}"
        );
        diagnostics.retain(|it| it.severity == Severity::Error);
        diagnostics
    }
}

fn type_between(before: &str, typed: &str, after: &str) {
    with_stack(|| {
        let mut editor = Editor::new();
        for (end, _) in typed.char_indices() {
            editor.errors(&[before, &typed[..end], after].concat());
        }
        let text = [before, typed, after].concat();
        assert_eq!(editor.errors(&text), []);
        assert_eq!(editor.db.compile(editor.unit).output, Some(compile(&text, &[])));
    });
}

#[test]
fn a_file_is_typed_from_start_to_end() {
    type_between("", SOURCE, "");
}

#[test]
fn a_helper_is_typed_above_its_callers() {
    let [start, end] = ["static inline", "/* Draws"].map(|text| SOURCE.find(text).unwrap());
    type_between(&SOURCE[..start], &SOURCE[start..end], &SOURCE[end..]);
}

/// The lines of the item at `offset`, up to the first line of code in the next one.
fn lines_around(offset: usize) -> RangeInclusive<u32> {
    let line = |offset: usize| SOURCE[..offset].matches('\n').count() as u32 + 1;
    let start = SOURCE[..offset].rfind("\n\n").unwrap_or(0);
    let end = SOURCE[offset..].find("\n\n").map_or(SOURCE.len(), |length| offset + length);
    line(start)..=line(end) + 3
}

/// Each edit replaces some bytes at an offset. Errors must be few, and stay with that item.
fn check_contained(edits: impl Iterator<Item = (usize, usize, &'static str)> + Send) {
    with_stack(|| {
        let mut editor = Editor::new();
        let mut floods = Vec::new();
        for (offset, removed, inserted) in edits {
            let text = [&SOURCE[..offset], inserted, &SOURCE[offset + removed..]].concat();
            let (errors, near) = (editor.errors(&text), lines_around(offset));
            if !(1..=FEW).contains(&errors.len())
                || errors.iter().any(|it| !near.contains(&it.line))
            {
                let errors: String = errors.iter().map(|error| format!("  {error}\n")).collect();
                let line = text[..offset].matches('\n').count();
                floods.push(format!("{}: {}\n{errors}", line + 1, text.lines().nth(line).unwrap()));
            }
        }
        assert!(floods.is_empty(), "{}", floods.concat());
    });
}

/// A bracket in a macro's definition is an error wherever the macro is used.
fn is_code(offset: usize) -> bool {
    let line = SOURCE[..offset].rsplit('\n').next().unwrap();
    !line.starts_with(['#', '/']) && line.matches('"').count().is_multiple_of(2)
}

#[test]
fn a_closing_bracket_that_is_missing_does_not_flood_the_file() {
    let closers = SOURCE.match_indices([')', '}', ']']).filter(|&(offset, _)| is_code(offset));
    check_contained(closers.map(|(offset, _)| (offset, 1, " ")));
}

#[test]
fn an_opening_bracket_too_many_does_not_flood_the_file() {
    let ends_word = |&offset: &usize| !SOURCE[..offset].ends_with([' ', '\n']) && is_code(offset);
    let gaps = SOURCE.match_indices([' ', '\n']).map(|(offset, _)| offset).filter(ends_word);
    check_contained(gaps.flat_map(|offset| [(offset, 0, " ("), (offset, 0, " {")]));
}
