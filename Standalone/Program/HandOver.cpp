// `gputpc calibrate`, `qa` and `display` live in the Python package.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "Standalone/Program/Commands.h"

namespace gputpc::program {

namespace {

// It drops the current folder from the search path, where a checkout named gputpc could hide the package.
constexpr const char* kBootScript = R"py(import sys
sys.path = [folder for folder in sys.path if folder]
try:
    from gputpc.__main__ import main
except ImportError as cause:
    print(f"gputpc: {sys.argv[1]} needs the Python package ({cause}). Run `pip install .` in the source folder,",
          "or set GPUTPC_PYTHON to a Python that has it", file=sys.stderr)
    sys.exit(2)
sys.exit(main())
)py";

std::string python()
{
  if (const char* chosen = std::getenv("GPUTPC_PYTHON")) {
    return chosen;
  }
  std::error_code ignored;
  const auto ofBuildFolder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "../python/environment/bin/python";
  return std::filesystem::exists(ofBuildFolder, ignored) ? ofBuildFolder.lexically_normal().string() : "python3";
}

} // namespace

void handOverToPython(const std::vector<std::string>& arguments)
{
  std::vector<std::string> words{python(), "-c", kBootScript};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv[0], argv.data());
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("{} needs Python, but {} cannot be started: {}", arguments.front(), words.front(), cause));
}

} // namespace gputpc::program
