#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/base/file_span.h"
#include "libklog/base/timestamp.h"

namespace klog {

/// The versions of a message that have a field. In the others it keeps its default.
struct Versions {
  int16_t first = 0;
  int16_t last = INT16_MAX;

  constexpr bool contains(int16_t version) const { return version >= first && version <= last; }
};

constexpr Versions since(int16_t first) { return {.first = first}; }
constexpr Versions until(int16_t last) { return {.last = last}; }

/// A topic's id. All zeros stand for none.
struct Uuid {
  std::array<char, 16> bytes = {};

  /// Parses the base64 form that Topic::id has. Any other text gives the id of all zeros.
  static Uuid parse(std::string_view id);
  std::string text() const;
  /// The id under which a lone server serves a topic that has no id of its own. It follows from the name, so
  /// it does not tell a topic from an earlier one.
  static Uuid stand_in_for(std::string_view topic_name);
  /// This id, or all zeros if it is a stand-in.
  Uuid without_stand_in() const;
  auto operator<=>(const Uuid&) const = default;
};

/// Bytes that the protocol carries and does not look into.
struct Blob {
  std::string bytes = {};
};

/// Record batches. They point into the bytes that were decoded, or that whoever encodes them owns. Null is
/// read as empty and never written, since clients have failed on it.
struct Records {
  Bytes bytes = {};
  const FileSpan* span =
      nullptr;  ///< Lets a server reply from a file. Replaces `bytes`; never in a tagged field.
};

/// Reads or writes one version of a message. A message names its fields once, in describe(Wire&), for both.
/// Bytes that do not fit the description are an ErrorCode::damaged.
class Wire {
 public:
  /// Reads from `in`. `max_elements` bounds all arrays together, because a few bytes on the wire can stand
  /// for a large structure in memory.
  Wire(Bytes in, int16_t version, bool flexible, int64_t max_elements)
      : in_(in), version_(version), flexible_(flexible), elements_left_(max_elements) {}
  /// Appends to `out`.
  Wire(ByteBuffer& out, int16_t version, bool flexible)
      : out_(&out), version_(version), flexible_(flexible) {}

  /// Reads or writes one field, if this version of the message has it.
  template <typename Field>
  void operator()(Field& value, Versions versions = {}) {
    if (versions.contains(version_)) field(value);
  }

  /// Reads or writes the tagged field (KIP-482) with the number `tag`. A field without a value is not sent,
  /// and neither is any in a version that is not flexible. In describe(), tagged fields come after all
  /// others, in any order.
  template <typename Field>
  void tagged(uint32_t tag, std::optional<Field>& value, Versions versions = {}) {
    if (!flexible_ || !versions.contains(version_)) return;
    if (writes()) {
      if (value) Wire(tags_to_write_[tag], version_, true).field(*value);
    } else if (const NullableBytes bytes = find_tagged_field(tag)) {
      Wire inner(*bytes, version_, true, elements_left_);
      inner.field(value.emplace(Field{}));
      elements_left_ = inner.elements_left_;
    }
  }

  /// From now on, if this is one of the `versions`, topic() reads and writes ids.
  void name_topics_by_id(Versions versions) { names_topics_by_id_ = versions.contains(version_); }
  /// Reads or writes a topic's name. In a message that has ids instead, `name` holds the id's Uuid::text().
  void topic(std::string& name);

  /// Ends a header or a structure in a flexible version: writes the fields that tagged() has collected, or
  /// reads past all tagged fields, known or not. Structures that have a describe() need not call it.
  void tagged_fields();

  /// The bytes that have not been read yet.
  Bytes rest() const { return in_.rest(); }
  /// The record batches that were not copied into the output because they lie in files, each with the place
  /// in the output where it belongs.
  std::vector<Splice> splices() && { return std::move(splices_); }

 private:
  bool writes() const { return out_ != nullptr; }

  /// Writes the length `value` and returns it, or reads a length. -1 stands for null. `classic_bytes` is the
  /// width of a length in versions that are not flexible.
  int64_t length(int64_t value, size_t classic_bytes);
  int64_t count(int64_t value);
  NullableBytes sized_bytes(NullableBytes value, size_t classic_bytes);
  /// Looks ahead through the tagged fields of the current structure, without consuming them.
  NullableBytes find_tagged_field(uint32_t tag) const;

  void field(int8_t& value);
  void field(int16_t& value);
  void field(int32_t& value);
  void field(int64_t& value);
  void field(double& value);
  void field(bool& value);
  void field(Timestamp& value);
  void field(Uuid& value);
  void field(std::string& value);
  void field(std::optional<std::string>& value);
  void field(Blob& value);
  void field(Records& value);

  template <typename Integer>
  void integer(Integer& value);

  template <typename Kind, typename Integer>
  void field(Ordinal<Kind, Integer>& ordinal) {
    field(ordinal.value);
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void field(Enum& value) {
    auto number = static_cast<std::underlying_type_t<Enum>>(value);
    field(number);
    value = static_cast<Enum>(number);
  }

  template <typename Element>
  void field(std::vector<Element>& elements) {
    elements.resize(std::max<int64_t>(count(std::ssize(elements)), 0));
    for (Element& element : elements) field(element);
  }

  template <typename Element>
  void field(std::optional<std::vector<Element>>& elements) {
    const int64_t size = count(elements ? std::ssize(*elements) : -1);
    if (size == -1) return elements.reset();
    if (!writes()) elements.emplace(size);
    for (Element& element : *elements) field(element);
  }

  template <typename Structure>
    requires requires(Structure structure, Wire& wire) { structure.describe(wire); }
  void field(Structure& structure) {
    structure.describe(*this);
    tagged_fields();
  }

  /// A structure that may be null has a byte before it that says so.
  template <typename Structure>
    requires requires(Structure structure, Wire& wire) { structure.describe(wire); }
  void field(std::optional<Structure>& structure) {
    int8_t presence = structure ? 1 : -1;
    field(presence);
    if (presence < 0) return structure.reset();
    field(writes() ? *structure : structure.emplace(Structure{}));
  }

  ByteReader in_;
  ByteBuffer* out_ = nullptr;
  int16_t version_;
  bool flexible_;
  bool names_topics_by_id_ = false;
  int64_t elements_left_ = 0;
  std::vector<Splice> splices_;
  std::map<uint32_t, ByteBuffer> tags_to_write_;  ///< The current structure's. Kafka demands ascending order.
};

}  // namespace klog
