// Chooses between function, builtin and program, and plans the builtins that
// run commands or change how they run.

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/walk/builtin_options.h"
#include "planner/walk/shell_walker.h"

namespace bailiff::planner {
namespace {

// These need no rule.
constexpr absl::string_view kHarmlessBuiltins =
    "cd echo printf test [ true false : pwd exit read set shift export unset "
    "local return break continue wait";
constexpr absl::string_view kBashOnlyBuiltins =
    "bind builtin caller compgen complete compopt declare dirs disown enable "
    "fc help history let logout mapfile popd pushd readarray shopt source "
    "suspend typeset";

// Where `cd target` may lead from `from`. It takes ".." by the text of the
// path, unless it is told otherwise or that fails.
void AddDestinations(const FileAccess& files, const std::string& from,
                     absl::string_view target, bool physical,
                     std::vector<Directories::Entry>& entries) {
  const std::string joined = JoinPath(from, target);
  entries.push_back({CleanPath(joined), from});
  if (!physical && !absl::StrContains(target, "..")) return;
  std::string real = files.Explain(joined).path();
  if (physical || real != files.Explain(entries.back().path).path()) {
    entries.push_back({std::move(real), from});
  }
}

bool AllExist(const FileAccess& files, const Directories& directories) {
  return std::ranges::all_of(directories.entries(), [&](const auto& entry) {
    const auto found = files.Locate(entry.path);
    return found.ok() && found->info.type == FileType::kDirectory;
  });
}

}  // namespace

bool IsBuiltin(absl::string_view name, shell::Dialect dialect) {
  return ShellWalker::FindBuiltin(name, dialect) != nullptr;
}

const ShellWalker::Builtin* ShellWalker::FindBuiltin(absl::string_view name,
                                                     shell::Dialect dialect) {
  static constexpr Builtin kBuiltins[] = {
      {"echo true false : pwd shift type umask ulimit kill times bg fg unalias "
       "caller dirs disown help suspend compopt logout"},
      {"cd chdir pushd popd", &ShellWalker::WalkCd},
      {"test [", &ShellWalker::WalkTestBuiltin},
      {"printf", &ShellWalker::WalkPrintf},
      {"read mapfile readarray getopts wait", &ShellWalker::WalkRead},
      {"export local declare typeset readonly", &ShellWalker::WalkDeclare},
      {"unset", &ShellWalker::WalkUnset},
      {"let", &ShellWalker::WalkLet},
      {"exit return break continue", &ShellWalker::WalkExit},
      {"set", &ShellWalker::WalkSet},
      {"shopt", &ShellWalker::WalkShopt},
      {"command builtin", &ShellWalker::WalkCommandBuiltin},
      {"exec", &ShellWalker::WalkExec},
      {"eval", &ShellWalker::WalkEval},
      {"trap", &ShellWalker::WalkTrap},
      {"source .", &ShellWalker::WalkSource},
      {"hash", nullptr, "p"},
      {"jobs", nullptr, "x"},
      {"compgen", nullptr, "ACFGPSVWXo"},
      {"alias bind complete enable fc history", nullptr, "*"},
  };
  for (const Builtin& builtin : kBuiltins) {
    if (!HasWord(builtin.names, name)) continue;
    const bool absent = dialect == shell::Dialect::kBash
                            ? name == "chdir"
                            : HasWord(kBashOnlyBuiltins, name);
    return absent ? nullptr : &builtin;
  }
  return nullptr;
}

ShellWalker::Flow ShellWalker::Dispatch(const Call& call) {
  const shell::Value& name = call.words[0];
  const auto found =
      name.dynamic ? functions_.end() : functions_.find(name.text);
  if (found == functions_.end()) return CallCommand(call);
  // If the function is not defined and no program has its name, nothing
  // starts. The guard sees to one that turns up later.
  const bool alone =
      found->second.sure ||
      (plan_.guarded() && !IsBuiltin(name.text, dialect_) &&
       !plan_.scope().programs.Find(name.text, "/", call.at.search_first));
  const Flow flow = CallFunction(found->second, call);
  return alone ? flow : flow.Join(CallCommand(call));
}

ShellWalker::Flow ShellWalker::CallCommand(Call call) {
  const Flow unmoved(call.at.directories);
  const absl::string_view name = call.words[0].text;
  const Builtin* builtin =
      call.words[0].dynamic ? nullptr : FindBuiltin(name, dialect_);
  if (builtin == nullptr) {
    planner_.PlanProgram(call.at, call.words, call.text);
    return unmoved;
  }
  call.step = plan_.Add(v1::Step::BUILTIN, call.at.site, call.text, call.words);
  if (plan_.stopped()) return unmoved;
  Ruling ruling =
      plan_.scope().policy.rules().Judge({.name = name,
                                          .arguments = ArgumentsOf(call.words),
                                          .guarded = plan_.guarded()});
  plan_.ApplyToBuiltin(call.step, std::move(ruling),
                       HasWord(kHarmlessBuiltins, name));
  if (!builtin->unreadable.empty() && call.words.size() > 1) {
    const BuiltinOptions options(call.arguments(), "");
    if (builtin->unreadable == "*" || options.uncertain ||
        options.HasAny(builtin->unreadable)) {
      plan_.Unreadable(
          call.step, call.at.site,
          absl::StrCat("with these arguments, ", name,
                       " can run commands or change their meaning"));
    }
  }
  return builtin->walk != nullptr ? (this->*builtin->walk)(call) : unmoved;
}

// The context of what a builtin runs. Nothing if the plan has stopped.
std::optional<Context> ShellWalker::Inside(const Call& call) {
  Context inside = call.at;
  inside.site.parent = call.step;
  if (!plan_.Descend(inside.site, call.text)) return std::nullopt;
  return inside;
}

ShellWalker::Flow ShellWalker::WalkCommandBuiltin(const Call& call) {
  const BuiltinOptions options(call.arguments(), "");
  const std::optional<Context> inside = Inside(call);
  if (options.operands.empty() || options.HasAny("vV") || !inside) {
    return Flow(call.at.directories);
  }
  const std::string text = ShowWords(options.operands);
  Flow flow = CallCommand({.at = *inside,
                           .words = options.operands,
                           .text = text,
                           .redirected = call.redirected,
                           .direct = false});
  // With an option that it does not know, it runs nothing.
  return options.letters.empty() ? flow : flow.Join(Flow(call.at.directories));
}

ShellWalker::Flow ShellWalker::WalkExec(const Call& call) {
  const BuiltinOptions options(call.arguments(), "a");
  std::optional<Context> inside = Inside(call);
  // Dash's has no options, and would look for a program named "--".
  const Words words = bash() ? options.operands : call.arguments();
  if (inside && !words.empty()) {
    if (options.uncertain) {
      plan_.LeaveToGuard(call.step, call.at.site, kUncertainArguments);
    }
    if (options.HasAny("l") || options.HasAny("a")) {
      plan_.LeaveToGuard(call.step, call.at.site,
                         "a program may act on the name that it is given");
    }
    if (options.HasAny("c")) {
      variables_.RemoveAll(inside->site, "-c");
      inside->cleared = true;
    }
    planner_.PlanProgram(*inside, words, ShowWords(words));
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkEval(const Call& call) {
  Words words = call.arguments();
  if (bash() && !words.empty() && words[0].Is("--")) words = words.subspan(1);
  if (std::ranges::any_of(words, &shell::Value::dynamic)) {
    plan_.Unreadable(call.step, call.at.site,
                     "the text of eval is known only at run time");
    return Flow(call.at.directories);
  }
  std::string text;
  for (const shell::Value& word : words) {
    absl::StrAppend(&text, &word == words.data() ? "" : " ", word.text);
  }
  const std::optional<Context> inside = Inside(call);
  if (!inside) return Flow(call.at.directories);
  const size_t mark = defined_.size();
  Flow flow = WalkScript(planner_.Parse(text, dialect_), *inside);
  Doubt(mark);
  return flow;
}

ShellWalker::Flow ShellWalker::WalkSource(const Call& call) {
  plan_.LeaveToGuard(call.step, call.at.site,
                     "the file's commands are read only at run time");
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkExit(const Call& call) {
  const absl::string_view name = call.words[0].text;
  const Directories& here = call.at.directories;
  if (name != "exit") Accumulate(jumps_, here);
  // With other arguments, or where there is nothing to leave, the shell goes
  // on.
  const Words arguments = call.arguments();
  const bool leaves =
      call.direct && !call.redirected &&
      (name == "exit" || (name == "return" && call_depth_ > 0)) &&
      (arguments.empty() ||
       (arguments.size() == 1 &&
        (plan_.guarded() ||
         (!arguments[0].dynamic && shell::IsDigits(arguments[0].text)))));
  return Flow(leaves ? here.Untaken() : here);
}

void ShellWalker::ExportAll() {
  variables_.ExportAll();
  if (!std::exchange(exports_all_, true)) ++learnt_;
}

ShellWalker::Flow ShellWalker::WalkSet(const Call& call) {
  const Words words = call.arguments();
  for (size_t i = 0; i < words.size(); ++i) {
    const absl::string_view start = words[i].Start();
    const bool on = words[i].MayBeOption();
    if ((!on && !absl::StartsWith(start, "+")) || start == "--") break;
    if (words[i].dynamic) {
      plan_.LeaveToGuard(call.step, call.at.site,
                         "its options are known only at run time");
      break;
    }
    std::string problem = on ? ShellLettersProblem(start.substr(1)) : "";
    bool exports = absl::StrContains(start, 'a');
    for (auto count = std::ranges::count(start, 'o');
         count > 0 && i + 1 < words.size() && !words[i + 1].MayBeOption();
         --count) {
      const shell::Value& option = words[++i];
      exports |= option.Is("allexport");
      // Without this one, bash reads {a,b} as one word.
      if ((on || option.dynamic || option.Is("braceexpand") ||
           absl::StartsWith(option.text, "interactive")) &&
          problem.empty()) {
        problem = ShellOptionProblem(option.text);
      }
    }
    if (!on && absl::StrContains(start, 'B'))
      problem = ShellOptionProblem("+B");
    if (!problem.empty()) plan_.Unreadable(call.step, call.at.site, problem);
    if (on && exports) ExportAll();
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkShopt(const Call& call) {
  const BuiltinOptions options(call.arguments(), "");
  if (options.HasAny("su") || options.uncertain) {
    for (const shell::Value& option : options.operands) {
      const std::string problem = ShellOptionProblem(option.text);
      if (!problem.empty()) plan_.Unreadable(call.step, call.at.site, problem);
      if (option.Is("allexport")) ExportAll();
    }
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkCd(const Call& call) {
  const FileAccess& files = plan_.scope().files;
  const Directories& here = call.at.directories;
  const absl::string_view name = call.words[0].text;
  const BuiltinOptions options(call.arguments(), "");
  const Words operands = options.operands;
  absl::string_view target =
      operands.empty() ? variables_.home() : operands[0].text;
  // The stack of pushd and popd is not followed.
  const bool plain =
      name != "popd" && operands.size() <= 1 && variables_.cd_plain() &&
      !target.empty() && (operands.empty() || !operands[0].dynamic) &&
      options.letters.find_first_not_of("LP") == std::string::npos &&
      (name != "pushd" || (!operands.empty() && target[0] != '+'));

  const bool physical = options.HasAny("P");
  std::vector<Directories::Entry> entries;
  // False if it is not known where that leads.
  const auto add = [&](const std::string& from, absl::string_view to) {
    const std::optional<std::string> path = files.platform().has_msys_bash
                                                ? planner_.BashPath(from, to)
                                                : std::string(to);
    if (path) AddDestinations(files, from, *path, physical, entries);
    return path.has_value();
  };
  bool known =
      plain && (here.known() || (IsAbsolute(target) && add("", target)));
  for (const Directories::Entry& from : here.entries()) {
    const absl::string_view to = target == "-" ? from.previous : target;
    known = known && !to.empty() && add(from.path, to);
  }
  const Directories there =
      known ? Directories(std::move(entries)) : Directories();
  ++moves_;
  Accumulate(line_visits_, there);
  Accumulate(visits_, there);
  // A folder that is there is seldom gone by then, and the guard sees to it.
  const bool sure = plan_.guarded() && there.known() && AllExist(files, there);
  return {there, sure ? here.Untaken() : here};
}

}  // namespace bailiff::planner
