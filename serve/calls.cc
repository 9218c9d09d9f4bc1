#include "serve/calls.h"

#include <algorithm>
#include <utility>

namespace bailiff::serve {

std::function<void()> Calls::Add(Label label, Work work) {
  auto call = std::make_shared<Pending>();
  call->label = std::move(label);
  call->work = std::move(work);
  const std::lock_guard lock(mutex_);
  pending_.push_back(call);
  return [this, call] { DoOnce(call); };
}

void Calls::DoOnce(const std::shared_ptr<Pending>& call) {
  if (call->taken.exchange(true)) return;
  std::exchange(call->work, nullptr)(call->stop.get_token());
  const std::lock_guard lock(mutex_);
  std::erase(pending_, call);
  removed_.notify_all();
}

size_t Calls::Cancel(const Filter& filter) {
  std::vector<std::shared_ptr<Pending>> chosen;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& call : pending_) {
      if (filter(call->label)) chosen.push_back(call);
    }
  }
  // Newest first, or a waiting call could take the thread that an older one
  // gives up, and start.
  std::for_each(chosen.rbegin(), chosen.rend(),
                [](const auto& call) { call->stop.request_stop(); });
  for (const auto& call : chosen) DoOnce(call);
  return chosen.size();
}

void Calls::Await(const Filter& filter) {
  std::unique_lock lock(mutex_);
  removed_.wait(lock, [&] {
    return std::ranges::none_of(
        pending_, [&](const auto& call) { return filter(call->label); });
  });
}

}  // namespace bailiff::serve
