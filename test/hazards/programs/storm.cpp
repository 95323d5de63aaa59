// Keeps eleven threads inside everything that a sampling signal or a wrapper of malloc has been known to
// deadlock or crash in. Arguments: seconds, then plug-ins.
#include <dlfcn.h>
#include <execinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static std::vector<const char *> plugins;
static std::atomic<int> failures;
static std::atomic<char *> handed_over[61];

__attribute__((noinline)) static int throw_from(int depth) {
  std::string destroyed_on_the_way(100, 'x');
  if (depth == 0)
    throw std::runtime_error("bottom");
  return throw_from(depth - 1) + destroyed_on_the_way[depth % 100];
}

static void throws(unsigned) {
  try {
    failures += 1 + throw_from(10);
  } catch (const std::runtime_error &) {
  }
}

static void loads(unsigned round) {
  void *plugin = dlopen(plugins[round % plugins.size()], RTLD_NOW);
  auto *spin = plugin ? reinterpret_cast<int (*)(int)>(dlsym(plugin, "spin")) : nullptr;
  failures += !spin || spin(20000) != 20000 || dlclose(plugin) != 0;
}

static void allocates(unsigned round) {
  void *blocks[32];
  for (unsigned i = 0; i < 32; i++)
    failures += !(blocks[i] = std::malloc(16u << ((round + i) % 15)));
  for (void *block : blocks)
    std::free(block);
}

// Blocks pass between threads, and are large enough for many to be sampled.
extern "C" __attribute__((noinline)) void hands_over(unsigned round) {
  const size_t size = 1000u << round % 11;
  char *block = static_cast<char *>(round % 2 ? std::calloc(1, size) : std::malloc(size));
  block = block && round % 5 == 0 ? static_cast<char *>(std::realloc(block, size * 2)) : block;
  if (block)
    block[size / 2] = 1;
  failures += !block;
  std::free(handed_over[round % 61].exchange(block));
}

// Long enough to get the collector's thread and a file. Only what is safe in the child of a threaded program,
// but for malloc.
static void work_in_child(unsigned round) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(55);
  while (std::chrono::steady_clock::now() < end)
    allocates(round++);
}

// Of every four children, one is brief, one works, one is ended by a signal, and one forks again.
static void forks(unsigned round) {
  round += static_cast<unsigned>(getpid());
  pid_t child = fork();
  if (child == 0) {
    allocates(round);
    std::free(handed_over[round % 61].load());
    int status = 0;
    if (round % 4 == 3 && fork() != 0)
      _exit(wait(&status) > 0 ? WEXITSTATUS(status) : 1);
    if (round % 4 != 0)
      work_in_child(round);
    while (round % 4 == 2)
      allocates(round);
    _exit(7);
  }
  usleep(round % 4 == 2 ? round * 7919 % 80000 : 0);
  if (round % 4 == 2)
    kill(child, SIGTERM);
  int status = 0;
  failures += waitpid(child, &status, 0) != child || status != (round % 4 == 2 ? SIGTERM : 7 << 8);
}

static void traces(unsigned) {
  void *frames[64];
  failures += backtrace(frames, 64) < 2;
}

__attribute__((noinline)) static int recurse(int depth) {
  volatile int kept = 1;
  return depth == 0 ? 0 : recurse(depth - 1) + kept;
}

static void recurses(unsigned) {
  failures += recurse(20000) != 20000;
}

static void makes_threads(unsigned round) {
  std::thread(round % 2 ? traces : hands_over, round).join();
}

int main(int argc, char **argv) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(std::atof(argv[1]));
  plugins.assign(argv + 2, argv + argc);
  std::vector<std::thread> threads;
  for (auto *task : {throws, throws, loads, loads, allocates, hands_over, hands_over, forks, traces, recurses,
                     makes_threads})
    threads.emplace_back([=] {
      for (unsigned round = 0; Clock::now() < end; round++)
        task(round);
    });
  for (std::thread &thread : threads)
    thread.join();
  for (std::atomic<char *> &block : handed_over)
    std::free(block);
  std::printf("%d failures\n", failures.load());
}
