// Decodes the heads' columns. Mirrors paddle_ner/runtime/head_decoding.py and text/links.py.
#pragma once

#include <vector>

#include "paddle_ner/tagger.h"
#include "spec.h"

namespace paddle_ner {

// Adds the attributes, links and verdicts of one text, given its [characters][columns] outputs.
void DecodeHeads(const Spec& spec, const std::vector<float>& outputs, Prediction& prediction);

}  // namespace paddle_ner
