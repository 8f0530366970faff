//! Which values may be the dimensions and symbols of an affine map.
//!
//! A symbol is fixed for one run of the affine scope around its user; a dimension may also depend on affine
//! loops. Each is valid outright or if certain operands are. Answers are remembered, which keeps a whole
//! program linear and ends use-def cycles.

use std::collections::hash_map::Entry;

use super::{FOR_BOUNDS, ParallelBounds, condition, map, verify};
use crate::affine::AffineMap;
use crate::dialects::memref::dma::Transfer;
use crate::tables::{IdMap, IdSet};
use crate::{DYNAMIC, Ir, Op, OpKind, Region, Result, Traits, Type, Value, ensure};

/// Checks the ops of one program.
#[derive(Default)]
pub struct Validity {
    answers: IdMap<(Value, Role, Region), bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Dimension,
    Symbol,
}

impl Validity {
    /// An error if `op` is an affine op with an operand that may not be its dimension or symbol.
    pub fn check(&mut self, ir: &Ir, op: Op) -> Result<()> {
        let mut check = |map, operands| self.check_inputs(ir, op, map, operands);
        match ir.kind(op) {
            OpKind::AffineApply => check(map(ir, op, "map"), ir.operands(op)),
            OpKind::AffineLoad
            | OpKind::AffineStore
            | OpKind::AffineVectorLoad
            | OpKind::AffineVectorStore
            | OpKind::AffinePrefetch => check(map(ir, op, "map"), ir.group(op, "indices")),
            OpKind::AffineDmaStart | OpKind::AffineDmaWait => {
                let mut places = Transfer::of(ir, op).into_iter().flat_map(|transfer| transfer.places);
                places.try_for_each(|place| place.map.map_or(Ok(()), |map| check(map, place.indices)))
            }
            OpKind::AffineIf => {
                condition(ir, op).map_or(Ok(()), |set| check(&set.constraints, ir.operands(op)))
            }
            OpKind::AffineFor => {
                FOR_BOUNDS.iter().try_for_each(|(name, group)| check(map(ir, op, name), ir.group(op, group)))
            }
            OpKind::AffineParallel => {
                ParallelBounds::of(ir, op).iter().try_for_each(|bounds| check(bounds.map, bounds.operands))
            }
            _ => Ok(()),
        }
    }

    fn check_inputs(&mut self, ir: &Ir, op: Op, map: &AffineMap, operands: &[Value]) -> Result<()> {
        verify::inputs_match(ir, op, map, operands)?;
        let mut outwards = std::iter::once(op).chain(ir.ancestors(op));
        let outermost = outwards.find(|&op| stands_in_scope(ir, ir.parent_region(op)));
        let Some(scope) = outermost.and_then(|op| ir.parent_region(op)) else { return Ok(()) };
        // The result of an `affine.apply` is checked where it is used, so it may take any index. Only a
        // dimension must not pose as a symbol there.
        let is_lenient = ir.kind(op) == OpKind::AffineApply;
        for (position, &value) in operands.iter().enumerate() {
            let mut holds = |role| self.holds(ir, value, role, scope);
            match position.checked_sub(map.dims) {
                None => {
                    ensure!(
                        ir,
                        op,
                        is_lenient || holds(Role::Dimension),
                        "dimension #{position} must be a symbol, or an affine function of affine induction variables"
                    );
                }
                Some(position) => {
                    let is_valid = holds(Role::Symbol) || is_lenient && !holds(Role::Dimension);
                    ensure!(ir, op, is_valid, "symbol #{position} must be fixed throughout its affine scope");
                }
            }
        }
        Ok(())
    }

    fn holds(&mut self, ir: &Ir, value: Value, role: Role, scope: Region) -> bool {
        // The questions that are open, each with the values that it still needs.
        let mut path: Vec<(_, std::slice::Iter<Value>, Role)> = Vec::new();
        let mut next = Some((value, role));
        loop {
            if let Some((value, role)) = next.filter(|&(value, role)| !holds_outright(ir, value, role, scope))
            {
                let question = (value, role, scope);
                let may_hold = match self.answers.entry(question) {
                    Entry::Occupied(answer) => *answer.get(),
                    Entry::Vacant(answer) => {
                        let needed = requirements(ir, value, role);
                        path.extend(needed.map(|(values, role)| (question, values.iter(), role)));
                        *answer.insert(needed.is_some())
                    }
                };
                if !may_hold {
                    self.answers.extend(path.into_iter().map(|(question, ..)| (question, false)));
                    return false;
                }
            }
            let Some((_, values, role)) = path.last_mut() else { return true };
            next = values.next().map(|&value| (value, *role));
            if next.is_none() {
                path.pop();
            }
        }
    }
}

fn holds_outright(ir: &Ir, value: Value, role: Role, scope: Region) -> bool {
    ir.type_of(value) == Type::INDEX
        && (is_outside_loops(ir, value, scope) || role == Role::Dimension && is_induction_variable(ir, value))
}

/// The values that must be valid, and as what, for `value` to be. `None` if it cannot be.
fn requirements(ir: &Ir, value: Value, role: Role) -> Option<(&[Value], Role)> {
    let op = ir.defining_op(value).filter(|_| ir.type_of(value) == Type::INDEX)?;
    match ir.kind(op) {
        OpKind::AffineApply | OpKind::AffineDelinearizeIndex | OpKind::AffineLinearizeIndex => {
            Some((ir.operands(op), role))
        }
        OpKind::MemRefDim | OpKind::TensorDim => Some((size_operands(ir, op)?, Role::Symbol)),
        _ => ir
            .walk(op)
            .into_iter()
            .all(|inner| can_speculate(ir, inner))
            .then(|| (ir.operands(op), Role::Symbol)),
    }
}

/// The operand, if any, that gave the size which `dim` reads. `None` if that size may vary.
fn size_operands(ir: &Ir, dim: Op) -> Option<&[Value]> {
    let &[mut source, index] = ir.operands(dim) else { return None };
    if stands_in_scope(ir, defining_region(ir, source)) {
        return Some(&[]);
    }
    // Casts may form a cycle in a dead block; a chain that is in order cannot.
    let mut seen = IdSet::default();
    while let Some(cast) = ir.defined_by(source, OpKind::MemRefCast) {
        source = *ir
            .operands(cast)
            .first()
            .filter(|&&next| ir.rank(ir.type_of(next)).is_some() && seen.insert(next))?;
    }
    let origin = ir.defining_op(source)?;
    let sizes = match ir.kind(origin) {
        OpKind::MemRefAlloc => ir.group(origin, "dynamicSizes"),
        OpKind::MemRefView | OpKind::MemRefSubview => ir.group(origin, "sizes"),
        _ => return None,
    };
    let index = usize::try_from(ir.constant_integer(index)?).ok()?;
    if *ir.shape(ir.type_of(source))?.get(index)? != DYNAMIC {
        return Some(&[]);
    }
    let position = ir.dynamic_dims(ir.type_of(source)).position(|dim| dim == index)?;
    sizes.get(position..=position)
}

/// Whether `op` itself has no effect, always ends and cannot trap.
fn can_speculate(ir: &Ir, op: Op) -> bool {
    let constant = |position| ir.operands(op).get(position).and_then(|&value| ir.constant_integer(value));
    match ir.kind(op) {
        OpKind::ArithDivui | OpKind::ArithCeildivui => constant(1).is_some_and(|divisor| divisor != 0),
        OpKind::ArithDivsi | OpKind::ArithCeildivsi => {
            constant(1).is_some_and(|divisor| divisor != 0 && divisor != -1)
        }
        OpKind::IndexDivs | OpKind::IndexCeildivs | OpKind::IndexFloordivs | OpKind::IndexRems => false,
        OpKind::IndexDivu | OpKind::IndexCeildivu | OpKind::IndexRemu => false,
        OpKind::ScfFor => constant(2) == Some(1),
        OpKind::AffineFor => ir.integer(op, "step") == Some(1),
        OpKind::AffineIf | OpKind::AffineParallel | OpKind::ScfIf => true,
        // One of upstream's that has no record here, such as `shape.rank`, gets the benefit of the doubt.
        OpKind::Opaque => ir.is_registered(ir.dialect(op)),
        _ => ir.has_trait(op, Traits::PURE) && ir.regions(op).is_empty(),
    }
}

/// Whether `value` is defined directly in `scope` or in a region around it.
fn is_outside_loops(ir: &Ir, value: Value, scope: Region) -> bool {
    let home = defining_region(ir, value);
    std::iter::successors(Some(scope), |&region| ir.parent_region(ir.region_owner(region)?))
        .any(|region| Some(region) == home)
}

fn is_induction_variable(ir: &Ir, value: Value) -> bool {
    let owner = ir
        .defining_block(value)
        .filter(|_| ir.defining_op(value).is_none())
        .and_then(|block| ir.block_owner(block));
    match owner.map(|owner| ir.kind(owner)) {
        Some(OpKind::AffineFor) => ir.position(value) == 0,
        kind => kind == Some(OpKind::AffineParallel),
    }
}

fn stands_in_scope(ir: &Ir, region: Option<Region>) -> bool {
    region
        .and_then(|region| ir.region_owner(region))
        .is_some_and(|owner| ir.has_trait(owner, Traits::AFFINE_SCOPE) || ir.op_name(owner) == "llvm.func")
}

fn defining_region(ir: &Ir, value: Value) -> Option<Region> {
    ir.block_region(ir.defining_block(value)?)
}
