// SHA-256 checksums of files, through OpenSSL's libcrypto.
#pragma once

#include <filesystem>
#include <string>

namespace paddle_ner {

// Returns the SHA-256 of the file at `path`, in lowercase hexadecimal. Throws Error if it cannot be read.
std::string HashFile(const std::filesystem::path& path);

}  // namespace paddle_ner
