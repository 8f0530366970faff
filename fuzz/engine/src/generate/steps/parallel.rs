//! Loops whose iterations may overlap. Each writes only its own part of the output, so none races.

use shakedown_core::{Mixed, NewOp, OpKind, Point, Type, Value};

use super::slices::Part;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pool::Item;

impl Generator<'_> {
    /// An `scf.forall` over the rows of its shared outputs, or over the elements of a new buffer.
    pub fn forall(&mut self) -> Step {
        if self.carrier() == Carrier::Buffer {
            let trips = self.trips()?.max(1);
            let output = self.lane_buffer(&[trips]);
            let body = self.unordered_region(trips, &[Type::INDEX], |this, counter| {
                this.fill_lane(output, counter);
                this.in_parallel(Vec::new())
            });
            self.forall_to(trips).region(body).emit(self);
            self.keep(output);
            return Some(());
        }
        let form = self.pick_shaped(Carrier::Tensor, Self::is_sliceable)?.form;
        let trips = self.sizes(form)[0];
        self.require_room(trips)?;
        let forms = vec![form; 1 + usize::from(self.draw.one_in(if trips == 1 { 2 } else { 4 }))];
        let outputs = self.obtain_all(&forms);
        let arguments = [vec![Type::INDEX], vec![form.ty; forms.len()]].concat();
        let body = self.unordered_region(trips, &arguments, |this, arguments| {
            this.keep_index(arguments[0], trips);
            let mut inserts: Vec<NewOp> = arguments[1..]
                .iter()
                .map(|&output| this.compute_row(Item::new(output, form), arguments[0]))
                .collect();
            // With one row, each output can be inserted whole into the other.
            if let ([first, second], &[_, left, right]) = (&mut inserts[..], arguments)
                && trips == 1
            {
                let all = this.rows(form, Mixed::Static(0), 1);
                let insert = |source, output| {
                    op(OpKind::TensorParallelInsertSlice)
                        .operand(source)
                        .operand(output)
                        .slice(this.cx, &all.slice)
                };
                if this.part_form(form, &all).ty == form.ty {
                    (*first, *second) = (insert(right, left), insert(left, right));
                }
            }
            this.in_parallel(inserts)
        });
        self.forall_to(trips).operands(outputs).region(body).keep_all(self, &forms);
        Some(())
    }

    /// An `scf.parallel` that fills a new buffer, reduces to a sum, or both.
    pub fn parallel_loop(&mut self) -> Step {
        let trips = self.trips()?.max(1);
        let output = (self.carrier() == Carrier::Buffer).then(|| self.lane_buffer(&[trips]));
        // Only a sum of integers is the same in every order.
        let ty = if self.cx.is_float(self.swarm.element) { Type::I32 } else { self.swarm.element };
        let sums: Vec<Form> =
            (output.is_none() || self.draw.flip()).then(|| self.form(ty, &[])).into_iter().collect();
        let body = self.unordered_region(trips, &[Type::INDEX], |this, counter| {
            match output {
                Some(output) => this.fill_lane(output, counter),
                None => {
                    this.keep_index(counter[0], trips);
                    this.fill_region();
                }
            }
            sums.iter().fold(op(OpKind::ScfReduce).operands(this.results(&sums)), |reduce, _| {
                reduce.region(this.region(1, &[ty, ty], |this, terms| {
                    op(OpKind::ScfReduceReturn).operand(this.sum(terms[0], terms[1]))
                }))
            })
        });
        let bounds = NewOp { kind: OpKind::ScfParallel, ..self.counted_loop(trips) };
        bounds.operands(self.obtain_all(&sums)).region(body).keep_all(self, &sums);
        self.frame.pool.extend(output);
        Some(())
    }

    /// A new buffer with one element for each iteration. It joins the pool only after the loop.
    pub fn lane_buffer(&mut self, sizes: &[i64]) -> Item {
        let form = self.loose_form(Carrier::Buffer, sizes, self.swarm.element);
        self.allocate(OpKind::MemRefAlloc, form)
    }

    /// The body of the iteration that computes `output[counters]`.
    pub fn fill_lane(&mut self, output: Item, counters: &[Value]) {
        for (&counter, &size) in counters.iter().zip(self.sizes(output.form)) {
            self.keep_index(counter, size);
        }
        self.fill_region();
        let result = self.summary(self.element(output.form));
        self.write_at(result, output, counters);
    }

    /// Computes a new row of a shared output, and gives the op that inserts it.
    fn compute_row(&mut self, output: Item, row: Value) -> NewOp {
        let part = self.rows(output.form, Mixed::Dynamic(row), 1);
        let part = Part { dropped: self.draw.one_in(3).then_some(0), ..part };
        let old = (!self.draw.one_in(3)).then(|| self.extract_part(output, &part));
        self.fill_region();
        let new = match old {
            Some(old) if self.draw.flip() => self.update(old),
            _ => self.obtain(self.part_form(output.form, &part)),
        };
        op(OpKind::TensorParallelInsertSlice)
            .operand(new.value)
            .operand(output.value)
            .slice(self.cx, &part.slice)
    }

    pub(super) fn in_parallel(&mut self, inserts: Vec<NewOp>) -> NewOp {
        let (region, block) = self.ir.new_region_with_block([]);
        for insert in inserts {
            self.emit_at(insert, Point::End(block));
        }
        op(OpKind::ScfForallInParallel).region(region)
    }

    fn forall_to(&mut self, trips: i64) -> NewOp {
        op(OpKind::ScfForall)
            .mixed(self.cx, "staticLowerBound", &[Mixed::Static(0)])
            .mixed(self.cx, "staticUpperBound", &[self.mixed(trips)])
            .mixed(self.cx, "staticStep", &[Mixed::Static(1)])
    }
}
