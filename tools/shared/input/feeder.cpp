#include "tools/shared/input/feeder.h"

#include <array>

#include "libklog/base/text.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/input/unpacking_input.h"
#include "tools/shared/output/progress_bar.h"

namespace klog {
namespace {

/// An oversized line is worth measuring, but it may have no end.
constexpr Duration patience_with_oversize{500};

void refuse_cr_line_ends(const Splitter& splitter) {
  if (splitter.has_only_cr_line_ends()) fail(ErrorCode::bad_input, "{}", only_cr_advice);
}

}  // namespace

bool Feeder::feed(const std::string& path, int interrupt) {
  const std::string source = path == "-" ? "" : path;
  UnpackingInput input(path, parser_.framing());
  Splitter splitter(parser_.framing(), 0);
  ProgressBar bar;
  Deadline give_up = no_deadline;
  for (auto result = InputFile::Result::more; result != InputFile::Result::ended;) {
    try {
      if (has_passed(give_up)) {
        refuse_cr_line_ends(splitter);
        throw oversized(fmt::format("at least {}", splitter.oversize_so_far()));
      }
      result = input.read(splitter.make_room(), {std::min(producer_.deadline(), give_up), interrupt});
      // Such an input is not one bad line that could be skipped, but all lines.
      if (result == InputFile::Result::ended) refuse_cr_line_ends(splitter);
    } catch (const Error& error) {
      throw is_bad_item(error) ? located(error, source, splitter.count() + 1) : error;
    }
    if (result == InputFile::Result::interrupted) return false;
    if (result == InputFile::Result::ended) splitter.end_input();
    producer_.tick();
    drain(splitter, source);
    if (input.file().size() > 0) bar.update(source, input.file().bytes_read(), input.file().size());
    if (splitter.oversize_so_far() > 0 && !skip_bad_)
      give_up = std::min(give_up, deadline_after(patience_with_oversize));
  }
  return true;
}

void Feeder::drain(Splitter& splitter, const std::string& source) {
  splitter.set_max_bytes(parser_.max_item_bytes(producer_.max_record_bytes()));
  const Timestamp now = wall_clock();
  const bool has_shortcut = parser_.is_plain() && producer_.has_one_destination();
  while (true) {
    if (has_shortcut) send_plain_lines(splitter, parser_.model(now));
    Splitter::Item item;
    try {
      if (!splitter.next(item)) return;
    } catch (const Error& error) {
      throw located(error, source, splitter.count() + 1);
    }
    try {
      refuse_cr_line_ends(splitter);
      if (item.oversize > 0) throw oversized(fmt::to_string(item.oversize));
      parser_.send(item.bytes, now, producer_);
    } catch (const Error& error) {
      if (!is_bad_item(error)) throw;
      if (!skip_bad_) {
        splitter.refuse_last();
        throw Error(error.code(), located(error, source, splitter.count()).what() + advice_);
      }
      warn(fmt::format("{}; skipped", located(error, source, splitter.count()).what()));
      ++skipped_;
    }
  }
}

/// Runs that begin short and double keep the lines that are found in vain, at a batch's end, few.
void Feeder::send_plain_lines(Splitter& splitter, const Record& model) {
  std::array<Bytes, 64> room;
  for (size_t wanted = 2;; wanted = std::min(2 * wanted, room.size())) {
    const std::span<Bytes> lines = splitter.peek_lines(std::span(room).first(wanted));
    const size_t sent = producer_.send_values(model, lines);
    splitter.pass_lines(lines.first(sent));
    if (sent < wanted) return;
  }
}

Error Feeder::located(const Error& error, const std::string& source, int64_t number) const {
  if (parser_.framing().kind == Framing::Kind::whole)
    return error.within(source.empty() ? "standard input" : source);
  return error.within(
      fmt::format("{}{}{} {}", source, source.empty() ? "" : ", ", parser_.framing().noun(), number));
}

Error Feeder::oversized(const std::string& size) const {
  return {ErrorCode::too_large,
          fmt::format("it has {} bytes, which is over {}", size, producer_.describe_size_limit())};
}

}  // namespace klog
