//! Turns any control-flow graph into regions. Only this module knows of dominators and back edges.
//!
//! Each block's code is emitted exactly once. A block with one way in stands at its branch; a block
//! where paths meet follows its immediate dominator; and a block outside a loop follows the whole
//! loop, so a barrier after a loop stays after it. The placement is after Ramsey, "Beyond
//! Relooper" (2022). A cycle with several entries gets one head that dispatches on a variable.

mod graph;

use self::graph::{Edge, Graph, GraphNodeKind};
use crate::{Access, Builder, Cases, Label, Type, Unroll, Value};

/// How a block ends. Blocks are numbered by their position in the graph, and 0 is the entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    /// The block's own code returns, or is unreachable.
    Stop,
    Goto(usize),
    If {
        then: usize,
        otherwise: usize,
    },
    Switch {
        cases: Vec<(u64, usize)>,
        default: usize,
    },
}

/// The contents of a graph's blocks. They may share values only through memory, and through
/// values added before `structurize` was called.
pub trait Blocks {
    fn builder(&mut self) -> &mut Builder;

    /// Adds a block's code, and returns its condition or selector if it has one.
    fn emit(&mut self, block: usize) -> Option<Value>;
}

/// Adds the blocks that the entry reaches. Control does not come back.
pub fn structurize(branches: &[Branch], blocks: &mut impl Blocks) {
    let graph = Graph::new(branches);
    let dispatch = blocks.builder().alloca(4, 4);
    let labels = vec![None; graph.nodes.len()];
    RegionEmitter { graph: &graph, blocks, dispatch, labels }.sequence(graph.entry);
}

struct RegionEmitter<'a, B> {
    graph: &'a Graph,
    blocks: &'a mut B,
    dispatch: Value,
    /// Where an edge to each node jumps; none if the node stands at the edge.
    labels: Vec<Option<Label>>,
}

impl<B: Blocks> RegionEmitter<'_, B> {
    /// Emits `node` and all that is placed with it. The last piece is iterated, not recursed into,
    /// so that long functions need no deep stack.
    fn sequence(&mut self, node: usize) {
        let mut next = Some(node);
        while let Some(node) = next {
            next = if self.graph.nodes[node].is_head { self.cycle(node) } else { self.block(node) };
        }
    }

    fn cycle(&mut self, head: usize) -> Option<usize> {
        let followers = &self.graph.nodes[head].after_loop;
        self.open_blocks(followers.get(1..).unwrap_or_default());
        let (labels, _) = self.blocks.builder().begin_loop(&[], Unroll::Unspecified);
        self.labels[head] = Some(labels.next);
        if let Some(&first) = followers.first() {
            self.labels[first] = Some(labels.exit);
        }
        let rest = self.block(head);
        self.finish(rest);
        if followers.is_empty() {
            self.blocks.builder().end();
        }
        self.close_blocks(followers)
    }

    fn block(&mut self, node: usize) -> Option<usize> {
        let followers = &self.graph.nodes[node].after;
        self.open_blocks(followers);
        let rest = self.code(node);
        if followers.is_empty() {
            return rest;
        }
        self.finish(rest);
        self.close_blocks(followers)
    }

    fn finish(&mut self, rest: Option<usize>) {
        if let Some(node) = rest {
            self.sequence(node);
        }
    }

    fn open_blocks(&mut self, followers: &[usize]) {
        for &follower in followers.iter().rev() {
            self.labels[follower] = Some(self.blocks.builder().begin_block());
        }
    }

    /// Ends one construct for each follower and emits it there; the last is left to the caller.
    fn close_blocks(&mut self, followers: &[usize]) -> Option<usize> {
        let (&last, others) = followers.split_last()?;
        for &follower in others {
            self.blocks.builder().end();
            self.sequence(follower);
        }
        self.blocks.builder().end();
        Some(last)
    }

    /// Emits a node's own code and its branch. Returns the node that must come next, if any.
    fn code(&mut self, node: usize) -> Option<usize> {
        let graph::Node { kind, edges, .. } = &self.graph.nodes[node];
        let operand = match kind {
            GraphNodeKind::Entry => None,
            GraphNodeKind::Dispatch(_) => {
                Some(self.blocks.builder().load(Type::I32, self.dispatch, Access::aligned(4)))
            }
            _ => self.blocks.emit(node),
        };
        let operand = || operand.expect("a block that branches gives its operand");
        match kind {
            GraphNodeKind::Stop => self.blocks.builder().unreachable(),
            GraphNodeKind::Entry | GraphNodeKind::Goto => return self.edge(edges[0]),
            GraphNodeKind::If => return self.two_way(operand(), edges[0], edges[1]),
            GraphNodeKind::Switch(cases) | GraphNodeKind::Dispatch(cases) => {
                self.multi_way(operand(), cases, edges)
            }
        }
        None
    }

    fn two_way(&mut self, condition: Value, then: Edge, otherwise: Edge) -> Option<usize> {
        let jumps = |edge: Edge| self.labels[edge.target].is_some();
        let (condition, inside, outside) = match (jumps(then), jumps(otherwise)) {
            (false, true) => (self.blocks.builder().not(condition), otherwise, then),
            _ => (condition, then, otherwise),
        };
        self.blocks.builder().begin_if(condition);
        let rest = self.edge(inside);
        self.finish(rest);
        self.blocks.builder().end();
        self.edge(outside)
    }

    fn multi_way(&mut self, selector: Value, cases: &[Cases], edges: &[Edge]) {
        self.blocks.builder().begin_switch(selector, cases.iter().cloned());
        for &edge in edges {
            self.blocks.builder().begin_arm(&[]);
            let rest = self.edge(edge);
            self.finish(rest);
        }
        self.blocks.builder().end();
    }

    fn edge(&mut self, edge: Edge) -> Option<usize> {
        let builder = self.blocks.builder();
        if let Some(choice) = edge.dispatch {
            let choice = builder.i32(choice);
            builder.store(self.dispatch, choice, Access::aligned(4));
        }
        match self.labels[edge.target] {
            Some(label) => {
                builder.jump(label, &[]);
                None
            }
            None => Some(edge.target),
        }
    }
}
