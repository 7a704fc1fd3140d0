#include "io/samples.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace stigmo::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
double decode_sample(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

double decode_half(const char* bytes) {
  const auto bits = static_cast<int>(decode_sample<std::uint16_t>(bytes));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double special = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return std::copysign(exponent == 31 ? special : size, bits >> 15 ? -1 : 1);
}

struct SampleType {
  char kind;
  std::size_t bytes;
  SampleDecoder decode;
};

constexpr SampleType sample_types[] = {
    {'b', 1, decode_sample<std::uint8_t>},  {'i', 1, decode_sample<std::int8_t>},
    {'u', 1, decode_sample<std::uint8_t>},  {'i', 2, decode_sample<std::int16_t>},
    {'u', 2, decode_sample<std::uint16_t>}, {'i', 4, decode_sample<std::int32_t>},
    {'u', 4, decode_sample<std::uint32_t>}, {'i', 8, decode_sample<std::int64_t>},
    {'u', 8, decode_sample<std::uint64_t>}, {'f', 2, decode_half},
    {'f', 4, decode_sample<float>},         {'f', 8, decode_sample<double>},
    {'f', 16, decode_sample<long double>}};

}  // namespace

SampleDecoder find_sample_decoder(char kind, std::size_t bytes) {
  for (const SampleType& type : sample_types) {
    if (type.kind == kind && type.bytes == bytes) return type.decode;
  }
  return nullptr;
}

}  // namespace stigmo::detail
