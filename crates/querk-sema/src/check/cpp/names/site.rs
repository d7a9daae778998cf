//! Where a declaration stands: the scopes around it, and the template arguments that hold there.

use std::sync::Arc;

use querk_base::Db;
use querk_syntax::{Item, Name};

use crate::qualified::{BlockName, Qualified, TemplateArgument};

/// A place in the source, with the template arguments that hold there.
#[derive(Clone, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct LookupSite<'db> {
    pub(crate) item: Item<'db>,
    /// The innermost namespace, class or function.
    pub(crate) scope: Qualified,
    pub(crate) frames: Option<Arc<FrameList>>,
}

#[derive(PartialEq, Eq)]
pub(crate) struct FrameList {
    innermost: Frame,
    outer: Option<Arc<FrameList>>,
}

/// A scope between a function's variables and its namespace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frame {
    Argument(Name, TemplateArgument),
    Class(Qualified),
    Block(BlockName),
}

impl<'db> LookupSite<'db> {
    pub(crate) fn of_item(db: &'db dyn Db, item: Item<'db>) -> LookupSite<'db> {
        LookupSite { item, scope: Qualified::namespace_named(db, item.namespace(db)), frames: None }
    }

    pub(crate) fn push(&mut self, innermost: Frame) {
        self.frames = Some(Arc::new(FrameList { innermost, outer: self.frames.take() }));
    }

    pub(crate) fn pop(&mut self) {
        self.frames = self.frames.take().and_then(|it| it.outer.clone());
    }

    /// Innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.frames.as_deref(), |it| it.outer.as_deref())
            .map(|it| &it.innermost)
    }

    pub(crate) fn is_in_template(&self) -> bool {
        self.frames().any(|it| matches!(it, Frame::Argument(..)))
    }
}
