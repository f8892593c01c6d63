#include "tools/cli/completion.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "core/error.h"
#include "device/registry.h"
#include "tools/cli/output.h"

namespace convcheck {
namespace {

// Calls visit(the words before it, such as "rules validate", what may follow and its help).
using Choices = std::vector<std::pair<std::string, std::string>>;
void ForEachLevel(const std::string& path, const Command& command,
                  const std::function<void(const std::string&, const Choices&)>& visit) {
  Choices choices = {{"--help", "Show the flags and an example"}};
  for (const Command& inner : command.subcommands) {
    ForEachLevel(path.empty() ? inner.name : path + " " + inner.name, inner, visit);
    choices.emplace_back(inner.name, inner.summary);
  }
  for (const Flag& flag : command.flags) {
    if (flag.name.starts_with("--")) choices.emplace_back(flag.name, flag.help);
  }
  visit(path, choices);
}

std::string BackendNames() {
  std::vector<std::string_view> names;
  for (const BackendEntry& entry : AllBackends()) names.push_back(entry.name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::string ForBash(const Command& top) {
  std::string arms;
  ForEachLevel("", top, [&](const std::string& path, const Choices& choices) {
    arms += fmt::format("    '{}{}'*) words='", path, path.empty() ? "" : " ");
    for (const auto& [word, help] : choices) arms += word + " ";
    arms += "' ;;\n";
  });
  return fmt::format(R"(_convcheck() {{
  local words current=${{COMP_WORDS[COMP_CWORD]}}
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
    *' --backend ') words='{}' ;;
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _convcheck convcheck
)",
                     BackendNames(), arms);
}

std::string ForFish(const Command& top) {
  std::string text;
  ForEachLevel("", top, [&](const std::string& path, const Choices& choices) {
    const std::string seen = "__fish_seen_subcommand_from ";
    const std::string condition = path.empty()
                                      ? "__fish_use_subcommand"
                                      : seen + absl::StrReplaceAll(path, {{" ", "; and " + seen}});
    for (const auto& [word, help] : choices) {
      text += fmt::format("complete -c convcheck -n '{}' {}{} -d '{}'\n", condition,
                          word.starts_with("--") ? "-l " + word.substr(2) : "-f -a " + word,
                          word == "--backend" ? " -x -a '" + BackendNames() + "'" : "",
                          absl::StrReplaceAll(help, {{"\\", "\\\\"}, {"'", "\\'"}}));
    }
  });
  return text;
}

}  // namespace

Command CompletionCommand(std::vector<Command> others) {
  auto shell = std::make_shared<std::string>();
  Command command{.name = "completion",
                  .summary = "Print completions for a shell",
                  .example = "source <(convcheck completion bash)",
                  .flags = {{"SHELL", "bash, zsh or fish", shell.get(), true}}};
  others.push_back(command);
  command.run = [shell, top = Command{.subcommands = std::move(others)}] {
    if (*shell != "bash" && *shell != "zsh" && *shell != "fish") {
      throw InputError(*shell + ": must be bash, zsh or fish");
    }
    if (*shell == "zsh") PrintResult("autoload -U +X bashcompinit && bashcompinit\n");
    PrintResult(*shell == "fish" ? ForFish(top) : ForBash(top));
    return ExitCode::kNothingNew;
  };
  return command;
}

}  // namespace convcheck
