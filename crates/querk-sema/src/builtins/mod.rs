//! The signatures of the built-in functions. A name's overloads are spelled out the first time
//! that a database meets it.

mod conversion;
mod extensions;
mod forms;
mod images;
mod table;

use std::sync::Mutex;

use querk_base::{Db, Feature, LanguageOptions, Standard};
use querk_syntax::Name;
use querk_syntax::ast::AddressSpace;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use self::conversion::{Conversion, Rounding};
pub use self::forms::{BuiltinForm, forms};
use self::table::{Family, SignaturePattern, TABLE};
use crate::table::{SemanticTables, lock};
use crate::tree::{CallTarget, Callee, ParamTypes};
use crate::types::{QualType, Scalar, Type};

/// The options that decide which overloads exist.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Profile {
    pointer_bits: u8,
    fp16: bool,
    fp64: bool,
    is_cl2: bool,
    generic_space: bool,
    images: bool,
    read_write_images: bool,
    work_group_functions: bool,
    arm_dot_product: bool,
}

/// Parameter types and a result.
type Shape = (ParamTypes, Type);

#[derive(Default)]
pub(crate) struct OverloadTable {
    lists: boxcar::Vec<Box<[Callee]>>,
    indices: Mutex<FxHashMap<(Name, Profile), usize>>,
}

/// Every overload of `name`, and none if it is not a built-in. `printf`, `as_*` and `to_*` take any type,
/// so the checker knows them itself.
pub fn overloads<'db>(db: &'db dyn Db, name: Name, options: &LanguageOptions) -> &'db [Callee] {
    let (table, profile) = (&SemanticTables::of(db).overloads, Profile::new(options));
    let index = *lock(&table.indices).entry((name, profile)).or_insert_with(|| {
        let target = CallTarget::Builtin(name);
        let callee = |(params, result): Shape| Callee { target, params, result };
        table.lists.push(profile.shapes(db, name.text(db)).into_iter().map(callee).collect())
    });
    &table.lists[index]
}

/// The space that `to_global` and its kin give a pointer into.
pub(crate) fn cast_space(name: &str) -> Option<AddressSpace> {
    match name {
        "to_global" => Some(AddressSpace::Global),
        "to_local" => Some(AddressSpace::Local),
        "to_private" => Some(AddressSpace::Private),
        _ => None,
    }
}

/// The name of every function of OpenCL C that has [`overloads`] under some options, in sorted order.
pub fn names(db: &dyn Db) -> Vec<Name> {
    let options =
        LanguageOptions { standard: Standard::Cl30, arm_dot_product: true, ..Default::default() };
    let expand = |patterns: Vec<String>, mark: char, choices: &[&str]| -> Vec<String> {
        let spellings = |pattern: &String| -> Vec<String> {
            let choices = if pattern.contains(mark) { choices } else { &[""] };
            choices.iter().map(|choice| pattern.replace(mark, choice)).collect()
        };
        patterns.iter().flat_map(spellings).collect()
    };
    let conversions = table::NUMBERS.iter().flat_map(|element| {
        ["", "_sat"].map(|saturation| format!("convert_{}#{saturation}~", element.name()))
    });
    let listed =
        Profile::new(&options).families().map(|family| family.names).chain([images::NAMES]);
    let public = listed.flat_map(str::split_whitespace).filter(|name| !name.starts_with("__"));
    let patterns = public.map(str::to_owned).chain(conversions);
    let patterns = expand(patterns.collect(), '#', &["", "2", "3", "4", "8", "16"]);
    let mut spellings = expand(patterns, '~', &["", "_rte", "_rtz", "_rtp", "_rtn"]);
    spellings.sort();
    spellings.dedup();
    let names = spellings.iter().map(|spelling| Name::new(db, spelling));
    names.filter(|&name| !overloads(db, name, &options).is_empty()).collect()
}

impl Profile {
    fn new(options: &LanguageOptions) -> Profile {
        Profile {
            pointer_bits: options.pointer_bits,
            fp16: options.fp16,
            fp64: options.fp64,
            is_cl2: options.is_cl2(),
            generic_space: options.has(Feature::GenericSpace),
            images: options.images,
            read_write_images: options.has(Feature::ReadWriteImages),
            work_group_functions: options.has(Feature::WorkGroupFunctions),
            arm_dot_product: options.arm_dot_product,
        }
    }

    fn families(self) -> impl Iterator<Item = &'static Family> {
        let tables = [
            (true, TABLE),
            (true, extensions::ROUNDED),
            (true, extensions::SUB_GROUP),
            (true, extensions::DOT_PRODUCT),
            (self.is_cl2, extensions::CL2),
            (self.generic_space, extensions::GENERIC_SPACE),
            (self.work_group_functions, extensions::WORK_GROUP),
            (self.arm_dot_product, extensions::ARM_DOT_PRODUCT),
        ];
        tables.into_iter().filter(|&(is_offered, _)| is_offered).flat_map(|(_, table)| table)
    }

    fn has(self, element: Scalar) -> bool {
        match element {
            Scalar::Half => self.fp16,
            Scalar::Double => self.fp64,
            _ => true,
        }
    }

    fn size_type(self) -> Type {
        Type::scalar(if self.pointer_bits == 64 { Scalar::ULong } else { Scalar::UInt })
    }

    fn shapes(self, db: &dyn Db, name: &str) -> Vec<Shape> {
        if let Some(Conversion { target, .. }) = Conversion::parse(name) {
            let Some((_, lanes)) = target.numeric().filter(|&(element, _)| self.has(element))
            else {
                return Vec::new();
            };
            let sources = table::NUMBERS.iter().filter(|&&element| self.has(element));
            return sources
                .map(|&element| (smallvec![Type::vector(element, lanes)], target))
                .collect();
        }

        let mut shapes = images::shapes(db, name, self);
        for family in self.families() {
            let lane_counts = lanes_for(family, name);
            if lane_counts.is_empty() {
                continue;
            }
            let signatures: Vec<_> =
                family.signatures.split(' ').map(SignaturePattern::parse).collect();
            for &lanes in lane_counts {
                for &element in family.elements.iter().filter(|&&element| self.has(element)) {
                    // For a scalar, `T(T,S)` repeats `T(T,T)`.
                    let start = shapes.len();
                    for signature in &signatures {
                        for shape in self.instantiate(db, signature, element, lanes) {
                            if !shapes[start..].contains(&shape) {
                                shapes.push(shape);
                            }
                        }
                    }
                }
            }
        }
        shapes
    }

    /// One shape for each address space that the signature's pointers may be in.
    fn instantiate(
        self,
        db: &dyn Db,
        signature: &SignaturePattern,
        element: Scalar,
        lanes: u8,
    ) -> SmallVec<[Shape; 1]> {
        let SignaturePattern { result, params } = signature;
        let result = self.resolve(db, result, element, lanes);
        let mut shapes = SmallVec::from_buf([(ParamTypes::new(), result)]);
        for (prefix, pointee) in params {
            let ty = self.resolve(db, pointee, element, lanes);
            if prefix.is_empty() {
                shapes.iter_mut().for_each(|(params, _)| params.push(ty));
                continue;
            }
            let pointers = self.pointers(db, prefix, ty);
            let extend = |(params, result): Shape| {
                let with =
                    move |&pointer| (params.iter().copied().chain([pointer]).collect(), result);
                pointers.iter().map(with)
            };
            shapes = shapes.into_iter().flat_map(extend).collect();
        }
        shapes
    }

    fn pointers(self, db: &dyn Db, prefix: &str, ty: Type) -> SmallVec<[Type; 5]> {
        let pointee = QualType {
            is_const: prefix.contains('K'),
            is_volatile: prefix.contains('V'),
            ..ty.into()
        };
        let spaces = [
            (prefix.contains('g'), AddressSpace::Global),
            (prefix.contains('l'), AddressSpace::Local),
            (prefix.contains('c'), AddressSpace::Constant),
            (prefix.contains('p'), AddressSpace::Private),
            (prefix.contains(['p', 'n']) && self.generic_space, AddressSpace::Generic),
        ];
        let spaces = spaces.into_iter().filter(|&(is_offered, _)| is_offered);
        spaces
            .map(|(_, space)| Type::pointer(db, pointee.in_space(space), self.pointer_bits))
            .collect()
    }

    /// A type in the notation of [`table`].
    fn resolve(self, db: &dyn Db, word: &str, element: Scalar, lanes: u8) -> Type {
        match word {
            "T" => Type::vector(element, lanes),
            "S" => Type::scalar(element),
            "I" => Type::vector(Scalar::Int, lanes),
            "U" => Type::vector(element.unsigned(), lanes),
            "G" => Type::vector(element.signed(), lanes),
            "R" if lanes == 1 => Type::INT,
            "R" => Type::vector(element.signed(), lanes),
            "W" => Type::vector(Scalar::ALL[element as usize + 2], lanes),
            "T2" | "T4" | "T8" | "T16" => Type::vector(element, word[1..].parse().unwrap_or(1)),
            "A" => Type::atomic(db, element),
            "order" | "scope" => Type::scalar(Scalar::UInt),
            "void" => Type::VOID,
            "size" => self.size_type(),
            "event" => Type::EVENT,
            _ => Type::from_name(word).expect("the table names only known types"),
        }
    }
}

/// The lane counts that `family` has under `name`.
fn lanes_for(family: &Family, name: &str) -> &'static [u8] {
    if !family.may_have(name) {
        return &[];
    }
    for pattern in family.names.split(' ') {
        if pattern == name {
            return family.lanes;
        }
        let Some((stem, rounds)) = pattern.split_once('#') else { continue };
        let name = if rounds == "~" { Rounding::split_suffix(name).0 } else { name };
        let Some(count) = name.strip_prefix(stem) else { continue };
        let spelled = |lanes: u8| if lanes == 1 { String::new() } else { lanes.to_string() };
        if let Some(lanes) = family.lanes.iter().find(|&&lanes| spelled(lanes) == count) {
            return std::slice::from_ref(lanes);
        }
    }
    &[]
}
