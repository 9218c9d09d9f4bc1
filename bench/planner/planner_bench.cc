// How long planning takes: a pipeline against 1,000 rules, and `npm test` with
// hooks and nested scripts.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "policy/planner/planner.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

constexpr int kRounds = 5000;

constexpr char kPackage[] = R"({"name": "app", "scripts": {
  "pretest": "npm run lint && npm run build",
  "lint": "node lint.js src",
  "build": "node build.js --out dist",
  "test": "node --test test/",
  "posttest": "echo done"}})";

bool Measure(const char* label, const Scope& scope, const std::string& text) {
  v1::RunRequest request;
  request.set_command(text);
  std::vector<double> micros;
  for (int i = 0; i < kRounds; ++i) {
    const auto start = std::chrono::steady_clock::now();
    if (PlanRequest(scope, request, {.guarded = true})->plan.verdict() !=
        v1::ALLOW) {
      std::fprintf(stderr, "%s was refused\n", label);
      return false;
    }
    micros.push_back(std::chrono::duration<double, std::micro>(
                         std::chrono::steady_clock::now() - start)
                         .count());
  }
  std::ranges::sort(micros);
  std::printf("%-24s median %6.1f us   p99 %6.1f us\n", label,
              micros[kRounds / 2], micros[kRounds * 99 / 100]);
  return true;
}

bool MeasureAll() {
  const Scratch scratch;
  scratch.Setup("git init -q");
  scratch.Write("ws/package.json", kPackage);
  std::string policy = "version: 1 extends: 'builtin:dev'";
  for (int i = 0; i < 1000; ++i) {
    absl::StrAppend(&policy, " rule { verdict: ALLOW program: 'tool", i, "' }");
  }
  const auto scope = Scope::Create(Policy::Parse(policy).value(),
                                   scratch.MakeHost(), scratch / "ws")
                         .value();
  return Measure("one command", *scope, "git status --short") &&
         Measure(
             "five-command pipeline", *scope,
             "git log --oneline | grep -i fix | sort | uniq -c | head -5") &&
         Measure("npm test", *scope, "npm test");
}

}  // namespace
}  // namespace bailiff

int main() { return bailiff::MeasureAll() ? 0 : 1; }
