#include "sandbox/windows/access/access_list.h"

// After <windows.h>.
#include <aclapi.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

bool IsLabel(const std::string& ace) { return absl::StartsWith(ace, "(ML;"); }

// The flags follow the first semicolon.
bool IsInheritable(const std::string& ace) {
  return ace.find(";;") != ace.find(';');
}

bool IsInherited(const std::string& entry) {
  return (entry[offsetof(ACE_HEADER, AceFlags)] & INHERITED_ACE) != 0;
}

std::vector<std::string> EntriesOf(const ACL* list) {
  std::vector<std::string> entries;
  void* entry = nullptr;
  while (list != nullptr && entries.size() < list->AceCount &&
         GetAce(const_cast<ACL*>(list), entries.size(), &entry)) {
    entries.emplace_back(static_cast<const char*>(entry),
                         static_cast<const ACE_HEADER*>(entry)->AceSize);
  }
  return entries;
}

absl::StatusOr<std::string> CompileAce(const std::string& ace) {
  const bool label = IsLabel(ace);
  ASSIGN_OR_RETURN(const SecurityData descriptor,
                   ParseDescriptor((label ? "S:" : "D:") + ace));
  const std::vector<std::string> entries =
      EntriesOf(label ? SaclOf(descriptor) : DaclOf(descriptor));
  if (entries.size() == 1) return entries[0];
  return absl::InvalidArgumentError(absl::StrCat(ace, " is not one entry"));
}

// A command may have put a junction in a folder's place, to have the entries
// go elsewhere.
absl::StatusOr<Handle> OpenWithoutLinks(const std::string& path, DWORD access) {
  ASSIGN_OR_RETURN(Handle file,
                   Open(path, access | FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                        FILE_FLAG_OPEN_REPARSE_POINT));
  ASSIGN_OR_RETURN(const std::string real, PathOf(file));
  if (absl::EqualsIgnoreCase(real, path)) return file;
  return absl::FailedPreconditionError(
      absl::StrCat(ToWindowsPath(path), " now leads to ", ToWindowsPath(real)));
}

absl::StatusOr<SecurityData> ReadDescriptor(const Handle& file,
                                            SECURITY_INFORMATION part) {
  void* descriptor = nullptr;
  const DWORD error = GetSecurityInfo(Raw(file), SE_FILE_OBJECT, part, nullptr,
                                      nullptr, nullptr, nullptr, &descriptor);
  if (error != ERROR_SUCCESS) return Error(error, "read its access list");
  return SecurityData(descriptor, LocalFree);
}

// SetSecurityInfo visits all that is in a folder, whatever has changed.
absl::Status WriteDaclAlone(const Handle& file, ACL* list,
                            SECURITY_DESCRIPTOR_CONTROL control) {
  control &= SE_DACL_PROTECTED | SE_DACL_AUTO_INHERITED;
  // Without the request, the kernel drops the mark of automatic inheritance.
  if (control & SE_DACL_AUTO_INHERITED) control |= SE_DACL_AUTO_INHERIT_REQ;
  SECURITY_DESCRIPTOR descriptor;
  return Check(
      InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) &&
          SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE) &&
          SetSecurityDescriptorControl(&descriptor, control, control) &&
          SetKernelObjectSecurity(Raw(file), DACL_SECURITY_INFORMATION,
                                  &descriptor),
      "write its access list");
}

absl::Status EditDacl(const std::string& path, Aces aces, bool add) {
  std::erase_if(aces, IsLabel);
  if (aces.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Handle file,
                   OpenWithoutLinks(path, READ_CONTROL | WRITE_DAC));
  ASSIGN_OR_RETURN(const SecurityData old,
                   ReadDescriptor(file, DACL_SECURITY_INFORMATION));
  if (DaclOf(old) == nullptr) {
    // No list means open to all. A list of Bailiff's would shut the user out.
    return add ? absl::FailedPreconditionError("it has no access list")
               : absl::OkStatus();
  }
  AccessList list(DaclOf(old));
  for (const std::string& ace : aces) {
    RETURN_IF_ERROR(add ? list.Add(ace) : list.Remove(ace));
  }
  ASSIGN_OR_RETURN(std::vector<char> bytes, list.Build());
  auto* const edited = reinterpret_cast<ACL*>(bytes.data());
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  GetSecurityDescriptorControl(old.get(), &control, &revision);
  if (std::ranges::none_of(aces, IsInheritable)) {
    return WriteDaclAlone(file, edited, control);
  }
  const DWORD error = SetSecurityInfo(
      Raw(file), SE_FILE_OBJECT,
      DACL_SECURITY_INFORMATION |
          (control & SE_DACL_PROTECTED ? PROTECTED_DACL_SECURITY_INFORMATION
                                       : UNPROTECTED_DACL_SECURITY_INFORMATION),
      nullptr, nullptr, edited, nullptr);
  return error == ERROR_SUCCESS ? absl::OkStatus()
                                : Error(error, "write its access list");
}

absl::Status EditLabel(const std::string& path, const Aces& aces, bool add) {
  const auto label = std::ranges::find_if(aces, IsLabel);
  if (label == aces.end()) return absl::OkStatus();
  const absl::StatusOr<Handle> file =
      OpenWithoutLinks(path, READ_CONTROL | WRITE_OWNER);
  // Bailiff grants this right before the label, and takes it away after.
  if (!add && absl::IsPermissionDenied(file.status())) return absl::OkStatus();
  RETURN_IF_ERROR(file.status());
  ASSIGN_OR_RETURN(const SecurityData old,
                   ReadDescriptor(*file, LABEL_SECURITY_INFORMATION));
  AccessList list(SaclOf(old));
  list.DropInherited();
  if (add && list.HasOwnEntries()) {
    return absl::FailedPreconditionError("it has an integrity label already");
  }
  RETURN_IF_ERROR(add ? list.Add(*label) : list.Remove(*label));
  ASSIGN_OR_RETURN(std::vector<char> bytes, list.Build());
  const DWORD error = SetSecurityInfo(
      Raw(*file), SE_FILE_OBJECT, LABEL_SECURITY_INFORMATION, nullptr, nullptr,
      nullptr, reinterpret_cast<ACL*>(bytes.data()));
  return error == ERROR_SUCCESS ? absl::OkStatus()
                                : Error(error, "write its integrity label");
}

}  // namespace

AccessList::AccessList(const ACL* list) : entries_(EntriesOf(list)) {
  if (list != nullptr) revision_ = list->AclRevision;
}

absl::StatusOr<bool> AccessList::Has(const std::string& ace) const {
  ASSIGN_OR_RETURN(const std::string entry, CompileAce(ace));
  return std::ranges::count(entries_, entry) > 0;
}

absl::Status AccessList::Add(const std::string& ace) {
  ASSIGN_OR_RETURN(std::string entry, CompileAce(ace));
  if (std::ranges::count(entries_, entry) > 0) return absl::OkStatus();
  const auto place = entry[0] == ACCESS_DENIED_ACE_TYPE
                         ? entries_.begin()
                         : std::ranges::find_if(entries_, IsInherited);
  entries_.insert(place, std::move(entry));
  return absl::OkStatus();
}

absl::Status AccessList::Remove(const std::string& ace) {
  ASSIGN_OR_RETURN(const std::string entry, CompileAce(ace));
  std::erase(entries_, entry);
  return absl::OkStatus();
}

bool AccessList::HasOwnEntries() const {
  return !std::ranges::all_of(entries_, IsInherited);
}

void AccessList::DropInherited() { std::erase_if(entries_, IsInherited); }

absl::StatusOr<std::vector<char>> AccessList::Build() const {
  std::vector<char> bytes(sizeof(ACL));
  for (const std::string& entry : entries_) {
    bytes.insert(bytes.end(), entry.begin(), entry.end());
  }
  if (bytes.size() > MAXWORD) {
    return absl::FailedPreconditionError("its access list is full");
  }
  const ACL header{.AclRevision = revision_,
                   .AclSize = static_cast<WORD>(bytes.size()),
                   .AceCount = static_cast<WORD>(entries_.size())};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

absl::StatusOr<Aces> FileAccessLists::Missing(const std::string& path,
                                              const Aces& aces) {
  ASSIGN_OR_RETURN(const Handle file, OpenWithoutLinks(path, READ_CONTROL));
  ASSIGN_OR_RETURN(const SecurityData descriptor,
                   ReadDescriptor(file, DACL_SECURITY_INFORMATION |
                                            LABEL_SECURITY_INFORMATION));
  const AccessList dacl(DaclOf(descriptor));
  const AccessList labels(SaclOf(descriptor));
  Aces missing;
  for (const std::string& ace : aces) {
    ASSIGN_OR_RETURN(const bool has, (IsLabel(ace) ? labels : dacl).Has(ace));
    if (!has) missing.push_back(ace);
  }
  return missing;
}

absl::Status FileAccessLists::Add(const std::string& path, const Aces& aces) {
  RETURN_IF_ERROR(EditDacl(path, aces, true));
  return EditLabel(path, aces, true);
}

absl::Status FileAccessLists::Remove(const std::string& path,
                                     const Aces& aces) {
  RETURN_IF_ERROR(EditLabel(path, aces, false));
  const absl::Status removed = EditDacl(path, aces, false);
  // As on another user's file, to which they could never be added.
  const bool never_there = absl::IsPermissionDenied(removed) &&
                           Missing(path, aces).value_or(Aces()) == aces;
  return never_there ? absl::OkStatus() : removed;
}

}  // namespace bailiff::win32
