//! Vectors that pass through a few rearrangements, reductions and masked accesses in a row.
//!
//! A chain is built from its end: each op is asked for a result of some shape, and asks for its operands in turn.
//! All lanes differ, so one that lands in the wrong place shows.

use shakedown_core::OpKind::{self, *};
use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::linalg::maps_attr;
use shakedown_core::ir::Values;
use shakedown_core::{Attr, Mixed, NewOp, Shape, Type, Value};

use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op, require};

const SHAPES: [&[i64]; 10] =
    [&[4], &[2], &[1], &[6], &[2, 2], &[2, 3], &[1, 4], &[4, 1], &[2, 1, 2], &[2, 2, 2]];
const MAX_LANES: i64 = 24;
const PRODUCERS: [OpKind; 20] = [
    VectorBroadcast,
    VectorBroadcast,
    VectorShapeCast,
    VectorShapeCast,
    VectorTranspose,
    VectorTranspose,
    VectorExtract,
    VectorInsert,
    VectorExtractStridedSlice,
    VectorInsertStridedSlice,
    VectorShuffle,
    VectorFromElements,
    VectorInterleave,
    VectorDeinterleave,
    VectorMultiReduction,
    VectorScan,
    VectorContract,
    VectorOuterproduct,
    VectorBitcast,
    ArithSelect,
];

impl Generator<'_> {
    pub fn lane_chain(&mut self) -> Step {
        let (shape, depth) = (self.draw.one_of(SHAPES), self.draw.one_of([1, 2, 2, 3]));
        let element = Some(self.swarm.element).filter(|&element| element != Type::INDEX).unwrap_or(Type::I32);
        let element = if self.draw.one_in(8) { self.draw.one_of([Type::I1, Type::INDEX]) } else { element };
        let value = if self.draw.one_in(3) {
            self.one_lane(shape, element, depth)
        } else {
            self.lanes(shape, element, depth)
        };
        self.keep_result(value)
    }

    /// A masked load, store, gather or scatter of one row, or an expanding or compressing one.
    pub fn masked_access(&mut self) -> Step {
        let kind = self.choose_kind(&[
            VectorMaskedload,
            VectorMaskedstore,
            VectorExpandload,
            VectorCompressstore,
            VectorGather,
            VectorScatter,
        ])?;
        let buffer = self.pick_shaped(Carrier::Buffer, |this, form| {
            this.is_numeric(form)
                && this.is_sliceable(form)
                && !this.has_layout(form.ty)
                && !form.is_read_only
        })?;
        let (element, columns) = (self.element(buffer.form), *self.sizes(buffer.form).last()?);
        let count = self.draw.within(1..=columns.min(4));
        let mut indices = self.indices_into(buffer.form);
        *indices.last_mut()? = self.index_below(columns - count + 1);
        let mut access = op(kind).operand(buffer.value).operands(indices);
        if matches!(kind, VectorGather | VectorScatter) {
            let order = if self.draw.flip() {
                self.draw.permutation(count as usize)
            } else {
                (0..count as usize).collect()
            };
            let bits: Vec<u128> = order.into_iter().map(|offset| offset as u128).collect();
            access = access.operand(self.constant_of_bits(&bits, self.vector_type(&[count], Type::I32)));
        }
        let access =
            access.operand(self.lanes(&[count], Type::I1, 0)).operand(self.lanes(&[count], element, 0));
        if matches!(kind, VectorMaskedstore | VectorCompressstore | VectorScatter) {
            access.emit(self);
            return Some(());
        }
        let loaded = access.value(self, self.vector_type(&[count], element));
        self.keep_result(loaded)
    }

    /// A vector of this shape, or a scalar if it has no dimension.
    fn lanes(&mut self, shape: &[i64], element: Type, depth: usize) -> Value {
        if shape.is_empty() {
            return self.leaf(element);
        }
        let ty = self.vector_type(shape, element);
        let produced =
            depth.checked_sub(1).filter(|_| shape.iter().product::<i64>() <= MAX_LANES).and_then(|below| {
                (0..3).find_map(|_| {
                    self.choose_kind(&PRODUCERS).and_then(|kind| self.producer(kind, shape, element, below))
                })
            });
        produced.unwrap_or_else(|| match self.draw.below(6) {
            0..=3 if element == Type::I1 => self.mask(shape),
            0 | 1 if element == Type::INDEX && shape.len() == 1 => op(VectorStep).value(self, ty),
            _ if element == Type::I1 => self.leaf(ty),
            0 => op(VectorBroadcast).operand(self.leaf(element)).value(self, ty),
            1 | 2 => self.distinct_constant(ty),
            _ => self.unknown_lanes(ty),
        })
    }

    /// A scalar that comes from a vector of this shape.
    fn one_lane(&mut self, shape: &[i64], element: Type, depth: usize) -> Value {
        let vector = self.lanes(shape, element, depth);
        match self.draw.below(4) {
            0 if shape.len() == 1 => {
                let start = self.draw.flip().then(|| self.exact_scalar(element));
                op(VectorReduction)
                    .attr("kind", self.combining_kind(element))
                    .operand(vector)
                    .operands(start)
                    .value(self, element)
            }
            1 if self.settings.allows(VectorToElements) => {
                let count = shape.iter().product::<i64>() as usize;
                let all = op(VectorToElements).operand(vector).results(vec![element; count]).emit(self);
                self.ir.results(all)[self.draw.below(count)]
            }
            _ => op(VectorExtract)
                .operand(vector)
                .mixed(self.cx, "static_position", &self.lane_position(shape))
                .value(self, element),
        }
    }

    /// Adds nothing, unless `kind` can give this shape.
    fn producer(&mut self, kind: OpKind, shape: &[i64], element: Type, depth: usize) -> Option<Value> {
        let (ty, rank, last) = (self.vector_type(shape, element), shape.len(), shape.len() - 1);
        let (mut source, at, count) =
            (Shape::from_slice(shape), self.draw.below(rank), shape.iter().product::<i64>());
        let new = match kind {
            VectorBroadcast => {
                source[at] = if self.draw.flip() { 1 } else { source[at] };
                let dropped = self.draw.below(rank + 1);
                op(kind).operand(self.lanes(&source[dropped..], element, depth))
            }
            VectorShapeCast => {
                source.retain(|size| *size != 1 || self.draw.flip());
                match self.draw.below(4) {
                    0 => source.reverse(),
                    1 => source = Shape::from_slice(&[count]),
                    2 if count % 2 == 0 => {
                        source = Shape::from_slice(&self.draw.one_of([[2, count / 2], [count / 2, 2]]))
                    }
                    _ => source.insert(self.draw.below(source.len() + 1), 1),
                }
                require(!source.is_empty())?;
                op(kind).operand(self.lanes(&source, element, depth))
            }
            VectorTranspose if rank > 1 => {
                let order = self.draw.permutation(rank);
                order.iter().zip(shape).for_each(|(&from, &size)| source[from] = size);
                op(kind)
                    .operand(self.lanes(&source, element, depth))
                    .attr("permutation", self.integer_list(order))
            }
            VectorExtract if rank < 3 => {
                source.insert(0, self.draw.within(1..=3));
                op(kind).operand(self.lanes(&source, element, depth)).mixed(
                    self.cx,
                    "static_position",
                    &self.lane_position(&source[..1]),
                )
            }
            VectorInsert => {
                let part = if at == last && self.draw.flip() {
                    self.one_lane(shape, element, 0)
                } else {
                    self.lanes(&shape[at + 1..], element, depth)
                };
                let insert = op(kind).operand(part).operand(self.lanes(shape, element, depth));
                insert.mixed(self.cx, "static_position", &self.lane_position(&shape[..=at]))
            }
            VectorExtractStridedSlice => {
                let margins: Shape = (0..=at).map(|_| self.draw.within(0..=2)).collect();
                source.iter_mut().zip(&margins).for_each(|(size, margin)| *size += margin);
                let offsets: Shape = margins.iter().map(|&margin| self.draw.within(0..=margin)).collect();
                let slice = op(kind)
                    .operand(self.lanes(&source, element, depth))
                    .attr("offsets", self.number_array(&offsets));
                slice
                    .attr("sizes", self.number_array(&shape[..=at]))
                    .attr("strides", self.number_array(&vec![1; at + 1]))
            }
            VectorInsertStridedSlice => {
                let part: Shape = (0..rank)
                    .map(|own| if own < at { 1 } else { self.draw.within(1..=shape[own]) })
                    .collect();
                let offsets: Shape =
                    shape.iter().zip(&part).map(|(whole, part)| self.draw.within(0..=whole - part)).collect();
                let insert = op(kind)
                    .operand(self.lanes(&part[at..], element, depth))
                    .operand(self.lanes(shape, element, depth));
                insert
                    .attr("offsets", self.number_array(&offsets))
                    .attr("strides", self.number_array(&vec![1; rank - at]))
            }
            VectorShuffle => {
                let rows = [(); 2].map(|()| self.draw.one_of([1, 2, shape[0], (shape[0] + 1) / 2]));
                let (is_regular, total) = (self.draw.flip(), rows[0] + rows[1]);
                let (start, step) = (self.draw.one_of([0, 0, rows[0]]), self.draw.one_of([1, 1, 2]));
                let chosen: Shape = (0..shape[0])
                    .map(|lane| {
                        if is_regular {
                            (start + lane * step) % total
                        } else {
                            self.draw.within(0..=total - 1)
                        }
                    })
                    .collect();
                let sides = rows.map(|rows| self.lanes(&[&[rows], &shape[1..]].concat(), element, depth));
                op(kind).operand(sides[0]).operand(sides[1]).attr("mask", self.integer_list(chosen))
            }
            VectorFromElements if count <= 6 => op(kind).operands(self.listed_lanes(count, element, depth)),
            VectorInterleave if shape[last] % 2 == 0 => {
                source[last] /= 2;
                op(kind)
                    .operand(self.lanes(&source, element, depth))
                    .operand(self.lanes(&source, element, depth))
            }
            VectorDeinterleave => {
                source[last] *= 2;
                let halves =
                    op(kind).operand(self.lanes(&source, element, depth)).results([ty; 2]).emit(self);
                return Some(self.ir.results(halves)[self.draw.below(2)]);
            }
            VectorBitcast if element == Type::I16 || element == Type::I32 => {
                let is_narrower = shape[last] % 2 == 1 || self.draw.flip();
                source[last] = if is_narrower { shape[last] * 2 } else { shape[last] / 2 };
                let types = if element == Type::I16 { [Type::I32, Type::I8] } else { [Type::I64, Type::I16] };
                op(kind).operand(self.lanes(&source, types[usize::from(is_narrower)], depth))
            }
            ArithSelect => {
                let select = op(kind).operand(self.lanes(shape, Type::I1, depth));
                select.operand(self.lanes(shape, element, depth)).operand(self.lanes(shape, element, 0))
            }
            _ => return self.combination(kind, shape, element, depth),
        };
        Some(new.value(self, ty))
    }

    /// Like `producer`, for the ops that combine lanes. Floats are small whole numbers, whose sums are exact.
    fn combination(&mut self, kind: OpKind, shape: &[i64], element: Type, depth: usize) -> Option<Value> {
        let (ty, rank, mut source) =
            (self.vector_type(shape, element), shape.len(), Shape::from_slice(shape));
        let mut operand = |this: &mut Self, shape: &[i64]| match this.cx.is_float(element) {
            true if shape.is_empty() => this.exact_scalar(element),
            true => this.unknown_lanes(this.vector_type(shape, element)),
            false => this.lanes(shape, element, depth),
        };
        let (combining, at) = (self.combining_kind(element), self.draw.below(rank + 1));
        // The default is not printed when it is read back.
        let is_default =
            kind == VectorOuterproduct && self.cx.as_dialect_attr(combining, "vector.kind") == Some("add");
        let combining = (!is_default).then_some(combining);
        let with = |new: NewOp,
                    this: &mut Self,
                    operand: &mut dyn FnMut(&mut Self, &[i64]) -> Value,
                    shapes: &[&[i64]]| {
            shapes.iter().fold(new.attr("kind", combining), |new, shape| new.operand(operand(this, shape)))
        };
        let (new, loops) = match kind {
            VectorMultiReduction if rank < 3 => {
                source.insert(at, self.draw.within(1..=3));
                (
                    with(op(kind), self, &mut operand, &[&source, shape])
                        .attr("reduction_dims", self.integer_list([at])),
                    source,
                )
            }
            VectorScan if rank > 1 && at < rank => {
                source.remove(at);
                let scan = with(op(kind), self, &mut operand, &[shape, &source])
                    .attr("inclusive", self.cx.bool_attr(self.draw.flip()));
                let scan = scan.attr("reduction_dim", self.cx.integer_attr(at as i64, Type::I64));
                let scan = scan.results([ty, self.vector_type(&source, element)]).emit(self);
                return Some(self.ir.results(scan)[0]);
            }
            VectorOuterproduct if rank < 3 && element != Type::INDEX => {
                (with(op(kind), self, &mut operand, &[&shape[..1], &shape[1..], shape]), source)
            }
            VectorContract if rank < 3 && element != Type::INDEX => {
                source.push(self.draw.within(1..=3));
                let mut sides = [vec![0, rank], if rank == 2 { vec![rank, 1] } else { vec![rank] }];
                sides.iter_mut().filter(|_| self.draw.one_in(3)).for_each(|side| side.reverse());
                let [left, right] =
                    sides.each_ref().map(|side| side.iter().map(|&at| source[at]).collect::<Shape>());
                let maps = sides
                    .into_iter()
                    .chain([(0..rank).collect()])
                    .map(|side| AffineMap::selecting(rank + 1, side));
                let iterator = |at| {
                    self.cx.dialect_attr(
                        "vector.iterator_type",
                        if at < rank { "parallel" } else { "reduction" },
                    )
                };
                let contract = op(kind)
                    .attr("indexing_maps", maps_attr(self.cx, maps))
                    .attr("iterator_types", self.cx.array_attr((0..=rank).map(iterator)));
                (with(contract, self, &mut operand, &[&left, &right, shape]), source)
            }
            _ => return None,
        };
        if !self.draw.one_in(4) {
            return Some(new.value(self, ty));
        }
        let mask = self.mask(&loops);
        Some(self.under_mask(new, mask, Some(ty)).value(self, ty))
    }

    /// Scalars for a new vector: unrelated, or consecutive lanes of another.
    fn listed_lanes(&mut self, count: i64, element: Type, depth: usize) -> Values {
        if self.draw.one_in(3) {
            return (0..count).map(|_| self.leaf(element)).collect();
        }
        let total = count + self.draw.one_of([0, 0, 1, 2]);
        let (source, start) = (self.lanes(&[total], element, depth), self.draw.within(0..=total - count));
        let all = self
            .draw
            .flip()
            .then(|| op(VectorToElements).operand(source).results(vec![element; total as usize]).emit(self));
        let lane = |this: &mut Self, at: i64| match all {
            Some(all) => this.ir.results(all)[at as usize],
            None => op(VectorExtract)
                .operand(source)
                .mixed(this.cx, "static_position", &[Mixed::Static(at)])
                .value(this, element),
        };
        let mut lanes: Values = (start..start + count).map(|at| lane(self, at)).collect();
        let others = lanes.clone();
        self.disturb(&mut lanes, &others);
        lanes
    }

    fn lane_position(&mut self, sizes: &[i64]) -> Vec<Mixed> {
        sizes.iter().map(|&size| Mixed::Static(self.draw.within(0..=size - 1))).collect()
    }

    fn exact_scalar(&mut self, element: Type) -> Value {
        self.unknown_within(0..=1, element)
    }

    fn combining_kind(&mut self, element: Type) -> Attr {
        let kinds: &[&str] = match self.cx.is_float(element) {
            true => &["add", "add", "maximumf", "minimumf", "maxnumf"],
            false => &["add", "add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor"],
        };
        self.cx.dialect_attr("vector.kind", kinds[self.draw.below(kinds.len())])
    }

    fn number_array(&self, numbers: &[i64]) -> Attr {
        self.cx.array_attr(numbers.iter().map(|&number| self.cx.integer_attr(number, Type::I64)))
    }
}
