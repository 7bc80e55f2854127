#include <exception>
#include <new>

#include "api/library/inside.h"
#include "core/error.h"

namespace mindspore {

Status guarded(ascus::FunctionRef<void()> body, StatusCode for_bad_input) {
  try {
    body();
    return {};
  } catch (const NullArgument& error) {
    return {kLiteNullptr, error.what()};
  } catch (const ascus::Error& error) {
    using enum ascus::ErrorKind;
    if (error.kind() == Value || error.kind() == Type || error.kind() == Index)
      return {for_bad_input, error.what()};
    if (error.kind() == NotImplemented) return {kLiteNotSupport, error.what()};
    return {error.kind() == Memory ? kLiteMemoryFailed : kLiteError, error.what()};
  } catch (const std::bad_alloc&) {
    return {kLiteMemoryFailed, "out of memory"};
  } catch (const std::exception& error) {
    return {kLiteError, error.what()};
  }
}

std::string Version() { return ASCUS_VERSION; }

}  // namespace mindspore
