#include "runner/engine/early_factory.h"

#include <utility>

#include "base/processor.h"
#include "base/thread.h"

namespace bailiff {

EarlyFactory::EarlyFactory(SandboxFactory::Options options)
    : options_(std::move(options)) {
  const auto make = [this] {
    placed_.wait();
    factory_ = SandboxFactory::Create(options_).value_or(nullptr);
  };
  maker_ = StartThread(make).value_or(std::thread());
  if (maker_.joinable()) MoveToAnotherProcessor(maker_);
  placed_.count_down();
}

EarlyFactory::~EarlyFactory() { Take(); }

std::unique_ptr<SandboxFactory> EarlyFactory::Take() {
  if (maker_.joinable()) maker_.join();
  return std::move(factory_);
}

}  // namespace bailiff
