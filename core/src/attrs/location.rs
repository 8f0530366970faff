//! `loc(...)` attributes: where the producer of a program says that an op came from.

use smallvec::SmallVec;

use crate::{Attr, AttrData, Context};

/// Files and names are string attributes; the parts of a compound location are location attributes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Unknown,
    /// `position` is a line, then perhaps a column, then perhaps the end of a range: a column, or a line and a column.
    File {
        file: Attr,
        position: SmallVec<[u32; 4]>,
    },
    Name {
        name: Attr,
        child: Option<Attr>,
    },
    CallSite {
        callee: Attr,
        caller: Attr,
    },
    Fused {
        metadata: Option<Attr>,
        parts: Vec<Attr>,
    },
}

impl Context {
    pub fn location_attr(&self, location: Location) -> Attr {
        self.intern_attr(AttrData::Location(location))
    }

    /// The file, line and column that `location` leads with: those of a callee, or of the first part that has any.
    pub fn file_position(&self, location: Attr) -> Option<(&str, usize, usize)> {
        /// Parts may be shared, so that a walk over all of them could take exponential time.
        const MOST_VISITED: usize = 256;
        let mut pending = SmallVec::<[Attr; 4]>::from_elem(location, 1);
        for _ in 0..MOST_VISITED {
            match self.as_location(pending.pop()?)? {
                Location::File { file, position } => {
                    let number = |at: usize| position.get(at).map_or(0, |&number| number as usize);
                    return Some((self.as_str(*file)?, number(0), number(1)));
                }
                Location::Unknown => {}
                Location::Name { child, .. } => pending.extend(*child),
                Location::CallSite { callee, caller } => pending.extend([*caller, *callee]),
                Location::Fused { parts, .. } => {
                    pending.extend(parts.iter().take(MOST_VISITED).rev().copied())
                }
            }
        }
        None
    }

    pub fn as_location(&self, attr: Attr) -> Option<&Location> {
        if let AttrData::Location(location) = self.attr_data(attr) { Some(location) } else { None }
    }
}
