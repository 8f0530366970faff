//! Which build of a tool this is.

use std::process::Command;

use shakedown_core::Result;
use shakedown_forkserver::package_launcher;

use super::OutsideTool;
use crate::target::process;

/// How the lines of `--version` begin that tell no build from another.
const BOILERPLATE: [&str; 4] = ["LLVM (http", "Default target:", "Host CPU:", "Registered Targets:"];
const MOST_LINES: usize = 4;
/// Prints the name and version of the package that has the command in its first argument.
const ASK_PYTHON: &str = "import sys, importlib.metadata as m
for entry in m.entry_points(group='console_scripts', name=sys.argv[1]): print(entry.dist.name, entry.dist.version)";

impl OutsideTool {
    /// What `--version` says, on one line. Most tools give only LLVM's there, so a Python package's own comes first.
    pub fn version(&self) -> Result<String> {
        let text = self.execute(&["--version".into()], "")?.stdout;
        let is_telling =
            |line: &&str| !line.is_empty() && !BOILERPLATE.iter().any(|start| line.starts_with(start));
        let package = self.package().unwrap_or_default();
        let lines = package.lines().chain(text.lines()).map(str::trim).filter(is_telling);
        Ok(lines.take(MOST_LINES).collect::<Vec<_>>().join("; "))
    }

    fn package(&self) -> Option<String> {
        let (python, name) =
            (package_launcher(self.command[0].as_ref())?, self.command[0].rsplit('/').next()?);
        let mut command = Command::new(python);
        Some(process::run(command.args(["-I", "-c", ASK_PYTHON, name]), "", self.limits).ok()?.stdout)
    }
}
