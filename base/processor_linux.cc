#include <pthread.h>
#include <sched.h>

#include "base/processor.h"

namespace bailiff {
namespace {

// With a single processor the first call fails, and nothing changes.
template <typename Task>
void MoveTask(Task task, int (*confine)(Task, size_t, const cpu_set_t*)) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(sched_getcpu(), &others);
  if (confine(task, sizeof others, &others) != 0) return;
  confine(task, sizeof allowed, &allowed);
}

}  // namespace

void MoveToAnotherProcessor(std::thread& thread) {
  MoveTask(thread.native_handle(), pthread_setaffinity_np);
}

void MoveToAnotherProcessor(int child) { MoveTask(child, sched_setaffinity); }

}  // namespace bailiff
