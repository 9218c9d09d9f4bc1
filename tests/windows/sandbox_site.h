#ifndef BAILIFF_TESTS_WINDOWS_SANDBOX_SITE_H_
#define BAILIFF_TESTS_WINDOWS_SANDBOX_SITE_H_

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "sandbox/sandbox.h"
#include "tests/windows/site.h"

namespace bailiff::win32 {

// Runs probe.exe through the back end alone, with "ws" writable.
class BackEndTest : public WindowsTest {
 protected:
  BackEndTest() { Grant(internal::Grant::WRITE, "ws"); }

  void Grant(internal::Grant::Kind kind, absl::string_view name) {
    internal::Grant& grant = *spec_.add_grants();
    grant.set_kind(kind);
    grant.set_path(At(name));
    grant.set_source(At(name));
  }
  void Protect(absl::string_view name) {
    spec_.add_masks()->set_path(At(name));
  }

  std::unique_ptr<SandboxFactory> Factory(v1::Level level) const {
    return SandboxFactory::Create({.level = level, .temp_parent = At("tmp")})
        .value();
  }

  internal::CommandSpec Probe(const std::string& operands) const {
    internal::CommandSpec command;
    command.set_program(Bundled("probe.exe"));
    command.set_command_line("probe " + operands);
    command.set_working_directory(At("ws"));
    wchar_t root[MAX_PATH];
    GetWindowsDirectoryW(root, MAX_PATH);
    command.add_environment("SYSTEMROOT=" + Narrow(root));
    return command;
  }

  // `on_event` comes after the event's output has been added to the result.
  using Onlooker = std::function<void(Sandbox::Event&, const v1::RunResult&)>;

  static v1::RunResult Finish(Sandbox& sandbox, internal::CommandSpec command,
                              Input input = NoInput{},
                              const Onlooker& on_event = {}) {
    v1::RunResult result;
    const absl::Status started =
        sandbox.Start(std::move(command), std::move(input));
    EXPECT_OK(started);
    const absl::Time deadline = SteadyNow() + absl::Minutes(1);
    while (started.ok() && SteadyNow() < deadline) {
      Sandbox::Event event = sandbox.Next({.deadline = deadline}).value();
      if (const auto* output = std::get_if<Sandbox::Output>(&event)) {
        absl::StrAppend(
            (output->stream == v1::STDOUT ? result.mutable_standard_output()
                                          : result.mutable_standard_error())
                ->mutable_data(),
            output->bytes);
      } else if (const auto* failed =
                     std::get_if<Sandbox::LaunchFailed>(&event)) {
        result.set_reason(failed->reason);
        result.set_message(failed->message);
      } else if (const auto* ended = std::get_if<Sandbox::Ended>(&event)) {
        result.MergeFrom(ended->result);
      } else if (std::holds_alternative<Sandbox::Drained>(event)) {
        return result;
      }
      if (on_event) on_event(event, result);
    }
    ADD_FAILURE() << "no end, after " << result.standard_output().data();
    return result;
  }

  std::unique_ptr<Sandbox> Prepare() {
    if (factory_ == nullptr) factory_ = Factory(v1::NONE);
    return factory_->Prepare(spec_, false).value();
  }
  v1::RunResult Try(const std::string& operands, Input input = NoInput{}) {
    return Finish(*Prepare(), Probe(operands), std::move(input));
  }

  internal::SandboxSpec spec_;
  // At NONE, unless a test sets another.
  std::unique_ptr<SandboxFactory> factory_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_TESTS_WINDOWS_SANDBOX_SITE_H_
