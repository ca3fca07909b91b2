// Reading and writing files. Errors give the cause alone; the caller adds the file's name with within().
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace gputpc::internal {

using Bytes = std::span<const std::byte>;
inline Bytes bytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

// A name inside a folder, which cannot lead out of it.
inline bool isPlainName(std::string_view name) { return !name.empty() && name[0] != '.' && name.find('/') == std::string_view::npos; }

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

void writeFile(const std::filesystem::path& file, std::initializer_list<Bytes> pieces, bool append = false);
// Waits until the file or folder is on the disk.
void flushToDisk(const std::filesystem::path& path);
// "xxh128:" and 32 digits.
std::string hashFile(const std::filesystem::path& file);

// The hidden name beside a file under which this thread writes it, until it is whole.
std::filesystem::path partialFileFor(const std::filesystem::path& file);

} // namespace gputpc::internal
