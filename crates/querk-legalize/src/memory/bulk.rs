//! Copying and clearing runs of bytes.

use querk_ir::{Access, BinaryOp, Builder, CompareOp, Rebuild, Type, Unroll, Value};

use super::Lowering;

/// Up to this many steps are written out, so that drivers see constant indices.
const UNROLLED_STEPS: u32 = 32;

impl Lowering<'_, '_> {
    pub(super) fn copy(&mut self, cx: &mut Rebuild<'_>, copy: Value, size: u32, access: Access) {
        let &[to, from] = cx.from.args(copy) else { unreachable!("a copy has two operands") };
        let ty = access.transfer_type(size);
        let step = ty.bytes(0);
        self.dispatch(cx, to, Type::Void, |this, cx, to| {
            this.dispatch(cx, from, Type::Void, |this, cx, from| {
                for_each_step(cx.to, size / step, |builder, count| {
                    let [to, from] = [to, from].map(|place| place.stepped(builder, count, step));
                    let value = this.read(builder, from, ty, access.at(step));
                    this.write(builder, to, value, access.at(step));
                });
                None
            })
        });
    }

    pub(super) fn zero(&mut self, cx: &mut Rebuild<'_>, zero: Value, size: u32, access: Access) {
        self.dispatch(cx, cx.from.args(zero)[0], Type::Void, |this, cx, place| {
            let element = this.plan.units[place.object.index()].element();
            let align = u32::from(access.align).max(1 << place.granule);
            let by_element =
                this.is_private(place.object) && (align | size).is_multiple_of(element.bytes(0));
            let ty = if by_element { element } else { access.transfer_type(size) };
            let step = ty.bytes(0);
            let value = cx.to.int(ty, 0);
            for_each_step(cx.to, size / step, |builder, count| {
                let place = place.stepped(builder, count, step);
                this.write(builder, place, value, Access { align: step as u16, ..access });
            });
            None
        });
    }
}

fn for_each_step(builder: &mut Builder, steps: u32, mut body: impl FnMut(&mut Builder, Value)) {
    if steps <= UNROLLED_STEPS {
        for step in 0..steps {
            let step = builder.i32(step);
            body(builder, step);
        }
        return;
    }
    let first = builder.i32(0);
    let (labels, params) = builder.begin_loop(&[first], Unroll::Unspecified);
    let step = params[0];
    let is_done = builder.compare_const(CompareOp::Eq, step, steps.into());
    builder.jump_if(is_done, labels.exit, &[]);
    body(builder, step);
    builder.begin_continuing();
    let next = builder.binary_const(BinaryOp::Add, step, 1);
    builder.repeat(&[next]);
    builder.end();
}
