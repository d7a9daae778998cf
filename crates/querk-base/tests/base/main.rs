use std::path::Path;

use expect_test::expect;
use querk_base::{
    BaseDatabase, Code, Contents, Diagnostic, Expansion, LanguageOptions, Location, MacroOption,
    OptLevel, Options, SourceFile, Span, Style, TextRange, Unit, Warnings,
};

fn flags(line: &str) -> Result<Options, String> {
    let words: Vec<&str> = line.split(' ').collect();
    Options::from_flags(&words, Path::new("base")).map_err(|error| error.to_string())
}

fn span(file: SourceFile, start: u32, end: u32) -> Span {
    Span { file, range: TextRange::new(start.into(), end.into()) }
}

#[test]
fn joined_and_separate_spellings_agree() {
    let joined = flags("-DA -DF(x)=x==1 -UB -Iinc -includepre.h -xcl -cl-std=CL2.0").unwrap();
    let separate = flags("-D A -D F(x)=x==1 -U B -I inc -include pre.h -x cl -cl-std CL2.0");
    assert_eq!(separate.as_ref(), Ok(&joined));
    assert_eq!(joined.language.macros[0], MacroOption::define("A", "1"));
    assert_eq!(joined.language.macros[1], MacroOption::define("F(x)", "x==1"));
    assert_eq!(joined.language.include_dirs, [Path::new("base/inc")]);
}

#[test]
fn flags_imply_and_override_others() {
    let options = flags("-cl-fast-relaxed-math -O0 -Os -w -Werror").unwrap();
    assert!(options.language.fast_relaxed_math && options.codegen.math.mad_enable);
    assert_eq!((options.codegen.opt_level, options.warnings), (OptLevel::Size, Warnings::Ignore));
}

#[test]
fn wrong_flags_are_named() {
    let lines = ["-fast", "-I", "-D=1", "-spv-version=1.7", "-physical-storage-buffers"];
    expect![[r#"
        unknown flag `-fast`
        `-I` needs a value
        `=1` is not a value of `-D`; expected a macro name
        `1.7` is not a value of `-spv-version`; expected 1.0 to 1.6
        `-physical-storage-buffers` needs `-arch=spir64`"#]]
    .assert_eq(&lines.map(|line| flags(line).unwrap_err()).join("\n"));
}

#[test]
fn a_file_is_one_input_through_its_whole_life() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("é a.h");
    let mut db = BaseDatabase::default();
    let file = SourceFile::open(&db, &path);
    assert_eq!(*file.contents(&db), Contents::Missing);

    assert_eq!(SourceFile::set_text(&mut db, &path, "buffer".into()), file);
    assert_eq!(SourceFile::open(&db, &dir.path().join("./sub/../é a.h")).text(&db), "buffer");

    std::fs::write(&path, b"caf\xe9").unwrap();
    file.reload(&mut db);
    assert_eq!(file.text(&db), "caf\u{fffd}");
    assert!(matches!(SourceFile::open(&db, dir.path()).contents(&db), Contents::Unreadable(_)));
}

#[test]
fn embedded_units_are_shared() {
    let db = BaseDatabase::default();
    let unit = |language| {
        Unit::embedded(&db, SourceFile::embedded(&db, "<q>/a.cl", ""), language, Default::default())
    };
    let wide = LanguageOptions { pointer_bits: 64, ..LanguageOptions::default() };
    assert_eq!(unit(wide.clone()), unit(wide.clone()));
    assert_ne!(unit(wide), unit(LanguageOptions::default()));
}

#[test]
fn renders_the_whole_trail() {
    let mut db = BaseDatabase::default();
    let root = SourceFile::set_text(&mut db, Path::new("a.cl"), "#include \"b.h\"\n".into());
    let text = "\u{feff}#define M oops\r\nint x;\rint x = M;";
    let header = SourceFile::set_text(&mut db, Path::new("b.h"), text.into());
    let location = Location {
        span: span(header, 34, 35),
        expansions: vec![Expansion { macro_name: "M".into(), span: Some(span(header, 13, 17)) }],
        includes: vec![span(root, 1, 8)],
    };
    let diagnostic = Diagnostic::new(Code::UndeclaredName, "no `oops`", location)
        .with_related(span(header, 23, 24), "see also");
    expect![[r#"
        error[undeclared-name]: no `oops`
         --> b.h:3:9
          |
        3 | int x = M;
          |         ^
          |
          = note: included from a.cl:1:2
        note: in expansion of macro `M`
         --> b.h:1:11
          |
        1 | #define M oops
          |           ----
        note: see also
         --> b.h:2:5
          |
        2 | int x;
          |     -"#]]
    .assert_eq(&diagnostic.render(&db, Style::Plain));
}

#[test]
fn any_span_renders() {
    let mut db = BaseDatabase::default();
    for text in ["", "\u{feff}é\r\n\u{fffd}\t漢\r\r\n\n"] {
        let file = SourceFile::set_text(&mut db, Path::new("a.cl"), text.into());
        for (start, end) in (0..24).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            let diagnostic = Diagnostic::new(Code::Syntax, "wrong", span(file, start, end));
            assert!(diagnostic.render(&db, Style::Plain).contains("a.cl"));
        }
    }
}

#[test]
fn a_huge_line_is_shown_around_the_span() {
    let mut db = BaseDatabase::default();
    let text = format!("é\n{}oops{}\r\nint x;", "é+".repeat(2000), "+1".repeat(2000));
    let file = SourceFile::set_text(&mut db, Path::new("a.cl"), text);
    let diagnostic = Diagnostic::new(Code::Syntax, "wrong", span(file, 6003, 6007));
    expect![[r#"
        error[syntax]: wrong
         --> a.cl:2:4001
          |
          |
        2 | ...é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+é+oops+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1...
          |                                            ^^^^"#]].assert_eq(&diagnostic.render(&db, Style::Plain));
}
