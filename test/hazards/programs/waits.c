// Makes every wait that the kernel does not restart, while another thread keeps sending it the signal of the
// process's first timer: a sample, as if it fell due whenever the kernel woke the sleeper. A plain run has no
// timer. A wait that began again in full would never end.
#include "scenario.h"

#include <dlfcn.h>
#include <poll.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <threads.h>

enum { LIMIT_MS = 20, FOR_EVER_MS = 1000000 };

static siginfo_t sample = {.si_code = SI_TIMER};
static volatile double own_signal_due;
static volatile int caught;
static volatile size_t one = 1; // unknown to the compiler, so that _FORTIFY_SOURCE checks it

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool main_thread_sleeps(void) {
  char state = 0;
  FILE *file = fopen("/proc/self/stat", "r");
  if (fscanf(file, "%*d %*s %c", &state) != 1)
    abort();
  fclose(file);
  return state == 'S';
}

// The program's own signal comes once, together with a sample.
static void *disturb(void *unused) {
  for (;; usleep(1000)) {
    bool is_due = own_signal_due && now_ms() > own_signal_due && main_thread_sleeps();
    if (is_due) {
      own_signal_due = 0;
      syscall(SYS_tgkill, getpid(), getpid(), SIGUSR1);
    }
    if (sample.si_signo)
      syscall(SYS_rt_tgsigqueueinfo, getpid(), getpid(), sample.si_signo, &sample);
  }
  return unused;
}

static void start_disturbing(void) {
  FILE *timers = fopen("/proc/self/timers", "r");
  if (fscanf(timers, "ID: %*d signal: %d/%p", &sample.si_signo, &sample.si_value.sival_ptr) != 2 &&
      getenv("RANKLENS_DIR"))
    abort();
  pthread_t thread;
  pthread_create(&thread, NULL, disturb, NULL);
}

static void count(int number) {
  caught += number == SIGUSR1;
}

static struct timespec deadline(clockid_t clock, int ms) {
  struct timespec time;
  clock_gettime(clock, &time);
  long ns = time.tv_nsec + ms * 1000000L;
  return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

// Nothing to read, and no room to write.
static int stuck_socket(int ms) {
  int pair[2];
  static char filling[4096];
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  while (send(pair[0], filling, sizeof filling, MSG_DONTWAIT) > 0) {
  }
  struct timeval limit = {ms / 1000, ms % 1000 * 1000};
  setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(pair[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  return pair[0];
}

// The kernel chooses its name.
static int limited_socket(int ms, bool listens) {
  int made = socket(AF_UNIX, SOCK_STREAM, 0);
  struct timeval limit = {ms / 1000, ms % 1000 * 1000};
  setsockopt(made, SOL_SOCKET, listens ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, sizeof limit);
  if (listens && (bind(made, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) != 0 || listen(made, 0) != 0))
    abort();
  return made;
}

static int connect_to_full_queue(int ms) {
  struct sockaddr_storage name;
  socklen_t size = sizeof name;
  getsockname(limited_socket(ms, true), (struct sockaddr *)&name, &size);
  if (connect(limited_socket(ms, false), (struct sockaddr *)&name, size) != 0)
    abort();
  return connect(limited_socket(ms, false), (struct sockaddr *)&name, size);
}

// A socket's timeout is counted in the kernel's ticks, and may end that much early.
#define WAIT(call)                                                                                           \
  do {                                                                                                       \
    double start = now_ms();                                                                                 \
    caught = errno = 0;                                                                                      \
    own_signal_due = ms == FOR_EVER_MS ? start + 5 : 0;                                                      \
    long result = (call);                                                                                    \
    int error = errno;                                                                                       \
    printf("%s: %ld, errno %d, %d caught%s\n", #call, result, error, caught,                                 \
           ms == LIMIT_MS && now_ms() - start < LIMIT_MS - slack_ms ? ", early" : "");                       \
  } while (0)

static void make_waits(int ms) {
  struct timespec limit = {ms / 1000, ms % 1000 * 1000000L}, left, until;
  struct pollfd polled[1] = {{.fd = -1}};
  struct epoll_event event;
  int set = epoll_create1(0), slack_ms = 0;
  sigset_t none, other;
  sigemptyset(&none);
  sigemptyset(&other);
  sigaddset(&other, SIGUSR2);
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  int semaphores = semget(IPC_PRIVATE, 1, 0600);
  struct sembuf take = {.sem_op = -1};

  WAIT(poll(polled, one, ms));
  WAIT(ppoll(polled, one, &limit, &none));
  WAIT(select(0, NULL, NULL, NULL, &(struct timeval){ms / 1000, ms % 1000 * 1000}));
  WAIT(pselect(0, NULL, NULL, NULL, &limit, &none));
  WAIT(epoll_wait(set, &event, 1, ms));
  WAIT(epoll_pwait(set, &event, 1, ms, &none));
  WAIT(epoll_pwait2(set, &event, 1, &limit, &none));
  WAIT(nanosleep(&limit, NULL));
  WAIT((left = limit, nanosleep(&left, &left)));
  WAIT(thrd_sleep(&limit, NULL));
  WAIT(clock_nanosleep(CLOCK_REALTIME, 0, &limit, NULL));
  WAIT(
      (until = deadline(CLOCK_MONOTONIC, ms), clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL)));
  WAIT(usleep(ms * 1000));
  WAIT(sleep(ms / 1000 + 1) > 0);
  WAIT(sigtimedwait(&other, NULL, &limit));
  WAIT(semtimedop(semaphores, &take, 1, &limit));
  WAIT((until = deadline(CLOCK_REALTIME, ms), sem_timedwait(&semaphore, &until)));
  WAIT((until = deadline(CLOCK_MONOTONIC, ms), sem_clockwait(&semaphore, CLOCK_MONOTONIC, &until)));

  int (*get_events)(long, long, long, void *, struct timespec *) = dlsym(RTLD_DEFAULT, "io_getevents");
  long context = 0, done[4];
  if (get_events && syscall(SYS_io_setup, 1, &context) == 0)
    WAIT(get_events(context, 1, 1, done, &limit));

  slack_ms = 10;
  int stuck = stuck_socket(ms);
  char byte[1] = "";
  struct iovec part = {byte, 1};
  struct mmsghdr message = {{.msg_iov = &part, .msg_iovlen = 1}};
  WAIT(read(stuck, byte, one));
  WAIT(readv(stuck, &part, 1));
  WAIT(recv(stuck, byte, one, 0));
  WAIT(recvfrom(stuck, byte, one, 0, NULL, NULL));
  WAIT(recvmsg(stuck, &message.msg_hdr, 0));
  WAIT(recvmmsg(stuck, &message, 1, 0, NULL));
  WAIT(write(stuck, byte, 1));
  WAIT(writev(stuck, &part, 1));
  WAIT(send(stuck, byte, 1, 0));
  WAIT(sendto(stuck, byte, 1, 0, NULL, 0));
  WAIT(sendmsg(stuck, &message.msg_hdr, 0));
  WAIT(sendmmsg(stuck, &message, 1, 0));
  WAIT(accept(limited_socket(ms, true), NULL, NULL));
  WAIT(accept4(limited_socket(ms, true), NULL, NULL, 0));
  WAIT(connect_to_full_queue(ms));

  if (ms == FOR_EVER_MS) {
    int queue = msgget(IPC_PRIVATE, 0600);
    struct {
      long kind;
      char text[4096];
    } letter = {1};
    WAIT(pause());
    WAIT(sigsuspend(&none));
    WAIT(sigwaitinfo(&other, NULL));
    WAIT(semop(semaphores, &take, 1));
    WAIT(msgrcv(queue, &letter, sizeof letter.text, 0, 0));
    while (msgsnd(queue, &letter, sizeof letter.text, IPC_NOWAIT) == 0) {
    }
    WAIT(msgsnd(queue, &letter, sizeof letter.text, 0));
    msgctl(queue, IPC_RMID, NULL);
  }
  semctl(semaphores, 0, IPC_RMID);
}

static void runs_out_of_time(void) {
  start_disturbing();
  make_waits(LIMIT_MS);
}

static void is_interrupted(void) {
  struct sigaction action = {.sa_handler = count};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  start_disturbing();
  make_waits(FOR_EVER_MS);
}

static void with_info(int number, siginfo_t *signal, void *context) {
  caught += context && signal->si_signo == number;
}

static void reads_back_its_handlers(void) {
  struct sigaction action = {.sa_sigaction = with_info, .sa_flags = SA_SIGINFO};
  signal(SIGUSR1, count);
  sigaction(SIGUSR1, &action, &action);
  raise(SIGUSR1);
  printf("%d %d", action.sa_handler == count, caught);
  printf(" %d\n", (void *)signal(SIGUSR1, SIG_IGN) == (void *)with_info);
}

SCENARIOS(SCENARIO(runs_out_of_time), SCENARIO(is_interrupted), SCENARIO(reads_back_its_handlers))
