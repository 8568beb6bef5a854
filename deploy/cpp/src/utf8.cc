#include "utf8.h"

#include <string>

#include "paddle_ner/tagger.h"

namespace paddle_ner {

CodePoints DecodeUtf8(std::string_view text) {
  constexpr char32_t kMinCodePoint[] = {0, 0, 0x80, 0x800, 0x10000};  // by byte count; lower values are overlong
  CodePoints result;
  for (std::size_t offset = 0; offset < text.size();) {
    const unsigned char lead = text[offset];
    const std::size_t byte_count =
        lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
    bool is_valid = byte_count > 0 && offset + byte_count <= text.size();
    char32_t value = byte_count == 1 ? lead : lead & (0x7F >> byte_count);
    for (std::size_t index = 1; is_valid && index < byte_count; ++index) {
      const unsigned char byte = text[offset + index];
      is_valid = (byte & 0xC0) == 0x80;
      value = value << 6 | (byte & 0x3F);
    }
    if (!is_valid || value < kMinCodePoint[byte_count] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
      throw Error("invalid UTF-8 at byte " + std::to_string(offset + 1) + ". Save the text as UTF-8.");
    }
    result.values.push_back(value);
    result.offsets.push_back(offset);
    offset += byte_count;
  }
  result.offsets.push_back(text.size());
  return result;
}

}  // namespace paddle_ner
