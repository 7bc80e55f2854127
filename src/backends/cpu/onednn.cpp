#include "backends/cpu/onednn.h"

#include <oneapi/dnnl/dnnl.hpp>

#include "backends/cpu/conv.h"
#include "backends/cpu/kernels.h"
#include "core/error.h"
#include "core/fork.h"
#include "core/signature.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu::onednn {
namespace {

using Description = dnnl::memory::desc;
using Element = dnnl::memory::data_type;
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

Description describe(const Shape& shape, const Strides& strides, Element element = Element::f32) {
  return {dims(shape), element, dims(strides)};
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

auto settings_for(const Sliding& sliding, const Description& input, const Description& weight,
                  const Description& output) {
  dnnl::memory::dims gaps = dims(sliding.dilations);
  for (auto& gap : gaps) --gap;
  return std::tuple(dnnl::algorithm::convolution_direct, input, weight, output, dims(sliding.strides), gaps,
                    dims(sliding.pad_before), dims(sliding.pad_after));
}

dnnl::primitive_desc plan_convolution(const Conv& conv, const Description& input, const Description& weight,
                                      const Description& output) {
  const auto settings = settings_for(conv.sliding, input, weight, output);
  auto forward = plan<dnnl::convolution_forward>(
      std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training), settings));
  if (conv.role == Role::Output) return forward;
  if (conv.role == Role::Input) return plan<dnnl::convolution_backward_data>(settings, forward);
  return plan<dnnl::convolution_backward_weights>(settings, forward);
}

std::mutex& formats_mutex = fork_safe_mutex(LockRank::Outer);

/// A description has no portable name, so each is numbered when it is first seen.
Signature format_of(const Description& blocked) {
  static auto& seen = *new std::vector<Description>;
  const std::lock_guard lock(formats_mutex);
  if (std::ranges::find(seen, blocked) == seen.end()) seen.push_back(blocked);
  Signature format;
  format.add(Ints{std::bit_cast<std::int64_t>(&seen), std::ranges::find(seen, blocked) - seen.begin()});
  return format;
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
    const dnnl::primitive_desc planned =
        plan_convolution(conv, input_, {dims(weight), Element::f32, dnnl::memory::format_tag::any}, output_);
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

bool sums_exactly(const IntegerConv& conv) {
#ifdef __x86_64__
  const auto has = [](dnnl::cpu_isa wanted) {
    return (static_cast<unsigned>(wanted) & ~static_cast<unsigned>(dnnl::get_effective_cpu_isa())) == 0;
  };
  return conv.is_narrow || has(dnnl::cpu_isa::avx512_core_vnni) || has(dnnl::cpu_isa::avx2_vnni);
#else
  // Elsewhere it has only slow loops, unless it was built with the vendor's library.
  static_cast<void>(conv);
  return false;
#endif
}

KernelPtr convolution(const IntegerConv& conv, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  Operand& weight = lowering.inputs[1];
  weight.strides = contiguous_strides(weight.type.shape);
  const Description images = describe(lowering.inputs[0].type.shape, lowering.inputs[0].strides, Element::u8);
  const Description sums = describe(lowering.outputs[0].type.shape, lowering.outputs[0].strides);
  const Description plain = describe(weight.type.shape, weight.strides, Element::s8);
  const auto planned = plan<dnnl::convolution_forward>(std::tuple_cat(
      std::tuple(dnnl::prop_kind::forward_inference),
      settings_for(conv.sliding, images,
                   {dims(weight.type.shape), Element::s8, dnnl::memory::format_tag::any}, sums)));
  const Description blocked = planned.weights_desc();
  const Description workspace = planned.scratchpad_desc();

  Preparation packing{.input = 1,
                      .bytes = round_up(static_cast<std::int64_t>(blocked.get_size()), kAlignment)};
  packing.format = format_of(blocked);
  packing.producer = make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    use_thread_pool();
    dnnl::memory from(plain, engine(), operands[0]);
    dnnl::memory to(blocked, engine(), operands[1]);
    dnnl::reorder(from, to).execute(stream(), from, to);
  });
  packing.consumer =
      make_kernel([=, pass = dnnl::primitive(planned)](std::byte* const* operands, std::byte* /*scratch*/) {
        use_thread_pool();
        const Block scratch(static_cast<std::int64_t>(workspace.get_size()));
        pass.execute(stream(), {{DNNL_ARG_SRC, dnnl::memory(images, engine(), operands[0])},
                                {DNNL_ARG_WEIGHTS, dnnl::memory(blocked, engine(), operands[1])},
                                {DNNL_ARG_DST, dnnl::memory(sums, engine(), operands[2])},
                                {DNNL_ARG_SCRATCHPAD, dnnl::memory(workspace, engine(), scratch.data())}});
      });
  return with_preparation(std::move(packing), 3);
}

}  // namespace ascus::cpu::onednn
