#ifndef BAILIFF_PLANNER_REDIRECTIONS_H_
#define BAILIFF_PLANNER_REDIRECTIONS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/plan_builder.h"

namespace bailiff::planner {

// Judges the files and sockets that redirections open, as the sandbox would.
class RedirectionJudge {
 public:
  struct Opening {
    StepId step = kNoStep;
    // Absolute. One for each folder that the shell may be in.
    std::vector<std::string> paths;
    bool reads = false;
    bool writes = false;
  };

  explicit RedirectionJudge(PlanBuilder& plan) : plan_(plan) {}

  void JudgeFile(Opening opening);
  // Judges bash's /dev/tcp/HOST/PORT or /dev/udp/HOST/PORT. False if `target`
  // is neither.
  bool JudgeSocket(StepId step, absl::string_view target);

  // Refuses what the grants of the plan's rules do not allow either.
  void Finish();

 private:
  PlanBuilder& plan_;
  std::vector<Opening> files_;
  std::vector<std::pair<StepId, std::string>> hosts_;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_REDIRECTIONS_H_
