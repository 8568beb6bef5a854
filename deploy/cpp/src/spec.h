// The fields of an export's model.json and vocabulary.json that inference uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_ner/tagger.h"

namespace paddle_ner {

// Fixed by the format version: see paddle_ner/text/heads.py and links.py.
inline constexpr std::size_t kLinkVectorSize = 8, kMaxLinkNeighbors = 8, kLinkRankCount = 3, kLinkDistanceCount = 8;

struct Tag {
  std::string type;      // empty for O, which is tag 0
  bool is_continuation;  // continues the entity of the previous character
};

// In all heads, `column` indexes a character's whole output, which starts with the tag emissions.
struct AttributeChoice {
  std::size_t column;
  AttributeValue value;
};

struct AttributeHead {
  std::string name;
  std::unordered_map<std::string, std::vector<AttributeChoice>> choices_by_type;
};

struct LinkHead {
  std::string name;
  std::size_t column;  // of the source vector, which the target vector follows
  std::set<std::string> source_types, target_types;
  std::vector<double> bias;
};

struct VerdictHead {
  std::string name;
  std::size_t column;
  double scale, bias;
};

struct Spec {
  bool needs_gpu;
  std::size_t window, overlap;
  std::int64_t pad, unknown, cls, sep;
  std::unordered_map<char32_t, std::int64_t> characters;
  std::vector<Tag> tags;
  // [from][to], with two more states, stop then start. Minus infinity denotes an illegal transition.
  std::vector<std::vector<double>> transitions;
  std::vector<AttributeHead> attributes;
  std::vector<LinkHead> links;
  std::vector<VerdictHead> verdicts;
  std::size_t column_count;  // of tags and heads
};

// Reads an export's spec, and verifies the sizes and checksums of its files.
Spec ReadSpec(const std::filesystem::path& directory);

}  // namespace paddle_ner
