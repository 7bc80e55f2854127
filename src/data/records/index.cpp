#include "data/records/index.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.h"

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr std::array<std::string_view, 8> kPlaceColumns{
    "ROW_ID",       "PAGE_ID_RAW",  "PAGE_OFFSET_RAW",  "PAGE_OFFSET_RAW_END",
    "ROW_GROUP_ID", "PAGE_ID_BLOB", "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END"};

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

class Database {
 public:
  /// Errors are of `kind`, and start with `failure`.
  Database(const std::string& path, int flags, ErrorKind kind, std::string failure)
      : handle_(nullptr, sqlite3_close), kind_(kind), failure_(std::move(failure)) {
    sqlite3* handle = nullptr;
    // Nobody writes an index that has its final name, and locks fail on many network file systems.
    const int status = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, "unix-none");
    handle_.reset(handle);
    check(status);
  }

  sqlite3* handle() const { return handle_.get(); }

  [[noreturn]] void fail(std::string_view why) const { throw Error(kind_, text("{}: {}", failure_, why)); }

  void check(int status) const {
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) fail(sqlite3_errmsg(handle()));
  }

  void run(const std::string& sql) const {
    check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Statement prepare(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(handle(), sql.c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  /// Whether that gave a row.
  bool step(const Statement& statement) const {
    const int status = sqlite3_step(statement.get());
    check(status);
    return status == SQLITE_ROW;
  }

  void bind(const Statement& statement, int position, const Scalar& value) const {
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      check(sqlite3_bind_int64(statement.get(), position, *integer));
    } else if (const auto* real = std::get_if<double>(&value)) {
      check(sqlite3_bind_double(statement.get(), position, *real));
    } else {
      const auto& string = std::get<std::string>(value);
      check(sqlite3_bind_text(statement.get(), position, string.data(), string.size(), SQLITE_STATIC));
    }
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  ErrorKind kind_;
  std::string failure_;
};

/// A database can hold programs, and loops of pages. This gives it only as much work as its size explains.
void distrust(const Database& database, int64_t size, int64_t& steps_left) {
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_limit(database.handle(), SQLITE_LIMIT_LENGTH, std::clamp<int64_t>(size, 1 << 12, 1 << 30));
  steps_left = size / 100 + 100;
  const auto is_spent = [](void* left) { return --*static_cast<int64_t*>(left) < 0 ? 1 : 0; };
  sqlite3_progress_handler(database.handle(), 1000, is_spent, &steps_left);
}

void check_name(const Database& database, const std::string& shard_name) {
  const Statement query = database.prepare("SELECT NAME FROM SHARD_NAME");
  const unsigned char* stored = database.step(query) ? sqlite3_column_text(query.get(), 0) : nullptr;
  const std::string name = stored == nullptr ? "" : reinterpret_cast<const char*>(stored);
  if (name != shard_name) {
    database.fail(
        text("it belongs to '{}', not to '{}'; MindRecord files cannot be renamed", name, shard_name));
  }
}

std::optional<Span> span_at(const Statement& row, int column, const Header& header, bool is_blob) {
  const int64_t page = sqlite3_column_int64(row.get(), column);
  const int64_t start = sqlite3_column_int64(row.get(), column + 1);
  const int64_t end = sqlite3_column_int64(row.get(), column + 2);
  if (page < 0 || page >= std::ssize(header.pages) || header.pages[page].is_blob != is_blob)
    return std::nullopt;
  if (start < 0 || end < kLengthBytes || start > end - kLengthBytes || end > header.pages[page].size) {
    return std::nullopt;
  }
  return Span{static_cast<std::uint32_t>(page), static_cast<std::uint32_t>(start),
              static_cast<std::uint32_t>(end)};
}

std::string_view sql_type(DType dtype) {
  if (is_integer(dtype)) return "INTEGER";
  return is_floating(dtype) ? "REAL" : "TEXT";
}

/// The name of a field's column. An appended file's names come from its header, and may be anything.
std::string sql_name(std::string_view field) {
  std::string name = "\"";
  for (const char c : field) name.append(c == '"' ? 2 : 1, c);
  return name + "_0\"";
}

}  // namespace

std::vector<Place> read_index(const StoredFile& index, const Header& header, const std::string& shard_name) {
  std::string decrypted;
  int64_t steps_left = 0;
  const Database database(index.is_encrypted() ? ":memory:" : index.path(), SQLITE_OPEN_READONLY,
                          ErrorKind::Runtime, text("Invalid file: the index '{}' is unusable", index.path()));
  if (index.is_encrypted()) {
    decrypted = index.read({0, index.size()});
    database.check(sqlite3_deserialize(database.handle(), "main",
                                       reinterpret_cast<unsigned char*>(decrypted.data()), index.size(),
                                       index.size(), SQLITE_DESERIALIZE_READONLY));
  }
  distrust(database, index.size(), steps_left);
  check_name(database, shard_name);

  const int64_t rows = header.rows();
  const auto lacks_rows = [&] { database.fail(text("it lacks some of the {} rows of its shard", rows)); };
  if (rows > index.size() / std::ssize(kPlaceColumns)) lacks_rows();
  std::string columns;
  for (const std::string_view column : kPlaceColumns)
    columns += text("{}{}", columns.empty() ? "" : ",", column);
  std::vector<Place> places(rows);
  for (const Statement query = database.prepare(text("SELECT {} FROM INDEXES", columns));
       database.step(query);) {
    const int64_t row = sqlite3_column_int64(query.get(), 0);
    if (row < 0 || row >= rows) continue;
    const std::optional<Span> raw = span_at(query, 1, header, false);
    const std::optional<Span> blob = span_at(query, 5, header, true);
    if (!raw || !blob) database.fail(text("it puts row {} outside the pages of its shard", row));
    places[row] = {*raw, *blob};
  }
  if (std::ranges::any_of(places, [](const Place& place) { return place.raw.end == 0; })) lacks_rows();
  return places;
}

void write_index(const std::string& path, const Header& header, const std::vector<Place>& places,
                 const std::function<std::vector<Scalar>(const Place&)>& scalars_at) {
  const Database database(path, SQLITE_OPEN_READWRITE, ErrorKind::OS, text("'{}' cannot be written", path));
  std::string columns;
  std::string key = "ROW_ID";
  std::string values;
  for (const std::string_view column : kPlaceColumns) {
    columns += text("{} INT NOT NULL, ", column);
    values += values.empty() ? "?" : ",?";
  }
  std::vector<std::size_t> indexed;
  for (const std::string& name : header.index_fields) {
    const auto field = std::ranges::find(header.raw_fields, name, &Field::name);
    columns += text("INC_{} INT, {} {}, ", indexed.size(), sql_name(name), sql_type(field->dtype));
    key += text(",INC_{}", indexed.size());
    values += ",0,?";
    indexed.push_back(field - header.raw_fields.begin());
  }
  // The file gets its name only once it is whole, so it needs no journal.
  database.run(
      text("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN; CREATE TABLE INDEXES({}PRIMARY KEY({}));"
           "CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)",
           columns, key));
  const Scalar shard_name = header.shard_names[header.shard_id];
  const Statement naming = database.prepare("INSERT INTO SHARD_NAME VALUES(?)");
  database.bind(naming, 1, shard_name);
  database.step(naming);

  const Statement insert = database.prepare(text("INSERT INTO INDEXES VALUES({})", values));
  for (int64_t row = 0; row < std::ssize(places); ++row) {
    const auto& [raw, blob] = places[row];
    const std::array<int64_t, kPlaceColumns.size()> place{
        row, raw.page, raw.start, raw.end, header.pages[blob.page].type_id, blob.page, blob.start, blob.end};
    const std::vector<Scalar> scalars = indexed.empty() ? std::vector<Scalar>() : scalars_at(places[row]);
    int position = 0;
    for (const int64_t number : place) database.bind(insert, ++position, number);
    for (const std::size_t field : indexed) database.bind(insert, ++position, scalars[field]);
    database.step(insert);
    database.check(sqlite3_reset(insert.get()));
  }
  database.run("COMMIT");
}

}  // namespace ascus::data::records
