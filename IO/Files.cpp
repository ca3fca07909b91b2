#include "IO/Files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <utility>

#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "binary files are little-endian, and are read as they lie");

void checkSystemCall(int64_t status, std::string_view action)
{
  if (status < 0) {
    fail("cannot {}: {}", action, std::generic_category().message(errno));
  }
}

FileDescriptor::FileDescriptor(const fs::path& path, int flags) : mDescriptor(open(path.c_str(), flags | O_CLOEXEC, 0666))
{
  checkSystemCall(mDescriptor, (flags & O_CREAT) != 0 ? "create it" : "open it");
}

FileDescriptor::~FileDescriptor()
{
  if (mDescriptor >= 0) {
    ::close(mDescriptor);
  }
}

void FileDescriptor::close() { checkSystemCall(::close(std::exchange(mDescriptor, -1)), "write it"); }

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const fs::path& file, uint64_t mostBytes) : mFile(file, O_RDONLY | O_NONBLOCK)
{
  struct stat status = {};
  checkSystemCall(fstat(mFile.get(), &status), "read it");
  if (!S_ISREG(status.st_mode)) {
    fail("it is not a plain file");
  }
  mSize = status.st_size;
  if (mSize > mostBytes) {
    fail("it has {} bytes, but the limit is {}", mSize, mostBytes);
  }
}

void InputFile::read(uint64_t offset, std::span<std::byte> to) const
{
  while (!to.empty()) {
    const ssize_t bytes = TEMP_FAILURE_RETRY(pread(mFile.get(), to.data(), to.size(), static_cast<off_t>(offset)));
    checkSystemCall(bytes, "read it");
    if (bytes == 0) {
      fail("it is truncated: it ends before byte {}", offset + to.size());
    }
    to = to.subspan(bytes);
    offset += bytes;
  }
}

std::string readText(const fs::path& file, uint64_t mostBytes)
{
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const InputFile input(file, mostBytes);
  std::string text(input.size(), '\0');
  input.read(0, std::as_writable_bytes(std::span(text)));
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    fail("byte {} is zero, as in UTF-16 or binary files; save it as UTF-8 text", zero);
  }
  if (text.starts_with(kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  return text;
}

void writeFile(const fs::path& file, std::initializer_list<Bytes> pieces, bool append)
{
  FileDescriptor output(file, O_WRONLY | O_CREAT | (append ? O_APPEND : O_TRUNC));
  for (Bytes piece : pieces) {
    while (!piece.empty()) {
      const ssize_t bytes = TEMP_FAILURE_RETRY(write(output.get(), piece.data(), piece.size()));
      checkSystemCall(bytes, "write it");
      piece = piece.subspan(bytes);
    }
  }
  output.close();
}

fs::path partialFileFor(const fs::path& file)
{
  return file.parent_path() / fmt::format(".{}.partial-{}", file.filename().string(), gettid());
}

void flushToDisk(const fs::path& path) { checkSystemCall(fsync(FileDescriptor(path, O_RDONLY).get()), "write it"); }

void copyAccess(const fs::path& earlier, const fs::path& file)
{
  struct stat status = {};
  if (stat(earlier.c_str(), &status) != 0) {
    return;
  }
  // Only root may give a file away, and some file systems have no owners or modes at all.
  [[maybe_unused]] const bool hasGroup =
      chown(file.c_str(), status.st_uid, status.st_gid) == 0 || chown(file.c_str(), -1, status.st_gid) == 0;
  chmod(file.c_str(), status.st_mode & ALLPERMS);
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::array<char, 4096> list{};
  if (const ssize_t bytes = getxattr(earlier.c_str(), kAccessList, list.data(), list.size()); bytes > 0) {
    setxattr(file.c_str(), kAccessList, list.data(), bytes, 0);
  }
}

// /dev/stdout leads to a plain file where the shell has redirected it.
bool isStream(const fs::path& file)
{
  const std::string name = fs::absolute(file).lexically_normal();
  return name.starts_with("/dev/std") || name.starts_with("/dev/fd/") || name.starts_with("/proc/") || fs::is_other(file);
}

void writeTextAtomically(const fs::path& file, std::string_view text)
{
  within(file, [&] {
    if (isStream(file)) {
      writeFile(file, {bytesOf(text)}, true);
      return;
    }
    const fs::path target = fs::weakly_canonical(file);
    const fs::path partial = partialFileFor(target);
    try {
      writeFile(partial, {bytesOf(text)});
      flushToDisk(partial);
      copyAccess(target, partial);
      fs::rename(partial, target);
    } catch (...) {
      unlink(partial.c_str());
      throw;
    }
  });
}

} // namespace gputpc::internal
