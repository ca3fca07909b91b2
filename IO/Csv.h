// Tables as people save them, split by libcsv. Errors name the line, but not the file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gputpc::internal {

using Cells = std::span<const std::string_view>;

struct CsvColumn {
  std::string_view name; // matched whatever its case, spaces and underscores
  std::string_view unit; // the only one that a header such as "x [cm]" may state; empty for any
  bool required;
};

// "sigmay" for "Sigma_Y [cm]".
std::string plainName(std::string_view heading);

// Reads the wanted columns of a table. Their numbers below are places in the list of wanted columns.
class CsvTable {
 public:
  // The header is the first line that names all required columns. `text` must outlive the table.
  CsvTable(std::string_view text, std::span<const CsvColumn> wanted);

  const std::vector<std::string>& header() const { return mHeader; }
  bool has(size_t column) const { return mPlaces[column].has_value(); }
  // Blank lines and comments are skipped. The functions below read the row that `visit` is called for.
  void forEachRow(const std::function<void()>& visit);

  Cells row() const { return *mRow; }
  size_t line() const { return mLine; }
  std::string_view cell(size_t column) const { return has(column) ? (*mRow)[*mPlaces[column]] : std::string_view(); }
  // True too where the table lacks the column.
  bool isEmpty(size_t column) const { return cell(column).empty(); }
  double number(size_t column);
  int64_t integer(size_t column);

 private:
  bool findHeader(char delimiter, std::string& closestMiss);
  void placeColumns(Cells header);
  bool isData(Cells cells) const;
  void noteDecimalMark(char mark, size_t column);

  std::string_view mText; // what follows the header, once that is found
  std::span<const CsvColumn> mWanted;
  std::vector<std::optional<size_t>> mPlaces; // of the wanted columns in a row
  size_t mLine = 0, mNamedCells = 0;
  std::vector<std::string> mHeader;
  char mDelimiter = ',';
  char mDecimalMark = 0; // the first that a number had
  const std::vector<std::string_view>* mRow = nullptr;
};

} // namespace gputpc::internal
