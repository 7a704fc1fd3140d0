#include "rules/trap.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <memory>
#include <stigmo/objects/detail/crash_note.hpp>
#include <vector>

namespace stigmo::detail {
namespace {

struct FatalSignal {
  int number;
  const char* name;
  std::optional<Undefined> cause;  ///< none if the signal cannot be survived
  struct sigaction earlier;
};

FatalSignal fatal_signals[] = {
    {SIGFPE, "SIGFPE", Undefined::division, {}},
    {SIGSEGV, "SIGSEGV", Undefined::bad_address, {}},
    {SIGBUS, "SIGBUS", Undefined::bad_address, {}},
    {SIGILL, "SIGILL", Undefined::illegal_instruction, {}},
    {SIGTRAP, "SIGTRAP", Undefined::illegal_instruction, {}},
    {SIGABRT, "SIGABRT", std::nullopt, {}},
};

/// Finds a thread's TrappingThread. The first use of a thread_local may allocate, which a handler must not.
pthread_key_t trapping_thread_key;

/// What a thread needs in order to come back from a trap. It is on the heap, where a rule that overruns a
/// local array does not reach it.
struct TrappingThread {
  TrappingThread() {
    pthread_setspecific(trapping_thread_key, this);
    // Endless recursion leaves no space for the handler on the thread's own stack.
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    if ((stack.ss_flags & SS_DISABLE) == 0) return;
    signal_stack.resize(1 << 16);
    stack = {.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  ~TrappingThread() {
    const stack_t none{.ss_flags = SS_DISABLE};
    if (!signal_stack.empty()) sigaltstack(&none, nullptr);
    pthread_setspecific(trapping_thread_key, nullptr);
  }

  static TrappingThread* current() {
    return static_cast<TrappingThread*>(pthread_getspecific(trapping_thread_key));
  }

  sigjmp_buf way_back{};
  void* volatile state = nullptr;  ///< null between calls
  volatile int64 progress = 0;
  Trap trap{};
  std::vector<char> signal_stack;
};

void on_fatal_signal(int number, siginfo_t* info, void* context) {
  const FatalSignal* fatal = fatal_signals;
  while (fatal->number != number) ++fatal;
  // A handler that was installed later, such as Python's faulthandler, passes a signal on by raising it
  // again.
  const bool is_own_fault = info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid());
  const TrappingThread* const thread = TrappingThread::current();
  if (thread && thread->state && is_own_fault && fatal->cause) raise_trap({*fatal->cause});

  const struct sigaction& earlier = fatal->earlier;
  if (earlier.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    CrashNote::print_all(fatal->name);
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
}

bool install_trap_handlers() {
  pthread_key_create(&trapping_thread_key, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  // The signal stays unblocked, so jumping out of the handler need not restore a mask.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (FatalSignal& fatal : fatal_signals) sigaction(fatal.number, &action, &fatal.earlier);
  return true;
}

TrappingThread& this_trapping_thread() {
  [[maybe_unused]] static const bool has_handlers = install_trap_handlers();
  thread_local const auto thread = std::make_unique<TrappingThread>();
  return *thread;
}

}  // namespace

std::optional<Trap> call_trapping(void (*body)(void* state, volatile int64& progress), void* state) {
  TrappingThread& thread = this_trapping_thread();
  if (sigsetjmp(thread.way_back, 0) != 0) return TrappingThread::current()->trap;
  thread.state = state;
  body(state, thread.progress);
  thread.state = nullptr;
  return std::nullopt;
}

void* state_of_trapping_call() {
  this_trapping_thread();
  return TrappingThread::current()->state;
}

void raise_trap(const Trap& trap) {
  TrappingThread& thread = *TrappingThread::current();
  thread.state = nullptr;
  thread.trap = trap;
  thread.trap.progress = thread.progress;
  siglongjmp(thread.way_back, 1);
}

}  // namespace stigmo::detail
