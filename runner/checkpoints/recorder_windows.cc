#include "runner/checkpoints/recorder.h"

namespace bailiff::checkpoint {

// Windows has no broker, and so no history to add to.
std::unique_ptr<Recorder> Recorder::Create(Options) { return nullptr; }

}  // namespace bailiff::checkpoint
