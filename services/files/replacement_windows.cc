#include "services/files/replacement.h"

namespace bailiff::file_ops {

// Watchers follow folders here, and no file is rewritten.
bool IsOpenElsewhere(const fs::File&) { return false; }

}  // namespace bailiff::file_ops
