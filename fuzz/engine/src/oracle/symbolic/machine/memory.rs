//! Buffers: what each holds, whether it lives, and a log of accesses with which a region's run can be taken back.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shakedown_core::interpret::{Origin, Trap};
use shakedown_core::{DYNAMIC, Op, Type, Value};

use super::super::domain::{Head, List, Term, Terms, Window};
use super::super::{Side, Symptom};
use super::view::{Sharing, read_through, row_major, write_through};
use super::{Halt, Machine, Read, Run, Val, View, unknown};
use crate::oracle::meaning::{MANUAL, is_managed};

pub type BufferId = usize;

/// Holds the prints and calls so far, so that loops and branches treat them as they do memory.
pub const WORLD: BufferId = 0;

pub struct Buffer {
    pub contents: Term,
    pub origin: Origin,
    /// The op that made it; for an argument, the function.
    pub source: Op,
    pub writer: Op,
    pub freed_by: Option<Op>,
    pub is_read_only: bool,
    /// What `to_tensor` has read from it, and whether that lets a pass overwrite it.
    pub loan: Option<bool>,
    /// Whether the run surely makes it.
    pub is_sure: bool,
    /// Of the scope that made it.
    pub(super) level: u32,
    /// Of all of it.
    pub(super) layout: (Term, List),
}

#[derive(Default)]
pub struct Memory {
    pub buffers: Vec<Buffer>,
    /// By qualified name.
    pub globals: FxHashMap<String, (Op, Rc<View>)>,
    pub(super) stack: Vec<BufferId>,
    /// Kept while `watchers` is above zero.
    pub(super) log: Vec<Access>,
    watchers: u32,
}

pub(super) struct Access {
    pub view: Rc<View>,
    pub op: Op,
    /// For a write, what the buffer held before, and who had written that.
    pub overwritten: Option<(Term, Op)>,
}

impl Memory {
    pub(super) fn new(terms: &Terms, function: Op) -> Self {
        let mut memory = Self::default();
        memory.add(
            terms.array(Head::Argument(u32::MAX), [], &[]),
            Origin::External,
            function,
            0,
            (Term::ZERO, List::new()),
        );
        memory
    }

    /// All of a buffer.
    pub(super) fn whole(&self, terms: &Terms, buffer: BufferId) -> View {
        let Buffer { contents, layout: (offset, ref strides), .. } = self.buffers[buffer];
        let sizes = terms.shape(contents).into();
        View {
            buffer,
            steps: Default::default(),
            sizes,
            base: Term::ZERO,
            offset,
            strides: strides.clone(),
            is_bare: false,
        }
    }

    fn add(
        &mut self,
        contents: Term,
        origin: Origin,
        source: Op,
        level: u32,
        layout: (Term, List),
    ) -> BufferId {
        let (writer, freed_by, loan) = (source, None, None);
        self.buffers.push(Buffer {
            contents,
            origin,
            source,
            writer,
            freed_by,
            is_read_only: false,
            is_sure: true,
            loan,
            level,
            layout,
        });
        self.stack.extend((origin == Origin::Stack).then_some(self.buffers.len() - 1));
        self.buffers.len() - 1
    }
}

impl Machine<'_> {
    /// New memory with the layout of `ty`. Where that is dynamic, `open` gives the offset, as number 0, and the
    /// strides; if it gives none, they are dense.
    pub fn allocate(
        &mut self,
        contents: Term,
        origin: Origin,
        ty: Type,
        open: impl Fn(usize) -> Option<Term>,
    ) -> Run<View> {
        let (ir, terms) = (self.ir, self.terms);
        let sizes = terms.shape(contents);
        let mut layout = (Term::ZERO, row_major(terms, sizes));
        if ir.as_memref(ty).is_some_and(|memref| memref.layout.is_some()) {
            let Some(claimed) = ir.strided_layout(ty) else { return unknown("a layout that is not strided") };
            let numbers = std::iter::once(&mut layout.0).chain(&mut layout.1);
            for (position, (number, claim)) in numbers.zip(claimed.numbers()).enumerate() {
                *number = if claim == DYNAMIC { open(position).unwrap_or(*number) } else { terms.int(claim) };
            }
            if may_overlap(terms, sizes, &claimed.strides) {
                return unknown("a layout in which elements may share a place");
            }
        }
        let level = if origin == Origin::Global { 0 } else { self.scope.level };
        let buffer = self.memory.add(contents, origin, self.op, level, layout);
        self.memory.buffers[buffer].is_sure = self.scope.guard == Term::TRUE;
        Ok(self.memory.whole(terms, buffer))
    }

    pub(super) fn free(&mut self, buffer: BufferId) -> Run<()> {
        let Buffer { origin, level, freed_by, loan, source, .. } = self.memory.buffers[buffer];
        if origin != Origin::Heap {
            let fault = self.fault(
                Symptom::Trap(Trap::InvalidFree),
                "frees memory that is not its own, or not on the heap",
            );
            return Err(Halt::Fault(fault.with_note(self.side, source, "the memory comes from here")));
        } else if let Some(first) = freed_by {
            let fault = self.fault(Symptom::Trap(Trap::DoubleFree), "frees a buffer that is already freed");
            return Err(Halt::Fault(fault.with_note(self.side, first, "it was freed here")));
        } else if level < self.scope.level {
            return unknown("a free in a loop or branch of a buffer from outside it");
        }
        // Deallocation may stop a program that frees by hand a buffer which it has not marked so.
        let is_unmarked = self.ir.has_attr(self.op, MANUAL) && is_managed(self.ir, source);
        self.trace.has_leeway |= loan.is_some() || is_unmarked;
        self.memory.buffers[buffer].freed_by = Some(self.op);
        Ok(())
    }

    /// What `view` shows, with no access.
    pub(super) fn peek(&self, view: &View) -> Term {
        read_through(self.terms, self.memory.buffers[view.buffer].contents, &view.steps)
    }

    /// The contents of a tensor or memref; any other value itself.
    pub fn contents(&mut self, val: &Val) -> Run<Term> {
        match val {
            Val::Term(term) => Ok(*term),
            Val::View(view) => self.access(view, None).map(|()| self.peek(view)),
            Val::Function(_) => unknown("a function that is used as data"),
        }
    }

    /// Says where `contents`, which the running op takes from its operand `value`, come from.
    pub(super) fn describe_read(&self, value: Value, contents: Term) -> Read {
        if let Some(&load) = self.loads.get(&value).filter(|load| load.contents == contents) {
            return load;
        }
        let operand = self.ir.operands(self.op).iter().position(|&other| other == value).unwrap_or_default();
        let writer = match self.frame.get(&value) {
            Some(Val::View(view)) => Some(self.memory.buffers[view.buffer].writer),
            _ => None,
        };
        Read { contents, reader: self.op, operand, writer }
    }

    pub(super) fn read(&mut self, value: Value) -> Run<Read> {
        let contents = self.contents(&self.get(value)?)?;
        Ok(self.describe_read(value, contents))
    }

    /// A part of a tensor or memref.
    pub(super) fn narrow(&self, val: &Val, window: &Window) -> Val {
        match val {
            Val::Term(array) => self.terms.slice(*array, window).into(),
            Val::View(view) => view.slice(self.terms, window, self.scope.level).into(),
            Val::Function(_) => val.clone(),
        }
    }

    pub(super) fn write(&mut self, view: &Rc<View>, contents: Term) -> Run<()> {
        let terms = self.terms;
        self.require_sizes(terms.shape(contents), &view.sizes, Trap::ShapeMismatch)?;
        let buffer = &self.memory.buffers[view.buffer];
        if buffer.is_read_only && !view.is_empty() {
            let fault = self.fault(Symptom::Trap(Trap::ReadOnlyWrite), "writes to memory that is read-only");
            let fault = fault.with_note(self.side, buffer.source, "the memory comes from here");
            return Err(Halt::Fault(fault));
        } else if self.in_body() && buffer.level < self.scope.level {
            return unknown("a write or a print in the body of a structured op");
        } else if view.may_repeat_elements(terms) {
            return unknown("a write through a slice whose stride may be zero");
        }
        self.trace.has_leeway |= buffer.loan.is_some();
        let old = buffer.contents;
        self.access(view, Some((old, buffer.writer)))?;
        let buffer = &mut self.memory.buffers[view.buffer];
        buffer.contents = write_through(terms, old, &view.steps, terms.reshape(contents, &view.sizes));
        buffer.writer = self.op;
        Ok(())
    }

    /// Puts `part` into a memref, or gives the tensor with `part` in it.
    pub(super) fn update(
        &mut self,
        destination: &Val,
        window: Option<&Window>,
        part: Term,
    ) -> Run<super::Vals> {
        let terms = self.terms;
        match (destination, window) {
            (Val::View(view), None) => self.write(view, part)?,
            (Val::View(view), Some(window)) => {
                self.write(&view.slice(terms, window, self.scope.level).into(), part)?
            }
            (&Val::Term(array), _) => {
                let whole = Window::whole(terms.shape(array));
                let (window, found) = (window.unwrap_or(&whole), terms.shape(part));
                let sizes = window.sizes();
                self.require_sizes(found, &sizes, Trap::ShapeMismatch)?;
                return Ok(smallvec::smallvec![
                    terms.insert(array, terms.reshape(part, &sizes), window).into()
                ]);
            }
            (Val::Function(_), _) => return self.unsupported(),
        }
        Ok(super::Vals::new())
    }

    pub(super) fn copy(&mut self, source: &Rc<View>, target: &Rc<View>) -> Run<()> {
        let contents = self.contents(&Val::View(Rc::clone(source)))?;
        match source.sharing(self.terms, target) {
            Sharing::Nothing | Sharing::All => self.write(target, contents),
            Sharing::Something => self.trap(Trap::OverlappingCopy, "has a target that overlaps its source"),
            Sharing::Unknown => unknown("a copy whose target may overlap its source"),
        }
    }

    /// The element at `indices` of the running op's operand `source`.
    pub(super) fn load(&mut self, source: Value, indices: &[Term]) -> Run<super::Vals> {
        let (terms, val) = (self.terms, self.get(source)?);
        let window = Window::element(indices);
        self.require_within(&window, &self.sizes_of(&val))?;
        let (array, view) = match &val {
            Val::View(view) => {
                self.access(&view.slice(terms, &window, self.scope.level).into(), None)?;
                (self.peek(view), Some(Rc::clone(view)))
            }
            _ => (self.term(source)?, None),
        };
        let element = terms.load(array, indices);
        if self.in_body() {
            self.captured.push((self.describe_read(source, array), view));
        } else if let [result] = *self.ir.results(self.op) {
            self.loads.insert(result, self.describe_read(source, element));
        }
        Ok(smallvec::smallvec![element.into()])
    }

    pub(super) fn store(&mut self, element: Value, destination: Value, indices: &[Term]) -> Run<super::Vals> {
        let (destination, window) = (self.get(destination)?, Window::element(indices));
        self.require_within(&window, &self.sizes_of(&destination))?;
        let part = self.terms.splat(self.term(element)?, &window.sizes());
        self.update(&destination, Some(&window), part)
    }

    /// Runs `body` with the log on, and gives it the number of its first entry.
    pub(super) fn logged<T>(&mut self, body: impl FnOnce(&mut Self, usize) -> Run<T>) -> Run<T> {
        self.memory.watchers += 1;
        let result = body(self, self.memory.log.len());
        self.memory.watchers -= 1;
        if self.memory.watchers == 0 {
            self.memory.log.clear();
        }
        result
    }

    /// The accesses from entry `start` on to buffers that are older than the scope which made them.
    pub(super) fn outer_accesses(&self, start: usize) -> impl Iterator<Item = &Access> {
        self.memory.log[start..]
            .iter()
            .filter(|access| self.memory.buffers[access.view.buffer].level <= self.scope.level)
    }

    /// Gives the buffers what they held before entry `start` of the log.
    pub(super) fn undo_writes(&mut self, start: usize) {
        let Memory { buffers, log, .. } = &mut self.memory;
        for access in log[start..].iter().rev() {
            if let Some(old) = access.overwritten {
                let buffer = &mut buffers[access.view.buffer];
                (buffer.contents, buffer.writer) = old;
            }
        }
    }

    fn access(&mut self, view: &Rc<View>, overwritten: Option<(Term, Op)>) -> Run<()> {
        let buffer = &self.memory.buffers[view.buffer];
        if view.is_bare {
            return unknown("an access to the base of a memref");
        } else if let Some(free) = buffer.freed_by.filter(|_| !view.is_empty()) {
            let verb = if overwritten.is_some() { "writes" } else { "reads" };
            let fault =
                self.fault(Symptom::Trap(Trap::UseAfterFree), format_args!("{verb} a buffer that is freed"));
            let note =
                if buffer.origin == Origin::Stack { "it ended with this scope" } else { "it was freed here" };
            return Err(Halt::Fault(fault.with_note(self.side, free, note)));
        }
        self.trace.has_leeway |= self.side == Side::Input && buffer.loan == Some(true);
        if self.memory.watchers > 0 {
            self.memory.log.push(Access { view: Rc::clone(view), op: self.op, overwritten });
        }
        Ok(())
    }
}

/// Dynamic strides are taken to keep elements apart.
fn may_overlap(terms: &Terms, sizes: &[Term], strides: &[i64]) -> bool {
    let fixed = strides.iter().zip(sizes).filter(|&(&stride, &size)| stride != DYNAMIC && size != Term::ONE);
    let mut dims: Vec<(i64, i64)> =
        fixed.map(|(stride, &size)| (stride.abs(), terms.bounds(size).1)).collect();
    dims.sort_unstable();
    let mut reach = 0i64;
    dims.into_iter().any(|(stride, size)| {
        let overlaps = stride <= reach;
        reach = reach.saturating_add(stride.saturating_mul(size.saturating_sub(1).max(0)));
        overlaps
    })
}
