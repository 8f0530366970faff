//! Attributes, other than elements and affine structures.

use super::writer::Writer;
use crate::attrs::Location;
use crate::limits::with_stack;
use crate::types::Signedness;
use crate::{Attr, AttrData, Name, Type, TypeData};

impl Writer<'_> {
    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        self.attr_without_type(attr);
        match self.cx.attr_type(attr) {
            Some(ty) if self.cx.as_bool(attr).is_none() => self.text(" : ").ty(ty),
            _ => self,
        }
    }

    /// Leaves out the type where the parser would assume it.
    pub fn brief_attr(&mut self, attr: Attr) -> &mut Self {
        match *self.cx.attr_data(attr) {
            AttrData::Integer { ty: Type::I64, .. } => self.attr_without_type(attr),
            AttrData::Float { ty: Type::F64, bits } if f64::from_bits(bits as u64).is_finite() => {
                self.attr_without_type(attr)
            }
            _ => self.attr(attr),
        }
    }

    pub fn attr_without_type(&mut self, attr: Attr) -> &mut Self {
        let cx = self.cx;
        match cx.attr_data(attr) {
            AttrData::Unit => self.text("unit"),
            AttrData::Integer { value, ty } => self.integer(value.cast_unsigned(), *ty),
            AttrData::Float { bits, ty } => self.scalar(*bits, *ty),
            AttrData::String(bytes) => self.string(bytes),
            AttrData::Type(ty) => self.ty(*ty),
            AttrData::Array(items) => {
                with_stack(|| self.text("[").separated(items.iter().copied(), Self::brief_attr).text("]"))
            }
            AttrData::Dictionary(entries) => with_stack(|| self.dictionary(entries)),
            AttrData::SymbolRef(path) => {
                for (at, &name) in path.iter().enumerate() {
                    self.text(if at > 0 { "::" } else { "" }).symbol_name(name);
                }
                self
            }
            AttrData::Map(map) => {
                self.aliased("#map", attr, |w| _ = w.text("affine_map<").affine_map(map).text(">"))
            }
            AttrData::Set(set) => {
                self.aliased("#set", attr, |w| _ = w.text("affine_set<").integer_set(set).text(">"))
            }
            AttrData::Strided(strided) => {
                self.text("strided<[").separated(strided.strides.iter().copied(), Self::size).text("]");
                if strided.offset != 0 {
                    self.text(", offset: ").size(strided.offset).text(">")
                } else {
                    self.text(">")
                }
            }
            AttrData::DenseArray { element, values } => {
                self.text("array<").ty(*element).text(if values.is_empty() { "" } else { ": " });
                self.array_elements(*element, values).text(">")
            }
            AttrData::Dense(dense) => self.text("dense<").dense_literal(dense).text(">"),
            AttrData::Resource { key, .. } => {
                self.used_resources.insert(key);
                self.text("dense_resource<").key(key.as_bytes()).text(">")
            }
            AttrData::Location(_) if self.has_aliases() => self.location(attr),
            AttrData::Location(_) => self.text("loc(").location(attr).text(")"),
            AttrData::Dialect { name, body, .. } => self.text("#").dialect_symbol(name, body),
            AttrData::Verbatim { text, .. } => self.verbatim(text),
        }
    }

    /// `{name = value, ...}`, in the order given.
    pub fn dictionary(&mut self, entries: &[(Name, Attr)]) -> &mut Self {
        self.text("{").separated(entries, |w, &(name, attr)| {
            w.key(w.cx.name_text(name).as_bytes());
            if attr == Attr::UNIT { w } else { w.text(" = ").attr(attr) }
        });
        self.text("}")
    }

    /// `@name`, from a string attribute.
    pub fn symbol_name(&mut self, name: Attr) -> &mut Self {
        match self.cx.attr_data(name) {
            AttrData::String(bytes) => self.text("@").key(bytes),
            _ => self.attr(name),
        }
    }

    pub fn verbatim(&mut self, text: &str) -> &mut Self {
        self.hides_resources |= text.contains("dense_resource<");
        self.text(text)
    }

    /// The low bits of `bits` as a value of the integer type `ty`.
    pub fn integer(&mut self, bits: u128, ty: Type) -> &mut Self {
        let (width, signedness) = match *self.cx.type_data(ty) {
            TypeData::Integer { width, signedness } => (width, signedness),
            _ => (64, Signedness::Signed),
        };
        let unused = u128::BITS.saturating_sub(width);
        let high = bits.checked_shl(unused).unwrap_or(0);
        match signedness {
            _ if ty == Type::I1 => self.text(if high == 0 { "false" } else { "true" }),
            Signedness::Unsigned => self.number(high.wrapping_shr(unused)),
            _ if let Ok(small) = i64::try_from(high.cast_signed().wrapping_shr(unused)) => self.number(small),
            _ => self.number(high.cast_signed().wrapping_shr(unused)),
        }
    }

    /// What stands inside `loc(...)`: an alias, if there are any.
    pub fn location(&mut self, attr: Attr) -> &mut Self {
        let Some(location) = self.cx.as_location(attr) else { return self.text("unknown") };
        let (open, close) = if self.has_aliases() { ("loc(", ")") } else { ("", "") };
        self.aliased("#loc", attr, |w| with_stack(|| _ = w.text(open).location_body(location).text(close)))
    }

    fn location_body(&mut self, location: &Location) -> &mut Self {
        match *location {
            Location::Unknown => self.text("unknown"),
            Location::File { file, ref position } => {
                self.attr(file);
                let separators: &[&str] =
                    if position.len() == 3 { &[":", ":", " to :"] } else { &[":", ":", " to ", ":"] };
                separators
                    .iter()
                    .zip(position)
                    .fold(self, |w, (separator, &number)| w.text(separator).number(number))
            }
            Location::Name { name, child: None } => self.attr(name),
            Location::Name { name, child: Some(child) } => {
                self.attr(name).text("(").location(child).text(")")
            }
            Location::CallSite { callee, caller } => {
                self.text("callsite(").location(callee).text(" at ").location(caller).text(")")
            }
            Location::Fused { metadata, ref parts } => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<").attr(metadata).text(">");
                }
                self.text("[").separated(parts.iter().copied(), Self::location).text("]")
            }
        }
    }
}
