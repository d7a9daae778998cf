//! The type checker. It refuses every item for now.

use querk_base::{Code, Db};
use querk_syntax::{Item, NodeId};

use crate::entities::Declarations;
use crate::queries::{Problem, Typed};
use crate::tree::Body;

pub(crate) fn item<'db>(db: &'db dyn Db, item: Item<'db>) -> Typed {
    let message = "type checking is not available".to_owned();
    let problem = Problem { code: Code::Unsupported, message, node: NodeId(0), related: None };
    let body = Body { has_errors: true, ..Body::new(item.key(db)) };
    Typed { declarations: Default::default(), body, statics: Vec::new(), problems: vec![problem] }
}

pub(crate) fn function_head<'db>(_: &'db dyn Db, _: Item<'db>) -> Declarations {
    Declarations::default()
}
