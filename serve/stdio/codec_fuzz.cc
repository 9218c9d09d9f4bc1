#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/json/value.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {
namespace {

// Whatever came in, what goes back must be one line of JSON.
void EchoAsJson(const std::optional<Delivery>& delivery) {
  if (!delivery) return;
  const std::unique_ptr<Codec> codec = MakeJsonRpcCodec();
  for (const Incoming& message : delivery->messages) {
    const MessageId id = message.id.value_or(MessageId());
    std::string line;
    if (const auto* call = std::get_if<Call>(&message.content)) {
      line = codec->Result(id, *call->request);
    } else if (const auto* error =
                   std::get_if<v1::CallError>(&message.content)) {
      line = codec->Error(id, *error);
    } else {
      continue;
    }
    json::Value document;
    if (absl::IsInvalidArgument(json::Parse(line, document)) ||
        line.find('\n') != line.size() - 1) {
      std::abort();
    }
  }
}

}  // namespace
}  // namespace bailiff::serve

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace serve = bailiff::serve;
  for (const auto make : {serve::MakeJsonRpcCodec, serve::MakeFrameCodec}) {
    const std::unique_ptr<serve::Codec> codec = make();
    absl::string_view input(reinterpret_cast<const char*>(data), size);
    while (!input.empty()) serve::EchoAsJson(codec->Decode(input));
    serve::EchoAsJson(codec->Finish());
  }
  return 0;
}
