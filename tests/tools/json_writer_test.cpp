#include "tools/shared/output/json_writer.h"

#include <gtest/gtest.h>

namespace klog::test {
namespace {

TEST(JsonWriter, EscapesAByteWhereverItStandsInATextOfAnyLength) {
  const std::vector<std::pair<std::string, std::string>> escapes{
      {"\"", "\\\""},          {"\\", "\\\\"}, {"\x1f", "\\u001f"}, {"\x7f", "\\u007f"},
      {"\xc2\x85", "\\u0085"}, {"é", "é"},     {" ", " "},          {"~", "~"}};
  for (const auto& [bytes, escaped] : escapes) {
    for (size_t before = 0; before < 40; ++before) {
      for (size_t after = 0; after < 40; ++after) {
        const auto around = [&](const std::string& middle) {
          return std::string(before, 'a') + middle + std::string(after, 'z');
        };
        ByteBuffer out;
        JsonWriter(out).string(around(bytes));
        ASSERT_EQ(out.view(), '"' + around(escaped) + '"');

        const std::string text = around(bytes);
        const Record record{Offset(7), from_epoch_ms(8), text, text};
        ByteBuffer line;
        JsonWriter(line).record_lines("{", {&record, 1});
        ASSERT_EQ(line.view(),
                  fmt::format(R"({{,"offset":7,"timestamp":8,"key":{0},"value":{0},"headers":[]}}{1})",
                              out.view(), '\n'));
      }
    }
  }
}

TEST(JsonWriter, GivesEachLineItsOwnTimestamp) {
  const std::vector<Record> records{{Offset(1), from_epoch_ms(-1), "k", "\xff"},
                                    {Offset(2), from_epoch_ms(70)},
                                    {Offset(3), from_epoch_ms(70), {}, ""}};
  ByteBuffer out;
  JsonWriter(out).record_lines(R"({"p":0)", records);
  EXPECT_EQ(out.view(), R"({"p":0,"offset":1,"timestamp":-1,"key":"k","value_base64":"/w==","headers":[]}
{"p":0,"offset":2,"timestamp":70,"key":null,"value":null,"headers":[]}
{"p":0,"offset":3,"timestamp":70,"key":null,"value":"","headers":[]}
)");
}

}  // namespace
}  // namespace klog::test
