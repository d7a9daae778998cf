//! Macro expansion, after C99 6.10.3.
//!
//! A replacement is pushed in front of the input and followed by a marker. The macro is disabled
//! until the marker is read, and a use of it before then is painted so that it never expands.

use std::ops::Range;

use querk_base::Code;
use smallvec::SmallVec;

use super::macros::{MacroId, MacroShape, end_of_va_opt};
use super::predefined::{self, Special};
use super::{MAX_OUTPUT_TOKENS, Preprocessor};
use crate::lexer::lex_fragment;
use crate::location::{Loc, RegionSource};
use crate::name::{Name, TokenClass, sym};
use crate::token::{Lexeme, Token, spell};

const MAX_ARGUMENT_DEPTH: usize = 256;
const MAX_SPELLING_LEN: usize = 1 << 20;

/// One use of a macro.
struct Invocation {
    /// Where the body starts in the table of macros, and the location of that token.
    body_start: usize,
    start: Loc,
    variadic: Option<usize>,
    is_function: bool,
    /// Holds the arguments, both as written and expanded.
    buffer: Vec<Lexeme>,
    arguments: SmallVec<[MacroArgument; 8]>,
}

struct MacroArgument {
    raw: Range<usize>,
    /// Filled on first use, since an argument that is only pasted must not be expanded.
    expanded: Option<Range<usize>>,
}

impl MacroArgument {
    fn new(raw: Range<usize>, has_macros: bool) -> MacroArgument {
        MacroArgument { expanded: (!has_macros).then(|| raw.clone()), raw }
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Lexeme {
        loop {
            let mut lexeme = self.next_raw();
            if let Some(id) = self.expandable(&mut lexeme)
                && self.expand(id, lexeme)
            {
                continue;
            }
            lexeme.token = lexeme.token.with(std::mem::take(&mut self.carried_layout));
            return lexeme;
        }
    }

    /// The macro that `lexeme` names, unless it is disabled, in which case the token is painted.
    #[inline]
    fn expandable(&mut self, lexeme: &mut Lexeme) -> Option<MacroId> {
        let id = self.state.macros.lookup(self.db, lexeme.name(), self.options)?;
        if self.state.macros.get(id).is_expanding {
            lexeme.token = lexeme.token.with(Token::PAINTED);
        }
        (!lexeme.token.has(Token::PAINTED) && !self.gave_up).then_some(id)
    }

    /// Expands `buffer[range]` as if it were all the input, and appends the result to `buffer`.
    pub(super) fn expand_in_isolation(&mut self, buffer: &mut Vec<Lexeme>, range: Range<usize>) {
        if self.argument_depth == MAX_ARGUMENT_DEPTH {
            let message = format!("macro arguments are nested more than {MAX_ARGUMENT_DEPTH} deep");
            return self.give_up(message, buffer.get(range.start).map_or(Loc::NONE, |it| it.loc));
        }
        self.argument_depth += 1;
        let outer_layout = std::mem::take(&mut self.carried_layout);
        self.pending.push(Lexeme::new(sym::END, Loc::NONE));
        self.pending.extend(buffer[range].iter().rev());
        loop {
            let lexeme = self.next_expanded();
            if lexeme.name() == sym::END {
                break;
            }
            buffer.push(lexeme);
        }
        self.pending.pop();
        self.carried_layout = outer_layout;
        self.argument_depth -= 1;
    }

    /// Replaces the use of a macro that starts at `name`, if it is a use.
    #[inline(never)]
    fn expand(&mut self, id: MacroId, name: Lexeme) -> bool {
        let definition = self.state.macros.get(id).clone();
        let mut invocation = Invocation {
            body_start: definition.body.start,
            start: Loc::NONE,
            variadic: None,
            is_function: false,
            buffer: Vec::new(),
            arguments: SmallVec::new(),
        };
        match definition.shape {
            MacroShape::Special(special) => return self.expand_special(special, name),
            MacroShape::Object => {}
            MacroShape::Function { parameters, is_variadic } => {
                if !self.eat_raw(sym::L_PAREN) {
                    return false;
                }
                invocation.is_function = true;
                invocation.variadic = is_variadic.then(|| parameters - 1);
                invocation.buffer = self.spare_buffers.pop().unwrap_or_default();
                if !self.read_arguments(&mut invocation, name, parameters) {
                    self.state.is_truncated = true;
                    return true;
                }
                if self.trace.is_some() {
                    let Invocation { arguments, buffer, .. } = &invocation;
                    let arguments = arguments.iter().map(|it| &buffer[it.raw.clone()]);
                    self.note_arguments(definition.body.clone(), arguments);
                }
            }
        }

        let source =
            RegionSource::Macro { name: name.name(), body: definition.body_loc, used_at: name.loc };
        invocation.start = self.add_region(source, definition.body.len(), name.loc);
        let mut replacement = self.spare_buffers.pop().unwrap_or_default();
        self.substitute(&mut invocation, definition.body, &mut replacement);
        replacement.retain(|lexeme| lexeme.name() != sym::PLACEMARKER);
        if let Some(first) = replacement.first_mut() {
            first.token = first.token.with_layout(0);
        }
        self.carried_layout |= name.token.layout();
        self.pending.push(self.state.macros.begin_expansion(id));
        self.note_expansion(name, &replacement);
        self.pending.extend(replacement.iter().rev());
        replacement.clear();

        self.spare_buffers.push(replacement);
        if invocation.is_function {
            invocation.buffer.clear();
            self.spare_buffers.push(invocation.buffer);
        }
        true
    }

    fn eat_raw(&mut self, expected: Name) -> bool {
        let next = self.next_raw();
        if next.name() != expected {
            self.unread(next);
        }
        next.name() == expected
    }

    /// Reads up to the closing parenthesis. Returns false after reporting an error.
    fn read_arguments(&mut self, call: &mut Invocation, name: Lexeme, parameters: usize) -> bool {
        let (mut depth, mut start, mut has_macros) = (0, 0, false);
        loop {
            let mut lexeme = self.next_raw();
            match lexeme.name() {
                sym::END => {
                    let message = format!(
                        "the arguments of macro `{}` are never closed",
                        name.name().text(self.db)
                    );
                    self.report(Code::InvalidMacro, message, name.loc);
                    return false;
                }
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth == 0 => break,
                sym::R_PAREN => depth -= 1,
                sym::COMMA if depth == 0 && call.variadic != Some(call.arguments.len()) => {
                    call.arguments.push(MacroArgument::new(start..call.buffer.len(), has_macros));
                    (start, has_macros) = (call.buffer.len(), false);
                    continue;
                }
                _ => has_macros |= self.expandable(&mut lexeme).is_some(),
            }
            call.buffer.push(lexeme);
        }
        if parameters > 0 || !call.buffer.is_empty() || !call.arguments.is_empty() {
            call.arguments.push(MacroArgument::new(start..call.buffer.len(), has_macros));
        }
        if call.variadic == Some(call.arguments.len()) {
            call.arguments.push(MacroArgument::new(0..0, false));
        }
        self.charge(call.buffer.len(), name.loc);

        let given = call.arguments.len();
        if given != parameters {
            let least = if call.variadic.is_some() { "at least " } else { "" };
            let wanted = parameters - usize::from(call.variadic.is_some());
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!(
                "macro `{}` takes {least}{wanted} argument{plural}, not {given}",
                name.name().text(self.db)
            );
            self.report(Code::InvalidMacro, message, name.loc);
        }
        given == parameters
    }

    /// Appends `body`, a range of the table of macros, with `#`, `##` and parameters applied.
    fn substitute(&mut self, call: &mut Invocation, body: Range<usize>, out: &mut Vec<Lexeme>) {
        let mut index = body.start;
        let mut follows_paste = false;
        while index < body.end && !self.gave_up {
            let token = self.state.macros.bodies[index];
            let loc = call.start.plus(index - call.body_start);
            let piece = out.len();
            match token.name() {
                sym::HASH_HASH => {
                    follows_paste = true;
                    index += 1;
                    continue;
                }
                sym::HASH if call.is_function => {
                    index = self.substitute_operand(call, index + 1..body.end, true, out);
                    let string = self.stringify(&out[piece..], loc);
                    out.truncate(piece);
                    out.push(Lexeme { token: Token::new(string, token.layout()), loc });
                }
                name if name.class() == TokenClass::Parameter => {
                    let after_comma = out.last().is_some_and(|last| last.name() == sym::COMMA);
                    let is_raw = follows_paste || self.is_paste(index + 1..body.end);
                    index = self.substitute_operand(call, index..body.end, is_raw, out);
                    // GNU's `, ## __VA_ARGS__` pastes nothing, but drops a comma that would dangle.
                    if follows_paste && after_comma && call.variadic == Some(name.index()) {
                        follows_paste = false;
                        if out[piece].name() == sym::PLACEMARKER {
                            out.remove(piece - 1);
                        }
                    } else {
                        out[piece].token = out[piece].token.with_layout(token.layout());
                    }
                }
                sym::VA_OPT if call.variadic.is_some() => {
                    index = self.substitute_operand(call, index..body.end, false, out);
                    out[piece].token = out[piece].token.with_layout(token.layout());
                }
                _ => {
                    let is_literal = |token: &&Token| {
                        token.name().class() != TokenClass::Parameter
                            && !matches!(token.name(), sym::HASH | sym::HASH_HASH | sym::VA_OPT)
                    };
                    let rest = &self.state.macros.bodies[index..body.end];
                    let run = &rest[..1 + rest[1..].iter().take_while(is_literal).count()];
                    let lexeme = |(offset, &token)| Lexeme { token, loc: loc.plus(offset) };
                    out.extend(run.iter().enumerate().map(lexeme));
                    index += run.len();
                }
            }
            if std::mem::take(&mut follows_paste) {
                self.paste(out, piece, loc);
            }
        }
    }

    fn is_paste(&self, rest: Range<usize>) -> bool {
        self.state.macros.bodies[rest].first().is_some_and(|token| token.name() == sym::HASH_HASH)
    }

    /// Appends the parameter or `__VA_OPT__` that starts `body`, or a placemarker if that is
    /// empty. Returns the index after it.
    fn substitute_operand(
        &mut self,
        call: &mut Invocation,
        body: Range<usize>,
        is_raw: bool,
        out: &mut Vec<Lexeme>,
    ) -> usize {
        let piece = out.len();
        let name = self.state.macros.bodies[body.start].name();
        let mut last = body.start;
        if name.class() == TokenClass::Parameter {
            let range = match is_raw {
                true => call.arguments[name.index()].raw.clone(),
                false => self.expanded_argument(call, name.index()),
            };
            self.charge(range.len(), call.start);
            if out.len() + range.len() > MAX_OUTPUT_TOKENS {
                let message = format!("a macro expands to more than {MAX_OUTPUT_TOKENS} tokens");
                self.give_up(message, call.start);
            }
            if !self.gave_up {
                out.extend_from_slice(&call.buffer[range]);
            }
        } else if let Some(variadic) = call.variadic {
            last = end_of_va_opt(&self.state.macros.bodies, body.start)
                .expect("the body was checked when the macro was defined");
            if !self.expanded_argument(call, variadic).is_empty() {
                self.substitute(call, body.start + 2..last, out);
            }
        }
        if out.len() == piece {
            out.push(Lexeme::new(sym::PLACEMARKER, Loc::NONE));
        }
        last + 1
    }

    fn expanded_argument(&mut self, call: &mut Invocation, index: usize) -> Range<usize> {
        let MacroArgument { raw, expanded } = &mut call.arguments[index];
        let expanded = expanded.get_or_insert_with(|| {
            let start = call.buffer.len();
            self.expand_in_isolation(&mut call.buffer, raw.clone());
            start..call.buffer.len()
        });
        expanded.clone()
    }

    /// Joins `out[right - 1]` and `out[right]`.
    fn paste(&mut self, out: &mut Vec<Lexeme>, right: usize, loc: Loc) {
        let (first, second) = (out[right - 1], out[right]);
        let layout = first.token.layout();
        out[right - 1] = match (first.name(), second.name()) {
            (_, sym::PLACEMARKER) => first,
            (sym::PLACEMARKER, _) => Lexeme { token: second.token.with_layout(layout), ..second },
            (left, right) => {
                let text = [left.text(self.db), right.text(self.db)].concat();
                if !self.check_spelling(&text, loc) {
                    return;
                }
                match lex_fragment(self.db, &text)[..] {
                    [token] if token.name() != sym::OPEN_COMMENT => {
                        Lexeme { token: token.with_layout(layout), loc }
                    }
                    _ => {
                        let message = format!(
                            "pasting `{}` and `{}` does not give a token",
                            left.text(self.db),
                            right.text(self.db)
                        );
                        return self.report(Code::InvalidMacro, message, loc);
                    }
                }
            }
        };
        out.remove(right);
    }

    fn stringify(&mut self, lexemes: &[Lexeme], loc: Loc) -> Name {
        let mut text = String::new();
        for lexeme in lexemes.iter().filter(|lexeme| lexeme.name() != sym::PLACEMARKER) {
            if lexeme.token.has(Token::SPACE) && !text.is_empty() {
                text.push(' ');
            }
            match lexeme.name().class() {
                TokenClass::String | TokenClass::Char => {
                    text.push_str(&escape(lexeme.name().text(self.db)))
                }
                _ => text.push_str(lexeme.name().text(self.db)),
            }
            if !self.check_spelling(&text, loc) {
                break;
            }
        }
        Name::new(self.db, &format!("\"{text}\""))
    }

    /// `#` and `##` can double a token's length at each step, which counting tokens would miss.
    fn check_spelling(&mut self, text: &str, loc: Loc) -> bool {
        if text.len() > MAX_SPELLING_LEN {
            self.give_up(format!("a token is longer than {MAX_SPELLING_LEN} bytes"), loc);
        }
        !self.gave_up
    }

    fn expand_special(&mut self, special: Special, name: Lexeme) -> bool {
        let text = match special {
            Special::Defined if !self.in_condition => return false,
            Special::Defined => u8::from(self.defined_operator(name)).to_string(),
            Special::Line => (self.physical_line() + self.frame.presumed.line_offset).to_string(),
            Special::File => match self.frame.presumed.file_name {
                Some(presumed) => presumed.text(self.db).to_owned(),
                // The directory is left out, so that the output is the same from anywhere.
                None => {
                    let file_name = self.frame.file.path(self.db).file_name().unwrap_or_default();
                    format!("\"{}\"", escape(&file_name.to_string_lossy()))
                }
            },
            Special::Counter => {
                self.state.counter += 1;
                (self.state.counter - 1).to_string()
            }
            Special::Pragma => {
                if let Some(operand) = self.parenthesized_operand(name) {
                    self.pragma_operator(&operand, name.loc);
                }
                return true;
            }
            Special::HasInclude => {
                let operand = self.parenthesized_operand(name);
                let header = operand.and_then(|operand| self.header_name(operand, name.loc));
                let found = header.and_then(|(path, is_quoted)| self.find_header(&path, is_quoted));
                u8::from(found.is_some()).to_string()
            }
            Special::Has(feature) => {
                let operand = self.parenthesized_operand(name).unwrap_or_default();
                u8::from(predefined::has(feature, &spell(self.db, &operand))).to_string()
            }
        };
        let value =
            Lexeme { token: Token::new(Name::new(self.db, &text), name.token.layout()), ..name };
        if special != Special::Defined {
            self.note_expansion(name, &[value]);
        }
        self.pending.push(value);
        true
    }

    fn defined_operator(&mut self, keyword: Lexeme) -> bool {
        let has_parentheses = self.eat_raw(sym::L_PAREN);
        let operand = self.next_raw();
        let name = operand.name();
        self.note_macro(name, operand.loc);
        if name.class() != TokenClass::Word || (has_parentheses && !self.eat_raw(sym::R_PAREN)) {
            self.report(Code::InvalidDirective, "`defined` takes the name of a macro", keyword.loc);
        }
        self.lookup(name).is_some()
    }

    fn parenthesized_operand(&mut self, operator: Lexeme) -> Option<Vec<Lexeme>> {
        let mut operand = Vec::new();
        let mut depth = usize::from(self.eat_raw(sym::L_PAREN));
        while depth > 0 {
            let lexeme = self.next_raw();
            match lexeme.name() {
                sym::END => break,
                sym::R_PAREN if depth == 1 => return Some(operand),
                sym::R_PAREN => depth -= 1,
                sym::L_PAREN => depth += 1,
                _ => {}
            }
            operand.push(lexeme);
        }
        let message =
            format!("`{}` takes an operand in parentheses", operator.name().text(self.db));
        self.report(Code::InvalidMacro, message, operator.loc);
        None
    }

    pub(super) fn expand_line(&mut self, mut line: Vec<Lexeme>) -> Vec<Lexeme> {
        let len = line.len();
        self.expand_in_isolation(&mut line, 0..len);
        line.drain(..len);
        line
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
