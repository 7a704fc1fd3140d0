// Talks through the MPI library that mpi4py has loaded. So one wheel fits every MPI, and the engines' threads
// exchange their halos without the GIL.
#include "ranks.hpp"

#include <stigmo/scheduler/detail/mpi_calls.hpp>

namespace stigmo::python {
namespace {

/// On 64-bit Linux an int and a pointer are passed in the same way, so a Handle serves for either.
class LoadedMpi final : public detail::MpiCalls {
 public:
  /// `library` is a stigmo._mpi.Library.
  explicit LoadedMpi(nb::handle library) {
    const auto read = [&]<class T>(const char* name, T& member) { member = nb::cast<T>(library.attr(name)); };
    read("byte", byte_);
    read("any_source", any_source_);
    read("any_tag", any_tag_);
    read("source_index", source_index_);
    read("tag_index", tag_index_);
    const auto find = [&]<class Function>(const char* name, Function& function) {
      function = std::bit_cast<Function>(nb::cast<std::uintptr_t>(library.attr("address_of")(name)));
    };
    find("MPI_Comm_dup", comm_dup_);
    find("MPI_Comm_free", comm_free_);
    find("MPI_Isend", isend_);
    find("MPI_Iallgatherv", iallgatherv_);
    find("MPI_Irecv", irecv_);
    find("MPI_Cancel", cancel_);
    find("MPI_Test", test_);
    find("MPI_Improbe", improbe_);
    find("MPI_Get_count", get_count_);
    find("MPI_Mrecv", mrecv_);
  }

  Handle duplicate(Handle communicator) override {
    Handle copy = 0;
    check(comm_dup_(communicator, &copy));
    return copy;
  }

  void free(Handle communicator) override { check(comm_free_(&communicator)); }

  Handle start_sending(Handle communicator, std::string_view bytes, int32 rank, int32 tag) override {
    Handle request = 0;
    check(isend_(bytes.data(), static_cast<int>(bytes.size()), byte_, rank, tag, communicator, &request));
    return request;
  }

  Handle start_receiving(Handle communicator, std::span<char> target, int32 rank, int32 tag) override {
    Handle request = 0;
    check(irecv_(target.data(), static_cast<int>(target.size()), byte_, rank, tag, communicator, &request));
    return request;
  }

  Handle start_all_gather(Handle communicator, std::string_view own, char* all, const int32* counts,
                          const int32* offsets) override {
    Handle request = 0;
    check(iallgatherv_(own.data(), static_cast<int>(own.size()), byte_, all, counts, offsets, byte_,
                       communicator, &request));
    return request;
  }

  void cancel(Handle request) override { check(cancel_(&request)); }

  bool has_finished(Handle request) override {
    int is_done = 0;
    check(test_(&request, &is_done, status_));
    return is_done != 0;
  }

  std::optional<Arrival> probe(Handle communicator) override {
    int has_come = 0;
    Arrival arrival{};
    check(improbe_(any_source_, any_tag_, communicator, &has_come, &arrival.message, status_));
    if (has_come == 0) return {};
    check(get_count_(status_, byte_, &arrival.bytes));
    arrival.rank = status_[source_index_];
    arrival.tag = status_[tag_index_];
    return arrival;
  }

  void receive(Arrival arrival, char* bytes) override {
    check(mrecv_(bytes, arrival.bytes, byte_, &arrival.message, status_));
  }

 private:
  static void check(int result) {
    if (result != 0) throw Error{"MPI failed with the error code " + std::to_string(result)};
  }

  Handle byte_ = 0;
  int any_source_ = 0;
  int any_tag_ = 0;
  int source_index_ = 0;
  int tag_index_ = 0;
  alignas(8) int status_[32] = {};  ///< larger than any library's MPI_Status
  int (*comm_dup_)(Handle, Handle*) = nullptr;
  int (*comm_free_)(Handle*) = nullptr;
  int (*iallgatherv_)(const void*, int, Handle, void*, const int*, const int*, Handle, Handle,
                      Handle*) = nullptr;
  int (*isend_)(const void*, int, Handle, int, int, Handle, Handle*) = nullptr;
  int (*irecv_)(void*, int, Handle, int, int, Handle, Handle*) = nullptr;
  int (*cancel_)(Handle*) = nullptr;
  int (*test_)(Handle*, int*, int*) = nullptr;
  int (*improbe_)(int, int, Handle, int*, Handle*, int*) = nullptr;
  int (*get_count_)(const int*, Handle, int*) = nullptr;
  int (*mrecv_)(void*, int, Handle, Handle*, int*) = nullptr;
};

}  // namespace

Ranks ranks_of(nb::handle communicator) {
  const nb::object library = nb::module_::import_("stigmo._mpi").attr("library_for")(communicator);
  const auto place = [&](const char* name) {
    const auto [rank, ranks] = nb::cast<std::pair<int32, int32>>(library.attr(name));
    return detail::Network::Place{rank, ranks};
  };
  return {detail::make_mpi_network(std::make_unique<LoadedMpi>(library),
                                   nb::cast<uint64>(library.attr("communicator")), place("in_job"),
                                   place("on_host"))};
}

}  // namespace stigmo::python
