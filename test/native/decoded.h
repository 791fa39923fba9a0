// Splits a batch into its records, to assert on.
#pragma once

#include <string>
#include <vector>

#include "core/records.h"
#include "core/resources.h"

namespace procscope {

struct Decoded {
  Record kind;
  std::vector<double> numbers;
  std::vector<std::string> texts;

  // A column of a Process or Thread record, which follows its id and sinceMs.
  double operator[](const std::string& name) const {
    const auto find = [&](const auto& columns) {
      std::size_t i = 0;
      while (name != columns.at(i).name) ++i;
      return numbers.at(2 + i);
    };
    return kind == Record::Process ? find(ProcessReading().columns()) : find(ThreadReading().columns());
  }
};

inline std::vector<Decoded> decode(const RecordWriter& batch, std::optional<Record> wanted = std::nullopt) {
  // The count of numbers and of texts, for each kind.
  constexpr std::size_t kProcess = 2 + kColumnCount<ProcessReading>, kThread = 2 + kColumnCount<ThreadReading>;
  constexpr std::size_t kResources = 1 + std::tuple_size_v<decltype(Resources().numbers())>;
  constexpr std::size_t kShapes[][2] = {{4, 1}, {2, 1},       {7, 2},          {2, 2}, {3, 0},  {kProcess, 0}, {4, 0},
                                        {3, 2}, {kThread, 0}, {1, 0},          {0, 1}, {11, 0}, {0, 2},        {0, 0},
                                        {2, 0}, {5, 0},       {kResources, 0}, {7, 1}, {2, 0},  {2, 0},        {1, 0}};
  std::vector<Decoded> records;
  const double* word = batch.words().data();
  for (const double* const end = word + batch.words().size(); word != end;) {
    const auto [numbers, texts] = kShapes[static_cast<int>(*word)];
    Decoded record{static_cast<Record>(*word), {word + 1, word + 1 + numbers}, {}};
    word += 1 + numbers;
    for (std::size_t i = 0; i < texts; ++i) {
      const auto length = static_cast<std::size_t>(std::fmax(*word++, 0));
      record.texts.emplace_back(reinterpret_cast<const char*>(word), length);
      word += (length + 7) / 8;
    }
    if (!wanted || record.kind == wanted) records.push_back(std::move(record));
  }
  return records;
}

}  // namespace procscope
