#include "serve/subscriptions.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "serve/errors.h"

namespace bailiff::serve {

absl::StatusOr<std::string> Subscriptions::Add(
    Jobs& jobs, const v1::SubscribeRequest& request,
    const std::shared_ptr<Client>& client, const std::string& call_id,
    std::stop_token stop) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_,
                [](const auto& entry) { return entry.second.ended.load(); });
  if (entries_.size() >= kMaxSubscriptions) {
    return absl::ResourceExhaustedError(
        absl::StrCat("there are ", kMaxSubscriptions,
                     " subscriptions already; end one with Unsubscribe"));
  }
  const std::string id = absl::StrCat("subscription-", ++last_id_);
  const auto forward = [client, call_id, id](const v1::JobEvent& event) {
    v1::JobEventNotice notice;
    notice.set_call_id(call_id);
    notice.set_subscription_id(id);
    *notice.mutable_event() = event;
    return client->Notify("OnJobEvent", notice);
  };
  ASSIGN_OR_RETURN(std::unique_ptr<Subscription> subscription,
                   jobs.Subscribe(request, forward, std::move(stop)));
  Entry& entry = entries_[id];
  absl::StatusOr<std::thread> keeper =
      StartThread([subscription = std::move(subscription), client, call_id, id,
                   &ended = entry.ended, removed = entry.removed.get_token()] {
        const absl::Status status = subscription->Wait(removed);
        if (removed.stop_requested()) return;
        v1::SubscriptionEndNotice notice;
        notice.set_call_id(call_id);
        notice.set_subscription_id(id);
        if (!status.ok()) *notice.mutable_error() = ToCallError(status);
        client->Notify("OnSubscriptionEnd", notice).IgnoreError();
        ended = true;
      });
  if (!keeper.ok()) {
    entries_.erase(id);
    return keeper.status();
  }
  entry.keeper = *std::move(keeper);
  return id;
}

void Subscriptions::Remove(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.extract(id);
  // Its thread is joined with the lock released.
  lock.unlock();
}

}  // namespace bailiff::serve
