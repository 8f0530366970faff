//! The output buffer, the tokens that go into it, and the aliases that stand before it.

use std::ops::Range;

use crate::syntax::characters::is_word;
use crate::tables::{IdMap, IdSet};
use crate::{Attr, Context, Type};

/// How many bytes are turned into hexadecimal digits at a time.
const HEX_CHUNK: usize = 2048;

const USUAL_LENGTH: usize = 4096;

pub(super) struct Writer<'a> {
    pub cx: &'a Context,
    pub out: String,
    /// `None` when everything is written in place, as in a message.
    aliases: Option<Aliases>,
    /// Where in `type_text` each compound type that was written before is spelled.
    known_types: IdMap<Type, Range<usize>>,
    type_text: String,
    pub used_resources: IdSet<&'a str>,
    /// Whether text that nothing looks into names some resource.
    pub hides_resources: bool,
}

#[derive(Default)]
struct Aliases {
    numbers: IdMap<Attr, usize>,
    counts: IdMap<&'static str, usize>,
    definitions: String,
}

impl Context {
    /// A type as MLIR spells it.
    pub fn show_type(&self, ty: Type) -> String {
        std::mem::take(&mut Writer::new(self).ty(ty).out)
    }

    /// An attribute as MLIR spells it.
    pub fn show_attr(&self, attr: Attr) -> String {
        std::mem::take(&mut Writer::new(self).attr(attr).out)
    }
}

impl<'a> Writer<'a> {
    fn new(cx: &'a Context) -> Self {
        let (out, aliases, known_types, type_text, used_resources, hides_resources) = Default::default();
        Self { cx, out, aliases, known_types, type_text, used_resources, hides_resources }
    }

    pub fn with_aliases(cx: &'a Context) -> Self {
        Self { aliases: Some(Aliases::default()), out: String::with_capacity(USUAL_LENGTH), ..Self::new(cx) }
    }

    pub fn finish(mut self) -> String {
        self.out.insert_str(0, &self.aliases.unwrap_or_default().definitions);
        self.out
    }

    pub fn may_use_resource(&self, key: &str) -> bool {
        self.hides_resources || self.used_resources.contains(key)
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        // Most texts are one mark, which is not worth a call of `memcpy`.
        match *text.as_bytes() {
            [] => {}
            [byte @ ..0x80] => self.out.push(byte.into()),
            _ => self.out.push_str(text),
        }
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (at, item) in items.into_iter().enumerate() {
            write(if at > 0 { self.text(", ") } else { self }, item);
        }
        self
    }

    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.push('"');
        for &byte in bytes {
            match byte {
                b'\\' => self.out.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => _ = self.text("\\").hex_digits(&[byte]),
            }
        }
        self.text("\"")
    }

    /// A name, in quotes if it needs them.
    pub fn key(&mut self, name: &[u8]) -> &mut Self {
        match str::from_utf8(name) {
            Ok(word) if is_word(name) => self.text(word),
            _ => self.string(name),
        }
    }

    /// `"0x..."`.
    pub fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.reserve(2 * bytes.len() + HEX_CHUNK);
        self.text("\"0x");
        for chunk in bytes.chunks(HEX_CHUNK) {
            self.hex_digits(chunk);
        }
        self.text("\"")
    }

    /// Writes `ty` by copying what `spell` wrote for it the first time.
    pub fn remembered_type(&mut self, ty: Type, spell: impl FnOnce(&mut Self)) -> &mut Self {
        const LONGEST: usize = 256;
        if let Some(range) = self.known_types.get(&ty) {
            self.out.push_str(&self.type_text[range.clone()]);
            return self;
        }
        let start = self.out.len();
        spell(self);
        if self.aliases.is_some() && self.out.len() - start <= LONGEST {
            let known = self.type_text.len();
            self.type_text.push_str(&self.out[start..]);
            self.known_types.insert(ty, known..self.type_text.len());
        }
        self
    }

    /// Writes `#prefixN`, which the file defines as what `spell` writes; or just that, where there are no aliases.
    pub fn aliased(&mut self, prefix: &'static str, attr: Attr, spell: impl FnOnce(&mut Self)) -> &mut Self {
        if let Some(&number) = self.aliases.as_ref().and_then(|aliases| aliases.numbers.get(&attr)) {
            return self.alias_name(prefix, number);
        }
        let start = self.out.len();
        spell(self);
        let Some(aliases) = &mut self.aliases else { return self };
        let count = aliases.counts.entry(prefix).or_default();
        let number = std::mem::replace(count, *count + 1);
        aliases.numbers.insert(attr, number);
        let value = self.out.split_off(start);
        self.alias_name(prefix, number);
        if let Some(aliases) = &mut self.aliases {
            aliases.definitions.extend([&self.out[start..], " = ", &value, "\n"]);
        }
        self
    }

    pub fn has_aliases(&self) -> bool {
        self.aliases.is_some()
    }

    fn alias_name(&mut self, prefix: &str, number: usize) -> &mut Self {
        self.text(prefix);
        if number > 0 { self.number(number) } else { self }
    }

    fn hex_digits(&mut self, bytes: &[u8]) -> &mut Self {
        self.text(&const_hex::encode_upper(bytes))
    }
}
