//! Makes a graph reducible, and decides where each node's code goes.

use indexmap::IndexMap;

use super::Branch;
use crate::Cases;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) target: usize,
    /// What to store in the dispatch variable on the way.
    pub(super) dispatch: Option<u32>,
}

pub(super) enum GraphNodeKind {
    /// Stands before block 0, so that the entry is in no cycle.
    Entry,
    Stop,
    Goto,
    If,
    /// The cases of each edge.
    Switch(Vec<Cases>),
    Dispatch(Vec<Cases>),
}

pub(super) struct Node {
    pub(super) kind: GraphNodeKind,
    pub(super) edges: Vec<Edge>,
    pub(super) is_head: bool,
    /// The nodes where paths from this one meet, in order.
    pub(super) after: Vec<usize>,
    /// For a head, the nodes that follow its loop, in order.
    pub(super) after_loop: Vec<usize>,
    /// The heads of the loops that hold the node, outermost first.
    loops: Vec<usize>,
}

impl Node {
    fn new(kind: GraphNodeKind, targets: impl IntoIterator<Item = usize>) -> Node {
        let edges = targets.into_iter().map(|target| Edge { target, dispatch: None }).collect();
        Node { kind, edges, is_head: false, after: vec![], after_loop: vec![], loops: vec![] }
    }

    fn from_branch(branch: &Branch) -> Node {
        match *branch {
            Branch::Stop => Node::new(GraphNodeKind::Stop, []),
            Branch::Goto(target) => Node::new(GraphNodeKind::Goto, [target]),
            Branch::If { then, otherwise } => Node::new(GraphNodeKind::If, [then, otherwise]),
            Branch::Switch { ref cases, default } => {
                let mut arms = IndexMap::<usize, Cases, rustc_hash::FxBuildHasher>::default();
                for &(case, target) in cases.iter().filter(|&&(_, target)| target != default) {
                    arms.entry(target).or_default().push(case);
                }
                arms.insert(default, Cases::new());
                Node::new(GraphNodeKind::Switch(arms.values().cloned().collect()), arms.into_keys())
            }
        }
    }
}

pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) entry: usize,
}

impl Graph {
    pub(super) fn new(branches: &[Branch]) -> Graph {
        let mut nodes: Vec<Node> = branches.iter().map(Node::from_branch).collect();
        nodes.push(Node::new(GraphNodeKind::Entry, [0]));
        let mut graph = Graph { entry: nodes.len() - 1, nodes };
        graph.find_loops(graph.entry, &[]);
        graph.place_nodes();
        graph
    }

    /// The nodes within `loops` that `root` reaches without coming back, in reverse postorder.
    fn ordered_from(&self, root: usize, loops: &[usize]) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        seen[root] = true;
        let mut order = Vec::new();
        // Edges are tried last first, which keeps the nodes close to their source order.
        let mut path = vec![(root, self.nodes[root].edges.iter().rev())];
        while let Some((node, edges)) = path.last_mut() {
            match edges.next() {
                Some(&Edge { target, .. }) => {
                    if self.nodes[target].loops.starts_with(loops) && !seen[target] {
                        seen[target] = true;
                        path.push((target, self.nodes[target].edges.iter().rev()));
                    }
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    fn predecessors(&self, among: &[usize]) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for &node in among {
            for edge in &self.nodes[node].edges {
                predecessors[edge.target].push(node);
            }
        }
        predecessors
    }

    /// Finds the strongly connected components (after Kosaraju) that remain in the loop headed by
    /// `root` once the edges to `root` are ignored. Each is an inner loop.
    fn find_loops(&mut self, root: usize, loops: &[usize]) {
        let order = self.ordered_from(root, loops);
        let predecessors = self.predecessors(&order);
        let mut claimed = vec![false; self.nodes.len()];
        claimed[root] = true;
        let mut cycles = Vec::new();
        for &first in &order {
            if std::mem::replace(&mut claimed[first], true) {
                continue;
            }
            let mut members = vec![first];
            let mut visited = 0;
            while let Some(&member) = members.get(visited) {
                visited += 1;
                let unclaimed = |&&node: &&usize| !std::mem::replace(&mut claimed[node], true);
                members.extend(predecessors[member].iter().filter(unclaimed));
            }
            if members.len() > 1 || predecessors[first].contains(&first) {
                members.sort_unstable();
                cycles.push(members);
            }
        }
        for mut members in cycles {
            let head = self.single_head(&mut members, &predecessors);
            self.nodes[head].is_head = true;
            let inner = [loops, &[head]].concat();
            for &member in &members {
                self.nodes[member].loops.clone_from(&inner);
            }
            self.find_loops(head, &inner);
        }
    }

    /// The only entry of a cycle: a new dispatch node, if it had several.
    fn single_head(&mut self, members: &mut Vec<usize>, predecessors: &[Vec<usize>]) -> usize {
        let is_outside = |node: &usize| members.binary_search(node).is_err();
        let is_entry = |&member: &usize| predecessors[member].iter().any(is_outside);
        let entries: Vec<usize> = members.iter().copied().filter(is_entry).collect();
        if let &[only] = entries.as_slice() {
            return only;
        }
        let head = self.nodes.len();
        for (choice, &entry) in entries.iter().enumerate() {
            for &predecessor in &predecessors[entry] {
                for edge in self.nodes[predecessor].edges.iter_mut().filter(|it| it.target == entry)
                {
                    *edge = Edge { target: head, dispatch: Some(choice as u32) };
                }
            }
        }
        let chosen = (0..entries.len() as u64 - 1).map(|choice| Cases::from_slice(&[choice]));
        self.nodes.push(Node::new(
            GraphNodeKind::Dispatch(chosen.chain([Cases::new()]).collect()),
            entries,
        ));
        members.push(head);
        head
    }

    fn place_nodes(&mut self) {
        let order = self.ordered_from(self.entry, &[]);
        let predecessors = self.predecessors(&order);
        let mut rank = vec![0; self.nodes.len()];
        for (position, &node) in order.iter().enumerate() {
            rank[node] = position;
        }
        // The graph is reducible by now, so one pass over the forward edges finds the dominators.
        let mut dominators = vec![self.entry; self.nodes.len()];
        for &node in &order[1..] {
            let forward = || predecessors[node].iter().copied().filter(|&it| rank[it] < rank[node]);
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    let deeper = if rank[a] > rank[b] { &mut a } else { &mut b };
                    *deeper = dominators[*deeper];
                }
                a
            };
            let dominator = forward().reduce(common).expect("the node is reachable");
            dominators[node] = dominator;
            let loops = &self.nodes[node].loops;
            match self.nodes[dominator].loops.iter().find(|head| !loops.contains(head)) {
                Some(&outermost_left) => self.nodes[outermost_left].after_loop.push(node),
                None if forward().count() > 1 => self.nodes[dominator].after.push(node),
                None => {}
            }
        }
    }
}
