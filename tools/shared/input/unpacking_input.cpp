#include "tools/shared/input/unpacking_input.h"

namespace klog {

UnpackingInput::UnpackingInput(const std::string& path, const Framing& framing)
    : file_(path, /*is_text=*/false), knows_format_(!framing.unpacks()) {
  if (framing.kind == Framing::Kind::lines) decoder_.emplace();
}

UnpackingInput::Result UnpackingInput::read(ByteBuffer& into, const WaitLimit& limit) {
  if (is_bad_text_) fail(ErrorCode::bad_input, "the text is not valid {}", decoder_->encoding());
  if (!decoder_ || decoder_->passes_through()) return read_bytes(into, limit);
  undecoded_.clear();
  const Result result = read_bytes(undecoded_, limit);
  if (undecoded_.empty() && result != Result::ended) return result;
  is_bad_text_ = !decoder_->decode(undecoded_.view(), into);
  return is_bad_text_ ? Result::more : result;
}

/// The call that reports the end appends nothing.
UnpackingInput::Result UnpackingInput::read_bytes(ByteBuffer& into, const WaitLimit& limit) {
  if (!knows_format_) return read_start(into, limit);
  if (unpacker_) return read_packed(into, limit);
  return has_ended_ ? Result::ended : file_.read(into, limit);
}

/// No mark holds a line end, so the wait for a mark's last bytes delays no line.
UnpackingInput::Result UnpackingInput::read_start(ByteBuffer& into, const WaitLimit& limit) {
  const Result result = file_.read(packed_, limit);
  has_ended_ = result == Result::ended;
  if (!has_ended_ && may_become_archive(packed_.view())) return result;
  knows_format_ = true;
  if (const auto format = archive_format_of(packed_.view())) {
    unpacker_.emplace(*format);
    unused_ = packed_.view();
  } else {
    into.append(packed_.view());
    packed_ = {};
  }
  return Result::more;
}

UnpackingInput::Result UnpackingInput::read_packed(ByteBuffer& into, const WaitLimit& limit) {
  constexpr size_t piece_bytes = 128 * kib;
  if (wait_readable(-1, {Deadline(), limit.interrupt}) == WaitResult::interrupted) return Result::interrupted;
  const size_t written = unpacker_->unpack(unused_, {into.room(piece_bytes), piece_bytes});
  into.commit(written);
  if (written > 0 || !unused_.empty()) return Result::more;
  packed_.clear();
  const Result result = file_.read(packed_, limit);
  unused_ = packed_.view();
  if (result == Result::ended && !unpacker_->is_complete())
    fail(ErrorCode::bad_input, "{}", unpacker_->describe_early_end());
  return result;
}

}  // namespace klog
