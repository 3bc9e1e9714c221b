#include "libklog/net/server/key_checker.h"

#include <array>

#include "libklog/base/byte_buffer.h"

namespace klog {
namespace {

// The frames of a request that matter here, as in ZeroMQ's RFC 27.
constexpr size_t id_frame = 1;
constexpr size_t domain_frame = 2;
constexpr size_t key_frame = 6;

std::vector<std::string> take_request(zmq::socket_t& socket) {
  std::vector<std::string> frames;
  for (zmq::message_t frame; socket.recv(frame, zmq::recv_flags::dontwait);) {
    frames.push_back(frame.to_string());
    if (!frame.more()) break;
  }
  return frames;
}

std::string as_z85(const std::string& key) {
  std::array<char, 41> text{};
  if (key.size() == 32) zmq_z85_encode(text.data(), reinterpret_cast<const uint8_t*>(key.data()), key.size());
  return text.data();
}

}  // namespace

KeyChecker::KeyChecker(zmq::context_t& zmq, Admits admits)
    : admits_(std::move(admits)), socket_(zmq, zmq::socket_type::rep) {
  socket_.set(zmq::sockopt::linger, 0);
  socket_.bind("inproc://zeromq.zap.01");
}

void KeyChecker::answer_all() {
  for (auto request = take_request(socket_); !request.empty(); request = take_request(socket_)) {
    request.resize(key_frame + 1);
    const bool is_known = admits_(request[domain_frame], as_z85(request[key_frame]));
    // Version, id, status, its text, the user's id, and no metadata.
    const std::array<Bytes, 5> reply{"1.0", request[id_frame], is_known ? "200" : "400", "", ""};
    for (const Bytes frame : reply) socket_.send(zmq::buffer(frame), zmq::send_flags::sndmore);
    socket_.send(zmq::message_t(), zmq::send_flags::none);
  }
}

}  // namespace klog
