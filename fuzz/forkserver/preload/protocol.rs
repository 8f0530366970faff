//! What the fork server and its client agree on.
//!
//! Requests and replies are lines of text. The server greets with the path of its program. A request to run has the
//! paths of the three standard streams and then the arguments, each ended by a zero byte, and is answered with the
//! id of the child. The next line, whatever it holds, ends the child, and is answered with its wait status.

/// Names the pipe from which requests come. Replies go to standard output.
pub const REQUESTS_VARIABLE: &str = "SHAKEDOWN_FORK_SERVER";
/// An argument that a request may replace. It names an empty response file, so it stands for nothing if it is left.
pub const PLACEHOLDER: &str = "@/dev/./null";
/// The most bytes that an argument may have, with the zero that ends it.
pub const ARGUMENT_CAPACITY: usize = 1 << 14;
