#pragma once

// The library is built with hidden visibility; only what it interposes is exported.
#define EXPORTED __attribute__((visibility("default")))
// Reached without a call into the loader, so it is safe in a signal handler.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// Seldom run, so kept out of its callers, even those that inline all else.
#define RARE __attribute__((noinline, cold))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// For a static variable that describes this process's recording. In a forked child it has its initial value
// again; see core/subsystem.h. All such variables are copied at each fork, so keep them small.
#define RESET_BY_FORK __attribute__((used, section("ranklens_reset_by_fork")))

// For values with one writer, which the writer thread reads while they change.
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define INCREASE(place, amount) __atomic_store_n(&(place), (place) + (amount), __ATOMIC_RELAXED)

// For values with many writers.
#define FETCH_ADD(place, amount) __atomic_fetch_add(&(place), (amount), __ATOMIC_ACQ_REL)
#define COMPARE_AND_SWAP(place, expected, value) __sync_bool_compare_and_swap(&(place), (expected), (value))
