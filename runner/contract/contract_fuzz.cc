// The input is a schema, a budget's path and the output, between NUL bytes.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "runner/contract/contract.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using bailiff::Redactor;
  std::vector<std::string> parts = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size),
      absl::MaxSplits('\0', 2));
  parts.insert(parts.begin(), 3 - parts.size(), "");
  bailiff::v1::OutputContract contract;
  contract.set_schema(parts[0]);
  if (!parts[1].empty()) {
    contract.add_budgets()->add_paths(bailiff::ToValidUtf8(parts[1]));
  }
  const auto judge = bailiff::OutputJudge::Create(contract);
  if (!judge.ok()) return 0;
  (*judge)->Add(parts[2]);
  bailiff::v1::RunResult result;
  (*judge)->Judge(Redactor(Redactor::Strictest({}), {{"KEY", "hunter2"}}),
                  result);
  const bool met = !result.contract().json().empty();
  if (met == !result.message().empty() ||
      !bailiff::IsValidUtf8(result.message() + result.contract().place())) {
    std::abort();
  }
  return 0;
}
