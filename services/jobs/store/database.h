#ifndef BAILIFF_SERVICES_JOBS_STORE_DATABASE_H_
#define BAILIFF_SERVICES_JOBS_STORE_DATABASE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct sqlite3;

namespace bailiff::jobs {

// A connection to SQLite whose errors say what a user can do about them. For
// one thread at a time.
class Database {
 public:
  // Strings are bound as blobs, which compare byte by byte.
  using Value = std::variant<int64_t, std::string>;
  struct Cell {
    int64_t number = 0;
    std::string bytes;
  };
  using Rows = std::vector<std::vector<Cell>>;

  static absl::StatusOr<Database> Open(const std::string& path);

  // One statement.
  absl::StatusOr<Rows> Query(const char* sql,
                             const std::vector<Value>& values = {});
  // Any number of statements.
  absl::Status Execute(const char* sql);
  // Holds the write lock over `body`, and undoes its work if it fails.
  absl::Status Transact(const std::function<absl::Status()>& body);

  absl::Status Damaged(absl::string_view how) const;
  const std::string& path() const { return path_; }

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
  };

  absl::Status Error(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, Closer> connection_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_STORE_DATABASE_H_
