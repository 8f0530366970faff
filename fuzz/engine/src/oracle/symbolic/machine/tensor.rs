//! `tensor` ops, and the ops between tensors and buffers. Ops that a memref has too serve both.

use std::rc::Rc;

use shakedown_core::dialects::tensor::{dropped_dims, reassociation};
use shakedown_core::interpret::{Origin, Trap};
use shakedown_core::{DYNAMIC, Op, OpKind, Type};
use smallvec::smallvec;

use super::super::domain::{Head, List, Term, Window};
use super::{Machine, Run, Val, Vals, part, unknown};

impl Machine<'_> {
    pub(super) fn tensor_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        let array = match ir.kind(op) {
            TensorDim | TensorRank => return self.size_query(op),
            TensorExtract => return self.load(operands[0], &self.group("indices")?),
            TensorInsert => return self.store(operands[0], operands[1], &self.group("indices")?),
            TensorInsertSlice => {
                let destination = self.term(operands[1])?;
                let (source, window) = self.insertion(destination)?;
                terms.insert(destination, source, &window)
            }
            TensorEmpty => terms.undefined(&self.result_sizes("dynamicSizes")?),
            TensorSplat => terms.splat(self.term(operands[0])?, &self.result_sizes("dynamicSizes")?),
            TensorFromElements => {
                terms.elements(&self.terms_of(operands)?, &terms.ints(part(ir.shape(self.result_type()?))?))
            }
            TensorGenerate => {
                let sizes = self.result_sizes("dynamicExtents")?;
                self.generated(op, &sizes)?
            }
            TensorPad => self.pad(op)?,
            TensorConcat => self.concat(op)?,
            TensorCast => self.term(operands[0])?,
            TensorCollapseShape | TensorExpandShape | TensorReshape => {
                let source = self.term(operands[0])?;
                terms.reshape(source, &self.reshaped_sizes(op, terms.shape(source))?)
            }
            TensorExtractSlice => {
                let source = self.term(operands[0])?;
                let window = self.window(terms.shape(source))?;
                terms.reshape(terms.slice(source, &window), &self.kept(self.result_type()?, &window.sizes())?)
            }
            _ => return self.uninterpreted(op),
        };
        let sizes = self.claimed_sizes(terms.shape(array), self.result_type()?)?;
        Ok(smallvec![terms.reshape(array, &sizes).into()])
    }

    pub(super) fn bufferization_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        let result: Val = match ir.kind(op) {
            BufferizationAllocTensor => match ir.operand(op, "copy") {
                Some(source) => self.get(source)?,
                None => terms.undefined(&self.result_sizes("dynamic_sizes")?).into(),
            },
            BufferizationDeallocTensor => {
                return unknown("which tensors a 'bufferization.dealloc_tensor' frees");
            }
            BufferizationMaterializeInDestination => {
                return self.update(&self.get(operands[1])?, None, self.term(operands[0])?);
            }
            BufferizationToTensor => {
                let (contents, buffer) = (self.read(operands[0])?.contents, self.view(operands[0])?.buffer);
                let (buffer, is_writable) = (&mut self.memory.buffers[buffer], ir.has_attr(op, "writable"));
                self.trace.has_leeway |= is_writable && buffer.origin != Origin::Heap;
                buffer.loan = Some(is_writable);
                contents.into()
            }
            BufferizationToBuffer => {
                let (contents, key) =
                    (self.term(operands[0])?, self.shared.names.of_text("layout of a tensor"));
                let open = |number| Some(terms.scalar(Head::Apply(key, number as u32), [contents]));
                let view = self.allocate(contents, Origin::Tensor, self.result_type()?, open)?;
                let buffer = &mut self.memory.buffers[view.buffer];
                buffer.is_read_only = ir.has_attr(op, "read_only");
                // It may be the very memory that the tensor came from.
                buffer.loan = ir.defined_by(operands[0], BufferizationToTensor).map(|_| false);
                view.into()
            }
            BufferizationClone => {
                let ty = self.result_type()?;
                if ir.element_type(ty) != ir.element_type(ir.type_of(operands[0])) {
                    return self.unsupported();
                }
                let contents = self.read(operands[0])?.contents;
                let view = self.allocate(contents, Origin::Heap, ty, |_| None)?;
                self.cast(&Rc::new(view), ty)?
            }
            BufferizationDealloc => return self.conditional_free(op),
            _ => return self.unsupported(),
        };
        Ok(smallvec![result])
    }

    /// `dim` and `rank`.
    pub(super) fn size_query(&mut self, op: Op) -> Run<Vals> {
        let operands = self.ir.operands(op);
        let sizes = self.sizes_of(&self.get(operands[0])?);
        let Some(&dim) = operands.get(1) else {
            return Ok(smallvec![self.terms.int(sizes.len() as i64).into()]);
        };
        let Some(dim) = self.terms.as_int(self.term(dim)?) else {
            return unknown("a dimension that is computed");
        };
        match usize::try_from(dim).ok().and_then(|dim| sizes.get(dim)) {
            Some(&size) => Ok(smallvec![size.into()]),
            None => self.trap(Trap::OutOfBounds, "asks for a dimension that is not there"),
        }
    }

    /// What the running `insert_slice` or `parallel_insert_slice` puts into `destination`, and where.
    pub(super) fn insertion(&mut self, destination: Term) -> Run<(Term, Window)> {
        let (terms, source) = (self.terms, self.operand("source")?);
        let (array, window) = (self.term(source)?, self.window(terms.shape(destination))?);
        let sizes = window.sizes();
        self.require_sizes(
            terms.shape(array),
            &self.kept(self.ir.type_of(source), &sizes)?,
            Trap::ShapeMismatch,
        )?;
        Ok((terms.reshape(array, &sizes), window))
    }

    /// `entries`, one for each dimension of the running op's slice, without those that the type `reduced` drops.
    pub(super) fn kept(&self, reduced: Type, entries: &[Term]) -> Run<List> {
        let dropped =
            part(dropped_dims(self.ir.integers(self.op, "static_sizes"), part(self.ir.shape(reduced))?))?;
        Ok(entries
            .iter()
            .zip(dropped)
            .filter(|(_, is_dropped)| !is_dropped)
            .map(|(&entry, _)| entry)
            .collect())
    }

    /// `sizes`, with the static ones of `ty` in their places, which they must equal.
    pub(super) fn claimed_sizes(&mut self, sizes: &[Term], ty: Type) -> Run<List> {
        let Some(shape) = self.ir.shape(ty) else { return Ok(sizes.into()) };
        let claim = |(dim, &size): (usize, &i64)| match sizes.get(dim) {
            Some(&found) if size == DYNAMIC => found,
            _ => self.terms.int(size),
        };
        let claimed: List = shape.iter().enumerate().map(claim).collect();
        self.require_sizes(sizes, &claimed, Trap::FalseCast)?;
        Ok(claimed)
    }

    /// The sizes that a `collapse_shape`, `expand_shape` or `reshape` makes of `source`.
    pub(super) fn reshaped_sizes(&mut self, op: Op, source: &[Term]) -> Run<List> {
        let (ir, terms) = (self.ir, self.terms);
        let collapse = |sizes: &[Term]| -> List {
            let product =
                |group: &Vec<usize>| terms.product(&group.iter().map(|&dim| sizes[dim]).collect::<List>());
            reassociation(ir, op).iter().map(product).collect()
        };
        match ir.kind(op) {
            OpKind::TensorCollapseShape | OpKind::MemRefCollapseShape => {
                self.require_ones_if_ungrouped(op, source)?;
                Ok(collapse(source))
            }
            OpKind::TensorExpandShape | OpKind::MemRefExpandShape => {
                let sizes = self.mixed(&ir.mixed(op, "output_shape", "static_output_shape"))?;
                self.require_ones_if_ungrouped(op, &sizes)?;
                self.require_sizes(&collapse(&sizes), source, Trap::ShapeMismatch)?;
                Ok(sizes)
            }
            _ => {
                let list = self.read(ir.operands(op)[1])?.contents;
                let Some(length) =
                    terms.as_int(terms.product(terms.shape(list))).filter(|&length| length < 64)
                else {
                    return unknown("a reshape to a rank that is not known");
                };
                let sizes: List = (0..length).map(|dim| terms.load(list, &[terms.int(dim)])).collect();
                sizes.iter().try_for_each(|&size| self.require_size(size))?;
                self.require_sizes(&[terms.product(&sizes)], &[terms.product(source)], Trap::ShapeMismatch)?;
                Ok(sizes)
            }
        }
    }

    /// Only one element can be reshaped to or from rank zero.
    fn require_ones_if_ungrouped(&mut self, op: Op, expanded: &[Term]) -> Run<()> {
        if !reassociation(self.ir, op).is_empty() {
            return Ok(());
        }
        self.require_sizes(expanded, &vec![Term::ONE; expanded.len()], Trap::ShapeMismatch)
    }

    /// What the body of a `generate` or `pad` gives at each index.
    fn generated(&mut self, op: Op, sizes: &[Term]) -> Run<Term> {
        let (terms, range) = (self.terms, self.body_range(sizes)?);
        let (elements, captured) = self.run_body(range, |machine| {
            machine.run_region(op, 0, terms.counters(range).into_iter().map(Val::from))
        })?;
        let array = terms.generate(range, elements.first().copied().unwrap_or(Term::UNDEFINED));
        self.note_site(array, &captured.iter().map(|it| it.0).collect::<Vec<_>>());
        Ok(array)
    }

    fn pad(&mut self, op: Op) -> Run<Term> {
        let (ir, terms, source) = (self.ir, self.terms, self.term(self.operand("source")?)?);
        let low = self.mixed(&ir.mixed(op, "low", "static_low"))?;
        let high = self.mixed(&ir.mixed(op, "high", "static_high"))?;
        low.iter().chain(&high).try_for_each(|&margin| self.require_size(margin))?;
        let inner = terms.shape(source);
        let sizes: List =
            (0..inner.len()).map(|dim| terms.add(terms.add(low[dim], high[dim]), inner[dim])).collect();
        let (sizes, window) = (self.claimed_sizes(&sizes, self.result_type()?)?, Window::new(&low, inner));
        self.require_within(&window, &sizes)?;
        Ok(terms.insert(self.generated(op, &sizes)?, source, &window))
    }

    fn concat(&mut self, op: Op) -> Run<Term> {
        let (terms, inputs) = (self.terms, self.terms_of(self.ir.operands(op))?);
        let dim = part(self.ir.integer(op, "dim"))? as usize;
        let mut sizes = List::from(terms.shape(*part(inputs.first())?));
        sizes[dim] =
            inputs.iter().fold(Term::ZERO, |total, &input| terms.add(total, terms.shape(input)[dim]));
        let sizes = self.claimed_sizes(&sizes, self.result_type()?)?;
        let (mut joined, mut window) = (terms.undefined(&sizes), Window::whole(&sizes));
        for input in inputs {
            window.0[dim].size = terms.shape(input)[dim];
            self.require_within(&window, &sizes)?;
            self.require_sizes(terms.shape(input), &window.sizes(), Trap::ShapeMismatch)?;
            joined = terms.insert(joined, terms.reshape(input, &window.sizes()), &window);
            window.0[dim].offset = terms.add(window.0[dim].offset, window.0[dim].size);
        }
        Ok(joined)
    }
}
