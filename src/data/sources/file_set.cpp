#include "data/sources/file_set.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <system_error>
#include <utility>

#include "core/allocator.h"
#include "core/error.h"
#include "data/random.h"
#include "data/sampler.h"

namespace ascus::data {
namespace {

/// Calls `read`, for which the system's refusal to read a file is an error like any other.
template <class Read>
auto reporting(const Read& read) {
  try {
    return read();
  } catch (const std::system_error& error) {
    throw RuntimeError("cannot read {}", error.what());
  }
}

/// A run of the rows of one file.
struct Piece {
  std::int64_t file = 0;
  std::int64_t first = 0;
  std::int64_t rows = std::numeric_limits<std::int64_t>::max();
};

/// Reads pieces one after another.
struct Lane {
  std::deque<Piece> pieces;
  Stream rows;
};

Stream shuffled(const Stream& rows, std::uint64_t seed) {
  std::vector<Row> all;
  while (std::optional<Row> row = rows()) all.push_back(std::move(*row));
  return [all = std::move(all), random = Random(seed)]() mutable -> std::optional<Row> {
    if (all.empty()) return std::nullopt;
    std::swap(all[random.integer(0, std::ssize(all) - 1)], all.back());
    Row drawn = std::move(all.back());
    all.pop_back();
    return drawn;
  };
}

class FileStream : public Dataset {
 public:
  FileStream(std::shared_ptr<const FileSet> files, FileOrder order)
      : Dataset(files->columns()), files_(std::move(files)), order_(order) {}

  Length length() const override {
    if (order_.equal_rows) return {ceil_div(files_->rows(), order_.shards)};
    std::int64_t rows = 0;
    for (const Piece& piece : pieces(0)) rows += files_->rows_in(piece.file);
    return {rows};
  }

  Stream open(const Pass& pass) const override {
    const std::vector<Piece> all = pieces(pass.number);
    std::vector<Lane> lanes(std::min(order_.lanes, std::ssize(all)));
    for (std::size_t i = 0; i < all.size(); ++i) lanes[i % lanes.size()].pieces.push_back(all[i]);
    return [this, pass, lanes = std::move(lanes), turn = std::size_t{0}]() mutable -> std::optional<Row> {
      while (!lanes.empty()) {
        turn %= lanes.size();
        if (std::optional<Row> row = next(lanes[turn], pass)) {
          ++turn;
          return row;
        }
        lanes.erase(lanes.begin() + static_cast<std::ptrdiff_t>(turn));
      }
      return std::nullopt;
    };
  }

 private:
  std::vector<Piece> pieces(std::uint64_t pass) const {
    const Sampler sampler = order_.shuffle_files ? random_sampler(false, order_.seed) : sequential_sampler(0);
    std::vector<Piece> mine;
    if (!order_.equal_rows || order_.shards == 1) {
      // A shard keeps its files from pass to pass, and so its length.
      const std::int64_t count = (files_->size() + order_.shards - 1 - order_.shard) / order_.shards;
      for (const std::int64_t i : sampler.order(count, pass))
        mine.push_back({order_.shard + i * order_.shards});
      return mine;
    }
    const Indices files = sampler.order(files_->size(), pass);
    const std::int64_t total = files_->rows();
    std::int64_t wanted = ceil_div(total, order_.shards);
    std::int64_t skipped = total == 0 ? 0 : wanted * order_.shard % total;
    for (std::size_t i = 0; wanted > 0; ++i) {
      const std::int64_t file = files[i % files.size()];
      const std::int64_t rows = files_->rows_in(file);
      if (skipped < rows) {
        mine.push_back({file, skipped, std::min(wanted, rows - skipped)});
        wanted -= mine.back().rows;
      }
      skipped = std::max<std::int64_t>(skipped - rows, 0);
    }
    return mine;
  }

  std::optional<Row> next(Lane& lane, const Pass& pass) const {
    while (lane.rows || !lane.pieces.empty()) {
      if (!lane.rows) {
        lane.rows = open_piece(lane.pieces.front(), pass);
        lane.pieces.pop_front();
      }
      if (std::optional<Row> row = lane.rows()) return row;
      lane.rows = nullptr;
    }
    return std::nullopt;
  }

  Stream open_piece(const Piece& piece, const Pass& pass) const {
    Stream run = [pass, piece, rows = files_->open(piece.file),
                  position = std::int64_t{0}]() mutable -> std::optional<Row> {
      while (position - piece.first < piece.rows) {
        pass.check_running();
        std::optional<Row> row = reporting(rows);
        if (!row || position++ >= piece.first) return row;
      }
      return std::nullopt;
    };
    if (!order_.shuffle_within) return run;
    return shuffled(run, mixed(mixed(order_.seed, pass.number), piece.file));
  }

  std::shared_ptr<const FileSet> files_;
  FileOrder order_;
};

}  // namespace

FileSet::FileSet(Names paths, FileReader reader)
    : paths_(std::move(paths)), reader_(std::move(reader)), counts_(paths_.size()) {
  for (std::atomic<std::int64_t>& count : counts_) count = -1;
}

Stream FileSet::open(std::int64_t file) const {
  return reporting([&] { return reader_.open(paths_[file]); });
}

std::int64_t FileSet::rows_in(std::int64_t file) const {
  if (counts_[file] < 0) {
    counts_[file] = reporting([&] {
      if (reader_.count) return reader_.count(paths_[file]);
      std::int64_t count = 0;
      for (const Stream rows = open(file); rows();) ++count;
      return count;
    });
  }
  return counts_[file];
}

std::int64_t FileSet::rows() const {
  std::int64_t total = 0;
  for (std::int64_t file = 0; file < size(); ++file) total += rows_in(file);
  return total;
}

DatasetPtr stream_files(std::shared_ptr<const FileSet> files, FileOrder order) {
  return std::make_shared<FileStream>(std::move(files), order);
}

}  // namespace ascus::data
