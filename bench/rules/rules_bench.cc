// Times loading a policy and judging one command. Each figure but the first is
// the median of 101 batches.

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "policy/policy.h"
#include "policy/rules/rule_set.h"

namespace bailiff {
namespace {

void Time(absl::string_view what, int batches, int batch_size,
          absl::FunctionRef<void()> work) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times(batches);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < batch_size; ++i) work();
    time =
        std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  absl::PrintF("%-48s %10.2f us\n", what, times[batches / 2] / batch_size);
}

std::string ThousandRules() {
  std::string text = "version: 1\n";
  for (int i = 0; i < 1000; ++i) {
    absl::StrAppend(&text, "rule { verdict: ALLOW program: '",
                    i % 100 == 0 ? "git" : absl::StrCat("tool", i),
                    "' subcommand: ['sub", i, "', '",
                    i == 500 ? "log" : "other",
                    "'] forbid_flag: ['-o', '--output'] }\n");
  }
  return text;
}

void TimeRules() {
  const auto load = [] { Policy::Load("builtin:dev").value(); };
  Time("load builtin:dev, first time in a process", 1, 1, load);
  Time("load builtin:dev", 101, 1, load);
  const std::string text = ThousandRules();
  Time("parse 1,000 rules", 101, 1, [&] { Policy::Parse(text).value(); });

  const Policy many = Policy::Parse(text).value();
  const Policy dev = Policy::Load("builtin:dev").value();
  const Argument words[] = {{"log"}, {"--oneline"}, {"-3"}};
  const Argument other[] = {{"other"}, {"-v"}, {"file"}};
  Time("judge, 1,000 rules, one for the program", 101, 200,
       [&] { many.rules().Judge({.name = "tool7", .arguments = other}); });
  Time("judge, 1,000 rules, ten for the program", 101, 200,
       [&] { many.rules().Judge({.name = "git", .arguments = words}); });
  Time("judge git log, builtin:dev", 101, 200,
       [&] { dev.rules().Judge({.name = "git", .arguments = words}); });
}

}  // namespace
}  // namespace bailiff

int main() { bailiff::TimeRules(); }
