#include "tests/support/scratch.h"

namespace bailiff {

Scratch::~Scratch() = default;

}  // namespace bailiff
