//! Turns a stock `mlir-opt` into a fork server, when it is preloaded into one.
//!
//! LLVM's command-line parser opens each `@file` argument before it looks at any flag. By then the tool has been linked
//! and has registered its passes and dialects, which is nearly all of a small run. So the tool is started with
//! placeholders that name a response file, and this library stops it where it opens the first. For each request it
//! forks, and the child goes on with the request's arguments written over the other placeholders.
//!
//! The arguments do not travel in the response file, since MLIR keeps pointers to pass options after LLVM has freed
//! that file's text.
//!
//! This is the only `unsafe` code of the project. It calls C functions with arguments that are valid by their types,
//! and writes to buffers that it allocated and never frees. The tool has one thread when it forks, or it is not served.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod protocol;

use std::ffi::{CStr, OsStr, c_char, c_int, c_ulong, c_void};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::{env, mem, ptr};

use protocol::{ARGUMENT_CAPACITY, PLACEHOLDER, REQUESTS_VARIABLE};

unsafe extern "C" {
    safe fn _exit(status: c_int) -> !;
    safe fn dup2(old: c_int, new: c_int) -> c_int;
    safe fn kill(process: c_int, signal: c_int) -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    fn backtrace(frames: *mut *mut c_void, size: c_int) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
    fn fork() -> c_int;
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    fn openat64(folder: c_int, path: *const c_char, flags: c_int, ...) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
}

const AT_FDCWD: c_int = -100;
const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_int = 9;

/// The addresses of the buffers that the tool's placeholder arguments now point to.
static SLOTS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// glibc calls these before `main`, with the same arguments.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, *mut *mut c_char) = make_slots;

/// Moves each placeholder to a buffer that has room for any argument.
unsafe extern "C" fn make_slots(count: c_int, arguments: *mut *mut c_char) {
    let Ok(mut slots) = SLOTS.lock() else { return };
    // SAFETY: These are `argc` and `argv`, which nothing else uses yet.
    for argument in unsafe { std::slice::from_raw_parts_mut(arguments, count as usize) } {
        if unsafe { CStr::from_ptr(*argument) }.to_bytes() == PLACEHOLDER.as_bytes() {
            let slot = vec![0; ARGUMENT_CAPACITY].leak();
            slot[..PLACEHOLDER.len()].copy_from_slice(PLACEHOLDER.as_bytes());
            *argument = slot.as_mut_ptr().cast();
            slots.push(argument.expose_provenance());
        }
    }
}

/// Stands in for C's `open`. On Linux an integer is passed in the same way whether or not the callee is variadic.
///
/// # Safety
/// `path` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    if !path.is_null() && unsafe { CStr::from_ptr(path) }.to_bytes() == &PLACEHOLDER.as_bytes()[1..] {
        let slots = SLOTS.lock().map(|mut slots| mem::take(&mut *slots)).unwrap_or_default();
        // The first placeholder is the one that is being opened. A child finds none, and goes on.
        if slots.len() > 1 && serve(&slots[1..]).is_err() {
            _exit(1);
        }
    }
    unsafe { openat64(AT_FDCWD, path, flags, mode) }
}

/// # Safety
/// As for [`open`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    unsafe { open(path, flags, mode) }
}

/// Returns `Ok` in each child, and an error in the server once the client is gone.
fn serve(slots: &[usize]) -> io::Result<()> {
    if fs::read_dir("/proc/self/task")?.count() > 1 {
        return Err(io::Error::other("a fork would lose the tool's other threads"));
    }
    let mut requests = BufReader::new(File::open(env::var_os(REQUESTS_VARIABLE).unwrap_or_default())?);
    // The first trace loads the unwinder, which each crash would otherwise do again.
    unsafe { backtrace(&mut ptr::null_mut(), 1) };
    reply(env::current_exe()?.display())?;
    let mut request = Vec::new();
    loop {
        read_line(&mut requests, &mut request)?;
        let mut words = request.split_inclusive(|&byte| byte == 0).filter(|word| word.ends_with(&[0]));
        let mut stream = |is_output: bool| {
            let path = words.next().and_then(|word| word.strip_suffix(&[0])).unwrap_or_default();
            File::options().read(!is_output).write(is_output).open(OsStr::from_bytes(path))
        };
        let streams = [stream(false)?, stream(true)?, stream(true)?];
        // SAFETY: There is one thread, and it holds no lock.
        match unsafe { fork() } {
            0 => {
                become_run(&streams, slots, words);
                return Ok(());
            }
            child if child > 0 => {
                setpgid(child, child);
                drop(streams);
                let asked = reply(child).and_then(|()| read_line(&mut requests, &mut request));
                let status = end_run(child);
                asked?;
                reply(status)?;
            }
            _ => return Err(io::Error::last_os_error()),
        }
    }
}

/// Gives a new child its streams and arguments, and a process group that does not outlive the server.
fn become_run<'a>(streams: &[File; 3], slots: &[usize], arguments: impl Iterator<Item = &'a [u8]>) {
    setpgid(0, 0);
    unsafe { prctl(PR_SET_PDEATHSIG, SIGKILL as c_ulong) };
    for (number, stream) in (0..).zip(streams) {
        dup2(stream.as_raw_fd(), number);
    }
    for (&slot, argument) in slots.iter().zip(arguments) {
        assert!(argument.len() <= ARGUMENT_CAPACITY);
        // SAFETY: The slot has that capacity, and the tool has not yet looked at this argument.
        unsafe { ptr::copy(argument.as_ptr(), ptr::with_exposed_provenance_mut(slot), argument.len()) };
    }
    unsafe { on_exit(skip_destructors, ptr::null_mut()) };
}

/// Exit handlers run from last to first, so this leaves out only those of what the server had made.
extern "C" fn skip_destructors(status: c_int, _: *mut c_void) {
    unsafe { fflush(ptr::null_mut()) };
    _exit(status);
}

/// Kills what is left of a child, and returns its wait status. Until it is reaped, its id is no other group's.
fn end_run(child: c_int) -> c_int {
    let mut status = 0;
    kill(-child, SIGKILL);
    unsafe { waitpid(child, &mut status, 0) };
    status
}

fn read_line(requests: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    line.clear();
    requests.read_until(b'\n', line)?;
    if line.ends_with(b"\n") { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn reply(answer: impl std::fmt::Display) -> io::Result<()> {
    io::stdout().write_all(format!("{answer}\n").as_bytes())
}
