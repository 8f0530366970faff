//! Memrefs that a pass may or may not have copied. After a write to one of such a pair, that element of the other
//! holds either value, so it becomes undefined.

use std::rc::Rc;

use shakedown_core::interpret::{Array, Datum, Machine, MemRef, Run};

#[derive(Default)]
pub(super) struct PossibleCopies(Vec<[Side; 2]>);

struct Side {
    memory: Rc<MemRef>,
    last_seen: Array,
}

impl PossibleCopies {
    pub fn add(&mut self, machine: &mut Machine, original: Rc<MemRef>, copy: Rc<MemRef>) -> Run<()> {
        let contents = machine.atomically(|machine| machine.load_all(&original))?;
        self.0.push([original, copy].map(|memory| Side { memory, last_seen: contents.clone() }));
        Ok(())
    }

    /// Follows up what has been written to the buffer of `written`.
    pub fn note_write(&mut self, machine: &mut Machine, written: &MemRef) -> Run<()> {
        self.0.retain(|pair| pair.iter().all(|side| !machine.buffer(side.memory.buffer).is_freed));
        let mut pending = vec![written.buffer];
        while let Some(buffer) = pending.pop() {
            for [first, second] in &mut self.0 {
                let (changed, other) =
                    match [first.memory.buffer, second.memory.buffer].map(|own| own == buffer) {
                        [true, _] => (first, second),
                        [_, true] => (second, first),
                        _ => continue,
                    };
                if machine.atomically(|machine| changed.spoil(machine, other))? {
                    pending.push(other.memory.buffer);
                }
            }
        }
        Ok(())
    }
}

impl Side {
    /// Makes undefined in `other` what has changed here, and says whether anything has.
    fn spoil(&mut self, machine: &mut Machine, other: &mut Self) -> Run<bool> {
        let contents = machine.load_all(&self.memory)?;
        if contents == self.last_seen {
            return Ok(false);
        }
        other.last_seen = machine.load_all(&other.memory)?;
        let changes = contents.elements().iter().zip(self.last_seen.elements());
        for (element, _) in
            other.last_seen.elements_mut().iter_mut().zip(changes).filter(|(_, (new, old))| new != old)
        {
            *element = Datum::Undefined;
        }
        self.last_seen = contents;
        machine.store_all(&other.memory, &other.last_seen).map(|()| true)
    }
}
