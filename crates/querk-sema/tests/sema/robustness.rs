//! Broken and extreme input gives diagnostics, never a panic or an overflowing stack.

use std::path::Path;

use querk_base::{BaseDatabase, SourceFile, Unit};
use querk_sema::{body, diagnostics, functions};

use crate::printer::print;
use crate::{fixture, messages, unit_in};

const PROGRAM: &str = r#"
#define SQUARE( x ) ( ( x ) * ( x ) )
#if defined SQUARE && 1
typedef struct Node { int key ; union { float4 v ; char name [ 4 ] ; } ; } Node ;
#endif
enum Mode { OFF , ON = 4 } ;
constant Node nodes [ ] = { { 1 , . name = "ab" } , [ 2 ] . v = ( float4 ) ( 1 , 2 , 3 , 4 ) } ;
constant int * constant first = & nodes [ 0 ] . key ;
constant sampler_t sampler = CLK_FILTER_LINEAR ;
__attribute__ ( ( overloadable ) ) float pick ( Node n , int i ) { return n . v [ i ] ; }
kernel void k ( global Node * out , local float * tile , image2d_t image , int n ) {
    float3 t = read_imagef ( image , sampler , ( int2 ) ( n ) ) . xyz ;
#pragma unroll 2
    for ( int i = 0 ; i < n ; i ++ ) { tile [ i ] += SQUARE( t . hi . x ) ; }
    switch ( n ) { case OFF : goto end ; case 1 ... ON : break ; default : ; }
    out -> v . lo = n ? ( { t . xy ; } ) : pick ( ( Node ) { sizeof ( Node ) } , * first ) ;
end : return ;
}
"#;

fn outcome(db: &BaseDatabase, unit: Unit) -> String {
    let bodies = functions(db, unit).into_iter().map(|function| body(db, function));
    let has_error = diagnostics(db, unit).iter().any(|diagnostic| diagnostic.is_error());
    assert!(has_error || bodies.clone().all(|body| !body.has_errors));
    messages(db, unit) + &bodies.map(|body| print(db, body)).collect::<String>()
}

/// Feeds the texts to one database, and compares each result with that of a new one.
fn check_history(texts: impl Iterator<Item = String>) {
    let mut db = BaseDatabase::default();
    let unit = unit_in(&mut db, &[], "");
    for text in texts {
        SourceFile::set_text(&mut db, Path::new("a.cl"), text.clone());
        let (cold, cold_unit) = fixture(&[], &text);
        assert_eq!(outcome(&db, unit), outcome(&cold, cold_unit), "{text}");
    }
}

#[test]
fn typing_one_character_at_a_time() {
    crate::clean_fixture(&[], PROGRAM);
    check_history((0..=PROGRAM.len()).map(|len| PROGRAM[..len].to_owned()));
}

#[test]
fn random_edits() {
    let words: Vec<&str> = PROGRAM.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    check_history((0..600).map(|_| {
        let mut edited = words.clone();
        for _ in 0..random.usize(1..4) {
            let (at, word) = (random.usize(..edited.len()), words[random.usize(..words.len())]);
            match random.u8(..3) {
                0 => edited.insert(at, word),
                1 => edited[at] = word,
                _ => edited[at] = "",
            }
        }
        edited.join(" ")
    }));
}

#[test]
fn long_and_deep_code() {
    let test = || {
        let run = |text: String| {
            let (db, unit) = fixture(&[], &text);
            outcome(&db, unit)
        };
        let function = |body: String| run(format!("int f(int a) {{ {body} }}"));
        let nest = |open: &str, close: &str, depth| {
            function(format!("{}a{};", open.repeat(depth), close.repeat(depth)))
        };
        let accepted = [
            nest("a + ", "", 20_000),
            nest("a && ", "", 20_000),
            nest("if (a) a; else ", "", 20_000),
            nest("f(", &format!("{})", " + a".repeat(40)), 500),
            nest("a ? a : ", "", 500),
            nest("for (;;) ", "", 500),
            nest("({", ";})", 250),
            run((1..3000)
                .map(|n| format!("enum {{ E{n} = E{} }};", n - 1))
                .fold("enum { E0 };".to_owned(), |all, it| all + &it)),
        ];
        for output in accepted {
            assert!(!output.contains("error["), "{output:.200}");
        }
        let typedefs: String = (1..300).map(|n| format!("typedef T{} T{n}[1];", n - 1)).collect();
        let refused = [
            nest("(", ")", 600),
            run(format!("typedef int T0; {typedefs}")),
            function("int b[1 << 20][1 << 20];".into()),
        ];
        for output in refused {
            assert_eq!(output.matches("error[").count(), 1, "{output:.200}");
            assert!(output.contains("limit-exceeded"));
        }
    };
    std::thread::Builder::new().stack_size(16 << 20).spawn(test).unwrap().join().unwrap();
}
