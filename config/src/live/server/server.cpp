#include "live/server/server.hpp"

#include <fmt/format.h>

#include <utility>
// Boost 1.74 needs <utility> first.
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <optional>
#include <random>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <thread>

namespace stigmo::detail {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;
using namespace std::chrono_literals;

constexpr int max_connections = 32;
constexpr int max_pages = 8;
constexpr std::size_t max_header_bytes = 16 << 10;  // a browser sends the cookies of all ports of a host
constexpr std::size_t max_message_bytes = 16 << 10;

std::string random_token() {
  std::random_device source{"/dev/urandom"};
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// What the connections share. Only the server's thread uses it.
struct Site {
  /// A name that another site could have pointed at this address is refused. A tunnel may change the port.
  bool is_own_host(std::string host) const {
    if (const std::size_t colon = host.rfind(':'); colon != host.npos && host.back() != ']')
      host.resize(colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    beast::error_code error;
    const asio::ip::address named = asio::ip::make_address(host, error);
    if (!error) return named.is_loopback() || !is_loopback;
    return lower_case(host) == "localhost" ||
           (!is_loopback && lower_case(host) == lower_case(asio::ip::host_name()));
  }

  /// Takes the same time for every wrong token.
  bool has_token(std::string_view query) const {
    const std::string expected = "?token=" + token;
    int difference = query.size() != expected.size();
    for (std::size_t at = 0; at < std::min(query.size(), expected.size()); ++at)
      difference |= query[at] ^ expected[at];
    return difference == 0;
  }

  std::function<Server::Listener()> connect;
  bool is_loopback = true;
  std::string token = random_token();
  int connections = 0;
  int pages = 0;
};

/// Counts toward a limit for as long as it lives.
struct CountGuard {
  explicit CountGuard(int& count) : taken{++count} {}
  CountGuard(const CountGuard&) = delete;
  CountGuard& operator=(const CountGuard&) = delete;
  ~CountGuard() { --taken; }
  int& taken;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Tcp::socket socket, Site& site)
      : site_{site}, connection_{site.connections}, socket_{std::move(socket)} {}

  void read_request() {
    request_.header_limit(max_header_bytes);
    stream().expires_after(10s);
    http::async_read_header(stream(), buffer_, request_,
                            [self = shared_from_this()](beast::error_code error, std::size_t /*bytes*/) {
                              if (!error) return self->answer_request();
                              if (error == http::error::header_limit)
                                return self->refuse(431, "The request is too large.");
                              if (error != http::error::end_of_stream && error != beast::error::timeout)
                                self->refuse(400, "The request is malformed.");
                            });
  }

 private:
  beast::tcp_stream& stream() { return socket_.next_layer(); }

  void answer_request() {
    const auto& request = request_.get();
    const std::string host{request[http::field::host]};
    const std::string target{request.target()};
    const std::size_t query = std::min(target.find('?'), target.size());
    if (!site_.is_own_host(host)) return refuse(403, "The Host is not this server.");
    if (request.count(http::field::origin) != 0 && request[http::field::origin] != "http://" + host)
      return refuse(403, "The request comes from another origin.");
    if (!site_.has_token(target.substr(query)))
      return refuse(403, "The token is missing or wrong. Open the whole URL that Stigmo printed.");
    if (request.method() != http::verb::get || !request_.is_done())
      return refuse(405, "Only GET is served, with no body.");
    if (target.substr(0, query) != "/") return refuse(404, "There is only one page.");
    if (!beast::websocket::is_upgrade(request)) return send_page(host);
    if (site_.pages >= max_pages) return refuse(503, fmt::format("At most {} pages can be open.", max_pages));
    page_.emplace(site_.pages);
    socket_.read_message_max(max_message_bytes);
    socket_.auto_fragment(false);
    socket_.binary(true);
    socket_.async_accept(request, [self = shared_from_this()](beast::error_code error) {
      if (error) return;
      self->listener_ = self->site_.connect();
      self->read_message();
    });
  }

  void send_page(const std::string& host) {
    const std::string nonce = random_token();
    std::string page = live_page;
    for (std::size_t at = 0; (at = page.find("NONCE", at)) != page.npos;) page.replace(at, 5, nonce);
    // Older browsers do not count a WebSocket as 'self'. `is_own_host` has checked all but the port.
    const bool is_plain = host.find_first_of(" ;,") == host.npos;
    response_.set(
        "Content-Security-Policy",
        fmt::format("default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src data:; "
                    "connect-src 'self' ws://{1}",
                    nonce, is_plain ? host : "localhost"));
    respond(200, "text/html; charset=utf-8", std::move(page));
  }

  void refuse(unsigned status, const std::string& reason) {
    respond(status, "text/plain; charset=utf-8", reason + '\n');
  }

  void respond(unsigned status, const char* type, std::string body) {
    response_.result(status);
    response_.set(http::field::content_type, type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("Referrer-Policy", "no-referrer");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.keep_alive(false);
    response_.body() = std::move(body);
    response_.prepare_payload();
    http::async_write(stream(), response_,
                      [self = shared_from_this()](beast::error_code /*error*/, std::size_t /*bytes*/) {});
  }

  void read_message() {
    buffer_.clear();
    stream().expires_after(5min);  // a browser wakes a hidden page about once a minute
    socket_.async_read(buffer_, [self = shared_from_this()](beast::error_code error, std::size_t bytes) {
      if (error) return;
      // The reply hands its share of the connection back, so that only the server's thread destroys one.
      const auto held = std::make_shared<std::shared_ptr<Connection>>(self);
      self->listener_({static_cast<const char*>(self->buffer_.data().data()), bytes},
                      [held](std::string answer) {
                        const auto executor = (*held)->socket_.get_executor();
                        asio::post(executor, [owner = std::move(*held), text = std::move(answer)]() mutable {
                          owner->send(std::move(text));
                        });
                      });
    });
  }

  void send(std::string answer) {
    answer_ = std::move(answer);
    stream().expires_after(1min);
    socket_.async_write(asio::buffer(answer_),
                        [self = shared_from_this()](beast::error_code error, std::size_t /*bytes*/) {
                          if (!error) self->read_message();
                        });
  }

  Site& site_;
  CountGuard connection_;
  std::optional<CountGuard> page_;
  beast::websocket::stream<beast::tcp_stream, false> socket_;
  beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> request_;
  http::response<http::string_body> response_;
  Server::Listener listener_;
  std::string answer_;
};

}  // namespace

struct Server::State {
  void accept() {
    acceptor.async_accept([this](beast::error_code error, Tcp::socket socket) {
      if (!error && site.connections < max_connections) {
        socket.set_option(Tcp::no_delay{true}, error);  // NOLINT(bugprone-unused-return-value)
        std::make_shared<Connection>(std::move(socket), site)->read_request();
      }
      // An error such as a lack of file descriptors would repeat at once.
      pause.expires_after(error ? 100ms : 0ms);
      pause.async_wait([this](beast::error_code /*error*/) { accept(); });
    });
  }

  Site site;
  asio::io_context context{1};
  Tcp::acceptor acceptor{context};
  asio::steady_timer pause{context};
  std::string url;
  std::thread thread;
};

Server::Server(const std::string& address, int port, std::function<Listener()> connect)
    : state_{std::make_unique<State>()} {
  if (port < 0 || port > 65535) throw InputError{fmt::format("a port is from 0 to 65535, not {}", port)};
  beast::error_code wrong;
  const asio::ip::address own = asio::ip::make_address(address == "localhost" ? "127.0.0.1" : address, wrong);
  if (wrong) throw InputError{fmt::format("{} is no IP address, such as 127.0.0.1", excerpt(address))};
  try {
    state_->acceptor = {state_->context, {own, static_cast<unsigned short>(port)}};
  } catch (const boost::system::system_error& error) {
    throw InputError{fmt::format("cannot listen on port {} of {}: {}", port, own.to_string(),
                                 error.code() == asio::error::address_in_use
                                     ? "another program uses that port; choose another, or give none"
                                     : error.code().message())};
  }
  state_->site.connect = std::move(connect);
  state_->site.is_loopback = own.is_loopback();
  const std::string host = own.is_unspecified() ? asio::ip::host_name()
                           : own.is_v6()        ? '[' + own.to_string() + ']'
                                                : own.to_string();
  state_->url = fmt::format("http://{}:{}/?token={}", host, state_->acceptor.local_endpoint().port(),
                            state_->site.token);
  state_->accept();
  state_->thread = std::thread{[this] { state_->context.run(); }};
}

Server::~Server() { stop(); }

const std::string& Server::url() const { return state_->url; }

void Server::stop() {
  state_->context.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace stigmo::detail
