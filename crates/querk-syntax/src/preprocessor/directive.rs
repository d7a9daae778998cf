//! Directives: dispatch, conditional groups, `#include` and `#line`.

use std::path::{Path, PathBuf};

use querk_base::{Code, SourceFile};

use super::{Preprocessor, exists};
use crate::lexer::tokens;
use crate::lexer::{lex_fragment, wrapper};
use crate::location::Loc;
use crate::name::{Name, TokenClass, sym};
use crate::token::{Lexeme, Token, spell};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Finding and opening a header costs as much as reading this many tokens.
const INCLUDE_WORK: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BranchState {
    Active,
    /// No branch has been taken yet.
    Seeking,
    /// A branch was taken, or the whole conditional is inside an inactive one.
    Finished,
}

#[derive(Clone, Copy)]
pub(super) struct Conditional {
    branch: BranchState,
    has_else: bool,
    loc: Loc,
}

/// A directive's name and what follows it.
#[derive(Clone, Copy)]
struct Line<'db> {
    keyword: &'db str,
    loc: Loc,
    operands: &'db [Token],
}

impl Line<'_> {
    fn lexemes(self) -> Vec<Lexeme> {
        let operands = self.operands.iter().enumerate();
        operands.map(|(index, &token)| Lexeme { token, loc: self.loc.plus(1 + index) }).collect()
    }
}

impl<'db> Preprocessor<'db> {
    fn is_active(&self) -> bool {
        self.state.conditionals.last().is_none_or(|open| open.branch == BranchState::Active)
    }

    /// Jumps from directive to directive until the text is active or the file ends.
    pub(super) fn skip_inactive(&mut self) {
        let start = self.frame.position;
        let mut end = start;
        while !self.is_active() {
            let rest = &self.frame.tokens[self.frame.position..];
            match rest.iter().position(|token| token.name() == sym::DIRECTIVE) {
                Some(skipped) => {
                    self.frame.position += skipped;
                    end = self.frame.position;
                    self.directive();
                }
                None => {
                    self.frame.position += rest.len();
                    if rest.last().is_some_and(|token| token.name() == sym::OPEN_COMMENT) {
                        self.report_open_comment(self.frame.start.plus(self.frame.position - 1));
                    }
                    end = self.frame.position;
                    break;
                }
            }
        }
        self.note_skipped(start..end);
    }

    /// Consumes and obeys the directive whose `#` is the file's next token.
    #[inline(never)]
    pub(super) fn directive(&mut self) {
        let start = self.frame.position + 1;
        let rest = &self.frame.tokens[start..];
        let len = rest.iter().take_while(|token| token.name() != sym::END_OF_DIRECTIVE).count();
        self.frame.position = start + len + 1;
        let Some((keyword, operands)) = rest[..len].split_first() else { return };
        let loc = self.frame.start.plus(start);
        let line = Line { keyword: keyword.name().text(self.db), loc, operands };

        match line.keyword {
            "if" | "ifdef" | "ifndef" => {
                let branch = if self.is_active() { self.test(line) } else { BranchState::Finished };
                self.state.conditionals.push(Conditional { branch, has_else: false, loc });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.continue_conditional(line),
            _ if !self.is_active() => {}
            "define" => {
                if let Some(name) = self.macro_name(line) {
                    self.define(name, operands, loc.plus(1));
                }
            }
            "undef" => {
                if let Some(name) = self.macro_name(line) {
                    self.note_macro(name, loc.plus(1));
                    self.state.macros.bind(name, None);
                }
            }
            "include" | "include_next" => self.include_directive(line),
            "line" => {
                let operands = self.expand_line(line.lexemes());
                self.line_directive(operands.iter().map(|lexeme| lexeme.name()), loc);
            }
            // The line markers that preprocessors write.
            _ if keyword.name().class() == TokenClass::Number => {
                self.line_directive(rest[..len].iter().map(|token| token.name()), loc);
            }
            "error" | "warning" => {
                let code =
                    if line.keyword == "error" { Code::UserError } else { Code::UserWarning };
                let message = format!("#{} {}", line.keyword, spell(self.db, &line.lexemes()));
                self.report(code, message.trim_end(), loc);
            }
            "pragma" => self.pragma(&line.lexemes(), loc),
            "ident" => {}
            other => {
                self.report(Code::InvalidDirective, format!("unknown directive `#{other}`"), loc)
            }
        }
    }

    fn macro_name(&mut self, line: Line<'_>) -> Option<Name> {
        let name = line.operands.first().map(|token| token.name());
        let name = name.filter(|name| name.class() == TokenClass::Word);
        if name.is_none() {
            let message = format!("`#{}` takes the name of a macro", line.keyword);
            self.report(Code::InvalidDirective, message, line.loc);
        }
        name
    }

    fn test(&mut self, line: Line<'_>) -> BranchState {
        let holds = match line.keyword {
            "else" => true,
            "if" | "elif" => self.evaluate_condition(line.lexemes(), line.loc),
            keyword => self.macro_name(line).is_some_and(|name| {
                self.note_macro(name, line.loc.plus(1));
                self.lookup(name).is_some() != keyword.ends_with("ndef")
            }),
        };
        if holds { BranchState::Active } else { BranchState::Seeking }
    }

    fn continue_conditional(&mut self, line: Line<'_>) {
        let is_open = self.state.conditionals.len() > self.frame.outer_conditionals;
        let Some(mut open) = self.state.conditionals.pop_if(|_| is_open) else {
            let message = format!("`#{}` has no `#if`", line.keyword);
            return self.report(Code::InvalidDirective, message, line.loc);
        };
        if line.keyword == "endif" {
            return;
        }
        if open.has_else {
            let message = format!("`#{}` comes after `#else`", line.keyword);
            self.report(Code::InvalidDirective, message, line.loc);
        }
        open.has_else |= line.keyword == "else";
        open.branch = if open.branch == BranchState::Seeking {
            self.test(line)
        } else {
            BranchState::Finished
        };
        self.state.conditionals.push(open);
    }

    /// At the end of a file, reports the conditionals that it left open.
    pub(super) fn close_conditionals(&mut self) {
        for open in self.state.conditionals.split_off(self.frame.outer_conditionals) {
            self.report(Code::InvalidDirective, "this conditional has no `#endif`", open.loc);
        }
    }

    fn include_directive(&mut self, line: Line<'_>) {
        let at = line.loc.plus(1);
        self.charge(INCLUDE_WORK, at);
        let Some((path, is_quoted)) = self.header_name(line.lexemes(), line.loc) else {
            self.state.is_truncated = true;
            return;
        };
        let header = match line.keyword {
            "include_next" if !self.includers.is_empty() => self.find_next_header(&path),
            _ => self.find_header(&path, is_quoted),
        };
        match header {
            Some(file) => self.include(file, at),
            None if self.is_hip && !is_quoted => self.include_standard_library(at),
            None => {
                self.report(Code::FileNotFound, format!("cannot find the header `{path}`"), at);
                self.state.is_truncated = true;
            }
        }
    }

    pub(super) fn include(&mut self, file: SourceFile, at: Loc) {
        self.note_include(file, at);
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            self.give_up(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep"), at);
        } else if self.is_hip && wrapper::is_wrapped(self.db, file) {
            // To C++ it is a string, which only the host has a use for.
            let empty = lex_fragment(self.db, "\"\"").into_iter();
            self.pending.extend(empty.map(|token| Lexeme { token, loc: at }));
        } else if self.check_readable(file, at) && !self.state.included_once.contains(&file) {
            let frame = self.open(file, tokens(self.db, file), 0, at);
            let includer = self.switch_to(frame);
            self.includers.push(includer);
        }
    }

    /// The path that `operand` names, after macro expansion if need be, and whether it is quoted.
    pub(super) fn header_name(&mut self, operand: Vec<Lexeme>, at: Loc) -> Option<(String, bool)> {
        let is_computed =
            operand.first().is_some_and(|first| first.name().class() == TokenClass::Word);
        let operand = if is_computed { self.expand_line(operand) } else { operand };
        let close = operand.iter().position(|lexeme| lexeme.name() == sym::GT);
        match (operand.first().map(|first| first.name()), close) {
            (Some(sym::LT), Some(close)) => Some((spell(self.db, &operand[1..close]), false)),
            (Some(string), _) if string.class() == TokenClass::String => {
                Some((string.text(self.db).trim_matches('"').to_owned(), true))
            }
            _ => {
                self.report(Code::InvalidDirective, "expected \"header\" or <header>", at);
                None
            }
        }
    }

    pub(super) fn find_header(&mut self, path: &str, is_quoted: bool) -> Option<SourceFile> {
        if let Some(header) = self.hip_header(path, is_quoted) {
            return Some(header);
        }
        self.find_on_disk(path, is_quoted)
    }

    pub(super) fn find_on_disk(&mut self, path: &str, is_quoted: bool) -> Option<SourceFile> {
        let is_local = is_quoted || Path::new(path).is_absolute();
        let beside = self.frame.file.path(self.db).parent().filter(|_| is_local);
        let last = self.options.last_quote_dirs.iter().filter(|_| is_quoted);
        let listed = self.options.include_dirs.iter().chain(last);
        let directories = beside.into_iter().chain(listed.map(AsRef::as_ref));
        let db = self.db;
        directories.map(|directory| self.seek(&directory.join(path))).find(|&file| exists(db, file))
    }

    /// Looks in the `-I` folders after the one that holds the current file, or else in all.
    fn find_next_header(&mut self, path: &str) -> Option<SourceFile> {
        let (db, directories, current) = (self.db, &self.options.include_dirs, self.frame.file);
        let open = |directory: &PathBuf| SourceFile::open(db, &directory.join(path));
        let holds_current =
            |directory: &PathBuf| current.path(db).starts_with(db.files().normalize(directory));
        let own = directories.iter().position(|directory| open(directory) == current);
        let own = own.or_else(|| directories.iter().position(holds_current));
        let later = &directories[own.map_or(0, |own| own + 1)..];
        later.iter().map(|directory| self.seek(&directory.join(path))).find(|&it| exists(db, it))
    }

    /// Changes `__LINE__` and `__FILE__` only. Diagnostics keep pointing at the real text.
    fn line_directive(&mut self, mut operands: impl Iterator<Item = Name>, loc: Loc) {
        let Some(line) = operands.next().and_then(|name| name.text(self.db).parse::<u32>().ok())
        else {
            return self.report(Code::InvalidDirective, "`#line` takes a line number", loc);
        };
        self.frame.presumed.line_offset = i64::from(line) - (self.physical_line() + 1);
        if let Some(name) = operands.next().filter(|name| name.class() == TokenClass::String) {
            self.frame.presumed.file_name = Some(name);
        }
    }
}
