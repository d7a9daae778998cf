//! Builds the constructs that a plan describes, around the code of its blocks.

use querk_ir::{Builder, Label, Value};

use super::plan::{PlanNode, PlannedArm};

pub(crate) trait BlockReader {
    type Error;

    fn output(&mut self) -> &mut Builder;

    /// Adds a block's code, and gives the operand of its branch if it has one.
    fn read_block(&mut self, block: usize) -> Result<Option<Value>, Self::Error>;
}

pub(crate) fn build<R: BlockReader>(
    nodes: &[PlanNode],
    block_count: usize,
    reader: &mut R,
) -> Result<(), R::Error> {
    Regions { reader, labels: vec![None; block_count] }.nodes(nodes)
}

struct Regions<'r, R> {
    reader: &'r mut R,
    /// For each block that a jump may go to, the label that stands for it.
    labels: Vec<Option<Label>>,
}

impl<R: BlockReader> Regions<'_, R> {
    fn b(&mut self) -> &mut Builder {
        self.reader.output()
    }

    fn nodes(&mut self, nodes: &[PlanNode]) -> Result<(), R::Error> {
        let mut operand = None;
        for node in nodes {
            if !self.b().is_reachable() {
                break;
            }
            match node {
                &PlanNode::Code(block) => operand = self.reader.read_block(block)?,
                &PlanNode::Jump(block) => {
                    let label = self.labels[block].expect("its construct is open");
                    self.b().jump(label, &[])
                }
                PlanNode::If { arms: [then, otherwise] } => {
                    self.b().begin_if(operand.expect("its block comes just before"));
                    self.nodes(then)?;
                    self.b().begin_else();
                    self.nodes(otherwise)?;
                    self.b().end();
                }
                PlanNode::Switch { exit, arms } => {
                    self.switch(operand.expect("its block comes just before"), *exit, arms)?
                }
                PlanNode::Block { exit, body } => {
                    self.labels[*exit] = Some(self.b().begin_block());
                    self.nodes(body)?;
                    self.b().end();
                }
                PlanNode::Loop { exit, next, unroll, body, continuing } => {
                    let (labels, _) = self.b().begin_loop(&[], *unroll);
                    self.labels[*exit] = Some(labels.exit);
                    next.iter().for_each(|&next| self.labels[next] = Some(labels.next));
                    self.nodes(body)?;
                    self.b().begin_continuing();
                    self.nodes(continuing)?;
                    self.b().repeat(&[]);
                    self.b().end();
                }
            }
        }
        Ok(())
    }

    fn switch(
        &mut self,
        selector: Value,
        exit: usize,
        arms: &[PlannedArm],
    ) -> Result<(), R::Error> {
        // The cases of a narrow signed selector are written with their sign extended.
        let mask = self.b().ty(selector).scalar().mask();
        let cases = arms.iter().map(|arm| arm.cases.iter().map(|case| case & mask).collect());
        self.labels[exit] = Some(self.b().begin_switch(selector, cases));
        for arm in arms {
            self.b().begin_arm(&[]);
            self.nodes(&arm.body)?;
            if arm.falls {
                self.b().fall_through(&[]);
            }
        }
        self.b().end();
        Ok(())
    }
}
