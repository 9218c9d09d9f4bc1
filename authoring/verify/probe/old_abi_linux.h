#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_OLD_ABI_LINUX_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_OLD_ABI_LINUX_H_

#include <elf.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace bailiff::probe {

// Makes a harmless call through the kernel's 32-bit entry. Returns -1 and sets
// errno if it fails, unless a signal ends the process. It may create `scratch`.
inline int CallByOldAbi(const char* scratch);

#ifdef __x86_64__

inline int CallByOldAbi(const char*) {
  int64_t result = 20;  // getpid
  asm volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11");
  errno = static_cast<int>(-result);
  return result > 0 ? 0 : -1;
}

#else

// Only an exec leads from arm64 to AArch32.
struct Aarch32Program {
  static constexpr Elf32_Addr kBase = 0x400000;
  static constexpr Elf32_Word kCodeAt = sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr);

  Elf32_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
                                ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_EXEC,
                    .e_machine = EM_ARM,
                    .e_version = EV_CURRENT,
                    .e_entry = kBase + kCodeAt,
                    .e_phoff = sizeof(Elf32_Ehdr),
                    .e_flags = EF_ARM_EABI_VER5,
                    .e_ehsize = sizeof(Elf32_Ehdr),
                    .e_phentsize = sizeof(Elf32_Phdr),
                    .e_phnum = 1};
  Elf32_Phdr segment{.p_type = PT_LOAD,
                     .p_vaddr = kBase,
                     .p_filesz = kCodeAt + sizeof code,
                     .p_memsz = kCodeAt + sizeof code,
                     .p_flags = PF_R | PF_X};
  // exit(0): mov r0, #0; mov r7, #1; svc 0
  uint32_t code[3] = {0xE3A00000, 0xE3A07001, 0xEF000000};
};

inline int CallByOldAbi(const char* scratch) {
  const Aarch32Program program;
  const int file =
      open(scratch, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
  if (file < 0 || write(file, &program, sizeof program) < 0) return -1;
  close(file);
  const pid_t child = fork();
  if (child == 0) {
    execl(scratch, scratch, nullptr);
    _exit(errno);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return -1;
  if (WIFSIGNALED(status)) raise(WTERMSIG(status));
  errno = WEXITSTATUS(status);
  return status == 0 ? 0 : -1;
}

#endif

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_OLD_ABI_LINUX_H_
