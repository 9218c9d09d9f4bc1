#include "google/protobuf/descriptor.h"
#include "gtest/gtest.h"

namespace bailiff {
namespace {

// Protobuf aborts before any test if a name is registered twice.
TEST(AHostsProtos, LiveBesideBailiffs) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  for (const char* name : {"proto/request.proto", "sandbox/spec.proto"}) {
    ASSERT_NE(pool.FindFileByName(name), nullptr) << name;
    EXPECT_EQ(pool.FindFileByName(name)->message_type_count(), 0) << name;
  }
  EXPECT_EQ(pool.FindMessageTypeByName("bailiff.v1.RunRequest")->file()->name(),
            "bailiff/v1/request.proto");
}

}  // namespace
}  // namespace bailiff
