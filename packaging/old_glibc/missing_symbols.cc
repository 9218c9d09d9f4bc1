// What code compiled for glibc 2.36 needs and glibc 2.28 lacks. Only the
// packages link this, and they do not export it.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/random.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "absl/time/time.h"

namespace {

absl::Time Now(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return absl::TimeFromTimespec(now);
}

// glibc 2.28 waits only by the wall clock. Setting that clock forward never
// ends the wait early, but setting it back makes it longer.
timespec ByWallClock(clockid_t clock, const timespec& deadline) {
  const absl::Duration left = absl::TimeFromTimespec(deadline) - Now(clock);
  return absl::ToTimespec(Now(CLOCK_REALTIME) + left);
}

bool HasPassed(clockid_t clock, const timespec& deadline) {
  return Now(clock) >= absl::TimeFromTimespec(deadline);
}

// The machine's own, if its glibc is 2.30 or later.
template <typename Function>
Function* FromGlibc(const char* name) noexcept {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// At load time: dlsym takes the loader's lock, and a waiter holds a mutex.
auto* const glibc_cond_clockwait =
    FromGlibc<int(pthread_cond_t*, pthread_mutex_t*, clockid_t,
                  const timespec*)>("pthread_cond_clockwait");
auto* const glibc_mutex_clocklock =
    FromGlibc<int(pthread_mutex_t*, clockid_t, const timespec*)>(
        "pthread_mutex_clocklock");

struct FrameSearch {
  uintptr_t address;
  void* frames = nullptr;
};

int SearchObject(dl_phdr_info* object, size_t, void* argument) {
  auto& search = *static_cast<FrameSearch*>(argument);
  bool holds_address = false;
  void* frames = nullptr;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = object->dlpi_phdr[i];
    const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz) {
      holds_address = true;
    } else if (segment.p_type == PT_GNU_EH_FRAME) {
      frames = reinterpret_cast<void*>(start);
    }
  }
  if (holds_address) search.frames = frames;
  return holds_address;
}

}  // namespace

extern "C" {

// Zero is always safe: libstdc++ then counts references atomically.
char __libc_single_threaded = 0;

// For libgcc's unwinder, which reads no other field.
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  FrameSearch search{reinterpret_cast<uintptr_t>(address)};
  if (dl_iterate_phdr(SearchObject, &search) == 0) return -1;
  *result = {.dlfo_eh_frame = search.frames};
  return 0;
}

// As in glibc 2.36, every byte comes from the kernel, or the process ends.
void arc4random_buf(void* buffer, size_t size) noexcept {
  auto* next = static_cast<char*>(buffer);
  while (size > 0) {
    const ssize_t got = getrandom(next, size, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) std::abort();
    next += got;
    size -= got;
  }
}

uint32_t arc4random() noexcept {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}

// Later releases keep this table for programs that were linked with it.
extern const char* const sys_sigabbrev[NSIG];

const char* sigabbrev_np(int signal) noexcept {
  return signal > 0 && signal < NSIG ? sys_sigabbrev[signal] : nullptr;
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           clockid_t clock, const timespec* deadline) {
  if (glibc_cond_clockwait != nullptr) {
    return glibc_cond_clockwait(condition, mutex, clock, deadline);
  }
  // std::condition_variable leaves its condition on the wall clock.
  const timespec limit = ByWallClock(clock, *deadline);
  const int error = pthread_cond_timedwait(condition, mutex, &limit);
  return error == ETIMEDOUT && !HasPassed(clock, *deadline) ? 0 : error;
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                            const timespec* deadline) noexcept {
  if (glibc_mutex_clocklock != nullptr) {
    return glibc_mutex_clocklock(mutex, clock, deadline);
  }
  while (true) {
    const timespec limit = ByWallClock(clock, *deadline);
    const int error = pthread_mutex_timedlock(mutex, &limit);
    if (error != ETIMEDOUT || HasPassed(clock, *deadline)) return error;
  }
}

}  // extern "C"
