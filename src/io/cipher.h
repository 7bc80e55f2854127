#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// MindSpore encrypts a file in pieces, each of which is (with little-endian integers):
//
//   4 bytes   a magic number, which tells the mode
//   16        the authentication tag, with GCM only
//   4, 4      24 + n, and 16
//   16        random bytes: CBC's initial vector, of which the first 12 are GCM's nonce
//   4, n      n, and the cipher text; CBC pads it as in PKCS #7

struct evp_cipher_ctx_st;

namespace ascus::io {

inline constexpr std::int64_t kLargestPiece = std::int64_t{64} << 20;
inline constexpr std::int64_t kCipherBlock = 16;
inline constexpr std::int64_t kLongestPieceHead = 48;

struct Encryption {
  std::string key;  ///< Empty for a plain file.
  std::string mode = "AES-GCM";

  explicit operator bool() const { return !key.empty(); }
  bool is_authenticated() const { return mode == "AES-GCM"; }
  /// Throws ValueError for an unknown mode, or a key that does not suit it.
  void check() const;
};

/// One run of one of OpenSSL's ciphers, without padding.
class Cipher {
 public:
  Cipher(const Encryption& encryption, std::string start, bool encrypts);
  /// AES in counter mode, which reads GCM's text from any block on.
  static Cipher counting(const std::string& key, std::string counter);

  void apply(std::string& bytes);
  std::string final_tag();
  bool matches(std::string tag);

 private:
  Cipher(const std::string& name, std::string key, std::string start, bool encrypts);
  int finish();

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

struct PieceHead {
  std::string mode;
  std::string tag;
  std::string start;
  std::int64_t head_bytes = 0;
  std::int64_t text_bytes = 0;

  /// Nothing unless `bytes` begin with a whole head.
  static std::optional<PieceHead> parse(std::string_view bytes);
};

/// The mode whose magic number `bytes` begin with.
std::optional<std::string_view> mode_of(std::string_view bytes);

/// Encrypts at most kLargestPiece bytes in place, and returns the head that goes before them.
std::string seal(std::string& bytes, const Encryption& encryption);

/// Decrypts a piece's text in place. False if its tag or its padding is wrong.
bool unseal(std::string& bytes, const PieceHead& head, const Encryption& encryption);

}  // namespace ascus::io
