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

    pub fn as_location(&self, attr: Attr) -> Option<&Location> {
        if let AttrData::Location(location) = self.attr_data(attr) { Some(location) } else { None }
    }
}
