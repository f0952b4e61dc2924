#include "respelling.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace {

using Tokens = llvm::ArrayRef<llvm::StringRef>;

// Most files are not worth lexing.
bool may_need_respelling(llvm::StringRef text) {
  for (const llvm::StringRef shift : {"<<", ">>"})
    for (size_t at = text.find(shift); at != text.npos; at = text.find(shift, at + 1))
      if (const llvm::StringRef rest = text.substr(at + 2);
          rest.ltrim().size() != rest.size() && rest.ltrim().starts_with(shift.take_front()))
        return true;
  return text.contains("asm") || text.contains("unroll") || text.contains("__shared__");
}

std::vector<llvm::StringRef> tokens_of(llvm::StringRef text, const clang::LangOptions &language) {
  std::vector<llvm::StringRef> tokens;
  clang::Lexer lexer({}, language, text.begin(), text.begin(), text.end());
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);)
    tokens.emplace_back(lexer.getBufferLocation() - token.getLength(), token.getLength());
  return tokens;
}

struct Edit {
  const char *at;
  size_t removed;
  const char *added;
};

void join_launch_brackets(Tokens tokens, std::vector<Edit> &edits) {
  bool is_in_launch = false;
  for (size_t i = 1; i + 2 < tokens.size(); ++i) {
    const bool opens = tokens[i] == "<<" && tokens[i + 1] == "<" && tokens[i - 1] != "operator";
    const bool closes = is_in_launch && tokens[i] == ">>" && tokens[i + 1] == ">" && tokens[i + 2] == "(";
    if (opens || closes)
      edits.insert(edits.end(), {{tokens[i].end(), 0, opens ? "<" : ">"}, {tokens[i + 1].begin(), 1, ""}});
    if (opens || (tokens[i] == "<<<" && tokens[i - 1] != "operator")) is_in_launch = true;
    if (closes || tokens[i] == ";" || (tokens[i] == ">>>" && tokens[i + 1] == "(")) is_in_launch = false;
  }
}

void escape_register_names(llvm::StringRef literal, std::vector<Edit> &edits) {
  for (size_t at = literal.find('%'); at != literal.npos && at + 2 < literal.size();
       at = literal.find('%', at + 2))
    if (llvm::isAlpha(literal[at + 1]) && llvm::isAlpha(literal[at + 2]))
      edits.push_back({literal.begin() + at, 0, "%"});
}

// `tokens` follow the word asm.
void mend_assembly(Tokens tokens, std::vector<Edit> &edits) {
  tokens = tokens.drop_while([](llvm::StringRef token) { return token.contains("volatile"); });
  if (tokens.empty() || tokens.front() != "(") return;
  bool is_in_operands = false;
  for (size_t i = 1, depth = 1; depth && i + 2 < tokens.size() && tokens[i] != ";"; ++i) {
    depth += (tokens[i] == "(") - (tokens[i] == ")");
    if (depth != 1) continue;
    if (is_in_operands && tokens[i] == ")" && tokens[i + 1].starts_with("\"") && tokens[i + 2] == "(")
      edits.push_back({tokens[i].end(), 0, ","});
    if (is_in_operands || !tokens[i].starts_with(":")) continue;
    is_in_operands = true; // Only a statement with operands treats % specially.
    for (const llvm::StringRef token : tokens.take_front(i))
      if (token.ends_with("\"")) escape_register_names(token, edits);
  }
}

// In a function, Clang refuses the __device__ that may stand beside __shared__.
void drop_device_beside_shared(Tokens tokens, std::vector<Edit> &edits) {
  for (size_t i = 1; i + 1 < tokens.size(); ++i)
    if (tokens[i] == "__device__" && (tokens[i - 1] == "__shared__" || tokens[i + 1] == "__shared__"))
      edits.push_back({tokens[i].begin(), tokens[i].size(), "          "});
}

bool is_unroll_pragma(Tokens tokens) {
  return tokens.size() > 3 && tokens[0] == "#" && tokens[1] == "pragma" && tokens[2] == "unroll";
}

// Any other name may be a macro for a loop.
bool is_certainly_no_loop(Tokens tokens) {
  static constexpr llvm::StringLiteral starts[] = {"{",        "}",     "if",     "switch",
                                                   "return",   "const", "auto",   "int",
                                                   "unsigned", "float", "double", "__syncthreads"};
  return is_unroll_pragma(tokens) || (tokens.size() > 1 && (llvm::is_contained(starts, tokens[0]) ||
                                                            (tokens[1] == "[" && tokens[0] != "[") ||
                                                            tokens[1] == "=" || tokens[1] == "+="));
}

// nvcc ignores the pragma unless a loop follows. Clang ignores one that it does not know.
void drop_stray_unroll(Tokens tokens, std::vector<Edit> &edits) {
  const char *line_end = tokens[2].end() + strcspn(tokens[2].end(), "\n");
  if (is_certainly_no_loop(
          tokens.drop_while([line_end](llvm::StringRef token) { return token.begin() < line_end; })))
    edits.push_back({tokens[2].begin(), 1, "_"});
}

} // namespace

std::optional<std::string> respell(llvm::StringRef text, const clang::LangOptions &language) {
  if (!may_need_respelling(text)) return {};
  const std::vector<llvm::StringRef> tokens = tokens_of(text, language);
  std::vector<Edit> edits;
  join_launch_brackets(tokens, edits);
  drop_device_beside_shared(tokens, edits);
  for (Tokens rest = tokens; !rest.empty(); rest = rest.drop_front()) {
    if (rest.front().trim('_') == "asm") mend_assembly(rest.drop_front(), edits);
    if (is_unroll_pragma(rest)) drop_stray_unroll(rest, edits);
  }
  if (edits.empty()) return {};
  llvm::sort(edits, [](const Edit &left, const Edit &right) { return left.at < right.at; });
  std::string changed;
  const char *copied = text.begin();
  for (const Edit &edit : edits) {
    changed.append(copied, edit.at).append(edit.added);
    copied = edit.at + edit.removed;
  }
  return changed.append(copied, text.end());
}
