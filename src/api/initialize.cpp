#include "api/initialize.h"

namespace ascus {

void initialize() {}

}  // namespace ascus
