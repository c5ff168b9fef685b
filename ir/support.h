// Errors as values, and checks of the compiler's own invariants.
#pragma once

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <variant>

namespace mdh {

/// Bad input. The message says where and why.
struct Error {
  std::string message;
};

template <class T> class [[nodiscard]] Result {
public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return std::holds_alternative<T>(state_); }
  T& operator*() { return std::get<T>(state_); }
  const T& operator*() const { return std::get<T>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<Error>(state_); }

private:
  std::variant<T, Error> state_;
};

template <class... Parts> [[noreturn]] void internalError(const char* file, int line, const Parts&... parts) {
  std::cerr << "mdh: internal error at " << file << ':' << line << ": ";
  (std::cerr << ... << parts) << '\n';
  std::abort();
}

/// Joins lambdas into one visitor for std::visit.
template <class... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases> Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace mdh

/// Stops on a broken invariant, in release builds too.
#define MDH_FAIL(...) ::mdh::internalError(__FILE_NAME__, __LINE__, __VA_ARGS__)
#define MDH_CHECK(condition, ...) ((condition) ? void() : MDH_FAIL(__VA_ARGS__))
