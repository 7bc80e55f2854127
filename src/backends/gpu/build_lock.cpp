#include "backends/gpu/build_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace ascus::gpu {
namespace {

/// It stays empty: each name locks one byte past its end.
int open_lock_file() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  std::error_code ignored;
  std::filesystem::path folder = std::filesystem::temp_directory_path(ignored);
  if (home != nullptr) folder = std::filesystem::path(home) / ".cache";
  if (cache != nullptr && *cache != '\0') folder = cache;
  std::filesystem::create_directories(folder, ignored);
  return ::open((folder / "ascus-kernels.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                S_IRUSR | S_IWUSR);
}

}  // namespace

BuildLock::BuildLock(std::string_view name) : file_(open_lock_file()) {
  if (file_ < 0) return;
  const auto byte = static_cast<off_t>(std::hash<std::string_view>()(name) >> 34U);
  const struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  TEMP_FAILURE_RETRY(::fcntl(file_, F_OFD_SETLKW, &range));
}

BuildLock::~BuildLock() {
  if (file_ < 0) return;
  // Closing would not do if a child, forked meanwhile, has the file open too.
  const struct flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  ::fcntl(file_, F_OFD_SETLK, &all);
  ::close(file_);
}

}  // namespace ascus::gpu
