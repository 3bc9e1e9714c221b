#include "libklog/format/codec.h"

#include <algorithm>
#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/format/codecs/codecs.h"

namespace klog {
namespace {

void store(Bytes input, int /*level*/, ByteBuffer& out) { out.append(input); }
void load(Bytes input, InflatedOutput& out) { store_bytes(out.claim(input.size()), input); }

struct CodecEntry {
  std::string_view name;
  int min_level;
  int max_level;
  int default_level;
  void (*compress)(Bytes input, int level, ByteBuffer& out);
  void (*decompress)(Bytes input, InflatedOutput& out);
};

// In the order of Codec.
constexpr std::array<CodecEntry, 5> codecs{{
    {"none", 0, 0, 0, store, load},
    {"gzip", 1, 9, 6, gzip_compress, gzip_decompress},
    {"snappy", 0, 0, 0, snappy_compress, snappy_decompress},
    {"lz4", 1, 17, 1, lz4_compress, lz4_decompress},
    {"zstd", -131072, 22, 3, zstd_compress, zstd_decompress},
}};

const CodecEntry& entry_of(Codec codec) {
  const auto number = static_cast<size_t>(codec);
  if (number >= codecs.size()) fail(ErrorCode::damaged, "there is no codec number {}", number);
  return codecs[number];
}

}  // namespace

std::string_view codec_name(Codec codec) {
  return static_cast<size_t>(codec) < codecs.size() ? entry_of(codec).name : "unknown";
}

Compression parse_compression(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string name = to_lower(text.substr(0, colon));
  const auto* entry = std::ranges::find(codecs, name, &CodecEntry::name);
  if (entry == codecs.end()) {
    fail(ErrorCode::invalid_argument, "{} is not a codec; use none, gzip, snappy, lz4 or zstd", quote(name));
  }
  Compression compression{static_cast<Codec>(entry - codecs.begin())};
  if (colon == std::string_view::npos) return compression;
  if (entry->max_level == 0) fail(ErrorCode::invalid_argument, "{} has no levels", name);
  compression.level = parse_integer<int>(text.substr(colon + 1));
  if (!compression.level || *compression.level < entry->min_level || *compression.level > entry->max_level) {
    fail(ErrorCode::invalid_argument, "the levels of {} are {} to {}, not {}", name, entry->min_level,
         entry->max_level, quote(text.substr(colon + 1)));
  }
  return compression;
}

void compress(const Compression& compression, Bytes input, ByteBuffer& out) {
  const CodecEntry& entry = entry_of(compression.codec);
  entry.compress(input, compression.level.value_or(entry.default_level), out);
}

void decompress(Codec codec, Bytes input, ByteBuffer& out, size_t limit) {
  InflatedOutput output(out, limit);
  entry_of(codec).decompress(input, output);
}

}  // namespace klog
