#include "cli/console.h"
#include "cli/dispatch.h"

int main(int argc, char** argv) {
  bailiff::cli::PrepareConsole();
  return bailiff::cli::Dispatch({argv + (argc > 0 ? 1 : 0), argv + argc});
}
