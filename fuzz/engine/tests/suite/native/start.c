/* Runs each program in a process of its own, so that a crash or an error of valgrind's belongs to one of them.
   programs.h has a line PROGRAM(function, must_free_all) for each. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

/* The clock stands still, so that programs which print timings can be compared. */
double rtclock(void) { return 0; }

static void run(void (*program)(void), int must_free_all) {
  fflush(stdout);
  if (fork() == 0) {
    /* Wrong code may never end. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    program();
    fflush(stdout);
    if (must_free_all)
      VALGRIND_DO_LEAK_CHECK;
    _exit(0);
  }
  int status = -1;
  wait(&status);
  printf("\n%s" END_MARK, status == 0 ? "" : FAILURE_MARK);
}

int main(void) {
#define PROGRAM(function, must_free_all) void function(void); run(function, must_free_all);
#include "programs.h"
}
