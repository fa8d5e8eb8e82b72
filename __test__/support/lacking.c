// Runs a command on a kernel that seems to lack something. Usage: lacking WHAT COMMAND...
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// From linux/filter.h and linux/seccomp.h, which not every machine has.
struct instruction { uint16_t code; uint8_t if_so, if_not; uint32_t value; };
struct program { uint16_t length; struct instruction *instructions; };
enum { LOAD = 0x20, IF_EQUAL = 0x15, RETURN = 0x06, SET_FILTER = 1, NEW_LISTENER = 8, ANY = -1 };
enum { SPEC_ALLOW = 4, WAIT_KILLABLE = 32 };
enum { FAIL = 0x50000, ASK = 0x7fc00000, ALLOW = 0x7fff0000 };
enum { LANDLOCK_CREATE = 444, LANDLOCK_ADD_RULE = 445, LANDLOCK_RESTRICT = 446 };

// A call has this outcome where its argument at this place, by default the first, has this value.
static const struct { const char *name; int call, argument, outcome, place; } CASES[] = {
  {"landlock", LANDLOCK_CREATE, ANY, FAIL | ENOSYS},
  {"landlock switched on", LANDLOCK_CREATE, ANY, FAIL | EOPNOTSUPP},
  {"landlock that holds", LANDLOCK_RESTRICT, ANY, FAIL},
  {"landlock that lets the project in", LANDLOCK_ADD_RULE, ANY, FAIL},
  {"seccomp", SYS_seccomp, ANY, FAIL | EPERM},
  {"uninterrupted calls", SYS_seccomp, NEW_LISTENER | SPEC_ALLOW | WAIT_KILLABLE, FAIL | EINVAL, 1},
  {"capset", SYS_capset, ANY, FAIL | EPERM},
  {"memory", SYS_process_vm_readv, ANY, FAIL | EPERM},
  {"sock_diag", SYS_socket, AF_NETLINK, FAIL | EPROTONOSUPPORT},
  {"room for a supervisor", SYS_acct, ANY, ASK},
};

int main(int count, char **arguments) {
  for (unsigned i = 0; count > 2 && i < sizeof CASES / sizeof *CASES; i++) {
    if (strcmp(CASES[i].name, arguments[1])) continue;
    struct instruction instructions[] = {
      {LOAD, 0, 0, 0},
      {IF_EQUAL, 0, 3, CASES[i].call},
      {LOAD, 0, 0, 16 + 8 * CASES[i].place},
      {IF_EQUAL, 0, CASES[i].argument != ANY, CASES[i].argument},
      {RETURN, 0, 0, CASES[i].outcome},
      {RETURN, 0, 0, ALLOW},
    };
    struct program program = {6, instructions};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SET_FILTER, CASES[i].outcome == ASK ? NEW_LISTENER : 0, &program) < 0) return 3;
    // This process stays, so that the listener does.
    if (fork() == 0) _exit(execvp(arguments[2], arguments + 2));
    int status;
    wait(&status);
    return WEXITSTATUS(status);
  }
  return 2;
}
