// One GoogleTest assertion that checks a case on any backend:
//
//   EXPECT_TRUE(convcheck::Passes("plugin:lib=libmine.so", "conv n=1 c=4 k=4 in=8x8 kernel=3"));
//
// It runs the program that $CONVCHECK names, or else `convcheck` on PATH, so it needs no library
// and works with any C++11 compiler. A failure shows the minimal case and its conditions. A case
// that the backend declines is a failure too.
#ifndef CONVCHECK_GTEST_H_
#define CONVCHECK_GTEST_H_

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

namespace convcheck {

inline testing::AssertionResult Passes(const std::string& backend, const std::string& case_text) {
  const char* named = std::getenv("CONVCHECK");
  const char* words[] = {named != nullptr ? named : "convcheck",
                         "check",
                         "--shrink",
                         "--backend",
                         backend.c_str(),
                         "--",
                         case_text.c_str(),
                         nullptr};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return testing::AssertionFailure() << std::strerror(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &actions, nullptr, const_cast<char**>(words), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  char chunk[4096];
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(ends[0], chunk, sizeof chunk))) > 0;) {
    output.append(chunk, static_cast<size_t>(size));
  }
  close(ends[0]);
  if (error != 0) {
    return testing::AssertionFailure()
           << "cannot start " << words[0] << " (set CONVCHECK): " << std::strerror(error);
  }
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return (status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure()) << output;
}

}  // namespace convcheck

#endif  // CONVCHECK_GTEST_H_
