#include "base/processor.h"

namespace bailiff {

// Windows gives a new thread an idle processor by itself.
void MoveToAnotherProcessor(std::thread& /*thread*/) {}

}  // namespace bailiff
