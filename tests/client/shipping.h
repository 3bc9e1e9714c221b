#pragma once

#include "libklog/client/source/shipper.h"
#include "tests/support/logs.h"
#include "tools/shared/cli/parse.h"
#include "tools/shared/input/feeder.h"

// Ships logs/app.log to the topic data/t, as klog-append does.

namespace klog::test {

inline const Path app_log = "logs/app.log";

struct Shipment {
  Strings flags = {};  ///< Those for keys and framing.
  int32_t partitions = 1;
  Properties settings = {};
  std::optional<size_t> batch_bytes = {};
  bool skip_bad = false;
  std::string name = "app";
  int follow_until = -1;  ///< An interrupt.
  Partitioning partitioning = Partitioning::murmur2;
};

/// Returns the warnings.
inline Strings ship(FileSystem& fs, const Shipment& shipment = {}) {
  RecordParser parser;
  if (!shipment.flags.empty()) {
    Command command{"ship", ""};
    parser.declare(command);
    parse_words(command, shipment.flags);
  }
  Strings warnings;
  Shipper shipper(
      fs, parse_as_topic("data/t"), {shipment.name, app_log, parser.framing(), shipment.follow_until >= 0},
      {.new_topic = {shipment.partitions, shipment.settings},
       .notify = [&](const std::string& warning) { warnings.push_back(warning); }},
      {.partitioning = shipment.partitioning, .batch_bytes = shipment.batch_bytes, .linger = Duration(0)});
  Feeder feeder(parser, shipper.producer(), shipment.skip_bad);
  shipper.run(std::bind_front(&Feeder::drain, &feeder), shipment.follow_until);
  return warnings;
}

inline Strings shipped(FileSystem& fs) { return values_of(read_all(fs, {}, "data/t")); }

inline void add(MemoryFileSystem& fs, const Path& path, Bytes bytes) {
  const auto file = fs.open(path, OpenMode::create);
  file->write(FilePosition(file->info().size), bytes);
}

inline std::string gzipped(Bytes bytes) {
  ByteBuffer packed;
  compress({Codec::gzip}, bytes, packed);
  return std::string(packed.view());
}

}  // namespace klog::test
