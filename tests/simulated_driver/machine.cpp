#include "machine.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace simulated {
namespace {

constexpr std::uint64_t first_context = 0xc0de0000;
constexpr int violation_exit_status = 70;
constexpr const char* kind_names[] = {"stream",
                                      "event",
                                      "pool",
                                      "module",
                                      "function",
                                      "graph",
                                      "executable graph",
                                      "device allocation",
                                      "pinned allocation"};
constexpr std::pair<std::string_view, long long Switches::*> switch_names[] = {
    {"DEVICES", &Switches::devices},
    {"SEED", &Switches::seed},
    {"VERSION", &Switches::version},
    {"STUB", &Switches::stub},
    {"MEMORY", &Switches::memory},
    {"PEER_ACCESS", &Switches::peer_access},
    {"PEER_COPIES_WRITE_NOTHING", &Switches::peer_copies_write_nothing},
    {"OPENED_POOLS_LOSE_COPIES", &Switches::opened_pools_lose_copies},
    {"FIRST_CAPABILITY", &Switches::first_capability},
    {"FIRST_UUID", &Switches::first_uuid},
    {"REFUSE_GRAPHS", &Switches::refuse_graphs},
    {"FROZEN_DEVICES", &Switches::frozen_devices},
    {"FAIL_CALL", &Switches::fail_call},
    {"FAIL_FOR_GOOD", &Switches::fail_for_good},
    {"FAIL_CODE", &Switches::fail_code},
    {"STALL_CALL", &Switches::stall_call},
    {"DROP_WAIT", &Switches::drop_wait},
    {"FAULT_LAUNCH", &Switches::fault_launch},
    {"REFUSE_MODULES", &Switches::refuse_modules},
};

const pid_t home_process = getpid();
const char* running_call = "";

void apply_switches(Machine& m) {
  m.switches.devices = std::min<long long>(m.switches.devices, max_devices);
  m.timeline.random.seed(m.switches.seed);
  m.switched.notify_all();
}

void read_switches(Machine& m) {
  m.switches = {};
  for (const auto& [name, member] : switch_names) {
    const char* text = std::getenv(fmt::format("SIMULATED_CUDA_{}", name).c_str());
    if (text && *text) m.switches.*member = std::strtoll(text, nullptr, 10);
  }
  apply_switches(m);
}

void inject_failure(Machine& m, std::uint64_t releasing) {
  if (!counts_down(m.switches.fail_call) && !m.broken) return;
  m.broken = m.switches.fail_for_good != 0;
  if (const auto found = m.held.find(releasing); found != m.held.end()) found->second.excused = true;
  if (releasing - first_context < max_devices) {
    m.take_leaks(static_cast<int>(releasing - first_context));
    m.devices[releasing - first_context].retained -= !m.broken;
  }
  throw Failure{static_cast<CUresult>(m.switches.fail_code)};
}

/// Stands in for the end of the process, which alone clears a fault on a real card.
void clear_device(int device) {
  Machine& m = machine();
  m.timeline.clear_device(device);
  m.memory.clear_device(device);
  std::erase_if(m.held, [&](const auto& entry) { return entry.second.device == device; });
  m.devices[device] = {};
}

const char* lend(std::string text) {
  static auto* const lent = new std::string;
  return (*lent = std::move(text)).c_str();
}

/// Runs after the program's own static objects are gone.
[[gnu::destructor]] void judge_at_exit() {
  if (getpid() != home_process) return;
  const std::string leaks = simulated_cuda_take_leaks();
  const std::string problems = leaks + simulated_cuda_take_violations();
  if (problems.empty()) return;
  fmt::print(stderr, "simulated CUDA: this process fails, for\n{}", problems);
  std::fflush(nullptr);
  _exit(violation_exit_status);
}

}  // namespace

Machine& machine() {
  static Machine* const instance = [] {  // never destroyed: static objects may call the driver as they end
    auto* made = new Machine;
    read_switches(*made);
    return made;
  }();
  return *instance;
}

void Machine::report(std::string_view where, std::string_view violation) {
  const std::string line = fmt::format("{}: {}\n", where, violation);
  fmt::print(stderr, "simulated CUDA: {}", line);
  violations += line;
}

std::string Machine::take_leaks(int device) {
  std::string leaks;
  for (auto& [handle, item] : held) {
    if (device >= 0 && item.device != device) continue;
    if (std::exchange(item.excused, true) || broken || devices[item.device].fault) continue;
    leaks += fmt::format("leak: a {} of device {}\n", kind_names[static_cast<int>(item.kind)], item.device);
  }
  for (int i = 0; i < max_devices && device < 0; ++i) {
    if (std::exchange(devices[i].retained, 0) && !broken)
      leaks += fmt::format("leak: the context of device {}\n", i);
  }
  return leaks;
}

CUresult call(const std::function<void()>& body, std::uint64_t releasing, const char* name) {
  if (getpid() != home_process) return CUDA_ERROR_NOT_INITIALIZED;
  Machine& m = machine();
  std::unique_lock lock{m.mutex};
  if (counts_down(m.switches.stall_call)) {
    m.switches.stall_call = -1;
    m.switched.wait(lock, [&] { return m.switches.stall_call >= 0; });
  }
  running_call = name;
  const std::string_view function = name;
  ++m.counts[std::string{function.substr(0, function.find("_v"))}];
  try {
    inject_failure(m, releasing);
    if (!m.initialized && function != "cuInit" && function != "cuDriverGetVersion") {
      throw Failure{CUDA_ERROR_NOT_INITIALIZED};
    }
    body();
  } catch (const Failure& failure) {
    if (!failure.violation.empty()) m.report(name, failure.violation);
    return failure.code;
  }
  if (m.observer) {
    const auto& stack = context_stack();
    m.observer(m.observer_state, name,
               stack.empty() ? -1 : static_cast<int>(number_of(stack.back()) - first_context));
  }
  return CUDA_SUCCESS;
}

const char* current_call() { return running_call; }

std::vector<CUcontext>& context_stack() {
  // Not thread_local, whose destructor would run before those of the program's static objects.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* stack) { delete static_cast<std::vector<CUcontext>*>(stack); });
    return made;
  }();
  if (!pthread_getspecific(key)) pthread_setspecific(key, new std::vector<CUcontext>);
  return *static_cast<std::vector<CUcontext>*>(pthread_getspecific(key));
}

CUcontext context_of(int device) { return reinterpret_cast<CUcontext>(first_context + device); }

int device_of(CUcontext context) {
  const std::uint64_t device = number_of(context) - first_context;
  if (device >= max_devices || !machine().devices[device].retained) {
    violate(CUDA_ERROR_INVALID_CONTEXT, "wrong context: it is not one, or has been released");
  }
  return static_cast<int>(device);
}

int current_device() {
  if (context_stack().empty()) violate(CUDA_ERROR_INVALID_CONTEXT, "wrong context: none is current");
  const int device = device_of(context_stack().back());
  require_no_fault(device);
  return device;
}

Device& device_at(int ordinal) {
  if (ordinal < 0 || ordinal >= machine().switches.devices) throw Failure{CUDA_ERROR_INVALID_DEVICE};
  return machine().devices[ordinal];
}

void require_no_fault(int device) {
  if (const CUresult fault = machine().devices[device].fault) {
    machine().timeline.abort_device(device);
    throw Failure{fault};
  }
}

std::uint64_t hold(Kind kind, int device, std::shared_ptr<void> object, std::uint64_t handle) {
  if (!handle) handle = first_handle + 16 * ++machine().last_handle;
  machine().held[handle] = {kind, device, std::move(object), kind == Kind::function};
  return handle;
}

Held& look_up(Kind kind, std::uint64_t handle) {
  const auto found = machine().held.find(handle);
  if (found == machine().held.end() || found->second.kind != kind) {
    violate(kind >= Kind::memory ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE,
            "{:#x} is not a {}, or has been released", handle, kind_names[static_cast<int>(kind)]);
  }
  require_no_fault(found->second.device);
  return found->second;
}

CUresult destroy(Kind kind, std::uint64_t handle, const char* name) {
  const auto release = [&] {
    look_up(kind, handle);
    machine().held.erase(handle);
  };
  return call(release, handle, name);
}

void enqueue(Stream& stream, Work work, const char* name) {
  machine().timeline.enqueue(stream, name, [work = std::move(work)](const Operation& operation) {
    CUresult& fault = machine().devices[operation.device].fault;
    try {
      if (!fault) work(operation);
    } catch (const Failure& failure) {
      if (!failure.violation.empty()) machine().report(operation.name, failure.violation);
      fault = failure.code;
    }
  });
}

void submit(Stream& stream, Command command) {
  if (command.device != stream.device) {
    violate(CUDA_ERROR_INVALID_HANDLE, "wrong context: {} belongs to device {}", command.name,
            command.device);
  }
  if (command.is_launch && counts_down(machine().switches.fault_launch)) {
    command.work = [](const Operation&) { throw Failure{CUDA_ERROR_ILLEGAL_ADDRESS}; };
  }
  enqueue(stream, std::move(command.work), command.name);
}

}  // namespace simulated

using namespace simulated;

void simulated_cuda_set(const char* name, long long value) {
  const std::lock_guard lock{machine().mutex};
  const auto* found = std::ranges::find(switch_names, name, [](const auto& entry) { return entry.first; });
  if (found == std::end(switch_names)) return machine().report(name, "there is no such switch");
  machine().switches.*found->second = value;
  apply_switches(machine());
}

void simulated_cuda_reset() {
  Machine& m = machine();
  const std::lock_guard lock{m.mutex};
  for (int device = 0; device < max_devices; ++device) {
    if (m.broken) m.devices[device].fault = CUDA_ERROR_UNKNOWN;
  }
  for (int device = 0; device < max_devices; ++device) {
    if (m.devices[device].fault || !m.devices[device].retained) clear_device(device);
  }
  read_switches(m);
  m.broken = false;
  m.counts.clear();
  m.observer = nullptr;
}

long long simulated_cuda_count(const char* function) {
  const std::lock_guard lock{machine().mutex};
  long long total = 0;
  for (const auto& [name, count] : machine().counts) total += !*function || name == function ? count : 0;
  return total;
}

void simulated_cuda_observe(SimulatedCudaObserver observer, void* state) {
  const std::lock_guard lock{machine().mutex};
  machine().observer = observer;
  machine().observer_state = state;
}

const char* simulated_cuda_take_violations() {
  const std::lock_guard lock{machine().mutex};
  return lend(std::exchange(machine().violations, {}));
}

const char* simulated_cuda_take_leaks() {
  const std::lock_guard lock{machine().mutex};
  return lend(machine().take_leaks(-1));
}
