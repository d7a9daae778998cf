use super::*;
use crate::invocation::Source;

fn parsed(persona: Persona, line: &str) -> Invocation {
    parse(persona, &shlex::split(line).unwrap()).unwrap()
}

fn refusal(line: &str) -> String {
    parse(Persona::Querk, &shlex::split(line).unwrap()).unwrap_err().to_string()
}

fn languages(persona: Persona, line: &str) -> Vec<Option<Language>> {
    let items = parsed(persona, line).items;
    items.iter().filter_map(LinkItem::source).map(|source| source.language).collect()
}

#[test]
fn a_value_is_joined_or_follows() {
    let joined =
        parsed(Persona::Nvcc, "-std=c++17 -Iinc -DN=1 -arch=sm_80 -rdc=true -oa.o -c a.cu");
    let apart = "--std c++17 --include-path inc -D N=1 -arch sm_80 -dc --output-file a.o a.cu";
    assert_eq!(joined, parsed(Persona::Nvcc, apart));
    assert_eq!(joined.preprocessor, [("-I", "inc".to_owned()), ("-D", "N=1".to_owned())]);
}

#[test]
fn flags_that_start_alike_are_told_apart() {
    let line = "-lineinfo -lm -optf=/dev/null -include x.h -isystem s -dw -keep a.cu";
    let invocation = parsed(Persona::Nvcc, line);
    assert_eq!(
        invocation.preprocessor,
        [("-include", "x.h".to_owned()), ("-isystem", "s".to_owned())]
    );
    assert_eq!((invocation.output, invocation.host_flags), (None, vec![]));
}

#[test]
fn the_hosts_flags_are_split_and_leave_the_devices_maths_alone() {
    let line =
        "-Xcompiler -Wall,-ffast-math -Xcompiler '-fPIC -DA' -Xptxas -v -Werror all-warnings a.cu";
    let invocation = parsed(Persona::Nvcc, line);
    assert_eq!(invocation.host_flags, ["-Wall", "-ffast-math", "-fPIC"]);
    assert_eq!(invocation.preprocessor, [("-D", "A".to_owned())]);
    assert!(!invocation.maths.has_fast_functions && !invocation.is_verbose);
    assert_eq!(parsed(Persona::Hipcc, "-ffast-math a.hip").maths, Maths::FAST);
}

#[test]
fn the_lowest_architecture_counts() {
    let architecture = |flags| parsed(Persona::Nvcc, &format!("{flags} a.cu")).architecture();
    assert_eq!(
        architecture("-gencode arch=compute_90a,code=sm_90a -gencode=arch=compute_75,code=[sm_75]"),
        750
    );
    assert_eq!(
        ["-arch=sm_35", "-arch=native", "--offload-arch=gfx90a"].map(architecture),
        [600; 3]
    );
}

#[test]
fn each_name_has_its_own_languages() {
    use Language::{C, Cpp, Cuda, Hip};
    let line = "a.cu b.cpp c.c d.hip e.o";
    assert_eq!(languages(Persona::Nvcc, line), [Some(Cuda), Some(Cpp), Some(C), Some(Hip)]);
    assert_eq!(languages(Persona::Hipcc, line), [Some(Hip), Some(Hip), Some(C), Some(Hip)]);
    assert_eq!(languages(Persona::Querk, line), [Some(Cuda), None, Some(C), Some(Hip)]);
    assert_eq!(languages(Persona::Nvcc, "a.cpp -x cu b.c e.o"), [Some(Cuda); 2]);
}

#[test]
fn the_linker_gets_its_words_in_order_without_the_vendors_runtime() {
    let items = parsed(Persona::Nvcc, "x.o -lcudart -Llib -lm,z a.cu -Xlinker -rpath,lib").items;
    let word = |word: &str| LinkItem::Word(word.to_owned());
    let source = LinkItem::Source(Source { path: "a.cu".into(), language: Some(Language::Cuda) });
    assert_eq!(
        items,
        [word("x.o"), word("-Llib"), word("-lm"), word("-lz"), source, word("-Wl,-rpath,lib")]
    );
}

#[test]
fn mistakes_are_named() {
    assert_eq!(refusal("a.cu -o"), "`-o` needs a value");
    assert_eq!(refusal("-O3"), "there is no input file");
    assert_eq!(refusal("-rdc=yes a.cu"), "`-rdc` takes true or false, not `yes`");
    assert_eq!(
        refusal("-c a.cu b.cu -o a.o"),
        "`-o` names one file, and there are several to compile"
    );
    assert!(refusal("a.cu -lcublas").contains("querk has no cuBLAS"));
    assert!(refusal("-ptx a.cu").contains("`querk compile`"));
}
