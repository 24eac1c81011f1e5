# What each layer needs. The build and the installed package both read this table.
set(fxgraph_layers boost config formats report)

set(fxgraph_boost_packages Boost)
set(fxgraph_boost_links fxgraph::fxgraph Boost::headers)

set(fxgraph_config_packages nlohmann_json)
set(fxgraph_config_links fxgraph::fxgraph nlohmann_json::nlohmann_json)

set(fxgraph_formats_layers config)
set(fxgraph_formats_packages ZLIB FlatBuffers Threads)
set(fxgraph_formats_links fxgraph::config ZLIB::ZLIB flatbuffers::flatbuffers Threads::Threads)

set(fxgraph_report_layers config formats)
set(fxgraph_report_packages range-v3 yaml-cpp)
set(fxgraph_report_links fxgraph::formats range-v3::range-v3 yaml-cpp)
