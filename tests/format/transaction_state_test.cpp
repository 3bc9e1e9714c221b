#include "libklog/format/transaction_state.h"

#include "tests/support/logs.h"

namespace klog::test {
namespace {

using namespace std::string_literals;

const TransactionState ongoing_state{.producer_id = 7,
                                     .epoch = 2,
                                     .timeout_ms = 256,
                                     .status = TransactionStatus::ongoing,
                                     .partitions = {{"t", 0}, {"t", 3}},
                                     .update_time = from_epoch_ms(9),
                                     .start_time = from_epoch_ms(8)};
const std::string state_head = "\0\0\0\0\0\0\0\7\0\2\0\0\1\0\1"s;
const std::string state_times = "\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\x08"s;

TEST(TransactionStateRecord, HasKafkasLayout) {
  EXPECT_EQ(encode_transaction_key("ab"), "\0\0\0\2ab"s);
  EXPECT_EQ(decode_transaction_key("\0\0\0\2ab"s), "ab");
  const std::string bytes = "\0\0"s + state_head + "\0\0\0\1\0\1t\0\0\0\2\0\0\0\0\0\0\0\3"s + state_times;
  EXPECT_EQ(ongoing_state.encode(), bytes);
  EXPECT_EQ(TransactionState::decode(bytes), ongoing_state);
}

TEST(TransactionStateRecord, IsFlexibleOnceItHasATaggedField) {
  TransactionState state = ongoing_state;
  state.client_version = 2;
  const std::string body = "\0\1"s + state_head + "\2\2t\3\0\0\0\0\0\0\0\3\0"s + state_times;
  EXPECT_EQ(state.encode(), body + "\1\2\2\0\2"s);
  EXPECT_EQ(TransactionState::decode(body + "\2\2\2\0\2\x09\1x"s), state);  // With a tag of the future.
  state.previous_producer_id = 5;
  state.next_producer_id = 6;
  state.next_epoch = 0;
  EXPECT_EQ(TransactionState::decode(state.encode()), state);
}

TEST(TransactionStateRecord, RefusesANewerVersionAndWhatIsCutShort) {
  EXPECT_THAT([] { TransactionState::decode("\0\2"s); }, fails_with(ErrorCode::unsupported));
  EXPECT_EQ(decode_transaction_key("\0\1"s), std::nullopt);
  const std::string bytes = ongoing_state.encode();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT([&] { TransactionState::decode(bytes.substr(0, size)); }, fails_with(ErrorCode::damaged));
}

}  // namespace
}  // namespace klog::test
