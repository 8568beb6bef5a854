#include "spec.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "checksum.h"
#include "paddle_ner/tagger.h"
#include "utf8.h"

namespace paddle_ner {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kFormatVersion = 2;

json ReadJson(const fs::path& path) {
  std::ifstream file(path);
  if (!file) throw Error(path.string() + " cannot be read. Pass a directory written by `paddle-ner export`.");
  return json::parse(file);
}

void CheckExportFormat(const fs::path& directory, const json& model) {
  if (model.at("format_version").get<int>() > kFormatVersion) {
    throw Error(directory.string() + " has a newer format than this program reads. Upgrade it.");
  }
  if (!model.contains("export") || model["export"].is_null() || model["export"].at("format") == "onnx") {
    throw Error(directory.string() + " is not a Paddle export. Create one with `paddle-ner export --format paddle`.");
  }
}

void VerifyFiles(const fs::path& directory, const json& model) {
  for (const auto& [name, size] : model.at("export").at("files").items()) {
    std::error_code error;  // on failure, file_size returns -1
    if (fs::file_size(directory / name, error) != size.get<std::uintmax_t>()) {
      throw Error((directory / name).string() + " is missing or is not " + size.dump() +
                  " bytes long. Copy it again.");
    }
  }
  const json checksums = model.value("checksums", json::object());  // exports of release 0.1.0.dev0 have none
  for (const auto& [name, checksum] : checksums.items()) {
    const fs::path path = directory / name;
    if (HashFile(path) != checksum.get<std::string>()) {
      throw Error(path.string() + " is corrupt: its SHA-256 differs from that in model.json. Copy it again.");
    }
  }
}

AttributeHead ParseAttribute(const json& head, std::size_t first_column) {
  AttributeHead attribute{head.at("name").get<std::string>(), {}};
  const json& values = head.at("values");
  for (const auto& [type, allowed_values] : head.at("values_by_type").items()) {
    for (const json& value : allowed_values) {
      const std::size_t index = std::find(values.begin(), values.end(), value) - values.begin();
      attribute.choices_by_type[type].push_back(
          {first_column + index,
           values.at(index).is_boolean() ? AttributeValue(value.get<bool>()) : AttributeValue(value.get<std::string>())});
    }
  }
  return attribute;
}

// Appends the heads, and advances `spec.column_count` past their columns.
void ParseHeads(const json& heads, Spec& spec) {
  for (const json& head : heads.at("attributes")) {
    spec.attributes.push_back(ParseAttribute(head, spec.column_count));
    spec.column_count += head.at("values").size();
  }
  for (const json& head : heads.at("links")) {
    LinkHead& link = spec.links.emplace_back();
    head.at("name").get_to(link.name);
    head.at("source_types").get_to(link.source_types);
    head.at("target_types").get_to(link.target_types);
    head.at("bias").get_to(link.bias);
    link.column = spec.column_count;
    spec.column_count += 2 * kLinkVectorSize;
  }
  for (const json& head : heads.at("verdicts")) {
    spec.verdicts.push_back({head.at("name").get<std::string>(), spec.column_count++, head.at("scale").get<double>(),
                             head.at("bias").get<double>()});
  }
}

bool IsConsistent(const Spec& spec) {
  bool is_consistent =
      !spec.tags.empty() && spec.window > spec.overlap && spec.transitions.size() == spec.tags.size() + 2;
  for (const auto& row : spec.transitions) is_consistent &= row.size() == spec.transitions.size();
  for (const auto& link : spec.links) is_consistent &= link.bias.size() == 2 * kLinkRankCount * kLinkDistanceCount;
  return is_consistent;
}

}  // namespace

Spec ReadSpec(const fs::path& directory) try {
  const json model = ReadJson(directory / "model.json");
  CheckExportFormat(directory, model);
  VerifyFiles(directory, model);
  const json& export_spec = model["export"];
  const json vocabulary = ReadJson(directory / "vocabulary.json");

  Spec spec;
  spec.needs_gpu = export_spec.at("format") == "tensorrt";
  model.at("model").at("window").get_to(spec.window);
  model.at("model").at("overlap").get_to(spec.overlap);
  vocabulary.at("pad").get_to(spec.pad);
  vocabulary.at("unknown").get_to(spec.unknown);
  vocabulary.at("cls").get_to(spec.cls);
  vocabulary.at("sep").get_to(spec.sep);
  for (const auto& [character, id] : vocabulary.at("characters").items()) {
    id.get_to(spec.characters[DecodeUtf8(character).values.at(0)]);
  }
  for (const json& tag : export_spec.at("tags")) {
    spec.tags.push_back({tag.at(1).get<std::string>(), tag.at(0) == "I" || tag.at(0) == "E"});
  }
  for (const json& row : export_spec.at("transitions")) {
    auto& values = spec.transitions.emplace_back();
    for (const json& value : row) {
      values.push_back(value.is_null() ? -std::numeric_limits<double>::infinity() : value.get<double>());
    }
  }
  spec.column_count = spec.tags.size();
  if (model.contains("heads")) ParseHeads(model["heads"], spec);
  if (!IsConsistent(spec)) {
    throw Error(directory.string() + " is corrupt: its tags, heads or window are inconsistent. Export it again.");
  }
  return spec;
} catch (const json::exception& error) {
  throw Error(directory.string() + " is corrupt or was not written by paddle_ner: " + error.what());
}

}  // namespace paddle_ner
