//! What functions of the C library and of BLAS do with the addresses that they are given, by their specifications.

/// The longest that a function needs an address.
#[derive(Clone, Copy)]
pub enum Need {
    /// Until it returns.
    Call,
    /// The same, but its result may point into the same buffer.
    Result,
    /// For as long as the process or thread runs.
    Always,
    /// It frees the memory.
    Frees,
}

pub fn need(function: &str) -> Option<Need> {
    Some(match function {
        "atof" | "atoi" | "atol" | "bcmp" | "bzero" | "clock_gettime" | "fopen" | "fprintf" | "fputs"
        | "fread" | "fscanf" | "fwrite" | "getrandom" | "gettimeofday" | "memcmp" | "open" | "pread"
        | "printf" | "pthread_once" | "puts" | "pwrite" | "qsort" | "read" | "recv" | "send" | "snprintf"
        | "sprintf" | "sscanf" | "strcmp" | "strcspn" | "strdup" | "strlen" | "strncmp" | "strnlen"
        | "strspn" | "time" | "write" => Need::Call,
        "bsearch" | "fgets" | "memchr" | "memcpy" | "memmove" | "memset" | "strcat" | "strchr" | "strcpy"
        | "strncat" | "strncpy" | "strrchr" | "strstr" => Need::Result,
        "__cxa_atexit"
        | "initstate"
        | "on_exit"
        | "openlog"
        | "pthread_setspecific"
        | "putenv"
        | "setbuf"
        | "setstate"
        | "setvbuf"
        | "strtok"
        | "tsearch"
        | "tss_set" => Need::Always,
        "free" | "realloc" => Need::Frees,
        _ if function.starts_with("cblas_") || function.starts_with("LAPACKE_") => Need::Call,
        _ => return None,
    })
}
