// Reads UTF-8 lines from standard input, and writes one JSON line for each to standard output.
#include <charconv>
#include <cstdlib>
#include <iostream>

#include "paddle_ner/tagger.h"

namespace {

using paddle_ner::Error;

constexpr char kUsage[] =
    "usage: paddle_ner_predict MODEL_DIR [--threads N] [--gpu INDEX] < texts.txt > entities.jsonl";
// Lines are sorted by length within a chunk, which also bounds the memory usage of a long input.
constexpr std::size_t kChunkBytes = 300'000, kChunkLines = 4096;
constexpr std::size_t kMaxLineBytes = 4 * paddle_ner::kMaxTextCharacters;

paddle_ner::Options ParseOptions(const std::vector<std::string>& flags) {
  paddle_ner::Options options;
  for (std::size_t index = 0; index < flags.size(); index += 2) {
    const std::string& flag = flags[index];
    int* target = flag == "--threads" ? &options.threads : flag == "--gpu" ? &options.gpu : nullptr;
    if (!target || index + 1 == flags.size()) throw Error(kUsage);
    const std::string& value = flags[index + 1];
    const auto [end, error_code] = std::from_chars(value.data(), value.data() + value.size(), *target);
    if (error_code != std::errc() || end != value.data() + value.size() || *target < 0) throw Error(kUsage);
  }
  return options;
}

// Reads up to LF, CRLF or CR, as Python does. Stops early on a line over kMaxLineBytes, which Predict rejects.
bool ReadLine(std::streambuf& input, std::string& line) {
  line.clear();
  for (int byte = input.sbumpc(); byte != EOF; byte = input.sbumpc()) {
    if (byte == '\r' && input.sgetc() == '\n') input.sbumpc();
    if (byte == '\r' || byte == '\n') return true;
    line.push_back(static_cast<char>(byte));
    if (line.size() > kMaxLineBytes) return true;
  }
  return !line.empty();
}

void WritePredictions(const paddle_ner::Tagger& tagger, std::vector<std::string> lines,
                      std::size_t first_line_number) try {
  const auto results = tagger.PredictWithVerdicts(lines);
  for (std::size_t index = 0; index < lines.size(); ++index) {
    std::cout << paddle_ner::ToJson(lines[index], results[index].entities, results[index].verdicts) << '\n';
  }
  if (!std::cout.flush()) throw Error("Cannot write to standard output.");
} catch (const paddle_ner::TextError& error) {
  lines.resize(error.index);
  WritePredictions(tagger, lines, first_line_number);  // the lines before the invalid one still get output
  throw Error("line " + std::to_string(first_line_number + error.index) + ": " + error.what());
}

void TagStandardInput(const paddle_ner::Tagger& tagger) {
  std::vector<std::string> lines;
  std::size_t first_line_number = 1, byte_count = 0;
  for (std::string line; ReadLine(*std::cin.rdbuf(), line);) {
    if (first_line_number == 1 && lines.empty() && line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);
    byte_count += line.size();
    lines.push_back(line);
    // If no input is buffered, the caller may be blocked on these predictions, so they are flushed.
    if (byte_count >= kChunkBytes || lines.size() >= kChunkLines || std::cin.rdbuf()->in_avail() <= 0) {
      WritePredictions(tagger, lines, first_line_number);
      first_line_number += lines.size();
      lines.clear();
      byte_count = 0;
    }
  }
  WritePredictions(tagger, lines, first_line_number);
}

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  if (argc < 2 || argv[1][0] == '-') throw Error(kUsage);
  TagStandardInput(paddle_ner::Tagger(argv[1], ParseOptions({argv + 2, argv + argc})));
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
