//! What the host's C compiler makes of generated programs.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::device::{input, words_of};
use crate::generate::{GLOBAL_SIZE, OUT_WORDS, file_scope_names};
use crate::tool;

const FLAGS: [&str; 5] = ["-std=gnu99", "-w", "-fno-strict-aliasing", "-fwrapv", "-fsigned-char"];

/// Enough of OpenCL C for generated programs.
const PRELUDE: &str = "\
#include <stdio.h>
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
_Static_assert(sizeof(long) == 8, \"OpenCL C's long has 64 bits\");
#define kernel static
#define global
#define constant static const
static ulong global_id;
#define get_global_id(dimension) global_id
";

/// For each program, the words that it leaves in `out`. One C file holds them all, since starting
/// the compiler costs more than compiling a program.
pub(crate) fn expected_outputs(programs: &[String]) -> Result<Vec<Vec<u32>>> {
    let folder = tempfile::tempdir()?;
    let executable = folder.path().join("oracle");
    let mut compile = Command::new("cc");
    compile.args(FLAGS).args(["-x", "c", "-", "-o"]).arg(&executable);
    tool::run(&mut compile, c_source(programs).as_bytes())?;
    let words = words_of(&tool::run(&mut Command::new(executable), &[])?);
    ensure!(words.len() == programs.len() * OUT_WORDS, "the oracle's output is cut short");
    Ok(words.chunks(OUT_WORDS).map(<[u32]>::to_vec).collect())
}

fn c_source(programs: &[String]) -> String {
    let mut source = PRELUDE.to_owned();
    let mut launches = String::new();
    for (index, program) in programs.iter().enumerate() {
        for name in file_scope_names() {
            source += &format!("#undef {name}\n#define {name} {name}_{index}\n");
        }
        source += program;
        launches += &format!("    launch(test_{index});\n");
    }
    let input = input().iter().map(|word| format!("{word}u, ")).collect::<String>();
    source += &format!(
        "
static void launch(void (*body)(uint *, const uint *)) {{
    static const uint in[] __attribute__((aligned(8))) = {{{input}}};
    uint out[{OUT_WORDS}] __attribute__((aligned(8))) = {{0}};
    for (global_id = 0; global_id < {GLOBAL_SIZE}; global_id++) body(out, in);
    fwrite(out, sizeof out, 1, stdout);
}}

int main(void) {{
{launches}}}
"
    );
    source
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::generate;

    #[test]
    fn results_depend_on_the_seed_and_not_on_the_batch() {
        let programs: Vec<String> = (0..12).map(generate).collect();
        let outputs = expected_outputs(&programs).unwrap();
        assert_eq!(outputs.iter().collect::<BTreeSet<_>>().len(), programs.len());
        assert_eq!(expected_outputs(&[generate(7)]).unwrap(), outputs[7..8]);
    }
}
