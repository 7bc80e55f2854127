#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/numpy.h"
#include "data/audio/features.h"
#include "data/audio/filters.h"
#include "data/audio/levels.h"
#include "data/audio/recordings.h"
#include "data/audio/spectra.h"
#include "data/audio/voice.h"
#include "data/extension.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using namespace data::audio;

/// The `names` are those of the enumerators, in their order.
template <class Enum>
void bind_enum(nb::module_& module, const char* name, std::initializer_list<const char*> names) {
  nb::enum_<Enum> bound(module, name);
  int value = 0;
  for (const char* const member : names) bound.value(member, static_cast<Enum>(value++));
}

void bind_signals(nb::module_& module) {
  bind_enum<Layout>(module, "Layout",
                    {"TIME", "CHANNEL_TIME", "FREQUENCY_TIME", "PAIRS", "FREQUENCY_TIME_PAIRS"});
  bind_enum<Yield>(module, "Yield", {"FLOAT", "SAME", "SAME_FLOAT", "FLOAT32", "FLOAT32_OF_FLOAT", "INT32"});
  const nb::class_<Stage> stage(module, "Stage");
  nb::class_<Signal>(module, "Signal").def("as_float32", [](const Signal& signal) {
    return nb::steal(to_numpy(as_tensor(signal, DType::Float32)));
  });
  module.def("chained", &chained);
  module.def("forked", &forked);
}

void bind_levels(nb::module_& module) {
  bind_enum<FadeShape>(module, "FadeShape",
                       {"QUARTER_SINE", "HALF_SINE", "LINEAR", "LOGARITHMIC", "EXPONENTIAL"});
  bind_enum<Density>(module, "Density", {"TPDF", "RPDF", "GPDF"});
  module.def("amplify", &amplify);
  module.def("clip", &clip);
  module.def("contrast", &contrast);
  module.def("dc_shift", &dc_shift);
  module.def("to_decibels", &to_decibels);
  module.def("from_decibels", &from_decibels);
  module.def("logarithm", &logarithm);
  module.def("mu_law_encode", &mu_law_encode);
  module.def("mu_law_decode", &mu_law_decode);
  module.def("magnitude", &magnitude);
  module.def("angle", &angle);
  module.def("fade", &fade);
  module.def("dither", &dither);
  module.def("mask", &mask);
}

void bind_filters(nb::module_& module) {
  nb::class_<Sweep>(module, "Sweep").def(nb::init<int64_t, double, double, bool>());
  module.def("linear_filter", &linear_filter);
  module.def("reverse", &reverse);
  module.def("resample", &resample);
  module.def("overdrive", &overdrive);
  module.def("phaser", &phaser);
  module.def("flanger", &flanger);
}

void bind_spectra(nb::module_& module) {
  bind_enum<Window>(module, "Window", {"BARTLETT", "BLACKMAN", "HAMMING", "HANN", "KAISER"});
  nb::class_<Framing>(module, "Framing")
      .def(nb::init<int64_t, int64_t, int64_t, Window, int64_t, bool, bool, data::Border, bool>());
  module.def("stft", &stft);
  module.def("inverse_stft", &inverse_stft);
  module.def("griffin_lim", &griffin_lim);
  module.def("phase_vocoder", &phase_vocoder);
  module.def("pitch_shift", &pitch_shift);
}

void bind_features(nb::module_& module) {
  nb::class_<Descent>(module, "Descent").def(nb::init<int64_t, double, double, double, double>());
  nb::class_<VoiceDetector>(module, "VoiceDetector")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                    int64_t, double, double, double, double, double, double>());
  module.def("triangular_bank", &triangular_bank);
  module.def("cosine_basis", &cosine_basis);
  module.def("project", &project);
  module.def("unproject", &unproject);
  module.def("centroid", &centroid);
  module.def("deltas", &deltas);
  module.def("sliding_normalize", &sliding_normalize);
  module.def("pitch", &pitch);
  module.def("trim_to_voice", &trim_to_voice);
}

void bind_recordings(nb::module_& module) {
  nb::class_<Excerpt>(module, "Excerpt").def(nb::init<int64_t, double, double>());
  module.def("decode_wav", &decode_wav);
  module.def("read_sphere", [](const std::vector<nb::bytes>& names, const std::vector<Excerpt>& excerpts) {
    std::vector<std::string> paths;
    paths.reserve(names.size());
    for (const nb::bytes& name : names) paths.push_back(as_string(name));
    return read_sphere(std::move(paths), excerpts);
  });
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_audio, module) {
  using namespace ascus::python;
  import_engine();
  bind_signals(module);
  bind_levels(module);
  bind_filters(module);
  bind_spectra(module);
  bind_features(module);
  bind_recordings(module);
}
