#include "core/error.h"

namespace ascus {

void internal_error(std::string_view what, std::source_location where) {
  const std::string_view path = where.file_name();
  throw RuntimeError("internal error in Ascus ({}:{}): {}", path.substr(path.rfind('/') + 1), where.line(),
                     what);
}

}  // namespace ascus
