#include "simulator/simt/translate.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <vector>

namespace convcheck::simt {
namespace {

struct Token {
  std::string text;
  std::string trailer;  // the spaces and comments after it
};

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

size_t LengthThrough(std::string_view text, std::string_view end) {
  const size_t found = text.find(end, 2);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

size_t SpaceLength(std::string_view text) {
  if (text.starts_with("//")) return LengthThrough(text, "\n");
  if (text.starts_with("/*")) return LengthThrough(text, "*/");
  // The preprocessor's line markers, as in `# 12 "file.cu"`.
  if (text.starts_with("\n# ") && text.substr(0, 4).find_first_of("0123456789") == 3) {
    return std::min(text.find('\n', 1), text.size());
  }
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 || text[0] == '\\' ? 1 : 0;
}

size_t TokenLength(std::string_view text) {
  size_t length = 1;
  if (IsWordCharacter(text[0])) {
    // An apostrophe separates digits, as in 1'000.
    while (length < text.size() && (IsWordCharacter(text[length]) || text[length] == '\''))
      ++length;
  } else if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
      length += text[length] == '\\' ? 2 : 1;
    }
    ++length;
  }
  return std::min(length, text.size());
}

// The first token is empty, and holds the leading space.
std::vector<Token> Tokenize(std::string_view text) {
  std::vector<Token> tokens(1);
  while (!text.empty()) {
    size_t length = SpaceLength(text);
    if (length > 0) {
      tokens.back().trailer += text.substr(0, length);
    } else {
      length = TokenLength(text);
      tokens.push_back({std::string(text.substr(0, length)), ""});
    }
    text.remove_prefix(length);
  }
  return tokens;
}

bool IsStorageClass(const Token& token) {
  return token.text == "extern" || token.text == "static" || token.text == "__device__";
}

// The tokens that name the variables of a declaration, which ends with its semicolon.
std::vector<Token*> DeclaredNames(std::span<Token> declaration) {
  std::vector<Token*> names;
  Token* latest = nullptr;
  int brackets = 0;
  int angles = 0;
  for (Token& token : declaration) {
    const char first = token.text[0];
    if (first == '(' || first == '[' || first == '{') ++brackets;
    if (first == ')' || first == ']' || first == '}') --brackets;
    if (brackets == 0 && first == '<') ++angles;
    if (brackets == 0 && first == '>') --angles;
    if (brackets != 0 || angles != 0) continue;
    if (IsWordCharacter(first) && !token.text.starts_with("__")) latest = &token;
    if ((first == ',' || first == ';') && latest != nullptr) names.push_back(latest);
  }
  return names;
}

// `__shared__ float a[8];` becomes `typedef float simt_type_a[8];` and a reference `a`.
void Rewrite(std::span<Token> declaration) {
  bool dynamic = false;
  for (Token& token : declaration) dynamic |= token.text == "extern";
  for (Token* token : DeclaredNames(declaration)) {
    const std::string name = token->text;
    const std::string type = "simt_type_" + name;
    const std::string slot = "simt_slot_" + name;
    token->text = type;
    std::string& end = declaration.back().text;
    if (!dynamic) end += " static void* " + slot + ";";
    end += " auto& " + name + " = *static_cast<" + type + "*>(::convcheck::simt::";
    end += dynamic ? "DynamicShared());"
                   : "StaticShared(&" + slot + ", sizeof(" + type + "), \"" + name + "\"));";
  }
  for (Token& token : declaration) {
    if (IsStorageClass(token)) token.text.clear();
    if (token.text == "__shared__") token.text = "typedef";
    if (token.text == "alignas") token.text = "__align__";
  }
}

using Position = std::vector<Token>::iterator;

bool StartsTriple(Position at, Position end, const char* sign) {
  return end - at > 3 && at[0].text == sign && at[1].text == sign && at[2].text == sign &&
         at[0].trailer.empty() && at[1].trailer.empty();
}

// The first token of the name, such as `ns::Scale<float, 4>`, that ends with `last`.
Position StartOfName(Position last, Position begin) {
  while (true) {
    for (int depth = 0; last != begin; --last) {
      if (last->text == ">" || last->text == ")") ++depth;
      if (depth == 0) break;
      if (last->text == "<") --depth;
      if (last->text == "(" && --depth == 0) return last;
    }
    if (last - begin < 3 || last[-1].text != ":" || last[-2].text != ":") return last;
    if (last[-3].text != ">" && !IsWordCharacter(last[-3].text[0])) return last - 2;
    last -= 3;
  }
}

std::string Joined(const std::vector<Token>& tokens) {
  std::string result;
  for (const Token& token : tokens) result.append(token.text).append(token.trailer);
  return result;
}

}  // namespace

std::string TranslateLaunches(std::string_view source) {
  std::vector<Token> tokens = Tokenize(source);
  for (auto open = tokens.begin() + 1; open != tokens.end(); ++open) {
    if (!StartsTriple(open, tokens.end(), "<") || open[-1].text == "operator") continue;
    auto close = open;
    while (close != tokens.end() &&
           !(StartsTriple(close, tokens.end(), ">") && close[3].text == "(")) {
      ++close;
    }
    if (close == tokens.end()) break;
    const auto first = StartOfName(open - 1, tokens.begin());
    std::string name;
    for (auto at = first; at != open; ++at) name += at->text;
    first->text.insert(0, "::convcheck::simt::Chevrons([=](auto... simt_arguments) { ");
    open->text = "(simt_arguments...); }, R\"(" + name + ")\", ";
    close->text = ")";
    open[1].text = open[2].text = close[1].text = close[2].text = "";
  }
  return Joined(tokens);
}

std::string TranslateShared(std::string_view source) {
  std::vector<Token> tokens = Tokenize(source);
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (at->text != "__shared__") continue;
    auto first = at;
    while (IsStorageClass(first[-1]) || first[-1].text == "volatile") --first;
    auto last = at;
    for (int braces = 0; last != tokens.end() && (braces > 0 || last->text != ";"); ++last) {
      braces += static_cast<int>(last->text == "{") - static_cast<int>(last->text == "}");
    }
    if (last == tokens.end()) break;
    Rewrite({first, last + 1});
    at = last;
  }
  return Joined(tokens);
}

}  // namespace convcheck::simt
