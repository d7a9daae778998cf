//! How constructs nest, and which jumps go to each label.

use querk_ir::{Construct, Function, Label, Op, Value, ValueList, index_of};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    /// For each instruction that stands in a region of a construct: the two of them.
    parents: Vec<Option<(Value, ValueList)>>,
    /// For each label's parameter, the label and the position.
    params: Vec<Option<(Label, u32)>>,
    owners: Vec<Option<Value>>,
    jumps: Vec<SmallVec<[Value; 2]>>,
}

impl Tree {
    pub fn of(function: &Function) -> Tree {
        let mut tree = Tree {
            parents: vec![None; function.size()],
            params: vec![None; function.size()],
            owners: vec![None; function.label_count()],
            jumps: vec![SmallVec::new(); function.label_count()],
        };
        for (value, inst) in function.values() {
            match inst.op {
                Op::Jump(label) => tree.jumps[index_of(label)].push(value),
                Op::Construct(id) => tree.add_construct(function, value, function.construct(id)),
                _ => {}
            }
        }
        tree
    }

    fn add_construct(&mut self, function: &Function, value: Value, construct: &Construct) {
        for region in construct.regions() {
            for &inner in function.list(region) {
                self.parents[index_of(inner)] = Some((value, region));
            }
        }
        for label in function.labels_of(construct) {
            self.owners[index_of(label)] = Some(value);
            for (position, &param) in function.label_params(label).iter().enumerate() {
                self.params[index_of(param)] = Some((label, position as u32));
            }
        }
    }

    /// The construct directly around an instruction, and the region of it that holds that.
    pub fn parent(&self, value: Value) -> Option<(Value, ValueList)> {
        self.parents[index_of(value)]
    }

    /// The constructs around an instruction, innermost first.
    pub fn ancestors(&self, value: Value) -> impl Iterator<Item = Value> {
        let parent = |value: Value| self.parent(value).map(|(construct, _)| construct);
        std::iter::successors(parent(value), move |&construct| parent(construct))
    }

    pub fn region_of(&self, function: &Function, value: Value) -> ValueList {
        self.parent(value).map_or(function.body(), |(_, region)| region)
    }

    /// The construct that a label belongs to.
    pub fn owner(&self, label: Label) -> Value {
        self.owners[index_of(label)].expect("every label has a construct")
    }

    pub fn jumps_to(&self, label: Label) -> &[Value] {
        &self.jumps[index_of(label)]
    }

    /// The label that has `param`, and its position there.
    pub fn label_of(&self, param: Value) -> Option<(Label, usize)> {
        self.params[index_of(param)].map(|(label, position)| (label, position as usize))
    }

    /// What each jump sends to a label's parameter. Nothing, for any other value.
    pub fn incoming(&self, function: &Function, param: Value) -> impl Iterator<Item = Value> {
        self.label_of(param).into_iter().flat_map(move |(label, position)| {
            self.jumps_to(label).iter().map(move |&jump| function.args(jump)[position])
        })
    }

    /// The last instruction within `value`: itself, unless it is a construct.
    pub fn end_of(function: &Function, value: Value) -> Value {
        let Op::Construct(id) = function.op(value) else { return value };
        let regions = function.construct(id).regions();
        function.terminator(*regions.last().expect("a construct has a region"))
    }

    /// `value`, and all that is within it.
    pub fn span(function: &Function, value: Value) -> impl Iterator<Item = Value> + use<> {
        std::iter::once(value).chain(function.values_between(value, Tree::end_of(function, value)))
    }

    /// Whether `value`, within `construct`, goes anywhere but to the labels of that or of what
    /// it holds.
    pub fn escapes(&self, function: &Function, value: Value, construct: Value) -> bool {
        match function.op(value) {
            Op::Jump(label) => self.owner(label) < construct,
            op => op == Op::Return,
        }
    }
}
