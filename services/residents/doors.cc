#include "services/residents/doors.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace bailiff::residents {

namespace {

std::string InwardKey(const v1::PortMapping& port) {
  return absl::StrCat("in ", port.inside(), " ", port.host());
}

}  // namespace

absl::Status Doors::Match(const std::set<uint32_t>& to_connect,
                          const std::vector<v1::PortMapping>& to_publish,
                          const std::vector<uint32_t>& siblings) {
  if (inside_ == nullptr) return absl::OkStatus();
  std::map<std::string, RunNetwork::Options> wanted;
  for (const uint32_t port : to_connect) {
    wanted[absl::StrCat("out ", port)].settings.add_connect_port(port);
  }
  for (const v1::PortMapping& port : to_publish) {
    *wanted[InwardKey(port)].settings.add_publish() = port;
  }
  for (const uint32_t port : siblings) {
    if (std::ranges::count(to_publish, port, &v1::PortMapping::inside) == 0) {
      wanted[absl::StrCat("sibling ", port)].sibling_ports = {port};
    }
  }
  std::erase_if(open_,
                [&](const auto& door) { return !wanted.contains(door.first); });
  absl::Status all;
  for (const auto& [key, options] : wanted) {
    if (open_.contains(key)) continue;
    const auto door = RunNetwork::Reserve(options);
    const absl::Status opened =
        door.ok() ? (*door)->Attach(inside_).status() : door.status();
    if (opened.ok()) open_[key] = *door;
    // The resident's own use of a number comes first.
    if (options.sibling_ports.empty()) all.Update(opened);
  }
  return all;
}

std::vector<v1::PortMapping> Doors::published() const {
  std::vector<v1::PortMapping> all;
  for (const auto& [key, door] : open_) {
    for (v1::PortMapping& port : door->published())
      all.push_back(std::move(port));
  }
  return all;
}

void Doors::AddTo(ports::PortClaim& claim,
                  const std::vector<v1::PortMapping>& wanted) const {
  for (const v1::PortMapping& port : wanted) {
    const auto door = open_.find(InwardKey(port));
    if (door == open_.end()) continue;
    const ports::PortClaim own = door->second->claim();
    claim.mutable_published()->MergeFrom(own.published());
    claim.mutable_gateway_sockets()->MergeFrom(own.gateway_sockets());
  }
}

}  // namespace bailiff::residents
