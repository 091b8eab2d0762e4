// Fills the templates of the JUnit file and the HTML page. Only those two include this: the library's header is heavy.
#pragma once

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "base/embedded.h"
#include "base/text.h"

namespace pipespec {
std::span<const EmbeddedFile> report_templates();
}

namespace pipespec::report::page {

using Data = kainjow::mustache::data;
using Fields = kainjow::mustache::object;
using Rows = kainjow::mustache::list;

// The template escapes markup; this escapes what neither XML nor a reader can take.
inline Data text_of(std::string_view text) { return base::printable_block(text); }
inline Data number_of(std::size_t number) { return std::to_string(number); }

inline std::string render(std::string_view template_name, const Fields& fields) {
  const auto templates = report_templates();
  const std::string_view text = std::ranges::find(templates, template_name, &EmbeddedFile::name)->content;
  return kainjow::mustache::mustache(std::string(text)).render(Data(fields));
}

}  // namespace pipespec::report::page
