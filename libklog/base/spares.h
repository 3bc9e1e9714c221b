#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <new>

namespace klog {

/// Keeps a few objects of a C library that are costly to make, for whichever thread needs one next. One for
/// each thread would not do, as a server may have thousands. It has no destructor, so that a static one still
/// works for threads that outlive `main`.
template <typename Object, auto make, auto destroy>
class Spares {
 public:
  /// Calls `work` with an object that nobody else has meanwhile. If that throws, the object is destroyed.
  template <typename Work>
  void lend(Work work) {
    std::unique_ptr<Object, decltype(destroy)> object(take(), destroy);
    work(object.get());
    for (std::atomic<Object*>& slot : slots_) {
      object.reset(slot.exchange(object.release()));
      if (!object) return;
    }
  }

 private:
  Object* take() {
    for (std::atomic<Object*>& slot : slots_) {
      if (Object* const spare = slot.exchange(nullptr)) return spare;
    }
    Object* const made = make();
    if (made == nullptr) throw std::bad_alloc();
    return made;
  }

  std::array<std::atomic<Object*>, 8> slots_{};
};

}  // namespace klog
