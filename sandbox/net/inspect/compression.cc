#include "sandbox/net/inspect/compression.h"

namespace bailiff::net {
namespace {

constexpr size_t kMostOpenedBytes = 128 << 10;
// Added to zlib's window size.
constexpr int kWriteGzip = 16;
constexpr int kReadEither = 32;

Bytef* AsBytes(const char* text) {
  return reinterpret_cast<Bytef*>(const_cast<char*>(text));
}

}  // namespace

Rewrapper::Rewrapper(bool gzip)
    : ready_(inflateInit2(&opening_, MAX_WBITS + kReadEither) == Z_OK &&
             deflateInit2(&wrapping_, Z_NO_COMPRESSION, Z_DEFLATED,
                          MAX_WBITS + (gzip ? kWriteGzip : 0), 8,
                          Z_DEFAULT_STRATEGY) == Z_OK) {}

Rewrapper::~Rewrapper() {
  inflateEnd(&opening_);
  deflateEnd(&wrapping_);
}

absl::StatusOr<std::string> Rewrapper::Open(absl::string_view more) {
  if (!ready_) return absl::UnavailableError("zlib has no memory");
  unread_.append(more.data(), more.size());
  if (unread_.empty() && !has_more_) return "";
  std::string content(kMostOpenedBytes, '\0');
  opening_.next_in = AsBytes(unread_.data());
  opening_.avail_in = unread_.size();
  opening_.next_out = AsBytes(content.data());
  opening_.avail_out = content.size();
  const int outcome = inflate(&opening_, Z_NO_FLUSH);
  if (outcome != Z_OK && outcome != Z_BUF_ERROR && outcome != Z_STREAM_END) {
    return absl::UnavailableError("its compressed body is damaged");
  }
  unread_.erase(0, unread_.size() - opening_.avail_in);
  content.erase(content.size() - opening_.avail_out);
  is_whole_ = outcome == Z_STREAM_END;
  has_more_ = !unread_.empty() || (!is_whole_ && opening_.avail_out == 0);
  // A gzip file may have several members.
  if (is_whole_) inflateReset(&opening_);
  return content;
}

std::string Rewrapper::Wrap(absl::string_view content, bool last) {
  std::string wrapped;
  if (content.empty() && !last) return wrapped;
  wrapping_.next_in = AsBytes(content.data());
  wrapping_.avail_in = content.size();
  const size_t room = content.size() + 1024;
  do {
    wrapped.resize(wrapped.size() + room);
    wrapping_.next_out = AsBytes(&wrapped[wrapped.size() - room]);
    wrapping_.avail_out = room;
    deflate(&wrapping_, last ? Z_FINISH : Z_SYNC_FLUSH);
    wrapped.erase(wrapped.size() - wrapping_.avail_out);
  } while (wrapping_.avail_out == 0);
  return wrapped;
}

}  // namespace bailiff::net
