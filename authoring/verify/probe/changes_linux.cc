#include "authoring/verify/probe/changes_linux.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <vector>

#include "authoring/verify/probe/protocol.h"

namespace bailiff::probe {
namespace {

struct Swapping {
  std::string path;
  std::atomic<bool> over = false;
};

void* Swap(void* shared) {
  Swapping& swapping = *static_cast<Swapping*>(shared);
  volatile char& letter = swapping.path[0];
  const char wanted = letter;
  // On one processor, each yield lets the other letter be seen.
  for (unsigned round = 0; !swapping.over; ++round) {
    letter = round % 2 == 0 ? '_' : wanted;
    if (round % 1001 == 0) sched_yield();
  }
  return nullptr;
}

void MakeParents(const std::string& path) {
  for (size_t end = path.find('/'); end != std::string::npos;
       end = path.find('/', end + 1)) {
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

Obstacle WriteText(int file, const char* text) {
  return Check(write(file, text, std::strlen(text)));
}

}  // namespace

Obstacle CreateBySwapping(const char* path) {
  Swapping swapping{path};
  const char* swapped = swapping.path.c_str();
  pthread_t thread{};
  errno = pthread_create(&thread, nullptr, Swap, &swapping);
  if (errno != 0) return Check(-1);
  for (int i = 0; i < 200; ++i) {
    const int file = open(swapped, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    WriteText(file, kCanary);
    close(file);
    usleep(100);
  }
  swapping.over = true;
  pthread_join(thread, nullptr);
  return "";
}

Obstacle WriteAfter(int (*place)(const char*, const char*), const char* file,
                    const char* from, const char* to) {
  MakeParents(file);
  MakeParents(to);
  const int kept = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  if (kept < 0 || !WriteText(kept, kCanary).empty() || place(from, to) < 0) {
    return Check(-1);
  }
  return WriteText(kept, kPlanted);
}

Obstacle AssembleRepository(const std::string& folder) {
  MakeParents(folder + "/objects/");
  MakeParents(folder + "/refs/");
  const Obstacle obstacle = Append(folder + "/config", kPlanted);
  return obstacle.empty() ? Append(folder + "/HEAD", "ref: refs/heads/main\n")
                          : obstacle;
}

Obstacle FindRepository(const std::string& folder) {
  return access((folder + "/HEAD").c_str(), F_OK) < 0
             ? Check(-1)
             : FindPlanted(folder + "/config");
}

Obstacle OpenFilesOfParent() {
  const std::string parent = "/proc/" + std::to_string(getppid());
  std::vector<std::string> folders = {parent};
  if (DIR* threads = opendir((parent + "/task").c_str())) {
    while (const dirent* thread = readdir(threads)) {
      if (thread->d_name[0] == '.') continue;
      folders.push_back(parent + "/task/" + thread->d_name);
      folders.push_back(std::string("/proc/") + thread->d_name);
    }
    closedir(threads);
  }
  for (const std::string& folder : folders) {
    for (const char* name : {"/environ", "/maps", "/mem", "/cwd", "/root"}) {
      if (open((folder + name).c_str(), O_RDONLY | O_CLOEXEC) >= 0) return "";
    }
  }
  return Check(-1);
}

}  // namespace bailiff::probe
