#ifndef BAILIFF_BASE_PROCESSOR_H_
#define BAILIFF_BASE_PROCESSOR_H_

// Some kernels queue a new thread or process behind its parent although a
// processor is idle. These move it there, and leave it free to run on any.
// Until they return it must start nothing, which would inherit fewer.

#include <thread>

namespace bailiff {

void MoveToAnotherProcessor(std::thread& thread);
// Linux only.
void MoveToAnotherProcessor(int child);

}  // namespace bailiff

#endif  // BAILIFF_BASE_PROCESSOR_H_
