//! The instances of the host's own templates that one place in its code leads to.
//!
//! They are found by their last name alone. Where that is not enough, all that suit are only likely.

use querk_syntax::ast::{self, Segment};
use querk_syntax::host::{HostClass, HostFunction, HostRole, HostTemplate, HostUse};
use querk_syntax::{Item, Name, declarers, host_code};

use super::launches::{is_undecided, unknown_words};
use super::{Arguments, Certainty, HostInstance};
use crate::check::Checker;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::templates::deduction::Deduction;
use crate::check::cpp::templates::packs::grouped;

/// Whether the function is a primary template that can take as many arguments as the use gives.
fn is_primary_for(function: &HostFunction, used: &HostUse) -> bool {
    let Some(template) = &function.template else { return false };
    let may_take_any = function.has_pack || !template.unread.is_empty();
    let counts = function.required..=function.parameters.len();
    let takes = may_take_any || used.arguments.as_ref().is_none_or(|it| counts.contains(&it.len()));
    template.is_generic() && template.pattern.is_none() && takes
}

impl<'db> Checker<'db> {
    /// The user's items that may declare `name`, wherever they stand.
    fn host_items(&self, name: Name) -> Vec<Item<'db>> {
        let all = declarers(self.db, self.item.unit(self.db), name).iter().map(|it| it.item);
        let mut items: Vec<_> = all.filter(|it| !it.pragmas(self.db).is_embedded).collect();
        items.dedup();
        items
    }

    pub(super) fn host_classes(&self, name: Name) -> Vec<(Item<'db>, &'db HostClass)> {
        let class = |item| Some((item, host_code(self.db, item).class.as_ref()?));
        self.host_items(name).into_iter().filter_map(class).filter(|it| it.1.name == name).collect()
    }

    fn host_functions(&self, name: Name) -> Vec<(Item<'db>, &'db HostFunction)> {
        let own = |item| host_code(self.db, item).functions.iter().map(move |it| (item, it));
        self.host_items(name).into_iter().flat_map(own).filter(|it| it.1.name == name).collect()
    }

    pub(super) fn instances_for(
        &mut self,
        used: &HostUse,
        certainty: Certainty,
    ) -> Vec<HostInstance<'db>> {
        let path = &self.ast[used.path];
        let mut instances = self.called(used, certainty);
        for &segment in path.iter().filter(|it| it.arguments.is_some()) {
            instances.extend(self.methods_of(segment));
        }
        instances
    }

    /// Each argument that is written after the name, where it is known.
    fn written_arguments(&mut self, segment: Segment) -> Arguments {
        let written = segment.arguments.map_or(&[][..], |list| &self.ast[list]);
        let expanded = |&argument: &ast::ExprId| match self
            .if_readable(|it| it.template_arguments(&[argument]))
        {
            Some(values) => values.into_iter().map(Some).collect(),
            None => vec![None],
        };
        written.iter().flat_map(expanded).collect()
    }

    fn called(&mut self, used: &HostUse, certainty: Certainty) -> Vec<HostInstance<'db>> {
        let Some((&last, scopes)) = self.ast[used.path].split_last() else { return Vec::new() };
        let mut primaries = self.host_functions(last.name);
        primaries.retain(|(_, function)| is_primary_for(function, used));
        if primaries.is_empty() {
            return Vec::new();
        }
        let (written, sources) = (self.written_arguments(last), self.host_sources(used));
        let class_arguments =
            scopes.last().map(|&it| self.written_arguments(it)).unwrap_or_default();
        let mut instances = Vec::new();
        for (item, function) in primaries {
            let deduced = self.on_host(item, |it, _| {
                it.bind_host_arguments(function.class_template.as_ref(), &class_arguments);
                let unknown = vec![None; function.parameters.len()];
                it.deduce_on_host(function, &written, sources.as_deref().unwrap_or(&unknown))
            });
            let Some(arguments) = deduced else { continue };
            if !self.is_specialized(last.name, &arguments) {
                let class_arguments = class_arguments.clone();
                instances.push(HostInstance {
                    item,
                    function,
                    class_arguments,
                    arguments,
                    certainty,
                });
            }
        }
        // Another function of that name may be the one that is called.
        if used.role == HostRole::Member
            || self.host_items(last.name).len() > 1
            || instances.len() > 1
        {
            instances.iter_mut().for_each(|it| it.certainty = Certainty::Likely);
        }
        instances
    }

    /// None if the arguments do not suit the template.
    fn deduce_on_host(
        &mut self,
        function: &HostFunction,
        written: &Arguments,
        sources: &[Option<ConversionSource>],
    ) -> Option<Arguments> {
        let template = function.template.as_ref()?;
        let parameters = &self.ast[template.parameters];
        let written = &grouped(self.db, parameters, written);
        if written.len() > parameters.len() && template.unread.is_empty() {
            return None;
        }
        // A parameter that is written out takes no part, even if its value is not known.
        let open = parameters.get(written.len()..).unwrap_or_default();
        let mut deduction = Deduction::new(open, &[], false);
        let readable: Vec<_> = function.parameters.iter().map_while(|&it| it).collect();
        let suits =
            self.if_readable(|it| Some(it.deduce_from_call(&mut deduction, &readable, sources)));
        (suits != Some(false)).then_some(())?;
        let unknown =
            unknown_words(self.item.tokens(self.db), self.ast, &function.parameters, sources);
        let values: Arguments = written.iter().copied().chain(deduction.values).collect();
        let has_default =
            |at: usize| at >= written.len() && !is_undecided(&parameters[at], values[at], &unknown);
        self.with_defaults(parameters, &values, has_default)
    }

    /// None if a type is given for a value, or the reverse.
    fn with_defaults(
        &mut self,
        parameters: &'db [ast::TemplateParameter],
        values: &Arguments,
        may_default: impl Fn(usize) -> bool,
    ) -> Option<Arguments> {
        let mut arguments = Arguments::new();
        for (at, parameter) in parameters.iter().enumerate() {
            let value = values.get(at).copied().flatten();
            let value = value.or_else(|| {
                self.if_readable(|it| may_default(at).then(|| it.default_for(parameter))?)
            });
            let suited =
                value.and_then(|value| self.if_readable(|it| Some(it.suit(value, parameter))));
            let value = match suited {
                Some(suited) => Some(suited?),
                None => None,
            };
            self.bind_host_argument(parameter.name, value);
            arguments.push(value);
        }
        Some(arguments)
    }

    /// Whether the function has an explicit specialisation for the arguments, which is walked for its
    /// own sake.
    fn is_specialized(&mut self, name: Name, arguments: &Arguments) -> bool {
        self.host_items(name).into_iter().any(|item| {
            let specialization = host_code(self.db, item).specialization.as_ref();
            specialization.is_some_and(|it| self.matched(item, it, arguments).is_some())
        })
    }

    /// The specialisation's own arguments, if it is for an instance with these.
    fn matched(
        &mut self,
        item: Item<'db>,
        template: &'db HostTemplate,
        arguments: &Arguments,
    ) -> Option<Arguments> {
        let pattern = template.pattern?;
        self.on_host(item, |it, code| {
            let mut deduction = Deduction::new(&code.ast[template.parameters], &[], true);
            let is_known = arguments.iter().all(Option::is_some);
            (is_known && it.deduce_list(&mut deduction, &code.ast[pattern], arguments))
                .then_some(())?;
            Some(deduction.values)
        })
    }

    /// The member functions of an instance of a class. Which of them the host calls is not known.
    fn methods_of(&mut self, class: Segment) -> Vec<HostInstance<'db>> {
        let classes = self.host_classes(class.name);
        let templates =
            classes.iter().filter_map(|&(item, it)| Some((item, it, it.template.as_ref()?)));
        let (special, primary): (Vec<_>, Vec<_>) = templates.partition(|it| it.2.pattern.is_some());
        let Some(&(item, definition, template)) = primary.first() else { return Vec::new() };
        if classes.iter().all(|&(item, it)| self.launching_methods(item, it).is_empty()) {
            return Vec::new();
        }
        let written = self.written_arguments(class);
        let written =
            grouped(self.db, &host_code(self.db, item).ast[template.parameters], &written);
        let full = self.on_host(item, |it, code| {
            it.with_defaults(&code.ast[template.parameters], &written, |at| at >= written.len())
        });
        let Some(full) = full else { return Vec::new() };
        let chosen = special.into_iter().find_map(|(item, definition, template)| {
            Some((item, definition, self.matched(item, template, &full)?))
        });
        let (item, definition, class_arguments) = chosen.unwrap_or((item, definition, full));

        let instance = |(item, function)| HostInstance {
            item,
            function,
            class_arguments: class_arguments.clone(),
            arguments: Vec::new(),
            certainty: Certainty::Likely,
        };
        self.launching_methods(item, definition).into_iter().map(instance).collect()
    }

    /// The member functions of a class template that have an outline, and are no templates themselves.
    fn launching_methods(
        &self,
        item: Item<'db>,
        class: &HostClass,
    ) -> Vec<(Item<'db>, &'db HostFunction)> {
        let inside = host_code(self.db, item).functions.iter().map(|it| (item, it));
        let outside = class.methods.iter().flat_map(|&name| self.host_functions(name));
        let is_method = |(_, it): &(_, &HostFunction)| {
            it.class == Some(class.name) && it.class_template.is_some() && it.template.is_none()
        };
        inside.chain(outside).filter(is_method).collect()
    }
}
