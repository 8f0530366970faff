//! Pipelines as command-line flags: `--pass=options`, and `--pass-pipeline=builtin.module(pass{options})`.

use shakedown_core::{Diagnostic, OpKind, Result};

use super::{PASSES, Pass, PassInfo, Pipeline};

/// How many ops deep `--pass-pipeline` may nest a pass.
const MAX_NESTING: usize = 64;

impl Pipeline {
    /// Takes the passes out of `mlir-opt`-style arguments, and returns the other arguments in order.
    pub fn from_flags<S: AsRef<str>>(arguments: &[S]) -> Result<(Self, Vec<String>)> {
        let (mut pipeline, mut others) = (Self::default(), Vec::new());
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = arguments.next() {
            let flag = argument.strip_prefix("--").or_else(|| argument.strip_prefix('-')).unwrap_or_default();
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            if name == "pass-pipeline" || name == "p" {
                pipeline
                    .passes
                    .extend(Self::parse(value.or_else(|| arguments.next()).unwrap_or_default())?.passes);
            } else if PassInfo::named(name).is_some() {
                pipeline.passes.push(Pass::parse(name, unwrap_value(value.unwrap_or_default()))?);
            } else {
                others.push(argument.into());
            }
        }
        Ok((pipeline, others))
    }

    /// Reads the value of `--pass-pipeline`.
    pub fn parse(text: &str) -> Result<Self> {
        let outermost = split_nested(text.trim())
            .filter(|&(anchor, _)| anchor == OpKind::Module.name() || anchor == "any");
        let (_, list) = outermost.ok_or_else(|| {
            Diagnostic::unplaced(format!("expected a pipeline like 'builtin.module(...)', not '{text}'"))
        })?;
        let read = |Listed { name, options, nesting }| match nesting.len() {
            ..=MAX_NESTING => Ok(Pass { nesting, ..Pass::parse(name, options)? }),
            _ => Err(Diagnostic::unplaced(format!(
                "the pipeline nests deeper than the limit of {MAX_NESTING}"
            ))),
        };
        Ok(Self { passes: listed_passes(list).into_iter().map(read).collect::<Result<_>>()? })
    }

    /// Arguments that [`Pipeline::from_flags`] and `mlir-opt` read as this pipeline.
    pub fn to_flags(&self) -> Vec<String> {
        if self.passes.iter().any(|pass| !pass.nesting.is_empty()) {
            return vec![format!("--pass-pipeline={self}")];
        }
        let flag = |pass: &Pass| match pass.options.given() {
            [] => format!("--{}", pass.info.name),
            _ => format!("--{}={}", pass.info.name, pass.options),
        };
        self.passes.iter().map(flag).collect()
    }
}

/// One pass in the text of a pipeline.
pub struct Listed<'a> {
    pub name: &'a str,
    pub options: &'a str,
    pub nesting: Vec<String>,
}

/// The passes in `list`, which is like `a{x=1},func.func(b)`. It does not look inside what nests past the limit.
pub fn listed_passes(list: &str) -> Vec<Listed<'_>> {
    fn add<'a>(passes: &mut Vec<Listed<'a>>, list: &'a str, nesting: &[String]) {
        for item in split_outside_brackets(list, |c| c == ',').into_iter().filter(|item| !item.is_empty()) {
            match split_nested(item).filter(|_| nesting.len() <= MAX_NESTING) {
                Some((anchor, inside)) => add(passes, inside, &[nesting, &[anchor.into()]].concat()),
                None => {
                    let (name, options) = item.split_at(item.find('{').unwrap_or(item.len()));
                    passes.push(Listed {
                        name: name.trim(),
                        options: unwrap_value(options),
                        nesting: nesting.into(),
                    });
                }
            }
        }
    }
    let mut passes = Vec::new();
    add(&mut passes, list, &[]);
    passes
}

/// The form that `--pass-pipeline` takes.
impl std::fmt::Display for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let spell = |pass: &Pass| {
            let options =
                if pass.options.given().is_empty() { String::new() } else { format!("{{{}}}", pass.options) };
            let function = OpKind::FuncFunc.name();
            let is_implicit = pass.info.anchor == super::Anchor::Function
                && pass.nesting.last().is_none_or(|op| op != function);
            let anchors = pass.nesting.iter().map(String::as_str).chain(is_implicit.then_some(function));
            anchors
                .rfold(format!("{}{options}", pass.info.name), |inner, anchor| format!("{anchor}({inner})"))
        };
        write!(f, "builtin.module({})", self.passes.iter().map(spell).collect::<Vec<_>>().join(","))
    }
}

impl Pass {
    /// The pass `name` with `options`, which are like `a b=1`.
    pub fn parse(name: &str, options: &str) -> Result<Self> {
        let Some(info) = PassInfo::named(name) else {
            let hint = suggestion(name, PASSES.iter().map(|info| info.name));
            return Err(Diagnostic::unplaced(format!("unknown pass '{name}'{hint}")));
        };
        let mut pass = Self::new(info);
        pass.options.set_all(options).map_err(|error| Diagnostic::unplaced(format!("{name}: {error}")))?;
        Ok(pass)
    }
}

/// The end of a message about the unknown word `given`, which names the nearest of the `known` ones.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let nearest = known.into_iter().min_by_key(|word| strsim::damerau_levenshtein(given, word));
    nearest.map(|word| format!("; did you mean '{word}'?")).unwrap_or_default()
}

/// `anchor(inside)` as its two parts.
pub fn split_nested(item: &str) -> Option<(&str, &str)> {
    let (anchor, inside) = item.strip_suffix(')')?.split_once('(')?;
    Some((anchor.trim(), inside))
}

/// The trimmed parts of `text` between separators that stand outside all brackets and quotes.
pub fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut depth, mut quote) = (0usize, None);
    let separates = |c: char| {
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '{' | '[') => depth += 1,
            (None, ')' | '}' | ']') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && is_separator(c),
        }
        false
    };
    text.split(separates).map(str::trim).collect()
}

/// `value` without the braces or quotes around it.
pub fn unwrap_value(value: &str) -> &str {
    let inside = |&(open, close): &(char, char)| value.strip_prefix(open)?.strip_suffix(close);
    [('{', '}'), ('"', '"'), ('\'', '\'')].iter().find_map(inside).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::Pipeline;

    fn check(arguments: &[&str], expected: &str) {
        let outcome = Pipeline::from_flags(arguments).map(|(pipeline, _)| pipeline.to_flags().join(" | "));
        assert_eq!(outcome.unwrap_or_else(|error| error.to_string()), expected);
    }

    #[test]
    fn options_come_back_in_one_spelling() {
        let given =
            "-one-shot-bufferize={allow-unknown-ops=1  dialect-filter={tensor,scf} check-parallel-regions=0}";
        check(
            &[given, "a.mlir"],
            "--one-shot-bufferize=allow-unknown-ops dialect-filter=tensor,scf check-parallel-regions=false",
        );
    }

    #[test]
    fn a_nested_pipeline_spells_out_its_functions() {
        check(
            &[
                "-p",
                "builtin.module(builtin.module(finalizing-bufferize), one-shot-bufferize{buffer-alignment=8})",
            ],
            "--pass-pipeline=builtin.module(builtin.module(func.func(finalizing-bufferize)),one-shot-bufferize{buffer-alignment=8})",
        );
    }

    #[test]
    fn a_mistake_is_named() {
        check(
            &["--one-shot-bufferize=copy-befor-write"],
            "one-shot-bufferize: no such option 'copy-befor-write'; did you mean 'copy-before-write'?",
        );
        check(
            &["--one-shot-bufferize=buffer-alignment=-1"],
            "one-shot-bufferize: option 'buffer-alignment' takes a whole number, not '-1'",
        );
        check(
            &["-p=buffer-hoisting"],
            "expected a pipeline like 'builtin.module(...)', not 'buffer-hoisting'",
        );
    }
}
