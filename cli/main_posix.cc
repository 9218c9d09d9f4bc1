#include <cstdlib>

#include "cli/dispatch.h"

int main(int argc, char** argv) {
  // Nothing is buffered, and threads may still be waiting for signals or input.
  std::_Exit(bailiff::cli::Dispatch({argv + (argc > 0 ? 1 : 0), argv + argc}));
}
