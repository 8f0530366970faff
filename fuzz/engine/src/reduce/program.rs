//! Shrinks a program as IR: which edits come in what order, and what counts as smaller.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shakedown_core::syntax::{ParseOptions, PrintOptions, parse, print};
use shakedown_core::{Ir, OpKind, Result, Traits, verify};

use super::edits::{self, Edit};
use super::search::{Draft, Search};
use crate::oracle::{Case, PRINT_GENERIC, catch_panic};

/// The ops in `program`, the module included, if we can parse it.
pub fn count_ops(program: &str) -> Option<usize> {
    parse_any(program).map(|ir| ir.walk(ir.root()).len())
}

/// Shrinks until no edit helps. Returns false if the failure does not survive our reading and printing.
pub fn shrink(search: &mut Search) -> Result<bool> {
    let Some(mut program) = load(search)? else { return Ok(false) };
    // Each stage waits until those before it, whose edits remove more, are of no more help.
    loop {
        let removals = edits::dead_ops(&program.ir);
        let mut has_shrunk = search.bisect(&mut program, &removals)?;
        let removals = edits::used_ops(&program.ir);
        has_shrunk |= search.bisect(&mut program, &removals)?;
        for stage in [edits::structure, edits::rewiring, edits::details] {
            if !has_shrunk {
                let edits = stage(&program.ir);
                has_shrunk = search.try_each(&mut program, &edits)?;
            }
        }
        if !has_shrunk {
            break;
        }
    }
    let has_unknown_ops = !program.ir.find_all(program.ir.root(), OpKind::Opaque).is_empty();
    if has_unknown_ops && let Some(custom) = reprint(search, false)? {
        search.adopt(search.best.with_program(format!("{}\n", custom.trim_end())))?;
    }
    Ok(true)
}

struct Program {
    ir: Ir,
    case: Case,
    style: Style,
}

#[derive(Clone, Copy)]
struct Style {
    must_verify: bool,
    is_generic: bool,
    has_locations: bool,
}

/// Compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    ops: usize,
    ops_but_constants: usize,
    blocks_values_and_uses: usize,
    /// The sum over all uses of how late the value is defined.
    lateness: usize,
    bytes: usize,
    text: String,
}

/// The best case as IR, printed in the plainest style in which it still fails.
fn load(search: &mut Search) -> Result<Option<Program>> {
    let ir = match parse_any(&search.best.program) {
        Some(ir) => Some(ir),
        None => reprint(search, true)?.and_then(|generic| parse_any(&generic)),
    };
    let Some(ir) = ir else { return Ok(None) };
    let must_verify = catch_panic(|| verify(&ir)).is_ok_and(|outcome| outcome.is_ok());
    for (is_generic, has_locations) in [(!must_verify, false), (true, false), (!must_verify, true)] {
        let style = Style { must_verify, is_generic, has_locations };
        if let Some(program) = Program::new(ir.clone(), &search.best, style)
            && search.adopt(program.case.clone())?
        {
            return Ok(Some(program));
        }
    }
    Ok(None)
}

/// The best case as the compiler prints it.
fn reprint(search: &Search, is_generic: bool) -> Result<Option<String>> {
    let mut flags = search.best.flags.with_passes(&[]);
    flags.driver.retain(|flag| flag != PRINT_GENERIC);
    flags.driver.extend(is_generic.then(|| PRINT_GENERIC.into()));
    search.predicate.compile(&Case::new(&search.best.program, flags))
}

/// A panic here may be the very failure that is being reduced.
fn parse_any(text: &str) -> Option<Ir> {
    catch_panic(|| parse(text, Rc::default(), &ParseOptions { allow_unregistered: true })).ok()?.ok()
}

impl Program {
    fn new(ir: Ir, like: &Case, style: Style) -> Option<Self> {
        let options = PrintOptions { generic: style.is_generic, debug_info: style.has_locations };
        let text = catch_panic(|| (!style.must_verify || verify(&ir).is_ok()).then(|| print(&ir, &options)));
        Some(Self { case: like.with_program(text.ok()??), ir, style })
    }
}

impl Draft for Program {
    type Edit = Edit;
    type Size = Size;

    fn edited(&self, edits: &[Edit]) -> Option<Self> {
        Self::new(edits::apply(&self.ir, edits)?, &self.case, self.style)
    }

    fn size(&self) -> Size {
        let (ir, ops) = (&self.ir, self.ir.walk(self.ir.root()));
        let blocks: Vec<_> = ops.iter().flat_map(|&op| ir.child_blocks(op)).collect();
        let arguments = blocks.iter().flat_map(|&block| ir.arguments(block));
        let values = arguments.chain(ops.iter().flat_map(|&op| ir.results(op)));
        let numbers: FxHashMap<_, usize> = values.zip(0..).collect();
        let uses = || ops.iter().flat_map(|&op| ir.operands(op));
        Size {
            ops: ops.len(),
            ops_but_constants: ops.iter().filter(|&&op| !ir.has_trait(op, Traits::CONSTANT)).count(),
            blocks_values_and_uses: blocks.len() + numbers.len() + uses().count(),
            lateness: uses().filter_map(|value| numbers.get(value)).sum(),
            bytes: self.case.program.len(),
            text: self.case.program.clone(),
        }
    }

    fn case(&self) -> &Case {
        &self.case
    }
}
