//! Names the cause of a crash from what the tool wrote as it died: its own last words, or else its top frames.

use shakedown_engine::oracle::{Signature, normalize};

/// Words that begin a tool's own account of a crash, and so end up in the signature.
const LAST_WORDS: [&str; 6] =
    ["Assertion `", "Assertion failed: ", "LLVM ERROR: ", "SUMMARY: ", "terminate called", "*** "];
const FRAMES_IN_SIGNATURE: usize = 2;
/// LLVM prints 256 frames at most; only runaway recursion comes near that.
pub const FRAMES_OF_OVERFLOW: usize = 200;
/// Frames that are on the stack whatever the cause, or whose number depends on how deep the input nests.
const PLUMBING: [&str; 9] = [
    "llvm::ThreadPool",
    "llvm::StdThreadPool",
    "llvm::sys::",
    "SignalHandler",
    "__restore_rt",
    "std::",
    "llvm::function_ref",
    "mlir::detail::walk",
    "__sanitizer",
];
/// Address randomization leaves the offset within a page alone.
const PAGE_OFFSET_DIGITS: usize = 3;

/// The signature of a crash, if `errors` has the tool's own account of one.
pub fn last_words(errors: &str) -> Option<Signature> {
    let lines: Vec<&str> = errors.lines().collect();
    let crash = |words: &str| Some(Signature::Crash { cause: normalize(words), frames: Vec::new() });
    lines.iter().enumerate().find_map(|(number, line)| {
        // A line over a caret is the input, quoted by a diagnostic.
        if lines.get(number + 1).is_some_and(|next| next.trim() == "^") {
            return None;
        }
        if line.starts_with("UNREACHABLE executed") {
            let message = number.checked_sub(1).map_or("", |before| lines[before]);
            return crash(&format!("unreachable in {}: {message}", file_name(line)));
        }
        if line.starts_with("thread '") && line.contains("panicked at") {
            return Some(Signature::Panic {
                file: file_name(line).into(),
                message: normalize(lines.get(number + 1)?),
            });
        }
        let is_assertion = line.contains(": Assertion `");
        let start =
            LAST_WORDS.iter().find_map(|words| line.find(words).filter(|&at| at == 0 || is_assertion))?;
        let without_folders: Vec<&str> = line[start..].split(' ').map(last_component).collect();
        crash(&without_folders.join(" "))
    })
}

/// The signature of a crash that ended with `ending`, such as a signal.
pub fn signature(ending: &str, errors: &str) -> Signature {
    let frames = own_frames(errors);
    match last_words(errors) {
        // One failed cast reads like any other, so the place counts too.
        Some(Signature::Crash { cause, .. }) => {
            let place = frames.iter().find(|frame| frame.is_named && !frame.name.starts_with("llvm::"));
            Signature::Crash { cause, frames: place.map(|frame| frame.name.clone()).into_iter().collect() }
        }
        Some(panic) => panic,
        None if frames.len() >= FRAMES_OF_OVERFLOW => {
            Signature::StackOverflow { frame: recurring_frame(&frames).into() }
        }
        None => Signature::Crash {
            cause: ending.into(),
            frames: top_frames(&frames).into_iter().map(String::from).collect(),
        },
    }
}

struct Frame {
    /// The function, or for one with no symbol its offset in a page.
    name: String,
    is_named: bool,
    is_in_libc: bool,
}

/// The frames below the signal handler, innermost first.
fn own_frames(errors: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = errors.lines().filter_map(parse_frame).collect();
    // The kernel returns from a handler through libc, which marks where the handler's frames end.
    let handler_frames = frames.iter().take(8).position(|frame| frame.is_in_libc).unwrap_or(0);
    frames.drain(..handler_frames);
    frames.retain(|frame| !frame.is_in_libc && !PLUMBING.iter().any(|prefix| frame.name.starts_with(prefix)));
    frames
}

/// The innermost frames, and if none of them has a name, the first that does.
fn top_frames(frames: &[Frame]) -> Vec<&str> {
    let (top, rest) = frames.split_at(frames.len().min(FRAMES_IN_SIGNATURE));
    let named = rest.iter().find(|frame| frame.is_named).filter(|_| !top.iter().any(|frame| frame.is_named));
    top.iter().chain(named).map(|frame| frame.name.as_str()).collect()
}

/// One frame of the cycle, the same wherever in the cycle the stack ran out.
fn recurring_frame(frames: &[Frame]) -> &str {
    let cycle = frames[frames.len() / 2..].iter();
    cycle.min_by_key(|frame| (!frame.is_named, &frame.name)).map_or("", |frame| &frame.name)
}

/// Reads `4  libMLIR.so 0x7f62674c9603 f(int) + 3`, or the symbolizer's `#4 0x7f62674c9603 f(int) (lib.so+0x603)`.
pub fn frame_address(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(" 0x")?;
    before.split_whitespace().next()?.trim_start_matches('#').parse::<u32>().ok()?;
    after.split_whitespace().next()
}

pub fn page_offset(address: &str) -> Option<&str> {
    address.get(address.len().checked_sub(PAGE_OFFSET_DIGITS)?..)
}

fn parse_frame(line: &str) -> Option<Frame> {
    let address = frame_address(line)?;
    let function = function_name(line.split_once(address)?.1);
    let is_named = !function.is_empty();
    let offset = || Some(format!("?{}", page_offset(address)?));
    let is_in_libc =
        ["libc.so", "libpthread", "libsystem_", "libstdc++"].iter().any(|library| line.contains(library));
    Some(Frame { name: if is_named { function } else { offset()? }, is_named, is_in_libc })
}

/// `symbol` without its return type, template arguments and parameters.
fn function_name(symbol: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0usize);
    for c in symbol.replace("(anonymous namespace)::", "").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' | '+' | '/' if depth == 0 => break,
            _ if depth == 0 => name.push(c),
            _ => {}
        }
    }
    name.split_whitespace().last().unwrap_or_default().into()
}

/// The name of the file in a line that ends `at PATH:LINE`.
fn file_name(line: &str) -> &str {
    let place = line.rsplit(' ').next().unwrap_or(line);
    last_component(place.split(':').next().unwrap_or(place))
}

fn last_component(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::signature;

    const HANDLER: &str = "0  libLLVM.so 0x00007f0000001786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54\n\
        1  libLLVM.so 0x00007f00000024f4\n2  libc.so.6  0x00007f0000003050\n";

    fn check(errors: &str, expected: &str) {
        assert_eq!(signature("SIGSEGV", errors).to_string(), expected);
    }

    #[test]
    fn top_frames_skip_the_handler_and_survive_address_randomization() {
        for base in ["7f12345", "7fabcde"] {
            let frames = format!(
                "3  libMLIR.so 0x0000{base}603\n4  libMLIR.so 0x0000{base}6cb\n\
                 5  libMLIR.so 0x0000{base}38f bool mlir::rewrite<mlir::A, int (*)(int)>(mlir::Operation*) + 8\n"
            );
            check(&format!("{HANDLER}{frames}"), "SIGSEGV in ?603 < ?6cb < mlir::rewrite");
        }
    }

    #[test]
    fn symbolized_frames_are_read_too() {
        let errors = " #0 0x00007f01 llvm::sys::RunSignalHandlers() (/lib/libLLVM.so+0x1)\n\
            #1 0x00007f02 (/lib/libc.so.6+0x3c050)\n #2 0x00007f03 (anonymous namespace)::Loop::fold() /src/a.cpp:3:1\n";
        check(errors, "SIGSEGV in Loop::fold");
    }

    #[test]
    fn last_words_lose_their_paths_and_numbers() {
        check(
            "opt: /build/a/Casting.h:566: T cast(U): Assertion `isa(v) && \"bad cast\"' failed.\n",
            "Assertion `isa(v) && \"bad cast\"' failed.",
        );
        check("LLVM ERROR: no layout for memref<5xi16>\n", "LLVM ERROR: no layout for _");
        check("odd kind\nUNREACHABLE executed at /build/a/Ops.cpp:12!\n", "unreachable in Ops.cpp: odd kind");
        check(
            "SUMMARY: AddressSanitizer: heap-use-after-free /b/Use.h:9:3 in drop\n",
            "SUMMARY: AddressSanitizer: heap-use-after-free Use.h:N:N in drop",
        );
    }

    #[test]
    fn quoted_input_is_not_the_tool_speaking() {
        check("<stdin>:1:1: error: unknown op\nLLVM ERROR: pasted by mistake\n^\n", "SIGSEGV");
    }

    #[test]
    fn recursion_has_one_signature_wherever_it_stops() {
        for first in 0..2 {
            let frame = |number: usize| {
                format!("{number} lib.so 0x0000aaaa {}() + 1\n", ["ping", "pong"][number % 2])
            };
            check(
                &format!("{HANDLER}{}", (first..250).map(frame).collect::<String>()),
                "stack overflow in ping",
            );
        }
    }
}
