#include "backends/gpu/cuda/nccl.h"

#include <algorithm>
#include <array>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/libraries.h"
#include "backends/gpu/gpu.h"

// Toolkits do not come with NCCL's header, so the little that is used of its stable C interface is declared
// here.

namespace ascus::gpu::cuda {
namespace {

struct UniqueId {
  std::array<char, 128> bytes{};
};
using Communicator = struct Opaque*;
constexpr int kUInt8 = 1;

void check_nccl(int status, const char* function) {
  if (status != 0)
    throw RuntimeError("{} failed with status {}; NCCL_DEBUG=WARN makes it say why", function, status);
}

struct Nccl {
  template <class... Parameters>
  using Function = Imported<int(Parameters...), check_nccl>;

  SharedLibrary library = load_library("nccl", 2);
  Function<UniqueId*> make_id{library, "ncclGetUniqueId"};
  Function<Communicator*, int, UniqueId, int> join{library, "ncclCommInitRank"};
  Function<Communicator> abort{library, "ncclCommAbort"};
  Function<> begin_group{library, "ncclGroupStart"};
  Function<> end_group{library, "ncclGroupEnd"};
  Function<const void*, std::size_t, int, int, Communicator, CUstream> send{library, "ncclSend"};
  Function<void*, std::size_t, int, int, Communicator, CUstream> receive{library, "ncclRecv"};
};

class NcclLink final : public DeviceLink {
 public:
  NcclLink(std::int32_t rank, std::int32_t size, Sharer share) {
    api();
    UniqueId id;
    if (rank == 0) nccl_.make_id(&id);
    std::ranges::copy(share({id.bytes.begin(), id.bytes.end()}), id.bytes.begin());
    nccl_.join(&communicator_, size, id, rank);
  }
  NcclLink(const NcclLink&) = delete;
  NcclLink& operator=(const NcclLink&) = delete;
  ~NcclLink() override { nccl_.abort.unchecked(communicator_); }

  void exchange(std::span<const Parcel> outgoing, std::span<const Parcel> incoming) override {
    api();
    gpu().submit([&](Queue& queue) {
      nccl_.begin_group();
      for (const Parcel& parcel : outgoing) {
        if (parcel.bytes > 0)
          nccl_.send(parcel.data, parcel.bytes, kUInt8, parcel.peer, communicator_, stream_of(queue));
      }
      for (const Parcel& parcel : incoming) {
        if (parcel.bytes > 0)
          nccl_.receive(parcel.data, parcel.bytes, kUInt8, parcel.peer, communicator_, stream_of(queue));
      }
      nccl_.end_group();
    });
  }

 private:
  const Nccl& nccl_ = *if_installed<Nccl>();
  Communicator communicator_ = nullptr;
};

}  // namespace

bool has_nccl() { return if_installed<Nccl>() != nullptr; }

std::unique_ptr<DeviceLink> link_by_nccl(std::int32_t rank, std::int32_t size, Sharer share) {
  return std::make_unique<NcclLink>(rank, size, share);
}

}  // namespace ascus::gpu::cuda
