//! Mutators that add a copy of an op, from this program or from a seed.

use indexmap::IndexSet;
use shakedown_core::ir::Mapping;
use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op, Point, Type, Value};

use super::vocabulary::TypeKind;
use super::{Site, functions};

/// How many ops deep the definition of an operand comes along, as a list of constants must.
const DEFINITION_DEPTH: usize = 2;

/// Adds an op of some seed that works on a kind of value that is at hand here.
pub(super) fn insert(site: &mut Site) -> Option<()> {
    let anchor = site.earlier_value(|_, _| true)?;
    let kind = TypeKind::of(site.ir, site.ir.type_of(anchor));
    let example = site.seeds.vocabulary.user_of(&kind, site.draw)?;
    site.op = import(site, site.seeds.program(example.seed), example.op, DEFINITION_DEPTH)?;
    keep_alive(site, site.op);
    Some(())
}

/// Puts an op of some seed in the place of this one, with this one's operands and result types.
pub(super) fn swap(site: &mut Site) -> Option<()> {
    let example = site.seeds.vocabulary.op_like(site.ir, site.op, site.draw)?;
    let (donor, ir, old) = (site.seeds.program(example.seed), &mut *site.ir, site.op);
    let is_same = ir.kind(old) == donor.kind(example.op)
        && ir.opaque(old) == donor.opaque(example.op)
        && ir.attrs(old) == donor.attrs(example.op);
    if is_same || ir.next_op(old).is_none() {
        return None;
    }
    let mut mapping = Mapping::default();
    for value in outer_values(donor, example.op) {
        let position = donor.operands(example.op).iter().position(|&operand| operand == value)?;
        mapping.values.insert(value, ir.operands(old)[position]);
    }
    let new = ir.import_op(donor, example.op, &mut mapping);
    ir.place(new, Point::Before(old));
    let (operands, results) = (ir.operands(old).to_vec(), ir.results(new).to_vec());
    ir.set_operands(new, &operands);
    for (&result, ty) in results.iter().zip(ir.types_of(ir.results(old))) {
        ir.set_type(result, ty);
    }
    ir.replace_op(old, &results);
    site.op = new;
    Some(())
}

/// Runs the op a second time, later in its block.
pub(super) fn duplicate(site: &mut Site) -> Option<()> {
    let later: Vec<Op> = std::iter::successors(site.ir.next_op(site.op), |&op| site.ir.next_op(op)).collect();
    let copy = site.ir.clone_op(site.op, &mut Mapping::default());
    site.ir.place(copy, Point::Before(site.draw.choose(&later)?));
    keep_alive(site, copy);
    Some(())
}

/// Copies an op of `donor` to the site, with operands from here.
fn import(site: &mut Site, donor: &Ir, original: Op, depth: usize) -> Option<Op> {
    let (mut mapping, mut types) = (Mapping::default(), IdMap::default());
    for value in outer_values(donor, original) {
        let stand_in = stand_in(site, donor, value, types.get(&donor.type_of(value)).copied(), depth)?;
        types.insert(donor.type_of(value), site.ir.type_of(stand_in));
        mapping.values.insert(value, stand_in);
    }
    let copy = site.ir.import_op(donor, original, &mut mapping);
    site.ir.place(copy, Point::Before(site.op));
    // Types that were equal in the example stay equal, which is what most verifiers ask for.
    for result in site.ir.results(copy).to_vec() {
        if let Some(&ty) = types.get(&site.ir.type_of(result)) {
            site.ir.set_type(result, ty);
        }
    }
    Some(copy)
}

/// A value here for the donor's `value`: a copy of its definition, an earlier value, or else a new argument.
fn stand_in(site: &mut Site, donor: &Ir, value: Value, settled: Option<Type>, depth: usize) -> Option<Value> {
    let ty = settled.unwrap_or(donor.type_of(value));
    if ty == donor.type_of(value)
        && let Some(definition) = donor.defining_op(value)
        && is_constant(donor, definition, depth)
        && !site.draw.one_in(4)
    {
        let copy = import(site, donor, definition, depth - 1)?;
        return site.ir.results(copy).get(donor.position(value)).copied();
    }
    if let Some(found) = site.earlier_value(|ir, earlier| ir.type_of(earlier) == ty) {
        return Some(found);
    }
    let kind = TypeKind::of(donor, ty);
    if settled.is_none()
        && site.draw.flip()
        && let Some(found) = site.earlier_value(|ir, earlier| TypeKind::of(ir, ir.type_of(earlier)) == kind)
    {
        return Some(found);
    }
    functions::add_argument(site.ir, site.op, ty)
}

/// Whether `op` is made of ops that have no operands, at most `depth` deep.
fn is_constant(ir: &Ir, op: Op, depth: usize) -> bool {
    let is_made_so =
        |&operand: &Value| ir.defining_op(operand).is_some_and(|op| is_constant(ir, op, depth - 1));
    depth > 0 && ir.regions(op).is_empty() && ir.operands(op).iter().all(is_made_so)
}

/// The values that `op` and the ops inside it use and do not define.
fn outer_values(ir: &Ir, op: Op) -> IndexSet<Value> {
    let is_outer = |&value: &Value| {
        let definer = ir.defining_op(value).or_else(|| ir.block_owner(ir.defining_block(value)?));
        definer.is_none_or(|definer| !ir.is_within(definer, op))
    };
    ir.walk(op).iter().flat_map(|&inner| ir.operands(inner)).copied().filter(is_outer).collect()
}

/// Has a later op use the first result of `op`, or else the function return it.
fn keep_alive(site: &mut Site, op: Op) -> Option<()> {
    let ir: &Ir = site.ir;
    let result = *ir.results(op).first()?;
    let slot = |user: Op| {
        Some((user, ir.operands(user).iter().position(|&value| ir.type_of(value) == ir.type_of(result))?))
    };
    let slots: Vec<(Op, usize)> =
        std::iter::successors(ir.next_op(op), |&op| ir.next_op(op)).filter_map(slot).collect();
    let Some((user, position)) = site.draw.choose(&slots) else {
        return functions::return_results(site.ir, op);
    };
    site.ir.set_operand(user, position, result);
    Some(())
}
