#include "bailiff/bailiff.h"

#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "base/json/print.h"
#include "base/version.h"
#include "serve/c/embedded_service.h"
#include "serve/errors.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {
namespace {

// A call's end, before it is put in either format.
struct Outcome {
  static Outcome Of(const absl::Status& status) {
    return {.error = ToCallError(status)};
  }

  int Status() const {
    constexpr int kLastCode =
        static_cast<int>(absl::StatusCode::kUnauthenticated);
    if (result != nullptr) return 0;
    for (int code = 1; code <= kLastCode; ++code) {
      if (absl::StatusCodeToString(static_cast<absl::StatusCode>(code)) ==
          error.data().status()) {
        return code;
      }
    }
    return static_cast<int>(absl::StatusCode::kUnknown);
  }

  std::unique_ptr<google::protobuf::Message> result;
  v1::CallError error;
};

void HandOver(const std::string& bytes, char** to) {
  if (to == nullptr) return;
  *to = static_cast<char*>(std::malloc(bytes.size() + 1));
  if (*to == nullptr) throw std::bad_alloc();
  std::memcpy(*to, bytes.c_str(), bytes.size() + 1);
}

// No exception reaches the host. `*reply` is then NULL.
template <typename Work>
int AtBoundary(char** reply, const Work& work) {
  if (reply != nullptr) *reply = nullptr;
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return static_cast<int>(absl::StatusCode::kResourceExhausted);
  } catch (const std::exception&) {
    return static_cast<int>(absl::StatusCode::kInternal);
  }
}

Incoming Faulty(const absl::Status& why) {
  return {.content = ToCallError(why)};
}

Incoming ReadCall(const char* id, const char* method, const char* request) {
  JsonRpcMessage message{.method = method == nullptr ? "" : method};
  if (id != nullptr) message.id = MessageId{MessageId::kString, id};
  if (request == nullptr) return ReadJsonMessage(std::move(message));
  const absl::string_view text(request, strnlen(request, kMaxRequestBytes + 1));
  if (text.size() > kMaxRequestBytes) return Faulty(RequestTooLarge());
  const absl::Status status = json::Parse(text, message.body);
  return status.ok() ? ReadJsonMessage(std::move(message)) : Faulty(status);
}

Outcome Perform(bailiff_service* service, Incoming incoming) {
  if (auto* error = std::get_if<v1::CallError>(&incoming.content)) {
    return {.error = std::move(*error)};
  }
  Call* call = std::get_if<Call>(&incoming.content);
  if (service == nullptr || call == nullptr) {
    return Outcome::Of(
        absl::InvalidArgumentError("a call needs a service and a method"));
  }
  Answer answer = service->Call(std::move(*call));
  if (!answer.ok()) return Outcome::Of(answer.status());
  return {.result = *std::move(answer)};
}

int ReplyInJson(const Outcome& outcome, char** reply) {
  HandOver(outcome.result != nullptr ? json::Print(*outcome.result)
                                     : json::Print(outcome.error),
           reply);
  return outcome.Status();
}

}  // namespace

extern "C" {

const char* bailiff_version() { return kVersion; }

int bailiff_open(const char* options, bailiff_on_notice on_notice,
                 bailiff_on_approval on_approval, void* context,
                 bailiff_service** service, char** error) {
  return AtBoundary(error, [&] {
    if (service == nullptr) {
      return ReplyInJson(
          Outcome::Of(absl::InvalidArgumentError("`service` is NULL")), error);
    }
    *service = nullptr;
    auto opened =
        bailiff_service::Open(options, on_notice, on_approval, context);
    if (!opened.ok()) return ReplyInJson(Outcome::Of(opened.status()), error);
    *service = opened->release();
    return 0;
  });
}

void bailiff_set_on_credential(bailiff_service* service,
                               bailiff_on_credential on_credential) {
  if (service != nullptr) service->callbacks().SetOnCredential(on_credential);
}

int bailiff_call(bailiff_service* service, const char* id, const char* method,
                 const char* request, char** reply) {
  return AtBoundary(reply, [&] {
    return ReplyInJson(Perform(service, ReadCall(id, method, request)), reply);
  });
}

int bailiff_call_frame(bailiff_service* service, const void* frame, size_t size,
                       char** reply, size_t* reply_size) {
  if (reply_size != nullptr) *reply_size = 0;
  return AtBoundary(reply, [&] {
    std::string bytes;
    const bool fits = size <= kMaxRequestBytes;
    if (fits && frame != nullptr)
      bytes.assign(static_cast<const char*>(frame), size);
    Incoming incoming = fits ? ReadFrame(bytes) : Faulty(RequestTooLarge());
    v1::Frame answer;
    if (incoming.id && incoming.id->form != MessageId::kNull) {
      answer.set_id(incoming.id->text);
    }
    const Outcome outcome = Perform(service, std::move(incoming));
    if (outcome.result != nullptr) {
      outcome.result->SerializeToString(answer.mutable_result());
    } else {
      *answer.mutable_error() = outcome.error;
    }
    answer.SerializeToString(&bytes);
    HandOver(bytes, reply);
    if (reply_size != nullptr) *reply_size = bytes.size();
    return outcome.Status();
  });
}

int bailiff_cancel(bailiff_service* service, const char* id) {
  int cancelled = 0;
  if (service == nullptr || id == nullptr) return cancelled;
  AtBoundary(nullptr, [&] {
    const auto request = std::make_shared<v1::CancelRequest>();
    request->set_call_id(id);
    const Answer answer =
        service->Call({.method = *FindMethod("Cancel"), .request = request});
    if (answer.ok()) {
      cancelled = static_cast<const v1::CancelResponse&>(**answer).cancelled();
    }
    return 0;
  });
  return cancelled;
}

void bailiff_close(bailiff_service* service) { delete service; }

void bailiff_free(char* reply) { std::free(reply); }

}  // extern "C"

}  // namespace bailiff::serve
