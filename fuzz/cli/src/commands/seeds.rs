//! What `shakedown fuzz --seeds` says of the seeds and their mutators when it ends.

use std::path::Path;

use shakedown_campaign::files::{error_in, write_atomically};
use shakedown_campaign::source::{Corpus, Usage};
use shakedown_campaign::store::{MutatorYield, Summary};
use shakedown_core::Result;
use shakedown_engine::oracle::{Flags, quote};

const REASONS: &str = "skipped-seeds.txt";
const MOST_LOWERINGS: usize = 3;

/// Also lists in the campaign's `folder` why each case was skipped.
pub fn sum_up(corpus: &Corpus, summary: &Summary, folder: &Path) -> Result<String> {
    let (Usage { total, used, rejected, reasons }, path) = (corpus.usage(), folder.join(REASONS));
    let lines: String = reasons.iter().map(|reason| format!("{reason}\n")).collect();
    write_atomically(&path, lines.as_bytes()).map_err(|error| error_in(&path, &error))?;
    if used == 0 {
        return Err(corpus.unusable());
    }
    let mut text = format!(
        "seeds: {used} of {total} cases were used, and the tool rejects {rejected}; {} has the reasons\n",
        path.display()
    );
    if !summary.health.mutators.is_empty() {
        text += "programs  valid  new failures  made by\n";
    }
    for (name, MutatorYield { programs, valid, new_failures }) in &summary.health.mutators {
        text += &format!("{programs:8}  {:4}%  {new_failures:12}  {name}\n", 100 * valid / programs.max(&1));
    }
    for (flags, dialects) in corpus.lowerings().into_iter().take(MOST_LOWERINGS) {
        let (dialects, flags) =
            (Vec::from_iter(dialects).join(", "), Flags::default().with_passes(&flags.passes).to_string());
        text += &format!("to find wrong code in {dialects}, try --lower-with {}\n", quote(&flags));
    }
    Ok(text)
}
