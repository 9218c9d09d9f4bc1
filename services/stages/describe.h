#ifndef BAILIFF_SERVICES_STAGES_DESCRIBE_H_
#define BAILIFF_SERVICES_STAGES_DESCRIBE_H_

#include <string>

#include "bailiff/v1/stage.pb.h"
#include "runner/redact/redactor.h"
#include "services/stages/layers.h"
#include "services/stages/review.h"

namespace bailiff::stage {

v1::StagedChange::Kind KindOf(const Change& change);

// Puts a stage's changes as the host sees them.
struct Describer {
  v1::StagedChange Describe(const Change& change,
                            const Standing& standing) const;
  // It reads the host's file, so the change must not be a refused one.
  std::string DiffOf(const Change& change) const;

  const Layers& layers;
  const std::string& workspace;
  const Redactor& redactor;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_DESCRIBE_H_
