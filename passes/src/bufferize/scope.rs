//! Which ops the pass converts to buffers, and what part each plays. All other ops *stay*: they keep their
//! tensors, between `to_tensor` and `to_buffer`.
//!
//! A terminator goes with the op around it, and a call or a load with its symbol, so the two sides of an edge
//! always agree. One walk over the module settles it all.

use cranelift_entity::SecondaryMap;
use shakedown_core::analysis::SymbolTables;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::tables::IdSet;
use shakedown_core::{Block, Code, Diagnostic, Ir, Op, OpKind, Owner, Region, Traits, Type, Value};

use super::BufferizeOptions;
use crate::analysis::Waits;

pub struct Scope<'a> {
    pub options: &'a BufferizeOptions,
    pub symbols: SymbolTables,
    /// Every op that the pass looks at, in the order of the text.
    pub ops: Vec<Op>,
    pub waits: Waits,
    roles: SecondaryMap<Op, Role>,
    /// Symbols with a use that would not follow a change of their type.
    pinned: IdSet<Op>,
    /// Regions in which a branch stays, so that the arguments of their blocks do.
    regions_with_unknown_branches: IdSet<Region>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It has nothing to do with tensors.
    #[default]
    Unrelated,
    Stays,
    /// It becomes a few ops on buffers.
    Plain,
    /// It runs at most one of its regions, once, and gives what that yields.
    Choice,
    Loop,
    Forall,
    Branch,
    /// It ends a region of a `Choice` or a `Loop`.
    Yield,
    Function,
    Global,
}

impl<'a> Scope<'a> {
    pub fn new(ir: &Ir, module: Op, options: &'a BufferizeOptions) -> Self {
        // As upstream, signatures change in one symbol table at a time, so nested ones wait for their own run.
        let is_nested_table =
            |op| options.bufferize_function_boundaries && ir.has_trait(op, Traits::SYMBOL_TABLE);
        let ops = ir.walk_where(module, |op| !is_nested_table(op));
        let mut scope = Self {
            options,
            symbols: SymbolTables::default(),
            waits: Waits::in_blocks(ir, module, &ops),
            ops,
            roles: SecondaryMap::new(),
            pinned: IdSet::default(),
            regions_with_unknown_branches: IdSet::default(),
        };
        for at in 0..scope.ops.len() {
            scope.note_obstacles(ir, scope.ops[at]);
        }
        for at in 0..scope.ops.len() {
            let op = scope.ops[at];
            if touches_tensors(ir, op) {
                scope.roles[op] = scope.choose_role(ir, op).unwrap_or(Role::Stays);
            }
        }
        scope
    }

    pub fn role(&self, op: Op) -> Role {
        self.roles[op]
    }

    pub fn converts(&self, op: Op) -> bool {
        !matches!(self.role(op), Role::Unrelated | Role::Stays)
    }

    pub fn converts_arguments(&self, ir: &Ir, block: Block) -> bool {
        let Some(region) = ir.block_region(block) else { return false };
        if ir.blocks(region).first() == Some(&block) {
            return ir.region_owner(region).is_some_and(|owner| self.converts(owner));
        }
        self.converts_branches(region)
    }

    /// Whether the tensor `value` gets its buffer from its definition, and not from a `to_buffer`.
    pub fn converts_value(&self, ir: &Ir, value: Value) -> bool {
        match ir.owner(value) {
            Owner::Op(op) => self.converts(op),
            Owner::Block(block) => self.converts_arguments(ir, block),
        }
    }

    pub fn allows(&self, dialect: &str) -> bool {
        self.options.dialect_filter.is_empty()
            || self.options.dialect_filter.iter().any(|name| name == dialect)
    }

    /// The error for an op that cannot be converted although the options ask for that.
    pub fn refusal(&self, ir: &Ir, op: Op) -> Option<Diagnostic> {
        let is_atomic = |outer| ir.kind(outer) == OpKind::MemRefGenericAtomicRmw;
        if self.converts(op) && ir.may_have(OpKind::MemRefGenericAtomicRmw) && ir.ancestors(op).any(is_atomic)
        {
            let message = "cannot be bufferized in the body of an atomic update, which may not touch memory";
            return Some(ir.refuse(op, Code::TensorInAtomicUpdate, message));
        }
        let is_dead = ir.has_trait(op, Traits::PURE)
            && !ir.has_trait(op, Traits::TERMINATOR)
            && ir.regions(op).is_empty()
            && !ir.results(op).iter().any(|&result| ir.is_used(result));
        let is_excused = self.options.allow_unknown_ops
            || !self.allows(ir.dialect(op))
            || ir.dialect(op) == "func" && !self.options.bufferize_function_boundaries
            || follows_parent(ir, op).is_some_and(|parent| self.role(parent) == Role::Stays)
            || self.waits_for_operand(ir, op);
        if self.role(op) != Role::Stays || is_dead || is_excused {
            return None;
        }
        let (code, cause) = match self.pinned.contains(&op) {
            true => (
                Code::SymbolTypeIsFixed,
                "something other than a plain call, load or store refers to it, so its type cannot change",
            ),
            false => (Code::NoBufferForm, "it has no known form on buffers"),
        };
        let error = || {
            ir.refuse(
                op,
                code,
                format_args!("was not bufferized: {cause}; allow-unknown-ops leaves it as it is"),
            )
        };
        Some(super::unbufferable_element(ir, op).unwrap_or_else(error))
    }

    fn note_obstacles(&mut self, ir: &Ir, op: Op) {
        use OpKind::{FuncCall, MlProgramGlobalLoad, MlProgramGlobalStore};
        if !ir.successors(op).is_empty() && ir.def(op).flows.is_none() {
            self.regions_with_unknown_branches.extend(ir.parent_region(op));
        }
        let follows = matches!(ir.kind(op), FuncCall | MlProgramGlobalLoad | MlProgramGlobalStore);
        for reference in ir.symbol_refs(op) {
            if !follows || ir.as_symbol_ref(reference).is_some_and(|path| path.len() > 1) {
                self.pinned.extend(self.symbols.resolve(ir, op, reference));
            }
        }
    }

    /// `None` for an op that stays. The ops around `op` have their roles already.
    fn choose_role(&self, ir: &Ir, op: Op) -> Option<Role> {
        use OpKind::*;
        let kind = ir.kind(op);
        if let Some(parent) = follows_parent(ir, op) {
            return match self.role(parent) {
                Role::Unrelated | Role::Stays => None,
                Role::Choice | Role::Loop if ir.has_trait(op, Traits::TERMINATOR) => Some(Role::Yield),
                _ => Some(Role::Plain),
            };
        }
        let symbol_role = |name| self.choose_role(ir, self.symbols.resolve_attr(ir, op, name)?);
        match kind {
            BufferizationToTensor | BufferizationToBuffer => Some(Role::Plain),
            _ if !self.allows(ir.dialect(op)) || self.waits_for_operand(ir, op) => None,
            FuncFunc | MlProgramGlobal if self.pinned.contains(&op) => None,
            FuncFunc => self.options.bufferize_function_boundaries.then_some(Role::Function),
            MlProgramGlobal => Some(Role::Global),
            FuncCall => symbol_role("callee").and(Some(Role::Plain)),
            MlProgramGlobalLoad | MlProgramGlobalStore => symbol_role("global").and(Some(Role::Plain)),
            CfBr | CfCondBr | CfSwitch => {
                self.converts_branches(ir.parent_region(op)?).then_some(Role::Branch)
            }
            VectorMask => {
                let is_known = |inner| ir.kind(inner) == VectorYield || is_plain(ir, inner);
                ir.children(op).all(is_known).then_some(Role::Choice)
            }
            // Upstream has no rule for these, so whoever allows unknown ops expects to find them unchanged.
            AffineFor | AffineIf | MemRefAllocaScope | UbPoison if self.options.allow_unknown_ops => None,
            LinalgPack | LinalgUnpack if self.options.allow_unknown_ops => None,
            ScfIf | ScfIndexSwitch | ScfExecuteRegion | AffineIf | MemRefAllocaScope => Some(Role::Choice),
            ShapeAssuming => Some(Role::Choice),
            ScfFor | ScfWhile | AffineFor => Some(Role::Loop),
            ScfForall => Some(Role::Forall),
            _ => is_plain(ir, op).then_some(Role::Plain),
        }
    }

    /// Whether `op` can only be converted together with the definition of its first operand, and that stays.
    fn waits_for_operand(&self, ir: &Ir, op: Op) -> bool {
        let Some(&tensor) = ir.operands(op).first() else { return false };
        let is_shared_output = || matches!(ir.owner(tensor), Owner::Block(block) if ir.block_owner(block).is_some_and(|owner| ir.kind(owner) == OpKind::ScfForall));
        match ir.kind(op) {
            // A `to_buffer` only lends memory, which is not its user's to free.
            OpKind::BufferizationDeallocTensor => !self.converts_value(ir, tensor),
            // A `to_buffer` would read all of it, while other iterations write their parts.
            OpKind::TensorExtractSlice | OpKind::TensorExtract | OpKind::TensorDim => {
                is_shared_output() && !self.converts_value(ir, tensor)
            }
            _ => false,
        }
    }

    fn converts_branches(&self, region: Region) -> bool {
        self.allows("cf") && !self.regions_with_unknown_branches.contains(&region)
    }
}

pub fn is_tensor(ir: &Ir, value: Value) -> bool {
    ir.is_tensor(ir.type_of(value))
}

/// The types of the operands, results and entry arguments of `op`, and those that it declares as a symbol.
pub fn mentioned_types(ir: &Ir, op: Op) -> impl Iterator<Item = Type> {
    let entries = ir.regions(op).iter().filter_map(|&region| ir.blocks(region).first());
    let values =
        ir.operands(op).iter().chain(ir.results(op)).chain(entries.flat_map(|&block| ir.arguments(block)));
    let signature = ir.has_trait(op, Traits::FUNCTION).then(|| ir.signature(op));
    let declared =
        signature.into_iter().flat_map(|signature| signature.inputs.iter().chain(&signature.results));
    let global = (ir.kind(op) == OpKind::MlProgramGlobal).then(|| ir.as_type(ir.attr(op, "type")?)).flatten();
    values.map(|&value| ir.type_of(value)).chain(declared.copied()).chain(global)
}

pub fn touches_tensors(ir: &Ir, op: Op) -> bool {
    mentioned_types(ir, op).any(|ty| ir.is_tensor(ty))
}

/// The op that `op` must be converted together with.
fn follows_parent(ir: &Ir, op: Op) -> Option<Op> {
    use OpKind::*;
    let parent = ir.parent_op(op)?;
    match ir.kind(op) {
        ScfYield | ScfCondition | AffineYield | VectorYield | MemRefAllocaScopeReturn | FuncReturn => {
            Some(parent)
        }
        ShapeAssumingYield => Some(parent),
        TensorParallelInsertSlice => ir.parent_op(parent),
        // A mask holds one op, which leaves no room for a conversion of its result.
        _ if ir.kind(parent) == VectorMask && touches_tensors(ir, parent) => Some(parent),
        _ => None,
    }
}

fn is_plain(ir: &Ir, op: Op) -> bool {
    use OpKind::*;
    match ir.kind(op) {
        ArithSelect => ir.operands(op).first().is_some_and(|&condition| ir.type_of(condition) == Type::I1),
        ArithIndexCast => mentioned_types(ir, op).all(|ty| ir.rank(ty).is_some()),
        UbPoison => ir.results(op).iter().all(|&result| ir.has_static_shape(ir.type_of(result))),
        ArithConstant | LinalgSoftmax | VectorGather | VectorTransferRead | VectorTransferWrite => true,
        VectorScatter => true,
        // The verifier lets the elements of the two sides differ, which has no meaning.
        LinalgPack | LinalgUnpack => {
            let element = |index: usize| ir.element_type(ir.type_of(ir.operands(op)[index]));
            element(0) == element(1)
        }
        BufferizationAllocTensor | BufferizationDeallocTensor | BufferizationMaterializeInDestination => true,
        TensorCast | TensorCollapseShape | TensorExpandShape | TensorExtractSlice | TensorReshape => true,
        TensorConcat | TensorEmpty | TensorFromElements | TensorGenerate | TensorPad | TensorSplat => true,
        TensorDim | TensorExtract | TensorInsert | TensorInsertSlice | TensorRank => true,
        kind => is_structured(kind),
    }
}

/// The operand whose new value `result` is, for an op in destination-passing style.
pub fn destination(ir: &Ir, result: Value) -> Option<shakedown_core::Use> {
    use OpKind::*;
    let op = ir.defining_op(result)?;
    let index = match ir.kind(op) {
        TensorInsert | TensorInsertSlice | VectorTransferWrite | BufferizationMaterializeInDestination => 1,
        LinalgPack | LinalgUnpack => 1,
        VectorScatter => 0,
        kind if kind == LinalgSoftmax || is_structured(kind) => {
            ir.operands(op).len().checked_sub(ir.results(op).len())? + ir.position(result)
        }
        _ => return None,
    };
    Some(shakedown_core::Use { op, index })
}

/// Every operand that `op` or its terminators hand on, with the argument or result that receives it.
pub fn handovers(ir: &Ir, op: Op) -> Vec<(shakedown_core::Use, Value)> {
    let pairs = |sender: Op, operands: std::ops::Range<usize>, receivers: &[Value]| {
        let uses = operands.map(move |index| shakedown_core::Use { op: sender, index });
        uses.zip(receivers.to_vec()).filter(|&(_, receiver)| is_tensor(ir, receiver))
    };
    match ir.kind(op) {
        OpKind::ArithSelect => {
            [1, 2].into_iter().flat_map(|at| pairs(op, at..at + 1, ir.results(op))).collect()
        }
        OpKind::VectorMask => {
            let exits = ir.regions(op).iter().flat_map(|&region| ir.exits(region));
            exits.flat_map(|exit| pairs(exit, 0..ir.operands(exit).len(), ir.results(op))).collect()
        }
        _ => ir
            .flows(op)
            .into_iter()
            .flat_map(|flow| pairs(flow.sender, flow.operands, &flow.receivers))
            .collect(),
    }
}
