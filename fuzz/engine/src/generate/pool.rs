//! The values that the next op may use, and how one is chosen.
//!
//! Only the newest few are looked at, so a step takes constant time however long the program is.

use shakedown_core::ir::Values;
use shakedown_core::{OpKind, Type, Value};
use smallvec::SmallVec;

use super::feature::Feature;
use super::form::{Carrier, Form};
use super::generator::{Emit, Generator, op};

/// How many of the newest values a step chooses among.
const REACH: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub value: Value,
    pub form: Form,
    /// False for a tensor that may be overwritten but not read, such as a `tensor.empty`.
    pub is_defined: bool,
    /// The allocation that a buffer lies in, if that is known; the value that a tensor is an update of.
    pub origin: Option<Value>,
    /// An index is at least 0 and under this.
    pub limit: Option<i64>,
    /// An index that the affine dialect accepts as a dimension.
    pub is_affine: bool,
}

impl Item {
    pub fn new(value: Value, form: Form) -> Self {
        Self { value, form, is_defined: true, origin: Some(value), limit: None, is_affine: false }
    }
}

impl Generator<'_> {
    pub fn keep(&mut self, item: Item) -> Item {
        self.frame.pool.push(item);
        item
    }

    /// Keeps block arguments or results, each of which may be any of several buffers.
    pub fn keep_merged(&mut self, values: &[Value], forms: &[Form]) {
        for (&value, &form) in values.iter().zip(forms) {
            let origin = self.cx.is_tensor(form.ty).then_some(value);
            self.keep(Item { origin, ..Item::new(value, form) });
        }
    }

    /// Keeps a value that shows the elements of `viewed` in another arrangement.
    pub fn keep_view(&mut self, value: Value, form: Form, viewed: Item) -> Item {
        let origin = if self.cx.is_tensor(form.ty) { Some(value) } else { viewed.origin };
        let form = Form { ty: form.ty, extent: form.extent, ..viewed.form };
        self.keep(Item { value, form, origin, ..viewed })
    }

    pub fn keep_index(&mut self, value: Value, limit: i64) {
        self.keep(Item { limit: Some(limit), ..Item::new(value, self.form(Type::INDEX, &[])) });
    }

    pub fn keep_scalar(&mut self, value: Value) -> Item {
        self.keep(Item::new(value, self.form_of_type(self.ir.type_of(value))))
    }

    /// The values within reach, newest first.
    pub fn visible(&self) -> impl Iterator<Item = Item> {
        self.frame.pool.iter().enumerate().rev().take(REACH).map(|(position, item)| {
            let is_shared = position < self.scope.shared_items && self.cx.is_memref(item.form.ty);
            Item { form: Form { is_read_only: item.form.is_read_only || is_shared, ..item.form }, ..*item }
        })
    }

    /// A value that `accepts` takes, defined or not. New values make chains, and old ones conflicts.
    pub fn pick_any(&mut self, accepts: impl Fn(&Self, Item) -> bool) -> Option<Item> {
        let found: SmallVec<[Item; 16]> = self.visible().filter(|&item| accepts(self, item)).collect();
        let among = self.draw.one_of([1, 3, REACH]).min(found.len());
        self.draw.choose(&found[..among])
    }

    /// A value that may be read and that `accepts` takes.
    pub fn pick(&mut self, accepts: impl Fn(&Self, Item) -> bool) -> Option<Item> {
        self.pick_any(|this, item| item.is_defined && accepts(this, item))
    }

    /// A readable tensor or buffer that `accepts` takes. If there is none, a new one is tried.
    pub fn pick_shaped(&mut self, carrier: Carrier, accepts: impl Fn(&Self, Form) -> bool) -> Option<Item> {
        let found =
            self.pick(|this, item| this.carrier_of(item.form) == Some(carrier) && accepts(this, item.form));
        found.or_else(|| {
            let form = self.new_form(carrier);
            accepts(self, form).then(|| self.fresh(form))
        })
    }

    /// Like [`Generator::pick_shaped`], with the carrier left to the program.
    pub fn source(&mut self, accepts: impl Fn(&Self, Form) -> bool) -> Option<Item> {
        let carrier = self.carrier();
        self.pick_shaped(carrier, accepts)
    }

    /// Like [`Generator::source`], for a value that is about to be written.
    pub fn destination(&mut self, accepts: impl Fn(&Self, Form) -> bool) -> Option<Item> {
        self.source(|this, form| !form.is_read_only && accepts(this, form))
    }

    /// A readable value of exactly this form: an old one, a part of one, or a new one.
    pub fn obtain(&mut self, form: Form) -> Item {
        if self.carrier_of(form).is_none() {
            return Item::new(self.scalar(form.ty), form);
        }
        let whole = self.pick(|this, item| this.fits(item.form, form)).filter(|_| !self.draw.one_in(8));
        match whole.or_else(|| self.maybe(Feature::Slices, |this| this.part_like(form))) {
            Some(item) => self.cast(item, form.ty),
            None => self.fresh(form),
        }
    }

    pub fn obtain_all(&mut self, forms: &[Form]) -> Values {
        forms.iter().map(|&form| self.obtain(form).value).collect()
    }

    /// The forms of up to `most` values to carry through a loop, branch or call; often one form twice.
    pub fn carried_forms(&mut self, most: i64) -> Vec<Form> {
        let mut forms: Vec<Form> = Vec::new();
        for _ in 0..self.draw.within(0..=most).max(self.draw.within(0..=1)) {
            let form = match self.draw.below(6) {
                0 => None,
                _ if self.swarm.theme.is_some_and(|theme| theme.carrier.is_none()) => None,
                1 | 2 if !forms.is_empty() => forms.last().copied(),
                _ => self.source(|_, _| true).map(|item| self.portable(item.form)),
            };
            forms.push(form.unwrap_or_else(|| self.form(self.swarm.element, &[])));
        }
        forms
    }

    /// Whether a value of form `have` is one of form `want`, after a cast that holds at run time.
    pub fn fits(&self, have: Form, want: Form) -> bool {
        let is_allowed = (want.is_read_only || !have.is_read_only) && have.lifetime <= want.lifetime;
        have.extent == want.extent && is_allowed && (have.ty == want.ty || self.casts_safely(have.ty, want))
    }

    /// `item` as a value of type `ty`, with a cast if it needs one.
    pub fn cast(&mut self, item: Item, ty: Type) -> Item {
        if item.form.ty == ty { item } else { self.emit_cast(item, ty) }
    }

    pub fn emit_cast(&mut self, item: Item, ty: Type) -> Item {
        let kind = if self.cx.is_tensor(ty) { OpKind::TensorCast } else { OpKind::MemRefCast };
        let value = op(kind).operand(item.value).value(self, ty);
        self.keep(Item { value, form: Form { ty, ..item.form }, ..item })
    }

    /// An unranked buffer is always contiguous, so any cast from one holds.
    fn casts_safely(&self, from: Type, want: Form) -> bool {
        if let (Some(from), Some(to)) = (self.cx.as_tensor(from), self.cx.as_tensor(want.ty)) {
            return from.element == to.element && from.encoding == to.encoding;
        }
        let takes_layout =
            if self.has_layout(want.ty) { self.portable(want).ty == want.ty } else { !self.has_layout(from) };
        takes_layout && self.cx.is_legal_memref_cast(from, want.ty)
    }
}
