#include "tests/series/read_text.h"

namespace memscout::series {
namespace {

using ::testing::HasSubstr;

std::string matrix_of(const std::string& result) {
  return R"({"status":"success","data":{"resultType":"matrix","result":[)" + result + "]}}";
}

TEST(Prometheus, ReadsARangeQueryHoweverItIsWrapped) {
  const std::string series = R"({"metric":{"namespace":"shop","pod":"cart","container":"app","id":"/a"},)"
                             R"("values":[[1738368000.5,"5e6"],[1738368060,"NaN"],[1738368120,"6000000"]]})";
  const NamedPoints expected{{"shop/cart/app", {{1738368000.5, 5e6}, {1738368120, 6e6}}}};
  EXPECT_EQ(series_in(matrix_of(series)), expected);
  EXPECT_EQ(series_in("[" + series + "]"), expected);
  EXPECT_EQ(series_in("\xef\xbb\xbf\n" + series + "\n"), expected);
  EXPECT_EQ(series_in(R"({"values":[[1738368120000,6e6],[1738368000500,5e6]],"metric":{"target":"shop/cart/app"}})"),
            expected);
}

TEST(Prometheus, NamesTellSeriesApart) {
  const auto all = series_in(matrix_of(R"({"metric":{"pod":"a","id":"1","job":"j"},"values":[[0,"1"]]},)"
                                       R"({"metric":{"pod":"a","id":"2","job":"j"},"values":[[0,"1"]]},)"
                                       R"({"metric":{"__name__":"rss_kb","job":"j"},"values":[[0,"2"]]},)"
                                       R"({"metric":{},"values":[[0,"1"]]})"));
  EXPECT_EQ(all, (NamedPoints{{R"(a{id="1"})", {{0, 1}}},
                              {R"(a{id="2"})", {{0, 1}}},
                              {R"(rss_kb{job="j"})", {{0, 2048}}},
                              {"value", {{0, 1}}}}));
}

TEST(Prometheus, SaysWhatIsWrongWithOtherAnswers) {
  EXPECT_THAT(error_in(R"({"status":"error","errorType":"bad_data","error":"too many points"})"),
              HasSubstr("too many points"));
  EXPECT_THAT(error_in(matrix_of("")), HasSubstr("matched no series"));
  EXPECT_THAT(error_in(R"({"data":{"resultType":"vector","result":[{"metric":{},"value":[0,"1"]}]}})"),
              HasSubstr("query_range"));
  EXPECT_THAT(error_in(R"({"panels":[]})"), HasSubstr("not the answer"));
  EXPECT_THAT(error_in("{\n\"data\":{\"result\":[{\"values\":[[0,\"1\"],"), HasSubstr("line 2"));
  EXPECT_THAT(error_in(matrix_of(R"({"values":[[0,"many"]]})")), HasSubstr("'many'"));
  EXPECT_THAT(error_in(matrix_of(R"({"values":[[0]]})")), HasSubstr("is not [time"));
  EXPECT_THAT(error_in(std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace memscout::series
