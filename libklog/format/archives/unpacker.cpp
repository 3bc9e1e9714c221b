#include "libklog/format/archives/unpacker.h"

#include <algorithm>
#include <array>

#include "libklog/base/error.h"
#include "libklog/format/archives/member_decoder.h"

namespace klog {
namespace {

using namespace std::string_view_literals;

/// Each of a file's first bytes lies between those of `least` and `most`.
struct ArchiveMark {
  ArchiveFormat format;
  Bytes least;
  Bytes most = least;

  bool agrees_with(Bytes start) const {
    for (size_t at = 0; at < std::min(start.size(), least.size()); ++at) {
      if (start.substr(at, 1) < least.substr(at, 1) || start.substr(at, 1) > most.substr(at, 1)) return false;
    }
    return true;
  }
};

constexpr std::array<ArchiveMark, 6> archive_marks{{
    {ArchiveFormat::gzip, "\x1f\x8b\x08"sv},
    {ArchiveFormat::zstd, "\x28\xb5\x2f\xfd"sv},
    {ArchiveFormat::zstd, "P*M\x18"sv, "_*M\x18"sv},  // A skippable frame, with which pzstd begins.
    {ArchiveFormat::xz, "\xfd\x37zXZ\0"sv},
    // Text may begin with BZh, so the mark of the first block, or of the end, counts too.
    {ArchiveFormat::bzip2, "BZh11AY&SY"sv, "BZh91AY&SY"sv},
    {ArchiveFormat::bzip2, "BZh1\x17rE8P\x90"sv, "BZh9\x17rE8P\x90"sv},
}};

std::unique_ptr<MemberDecoder> make_member_decoder(ArchiveFormat format, int64_t max_window_bytes) {
  switch (format) {
    case ArchiveFormat::gzip: return make_gzip_decoder();
    case ArchiveFormat::zstd: return make_zstd_decoder(max_window_bytes);
    case ArchiveFormat::xz: return make_xz_decoder(max_window_bytes);
    case ArchiveFormat::bzip2: return make_bzip2_decoder();
  }
  return nullptr;
}

}  // namespace

std::optional<ArchiveFormat> archive_format_of(Bytes start) {
  for (const ArchiveMark& mark : archive_marks) {
    if (start.size() >= mark.least.size() && mark.agrees_with(start)) return mark.format;
  }
  return std::nullopt;
}

bool may_become_archive(Bytes start) {
  return std::ranges::any_of(archive_marks, [&](const ArchiveMark& mark) {
    return start.size() < mark.least.size() && mark.agrees_with(start);
  });
}

Unpacker::Unpacker(ArchiveFormat format, int64_t max_window_bytes)
    : format_(format), decoder_(make_member_decoder(format, max_window_bytes)) {}

Unpacker::~Unpacker() = default;

size_t Unpacker::unpack(Bytes& input, std::span<char> into) {
  if (is_complete_) {
    input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
    if (input.empty()) return 0;
  }
  try {
    const MemberDecoder::Step step = decoder_->decode(input, into);
    is_complete_ = step.ends_member;
    return step.written;
  } catch (const Error& error) {
    is_complete_ = false;
    throw Error(ErrorCode::bad_input, error.what());  // It is input that is wrong, not anything stored.
  }
}

std::string Unpacker::describe_early_end() const {
  constexpr std::array names{"gzip", "zstd", "xz", "bzip2"};
  return fmt::format("the {} data is cut off", names.at(static_cast<size_t>(format_)));
}

}  // namespace klog
