#include <nlohmann/json.hpp>

#include "data/text/lines.h"
#include "data/text/readers.h"
#include "data/text/strings.h"

namespace ascus::data {
namespace {

using Json = nlohmann::json;

/// The library's message, without its own name for the error.
std::string_view cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2);
}

Tensor as_column(const Json& value, std::string_view name) {
  if (value.is_string()) return string_scalar(value.get_ref<const std::string&>());
  if (value.is_number_float()) return Tensor::scalar(value.get<double>(), DType::Float32);
  if (value.is_number_unsigned() && std::in_range<std::uint32_t>(value.get<std::uint64_t>())) {
    return Tensor::scalar(value.get<std::int64_t>(), DType::UInt32);
  }
  if (value.is_number() && !value.is_number_unsigned() && std::in_range<int>(value.get<std::int64_t>())) {
    return Tensor::scalar(value.get<std::int64_t>(), DType::Int32);
  }
  if (!value.is_array()) throw ValueError("'{}' must be text, a 32-bit number or a list of texts", name);
  Words words;
  for (const Json& item : value) words.push_back(item.get_ref<const std::string&>());
  return string_vector(std::move(words));
}

Row row_of(const Json& object, const Names& paths) {
  Row row;
  for (const std::string& path : paths) {
    const Json* value = &object;
    for (const std::string_view key : split(path, "/")) {
      const auto found = value->find(std::string(key));
      if (found == value->end())
        throw ValueError("there is no '{}'; are the task and the usage right?", path);
      value = &*found;
    }
    row.push_back(as_column(*value, path));
  }
  return row;
}

struct Question {
  std::shared_ptr<const std::string> context;
  std::string question;
  Words answers;
  std::vector<std::uint32_t> starts;
};

void add_questions(const Json& paragraph, std::vector<Question>& questions) {
  const auto context = std::make_shared<const std::string>(paragraph.at("context").get<std::string>());
  for (const Json& asked : paragraph.at("qas")) {
    Question question{context, asked.at("question").get<std::string>()};
    for (const Json& answer : asked.at("answers")) {
      question.answers.push_back(answer.at("text").get<std::string>());
      question.starts.push_back(answer.at("answer_start").get<std::uint32_t>());
    }
    if (question.answers.empty()) {
      question.answers = {""};
      question.starts = {~std::uint32_t{0}};
    }
    questions.push_back(std::move(question));
  }
}

std::vector<Question> questions_in(const std::string& path) {
  std::vector<Question> questions;
  try {
    const std::string all = whole_text(path);
    const Json root = Json::parse(std::string_view(all));
    for (const Json& article : root.at("data")) {
      for (const Json& paragraph : article.at("paragraphs")) add_questions(paragraph, questions);
    }
  } catch (const Json::exception& error) {
    throw RuntimeError("'{}' is not in SQuAD's format: {}", path, cause_of(error));
  }
  return questions;
}

}  // namespace

FileReader json_lines_reader(const Names& paths) {
  Names columns;
  for (const std::string& path : paths) columns.emplace_back(split(path, "/").back());
  const auto open = [paths](const std::string& file) -> Stream {
    return [paths, lines = Lines(file)]() mutable -> std::optional<Row> {
      const std::optional<std::string_view> line = lines.next_filled();
      if (!line) return std::nullopt;
      try {
        const Json object = Json::parse(*line);
        if (!object.is_object()) throw ValueError("expected one JSON object to a line");
        return row_of(object, paths);
      } catch (const Json::exception& error) {
        lines.fail("expected one JSON object to a line, whose lists hold text: {}", cause_of(error));
      } catch (const ValueError& error) {
        lines.fail("{}", error.what());
      }
    };
  };
  return {columns, open};
}

FileReader question_reader() {
  const auto open = [](const std::string& path) -> Stream {
    return [questions = questions_in(path), position = std::size_t{0}]() mutable -> std::optional<Row> {
      if (position == questions.size()) return std::nullopt;
      const Question& next = questions[position++];
      return Row{string_scalar(*next.context), string_scalar(next.question), string_vector(next.answers),
                 Tensor::copy_of(next.starts.data(), {DType::UInt32, {std::ssize(next.starts)}})};
    };
  };
  return {{"context", "question", "text", "answer_start"}, open};
}

}  // namespace ascus::data
