#ifndef BAILIFF_RUNNER_WORKSPACE_CHANGES_CHANGE_JUDGE_H_
#define BAILIFF_RUNNER_WORKSPACE_CHANGES_CHANGE_JUDGE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bailiff/v1/result.pb.h"
#include "base/fragments/fragments.h"
#include "policy/files/changes/change_rules.h"
#include "runner/workspace/changes/held_batch.h"
#include "runner/workspace/changes/records.h"
#include "runner/workspace/changes/regrouping.h"
#include "runner/workspace/mask_index.h"
#include "runner/workspace/snapshot.h"
#include "sandbox/spec.pb.h"

namespace bailiff::workspace {

// Answers one run's broker: it asks the rules, and makes the changes to
// protected files itself, so that each gets a fresh inode with content that was
// judged. Used from one thread.
class ChangeJudge {
 public:
  // `files` has the run's own grants, and `start` is from `index`.
  ChangeJudge(FileAccess files, MaskIndex& index,
              std::shared_ptr<const MaskSet> start);
  ChangeJudge(const ChangeJudge&) = delete;
  ChangeJudge& operator=(const ChangeJudge&) = delete;

  // What the broker has to ask about, less what earlier calls gave.
  internal::FileWatch TakeWatch();
  // Takes in what the search has found since.
  absl::Status CatchUp();

  // `content` leads to the question's file, if it has one.
  internal::FileAnswer Answer(const internal::FileQuestion& question,
                              const std::string& content);

  // All that has been held, if the paths are not those that it last gave.
  std::optional<std::vector<v1::Quarantined>> TakeHeldNews();

  // Adds what has been held and refused since the last call. Unless the
  // processes are `at_rest`, a removal may yet get its new file.
  void Report(v1::RunResult& result, bool at_rest);

 private:
  using Question = internal::FileQuestion;
  using Action = internal::FileAnswer::Action;

  struct Draft {
    // Empty once the command has removed it.
    std::string path;
    std::string caller;
    // What it began as, unless the file was to be emptied.
    std::optional<Content> opened;
    bool appends = false;
  };

  // In change_judge.cc.
  void Watch(const std::string& fragment, bool reads);
  void WatchReferences();
  Action Dispatch(const Question& question, const std::string& content,
                  internal::FileAnswer& answer);
  void ForgetDecided(const Question& question);
  bool IsStillGranted(const std::string& path) const;
  ChangeRules rules() { return {files_, *found_, records_.ledger()}; }
  Regrouping Regroup(const ChangeRules& rules);
  bool CallerIs(absl::string_view programs) const;
  Action Refuse(const std::string& path, const PathRole& role,
                absl::string_view why, bool write = true);
  Action Fail(const std::string& path, const absl::Status& error);

  // In judge_reads.cc.
  Action Read(const Question& question, const std::string& content,
              internal::FileAnswer& answer);
  Action ReadHidden(const Question& question, const PathRole& role,
                    bool regular, internal::FileAnswer& answer);
  std::string AsShown(const std::string& path, const PathRole& role,
                      const Content& content);

  // In judge_writes.cc.
  std::optional<Action> RefuseAnyChange(const std::string& path,
                                        const PathRole& role);
  bool NeedsContent(const std::string& path, const PathRole& role);
  Action Write(const Question& question, internal::FileAnswer& answer);
  Action MakeLock(const Question& question, const PathRole& role);
  bool IsOwnLock(const std::string& path) const;
  Action Closed(const Question& question, const std::string& content);
  bool TakeInOthersChanges(const Draft& draft, const PathRole& role,
                           Content& after);
  Action Put(const std::string& path, Content after);
  Action Hold(const std::string& path, const PathRole& role,
              const Content& content, const std::string& why);
  std::optional<Content> TakeHeld(const std::string& path);
  Action PrepareFor(const std::string& path, const PathRole& role,
                    const Content& after);
  Action SetMetadata(const Question& question);

  // In judge_names.cc.
  Action Make(const Question& question);
  Action MoveOrLink(const Question& question, const std::string& content);
  Action MoveOneWay(const Question& question, const std::string& content);
  Action MoveFolder(const Question& question);
  Action MoveUnmade(const Question& question);
  Action Place(const Question& question, const PathRole& from_role,
               const std::string& content);
  Action Remove(const std::string& path);
  void VouchBeforeRemoving(const std::string& path);
  void MarkIndex(const Question& question);
  bool IsTaken(const std::string& path) const;

  const FileAccess files_;
  MaskIndex& index_;
  std::shared_ptr<const Snapshot> found_;
  Records records_{files_};
  HeldBatch batch_{files_};

  std::set<std::string> fragments_;
  Fragments watched_;
  internal::FileWatch untold_;

  // Of the question that is being answered.
  std::string caller_;
  std::map<uint64_t, Draft> drafts_;
  // Each is open, so that its inode is not given to another.
  std::map<std::string, Handle> locks_;
  // Removals that have been reported as done, and why each is not. Git removes
  // a file before it writes the new one, and the two are judged together.
  std::map<std::string, v1::Violation> pending_;
  // One that passed by itself. It is undone if the new file is held.
  std::pair<std::string, Content> last_removed_;
  std::map<std::string, Content> held_;
  std::map<std::string, v1::Quarantined> reports_;
  std::vector<std::string> told_held_;
  size_t held_bytes_ = 0;
  // Symlinks that stand where one is held, until git has written its index.
  std::set<std::string> placeholders_;
  std::set<std::string> vouched_;
  std::set<std::string> cut_steps_;
  std::vector<v1::Violation> violations_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_CHANGES_CHANGE_JUDGE_H_
