//! Ops made from their records alone, so that a new op is fuzzed with no edit here.
//!
//! Types come from the record's rules and relations, and attributes from its attribute rules. What a
//! record leaves to its verify hook is settled by trying a few choices of types against that hook.

use std::sync::LazyLock;

use shakedown_core::ops::{Arity, AttrRule, Effects, OpDef, Relation, ValueGroup};
use shakedown_core::{Attr, Builder, Ir, Loc, NewOp, OpKind, Point, Traits, Type, verify};

use crate::generate::feature::Feature;
use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op, require};

/// How many choices of types are tried for one op.
const PROPOSALS: usize = 6;

/// The ops that give a value, need nothing around them or inside them, and end no buffer's life.
static SELF_CONTAINED: LazyLock<Vec<OpKind>> = LazyLock::new(|| {
    let is_self_contained = |def: &OpDef| {
        let needs_context =
            def.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL | Traits::UNKNOWN_EFFECTS);
        let has_parts = !def.regions.is_empty() || !def.parents.is_empty() || def.verify_symbols.is_some();
        let aliases =
            def.operands.iter().any(|group| group.effects.intersects(Effects::FREE | Effects::VIEWED));
        let has_plain_attrs = def.attributes.iter().all(|spec| !spec.is_required || is_plain(spec.rule));
        let has_fixed_operands = def.operands.iter().all(|group| group.arity != Arity::Variadic);
        !def.results.is_empty()
            && !needs_context
            && !has_parts
            && !aliases
            && has_plain_attrs
            && has_fixed_operands
    };
    OpKind::ALL.iter().copied().filter(|kind| is_self_contained(kind.def())).collect()
});

/// The type of each operand or result group, by its name.
type Typing = Vec<(&'static str, Type)>;

impl Generator<'_> {
    pub fn table_op(&mut self) -> Step {
        let def = self.choose_kind(&SELF_CONTAINED)?.def();
        let mut new = op(def.kind);
        for spec in &def.attributes {
            if spec.is_required || self.wants(Feature::OptionalAttributes) {
                new = new.attr(spec.name, self.attribute(spec.rule));
            }
        }
        let typing =
            (0..PROPOSALS).find_map(|_| self.propose(def).filter(|typing| self.passes_hook(&new, typing)))?;
        let mut forms = Vec::new();
        for &(_, ty) in &typing {
            let like = self.pick(|_, item| item.form.ty == ty).map(|item| item.form);
            forms.push(like.map_or_else(|| self.form_of_type(ty), |like| self.form(ty, self.sizes(like))));
        }
        let mut forms = forms.into_iter();
        for group in &def.operands {
            let form = if group.arity == Arity::One { forms.next() } else { None };
            new = new.operands(form.map(|form| self.obtain(form).value));
        }
        new.keep_all(self, &forms.collect::<Vec<_>>());
        Some(())
    }

    /// Types for the required operands and then the results, which keep the record's rules and relations.
    fn propose(&mut self, def: &'static OpDef) -> Option<Typing> {
        let candidates = self.candidate_types();
        let mut typing = Typing::new();
        for group in required(&def.operands).chain(required(&def.results)) {
            let accepted: Vec<Type> =
                candidates.iter().copied().filter(|&ty| (group.rule.accepts)(self.cx, ty)).collect();
            let only = group.rule.only.map(|only| only(self.cx));
            let ty = self
                .related_type(def, group.name, &typing)
                .or(only)
                .or_else(|| self.draw.choose(&accepted))?;
            require((group.rule.accepts)(self.cx, ty))?;
            typing.push((group.name, ty));
        }
        // A group may have been typed before the one that it is derived from.
        let holds = |&(name, ty): &(&str, Type)| {
            self.related_type(def, name, &typing).is_none_or(|related| related == ty)
        };
        typing.iter().all(holds).then_some(typing)
    }

    fn related_type(&self, def: &OpDef, name: &str, typing: &Typing) -> Option<Type> {
        let known = |name: &str| typing.iter().find(|(typed, _)| *typed == name).map(|&(_, ty)| ty);
        def.relations.iter().find_map(|relation| match *relation {
            Relation::Same(names) if names.contains(&name) => {
                names.iter().copied().filter(|other| *other != name).find_map(known)
            }
            Relation::Derived { from, to, derive, .. } if to == name => derive(self.cx, known(from)?),
            _ => None,
        })
    }

    /// Many element types in one container, since an op's operands mostly have one shape.
    fn candidate_types(&mut self) -> Vec<Type> {
        let mut elements = vec![
            self.swarm.element,
            Type::I1,
            Type::I16,
            Type::I32,
            Type::I64,
            Type::INDEX,
            Type::F32,
            Type::F64,
        ];
        let sizes = self.swarm.sizes;
        let carrier = self.draw.one_of([None, None, None, Some(Carrier::Tensor), Some(Carrier::Buffer)]);
        let is_vector = self.draw.one_in(4);
        for ty in &mut elements {
            *ty = match carrier {
                Some(carrier) => self.static_form(carrier, sizes, *ty).ty,
                None if is_vector => self.vector_type(&[2], *ty),
                None => *ty,
            };
        }
        if carrier.is_none() && !is_vector {
            elements.extend(self.cx.complex_type(Type::F32));
        }
        elements
    }

    /// Whether the op verifies with these types, when it stands alone in a scratch program.
    fn passes_hook(&self, new: &NewOp, typing: &Typing) -> bool {
        let mut scratch = Ir::new(self.ir.context());
        let Some(body) = scratch.body(scratch.root()) else { return false };
        let mut builder = Builder::new(&mut scratch, Point::End(body), Loc::default());
        let (mut trial, mut types) = (new.clone(), typing.iter().map(|&(_, ty)| ty));
        for group in &new.kind.def().operands {
            let ty = if group.arity == Arity::One { types.next() } else { None };
            trial = trial.operands(ty.map(|ty| builder.value(op(OpKind::UnrealizedConversionCast), ty)));
        }
        builder.add(trial.results(types));
        verify(&scratch).is_ok()
    }

    fn attribute(&mut self, rule: AttrRule) -> Option<Attr> {
        match rule {
            AttrRule::Unit => Some(Attr::UNIT),
            AttrRule::Integer(ty) => Some(self.cx.integer_attr(self.draw.within(1..=2), ty)),
            AttrRule::IntegerEnum(cases) => {
                Some(self.cx.integer_attr(self.draw.below(cases.len()) as i64, Type::I64))
            }
            AttrRule::Enum { name, cases } | AttrRule::Flags { name, cases } => {
                Some(self.cx.dialect_attr(name, self.draw.choose(cases)?))
            }
            _ => None,
        }
    }
}

fn required(groups: &[ValueGroup]) -> impl Iterator<Item = &ValueGroup> {
    groups.iter().filter(|group| group.arity == Arity::One)
}

/// Whether a value can be drawn from the rule alone.
fn is_plain(rule: AttrRule) -> bool {
    use AttrRule::{Enum, Flags, Integer, IntegerEnum, Unit};
    matches!(rule, Unit | Integer(_) | IntegerEnum(_) | Enum { .. } | Flags { .. })
}
