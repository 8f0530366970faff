//! Follows a function's results through a change of its signature.
//!
//! Each result of the input is still a result, or has become an out-parameter, or was dropped since an
//! argument holds it; and ownership flags may follow. Order is kept, but the types need not say which result
//! went which way, so the output agrees if any reading of its signature gives the right values.

use rustc_hash::FxHashSet;
use shakedown_core::interpret::{Data, Datum, Machine, Run, Stop};
use shakedown_core::types::{FunctionType, sizes_agree};
use shakedown_core::{Ir, Shape, Type};

use super::observe::Observation;
use super::ownership::deallocates;
use super::symbols::Pair;
use super::values::{check, refines};
use super::{Difference, Programs};

pub(super) struct SignatureChange<'a> {
    before: &'a Ir,
    after: &'a Ir,
    old: &'a FunctionType,
    new: &'a FunctionType,
    pub ownership_flags: usize,
}

/// Where a result of the input is in the output.
#[derive(Clone, Copy)]
enum Place {
    Result(usize),
    OutParam(usize),
    Dropped,
}

impl<'a> SignatureChange<'a> {
    /// `None` if no pass that is known here changes a signature in that way.
    pub fn of(programs: &Programs<'a>, function: Pair) -> Option<Self> {
        let Programs { before, after, .. } = *programs;
        let (old, new) = (before.signature(function.before), after.signature(function.after));
        let mut change = Self { before, after, old, new, ownership_flags: 0 };
        if deallocates(programs.passes) {
            let count_flags = |types: &[Type]| types.iter().filter(|&&ty| ty == Type::I1).count();
            change.ownership_flags = count_flags(&new.results).saturating_sub(count_flags(&old.results));
        }
        let keeps_arguments = old.inputs.len() <= new.inputs.len()
            && old.inputs.iter().zip(&new.inputs).all(|(&old, &new)| change.can_become(old, new));
        (keeps_arguments && change.find_reading(|_, _| true).is_some()).then_some(change)
    }

    /// Undefined contents for each out-parameter, as large as the result in `expected` that it stands for.
    pub fn out_params(&self, machine: &mut Machine, expected: &Observation) -> Run<Data> {
        let mut contents = Data::new();
        for position in self.old.inputs.len()..self.new.inputs.len() {
            let ty = self.new.inputs[position];
            let sizes = match self.after.shape(ty).filter(|_| self.after.has_static_shape(ty)) {
                Some(sizes) => sizes,
                None => self.dynamic_sizes(position, expected)?,
            };
            contents.push(machine.filled(sizes, Datum::Undefined)?.into());
        }
        Ok(contents)
    }

    pub fn check(&self, expected: &Observation, actual: &Observation) -> Result<(), Difference> {
        let found_at = |place| match place {
            Place::Result(position) => &actual.results[position..=position],
            Place::OutParam(position) => &actual.arguments[position..=position],
            Place::Dropped => &actual.arguments[..self.old.inputs.len()],
        };
        let holds = |result: usize, place| {
            let (ty, value) = (self.old.results[result], &expected.results[result]);
            found_at(place).iter().any(|candidate| refines(self.before, ty, value, candidate))
        };
        if self.find_reading(holds).is_some() {
            return Ok(());
        }
        let reading = self.find_reading(|_, _| true).unwrap_or_default();
        for (result, place) in
            reading.into_iter().enumerate().filter(|&(result, place)| !holds(result, place))
        {
            let (ty, value) = (self.old.results[result], &expected.results[result]);
            let (what, candidate) = match place {
                Place::Result(position) => ("", &actual.results[position]),
                Place::OutParam(position) => (", now an out-parameter,", &actual.arguments[position]),
                Place::Dropped => (", now dropped,", &actual.arguments[self.holder(ty).unwrap_or_default()]),
            };
            check(self.before, ty, value, candidate, || format!("result {result}{what}"))?;
        }
        Ok(())
    }

    /// The sizes of the results that the out-parameter at `position` may stand for, if they all agree.
    fn dynamic_sizes<'o>(&self, position: usize, expected: &'o Observation) -> Run<&'o [i64]> {
        let stands_for = |&wanted: &usize| {
            let pins =
                |result, place| (result == wanted) == matches!(place, Place::OutParam(at) if at == position);
            self.find_reading(pins).is_some()
        };
        let mut sizes =
            (0..self.old.results.len()).filter(stands_for).map(|result| expected.results[result].shape());
        let first = sizes.next().filter(|&first| sizes.all(|other| other == first));
        first.ok_or_else(|| Stop::unsupported("an out-parameter whose size is not known"))
    }

    /// A place for each result that suits its type and that `accepts`, with none of the new places left over.
    fn find_reading(&self, accepts: impl Fn(usize, Place) -> bool) -> Option<Vec<Place>> {
        let kept = &self.new.results[..self.new.results.len() - self.ownership_flags];
        let mut reading = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(None, 0, 0, self.old.inputs.len())];
        while let Some((place, done, next_result, next_param)) = pending.pop() {
            reading.truncate(usize::saturating_sub(done, 1));
            reading.extend(place);
            let places_left = kept.len() - next_result + self.new.inputs.len() - next_param;
            let Some(&ty) = self.old.results.get(done) else {
                if places_left == 0 {
                    return Some(reading);
                }
                continue;
            };
            let suits = |new: Option<&Type>| new.is_some_and(|&new| self.can_become(ty, new));
            let can_drop = self.old.results.len() - done > places_left && self.holder(ty).is_some();
            for (is_possible, place, next_result, next_param) in [
                (can_drop, Place::Dropped, next_result, next_param),
                (
                    suits(self.new.inputs.get(next_param)),
                    Place::OutParam(next_param),
                    next_result,
                    next_param + 1,
                ),
                (suits(kept.get(next_result)), Place::Result(next_result), next_result + 1, next_param),
            ] {
                if is_possible && accepts(done, place) && seen.insert((done, next_result, next_param)) {
                    pending.push((Some(place), done + 1, next_result, next_param));
                }
            }
        }
        None
    }

    /// The first argument that could hold a dropped result of type `ty`.
    fn holder(&self, ty: Type) -> Option<usize> {
        self.new.inputs[..self.old.inputs.len()].iter().position(|&input| self.can_become(ty, input))
    }

    /// Whether the same memory would show its elements at other indices through the memref type `new`.
    fn moves_elements(&self, old: Type, new: Type) -> bool {
        let (Some(was), Some(is)) = (self.before.as_memref(old), self.after.as_memref(new)) else {
            return false;
        };
        if was.layout.is_none() || is.shape.is_none() {
            return false;
        }
        match (self.before.strided_layout(old), self.after.strided_layout(new)) {
            (Some(was), Some(is)) => {
                !sizes_agree(&was.numbers().collect::<Shape>(), &is.numbers().collect::<Shape>())
            }
            (was, is) => was.is_some() != is.is_some(),
        }
    }

    /// The programs may have different contexts, so types are compared by their structure.
    fn can_become(&self, old: Type, new: Type) -> bool {
        let (before, after) = (self.before, self.after);
        let shapes_agree =
            before.shape(old).zip(after.shape(new)).is_none_or(|(old, new)| sizes_agree(old, new));
        match (before.element_type(old), after.element_type(new)) {
            (Some(old_element), Some(new_element)) => {
                before.is_vector(old) == after.is_vector(new)
                    && shapes_agree
                    && !self.moves_elements(old, new)
                    && self.can_become(old_element, new_element)
            }
            (None, None) => {
                !before.is_scalar(old) && !after.is_scalar(new)
                    || before.type_data(old) == after.type_data(new)
            }
            _ => false,
        }
    }
}
