// word-count LINES COUNTS
//
// Reads what is new in the topic LINES, and appends each line's number of words to the topic COUNTS. Both may
// be paths or URLs.

#include <klog/klog.h>

#include <iostream>
#include <iterator>
#include <sstream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: word-count LINES COUNTS\n";
    return 2;
  }
  try {
    klog::ConsumerOptions options;
    options.group = "word-count";
    klog::Consumer lines(argv[1], options);
    klog::Producer counts(argv[2]);

    const auto count_words = [&](const klog::Position& /*position*/, const klog::Record& line) {
      std::istringstream text{std::string(line.value.value_or(""))};
      const std::string count = std::to_string(std::distance(std::istream_iterator<std::string>(text), {}));
      counts.send({line.key, count});
    };
    // The group commits a line only once its count is on disk.
    std::cout << lines.run(count_words, [&] { counts.flush(); }) << " new lines\n";
  } catch (const klog::Error& error) {
    std::cerr << "word-count: " << error.what() << '\n';
    return 1;
  }
}
