//! The record that defines an op, and the methods that fill one in.
//!
//! Groups and attributes have upstream's names and order, since the generic form shows them.

use std::borrow::Cow;

use super::{AttrRule, Flows, OpKind, TypeRule};
use crate::analysis::SymbolTables;
use crate::syntax::{Format, Hooks, ParseHook, PrintHook};
use crate::{Attr, Context, Ir, Op, Result, Type};

pub struct OpDef {
    pub kind: OpKind,
    pub traits: Traits,
    pub operands: Vec<ValueGroup>,
    pub results: Vec<ValueGroup>,
    /// The op's own attributes, which the generic form shows as properties.
    pub attributes: Vec<AttrSpec>,
    pub regions: Vec<RegionSpec>,
    pub successors: Vec<(&'static str, Arity)>,
    pub relations: Vec<Relation>,
    /// The ops that this one may stand directly inside; any, if empty.
    pub parents: &'static [OpKind],
    /// The custom syntax, in the notation of MLIR's declarative assembly format.
    pub format: Option<Format>,
    /// The custom syntax of an op that no format can describe.
    pub syntax: Option<Hooks>,
    /// What `custom<Name>(...)` in the format does, by name.
    pub directives: Vec<(&'static str, Hooks)>,
    /// The dialect whose prefix the ops directly inside may leave out; empty for none.
    pub default_dialect: &'static str,
    /// Older names of attributes, each with today's.
    pub renamed_attrs: Vec<(&'static str, &'static str)>,
    pub result_names: ResultNames,
    /// What the printer calls the arguments of its entry blocks.
    pub argument_names: Option<NameHook>,
    /// Rules beyond those above. It runs once they hold, for this op and for all ops inside it.
    pub verify: Option<fn(&Ir, Op) -> Result<()>>,
    /// Rules about the symbols that the op names. It runs once every op has passed its other rules.
    pub verify_symbols: Option<SymbolCheck>,
    /// How a branch or an op with regions hands values on; see [`Ir::flows`].
    pub flows: Option<fn(&Ir, Op) -> Flows>,
    /// What the op does when it runs.
    pub evaluator: Option<crate::interpret::Evaluator>,
}

pub type SymbolCheck = fn(&Ir, Op, &SymbolTables) -> Result<()>;

/// What the printer calls the results of an op.
#[derive(Clone, Copy)]
pub enum ResultNames {
    Numbered,
    /// The name of the first result.
    Fixed(&'static str),
    Computed(NameHook),
}

/// Gives the name of the result or argument at a position, without the `%`.
pub type NameHook = fn(&Ir, Op, usize) -> Option<Cow<'static, str>>;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        const TERMINATOR = 1;
        /// Has no effect on memory or the world, apart from the ops in its regions: unused, it can go.
        const PURE = 1 << 1;
        /// Gives its attribute `value`.
        const CONSTANT = 1 << 2;
        /// Works on scalars, and on vectors and tensors of them element by element.
        const ELEMENTWISE = 1 << 3;
        /// Has the attribute [`crate::ir::SEGMENT_SIZES`].
        const SEGMENTED = 1 << 4;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 5;
        /// Defines the symbol in its attribute `sym_name`.
        const SYMBOL = 1 << 6;
        const SYMBOL_TABLE = 1 << 7;
        /// Has a `function_type`, which its entry block follows.
        const FUNCTION = 1 << 8;
        /// In its regions a use may come before its definition.
        const GRAPH_REGIONS = 1 << 9;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 10;
        /// Its regions may run many times for one run of the op.
        const REPEATS = 1 << 11;
        /// Those runs may overlap in time.
        const PARALLEL = 1 << 12;
        /// Stack allocations inside it end when its region does.
        const ALLOCATION_SCOPE = 1 << 13;
        /// Values defined directly in its regions are affine symbols.
        const AFFINE_SCOPE = 1 << 14;
        /// Its effects on memory are not all listed on its operands and results, as for a call.
        const UNKNOWN_EFFECTS = 1 << 15;
    }

    /// What an op does with the memrefs, pointers or tokens in one group of operands or results. A memref in an operand
    /// group that lists none, and that control flow does not hand on, may be read, written and kept.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u16 {
        const READ = 1;
        const WRITE = 1 << 1;
        const FREE = 1 << 2;
        /// The result is new memory on the heap.
        const ALLOCATE = 1 << 3;
        /// The result is new memory on the stack.
        const ALLOCATE_STACK = 1 << 4;
        /// The op's result with the same number is a view of this operand.
        const VIEWED = 1 << 5;
        /// Only its sizes or its identity are looked at.
        const INSPECTED = 1 << 6;
        /// The op's results lead to its memory without being views of it: an address, or a descriptor.
        const EXPOSED = 1 << 7;
        /// It, or what it holds, is put into the memory that the op writes.
        const STORED = 1 << 8;
        /// If this group is not empty, the op and its regions go on until the group's last token or tag is awaited.
        const SIGNALS = 1 << 9;
        /// The op starts only when the work behind these tokens or tags is done.
        const AWAITED = 1 << 10;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

pub struct ValueGroup {
    pub name: &'static str,
    pub arity: Arity,
    pub rule: TypeRule,
    pub effects: Effects,
}

pub struct AttrSpec {
    pub name: &'static str,
    pub rule: AttrRule,
    /// An attribute that has a default is not required, and may simply be absent.
    pub is_required: bool,
    /// The value that its absence stands for.
    pub default: Option<fn(&Context) -> Attr>,
}

pub struct RegionSpec {
    pub name: &'static str,
    pub shape: RegionShape,
    /// The op that must end its blocks. Custom syntax may leave it out when it has no operands.
    pub implicit_terminator: Option<OpKind>,
    /// Whether this stands for any number of regions; only the last may.
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionShape {
    Any,
    OneBlock,
    AtMostOneBlock,
}

/// A tie between the types of named operand groups, result groups and typed attributes. The verifier checks
/// it, and the parser and the generators use it to infer one type from another.
pub enum Relation {
    Same(&'static [&'static str]),
    /// The type of `to` is `derive` of the type of `from`. `description` completes "must be ...".
    Derived {
        from: &'static str,
        to: &'static str,
        description: &'static str,
        derive: fn(&Context, Type) -> Option<Type>,
    },
}

impl OpDef {
    pub fn new(kind: OpKind) -> Self {
        Self {
            kind,
            traits: if kind == OpKind::Opaque { Traits::UNKNOWN_EFFECTS } else { Traits::empty() },
            operands: Vec::new(),
            results: Vec::new(),
            attributes: Vec::new(),
            regions: Vec::new(),
            successors: Vec::new(),
            relations: Vec::new(),
            parents: &[],
            format: None,
            syntax: None,
            directives: Vec::new(),
            default_dialect: "",
            renamed_attrs: Vec::new(),
            result_names: ResultNames::Numbered,
            argument_names: None,
            verify: None,
            verify_symbols: None,
            flows: None,
            evaluator: None,
        }
    }

    pub fn traits(mut self, traits: Traits) -> Self {
        self.traits |= traits;
        self
    }

    pub fn operand(self, name: &'static str, rule: TypeRule) -> Self {
        self.operand_group(name, Arity::One, rule)
    }

    pub fn optional_operand(self, name: &'static str, rule: TypeRule) -> Self {
        self.operand_group(name, Arity::Optional, rule)
    }

    pub fn operands(self, name: &'static str, rule: TypeRule) -> Self {
        self.operand_group(name, Arity::Variadic, rule)
    }

    pub fn result(self, name: &'static str, rule: TypeRule) -> Self {
        self.result_group(name, Arity::One, rule)
    }

    pub fn optional_result(self, name: &'static str, rule: TypeRule) -> Self {
        self.result_group(name, Arity::Optional, rule)
    }

    pub fn results(self, name: &'static str, rule: TypeRule) -> Self {
        self.result_group(name, Arity::Variadic, rule)
    }

    /// Adds effects on the operand or result group `name`, which is already in the record.
    pub fn effects(mut self, name: &str, effects: Effects) -> Self {
        for group in self.operands.iter_mut().chain(&mut self.results).filter(|group| group.name == name) {
            group.effects |= effects;
        }
        self
    }

    pub fn attr(mut self, name: &'static str, rule: AttrRule) -> Self {
        self.attributes.push(AttrSpec { name, rule, is_required: true, default: None });
        self
    }

    pub fn optional_attr(mut self, name: &'static str, rule: AttrRule) -> Self {
        self.attributes.push(AttrSpec { name, rule, is_required: false, default: None });
        self
    }

    /// An optional attribute that the parser drops when it equals `default`.
    pub fn default_attr(mut self, name: &'static str, rule: AttrRule, default: fn(&Context) -> Attr) -> Self {
        self.attributes.push(AttrSpec { name, rule, is_required: false, default: Some(default) });
        self
    }

    /// Reads the attribute `old`, from an earlier MLIR, as `new`.
    pub fn renamed_attr(mut self, old: &'static str, new: &'static str) -> Self {
        self.renamed_attrs.push((old, new));
        self
    }

    pub fn region(
        mut self,
        name: &'static str,
        shape: RegionShape,
        implicit_terminator: Option<OpKind>,
    ) -> Self {
        self.regions.push(RegionSpec { name, shape, implicit_terminator, is_variadic: false });
        self
    }

    pub fn regions(
        mut self,
        name: &'static str,
        shape: RegionShape,
        implicit_terminator: Option<OpKind>,
    ) -> Self {
        self.regions.push(RegionSpec { name, shape, implicit_terminator, is_variadic: true });
        self
    }

    pub fn successor(mut self, name: &'static str, arity: Arity) -> Self {
        self.successors.push((name, arity));
        self
    }

    pub fn same_type(mut self, names: &'static [&'static str]) -> Self {
        self.relations.push(Relation::Same(names));
        self
    }

    pub fn derived_type(
        mut self,
        to: &'static str,
        description: &'static str,
        from: &'static str,
        derive: fn(&Context, Type) -> Option<Type>,
    ) -> Self {
        self.relations.push(Relation::Derived { from, to, description, derive });
        self
    }

    /// `element` has the element type of `container`.
    pub fn element_of(self, element: &'static str, container: &'static str) -> Self {
        self.derived_type(element, "the element type", container, Context::element_type)
    }

    pub fn inside(self, parents: &'static [OpKind]) -> Self {
        Self { parents, ..self }
    }

    pub fn format(self, format: &'static str) -> Self {
        Self { format: Some(Format::new(format)), ..self }
    }

    pub fn syntax(self, parse: ParseHook, print: PrintHook) -> Self {
        Self { syntax: Some(Hooks { parse, print }), ..self }
    }

    pub fn directive(mut self, name: &'static str, parse: ParseHook, print: PrintHook) -> Self {
        self.directives.push((name, Hooks { parse, print }));
        self
    }

    pub fn default_dialect(self, default_dialect: &'static str) -> Self {
        Self { default_dialect, ..self }
    }

    pub fn result_name(self, name: &'static str) -> Self {
        Self { result_names: ResultNames::Fixed(name), ..self }
    }

    pub fn argument_names(self, hook: NameHook) -> Self {
        Self { argument_names: Some(hook), ..self }
    }

    pub fn result_names(self, hook: NameHook) -> Self {
        Self { result_names: ResultNames::Computed(hook), ..self }
    }

    pub fn verify(self, hook: fn(&Ir, Op) -> Result<()>) -> Self {
        Self { verify: Some(hook), ..self }
    }

    pub fn verify_symbols(self, hook: SymbolCheck) -> Self {
        Self { verify_symbols: Some(hook), ..self }
    }

    pub fn flows(self, hook: fn(&Ir, Op) -> Flows) -> Self {
        Self { flows: Some(hook), ..self }
    }

    fn operand_group(mut self, name: &'static str, arity: Arity, rule: TypeRule) -> Self {
        self.operands.push(ValueGroup { name, arity, rule, effects: Effects::empty() });
        self
    }

    fn result_group(mut self, name: &'static str, arity: Arity, rule: TypeRule) -> Self {
        self.results.push(ValueGroup { name, arity, rule, effects: Effects::empty() });
        self
    }
}
