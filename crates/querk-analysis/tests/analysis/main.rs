mod loops;
mod pointers;
mod uniformity;

use querk_analysis::{FunctionFacts, PureFunctions};
use querk_ir::text::parse;
use querk_ir::{Function, Kernel, Op, Value};
use querk_testkit::kernel_of;

/// The last function of the text, with its facts as a kernel.
fn analysed(text: &str, adjust: impl Fn(&mut Kernel)) -> (Function, FunctionFacts) {
    let program = parse(text).unwrap();
    let function = (**program.entry()).clone();
    let mut kernel = kernel_of(&function);
    adjust(&mut kernel);
    let pure = PureFunctions::called_by(&function, &program);
    let facts = FunctionFacts::of(&function, Some(&kernel), &pure);
    (function, facts)
}

/// The tests mark the values that they ask about by storing them. Gives each store, with its
/// pointer and its value.
fn stores(function: &Function) -> Vec<[Value; 3]> {
    let stores = function.values().filter(|(_, inst)| matches!(inst.op, Op::Store(_)));
    stores.map(|(store, _)| [store, function.args(store)[0], function.args(store)[1]]).collect()
}
