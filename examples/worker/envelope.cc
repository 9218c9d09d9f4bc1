#include "examples/worker/envelope.h"

#include "absl/strings/str_cat.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"

namespace example {

const char kEnvelopeSchema[] = R"({
  "type": "object",
  "required": ["status", "summary", "evidence", "usage"],
  "additionalProperties": false,
  "properties": {
    "status": {
      "enum": ["success", "retry", "failed", "blocked", "budget-exhausted"]
    },
    "summary": {"type": "string", "minLength": 1, "maxLength": 2000},
    "evidence": {"type": "array", "maxItems": 50, "items": {"type": "string"}},
    "usage": {
      "type": "object",
      "required": ["cost_usd", "tokens"],
      "properties": {
        "cost_usd": {"type": "number", "minimum": 0},
        "tokens": {"type": "integer", "minimum": 0}
      }
    }
  }
})";

namespace {

namespace v1 = bailiff::v1;
using google::protobuf::Value;

// Claude Code's result has the envelope in it, unless it reports an error.
std::string ClaudeCodeSchema() {
  return absl::StrCat(R"({
    "type": "object",
    "required": ["type", "subtype", "is_error"],
    "properties": {"type": {"const": "result"}, "is_error": {"type": "boolean"}},
    "if": {"properties": {"is_error": {"const": false},
                          "subtype": {"const": "success"}}},
    "then": {"required": ["structured_output"],
             "properties": {"structured_output": )",
                      kEnvelopeSchema, "}}}");
}

const Value& Member(const Value& object, const std::string& name) {
  const auto& members = object.struct_value().fields();
  const auto found = members.find(name);
  return found == members.end() ? Value::default_instance() : found->second;
}

// The contract has vouched for the document's shape.
Envelope FromDocument(Dialect dialect, const std::string& json) {
  Value document;
  if (!google::protobuf::util::JsonStringToMessage(json, &document).ok()) {
    return {"failed", "the worker's output cannot be read"};
  }
  const bool wrapped = dialect == Dialect::kClaudeCode;
  const std::string& subtype = Member(document, "subtype").string_value();
  if (wrapped &&
      (subtype != "success" || Member(document, "is_error").bool_value())) {
    return {subtype == "error_max_turns" ? "retry" : "failed",
            "Claude Code reported an error, with the subtype " + subtype};
  }
  const Value& inner =
      wrapped ? Member(document, "structured_output") : document;
  Envelope envelope{Member(inner, "status").string_value(),
                    Member(inner, "summary").string_value()};
  for (const Value& item : Member(inner, "evidence").list_value().values()) {
    envelope.evidence.push_back(item.string_value());
  }
  return envelope;
}

const char* StatusAfter(v1::RunResult::Outcome outcome) {
  switch (outcome) {
    case v1::RunResult::BUDGET_EXHAUSTED:
      return "budget-exhausted";
    case v1::RunResult::REFUSED:
    case v1::RunResult::NOT_FOUND:
      return "blocked";
    case v1::RunResult::TIMED_OUT:
    case v1::RunResult::LAUNCH_TIMED_OUT:
      return "retry";
    default:
      return "failed";
  }
}

}  // namespace

v1::OutputContract ContractFor(Dialect dialect, const Usage& limits) {
  v1::OutputContract contract;
  v1::Budget& cost = *contract.add_budgets();
  cost.set_name("cost_usd");
  cost.set_limit(limits.cost_usd);
  v1::Budget& tokens = *contract.add_budgets();
  tokens.set_name("tokens");
  tokens.set_limit(limits.tokens);
  v1::BudgetStop& stop = *contract.add_budget_stops();
  stop.set_equals("budget-exhausted");
  if (dialect == Dialect::kPlain) {
    contract.set_schema(kEnvelopeSchema);
    cost.add_paths("$.usage.cost_usd");
    tokens.add_paths("$.usage.tokens");
    stop.set_path("$.status");
    return contract;
  }
  contract.set_schema(ClaudeCodeSchema());
  // The envelope's usage is the model's claim, and these are measured. The
  // result's own "usage" overlaps "modelUsage", so it is not added.
  cost.add_paths("$.total_cost_usd");
  for (const char* kind :
       {"inputTokens", "outputTokens", "cacheReadInputTokens",
        "cacheCreationInputTokens"}) {
    tokens.add_paths(absl::StrCat("$.modelUsage.*.", kind));
  }
  stop.set_path("$.structured_output.status");
  v1::BudgetStop& own_stop = *contract.add_budget_stops();
  own_stop.set_path("$.subtype");
  own_stop.set_equals("error_max_budget_usd");
  return contract;
}

Envelope ReadEnvelope(Dialect dialect, const v1::RunResult& result) {
  Envelope envelope =
      result.outcome() == v1::RunResult::EXITED
          ? FromDocument(dialect, result.contract().json())
          : Envelope{StatusAfter(result.outcome()), result.message()};
  if (envelope.status == "success" && result.exit_code() != 0) {
    envelope = {"failed", absl::StrCat("it claimed success, and exited with ",
                                       result.exit_code())};
  } else if (envelope.status == "success" && result.unread_stdin_bytes() > 0) {
    envelope = {"failed", "it claimed success, and did not read all its task"};
  }
  for (const v1::BudgetTotal& total : result.contract().totals()) {
    (total.name() == "tokens" ? envelope.usage.tokens
                              : envelope.usage.cost_usd) = total.total();
  }
  return envelope;
}

}  // namespace example
