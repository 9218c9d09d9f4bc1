// Loose objects, packs and deltas, as a command might leave them. The input is
// compressed and indexed here, or little of it would get past those layers.

#include <fuzzer/FuzzedDataProvider.h>
#include <zlib.h>

#include <cstdint>
#include <cstdlib>
#include <map>

#include "absl/strings/escaping.h"
#include "base/temporary/temporary_folder.h"
#include "policy/files/git/git_objects.h"

namespace bailiff {
namespace {

std::string Deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
            reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), 0);
  return packed.substr(0, size);
}

std::string FourBytes(size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

std::string IndexOf(const std::map<std::string, size_t>& offsets) {
  std::string index = "\377tOc" + FourBytes(2);
  for (int first = 0; first < 256; ++first) {
    index += FourBytes(std::ranges::count_if(offsets, [&](const auto& entry) {
      return static_cast<uint8_t>(entry.first[0]) <= first;
    }));
  }
  for (const auto& [id, offset] : offsets) index += id;
  index.append(4 * offsets.size(), '\0');
  for (const auto& [id, offset] : offsets) index += FourBytes(offset);
  return index;
}

void Damage(std::string& bytes, FuzzedDataProvider& input) {
  while (input.ConsumeBool() && !bytes.empty()) {
    const auto at = input.ConsumeIntegralInRange<size_t>(0, bytes.size() - 1);
    input.ConsumeBool() ? bytes.resize(at)
                        : void(bytes[at] = input.ConsumeIntegral<char>());
  }
}

void ReadRepository(FuzzedDataProvider& input) {
  static const TemporaryFolder folder =
      TemporaryFolder::Create(Host::Current(), "bailiff-fuzz-").value();
  const size_t hash_size = input.ConsumeBool() ? 32 : 20;
  const bool damaged = input.ConsumeBool();
  std::string pack = "PACK" + FourBytes(2) + FourBytes(0);
  std::map<std::string, size_t> offsets;
  std::string content;
  std::string id;
  size_t start = 0;
  for (int left = input.ConsumeIntegralInRange(1, 6); left > 0; --left) {
    const int kind = id.empty() ? 0 : input.ConsumeIntegralInRange(0, 2);
    const std::string stored = input.ConsumeRandomLengthString(40);
    // A blob, or a delta from the one before by its distance or its hash.
    const std::string head =
        kind == 0   ? "\x30"
        : kind == 1 ? std::string{0x60, static_cast<char>(pack.size() - start)}
                    : "\x70" + id;
    const auto made = kind == 0 ? stored : ApplyGitDelta(content, stored);
    if (!made) break;
    content = *made;
    id = GitObjectId("blob", content, hash_size);
    start = pack.size();
    offsets.emplace(id, start);
    pack += head + Deflated(stored);
  }
  std::string index = IndexOf(offsets);
  // Under one name, so that the folder does not grow.
  const std::string loose_id = GitObjectId("blob", "loose", hash_size);
  const std::string loose_name =
      absl::BytesToHexString(loose_id).insert(2, "/");
  std::string loose("blob 5\0loose", 12);
  if (damaged) Damage(loose, input);
  loose = Deflated(loose);
  for (std::string* bytes : {&pack, &index, &loose}) {
    if (damaged) Damage(*bytes, input);
  }
  if (!folder.Write("objects/pack/p.pack", pack).ok() ||
      !folder.Write("objects/pack/p.idx", index).ok() ||
      !folder.Write("objects/" + loose_name, loose).ok()) {
    std::abort();
  }

  GitObjects objects(folder.path(), hash_size);
  offsets[loose_id];
  for (const auto& [wanted, offset] : offsets) {
    const auto object = objects.Read(wanted);
    if (object ? GitObjectId(object->type, object->content, hash_size) != wanted
               : !damaged) {
      std::abort();
    }
  }
}

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  bailiff::ReadRepository(input);
  return 0;
}
