#pragma once

#include "libklog/client/receipts.h"
#include "tools/shared/output/output.h"

namespace klog {

/// --print-offsets. Unlike a reader's, its closed pipe is an error: the input that is left will not be
/// stored.
class OffsetPrinter final : public ReceiptListener {
 public:
  void stored_at(int32_t partition, OffsetRange offsets) override;
  void caught_up() override;

 private:
  template <typename Print>
  void guarded(Print print);

  Output output_;
  bool has_failed_ = false;
};

}  // namespace klog
