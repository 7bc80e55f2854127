#include "io/cipher.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "io/bytes.h"

namespace ascus::io {
namespace {

/// The modes have consecutive magic numbers.
constexpr std::uint64_t kFirstMagic = 0x7F3A5ED8;
constexpr std::array<std::string_view, 3> kModes{"AES-GCM", "AES-CBC", "SM4-CBC"};
constexpr int kTagBytes = 16;
/// Of the two lengths and the random bytes that the first length counts.
constexpr std::int64_t kCountedHead = 24;

unsigned char* as_unsigned(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

void require_success(int status) {
  if (status != 1) throw RuntimeError("OpenSSL refused to run the cipher");
}

std::string openssl_name(const Encryption& encryption) {
  encryption.check();
  if (encryption.mode == "SM4-CBC") return "sm4-cbc";
  return text("aes-{}-{}", 8 * encryption.key.size(), encryption.is_authenticated() ? "gcm" : "cbc");
}

}  // namespace

void Encryption::check() const {
  if (std::ranges::find(kModes, mode) == kModes.end())
    throw ValueError("the mode of encryption is 'AES-GCM', 'AES-CBC' or 'SM4-CBC', but got '{}'", mode);
  if (mode == "SM4-CBC" && key.size() != 16)
    throw ValueError("a key for SM4 has 16 bytes, but got {}", key.size());
  if (key.size() != 16 && key.size() != 24 && key.size() != 32)
    throw ValueError("a key has 16, 24 or 32 bytes, but got {}", key.size());
}

Cipher::Cipher(const std::string& name, std::string key, std::string start, bool encrypts)
    : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const EVP_CIPHER* const cipher = EVP_get_cipherbyname(name.c_str());
  if (cipher == nullptr) throw RuntimeError("this OpenSSL lacks the cipher {}", name);
  require_success(EVP_CipherInit_ex(context_.get(), cipher, nullptr, as_unsigned(key), as_unsigned(start),
                                    encrypts ? 1 : 0));
  require_success(EVP_CIPHER_CTX_set_padding(context_.get(), 0));
}

Cipher::Cipher(const Encryption& encryption, std::string start, bool encrypts)
    : Cipher(openssl_name(encryption), encryption.key, std::move(start), encrypts) {}

Cipher Cipher::counting(const std::string& key, std::string counter) {
  return {text("aes-{}-ctr", 8 * key.size()), key, std::move(counter), false};
}

void Cipher::apply(std::string& bytes) {
  int count = 0;
  require_success(EVP_CipherUpdate(context_.get(), as_unsigned(bytes), &count, as_unsigned(bytes),
                                   static_cast<int>(bytes.size())));
}

std::string Cipher::final_tag() {
  std::string tag(kTagBytes, 0);
  require_success(finish());
  require_success(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()));
  return tag;
}

bool Cipher::matches(std::string tag) {
  require_success(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()));
  return finish() == 1;
}

int Cipher::finish() {
  std::string rest(kCipherBlock, 0);
  int count = 0;
  return EVP_CipherFinal_ex(context_.get(), as_unsigned(rest), &count);
}

std::optional<std::string_view> mode_of(std::string_view bytes) {
  const std::uint64_t index = little_endian(bytes.substr(0, 4)) - kFirstMagic;
  return index < kModes.size() ? std::optional(kModes[index]) : std::nullopt;
}

std::optional<PieceHead> PieceHead::parse(std::string_view bytes) {
  const std::optional<std::string_view> mode = mode_of(bytes);
  if (!mode) return std::nullopt;
  const std::int64_t tag_bytes = *mode == kModes[0] ? kTagBytes : 0;
  const std::int64_t head_bytes = kLongestPieceHead - kTagBytes + tag_bytes;
  if (std::ssize(bytes) < head_bytes) return std::nullopt;
  const std::string_view rest = bytes.substr(4 + tag_bytes);
  const auto number_at = [&](int offset) {
    return static_cast<std::int64_t>(little_endian(rest.substr(offset, 4)));
  };
  const std::int64_t size = number_at(kCountedHead);
  const bool is_padded = tag_bytes > 0 || (size > 0 && size % kCipherBlock == 0);
  if (number_at(0) != kCountedHead + size || number_at(4) != kCipherBlock || !is_padded ||
      size > kLargestPiece + kCipherBlock) {
    return std::nullopt;
  }
  return PieceHead{std::string(*mode), std::string(bytes.substr(4, tag_bytes)),
                   std::string(rest.substr(8, kCipherBlock)), head_bytes, size};
}

std::string seal(std::string& bytes, const Encryption& encryption) {
  std::string start(kCipherBlock, 0);
  if (RAND_bytes(as_unsigned(start), kCipherBlock) != 1) throw RuntimeError("OpenSSL has no random bytes");
  Cipher cipher(encryption, start, true);
  if (!encryption.is_authenticated()) {
    const std::size_t padding = kCipherBlock - bytes.size() % kCipherBlock;
    bytes.append(padding, static_cast<char>(padding));
  }
  cipher.apply(bytes);
  std::string head;
  append_little_endian(head, kFirstMagic + (std::ranges::find(kModes, encryption.mode) - kModes.begin()), 4);
  if (encryption.is_authenticated()) head += cipher.final_tag();
  append_little_endian(head, kCountedHead + bytes.size(), 4);
  append_little_endian(head, kCipherBlock, 4);
  head += start;
  append_little_endian(head, bytes.size(), 4);
  return head;
}

bool unseal(std::string& bytes, const PieceHead& head, const Encryption& encryption) {
  Cipher cipher(encryption, head.start, false);
  cipher.apply(bytes);
  if (encryption.is_authenticated()) return cipher.matches(head.tag);
  const std::size_t padding = static_cast<std::uint8_t>(bytes.back());
  if (padding == 0 || padding > kCipherBlock || !bytes.ends_with(std::string(padding, bytes.back())))
    return false;
  bytes.resize(bytes.size() - padding);
  return true;
}

}  // namespace ascus::io
