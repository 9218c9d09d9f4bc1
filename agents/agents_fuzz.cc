// Any text gives an outline that does nothing, and any settings take a member
// and give it back.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "agents/hook/outline.h"
#include "agents/json_tree.h"
#include "agents/setup/codex_config.h"
#include "agents/setup/json_text.h"
#include "planner/shell/script.h"

namespace bailiff::agents {
namespace {

void CheckOutline(const std::string& text) {
  const std::string line = OutlineOf(text).line;
  const shell::Script script(line, shell::Dialect::kBash);
  if (script.error() && script.error()->over_limit) return;
  if (script.error() || script.lines().size() != 1) std::abort();
  const shell::Command* whole = script.lines().data();
  while (whole->children.size() == 1) whole = whole->children.data();
  if (whole->kind != shell::Command::Kind::kIf || whole->children.size() != 2) {
    std::abort();
  }
}

void CheckSettings(const std::string& text) {
  absl::StatusOr<JsonText> settings = JsonText::Parse(text);
  if (!settings.ok()) return;
  const json::Value before = settings->root();
  if (!settings->Append({}, {.type = json::Value::kArray, .name = "a"}).ok() ||
      !settings->Remove({before.children.size()}).ok() ||
      PrintTree(settings->root()) != PrintTree(before)) {
    std::abort();
  }
}

}  // namespace
}  // namespace bailiff::agents

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace bailiff::agents;
  const std::string text(reinterpret_cast<const char*>(data), size);
  // The hook refuses a NUL.
  if (text.find('\0') == text.npos) CheckOutline(text);
  CheckSettings(text);
  WithoutTrust(WithTrust(text, "key", "digest").value_or(""), "digest");
  return 0;
}
