#include "runner/contract/contract.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/contract/document.h"
#include "runner/contract/json_path.h"
#include "runner/contract/schema.h"

namespace bailiff {
namespace contract {
namespace {

// 1.0 and 1 are the same number.
bool IsWrittenAs(const Json& value, const std::string& text) {
  double number = 0;
  return value.type == Json::kNumber
             ? absl::SimpleAtod(text, &number) && NumberOf(value) == number
             : value.text == text;
}

constexpr size_t kUsualOutputBytes = size_t{1} << 20;
constexpr size_t kMostOutputBytes = size_t{16} << 20;
constexpr size_t kMostPaths = 256;
// So that 0.1 and 0.2 stay within a limit of 0.3.
constexpr double kRoundingAllowance = 1 + 1e-14;

absl::Status Malformed(absl::string_view field, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(field, ": ", problem));
}

class ContractJudge final : public OutputJudge {
 public:
  explicit ContractJudge(const v1::OutputContract& terms)
      : terms_(terms),
        max_bytes_(terms.max_bytes() ? terms.max_bytes() : kUsualOutputBytes) {}

  absl::Status Prepare() {
    if (max_bytes_ > kMostOutputBytes) {
      return Malformed("output_contract.max_bytes", "it is over 16 MiB");
    }
    if (!terms_.schema().empty()) {
      auto schema = Schema::Compile(terms_.schema());
      if (!schema.ok()) {
        return Malformed("output_contract.schema", schema.status().message());
      }
      schema_ = *std::move(schema);
    }
    for (const v1::Budget& budget : terms_.budgets()) {
      if (budget.paths().empty() || !(budget.limit() >= 0)) {
        return Malformed("output_contract.budgets",
                         "each needs a path, and no limit may be below 0");
      }
      auto& paths = budget_paths_.emplace_back();
      for (const std::string& path : budget.paths()) {
        RETURN_IF_ERROR(AddPath("output_contract.budgets", path, paths));
      }
    }
    for (const v1::BudgetStop& stop : terms_.budget_stops()) {
      RETURN_IF_ERROR(
          AddPath("output_contract.budget_stops", stop.path(), stop_paths_));
    }
    return absl::OkStatus();
  }

  void Add(absl::string_view bytes) override {
    absl::StrAppend(&output_, bytes.substr(0, max_bytes_ + 1 - output_.size()));
  }

  void Judge(const Redactor& secrets, v1::RunResult& result) override {
    v1::ContractReport& report = *result.mutable_contract();
    Json document;
    std::optional<Fault> fault = Read(secrets, document);
    if (!fault) {
      fault = AddTotals(document, report);
      // A program that stops early seldom has all that the schema asks for.
      if (SayIfExhausted(document, result)) return;
      if (auto broken = schema_ ? schema_->Check(document) : std::nullopt) {
        fault = std::move(broken);
      }
    }
    if (!fault) return report.set_json(std::string(TrimDocument(output_)));

    report.set_place(fault->place);
    report.set_problem(fault->problem);
    result.set_outcome(v1::RunResult::OUTPUT_INVALID);
    result.set_reason(fault->reason);
    result.set_message(absl::StrCat(
        result.exit_code() == 0 ? ""
                                : absl::StrCat("the program exited with ",
                                               result.exit_code(), ", and "),
        "the output breaks its contract: ", fault->InWords()));
    // With escapes in it, a secret gets past the masking of plain text.
    if (fault->reason == v1::OUTPUT_HOLDS_SECRET)
      result.clear_standard_output();
  }

 private:
  absl::Status AddPath(const char* field, const std::string& text,
                       std::vector<JsonPath>& paths) {
    if (++path_count_ > kMostPaths) {
      return Malformed("output_contract", "it has over 256 paths");
    }
    absl::StatusOr<JsonPath> path = JsonPath::Parse(text);
    if (!path.ok()) return Malformed(field, path.status().message());
    paths.push_back(*std::move(path));
    return absl::OkStatus();
  }

  std::optional<Fault> Read(const Redactor& secrets, Json& document) const {
    if (output_.size() <= max_bytes_) {
      return ReadDocument(output_, secrets, document);
    }
    return Fault{v1::OUTPUT_SIZE_LIMIT, "",
                 absl::StrCat("it is over ", max_bytes_, " bytes")};
  }

  // Returns the first fault, and adds the totals that have none.
  std::optional<Fault> AddTotals(const Json& document,
                                 v1::ContractReport& report) const {
    std::optional<Fault> first;
    for (int i = 0; i < terms_.budgets_size(); ++i) {
      const v1::Budget& budget = terms_.budgets(i);
      long double sum = 0;
      const auto add = [&](const Json* value) -> const char* {
        if (value == nullptr || value->type == Json::kNull) {
          return budget.may_be_missing() ? nullptr : "a budget needs it";
        }
        if (value->type != Json::kNumber || NumberOf(*value) < 0) {
          return "a budget needs a number that is not negative";
        }
        sum += NumberOf(*value);
        return std::isfinite(static_cast<double>(sum)) ? nullptr
                                                       : "the sum overflows";
      };
      std::optional<Fault> fault;
      for (const JsonPath& path : budget_paths_[i]) {
        if (!fault) fault = path.Visit(document, add);
      }
      if (!first) first = fault;
      if (fault) continue;
      v1::BudgetTotal& total = *report.add_totals();
      total.set_name(budget.name());
      total.set_total(static_cast<double>(sum));
      if (!budget.has_limit()) continue;
      total.set_limit(budget.limit());
      total.set_exceeded(total.total() > budget.limit() * kRoundingAllowance);
    }
    return first;
  }

  bool ReportsStop(const Json& document) const {
    bool reported = false;
    for (int i = 0; i < terms_.budget_stops_size(); ++i) {
      stop_paths_[i].Visit(document, [&](const Json* value) -> const char* {
        if (value == nullptr || value->is_container()) return nullptr;
        reported |= IsWrittenAs(*value, terms_.budget_stops(i).equals());
        return nullptr;
      });
    }
    return reported;
  }

  bool SayIfExhausted(const Json& document, v1::RunResult& result) const {
    const auto& totals = result.contract().totals();
    const bool exceeded =
        std::ranges::any_of(totals, &v1::BudgetTotal::exceeded);
    if (!exceeded && !ReportsStop(document)) return false;
    std::string message = exceeded ? "the program passed its budget"
                                   : "the program stopped for its budget";
    const char* separator = ": ";
    for (const v1::BudgetTotal& total : totals) {
      absl::StrAppendFormat(&message, "%s%s %.12g",
                            std::exchange(separator, ", "),
                            EscapeForDisplay(total.name()), total.total());
      if (total.has_limit()) {
        absl::StrAppendFormat(&message, " of %.12g", total.limit());
      }
    }
    result.set_outcome(v1::RunResult::BUDGET_EXHAUSTED);
    result.set_reason(exceeded ? v1::BUDGET_EXCEEDED
                               : v1::BUDGET_STOP_REPORTED);
    result.set_message(message);
    return true;
  }

  const v1::OutputContract terms_;
  const size_t max_bytes_;
  std::unique_ptr<Schema> schema_;
  std::vector<std::vector<JsonPath>> budget_paths_;
  std::vector<JsonPath> stop_paths_;
  size_t path_count_ = 0;
  // One byte past `max_bytes_` at the most.
  std::string output_;
};

}  // namespace
}  // namespace contract

absl::Status CheckPayload(absl::string_view schema, absl::string_view payload) {
  const auto compiled = contract::Schema::Compile(schema);
  if (!compiled.ok()) {
    return contract::Malformed("stdin_schema", compiled.status().message());
  }
  contract::Json document;
  auto fault = contract::ReadDocument(payload, {}, document);
  if (!fault) fault = (*compiled)->Check(document);
  if (!fault) return absl::OkStatus();
  return contract::Malformed("stdin_bytes does not meet stdin_schema",
                             fault->InWords());
}

absl::StatusOr<std::unique_ptr<OutputJudge>> OutputJudge::Create(
    const v1::OutputContract& contract) {
  auto judge = std::make_unique<contract::ContractJudge>(contract);
  RETURN_IF_ERROR(judge->Prepare());
  return judge;
}

}  // namespace bailiff
