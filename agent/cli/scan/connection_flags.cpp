#include "agent/cli/scan/connection_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "agent/base/files.h"

namespace memscout::cli {
namespace {

/// Far more than any token, and little enough to refuse a wrong file at once.
constexpr Bytes kMostSecretBytes = 64 * kKiB;

struct ConnectionFlags {
  http::ClientRequest request;
  std::string token_file;
  std::string basic_auth_file;
  std::string header_file;
  bool skip_verify = false;
};

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text,
                             [](unsigned char character) { return std::iscntrl(character) && character != '\t'; });
}

/// The lines that are not blank, without a byte-order mark and the blanks around them.
Result<std::vector<std::string>> secret_lines(const std::string& path) {
  const auto text = read_file(path, kMostSecretBytes);
  if (!text) return tl::unexpected(text.error());
  std::string_view rest = *text;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  std::vector<std::string> lines;
  while (!rest.empty()) {
    auto line = CLI::detail::trim_copy(std::string(take_until(rest, '\n')));
    if (has_control_character(line)) return fail("{}: it is not plain text in UTF-8", path);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  if (lines.empty()) return fail("{}: it is empty", path);
  return lines;
}

Result<std::string> secret_line(const std::string& path) {
  if (path.empty()) return "";
  const auto lines = secret_lines(path);
  if (!lines) return tl::unexpected(lines.error());
  if (lines->size() > 1) return fail("{}: it has more than one line", path);
  return lines->front();
}

bool is_header_line(std::string_view line) {
  const auto colon = line.find(':');
  return colon != std::string_view::npos && colon > 0 && line.find(' ') > colon && !has_control_character(line);
}

Result<http::ClientRequest> load_request(const ConnectionFlags& flags) {
  auto request = flags.request;
  request.tls.verify = !flags.skip_verify;
  const auto token = secret_line(flags.token_file);
  if (!token) return fail("--bearer-token-file: {}", token.error().message);
  request.bearer_token = token->starts_with("Bearer ") ? token->substr(token->rfind(' ') + 1) : *token;

  const auto basic = secret_line(flags.basic_auth_file);
  if (!basic) return fail("--basic-auth-file: {}", basic.error().message);
  if (!basic->empty() && basic->find(':') == std::string::npos) {
    return fail("--basic-auth-file: {} must hold USER:PASSWORD", flags.basic_auth_file);
  }
  request.user_and_password = *basic;

  if (!flags.header_file.empty()) {
    const auto lines = secret_lines(flags.header_file);
    if (!lines) return fail("--header-file: {}", lines.error().message);
    request.headers.insert(request.headers.end(), lines->begin(), lines->end());
  }
  if (!std::ranges::all_of(request.headers, is_header_line)) return fail("each header must be one line, 'Name: value'");
  return request;
}

}  // namespace

RequestLoader add_connection_options(CLI::App& command) {
  auto flags = std::make_shared<ConnectionFlags>();
  constexpr const char* kGroup = "Reaching the server";
  const auto add_file = [&command](const char* name, std::string& path, const char* help) {
    return command.add_option(name, path, help)->type_name("FILE")->group(kGroup);
  };
  const auto exists = CLI::Validator(CLI::ExistingFile).description("");
  auto* token = add_file("--bearer-token-file", flags->token_file, "Holds a bearer token");
  add_file("--basic-auth-file", flags->basic_auth_file, "Holds USER:PASSWORD")->excludes(token);
  command.add_option("--header", flags->request.headers, "A header such as 'X-Scope-OrgID: shop'; may be repeated")
      ->type_name("HEADER")
      ->allow_extra_args(false)
      ->group(kGroup);
  add_file("--header-file", flags->header_file, "Holds headers that are secret, one on each line");
  auto& tls = flags->request.tls;
  add_file("--ca-file", tls.ca_file, "The authority to trust in place of the system's")->check(exists);
  auto* certificate = add_file("--cert-file", tls.certificate_file, "A client certificate")->check(exists);
  add_file("--key-file", tls.key_file, "Its private key")->check(exists)->needs(certificate);
  command.add_flag("--insecure-skip-verify", flags->skip_verify, "Trust any server's certificate")->group(kGroup);
  return [flags] { return load_request(*flags); };
}

}  // namespace memscout::cli
