//! Our passes from flags and back: names and options are checked against the registry.

use shakedown_core::{Diagnostic, Result};

use super::text::{Arguments, MAX_NESTING, PassFlag, to_arguments, to_pipeline};
use super::{PASSES, Pass, PassInfo, Pipeline};

impl Pipeline {
    /// Takes the passes out of `mlir-opt`-style arguments, and returns the other arguments in order.
    pub fn from_flags<S: AsRef<str>>(arguments: &[S]) -> Result<(Self, Vec<String>)> {
        let read = Arguments::read(arguments, |name| PassInfo::named(name).is_some());
        read.require_sound_nesting()?;
        Ok((Self { passes: read.passes.iter().map(PassFlag::to_pass).collect::<Result<_>>()? }, read.others))
    }

    /// Reads the value of `--pass-pipeline`.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::from_flags(&["--pass-pipeline", text])?.0)
    }

    /// Arguments that [`Pipeline::from_flags`] and `mlir-opt` read as this pipeline.
    pub fn to_flags(&self) -> Vec<String> {
        to_arguments(&self.pass_flags())
    }

    pub fn pass_flags(&self) -> Vec<PassFlag> {
        self.passes.iter().map(PassFlag::from).collect()
    }
}

impl Arguments {
    /// An error unless each pipeline starts at a module and keeps within the limit.
    pub fn require_sound_nesting(&self) -> Result<()> {
        if let Some(text) = &self.unanchored {
            return Err(Diagnostic::unplaced(format!(
                "expected a pipeline like 'builtin.module(...)', not '{text}'"
            )));
        }
        if self.passes.iter().any(|pass| pass.nesting.len() > MAX_NESTING) {
            return Err(Diagnostic::unplaced(format!(
                "the pipeline nests deeper than the limit of {MAX_NESTING}"
            )));
        }
        Ok(())
    }
}

/// The form that `--pass-pipeline` takes.
impl std::fmt::Display for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&to_pipeline(&self.pass_flags()))
    }
}

impl Pass {
    /// The pass `name` with `options`, which are like `a b=1`.
    pub fn parse(name: &str, options: &str) -> Result<Self> {
        let Some(info) = PassInfo::named(name) else {
            let hint = advice_on_flag(name, []);
            return Err(Diagnostic::unplaced(format!("unknown pass '{name}'{hint}")));
        };
        let mut pass = Self::new(info);
        pass.options.set_all(options).map_err(|error| Diagnostic::unplaced(format!("{name}: {error}")))?;
        Ok(pass)
    }
}

/// The end of a message about the unknown word `given`, which names the nearest of the `known` ones if that is near.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let distances = known.into_iter().map(|word| (strsim::damerau_levenshtein(given, word), word));
    let nearest = distances.min_by_key(|&(distance, _)| distance);
    let is_near = |&(distance, word): &(usize, &str)| 3 * distance <= given.len().max(word.len());
    nearest.filter(is_near).map(|(_, word)| format!("; did you mean '{word}'?")).unwrap_or_default()
}

/// The end of a message about `name`, which is neither a pass of ours nor one of the `other_flags`.
pub fn advice_on_flag<'a>(name: &str, other_flags: impl IntoIterator<Item = &'a str>) -> String {
    let hint = suggestion(name, other_flags.into_iter().chain(PASSES.iter().map(|pass| pass.name)));
    format!("; if it is mlir-opt's, add `--tool mlir-opt`{hint}")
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
