#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "bailiff/jobs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/store/database.h"
#include "services/jobs/store/stores.h"

namespace bailiff {
namespace {

using jobs::Database;

constexpr int64_t kSchemaVersion = 1;

// `record` is the whole JobRecord, and the other columns are there to be
// searched. Triggers keep the totals, so that no list has to count.
constexpr char kSchema[] = R"sql(
  CREATE TABLE jobs (
    owner BLOB NOT NULL,
    id BLOB NOT NULL,
    request_id BLOB NOT NULL,
    revision INTEGER NOT NULL,
    state INTEGER NOT NULL,
    live INTEGER NOT NULL,
    created_us INTEGER NOT NULL,
    ended_us INTEGER NOT NULL,
    output_bytes INTEGER NOT NULL,
    record BLOB NOT NULL,
    UNIQUE (owner, id));
  CREATE UNIQUE INDEX by_request ON jobs (owner, request_id)
    WHERE request_id <> x'';
  CREATE INDEX by_creation ON jobs (owner, created_us, id);
  CREATE INDEX live_by_creation ON jobs (owner, created_us, id) WHERE live = 1;
  CREATE INDEX finished_by_end ON jobs (owner, ended_us, id) WHERE live = 0;

  CREATE TABLE totals (
    owner BLOB NOT NULL,
    state INTEGER NOT NULL,
    live INTEGER NOT NULL,
    count INTEGER NOT NULL,
    output_bytes INTEGER NOT NULL,
    PRIMARY KEY (owner, state)) WITHOUT ROWID;
  CREATE TRIGGER count_in AFTER INSERT ON jobs BEGIN
    INSERT INTO totals
      VALUES (new.owner, new.state, new.live, 1, new.output_bytes)
      ON CONFLICT (owner, state) DO UPDATE
      SET count = count + 1, output_bytes = output_bytes + new.output_bytes;
  END;
  CREATE TRIGGER count_out AFTER DELETE ON jobs BEGIN
    UPDATE totals
      SET count = count - 1, output_bytes = output_bytes - old.output_bytes
      WHERE owner = old.owner AND state = old.state;
    DELETE FROM totals WHERE owner = old.owner AND count = 0;
  END;
  PRAGMA user_version = 1;
)sql";

absl::StatusOr<int64_t> SchemaVersion(Database& database) {
  ASSIGN_OR_RETURN(const auto rows, database.Query("PRAGMA user_version"));
  const int64_t version = rows[0][0].number;
  if (version <= kSchemaVersion) return version;
  return absl::FailedPreconditionError(
      absl::StrCat("the job store ", database.path(), " has version ", version,
                   ", and this Bailiff reads up to version ", kSchemaVersion,
                   ": use the newer Bailiff that wrote it"));
}

absl::Status EnsureSchema(Database& database, bool had_schema) {
  ASSIGN_OR_RETURN(const int64_t version, SchemaVersion(database));
  if (version == kSchemaVersion) return absl::OkStatus();
  if (had_schema) return database.Damaged("it has been emptied");
  return database.Transact([&]() -> absl::Status {
    // Another process may have come first.
    ASSIGN_OR_RETURN(const int64_t locked_version, SchemaVersion(database));
    return locked_version == kSchemaVersion ? absl::OkStatus()
                                            : database.Execute(kSchema);
  });
}

class SqliteStore : public JobStore {
 public:
  explicit SqliteStore(Database database) : database_(std::move(database)) {}

  absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                       uint64_t max_live) override {
    absl::StatusOr<v1::JobRecord> kept;
    RETURN_IF_ERROR(Write([&]() -> absl::Status {
      kept = SelectRequest(record.owner(), record.job().request_id());
      if (!absl::IsNotFound(kept.status())) return kept.status();
      ASSIGN_OR_RETURN(
          const auto live,
          database_.Query(
              "SELECT sum(count) FROM totals WHERE owner = ? AND live = 1",
              {record.owner()}));
      if (std::cmp_greater_equal(live[0][0].number, max_live)) {
        return jobs::TooManyLive();
      }
      kept = record;
      return Add(record);
    }));
    return kept;
  }

  absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                    const std::string& id) override {
    const std::lock_guard lock(mutex_);
    return SelectOne("SELECT record FROM jobs WHERE owner = ? AND id = ?",
                     {owner, id});
  }

  absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) override {
    const std::lock_guard lock(mutex_);
    return SelectRequest(owner, request_id);
  }

  absl::Status Update(const v1::JobRecord& record) override {
    return Write([&]() -> absl::Status {
      ASSIGN_OR_RETURN(
          const auto replaced,
          database_.Query("DELETE FROM jobs WHERE owner = ? AND id = ? AND "
                          "revision = ? RETURNING id",
                          {record.owner(), record.job().id(),
                           static_cast<int64_t>(record.revision() - 1)}));
      return replaced.empty() ? jobs::StaleRevision() : Add(record);
    });
  }

  absl::Status Remove(const std::string& owner,
                      const std::string& id) override {
    return Write([&] {
      return database_
          .Query("DELETE FROM jobs WHERE owner = ? AND id = ?", {owner, id})
          .status();
    });
  }

  absl::StatusOr<std::vector<v1::JobRecord>> List(const std::string& owner,
                                                  const Query& query) override {
    constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
    const int64_t limit = std::min<uint64_t>(query.limit, kLargest);
    const std::lock_guard lock(mutex_);
    if (query.selection == Selection::kFinished) {
      return Select(
          "SELECT record FROM jobs INDEXED BY finished_by_end "
          "WHERE owner = ? AND live = 0 ORDER BY ended_us, id LIMIT ?",
          {owner, limit});
    }
    const Position before = query.before.value_or(Position{kLargest, ""});
    return Select(
        query.selection == Selection::kLive
            ? "SELECT record FROM jobs INDEXED BY live_by_creation "
              "WHERE live = 1 AND owner = ? AND (created_us, id) < (?, ?) "
              "ORDER BY created_us DESC, id DESC LIMIT ?"
            : "SELECT record FROM jobs INDEXED BY by_creation "
              "WHERE owner = ? AND (created_us, id) < (?, ?) "
              "ORDER BY created_us DESC, id DESC LIMIT ?",
        {owner, before.created_us, before.id, limit});
  }

  absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) override {
    const std::lock_guard lock(mutex_);
    ASSIGN_OR_RETURN(const auto rows,
                     database_.Query("SELECT state, count, output_bytes FROM "
                                     "totals WHERE owner = ? ORDER BY state",
                                     {owner}));
    std::vector<v1::JobTotal> totals;
    for (const auto& row : rows) {
      v1::JobTotal& total = totals.emplace_back();
      total.set_state(static_cast<v1::Job::State>(row[0].number));
      total.set_count(row[1].number);
      total.set_output_bytes(row[2].number);
    }
    return totals;
  }

 private:
  absl::Status Write(const std::function<absl::Status()>& body) {
    const std::lock_guard lock(mutex_);
    return database_.Transact([&]() -> absl::Status {
      // A newer release may have upgraded the file since it was opened.
      RETURN_IF_ERROR(SchemaVersion(database_).status());
      return body();
    });
  }

  absl::Status Add(const v1::JobRecord& record) {
    const v1::Job& job = record.job();
    return database_
        .Query("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               {record.owner(), job.id(), job.request_id(),
                static_cast<int64_t>(record.revision()), int64_t{job.state()},
                int64_t{IsFinal(job.state()) ? 0 : 1}, job.created_us(),
                job.ended_us(), static_cast<int64_t>(jobs::OutputBytes(job)),
                record.SerializeAsString()})
        .status();
  }

  absl::StatusOr<std::vector<v1::JobRecord>> Select(
      const char* sql, const std::vector<Database::Value>& values) {
    ASSIGN_OR_RETURN(const auto rows, database_.Query(sql, values));
    std::vector<v1::JobRecord> records;
    for (const auto& row : rows) {
      v1::JobRecord& record = records.emplace_back();
      if (!record.ParseFromString(row[0].bytes) ||
          !jobs::IsJobId(record.job().id())) {
        return database_.Damaged("a record cannot be read");
      }
    }
    return records;
  }

  absl::StatusOr<v1::JobRecord> SelectOne(
      const char* sql, const std::vector<Database::Value>& values) {
    ASSIGN_OR_RETURN(auto records, Select(sql, values));
    if (records.empty()) return jobs::NoSuchRecord();
    return std::move(records[0]);
  }

  absl::StatusOr<v1::JobRecord> SelectRequest(const std::string& owner,
                                              const std::string& request_id) {
    return SelectOne(
        "SELECT record FROM jobs INDEXED BY by_request "
        "WHERE owner = ? AND request_id = ? AND request_id <> x''",
        {owner, request_id});
  }

  std::mutex mutex_;
  Database database_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<JobStore>> OpenSqliteJobStore(
    const std::string& folder) {
  const std::string path = JoinPath(folder, jobs::kDatabaseName);
  RETURN_IF_ERROR(jobs::EnsurePrivateFolder(folder));
  // SQLite takes an empty file for a new database. The mark tells one that was
  // cut to nothing from one whose maker has not finished.
  const std::string mark = path + "-made";
  if (absl::IsNotFound(Stat(path).status())) {
    RETURN_IF_ERROR(jobs::RemoveFile(mark));
  }
  RETURN_IF_ERROR(jobs::EnsureFile(path));
  const bool had_schema = Stat(mark).ok();
  ASSIGN_OR_RETURN(Database database, Database::Open(path));
  RETURN_IF_ERROR(EnsureSchema(database, had_schema));
  // A store on a full disk must still open.
  jobs::EnsureFile(mark).IgnoreError();
  return std::make_shared<SqliteStore>(std::move(database));
}

}  // namespace bailiff
