// Which access entries are chosen, and how they are put on and taken off.

#include <algorithm>

#include "base/file.h"
#include "sandbox/windows/access/access_journal.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/access/window_station.h"
#include "sandbox/windows/desktop.h"
#include "tests/windows/sandbox_site.h"

// After <windows.h>.
#include <aclapi.h>

namespace bailiff::win32 {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::UnorderedElementsAre;

constexpr char kRunnerSid[] = "S-1-5-21-1-2-3-4";
constexpr char kGrantAce[] = "(A;OICI;0x1301bf;;;S-1-5-21-1-2-3-4)";
constexpr char kDenyAce[] = "(D;;0x10000;;;S-1-5-21-1-2-3-4)";

std::vector<char> DaclBytes(const std::string& aces) {
  return AccessList(DaclOf(ParseDescriptor("D:" + aces).value()))
      .Build()
      .value();
}

TEST(AccessLists, KeepTheirOrderAndComeBackAsTheyWere) {
  const std::string own = "(A;;FA;;;SY)";
  const std::string inherited = "(A;OICIID;0x1301bf;;;S-1-5-21-1-2-3-4)";
  AccessList list(DaclOf(ParseDescriptor("D:" + own + inherited).value()));
  EXPECT_THAT(list.Has(kGrantAce), IsOkAndHolds(false));
  for (const char* ace : {kGrantAce, kDenyAce, kGrantAce})
    ASSERT_OK(list.Add(ace));
  ASSERT_OK_AND_ASSIGN(std::vector<char> bytes, list.Build());
  EXPECT_TRUE(IsValidAcl(reinterpret_cast<ACL*>(bytes.data())));
  EXPECT_EQ(bytes, DaclBytes(kDenyAce + own + kGrantAce + inherited));
  for (const char* ace : {kGrantAce, kDenyAce}) ASSERT_OK(list.Remove(ace));
  EXPECT_EQ(list.Build().value(), DaclBytes(own + inherited));
}

using AccessPlans = BackEndTest;

TEST_F(AccessPlans, ProtectAPathAndHoldItsParentsInPlace) {
  Put("ws/.git/hooks/pre-commit", "");
  Put("ws/vendor/x", "");
  Put("elsewhere", "");
  Grant(internal::Grant::READ, "ws/vendor");
  Grant(internal::Grant::WRITE, "missing");
  for (const char* name : {"ws/.git/hooks", "ws/gone", "elsewhere"})
    Protect(name);
  ASSERT_OK_AND_ASSIGN(AccessPlan plan, AccessPlan::For(spec_, kRunnerSid));
  const std::string capability = CapabilitySid(At("ws"));
  EXPECT_THAT(plan.capabilities, ElementsAre(capability));
  EXPECT_THAT(plan.entries,
              ElementsAre(Key(At("ws")), Key(At("ws/.git")),
                          Key(At("ws/.git/hooks")), Key(At("ws/vendor"))));
  EXPECT_THAT(
      plan.entries[At("ws")],
      testing::IsSupersetOf<std::string>(
          {"(A;OICI;0x1301bf;;;" + capability + ")", "(ML;OICI;0x1;;;LW)",
           "(D;CI;0x40;;;WD)", "(D;;0x40;;;WD)", kDenyAce}));
  EXPECT_THAT(plan.entries[At("ws/.git")],
              UnorderedElementsAre(kDenyAce, "(D;;0x40;;;WD)"));
  EXPECT_THAT(plan.entries[At("ws/.git/hooks")],
              UnorderedElementsAre("(D;OICI;0xd0116;;;S-1-5-21-1-2-3-4)",
                                   "(D;CI;0x40;;;WD)"));
}

TEST_F(AccessPlans, GrantTheUserWhatAnElevatedHostMayHaveOnlyByItsGroups) {
  const std::string grant = "(A;OICI;0x1301bf;;;" + UserSid().value() + ")";
  for (const bool elevated : {false, true}) {
    AccessPlan plan = AccessPlan::For(spec_, kRunnerSid, elevated).value();
    EXPECT_EQ(plan.entries[At("ws")].contains(grant), elevated);
  }
}

TEST_F(AccessPlans, RefuseAFolderThatWasSwapped) {
  spec_.mutable_grants(0)->set_inode(Stat(At("tmp")).value().id.inode);
  EXPECT_THAT(AccessPlan::For(spec_, kRunnerSid), FailsWith("is no longer"));
}

TEST(WindowStations, AreClosedToWritesAndAServicesIsOpenedToLoading) {
  const std::string denial = "(D;;0xd001c;;;" + WindowStationSid() + ")";
  EXPECT_THAT(WindowStationEntries("SY", true), ElementsAre(denial));
  EXPECT_THAT(WindowStationEntries("SY", false),
              ElementsAre(denial, "(A;;0x20062;;;" + WindowStationSid() + ")",
                          "(A;;0x20062;;;SY)"));
}

TEST(WindowStations, GetTheirEntriesOnceAndKeepTheirOwn) {
  const HWINSTA before = GetProcessWindowStation();
  const std::string own = "(A;;0xf037f;;;WD)";
  const SecurityData descriptor = ParseDescriptor("D:" + own).value();
  SECURITY_ATTRIBUTES attributes = AttributesFor(descriptor);
  const HWINSTA made = CreateWindowStationW(
      Wide(RandomName().value()).c_str(), CWF_CREATE_ONLY,
      WINSTA_ALL_ACCESS | READ_CONTROL | WRITE_DAC, &attributes);
  if (made == nullptr) GTEST_SKIP() << "only an administrator can name one";
  // Wine ignores the descriptor of a new one.
  SetKernelObjectSecurity(made, DACL_SECURITY_INFORMATION, descriptor.get());
  ASSERT_TRUE(SetProcessWindowStation(made));
  EXPECT_OK(GuardWindowStation());
  EXPECT_OK(GuardWindowStation());
  SetProcessWindowStation(before);
  void* raw = nullptr;
  ASSERT_EQ(GetSecurityInfo(made, SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION,
                            nullptr, nullptr, nullptr, nullptr, &raw),
            ERROR_SUCCESS);
  CloseWindowStation(made);
  const Aces added = WindowStationEntries(UserSid().value(), false);
  EXPECT_EQ(AccessList(DaclOf(SecurityData(raw, LocalFree))).Build().value(),
            DaclBytes(added[0] + own + added[1] + added[2]));
}

TEST(WindowStations, DenyCommandsHooksAndInputOnADesktop) {
  const PrivateDesktop made = PrivateDesktop::Create("").value();
  const std::wstring name = made.name.substr(made.name.find(L'\\') + 1);
  const HDESK desktop = OpenDesktopW(name.c_str(), 0, FALSE, GENERIC_ALL);
  ASSERT_NE(desktop, nullptr);
  const std::string own = "(A;;0xf01ff;;;WD)";
  SetKernelObjectSecurity(desktop, DACL_SECURITY_INFORMATION,
                          ParseDescriptor("D:" + own).value().get());
  EXPECT_OK(GuardDesktop(name));
  void* raw = nullptr;
  ASSERT_EQ(
      GetSecurityInfo(desktop, SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION,
                      nullptr, nullptr, nullptr, nullptr, &raw),
      ERROR_SUCCESS);
  CloseDesktop(desktop);
  EXPECT_EQ(AccessList(DaclOf(SecurityData(raw, LocalFree))).Build().value(),
            DaclBytes("(D;;0xd01be;;;" + WindowStationSid() + ")" + own));
}

// Wine keeps no access lists, so the journal's own logic is shown on these.
class ListsInMemory : public FileAccessLists {
 public:
  absl::StatusOr<Aces> Missing(const std::string& path,
                               const Aces& aces) override {
    Aces missing = aces;
    std::erase_if(missing, [&](const std::string& ace) {
      return applied.contains(path + ace);
    });
    return missing;
  }
  absl::Status Add(const std::string& path, const Aces& aces) override {
    for (const std::string& ace : aces) applied.insert(path + ace);
    return on_add ? on_add() : absl::OkStatus();
  }
  absl::Status Remove(const std::string& path, const Aces& aces) override {
    RETURN_IF_ERROR(removal);
    for (const std::string& ace : aces) applied.erase(path + ace);
    return absl::OkStatus();
  }

  std::set<std::string> applied;
  std::function<absl::Status()> on_add;
  absl::Status removal;
};

class Journals : public WindowsTest {
 protected:
  std::unique_ptr<AccessJournal> Holding(const AccessEntries& entries) {
    auto journal = std::make_unique<AccessJournal>(At("journals"), lists_);
    EXPECT_OK(journal->Hold(entries));
    return journal;
  }
  std::string Written() const {
    std::string all;
    const std::vector<DirectoryEntry> files =
        ListDirectory(At("journals")).value();
    for (const DirectoryEntry& file : files) {
      if (file.name != "lock") all += Content("journals/" + file.name);
    }
    return all;
  }

  const std::shared_ptr<ListsInMemory> lists_ =
      std::make_shared<ListsInMemory>();
};

TEST_F(Journals, ListAnEntryBeforeItIsAppliedAndRemoveItAtTheEnd) {
  lists_->on_add = [&] {
    EXPECT_THAT(Written(), testing::HasSubstr("(a)\t/C:/w\n"));
    return absl::OkStatus();
  };
  auto journal = Holding({{"/C:/w", {"(a)"}}});
  EXPECT_THAT(lists_->applied, ElementsAre("/C:/w(a)"));
  // As when the file is replaced.
  lists_->applied.clear();
  ASSERT_OK(journal->Hold({{"/C:/w", {"(a)"}}}));
  EXPECT_THAT(lists_->applied, ElementsAre("/C:/w(a)"));
  journal = nullptr;
  EXPECT_THAT(lists_->applied, IsEmpty());
  EXPECT_EQ(Written(), "");
}

TEST_F(Journals, LeaveWhatAnotherHoldsAndWhatTheUserPutThere) {
  lists_->applied = {"/C:/w(users)"};
  auto first = Holding({{"/C:/w", {"(both)", "(first)", "(users)"}}});
  auto second = Holding({{"/C:/w", {"(both)", "(users)"}}});
  first = nullptr;
  EXPECT_THAT(lists_->applied, ElementsAre("/C:/w(both)", "/C:/w(users)"));
  second = nullptr;
  EXPECT_THAT(lists_->applied, ElementsAre("/C:/w(users)"));
}

TEST_F(Journals, CleanUpAfterACrashThatCutOneShort) {
  lists_->applied = {"/C:/old(a)", "/C:/ol(b)", "/C:/new(c)"};
  Put("journals/crashed.journal-1", "(a)\t/C:/old\n(b)\t/C:/ol");
  Put("journals/later.journal-2", "(c)\t/C:/new\n");
  const auto journal = Holding({{"/C:/w", {"(d)"}}});
  EXPECT_THAT(lists_->applied,
              ElementsAre("/C:/new(c)", "/C:/ol(b)", "/C:/w(d)"));
  EXPECT_FALSE(Stat(At("journals/crashed.journal-1")).ok());
}

TEST_F(Journals, TryAgainLaterWhatCouldNotBeRemoved) {
  lists_->removal = absl::PermissionDeniedError("not now");
  Holding({{"/C:/w", {"(a)"}}});
  EXPECT_THAT(lists_->applied, Contains("/C:/w(a)"));
  lists_->removal = absl::OkStatus();
  Holding({{"/C:/other", {"(b)"}}});
  EXPECT_THAT(lists_->applied, IsEmpty());
}

TEST_F(Journals, NameTheFileThatFailsAndLeaveItAsItWas) {
  lists_->on_add = [] { return absl::PermissionDeniedError("denied"); };
  AccessJournal journal(At("journals"), lists_);
  EXPECT_THAT(journal.Hold({{"/C:/w", {"(a)"}}}), FailsWith(R"(C:\w: denied)"));
  EXPECT_THAT(lists_->applied, IsEmpty());
}

using RealAccessLists = BackEndTest;

TEST_F(RealAccessLists, ReachEveryFileAndAreAsBeforeAfterACrash) {
  const auto lists_of = [](const std::string& path) {
    void* raw = nullptr;
    GetSecurityInfo(Raw(Open(path, READ_CONTROL).value()), SE_FILE_OBJECT,
                    DACL_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION,
                    nullptr, nullptr, nullptr, nullptr, &raw);
    const SecurityData descriptor(raw, LocalFree);
    return std::pair(AccessList(DaclOf(descriptor)).Build().value(),
                     AccessList(SaclOf(descriptor)).Build().value());
  };
  const std::string file = Put("ws/deep/file", "");
  const auto before = lists_of(file);
  ASSERT_OK_AND_ASSIGN(AccessPlan plan, AccessPlan::For(spec_, kRunnerSid));
  const std::set<std::string>& aces = plan.entries[At("ws")];
  ASSERT_OK(FileAccessLists().Add(At("ws"), {aces.begin(), aces.end()}));
  const auto meanwhile = lists_of(file);
  std::string lines;
  for (const std::string& ace : aces) lines += ace + "\t" + At("ws") + "\n";
  Put("journals/crashed.journal-1", lines);
  ASSERT_OK(AccessJournal(At("journals")).Hold({{At("tmp"), {kDenyAce}}}));
  EXPECT_FALSE(Stat(At("journals/crashed.journal-1")).ok());
  SKIP_UNDER_WINE("Wine keeps no access lists on files");
  EXPECT_NE(meanwhile.first, before.first);
  EXPECT_NE(meanwhile.second, before.second);
  EXPECT_EQ(lists_of(file), before);
}

}  // namespace
}  // namespace bailiff::win32
