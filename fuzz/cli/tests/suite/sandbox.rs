//! A temporary folder to run `shakedown` in, with a stand-in for an outside tool.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use tempfile::TempDir;

pub const SHAKEDOWN: &str = env!("CARGO_BIN_EXE_shakedown");
const POLL: Duration = Duration::from_millis(20);
/// Only a test that is going to fail waits this long.
const MAX_POLLS: usize = 3000;

pub struct Sandbox(TempDir);

/// The exit code, and standard output followed by standard error.
#[derive(Debug)]
pub struct Ran(pub Option<i32>, pub String);

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    /// Files that start with `#!` can be run.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &bytes).unwrap();
        if bytes.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    /// Writes `./tool`: `shakedown opt`, except that it does `fault` when it is to run a pass on a `math.sqrt`.
    pub fn with_tool(self, fault: &str) -> Self {
        self.with_tool_failing_on("*math.sqrt*}*-buffer*", fault)
    }

    /// Like [`Self::with_tool`], whenever it is to run a pass.
    pub fn with_broken_tool(self, fault: &str) -> Self {
        self.with_tool_failing_on("*@@*--[bdefgop]*", fault)
    }

    fn with_tool_failing_on(self, pattern: &str, fault: &str) -> Self {
        let script = format!(
            "#!/bin/sh\ntext=$(cat)\ncase \"$text @@$*\" in {pattern}) {fault} ;; esac\n\
             printf '%s' \"$text\" | '{SHAKEDOWN}' opt \"$@\"\n"
        );
        self.write("tool", script);
        self
    }

    pub fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(SHAKEDOWN);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0).env("SANDBOX", self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::from(self.start(arguments))
    }

    /// Runs `shakedown`, and asserts its exit code and that it says each of the `phrases`.
    #[track_caller]
    pub fn check(&self, arguments: &str, code: i32, phrases: &[&str]) -> String {
        let Ran(actual, text) = self.run(arguments);
        assert!(
            actual == Some(code) && phrases.iter().all(|phrase| text.contains(phrase)),
            "{actual:?}: {text}"
        );
        text
    }
}

impl From<Child> for Ran {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self(output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }
}

#[track_caller]
pub fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let found = (0..MAX_POLLS).find_map(|_| {
        poll().or_else(|| {
            std::thread::sleep(POLL);
            None
        })
    });
    found.expect("it never happened")
}

pub fn has_mlir_opt() -> bool {
    is_installed("mlir-opt-22")
}

/// Whether `program` is installed. If not, says that the test is skipped, or fails where it is required.
pub fn is_installed(program: &str) -> bool {
    let is_installed = Command::new(program).arg("--version").output().is_ok();
    if !is_installed {
        assert!(std::env::var("SHAKEDOWN_REQUIRE_MLIR").as_deref() != Ok("1"), "{program} is not installed");
        // Written directly, since the test harness would hide `eprintln!`.
        std::io::stderr().write_all(format!("skipped: {program} is not installed\n").as_bytes()).unwrap();
    }
    is_installed
}
