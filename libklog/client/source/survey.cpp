#include "libklog/client/source/survey.h"

#include <algorithm>
#include <list>

namespace klog {
namespace {

using Kind = Sibling::Kind;
using Packing = Sibling::Packing;
using State = Bookmark::State;

/// Of the generations that are gone or have no rotated name.
constexpr int max_strays = 8;

class Surveyor {
 public:
  Surveyor(FileSystem& fs, const Path& live, std::vector<Generation> known)
      : fs_(fs), live_path_(live), result_{list_rotation(fs, live), std::move(known)} {
    unclaimed_.assign(result_.rotation.begin(), result_.rotation.end());
    if (!unclaimed_.empty() && unclaimed_.back().is_live()) live_ = unclaimed_.back();
    for (Generation& generation : result_.generations) generation.file.reset();
  }

  std::optional<Survey> run(bool is_first_look) {
    const Fingerprint live_before = live_ ? whole(*live_) : Fingerprint();
    find_known();
    check_for_overtaking();
    give_up_on_missing();
    add_new(is_first_look);
    forget_oldest_strays();
    std::ranges::stable_partition(result_.generations,
                                  [](const Generation& one) { return !one.bookmark.is_live; });

    const bool held_still = (!live_ || begins_with(*live_, live_before)) && !has_moved_ &&
                            is_same_rotation(result_.rotation, list_rotation(fs_, live_path_));
    return held_still ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  /// An empty file is not opened: logrotate gives a new one its owner only after it has made it.
  template <typename Look>
  auto look_into(const Sibling& file, Look look) -> std::invoke_result_t<Look, Content&> {
    if (file.info.size == 0 || file.packing == Packing::unreadable) return {};
    auto content = open_content(fs_, file);
    if (content) return look(*content);
    has_moved_ = true;
    return {};
  }

  Fingerprint whole(const Sibling& file) {
    return look_into(file, [](Content& content) { return content.fingerprint(content.length()); });
  }
  std::string head(const Sibling& file) { return look_into(file, std::mem_fn(&Content::head)); }
  bool begins_with(const Sibling& file, const Fingerprint& known) {
    return known.empty() || look_into(file, [&](Content& content) { return content.begins_with(known); });
  }

  bool is_same_file(Bookmark& bookmark, const Sibling& file) {
    if (file.id() != bookmark.id || bookmark.is_packed != (file.packing != Packing::none)) return false;
    if (file.is_live()) return bookmark.state != State::closed && begins_with(file, bookmark.taken);
    return file.info.modified == bookmark.modified || begins_with(file, bookmark.taken);
  }

  bool may_be_copy(const Bookmark& bookmark, const Sibling& file) const {
    using std::chrono::floor;
    using std::chrono::seconds;
    if (bookmark.is_gone || bookmark.taken.empty()) return false;
    // A compressed file is in its last form. It is mostly deleted next, and a newer one may look like it.
    if (bookmark.is_packed && floor<seconds>(bookmark.modified) != floor<seconds>(file.info.modified))
      return false;
    if (file.kind == Kind::rotated) return true;
    return bookmark.is_live && file.path.filename().native().starts_with(live_path_.filename().native());
  }

  bool is_copy(Bookmark& bookmark, const Sibling& file) {
    return may_be_copy(bookmark, file) && begins_with(file, bookmark.taken);
  }

  /// More was taken from the original between the copy and its end, so the copy holds nothing new.
  bool is_early_copy(Bookmark& bookmark, const Sibling& file) {
    if (file.kind != Kind::rotated || !may_be_copy(bookmark, file)) return false;
    const std::string start = head(file);
    if (start.empty() || !bookmark.taken.may_begin_with(start)) return false;
    Fingerprint copied = whole(file);
    if (copied.length >= bookmark.taken.length) return false;
    bookmark.taken = std::move(copied);
    return true;
  }

  /// Gives each generation that lacks a file the oldest one that `fits`. Those that have taken the most
  /// choose first, as they are the hardest to mistake.
  void claim(std::list<Sibling>& files, bool (Surveyor::*fits)(Bookmark&, const Sibling&)) {
    std::vector<Generation*> lacking;
    for (Generation& generation : result_.generations) {
      if (!generation.file) lacking.insert(lacking.begin(), &generation);
    }
    std::ranges::stable_sort(lacking, std::greater(),
                             [](Generation* one) { return one->bookmark.taken.length; });
    for (Generation* generation : lacking) {
      const auto found = std::ranges::find_if(
          files, [&](const Sibling& file) { return (this->*fits)(generation->bookmark, file); });
      if (found == files.end()) continue;
      bind(*generation, *found);
      files.erase(found);
    }
  }

  static void bind(Generation& generation, const Sibling& file) {
    Bookmark& bookmark = generation.bookmark;
    bookmark.id = file.id();
    bookmark.modified = file.is_live() ? FileTime() : file.info.modified;
    bookmark.is_live = file.is_live();
    bookmark.is_packed = file.packing != Packing::none;
    bookmark.is_gone = false;
    if (bookmark.is_live) bookmark.state = State::open;
    if (generation.reader && (bookmark.is_packed ? !generation.reader->is_intact()
                                                 : generation.reader->file_id() != file.info.id)) {
      generation.reader.reset();
    }
    generation.file = file;
  }

  void find_known() {
    claim(unclaimed_, &Surveyor::is_same_file);
    if (std::ranges::all_of(result_.generations, [](const Generation& one) { return one.file.has_value(); }))
      return;
    const Siblings listed = list_others(fs_, live_path_);
    std::list<Sibling> others(listed.begin(), listed.end());
    claim(others, &Surveyor::is_same_file);
    claim(unclaimed_, &Surveyor::is_copy);
    claim(unclaimed_, &Surveyor::is_early_copy);
    claim(others, &Surveyor::is_copy);
  }

  bool has_new_copy(const GenerationReader& reader) {
    return std::ranges::any_of(unclaimed_, [&](const Sibling& file) {
      return !file.is_live() && head(file).starts_with(reader.head());
    });
  }

  void give_up_on_missing() {
    const bool has_new_packed =
        std::ranges::any_of(unclaimed_, [](const Sibling& file) { return file.packing != Packing::none; });
    for (auto& [bookmark, file, reader] : result_.generations) {
      // One of which nothing was taken cannot be recognized once it is compressed, and then counts as new.
      const bool is_explained = bookmark.taken.empty() && has_new_packed;
      // Without the live file, all may be away only for a while.
      if (file || bookmark.is_gone || (!live_ && !is_explained)) continue;
      if (reader && (!reader->is_intact() || (bookmark.taken.empty() && has_new_copy(*reader))))
        reader.reset();
      const bool was_live = std::exchange(bookmark.is_live, false);
      if (!bookmark.is_packed && (reader || bookmark.state != State::open)) ++maybe_packed_;
      if (reader) {
        bookmark.state = State::open;
        continue;
      }
      bookmark.is_gone = true;
      if (bookmark.state == State::open && !is_explained) warn_of_loss(bookmark, was_live);
    }
  }

  /// A live file that was empty leaves no trace, so its loss shows only in that rotation has deleted all that
  /// came before it, and has gone on more than once.
  void check_for_overtaking() {
    const std::vector<Generation>& known = result_.generations;
    const auto is_survivor = [](const Generation& one) { return one.file && !one.file->is_live(); };
    const auto is_rotated = [](const Sibling& file) { return !file.is_live(); };
    if (known.size() < 2 || !known.back().bookmark.taken.empty()) return;
    const Bookmark& previous = known[known.size() - 2].bookmark;
    if (previous.is_gone || previous.taken.empty()) return;
    if (std::ranges::any_of(known, is_survivor) || std::ranges::count_if(unclaimed_, is_rotated) < 2) return;
    result_.warnings.push_back(
        fmt::format("rotation has deleted all earlier files of {} that klog knew; lines may have been missed",
                    live_path_));
  }

  void warn_of_loss(const Bookmark& bookmark, bool was_live) {
    const std::string_view how = bookmark.id == live_->id() ? "truncated or overwritten" : "replaced";
    result_.warnings.push_back(
        fmt::format("{}, and no copy that klog can read is beside it; lines after its first {} bytes may "
                    "have been missed",
                    was_live ? fmt::format("{} was {}", live_path_, how)
                             : fmt::format("a rotated file of {} has gone", live_path_),
                    bookmark.taken.length));
  }

  /// Between a copy and the truncation, the same lines stand in two files.
  bool repeats_live(const Sibling& file, const std::string& start) {
    return live_ && file.info.modified > live_->info.id.born && head(*live_).starts_with(start) &&
           begins_with(*live_, whole(file));
  }

  std::optional<Bookmark> bookmark_for_new(const Sibling& file, bool is_first_look) {
    if (file.is_live()) return Bookmark();
    Bookmark passed_over{.state = State::closed};
    if (file.packing == Packing::unreadable) {
      if (!is_first_look && maybe_packed_-- <= 0) {
        result_.warnings.push_back(
            fmt::format("{} is not compressed with gzip, so its lines may have been missed", file.path));
      }
      return passed_over;
    }
    const std::string start = head(file);
    if (start.empty() || repeats_live(file, start)) return std::nullopt;
    if (!is_first_look) return Bookmark();
    passed_over.taken = look_into(file, [&](Content& content) {
      return content.fingerprint(content.is_gzip() ? FilePosition(std::ssize(start)) : content.length());
    });
    return passed_over;
  }

  void add_new(bool is_first_look) {
    for (const Sibling& file : unclaimed_) {
      if (auto bookmark = bookmark_for_new(file, is_first_look))
        bind(result_.generations.emplace_back(Generation{std::move(*bookmark)}), file);
    }
  }

  void forget_oldest_strays() {
    const auto is_stray = [](const Generation& one) {
      return one.bookmark.is_gone ||
             (one.file && one.file->kind == Kind::other && one.bookmark.state != State::open);
    };
    std::vector<Generation>& all = result_.generations;
    while (std::ranges::count_if(all, is_stray) > max_strays) all.erase(std::ranges::find_if(all, is_stray));
  }

  FileSystem& fs_;
  const Path& live_path_;
  Survey result_;
  std::optional<Sibling> live_;
  std::list<Sibling> unclaimed_;
  int maybe_packed_ = 0;  ///< So many drained files have vanished, perhaps into a form that klog cannot read.
  bool has_moved_ = false;
};

}  // namespace

std::optional<Survey> survey(FileSystem& fs, const Path& live, std::vector<Generation> known,
                             bool is_first_look) {
  return Surveyor(fs, live, std::move(known)).run(is_first_look);
}

std::optional<Content> open_content(FileSystem& fs, const Sibling& file) {
  auto opened = fs.try_open(file.path, OpenMode::read_through_link);
  if (!opened || opened->info().id != file.info.id) return std::nullopt;
  return Content(std::move(opened), file.packing == Packing::gzip);
}

}  // namespace klog
