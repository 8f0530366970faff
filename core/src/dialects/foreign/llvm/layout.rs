//! Where the parts of a value lie in memory. The types of the `llvm` dialect are only text here, so each is read once
//! in a run.

use std::rc::Rc;

use super::aggregate;
use crate::Type;
use crate::interpret::{Datum, Machine, Run, Stop};
use crate::tables::IdMap;
use crate::types::FloatKind;

/// Far above what a conversion emits; it keeps recursion short and sums of sizes from overflowing.
const MOST_DEPTH: usize = 32;
const MOST_BYTES: i64 = 1 << 40;

#[derive(Default)]
pub(crate) struct Layouts(IdMap<Type, Rc<Layout>>);

pub(super) struct Layout {
    /// With padding: the distance between neighbours in an array.
    pub size: i64,
    alignment: i64,
    parts: Parts,
}

enum Parts {
    Scalar {
        width: i64,
    },
    /// Lanes are packed bit by bit.
    Vector {
        count: i64,
        width: i64,
    },
    Array {
        count: i64,
        element: Box<Layout>,
    },
    /// Each member with its offset.
    Struct(Vec<(i64, Layout)>),
}

/// Is given the position of a scalar in bits, and its width.
type Reader<'r> = dyn FnMut(&mut Machine, i64, i64) -> Run<Datum> + 'r;

/// Is given a scalar or vector, after its offset in bytes and the width and number of its lanes.
type Visitor<'v> = dyn FnMut(i64, (i64, i64), &Datum) -> Run<()> + 'v;

pub(super) fn of(machine: &mut Machine, ty: Type) -> Run<Rc<Layout>> {
    if let Some(known) = machine.layouts.0.get(&ty) {
        return Ok(Rc::clone(known));
    }
    let text = machine.ir.show_type(ty);
    let layout = read(&mut text.as_str(), 0)
        .ok_or_else(|| Stop::unsupported(format_args!("the layout of '{text}'")))?;
    Ok(Rc::clone(machine.layouts.0.entry(ty).or_insert(Rc::new(layout))))
}

impl Layout {
    pub fn member_count(&self) -> i64 {
        match &self.parts {
            Parts::Array { count, .. } => *count,
            Parts::Struct(members) => members.len() as i64,
            Parts::Scalar { .. } | Parts::Vector { .. } => 0,
        }
    }

    /// With its offset. An array has a member at any number.
    pub fn member(&self, number: i64) -> Run<(i64, &Self)> {
        let member = match &self.parts {
            Parts::Array { element, .. } => Some((number.wrapping_mul(element.size), &**element)),
            Parts::Struct(members) => members.get(number as usize).map(|(offset, member)| (*offset, member)),
            Parts::Scalar { .. } | Parts::Vector { .. } => None,
        };
        member.ok_or_else(|| Stop::unsupported("a member of something that is no struct or array"))
    }

    /// The value that lies `start` bits in.
    pub fn assemble(&self, machine: &mut Machine, start: i64, scalar: &mut Reader) -> Run<Datum> {
        match self.parts {
            Parts::Scalar { width } => scalar(machine, start, width),
            Parts::Vector { count, width } => Ok(machine
                .generate(&[count], |machine, lane| scalar(machine, start + lane[0] * width, width))?
                .into()),
            Parts::Array { .. } | Parts::Struct(_) => {
                let members = (0..machine.reserve(&[self.member_count()])? as i64).map(|number| {
                    let (offset, member) = self.member(number)?;
                    member.assemble(machine, start + 8 * offset, scalar)
                });
                aggregate(members.collect::<Run<_>>()?)
            }
        }
    }

    /// Gives `visit` each scalar and vector of `value`.
    pub fn take_apart(&self, value: &Datum, offset: i64, visit: &mut Visitor) -> Run<()> {
        match self.parts {
            Parts::Scalar { width } => visit(offset, (width, 1), value),
            Parts::Vector { count, width } => visit(offset, (width, count), value),
            _ if self.size == 0 => Ok(()),
            _ => (0..self.member_count()).try_for_each(|number| {
                let (start, member) = self.member(number)?;
                member.take_apart(value.lanes().get(number as usize).unwrap_or(value), offset + start, visit)
            }),
        }
    }

    fn packed(parts: Parts, bits: i64) -> Option<Self> {
        let size =
            (1..MOST_BYTES).contains(&bits).then(|| (bits as u64).div_ceil(8).next_power_of_two() as i64)?;
        Some(Self { size, alignment: size, parts })
    }
}

fn read(text: &mut &str, depth: usize) -> Option<Layout> {
    eat(text, "!llvm.");
    if depth > MOST_DEPTH {
        return None;
    }
    let layout = if eat(text, "vector<") {
        // A scalable size counts once.
        eat(text, "[");
        let count = count(text)?;
        eat(text, "]");
        eat(text, "x").then_some(())?;
        let Parts::Scalar { width } = read(text, depth + 1)?.parts else { return None };
        Layout::packed(Parts::Vector { count, width }, count.checked_mul(width)?)?
    } else if eat(text, "array<") {
        let count = count(text)?;
        eat(text, "x").then_some(())?;
        let element = Box::new(read(text, depth + 1)?);
        let (size, alignment) = (count.checked_mul(element.size)?, element.alignment);
        Layout { size, alignment, parts: Parts::Array { count, element } }
    } else if eat(text, "struct<(") {
        read_members(text, depth)?
    } else {
        let width = read_width(text)?;
        return Layout::packed(Parts::Scalar { width }, width);
    };
    (eat(text, ">") && layout.size < MOST_BYTES).then_some(layout)
}

fn read_members(text: &mut &str, depth: usize) -> Option<Layout> {
    let aligned = |offset: i64, alignment: i64| (offset + alignment - 1) / alignment * alignment;
    let (mut members, mut end, mut alignment) = (Vec::new(), 0, 1);
    while !eat(text, ")") && end < MOST_BYTES {
        eat(text, ",");
        let member = read(text, depth + 1)?;
        let offset = aligned(end, member.alignment);
        (end, alignment) = (offset + member.size, alignment.max(member.alignment));
        members.push((offset, member));
    }
    Some(Layout { size: aligned(end, alignment), alignment, parts: Parts::Struct(members) })
}

fn read_width(text: &mut &str) -> Option<i64> {
    let width = match take(text, char::is_ascii_alphanumeric) {
        "ptr" if eat(text, "<") => count(text).filter(|_| eat(text, ">")).map(|_| i64::BITS)?,
        "ptr" | "index" => i64::BITS,
        word => word
            .strip_prefix('i')
            .map_or(FloatKind::from_keyword(word).map(FloatKind::width), |it| it.parse().ok())?,
    };
    (width <= u128::BITS).then_some(width.into())
}

fn count(text: &mut &str) -> Option<i64> {
    take(text, char::is_ascii_digit).parse().ok()
}

fn take<'t>(text: &mut &'t str, belongs: fn(&char) -> bool) -> &'t str {
    let (word, rest) = text.split_at(text.find(|it| !belongs(&it)).unwrap_or(text.len()));
    *text = rest.trim_start();
    word
}

fn eat(text: &mut &str, token: &str) -> bool {
    text.strip_prefix(token).map(|rest| *text = rest.trim_start()).is_some()
}
