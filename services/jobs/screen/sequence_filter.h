#ifndef BAILIFF_SERVICES_JOBS_SCREEN_SEQUENCE_FILTER_H_
#define BAILIFF_SERVICES_JOBS_SCREEN_SEQUENCE_FILTER_H_

#include <functional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "runner/text/plain_text.h"

namespace bailiff::jobs {

// Stands between a command and libvterm, which overruns its buffers or loops on
// some input: many arguments, a repeat of nothing, a C1 control as text. Only
// listed sequences pass, each spelled anew with at most two short numbers.
class SequenceFilter final : public EscapeReader {
 public:
  // Gets one control, one sequence, one character outside ASCII, or a short run
  // of ASCII text.
  using Sink = std::function<void(absl::string_view)>;

  explicit SequenceFilter(Sink sink) : sink_(std::move(sink)) {}

  void Write(absl::string_view bytes);

 private:
  void OnCharacter(absl::string_view character) override;
  void OnSequence(absl::string_view sequence) override;
  void OnControlSequence(absl::string_view arguments, char command);
  void Pass(absl::string_view unit);
  void PassText();

  const Sink sink_;
  std::string text_;
  std::string last_character_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_SCREEN_SEQUENCE_FILTER_H_
