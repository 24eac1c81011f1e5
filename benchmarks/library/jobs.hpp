#pragma once

#include <string>
#include <vector>

namespace bench {

using arguments = std::vector<std::string>;

// Each takes a count of nodes first, and times fxgraph and then its peer.
void five_analyzers(const arguments& given);
void largest_weights(const arguments& given);
void composed_queries(const arguments& given);
void registered_queries(const arguments& given);
/// NODES SHARDS
void ordered_split(const arguments& given);
/// NODES ARCHITECTURE SHARDS. Times `split` with `best` and `ordered`, then each strategy alone.
void best_split(const arguments& given);

// Each takes a file first, and times one call.
void load_file(const arguments& given);
void size_file(const arguments& given);
/// FILE CUT, where CUT is `--shards=N` or `--budget=SIZE`. Loading is not timed.
void split_file(const arguments& given);
/// FILE CUT FOLDER. Loading and splitting are timed too.
void write_shards(const arguments& given);

}  // namespace bench
