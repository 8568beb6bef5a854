#include "heads.h"

#include <algorithm>
#include <cmath>

namespace paddle_ner {
namespace {

using Means = std::vector<std::vector<double>>;  // [entities][columns]

Means PoolSpans(const Spec& spec, const std::vector<float>& outputs, const std::vector<Entity>& entities) {
  Means means;
  for (const Entity& entity : entities) {
    auto& mean = means.emplace_back(spec.column_count);
    for (std::size_t position = entity.start; position < entity.end; ++position) {
      for (std::size_t column = spec.tags.size(); column < spec.column_count; ++column) {
        mean[column] += outputs[position * spec.column_count + column];
      }
    }
    for (double& value : mean) value /= entity.end - entity.start;
  }
  return means;
}

void DecodeAttribute(const AttributeHead& head, const Means& means, std::vector<Entity>& entities) {
  for (std::size_t index = 0; index < entities.size(); ++index) {
    const auto entry = head.choices_by_type.find(entities[index].type);
    if (entry == head.choices_by_type.end()) continue;
    const auto best = std::max_element(
        entry->second.begin(), entry->second.end(),
        [&](const auto& left, const auto& right) { return means[index][left.column] < means[index][right.column]; });
    entities[index].attributes[head.name] = best->value;
  }
}

// `between_count` is the number of candidate targets between the two entities.
std::size_t GetLinkBucket(const Entity& source, const Entity& target, std::size_t between_count) {
  const bool is_following = target.start > source.start;
  const std::size_t distance = is_following ? target.start - source.end : source.start - target.end;
  std::size_t distance_bucket = 0;
  while (distance_bucket + 1 < kLinkDistanceCount && distance >> distance_bucket) ++distance_bucket;
  const std::size_t group = is_following * kLinkRankCount + std::min(between_count, kLinkRankCount - 1);
  return group * kLinkDistanceCount + distance_bucket;
}

void DecodeLink(const LinkHead& head, const Means& means, std::vector<Entity>& entities) {
  std::vector<std::size_t> targets;
  for (std::size_t index = 0; index < entities.size(); ++index) {
    if (head.target_types.count(entities[index].type)) targets.push_back(index);
  }
  for (std::size_t source = 0; source < entities.size(); ++source) {
    if (!head.source_types.count(entities[source].type)) continue;
    std::vector<std::size_t> linked;
    const auto score_target = [&](std::size_t target, std::size_t between_count) {
      double logit = head.bias[GetLinkBucket(entities[source], entities[target], between_count)];
      for (std::size_t column = head.column; column < head.column + kLinkVectorSize; ++column) {
        logit += means[source][column] * means[target][column + kLinkVectorSize];
      }
      if (logit > 0) linked.push_back(target);
    };
    const auto [lower, upper] = std::equal_range(targets.begin(), targets.end(), source);
    const std::size_t preceding_count = lower - targets.begin(), following_count = targets.end() - upper;
    for (std::size_t rank = std::min(preceding_count, kMaxLinkNeighbors); rank-- > 0;) {
      score_target(*(lower - 1 - rank), rank);
    }
    for (std::size_t rank = 0; rank < std::min(following_count, kMaxLinkNeighbors); ++rank) {
      score_target(*(upper + rank), rank);
    }
    entities[source].attributes[head.name] = std::move(linked);
  }
}

double DecodeVerdict(const Spec& spec, const VerdictHead& head, const std::vector<float>& outputs) {
  if (outputs.empty()) return 0;
  double maximum = outputs[head.column], sum = 0;
  for (std::size_t index = head.column; index < outputs.size(); index += spec.column_count) {
    maximum = std::max<double>(maximum, outputs[index]);
  }
  for (std::size_t index = head.column; index < outputs.size(); index += spec.column_count) {
    sum += std::exp(outputs[index] - maximum);
  }
  return 1 / (1 + std::exp(-(head.scale * (maximum + std::log(sum)) + head.bias)));
}

}  // namespace

void DecodeHeads(const Spec& spec, const std::vector<float>& outputs, Prediction& prediction) {
  const Means means = PoolSpans(spec, outputs, prediction.entities);
  for (const auto& head : spec.attributes) DecodeAttribute(head, means, prediction.entities);
  for (const auto& head : spec.links) DecodeLink(head, means, prediction.entities);
  for (const auto& head : spec.verdicts) prediction.verdicts[head.name] = DecodeVerdict(spec, head, outputs);
}

}  // namespace paddle_ner
