#ifndef BAILIFF_PLANNER_RENDER_H_
#define BAILIFF_PLANNER_RENDER_H_

#include <string>

#include "bailiff/v1/plan.pb.h"

namespace bailiff {

// The plan as a tree, with each step's origin, verdict and rule. Control
// characters are escaped, so a command cannot forge its own approval prompt.
std::string RenderPlan(const v1::Plan& plan);

// For a plan that is not ALLOW: "refused: ...", the part of the tree that
// explains it, and the policy line that would allow it.
std::string RenderRefusal(const v1::Plan& plan);

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_RENDER_H_
