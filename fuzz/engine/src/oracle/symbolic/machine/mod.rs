//! Runs one function of one program on terms. Input and output go through the same machine.
//!
//! A tensor is a term, and a memref a view of a buffer that holds one. Each op costs a few terms, whatever its sizes.

mod calls;
mod control;
mod folder;
mod linalg;
mod loops;
mod memory;
mod memref;
mod names;
mod path;
mod scalar;
mod tensor;
mod vector;
mod view;

use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_core::analysis::SymbolTables;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::interpret::Trap;
use shakedown_core::{Ir, Mixed, Op, OpKind, Type, Value};
use smallvec::SmallVec;

pub use folder::{Fold, folder};
use memory::{BufferId, WORLD};
pub use names::Names;
use names::qualified_name;
pub use path::Path;
pub use view::View;

use super::domain::{Claim, Head, List, Logic, Span, Term, Terms, Window};
use super::{Certainty, Fault, Side, Symptom};
use memory::Memory;

#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    Term(Term),
    View(Rc<View>),
    Function(Op),
}

pub type Vals = SmallVec<[Val; 2]>;
pub type Run<T> = Result<T, Halt>;

pub enum Halt {
    /// The program does something that has no meaning.
    Fault(Box<Fault>),
    /// Completes "cannot follow ...".
    Unknown(String),
}

/// What both runs of one trial share.
pub struct Shared<'a> {
    pub before: &'a Ir,
    pub terms: &'a Terms,
    pub names: &'a Names,
    /// For each side.
    pub folders: [&'a dyn Fold; 2],
    /// The first iterations of a loop with known bounds that are run one by one; the rest are run as one.
    pub peeled: i64,
}

/// What a run leaves for the comparison.
#[derive(Default)]
pub struct Trace {
    /// What the run has taken for granted. The input's claims are facts, and the output's must follow from them.
    pub claims: Vec<Assumption>,
    /// The op that first computed each term.
    pub sites: FxHashMap<Term, Site>,
    /// Sizes of arguments that must equal another or a number, whatever path is taken.
    pub equal_sizes: Vec<(u32, Term)>,
    /// Those that take more stack in each iteration of a loop.
    pub repeated_allocas: FxHashSet<Op>,
    /// Whether some iterations of a loop were run as one.
    pub has_summary: bool,
    /// Whether the program depends on something that passes are free to change, such as which memrefs share memory.
    pub has_leeway: bool,
    /// Whether a call gives back memory that has another name, which a pass may copy.
    pub shares_results: bool,
}

#[derive(Clone, Copy)]
pub struct Assumption {
    pub claim: Term,
    /// Under which it is reached: `true`, or an outer guard and one more condition.
    pub guard: Term,
    pub op: Op,
}

pub struct Site {
    pub op: Op,
    pub reads: Reads,
    pub certainty: Certainty,
}

pub type Reads = SmallVec<[Read; 3]>;

/// Contents of which an op depends on all.
#[derive(Clone, Copy)]
pub struct Read {
    pub contents: Term,
    /// The op that reads them, which for a scalar may be an earlier load, and its operand.
    pub reader: Op,
    pub operand: usize,
    /// The op that last wrote the buffer, or else made it.
    pub writer: Option<Op>,
}

pub struct Machine<'a> {
    pub ir: &'a Ir,
    pub trace: Trace,
    pub memory: Memory,
    side: Side,
    shared: &'a Shared<'a>,
    pub terms: &'a Terms,
    pub path: Path,
    symbols: &'a SymbolTables,

    frame: FxHashMap<Value, Val>,
    /// The load that each scalar of the frame came from.
    loads: FxHashMap<Value, Read>,
    /// The op that is running.
    op: Op,
    scope: Scope,
    calls: usize,
    peeled: i64,
    /// The operands of the `vector.mask` that is running.
    mask: List,
    /// What the body of a structured op has loaded from.
    captured: Vec<(Read, Option<Rc<View>>)>,
}

/// The regions around the running op that stand for many runs, or for none.
#[derive(Clone, Copy)]
struct Scope {
    guard: Term,
    /// How many there are.
    level: u32,
    /// The slots of their ranges.
    slots: u64,
}

impl From<Term> for Val {
    fn from(term: Term) -> Self {
        Self::Term(term)
    }
}

impl From<View> for Val {
    fn from(view: View) -> Self {
        Self::View(Rc::new(view))
    }
}

pub fn unknown<T>(what: impl Display) -> Run<T> {
    Err(Halt::Unknown(what.to_string()))
}

/// For a part that every op which verifies has.
fn part<T>(part: Option<T>) -> Run<T> {
    part.map_or_else(|| unknown("an op that does not verify"), Ok)
}

impl<'a> Machine<'a> {
    pub fn new(side: Side, ir: &'a Ir, function: Op, shared: &'a Shared<'a>, mut path: Path) -> Self {
        path.rewind();
        Self {
            ir,
            trace: Trace::default(),
            memory: Memory::new(shared.terms, function),
            side,
            shared,
            terms: shared.terms,
            path,
            symbols: shared.names.symbols(side),

            frame: FxHashMap::default(),
            loads: FxHashMap::default(),
            op: function,
            scope: Scope { guard: Term::TRUE, level: 0, slots: 0 },
            calls: 0,
            peeled: shared.peeled,
            mask: List::new(),
            captured: Vec::new(),
        }
    }

    /// How sure it is that the running op is reached.
    pub fn certainty(&self) -> Certainty {
        match self.scope.guard {
            Term::TRUE if self.path.is_surely_taken() => Certainty::Sure,
            Term::TRUE => Certainty::OnThisPath,
            _ => Certainty::Unsure,
        }
    }

    pub fn fault(&self, symptom: Symptom, message: impl Display) -> Box<Fault> {
        Box::new(Fault::new(symptom, self.op, message, self.certainty()))
    }

    fn trap<T>(&self, trap: Trap, message: impl Display) -> Run<T> {
        Err(Halt::Fault(self.fault(Symptom::Trap(trap), message)))
    }

    /// Runs an op that is no terminator, and binds its results.
    fn step(&mut self, op: Op) -> Run<()> {
        if !self.terms.burn() {
            return unknown("a run this long");
        }
        let outer = std::mem::replace(&mut self.op, op);
        let results = self.evaluate(op)?;
        for (&value, result) in self.ir.results(op).iter().zip(results) {
            let ty = self.ir.type_of(value);
            if let Val::Term(term) = result
                && (self.ir.is_memref(ty) || self.ir.is_tensor(ty) && !self.terms.is_array(term))
            {
                return unknown("elements that are tensors or memrefs");
            }
            if self.side == Side::Input && matches!(self.ir.dialect(op), "tensor" | "memref") {
                self.sizes_of(&result).into_iter().try_for_each(|size| self.require_size(size))?;
            }
            self.frame.insert(value, result);
        }
        self.op = outer;
        Ok(())
    }

    fn evaluate(&mut self, op: Op) -> Run<Vals> {
        let (ir, kind) = (self.ir, self.ir.kind(op));
        match ir.dialect(op) {
            _ if kind == OpKind::Opaque => self.uninterpreted(op),
            "linalg" if is_structured(kind) => self.structured(op),
            "linalg" => self.other_linalg_op(op),
            "tensor" => self.tensor_op(op),
            "memref" => self.memref_op(op),
            "bufferization" => self.bufferization_op(op),
            "ml_program" => self.global_op(op),
            "scf" => self.scf_op(op),
            "shape" if kind == OpKind::ShapeAssuming => self.run_region(op, 0, []),
            "shape" => self.uninterpreted(op),
            "affine" => self.affine_op(op),
            "func" => self.func_op(op),
            "vector" => self.vector_op(op),
            "arith" | "math" | "index" | "ub" | "cf" | "tosa" | "quant" | "complex" => self.scalar_op(op),
            _ => self.unsupported(),
        }
    }

    fn unsupported<T>(&self) -> Run<T> {
        unknown(format_args!("the op '{}'", self.ir.op_name(self.op)))
    }

    fn get(&self, value: Value) -> Run<Val> {
        self.frame.get(&value).cloned().map_or_else(|| unknown("a value that is used before it is made"), Ok)
    }

    fn get_all(&self, values: &[Value]) -> Run<Vals> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn bind(&mut self, values: &[Value], vals: impl IntoIterator<Item = Val>) {
        self.frame.extend(values.iter().copied().zip(vals));
    }

    fn term(&self, value: Value) -> Run<Term> {
        match self.frame.get(&value) {
            Some(&Val::Term(term)) => Ok(term),
            _ => unknown("a memref or function in place of a value"),
        }
    }

    fn terms_of(&self, values: &[Value]) -> Run<List> {
        values.iter().map(|&value| self.term(value)).collect()
    }

    fn view(&self, value: Value) -> Run<Rc<View>> {
        if let Val::View(view) = self.get(value)? { Ok(view) } else { unknown("a memref that is undefined") }
    }

    fn operand(&self, name: &str) -> Run<Value> {
        part(self.ir.operand(self.op, name))
    }

    fn group(&self, name: &str) -> Run<List> {
        self.terms_of(self.ir.group(self.op, name))
    }

    fn result_type(&self) -> Run<Type> {
        Ok(self.ir.type_of(*part(self.ir.results(self.op).first())?))
    }

    fn mixed(&self, list: &[Mixed]) -> Run<List> {
        let term = |entry: &Mixed| match *entry {
            Mixed::Static(number) => Ok(self.terms.int(number)),
            Mixed::Dynamic(value) => self.term(value),
        };
        list.iter().map(term).collect()
    }

    /// The sizes of the op's result, whose dynamic ones are in the operand group `name`.
    fn result_sizes(&mut self, name: &str) -> Run<List> {
        let shape = part(self.ir.shape(self.result_type()?))?;
        let sizes = self.mixed(&Mixed::merge(shape, self.ir.group(self.op, name)))?;
        sizes.iter().try_for_each(|&size| self.require_size(size))?;
        Ok(sizes)
    }

    /// The offsets, sizes and strides of the running slice op, which must lie within `shape`.
    fn window(&mut self, shape: &[Term]) -> Run<Window> {
        let slice = self.ir.slice(self.op);
        let [offsets, sizes, strides] =
            [&slice.offsets, &slice.sizes, &slice.strides].map(|list| self.mixed(list));
        let spans = offsets?.into_iter().zip(sizes?).zip(strides?);
        let window = spans.map(|((offset, size), stride)| Span { offset, size, stride }).collect();
        self.require_within(&window, shape)?;
        Ok(window)
    }

    pub fn sizes_of(&self, val: &Val) -> List {
        match val {
            Val::Term(term) => self.terms.shape(*term).into(),
            Val::View(view) => view.sizes.clone(),
            Val::Function(_) => List::new(),
        }
    }

    fn note_site(&mut self, result: Term, reads: &[Read]) {
        if self.in_body() || reads.is_empty() || reads.iter().any(|read| read.contents == result) {
            return;
        }
        let (op, certainty) = (self.op, self.certainty());
        let result = self.terms.without_reshape(result);
        self.trace.sites.entry(result).or_insert_with(|| Site { op, reads: reads.into(), certainty });
    }

    fn claim(&mut self, claim: Claim, args: impl IntoIterator<Item = Term>) -> Run<()> {
        let claim = self.terms.scalar(Head::Claim(claim), args);
        if self.terms.args(claim).contains(&Term::UNDEFINED) {
            return self.trap(Trap::UndefinedUse, "needs a value that is undefined");
        }
        self.trace.claims.push(Assumption { claim, guard: self.scope.guard, op: self.op });
        Ok(())
    }

    fn require_size(&mut self, size: Term) -> Run<()> {
        match self.terms.bounds(size) {
            (0.., _) => Ok(()),
            (_, ..0) => self.trap(Trap::ShapeMismatch, "has a negative size"),
            _ => self.claim(Claim::NotNegative, [size]),
        }
    }

    fn require(&mut self, condition: Term, trap: Trap, message: impl Display) -> Run<()> {
        let terms = self.terms;
        match (terms.head(condition), terms.args(condition)) {
            _ if condition == Term::TRUE => return Ok(()),
            _ if condition == Term::FALSE => return self.trap(trap, message),
            (Head::Equal, &[left, right]) if self.scope.guard == Term::TRUE && self.path.is_straight() => {
                for (size, other) in [(right, left), (left, right)] {
                    if let (Head::Size(number), Head::Size(_) | Head::Number(_)) =
                        (terms.head(size), terms.head(other))
                    {
                        self.trace.equal_sizes.push((number, other));
                        break;
                    }
                }
            }
            _ => {}
        }
        self.claim(Claim::True, [condition])
    }

    fn require_sizes(&mut self, found: &[Term], wanted: &[Term], trap: Trap) -> Run<()> {
        if found.len() != wanted.len() {
            return self.trap(trap, "has a value of another rank");
        }
        for (&found, &wanted) in found.iter().zip(wanted).filter(|(found, wanted)| found != wanted) {
            self.require(self.terms.equal(found, wanted), trap, "needs sizes to agree that do not")?;
        }
        Ok(())
    }

    fn require_within(&mut self, window: &Window, shape: &[Term]) -> Run<()> {
        let (terms, sizes) = (self.terms, window.sizes());
        sizes.iter().try_for_each(|&size| self.require_size(size))?;
        if sizes.contains(&Term::ZERO) {
            return Ok(());
        }
        for (&span, &extent) in window.0.iter().zip(shape) {
            if terms.is_within(span, extent) {
                continue;
            }
            if terms.known_span(span).is_some()
                && terms.as_int(extent).is_some()
                && terms.as_ints(&sizes).is_some()
            {
                return self.trap(Trap::OutOfBounds, "reaches out of bounds");
            }
            let others = sizes.iter().copied().filter(|&size| terms.bounds(size).0 <= 0);
            self.claim(
                Claim::Within,
                [span.offset, span.size, span.stride, extent].into_iter().chain(others),
            )?;
        }
        Ok(())
    }

    /// Runs `body` in a region that is reached only if `condition` holds, and binds `slot` there.
    fn in_scope<T>(&mut self, condition: Term, slot: u64, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let outer = self.scope;
        let guard = match condition {
            Term::TRUE => outer.guard,
            _ => self.terms.scalar(Head::Logic(Logic::And), [outer.guard, condition]),
        };
        self.scope = Scope { guard, level: outer.level + 1, slots: outer.slots | slot };
        let result = body(self);
        self.scope = outer;
        result
    }
}
