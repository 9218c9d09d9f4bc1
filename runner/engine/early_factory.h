#ifndef BAILIFF_RUNNER_ENGINE_EARLY_FACTORY_H_
#define BAILIFF_RUNNER_ENGINE_EARLY_FACTORY_H_

#include <latch>
#include <memory>
#include <thread>

#include "sandbox/sandbox.h"

namespace bailiff {

// Makes a sandbox factory on a thread of its own. That takes about as long as
// finding the policy's paths and searching a small workspace.
class EarlyFactory {
 public:
  explicit EarlyFactory(SandboxFactory::Options options);
  ~EarlyFactory();

  // Waits for it. Null after a failure, and from the second call on.
  std::unique_ptr<SandboxFactory> Take();

  const SandboxFactory::Options& options() const { return options_; }

 private:
  const SandboxFactory::Options options_;
  std::unique_ptr<SandboxFactory> factory_;
  std::latch placed_{1};
  std::thread maker_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_EARLY_FACTORY_H_
