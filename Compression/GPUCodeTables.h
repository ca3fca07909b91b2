// Frozen. The tables that tell how likely each symbol is in each context, and the coders that use them.
//
// A model is written once, for any coder. It hands each call the value to code, and goes on with what the call returns.
// A decoder ignores the first and reads the second.
#pragma once

#include "Compression/GPUIntegerMath.h"
#include "Compression/GPURangeCoder.h"
#include "Definitions/GPUAtomics.h"

namespace gputpc::gpu::archive {

// clang-format off
//      name           contexts     symbols  field
#define GPUTPC_CODE_TABLES(TABLE)                \
  TABLE(kRowStep,      50,          33,      "row") \
  TABLE(kPadResidual,  4 * 32,      40,      "pad") \
  TABLE(kTimeResidual, 4 * 32 * 3,  40,      "time") \
  TABLE(kStartRow,     2,           48,      "row") \
  TABLE(kStartTime,    1,           96,      "time") \
  TABLE(kTimeGap,      49,          72,      "time") \
  TABLE(kPadFraction,  2,           65,      "pad") \
  TABLE(kLowFlags,     8 * 8 * 4,   8,       "flags") \
  TABLE(kTotalCharge,  4 * 64,      112,     "qTot") \
  TABLE(kPadWidth,     48 * 9 * 2,  128,     "sigmaPad") \
  TABLE(kTimeWidth,    48 * 9 * 2,  128,     "sigmaTime") \
  TABLE(kPeakCharge,   2 * 256,     112,     "qMax") \
  TABLE(kHighFlags,    4,           32,      "flags")
// clang-format on

enum Table {
#define GPUTPC_TABLE(name, ...) name,
  GPUTPC_CODE_TABLES(GPUTPC_TABLE) kTables
#undef GPUTPC_TABLE
};

// A context has an entry for each symbol, and one more.
struct TableShape {
  int32_t contexts, symbols, firstEntry;

  GPUhd() constexpr int32_t entryOf(int32_t context) const { return firstEntry + context * (symbols + 1); }
};

// For kTables it gives the end.
GPUhd() constexpr TableShape shapeOf(int32_t table)
{
  int32_t before = 0;
#define GPUTPC_TABLE(name, contexts, symbols, field) \
  if (table == name) {                               \
    return {contexts, symbols, before};              \
  }                                                  \
  before += (contexts) * ((symbols) + 1);
  GPUTPC_CODE_TABLES(GPUTPC_TABLE)
#undef GPUTPC_TABLE
  return {0, 0, before};
}

// An entry holds the shares of the symbols before its own, which all have one. There are at most so many in all.
constexpr uint32_t kAllShares = 0xFFFF;

struct SymbolEncoder {
  Span<const uint16_t> tables;
  RangeEncoder coder;

  GPUdi() int32_t symbol(TableShape table, int32_t context, int32_t value)
  {
    const uint32_t first = tables[table.entryOf(context) + value];
    coder.narrow(coder.range() >> 16, first, tables[table.entryOf(context) + value + 1] - first);
    return value;
  }
  // One of at most 2^16 values that are equally likely. `table` and `context` tell whose bits they are.
  GPUdi() int32_t oneOf(TableShape /*table*/, int32_t /*context*/, int32_t count, int32_t value)
  {
    coder.narrow(coder.range() / static_cast<uint32_t>(count), value, 1);
    return value;
  }
  GPUdi() int32_t bits(TableShape /*table*/, int32_t /*context*/, int32_t count, int32_t value)
  {
    coder.narrow(coder.range() >> count, value, 1);
    return value;
  }
};

struct SymbolDecoder {
  Span<const uint16_t> tables;
  RangeDecoder coder;

  GPUdi() int32_t symbol(TableShape table, int32_t context, int32_t /*value*/)
  {
    const uint32_t unit = coder.range() >> 16, point = coder.unitsBefore(unit);
    const int32_t first = table.entryOf(context);
    int32_t entry = first;
    GPUunroll() for (int32_t count = table.symbols; count > 1; count -= count / 2)
    {
      entry += tables[entry + count / 2] <= point ? count / 2 : 0;
    }
    coder.narrow(unit, tables[entry], tables[entry + 1] - tables[entry]);
    return entry - first;
  }
  GPUdi() int32_t oneOf(TableShape /*table*/, int32_t /*context*/, int32_t count, int32_t /*value*/)
  {
    return amongEqual(coder.range() / static_cast<uint32_t>(count), count);
  }
  GPUdi() int32_t bits(TableShape /*table*/, int32_t /*context*/, int32_t count, int32_t /*value*/)
  {
    return amongEqual(coder.range() >> count, 1 << count);
  }

  GPUdi() int32_t amongEqual(uint32_t unit, uint32_t count)
  {
    const uint32_t value = min(coder.unitsBefore(unit), count - 1);
    coder.narrow(unit, value, 1);
    return static_cast<int32_t>(value);
  }
};

// Counts each symbol in its entry. A context's last entry gets the plain bits, in 64ths. Without a buffer it does nothing.
struct SymbolCounter {
  Span<uint32_t> counts;

  GPUdi() int32_t symbol(TableShape table, int32_t context, int32_t value) const { return add(table.entryOf(context) + value, 1, value); }
  GPUdi() int32_t oneOf(TableShape table, int32_t context, int32_t count, int32_t value) const
  {
    return add(table.entryOf(context) + table.symbols, logOf(count), value);
  }
  GPUdi() int32_t bits(TableShape table, int32_t context, int32_t count, int32_t value) const
  {
    return oneOf(table, context, 1 << count, value);
  }

  GPUdi() int32_t add(int32_t entry, uint32_t amount, int32_t value) const
  {
    if (counts.size > 0 && amount > 0) {
      fetchAdd(counts[entry], amount);
    }
    return value;
  }
};

// Numbers below 2^25 by their leading bits: each class holds those that differ only in the bits after these.
struct LeadingBits {
  int32_t kept;

  GPUdi() int32_t classOf(int32_t value) const
  {
    const int32_t rest = max(bitLength(value >> 1) + 1 - kept, 0);
    return (rest << (kept - 1)) + (value >> rest);
  }
  GPUdi() int32_t restOf(int32_t symbol) const { return max((symbol >> (kept - 1)) - 1, 0); }
  GPUdi() int32_t leastOf(int32_t symbol) const { return (symbol - (restOf(symbol) << (kept - 1))) << restOf(symbol); }
};

// At most 32.
template <class Coder>
GPUdi() int32_t codeBits(Coder& coder, TableShape table, int32_t context, int32_t count, int32_t value)
{
  const int32_t high = count > 16 ? coder.bits(table, context, count - 16, value >> 16) : 0;
  return high << 16 | coder.bits(table, context, min(count, 16), value & 0xFFFF);
}

// A number of 24 bits and perhaps a sign: its class of 3 leading bits, and then the rest. The table's last symbol stands for any larger
// one.
template <bool kIsSigned, class Coder>
GPUdi() int32_t codeNumber(Coder& coder, TableShape table, int32_t context, int32_t value)
{
  constexpr LeadingBits kClasses{3};
  constexpr int32_t kWidest = 25;
  const int32_t symbol = coder.symbol(table, context, min(kClasses.classOf(abs(value)), table.symbols - 1));
  const bool isLarger = symbol == table.symbols - 1;
  const int32_t least = isLarger ? 0 : kClasses.leastOf(symbol), signs = kIsSigned && symbol > 0 ? 1 : 0;
  const int32_t rest = codeBits(coder, table, context, (isLarger ? kWidest : kClasses.restOf(symbol)) + signs,
                                (abs(value) - least) << signs | (value < 0 ? 1 : 0));
  return (rest & signs) != 0 ? -(least + (rest >> signs)) : least + (rest >> signs);
}

} // namespace gputpc::gpu::archive
