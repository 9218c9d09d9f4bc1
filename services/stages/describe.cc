#include "services/stages/describe.h"

#include <utility>

#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/diff/masked_diff.h"

namespace bailiff::stage {
namespace {

v1::StagedFile DescribeFile(const Entry& entry) {
  v1::StagedFile file;
  file.set_type(entry.type());
  file.set_mode(entry.mode());
  if (IsRegular(entry)) file.set_size(entry.size());
  return file;
}

diff::Side SideOf(const LayerFolder& tree, const std::string& path,
                  const Entry& entry) {
  if (entry.type() == v1::StagedFile::SYMLINK) {
    ASSIGN_OR_RETURN(const std::string text,
                     tree.Read(path, diff::kLargestDiffedFile));
    return diff::SideOfSymlink(text);
  }
  if (!IsRegular(entry)) return "";
  if (entry.size() > diff::kLargestDiffedFile) return diff::SideTooLarge();
  absl::StatusOr<std::string> text = tree.Read(path, diff::kLargestDiffedFile);
  if (absl::IsNotFound(text.status())) return "";
  return text.ok() ? diff::SideOfFile(*std::move(text)) : text;
}

}  // namespace

v1::StagedChange Describer::Describe(const Change& change,
                                     const Standing& standing) const {
  v1::StagedChange described;
  described.set_kind(v1::StagedChange::CHANGED);
  if (Exists(change.before())) {
    *described.mutable_before() = DescribeFile(change.before());
  } else {
    described.set_kind(v1::StagedChange::ADDED);
  }
  if (Exists(change.after())) {
    *described.mutable_after() = DescribeFile(change.after());
  } else {
    described.set_kind(v1::StagedChange::DELETED);
  }
  described.set_path(ToValidUtf8(RelativeTo(layers.PathOf(change), workspace)));
  described.set_refusal(ToValidUtf8(standing.refusal));
  described.set_conflict(ToValidUtf8(standing.conflict));
  redactor.MaskFields(described);
  return described;
}

std::string Describer::DiffOf(const Change& change) const {
  const OpenLayer& layer = layers.Of(change);
  return diff::MaskedDiff(redactor,
                          SideOf(layer.lower, change.path(), change.before()),
                          SideOf(layer.upper, change.path(), change.after()));
}

}  // namespace bailiff::stage
