//! The state of one program under construction: where the next op goes, and what it may use and do.
//!
//! The steps in [`super::steps`] each add a statement. They keep the program valid, and keep its
//! behaviour defined unless the family is hostile.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shakedown_core::ir::Values;
use shakedown_core::{Attr, Block, Context, Ir, Loc, NewOp, Op, OpKind, Point, Region, Shape, Type, Value};

use super::draw::Draw;
use super::feature::{Family, Feature, Features};
use super::form::Form;
use super::pipeline::Risks;
use super::pool::Item;
use super::settings::Settings;
use super::steps::{Callee, Global, Input};
use super::swarm::Swarm;

/// How deep regions and calls nest.
const MAX_DEPTH: usize = 4;
/// How often the innermost statement may run, which keeps every program quick to interpret.
const MAX_RUNS: i64 = 36;
/// The most statements in a nested region.
const MAX_REGION_STEPS: i64 = 4;

/// About how many ops a launch gets that is added to a full program.
const LAUNCH_SIZE: usize = 16;

/// `None` when a step found nothing to work on. What it had added until then is valid, and stays.
pub(super) type Step = Option<()>;

pub(super) struct Generator<'a> {
    pub ir: Ir,
    pub cx: &'a Context,
    pub draw: Draw<'a>,
    pub settings: &'a Settings,
    pub swarm: Swarm,
    pub scope: Scope,
    pub frame: Frame,
    pub module: Module,
    pub risks: Risks,
    /// The features that took part.
    pub used: Features,
    /// The features that made an op which the settings switch off.
    pub blocked: Features,
    /// Whether a launch stands directly in the entry function.
    pub has_launched: bool,
    active: Option<Feature>,
    op_count: usize,
    serial: i64,
}

/// What holds at the place where ops are being added.
#[derive(Clone)]
pub(super) struct Scope {
    pub block: Block,
    pub depth: usize,
    /// The most times that this place runs.
    pub runs: i64,
    /// Runs come in no set order, so nothing here may print or write to shared memory.
    pub is_unordered: bool,
    pub is_on_device: bool,
    /// Every thread of a kernel comes here, so a barrier may stand here.
    pub is_uniform: bool,
    /// Buffers before this position in the pool are shared with other runs.
    pub shared_items: usize,
    /// How to leave the region, if it may have more than one block.
    pub exit: Option<(OpKind, Rc<[Form]>)>,
}

/// The values of the function being built.
pub(super) struct Frame {
    pub entry: Block,
    /// The values that dominate the current place, oldest first.
    pub pool: Vec<Item>,
    pub constants: FxHashMap<Attr, Value>,
    /// Nothing calls the function, so it can still gain arguments.
    pub is_open: bool,
    /// The arguments, of a function that gains them for callers that are built afterwards.
    pub inputs: Option<Vec<Input>>,
}

/// The symbols of the module being built.
pub(super) struct Module {
    pub body: Block,
    pub callees: Vec<Callee>,
    pub globals: Vec<Global>,
    /// Declared functions by name, with their types.
    pub declarations: FxHashMap<Attr, Type>,
    /// The numbers that were drawn for constants, with their types.
    pub numbers: Vec<(Type, u128)>,
}

pub(super) fn op(kind: OpKind) -> NewOp {
    NewOp::new(kind)
}

/// Ends a chain of [`NewOp`] calls, whose arguments can then use the generator too.
pub(super) trait Emit: Sized {
    fn emit(self, generator: &mut Generator) -> Op;

    /// Emits the op with one more result, of type `ty`.
    fn value(self, generator: &mut Generator, ty: Type) -> Value {
        let op = self.emit(generator);
        generator.ir.add_result(op, ty)
    }

    /// Emits the op with one more result, which later steps may use.
    fn keep(self, generator: &mut Generator, form: Form) -> Item {
        let value = self.value(generator, form.ty);
        generator.keep(Item::new(value, form))
    }

    /// Like [`Emit::keep`], for any number of results that come from the op's regions.
    fn keep_all(self, generator: &mut Generator, forms: &[Form]) {
        let op = self.emit(generator);
        let results: Values = forms.iter().map(|form| generator.ir.add_result(op, form.ty)).collect();
        generator.keep_merged(&results, forms);
    }
}

impl Emit for NewOp {
    fn emit(self, generator: &mut Generator) -> Op {
        generator.emit_at(self, Point::End(generator.scope.block))
    }
}

impl Scope {
    pub fn new(block: Block) -> Self {
        Self {
            block,
            depth: 0,
            runs: 1,
            is_unordered: false,
            is_on_device: false,
            is_uniform: false,
            shared_items: 0,
            exit: None,
        }
    }
}

impl Frame {
    pub fn new(entry: Block) -> Self {
        Self { entry, pool: Vec::new(), constants: FxHashMap::default(), is_open: false, inputs: None }
    }
}

impl Module {
    pub fn new(body: Block) -> Self {
        Self {
            body,
            callees: Vec::new(),
            globals: Vec::new(),
            declarations: FxHashMap::default(),
            numbers: Vec::new(),
        }
    }
}

impl<'a> Generator<'a> {
    pub fn new(context: &'a Rc<Context>, draw: Draw<'a>, settings: &'a Settings, swarm: Swarm) -> Self {
        let ir = Ir::new(Rc::clone(context));
        let body = ir.body(ir.root()).expect("a new module has a body");
        Self {
            ir,
            cx: context,
            draw,
            settings,
            swarm,
            scope: Scope::new(body),
            frame: Frame::new(body),
            module: Module::new(body),
            risks: Risks::empty(),
            used: Features::default(),
            blocked: Features::default(),
            has_launched: false,
            active: None,
            op_count: 0,
            serial: 0,
        }
    }

    pub fn emit_at(&mut self, new: NewOp, point: Point) -> Op {
        let loc = self.note_op(new.kind);
        let op = self.ir.create(new, loc);
        self.ir.place(op, point);
        op
    }

    /// Counts a new op, and gives it a location of its own, by which a diagnostic can be traced to it.
    pub fn note_op(&mut self, kind: OpKind) -> Loc {
        if !self.settings.allows(kind) {
            self.block_feature();
        }
        self.op_count += 1;
        Loc::at(self.op_count)
    }

    /// Takes note that the feature at work has made an op which the settings switch off.
    pub fn block_feature(&mut self) {
        self.blocked.extend(self.active);
    }

    /// Adds statements until the program has its size.
    pub fn add_statements(&mut self) {
        // A step may add nothing, so the attempts are bounded too.
        for _ in 0..self.swarm.size {
            if self.is_full() {
                break;
            }
            self.step();
        }
    }

    pub fn fill_program(&mut self) {
        if self.swarm.features.contains(Feature::Subjects) {
            self.attempt(Feature::Subjects, Self::subject);
            return;
        }
        self.add_statements();
        // The launches so far may all be in code that never runs.
        if self.swarm.family == Family::Gpu
            && self.swarm.features.contains(Feature::Launches)
            && !self.has_launched
        {
            self.swarm.size = self.op_count + LAUNCH_SIZE;
            self.draw.align();
            self.attempt(Feature::Launches, Self::launch);
        }
    }

    /// Adds the few statements of a nested region, and prints some of what they made.
    pub fn fill_region(&mut self) {
        let first = self.frame.pool.len();
        let most = if self.is_full() { 1 } else { MAX_REGION_STEPS };
        for _ in 0..self.draw.within(1..=most) {
            self.step();
        }
        if self.draw.flip() {
            self.observe_from(first);
        }
    }

    /// Runs `step` on behalf of `feature`.
    pub fn attempt<T>(&mut self, feature: Feature, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.active.replace(feature);
        let outcome = step(self);
        self.active = outer;
        self.used.extend(outcome.is_some().then_some(feature));
        outcome
    }

    /// Like [`Generator::attempt`], if this program has the feature and chance has it.
    pub fn maybe<T>(&mut self, feature: Feature, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.draw.flip() && self.swarm.features.contains(feature)).then(|| self.attempt(feature, step))?
    }

    /// Whether to use `feature` here.
    pub fn wants(&mut self, feature: Feature) -> bool {
        self.maybe(feature, |_| Some(())).is_some()
    }

    /// One of those `kinds` that the settings allow.
    pub fn choose_kind(&mut self, kinds: &[OpKind]) -> Option<OpKind> {
        let start = self.draw.below(kinds.len());
        kinds[start..].iter().chain(&kinds[..start]).copied().find(|&kind| self.settings.allows(kind))
    }

    pub fn is_hostile(&self) -> bool {
        self.swarm.family == Family::Hostile
    }

    pub fn is_for_optimizers(&self) -> bool {
        self.swarm.family == Family::Optimizer
    }

    /// Succeeds if there is room here for a region that runs up to `runs` times.
    pub fn require_room(&self, runs: i64) -> Step {
        require(self.scope.depth < MAX_DEPTH && self.scope.runs * runs <= MAX_RUNS && !self.is_full())
    }

    /// A region that runs up to `runs` times, one run after another. `fill` gives the terminator.
    pub fn region(
        &mut self,
        runs: i64,
        arguments: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> NewOp,
    ) -> Region {
        let (region, block) = self.ir.new_region_with_block(arguments.iter().copied());
        let (depth, runs) = (self.scope.depth + 1, self.scope.runs * runs.max(1));
        self.fill_block(Scope { block, depth, runs, exit: None, is_uniform: false, ..self.scope }, fill);
        region
    }

    /// Like [`Generator::region`], for runs that come in no set order or overlap.
    pub fn unordered_region(
        &mut self,
        runs: i64,
        arguments: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> NewOp,
    ) -> Region {
        self.region(runs, arguments, |this, arguments| {
            this.scope.is_unordered = true;
            this.scope.shared_items = this.frame.pool.len();
            fill(this, arguments)
        })
    }

    /// Fills the block of `scope` and ends it. Its values are out of reach afterwards.
    pub fn fill_block(&mut self, scope: Scope, fill: impl FnOnce(&mut Self, &[Value]) -> NewOp) {
        let arguments = Values::from_slice(self.ir.arguments(scope.block));
        let (outer, visible) = (std::mem::replace(&mut self.scope, scope), self.frame.pool.len());
        fill(self, &arguments).emit(self);
        self.frame.pool.truncate(visible);
        self.scope = outer;
    }

    /// A number that differs from the last ones, so that mixed-up values show in the output.
    pub fn next_number(&mut self) -> i64 {
        const CYCLE: i64 = 97;
        self.serial += 1;
        self.serial % CYCLE + 1
    }

    /// A symbol name that the program does not have yet.
    pub fn new_name(&mut self, stem: &str) -> Attr {
        self.serial += 1;
        self.cx.string_attr(&format!("{stem}{}", self.serial))
    }

    pub fn integer_list(&self, numbers: impl IntoIterator<Item = impl TryInto<i64>>) -> Attr {
        let numbers: Shape = numbers.into_iter().filter_map(|number| number.try_into().ok()).collect();
        self.cx.dense_array_attr(Type::I64, numbers)
    }

    fn is_full(&self) -> bool {
        self.op_count >= self.swarm.size
    }

    fn step(&mut self) {
        self.draw.align();
        if let Some(feature) = self.draw.choose(&self.swarm.palette) {
            self.attempt(feature, |this| feature.step(this));
        }
    }
}

pub(super) fn require(condition: bool) -> Step {
    condition.then_some(())
}
