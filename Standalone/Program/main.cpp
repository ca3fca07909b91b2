#include <csignal>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"

int main(int argc, char** argv)
{
  using namespace gputpc::program;
  std::signal(SIGXFSZ, SIG_IGN); // a limit on file sizes then fails one write, like a full disk
  try {
    return runCommandLine(argc, argv);
  } catch (const std::exception& failure) {
    Console().error(causeOf(failure));
    return kTrouble;
  }
}
