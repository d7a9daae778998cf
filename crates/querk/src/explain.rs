//! `querk explain`
//!
//! Each code has a section in `explanations/`, headed `## code`. The words after a fence's language
//! say whether the example is `wrong`, `fixed` or only `shown`, then give its flags, or `file=NAME`
//! for a file beside the kernel's, or `run` if only a checked run finds the fault. A test
//! checks every example.

use querk_base::Code;

use crate::Failure;
use crate::output::print;

const EXPLANATIONS: [&str; 6] = [
    include_str!("../explanations/preprocessing.md"),
    include_str!("../explanations/declarations.md"),
    include_str!("../explanations/expressions.md"),
    include_str!("../explanations/warnings.md"),
    include_str!("../explanations/kernels.md"),
    include_str!("../explanations/compilation.md"),
];

pub(crate) fn explain(name: Option<&str>, flags: &[String]) -> Result<(), Failure> {
    if let Some(flag) = flags.first() {
        return Err(Failure::Usage(format!("`querk explain` takes no flag such as `{flag}`")));
    }
    let Some(name) = name else { return print(list().as_bytes()) };
    let unknown = || Failure::Usage(format!("`{name}` is not a code; `querk explain` lists them"));
    print(page(Code::from_name(name).ok_or_else(unknown)?).as_bytes())
}

fn list() -> String {
    let width = Code::ALL.iter().map(|code| code.name().len()).max().unwrap_or(0);
    let line = |code: &Code| {
        format!("{:width$}  {:7}  {}\n", code.name(), code.severity().to_string(), code.summary())
    };
    Code::ALL.iter().map(line).collect()
}

fn page(code: Code) -> String {
    let mut sections = EXPLANATIONS.iter().flat_map(|text| text.split("\n## "));
    let body = sections.find_map(|section| {
        let (heading, body) = section.split_once('\n')?;
        (heading.trim() == code.name()).then_some(body.trim())
    });
    let body = body.unwrap_or_default();
    format!("# {}[{code}]\n\n{}\n\n{body}\n", code.severity(), code.summary())
}
