//! `memref` ops, conditional frees and globals. A view whose type claims a false layout is a fault.

use std::rc::Rc;

use shakedown_core::dialects::ml_program::accessed_global;
use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::interpret::{Origin, Trap};
use shakedown_core::{Attr, DYNAMIC, Ir, Op, OpKind, Type, Value};
use smallvec::smallvec;

use super::super::Side;
use super::super::domain::{Claim, Head, List, Term, Window};
use super::view::{Sharing, row_major};
use super::{Machine, Run, Val, Vals, View, part, qualified_name, unknown};

impl Machine<'_> {
    pub(super) fn memref_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        let result: Val = match ir.kind(op) {
            MemRefDim | MemRefRank => return self.size_query(op),
            MemRefLoad => return self.load(operands[0], &self.group("indices")?),
            MemRefStore => return self.store(operands[0], operands[1], &self.group("indices")?),
            MemRefAllocaScope => return self.run_region(op, 0, []),
            MemRefDistinctObjects => return self.distinct_objects(operands),
            MemRefAtomicRmw => return self.uninterpreted(op),
            MemRefExtractStridedMetadata => return self.metadata(&*self.view(operands[0])?),
            MemRefDealloc => return self.free(self.view(operands[0])?.buffer).map(|()| Vals::new()),
            MemRefCopy => {
                return self.copy(&self.view(operands[0])?, &self.view(operands[1])?).map(|()| Vals::new());
            }
            kind @ (MemRefAlloc | MemRefAlloca) => {
                let origin = if kind == MemRefAlloc { Origin::Heap } else { Origin::Stack };
                if origin == Origin::Stack {
                    self.note_stack_growth(op);
                }
                let contents = terms.undefined(&self.result_sizes("dynamicSizes")?);
                self.allocate(contents, origin, self.result_type()?, |_| None)?.into()
            }
            MemRefView => self.decode(&*self.view(operands[0])?, self.term(operands[1])?)?.into(),
            MemRefReinterpretCast | MemRefExtractAlignedPointerAsIndex
                if self.view(operands[0])?.base != Term::ZERO =>
            {
                return unknown("the address of a 'memref.view'");
            }
            MemRefRealloc => self.realloc()?.into(),
            MemRefGetGlobal => Val::View(self.global(part(self.symbols.resolve_attr(ir, op, "name"))?)?),
            MemRefExtractAlignedPointerAsIndex => {
                // The two programs' addresses never agree, since a pass may put a buffer anywhere.
                let buffer = 2 * self.view(operands[0])?.buffer + self.side as usize;
                self.trace.shares_results = true;
                terms.scalar(Head::Address(buffer), []).into()
            }
            MemRefAssumeAlignment
                if self.side == Side::Output && !self.is_aligned(&*self.view(operands[0])?) =>
            {
                return unknown("an alignment that no allocation promises");
            }
            MemRefCast | MemRefMemorySpaceCast | MemRefAssumeAlignment => {
                self.cast(&self.view(operands[0])?, self.result_type()?)?
            }
            MemRefSubview => {
                let source = self.view(operands[0])?;
                let (view, ty) = (
                    source.slice(terms, &self.window(&source.sizes)?, self.scope.level),
                    self.result_type()?,
                );
                view.reshape(self.kept(ty, &view.sizes)?, self.kept(ty, &view.strides)?, self.scope.level)
                    .into()
            }
            MemRefTranspose => {
                let map = part(ir.attr(op, "permutation").and_then(|map| ir.as_map(map)))?;
                let order = map.results.iter().filter_map(|result| result.as_dim()).collect();
                self.view(operands[0])?.transpose(order, self.scope.level).into()
            }
            MemRefCollapseShape | MemRefExpandShape | MemRefReshape => {
                let view = self.regroup(op, &*self.view(operands[0])?)?;
                self.cast(&view.into(), self.result_type()?)?
            }
            MemRefReinterpretCast => {
                let view = self.reinterpret(op, self.view(operands[0])?.buffer)?;
                self.cast(&view.into(), self.result_type()?)?
            }
            _ => return self.unsupported(),
        };
        Ok(smallvec![result])
    }

    fn distinct_objects(&self, memrefs: &[Value]) -> Run<Vals> {
        let views = memrefs.iter().map(|&memref| self.view(memref)).collect::<Run<Vec<_>>>()?;
        let shares = |at: usize| {
            views[..at].iter().any(|other| other.sharing(self.terms, &views[at]) != Sharing::Nothing)
        };
        if (0..views.len()).any(shares) {
            return unknown("objects that are said to be distinct and may overlap");
        }
        self.get_all(memrefs)
    }

    pub(super) fn global_op(&mut self, op: Op) -> Run<Vals> {
        let ir = self.ir;
        let view = self.global(part(accessed_global(ir, op, self.symbols))?)?;
        let (value, terms) = (*part(ir.operands(op).iter().chain(ir.results(op)).next())?, self.terms);
        if !ir.is_tensor(ir.type_of(value)) {
            return unknown("a global that holds no tensor");
        } else if ir.results(op).is_empty() {
            return self.write(&view, self.term(value)?).map(|()| Vals::new());
        }
        let contents = self.contents(&Val::View(view))?;
        Ok(smallvec![
            terms.reshape(contents, &self.claimed_sizes(terms.shape(contents), ir.type_of(value))?).into()
        ])
    }

    /// `view` as a memref of type `ty`.
    pub fn cast(&mut self, view: &Rc<View>, ty: Type) -> Run<Val> {
        let (ir, terms) = (self.ir, self.terms);
        let sizes = self.claimed_sizes(&view.sizes, ty)?;
        let (offset, strides) =
            match (ir.as_memref(ty).and_then(|memref| memref.layout), ir.strided_layout(ty)) {
                _ if ir.shape(ty).is_none() => return Ok(Val::View(Rc::clone(view))),
                (None, _) => (Term::ZERO, row_major(terms, &sizes)),
                (_, Some(claimed)) => {
                    let pick =
                        |claim: i64, found: Term| if claim == DYNAMIC { found } else { terms.int(claim) };
                    let strides =
                        claimed.strides.iter().zip(&view.strides).map(|(&claim, &found)| pick(claim, found));
                    (pick(claimed.offset, view.offset), strides.collect())
                }
                _ => return unknown("a layout that is not strided"),
            };
        self.require_layout(view.offset, offset, Term::UNDEFINED, &sizes)?;
        for dim in 0..sizes.len() {
            self.require_layout(view.strides[dim], strides[dim], sizes[dim], &sizes)?;
        }
        Ok(View { offset, ..view.reshape(sizes, strides, self.scope.level) }.into())
    }

    /// Frees, once each, the buffers that are owned and not retained; says of each retained one if it is owned.
    pub(super) fn conditional_free(&mut self, op: Op) -> Run<Vals> {
        let ir = self.ir;
        let mut owned = std::collections::BTreeSet::new();
        for (&memref, condition) in ir.group(op, "memrefs").iter().zip(self.group("conditions")?) {
            if self.decide(condition)? {
                owned.insert(self.view(memref)?.buffer);
            }
        }
        let retained = ir.group(op, "retained").iter().map(|&memref| Ok(self.view(memref)?.buffer));
        let retained = retained.collect::<Run<Vec<_>>>()?;
        let flags =
            retained.iter().map(|buffer| self.terms.int(owned.contains(buffer).into()).into()).collect();
        retained.iter().for_each(|buffer| _ = owned.remove(buffer));
        owned.into_iter().try_for_each(|buffer| self.free(buffer))?;
        Ok(flags)
    }

    /// The memory of a global. A mutable one may hold anything when a function starts.
    pub fn global(&mut self, global: Op) -> Run<Rc<View>> {
        let (ir, terms) = (self.ir, self.terms);
        let name = qualified_name(ir, global);
        if let Some((known, view)) = self.memory.globals.get(&name) {
            return if *known == global { Ok(Rc::clone(view)) } else { unknown("two globals of one name") };
        }
        let ty = part(ir.attr(global, "type").and_then(|ty| ir.as_type(ty)))?;
        let Some(shape) = ir.shape(ty).filter(|_| ir.has_static_shape(ty)) else {
            return unknown("a global with no static shape");
        };
        let initial = ["initial_value", "value"].into_iter().find_map(|name| ir.attr(global, name));
        let initial =
            initial.filter(|&value| value != Attr::UNIT).map(|value| self.constant(value)).transpose()?;
        let is_mutable = is_mutable(ir, global);
        let contents = match initial {
            Some(initial) if !is_mutable => initial,
            _ if self.side == Side::Output && is_mutable && !self.was_mutable(global) => {
                return unknown("a mutable global that the input does not have");
            }
            _ => terms.array(
                Head::Apply(self.shared.names.of_text(format!("@{name}")), 0),
                initial,
                &terms.ints(shape),
            ),
        };
        let view = Rc::new(self.allocate(contents, Origin::Global, ty, |_| None)?);
        let buffer = &mut self.memory.buffers[view.buffer];
        (buffer.is_read_only, buffer.source, buffer.writer) = (!is_mutable, global, global);
        self.memory.globals.insert(name, (global, Rc::clone(&view)));
        Ok(view)
    }

    /// Whether `view` is as aligned as the running op says. The caller answers for an argument.
    fn is_aligned(&self, view: &View) -> bool {
        let buffer = &self.memory.buffers[view.buffer];
        let alignment = |op| self.ir.integer(op, "alignment").unwrap_or(1);
        view.base == Term::ZERO
            && (buffer.origin == Origin::External || alignment(buffer.source) >= alignment(self.op))
    }

    /// An `alloca` that runs again in one frame takes more stack each time, unless an `alloca_scope` holds it.
    fn note_stack_growth(&mut self, alloca: Op) {
        let ir = self.ir;
        let is_repeated = self.scope.slots != 0 || self.frame.contains_key(&ir.results(alloca)[0]);
        let is_given_back = ir.parent_op(alloca).is_some_and(|parent| match ir.kind(parent) {
            OpKind::MemRefAllocaScope => true,
            OpKind::FuncFunc => ir.child_blocks(parent).nth(1).is_none(),
            _ => false,
        });
        if is_repeated && !is_given_back {
            self.trace.repeated_allocas.insert(alloca);
        }
    }

    fn was_mutable(&self, global: Op) -> bool {
        self.original(global).is_some_and(|original| is_mutable(self.shared.before, original))
    }

    /// A stride does not matter if `size` is one, and nothing does in a memref that is empty.
    fn require_layout(&mut self, found: Term, claimed: Term, size: Term, sizes: &[Term]) -> Run<()> {
        if found == claimed || size == Term::ONE || sizes.contains(&Term::ZERO) {
            return Ok(());
        } else if self.terms.as_ints(sizes).and(self.terms.as_ints(&[found, claimed])).is_some() {
            return self.trap(Trap::FalseCast, "claims a layout that the memref does not have");
        }
        let size = Some(size).filter(|&size| size != Term::UNDEFINED);
        self.claim(Claim::Layout, [found, claimed].into_iter().chain(size).chain(sizes.iter().copied()))
    }

    /// The stride of these dimensions taken as one, which must have no gaps between them.
    fn run_stride(&mut self, view: &View, dims: &[usize]) -> Run<Term> {
        let long: Vec<usize> = dims.iter().copied().filter(|&dim| view.sizes[dim] != Term::ONE).collect();
        for pair in long.windows(2) {
            let dense = self.terms.multiply(view.strides[pair[1]], view.sizes[pair[1]]);
            self.require_layout(view.strides[pair[0]], dense, view.sizes[pair[0]], &view.sizes)?;
        }
        Ok(long.last().or(dims.last()).map_or(Term::ONE, |&dim| view.strides[dim]))
    }

    fn regroup(&mut self, op: Op, source: &View) -> Run<View> {
        let (terms, groups) = (self.terms, reassociation(self.ir, op));
        let sizes = self.reshaped_sizes(op, &source.sizes)?;
        let sizes = self.claimed_sizes(&sizes, self.result_type()?)?;
        let mut strides = row_major(terms, &sizes);
        match self.ir.kind(op) {
            OpKind::MemRefCollapseShape => {
                strides = groups.iter().map(|group| self.run_stride(source, group)).collect::<Run<_>>()?;
            }
            OpKind::MemRefExpandShape => {
                for (group, mut stride) in groups.iter().zip(source.strides.iter().copied()) {
                    for &dim in group.iter().rev() {
                        (strides[dim], stride) = (stride, terms.multiply(stride, sizes[dim]));
                    }
                }
            }
            _ => {
                let stride = self.run_stride(source, &Vec::from_iter(0..source.sizes.len()))?;
                self.require_layout(stride, Term::ONE, terms.product(&sizes), &sizes)?;
            }
        }
        Ok(source.reshape(sizes, strides, self.scope.level))
    }

    /// Follows a cast to all of a buffer, or to a run of a dense one.
    fn reinterpret(&mut self, op: Op, buffer: usize) -> Run<View> {
        let (terms, slice, level) = (self.terms, self.ir.slice(op), self.scope.level);
        let (sizes, strides) = (self.mixed(&slice.sizes)?, self.mixed(&slice.strides)?);
        let (offset, whole) = (*part(self.mixed(&slice.offsets)?.first())?, self.memory.whole(terms, buffer));
        if (offset, &sizes, &strides) == (whole.offset, &whole.sizes, &whole.strides) {
            return Ok(whole);
        }
        let is_dense = |sizes: &List, strides: &List| *strides == row_major(terms, sizes);
        let (length, window) =
            ([terms.product(&whole.sizes)], Window::new(&[offset], &[terms.product(&sizes)]));
        let fits =
            terms.bounds(offset).0 >= 0 && terms.is_at_most(terms.add(offset, window.0[0].size), length[0]);
        if whole.offset != Term::ZERO
            || !is_dense(&whole.sizes, &whole.strides)
            || !is_dense(&sizes, &strides)
            || !fits
        {
            return unknown("a 'memref.reinterpret_cast' to anything but a run of its buffer");
        }
        sizes.iter().try_for_each(|&size| self.require_size(size))?;
        let flat = whole.reshape(length.into_iter().collect(), smallvec![Term::ONE], level);
        Ok(flat.slice(terms, &window, level).reshape(sizes, strides, level))
    }

    fn decode(&mut self, bytes: &View, shift: Term) -> Run<View> {
        let (ir, terms, level) = (self.ir, self.terms, self.scope.level);
        let (element, sizes) = (ir.element_or_self(self.result_type()?), self.result_sizes("sizes")?);
        let Some(width) = ir.bit_width(element).filter(|_| bytes.base == Term::ZERO) else {
            return unknown("a view of bytes as anything but scalars");
        };
        let length =
            terms.multiply(terms.product(&sizes), terms.int(width.div_ceil(8).next_power_of_two().into()));
        let window = Window::new(&[shift], &[length]);
        // Only its accesses must be in bounds, so this is no fact about the input.
        if !terms.is_within(window.0[0], bytes.sizes[0]) {
            return unknown("a 'memref.view' that may reach out of bounds");
        }
        Ok(bytes.slice(terms, &window, level).decode(
            terms,
            self.shared.names.of_text(ir.show_type(element)),
            sizes,
            level,
        ))
    }

    fn metadata(&self, view: &View) -> Run<Vals> {
        let base = View {
            base: view.base,
            sizes: List::new(),
            strides: List::new(),
            is_bare: true,
            ..self.memory.whole(self.terms, view.buffer)
        };
        let numbers = std::iter::once(&view.offset).chain(&view.sizes).chain(&view.strides);
        Ok(std::iter::once(base.into()).chain(numbers.map(|&number| number.into())).collect())
    }

    fn realloc(&mut self) -> Run<View> {
        let (terms, source) = (self.terms, self.operand("source")?);
        let (old, sizes) = (self.read(source)?.contents, self.result_sizes("dynamicResultSize")?);
        let kept = Window::whole(&[terms.extremum(Head::Min, &[sizes[0], terms.shape(old)[0]])]);
        self.free(self.view(source)?.buffer)?;
        // It may stay in its place, and need not free its source.
        self.trace.has_leeway = true;
        let contents = terms.insert(terms.undefined(&sizes), terms.slice(old, &kept), &kept);
        self.allocate(contents, Origin::Heap, self.result_type()?, |_| None)
    }
}

fn is_mutable(ir: &Ir, global: Op) -> bool {
    if ir.kind(global) == OpKind::MemRefGlobal {
        !ir.has_attr(global, "constant")
    } else {
        ir.has_attr(global, "is_mutable")
    }
}
