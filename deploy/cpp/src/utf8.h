#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace paddle_ner {

struct CodePoints {
  std::vector<char32_t> values;
  std::vector<std::size_t> offsets;  // the byte offset of each code point, then the text's size
};

// Returns the code points of `text`. Throws Error unless it is strictly valid UTF-8.
CodePoints DecodeUtf8(std::string_view text);

}  // namespace paddle_ner
