//! The queries for what C++ declares. Each is keyed by a [`Qualified`], so all the functions of a
//! unit share its result, and an edit that leaves the result as it was stops there.
//!
//! A query's errors are a part of its [`Answer`]. Whoever asks takes them over, since only the asker
//! knows whether they are a mistake or a failed substitution.
//!
//! A query that needs its own result gets none, as a class is incomplete within its own braces.
//! Where several need one another, salsa finds the cycle and all of them are refused.

use querk_base::{Db, Unit};
use querk_syntax::{Item, NodeId, Part, items_of};

use super::classes::definition::{Class, ClassDefinition};
use super::classes::enums::Enumeration;
use super::classes::layouts::ClassLayout;
use super::names::variables::ScopedVariable;
use super::{CheckedInstance, Checker, Inquiry, MAX_ADOPTED, NEEDED_HERE, is_error};
use crate::qualified::Qualified;
use crate::queries::Problem;

/// What a query works out about its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    Class,
    Bases,
    Layout,
    Enumeration,
    Variable,
    Instance,
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Answer<T> {
    /// None if there is no definition, or too little of one.
    pub(crate) value: Option<T>,
    /// One that names no item belongs where the question is asked.
    pub(crate) problems: Vec<Problem>,
    /// How many levels of declarations it needed. The asker counts them whether or not they were known
    /// already, so the limit on nesting does not depend on what was compiled before.
    height: usize,
    gave_up: bool,
}

/// It is from querk's own headers, so no edit changes it.
#[salsa::tracked(returns(copy))]
pub(crate) fn first_item<'db>(db: &'db dyn Db, unit: Unit) -> Option<Item<'db>> {
    Part::BOTH.into_iter().find_map(|part| items_of(db, unit, part).first().copied())
}

/// Runs `work` in a checker that stands nowhere in the user's code.
fn answer<'db, T>(
    db: &'db dyn Db,
    unit: Unit,
    subject: (Question, Qualified),
    work: impl FnOnce(&mut Checker<'db>, Qualified, NodeId) -> Option<T>,
) -> Answer<T> {
    let item = first_item(db, unit).expect("a unit that has paths has items");
    let inquiry = Inquiry { subject: Some(subject), ..Inquiry::new() };
    let mut checker = Box::new(Checker::for_inquiry(db, item, inquiry));
    let value = work(&mut checker, subject.1, NodeId::default());
    let (height, gave_up) = (checker.inquiry().effort.height(), checker.gave_up());
    if gave_up {
        // It may be the asker that used up the budget, so this is no lasting fact about the subject.
        db.report_untracked_read();
    }
    Answer { value, problems: checker.problems, height, gave_up }
}

/// The error is one that no substitution forgives, since C++ may give the program a meaning.
fn in_cycle<T>(db: &dyn Db, _: salsa::Id, _: Unit, path: Qualified) -> Answer<T> {
    let what = format!("definitions that need one another, as that of `{}` does", path.display(db));
    let problems = vec![Problem::beyond_native(&what, NodeId::default())];
    Answer { value: None, problems, height: 0, gave_up: false }
}

#[salsa::tracked(cycle_result = in_cycle)]
fn class<'db>(db: &'db dyn Db, unit: Unit, path: Qualified) -> Answer<ClassDefinition<'db>> {
    answer(db, unit, (Question::Class, path), Checker::find_class)
}

#[salsa::tracked(cycle_result = in_cycle)]
fn bases(db: &dyn Db, unit: Unit, path: Qualified) -> Answer<Vec<Qualified>> {
    answer(db, unit, (Question::Bases, path), Checker::find_bases)
}

#[salsa::tracked(cycle_result = in_cycle)]
fn layout(db: &dyn Db, unit: Unit, path: Qualified) -> Answer<ClassLayout> {
    answer(db, unit, (Question::Layout, path), |checker, path, node| {
        let class = checker.class(path, node)?;
        checker.within(class.site, node, |it| it.lay_out(path, class))
    })
}

#[salsa::tracked(cycle_result = in_cycle)]
fn enumeration(db: &dyn Db, unit: Unit, path: Qualified) -> Answer<Enumeration> {
    answer(db, unit, (Question::Enumeration, path), |checker, path, node| {
        let class = checker.class(path, node).filter(|it| it.is_enum())?;
        checker.within(class.site, node, |it| it.number_enumerators(path, class.tagged))
    })
}

#[salsa::tracked(cycle_result = in_cycle)]
fn variable(db: &dyn Db, unit: Unit, path: Qualified) -> Answer<ScopedVariable> {
    answer(db, unit, (Question::Variable, path), Checker::find_variable)
}

#[salsa::tracked(cycle_result = in_cycle)]
pub(crate) fn instance<'db>(
    db: &'db dyn Db,
    unit: Unit,
    path: Qualified,
) -> Answer<CheckedInstance<'db>> {
    answer(db, unit, (Question::Instance, path), |checker, path, node| {
        checker.check_instance(path, node, Checker::finish_instance)
    })
}

/// What a using-directive names. To find that out, only earlier ones are needed.
#[salsa::tracked(returns(copy))]
pub(super) fn used_namespace<'db>(db: &'db dyn Db, directive: Item<'db>) -> Option<Qualified> {
    Checker::for_cpp(db, directive).resolve_directive()
}

impl<'db> Checker<'db> {
    /// The definition of a class or an enum.
    pub(super) fn class(&mut self, path: Qualified, node: NodeId) -> Option<Class<'db>> {
        Some(Class::new(self.db, self.ask(Question::Class, class, path, node)?))
    }

    /// Without laying the class out, since its members may be looked for before that can be done.
    pub(super) fn bases(&mut self, path: Qualified, node: NodeId) -> &'db [Qualified] {
        let has_bases = self.class(path, node).is_some_and(|it| it.has_bases());
        let found = has_bases.then(|| self.ask(Question::Bases, bases, path, node)).flatten();
        found.map_or(&[], Vec::as_slice)
    }

    pub(super) fn layout(&mut self, path: Qualified, node: NodeId) -> Option<&'db ClassLayout> {
        self.ask(Question::Layout, layout, path, node)
    }

    pub(super) fn enumeration_of(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<&'db Enumeration> {
        self.class(path, node).filter(|it| it.is_enum())?;
        self.ask(Question::Enumeration, enumeration, path, node)
    }

    pub(super) fn variable(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<&'db ScopedVariable> {
        self.ask(Question::Variable, variable, path, node)
    }

    /// The body of a function that is wanted for its value or for its result's type.
    pub(super) fn instance_of(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<&'db CheckedInstance<'db>> {
        let instance = self.ask(Question::Instance, instance, path, node)?;
        self.adopt(instance.problems.clone(), instance.item, node);
        Some(instance)
    }

    /// Whether this checker is a part of the query that works this out.
    pub(super) fn is_answering(&self, question: Question, path: Qualified) -> bool {
        self.inquiry().subject == Some((question, path))
    }

    fn ask<T>(
        &mut self,
        question: Question,
        query: fn(&'db dyn Db, Unit, Qualified) -> &'db Answer<T>,
        path: Qualified,
        node: NodeId,
    ) -> Option<&'db T> {
        if self.is_answering(question, path) || !self.has_room_for(0, node) {
            return None;
        }
        let answer = query(self.db, self.item.unit(self.db), path);
        for problem in answer.problems.iter().filter(|it| is_error(it)).take(MAX_ADOPTED) {
            self.take_over(problem.clone(), node);
        }
        if answer.gave_up {
            self.inquiry().gave_up.set(true);
        }
        answer.value.as_ref().filter(|_| self.has_room_for(answer.height, node))
    }

    fn take_over(&mut self, mut problem: Problem, node: NodeId) {
        let own = self.item.key(self.db);
        match problem.item {
            _ if problem.is_syntax() && self.inquiry().ignores_syntax_errors => return,
            None => (problem.node, problem.anchor, problem.related) = (node, None, None),
            Some(item) if item == own => problem.item = None,
            Some(_) if self.pragmas.is_embedded => {}
            Some(_) => problem.related = Some((own, node, NEEDED_HERE)),
        }
        self.problems.push(problem);
    }
}
