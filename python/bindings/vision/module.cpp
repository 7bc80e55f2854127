#include "data/extension.h"
#include "vision/bindings.h"

NB_MODULE(_vision, module) {
  using namespace ascus::python;
  import_engine();
  bind_geometry(module);

  bind_pixels(module);
}
