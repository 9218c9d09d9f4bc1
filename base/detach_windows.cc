// MinGW's pthread_detach can hand a thread's record to a new thread while the
// old one is still leaving, and the new one then never runs. Joining is sound,
// so the linker sends every detach here.

#include <pthread.h>

#include "base/win32.h"

namespace {

DWORD WINAPI JoinDetached(void* thread) {
  return pthread_join(reinterpret_cast<pthread_t>(thread), nullptr);
}

}  // namespace

// With no thread to spare, the record is never freed.
extern "C" int __wrap_pthread_detach(pthread_t thread) {
  constexpr SIZE_T kStackBytes = 64 << 10;
  const bailiff::Handle joiner = bailiff::win32::Own(CreateThread(
      nullptr, kStackBytes, JoinDetached, reinterpret_cast<void*>(thread),
      STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  return 0;
}
