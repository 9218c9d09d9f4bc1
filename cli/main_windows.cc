#include "base/win32.h"

// After <windows.h>.
#include <shellapi.h>

#include <cstdio>

#include "cli/dispatch.h"

int main() {
  // Bailiff is started in the workspace, where a command can leave a library.
  SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
  // main's own arguments have lost what the code page cannot hold.
  int count = 0;
  wchar_t** const arguments = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) {
    words.push_back(bailiff::win32::Narrow(arguments[i]));
  }
  const int status = bailiff::cli::Dispatch(std::move(words));
  std::fflush(stderr);
  // Threads may still be waiting for input.
  TerminateProcess(GetCurrentProcess(), status);
}
