#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "bailiff/plan.h"
#include "base/utf8.h"
#include "base/words/words.h"

namespace bailiff {
namespace {

// Longer commands push their own remark out, and not their siblings'.
constexpr size_t kMaxAlignedWidth = 60;
// A refusal shows the allowed steps beside a refused one, if they are few.
constexpr size_t kMaxSiblingsShown = 12;
constexpr size_t kMaxRefusedShown = 20;
// Deeper than any plan that the planner makes.
constexpr int kMaxDrawnDepth = 256;

size_t DisplayWidth(absl::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

absl::string_view VerdictLabel(v1::Verdict verdict) {
  if (verdict == v1::ALLOW) return "allow";
  return verdict == v1::ASK ? "ask  " : "deny ";
}

// Why the step has its verdict.
std::string StepRemark(const v1::Step& step) {
  if (step.reason() == v1::NO_MATCHING_RULE) return "no rule matches";
  const bool by_rule =
      step.verdict() == v1::ALLOW || step.reason() == v1::MATCHED_RULE;
  if (by_rule && !step.rule().empty()) {
    const bool more = step.verdict() == v1::ALLOW && !step.message().empty();
    return absl::StrCat("rule ", step.rule(), " (", step.rule_origin(), ")",
                        more ? "; " : "", more ? step.message() : "");
  }
  if (!step.message().empty()) return step.message();
  if (step.kind() == v1::Step::BUILTIN) return "builtin";
  return step.kind() == v1::Step::PROGRAM ? "default verdict" : "";
}

// A long step's text is cut short, but nobody should approve words unseen.
std::string TextToShow(const v1::Step& step) {
  if (step.verdict() != v1::ASK || step.kind() != v1::Step::PROGRAM ||
      !absl::EndsWith(step.text(), " more bytes)")) {
    return EscapeForDisplay(step.text());
  }
  const auto append = [](std::string* out, const v1::Word& word) {
    *out += word.dynamic() ? word.text() : SingleQuoted(word.text());
  };
  return EscapeForDisplay(absl::StrJoin(step.words(), " ", append));
}

class TreeDrawing {
 public:
  TreeDrawing(const v1::Plan& plan, bool refusal)
      : plan_(plan),
        refusal_(refusal),
        children_(plan.steps_size() + 1),
        wanted_(plan.steps_size() + 1, !refusal) {
    size_t refused = 0;
    for (int id = 0; id < plan.steps_size(); ++id) {
      children_[Parent(id)].push_back(id);
      if (!refusal || plan.steps(id).verdict() == v1::ALLOW) continue;
      if (++refused > kMaxRefusedShown &&
          plan.steps(id).reason() != v1::PLAN_LIMIT) {
        continue;
      }
      for (int at = id; at != Root() && !wanted_[at]; at = Parent(at)) {
        wanted_[at] = true;
      }
    }
  }

  std::string Draw() {
    DrawChildren(Root(), "  ", 0);
    return std::move(out_);
  }

 private:
  int Root() const { return plan_.steps_size(); }
  int Parent(int id) const {
    const v1::Step& step = plan_.steps(id);
    return step.has_parent() && step.parent() < static_cast<uint32_t>(id)
               ? static_cast<int>(step.parent())
               : Root();
  }

  // Whether the step only leads to others, and needs no verdict beside it.
  bool IsHeading(int id) const {
    const v1::Step& step = plan_.steps(id);
    if (step.verdict() != v1::ALLOW) return false;
    return step.kind() == v1::Step::SCRIPT ||
           (refusal_ && wanted_[id] && Parent(id) == Root());
  }

  std::string Heading(const v1::Step& step) const {
    std::string line = step.text();
    if (step.kind() == v1::Step::SCRIPT) {
      if (!step.origin().empty()) line.insert(0, step.origin() + "  ");
      if (!step.message().empty()) absl::StrAppend(&line, "  ", step.message());
    }
    return EscapeForDisplay(line);
  }

  // With its origin, unless the heading above it shows a single line.
  std::string Remark(int id) const {
    const v1::Step& step = plan_.steps(id);
    std::string remark = StepRemark(step);
    if (!step.origin().empty() && step.origin() != "line 1" &&
        step.reason() != v1::UNREADABLE_COMMAND) {
      absl::StrAppend(&remark, remark.empty() ? "" : "  ", "[", step.origin(),
                      "]");
    }
    return EscapeForDisplay(remark);
  }

  void DrawChildren(int parent, const std::string& indent, int depth) {
    if (depth > kMaxDrawnDepth) return;
    std::vector<int> shown = children_[parent];
    const bool crowded = shown.size() > kMaxSiblingsShown;
    std::erase_if(shown, [&](int id) {
      return !wanted_[id] && (crowded || IsHeading(id));
    });
    size_t width = 0;
    for (const int id : shown) {
      const size_t own = DisplayWidth(TextToShow(plan_.steps(id)));
      if (!IsHeading(id) && own <= kMaxAlignedWidth) {
        width = std::max(width, own);
      }
    }
    for (const int id : shown) {
      const bool top = parent == Root();
      const bool last = id == shown.back();
      absl::StrAppend(&out_, indent, top ? "" : last ? "└─ " : "├─ ");
      DrawStep(id, width);
      if (!wanted_[id]) continue;
      DrawChildren(id, indent + (top ? "" : last ? "   " : "│  "), depth + 1);
    }
  }

  void DrawStep(int id, size_t width) {
    const v1::Step& step = plan_.steps(id);
    if (IsHeading(id)) {
      absl::StrAppend(&out_, Heading(step), "\n");
      return;
    }
    const std::string text = TextToShow(step);
    absl::StrAppend(&out_, VerdictLabel(step.verdict()), "  ", text);
    if (const std::string remark = Remark(id); !remark.empty()) {
      out_.append(width - std::min(width, DisplayWidth(text)) + 2, ' ');
      out_ += remark;
    }
    out_ += '\n';
  }

  const v1::Plan& plan_;
  const bool refusal_;
  // Indexed by step. The last entry stands for the plan itself.
  std::vector<std::vector<int>> children_;
  std::vector<bool> wanted_;
  std::string out_;
};

std::string RenderSuggestion(const v1::Refusal& refusal) {
  std::string out;
  for (const absl::string_view line :
       absl::StrSplit(refusal.suggestion(), '\n', absl::SkipEmpty())) {
    absl::StrAppend(&out,
                    out.empty() ? "To allow it, add: " : "             and: ",
                    EscapeForDisplay(line), "\n");
  }
  return out;
}

std::string RenderGrant(const v1::RuleGrant& grant) {
  std::vector<std::string> parts;
  const auto add = [&](absl::string_view verb, const auto& items) {
    if (items.empty()) return;
    parts.push_back(absl::StrCat(verb, " ", absl::StrJoin(items, " ")));
  };
  const v1::NetworkPolicy& network = grant.network();
  add("run", grant.may_run());
  add("read", grant.files().read());
  add("write", grant.files().write());
  add("reach", network.allow_host());
  for (const v1::RequestRule& rule : network.allow_request()) {
    add("send some requests to", rule.host());
  }
  for (const v1::Credential& credential : network.credential()) {
    add(absl::StrCat("use ", credential.variable(), " at"), credential.host());
  }
  add("connect to port", network.connect_port());
  add("listen on port", network.listen_port());
  for (const v1::PortMapping& port : network.publish()) {
    parts.push_back(absl::StrCat("publish port ", port.inside()));
  }
  if (network.unlisted_host() == v1::ASK) parts.emplace_back("ask for hosts");
  if (network.share_host_network())
    parts.emplace_back("use the host's network");
  if (parts.empty()) return "";
  return EscapeForDisplay(absl::StrCat("Under rule ", grant.rule(),
                                       ", every step may ",
                                       absl::StrJoin(parts, ", "))) +
         "\n";
}

}  // namespace

std::string RenderPlan(const v1::Plan& plan) {
  std::string out(absl::StripAsciiWhitespace(VerdictLabel(plan.verdict())));
  if (plan.has_refusal()) {
    absl::StrAppend(&out, ": ", EscapeForDisplay(plan.refusal().message()));
  }
  absl::StrAppend(&out, "\n", TreeDrawing(plan, /*refusal=*/false).Draw());
  for (const v1::RuleGrant& grant : plan.grants()) out += RenderGrant(grant);
  if (!plan.registries().empty()) {
    absl::StrAppend(&out, "Every step may read your registries for ",
                    EscapeForDisplay(absl::StrJoin(plan.registries(), ", ")),
                    "\n");
  }
  for (const std::string& note : plan.notes()) {
    absl::StrAppend(&out, "Note: ", EscapeForDisplay(note), "\n");
  }
  return out + RenderSuggestion(plan.refusal());
}

std::string RenderRefusal(const v1::Plan& plan) {
  return absl::StrCat("refused: ", EscapeForDisplay(plan.refusal().message()),
                      "\n", TreeDrawing(plan, /*refusal=*/true).Draw(),
                      RenderSuggestion(plan.refusal()));
}

}  // namespace bailiff
