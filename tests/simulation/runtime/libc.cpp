// The simulation's program defines these functions of the C library itself, so the linker leads all calls
// here, also those from within the C++ library. That puts the product's clocks, random numbers, threads,
// locks and waits on the Scheduler, and the product needs no hook for it. The program has only one real
// thread.

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <deque>

#include "tests/simulation/runtime/scheduler.h"

namespace klog::test {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

/// The wall clock is ahead of the steady one by so much, which puts each simulation in the year 2023.
constexpr seconds wall_clock_lead{1'700'000'000};

nanoseconds lead_of(clockid_t clock) { return clock == CLOCK_REALTIME ? wall_clock_lead : seconds(0); }
nanoseconds as_duration(const timespec& time) { return seconds(time.tv_sec) + nanoseconds(time.tv_nsec); }

/// The only descriptors that a simulation waits for are event descriptors.
class EventDescriptors {
 public:
  static bool is_one(int descriptor) { return descriptor >= first; }

  int open(eventfd_t count) {
    if (closed_.empty()) {
      closed_.push_back(first + static_cast<int>(counts_.size()));
      counts_.emplace_back();
    }
    const int descriptor = closed_.back();
    closed_.pop_back();
    count_of(descriptor) = count;
    return descriptor;
  }

  void close(int descriptor) { closed_.push_back(descriptor); }
  eventfd_t& count_of(int descriptor) { return counts_.at(descriptor - first); }

 private:
  static constexpr int first = 1 << 24;

  std::deque<eventfd_t> counts_;
  std::vector<int> closed_;
};

EventDescriptors& events() {
  static EventDescriptors all;
  return all;
}

/// A pthread_t is the address of one of these.
struct ThreadExit {
  bool has_ended = false;
  bool is_detached = false;
  void* result = nullptr;
};

ThreadExit* exit_of(pthread_t thread) {
  return reinterpret_cast<ThreadExit*>(thread);
}  // NOLINT(*-int-to-ptr)

void wake_waiters(const void* address) {
  if (Scheduler* const active = Scheduler::current()) active->wake(address);
}

/// Suspends the calling thread until `take` returns true.
template <typename Take>
int acquire(const void* lock, Take take) {
  if (Scheduler* const active = Scheduler::current()) active->maybe_preempt();
  while (!take()) scheduler().wait(lock);
  return 0;
}

int wait_for_signal(pthread_cond_t* condition, pthread_mutex_t* mutex, Deadline deadline) {
  ::pthread_mutex_unlock(mutex);
  const bool was_woken = scheduler().wait(condition, deadline);
  ::pthread_mutex_lock(mutex);
  return was_woken ? 0 : ETIMEDOUT;
}

/// How many hold the lock for reading, or -1 while one holds it for writing.
int& readers_of(pthread_rwlock_t* lock) { return *reinterpret_cast<int*>(lock); }

}  // namespace
}  // namespace klog::test

using namespace klog;        // NOLINT(google-build-using-namespace)
using namespace klog::test;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (Scheduler::current() == nullptr) return static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  const nanoseconds now = scheduler().now().time_since_epoch() + lead_of(clock);
  *time = {now / seconds(1), (now % seconds(1)).count()};
  return 0;
}

int nanosleep(const timespec* duration, timespec* /*left*/) {
  scheduler().sleep(as_duration(*duration));
  return 0;
}

int getentropy(void* buffer, size_t size) {
  if (Scheduler::current() == nullptr) return ::syscall(SYS_getrandom, buffer, size, 0) < 0 ? -1 : 0;
  std::generate_n(static_cast<char*>(buffer), size, [] { return static_cast<char>(chance().bits()); });
  return 0;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* /*attributes*/, void* (*body)(void*),
                   void* argument) noexcept {
  auto* const exit = new ThreadExit;
  *thread = reinterpret_cast<pthread_t>(exit);
  scheduler().spawn([=] {
    exit->result = body(argument);
    exit->has_ended = true;
    scheduler().wake(exit);
    if (exit->is_detached) delete exit;
  });
  return 0;
}

int pthread_join(pthread_t thread, void** result) {
  const std::unique_ptr<ThreadExit> exit(exit_of(thread));
  while (!exit->has_ended) scheduler().wait(exit.get());
  if (result != nullptr) *result = exit->result;
  return 0;
}

int pthread_detach(pthread_t thread) noexcept {
  ThreadExit* const exit = exit_of(thread);
  exit->is_detached = true;
  if (exit->has_ended) delete exit;
  return 0;
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  if (mutex->__data.__lock != 0) return EBUSY;
  mutex->__data.__lock = 1;
  return 0;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return acquire(mutex, [&] {
    // As in the real library, 2 says that somebody waits.
    int& state = mutex->__data.__lock;
    state = state == 0 ? 1 : 2;
    return state == 1;
  });
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  if (std::exchange(mutex->__data.__lock, 0) == 2) wake_waiters(mutex);
  return 0;
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return acquire(lock, [&] { return readers_of(lock) >= 0 && ++readers_of(lock) > 0; });
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return acquire(lock, [&] { return readers_of(lock) == 0 && --readers_of(lock) < 0; });
}

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  readers_of(lock) = std::max(readers_of(lock) - 1, 0);
  if (readers_of(lock) == 0) wake_waiters(lock);
  return 0;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_for_signal(condition, mutex, no_deadline);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* until) {
  return wait_for_signal(condition, mutex, Deadline(as_duration(*until) - lead_of(clock)));
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  wake_waiters(condition);
  return 0;
}

/// A wait may always end without a reason, so waking all is right too.
int pthread_cond_signal(pthread_cond_t* condition) noexcept { return ::pthread_cond_broadcast(condition); }

/// Nothing in a simulation may reach a real network.
int socket(int /*domain*/, int /*type*/, int /*protocol*/) noexcept {
  errno = EACCES;
  return -1;
}

int eventfd(unsigned int count, int /*flags*/) noexcept { return events().open(count); }

int eventfd_write(int descriptor, eventfd_t count) {
  events().count_of(descriptor) += count;
  wake_waiters(&events().count_of(descriptor));
  return 0;
}

int eventfd_read(int descriptor, eventfd_t* count) {
  *count = std::exchange(events().count_of(descriptor), 0);
  if (*count == 0) errno = EAGAIN;
  return *count == 0 ? -1 : 0;
}

int close(int descriptor) {
  if (!EventDescriptors::is_one(descriptor)) return static_cast<int>(::syscall(SYS_close, descriptor));
  events().close(descriptor);
  return 0;
}

int poll(pollfd* descriptors, nfds_t count, int timeout_ms) {
  const Deadline deadline = timeout_ms < 0 ? no_deadline : scheduler().now() + Duration(timeout_ms);
  std::vector<const void*> awaited;
  do {
    awaited.clear();
    int ready = 0;
    for (pollfd& one : std::span(descriptors, count)) {
      const eventfd_t* const rings = one.fd < 0 ? nullptr : &events().count_of(one.fd);
      one.revents = rings != nullptr && *rings > 0 ? POLLIN : 0;
      ready += one.revents == 0 ? 0 : 1;
      if (rings != nullptr) awaited.push_back(rings);
    }
    if (ready > 0) return ready;
  } while (timeout_ms != 0 && scheduler().wait_for_any(awaited, deadline));
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
