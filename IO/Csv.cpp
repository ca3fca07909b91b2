#include "IO/Csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <csv.h>
#include <fmt/ranges.h>

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr std::string_view kDelimiters = ",;\t| "; // the space last, as a title may well hold the words x, y and z
constexpr size_t kLastHeaderLine = 100, kLongestLine = 1 << 20, kMostCells = 1 << 16;

// Takes a line off the text, with its LF, CRLF or CR.
std::string_view takeLine(std::string_view& text)
{
  const auto* end = std::find_if(text.begin(), text.end(), [](char letter) { return letter == '\n' || letter == '\r'; });
  size_t length = end - text.begin();
  length += text.substr(length).starts_with("\r\n") ? 2 : 1;
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(line.size());
  return line;
}

std::string_view trimmed(std::string_view text, char blank = ' ', char otherBlank = '\t')
{
  const auto isKept = [=](char letter) { return letter != blank && letter != otherBlank; };
  text.remove_prefix(std::ranges::find_if(text, isKept) - text.begin());
  return text.substr(0, text.rend() - std::find_if(text.rbegin(), text.rend(), isKept));
}

// Collects the cells of a row, which spans several lines where a quoted cell does.
class RowSplitter {
 public:
  enum class State { Complete, Open, BadQuote };

  explicit RowSplitter(char delimiter) : mSkipsEmptyCells(delimiter == ' ')
  {
    mText.reserve(kLongestLine + 1);
    csv_init(&mParser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&mParser, delimiter);
  }
  ~RowSplitter() { csv_free(&mParser); }
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;

  State add(std::string_view line)
  {
    if (mComplete) {
      mCells.clear();
      mText.clear();
      mBytes = 0;
      mComplete = false;
    }
    mBytes += line.size();
    if (mBytes > kLongestLine || mCells.size() > kMostCells) {
      fail("the row is longer than {} bytes or {} cells; is a quote left open?", kLongestLine, kMostCells);
    }
    if (!parse(line) || (!line.ends_with('\n') && !parse("\n"))) {
      return State::BadQuote;
    }
    return mComplete ? State::Complete : State::Open;
  }

  const std::vector<std::string_view>& cells() const { return mCells; }

 private:
  bool parse(std::string_view text)
  {
    const auto endCell = [](void* cell, size_t bytes, void* splitter) {
      auto& self = *static_cast<RowSplitter*>(splitter);
      if (bytes > 0 || !self.mSkipsEmptyCells) {
        const std::string_view text = trimmed({static_cast<const char*>(cell), bytes});
        self.mCells.emplace_back(self.mText.data() + self.mText.size(), text.size());
        self.mText.append(text);
      }
    };
    const auto endRow = [](int, void* splitter) { static_cast<RowSplitter*>(splitter)->mComplete = true; };
    return csv_parse(&mParser, text.data(), text.size(), endCell, endRow, this) == text.size();
  }

  csv_parser mParser{};
  std::string mText; // of all cells. It has room for the longest row, so it never moves
  std::vector<std::string_view> mCells;
  size_t mBytes = 0;
  bool mSkipsEmptyCells, mComplete = false;
};

bool isHeadingOf(std::string_view heading, const CsvColumn& column) { return plainName(heading) == plainName(column.name); }

// "cm" of "x [cm]" or "x (cm)".
std::string unitOf(std::string_view heading)
{
  const std::string_view bracket = heading.substr(std::min(heading.find_first_of("(["), heading.size()));
  const size_t first = std::min(bracket.find_first_not_of(" ()[]"), bracket.size());
  return lowerCase(bracket.substr(first, bracket.find_last_not_of(" ()[]") + 1 - first));
}

// "time bins" may also be "bins" or "time_bin", and a momentum may leave out the c.
bool isSpellingOf(std::string_view stated, std::string_view unit)
{
  const std::string plain = plainName(stated);
  if (unit == "time bins") {
    return plain == "timebins" || plain == "timebin" || plain == "bins" || plain == "bin";
  }
  return stated == lowerCase(unit) || (unit == "GeV/c" && stated == "gev");
}

size_t cellsWithoutTrailingEmpty(Cells cells)
{
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](std::string_view cell) { return !cell.empty(); });
}

// The required columns that a line lacks.
std::vector<std::string_view> missingFrom(Cells header, std::span<const CsvColumn> wanted)
{
  std::vector<std::string_view> missing;
  for (const CsvColumn& column : wanted) {
    if (column.required &&
        std::none_of(header.begin(), header.end(), [&](std::string_view heading) { return isHeadingOf(heading, column); })) {
      missing.push_back(column.name);
    }
  }
  return missing;
}

template <class Number>
bool parseWhole(std::string_view text, Number& value)
{
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

} // namespace

std::string plainName(std::string_view heading)
{
  std::string name = lowerCase(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return name;
}

CsvTable::CsvTable(std::string_view text, std::span<const CsvColumn> wanted) : mText(text), mWanted(wanted), mPlaces(wanted.size())
{
  std::string closestMiss;
  for (const char delimiter : kDelimiters) {
    if (findHeader(delimiter, closestMiss)) {
      return;
    }
  }
  if (!closestMiss.empty()) {
    fail("{}", closestMiss);
  }
  const std::vector<std::string_view> required = missingFrom({}, wanted);
  fail("no header names the columns {}; line 1 is {}", fmt::join(required, ", "), inQuotes(trimmed(takeLine(text), '\r', '\n')));
}

bool CsvTable::findHeader(char delimiter, std::string& closestMiss)
{
  std::string_view text = mText;
  for (size_t line = 1; line <= kLastHeaderLine && !text.empty(); line++) {
    RowSplitter splitter(delimiter);
    const std::string_view content = trimmed(takeLine(text), '#', ' '); // numpy.savetxt writes the header as a comment
    if (content.size() > kLongestLine || splitter.add(content) != RowSplitter::State::Complete) {
      continue;
    }
    const std::vector<std::string_view> missing = missingFrom(splitter.cells(), mWanted);
    if (missing.empty()) {
      mText = text;
      mLine = line;
      mDelimiter = delimiter;
      within(fmt::format("line {}", line), [&] { placeColumns(splitter.cells()); });
      return true;
    }
    if (missing.size() == 1 && closestMiss.empty()) {
      closestMiss = fmt::format("line {}: the header has no column \"{}\"", line, missing[0]);
    }
  }
  return false;
}

void CsvTable::placeColumns(Cells header)
{
  mHeader.assign(header.begin(), header.end());
  mNamedCells = cellsWithoutTrailingEmpty(header);
  for (size_t place = 0; place < header.size(); place++) {
    const auto column =
        std::find_if(mWanted.begin(), mWanted.end(), [&](const CsvColumn& wanted) { return isHeadingOf(header[place], wanted); });
    if (column == mWanted.end()) {
      continue;
    }
    if (std::exchange(mPlaces[column - mWanted.begin()], place)) {
      fail("two columns are named \"{}\"", column->name);
    }
    if (const std::string unit = unitOf(header[place]); !unit.empty() && !column->unit.empty() && !isSpellingOf(unit, column->unit)) {
      fail("the column {} must be in {}", inQuotes(header[place]), column->unit);
    }
  }
}

bool CsvTable::isData(Cells cells) const
{
  const size_t filled = cellsWithoutTrailingEmpty(cells);
  if (filled == 0) {
    return false;
  }
  if (cells.size() >= mNamedCells && filled <= mHeader.size()) {
    return true;
  }
  if (cells[0].starts_with('#')) {
    return false;
  }
  fail("it has {} cells, but the header has {}{}", cells.size(), mNamedCells,
       cells.size() > mNamedCells && mDelimiter == ',' ? "; numbers with a decimal comma need quotes or semicolons" : "");
}

void CsvTable::forEachRow(const std::function<void()>& visit)
{
  RowSplitter splitter(mDelimiter);
  mRow = &splitter.cells();
  auto state = RowSplitter::State::Complete;
  size_t firstLine = mLine; // of the present row
  try {
    while (!mText.empty()) {
      mLine++;
      firstLine = state == RowSplitter::State::Complete ? mLine : firstLine;
      state = splitter.add(takeLine(mText));
      if (state == RowSplitter::State::BadQuote) {
        fail("a quote stands inside a cell; put the cell in quotes, and double the quotes in it");
      }
      if (state == RowSplitter::State::Complete && isData(splitter.cells())) {
        visit();
      }
    }
    if (state == RowSplitter::State::Open) {
      fail("a quote is never closed");
    }
  } catch (const Error&) {
    rethrowAt(fmt::format("line {}", firstLine));
  }
}

// 1,234 is 1.234 or 1234. Only a table that keeps to one mark leaves no doubt.
void CsvTable::noteDecimalMark(char mark, size_t column)
{
  if (mDecimalMark != 0 && mDecimalMark != mark) {
    fail("{} is {}, but earlier numbers have a '{}'; use one decimal mark, and no thousands separators", mWanted[column].name,
         inQuotes(cell(column)), mDecimalMark);
  }
  mDecimalMark = mark;
}

double CsvTable::number(size_t column)
{
  std::string_view text = cell(column);
  std::string withPoint;
  if (const auto* mark = std::ranges::find_if(text, [](char letter) { return letter == '.' || letter == ','; }); mark != text.end()) {
    noteDecimalMark(*mark, column);
    if (*mark == ',') {
      text = withPoint.assign(text).replace(mark - text.begin(), 1, ".");
    }
  }
  double value = 0;
  if (!parseWhole(text, value) || !std::isfinite(value)) {
    fail("{} is {}, but must be a finite number", mWanted[column].name, text.empty() ? "empty" : inQuotes(cell(column)));
  }
  return value;
}

int64_t CsvTable::integer(size_t column)
{
  if (int64_t value = 0; parseWhole(cell(column), value)) {
    return value;
  }
  // 3.0 and 3e0 count too, but not 1.23457E+11, to which a spreadsheet rounds many numbers.
  const double value = number(column);
  const double largest = cell(column).find_first_of("eE") == std::string_view::npos ? 1e15 : 1e9;
  if (value != std::trunc(value) || std::abs(value) > largest) {
    fail("{} is {}, but must be a whole number with all its digits", mWanted[column].name, inQuotes(cell(column)));
  }
  return static_cast<int64_t>(value);
}

} // namespace gputpc::internal
