#ifndef BAILIFF_PLANNER_VARIABLES_H_
#define BAILIFF_PLANNER_VARIABLES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "planner/plan_builder.h"
#include "planner/shell/syntax.h"
#include "planner/shell/value.h"

namespace bailiff::planner {

// The worst that a value may be, should bash evaluate it.
enum class Content : uint8_t {
  kNumber,
  // Written in the text, with no subscript, expansion or wildcard.
  kPlain,
  // Anything at all.
  kUnknown,
  // Written in the text, with a substitution in it.
  kCode,
};

// Where a value comes from.
struct Origin {
  static Origin OfText(absl::string_view text);
  // Leaves out the first `skip` bytes, which must be plain text.
  static Origin OfWord(const shell::Word& word, size_t skip = 0);
  static Origin OfValue(const shell::Value& value);
  static Origin OfVariable(absl::string_view name);

  void Add(Content more);
  void Add(Origin more);
  void Add(const shell::Part& expansion);

  Content content = Content::kNumber;
  // It may also be whatever these hold.
  std::vector<std::string> variables;
};

// Judges assignments, and keeps track of what each variable may hold anywhere
// in the plan. Order and scope are ignored, so no loop, function or child shell
// can bring a value to a place unseen.
class VariableJudge {
 public:
  // `environment` must outlive the judge.
  VariableJudge(PlanBuilder& plan, const Variables& environment);

  // Adds a step. `value` is empty if it is known only at run time.
  void Assign(const Site& site, absl::string_view text, absl::string_view name,
              std::optional<absl::string_view> value, const Origin& origin);
  // For NAME=value in one word. False if the word's name is not known.
  bool Assign(const Site& site, const shell::Value& assignment,
              bool exported = true);
  void Remove(const Site& site, absl::string_view text, absl::string_view name);
  // As `env -i` does.
  void RemoveAll(const Site& site, absl::string_view text);
  // Programs may get the variable. Assignments of any other, unless the shell
  // itself obeys it, change nothing.
  void Export(absl::string_view name);
  void ExportAll() { all_exported_ = true; }
  void MarkArray(absl::string_view name);
  // The variable may no longer be what the policy gives every run.
  void NoteChange(absl::string_view written);

  // A place where bash evaluates a value, which can run commands.
  struct Evaluation {
    Site site;
    std::string text;
    Origin origin;
    // The most that is harmless there.
    Content harmless = Content::kNumber;
    // If set, it is evaluated only if this variable is an array.
    std::string array;
  };
  void Evaluate(Evaluation evaluation);

  // Adds a step for each evaluation of a value that may not be harmless.
  void Finish();

  // Whether these still are as the run began.
  bool path_known() const { return !path_changed_; }
  bool cd_plain() const { return !cd_steered_; }
  bool npm_prefix_known() const { return !npm_prefix_changed_; }
  // Empty if it is not known.
  absl::string_view home() const { return home_; }
  // Grows when one of the four above changes.
  int changes() const {
    return path_changed_ + cd_steered_ + npm_prefix_changed_ + home_.empty();
  }

 private:
  struct Facts {
    Content content = Content::kNumber;
    bool assigned = false;
    bool array = false;
    bool exported = false;
    // The variables that are given this one's value.
    std::vector<Facts*> copies;
  };

  // An assignment that is refused if the variable turns out to be exported.
  struct Unexported {
    StepId step;
    const Facts* facts;
    v1::Refusal refusal;
  };

  bool StaysInShell(absl::string_view name);
  Facts& FactsOf(absl::string_view name);
  Content InitialContent(const std::string& name, const Facts& facts) const;
  void Propagate();

  PlanBuilder& plan_;
  const Variables& environment_;
  std::map<std::string, Facts, std::less<>> facts_;
  std::vector<Evaluation> evaluations_;
  std::vector<Unexported> unexported_;
  absl::string_view home_;
  bool all_exported_ = false;
  bool path_changed_ = false;
  bool cd_steered_ = false;
  bool npm_prefix_changed_ = false;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_VARIABLES_H_
