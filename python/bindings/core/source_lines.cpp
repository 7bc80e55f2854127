#include "source_lines.h"

#include <Python.h>

#include <string>
#include <string_view>
#include <unordered_set>

#include "common/errors.h"

namespace ascus::python {
namespace {

std::string_view view_of(PyObject* string) {
  const char* const characters =
      string != nullptr && PyUnicode_Check(string) ? PyUnicode_AsUTF8(string) : nullptr;
  if (characters == nullptr) PyErr_Clear();
  return characters != nullptr ? characters : "";
}

bool is_ours(PyFrameObject* frame) {
  const Reference globals(PyFrame_GetGlobals(frame));
  return view_of(PyDict_GetItemString(globals.get(), "__name__")).starts_with("ascus.");
}

Reference owned(PyFrameObject* frame) { return Reference(reinterpret_cast<PyObject*>(frame)); }

}  // namespace

SourceLine current_source_line() {
  static auto* const files = new std::unordered_set<std::string>;
  for (Reference held = owned(PyThreadState_GetFrame(PyThreadState_Get())); held;) {
    auto* const frame = reinterpret_cast<PyFrameObject*>(held.get());
    if (!is_ours(frame)) {
      PyCodeObject* const code = PyFrame_GetCode(frame);
      const Reference keeps_code(reinterpret_cast<PyObject*>(code));
      return {files->emplace(view_of(code->co_filename)).first->c_str(), PyFrame_GetLineNumber(frame)};
    }
    held = owned(PyFrame_GetBack(frame));
  }
  return {};
}

}  // namespace ascus::python
