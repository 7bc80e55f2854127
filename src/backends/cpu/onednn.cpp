#include "backends/cpu/onednn.h"

#include <oneapi/dnnl/dnnl.hpp>

#include "core/error.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu::onednn {
namespace {

using Description = dnnl::memory::desc;
using Role = Conv::Role;

/// Never destroyed, since cached kernels may outlive static objects.
const dnnl::engine& engine() {
  static const auto* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

const dnnl::stream& stream() {
  thread_local const dnnl::stream queue(engine());
  return queue;
}

dnnl::memory::dims dims(const Ints& values) { return {values.begin(), values.end()}; }

Description describe(const Shape& shape, const Strides& strides) {
  return {dims(shape), dnnl::memory::data_type::f32, dims(strides)};
}

/// Primitives that own no scratch memory can run on several threads at once.
dnnl::primitive_attr with_our_scratch() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

template <class Pass, class Settings, class... Hint>
typename Pass::primitive_desc plan(const Settings& settings, const Hint&... hint) {
  return std::apply(
      [&](const auto&... setting) -> typename Pass::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
        return {engine(), setting..., hint..., with_our_scratch()};
#else
        return {typename Pass::desc(setting...), with_our_scratch(), engine(), hint...};
#endif
      },
      settings);
}

dnnl::primitive_desc plan_convolution(const Conv& conv, const Description& input, const Description& weight,
                                      const Description& output) {
  dnnl::memory::dims gaps = dims(conv.sliding.dilations);
  for (auto& gap : gaps) --gap;
  const auto settings =
      std::tuple(dnnl::algorithm::convolution_direct, input, weight, output, dims(conv.sliding.strides), gaps,
                 dims(conv.sliding.pad_before), dims(conv.sliding.pad_after));
  auto forward = plan<dnnl::convolution_forward>(
      std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training), settings));
  if (conv.role == Role::Output) return forward;
  if (conv.role == Role::Input) return plan<dnnl::convolution_backward_data>(settings, forward);
  return plan<dnnl::convolution_backward_weights>(settings, forward);
}

/// oneDNN wants weights in a blocked layout of its own, which lives in scratch memory for the call.
class Convolution final : public Kernel {
 public:
  Convolution(const Conv& conv, const Shape& input, Shape weight, const Shape& output)
      : role_(conv.role),
        positions_{conv.position(Role::Input), conv.position(Role::Weight), conv.position(Role::Output)},
        input_(describe(input, channels_last_strides(input))),
        output_(describe(output, channels_last_strides(output))) {
    if (conv.groups > 1) {
      weight[0] /= conv.groups;
      weight.insert_at(0, conv.groups);
    }
    weight_ = describe(weight, contiguous_strides(weight));
    const dnnl::primitive_desc planned = plan_convolution(
        conv, input_, {dims(weight), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any}, output_);
    pass_ = dnnl::primitive(planned);
    blocked_ = role_ == Role::Weight ? planned.diff_weights_desc(0) : planned.weights_desc(0);
    workspace_ = planned.scratchpad_desc();
    const bool unblocks = role_ == Role::Weight;
    reorder_ = dnnl::reorder(dnnl::reorder::primitive_desc(engine(), unblocks ? blocked_ : weight_, engine(),
                                                           unblocks ? weight_ : blocked_));
  }

  std::int64_t scratch_bytes() const override {
    return blocked_bytes() + static_cast<std::int64_t>(workspace_.get_size());
  }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    use_thread_pool();
    const dnnl::memory input(input_, engine(), operands[positions_[0]]);
    dnnl::memory weight(weight_, engine(), operands[positions_[1]]);
    const dnnl::memory output(output_, engine(), operands[positions_[2]]);
    dnnl::memory blocked(blocked_, engine(), scratch);
    if (role_ != Role::Weight) reorder_.execute(stream(), weight, blocked);
    pass_.execute(stream(),
                  {{role_ == Role::Input ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, input},
                   {role_ == Role::Weight ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, blocked},
                   {role_ == Role::Output ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, output},
                   {DNNL_ARG_SCRATCHPAD, dnnl::memory(workspace_, engine(), scratch + blocked_bytes())}});
    if (role_ == Role::Weight) reorder_.execute(stream(), blocked, weight);
  }

 private:
  std::int64_t blocked_bytes() const {
    return round_up(static_cast<std::int64_t>(blocked_.get_size()), kAlignment);
  }

  Role role_;
  std::array<std::size_t, 3> positions_;
  Description input_;
  Description output_;
  Description weight_;
  Description blocked_;
  Description workspace_;
  dnnl::primitive pass_;
  dnnl::reorder reorder_;
};

}  // namespace

KernelPtr convolution(const Conv& conv, const Shape& input, const Shape& weight, const Shape& output) {
  return std::make_shared<Convolution>(conv, input, weight, output);
}

}  // namespace ascus::cpu::onednn
