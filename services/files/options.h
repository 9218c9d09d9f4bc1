#ifndef BAILIFF_SERVICES_FILES_OPTIONS_H_
#define BAILIFF_SERVICES_FILES_OPTIONS_H_

#include <string>

#include "bailiff/files.h"
#include "bailiff/runner.h"

namespace bailiff {

class Engine;

struct Files::Options {
  // Must outlive this.
  Engine* engine = nullptr;
  // Whose searches this sees.
  std::string owner_key;
  ApprovalCallback approve;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_FILES_OPTIONS_H_
