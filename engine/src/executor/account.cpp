#include <stigmo/engine/detail/account.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

thread_local const std::shared_ptr<Account>* account_of_this_thread = nullptr;

}  // namespace

Account::Scope::Scope(const std::shared_ptr<Account>& account)
    : outer_{std::exchange(account_of_this_thread, &account)} {}

Account::Scope::~Scope() { account_of_this_thread = outer_; }

const std::shared_ptr<Account>& Account::current() {
  return account_of_this_thread ? *account_of_this_thread : none();
}

const std::shared_ptr<Account>& Account::none() {
  // Never destroyed, since engines work during exit.
  static const auto* const empty = new std::shared_ptr<Account>;
  return *empty;
}

}  // namespace stigmo::detail
