#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/errors.h"
#include "data/extension.h"
#include "data/text/jieba.h"
#include "data/text/lines.h"
#include "data/text/readers.h"
#include "data/text/sentence_piece.h"
#include "data/text/sequences.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::Tokenizer;
using data::Words;
using std::int32_t;
using std::int64_t;
using std::string;

using Path = const nb::bytes&;
using Pairs = std::vector<std::pair<string, string>>;

/// A transform may be dropped on any thread, so what it uses belongs to C++ rather than to a Python object.
template <class T>
struct Shared {
  std::shared_ptr<T> value;
};
using Vocab = Shared<const data::Vocab>;
using Counts = Shared<data::WordCounts>;
using Vectors = Shared<const data::Vectors>;
using JiebaModel = Shared<const data::JiebaModel>;

/// Runs `work` without the GIL. The system's refusal to read a file is an error like any other.
template <class Work>
auto released(const Work& work) {
  try {
    const WithoutGil without;
    return work();
  } catch (const io::FileError& error) {
    throw RuntimeError("cannot read {}", error.what());
  }
}

DType numeric_type(const string& owner, const string& name) {
  const std::optional<DType> dtype = dtype_named(name);
  if (!dtype || holds_strings(*dtype) || is_complex(*dtype)) {
    throw TypeError("{}: data_type must be a real number type, but got {}", owner, name);
  }
  return *dtype;
}

data::Transform on_each_string(const string& name, const std::function<string(const string&)>& change) {
  return data::on_one_column(name,
                             [change](const Tensor& column) { return data::map_strings(column, change); });
}

void bind_readers(nb::module_& module) {
  module.def("line_reader", data::line_reader);
  module.def("block_reader", data::block_reader);
  module.def("json_lines_reader", data::json_lines_reader);
  module.def("question_reader", data::question_reader);
  module.def("translation_reader", [](const std::vector<std::pair<nb::bytes, nb::bytes>>& paths, bool talks) {
    Pairs pairs;
    for (const auto& [source, target] : paths) pairs.emplace_back(as_string(source), as_string(target));
    return data::translation_reader(pairs, talks);
  });
  module.def("csv_reader", [](Path first, char delimiter, const Words& columns, const Words& type_names) {
    data::CsvFormat format{delimiter, columns, columns.empty()};
    for (const string& name : type_names) format.types.push_back(dtype_named(name).value());
    return released([&, path = as_string(first)] { return data::csv_reader(format, path); });
  });
  module.def("table_reader", [](char delimiter, const Words& columns, bool has_header, std::size_t skipped) {
    return data::csv_reader({delimiter, columns, has_header, {}, skipped, false}, "");
  });
  module.def("whole_text", [](Path folder) {
    return data::on_one_column("reading text", [folder = as_string(folder)](const Tensor& name) {
      try {
        return data::string_scalar(data::whole_text(folder + data::only_string(name)));
      } catch (const io::FileError& error) {
        throw RuntimeError("cannot read {}", error.what());
      }
    });
  });
  nb::class_<data::LineIndex>(module, "LineIndex")
      .def("__init__",
           [](data::LineIndex* self, Path file) {
             released([&, path = as_string(file)] { new (self) data::LineIndex(path, check_signals); });
           })
      .def("size", &data::LineIndex::size)
      .def("line", &data::LineIndex::line);
}

void bind_vocab(nb::module_& module) {
  nb::class_<Vocab>(module, "Vocab")
      .def("__init__",
           [](Vocab* self, const Words& words, const std::vector<int32_t>& ids) {
             new (self) Vocab{std::make_shared<data::Vocab>(words, ids)};
           })
      .def("id", [](const Vocab& vocab, const string& word) { return vocab.value->id(word).value_or(-1); })
      .def("word", [](const Vocab& vocab, int32_t id) { return vocab.value->word(id); })
      .def("lookup", [](const Vocab& vocab, int32_t unknown_id, const string& type_name) {
        const auto unknown = unknown_id < 0 ? std::nullopt : std::optional(unknown_id);
        return data::on_one_column("Lookup",
                                   [=, dtype = numeric_type("Lookup", type_name)](const Tensor& column) {
                                     return vocab.value->look_up(column, unknown, dtype);
                                   });
      });
  module.def("read_words", [](Path file, const string& delimiters, int64_t limit) {
    return released([&, path = as_string(file)] { return data::read_words(path, delimiters, limit); });
  });
  nb::class_<Counts>(module, "WordCounts")
      .def("__init__", [](Counts* self) { new (self) Counts{std::make_shared<data::WordCounts>()}; })
      .def("counting",
           [](const Counts& counts) {
             return data::Transform{[counts](const data::Row& row) {
               try {
                 for (const Tensor& column : row) counts.value->add(column);
               } catch (const Error& error) {
                 throw RuntimeError("Vocab.from_dataset: {}", error.what());
               }
               return data::Row{Tensor::scalar(true, DType::Bool)};
             }};
           })
      .def("commonest", [](const Counts& counts, int64_t least, int64_t most, int64_t limit) {
        return counts.value->commonest(least, most, limit);
      });
  nb::class_<Vectors>(module, "Vectors")
      .def("__init__",
           [](Vectors* self, Path file, int64_t limit, bool of_ngrams) {
             new (self) Vectors{released([&, path = as_string(file)] {
               return std::make_shared<data::Vectors>(path, limit, of_ngrams, check_signals);
             })};
           })
      .def("width", [](const Vectors& vectors) { return vectors.value->width(); })
      .def("lookup", [](const Vectors& vectors, const std::vector<float>& unknown, bool try_lower_case) {
        if (std::ssize(unknown) != vectors.value->width()) {
          throw RuntimeError("ToVectors: unk_init has {} numbers, but the vectors have {}", unknown.size(),
                             vectors.value->width());
        }
        return data::on_one_column("ToVectors", [=](const Tensor& column) {
          return vectors.value->look_up(column, unknown, try_lower_case);
        });
      });
}

void bind_transforms(nb::module_& module) {
  module.def("ngram", data::ngram);
  module.def("sliding_window", data::sliding_window);
  module.def("truncate", data::truncate_sequence);
  module.def("truncate_pair", data::truncate_pair);
  module.def("add_token", data::add_token);
  module.def("to_number", [](const string& type_name) {
    return data::on_one_column("ToNumber",
                               [dtype = numeric_type("ToNumber", type_name)](const Tensor& column) {
                                 return data::to_numbers(column, dtype);
                               });
  });
  module.def("normalize", [](const string& name, int form) {
    return on_each_string(name, [form](const string& line) {
      return data::normalized(line, static_cast<data::NormalForm>(form));
    });
  });
  module.def("regex_replace", [](const string& pattern, const string& replacement, bool all) {
    return on_each_string("RegexReplace", [=, regex = data::Regex(pattern)](const string& line) {
      return regex.replace(line, replacement, all);
    });
  });
  module.def("filter_wikipedia",
             [] { return on_each_string("FilterWikipediaXML", data::plain_wikipedia_text); });
}

void bind_tokenizers(nb::module_& module) {
  nb::class_<Tokenizer>(module, "Tokenizer").def("refined", data::refined);
  module.def("tokenizing", data::tokenizing);
  module.def("whitespace_tokenizer", data::whitespace_tokenizer);
  module.def("character_tokenizer", data::character_tokenizer);
  module.def("script_tokenizer", data::script_tokenizer);
  module.def("regex_tokenizer", data::regex_tokenizer);
  module.def("basic_tokenizer", [](bool lower_case, bool keep_whitespace, int form, bool keep_markers) {
    return data::basic_tokenizer(lower_case, keep_whitespace, static_cast<data::NormalForm>(form),
                                 keep_markers);
  });
  module.def("wordpiece_tokenizer",
             [](const Vocab& vocab, const string& continuation, std::size_t longest, const string& unknown) {
               return data::wordpiece_tokenizer(vocab.value, continuation, longest, unknown);
             });
  nb::class_<JiebaModel>(module, "JiebaModel")
      .def("__init__",
           [](JiebaModel* self, Path markov, Path dictionary) {
             new (self) JiebaModel{released([first = as_string(markov), second = as_string(dictionary)] {
               return std::make_shared<data::JiebaModel>(first, second);
             })};
           })
      .def("tokenizer",
           [](const JiebaModel& model, const data::UserWords& added, bool dictionary, bool markov) {
             return data::jieba_tokenizer(model.value, added, dictionary, markov);
           });
  module.def("read_user_words", [](Path file) {
    return released([path = as_string(file)] { return data::read_user_words(path); });
  });
  module.def("train_sentence_piece",
             [](const std::vector<nb::bytes>& items, bool are_paths, const Pairs& options) {
               Words strings;
               for (const nb::bytes& item : items) strings.push_back(as_string(item));
               const string model = released([&] {
                 if (are_paths) strings = data::read_sentences(strings);
                 return data::train_sentence_piece(strings, options);
               });
               return nb::bytes(model.data(), model.size());
             });
  module.def("sentence_piece_tokenizer", [](const nb::bytes& model, bool as_ids) {
    return data::sentence_piece_tokenizer(as_string(model), as_ids);
  });
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_text, module) {
  using namespace ascus::python;
  import_engine();
  // It has the class `FileReader`.
  nb::module_::import_("ascus._sources");
  bind_readers(module);
  bind_vocab(module);
  bind_transforms(module);
  bind_tokenizers(module);
}
