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

}  // namespace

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
  std::string result;
  for (const Token& token : tokens) result.append(token.text).append(token.trailer);
  return result;
}

}  // namespace convcheck::simt
