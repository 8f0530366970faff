//! Running a launch: block after block, and in each block thread after thread from one barrier to the next.
//!
//! A thread can pause in the body of the launch or kernel, and in any nest of `scf.for`, `scf.if` and `scf.while`
//! there. A barrier in another region or in a callee is evaluated only for blocks of one thread.

use super::launch::DERIVED_INDICES;
use super::{
    AXES, Attributions, BLOCK_SIZES, CLUSTER_SIZES, GRID_SIZES, LAUNCH_INDICES, axis, index_argument_count,
    sizes,
};
use crate::dialects::scf::stepping;
use crate::interpret::{Data, Datum, Machine, Origin, Run, Saved, Stop, Trap};
use crate::tables::IdSet;
use crate::{DYNAMIC, Op, OpKind, Shape, Traits, Type, Value};

type Triple = [i64; 3];

struct Grid {
    launch: Op,
    /// The op whose region each thread runs: the launch itself, or its kernel.
    code: Op,
    /// The first arguments of that region, if it is a kernel's.
    arguments: Data,
    /// The ops around barriers that a thread goes through step by step.
    stepped: IdSet<Op>,
    blocks: Triple,
    threads: Triple,
    /// The blocks in one cluster. Without clusters, each block is one.
    cluster: Triple,
}

struct PausedThread {
    indices: Shape,
    values: Saved,
    next: Op,
}

pub fn launch(machine: &mut Machine, op: Op) -> Run<()> {
    Grid::new(machine, op, op, Data::new())?.run(machine)
}

pub fn launch_func(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    let (kernel, operands) = (machine.symbol(op, "kernel")?, ir.group(op, "kernelOperands"));
    if ir.body(kernel).is_none()
        || !ir.has_trait(kernel, Traits::FUNCTION)
        || ir.signature(kernel).inputs != ir.types_of(operands)
    {
        return Err(Stop::unsupported("a launch of what is no kernel for these arguments"));
    }
    let grid = Grid::new(machine, op, kernel, machine.get_all(operands))?;
    for (hint, given) in [
        ("known_grid_size", grid.blocks),
        ("known_block_size", grid.threads),
        ("known_cluster_size", grid.cluster),
    ] {
        let holds =
            ir.integers(kernel, hint).iter().zip(given).all(|(&known, size)| i64::from(known as u32) == size);
        Trap::InvalidOperand
            .unless(holds, format_args!("the sizes {given:?} are not the kernel's '{hint}'"))?;
    }
    grid.run(machine)
}

/// `gpu.thread_id` and its kin.
pub fn index_query(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let value = running_index(machine, ir.kind(op), axis(ir, op).ok_or_else(Stop::malformed)?)?;
    let is_id = matches!(
        ir.kind(op),
        OpKind::GpuBlockId
            | OpKind::GpuThreadId
            | OpKind::GpuClusterId
            | OpKind::GpuClusterBlockId
            | OpKind::GpuGlobalId
    );
    let is_within =
        ir.integer(op, "upper_bound").is_none_or(|bound| value < bound || value == bound && !is_id);
    Trap::InvalidOperand.unless(is_within, format_args!("{value} is beyond the stated upper bound"))?;
    Ok(value.into())
}

pub fn dynamic_shared_memory(machine: &mut Machine, _: Op) -> Run<Datum> {
    machine.dynamic_shared_memory.clone().ok_or_else(outside_launch)
}

/// A barrier at which the thread cannot pause.
pub fn nested_barrier(machine: &mut Machine, _: Op) -> Run<()> {
    for axis in 0..AXES.len() {
        if running_index(machine, OpKind::GpuBlockDim, axis)? != 1 {
            return Err(Stop::unsupported("a barrier in a callee or in this kind of region"));
        }
    }
    Ok(())
}

impl Grid {
    fn new(machine: &Machine, launch: Op, code: Op, arguments: Data) -> Run<Self> {
        if !machine.launches.is_empty() {
            return Err(Stop::unsupported("a launch from inside a launch"));
        }
        let read = |groups| -> Run<Triple> {
            let Some([x, y, z]) = sizes(machine.ir, launch, groups) else { return Ok([1; 3]) };
            Ok([machine.integer(x)?, machine.integer(y)?, machine.integer(z)?])
        };
        let ir = machine.ir;
        let steppable_around =
            |barrier| ir.ancestors(barrier).take_while(|&op| stepping::is_steppable(ir.kind(op)));
        let stepped = ir.find_all(code, OpKind::GpuBarrier).into_iter().flat_map(steppable_around).collect();
        let (blocks, cluster) = (read(GRID_SIZES)?, read(CLUSTER_SIZES)?);
        Trap::InvalidOperand
            .unless(cluster.iter().all(|&size| size > 0), "a cluster size is not positive")?;
        let is_whole = blocks.iter().zip(cluster).all(|(count, size)| count % size == 0);
        Trap::InvalidOperand.unless(is_whole, "the grid is no whole number of clusters")?;
        Ok(Self { launch, code, arguments, stepped, blocks, threads: read(BLOCK_SIZES)?, cluster })
    }

    fn run(&self, machine: &mut Machine) -> Run<()> {
        let outcome = for_each_id(machine, self.launch, self.blocks, |machine, block| {
            machine.in_stack_frame(|machine| self.run_block(machine, block))
        });
        machine.launches.clear();
        machine.dynamic_shared_memory = None;
        outcome
    }

    fn run_block(&self, machine: &mut Machine, block: Triple) -> Run<()> {
        let ir = machine.ir;
        let (Some(entry), Some(memory)) = (ir.body(self.code), Attributions::of(ir, self.code)) else {
            return Err(Stop::malformed());
        };
        let workgroup = self.allocate(machine, memory.workgroup)?;
        machine.dynamic_shared_memory = self.allocate_dynamic(machine)?;
        let cluster_id = std::array::from_fn(|axis| block[axis] / self.cluster[axis]);
        let clusters = std::array::from_fn(|axis| self.blocks[axis] / self.cluster[axis]);
        let in_cluster = std::array::from_fn(|axis| block[axis] % self.cluster[axis]);
        let index_count = if self.code == self.launch { index_argument_count(ir, self.launch) } else { 0 };
        let mut paused = Vec::new();
        for_each_id(machine, self.launch, self.threads, |machine, thread| {
            let in_grid = std::array::from_fn(|axis| block[axis] * self.threads[axis] + thread[axis]);
            let indices = Shape::from_slice(
                [
                    block,
                    thread,
                    self.blocks,
                    self.threads,
                    cluster_id,
                    self.cluster,
                    clusters,
                    in_cluster,
                    in_grid,
                ]
                .as_flattened(),
            );
            let private = self.allocate(machine, memory.private)?;
            let leading = indices.iter().take(index_count).map(|&index| Datum::from(index));
            let shared = self.arguments.iter().chain(&workgroup).cloned();
            machine.bind(ir.arguments(entry), leading.chain(shared).chain(private));
            paused.extend(self.run_to_barrier(machine, indices, ir.first_op(entry))?);
            Ok(())
        })?;
        while !paused.is_empty() {
            paused = machine.parallel(self.launch, |machine| self.resume(machine, paused))?;
        }
        Ok(())
    }

    fn resume(&self, machine: &mut Machine, threads: Vec<PausedThread>) -> Run<Vec<PausedThread>> {
        let mut paused = Vec::new();
        for PausedThread { indices, values, next } in threads {
            machine.next_iteration();
            machine.restore(values);
            paused.extend(self.run_to_barrier(machine, indices, Some(next))?);
        }
        Ok(paused)
    }

    /// `None` if the thread reaches its end.
    fn run_to_barrier(
        &self,
        machine: &mut Machine,
        indices: Shape,
        mut next: Option<Op>,
    ) -> Run<Option<PausedThread>> {
        let ir = machine.ir;
        machine.launches.clear();
        machine.launches.push(indices.clone());
        while let Some(op) = next {
            machine.burn(1)?;
            next = ir.next_op(op);
            match next {
                Some(next) if ir.kind(op) == OpKind::GpuBarrier => {
                    return Ok(Some(PausedThread { indices, values: machine.save(self.code)?, next }));
                }
                Some(_) if self.stepped.contains(&op) => next = stepping::enter(machine, op)?,
                None if let Some(parent) = ir.parent_op(op).filter(|&parent| parent != self.code) => {
                    next = stepping::leave(machine, parent, op)?;
                }
                None if ir.kind(op) != OpKind::Opaque => {
                    next = machine.branch(op)?.and_then(|block| ir.first_op(block))
                }
                _ => machine.step(op)?,
            }
        }
        Ok(None)
    }

    /// The bytes that `gpu.dynamic_shared_memory` gives the threads of one block, if the program asks for them.
    fn allocate_dynamic(&self, machine: &mut Machine) -> Run<Option<Datum>> {
        let ir = machine.ir;
        if !ir.may_have(OpKind::GpuDynamicSharedMemory) {
            return Ok(None);
        }
        let size =
            ir.operand(self.launch, "dynamicSharedMemorySize").map_or(Ok(0), |size| machine.integer(size))?;
        let bytes = ir.memref_type(&[DYNAMIC], Type::I8).map_err(|_| Stop::malformed())?;
        Ok(Some(machine.allocate(self.code, Origin::Stack, bytes, &[size])?.into()))
    }

    fn allocate(&self, machine: &mut Machine, attributions: &[Value]) -> Run<Data> {
        let ir = machine.ir;
        let allocate = |&value: &Value| {
            let ty = ir.type_of(value);
            let sizes = ir.shape(ty).filter(|_| ir.has_static_shape(ty));
            let sizes = sizes.ok_or_else(|| Stop::unsupported("an attribution of dynamic size"))?;
            Ok(machine.allocate(self.code, Origin::Stack, ty, sizes)?.into())
        };
        attributions.iter().map(allocate).collect()
    }
}

/// Visits each id below `sizes` as one parallel iteration, with x changing fastest.
fn for_each_id(
    machine: &mut Machine,
    launch: Op,
    [x, y, z]: Triple,
    mut visit: impl FnMut(&mut Machine, Triple) -> Run<()>,
) -> Run<()> {
    machine.parallel(launch, |machine| {
        machine.for_each_index(&[z, y, x], |machine, id| {
            machine.next_iteration();
            visit(machine, [id[2], id[1], id[0]])
        })
    })
}

/// What the op `kind`, such as `gpu.thread_id`, gives in the thread that is running.
fn running_index(machine: &Machine, kind: OpKind, axis: usize) -> Run<i64> {
    let indices = machine.launches.last().ok_or_else(outside_launch)?;
    let row = LAUNCH_INDICES
        .iter()
        .chain(&DERIVED_INDICES)
        .position(|&listed| listed == kind)
        .ok_or_else(Stop::malformed)?;
    indices.get(row * AXES.len() + axis).copied().ok_or_else(Stop::malformed)
}

fn outside_launch() -> Stop {
    Stop::unsupported("a device op outside any launch")
}
