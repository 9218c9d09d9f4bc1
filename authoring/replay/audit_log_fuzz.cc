#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "authoring/replay/log_reader.h"
#include "base/json/print.h"
#include "runner/redact/named_secrets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view line(reinterpret_cast<const char*>(data), size);
  bailiff::MaskNamedSecrets(line);
  const auto record = bailiff::audit::ParseRecord(line);
  if (!record.ok() || record->event() == 0) return 0;
  // What was read can be written and read again.
  if (!bailiff::audit::ParseRecord(bailiff::json::Print(*record)).ok()) {
    std::abort();
  }
  return 0;
}
