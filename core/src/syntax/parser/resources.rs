//! The `{-# ... #-}` section: the blobs of `dense_resource` attributes, and external resources.

use super::Parser;
use crate::syntax::is_upstream_dialect;
use crate::{Diagnostic, Result};

impl Parser<'_> {
    pub(super) fn file_metadata(&mut self) -> Result<()> {
        self.delimited("{-#", "#-}", |p| {
            let is_external = p.case(&["dialect_resources", "external_resources"])? == 1;
            p.expect(":")?;
            p.delimited(
                "{",
                "}",
                if is_external { Self::external_resources } else { Self::dialect_resources },
            )
        })?;
        Ok(())
    }

    fn dialect_resources(&mut self) -> Result<()> {
        let (loc, dialect) = (self.loc(), self.keyword()?);
        if !is_upstream_dialect(dialect) {
            return Err(Diagnostic::new(loc, format!("the dialect '{dialect}' is not registered")));
        }
        self.expect(":")?;
        self.delimited("{", "}", |p| match dialect {
            "builtin" => p.blob(),
            _ => Err(p.error(format!(
                "only resources of the builtin dialect can be kept, not those of '{dialect}'"
            ))),
        })?;
        Ok(())
    }

    fn blob(&mut self) -> Result<()> {
        let key = self.keyword_or_string("the key of a resource")?;
        self.expect(":")?;
        let (loc, bytes) = (self.loc(), self.hex_bytes()?);
        let alignment = bytes.first_chunk().map(|&alignment| u32::from_le_bytes(alignment));
        if !alignment.is_some_and(|alignment| alignment == 0 || alignment.is_power_of_two()) {
            return Err(Diagnostic::new(
                loc,
                "a blob must start with its alignment: a power of two, in four bytes",
            ));
        }
        self.ir.resources.insert(key.into(), bytes.into());
        Ok(())
    }

    fn external_resources(&mut self) -> Result<()> {
        let group = self.keyword()?.to_owned();
        self.expect(":")?;
        let entries = self.delimited("{", "}", |p| {
            let start = p.position;
            p.keyword_or_string("the key of a resource")?;
            p.expect(":")?;
            if !p.eat("true") && !p.eat("false") {
                p.string_bytes()?;
            }
            p.normalized(start..p.token_end)
        })?;
        self.ir.external_resources.push((group, entries));
        Ok(())
    }
}
