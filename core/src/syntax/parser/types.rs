//! Builtin types, and lists of types.

use super::Parser;
use crate::limits::{INTEGER_WIDTH, RANK};
use crate::syntax::is_upstream_dialect;
use crate::types::{FloatKind, FunctionType, MemRefType, Signedness, TensorType, VectorType};
use crate::{AttrData, DYNAMIC, Result, Shape, Type};

/// The longest text under which a type is remembered. It also bounds the depth that remembering hides.
const REMEMBERED_LENGTH: usize = 128;

impl<'a> Parser<'a> {
    pub fn ty(&mut self) -> Result<Type> {
        let word = match self.peek() {
            b'(' => return self.function_type().map(|ty| self.ir.function_type(ty.inputs, ty.results)),
            b'!' => return self.dialect_type_or_alias(),
            _ => self.peek_keyword(),
        };
        let body = match word {
            "tensor" => Self::tensor_body,
            "memref" => Self::memref_body,
            "vector" => Self::vector_body,
            "complex" => |p: &mut Self| p.ty().and_then(|part| p.complex_type(part)),
            "tuple" => Self::tuple_body,
            _ => return self.scalar_type(word),
        };
        let text = self.rememberable_text();
        if let Some(text) = text
            && let Some(&ty) = self.known_types.get(text)
        {
            self.advance(text.len());
            return Ok(ty);
        }
        let start = self.position;
        let ty = self.nested(|p| {
            p.advance(word.len());
            p.enclosed("<", ">", body)
        })?;
        self.known_types
            .extend(text.filter(|text| start + text.len() == self.token_end).map(|text| (text, ty)));
        Ok(ty)
    }

    pub fn at_type(&self) -> bool {
        let word = self.peek_keyword();
        matches!(self.peek(), b'(' | b'!')
            || matches!(word, "tensor" | "memref" | "vector" | "complex" | "tuple" | "index" | "none")
            || FloatKind::from_keyword(word).is_some()
            || integer_type_parts(word).is_some()
    }

    /// One or more types.
    pub fn types(&mut self) -> Result<Vec<Type>> {
        self.separated(Self::ty)
    }

    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// `-> t`, `-> (t, u)` or nothing.
    pub fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    pub fn function_type(&mut self) -> Result<FunctionType> {
        if self.peek() == b'!' {
            let (error, ty) = (self.expected("a function type"), self.ty()?);
            return self.as_function(ty).cloned().ok_or(error);
        }
        self.nested(|p| {
            let inputs = p.delimited("(", ")", Self::ty)?;
            p.expect("->")?;
            Ok(FunctionType { inputs, results: p.result_types()? })
        })
    }

    /// The type of a literal: `given`, or else the one after a colon, if there is one.
    pub(super) fn given_or_trailing_type(&mut self, given: Option<Type>) -> Result<Option<Type>> {
        if given.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(given) }
    }

    fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") { self.delimited("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// The text up to the `>` that seems to end the next type. Aliases and what they are defined as must be read,
    /// so that they count against the limits.
    fn rememberable_text(&self) -> Option<&'a [u8]> {
        if self.blocks.len() == 1 || self.depth > 1 {
            return None;
        }
        let (rest, mut open) = (self.rest(), 0);
        for (at, byte) in rest.iter().take(REMEMBERED_LENGTH).enumerate() {
            match byte {
                b'<' => open += 1,
                b'>' if open > 1 => open -= 1,
                b'>' => return Some(&rest[..=at]),
                b'#' | b'!' => break,
                _ => {}
            }
        }
        None
    }

    fn scalar_type(&mut self, word: &str) -> Result<Type> {
        let ty = match word {
            "index" => Type::INDEX,
            "f32" => Type::F32,
            "i32" => Type::I32,
            "i1" => Type::I1,
            "none" => Type::NONE,
            _ if let Some(kind) = FloatKind::from_keyword(word) => self.float_type(kind),
            _ if let Some((signedness, width)) = integer_type_parts(word) => {
                self.within(INTEGER_WIDTH, width as usize)?;
                self.integer_type(width, signedness)
            }
            _ => return Err(self.expected("a type")),
        };
        self.advance(word.len());
        Ok(ty)
    }

    fn tuple_body(&mut self) -> Result<Type> {
        let members = if self.at(">") { Vec::new() } else { self.types()? };
        Ok(self.tuple_type(members))
    }

    fn tensor_body(&mut self) -> Result<Type> {
        let (shape, element) = (self.sizes()?, self.ty()?);
        let encoding = if self.eat(",") && !self.at(">") { Some(self.attr()?) } else { None };
        self.tensor_from(TensorType { shape, element, encoding })
    }

    fn memref_body(&mut self) -> Result<Type> {
        let mut memref = MemRefType { shape: self.sizes()?, element: self.ty()?, layout: None, space: None };
        while self.eat(",") {
            if memref.space.is_some() {
                return Err(self.error("nothing may follow the memory space of a memref"));
            }
            let loc = self.loc();
            let attr = self.attr()?;
            match self.attr_data(attr) {
                AttrData::Map(_) | AttrData::Strided(_) => memref.layout = Some(attr),
                AttrData::Dialect { name, .. }
                    if !is_upstream_dialect(super::dialect_symbols::dialect_of(name)) =>
                {
                    let message = "an attribute of an unregistered dialect cannot be a memory space";
                    return Err(crate::Diagnostic::new(loc, message));
                }
                _ => memref.space = Some(attr),
            }
        }
        self.memref_from(memref)
    }

    fn vector_body(&mut self) -> Result<Type> {
        let mut vector =
            VectorType { shape: Shape::new(), scalable: Default::default(), element: Type::NONE };
        while matches!(self.peek(), b'0'..=b'9' | b'[') {
            let is_scalable = self.eat("[");
            vector.shape.push(self.digits("a size")?);
            vector.scalable.push(is_scalable);
            if is_scalable {
                self.expect("]")?;
            }
            self.end_dimension(vector.shape.len())?;
        }
        vector.element = self.ty()?;
        self.vector_from(vector)
    }

    /// `2x?x`, or `None` for `*x`.
    fn sizes(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") {
            return self.end_dimension(0).map(|()| None);
        }
        let mut shape = Shape::new();
        while matches!(self.peek(), b'0'..=b'9' | b'?') {
            shape.push(if self.eat("?") { DYNAMIC } else { self.digits("a size")? });
            self.end_dimension(shape.len())?;
        }
        Ok(Some(shape))
    }

    fn end_dimension(&mut self, rank: usize) -> Result<()> {
        if self.peek() != b'x' {
            return Err(self.expected("'x' after a size"));
        }
        self.advance(1);
        self.within(RANK, rank)
    }
}

/// The signedness and width of a keyword such as `si8`. A width too large to hold is given as the largest.
fn integer_type_parts(word: &str) -> Option<(Signedness, u32)> {
    let (signedness, width) = match word.split_once('i')? {
        ("", width) => (Signedness::Signless, width),
        ("s", width) => (Signedness::Signed, width),
        ("u", width) => (Signedness::Unsigned, width),
        _ => return None,
    };
    let is_number = !width.is_empty() && width.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| (signedness, width.parse().unwrap_or(u32::MAX)))
}
