#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include <fxgraph/core/error.hpp>

// Starting another program. Like platform.hpp, this file is for Linux.

namespace fxgraph::platform {

/// Starts `words[0]`, found on the PATH, in a process group of its own. It reads nothing, prints to
/// standard error, and dies with this process. Throws `io_error`.
inline pid_t start_program(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> report{-1, -1};  // It closes in silence if the program starts.
  const pid_t child = ::pipe2(report.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  int cause = errno;
  if (child == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    ::execvp(arguments[0], arguments.data());
    cause = errno;
    ::_exit(static_cast<int>(::write(report[1], &cause, sizeof cause)));
  }
  ::close(report[1]);
  const bool has_started = child > 0 && ::read(report[0], &cause, sizeof cause) <= 0;
  ::close(report[0]);
  if (has_started) return child;
  if (child > 0) ::waitpid(child, nullptr, 0);
  throw io_error("cannot start ", words[0], ": ", std::generic_category().message(cause));
}

/// Runs a program without a shell, and then ends all that it started. Throws `constraint_error` if
/// it fails or outlasts `limit`, and `io_error` if it does not start.
inline void run_program(const std::vector<std::string>& words,
                        std::chrono::duration<double> limit) {
  const pid_t child = start_program(words);
  const auto start = std::chrono::steady_clock::now();
  siginfo_t end{};
  while (::waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         end.si_pid == 0 && std::chrono::steady_clock::now() - start < limit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  ::kill(-child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  if (end.si_pid == 0) throw constraint_error(words[0], " was stopped at its time limit");
  if (end.si_code != CLD_EXITED)
    throw constraint_error(words[0], " died of signal ", end.si_status);
  if (end.si_status != 0) throw constraint_error(words[0], " failed with status ", end.si_status);
}

}  // namespace fxgraph::platform
