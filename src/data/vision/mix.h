#pragma once

#include "data/row.h"

// Mixtures of the samples of a batch. A row is a batch of images and one of labels, which are one-hot or
// otherwise can be averaged. A sample's own share is drawn from Beta(alpha, alpha).

namespace ascus::data {

/// Blends each sample with a random one of the batch, all by one share. Images keep their type, and labels
/// become Float32.
Row mixed_up(const Row& row, double alpha);

/// With this probability, each image gets a patch of a random one of the batch, and its label the same share
/// of that one's.
Row cut_mixed(const Row& row, double alpha, double probability, bool channels_last);

/// Blends each sample, as Float64, with the next one of its batch; or, if the row goes on with a second
/// batch, with its counterpart in that. It draws as many `shares` as there are samples, or one for all.
Row mixed_pairwise(const Row& row, double alpha, std::int64_t shares);

}  // namespace ascus::data
