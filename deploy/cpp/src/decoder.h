// Constrained Viterbi decoding, and each entity's exact posterior. Mirrors paddle_ner/runtime/decoding.py.
#pragma once

#include <cstddef>
#include <vector>

#include "spec.h"

namespace paddle_ner {

struct ScoredSpan {
  std::size_t start, end, tag;
  double score;
};

// Returns the entities of one text, given its [characters][tags] emissions.
std::vector<ScoredSpan> DecodeSpans(const Spec& spec, const std::vector<float>& emissions);

}  // namespace paddle_ner
