#include <fmt/format.h>

#include <stigmo/objects/files.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;
using testing::ElementsAre;

class GraphFiles : public testing::Test {
 protected:
  Graph read(std::string_view text, const GraphOptions& options = {}) {
    return read_graph(scratch.write("graph", text), options);
  }

  /// As in "a-b:2 b-c:1", with no weights if the graph has none.
  std::string links(std::string_view text, const GraphOptions& options = {}) {
    const Graph graph = read(text, options);
    const auto node = [&](int32 at) {
      return graph.names.empty() ? std::to_string(graph.ids[at]) : graph.names[at];
    };
    std::string list;
    for (std::size_t i = 0; i < graph.links.size(); ++i) {
      list += fmt::format("{}{}-{}", i == 0 ? "" : " ", node(graph.links[i].from), node(graph.links[i].to));
      if (!graph.weights.empty()) list += fmt::format(":{}", graph.weights[i]);
    }
    return list;
  }

  void expect_refusal(std::string_view text, const char* cause, const GraphOptions& options = {}) {
    EXPECT_THAT([&] { read(text, options); }, IsRefusedWith((scratch / "graph").string(), cause)) << text;
  }

  test::Scratch scratch;
};

TEST_F(GraphFiles, EveryOrdinaryFormOfNamedNodesGivesTheSameGraph) {
  for (const char* form :
       {"Source,Target\nnest,oak\noak,pond\n", "pond oak\n# note\noak nest # near\nnest oak\n",
        "Trails of 2024\nfrom;to\n\"nest\";\"oak\"\noak ; pond;\n", "nest oak {}\noak pond {'a': 1}\n",
        ",a,b\n0,nest,oak\n1,oak,pond\n", "\"from\" \"to\"\n\"1\" \"nest\" \"oak\"\n\"2\" \"oak\" \"pond\"\n",
        "Id,Type,Target,Source,Weight\n7,Undirected,oak,nest,1\n8,Undirected,pond,oak,1.0\n",
        "site1\tsite2\nnest\toak\noak\tpond\n", "#source,target\nnest,oak\noak,pond\n"})
    EXPECT_EQ(links(form), "nest-oak oak-pond") << form;
}

TEST_F(GraphFiles, TitlesAndSpacesDoNotTurnIdsIntoNames) {
  for (const char* form :
       {"Road network\nu v\n1, 2, road\n2, 3, road\n", "from home to work\nGraph of my day\n1,2,1\n2,3,1\n",
        "from to kind\n1, 2, 1\n2, 3, 1\n"})
    EXPECT_EQ(links(form), "1-2 2-3") << form;
}

TEST_F(GraphFiles, NamesKeepTheirTextAndSortWithTheNumbersAtTheirEnds) {
  EXPECT_THAT(read("source,target\nNew York,\"Paris, \"\"TX\"\"\"\nn10,n2\nC#,Pier #4\n7,caf\xe9\n").names,
              ElementsAre("7", "C#", "New York", "Paris, \"TX\"", "Pier #4", "café", "n2", "n10"));
  EXPECT_EQ(links("007 7\n7 NA\n", {.named_nodes = true}), "7-007 7-NA");
}

TEST_F(GraphFiles, NamesThatLookAlikeAreTwoNodesWithAWarning) {
  for (const std::string other : {"Café", "café.", "cafe\u0301", "\uff43afé", "cafés"}) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(read("from,to\ncafé," + other).node_count(), 2);
    EXPECT_EQ(testing::internal::GetCapturedStderr().find("are two nodes") == std::string::npos,
              other == "cafés")
        << other;
  }
}

TEST_F(GraphFiles, ACharacterOfUtf16MaySpanTwoReads) {
  for (const std::size_t padding : {32753, 32754, 32755}) {
    const std::string before = test::as_utf16("# " + std::string(padding, 'x') + "\nfrom,to\na,");
    EXPECT_THAT(read(before + "\x3d\xd8\x1c\xdc").names, ElementsAre("a", "\U0001F41C")) << padding;
  }
}

TEST_F(GraphFiles, WhatMightNotBeALinkBetweenNamesIsRefused) {
  expect_refusal("ant,flower\nnest,oak\noak,pond\n", "header or a link");
  expect_refusal("a pp b\nb pp c\na pp c\n", "more than two names");
  expect_refusal("from to\nNew York Boston\n", "more than two names");
  expect_refusal("from,to\na,b\nfrom,to\nb,c\n", "line 3");
  expect_refusal("from,to\na,b\n#ants,b\n", "comment or a link");
  expect_refusal("from,to\na,b\nb,c\nc,#N/A\n", "missing");
  expect_refusal("1 2\n2 3\n3 four\n", "named_nodes");
}

TEST_F(GraphFiles, EveryOrdinaryFormOfWeightsGivesTheSameGraph) {
  for (const char* form :
       {"1 2 2.5\n2 3 0.75\n", "2;1;2,5\n3;2;0,75\n1;2;2,5\n3;3;-7\n",
        "source,target,year,Weight\n1,2,1999,2.5\n2,3,2001,0.75\n",
        "weight,id,from,to\n2.5,7,1,2\n0.75,8,2,3\n", ",u,v,weight\n0,1,2,2.5\n1,2,3,0.75\n",
        "% sym posweighted\n1 2 2.5 1200000000\n2 3 .75 1200000001\n",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 2.5\n3 2 0.75\n3 3 -1\n",
        "%%MatrixMarket matrix array real general\n3 3\n0\n2.5\n0\n2.5\n0\n0.75\n0\n0\n0\n"}) {
    EXPECT_EQ(links(form), "1-2:2.5 2-3:0.75") << form;
    EXPECT_EQ(links(form, {.weights = false}), "1-2 2-3") << form;
  }
  EXPECT_EQ(links("a b 0,5\nb c 2\n"), "a-b:0.5 b-c:2");
  EXPECT_EQ(links("from,to,km,lanes\n1,2,9,2\n2,3,8,4\n", {.weights = "lanes"}), "1-2:2 2-3:4");
  EXPECT_EQ(links("from,to,lanes\n1,2,2\n2,3,4\n", {.weights = true}), "1-2:2 2-3:4");
}

TEST_F(GraphFiles, TheWeightsThatNetworkXWritesInBracesCountOnRequest) {
  const char* text = "1 2 {'weight': np.float64(2.5), 'km': 4}\n2 3 {}\n";
  EXPECT_EQ(links(text), "1-2 2-3");
  EXPECT_EQ(links(text, {.weights = true}), "1-2:2.5 2-3:1");
  EXPECT_EQ(links(text, {.weights = "km"}), "1-2:4 2-3:1");
  expect_refusal(text, "no link has the attribute", {.weights = "miles"});
}

TEST_F(GraphFiles, NumbersThatMightNotBeConductancesAreRefused) {
  expect_refusal("1 2 -1\n", "line 1: the weight is -1");
  expect_refusal("1 2 nan\n", "line 1: the weight is nan");
  expect_refusal("1 2 3\n2 1 4\n", "line 2: this link has the weight 4, but 3 on line 1");
  expect_refusal("1 2 3\n2 3\n", "line 2: \"2 3\" has no weight");
  expect_refusal("1 2 3 4\n", "column 4");
  expect_refusal("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix");
  expect_refusal("1 2 1082040961\n2 3 1082155839\n", "times or weights");
  expect_refusal("from,to,length\n1,2,30\n", "column \"length\"");
  expect_refusal("from,to,weight\n1,2,30%\n", "plain number");
  expect_refusal("1\t2\t1,234\n", "thousands");
  expect_refusal("from,to,length\n1,2,30\n", "did you mean \"length\"", {.weights = "lenght"});
  expect_refusal("1 2\n", "no weight", {.weights = true});
}

TEST_F(GraphFiles, TheSidesOfABipartiteGraphStayApart) {
  EXPECT_EQ(links("% bip unweighted\n% 3 2 2\n1 1\n1 2\n10 2\n"), "L1-R1 L1-R2 L10-R2");
  EXPECT_EQ(links("%%MatrixMarket matrix coordinate pattern general\n1 2 2\n1 1\n1 2\n"), "L1-R1 L1-R2");
}

TEST_F(GraphFiles, AMatrixKeepsTheNodesThatHaveNoLinks) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern symmetric\n";
  const auto [ids, pairs] = read_edge_list(scratch.write("ring.mtx", banner + "4 4 1\n3 1\n"));
  EXPECT_THAT(ids, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(pairs, ElementsAre(testing::FieldsAre(0, 2)));
  expect_refusal(banner + "2000000000 2000000000 1\n3 1\n", "the limit is");
}

TEST_F(GraphFiles, ReadEdgeListRefusesWhatItsResultCannotHold) {
  for (const char* text : {"from,to\na,b\n", "1 2 3\n", "% bip\n1 1\n"})
    EXPECT_THAT([&] { read_edge_list(scratch.write("graph", text)); }, IsRefusedWith("read_graph")) << text;
}

TEST_F(GraphFiles, OtherFormatsAreRefusedByNameWithAWayToConvertThem) {
  expect_refusal("<?xml version='1.0'?>\n<graphml>\n", "read_graphml");
  expect_refusal("graph [\n node [\n id 1\n", "read_gml");
  expect_refusal("*Vertices 2\n*Edges\n1 2\n", "read_pajek");
  expect_refusal("digraph G {\n a -> b\n}\n", "read_dot");
  expect_refusal("c roads\np sp 2 1\na 1 2 5\n", "DIMACS");
  expect_refusal("{\"nodes\": [], \"links\": []}", "JSON");
  expect_refusal("\x89PNG\r\n", "PNG picture, not a graph");
}

}  // namespace
}  // namespace stigmo
