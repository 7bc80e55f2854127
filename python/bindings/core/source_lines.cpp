#include "source_lines.h"

#include <Python.h>

#include <string_view>
#include <unordered_map>

#include "common/errors.h"

namespace ascus::python {
namespace {

std::string_view view_of(PyObject* string) {
  const char* const characters =
      string != nullptr && PyUnicode_Check(string) ? PyUnicode_AsUTF8(string) : nullptr;
  if (characters == nullptr) PyErr_Clear();
  return characters != nullptr ? characters : "";
}

Reference owned(PyFrameObject* frame) { return Reference(reinterpret_cast<PyObject*>(frame)); }

/// Null for a file of Ascus's own. A profiler asks at every op, so the answer is kept by the file's name.
const char* users_file(PyFrameObject* frame) {
  static auto* const known = new std::unordered_map<PyObject*, const char*>;
  const Reference code(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  PyObject* const name = reinterpret_cast<PyCodeObject*>(code.get())->co_filename;
  if (const auto found = known->find(name); found != known->end()) return found->second;
  const Reference globals(PyFrame_GetGlobals(frame));
  const bool is_ours = view_of(PyDict_GetItemString(globals.get(), "__name__")).starts_with("ascus.");
  const char* const file = is_ours ? nullptr : interned(view_of(name));
  // Generated code, ours and the user's, shares names such as "<string>".
  if (!view_of(name).starts_with('<')) known->emplace(Py_NewRef(name), file);
  return file;
}

}  // namespace

SourceLine current_source_line() {
  if (PyGILState_Check() == 0) return {};
  for (Reference held = owned(PyThreadState_GetFrame(PyThreadState_Get())); held;) {
    auto* const frame = reinterpret_cast<PyFrameObject*>(held.get());
    if (const char* const file = users_file(frame))
      return {.file = file, .line = PyFrame_GetLineNumber(frame)};
    held = owned(PyFrame_GetBack(frame));
  }
  return {};
}

}  // namespace ascus::python
