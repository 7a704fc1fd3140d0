#include "executor/trace.hpp"

#include <nvtx3/nvToolsExt.h>

namespace stigmo::detail {
namespace {

nvtxDomainHandle_t trace_domain() {
  static const auto domain = nvtxDomainCreateA("stigmo");
  return domain;
}

}  // namespace

void TraceRange::push(const char* name) {
  nvtxEventAttributes_t range{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(trace_domain(), &range);
}

void TraceRange::pop() { nvtxDomainRangePop(trace_domain()); }

}  // namespace stigmo::detail
