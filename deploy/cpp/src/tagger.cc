// Windows and batching. Mirrors paddle_ner/runtime/batching.py, text/windows.py and text/batches.py.
#include "paddle_ner/tagger.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "decoder.h"
#include "heads.h"
#include "network.h"
#include "spec.h"
#include "utf8.h"

namespace paddle_ner {
namespace {

constexpr std::size_t kBatchTokens = 1024, kMaxBatchSize = 64, kBatchPadding = 96;

// The network's input is start:end of a text, and its output is kept for keep_start:keep_end.
struct Window {
  std::size_t text_index, start, end, keep_start, keep_end;
  std::size_t size() const { return end - start; }
};
using Windows = std::vector<Window>;

void AddWindows(const Spec& spec, std::size_t text_index, std::size_t length, Windows& windows) {
  for (std::size_t start = 0, keep_start = 0; keep_start < length;) {
    const std::size_t end = std::min(start + spec.window, length);
    const std::size_t next_start = end == length ? length : std::min(end - spec.overlap, length - spec.window);
    windows.push_back({text_index, start, end, keep_start, (next_start + end) / 2});
    start = next_start;
    keep_start = windows.back().keep_end;
  }
}

// Returns the end of the batch that begins at `first`. The windows are sorted by decreasing size.
Windows::const_iterator FindBatchEnd(Windows::const_iterator first, Windows::const_iterator end) {
  auto last = first + 1;
  for (std::size_t batch_size = 2, padding_count = 0; last != end; ++last, ++batch_size) {
    padding_count += first->size() - last->size();
    if (batch_size > kMaxBatchSize || batch_size * (first->size() + 2) > kBatchTokens ||
        padding_count > kBatchPadding) {
      break;
    }
  }
  return last;
}

CodePoints DecodeText(const std::string& text, std::size_t index) try {
  CodePoints code_points = DecodeUtf8(text);
  if (code_points.values.size() > kMaxTextCharacters) {
    throw Error("the text has more than " + std::to_string(kMaxTextCharacters) + " characters. Split it.");
  }
  return code_points;
} catch (const Error& error) {
  throw TextError(index, error.what());
}

std::vector<float> SelectTagEmissions(const Spec& spec, const std::vector<float>& outputs) {
  std::vector<float> emissions;
  for (auto row = outputs.begin(); row != outputs.end(); row += spec.column_count) {
    emissions.insert(emissions.end(), row, row + spec.tags.size());
  }
  return emissions;
}

Spec ReadSpecForDevice(const std::string& directory, const Options& options) {
  Spec spec = ReadSpec(directory);
  if (spec.needs_gpu && options.gpu < 0) throw Error(directory + " is a TensorRT export, which needs a GPU.");
  return spec;
}

}  // namespace

struct Tagger::Impl {
  Spec spec;
  Network network;

  // Returns each text's [characters][tags + head columns] outputs, joined from its windows.
  std::vector<std::vector<float>> ComputeEmissions(const std::vector<CodePoints>& texts) {
    const std::size_t column_count = spec.column_count;
    std::vector<std::vector<float>> text_emissions;
    Windows windows;
    for (const CodePoints& text : texts) {
      AddWindows(spec, text_emissions.size(), text.values.size(), windows);
      text_emissions.emplace_back(text.values.size() * column_count);
    }
    std::stable_sort(windows.begin(), windows.end(),
                     [](const Window& left, const Window& right) { return left.size() > right.size(); });

    for (auto first = windows.cbegin(), last = first; first != windows.cend(); first = last) {
      last = FindBatchEnd(first, windows.cend());
      const std::size_t max_length = first->size();
      std::vector<std::int64_t> ids, lengths;
      for (auto window = first; window != last; ++window) {
        ids.push_back(spec.cls);
        for (std::size_t position = window->start; position < window->end; ++position) {
          const auto entry = spec.characters.find(texts[window->text_index].values[position]);
          ids.push_back(entry == spec.characters.end() ? spec.unknown : entry->second);
        }
        ids.push_back(spec.sep);
        ids.insert(ids.end(), max_length - window->size(), spec.pad);
        lengths.push_back(window->size());
      }
      const std::vector<float> emissions = network.ComputeEmissions(ids, lengths);
      if (emissions.size() != lengths.size() * max_length * column_count) {
        throw Error("The network's output shape does not match the tags and heads in model.json.");
      }
      for (auto window = first; window != last; ++window) {
        const std::size_t offset = (window - first) * max_length + window->keep_start - window->start;
        std::copy_n(&emissions[offset * column_count], (window->keep_end - window->keep_start) * column_count,
                    &text_emissions[window->text_index][window->keep_start * column_count]);
      }
    }
    return text_emissions;
  }
};

Tagger::Tagger(const std::string& directory, const Options& options)
    : impl_(new Impl{ReadSpecForDevice(directory, options), Network(directory, options)}) {}

Tagger::~Tagger() = default;

std::vector<std::vector<Entity>> Tagger::Predict(const std::vector<std::string>& texts) const {
  std::vector<std::vector<Entity>> results;
  for (Prediction& prediction : PredictWithVerdicts(texts)) results.push_back(std::move(prediction.entities));
  return results;
}

std::vector<Prediction> Tagger::PredictWithVerdicts(const std::vector<std::string>& texts) const {
  std::vector<CodePoints> code_points;
  for (const std::string& text : texts) code_points.push_back(DecodeText(text, code_points.size()));
  const Spec& spec = impl_->spec;
  const auto outputs = impl_->ComputeEmissions(code_points);
  std::vector<Prediction> results(texts.size());
  for (std::size_t index = 0; index < texts.size(); ++index) {
    const auto& offsets = code_points[index].offsets;
    for (const auto& [start, end, tag, score] : DecodeSpans(spec, SelectTagEmissions(spec, outputs[index]))) {
      const std::string mention = texts[index].substr(offsets[start], offsets[end] - offsets[start]);
      results[index].entities.push_back({start, end, spec.tags[tag].type, mention, score});
    }
    DecodeHeads(spec, outputs[index], results[index]);
  }
  return results;
}

std::string ToJson(const std::string& text, const std::vector<Entity>& entities, const Verdicts& verdicts) {
  nlohmann::ordered_json line = {{"text", text}};
  for (const auto& [name, probability] : verdicts) line[name] = probability;
  auto& records = line["entities"] = nlohmann::ordered_json::array();
  for (const auto& [start, end, type, mention, score, attributes] : entities) {
    records.push_back({{"start", start}, {"end", end}, {"type", type}, {"text", mention}, {"score", score}});
    for (const auto& [name, value] : attributes) {
      records.back()[name] = std::visit([](const auto& item) { return nlohmann::ordered_json(item); }, value);
    }
  }
  return line.dump();
}

}  // namespace paddle_ner
