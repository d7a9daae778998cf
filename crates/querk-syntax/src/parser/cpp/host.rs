//! Reads the [outline](crate::host) of host code. This module finds its functions and classes.
//!
//! Extents come from brackets alone. Each small part is then given to the ordinary parser, and is
//! left out if that fails, so no mistake is ever reported.

mod statements;
mod uses;

use std::ops::Range;

use querk_base::Db;

use crate::ast::TemplateParameter;
use crate::cut::sketch::{DeclarationSketch, group_end};
use crate::host::{HostClass, HostCode, HostFunction, HostStep, HostTemplate};
use crate::item::{Item, NameKind};
use crate::name::{Name, sym};
use crate::parser::Parser;
use crate::parser::declarator::Naming;

/// How `<<<` is lexed.
const CHEVRONS: [Name; 2] = [sym::SHL, sym::LT];

#[salsa::tracked]
pub fn host_code<'db>(db: &'db dyn Db, item: Item<'db>) -> HostCode {
    let (mut parser, mut code) = (Parser::new(db, item), HostCode::default());
    if parser.first_too_deep().is_none() {
        parser.host_entry(parser.tokens.len(), &mut code);
    }
    parser.forget_errors();
    HostCode { ast: parser.ast, ..code }
}

/// Whether the tokens have a `<<<`.
pub fn has_launch(tokens: &[Name]) -> bool {
    tokens.windows(2).any(|pair| pair == CHEVRONS)
}

fn has_use(steps: &[HostStep]) -> bool {
    steps.iter().any(|step| match step {
        HostStep::Use(_) => true,
        HostStep::Block(steps) => has_use(steps),
        HostStep::IfConstexpr { then, otherwise, .. } => has_use(then) || has_use(otherwise),
        HostStep::Declare(_) | HostStep::Parameter(_) | HostStep::Hide(_) => false,
    })
}

impl Parser<'_> {
    fn forget_errors(&mut self) {
        self.ast.errors.clear();
        (self.gave_up, self.is_recovering) = (false, false);
    }

    /// None, with the parser where it was, if `parse` meets any error.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let start = self.position;
        self.forget_errors();
        let result = parse(self);
        if !self.ast.errors.is_empty() {
            self.jump_to(start);
        }
        self.ast.errors.is_empty().then_some(result)
    }

    /// Like [`Parser::attempt`], for what must be exactly these tokens.
    fn attempt_at<T>(&mut self, at: Range<usize>, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.jump_to(at.start);
        self.attempt(parse).filter(|_| self.position == at.end)
    }

    /// The runs of tokens between the commas of a list.
    fn list_items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let (mut items, mut start) = (Vec::new(), list.start);
        while start < list.end {
            let end = self.item_end(start..list.end);
            items.push(start..end);
            start = end + 1;
        }
        items
    }

    /// Where the first of those runs ends.
    fn item_end(&self, list: Range<usize>) -> usize {
        let mut index = list.start;
        while index < list.end && self.tokens[index] != sym::COMMA {
            index = self.past_brackets(index);
        }
        index.min(list.end)
    }

    /// A declaration of a namespace, or of the class in `code`, that ends at `end`.
    fn host_entry(&mut self, end: usize, code: &mut HostCode) {
        self.scoped(|parser| {
            let mut templates: Vec<_> = std::iter::from_fn(|| parser.template_head()).collect();
            let start = parser.position;
            if start >= end {
                return;
            }
            let is_elsewhere = (parser.current, parser.peek(1)) == (sym::EXTERN, sym::TEMPLATE);
            let tokens = &parser.tokens[start..end];
            let sketch = DeclarationSketch::of(parser.db, tokens);
            if sketch.is_for_device && sketch.has_parameters && !has_launch(tokens) {
                return;
            }
            let name = sketch.names.first().map_or(sym::EMPTY, |&(name, _)| name);
            let is_class = matches!(tokens[0], sym::STRUCT | sym::CLASS)
                && tokens.contains(&sym::L_BRACE)
                && !sketch.has_parameters;
            let class = sketch.names.iter().find(|(_, kind)| *kind == NameKind::Type);
            match (sketch.body, class, &mut code.class) {
                (Some(body), ..) => parser.host_function(name, templates, start + body, code),
                // An instance that another file makes is like a specialisation that does nothing.
                (None, ..) if is_elsewhere && sketch.has_parameters => {
                    parser.host_function(name, vec![HostTemplate::default()], end - 1, code);
                }
                (None, Some(&(name, _)), None) if is_class => {
                    parser.host_class(name, templates.pop(), end, code);
                }
                // `template void run<float>(int);` is a use, and any other prototype is none.
                (None, _, class) if sketch.has_parameters && tokens[0] != sym::TEMPLATE => {
                    class.iter_mut().for_each(|class| class.methods.push(name));
                }
                _ => parser.host_data(name, templates.pop(), code),
            }
        });
        self.jump_to(end);
    }

    fn template_head(&mut self) -> Option<HostTemplate> {
        let open = self.position + 1;
        if (self.current, self.peek(1)) != (sym::TEMPLATE, sym::LT) {
            return None;
        }
        let end = self.arguments_end(open)?;
        self.jump_to(open + 1);
        let mut parameters: Vec<TemplateParameter> = Vec::new();
        while self.position < end - 1
            && let Some(parameter) = self.attempt(|it| {
                let parameter = it.within_angles(true, Self::template_parameter);
                if it.position < end - 1 {
                    it.expect(sym::COMMA);
                }
                parameter
            })
        {
            parameters.push(parameter);
        }
        let rest = self.list_items(self.position.min(end - 1)..end - 1);
        let unread = rest.into_iter().filter_map(|it| self.declared_name(it)).collect();
        self.jump_to(end);
        let parameters = self.ast.template_parameters.alloc(&parameters);
        Some(HostTemplate { parameters, unread, pattern: None })
    }

    fn is_qualified(&self, name: usize) -> bool {
        self.token(name.wrapping_sub(1)) == sym::COLON_COLON
    }

    /// What a parameter that cannot be read seems to be called.
    fn declared_name(&self, parameter: Range<usize>) -> Option<Name> {
        let head = self.tokens[parameter].split(|&it| it == sym::EQ).next()?;
        head.iter().copied().rfind(|it| it.is_identifier())
    }

    fn host_class(
        &mut self,
        name: Name,
        mut template: Option<HostTemplate>,
        end: usize,
        code: &mut HostCode,
    ) {
        if let Some(class) = self.declare_tag(self.position) {
            self.scopes.enter_class(class);
        }
        while !matches!(self.current, sym::END | sym::L_BRACE) {
            if self.bump() == name
                && self.current == sym::LT
                && let Some(template) = template.as_mut().filter(|it| it.pattern.is_none())
            {
                template.pattern = self.attempt(Self::template_arguments);
            }
        }
        code.class = Some(HostClass { name, template, members: Vec::new(), methods: Vec::new() });
        self.bump();
        while self.position < end && self.current != sym::R_BRACE {
            if self.peek(1) == sym::COLON {
                self.jump_to(self.position + 2);
                continue;
            }
            let member = DeclarationSketch::of(self.db, &self.tokens[self.position..end]);
            self.host_entry(self.position + member.len, code);
        }
    }

    /// A variable, a type or an explicit instantiation.
    fn host_data(&mut self, name: Name, template: Option<HostTemplate>, code: &mut HostCode) {
        let mut steps = Vec::new();
        self.eat(sym::TEMPLATE);
        self.host_statement(&mut steps);
        let (body, declarations): (Vec<_>, Vec<_>) =
            steps.into_iter().partition(|step| has_use(std::slice::from_ref(step)));
        match &mut code.class {
            Some(class) if template.is_some() => class.members.push(HostStep::Hide(name)),
            Some(class) => class.members.extend(declarations),
            None => {}
        }
        code.add(HostFunction { template, body, ..HostFunction::default() });
    }

    fn host_function(
        &mut self,
        name: Name,
        mut templates: Vec<HostTemplate>,
        body_start: usize,
        code: &mut HostCode,
    ) {
        let (mut class, mut class_template, mut pattern) = (None, None, None);
        while self.position < body_start {
            let start = self.position;
            let is_called = |len| self.peek(len) == sym::L_PAREN;
            let path = self.path_ahead(0).is_some_and(|it| is_called(it.len));
            let path = path.then(|| self.attempt(Self::type_path)).flatten();
            if let Some(path) = path
                && let [scopes @ .., last] = &self.ast[path]
                && last.name == name
            {
                (class, pattern) = (scopes.last().map(|it| it.name), last.arguments);
                if scopes.last().is_some_and(|it| it.arguments.is_some()) && !templates.is_empty() {
                    class_template = Some(templates.remove(0));
                }
                self.enter_scope_of(path);
                break;
            }
            self.jump_to(self.past_brackets(start));
        }
        let mut body = Vec::new();
        let items = self.items_in_parentheses(self.position).unwrap_or_default();
        let has_default = |it: &Range<usize>| self.tokens[it.clone()].contains(&sym::EQ);
        let required = items.iter().take_while(|it| !has_default(it)).count();
        let has_pack =
            items.last().is_some_and(|it| self.tokens[it.clone()].contains(&sym::ELLIPSIS));
        let parameters = items.into_iter().map(|it| self.host_parameter(it, &mut body)).collect();
        self.jump_to(body_start);
        self.host_statement(&mut body);
        let template = templates.pop().map(|it| HostTemplate { pattern, ..it });
        code.add(HostFunction {
            name,
            class,
            class_template,
            template,
            parameters,
            required,
            has_pack,
            body,
        });
    }

    /// None unless a `(` is at `open`. `(void)` has no items.
    fn items_in_parentheses(&self, open: usize) -> Option<Vec<Range<usize>>> {
        let end = (self.token(open) == sym::L_PAREN).then(|| group_end(self.tokens, open))??;
        let is_void = self.tokens[open + 1..end - 1] == [sym::VOID];
        Some(if is_void { Vec::new() } else { self.list_items(open + 1..end - 1) })
    }

    fn host_parameter(
        &mut self,
        tokens: Range<usize>,
        steps: &mut Vec<HostStep>,
    ) -> Option<crate::ast::TypeNameId> {
        let default = tokens.clone().find(|&at| self.tokens[at] == sym::EQ);
        let head = tokens.start..default.unwrap_or(tokens.end);
        let parameter = self.attempt_at(head.clone(), |it| it.typed_declarator(Naming::Optional));
        match parameter {
            Some(parameter) => {
                self.declare_names_of(parameter);
                steps.push(HostStep::Parameter(parameter));
            }
            None => steps.extend(self.declared_name(head).map(HostStep::Hide)),
        }
        parameter
    }
}

impl HostCode {
    fn add(&mut self, mut function: HostFunction) {
        if let Some(class) = &self.class {
            (function.class, function.class_template) = (Some(class.name), class.template.clone());
        } else {
            self.specialization = function.template.clone().filter(|it| !it.is_generic());
        }
        if has_use(&function.body) {
            self.functions.push(function);
        }
    }
}
