//! The C preprocessor, in two stages: the preamble, which is the command line and the root file's
//! leading directives with all that they include, and then the rest of the root file.
//!
//! It reads tokens and not text, so its result does not depend on comments or positions.

mod condition;
mod directive;
mod expand;
mod hip;
mod macros;
mod pragma;
pub(crate) mod predefined;
pub(crate) mod trace;

use std::path::Path;

use querk_base::{Code, Db, LanguageOptions, MacroOption, SourceFile, Unit};
use rustc_hash::FxHashSet;

use self::directive::Conditional;
pub(crate) use self::hip::DeviceApi;
use self::macros::Macros;
pub(crate) use self::pragma::Pragma;
use self::trace::PreprocessorTrace;
use crate::item::{is_cpp, language};
use crate::lexer::{leading_directives, lex_fragment, positions, tokens, without_trigraphs};
use crate::location::{Loc, Region, RegionSource};
use crate::name::{Name, sym};
use crate::token::{Lexeme, Token};

/// The most tokens that a stage may emit, which also keeps a `NodeId` in range.
const MAX_OUTPUT_TOKENS: usize = 1 << 23;
/// The most tokens that may be read from files or copied while expanding macros.
const MAX_WORK: usize = 1 << 26;
/// Charged for each file and expansion, which cost more than their tokens.
const REGION_WORK: usize = 8;
const BATCH_LEN: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct PreprocessorProblem {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) loc: Loc,
    pub(crate) related: Option<(Loc, &'static str)>,
}

/// What the second stage takes over from the first.
#[derive(Clone, Default)]
pub(crate) struct State {
    macros: Macros,
    conditionals: Vec<Conditional>,
    included_once: Vec<SourceFile>,
    /// The alignments that `#pragma pack` has set, innermost last.
    pack: Vec<Option<u8>>,
    counter: u32,
    pub(crate) next_loc: u32,
    /// What `#line` said in the root file.
    root_presumed: Presumed,
    /// A limit was hit or a file is missing, so later errors would only be echoes.
    pub(crate) is_truncated: bool,
}

#[derive(Clone, Copy, Default)]
struct Presumed {
    line_offset: i64,
    file_name: Option<Name>,
}

/// A run of emitted tokens.
#[derive(Clone, Default)]
pub(crate) struct ItemBatch {
    pub(crate) lexemes: Vec<Lexeme>,
    /// Each pragma that changes a state, with the index of the lexeme that follows it.
    pub(crate) pragmas: Vec<(usize, Pragma)>,
}

#[derive(Default)]
pub(crate) struct Output {
    /// The tokens that nobody has taken yet.
    pub(crate) batch: ItemBatch,
    pub(crate) regions: Vec<Region>,
    pub(crate) problems: Vec<PreprocessorProblem>,
    /// Every place where a header was looked for, with success or not.
    pub(crate) sought: FxHashSet<SourceFile>,
}

/// Takes tokens from the front of a batch, so that they never all sit in memory twice.
type Consumer<'a> = &'a mut dyn FnMut(&mut ItemBatch);

/// A file that is being read.
#[derive(Clone, Copy)]
struct OpenFile<'db> {
    file: SourceFile,
    tokens: &'db [Token],
    position: usize,
    /// The index in the file, and the location, of `tokens[0]`.
    first: usize,
    start: Loc,
    /// How many conditionals were open when the file was entered.
    outer_conditionals: usize,
    presumed: Presumed,
}

struct Preprocessor<'db> {
    db: &'db dyn Db,
    options: &'db LanguageOptions,
    is_hip: bool,
    state: State,
    output: Output,
    frame: OpenFile<'db>,
    includers: Vec<OpenFile<'db>>,
    /// Tokens to read before the file's next one, in reverse order.
    pending: Vec<Lexeme>,
    /// The layout flags of the macro names that the next token replaces.
    carried_layout: u32,
    spare_buffers: Vec<Vec<Lexeme>>,
    argument_depth: usize,
    in_condition: bool,
    work: usize,
    emitted: usize,
    /// Set with `is_truncated` when this stage must stop at once.
    gave_up: bool,
    /// Only in a run for an editor.
    trace: Option<Box<PreprocessorTrace>>,
}

pub(crate) fn run_preamble(
    db: &dyn Db,
    unit: Unit,
    api: DeviceApi,
    consume: Consumer<'_>,
) -> (State, Output) {
    let mut preprocessor = Preprocessor::new(db, unit, State::default());
    preprocessor.read_preamble(unit, api, consume);
    (preprocessor.state, preprocessor.output)
}

pub(crate) fn run_rest(
    db: &dyn Db,
    unit: Unit,
    preamble: &State,
    carried: ItemBatch,
    consume: Consumer<'_>,
) -> (State, Output) {
    let mut preprocessor = Preprocessor::new(db, unit, preamble.clone());
    preprocessor.output.batch = carried;
    preprocessor.read_rest(unit, consume);
    (preprocessor.state, preprocessor.output)
}

/// The `-D` and `-U` options as directives.
#[salsa::tracked(returns(deref))]
fn command_line(db: &dyn Db, unit: Unit) -> Vec<Token> {
    let mut tokens = Vec::new();
    for option in &unit.language(db).macros {
        let text = match option {
            MacroOption::Define { name, value } => format!("define {name} {value}"),
            MacroOption::Undefine { name } => format!("undef {name}"),
        };
        tokens.push(Token::new(sym::DIRECTIVE, 0));
        tokens.extend(lex_fragment(db, &text.replace(['\r', '\n'], " ")));
        tokens.push(Token::new(sym::END_OF_DIRECTIVE, 0));
    }
    tokens
}

/// Why a file has no text. A query, so that an edit to a header's text does not show through it.
#[salsa::tracked]
fn absence(db: &dyn Db, file: SourceFile) -> Option<(Code, String)> {
    if file.head(db).is_some() {
        return None;
    }
    file.problem(db)
}

fn exists(db: &dyn Db, file: SourceFile) -> bool {
    !matches!(absence(db, file), Some((Code::FileNotFound, _)))
}

impl<'db> Preprocessor<'db> {
    fn new(db: &'db dyn Db, unit: Unit, state: State) -> Self {
        let frame = OpenFile {
            file: unit.root(db),
            tokens: &[],
            position: 0,
            first: 0,
            start: Loc::NONE,
            outer_conditionals: 0,
            presumed: Presumed::default(),
        };
        Preprocessor {
            db,
            options: language(db, unit),
            is_hip: is_cpp(db, unit),
            state,
            output: Output::default(),
            frame,
            includers: Vec::new(),
            pending: Vec::new(),
            carried_layout: 0,
            spare_buffers: Vec::new(),
            argument_depth: 0,
            in_condition: false,
            work: 0,
            emitted: 0,
            gave_up: false,
            trace: None,
        }
    }

    fn read_preamble(&mut self, unit: Unit, api: DeviceApi, consume: Consumer<'_>) {
        let (db, root) = (self.db, unit.root(self.db));
        self.frame.tokens = command_line(db, unit);
        self.run(consume);
        if self.is_hip {
            self.read_device_api(api, consume);
        }
        for forced in &unit.language(db).forced_includes {
            let file = self.seek(&forced.base_dir.join(&forced.name));
            let mut on_search_path = || self.find_header(&forced.name, false);
            let file = if exists(db, file) { file } else { on_search_path().unwrap_or(file) };
            self.include(file, Loc::NONE);
            self.run(consume);
        }
        self.frame = self.open(root, leading_directives(db, root), 0, Loc::NONE);
        self.run(consume);
        self.state.root_presumed = self.frame.presumed;
    }

    /// The state must be the one that the preamble left.
    fn read_rest(&mut self, unit: Unit, consume: Consumer<'_>) {
        let (db, root) = (self.db, unit.root(self.db));
        if self.check_readable(root, Loc::NONE) {
            let first = leading_directives(db, root).len();
            let frame = self.open(root, &tokens(db, root)[first..], first, Loc::NONE);
            self.frame =
                OpenFile { outer_conditionals: 0, presumed: self.state.root_presumed, ..frame };
            self.skip_inactive();
            self.run(consume);
            self.close_conditionals();
        }
    }

    /// Emits tokens until the outermost file ends.
    fn run(&mut self, consume: Consumer<'_>) {
        let mut full_len = BATCH_LEN;
        self.output.batch.lexemes.reserve(self.frame.tokens.len().min(2 * BATCH_LEN));
        while !self.gave_up {
            if self.carried_layout == 0 {
                self.emit_plain_tokens();
            }
            let lexeme = self.next_expanded();
            match lexeme.name() {
                sym::END => {
                    let Some(includer) = self.includers.pop() else { return };
                    self.close_conditionals();
                    self.switch_to(includer);
                    self.db.unwind_if_revision_cancelled();
                }
                sym::OPEN_COMMENT => self.report_open_comment(lexeme.loc),
                _ if self.emitted == MAX_OUTPUT_TOKENS => {
                    let message = format!("the unit has more than {MAX_OUTPUT_TOKENS} tokens");
                    self.give_up(message, lexeme.loc);
                }
                _ => {
                    let batch = &mut self.output.batch;
                    batch.lexemes.push(lexeme);
                    self.emitted += 1;
                    if batch.lexemes.len() >= full_len {
                        consume(batch);
                        // What is left is looked at again, so it must not be offered too often.
                        full_len = BATCH_LEN + 4 * batch.lexemes.len();
                    }
                }
            }
        }
    }

    /// A short cut for the next tokens, as far as they are known to stand for themselves.
    fn emit_plain_tokens(&mut self) {
        let most = BATCH_LEN.min(MAX_OUTPUT_TOKENS - self.emitted);
        let is_plain = |token: &Token| self.state.macros.is_plain(token.name());
        let lexemes = &mut self.output.batch.lexemes;
        if self.pending.is_empty() {
            let OpenFile { tokens, position, start, .. } = self.frame;
            let rest = tokens.get(position..).unwrap_or_default();
            let len = rest[..rest.len().min(most)].iter().take_while(|it| is_plain(it)).count();
            let lexeme = |(index, &token)| Lexeme { token, loc: start.plus(position + index) };
            lexemes.extend(rest[..len].iter().enumerate().map(lexeme));
            self.frame.position += len;
            self.emitted += len;
        } else {
            let next = &self.pending[self.pending.len().saturating_sub(most)..];
            let len = next.iter().rev().take_while(|it| is_plain(&it.token)).count();
            lexemes.extend(next[next.len() - len..].iter().rev());
            self.pending.truncate(self.pending.len() - len);
            self.emitted += len;
        }
    }

    /// The next token, unexpanded. The `END` of a file or of an argument is not consumed.
    #[inline]
    fn next_raw(&mut self) -> Lexeme {
        loop {
            if let Some(&lexeme) = self.pending.last() {
                match lexeme.name() {
                    sym::END => return lexeme,
                    sym::END_OF_MACRO => {
                        self.pending.pop();
                        self.state.macros.end_expansion(lexeme);
                        continue;
                    }
                    _ => {
                        self.pending.pop();
                        return lexeme;
                    }
                }
            }
            let loc = self.frame.start.plus(self.frame.position);
            let Some(&token) = self.frame.tokens.get(self.frame.position) else {
                return Lexeme::new(sym::END, Loc::NONE);
            };
            if token.name() != sym::DIRECTIVE {
                self.frame.position += 1;
                return Lexeme { token, loc };
            }
            self.directive();
            self.skip_inactive();
        }
    }

    /// Returns the frame that was being read.
    fn switch_to(&mut self, frame: OpenFile<'db>) -> OpenFile<'db> {
        if self.is_hip {
            self.change(Pragma::Embedded(frame.file.is_embedded(self.db)));
        }
        std::mem::replace(&mut self.frame, frame)
    }

    fn unread(&mut self, lexeme: Lexeme) {
        if lexeme.name() != sym::END {
            self.pending.push(lexeme);
        }
    }

    fn open(
        &mut self,
        file: SourceFile,
        tokens: &'db [Token],
        first: usize,
        at: Loc,
    ) -> OpenFile<'db> {
        let as_cpp = self.is_hip.then(|| without_trigraphs(self.db, file)).flatten();
        let tokens = as_cpp.map_or(tokens, |all| &all[first..][..tokens.len()]);
        let source = RegionSource::File { file, first: first as u32, included_at: at };
        let start = self.add_region(source, tokens.len(), at);
        OpenFile {
            file,
            tokens: if self.gave_up { &[] } else { tokens },
            position: 0,
            first,
            start,
            outer_conditionals: self.state.conditionals.len(),
            presumed: Presumed::default(),
        }
    }

    fn add_region(&mut self, source: RegionSource, len: usize, at: Loc) -> Loc {
        let start = Loc(self.state.next_loc);
        self.output.regions.push(Region { start, source });
        self.state.next_loc = start.plus(len).0;
        self.charge(len + REGION_WORK, at);
        start
    }

    fn charge(&mut self, work: usize, at: Loc) {
        self.work += work;
        if self.work > MAX_WORK {
            self.give_up(format!("preprocessing takes more than {MAX_WORK} tokens"), at);
        }
    }

    fn seek(&mut self, path: &Path) -> SourceFile {
        let file = SourceFile::open(self.db, path);
        self.output.sought.insert(file);
        file
    }

    fn check_readable(&mut self, file: SourceFile, at: Loc) -> bool {
        let Some((code, message)) = absence(self.db, file) else { return true };
        self.report(*code, message.clone(), at);
        self.state.is_truncated = true;
        false
    }

    /// The line of the last token that was read from the file, before any `#line`.
    fn physical_line(&self) -> i64 {
        let OpenFile { file, first, position, .. } = self.frame;
        let range = positions(self.db, file).range((first + position).saturating_sub(1));
        file.line_column(self.db, range.start()).line.into()
    }

    #[cold]
    fn report(&mut self, code: Code, message: impl Into<String>, loc: Loc) {
        self.report_related(code, message.into(), loc, None);
    }

    fn report_related(
        &mut self,
        code: Code,
        mut message: String,
        loc: Loc,
        related: Option<(Loc, &'static str)>,
    ) {
        if self.gave_up {
            return;
        }
        if self.frame.start == Loc::NONE && !self.frame.tokens.is_empty() {
            message.push_str(" (on the command line)");
        }
        self.output.problems.push(PreprocessorProblem { code, message, loc, related });
    }

    fn report_open_comment(&mut self, loc: Loc) {
        self.report(Code::InvalidToken, "this comment is never closed", loc);
        self.state.is_truncated = true;
    }

    #[cold]
    fn give_up(&mut self, message: String, loc: Loc) {
        self.report(Code::LimitExceeded, message, loc);
        self.gave_up = true;
        self.state.is_truncated = true;
        self.frame.position = self.frame.tokens.len();
        self.includers.clear();
    }
}
