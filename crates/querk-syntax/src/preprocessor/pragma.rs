//! `#pragma` and `_Pragma`. One that querk does not know is ignored, as C requires.

use std::fmt;

use querk_base::{Code, Db};

use super::{Preprocessor, predefined};
use crate::lexer::lex_fragment;
use crate::location::Loc;
use crate::name::{Name, TokenClass, sym};
use crate::token::{Lexeme, Token};

/// A change to the state that later items are read in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pragma {
    FpContract(bool),
    Fp16(bool),
    Pack(Option<u8>),
    /// Whether what follows is in one of querk's own HIP headers. No source spells this.
    Embedded(bool),
}

impl fmt::Display for Pragma {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Pragma::FpContract(true) => f.write_str("#pragma OPENCL FP_CONTRACT ON"),
            Pragma::FpContract(false) => f.write_str("#pragma OPENCL FP_CONTRACT OFF"),
            Pragma::Fp16(true) => f.write_str("#pragma OPENCL EXTENSION cl_khr_fp16 : enable"),
            Pragma::Fp16(false) => f.write_str("#pragma OPENCL EXTENSION cl_khr_fp16 : disable"),
            Pragma::Pack(Some(alignment)) => write!(f, "#pragma pack({alignment})"),
            Pragma::Pack(None) => f.write_str("#pragma pack()"),
            Pragma::Embedded(_) => Ok(()),
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, operand: &[Lexeme], loc: Loc) {
        match self.expand_line(operand.to_vec())[..] {
            [string] if string.name().class() == TokenClass::String => {
                let text = string.name().text(self.db);
                let text = text[1..text.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
                let tokens = lex_fragment(self.db, &text).into_iter();
                self.pragma(&tokens.map(|token| Lexeme { token, loc }).collect::<Vec<_>>(), loc);
            }
            _ => self.report(Code::InvalidMacro, "`_Pragma` takes a string literal", loc),
        }
    }

    pub(super) fn pragma(&mut self, line: &[Lexeme], loc: Loc) {
        match spellings(self.db, line)[..] {
            ["once", ..] => self.state.included_once.push(self.frame.file),
            ["unroll", ..] => self.unroll(&line[1..], loc),
            ["nounroll", ..] => {
                self.unroll(
                    &[Lexeme { token: Token::new(Name::new(self.db, "1"), Token::SPACE), loc }],
                    loc,
                );
            }
            ["clang", "fp", "contract", "(", switch, ..] => {
                self.change(Pragma::FpContract(switch != "off"));
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", switch @ ("ON" | "OFF" | "DEFAULT"), ..] => {
                self.change(Pragma::FpContract(switch != "OFF"));
            }
            ["OPENCL", "EXTENSION", name, ":", behavior @ ("enable" | "disable"), ..] => {
                self.extension(name, behavior == "enable", line[2].loc);
            }
            ["OPENCL", ..] => self.report(Code::IgnoredPragma, "this pragma is malformed", loc),
            ["pack", ..] => {
                let operands = self.expand_line(line[1..].to_vec());
                if self.pack(&spellings(self.db, &operands)).is_none() {
                    self.report(
                        Code::Unsupported,
                        "this form of `#pragma pack` is not supported",
                        loc,
                    );
                }
            }
            ["push_macro", "(", name, ")"] => {
                let name = Name::new(self.db, name.trim_matches('"'));
                let definition = self.lookup(name);
                self.state.macros.saved.push((name, definition));
            }
            ["pop_macro", "(", name, ")"] => {
                let name = Name::new(self.db, name.trim_matches('"'));
                let macros = &mut self.state.macros;
                if let Some(index) = macros.saved.iter().rposition(|&(saved, _)| saved == name) {
                    let (_, definition) = macros.saved.remove(index);
                    macros.bind(name, definition);
                }
            }
            _ => {}
        }
    }

    pub(super) fn change(&mut self, pragma: Pragma) {
        let batch = &mut self.output.batch;
        batch.pragmas.push((batch.lexemes.len(), pragma));
    }

    /// Goes on to the parser as tokens, so that the count is expanded and evaluated like any other.
    fn unroll(&mut self, count: &[Lexeme], loc: Loc) {
        self.pending.push(Lexeme::new(sym::END_OF_DIRECTIVE, loc));
        self.pending.extend(count.iter().rev());
        self.pending.push(Lexeme::new(sym::PRAGMA_UNROLL, loc));
    }

    fn extension(&mut self, name: &str, enable: bool, loc: Loc) {
        if name != "all" && enable && !predefined::has_extension(name, self.options) {
            let message = format!("querk does not offer the extension `{name}`");
            self.report(Code::IgnoredPragma, message, loc);
        } else if name == "cl_khr_fp16" || (name == "all" && !enable) {
            self.change(Pragma::Fp16(enable));
        }
    }

    fn pack(&mut self, operands: &[&str]) -> Option<()> {
        let parse = |text: &str| text.parse().ok().filter(|n: &u8| n.is_power_of_two() && *n <= 16);
        let stack = &mut self.state.pack;
        let current = stack.pop().flatten();
        let alignment = match *operands {
            ["(", ")"] => None,
            ["(", "pop", ")"] => stack.pop().flatten(),
            ["(", "push", ")"] => {
                stack.push(current);
                current
            }
            ["(", "push", ",", alignment, ")"] => {
                stack.push(current);
                Some(parse(alignment)?)
            }
            ["(", alignment, ")"] => Some(parse(alignment)?),
            _ => return None,
        };
        stack.push(alignment);
        self.change(Pragma::Pack(alignment));
        Some(())
    }
}

fn spellings<'db>(db: &'db dyn Db, line: &[Lexeme]) -> Vec<&'db str> {
    line.iter().map(|lexeme| lexeme.name().text(db)).collect()
}
