#ifndef BAILIFF_POLICY_RULES_REFUSAL_H_
#define BAILIFF_POLICY_RULES_REFUSAL_H_

#include "absl/strings/string_view.h"
#include "bailiff/v1/plan.pb.h"
#include "base/utf8.h"

namespace bailiff {

// The texts may hold any bytes.
inline v1::Refusal MakeRefusal(v1::Reason reason, absl::string_view message,
                               absl::string_view suggestion = "") {
  v1::Refusal refusal;
  refusal.set_reason(reason);
  refusal.set_message(ToValidUtf8(message));
  refusal.set_suggestion(ToValidUtf8(suggestion));
  return refusal;
}

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_REFUSAL_H_
