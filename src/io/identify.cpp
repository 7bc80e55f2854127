#include "io/identify.h"

#include <array>

namespace ascus::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view description;
};

constexpr std::string_view kWebPage = "a web page, probably from a download that failed";

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "\xD8\x5E\x3A\x7F", "encrypted with AES-GCM; give its key and that mode"},
    {0, "\xD9\x5E\x3A\x7F", "encrypted with AES-CBC; give its key and that mode"},
    {0, "\xDA\x5E\x3A\x7F", "encrypted with SM4-CBC; give its key and that mode"},
    // The upper half of the header's length, then the header.
    {4, "\0\0\0\0{"sv, "a safetensors file"},
    {0, "PK\x03\x04", "a zip archive, such as PyTorch and numpy.savez write"},
    {0, "\x1F\x8B", "compressed with gzip; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x93NUMPY", "a NumPy array file"},
    {0, "\x89HDF", "an HDF5 file"},
    {0, "\x80\x02", "a Python pickle"},
    {0, "\x80\x03", "a Python pickle"},
    {0, "\x80\x04", "a Python pickle"},
    {0, "\x80\x05", "a Python pickle"},
    {7, "\x12\x09MindSpore", "a MindIR model"},
    {7,
     "\x12\x05"
     "Ascus",
     "a MindIR model"},
    {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file itself"},
    {0, "<!DOCTYPE", kWebPage},
    {0, "<!doctype", kWebPage},
    {0, "<html", kWebPage},
});

}  // namespace

std::optional<std::string_view> identify(std::string_view head) {
  for (const auto& [offset, bytes, description] : kSignatures) {
    if (offset <= head.size() && head.substr(offset).starts_with(bytes)) return description;
  }
  return std::nullopt;
}

}  // namespace ascus::io
