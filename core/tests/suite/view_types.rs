//! Holds our verdict on every small view of a memref, and the type that we infer for it, to `mlir-opt` 22's.
//!
//! Each op is tried with the type that follows from its strides, and with near misses, so a rule that is too strict
//! shows as well as one that is too lax. One process judges all cases of a test.

use std::collections::BTreeSet;

use shakedown_core::dialects::memref::{collapsed_type, expanded_type, subview_type};
use shakedown_core::ir::Slice;
use shakedown_core::types::{Strided, add_sizes, multiply_sizes};
use shakedown_core::{Context, DYNAMIC, Mixed, Result, Type};

use crate::support::{read, upstream_generic_after};

const SIZES: [i64; 3] = [1, 2, DYNAMIC];
const OFFSETS: [i64; 3] = [0, 1, DYNAMIC];

#[derive(Clone)]
struct View {
    shape: Vec<i64>,
    layout: Option<Strided>,
}

impl View {
    fn new(shape: &[i64], offset: i64, strides: impl IntoIterator<Item = i64>) -> Self {
        Self {
            shape: shape.to_vec(),
            layout: Some(Strided { offset, strides: strides.into_iter().collect() }),
        }
    }

    fn plain(shape: &[i64]) -> Self {
        Self { shape: shape.to_vec(), layout: None }
    }

    fn to_type(&self, cx: &Context) -> Type {
        cx.with_layout(cx.memref_type(&self.shape, Type::I8).unwrap(), self.layout.clone()).unwrap()
    }

    fn strided(&self) -> Strided {
        self.layout.clone().unwrap_or_else(|| Strided::contiguous(&self.shape))
    }

    /// Itself, and types that claim a little more, less or otherwise.
    fn near_misses(&self) -> Vec<Self> {
        let (Strided { offset, strides }, shape) = (self.strided(), &self.shape);
        let other = |number| if number == DYNAMIC { 1 } else { DYNAMIC };
        let mut views = vec![Self::plain(shape), Self::new(shape, offset, strides.clone())];
        views.push(Self::new(shape, other(offset), strides.clone()));
        for dim in [0, strides.len().saturating_sub(1)].into_iter().filter(|&dim| dim < strides.len()) {
            let mut changed = strides.clone();
            changed[dim] = other(changed[dim]);
            views.push(Self::new(shape, offset, changed));
        }
        views
    }
}

impl std::fmt::Display for View {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sizes: String = self.shape.iter().map(|&size| list(&[size], "?") + "x").collect();
        let layout = self.layout.as_ref().map(|Strided { offset, strides }| {
            format!(", strided<[{}], offset: {}>", list(strides, "?"), list(&[*offset], "?"))
        });
        write!(f, "memref<{sizes}i8{}>", layout.unwrap_or_default())
    }
}

fn list(numbers: &[i64], dynamic: &str) -> String {
    let show = |&number: &i64| if number == DYNAMIC { dynamic.into() } else { number.to_string() };
    numbers.iter().map(show).collect::<Vec<String>>().join(", ")
}

fn tuples<T: Copy>(choices: &[T], length: usize) -> Vec<Vec<T>> {
    let longer = |tuple: &Vec<T>| Vec::from_iter(choices.iter().map(|&last| [tuple, &[last][..]].concat()));
    (0..length).fold(vec![Vec::new()], |shorter, _| shorter.iter().flat_map(longer).collect())
}

fn shapes() -> impl Iterator<Item = Vec<i64>> {
    (0..=3).flat_map(|rank| tuples(&SIZES, rank))
}

/// The identity; dense strides at each offset; gaps; a transposed order; and nothing known.
fn layouts(shape: &[i64]) -> Vec<View> {
    let dense = Strided::contiguous(shape).strides;
    let padded = Strided::contiguous(&vec![2; shape.len()]).strides;
    let mut views = vec![View::plain(shape)];
    views.extend(OFFSETS.map(|offset| View::new(shape, offset, dense.clone())));
    views.push(View::new(shape, 0, dense.iter().map(|&stride| multiply_sizes(stride, 2))));
    views.push(View::new(shape, 0, padded.clone()));
    views.push(View::new(shape, 0, padded.into_iter().rev()));
    views.push(View::new(shape, DYNAMIC, vec![DYNAMIC; shape.len()]));
    views
}

/// Each way to cut `rank` dimensions into runs, and the empty list that leads to rank 0.
fn groupings(rank: usize) -> Vec<Vec<Vec<usize>>> {
    let cut = |starts: Vec<bool>| {
        let dims = Vec::from_iter(0..rank);
        dims.chunk_by(|&before, _| !starts[before]).map(<[usize]>::to_vec).collect()
    };
    tuples(&[false, true], rank.saturating_sub(1)).into_iter().map(cut).chain([Vec::new()]).collect()
}

fn merged(shape: &[i64], groups: &[Vec<usize>]) -> Vec<i64> {
    groups.iter().map(|group| group.iter().map(|&dim| shape[dim]).fold(1, multiply_sizes)).collect()
}

/// A function on one line, in which `%m` is the source, `%n` an index and `%sizes` a shape of one size.
fn case(source: &View, op: &str) -> String {
    format!("(%m: {source}, %n: index, %sizes: memref<1xindex>) {{ %r = {op} return }}")
}

fn inferred(source: &View, infer: impl Fn(&Context, Type) -> Result<Type>) -> Option<String> {
    let cx = Context::default();
    infer(&cx, source.to_type(&cx)).ok().map(|ty| cx.show_type(ty))
}

#[derive(Default)]
struct Cases {
    all: BTreeSet<String>,
    /// Those whose result type is the one that we infer.
    inferred: BTreeSet<String>,
    /// Slices whose type has a wrong stride. We refuse them, though upstream lets a few through.
    false_claims: BTreeSet<String>,
}

impl Cases {
    fn add(&mut self, source: &View, result: &View, op: impl Fn(&str) -> String) {
        self.all.extend(result.near_misses().iter().map(|result| case(source, &op(&result.to_string()))));
    }

    /// `ours` is the result type that we infer, if there is one.
    fn add_inferred(&mut self, source: &View, ours: Option<String>, op: impl Fn(&str) -> String) {
        let ours = ours.map(|ty| case(source, &op(&ty)));
        self.all.extend(ours.clone());
        self.inferred.extend(ours);
    }

    #[track_caller]
    fn check(self) {
        let lines = self.all.iter().enumerate().map(|(number, case)| format!("func.func @f{number}{case}\n"));
        let lines: Vec<String> = lines.collect();
        let Some(outcome) = upstream_generic_after(&["--mlir-print-op-on-diagnostic=false"], &lines.concat())
        else {
            return;
        };
        let errors = outcome.expect_err("near misses must be refused");
        let line_of = |error: &str| error.strip_prefix("<stdin>:")?.split(':').next()?.parse::<usize>().ok();
        let refused: BTreeSet<usize> = errors.lines().filter_map(line_of).collect();
        let mut differences = Vec::new();
        for ((case, line), number) in self.all.iter().zip(&lines).zip(1..) {
            let (ours, theirs) = (read(line).is_ok(), !refused.contains(&number));
            if ours != (theirs && !self.false_claims.contains(case))
                || self.inferred.contains(case) && !theirs
            {
                differences.push(format!("we accept: {ours}, upstream accepts: {theirs}: {line}"));
            }
        }
        let (count, step) = (differences.len(), differences.len().div_ceil(30).max(1));
        let sample: String = differences.into_iter().step_by(step).collect();
        assert!(count == 0, "{count} of {} cases differ, such as:\n{sample}", lines.len());
        assert!(refused.len() < lines.len());
    }
}

#[test]
fn collapses_and_expansions() {
    let mut cases = Cases::default();
    for wide in shapes() {
        for groups in groupings(wide.len())
            .iter()
            .filter(|groups| !groups.is_empty() || wide.iter().all(|&size| size == 1))
        {
            let narrow = merged(&wide, groups);
            for source in layouts(&wide) {
                let Strided { offset, strides } = source.strided();
                let result =
                    View::new(&narrow, offset, groups.iter().map(|group| strides[group[group.len() - 1]]));
                let op = |ty: &str| format!("memref.collapse_shape %m {groups:?} : {source} into {ty}");
                cases.add(&source, &result, op);
                cases.add_inferred(&source, inferred(&source, |cx, ty| collapsed_type(cx, ty, groups)), op);
            }
            for source in layouts(&narrow) {
                let Strided { offset, strides } = source.strided();
                let stride = |dim| match groups.iter().position(|group| group.contains(&dim)) {
                    Some(at) => groups[at]
                        .iter()
                        .filter(|&&inner| inner > dim)
                        .map(|&inner| wide[inner])
                        .fold(strides[at], multiply_sizes),
                    None => 1,
                };
                let (result, sizes) =
                    (View::new(&wide, offset, (0..wide.len()).map(stride)), list(&wide, "%n"));
                let op = |ty: &str| {
                    format!("memref.expand_shape %m {groups:?} output_shape [{sizes}] : {source} into {ty}")
                };
                cases.add(&source, &result, op);
                cases.add_inferred(
                    &source,
                    inferred(&source, |cx, ty| expanded_type(cx, ty, &wide, groups)),
                    op,
                );
            }
        }
    }
    cases.check();
}

/// The subviews that our passes would make, with each choice of unit dimensions left out.
fn add_inferred_slices(cases: &mut Cases, source: &View, [offsets, sizes, steps]: [&[i64]; 3]) {
    let is_inside = |dim: usize| {
        let span =
            multiply_sizes(add_sizes(sizes[dim], -1), if steps[dim] == DYNAMIC { 0 } else { steps[dim] });
        [source.shape[dim], offsets[dim]].contains(&DYNAMIC) || offsets[dim] + span.max(0) < source.shape[dim]
    };
    let cx = Context::default();
    let mixed = |list: &[i64]| list.iter().copied().map(Mixed::Static).collect();
    let (slice, ty) =
        (Slice { offsets: mixed(offsets), sizes: mixed(sizes), strides: mixed(steps) }, source.to_type(&cx));
    for is_kept in tuples(&[true, false], sizes.len()).iter().filter(|_| (0..sizes.len()).all(is_inside)) {
        let kept =
            sizes.iter().zip(is_kept).filter_map(|(&size, &is_kept)| (is_kept || size != 1).then_some(size));
        let result = subview_type(&cx, ty, &slice, &Vec::from_iter(kept)).unwrap();
        let lists =
            show_slice([offsets, sizes, &Mixed::statics(&slice.for_subview(&cx, ty, result).strides)]);
        let op = |ty: &str| format!("memref.subview %m{lists} : {source} to {ty}");
        cases.add_inferred(source, Some(cx.show_type(result)), op);
    }
}

fn show_slice(lists: [&[i64]; 3]) -> String {
    lists.map(|numbers| format!("[{}]", list(numbers, "%n"))).concat()
}

fn add_slices(cases: &mut Cases, source: &View, [offsets, sizes, steps]: [&[i64]; 3]) {
    let Strided { offset, strides } = source.strided();
    let offset = offsets.iter().zip(&strides).map(|(&a, &b)| multiply_sizes(a, b)).fold(offset, add_sizes);
    let lists = show_slice([offsets, sizes, steps]);
    add_inferred_slices(cases, source, [offsets, sizes, steps]);
    for is_kept in tuples(&[true, false], sizes.len()) {
        if is_kept.iter().zip(sizes).all(|(&is_kept, &size)| is_kept || size == 1) {
            let kept = || (0..sizes.len()).filter(|&dim| is_kept[dim]);
            let shape = Vec::from_iter(kept().map(|dim| sizes[dim]));
            let result =
                View::new(&shape, offset, kept().map(|dim| multiply_sizes(strides[dim], steps[dim])));
            let op = |ty: &str| format!("memref.subview %m{lists} : {source} to {ty}");
            cases.add(source, &result, op);
            let stepping = |view: &View| -> Vec<i64> {
                let dims = view.shape.iter().zip(view.strided().strides);
                dims.filter_map(|(&size, stride)| (size != 1).then_some(stride)).collect()
            };
            let is_false = |view: &View| {
                stepping(view)
                    .iter()
                    .zip(stepping(&result))
                    .any(|(&claim, truth)| claim != DYNAMIC && claim != truth)
            };
            let false_ones = result.near_misses().into_iter().filter(is_false);
            cases.false_claims.extend(false_ones.map(|view| case(source, &op(&view.to_string()))));
        }
    }
}

/// Bounds concern one dimension at a time, so only rank 1 has every source.
#[test]
fn slices_up_to_rank_2() {
    let mut cases = Cases::default();
    let low = shapes().filter(|shape| shape.len() < 2).flat_map(|shape| layouts(&shape));
    let matrices =
        [View::plain(&[2, 2]), View::plain(&[DYNAMIC, 1]), View::new(&[2, DYNAMIC], 1, [DYNAMIC, 2])];
    for source in low.chain(matrices) {
        let rank = source.shape.len();
        for offsets in tuples(&OFFSETS, rank) {
            for sizes in tuples(&SIZES, rank) {
                for steps in tuples(&SIZES, rank).iter().step_by(rank.max(1)) {
                    add_slices(&mut cases, &source, [&offsets, &sizes, steps]);
                }
            }
        }
    }
    cases.check();
}

/// Which dimensions a slice drops must be read from its strides, so these have every pattern of equal ones.
#[test]
fn slices_of_rank_3() {
    let mut cases = Cases::default();
    for strides in tuples(&SIZES, 3) {
        for (sizes, offset) in tuples(&SIZES, 3).iter().zip(OFFSETS.into_iter().cycle()) {
            add_slices(
                &mut cases,
                &View::new(&[DYNAMIC; 3], 0, strides.clone()),
                [&[offset, 0, 0], sizes, &[1; 3]],
            );
        }
    }
    for shape in tuples(&SIZES, 3) {
        for sizes in tuples(&SIZES, 3) {
            add_slices(&mut cases, &View::plain(&shape), [&[0; 3], &sizes, &[1; 3]]);
        }
    }
    cases.check();
}

#[test]
fn transposes() {
    let mut cases = Cases::default();
    for source in shapes().flat_map(|shape| layouts(&shape)) {
        let (dims, Strided { offset, strides }) = (Vec::from_iter(0..source.shape.len()), source.strided());
        for order in
            tuples(&dims, dims.len()).iter().filter(|order| dims.iter().all(|dim| order.contains(dim)))
        {
            let shape = Vec::from_iter(order.iter().map(|&dim| source.shape[dim]));
            let [from, to] = [&dims, order]
                .map(|dims| Vec::from_iter(dims.iter().map(|dim| format!("d{dim}"))).join(", "));
            let result = View::new(&shape, offset, order.iter().map(|&dim| strides[dim]));
            cases.add(&source, &result, |ty| {
                format!("memref.transpose %m ({from}) -> ({to}) : {source} to {ty}")
            });
        }
    }
    cases.check();
}

#[test]
fn casts() {
    let mut cases = Cases::default();
    for source in shapes().flat_map(|shape| layouts(&shape)) {
        let rank = source.shape.len();
        for shape in [source.shape.clone(), vec![DYNAMIC; rank], vec![2; rank], vec![1; rank]] {
            let targets = layouts(&shape).into_iter();
            cases.all.extend(targets.map(|ty| case(&source, &format!("memref.cast %m : {source} to {ty}"))));
        }
        let Strided { offset, strides } = source.strided();
        let [offset, sizes, strides] =
            [&[offset][..], &source.shape, &strides].map(|numbers| list(numbers, "%n"));
        cases.add(&source, &source, |ty| {
            format!("memref.reinterpret_cast %m to offset: [{offset}], sizes: [{sizes}], strides: [{strides}] : {source} to {ty}")
        });
    }
    cases.check();
}

#[test]
fn ops_that_need_the_identity_layout() {
    let mut cases = Cases::default();
    for source in shapes().flat_map(|shape| layouts(&shape)) {
        let row = View::plain(&[DYNAMIC]);
        cases.add(&source, &row, |ty| {
            format!("memref.reshape %m(%sizes) : ({source}, memref<1xindex>) -> {ty}")
        });
        cases.add(&source, &row, |ty| format!("memref.view %m[%n][%n] : {source} to {ty}"));
        cases.add(&source, &row, |ty| format!("memref.realloc %m(%n) : {source} to {ty}"));
    }
    cases.check();
}
