#include "data/audio/voice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "data/audio/fourier.h"

namespace ascus::data::audio {
namespace {

double dot(const double* a, const double* b, int64_t count) {
  return std::inner_product(a, a + count, b, 0.0);
}

int64_t best_lag(const double* samples, int64_t frame, int64_t least_lag, int64_t most_lag) {
  const auto energy = [&](int64_t lag) {
    const double norm = 1e-9 + std::sqrt(dot(samples + lag, samples + lag, frame));
    return norm * norm;
  };
  struct Match {
    int64_t lag = 0;
    double score = 0;
  };
  Match best;
  Match best_short;
  for (int64_t lag = least_lag + 1; lag <= most_lag; ++lag) {
    const double score = dot(samples, samples + lag, frame) / energy(lag);
    if (best.lag == 0 || score > best.score) best = {lag, score};
    if (lag <= most_lag / 2) best_short = best;
  }
  // A multiple of the period matches as well as the period, so a short lag wins when it comes close.
  return best_short.lag != 0 && best_short.score > 0.99 * best.score ? best_short.lag : best.lag;
}

/// A Hann window, scaled so that the power it passes does not depend on its length.
Samples scaled_hann(int64_t length) {
  Samples window = window_of(Window::Hann, length);
  for (double& x : window) x *= 2 / std::sqrt(static_cast<double>(length));
  return window;
}

/// What the detector remembers of one channel.
struct Channel {
  Samples spectrum;
  Samples noise;
  Samples measures;
  double level = 0;
};

class VoiceMeter {
 public:
  explicit VoiceMeter(const VoiceDetector& detector)
      : detector_(detector),
        to_spectrum_(detector.n_fft),
        to_cepstrum_(detector.n_fft / 2),
        frame_window_(scaled_hann(detector.frame)),
        band_window_(scaled_hann(detector.end_bin - detector.first_bin)),
        frame_(detector.n_fft),
        band_(detector.n_fft / 2) {}

  /// Adds the measure of the frame at `samples` to the channel's.
  void measure(const double* samples, Channel& channel) {
    const auto count = static_cast<double>(channel.measures.size());
    const bool is_booting = detector_.boot < 0 || std::ssize(channel.measures) <= detector_.boot;
    channel.spectrum.resize(band_.size());
    channel.noise.resize(band_.size());

    for (int64_t i = 0; i < detector_.frame; ++i) frame_[i] = samples[i] * frame_window_[i];
    const std::span<const Complex> bins = to_spectrum_.forward(frame_);
    const double memory = is_booting ? count / (1 + count) : detector_.spectrum_memory;
    for (int64_t k = detector_.first_bin; k < detector_.end_bin; ++k) {
      channel.spectrum[k] = std::lerp(std::abs(bins[k]), channel.spectrum[k], memory);
      const double power = channel.spectrum[k] * channel.spectrum[k];
      double& noise = channel.noise[k];
      const double inertia = power > noise ? detector_.rising_noise_memory : detector_.falling_noise_memory;
      noise = is_booting ? power : std::lerp(power, noise, inertia);
      band_[k] = std::sqrt(std::max(power - detector_.noise_reduction * noise, 0.0)) *
                 band_window_[k - detector_.first_bin];
    }

    const int64_t width = detector_.end_quefrency - detector_.first_quefrency;
    double power = 0;
    for (const Complex z : to_cepstrum_.forward(band_).subspan(detector_.first_quefrency, width))
      power += std::norm(z);
    const double result = std::max(0.0, 21 + std::log(power / static_cast<double>(width)));
    channel.measures.push_back(result);
    channel.level = std::lerp(result, channel.level, detector_.level_memory);
  }

 private:
  VoiceDetector detector_;
  RealFourier to_spectrum_;
  RealFourier to_cepstrum_;
  Samples frame_window_;
  Samples band_window_;
  Samples frame_;
  Samples band_;
};

/// How many measurements ago the sound began: at the silence before the earliest of a run of bursts.
int64_t age_of_sound(const Samples& measures, const VoiceDetector& detector) {
  int64_t burst = detector.search;
  int64_t silence = detector.search;
  // Before the first measurement there is silence, and one step into it settles the answer.
  for (int64_t age = 0; age < std::min<int64_t>(detector.search, std::ssize(measures) + 1); ++age) {
    const double measure = age < std::ssize(measures) ? measures[measures.size() - 1 - age] : 0;
    if (measure >= detector.level && age <= burst + detector.gap) {
      silence = burst = age;
    } else if (measure == 0 && burst >= silence) {
      silence = age;
    }
  }
  return std::min(silence, detector.search - 1);
}

/// The first sample to keep.
int64_t start_of_voice(Signal& waves, const VoiceDetector& detector) {
  const int64_t length = waves.dim(-1);
  const int64_t kept = detector.frame + detector.lead;
  VoiceMeter meter(detector);
  std::vector<Channel> channels(waves.blocks());
  for (int64_t end = detector.frame; end <= length; end += detector.period) {
    int64_t age = -1;
    for (int64_t i = 0; i < std::ssize(channels); ++i) {
      meter.measure(&waves.block(i)[end - detector.frame], channels[i]);
      if (age >= 0 || channels[i].level >= detector.level) {
        age = std::max({age, age_of_sound(channels[i].measures, detector), int64_t{0}});
      }
    }
    if (age >= 0) return end - kept - age * detector.period;
  }
  return length - kept - detector.search * detector.period;
}

}  // namespace

Stage pitch(double sample_rate, int64_t frame, int64_t least_lag, int64_t most_lag, int64_t smoothing) {
  return {[=](Signal waves) {
    if (frame < 1 || least_lag < 0 || least_lag >= most_lag) {
      throw ValueError("at {} Hz, no whole period lies between freq_low and freq_high", sample_rate);
    }
    const int64_t frames = (waves.dim(-1) + frame - 1) / frame;
    const int64_t repeats = (smoothing - 1) / 2;
    const int64_t count = frames + repeats - smoothing + 1;
    if (count < 1) throw ValueError("{} frames are too few for a win_length of {}", frames, smoothing);
    Signal result(waves.with_tail(1, {count}));
    for (int64_t i = 0; i < waves.blocks(); ++i) {
      Samples line(as_size(static_cast<double>(frames * frame + most_lag)));
      std::ranges::copy(waves.block(i), line.begin());
      Sizes lags(repeats + frames);
      for (int64_t t = 0; t < frames; ++t)
        lags[repeats + t] = best_lag(&line[t * frame], frame, least_lag, most_lag);
      std::fill_n(lags.begin(), repeats, lags[repeats]);
      for (int64_t t = 0; t < count; ++t) {
        Sizes nearby(lags.begin() + t, lags.begin() + t + smoothing);
        std::nth_element(nearby.begin(), nearby.begin() + repeats, nearby.end());
        result.values[i * count + t] = sample_rate / static_cast<double>(nearby[repeats]);
      }
    }
    return result;
  }};
}

Stage trim_to_voice(const VoiceDetector& detector) {
  return {[=](Signal waves) {
    if (detector.period < 1) throw ValueError("measure_freq is too high for the sample rate");
    if (detector.end_bin <= detector.first_bin) {
      throw ValueError("no frequency of a measurement lies between hp_filter_freq and lp_filter_freq");
    }
    if (detector.end_quefrency <= detector.first_quefrency) {
      throw ValueError("no period of a measurement lies between hp_lifter_freq and lp_lifter_freq");
    }
    const int64_t start = std::max<int64_t>(start_of_voice(waves, detector), 0);
    Signal result(waves.with_tail(1, {waves.dim(-1) - start}));
    for (int64_t i = 0; i < waves.blocks(); ++i)
      std::ranges::copy(waves.block(i).subspan(start), result.block(i).begin());
    return result;
  }};
}

}  // namespace ascus::data::audio
