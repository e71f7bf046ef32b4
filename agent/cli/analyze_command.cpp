#include "agent/cli/analyze_command.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <memory>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "agent/cli/analyze_output.h"
#include "agent/cli/config_flags.h"
#include "agent/cli/parsed_flags.h"
#include "agent/cli/unit_doubts.h"
#include "agent/cli/user_output.h"
#include "agent/series/table/cells.h"

namespace memscout::cli {
namespace {

struct AnalyzeFlags {
  std::string file;
  ConfigLoader load_config;
  std::string plot_file;
  std::string unit;
  std::optional<Bytes> limit;
  std::optional<State> fail_on;
  OutputFormat format = OutputFormat::text;
  series::ReadOptions read;
};

void add_reading_flags(CLI::App& command, series::ReadOptions& read, std::string& unit) {
  using series::DateOrder;
  const std::vector<std::pair<CLI::Option*, const char*>> flags{
      {command
           .add_option("--column", read.value_columns,
                       "A column of memory sizes, by heading or number; may be repeated")
           ->allow_extra_args(false),
       "COLUMN"},
      {command.add_option("--time-column", read.time_column, "The column of times"), "COLUMN"},
      {command.add_option("--name-column", read.name_columns, "A column that tells series apart; may be repeated")
           ->allow_extra_args(false),
       "COLUMN"},
      {command.add_option(
           "--unit", unit,
           "The unit of values that carry none, such as MiB, or percent of --limit (default: from the heading)"),
       "UNIT"},
      {add_parsed_flag(command, "--time-unit", read.seconds_per_unit, series::seconds_per_unit,
                       "ns, us, ms, s, min, h or d",
                       "The unit of times that are plain numbers: ns, us, ms, s, min, h or d"),
       "UNIT"},
      {command.add_option("--time-zone", read.time_zone,
                          "The zone of dates that name none, such as Europe/Berlin (default UTC)"),
       "ZONE"},
      {add_parsed_flag(command, "--interval", read.interval, positive_duration, "a duration such as 10s or 5m",
                       "The time between rows, for a file without times")
           ->excludes("--time-column"),
       "DURATION"},
      {add_parsed_flag(command, "--date-order", read.date_order,
                       one_of<DateOrder>({{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}}),
                       "dmy or mdy", "Whether 01/02/2025 puts the day or the month first"),
       "dmy|mdy"},
      {add_parsed_flag(command, "--decimal", read.decimal_mark,
                       one_of<char>({{"point", '.'}, {".", '.'}, {"comma", ','}, {",", ','}}), "point or comma",
                       "The decimal mark"),
       "point|comma"},
      {add_parsed_flag(command, "--separator", read.separator,
                       one_of<char>({{",", ','},
                                     {";", ';'},
                                     {"|", '|'},
                                     {"tab", '\t'},
                                     {"\t", '\t'},
                                     {"\\t", '\t'},
                                     {"space", ' '},
                                     {" ", ' '}}),
                       "one of , ; | tab space", "What separates cells: , ; | tab or space"),
       "SEPARATOR"},
      {command.add_flag("--skip-bad-rows", read.skip_bad_rows, "Leave out rows that cannot be read, and go on"), ""}};
  for (const auto& [flag, value_name] : flags) flag->type_name(value_name)->group("Where the file leaves it open");
}

Result<series::ReadOptions> reading_options(const AnalyzeFlags& flags) {
  auto read = flags.read;
  if (flags.unit == "%" || lower_case(flags.unit) == "percent") {
    if (!flags.limit) return fail("--unit percent needs --limit, the size that is 100%");
    read.bytes_per_unit = read.bytes_per_percent = static_cast<double>(*flags.limit) / 100;
  } else if (!flags.unit.empty()) {
    read.bytes_per_unit = series::file_bytes_per_unit(flags.unit);
    if (!read.bytes_per_unit) return fail("--unit: '{}' is not a unit such as B, KiB, MiB, GB or percent", flags.unit);
  }
  return read;
}

Result<Analysis> analyze_file(const AnalyzeFlags& flags) {
  const auto config = flags.load_config();
  if (!config) return tl::unexpected(config.error());
  const auto& settings = config->leaks;
  auto recording =
      reading_options(flags).and_then([&](const auto& read) { return series::read_recording(flags.file, read); });
  if (!recording) return tl::unexpected(recording.error());
  std::ranges::for_each(recording->notes, print_note);

  Analysis analysis;
  std::vector<std::string> tiny;
  bool all_learning = true;
  analysis.series.reserve(recording->series.size());
  for (auto& series : recording->series) {
    if (settings.ignores(series.name, series.name)) {
      print_note(fmt::format("the configuration ignores {}", series.name));
      continue;
    }
    if (flags.limit) series.limit = flags.limit;
    const Replay replay = [&](const series::Series& one) {
      return replay_series(one, one.limit, settings.for_target(one.name, one.name));
    };
    auto outcome = replay(series);
    auto sure = series.unit_known ? Result<void>() : check_unit_of_values(series, outcome, replay);
    if (sure && !recording->time_unit_known) sure = check_unit_of_times(series, outcome, replay);
    if (!sure) return fail("{}: {}", flags.file == "-" ? "standard input" : flags.file, sure.error().message);
    all_learning = all_learning && outcome.verdict.state == State::learning;
    if (!series.unit_known && is_tiny(series)) tiny.push_back(series.name);
    const auto extent = extent_of(series);
    analysis.series.push_back({std::move(series), std::move(outcome), extent});
  }
  if (all_learning && !recording->time_unit_known) print_note("took the times as seconds (--time-unit)");
  if (!tiny.empty()) {
    print_note(fmt::format("all values of {} are below 1 MiB; if they are not bytes, give --unit",
                           series::first_and_count(tiny)));
  }
  return analysis;
}

bool names_another_format(const std::filesystem::path& plot_file) {
  constexpr std::array kOtherFormats{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".pdf", ".eps"};
  return std::ranges::count(kOtherFormats, lower_case(plot_file.extension().native())) > 0;
}

ExitCode run_analyze(const AnalyzeFlags& flags) {
  std::error_code no_such_file;
  if (std::filesystem::equivalent(flags.file == "-" ? "/dev/stdin" : flags.file, flags.plot_file, no_such_file)) {
    return report_error({"--plot would overwrite the file to be read"}, ExitCode::bad_input);
  }
  if (names_another_format(flags.plot_file)) {
    return report_error({fmt::format("--plot draws SVG, so '{}' would be misnamed; end it in .svg", flags.plot_file)},
                        ExitCode::bad_input);
  }
  const auto analysis = analyze_file(flags);
  if (!analysis) return report_error(analysis.error(), ExitCode::bad_input);

  Result<void> written;
  if (flags.plot_file != "-") {
    written = write_result("-", flags.format == OutputFormat::json ? analysis_json(*analysis)
                                                                   : analysis_text(*analysis, paragraph_columns()));
  }
  if (written && !flags.plot_file.empty()) {
    written = write_result(flags.plot_file, analysis_svg(*analysis));
    if (analysis->series.size() > kMaxPlottedSeries) {
      print_note(fmt::format("the plot shows the worst {} of {} series", kMaxPlottedSeries, analysis->series.size()));
    }
  }
  if (!written) return report_error(written.error(), ExitCode::failed);
  const auto fails = [&flags](const AnalyzedSeries& series) { return series.outcome.verdict.state >= *flags.fail_on; };
  return flags.fail_on && std::ranges::any_of(analysis->series, fails) ? ExitCode::fail_on_matched : ExitCode::done;
}

}  // namespace

Command add_analyze_command(CLI::App& app) {
  auto flags = std::make_shared<AnalyzeFlags>();
  auto& command = *app.add_subcommand("analyze", "Look for leaks in an exported series; needs no agent and no root");
  command
      .add_option("FILE", flags->file, "CSV, TSV, a Grafana export or Prometheus query_range JSON; - is standard input")
      ->required()
      ->type_name("");
  const auto positive_size = [](const std::string& text) {
    const auto size = parse_bytes(text).value_or(0);
    return size > 0 ? std::optional(size) : std::nullopt;
  };
  add_parsed_flag(command, "--limit", flags->limit, positive_size, "a size such as 512Mi or 2Gi",
                  "The memory limit, such as 2Gi, to forecast the time left")
      ->type_name("SIZE");
  add_fail_on_flag(command, flags->fail_on);
  command.add_option("--plot", flags->plot_file, "Draw the series, floor, verdicts and forecast")
      ->type_name("FILE.svg");
  add_output_option(command, flags->format);
  flags->load_config = add_config_options(command, kSeriesSettings);
  add_reading_flags(command, flags->read, flags->unit);
  return {&command, [flags] { return run_analyze(*flags); }};
}

}  // namespace memscout::cli
