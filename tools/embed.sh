#!/bin/sh
# usage: embed.sh FUNCTION FILE HEADER SOURCE
set -eu
function=$1 file=$2 header=$3 source=$4

cat > "$header" <<END
#pragma once
#include "absl/strings/string_view.h"
namespace bailiff { absl::string_view $function(); }
END

# The digest makes the source change with the file: the compiler does not report what .incbin reads.
cat > "$source" <<END
// $(sha256sum < "$file")
#include "absl/strings/string_view.h"
#define CONTENT ".balign 64\nbailiff_${function}_begin: .incbin \"$file\"\nbailiff_${function}_end:\n"
#ifdef _WIN32
#pragma GCC diagnostic ignored "-Wattributes"
asm(".section .rdata,\"dr\"\n" CONTENT ".text");
#else
asm(".pushsection .rodata\n" CONTENT ".popsection");
#endif
extern "C" [[gnu::visibility("hidden")]] const char bailiff_${function}_begin[], bailiff_${function}_end[];
namespace bailiff {
absl::string_view $function() {
  return {bailiff_${function}_begin, static_cast<size_t>(&bailiff_${function}_end[0] - &bailiff_${function}_begin[0])};
}
}
END
