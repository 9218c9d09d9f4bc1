#include "base/fs/unprivileged.h"

namespace bailiff::fs {

// Nothing here asks for backup or restore privileges.
absl::StatusOr<Unprivileged> Unprivileged::Become() { return Unprivileged(0); }

Unprivileged::~Unprivileged() = default;

}  // namespace bailiff::fs
