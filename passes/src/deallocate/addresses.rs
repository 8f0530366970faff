//! Run-time searches for an allocation among memrefs.
//!
//! A short list is searched by a row of comparisons. A long one goes through an [`AddressSet`], so that both the code
//! and its run are linear.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::{Builder, Ir, OpKind, Result, Value};

use super::address_set::AddressSet;
use super::build::{self, Condition};

const MOST_COMPARED_IN_LINE: usize = 24;

/// A memref that is to be freed if it `owns` its buffer.
pub struct Owner {
    pub memref: Value,
    /// What its allocation is known by: a memref or an address.
    pub key: Value,
    pub owns: Condition,
}

/// Other views keep the address and change the offset, but `memref.view` moves the address itself.
pub fn is_shifted_view(ir: &Ir, value: Value) -> bool {
    let shift = ir.defined_by(value, OpKind::MemRefView).and_then(|view| ir.operand(view, "byte_shift"));
    shift.is_some_and(|shift| ir.constant_integer(shift) != Some(0))
}

/// Frees each buffer of `owners` once, unless it is `retained`. Returns whether each of those has found an owner.
pub fn free_unless_retained(
    builder: &mut Builder,
    owners: &[Owner],
    retained: &[Value],
) -> Result<Vec<Condition>> {
    // With the retained keys first, a buffer is freed by the first entry that names it, if that is an owner.
    let kept = retained.iter().map(|&key| (key, Condition::TRUE));
    let entries: Vec<_> = kept.chain(owners.iter().map(|owner| (owner.key, owner.owns))).collect();
    let entries = addresses(builder, &entries);
    let (kept, owned) = entries.split_at(retained.len());
    let results = find_among(builder, kept, owned)?;
    for_each_first(builder, &entries, retained.len(), |builder, index, frees| {
        build::free_if(builder, frees, owners[index].memref);
    })?;
    Ok(results)
}

/// Of the conditions of all `owners` that share an allocation, keeps only the first that holds.
pub fn first_owners(builder: &mut Builder, owners: &[(Value, Condition)]) -> Result<Vec<Condition>> {
    if let [(_, only)] = owners {
        return Ok(vec![*only]);
    }
    let (entries, mut firsts) = (addresses(builder, owners), Vec::new());
    for_each_first(builder, &entries, 0, |_, _, is_first| firsts.push(is_first))?;
    Ok(firsts)
}

/// An address, and the condition under which it counts.
type Entry = (Value, Condition);

fn addresses(builder: &mut Builder, memrefs: &[(Value, Condition)]) -> Vec<Entry> {
    memrefs.iter().map(|&(memref, condition)| (build::address(builder, memref), condition)).collect()
}

/// For each of `wanted`, whether one of `entries` that counts has its address.
fn find_among(builder: &mut Builder, wanted: &[Entry], entries: &[Entry]) -> Result<Vec<Condition>> {
    if wanted.is_empty() || wanted.len() + entries.len() <= MOST_COMPARED_IN_LINE {
        return Ok(wanted.iter().map(|&(address, _)| compare_in_line(builder, address, entries)).collect());
    }
    let set = AddressSet::new(builder, entries.len())?;
    for &(address, counts) in entries {
        set.insert(builder, address, counts);
    }
    let found = wanted.iter().map(|&(address, _)| set.contains(builder, address)).collect();
    set.free(builder);
    Ok(found)
}

/// Tells `visit`, for each entry after the `skipped` ones, whether it counts and no earlier one that counts has
/// its address.
fn for_each_first(
    builder: &mut Builder,
    entries: &[Entry],
    skipped: usize,
    mut visit: impl FnMut(&mut Builder, usize, Condition),
) -> Result<()> {
    let set = (entries.len() > MOST_COMPARED_IN_LINE)
        .then(|| AddressSet::new(builder, entries.len()))
        .transpose()?;
    for (index, &(address, counts)) in entries.iter().enumerate() {
        let is_new = set.as_ref().map(|set| set.insert(builder, address, counts));
        if let Some(position) = index.checked_sub(skipped) {
            let is_first = is_new.unwrap_or_else(|| {
                compare_in_line(builder, address, &entries[..index]).not(builder).and(builder, counts)
            });
            visit(builder, position, is_first);
        }
    }
    set.into_iter().for_each(|set| set.free(builder));
    Ok(())
}

fn compare_in_line(builder: &mut Builder, wanted: Value, entries: &[Entry]) -> Condition {
    entries.iter().fold(Condition::FALSE, |found, &(address, counts)| {
        let matches = build::compare(builder, IntegerPredicate::Equal, address, wanted).and(builder, counts);
        found.or(builder, matches)
    })
}
