#include "checksum.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <fstream>
#include <memory>
#include <vector>

#include "paddle_ner/tagger.h"

namespace paddle_ner {
namespace {

constexpr std::size_t kBufferBytes = 1 << 16;
constexpr char kHexDigits[] = "0123456789abcdef";

}  // namespace

std::string HashFile(const std::filesystem::path& path) {
  const auto check_status = [&](bool is_success) {
    if (!is_success) throw Error("OpenSSL failed to compute the SHA-256 of " + path.string() + ".");
  };
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  check_status(context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr));

  std::ifstream file(path, std::ios::binary);
  std::vector<char> buffer(kBufferBytes);
  while (file) {
    file.read(buffer.data(), buffer.size());
    check_status(EVP_DigestUpdate(context.get(), buffer.data(), file.gcount()));
  }
  if (!file.eof()) throw Error(path.string() + " cannot be read. Copy the whole directory again.");

  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest;
  check_status(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  std::string hex_digest;
  for (const unsigned char byte : digest) hex_digest += {kHexDigits[byte >> 4], kHexDigits[byte & 0xF]};
  return hex_digest;
}

}  // namespace paddle_ner
