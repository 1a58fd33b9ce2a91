/// Tells AddressSanitizer, if the program has it, of a coroutine's stack. Otherwise it takes an
/// exception on that stack for a fault.
#pragma once

#include <boost/context/stack_context.hpp>

extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake, const void** bottom, size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, size_t size);
}

namespace BT::detail {

/// Lives on the caller's stack for as long as the coroutine runs.
class OnFiberStack {
 public:
  explicit OnFiberStack(const boost::context::stack_context& stack)
      : bottom_(static_cast<const char*>(stack.sp) - stack.size), size_(stack.size) {
    exchange();
  }
  OnFiberStack(const OnFiberStack&) = delete;
  OnFiberStack& operator=(const OnFiberStack&) = delete;
  ~OnFiberStack() { exchange(); }

  /// A stack's first frames never return, so their marks would stay on the freed memory.
  static void forget(const boost::context::stack_context& stack) {
    if (__asan_unpoison_memory_region)
      __asan_unpoison_memory_region(static_cast<const char*>(stack.sp) - stack.size, stack.size);
  }

 private:
  void exchange() {
    if (!__sanitizer_start_switch_fiber) return;
    void* fake = nullptr;
    __sanitizer_start_switch_fiber(&fake, bottom_, size_);
    __sanitizer_finish_switch_fiber(fake, &bottom_, &size_);
  }

  const void* bottom_;
  size_t size_;
};

}  // namespace BT::detail
