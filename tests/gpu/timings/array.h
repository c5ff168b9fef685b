// An array on the host whose element type is chosen at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

namespace mdh::timings {

/// `Tf32` is a float that the matrix instructions may shorten.
enum class Element : std::uint8_t { Float, Tf32, Half, Double, Int8, Int32 };

class Array {
public:
  Array(Element element, std::size_t count) : element_(element), values_(zeros(element, count)) {}

  Element element() const { return element_; }
  std::size_t size() const {
    return std::visit([](const auto& values) { return values.size(); }, values_);
  }
  std::size_t bytes() const {
    return std::visit([](const auto& values) { return values.size() * sizeof values[0]; }, values_);
  }
  void* data() {
    return std::visit([](auto& values) -> void* { return values.data(); }, values_);
  }
  const void* data() const {
    return std::visit([](const auto& values) -> const void* { return values.data(); }, values_);
  }
  double operator[](std::size_t at) const {
    return std::visit([at](const auto& values) { return static_cast<double>(values[at]); }, values_);
  }
  template <class Next> void fill(Next next) {
    std::visit(
        [&]<class Value>(std::vector<Value>& values) {
          for (Value& value : values)
            value = static_cast<Value>(next());
        },
        values_);
  }

private:
  using Values = std::variant<std::vector<float>, std::vector<_Float16>, std::vector<double>, std::vector<std::int8_t>,
                              std::vector<std::int32_t>>;

  static Values zeros(Element element, std::size_t count) {
    switch (element) {
    case Element::Half:
      return std::vector<_Float16>(count);
    case Element::Double:
      return std::vector<double>(count);
    case Element::Int8:
      return std::vector<std::int8_t>(count);
    case Element::Int32:
      return std::vector<std::int32_t>(count);
    default:
      return std::vector<float>(count);
    }
  }

  Element element_;
  Values values_;
};

} // namespace mdh::timings
