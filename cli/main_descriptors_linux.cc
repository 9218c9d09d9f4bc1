// Before main, protobuf would parse and index every .proto file that the
// program has, which takes a fifth of its start. It does the same for any one
// when its descriptor is first asked for, so the linker puts this in the place
// of the early call. Only a lookup by name would miss it, and there is none.

extern "C" void SkipEarlyDescriptors(void*, const void*) __asm__(
    "__wrap__ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_"
    "15DescriptorTableE");

extern "C" void SkipEarlyDescriptors(void*, const void*) {}
