# A store as version 1 wrote it. Every release must open it, so it never changes.
filegroup(
    name = "v1_store",
    testonly = True,
    srcs = glob(["v1/**"]),
    visibility = ["//tests/jobs:__pkg__"],
)
