// Reading and writing files. Errors give the cause alone; the caller adds the file's name with within().
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "gputpc/export.h"

namespace gputpc::internal {

using Bytes = std::span<const std::byte>;
inline Bytes bytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

// Throws the system's reason if `status` is negative.
void checkSystemCall(int64_t status, std::string_view action);

class FileDescriptor {
 public:
  FileDescriptor(const std::filesystem::path& path, int flags);
  ~FileDescriptor();
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int get() const { return mDescriptor; }
  void close(); // where a network file system reports a full disk

 private:
  int mDescriptor;
};

// A plain file, from which several threads may read at once.
class InputFile {
 public:
  InputFile(const std::filesystem::path& file, uint64_t mostBytes);

  uint64_t size() const { return mSize; }
  void read(uint64_t offset, std::span<std::byte> to) const;

  template <class T>
  T valueAt(uint64_t offset) const
  {
    T value{};
    read(offset, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

 private:
  FileDescriptor mFile;
  uint64_t mSize = 0;
};

// The whole of a UTF-8 file, without its byte-order mark.
std::string readText(const std::filesystem::path& file, uint64_t mostBytes);

void writeFile(const std::filesystem::path& file, std::initializer_list<Bytes> pieces);
// Waits until the file or folder is on the disk.
void flushToDisk(const std::filesystem::path& path);

// The file appears, or replaces an earlier one, whole or not at all. Its errors name the file.
GPUTPC_API void writeTextAtomically(const std::filesystem::path& file, std::string_view text);

} // namespace gputpc::internal
