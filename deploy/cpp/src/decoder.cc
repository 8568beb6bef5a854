#include "decoder.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace paddle_ner {
namespace {

constexpr double kNegativeInfinity = -std::numeric_limits<double>::infinity();

// Reductions over get_term(0), ..., get_term(count - 1).
constexpr auto ReduceMax = [](std::size_t count, auto get_term) {
  double maximum = kNegativeInfinity;
  for (std::size_t index = 0; index < count; ++index) maximum = std::max(maximum, get_term(index));
  return maximum;
};

constexpr auto ReduceLogSumExp = [](std::size_t count, auto get_term) {
  const double maximum = ReduceMax(count, get_term);
  if (maximum == kNegativeInfinity) return maximum;
  double sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += std::exp(get_term(index) - maximum);
  return maximum + std::log(sum);
};

class Lattice {
 public:
  Lattice(const Spec& spec, const std::vector<float>& emissions)
      : tag_count(spec.tags.size()),
        length(emissions.size() / tag_count),
        transitions_(spec.transitions),
        emissions_(emissions) {}

  double GetEmission(std::size_t position, std::size_t tag) const { return emissions_[position * tag_count + tag]; }
  double GetTransition(std::size_t from, std::size_t to) const { return transitions_[from][to]; }
  double GetStartScore(std::size_t tag) const { return transitions_[tag_count + 1][tag]; }
  double GetStopScore(std::size_t tag) const { return transitions_[tag][tag_count]; }

  // Returns [length][tags]: `reduce` over the scores of all paths from the start (or end) of the text to each
  // position and tag, including the emission there.
  template <class Reduce>
  std::vector<double> AccumulateScores(bool is_forward, Reduce reduce) const {
    std::vector<double> scores(length * tag_count);
    for (std::size_t step = 0; step < length; ++step) {
      const std::size_t position = is_forward ? step : length - 1 - step;
      const std::size_t previous = is_forward ? position - 1 : position + 1;
      for (std::size_t tag = 0; tag < tag_count; ++tag) {
        const auto get_path_score = [&](std::size_t previous_tag) {
          return scores[previous * tag_count + previous_tag] +
                 (is_forward ? GetTransition(previous_tag, tag) : GetTransition(tag, previous_tag));
        };
        const double boundary_score = is_forward ? GetStartScore(tag) : GetStopScore(tag);
        scores[position * tag_count + tag] =
            GetEmission(position, tag) + (step ? reduce(tag_count, get_path_score) : boundary_score);
      }
    }
    return scores;
  }

  std::vector<std::size_t> FindBestPath() const {
    const std::vector<double> best_scores = AccumulateScores(true, ReduceMax);
    std::vector<std::size_t> path(length);
    for (std::size_t position = length; position-- > 0;) {
      const auto get_total_score = [&](std::size_t tag) {
        return best_scores[position * tag_count + tag] +
               (position + 1 == length ? GetStopScore(tag) : GetTransition(tag, path[position + 1]));
      };
      for (std::size_t tag = 1; tag < tag_count; ++tag) {
        if (get_total_score(tag) > get_total_score(path[position])) path[position] = tag;
      }
    }
    return path;
  }

  const std::size_t tag_count, length;

 private:
  const std::vector<std::vector<double>>& transitions_;
  const std::vector<float>& emissions_;
};

}  // namespace

std::vector<ScoredSpan> DecodeSpans(const Spec& spec, const std::vector<float>& emissions) {
  if (emissions.empty()) return {};
  const Lattice lattice(spec, emissions);
  const std::size_t tag_count = lattice.tag_count, length = lattice.length;
  const std::vector<std::size_t> path = lattice.FindBestPath();
  const std::vector<double> alpha = lattice.AccumulateScores(true, ReduceLogSumExp);
  const std::vector<double> beta = lattice.AccumulateScores(false, ReduceLogSumExp);
  const double log_z =
      ReduceLogSumExp(tag_count, [&](std::size_t tag) { return lattice.GetStartScore(tag) + beta[tag]; });

  std::vector<ScoredSpan> spans;
  for (std::size_t start = 0, end; start < length; start = end) {
    double log_weight = alpha[start * tag_count + path[start]];
    for (end = start + 1; end < length && spec.tags[path[end]].is_continuation; ++end) {
      log_weight += lattice.GetTransition(path[end - 1], path[end]) + lattice.GetEmission(end, path[end]);
    }
    if (path[start] == 0) continue;
    // Paths with a continuation tag after the entity describe a longer entity, so they are excluded.
    const auto get_suffix_score = [&](std::size_t tag) {
      if (spec.tags[tag].is_continuation) return kNegativeInfinity;
      return lattice.GetTransition(path[end - 1], tag) + beta[end * tag_count + tag];
    };
    log_weight += end == length ? lattice.GetStopScore(path[end - 1]) : ReduceLogSumExp(tag_count, get_suffix_score);
    spans.push_back({start, end, path[start], std::min(std::exp(log_weight - log_z), 1.0)});
  }
  return spans;
}

}  // namespace paddle_ner
