#pragma once

#include <array>
#include <concepts>
#include <cstdint>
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

  /// From the text in Topic::id. Anything else gives none.
  static Uuid parse(std::string_view id);
  std::string text() const;
  bool operator==(const Uuid&) const = default;
};

/// Bytes that the protocol carries and does not look into.
struct Blob {
  std::string bytes = {};
};

/// Record batches. They point into the bytes that were decoded, or that whoever encodes them owns. Null is
/// read as empty and never written, since clients have failed on it.
struct Records {
  Bytes bytes = {};
  const FileSpan* span = nullptr;  ///< For a server's reply, in place of `bytes`.
};

/// Reads or writes one version of a message. A message names its fields once, in describe(Wire&), for both.
/// Bytes that do not fit the description are an ErrorCode::damaged.
class Wire {
 public:
  /// `max_elements` bounds all arrays together: a few bytes on the wire can stand for a large structure.
  Wire(Bytes in, int16_t version, bool flexible, int64_t max_elements)
      : in_(in), version_(version), flexible_(flexible), elements_left_(max_elements) {}
  Wire(ByteBuffer& out, int16_t version, bool flexible)
      : out_(&out), version_(version), flexible_(flexible) {}

  template <typename Field>
  void operator()(Field& value, Versions versions = {}) {
    if (versions.contains(version_)) field(value);
  }

  /// Ends a structure in a flexible version. klog writes no tagged fields, and skips those that it reads.
  void tagged_fields();

  /// What has not been read.
  Bytes rest() const { return in_.rest(); }
  /// What has been left out of the written bytes, as it lies in files.
  std::vector<Splice> splices() && { return std::move(splices_); }

 private:
  bool writes() const { return out_ != nullptr; }

  /// Writes `value` and returns it, or reads one. -1 is null.
  int64_t length(int64_t value, size_t classic_bytes);
  int64_t count(int64_t value);
  NullableBytes sized_bytes(NullableBytes value, size_t classic_bytes);

  void field(int8_t& value);
  void field(int16_t& value);
  void field(int32_t& value);
  void field(int64_t& value);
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

  ByteReader in_;
  ByteBuffer* out_ = nullptr;
  int16_t version_;
  bool flexible_;
  int64_t elements_left_ = 0;
  std::vector<Splice> splices_;
};

}  // namespace klog
