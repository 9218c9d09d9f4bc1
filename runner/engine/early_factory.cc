#include "runner/engine/early_factory.h"

#include <utility>

#include "base/thread.h"

namespace bailiff {

EarlyFactory::EarlyFactory(SandboxFactory::Options options)
    : options_(std::move(options)) {
  const auto make = [this] {
    factory_ = SandboxFactory::Create(options_).value_or(nullptr);
  };
  maker_ = StartThread(make).value_or(std::thread());
}

EarlyFactory::~EarlyFactory() { Take(); }

std::unique_ptr<SandboxFactory> EarlyFactory::Take() {
  if (maker_.joinable()) maker_.join();
  return std::move(factory_);
}

}  // namespace bailiff
