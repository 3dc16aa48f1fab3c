// Finds the speakers among the embeddings of short crops.
//
// Two crops of one voice are only about half alike, and less in a noisy room, so no fixed threshold on them is right.
// Instead the crops are first gathered into too many groups. Two groups then merge if their crops are nearly as like
// each other's as their own, a ratio from which the noise cancels. The segmenter's votes count as further evidence.
// Last, each crop takes its best speaker, at a cost for changing speaker where the segmenter hears no change.
#pragma once

#include <span>
#include <vector>

#include "audio/crops.h"
#include "audio/groups.h"
#include "audio/turns.h"

namespace milrun::audio {

/// Each speaker's crops. There is at least one crop, and each embedding has length 1.
std::vector<Members> cluster_crops(std::span<const Crop> crops, std::span<const Vector> embeddings,
                                   std::span<const Link> links, SpeakerCount count);

}  // namespace milrun::audio
