//! The compiler that a command works on: our passes, or the program named by `--tool`.

use std::num::NonZeroUsize;
use std::time::Duration;

use shakedown_campaign::target::{Limits, Outside, OwnPasses, Target};
use shakedown_core::{Diagnostic, Result};

#[derive(clap::Args)]
pub struct TargetArgs {
    /// Run the passes in this program, such as `mlir-opt`, and not in shakedown
    #[arg(long, value_name = "CMD")]
    pub tool: Option<String>,
    /// The tool's passes that turn its own dialects into upstream's, after which meaning is compared: `--a --b` or `a,b`
    #[arg(long, value_name = "PIPELINE", requires = "tool", allow_hyphen_values = true)]
    pub lower_with: Option<String>,
    /// A run that takes longer is a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_time)]
    pub timeout: Duration,
    /// A run that needs more memory is a hang
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    pub max_memory: u32,
    /// A run that writes more is a hang
    #[arg(long, value_name = "MIB", default_value_t = 512)]
    pub max_output: u32,
    /// How many runs go on at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl TargetArgs {
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn limits(&self) -> Limits {
        Limits {
            time: self.timeout,
            memory: u64::from(self.max_memory) << 20,
            output: (self.max_output as usize) << 20,
        }
    }

    /// An error if the tool is missing or unusable.
    pub fn start(&self) -> Result<Box<dyn Target>> {
        if let Some(command) = &self.tool {
            let mut tool = Outside::start(command, self.limits())?;
            if let Some(pipeline) = &self.lower_with {
                tool = tool.lowering_with(pipeline)?;
            }
            return Ok(Box::new(tool));
        }
        self.start_own()
    }

    pub fn start_own(&self) -> Result<Box<dyn Target>> {
        let program = std::env::current_exe().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
        Ok(Box::new(OwnPasses::new(&program.to_string_lossy(), self.limits())))
    }
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    /// A year; a longer time could overflow the clock.
    const MOST_SECONDS: f64 = 365.0 * 86_400.0;
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, length)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * length));
    let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= MOST_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or("expected a time such as 90s, 10m or 1h".into())
}
