//! Lends the globals that stay on the host to device code: a kernel takes each as an argument, and so does the
//! copy of every function that leads to a use of it.
//!
//! Each new argument and operand is counted as it is found, so the cost is that of the output.

use shakedown_core::ir::Mapping;
use shakedown_core::limits::KERNEL_COPIES;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, OpKind, Point, Result, Traits, Value};

use super::dependencies::{Dependencies, Reference, symbol_users};

#[derive(Default)]
pub struct Loans {
    /// For each shared global, a detached op that gives its memory.
    getters: IdMap<Op, Op>,
    /// The shared globals that each launch or function needs. A global needs itself.
    needs: IdMap<Op, Vec<Op>>,
}

impl Loans {
    /// `holders` are the launches and the symbols that are copied for them.
    pub fn new(
        ir: &mut Ir,
        dependencies: &mut Dependencies,
        holders: impl Iterator<Item = Op>,
        shared: &IdSet<Op>,
    ) -> Result<Self> {
        let (mut loans, mut globals) = (Self::default(), Vec::new());
        let mut named_by: IdMap<Op, Vec<Op>> = IdMap::default();
        let mut seen = IdSet::default();
        for holder in holders.filter(|&holder| !shared.is_empty() && seen.insert(holder)) {
            for &Reference { user, symbol } in &dependencies.summary(ir, holder).references {
                named_by.entry(symbol).or_default().push(holder);
                if shared.contains(&symbol) && loans.needs.insert(symbol, vec![symbol]).is_none() {
                    globals.push(symbol);
                    loans.getters.insert(symbol, ir.clone_op(user, &mut Mapping::default()));
                }
            }
        }
        let mut count = 0;
        for global in globals {
            let mut pending = vec![global];
            while let Some(symbol) = pending.pop() {
                for &holder in named_by.get(&symbol).into_iter().flatten() {
                    count += 1;
                    KERNEL_COPIES.check(count).map_err(|error| ir.blame(holder, error))?;
                    let needs = loans.needs.entry(holder).or_default();
                    if needs.last() != Some(&global) {
                        needs.push(global);
                        pending.push(holder);
                    }
                }
            }
        }
        Ok(loans)
    }

    pub fn needed_by(&self, holder: Op) -> &[Op] {
        self.needs.get(&holder).map_or(&[], Vec::as_slice)
    }

    /// Whether `reference`, in `holder`, leads to a shared global and cannot be given it as a value.
    pub fn is_obstacle(&self, ir: &Ir, holder: Op, Reference { user, symbol }: Reference) -> bool {
        let is_in_reach = || {
            let is_border = |&op: &Op| op == holder || ir.has_trait(op, Traits::ISOLATED);
            matches!(ir.kind(holder), OpKind::GpuLaunch | OpKind::FuncFunc)
                && ir.ancestors(user).find(is_border) == Some(holder)
                && ir.symbol_refs(user).len() == 1
        };
        let takes_value = || match self.getters.get(&symbol) {
            Some(&getter) => {
                matches!(ir.op_name(user), "memref.get_global" | "llvm.mlir.addressof")
                    && ir.operands(user).is_empty()
                    && ir.results(user).len() == 1
                    && ir.types_of(ir.results(user)) == ir.types_of(ir.results(getter))
            }
            None => ir.kind(user) == OpKind::FuncCall,
        };
        !(self.needed_by(symbol).is_empty() || is_in_reach() && takes_value())
    }

    /// Makes the body of `launch` use the memory that the host gets just before it.
    pub fn lend_to_launch(&self, ir: &mut Ir, dependencies: &Dependencies, launch: Op) {
        let mut lent = IdMap::default();
        for global in self.needed_by(launch) {
            let getter = ir.clone_op(self.getters[global], &mut Mapping::default());
            ir.place(getter, Point::Before(launch));
            lent.insert(*global, ir.results(getter)[0]);
        }
        self.hand_down(ir, dependencies, launch, &lent);
    }

    /// Gives `copy` one more argument for each global that `function` needs.
    pub fn lend_to_copy(&self, ir: &mut Ir, dependencies: &Dependencies, function: Op, copy: Op) {
        let Some(entry) = ir.body(copy).filter(|_| !self.needed_by(function).is_empty()) else { return };
        let mut lent = IdMap::default();
        for global in self.needed_by(function) {
            let ty = ir.type_of(ir.results(self.getters[global])[0]);
            lent.insert(*global, ir.add_argument(entry, ty));
        }
        let (inputs, results) = (ir.types_of(ir.arguments(entry)), ir.signature(copy).results.clone());
        pad_argument_attrs(ir, copy, inputs.len());
        ir.set_signature(copy, inputs, results);
        self.hand_down(ir, dependencies, copy, &lent);
    }

    fn hand_down(&self, ir: &mut Ir, dependencies: &Dependencies, holder: Op, lent: &IdMap<Op, Value>) {
        if lent.is_empty() {
            return;
        }
        for user in symbol_users(ir, holder).into_iter().skip(1) {
            let Some(Reference { symbol, .. }) = dependencies.references_of(ir, user).next() else {
                continue;
            };
            let values: Vec<Value> = self.needed_by(symbol).iter().map(|global| lent[global]).collect();
            if self.getters.contains_key(&symbol) {
                ir.replace_op(user, &values);
            } else if !values.is_empty() {
                let end = ir.operands(user).len();
                ir.splice_operands(user, end..end, &values);
                pad_argument_attrs(ir, user, end + values.len());
            }
        }
    }
}

fn pad_argument_attrs(ir: &mut Ir, op: Op, count: usize) {
    if let Some(list) = ir.attr(op, "arg_attrs").and_then(|list| ir.as_array(list)) {
        let padded = list.iter().copied().chain(std::iter::repeat(ir.dictionary_attr([]))).take(count);
        ir.set_attr(op, "arg_attrs", ir.array_attr(padded));
    }
}
