#include "data/text/lines.h"

#include <iconv.h>
#include <unicode/ucnv.h>

#include <cerrno>
#include <utility>

#include "data/text/strings.h"

namespace ascus::data {
namespace {

constexpr std::int64_t kBlock = 1 << 16;

std::shared_ptr<void> converter_from(const char* encoding, const std::string& path) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw RuntimeError("'{}' is in {}, which this system cannot convert; save it as UTF-8", path, encoding);
  }
  return {converter, iconv_close};
}

/// Excel for the Mac ends rows with CR, but writes LF inside cells. Elsewhere a lone CR is a stray one.
bool lines_end_with_cr(std::string_view start) {
  const std::size_t feed = start.find('\n');
  if (feed == std::string_view::npos) return start.find('\r') != std::string_view::npos;
  return trimmed(start.substr(0, feed)).find('\r') != std::string_view::npos &&
         std::ranges::count(start, '\r') > std::ranges::count(start, '\n');
}

}  // namespace

Lines::Lines(const std::string& path, io::Poll poll)
    : file_(std::make_shared<io::InputFile>(path, std::move(poll))) {
  const std::string start(file_->view({0, 4}));
  if (start.starts_with("\x1f\x8b") || start == "PK\x03\x04") {
    throw RuntimeError("'{}' is a compressed file or a workbook, not text; unpack it, or export it as text",
                       path);
  }
  std::int32_t mark_size = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(start.data(), std::ssize(start), &mark_size, &status);
  const std::string_view name = encoding ? encoding : "";
  if (name.starts_with("UTF-16") || name.starts_with("UTF-32")) converter_ = converter_from(encoding, path);
  if (converter_ || name == "UTF-8") bytes_read_ = mark_size;
  if (!converter_ && start.find('\0') != std::string::npos) {
    throw RuntimeError("'{}' is not text, or is UTF-16 without a byte-order mark; save it as UTF-8", path);
  }
  while (buffer_.find_first_of("\r\n") == std::string::npos && std::ssize(buffer_) < 16 * kBlock) {
    if (!refill()) break;
  }
  refill();
  if (lines_end_with_cr(buffer_)) line_end_ = '\r';
}

bool Lines::refill() {
  const std::int64_t size = std::min(kBlock, file_->size() - bytes_read_);
  if (size == 0) return false;
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  if (!converter_) {
    buffer_.resize(kept + size);
    file_->read({bytes_read_, size}, buffer_.data() + kept);
    bytes_read_ += size;
    return true;
  }
  std::string block(size, '\0');
  file_->read({bytes_read_, size}, block.data());
  std::size_t unread = size;
  std::size_t room = 2 * size;
  buffer_.resize(kept + room);
  char* from = block.data();
  char* to = buffer_.data() + kept;
  // What stops the conversion begins the next block: half a character is then whole, and a bad one is not.
  iconv(converter_.get(), &from, &unread, &to, &room);
  buffer_.resize(buffer_.size() - room);
  if (from == block.data()) {
    fail_at(number_ + 1 + std::ranges::count(buffer_, line_end_),
            "the text is cut short, or is not in the encoding that its byte-order mark names");
  }
  bytes_read_ += from - block.data();
  return true;
}

std::optional<std::string_view> Lines::next_unchecked() {
  std::size_t end = buffer_.find(line_end_, position_);
  while (end == std::string::npos) {
    const std::size_t searched = buffer_.size() - position_;
    if (!refill()) break;
    end = buffer_.find(line_end_, searched);
  }
  if (position_ == buffer_.size()) return std::nullopt;
  std::string_view line = std::string_view(buffer_).substr(position_, end - position_);
  position_ = end == std::string::npos ? buffer_.size() : end + 1;
  ++number_;
  // Python's csv module on Windows writes CR twice.
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::optional<std::string_view> Lines::next() {
  const std::optional<std::string_view> line = next_unchecked();
  if (line && !is_utf8(*line)) fail("the text is not UTF-8; save the file as UTF-8");
  return line;
}

std::optional<std::string_view> Lines::next_filled() {
  std::optional<std::string_view> line = next();
  while (line && trimmed(*line).empty()) line = next();
  return line;
}

std::optional<std::int64_t> Lines::offset() const {
  if (converter_) return std::nullopt;
  return bytes_read_ - static_cast<std::int64_t>(buffer_.size() - position_);
}

void Lines::fail_at(std::int64_t line, std::string_view cause) const {
  throw RuntimeError("'{}', line {}: {}", file_->path(), line, cause);
}

LineIndex::LineIndex(const std::string& path, const io::Poll& poll) : file_(path) {
  Lines lines(path, poll);
  if (!lines.offset()) converted_.emplace();
  bounds_.push_back(lines.offset().value_or(0));
  while (const std::optional<std::string_view> line = lines.next()) {
    if (converted_) converted_->append(*line);
    bounds_.push_back(converted_ ? std::ssize(*converted_) : *lines.offset());
  }
}

std::string LineIndex::line(std::int64_t index) {
  ensure(index >= 0 && index < size(), "the caller checks the number of the line");
  const io::Extent extent{bounds_[index], bounds_[index + 1] - bounds_[index]};
  if (converted_) return converted_->substr(extent.offset, extent.size);
  std::string line(extent.size, '\0');
  file_.read(extent, line.data());
  line.resize(line.find_last_not_of("\r\n") + 1);
  return line;
}

std::string whole_text(const std::string& path) {
  std::string all;
  Lines lines(path);
  while (const std::optional<std::string_view> line = lines.next()) all.append(*line).append("\n");
  all.resize(all.find_last_not_of('\n') + 1);
  return all;
}

}  // namespace ascus::data
