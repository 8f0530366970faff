//! Replays the `console` blocks of the README and the guides, from the top of a copy of the project.
//!
//! A line that starts with `$ ` is a command, and goes on after a backslash. The lines up to the next command are what
//! it prints, with `...` for any text.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::sandbox::{Ran, SHAKEDOWN, Sandbox, has_mlir_opt, is_installed};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

struct Step {
    command: String,
    output: String,
}

fn steps_of(page: &str) -> Vec<Step> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks = text.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut steps: Vec<Step> = Vec::new();
    for line in blocks.flat_map(|block| block.split_inclusive('\n')) {
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step { command: command.into(), output: String::new() });
            continue;
        }
        let Step { command, output } = steps.last_mut().unwrap();
        if command.ends_with("\\\n") { command } else { output }.push_str(line);
    }
    steps
}

fn matches(pattern: &str, text: &str) -> bool {
    let mut pieces = Vec::from_iter(pattern.trim_end().split("...")).into_iter();
    let Some(mut rest) = text.trim_end().strip_prefix(pieces.next().unwrap()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// Runs `script` with `shakedown` on the path.
fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    let path = format!("{}:{}", Path::new(SHAKEDOWN).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{script}")]).current_dir(sandbox.path());
    shell.env("PATH", path).env("ROOT", ROOT).env("RUST_BACKTRACE", "0");
    shell.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("guides"));
    // Under a hook, these would lead git to the real repository.
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        shell.env_remove(name);
    }
    shell.output().unwrap().into()
}

fn with_copy_of(parts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for part in parts {
        assert_eq!(shell(&sandbox, &format!("cp -R \"$ROOT/{part}\" .")).0, Some(0), "{part}");
    }
    sandbox
}

#[track_caller]
fn replay(page: &str, sandbox: &Sandbox) {
    let steps = steps_of(page);
    assert!(!steps.is_empty(), "{page} has no commands");
    let (mut last_code, mut differences) = (0, String::new());
    for Step { command, output } in steps {
        let Ran(code, printed) = shell(sandbox, &format!("(exit {last_code})\n{command}"));
        last_code = code.unwrap();
        if !matches(&output, &printed) {
            differences += &format!("$ {command}{printed}--- but {page} says:\n{output}\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[track_caller]
fn replay_with_mlir_opt(page: &str) {
    if has_mlir_opt() {
        replay(page, &with_copy_of(&["docs"]));
    }
}

#[test]
fn only_dots_stand_for_other_text() {
    assert!(matches("a\n...\nc ... e\n", "a\nb\nb\nc d e\n") && matches("", "\n"));
    for (pattern, text) in [("a", "ab"), ("a...b", "abc"), ("a...b", "cab"), ("...b...a...", "ab"), ("", "a")]
    {
        assert!(!matches(pattern, text), "{pattern}");
    }
}

#[test]
fn readme() {
    replay_with_mlir_opt("README.md");
}

#[test]
fn finding_a_bug() {
    replay_with_mlir_opt("docs/guides/find-a-bug.md");
}

#[test]
fn debugging_a_model() {
    replay_with_mlir_opt("docs/guides/debug-a-model.md");
}

#[test]
#[ignore = "builds a fuzz target and the whole program twice; the nightly workflow runs it"]
fn fuzzing_a_pass() {
    let parts =
        [".cargo", "Cargo.toml", "Cargo.lock", "core", "passes", "fuzz", "corpus", "regressions", "docs"];
    let sandbox = with_copy_of(&parts);
    assert_eq!(shell(&sandbox, "rm -rf fuzz/artifacts").0, Some(0));
    replay("docs/guides/fuzz-a-pass.md", &sandbox);
}

#[test]
fn the_bug_of_that_guide_can_still_be_planted() {
    if is_installed("git") {
        let Ran(code, text) =
            shell(&with_copy_of(&["passes", "docs"]), "git apply docs/examples/planted-bug.patch");
        assert_eq!(code, Some(0), "{text}");
    }
}
