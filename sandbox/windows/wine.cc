#include "sandbox/windows/wine.h"

#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::win32 {

absl::StatusOr<std::vector<Handle>> WineConsoleStreams() {
  const std::wstring driver = LR"(\\?\GLOBALROOT\Device\ConDrv\)";
  std::vector<Handle> streams;
  for (const wchar_t* name : {L"Input", L"Output", L"Output"}) {
    ASSIGN_OR_RETURN(
        streams.emplace_back(),
        Adopt(CreateFileW((driver + name).c_str(), GENERIC_READ | GENERIC_WRITE,
                          FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                          OPEN_EXISTING, 0, nullptr),
              "open a console's streams"));
  }
  return streams;
}

}  // namespace bailiff::win32
