#include "services/jobs/store/database.h"

#include <sqlite3.h>

#include <system_error>

#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::jobs {
namespace {

constexpr int kLockWaitMs = 30'000;

void Bind(sqlite3_stmt* statement, int index, const Database::Value& value) {
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    sqlite3_bind_blob64(statement, index, bytes->data(), bytes->size(),
                        SQLITE_STATIC);
  } else {
    sqlite3_bind_int64(statement, index, std::get<int64_t>(value));
  }
}

Database::Cell CellAt(sqlite3_stmt* statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
    return {.number = sqlite3_column_int64(statement, column)};
  }
  const auto* bytes =
      static_cast<const char*>(sqlite3_column_blob(statement, column));
  if (bytes == nullptr) return {};
  return {.bytes = std::string(bytes, sqlite3_column_bytes(statement, column))};
}

}  // namespace

void Database::Closer::operator()(sqlite3* connection) const {
  sqlite3_close(connection);
}

absl::StatusOr<Database> Database::Open(const std::string& path) {
  Database database;
  database.path_ = path;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(PathForUser(path).c_str(), &connection,
                                   SQLITE_OPEN_READWRITE, nullptr);
  database.connection_.reset(connection);
  if (code != SQLITE_OK) return database.Error(code);
  sqlite3_busy_timeout(connection, kLockWaitMs);
  // A rollback journal, unlike a write-ahead log, lets a full disk be read, and
  // one that persists has room for the removals that free some of it.
  RETURN_IF_ERROR(database.Execute(
      "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL;"
      "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"));
  return database;
}

absl::StatusOr<Database::Rows> Database::Query(
    const char* sql, const std::vector<Value>& values) {
  sqlite3_stmt* statement = nullptr;
  int code =
      sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(
      statement, sqlite3_finalize);
  if (code != SQLITE_OK) return Error(code);
  int index = 0;
  for (const Value& value : values) Bind(statement, ++index, value);
  Rows rows;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<Cell>& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      row.push_back(CellAt(statement, column));
    }
  }
  if (code != SQLITE_DONE) return Error(code);
  return rows;
}

absl::Status Database::Execute(const char* sql) {
  const int code =
      sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? absl::OkStatus() : Error(code);
}

absl::Status Database::Transact(const std::function<absl::Status()>& body) {
  RETURN_IF_ERROR(Execute("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Execute("COMMIT");
  // After some errors SQLite has rolled back already, and this fails.
  if (!status.ok()) Execute("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Database::Damaged(absl::string_view how) const {
  return absl::DataLossError(absl::StrCat(
      "the job store ", path_, " is damaged (", how,
      "), and has been left as it is: restore it, or move it away to start "
      "with no records"));
}

absl::Status Database::Error(int code) const {
  std::string cause = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return Damaged(cause);
  const int system_error = sqlite3_system_errno(connection_.get());
  if (code == SQLITE_FULL) {
    cause = "the disk is full";
  } else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) &&
             system_error != 0) {
    cause += ": " + std::system_category().message(system_error);
  }
  return absl::UnavailableError(
      absl::StrCat("cannot use the job store ", path_, ": ", cause));
}

}  // namespace bailiff::jobs
