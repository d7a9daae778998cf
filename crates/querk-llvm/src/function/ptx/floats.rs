//! PTX's instructions on floats. An `approx` one is the driver's, and `ftz` flushes nothing.

use querk_ir::{BinaryOp, MathOp, Type, Value};

use super::PtxReader;
use super::syntax::{PtxOperand, PtxType, Statement};

impl<'p> PtxReader<'p, '_, '_, '_> {
    pub(super) fn of_floats(
        &mut self,
        statement: &Statement<'p>,
        own: PtxType,
        sources: &[PtxOperand<'p>],
    ) -> Option<Value> {
        let (name, ty) = (statement.name, own.ty);
        let mut args = self.read_all(sources, ty)?;
        if let ("cvt", &[value]) = (name, &args[..]) {
            return self.converted(statement, own, value);
        }
        if !statement.has_only("rn approx full ftz") {
            return None;
        }
        if name == "rcp" {
            let one = self.b().float(ty, 1.0);
            args.insert(0, one);
        }
        let is_rough = ty == Type::F32 && !statement.has("rn");
        let builtin = match (name, &args[..]) {
            ("add" | "sub" | "mul", &[x, y]) => {
                return Some(self.b().binary(BinaryOp::from_name(&format!("f{name}"))?, x, y));
            }
            ("neg", [_]) => return Some(self.b().math(MathOp::FNeg, &args)),
            ("abs", _) => "fabs",
            ("min", _) => "fmin",
            ("max", _) => "fmax",
            ("fma" | "mad", _) => "fma",
            ("div" | "rcp", _) if is_rough => "native_divide",
            ("div" | "rcp", _) => "__rounded_divide",
            ("sqrt", _) if is_rough => "sqrt",
            ("sqrt", _) => "__rounded_sqrt",
            ("rsqrt" | "tanh", _) => name,
            ("ex2", _) => "native_exp2",
            ("lg2", _) => "native_log2",
            ("sin", _) => "native_sin",
            ("cos", _) => "native_cos",
            _ => return None,
        };
        self.builtin(builtin, false, &args, ty)
    }

    fn converted(
        &mut self,
        statement: &Statement<'p>,
        from: PtxType,
        value: Value,
    ) -> Option<Value> {
        let to = statement.types().next()?;
        let modes = [
            ("rn", "rte", "rint"),
            ("rz", "rtz", "trunc"),
            ("rm", "rtn", "floor"),
            ("rp", "rtp", "ceil"),
        ];
        let first = statement.modifiers.first()?;
        let (_, mode, whole) =
            modes.into_iter().find(|it| first.starts_with(it.0)).unwrap_or(modes[0]);
        let saturates = !to.ty.is_float();
        if !statement.has_only("rn rz rm rp rni rzi rmi rpi ftz sat")
            || statement.has("sat") && !saturates
        {
            return None;
        }
        if to.ty == from.ty {
            return if first.ends_with('i') {
                self.builtin(whole, false, &[value], to.ty)
            } else {
                Some(value)
            };
        }
        let names = if saturates {
            ["char", "short", "int", "long"]
        } else {
            ["", "half", "float", "double"]
        };
        let sign = if saturates && !to.is_signed { "u" } else { "" };
        let target = names[to.ty.bytes(0).ilog2() as usize];
        let builtin =
            format!("convert_{sign}{target}{}_{mode}", if saturates { "_sat" } else { "" });
        self.builtin(&builtin, from.is_signed, &[value], to.ty)
    }
}
