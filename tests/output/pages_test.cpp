// The pages and the plot, as headless Chromium shows them.

#include "agent/output/html/pages.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "agent/output/html/svg_chart.h"
#include "tests/support/file_tree.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kHostileName =
    R"("'><img src=x onerror="window.attacked=1"></title></svg><script>window.attacked=1</script>&lt;{})";

/// Runs at the end of a page, and replaces it with what it saw.
constexpr std::string_view kObserver = R"js(
const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => (v / 255) ** 2.2)
  .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
const behind = node => getComputedStyle(node).backgroundColor.endsWith(" 0)") ? behind(node.parentElement)
  : getComputedStyle(node).backgroundColor;
const contrast = node => {
  const style = getComputedStyle(node), ratio = light(node.tagName === "text" ? style.fill : style.color) / light(behind(node));
  return Math.max(ratio, 1 / ratio);
};
const all = selector => [...document.querySelectorAll(selector)];
const shares = () => Object.fromEntries(all(".flame div").map(frame =>
  [frame.title.replace(/: [^:]*$/, ""), Math.round(100 * frame.offsetWidth / frame.parentElement.offsetWidth)]));
addEventListener("load", () => {
  const seen = {
    attacked: "attacked" in window, strangers: all("main img, main script").length,
    requests: performance.getEntriesByType("resource").length,
    links: all("a").map(link => new URL(link.href).searchParams.get("target")),
    title: document.title, text: document.body.textContent, paper: light(behind(document.body)),
    contrast: Math.min(...all("h1, h2, h3, p, a, td, th, code, .badge, .faint, .flame div, text").map(contrast)),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth, shares: shares(),
  };
  all(".flame div").find(frame => frame.textContent === "serve")?.click();
  seen.zoomed = shares();
  if (typeof act !== "undefined") seen.acted = act();
  if (typeof plot !== "undefined") seen.plot = new DOMParser().parseFromString(plot, "image/svg+xml").querySelector("parsererror, .title").textContent;
  parent.postMessage("SEEN" + JSON.stringify(seen).replace(/[<>&\u00a0]/g,
    c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0")) + "SEEN", "*");
});
)js";

class PageInChromium : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!succeeds("command -v chromium > /dev/null")) GTEST_SKIP() << "needs chromium on PATH";
  }

  static bool succeeds(const std::string& command) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): one thread, and commands of our own
    return std::system(command.c_str()) == 0;
  }

  static nlohmann::json observe(const std::string& page, bool dark, const std::string& script = "", int width = 1200) {
    // A window cannot be as narrow as a phone, but a frame can.
    const memscout::testing::FileTree tree{
        {"framed.html", fmt::format("{}<script>{}{}</script>", page, script, kObserver)},
        {"page.html",
         fmt::format(R"(<script>onmessage = told => document.documentElement.textContent = told.data</script>)"
                     R"(<iframe src="framed.html" width="{}" height="700"></iframe>)",
                     width)}};
    EXPECT_TRUE(succeeds(fmt::format(
        "timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' {0} "
        "--user-data-dir={1}/profile "
        "--window-size=1300,800 --virtual-time-budget=5000 --blink-settings=preferredColorScheme={2} --dump-dom "
        "file://{1}/page.html > {1}/dom 2> "
        "/dev/null",
        ::geteuid() == 0 ? "--no-sandbox" : "", tree.root().string(), dark ? 0 : 1)));
    const auto dom = (std::ostringstream() << std::ifstream(tree / "dom").rdbuf()).str();
    const auto start = dom.find("SEEN") + 4;
    auto seen = nlohmann::json::parse(dom.substr(start, dom.rfind("SEEN") - start));
    EXPECT_EQ(seen["attacked"], false);
    EXPECT_EQ(seen["strangers"], 0);
    EXPECT_EQ(seen["requests"], 0);
    EXPECT_EQ(seen["overflow"], 0);
    EXPECT_EQ(seen["paper"] < 0.5, dark);
    EXPECT_GE(seen["contrast"].get<double>(), 4.5);  // WCAG's level AA
    return seen;
  }

  /// With every section, and the hostile name wherever a workload has a say.
  static TargetReport hostile_target() {
    auto target = staircase_target(kHostileName);
    target.profile = profile_blaming(kHostileName, "\xff`" + std::string(300, 'W'));
    target.numa = {.memory = {{0, {900 * kMiB, kMiB}}, {1, {500 * kMiB, 0}}}, .cpu_share = {{1, 1.0}}};
    target.post_mortem = PostMortem{
        .kill = {.victim = OomVictim{7, kHostileName}, .bound = Bound::node, .caused_by = kHostileName + "2"},
        .kills = 1};
    return target;
  }
};

TEST_F(PageInChromium, ATargetIsReadableInLightAndDarkAndItsNamesStayText) {
  for (const bool dark : {false, true}) {
    auto seen = observe(target_page({hostile_target(), report_of()}), dark);
    EXPECT_EQ(seen["title"], kHostileName + " · memscout");
    EXPECT_THAT(seen["text"].get<std::string>(),
                AllOf(HasSubstr(kHostileName + " is leaking"), HasSubstr("killed " + kHostileName),
                      HasSubstr("forecast"), HasSubstr("Memory by type"), HasSubstr("900 MiB")));
    EXPECT_EQ(seen["shares"][kHostileName], 75);
    EXPECT_EQ(seen["shares"]["serve"], 25);
    EXPECT_EQ(seen["zoomed"][kHostileName], 0);
    EXPECT_EQ(seen["zoomed"]["serve"], 100);
  }
}

TEST_F(PageInChromium, TheIndexLinksEachTargetAndThePlotIsWellFormed) {
  auto suspect = staircase_target("a b&c#d+é");
  suspect.verdicts.at(Resource::memory).state = State::suspect;
  const std::vector<Plot> plots{
      {.title = "<a>&\xff\xef\xbf\xbf", .caption = kHostileName, .chart = suspect.chart(Resource::memory)}};
  const auto script = fmt::format("const plot = {};", nlohmann::json(chart_document(plots)).dump());
  auto seen = observe(index_page(report_of({hostile_target(), suspect, stable_target("db")})), true, script);
  EXPECT_EQ(seen["links"], nlohmann::json({kHostileName, "a b&c#d+é", "db"}));
  EXPECT_THAT(seen["text"].get<std::string>(), HasSubstr("1 leaking, 1 suspect, 1 stable"));
  EXPECT_EQ(seen["plot"], "<a>&\\xff\ufffd");
}

TEST_F(PageInChromium, OnAPhoneTheChartIsLegibleAndTheFlameGraphWorksByKeyboard) {
  auto target = hostile_target();
  auto profile =
      *profile_blaming("shop::orders::detail::Cache<std::map<int, std::vector<Order> > >::remember_this_order");
  profile.evidence[0].stacks[0].frames.resize(9, {.function = "outer"});
  target.profile = std::make_shared<Profile>(profile);
  const auto* act = R"js(function act() {
    const graph = document.querySelector(".flame"), heights = [];
    const press = (...keys) => keys.forEach(key => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})));
    graph.firstChild.click();
    const blamed = all(".blamed").map(frame => frame.textContent);
    heights.push(graph.offsetHeight);
    press("ArrowUp", "ArrowUp", "ArrowLeft", "ArrowUp", "Enter");
    heights.push(graph.offsetHeight);
    const focused = document.activeElement.textContent;
    press("Escape");
    heights.push(graph.offsetHeight);
    const text = all(".chart text").map(each => each.getBoundingClientRect().height).filter(Boolean);
    return {blamed, heights, focused, text: Math.min(...text), figures: document.querySelector(".figures b").getBoundingClientRect().bottom};
  })js";
  auto acted = observe(target_page({target, report_of()}), false, act, 390)["acted"];
  EXPECT_THAT(acted["blamed"].get<std::vector<std::string>>(), ::testing::Contains("…Cache<…>::remember_this_order"));
  EXPECT_EQ(acted["heights"], nlohmann::json({220, 80, 220}));
  EXPECT_EQ(acted["focused"], "serve");
  EXPECT_GE(acted["text"].get<double>(), 11);
  EXPECT_LT(acted["figures"].get<double>(), 700);
}

TEST_F(PageInChromium, OnAPhoneTheListShowsTheTimeLeftAndFilters) {
  const auto* act = R"js(function act() {
    const left = document.querySelector(".left").getBoundingClientRect().right, filter = document.getElementById("filter");
    filter.value = "STABLE db";
    filter.dispatchEvent(new Event("input"));
    return {left, shown: all(".name").filter(name => name.offsetWidth > 0).map(name => name.textContent)};
  })js";
  auto acted = observe(index_page(report_of({hostile_target(), stable_target("db"), stable_target("web")})), false, act,
                       390)["acted"];
  EXPECT_THAT(acted["left"].get<double>(), AllOf(::testing::Gt(0), ::testing::Lt(390)));
  EXPECT_EQ(acted["shown"], nlohmann::json::array({"db"}));
}

TEST(SavedPage, HasNoLinkToTheAgentAndNoAdviceToSaveIt) {
  auto target = staircase_target();
  target.profile = profile_blaming("reload_config");
  EXPECT_THAT(target_page({target, report_of()}), AllOf(HasSubstr("href="), HasSubstr("--html report.html</code>")));
  EXPECT_THAT(target_page({.target = target, .report = report_of(), .saved = true}),
              AllOf(Not(HasSubstr("href=")), Not(HasSubstr("--html")), HasSubstr("is leaking"),
                    HasSubstr(">reload_config</div>")));
}

TEST(SavedPage, DeepStacksKeepTheirInnermostFrames) {
  auto profile = *profile_blaming("reload_config");
  profile.evidence[0].stacks[0].frames.resize(1024, {.function = "recurse"});
  const auto page = profile_page(profile);
  EXPECT_THAT(page, AllOf(HasSubstr(">reload_config</div>"), HasSubstr("(outer frames)")));
  EXPECT_LT(page.size(), 20 * kKiB);
}

}  // namespace
}  // namespace memscout::output
