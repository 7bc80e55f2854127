#include "data/records/writer.h"

#include <algorithm>

#include "core/error.h"
#include "core/threads.h"
#include "data/records/blob.h"
#include "io/bytes.h"

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr int64_t kBufferBytes = int64_t{1} << 20;

/// Joins writes that follow one another into few system calls.
class Run {
 public:
  explicit Run(const OutputFile& file) : file_(file) {}

  void put(int64_t offset, std::string_view payload) {
    if (offset != start_ + std::ssize(bytes_) || std::ssize(bytes_) >= kBufferBytes) {
      flush();
      start_ = offset;
    }
    io::append_little_endian(bytes_, payload.size(), kLengthBytes);
    bytes_ += payload;
  }

  void flush() {
    file_.write(start_, bytes_);
    bytes_.clear();
  }

 private:
  const OutputFile& file_;
  int64_t start_ = 0;
  std::string bytes_;
};

Span extend(Header& header, std::size_t page, int64_t size) {
  const int64_t start = header.pages[page].size;
  header.pages[page].size += size;
  return {static_cast<std::uint32_t>(page), static_cast<std::uint32_t>(start),
          static_cast<std::uint32_t>(start + size)};
}

void copy_pages(const Shard& original, const OutputFile& file) {
  const Header& header = original.header();
  for (int64_t page = 0; page < std::ssize(header.pages); ++page) {
    const int64_t end = header.page_start(page) + header.pages[page].size;
    for (int64_t offset = header.page_start(page); offset < end; offset += kBufferBytes) {
      file.write(offset, original.file().read({offset, std::min(kBufferBytes, end - offset)}));
    }
  }
}

}  // namespace

Writer::Writer(const Header& header, const Names& paths) {
  for (const std::string& path : paths) {
    drafts_.push_back({path, header});
    drafts_.back().header.shard_id = std::ssize(drafts_) - 1;
  }
  check_room(header);
}

Writer::Writer(const std::vector<std::shared_ptr<const Shard>>& originals, const Names& paths) {
  int64_t rows = 0;
  for (std::size_t i = 0; i < originals.size(); ++i) {
    copy_pages(*originals[i], OutputFile(paths[i]));
    drafts_.push_back({paths[i], originals[i]->header(), originals[i]->places()});
    // Each header has the sum over all shards, which `finish` takes anew.
    if (i > 0) drafts_.back().header.compression_size = 0;
    rows += std::ssize(originals[i]->places());
  }
  turn_ = rows % std::ssize(drafts_);
}

Place Writer::Draft::allot(int64_t raw_size, int64_t blob_size) {
  if (const int64_t size = std::max(raw_size, blob_size); size > header.page_size) {
    throw RuntimeError(
        "Invalid data: a row of {} bytes does not fit a page of {}: raise that with set_page_size", size,
        header.page_size);
  }
  std::vector<Page>& pages = header.pages;
  const bool is_first = places.empty();
  std::size_t raw = is_first ? 0 : places.back().raw.page;
  std::size_t blob = is_first ? 0 : places.back().blob.page;
  const bool raw_fits = !is_first && pages[raw].size + raw_size <= header.page_size;
  // A group lies in one page of each kind, so it ends when either is full.
  if (!raw_fits || pages[blob].size + blob_size > header.page_size) {
    const int64_t group = is_first ? 0 : pages[blob].type_id + 1;
    blob = pages.size();
    pages.push_back({true, group, std::ssize(places), std::ssize(places)});
    if (!raw_fits) {
      pages.push_back({false, is_first ? 0 : static_cast<int64_t>(raw) + 1});
      raw = blob + 1;
    }
    pages[raw].groups.emplace_back(group, pages[raw].size);
  }
  ++pages[blob].end_row;
  return places.emplace_back(Place{extend(header, raw, raw_size), extend(header, blob, blob_size)});
}

void Writer::Draft::add(std::span<const Record> records) {
  const OutputFile file(path);
  Run raw_run(file);
  Run blob_run(file);
  std::string blob;
  const std::size_t pages = header.pages.size();
  for (const Record& record : records) {
    const std::string raw = encode_scalars(header.raw_fields, record.scalars);
    blob.clear();
    header.compression_size += encode_blob(header, record.blobs, blob);
    const Place place = allot(kLengthBytes + std::ssize(raw), kLengthBytes + std::ssize(blob));
    raw_run.put(header.page_start(place.raw.page) + place.raw.start, raw);
    blob_run.put(header.page_start(place.blob.page) + place.blob.start, blob);
  }
  raw_run.flush();
  blob_run.flush();
  // Found only by `finish`, a full header would lose every row.
  if (header.pages.size() > pages) check_room(header);
}

void Writer::write(std::span<const Record> records, bool in_parallel) {
  struct Share {
    Draft* draft;
    std::span<const Record> records;
    // What the draft goes back to after a failure.
    std::vector<Page> pages;
    std::size_t rows;
    int64_t compression_size;
  };
  const int64_t shards = std::ssize(drafts_);
  const int64_t even = std::ssize(records) / shards;
  const int64_t spare = std::ssize(records) % shards;
  std::vector<Share> shares;
  for (int64_t i = 0; i < shards; ++i) {
    const int64_t count = even + ((i + shards - turn_) % shards < spare ? 1 : 0);
    if (count == 0) continue;
    Draft& draft = drafts_[i];
    shares.push_back({&draft, records.first(count), draft.header.pages, draft.places.size(),
                      draft.header.compression_size});
    records = records.subspan(count);
  }
  try {
    parallel_for(std::ssize(shares), in_parallel ? 1 : shards, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) shares[i].draft->add(shares[i].records);
    });
  } catch (...) {
    for (Share& share : shares) {
      share.draft->header.pages = std::move(share.pages);
      share.draft->header.compression_size = share.compression_size;
      share.draft->places.resize(share.rows);
    }
    throw;
  }
  turn_ = (turn_ + spare) % shards;
}

void Writer::finish(const Names& index_paths) {
  int64_t saved = 0;
  for (const Draft& draft : drafts_) saved += draft.header.compression_size;
  parallel_for(std::ssize(drafts_), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Header header = drafts_[i].header;
      header.compression_size = saved;
      const OutputFile output(drafts_[i].path);
      output.write(0, encode_header(header));
      output.resize(header.pages.empty()
                        ? header.header_size
                        : header.page_start(std::ssize(header.pages) - 1) + header.pages.back().size);
      const StoredFile input(drafts_[i].path);
      write_index(index_paths[i], header, drafts_[i].places, [&](const Place& place) {
        return decode_scalars(header.raw_fields, payload_of(read_span(input, header, place.raw)));
      });
    }
  });
}

}  // namespace ascus::data::records
