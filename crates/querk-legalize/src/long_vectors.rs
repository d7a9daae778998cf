//! Splits vectors of 8 and 16 lanes into vectors of four.

use std::borrow::Cow;
use std::sync::Arc;

use querk_ir::{
    Access, Builder, ConvertOp, Function, Global, Label, Op, Program, Rebuild, Rewrite, Signature,
    Space, Symbol, Type, Value, Values, index_of,
};
use querk_opt::verified;
use smallvec::SmallVec;

/// The longest vector that Vulkan has.
const PIECE_LANES: u8 = 4;

fn is_long(ty: Type) -> bool {
    ty.lanes() > PIECE_LANES
}

pub(crate) fn piece_count(ty: Type) -> usize {
    ty.lanes().div_ceil(PIECE_LANES).into()
}

fn piece_type(ty: Type) -> Type {
    if is_long(ty) { ty.with_lanes(PIECE_LANES) } else { ty }
}

/// A function has one result, so it leaves a long one in this private variable.
fn result_variable(function: &Symbol) -> Symbol {
    format!("{function}.result").into()
}

pub(crate) fn split(program: &Program) -> Cow<'_, Program> {
    let mut split = Cow::Borrowed(program);
    for (name, function) in &program.functions {
        let result = function.signature.result;
        if is_long(result) {
            let size = result.bytes(0);
            let global = Global {
                space: Space::Private,
                size,
                align: size,
                bytes: None,
                relocations: vec![],
            };
            split.to_mut().globals.insert(result_variable(name), Arc::new(global));
        }
        if is_long(result) || function.values().any(|(_, inst)| is_long(inst.ty)) {
            split.to_mut().functions[name] = Arc::new(split_function(function));
        }
    }
    split
}

fn split_function(function: &Function) -> Function {
    let result = Some(function.signature.result).filter(|&ty| !is_long(ty)).unwrap_or(Type::Void);
    let signature = Signature { result, ..function.signature.clone() };
    let mut builder = Builder::with_capacity(signature, function.size() * 2);
    let mut cx = Rebuild::new(function, &mut builder, None);
    let mut splitter = VectorSplitter { pieces: vec![Pieces::new(); function.size()] };
    for &param in function.params() {
        let ty = function.ty(param);
        let pieces = (0..piece_count(ty)).map(|_| cx.to.param(piece_type(ty))).collect();
        splitter.bind(&mut cx, param, pieces);
    }
    cx.run(&mut splitter);
    verified("splitting vectors", builder.finish())
}

type Pieces = SmallVec<[Value; 4]>;

struct VectorSplitter {
    /// The new form of each long vector.
    pieces: Vec<Pieces>,
}

impl VectorSplitter {
    fn bind(&mut self, cx: &mut Rebuild<'_>, old: Value, pieces: Pieces) {
        match *pieces {
            [only] => cx.bind(old, only),
            _ => self.pieces[index_of(old)] = pieces,
        }
    }

    fn get(&mut self, cx: &mut Rebuild<'_>, old: Value) -> Pieces {
        if !is_long(cx.from.ty(old)) {
            return Pieces::from_slice(&[cx.value(old)]);
        }
        if self.pieces[index_of(old)].is_empty() {
            self.inst(cx, old);
        }
        self.pieces[index_of(old)].clone()
    }

    fn flat_args(&mut self, cx: &mut Rebuild<'_>, value: Value) -> Values {
        cx.from.args(value).iter().flat_map(|&arg| self.get(cx, arg)).collect()
    }

    fn lane_wise(&mut self, cx: &mut Rebuild<'_>, value: Value) -> Pieces {
        let (op, ty) = (cx.from.op(value), cx.from.ty(value));
        let args: Vec<Pieces> = cx.from.args(value).iter().map(|&arg| self.get(cx, arg)).collect();
        let piece = |at: usize| {
            // A select's scalar condition serves every piece.
            let args: Values = args.iter().map(|arg| arg[at % arg.len()]).collect();
            cx.to.inst(op, piece_type(ty), &args)
        };
        (0..piece_count(ty)).map(piece).collect()
    }
}

fn piece_offsets(ty: Type) -> impl Iterator<Item = u32> {
    (0..ty.bytes(0)).step_by(piece_type(ty).bytes(0) as usize)
}

fn load(builder: &mut Builder, ty: Type, pointer: Value, access: Access) -> Pieces {
    let piece = |offset: u32| {
        let pointer = builder.ptr_offset(pointer, offset.into());
        builder.load(piece_type(ty), pointer, access.at(offset))
    };
    piece_offsets(ty).map(piece).collect()
}

fn store(builder: &mut Builder, ty: Type, pointer: Value, pieces: &[Value], access: Access) {
    for (offset, &piece) in piece_offsets(ty).zip(pieces) {
        let pointer = builder.ptr_offset(pointer, offset.into());
        builder.store(pointer, piece, access.at(offset));
    }
}

fn result_pointer(builder: &mut Builder, function: &Symbol) -> Value {
    builder.global(&result_variable(function), Type::Ptr(Space::Private))
}

impl Rewrite for VectorSplitter {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let from = cx.from;
        let (ty, old_args) = (from.ty(value), from.args(value));
        if !is_long(ty) && !old_args.iter().any(|&arg| is_long(from.ty(arg))) {
            cx.copy(value);
            return;
        }
        let args = self.flat_args(cx, value);
        let pieces = match cx.op(value) {
            Op::Vector => {
                args.chunks(PIECE_LANES.into()).map(|lanes| cx.to.vector(lanes)).collect()
            }
            Op::Extract(lane) => {
                let piece = args[usize::from(lane / PIECE_LANES)];
                Pieces::from_slice(&[cx.to.extract(piece, lane % PIECE_LANES)])
            }
            Op::Convert(ConvertOp::Bitcast) if from.ty(old_args[0]).lanes() != ty.lanes() => {
                piece_offsets(ty).map(|offset| cx.to.slice(&args, offset, piece_type(ty))).collect()
            }
            Op::Load(access) => load(cx.to, ty, args[0], access),
            Op::Store(access) => {
                return store(cx.to, from.ty(old_args[1]), args[0], &args[1..], access);
            }
            Op::Return => {
                let (ty, pointer) = (from.signature.result, result_pointer(cx.to, from.name()));
                store(cx.to, ty, pointer, &args, Access::aligned(ty.bytes(0)));
                return cx.to.ret(None);
            }
            op @ Op::Call(callee) if is_long(ty) => {
                cx.to.inst(op, Type::Void, &args);
                let pointer = result_pointer(cx.to, &cx.to.symbol(callee).clone());
                load(cx.to, ty, pointer, Access::aligned(ty.bytes(0)))
            }
            op @ Op::Call(_) => Pieces::from_slice(&[cx.to.inst(op, ty, &args)]),
            _ => self.lane_wise(cx, value),
        };
        self.bind(cx, value, pieces);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        self.flat_args(cx, jump)
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, mut values: &[Value]) {
        for &param in cx.from.label_params(label) {
            let (pieces, rest) = values.split_at(piece_count(cx.from.ty(param)));
            self.bind(cx, param, pieces.into());
            values = rest;
        }
    }
}
