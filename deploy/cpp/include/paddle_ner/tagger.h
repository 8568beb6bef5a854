// Named-entity recognition with a model directory written by `paddle-ner export`.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace paddle_ner {

// An error that the caller can fix, such as a corrupt model directory. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A text that is not UTF-8 or is too long. `index` is its index in the vector passed to Predict.
class TextError : public Error {
 public:
  TextError(std::size_t index, const std::string& message) : Error(message), index(index) {}
  std::size_t index;
};

// A category, a boolean, or a link's targets as indices into the same text's entities.
using AttributeValue = std::variant<std::string, bool, std::vector<std::size_t>>;
using Verdicts = std::map<std::string, double>;  // probabilities by name

struct Entity {
  std::size_t start;  // in code points, as in Python
  std::size_t end;    // exclusive
  std::string type;
  std::string text;  // UTF-8
  double score;      // the probability of exactly this span with this type
  std::map<std::string, AttributeValue> attributes = {};  // by head name, if the model has heads for this type
};

struct Prediction {
  std::vector<Entity> entities;
  Verdicts verdicts;
};

struct Options {
  int threads = 0;  // the number of CPU threads, or 0 for one per core
  int gpu = -1;     // a GPU's index, or -1 for the CPU
};

inline constexpr std::size_t kMaxTextCharacters = 2'000'000;

class Tagger {
 public:
  // Loads an export and verifies its checksums. Throws Error if it is invalid.
  explicit Tagger(const std::string& directory, const Options& options = {});
  ~Tagger();

  // Returns one list of entities per UTF-8 text, in order. Thread-safe: a mutex serializes network runs.
  std::vector<std::vector<Entity>> Predict(const std::vector<std::string>& texts) const;

  // Returns the same entities, with each text's verdicts.
  std::vector<Prediction> PredictWithVerdicts(const std::vector<std::string>& texts) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Returns the JSON line that `paddle-ner predict` writes, without the newline.
std::string ToJson(const std::string& text, const std::vector<Entity>& entities, const Verdicts& verdicts = {});

}  // namespace paddle_ner
