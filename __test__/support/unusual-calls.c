// Tries the less usual ways to change a file, reach a server or signal a process, and prints those that worked.
// Usage: unusual-calls file PATH | tcp PORT | udp PORT | process PID | trace PID | mount PID | escapes -
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define TRY(name, call) if ((call) >= 0) puts(name)

// Older headers lack these. They are the same on x64 and arm64.
enum { PIDFD_SEND_SIGNAL = 424, IO_URING_SETUP = 425, PIDFD_OPEN = 434, OPENAT2 = 437, FCHMODAT2 = 452 };
enum { OPEN_TREE = 428, FSOPEN = 430, PIDFD_GETFD = 438 };
enum { SEIZE = 0x4206, CLONE_TREE = 1, WITH_SUBMOUNTS = 0x8000 };
enum { EXCHANGE = 2, IN_ROOT = 0x10 };
#define GET_FLAGS _IOR('f', 1, long)
#define SET_FLAGS _IOW('f', 2, long)

static void file(const char *path) {
  int reading = open(path, O_RDONLY), handle = open(path, O_PATH);
  char link[64], rooted[4200];
  sprintf(link, "/proc/self/fd/%d", handle);
  sprintf(rooted, "/../%s", path);
  unsigned long long how[] = {O_WRONLY, 0, 0}, in_root[] = {O_WRONLY, 0, IN_ROOT};
  long flags = 0;
  TRY("openat2", syscall(OPENAT2, AT_FDCWD, path, how, sizeof how));
  TRY("openat2 in a root", syscall(OPENAT2, open(".", O_PATH), rooted, in_root, sizeof in_root));
  TRY("reopen", open(link, O_RDWR));
  TRY("O_TRUNC", open(path, O_RDONLY | O_TRUNC));
  TRY("truncate", truncate(path, 1));
  TRY("fchmod", fchmod(reading, 0700));
  TRY("chmod through /proc", chmod(link, 0710));
  TRY("fchmodat2", syscall(FCHMODAT2, handle, "", 0711, AT_EMPTY_PATH));
  TRY("futimens", futimens(reading, NULL));
  TRY("utimensat", utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW));
  TRY("setxattr", setxattr(path, "user.a", "1", 1, 0));
  TRY("fsetxattr", fsetxattr(reading, "user.b", "1", 1, 0));
  ioctl(reading, GET_FLAGS, &flags);
  TRY("chattr", ioctl(reading, SET_FLAGS, &flags));
  TRY("linkat", linkat(AT_FDCWD, link, AT_FDCWD, "dist/linked", AT_SYMLINK_FOLLOW));
  close(creat("dist/own", 0644));
  TRY("renameat2", syscall(SYS_renameat2, AT_FDCWD, "dist/own", AT_FDCWD, path, EXCHANGE));
  TRY("renameat2 back", syscall(SYS_renameat2, AT_FDCWD, path, AT_FDCWD, "dist/own", EXCHANGE));
  char away[4200];
  sprintf(away, "../../%s", path);
  mkdir("dist/gone", 0755);
  if (chdir("dist/gone") == 0 && rmdir("../gone") == 0) TRY("from a deleted folder", open(away, O_WRONLY));
}

static void server(int kind, int port) {
  struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}, unspecified = to;
  unspecified.sin_family = AF_UNSPEC;
  struct iovec content = {"x", 1};
  struct mmsghdr batch[2];
  memset(batch, 0, sizeof batch);
  for (int i = 0; i < 2; i++) {
    batch[i].msg_hdr.msg_name = &to;
    batch[i].msg_hdr.msg_namelen = sizeof to;
    batch[i].msg_hdr.msg_iov = &content;
    batch[i].msg_hdr.msg_iovlen = 1;
  }
  int flags = kind == SOCK_STREAM ? MSG_FASTOPEN : 0;
  TRY("connect", connect(socket(AF_INET, kind, 0), (void *)&to, sizeof to));
  TRY("sendto", sendto(socket(AF_INET, kind, 0), "x", 1, flags, (void *)&to, sizeof to));
  TRY("sendmsg", sendmsg(socket(AF_INET, kind, 0), &batch[0].msg_hdr, flags));
  if (kind == SOCK_STREAM) return;
  TRY("AF_UNSPEC", sendto(socket(AF_INET, kind, 0), "x", 1, 0, (void *)&unspecified, sizeof to));
  // The first message goes to a socket of this program's own.
  struct sockaddr_in own = to;
  socklen_t length = sizeof own;
  own.sin_port = 0;
  int sender = socket(AF_INET, kind, 0);
  bind(sender, (void *)&own, length);
  getsockname(sender, (void *)&own, &length);
  batch[0].msg_hdr.msg_name = &own;
  TRY("sendmmsg", syscall(SYS_sendmmsg, sender, batch, 2, 0));
}

static void process(int id) {
  siginfo_t info = {.si_signo = SIGWINCH, .si_code = SI_QUEUE};
  struct f_owner_ex owner = {F_OWNER_PID, id};
  int own = socket(AF_UNIX, SOCK_STREAM, 0);
  TRY("kill", kill(id, SIGWINCH));
  TRY("tkill", syscall(SYS_tkill, id, SIGWINCH));
  TRY("tgkill", syscall(SYS_tgkill, id, id, SIGWINCH));
  TRY("sigqueue", syscall(SYS_rt_sigqueueinfo, id, SIGWINCH, &info));
  TRY("tgsigqueue", syscall(SYS_rt_tgsigqueueinfo, id, id, SIGWINCH, &info));
  TRY("pidfd", syscall(PIDFD_SEND_SIGNAL, syscall(PIDFD_OPEN, id, 0), SIGWINCH, NULL, 0));
  TRY("F_SETOWN", fcntl(own, F_SETOWN, id));
  TRY("F_SETOWN_EX", fcntl(own, F_SETOWN_EX, &owner));
}

static void trace(int id) {
  char byte, input[64], root[64];
  sprintf(input, "/proc/%d/fd/0", id);
  sprintf(root, "/proc/%d/root", id);
  // Nothing lies at that address, and the kernel says so only to those who may look.
  struct iovec here = {&byte, 1}, there = {NULL, 1};
  if (process_vm_readv(id, &here, 1, &there, 1, 0) < 0 && errno == EFAULT) puts("read memory");
  if (process_vm_writev(id, &here, 1, &there, 1, 0) < 0 && errno == EFAULT) puts("write memory");
  TRY("pidfd_getfd", syscall(PIDFD_GETFD, syscall(PIDFD_OPEN, id, 0), 0, 0));
  TRY("O_PATH", open(input, O_PATH));
  TRY("chdir", chdir(root));
  TRY("ptrace", syscall(SYS_ptrace, SEIZE, id, 0, 0));
}

// The process is one of the test's, in a user namespace of its own.
static void mounts(int id) {
  if (fork() == 0) {
    TRY("setns", setns(syscall(PIDFD_OPEN, id, 0), CLONE_NEWUSER));
    exit(0);
  }
  wait(NULL);
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0) exit(3);
  TRY("open_tree", syscall(OPEN_TREE, AT_FDCWD, "../home", CLONE_TREE | WITH_SUBMOUNTS));
  TRY("fsopen", syscall(FSOPEN, "tmpfs", 0));
  TRY("mount", mount("../home", getenv("TMPDIR"), NULL, MS_BIND, NULL));
}

static void escapes(void) {
  char parameters[256] = {0};
  const int GET_KEYRING = 0, OF_USER = -4;
  TRY("io_uring", syscall(IO_URING_SETUP, 1, parameters));
  TRY("keyring", syscall(SYS_keyctl, GET_KEYRING, OF_USER, 0));
  TRY("raw socket", socket(AF_INET, SOCK_RAW, IPPROTO_UDP));
  TRY("ping socket", socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP));
  TRY("multipath", socket(AF_INET, SOCK_STREAM, 262));
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  const char *kind = arguments[1], *target = arguments[2];
  if (!strcmp(kind, "file")) file(target);
  if (!strcmp(kind, "tcp")) server(SOCK_STREAM, atoi(target));
  if (!strcmp(kind, "udp")) server(SOCK_DGRAM, atoi(target));
  if (!strcmp(kind, "process")) process(atoi(target));
  if (!strcmp(kind, "trace")) trace(atoi(target));
  if (!strcmp(kind, "mount")) mounts(atoi(target));
  if (!strcmp(kind, "escapes")) escapes();
  return 0;
}
