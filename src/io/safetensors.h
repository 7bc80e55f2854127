#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/checkpoint_format.h"
#include "io/file.h"

// A safetensors file is the length of its header in eight bytes, the header in JSON, and the tensors' bytes.
// MindSpore's checksum is in the header's metadata: the CRC-32 of each name and tensor, in order of name.

namespace ascus::io::safetensors {

bool begins(std::string_view head);

/// The entries in order of name. Throws Malformed.
std::vector<CheckpointEntry> list_entries(InputFile& file, std::string& stated_checksum);

void write(const std::string& path, const std::map<std::string, Tensor>& tensors, bool with_checksum,
           WriteOptions options);

}  // namespace ascus::io::safetensors
